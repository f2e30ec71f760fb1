"""`--vary`, and the gate on what a caller hears."""

import re
from pathlib import Path

import pytest

from socialcue import open_run
from socialcue.report.compare import compare
from socialcue.report.gate import gate
from socialcue.runs.planning.candidates import Candidate
from tests.support.calls import QUICK, turn, write_call
from tests.support.pages import Page
from tests.support.runs import socialcue, write_items

AGENT = ("--model", "python:tests.support.calls:scripted", "--param", "clock=simulated", "--judge", "none")
RULES = [part for name, value in QUICK.items() for part in ("--turn-rule", f"{name}={value}")]


@pytest.fixture
def vary():
    """Half of the turns hold a pause of 0.4 s."""
    write_call()
    write_items(
        [
            turn(number, turn_start_s=1 + 0.7 * (number % 2), speech_end_s=2.2 + number / 1000)
            for number in range(12)
        ]
    )
    return lambda *flags: socialcue("run", "suite", *AGENT, *RULES, "--name", "bot", "--out", "runs", *flags)


@pytest.mark.slow
def test_vary_ends_with_the_curve_and_the_quickest_setting_within_the_limit(vary):
    printed = vary("--vary", "wait=1.8, 0.2,0.6")
    text = " ".join(printed.out.split())
    curve = text.partition("Cut-offs against the gap, for bot:")[2]
    assert curve.index("wait=0.2 50.0") < curve.index("wait=0.6 0.0") < curve.index("wait=1.8 0.0")
    choice = compare("runs").conclusion.choice
    assert choice.startswith(
        "Choose wait=0.6, the quickest setting of bot that cuts off at most 15% of turns"
    )
    assert text.endswith(choice)
    assert "differ in" not in printed.err
    page = Page("runs")
    assert choice in page.text("summary")
    assert "Tuning bot: cut-offs against the gap" in page.text("when")
    assert "Choose wait=0.2" in vary("--vary", "wait=1.8,0.2,0.6", "--max-cut-off", "50").out
    assert "No setting of bot" in vary("--vary", "wait=0.1,0.2").out


@pytest.mark.slow
def test_the_page_puts_settings_in_order_and_draws_the_limit_and_the_choice(vary):
    printed = vary("--vary", "wait=10,0.6,2", "--max-cut-off", "30")
    page = Page(sorted(Path("runs").glob("*/")))
    assert re.findall(r"\(wait=([\d.]+)\)", page.text("scores"))[:3] == ["0.6", "2", "10"]
    assert "Choose wait=0.6" in printed.out
    assert "Limit: 30%" in page.text("when")
    assert re.findall(r"wait=([\d.]+): chosen", page.text("when")) == ["0.6"]


def test_a_setting_that_never_answers_is_named_and_not_taken_to_cut_off(vary):
    vary("--vary", "wait=0.2,60")
    choice = compare("runs").conclusion.choice
    assert "The closest is wait=0.2" in choice
    assert choice.endswith("(wait=60) cannot be chosen: it leaves 100.0% of its turns unanswered.")


@pytest.mark.slow
def test_the_gate_sees_a_slower_agent_and_a_ruder_one(vary):
    vary("--vary", "wait=0.2,0.6,1.8")
    rude, good, slow = sorted(Path("runs").glob("*/"))
    failed = [
        [each.name.split()[0] for each in gate(run, against=good).conditions if not each.passed]
        for run in (good, slow, rude)
    ]
    assert failed[0] == []
    assert {"when.gap_p50_s", "when.gap_p90_s"} <= set(failed[1])
    assert "when.cut_off" in failed[2]
    passed = {each.name: each.passed for each in gate(slow, profile="phone-agent").conditions}
    assert (passed["when.cut_off <= 15"], passed["when.gap_p50_s <= 1.2"]) == (True, False)


def test_a_value_fills_its_place_in_the_url_or_else_is_a_parameter():
    assert Candidate("pcm:bot@ws://host/?wait={wait}").at("wait", "a b", "a b").model.endswith("?wait=a%20b")
    assert Candidate("pcm:bot@ws://host/").at("wait", "0.3", 0.3).params == {"wait": 0.3}


@pytest.mark.parametrize(
    ("flags", "says"),
    [
        (["--vary", "wait"], "KEY=A,B,C"),
        (["--max-cut-off", "10"], "goes with --vary"),
        (["--name", "second"], "one for each --model"),
    ],
)
def test_a_mistake_in_the_flags_is_named(vary, flags, says):
    printed = vary(*flags)
    assert (printed.status, says in " ".join(printed.err.split())) == (2, True)


def test_a_name_is_kept_on_resuming_and_can_be_changed_without_a_call(vary):
    vary()
    socialcue("run", "suite", *AGENT, *RULES, "--out", "runs")
    before = open_run("runs").results
    socialcue("score", "runs", "--name", "Bot v2")
    after = open_run("runs").results
    assert (before.name, after.name) == ("bot", "Bot v2")
    assert after.replace(name="bot") == before
