"""The suites that ship in the package."""

import json
from collections import Counter, defaultdict
from functools import cache
from pathlib import Path

import av
import numpy as np
import pytest

import socialcue
from socialcue.axes.emotion.twins import level_db
from socialcue.core.items import LETTERS
from socialcue.suites import load_suite
from socialcue.suites.stage import stage
from tests.support.recordings import decode_sound

BUNDLED = Path(socialcue.__file__).parent / "bundled"


@cache
def items(suite, axis=None):
    return [item for item in load_suite(BUNDLED / suite / "suite.json").items if axis in (None, item.axis)]


def twins(of):
    groups = defaultdict(list)
    for item in of:
        groups[item.twin].append(item)
    return list(groups.values())


def packets(item, kind):
    with av.open(item.media) as container:
        return tuple(bytes(packet) for packet in container.demux(**{kind: 0}))


@pytest.mark.parametrize(("suite", "most_bytes"), [("demo", 6e6), ("probe", 4e5)])
def test_a_suite_is_small_and_holds_just_its_own_clips(suite, most_bytes):
    assert sum(path.stat().st_size for path in (BUNDLED / suite).rglob("*.*")) < most_bytes
    assert {Path(item.media) for item in items(suite)} == set((BUNDLED / suite).resolve().rglob("*.mp4"))


def test_the_demo_covers_every_axis_in_every_domain():
    assert len(items("demo")) >= 80
    domains = {"entertainment", "professional", "daily life", "narrative"}
    replies = [item for item in items("demo", "when") if item.has_reply]
    for group in (items("demo", "who"), items("demo", "when"), replies, items("demo", "why")):
        assert {item.tags["domain"] for item in group} == domains
    evidence = {tag for item in items("demo", "why") for step in item.trace for tag in step.tags}
    assert evidence == {"visual", "verbal", "vocal", "external"}
    assert "model-written" in load_suite(BUNDLED / "demo" / "suite.json").notes["all"]


@pytest.mark.parametrize(("axis", "label"), [("who", "answer"), ("why", "answer"), ("when", "should_speak")])
def test_labels_are_even_within_each_domain(axis, label):
    for domain in {item.tags["domain"] for item in items("demo")}:
        counts = Counter(
            getattr(item, label) for item in items("demo", axis) if item.tags["domain"] == domain
        )
        assert len(counts) == (2 if axis == "when" else 4)
        assert len(set(counts.values())) == 1


def test_the_demos_deliveries_are_level_synthetic_and_have_a_second_speaker():
    deliveries = items("demo", "emotion")
    assert (len(deliveries), {item.tags["delivery"] for item in deliveries}) == (16, {"synthetic"})
    assert {len({each.unit for each in deliveries if each.words == item.words}) for item in deliveries} == {2}
    for one, other in twins(deliveries):
        assert level_db(one) == pytest.approx(level_db(other), abs=1)


def test_no_length_gives_the_label_away():
    when = items("demo", "when")
    for cut_s in (item.at_s for item in when):
        assert 0.38 < np.mean([(item.at_s > cut_s) == item.should_speak for item in when]) < 0.62
    choices = items("demo", "who") + items("demo", "why")
    for pick in (min, max):
        assert (
            np.mean([pick(i.options, key=len) == i.options[LETTERS.index(i.answer)] for i in choices]) < 0.35
        )


def test_twins_that_differ_in_the_picture_have_the_same_sound():
    audible = ("overlapping speech", "tone of voice", "wording", "outside knowledge")
    choices = [item for item in items("demo") if item.axis != "when" and item.tags["factor"] not in audible]
    gazes = [item for item in items("demo") if item.tags["factor"] == "addressee by gaze"]
    assert gazes
    for one, other in twins(choices + gazes):
        assert packets(one, "audio") == packets(other, "audio")
        assert packets(one, "video") != packets(other, "video")


def test_a_model_that_does_not_see_can_have_no_consistency_gap():
    pairs = twins(item for item in items("demo") if "consistency" in item.tags)
    assert len(pairs) >= 8
    for one, other in pairs:
        assert {one.tags["consistency"], other.tags["consistency"]} == {"consistent", "inconsistent"}
        assert (one.question, one.options, one.answer) == (other.question, other.options, other.answer)


def test_every_when_item_is_cut_after_the_same_silence():
    for item in items("demo", "when"):
        sound, cut = decode_sound(Path(item.media).read_bytes()), round(item.at_s * 16_000)
        assert sound[cut - 4000 : cut].std() < 1e-4 < sound[cut - 5600 : cut - 4800].std(), item.id


def test_a_live_call_plays_each_turn_from_its_first_sound_to_its_last():
    for item in json.loads((BUNDLED / "demo" / "suite.json").read_text())["items"]:
        if item["axis"] == "when":
            sound = decode_sound((BUNDLED / "demo" / item["media"]).read_bytes())
            first, last = (round(item[edge] * 16_000) for edge in ("turn_start_s", "speech_end_s"))
            assert sound[first - 2400 : first - 800].std() < 1e-3 < sound[first : first + 1600].std()
            assert sound[last + 800 : last + 2400].std() < 1e-3 < sound[last - 1600 : last].std()


@pytest.mark.parametrize(
    ("probe", "same", "different"),
    [("hears", "video", "audio"), ("hears_end", "video", "audio"), ("sees", "audio", "video")],
)
def test_probe_clips_differ_in_one_stream(probe, same, different):
    group = [item for item in items("probe") if item.tags["probe"] == probe]
    assert sorted(item.answer for item in group) == list("ABCD")
    assert len({(item.question, item.options, packets(item, same)) for item in group}) == 1
    assert len({packets(item, different) for item in group}) == 4


def test_the_long_probe_clips_differ_only_in_their_last_seconds():
    long = [
        decode_sound(Path(i.media).read_bytes()) for i in items("probe") if i.tags["probe"] == "hears_end"
    ]
    assert {len(sound) // 16_000 for sound in long} == {45}
    assert len({sound[: 42 * 16_000].tobytes() for sound in long}) == 1


def test_the_demo_has_the_words_and_labels_of_its_scripts(unfilmed):
    def untimed(item):
        timed = {"media", "at_s", "span_s", "sweep_from_s", "turn_start_s", "speech_end_s", "turn_end_s"}
        timed |= {"start_s", "end_s"} if item.axis == "emotion" else set()
        return item.model_dump(exclude=timed | ({"question"} if item.axis == "who" else set()))

    assert list(map(untimed, stage(BUNDLED / "scenes", "demo").items)) == list(map(untimed, items("demo")))


@pytest.mark.slow
def test_piper_gives_a_scene_its_bundled_times_again():
    pytest.importorskip("piper", reason="they need the extra stage")
    fresh = stage(BUNDLED / "scenes" / "daily-station.yaml", "out").items
    bundled = [item for item in items("demo") if item.recording == "daily-station"]
    # Another processor may round a sound's length to the next step.
    assert [item.at_s for item in fresh] == pytest.approx([item.at_s for item in bundled], abs=0.05)
