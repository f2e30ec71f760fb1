"""A recorded call's turns, kept together as one conversation."""

from pathlib import Path

import pytest

from socialcue import InputError, build, load_suite
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.lines import as_written
from socialcue.suites.building import ItemCollector
from tests.suites.building.test_mistakes import ANSWER, GREETING, REQUEST, SIDES, channels_of
from tests.support.dialogues import turns, write_call

LATER = [
    ("caller", 21, 24, "Which of them fruits first?"),
    ("agent", 27.5, 30, "That would be the small green one."),
    ("caller", 31, 34, "Then I will take two of those."),
    ("agent", 34.5, 37, "They will be with you on Friday."),
    ("caller", 38, 40, "That is all for today, goodbye."),
]


def whole(rows, mistakes):
    collector, media = ItemCollector((), (), "agent", mistakes, whole_calls=True), Path("call.wav")
    lines = map(as_written, turns(rows))
    call = Conversation("call", media, rows[-1][2] + 1, lines, channels=channels_of(rows), sides=SIDES)
    collector.add(call, RecordingFiles("call", media))
    return [item for item in collector.finish()[0] if item.axis == "when"]


@pytest.mark.parametrize(("mistakes", "count"), [(False, 3), (True, 2)])
def test_the_turns_lead_up_to_the_last_reply_or_the_last_mistake(mistakes, count):
    items = whole([GREETING, REQUEST, ANSWER, *LATER], mistakes)
    expected = [(REQUEST[3], "1", None), (LATER[0][3], "2", "slow"), (LATER[2][3], "3", None)]
    assert [(each.caller_words, each.tags["turn"], each.tags.get("mistake")) for each in items] == expected[
        :count
    ]
    assert {item.conversation for item in items} == {"call"}


def test_a_call_without_a_mistake_is_no_regression_test():
    assert whole([GREETING, REQUEST, ANSWER], mistakes=True) == []


def test_the_suite_can_be_built_again():
    write_call(Path("calls/call.wav"))
    for _ in range(2):
        build("calls", "suite", target="agent", conversations=True)
    assert [item.tags["turn"] for item in load_suite("suite").items if item.goes_with == "call"] == ["1", "2"]
    with pytest.raises(InputError, match="--conversations needs --target"):
        build("calls", "suite", conversations=True)
