from itertools import product
from pathlib import Path

import numpy as np
import pytest
from PIL import ImageChops, ImageColor

from socialcue.suites.stage import stage
from socialcue.suites.stage.animation import FPS, frames
from socialcue.suites.stage.drawing import ART, FACES, Appearance, Pose, draw_figure, draw_frame, frame_shot
from socialcue.suites.stage.script import read_scripts
from socialcue.suites.stage.timeline import lay_out
from tests.support.recordings import decode_frames, decode_sound, strength
from tests.support.scenes import CAST, HERTZ, write_script

ANA, BEN = (
    Appearance("green", "jacket", "bob", "black", "tan"),
    Appearance("red", "shirt", "short", "brown", "fair"),
)
INSIDE_OF_MOUTH = "#4a1520"


def area(pixels, colour, tolerance=0):
    colour = ImageColor.getrgb(ART["colours"].get(colour, colour))
    return int((np.abs(np.asarray(pixels, np.int16) - colour) <= tolerance).all(axis=-1).sum())


def pictures(lines, head=CAST):
    ((path, scenes),) = read_scripts(write_script(lines, head)).items()
    return [list(frames(lay_out(scene, path), "seed")) for scene in scenes.values()]


@pytest.mark.parametrize(
    ("shot", "first_half", "second_half"),
    [
        ("speaker", {"green"}, {"green"}),
        ("reaction", {"red"}, {"red"}),
        ("cut", {"green"}, {"red"}),
        ("off_screen", set(), set()),
        *((shot, {"green", "red"}, {"green", "red"}) for shot in ("wide", "hidden", "foreground")),
    ],
)
def test_a_shot_shows_the_right_people(shot, first_half, second_half):
    for past_middle, expected in ((False, first_half), (True, second_half)):
        frame = draw_frame("office", frame_shot(shot, 0, 1, 2, past_middle), [ANA, BEN], [Pose(), Pose()])
        assert {colour for colour in ("green", "red") if area(frame, colour) > 2000} == expected


@pytest.mark.parametrize("gaze", [-1, 0, 1])
def test_a_hidden_speaker_keeps_part_of_their_mouth_in_view(gaze):
    poses = [Pose(gaze=gaze, mouth=3), Pose()]
    wide, hidden = (
        draw_frame("home", frame_shot(s, 0, 1, 2, False), [ANA, BEN], poses) for s in ("wide", "hidden")
    )
    assert 0.2 < area(hidden, INSIDE_OF_MOUTH) / area(wide, INSIDE_OF_MOUTH) < 0.7


def test_every_face_hair_and_garment_is_drawn_differently():
    figures = [(ANA, Pose(face, gaze)) for face, gaze in product(FACES, (-1, 1))]
    figures += [(ANA._replace(hair=hair), Pose()) for hair in ART["hair"]]
    figures += [(BEN._replace(garment=garment), Pose()) for garment in ART["garments"]]
    assert len({draw_figure(look, pose, 0.4).tobytes() for look, pose in figures}) == len(figures)


def test_a_mouth_opens_only_with_its_own_voice(hummed):
    (film,) = pictures("""
        - {speaker: ana, say: a b c d, over: {speaker: ben, say: e f}, face: surprised}
        - {speaker: ben, say: g h}
    """)

    def speaking(time_s):
        left, right = np.hsplit(np.asarray(film[int(time_s * FPS)]), 2)
        return area(left, INSIDE_OF_MOUTH) > 30, area(right, INSIDE_OF_MOUTH) > 30

    assert [speaking(time_s) for time_s in (0.1, 0.45, 0.8, 1.5, 2.0)] == [
        (False, False),
        (True, False),
        (True, True),
        (False, False),
        (False, True),
    ]


def test_gaze_twins_differ_only_in_the_speakers_head(hummed):
    head = f"factor: gaze\n{CAST}  cat: {{voice: cori, wears: blue hoodie}}\n"
    one, other = pictures("- {speaker: ben, say: a b, twins: {left: {to: ana}, right: {to: cat}}}", head)
    for frame, twin in zip(one, other, strict=True):
        left, _, right, bottom = ImageChops.difference(frame, twin).getbbox()
        assert 240 < left < right < 400
        assert bottom < 245


def test_the_clip_matches_its_labels_and_picture_twins_sound_the_same(hummed):
    lines = """
        - {speaker: ben, say: a}
        - {speaker: ben, say: b c, who: yes, twins: {near: {shot: speaker}, away: {shot: reaction}}}
    """
    items = stage(write_script(lines, f"factor: shot\n{CAST}"), "out").items
    near, away = (Path(item.media).read_bytes() for item in items)
    sound = decode_sound(near)
    assert np.array_equal(sound, decode_sound(away))
    first, last = (round(time_s * 16_000) for time_s in items[0].span_s)
    edges = (first - 400, first + 80, last - 400, last + 80)
    assert [strength(sound[edge : edge + 320], HERTZ["john"]) > 0.1 for edge in edges] == [
        False,
        True,
        True,
        False,
    ]
    for clip, shown, absent in ((near, "red", "green"), (away, "green", "red")):
        pixels = next(pixels for time_s, pixels in decode_frames(clip) if time_s >= items[0].span_s[0])
        assert area(pixels, shown, 12) > 2000 > area(pixels, absent, 12)
