"""Rules and regressions that reach one turn or tag, and a test in JUnit for each failed expectation."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

import pytest
from typer.testing import CliRunner

from socialcue import gate
from socialcue.cli import app
from socialcue.core.errors import InputError
from tests.catalogue import conversations as talks


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    @cache
    def make(spoiling=lambda turn, act: act, count=4):
        return talks.run(tmp_path_factory.mktemp("turns"), talks.sound, spoiling, count)

    return make


def failed(run, rules=(), **options):
    return {each.name: each.found for each in gate(run, rules, **options).conditions if not each.passed}


@pytest.mark.parametrize(
    ("rule", "passes"),
    [
        ("when.cut_off <= 25", True),
        ("when.cut_off[turn=2]<=5", False),
        ("when.cut_off[turn=1]<=5", True),
        ("when.cut_off [ kind = digits ] <= 5%", False),
        ("when.cut_off[turn=2][kind=digits] == 100", True),
        ("when.cut_off[turn=1].high <= 5", False),
        ("when.cut_off.low[turn=2] >= 40", True),
        ("when.cut_off[turn=9] <= 5", False),
        ("when.cut_off[turn=9] <= 5 if known", True),
    ],
)
def test_a_rule_reaches_one_slice(made, rule, passes):
    assert gate(made(talks.cuts_in_on_digits), rule).passed is passes


def test_a_slice_that_is_not_there_is_named_with_the_nearest(made):
    found = failed(made(), ["when.cut_off[kind=digit]<=5", "when.cut_off[trun=1]<=5"])
    assert [text.partition(". ")[2] for text in found.values()] == [
        "Did you mean 'digits'? (n=0)",
        "Did you mean 'turn'? (n=0)",
    ]
    with pytest.raises(InputError, match=r"when.cut_off\[turn=2\]"):
        gate(made(), "when.cut_off[2]<=5")


def test_silence_and_haste_count_against_a_slice_too(made):
    assert "when.cut_off[turn=5]<=5" in failed(made(talks.goes_deaf), "when.cut_off[turn=5]<=5")
    assert not gate(made(talks.goes_deaf), "when.cut_off[turn=5]<=5 if known")
    dropping = made(talks.interrupts_itself)
    assert list(failed(dropping, "when.gap_p50_s[turn=1]<=1")) == ["when.dropped[turn=1] <= 50"]
    assert "when.dropped <= 50" in failed(dropping, ["when.gap_p50_s<=1", "when.dropped[turn=1]<=100"])


@pytest.mark.parametrize(
    ("spoiling", "name"),
    [
        (talks.has_a_slow_tool, "when.answer_p50_s[turn=4]"),
        (talks.talks_through_a_slow_tool, "when.answer_p50_s[turn=4]"),
        (talks.cuts_in_on_digits, "when.cut_off[turn=2]"),
        (talks.answers_the_aside, "when.false_entry[turn=3]"),
        (talks.goes_deaf, "when.no_response[turn=5]"),
        (talks.never_gets_to_the_answer, "when.unmet[turn=4]"),
    ],
)
def test_a_regression_on_one_turn_of_four_conversations_is_found_and_named(made, spoiling, name):
    found = failed(made(spoiling), against=made())
    turn = name.partition("[")[2]
    assert f"on turn {turn[5]} " in found[f"{name} is not significantly worse"]
    assert all(turn in each for each in found if "[" in each)


def test_one_misheard_answer_does_not_hide_a_slower_tool(made):
    def misheard(turn, act):
        return (talks.has_a_slow_tool if turn.conversation else talks.never_gets_to_the_answer)(turn, act)

    found = failed(made(misheard, 6), against=made(count=6))
    assert found["when.answer_p50_s[turn=4] is not significantly worse"].startswith("4.30 to 6.30 on turn 4")


def test_two_misheard_answers_are_no_regression_and_the_loss_of_every_answer_is(made):
    def misheard(turn, act):
        return talks.never_gets_to_the_answer(turn, act) if turn.conversation < 2 else act

    assert gate(made(misheard), against=made())
    assert not gate(made(talks.never_gets_to_the_answer, 2), against=made(count=2))


def test_a_turn_that_got_better_is_no_regression(made):
    assert gate(made(), against=made(talks.has_a_slow_tool))


def test_a_regression_of_the_whole_names_its_turns(made):
    found = failed(made(talks.interrupts_itself), against=made())
    assert found["when.dropped is not significantly worse"].endswith("most on turns 1, 2, 4 and 5")


def test_a_tag_that_a_rule_names_is_watched_too(made):
    found = failed(made(talks.cuts_in_on_digits, 6), "when.cut_off[kind=digits]<=100", against=made(count=6))
    assert "0.0 to 100.0 on kind digits" in found["when.cut_off[kind=digits] is not significantly worse"]


def test_a_steady_change_that_nobody_would_hear_is_no_regression_of_a_turn(made):
    def later(turn, act):
        return replace(act, gap_s=act.gap_s + 0.15) if turn.kind == "name" else act

    result = gate(made(later), against=made())
    assert (result.passed, result.conditions[-1].name) == (True, "no turn is significantly worse")


def test_too_few_conversations_are_warned_of(made):
    result = gate(made(talks.cuts_in_on_digits, 1), against=made(count=1))
    assert "Fewer than 4 conversations reach any turn" in result.warnings[-1]
    assert "no turn is significantly worse" not in [each.name for each in result.conditions]


@pytest.mark.parametrize(
    ("rules", "code", "mark"),
    [
        (["when.unmet<=0"], 1, "failure"),
        (["when.unmet<=100"], 0, "skipped"),
        (["when.cut_off<=100"], 0, "skipped"),
        ([], 1, "failure"),
    ],
)
def test_junit_has_a_case_for_each_failed_expectation(made, rules, code, mark):
    options = [word for rule in rules for word in ("--require", rule)]
    run = made(talks.says_every_phrase, 1)
    result = CliRunner().invoke(app, ["gate", str(run.folder), *options, "--junit", "gate.xml"])
    root = ElementTree.fromstring(Path("gate.xml").read_text("utf-8"))
    cases = root.findall(".//testcase[@classname='socialcue.expectations']")
    assert [(case.get("name"), case[0].tag) for case in cases] == [
        ("call 0, turn 1 (name 0): the reply lacks “dollars”", mark),
        ("call 0, turn 4 (tool 0): the reply lacks “happy to hear”", mark),
    ]
    assert cases[0].findtext("system-out") == "Heard: “Happy to hear it, you have forty dollars.”"
    assert (result.exit_code, int(root.get("failures"))) == (code, len(root.findall(".//failure")))
    assert ("no rule covers: 2" in result.output) == (rules == ["when.cut_off<=100"])
