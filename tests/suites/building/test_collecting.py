from collections import Counter
from pathlib import Path

from hypothesis import given, settings, strategies as st

from socialcue.core.settings import Settings
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.lines import as_written, tightened
from socialcue.runs.selection import select
from socialcue.speech.spans import joined
from socialcue.suites.building import ItemCollector
from socialcue.suites.building.people import Role
from socialcue.suites.check import shortcuts, uneven_labels
from socialcue.suites.suite import Suite
from socialcue.transcripts import Turn
from tests.support.dialogues import chatter, turns

TEXTS = [
    "",
    "Mm-hmm.",
    "We could go on Friday.",
    "no no the other one",
    "Is it? I think it is, yes.",
    "我的卡丢了。",
]
STEPS = st.tuples(
    st.sampled_from(["a", "b", "a", "b", "c", None]),
    st.sampled_from([-2, -0.2, 0, 0.004, 0.2, 0.6, 1.5, 7]),
    st.sampled_from([0, 0.3, 1.2, 3, 3, 40]),
    st.sampled_from(TEXTS),
)


def collected(lines, duration_s, cast=()):
    collector = ItemCollector(cast, (), None)
    collector.add(
        Conversation("talk", Path("talk.wav"), duration_s, lines), RecordingFiles("talk", Path("talk.wav"))
    )
    return collector.finish()[0]


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(STEPS, min_size=4, max_size=16), st.sampled_from([0, 0.5]), st.sampled_from(["", "a", "abc"]))
def test_any_timeline_gives_valid_items_within_the_recording(steps, lag_s, described):
    said, at_s = [], 0
    for speaker, gap_s, length_s, text in steps:
        at_s = max(at_s + gap_s, 0) + length_s
        said.append(Turn(speaker, at_s - length_s, at_s, text))
    duration_s = max(turn.end_s for turn in said) + lag_s + 0.1
    sound = joined((turn.start_s + lag_s, turn.end_s + lag_s) for turn in said if turn.end_s > turn.start_s)
    cast = [Role("", speaker, f"person {speaker}", "") for speaker in described]
    items = collected(tightened(said, sound), duration_s, cast)
    assert list(Suite.model_validate({"items": [item.model_dump() for item in items]}).items) == items
    assert len({item.id for item in items}) == len(items)
    for item in items:
        end_s = item.at_s if item.axis == "when" else item.end_s
        assert end_s <= min(duration_s + 1e-3, item.start_s + 30 + 1e-9)


def test_a_cue_of_an_unknown_speaker_costs_only_the_turns_near_it():
    rows = [(None if n == 4 else "ab"[n % 2], 3 * n, 3 * n + 2.5, f"Item number {n}.") for n in range(12)]
    items = collected(list(map(as_written, turns(rows))), 40)
    ends_s = {item.speech_end_s for item in items if item.axis == "when" and item.should_speak}
    assert ends_s >= {2.5, 5.5, 35.5}
    assert not ends_s & {11.5, 14.5}


def test_replies_that_would_unbalance_the_point_question_are_kept_for_live_timing():
    brief = [("ab"[n % 2], 40 + 2 * n, 41.2 + 2 * n, f"Item number {n} it is.") for n in range(40)]
    rows = [row for row in chatter(6, ("a", "b")) if row[2] < 39] + brief
    items = collected(list(map(as_written, turns(rows))), 130)
    asked = {
        timing: Counter(item.label for item in select(Suite(items=items), ["when"], Settings(timing=timing)))
        for timing in ("both", "live")
    }
    assert 5 <= asked["both"]["no"] < asked["both"]["yes"] <= 0.6 * asked["both"].total()
    assert asked["live"]["yes"] >= len(brief)
    assert [*uneven_labels(items), *shortcuts(items, {})] == []
    assert list(uneven_labels([item.replace(live_only=False) for item in items if item.axis == "when"]))
