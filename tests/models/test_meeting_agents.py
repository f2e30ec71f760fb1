"""The two baselines of a meeting, and the agent that listens for its name."""

import asyncio
import re

import pytest

from socialcue import Settings, load_suite, run, save_suite
from socialcue.agents.by_name import ByNameAgent, holds_name
from socialcue.core.spec import Spec
from socialcue.routes.base import Access
from tests.support.runs import socialcue

MEETING = load_suite("meeting")


def entries(agent, ids, **params):
    suite = MEETING.replace(items=tuple(item for item in MEETING.items if item.id in ids))
    found = run(suite, agent, "run", Settings(axes=("when",), params=params))
    return [each.offset_s is not None for each in found.outcomes()]


@pytest.mark.parametrize("name", ["everyone", "no-one"])
def test_a_baseline_treats_every_turn_alike(name):
    assert entries(f"baseline:answers-{name}", ("launch-b-1", "launch-b-3")) == [name == "everyone"] * 2


@pytest.mark.parametrize(("params", "expected"), [({}, [True, False]), ({"name": "October"}, [False, True])])
def test_the_demo_answers_to_its_own_name_only(params, expected):
    assert entries("demo:by-name", ("launch-b-3", "budget-a-5"), **params) == expected


@pytest.mark.parametrize(
    ("text", "name", "is_held"),
    [
        ("What is it, NOVA?", "Nova", True),
        ("Nover, go on.", "Nova", True),
        ("It is over in November, so never mind.", "Nova", False),
        ("Hey, Jarvus!", "Hey Jarvis", True),
        ("Know va, go on.", "Nova", True),
        ("Christen, are you there?", "Kristin", True),
        ("Ask Sofie.", "Sophie", True),
        ("Alex, are you there?", "Alexandra", False),
        ("", "Nova", False),
    ],
)
def test_a_name_may_be_misspelt(text, name, is_held):
    assert holds_name(text, name) == is_held


@pytest.mark.parametrize(
    ("text", "after_reply_s", "is_answered"),
    [
        ("Make it shorter.", 1, True),
        ("Okay, is that in Paris?", 1, True),
        ("Make it shorter.", 8, False),
        ("Priya, is that right?", 1, False),
        ("Is that right, Priya?", 1, False),
    ],
)
def test_it_takes_one_prompt_follow_up_that_names_nobody(monkeypatch, text, after_reply_s, is_answered):
    monkeypatch.setattr("socialcue.agents.by_name._words", lambda heard, _: heard)
    listener = ByNameAgent(Spec.parse("demo:by-name"), Access()).listener({"name": "Jarvis"})
    turns = [("Good morning.", 0), ("Jarvis, write a title.", 9), (text, after_reply_s), ("I like it.", 1)]
    assert [asyncio.run(listener(*turn)) for turn in turns] == [False, True, is_answered, False]


def test_the_rest_of_a_request_that_it_cut_into_does_not_use_up_the_follow_up(monkeypatch):
    monkeypatch.setattr("socialcue.agents.by_name._words", lambda heard, _: heard)
    listener = ByNameAgent(Spec.parse("demo:by-name"), Access()).listener({})
    turns = [("Nova,", 9), ("write a title.", 0), ("Make it shorter.", 1), ("I like it.", 1)]
    assert [asyncio.run(listener(*turn)) for turn in turns] == [True, True, True, False]


def test_a_live_baseline_has_a_row_beside_the_agent():
    models = ("--model", "demo:hasty", "--model", "baseline:answers-no-one")
    save_suite(MEETING.replace(items=MEETING.items[1:3]), "two")
    printed = socialcue("run", "two", "--axes", "when", *models, "--out", "runs")
    assert re.search(r"baseline:answers-no-one +100\.0 ", printed.out), printed.out + printed.err
