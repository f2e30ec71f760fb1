"""From a raw video to twins and their scores, with every real network, on drawn people who speak."""

from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from socialcue import Settings, check, run
from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.faces.places import person_at
from socialcue.media.sound import SPEECH_RATE
from socialcue.suites.building import build
from socialcue.suites.stage.animation import write_clip
from socialcue.transcripts import write_vtt
from tests.support.galleries import drawn, in_turn, places, write_gallery
from tests.support.recordings import SHARED, needs_shared, tones, write_recording

pytestmark = pytest.mark.slow
pytest.importorskip("ai_edge_litert", reason="they need the extra video")


@pytest.fixture
def two():
    return [drawn("john"), drawn("kristin")]


def assert_right_places(built, truth, seats):
    """Every who item that names its speaker by place names the right one. Returns how many do."""
    placed = [item for item in built.suite.items if item.axis == "who" and not item.twin]
    placed = [(item, item.option_parts[LETTERS.index(item.answer)][0]) for item in placed]
    placed = [(item, name) for item, name in placed if "who speaks from" not in name]
    for item, name in placed:
        (speaker,) = (turn.speaker for turn in truth if turn.start_s <= sum(item.span_s) / 2 <= turn.end_s)
        assert name == person_at(places(seats)[speaker])
    return len(placed)


def test_one_command_gives_twins_that_local_answers_only_by_seeing(two, monkeypatch):
    truth = write_gallery("meeting.mp4", two, in_turn(two, 6))
    built = build("meeting.mp4", "suite")
    assert assert_right_places(built, truth, two) >= 4
    assert (built.made[0].twins >= 3, check("suite").findings) == (True, ())
    seeing = run("suite", "local", "seeing", Settings(axes=("who",))).results
    assert (seeing["who.follows_camera"].value, seeing["who.speaker_accuracy"].value) == (0, 100)
    hearing = run("suite", "local", "hearing", Settings(axes=("who",), input="audio")).results
    assert (hearing["who.consistency_gap"].value, hearing["who.speaker_accuracy"].value < 80) == (0, True)
    # Nothing is watched, heard or rendered a second time.
    for costly in (
        "recordings.seating.watch_between",
        "recordings.analysis.find_stretches",
        "suites.building.twins.write_cutaways",
    ):
        monkeypatch.delattr(f"socialcue.{costly}")
    assert build("meeting.mp4", "suite").suite == built.suite


def test_a_video_for_each_person_is_composed_into_a_gallery(two):
    Path("standup").mkdir()
    for person in two:
        truth = write_gallery(
            f"standup/monday_{person.name}.mp4", [person], in_turn(two, 4), heard=[person.name]
        )
    built = build("standup", "suite", twins=1)
    assert assert_right_places(built, truth, two) >= 2
    assert [(made.recording, made.twins) for made in built.made] == [("standup", 1)]
    assert "john (left), kristin (right)" in built.made[0].notes[0]


def test_videos_of_one_length_whose_people_do_not_take_turns_stay_apart(two):
    Path("clips").mkdir()
    for name in ("a", "b"):
        write_vtt(Path(f"clips/{name}.vtt"), write_gallery(f"clips/{name}.mp4", two[:1], in_turn(two, 4)))
    assert [made.recording for made in build("clips", "suite").made] == ["a", "b"]


def test_a_voice_with_no_face_is_named_by_its_sound(two):
    seats = [two[0], drawn("cori")]
    truth = write_gallery("meeting.mp4", seats, in_turn(two, 6))
    built = build("meeting.mp4", "suite")
    assert_right_places(built, truth, seats)
    assert (built.made[0].twins, "at the right" in built.path.read_text()) == (0, False)
    assert "No face's lips surely fit voice" in " ".join(built.made[0].notes)


@pytest.mark.parametrize("kind", ["slides", "portraits", "cuts"])
def test_a_picture_that_shows_no_steady_talk_gives_voice_items(two, kind):
    takes = [person.takes[n] for n in range(3) for person in two]
    frames = []
    for number, take in enumerate(takes):
        for frame in take.frames:
            frames.append(
                image := Image.new("RGB", (480, 200), (40 * number, 200, 90) if kind != "portraits" else 0)
            )
            shown = {"slides": [], "portraits": [person.idle[0] for person in two], "cuts": [frame]}[kind]
            for seat, tile in enumerate(shown):
                image.paste(tile, (240 * seat, 0))
    write_clip(Path("talk.mp4"), frames, 10, np.concatenate([take.samples for take in takes]))
    built = build("talk.mp4", "suite")
    assert built.made[0].yes
    assert (built.made[0].twins, "the person at" in built.path.read_text()) == (0, False)
    assert ("No face's lips" if kind == "portraits" else "No two faces") in built.made[0].notes[1]


def test_one_speaker_gives_a_reason_and_a_transcript_to_correct(two):
    write_gallery("lecture.mp4", two, two[:1] * 4)
    with pytest.raises(InputError, match=r"No two voices could be told apart.*suite.transcripts.lecture"):
        build("lecture.mp4", "suite")


def test_music_gives_a_reason():
    notes = [(n / 2, n / 2 + 0.45, 220 * 2 ** (step / 12)) for n in range(24) for step in (n % 8, n % 8 + 7)]
    write_recording("song.wav", samples=tones(12, notes) / 2, rate=SPEECH_RATE)
    with pytest.raises(InputError, match=r"No (speech|voice) is heard"):
        build("song.wav", "suite")


@needs_shared("video/grid")
def test_a_gallery_of_real_people_is_bound_without_its_transcript():
    Path("gallery.mp4").write_bytes((SHARED / "video" / "grid" / "gallery.mp4").read_bytes())
    (made,) = build("gallery.mp4", "suite", twins=1).made
    bound = "voice 1 (top left), voice 2 (top right), voice 3 (bottom left), voice 4 (bottom right)"
    assert (bound in made.notes[1], made.twins) == (True, 1)
