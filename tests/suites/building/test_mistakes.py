"""What the recorded agent did is no label. Its mistakes and its callers' overlaps become tests."""

from pathlib import Path

import numpy as np
import pytest

from socialcue import InputError, Settings, build, check, run
from socialcue.media.sound import to_pcm
from socialcue.recordings.channels import are_one_mix, channel_speech, speaker_sides
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.lines import as_written
from socialcue.speech.activity import SideSpeech
from socialcue.speech.spans import joined
from socialcue.suites.building import ItemCollector
from tests.support.dialogues import turns
from tests.support.recordings import write_recording
from tests.support.runs import when, write_items
from tests.support.speech import RATE, deeper, sentence, sequence

SIDES = {"caller": "left", "agent": "right"}
GREETING = ("agent", 0.5, 4, "Good morning, you have reached the garden centre.")
REQUEST = ("caller", 5, 8, "I would like to know about pear trees.")
ANSWER = ("agent", 8.5, 20, "We stock four kinds, and each likes a sunny wall.")


def channels_of(rows):
    return {
        side: SideSpeech(tuple(joined(row[1:3] for row in rows if row[0] == who)))
        for who, side in SIDES.items()
    }


def items_of(*rows, mistakes=False, after_s=5):
    duration_s, lines = max(row[2] for row in rows) + after_s, map(as_written, turns(rows))
    collector, media = ItemCollector((), (), "agent", mistakes), Path("call.wav")
    conversation = Conversation("call", media, duration_s, lines, channels=channels_of(rows), sides=SIDES)
    collector.add(conversation, RecordingFiles("call", media))
    return collector.finish()[0]


def played(items):
    ends = (item for item in items if item.axis == "when" and item.should_speak)
    return [(item.turn_start_s, item.speech_end_s, item.tags.get("mistake")) for item in ends]


def events(items):
    overlaps = (item for item in items if item.axis == "overlap" and item.event)
    return [(item.kind, item.event.start_s, item.tags.get("mistake")) for item in overlaps]


@pytest.mark.parametrize("mistakes", [False, True])
def test_a_cut_off_gives_the_callers_whole_turn_and_no_moment_to_speak(mistakes):
    rest, cut_in = ("caller", 8.8, 12, "and about apples too."), ("agent", 8.5, 10.5, "We stock four kinds.")
    items = items_of(GREETING, REQUEST, cut_in, rest, mistakes=mistakes)
    assert played(items) == [(5, 12, "cut_off")]
    (item,) = (item for item in items if item.axis == "when" and item.should_speak)
    assert (item.at_s, item.channel, item.reference) == (12.3, "left", None)


@pytest.mark.parametrize(
    "turn", [("caller", 5, 8.7, "I would like to know about"), ("caller", 5, 9.5, "I would like to kn-")]
)
def test_a_turn_that_the_caller_gave_up_is_no_item(turn):
    assert played(items_of(GREETING, turn, ANSWER)) == []


def test_only_the_turns_that_went_wrong_are_mistakes():
    rows = [
        *(GREETING, REQUEST, ANSWER),
        *(("caller", 21, 23, "Which is the smallest?"), ("agent", 26, 28, "Do you want it delivered?")),
        *(("caller", 29, 29.5, "Yes."), ("caller", 39, 41, "Are you still there?")),
        *(("agent", 41.5, 43, "One moment please."), ("caller", 44, 44.5, "Okay.")),
        *(("agent", 55, 57, "It is on its way."), ("caller", 58, 60, "Lovely, goodbye then.")),
    ]
    wrong = [(21, 23, "slow"), (29, 29.5, "no_response")]
    assert played(items_of(*rows, after_s=20)) == [(5, 8, None), *wrong, (39, 41, None), (58, 60, None)]
    only = items_of(*rows, mistakes=True, after_s=20)
    assert (played(only), len(only)) == (wrong, 2)


@pytest.mark.parametrize(("after_s", "expected"), [(8, [(5, 8, "no_response")]), (2, [])])
def test_a_calls_only_turn_needs_a_reply(after_s, expected):
    assert played(items_of(GREETING, REQUEST, mistakes=True, after_s=after_s)) == expected


@pytest.mark.parametrize(
    ("text", "stops", "kind", "mistake"),
    [
        ("Thank you.", False, "backchannel", None),
        ("Mm-hm.", True, "backchannel", "false_stop"),
        ("Stop.", True, "interruption", None),
        ("Stop.", False, "interruption", "talked_over"),
    ],
)
def test_an_overlap_has_its_opener_and_control_and_its_kind_is_not_what_the_agent_did(
    text, stops, kind, mistake
):
    rows = GREETING, REQUEST, ("agent", 8.5, 12.4 if stops else 20, ANSWER[3]), ("caller", 12, 12.3, text)
    event, control = (item for item in items_of(*rows) if item.axis == "overlap")
    assert events([event]) == [(kind, 12, mistake)]
    assert (event.tags["labels"], event.event.channel, control.kind) == ("model-labelled", "left", "none")
    assert {(item.channel, item.start_s, item.end_s) for item in (event, control)} == {("left", 5, 8)}
    assert events(items_of(*rows, mistakes=True)) == events([event] if mistake else [])


def test_a_brief_word_that_asks_nobody_to_stop_is_no_event():
    assert events(items_of(GREETING, REQUEST, ANSWER, ("caller", 12, 12.3, "Dad."))) == []
    assert events(items_of(GREETING, REQUEST, ANSWER, ("caller", 12, 12.7, "Where are you?"))) != []


def test_events_after_one_opener_share_its_control():
    items = items_of(GREETING, REQUEST, ANSWER, ("caller", 11, 11.3, "Yeah."), ("caller", 15, 15.3, "Right."))
    assert [item.kind for item in items if item.axis == "overlap"] == ["backchannel", "backchannel", "none"]


def test_a_side_that_only_ever_talks_over_the_other_is_still_a_side():
    for rows in ([REQUEST, ("agent", 5.4, 8.1, "")], [ANSWER, ("caller", 12, 12.3, "")]):
        channels = channels_of(rows)
        assert not are_one_mix(*(side.spans for side in channels.values()))
        assert speaker_sides(turns(rows), channels) == SIDES
    assert are_one_mix([(1, 3), (4, 6)], [(1.04, 3), (4, 5.9)])


def test_an_announcement_on_both_channels_leaves_a_call_its_sides():
    said = sentence("window")
    announcement, _ = sequence(*[said, 0.2] * 12)
    speaking, _ = sequence(1, said)
    turns_taken = np.tile(np.kron(np.eye(2), speaking[:, None]), (10, 1))
    sound = to_pcm(np.concatenate([np.stack([announcement] * 2, axis=1), turns_taken]))
    assert list(channel_speech(np.array_split(sound, 100))) == ["left", "right"]


def test_a_call_without_an_opener_gets_a_copy_of_a_bundled_one():
    agent, [(start_s, _), *_, (_, end_s)] = sequence(0.5, *[deeper(sentence("garden")), 0.1] * 3, 4.0)
    caller, [event, _] = sequence(2.0, sentence("coffee"), 3.0, sentence("music"), 9.0)
    write_recording(Path("call.wav"), samples=np.stack([caller[: len(agent)], agent]), layout="stereo")
    cues = [("agent", start_s, end_s, "The word is garden."), ("caller", *event, "The word is coffee.")]
    Path("call.csv").write_text("speaker,start,end,text\n" + "\n".join(",".join(map(str, c)) for c in cues))
    for _ in range(2):
        built = build(".", "suite", target="agent", mistakes=True)
        assert events(built.suite.items) == [("interruption", pytest.approx(2, abs=0.1), "talked_over")]
        assert {Path(item.media).parent for item in built.suite.items} == {Path("suite/openers").resolve()}
        assert (built.unused, check("suite").findings) == ((), ())


async def waits(stream):
    last_s = None
    async for chunk in stream:
        if chunk.samples.std() > 0.01:
            last_s = chunk.at_s
        elif last_s and chunk.at_s - last_s >= stream.params["wait"]:
            yield deeper(sentence("garden"))
            return


def test_the_recordings_of_a_live_run_give_its_mistakes_with_no_recogniser(monkeypatch):
    monkeypatch.setattr("socialcue.recordings.analysis.with_words", None)
    samples, [(start_s, _), (_, end_s)] = sequence(0.5, sentence("coffee"), 0.8, sentence("window"), 0.5)
    write_recording(write_items([]) / "turn.wav", len(samples) / RATE, samples=samples)
    write_items([when(0, at_s=end_s + 0.2, media="turn.wav", turn_start_s=start_s, speech_end_s=end_s)])

    def cut_offs(suite, out, wait):
        settings = Settings(params={"clock": "simulated", "wait": wait}, judges=())
        return [outcome.cut_off for outcome in run(suite, waits, out, settings).outcomes()]

    for name, wait, mistake in (("hasty", 0.5, "cut_off"), ("mute", 99, "no_response")):
        cut_offs("suite", name, wait)
        ((first_s, last_s, found),) = played(
            build(name, f"of-{name}", target="right", mistakes=True).suite.items
        )
        assert (last_s - first_s, found) == (pytest.approx(end_s - start_s, abs=0.15), mistake)
    assert (cut_offs("of-hasty", "again", 0.5), cut_offs("of-hasty", "patient", 1.2)) == ([True], [False])
    with pytest.raises(InputError, match="No mistake by right"):
        build("patient", "none", target="right", mistakes=True)
    with pytest.raises(InputError, match="needs --target"):
        build("hasty", "none", mistakes=True)


@pytest.mark.parametrize(("answer_s", "expected"), [(22, [(5, 8, "dead_air")]), (12, [])])
def test_a_long_silence_after_a_holding_line_is_a_mistake(answer_s, expected):
    holding, answer = ("agent", 8.5, 10, "One moment please."), ("agent", answer_s, answer_s + 6, ANSWER[3])
    assert played(items_of(GREETING, REQUEST, holding, answer, mistakes=True)) == expected
