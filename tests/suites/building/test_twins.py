"""People named by place, and camera twins. The sightings are made up, and the clips are really rendered."""

from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from socialcue import check
from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.faces.places import person_at
from socialcue.media import picture
from socialcue.media.inspect import identify, inspect
from socialcue.media.sound import read_pcm
from socialcue.recordings.seating import seat
from socialcue.suites.building import build
from socialcue.suites.building.twins import twin_pairs
from socialcue.transcripts import write_vtt
from tests.support.dialogues import CALL, chatter, conversation, turns, voices, write_call
from tests.support.recordings import write_recording
from tests.support.sightings import LEFT, MIDDLE, RIGHT, lips_of, views

SEATS = {"agent": LEFT, "caller": RIGHT}
PLACES = {"agent": "left", "caller": "right"}


def two_halves(number, size):
    """The left half is red and the right one blue."""
    pixels = np.zeros((size[1], size[0], 3), np.uint8)
    pixels[:, : size[0] // 2, 0] = pixels[:, size[0] // 2 :, 2] = 200
    return pixels


@pytest.fixture(scope="module")
def video(tmp_path_factory):
    path = tmp_path_factory.mktemp("video") / "call.mp4"
    write_recording(path, 29, samples=voices(CALL), fps=5, size=(192, 108), draw=two_halves)
    write_vtt(path.with_suffix(".vtt"), turns(CALL))
    return path


@pytest.fixture
def seen(monkeypatch):
    """The lips that a build will see, which a test can change."""
    lips = lips_of(CALL, SEATS)
    monkeypatch.setattr("socialcue.recordings.seating.can_see", lambda: True)
    monkeypatch.setattr("socialcue.suites.building.watch_recording", lambda *_: views(29, lips))
    return lips


def speaker_of(item):
    return item.option_parts[LETTERS.index(item.answer)][0]


def write_cast(rows):
    Path("cast.csv").write_text(rows, encoding="utf-8")
    return "cast.csv"


def test_twins_differ_only_in_the_face_that_they_cut_to(video, seen):
    built = build(video, "suite", twins=2)
    twins = [item for item in built.suite.items if item.twin]
    assert (len(twins), built.made[0].twins) == (4, 2)
    assert {speaker_of(item) for item in twins} == set(map(person_at, PLACES.values()))
    for own, other in zip(twins[::2], twins[1::2], strict=True):
        assert own.replace(id=other.id, media=other.media, tags=other.tags) == other
        assert (own.tags["consistency"], other.tags["consistency"]) == ("consistent", "inconsistent")
        paths = Path(own.media), Path(other.media)
        assert np.array_equal(*(read_pcm(path, 0, own.span_s[1]) for path in paths))
        reds = []
        for path in paths:
            assert inspect(path).size == (192, 108)
            times = picture.frame_times(path, 0, 99)
            at_start = max(at_s for at_s in times if at_s <= own.span_s[0])
            frames = picture.images(path, [times[0], at_start, times[-1]], (192, 108))
            reds.append([round((np.asarray(frame)[..., 0] > 100).mean(), 1) for frame in frames])
        is_left = "left" in speaker_of(own)
        assert reds == [[0.5, is_left, is_left], [0.5, not is_left, not is_left]]
    assert not check(built.path).findings


def test_other_items_name_people_by_place_and_say_that_a_model_did(video, seen):
    built = build(video, "suite", twins=0)
    for item in built.suite.items:
        assert (item.twin, item.tags["labels"]) == (None, "model-labelled")
        if item.axis == "who":
            (said_by,) = (who for who, a, b, _ in CALL if a <= sum(item.span_s) / 2 <= b)
            assert (speaker_of(item), item.tags["face"]) == (person_at(PLACES[said_by]), PLACES[said_by])
    asked = [item for item in built.suite.items if item.axis == "when" and not item.live_only]
    assert {item.target for item in asked} == set(map(person_at, PLACES.values()))
    assert "Bound to a face: agent (left), caller (right)" in built.made[0].notes[0]


def test_a_second_build_renders_only_the_clips_that_are_missing(video, seen):
    first = build(video, "suite", twins=1)
    kept, lost = sorted(Path("suite/twins").iterdir())
    stamp, data = kept.stat().st_mtime_ns, lost.read_bytes()
    lost.unlink()
    assert build(video, "suite", twins=1).suite == first.suite
    assert (kept.stat().st_mtime_ns, lost.read_bytes()) == (stamp, data)


def test_a_pin_names_a_face_that_the_lips_cannot_bind_but_gives_no_twin(video, seen):
    seen[RIGHT] = [(0, 29)]
    built = build(video, "suite", cast=write_cast("speaker,place\ncaller,On the Right"))
    assert "the person at the right" in {speaker_of(item) for item in built.suite.items if item.axis == "who"}
    assert "with no listener whose lips rest" in built.made[0].notes[1]
    assert {speaker_of(item) for item in built.suite.items if item.twin} <= {"the person at the right"}


def test_without_the_extra_a_video_gives_voice_items_and_says_what_is_missing(video, monkeypatch):
    monkeypatch.setattr("socialcue.recordings.seating.can_see", lambda: False)
    built = build(video, "suite")
    assert "pip install '.[video]'" in built.made[0].notes[0]
    assert all("who speaks from" in speaker_of(item) for item in built.suite.items if item.axis == "who")
    assert built.made[0].who


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("agent,,kitchen", "row 2: 'kitchen' is no place"),
        ("agent,,left\ncaller,,Left", "row 3 describes 'caller' just as 'agent'"),
        ("agent,a man,left\ncaller,a woman,left", "row 3 describes 'caller' just as 'agent'"),
    ],
)
def test_a_cast_with_a_bad_place_is_refused(video, seen, rows, message):
    with pytest.raises(InputError, match=message):
        build(video, "suite", cast=write_cast(f"speaker,description,place\n{rows}"))


def test_places_do_not_apply_to_sound_alone(tmp_path):
    built = build(write_call(tmp_path / "call.wav"), "suite", cast=write_cast("speaker,place\nagent,left"))
    assert "places do not apply" in " ".join(built.warnings)
    assert "at the left" not in built.path.read_text()


def test_neither_a_place_nor_a_talkative_person_predicts_the_answer(video):
    rows = chatter(60, ("ana", "ben", "ana", "cy", "ana"))
    talk, seats = conversation(rows), {"ana": LEFT, "ben": MIDDLE, "cy": RIGHT}
    talk.seating, _ = seat(views(talk.duration_s, lips_of(rows, seats)), talk.anchors, talk.speakers, {})
    pairs, skipped = twin_pairs(talk, identify(video), 1000)
    counts = Counter(tuple(face.place for face in pair.people) for pair in pairs)
    assert (len(counts), len(pairs) > 30, "that would tilt the answers" in skipped) == (6, True, True)
    assert all(abs(count - counts[two[::-1]]) <= 1 for two, count in counts.items())
    for pair in pairs:
        (listener,) = (name for name, (x, _) in seats.items() if x == pair.people[1].usual.x)
        assert not [
            row for row in rows if row[0] == listener and row[1] < pair.clip[1] and row[2] > pair.cut_s
        ]
