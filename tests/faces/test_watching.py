"""The real networks on drawn people, and the views that follow from what is seen."""

import numpy as np
import pytest
from PIL import Image

from socialcue.faces.framing import close_shot, tile_of
from socialcue.faces.views import find_views
from socialcue.faces.watching import watch_between
from socialcue.nets.faces import Square
from tests.support.galleries import drawn, write_gallery
from tests.support.sightings import LEFT, RIGHT, SIZE, views


def test_faces_their_lips_and_a_swap_of_tiles_are_seen(tmp_path):
    pytest.importorskip("ai_edge_litert", reason="they need the extra video")
    two, path = [drawn("john"), drawn("kristin")], tmp_path / "gallery.mp4"
    first, second = write_gallery(path, lambda turn: two[:: -1 if turn else 1], two)
    watched = watch_between(path, (480, 200), 0, second.end_s)
    before, after = find_views(watched, (480, 200), second.end_s, 1)
    assert first.end_s < before.span[1] < after.span[0] < second.start_s
    for view, turn in ((before, first), (after, second)):
        assert {face.place: face.lips(turn.span) for face in view.faces} == {
            "left": "moving",
            "right": "resting",
        }


def test_a_passer_by_has_no_place_and_a_face_that_leans_keeps_its_own():
    leaning, passing = (LEFT[0] + 60, LEFT[1]), (320, 150)
    hidden = {LEFT: [(6, 10)], leaning: [(0, 6)], passing: [(2, 10)]}
    (view,) = views(10, {LEFT: [], leaning: [(7, 9)], passing: [], RIGHT: []}, hidden=hidden)
    assert [face.place for face in view.faces] == ["left", "right"]
    assert view.faces[0].lips((7, 9)) == "moving"


def test_lips_that_are_hidden_or_move_only_briefly_do_not_rest():
    (view,) = views(10, {LEFT: [(1, 1.2)], RIGHT: []}, hidden={RIGHT: [(1, 2)]})
    assert [face.lips((0, 3)) for face in view.faces] == ["unclear", "unseen"]
    assert [face.lips((3, 6)) for face in view.faces] == ["resting", "resting"]


def test_a_close_shot_keeps_the_shape_and_shows_nobody_else():
    (view,) = views(5, {LEFT: [], (250, 150): []})
    left, top, right, bottom = close_shot(view, view.faces[0], (1, 3), (0, 0, *SIZE))
    assert right - left == pytest.approx(bottom - top)
    assert left * SIZE[0] < LEFT[0] - 28 < LEFT[0] + 28 < right * SIZE[0] <= 250 - 35
    for crowded in (views(5, {LEFT: [], (160, 150): []}), views(5, {LEFT: [], RIGHT: []}, side=30)):
        assert close_shot(crowded[0], crowded[0].faces[0], (1, 3), (0, 0, *SIZE)) is None


def test_a_close_shot_stays_in_its_tile():
    pixels = np.zeros((360, 640, 3), np.uint8)
    pixels[:, 250:], pixels[220:] = 90, 180
    tile = tile_of(Image.fromarray(pixels), Square(*LEFT, 70))
    assert tile == pytest.approx((0, 0, 250, 220), abs=5)
    (view,) = views(5, {LEFT: [], RIGHT: []})
    *_, right, bottom = close_shot(view, view.faces[0], (1, 3), tile)
    assert (right * 640 <= 250, bottom * 360 <= 220) == (True, True)
