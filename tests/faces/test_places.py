import pytest

from socialcue.faces.places import meant_by, person_at, place_in, place_names, read_place


def grid(columns, rows):
    return [((x + 0.5) / columns, (y + 0.45) / rows) for y in range(rows) for x in range(columns)]


@pytest.mark.parametrize(
    ("centres", "names"),
    [
        (grid(2, 1), "left, right"),
        (grid(2, 2), "top left, top right, bottom left, bottom right"),
        (grid(3, 3)[3:], "middle left, middle, middle right, bottom left, bottom middle, bottom right"),
        (grid(3, 1)[1:], "middle, right"),
        ([(0.56, 0.4), (0.44, 0.45)], "right, left"),
        (grid(4, 1)[::-1], ", ".join(f"{n} from the left" for n in ("fourth", "third", "second", "first"))),
    ],
)
def test_places_are_named_as_a_viewer_would(centres, names):
    assert ", ".join(place_names(centres, 0.15)) == names


@pytest.mark.parametrize("shape", [(2, 1), (1, 2), (3, 2), (3, 3), (5, 1), (4, 2), (2, 4), (5, 5)])
def test_each_place_is_found_again_from_an_option_and_from_a_cast(shape):
    centres = dict(zip(place_names(grid(*shape), 0.1), grid(*shape), strict=True))
    assert len(centres) == shape[0] * shape[1]
    for name in centres:
        assert meant_by(place_in(f"{person_at(name)} says "), centres) == name
        assert meant_by(read_place(name.upper()), centres) == name


@pytest.mark.parametrize(
    ("typed", "place"),
    [
        ("Upper-Left", "top left"),
        ("right_top", "top right"),
        ("on the left-hand side", "left"),
        ("Centre", "middle"),
        ("bottom center", "bottom middle"),
        ("left right", None),
        ("kitchen", None),
        ("first floor", None),
        ("", None),
    ],
)
def test_a_place_is_read_as_people_type_it(typed, place):
    assert read_place(typed) == place


def test_a_place_that_fits_two_faces_or_none_means_nobody():
    four = dict(zip(place_names(grid(2, 2), 0.2), grid(2, 2), strict=True))
    assert (meant_by("left", four), meant_by("middle", four)) == (None, None)
    assert meant_by("top left", {"left": (0.25, 0.25), "right": (0.75, 0.25)}) == "left"


def test_clothes_and_times_are_no_places():
    assert place_in("the man on the left") == "left"
    assert (place_in("the woman in the red top"), place_in("the person who speaks from 1 s")) == (None, None)
