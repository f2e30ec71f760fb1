"""How items become conversations: their turns, their calls, and what a sample or a sheet does with them."""

import pytest

from socialcue import Settings, load_suite, run, save_suite
from socialcue.core.errors import InputError
from socialcue.runs.selection import calls_for, select
from tests.support.calls import call, scripted, turn, write_call
from tests.support.runs import write_items

ASIDE = {"should_speak": False, "turn_start_s": 0.1, "speech_end_s": 0.9, "at_s": 0.95}


def suite_of(items):
    write_call()
    return load_suite(write_items(items))


def test_a_conversation_is_one_call_in_the_suites_order_and_a_pause_belongs_to_its_turn():
    talk = {"conversation": "talk"}
    suite = suite_of([turn(3, **talk), turn(0), turn(2, False, **talk), turn(1, **ASIDE, **talk)])
    assert [item.tags.get("turn") for item in suite.items] == ["1", None, "1", "2"]
    alone, together = calls_for(suite.items, suite.items, ["when"], Settings(timing="live"), False)
    assert (alone.items, together.items) == ({"t0": 0}, {"t3": 0, "t2": 0, "t1": 1})
    assert [(step.is_for_agent, step.wait_s) for step in together.script.steps] == [(True, 8), (False, 2.5)]


def test_the_conversation_is_the_unit_for_statistics(monkeypatch):
    monkeypatch.setattr("socialcue.calls.dialler.heard_text", lambda samples: "Some words.")
    items = [turn(number, conversation=f"c{number // 2}", recording="all") for number in range(4)]
    outcomes = list(call(items, scripted, params={"clock": "simulated"}).outcomes())
    assert [(each.recording, each.tags["turn"], each.call_of) for each in outcomes] == [
        ("c0", "1", None),
        ("c0", "2", "t0"),
        ("c1", "1", None),
        ("c1", "2", "t2"),
    ]
    assert [each.gap_s for each in outcomes] == pytest.approx([0.5] * 4, abs=0.021)


def test_a_limit_takes_whole_conversations_and_a_larger_one_keeps_them():
    suite = suite_of([turn(number, conversation=f"c{number // 3}") for number in range(12)])
    taken = [select(suite, ["when"], Settings(limit=limit)) for limit in (1, 3, 4, 99)]
    assert [(len(items), len({each.conversation for each in items})) for items in taken] == [
        (3, 1),
        (3, 1),
        (6, 2),
        (12, 4),
    ]
    assert all(item in taken[2] for item in taken[0])


def test_a_model_that_is_only_asked_gets_each_turn_as_one_point_question():
    asked = []
    suite = suite_of([turn(0, conversation="talk"), turn(1, **ASIDE, conversation="talk")])
    done = run(suite, lambda request: asked.append(request.task) or "Yes", "run", Settings(judges=[]))
    assert (asked, done.results["when.accuracy"].value) == (["when", "when"], 50)


@pytest.mark.parametrize("sheet", ["talk.csv", "talk.xlsx"])
def test_phrases_survive_a_sheet(sheet):
    phrases = {"reply_has": ["1,200 dollars", "fee"], "reply_lacks": ["a | b", "[sic]; no"]}
    suite = suite_of([turn(0, conversation=7, caller_words="Hello?", **phrases), turn(1, reply_has="fee")])
    assert suite.items[1].reply_has == ("fee",)
    assert load_suite(save_suite(suite, sheet)).items == suite.items


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"should_speak": False, "reply_has": ["fee"]}, "reply_has needs a reply"),
        ({"reply_has": ["Fee"], "reply_lacks": ["fee"]}, "'fee' is in both"),
        ({"reply_lacks": ["?"]}, "holds no word"),
    ],
)
def test_phrases_that_cannot_be_met_are_refused(fields, message):
    with pytest.raises(InputError, match=message):
        suite_of([turn(0, **fields)])
