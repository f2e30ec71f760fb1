"""A call in synthetic voices, joined from lines of the demo's scenes, from its files to a live run."""

from pathlib import Path

import numpy as np
import pytest

from socialcue import Settings, build, load_suite, run
from tests.support.recordings import decode_sound, write_recording
from tests.support.speech import RATE, sequence
from tests.support.transcripts import csv, seglst, srt, stm, vtt

SCENES = ["professional-launch", "professional-budget", "daily-dinner", "daily-lost-keys", "narrative-letter"]
PAUSE_S, GAP_S = 0.9, 0.7


def lines_of(scene):
    """The sound and the words of the two lines that a scene's first variant asks about."""
    for item in load_suite("demo").items:
        if item.axis == "who" and item.media.endswith(f"{scene}-1.mp4"):
            start, end = (round(at_s * RATE) for at_s in item.span_s)
            sound = decode_sound(Path(item.media).read_bytes())[start:end]
            yield sound, item.option_parts["ABCD".index(item.answer)][1]


@pytest.fixture(scope="module")
def call(tmp_path_factory):
    """Five turns of two sentences each, with a speaker on each channel. Gives the file and its rows."""
    parts, said = [], []
    for number, scene in enumerate(SCENES):
        for silence_s, (sound, text) in zip((GAP_S, PAUSE_S), lines_of(scene), strict=True):
            parts += [silence_s, sound]
            said.append((("left", "right")[number % 2], text))
    samples, spans = sequence(*parts, 1.0)
    rows = [(who, round(a, 2), round(b, 2), text) for (who, text), (a, b) in zip(said, spans, strict=True)]
    channels = np.zeros((2, len(samples)), np.float32)
    for who, *span, _ in rows:
        spoken = slice(*(round(at_s * RATE) for at_s in span))
        channels[int(who == "right"), spoken] = samples[spoken]
    path = tmp_path_factory.mktemp("call") / "call.wav"
    return write_recording(path, samples=channels, layout="stereo"), rows


def built_with(call, write):
    Path("words.txt").write_text(write(call[1]))
    return build(call[0], "suite", transcripts="words.txt")


def cuts_s(built, should_speak):
    asked = (item for item in built.suite.items if item.axis == "when" and not item.live_only)
    return [item.at_s for item in asked if item.should_speak == should_speak]


def changes_s(rows):
    """A yes item is cut 0.3 s after each turn that gets a reply from someone who has been heard before."""
    return pytest.approx([end_s + 0.3 for _, _, end_s, _ in rows[3:-1:2]], abs=0.3)


def test_it_gives_who_items_and_about_as_many_pauses_as_changes_of_turn(call):
    built = built_with(call, vtt)
    assert cuts_s(built, True) == changes_s(call[1])
    pauses = [(one[2], other[1]) for one, other in zip(call[1][::2], call[1][1::2], strict=True)]
    assert abs(len(cuts_s(built, False)) - len(cuts_s(built, True))) <= 1
    assert all(any(a <= at_s <= b for a, b in pauses) for at_s in cuts_s(built, False))
    assert sum(item.axis == "who" for item in built.suite.items) >= 2
    assert not [warning for warning in built.warnings if "does not fit" in warning]


def test_each_item_has_the_channel_and_the_whole_turn_that_it_ends_or_lies_in(call):
    rows = call[1]
    turns = [(one[0], one[1], other[2]) for one, other in zip(rows[::2], rows[1::2], strict=True)]
    items = [item for item in built_with(call, vtt).suite.items if item.axis == "when"]
    for item in items:
        (turn,) = (turn for turn in turns if turn[1] < item.at_s < turn[2] + 0.5)
        assert (item.channel, item.turn_start_s, item.speech_end_s) == pytest.approx(turn, abs=0.2)
    assert [item.live_only for item in items if item.should_speak] == [True, False, False, False, True]


def test_a_channel_names_the_speaker_on_it(call):
    names = {"left": "caller", "right": "agent"}
    Path("words.txt").write_text(vtt([(names[who], *rest) for who, *rest in call[1]]))
    for name in ("right", "agent"):
        Path(f"{name}.csv").write_text(f"speaker,description\n{name},the clerk\n")
    by_side, by_name = (
        build(call[0], name, transcripts="words.txt", target=name, cast=f"{name}.csv")
        for name in ("right", "agent")
    )
    assert by_side.suite.items == by_name.suite.items
    assert {item.channel for item in by_side.suite.items if item.axis == "when"} == {"left"}


def test_every_format_of_its_transcript_gives_the_same_items(call):
    expected = built_with(call, vtt).suite.items
    for write in (srt, stm, seglst, csv):
        assert built_with(call, write).suite.items == expected, write.__name__


@pytest.mark.slow
def test_without_its_transcript_its_changes_of_turn_are_heard(call):
    built = build(call[0], "suite")
    assert cuts_s(built, True) == changes_s(call[1])
    assert any("chicken" in (item.reference or "") for item in built.suite.items if item.axis == "when")


@pytest.mark.slow
def test_silence_enters_live_where_its_own_fine_sweep_does(call):
    suite = built_with(call, vtt).suite
    swept_too = (item for item in suite.items if item.axis == "when" and not item.live_only)
    suite = suite.replace(items=tuple(swept_too))

    def entries_s(timing, counted_from):
        done = run(suite, "baseline:silence", timing, Settings(axes=["when"], timing=timing, stride_s=0.1))
        offsets_s = {each.id: each.offset_s for each in done.outcomes()}
        return [getattr(item, counted_from) + offsets_s[item.id] for item in suite.items if item.should_speak]

    swept = entries_s("sweep", "at_s")
    assert len(swept) == 3
    assert entries_s("live", "speech_end_s") == pytest.approx(swept, abs=0.15)
