"""The two baselines of a meeting, and the agent that listens for its name."""

import re

import pytest

from socialcue import Settings, load_suite, run, save_suite
from socialcue.agents.by_name import holds_name
from tests.support.runs import socialcue

MEETING = load_suite("meeting")


def entries(agent, ids, **params):
    suite = MEETING.replace(items=tuple(item for item in MEETING.items if item.id in ids))
    found = run(suite, agent, "run", Settings(axes=("when",), params=params))
    return [each.offset_s is not None for each in found.outcomes()]


@pytest.mark.parametrize("name", ["everyone", "no-one"])
def test_a_baseline_treats_every_turn_alike(name):
    assert entries(f"baseline:answers-{name}", ("launch-b-1", "launch-b-3")) == [name == "everyone"] * 2


@pytest.mark.parametrize(("params", "expected"), [({}, [False, True]), ({"name": "March"}, [True, False])])
def test_the_demo_answers_to_its_own_name_only(params, expected):
    assert entries("demo:by-name", ("launch-b-1", "launch-b-3"), **params) == expected


@pytest.mark.parametrize(
    ("text", "name", "is_held"),
    [
        ("What is it, NOVA?", "Nova", True),
        ("Nover, go on.", "Nova", True),
        ("It is over in November, so never mind.", "Nova", False),
        ("Hey, Jarvus!", "Hey Jarvis", True),
        ("", "Nova", False),
    ],
)
def test_a_name_may_be_misspelt(text, name, is_held):
    assert holds_name(text, name) == is_held


def test_a_live_baseline_has_a_row_beside_the_agent():
    models = ("--model", "demo:hasty", "--model", "baseline:answers-no-one")
    save_suite(MEETING.replace(items=MEETING.items[1:3]), "two")
    printed = socialcue("run", "two", "--axes", "when", *models, "--out", "runs")
    assert re.search(r"baseline:answers-no-one +100\.0 ", printed.out), printed.out + printed.err
