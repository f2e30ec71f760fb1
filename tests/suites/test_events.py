"""An overlap's event has media of its own, which goes wherever the item's does."""

import json
import shutil
from pathlib import Path

import pytest

from socialcue import InputError, check, load_suite, save_suite
from socialcue.core.timeline import Cut
from tests.support.recordings import write_recording
from tests.support.runs import overlap, socialcue, write_items


def suite_with(*items):
    folder = write_items(items)
    (folder / "noises").mkdir(exist_ok=True)
    write_recording(folder / "noises" / "dog.wav", 1)
    return folder


@pytest.fixture
def suite():
    return suite_with(
        overlap(0, "noise", event={"media": "noises/dog.wav"}, channel="left"),
        overlap(1, "backchannel", event={"start_s": 3, "end_s": 3.5}, channel="left"),
        overlap(2, "none"),
    )


def test_an_event_is_in_the_items_recording_and_channel_unless_it_says(suite):
    elsewhere, inside, control = load_suite(suite).items
    assert elsewhere.sounds == {"event": (str(Path("suite/noises/dog.wav").resolve()), Cut())}
    assert inside.sounds == {"event": (inside.media, Cut(start_s=3, end_s=3.5, channel="left"))}
    assert control.sounds == {}


def test_the_suite_moves_with_its_hash_and_finds_media_elsewhere(suite):
    digest = load_suite(suite).digest()
    shutil.move(suite, "moved")
    shutil.move("moved/suite.json", "alone.json")
    moved = load_suite("alone.json", media="moved")
    assert (moved.digest(), check(moved).findings) == (digest, ())
    assert Path(moved.items[0].event.media) == Path("moved/noises/dog.wav").resolve()
    Path("alone.json").write_text(Path("alone.json").read_text().replace("dog", "cat"))
    assert load_suite("alone.json").digest() != digest


@pytest.mark.parametrize("out", ["copy", "copy.csv", "copy.xlsx"])
def test_it_is_saved_and_read_back(suite, out):
    written = save_suite(suite, out)
    assert load_suite(written).items == load_suite(suite).items
    assert str(Path.cwd()).encode() not in written.read_bytes()


def test_a_noise_is_added_in_a_sheet(suite):
    Path("suite/mine.csv").write_text(
        "ID,Axis,Media,End,Kind,Event media,Event start,Event end\n"
        "a,overlap,talk.wav,2,Noise,noises\\dog.wav,0:00.2,0.8\n"
        "b,overlap,talk.wav,2,none,,,\n"
    )
    noise, control = load_suite("suite/mine.csv").items
    dog = str(Path("suite/noises/dog.wav").resolve())
    assert (noise.sounds, control.event) == ({"event": (dog, Cut(start_s=0.2, end_s=0.8))}, None)


@pytest.mark.parametrize(
    ("kind", "event", "message"),
    [
        ("noise", {"media": "noises/cat.wav"}, "cat.wav"),
        ("noise", {"media": "noises/dog.wav", "end_s": 4}, "event: end_s (4 s) is past the end of dog.wav"),
        ("noise", {"start_s": 9}, "event: start_s (9 s) is past the end of talk.wav"),
        ("noise", {"start_s": 2, "end_s": 1}, "event: end_s (1) must be after start_s (2)"),
        ("noise", {"media": "long.wav"}, "event: it lasts 31 s; the limit is 30 s"),
        ("aside", None, "kind aside needs an event"),
        ("none", {"start_s": 1}, "Remove its event"),
    ],
)
def test_check_names_what_is_wrong_with_an_event(kind, event, message):
    folder = suite_with(overlap(0, kind, event=event), overlap(1, "none"))
    write_recording(folder / "long.wav", 31)
    printed = socialcue("check", folder, "--json")
    [finding] = json.loads(printed.out)["findings"]
    assert (printed.status, finding["item"], finding["level"]) == (1, "o0", "error")
    assert message in finding["message"]


def test_only_an_overlap_has_an_event_in_a_sheet(suite):
    Path("suite/mine.csv").write_text("id,axis,media,event_media\na,when,talk.wav,noises/dog.wav\n")
    with pytest.raises(InputError, match="a when item has no event"):
        load_suite("suite/mine.csv")
