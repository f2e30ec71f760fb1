"""The terminal, the page, compare and the exports say the same thing."""

import csv
import json
import re
from dataclasses import replace
from math import inf
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, strategies

from socialcue.axes import METRICS
from socialcue.axes.when.records import WhenItem
from socialcue.core.terminal import stdout
from socialcue.report import wording
from socialcue.report.compare import compare
from socialcue.report.gate import gate
from socialcue.stats.intervals import corrected, difference
from tests.support.called import observed_run
from tests.support.pages import Page
from tests.support.runs import socialcue, when
from tests.support.simulated import JUDGES, made_up_items, made_up_run, outcome_of, write_run

ITEMS = made_up_items(who=60, when=60, why=0)


def answering(name, who_percent, when_percent=50, model=None):
    """Right on so many percent of each axis, the same items first."""

    def outcome(number, item):
        is_right = number % 60 < 0.6 * (who_percent if item.axis == "who" else when_percent)
        gold = item.answer if item.axis == "who" else "yes" if item.should_speak else "no"
        wrong = {"yes": "no", "no": "yes", "A": "B"}.get(gold, "A")
        return outcome_of(item, gold=gold, choice=gold if is_right else wrong, parts={item.axis: "answered"})

    outcomes = [outcome(*each) for each in enumerate(ITEMS)]
    return write_run(name, ITEMS, outcomes, model or f"vllm:{name}", timing="point")


def calling(name, gaps_s, fails=False):
    """None is a turn that was cut off, and infinity one that got no reply. One more call may fail."""
    items = [WhenItem(**when(number, recording=str(number))) for number in range(len(gaps_s))]
    outcomes = [
        outcome_of(item, gold="yes", parts={"live": "answered"}, cut_off=gap_s is None).replace(
            **{"entry": "no_response"} if gap_s == inf else {"gap_s": gap_s}
        )
        for item, gap_s in zip(items, gaps_s, strict=True)
    ]
    if fails:
        items.append(WhenItem(**when(len(items), recording="last")))
        outcomes.append(outcome_of(items[-1], gold="yes").with_part("live", "failed"))
    return write_run(name, items, outcomes, f"vllm:{name}", timing="live")


def flat(text):
    return " ".join(text.split())


def test_baselines_are_no_rivals_and_every_output_has_the_same_verdict():
    runs = [answering("good", 80), answering("poor", 40), answering("lucky", 90, model="baseline:random")]
    found = compare(runs)
    row = found.leads[0]
    assert found.conclusion.choice == compare(runs[::-1]).conclusion.choice
    assert row.cells == ("telling who said what", "good", "80.0%", "leads", "below (90.0)")
    assert row.evidence == compare(runs[:2]).leads[0].evidence
    assert (found.chosen, compare(runs[:2]).chosen) == ((), ("good",))
    assert "none is shown to beat a trivial answer" in found.conclusion.choice
    socialcue("export", "good", "poor", "lucky", "--out", "table.md")
    page, table = Page(runs), Path("table.md").read_text()
    for output in (page.text("summary"), table, flat(socialcue("compare", "good", "poor", "lucky").out)):
        assert found.conclusion.choice in output
        assert " ".join(row.cells[1:4]) in flat(output.replace("|", ""))
        assert row.baseline in output
    assert "The baseline 90.0 baseline:random" in page.text("scores")
    assert "90.0 (baseline:random)" in table
    socialcue("export", "good", "poor", "lucky", "--format", "scores", "--out", "scores.csv")
    rows = csv.DictReader(Path("scores.csv").read_text("utf-8-sig").splitlines())
    assert {row["baseline"] for row in rows if row["metric"] == "who.accuracy" and not row["tag"]} == {"90"}


WHO, WHEN = "telling who said what", "knowing whether to speak"


@pytest.mark.parametrize(
    ("scores", "chosen", "says"),
    [
        ([(90, 90), (40, 90)], "a", f"Choose a for {WHO}."),
        ([(90, 70), (40, 95)], "ab", f"Choose a for {WHO}; b for {WHEN}."),
        ([(90, 90), (88, 90), (30, 90)], "ab", f"Choose a or b for {WHO}."),
        ([(90, 90), (40, 90), (90, 40)], "a", f"Choose a for {WHO} and {WHEN}."),
        ([(90, 85), (90, 70), (40, 100)], "ac", f"Choose a for {WHO}; c for {WHEN}."),
        ([(90, 40), (40, 66)], "a", f"Choose a for {WHO}. a is below the baseline at {WHEN}."),
        ([(52, 50), (50, 52)], "", "No choice: no model is clearly ahead of another."),
        (
            [(30, 90), (5, 90)],
            "",
            f"No choice: they differ at {WHO}, but none is shown to beat a trivial answer there.",
        ),
        (
            [(56, 90), (50, 90)],
            "a",
            f"Choose a for {WHO}. The lead at {WHO} is narrow, and among 2 scores may be chance.",
        ),
    ],
)
def test_the_choice(scores, chosen, says):
    runs = [answering(name, *score) for name, score in zip("abc", scores, strict=False)]
    found = json.loads(socialcue("compare", *(run.folder for run in runs), "--json").out)
    assert (found["conclusion"]["choice"], found["chosen"]) == (says, list(chosen))


def test_the_choice_names_where_its_model_is_untested_or_silent():
    outcomes = [each for each in answering("all", 90).outcomes() if each.axis == "who"]
    only_who = write_run("part", ITEMS[:60], outcomes, "vllm:part")
    assert compare([only_who, answering("b", 40)]).conclusion.choice.endswith(f"part has no score at {WHEN}.")
    choice = compare([calling("quick", [inf, *[0.5] * 39]), calling("slow", [1.5] * 40)]).conclusion.choice
    assert re.fullmatch(r"Choose quick for .*\. quick leaves 2\.5% of its turns unanswered\.", choice)


def test_an_agent_is_not_chosen_for_lacking_the_scores_on_which_others_lose():
    hasty, slow = calling("hasty", [None, 0.3] * 20), calling("slow", [2.0] * 40)
    choice = compare([hasty, slow, calling("mute", [inf] * 40)]).conclusion.choice
    refusal = "mute cannot be chosen: it leaves 100.0% of its turns unanswered."
    assert choice == f"{compare([hasty, slow]).conclusion.choice} {refusal}"


def test_there_is_no_choice_without_complete_runs_on_the_same_items():
    slow = calling("slow", [2.0] * 41)
    for other, why in [
        (calling("failing", [0.3] * 40, fails=True), "failing is incomplete"),
        (calling("partial", [0.3] * 20), "partial and slow were given different when items"),
    ]:
        found = compare([other, slow])
        assert (found.chosen, found.conclusion.choice.startswith(f"No choice: {why}")) == ((), True)
    assert compare([calling("quick", [0.3] * 41), slow]).chosen == ("quick",)


def test_runs_on_different_suites_get_no_verdict_on_the_page_or_in_an_export():
    runs = [answering("good", 90), answering("poor", 40), calling("other", [0.5] * 9)]
    socialcue("export", "good", "poor", "other", "--out", "table.md")
    for text in (Page(runs).text("summary"), Path("table.md").read_text()):
        assert "No verdict: good and other have no items in common." in text
        assert not re.search("Choose|Against the others", text)


def test_more_models_do_not_change_a_test_against_the_baseline():
    runs = [answering("a", 56), answering("b", 30), answering("lucky", 50, model="baseline:random")]
    crowd = [answering(f"m{number}", 50) for number in range(6)]
    assert [compare(each).leads[0].baseline for each in (runs, runs + crowd)] == ["above (50.0)"] * 2


def test_an_unanswered_turn_is_the_longest_wait_between_runs():
    steady, deaf = calling("steady", [0.6] * 40), calling("deaf", [inf, 0.6, 0.6, 0.6] * 10)
    (row,) = (each for each in compare([steady, deaf]).differences if each.metric == "when.gap_p90_s")
    assert (row.value, row.distinguishable) == (pytest.approx(8 - 0.6), True)
    # One silent turn in twenty is enough to leave many resamples of this quantile with no value.
    slower = calling("slower", [inf, *[1.2] * 19] * 2)
    assert "when.gap_p90_s is not significantly worse" in [
        each.name for each in gate(slower, against=steady).conditions if not each.passed
    ]


def test_a_gate_counts_silence_against_a_rule_and_says_so():
    [rule] = gate(calling("shy", [0.5] * 17 + [inf] * 3), "when.cut_off<=10").conditions[2:]
    assert not rule.passed
    assert re.fullmatch(
        r"0\.0 .*n=17\), but 15\.0 .*n=20\) with unanswered turns \(3\) counted against it", rule.found
    )


def test_a_rule_brings_its_opposite_unless_the_gate_has_its_own():
    rude = calling("rude", [None, None, 0.3] * 10)
    [opposite] = (each for each in gate(rude, "when.gap_p50_s<=1").conditions if not each.passed)
    assert (opposite.name, "the opposite of when.gap_p50_s" in opposite.found) == ("when.cut_off <= 50", True)
    assert gate(rude, ["when.gap_p50_s<=1", "when.cut_off<=70"])


def test_if_known_excuses_only_a_score_that_the_run_cannot_show():
    run = calling("bot", [None, 0.5] * 5)
    rules = ["when.false_start<=5 if known", "when.false_start<=5", "when.cut_off<=5 if known"]
    assert [gate(run, rule).passed for rule in rules] == [True, False, False]
    assert not gate(calling("mute", [inf] * 5), "when.gap_p50_s<=1 if known")
    checked = gate(run, profile="phone-agent").conditions[2:]
    assert all("n=" in each.found or each.found == "the suite has no overlap items" for each in checked)


def test_one_panel_gives_a_verdict_in_any_order_and_with_the_proxy_beside_it():
    items = made_up_items(who=0, when=9, why=0)
    panels = [JUDGES, ("similarity", *JUDGES[::-1]), JUDGES[:1]]
    first, same, other = (made_up_run(str(n), items, judges=each) for n, each in enumerate(panels))
    verdicts = [compare([first, run]).leads[-1].verdict for run in (same, other)]
    assert ["different judges" in each for each in verdicts] == [False, True]
    assert compare([first, other]).conclusion.choice.startswith("No choice: different judges")


def test_the_gate_warns_of_milliseconds_and_of_figures_that_rest_on_few_turns():
    assert not gate(calling("sound", [3.0] * 10), ["when.gap_p50_s<=4", "when.cut_off<=10"]).warnings
    assert "Did you mean 0.8?" in gate("sound", "when.gap_p50_s<=800").warnings[0]
    assert "values are too few" in gate("sound", "when.gap_p90_s.high<=4").warnings[0]
    assert not gate("sound", "when.gap_p50_s.high<=4").warnings


def test_the_table_of_items_holds_what_was_measured_in_a_call():
    socialcue("export", str(calling("bot", [None, 0.5]).folder), "--out", "items.csv")
    rows = csv.DictReader(Path("items.csv").read_text("utf-8-sig").splitlines())
    assert [(row["cut_off"].lower(), row["gap_s"]) for row in rows] == [("true", ""), ("false", "0.5")]


def test_a_close_call_says_what_would_settle_it_and_a_lead_how_sure_it_is():
    who, when = compare([answering("a", 53, 90), answering("b", 50, 40)]).conclusion.leads
    assert re.fullmatch(r"needs ~[\d,]+ items", who.evidence)
    assert re.fullmatch(r"\+50\.0 from b \(\+3\d\.\d to \+6\d\.\d; p <0\.001\)", when.evidence)


def test_the_rows_and_the_leader_agree_whatever_run_is_first():
    runs = [answering("a", 58), answering("b", 50), answering("c", 51), answering("d", 52)]
    for first in range(4):
        found = compare(runs[first:] + runs[:first])
        rows = [each for each in found.differences if each.metric == "who.accuracy"]
        for row in (each for each in rows if "a" in (each.name, found.first)):
            assert row.distinguishable == (not {row.name, found.first} & set(found.leads[0].tied))


@given(strategies.integers(0, 10_000), strategies.integers(2, 40), strategies.integers(1, 8))
def test_words_intervals_and_rounding_agree_and_stay_in_range(seed, size, count):
    dice, metric = np.random.default_rng(seed), METRICS["who.accuracy"]

    def rows():
        return np.column_stack([dice.random(size) < dice.random(), np.ones(size)])

    for gap in corrected([difference(metric, rows(), rows(), np.arange(size)) for _ in range(count)]):
        if gap.low is None:
            assert not gap.is_significant
            continue
        low, high = map(float, wording.difference_interval(gap.low, gap.high, metric).split(" to "))
        assert -100 <= low <= high <= 100
        assert high - low < 200
        assert (low * high > 0) == gap.is_significant


def test_a_total_rounds_one_way_however_it_was_summed():
    assert len({wording.number(55.65 + error, METRICS["who.accuracy"]) for error in (-1e-13, 0, 1e-13)}) == 1


def test_compare_fits_a_screen_and_gives_the_rest_on_request(monkeypatch):
    monkeypatch.setattr(stdout, "width", 80)
    items = made_up_items(who=12, when=12, why=4)
    for name in ("vllm:a", "vllm:b", "baseline:always-yes", "baseline:always-no", "baseline:random"):
        made_up_run(f"runs/{name[-1]}", items, name)
    short, whole = (socialcue("compare", "runs", *flags).out for flags in ([], ["--all"]))
    assert len(short.splitlines()) <= 32
    assert max(map(len, short.splitlines())) <= 80
    assert ("who.macro_f1" in short, "who.macro_f1" in whole) == (False, True)
    assert not re.search("q_ens .*(better|worse)", whole)
    assert "q_ens ranks no model: it is a mean over the turns that each model chose" in flat(whole)


def test_no_leader_is_named_on_the_turns_that_each_model_chose():
    items = made_up_items(who=0, when=30, why=0)

    def replying(name, score, takes):
        def outcome(number, item):
            took = item.should_speak and takes(number)
            judged = {"replied": True, "score": score} if took else {}
            parts = dict.fromkeys(("when", "how", "judges") if took else ("when",), "answered")
            gold, choice = ("yes" if each else "no" for each in (item.should_speak, took))
            return outcome_of(
                item, gold=gold, choice=choice, has_reference=item.should_speak, parts=parts, **judged
            )

        return write_run(name, items, [outcome(*each) for each in enumerate(items)], f"vllm:{name}")

    runs = [replying("picky", 100, lambda number: number < 6), replying("willing", 75, lambda number: True)]
    assert runs[0].results["how.q_ens"].value > runs[1].results["how.q_ens"].value
    assert [(lead.metric, lead.best, lead.tied) for lead in compare(runs).leads if lead.axis == "how"] == [
        ("how.joint", "willing", ())
    ]
    assert "No leader is named on how.q_ens" in Page(runs).text("scores")


def test_observed_runs_are_tested_unpaired_by_call_and_say_so():
    def week(name, calls, is_cut_off):
        items = [WhenItem(**when(n, id=f"{name}{n}", recording=f"{name}{n % calls}")) for n in range(120)]
        outcomes = [
            outcome_of(item, gold="yes", parts={"live": "answered"}, cut_off=cut, gap_s=None if cut else 1)
            for item, cut in zip(items, map(is_cut_off, range(120)), strict=True)
        ]
        run = write_run(name, items, outcomes, f"vllm:{name}", timing="live")
        return replace(run, results=run.results.replace(observed=True))

    last, worse = week("last", 20, lambda n: n < 10), week("worse", 20, lambda n: n < 40)
    found = compare([last, worse])
    assert found.warnings == (wording.UNPAIRED,)
    assert (found.leads[0].best, found.leads[0].verdict, found.chosen) == ("last", "leads", ())
    assert found.conclusion.choice.startswith("worse is clearly worse at letting callers finish.")
    failed = gate(worse, against=last)
    assert (failed.passed, wording.UNPAIRED in failed.warnings) == (False, True)
    # As many cut-offs, all in one call of three, may be that call's fault.
    assert gate(week("one", 3, lambda n: n % 3 == 0), against=last).passed


def test_a_week_in_which_nobody_interrupted_is_not_failed_for_it():
    run = observed_run()
    rules = ["overlap.yields>=80 if present", "overlap.yields>=80", "when.cut_off<=5 if present"]
    assert [gate(run, rule).passed for rule in rules] == [True, False, False]


def test_an_optional_rule_on_a_mistyped_slice_is_warned_of():
    found = gate(calling("bot", [0.5] * 5), "when.cut_off[trun=2]<=5 if known")
    assert "checks nothing: no item has the tag 'trun'" in found.warnings[0]
