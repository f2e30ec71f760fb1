"""Binding speakers to faces, on made-up sightings."""

import pytest

from socialcue.recordings.seating import seat
from tests.support.dialogues import conversation
from tests.support.sightings import LEFT, MIDDLE, RIGHT, lips_of, views

ROWS = [(who, 3.0 * n + 0.5, 3.0 * n + 2.5, "Some plain words.") for n, who in enumerate("abcabcabcabc")]
LIPS = lips_of(ROWS, {"a": LEFT, "b": MIDDLE, "c": RIGHT})


def seated(lips, rows=ROWS, pins=None, **options):
    talk = conversation(rows)
    return seat(views(36, lips, **options), talk.anchors, talk.speakers, pins or {})


def places(lips, span=(0, 36), **options):
    return {speaker: face.place for speaker, face in seated(lips, **options)[0].faces(span).items()}


def test_each_speaker_gets_the_face_that_moves_with_them():
    assert places(LIPS) == {"a": "left", "b": "middle", "c": "right"}


def test_a_listener_who_laughs_once_changes_nothing():
    assert places(LIPS | {RIGHT: [*LIPS[RIGHT], (0.5, 2.5)]}) == places(LIPS)


@pytest.mark.parametrize(
    "middle", [[], [(0, 36)], LIPS[MIDDLE][:2]], ids=["still", "chewing", "now and then"]
)
def test_a_voice_with_no_face_is_not_given_a_listeners(middle):
    assert places(LIPS | {MIDDLE: middle}) == {"a": "left", "c": "right"}


def test_two_faces_that_move_together_get_no_voice():
    assert places(LIPS | {MIDDLE: LIPS[LEFT]}) == {"c": "right"}


def test_two_names_for_one_face_are_both_left_out():
    assert places({LEFT: LIPS[LEFT] + LIPS[MIDDLE], RIGHT: LIPS[RIGHT]}) == {"c": "right"}


def test_one_coincidence_binds_nobody():
    assert places({LEFT: [ROWS[0][1:3]], RIGHT: []}, rows=ROWS[:2]) == {}


def test_a_place_holds_only_between_cuts_and_while_its_face_is_there():
    early, late = lips_of(ROWS[:6], {"a": LEFT, "b": RIGHT}), lips_of(ROWS[6:], {"a": RIGHT, "b": LEFT})
    swapped = {centre: early[centre] + late[centre] for centre in early}
    found = [places(swapped, span, cuts_s=[18]).get("a") for span in ((0, 17), (10, 25), (19, 36))]
    assert found == ["left", None, "right"]
    assert "a" not in places(LIPS, (29, 36), hidden={LEFT: [(30, 36)]})


def test_a_pin_overrides_the_lips_and_is_warned_of():
    seating, warnings = seated(LIPS, pins={"a": "right"})
    assert {name: face.place for name, face in seating.faces((0, 36)).items()} == {
        "a": "right",
        "b": "middle",
    }
    assert "puts a at the right, but the lips at the left move" in warnings[0]
