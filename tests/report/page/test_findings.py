"""What the page says in words must be no more than the intervals support."""

import random
import re
from dataclasses import replace
from itertools import product
from statistics import correlation

import pytest

from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.report.page.figures import rank_correlations
from socialcue.report.page.weak_spots import twin_factors, weakest_slices
from socialcue.report.runs import open_runs
from tests.support.pages import Page
from tests.support.runs import when, who
from tests.support.simulated import outcome_of, write_run

RIGHT, WRONG_WORDS, WRONG_SPEAKER = 0, 1, 2


def who_run(picks, name="model", fields=lambda number: {}):
    """Each pick is RIGHT, or a kind of wrong answer. The right letters take turns."""
    items = [WhoItem(**who(number, "ABCD"[number % 4], **fields(number))) for number in range(len(picks))]
    outcomes = []
    for number, (item, pick) in enumerate(zip(items, picks, strict=True)):
        letters = ["ABCD"[number % 4 ^ flip] for flip in range(3)]
        partly = {"right_speaker": letters[:2], "right_words": letters[::2], "option_count": 4}
        outcomes.append(
            outcome_of(item, parts={"who": "answered"}, gold=item.answer, choice=letters[pick], **partly)
        )
    return write_run(name.replace(":", "-"), items, outcomes, name if ":" in name else f"vllm:{name}")


def summary(*runs):
    return Page(runs).text("summary")


@pytest.mark.parametrize(
    ("picks", "said"),
    [
        ([RIGHT, WRONG_WORDS] * 2, "15.0 to 85.0, n 4 baseline 25.0: unclear"),
        ([RIGHT, WRONG_WORDS] * 20, "50.0% of questions 35.2 to 64.8, n 40 baseline 25.0: above"),
        ([WRONG_WORDS] * 20, "0.0% of questions 0.0 to 16.1, n 20 baseline 25.0: below"),
    ],
)
def test_a_score_is_set_against_the_baseline_by_its_interval(picks, said):
    assert said in summary(who_run(picks))


def test_most_means_surely_most():
    claim = "Most of its wrong answers have the right words but the wrong speaker."
    assert claim in summary(who_run([WRONG_SPEAKER] * 18 + [WRONG_WORDS] * 2, "many"))
    assert "Most of" not in summary(who_run([WRONG_SPEAKER] * 3 + [WRONG_WORDS], "few"))


def test_a_loss_off_screen_is_claimed_only_if_its_interval_excludes_zero():
    def screen(number):
        return {"tags": {"consistency": "inconsistent" if number % 2 else "consistent"}}

    picks = [RIGHT, WRONG_SPEAKER, RIGHT, RIGHT]
    assert "It loses 50.0 points" in summary(who_run(picks * 10, "many", screen))
    assert "It loses" not in summary(who_run(picks * 2, "few", screen))
    assert "It loses" not in summary(who_run([RIGHT, WRONG_SPEAKER] * 2, "tiny", screen))


def test_a_leader_is_named_only_if_the_paired_test_supports_it():
    best, close = who_run([RIGHT] * 20, "best"), who_run([RIGHT] * 19 + [WRONG_WORDS], "close")
    poor = who_run([RIGHT, WRONG_WORDS, WRONG_WORDS, WRONG_WORDS] * 5, "poor")
    assert "best 100.0% leads" in summary(poor, best)
    assert "best 100.0% not distinguishable" in summary(best, close)
    assert "Choose close or best" in summary(poor, close, best)
    assert "100.0% not distinguishable from close" in summary(poor, close, best)


def test_early_entries_are_placed_where_they_gather():
    items = [WhenItem(**when(n, tags={"pause": "inside" if n % 2 else "after"})) for n in range(60)]
    entries = ["interrupted" if n % 2 and n > 6 else "perfect" for n in range(60)]
    outcomes = [
        outcome_of(
            item, parts={"live": "answered"}, gold="yes", entry=entry, offset_s=-2 * (entry != "perfect")
        )
        for item, entry in zip(items, entries, strict=True)
    ]
    said = summary(write_run("run", items, outcomes, timing="live"))
    assert "Enters early on 45.0% of turns 33.1 to 57.5, n 60" in said
    assert "n 60 Worst where pause is “inside”: 90.0% (n 30)." in said


@pytest.mark.parametrize(
    ("gap_in_version_2", "metrics"),
    [
        (lambda turn, gap_s: gap_s, set()),
        (lambda turn, gap_s: 2 * gap_s, {"when.gap_p50_s", "when.gap_p90_s"}),
        (lambda turn, gap_s: gap_s if turn else None, {"when.no_response"}),
    ],
    ids=["the same", "twice as slow", "silent once in every call"],
)
def test_a_slow_or_silent_version_is_a_weak_spot(gap_in_version_2, metrics):
    items, outcomes, dice = [], [], random.Random(0)
    for call, turn in product(range(16), range(4)):
        tags, gap_s = {"version": str(1 + call % 2)}, dice.uniform(0.5, 0.9)
        gap_s = gap_in_version_2(turn, gap_s) if call % 2 else gap_s
        items.append(WhenItem(**when(len(items), recording=str(call), tags=tags)))
        timing = {"cut_off": False, "gap_s": gap_s, "entry": "perfect" if gap_s else "no_response"}
        outcomes.append(outcome_of(items[-1], parts={"live": "answered"}, gold="yes", **timing))
    run = write_run("run", items, outcomes, timing="live")
    clear = [each for each in weakest_slices(open_runs([run])[0]) if each.is_clear]
    assert {(each.metric.name, each.value) for each in clear} == {(name, "2") for name in metrics}
    page = Page([run])
    assert ("Clearly weak" in page.source) == bool(metrics)
    assert "when.no_response" in page.text("tags")


def test_the_worst_of_many_slices_is_listed_but_not_claimed():
    picks = [WRONG_WORDS if number % 20 == 0 or number // 20 % 2 else RIGHT for number in range(120)]
    run = who_run(picks, fields=lambda number: {"tags": {"room": str(number % 20)}})
    (worst,) = weakest_slices(open_runs([run])[0])
    assert (worst.value, worst.found.value, worst.found.high < worst.others, worst.is_clear) == (
        "0",
        0,
        True,
        False,
    )
    assert "Worst where" not in summary(run)
    assert re.search("No weak spot stands out.*is no finding room: 0", Page([run]).text("weak_spots"))


@pytest.mark.parametrize(
    "link",
    [
        lambda number: f"pair {number // 2}",
        lambda number: f"w{number - 1}" if number % 2 else None,
        lambda number: f"w{number ^ 1}",
    ],
    ids=["a shared name", "one names the other", "each names the other"],
)
@pytest.mark.parametrize(
    ("tags", "factor"),
    [(lambda side: {"factor": "noise", "variant": side}, "noise"), (lambda side: {"room": side}, "room")],
)
def test_twins_show_the_factor_and_the_variant_that_fails(link, tags, factor):
    def fields(number):
        return {"twin": link(number), "tags": {"domain": "work"} | tags("loud" if number % 2 else "quiet")}

    run = who_run([RIGHT, WRONG_WORDS, RIGHT, WRONG_WORDS, RIGHT, RIGHT], fields=fields)
    (found,) = twin_factors(open_runs([run])[0])
    assert (found.name, found.groups, found.all_right, found.wrong_only_on) == (factor, 3, 1, {"loud": 2})
    assert (found.flipped, found.should_flip) == (1, 3)


def test_twins_are_a_finding_only_where_the_mistakes_gather_beyond_chance():
    def fields(number):
        return {"twin": f"pair {number // 2}", "tags": {"room": "loud" if number % 2 else "quiet"}}

    lopsided, even = [RIGHT, WRONG_WORDS], [RIGHT, WRONG_WORDS, WRONG_WORDS, RIGHT]
    runs = [
        who_run(picks, name, fields)
        for name, picks in (("a", lopsided * 8), ("b", lopsided * 3), ("c", even * 8))
    ]
    assert [twin_factors(run)[0].is_clear for run in open_runs(runs)] == [True, False, False]


def test_a_twin_whose_call_failed_is_not_right_and_is_not_blamed():
    (run,) = open_runs([who_run([RIGHT] * 3, fields=lambda number: {"twin": "all"})])
    fail_first(run, "who")
    (found,) = twin_factors(run)
    assert (found.groups, found.all_right, found.wrong_only_on) == (1, 0, {})


def test_a_run_with_failed_calls_is_in_no_rank_correlation(six_models):
    runs = open_runs(six_models)
    fail_first(runs[0], "who")
    found = dict(rank_correlations(runs))
    assert (found["Who and how"].n, found["When and how"].n) == (5, 6)


def fail_first(run, part):
    key, outcome = next((key, each) for key, each in run.outcomes_by_key.items() if part in each.parts)
    run.outcomes_by_key[key] = outcome.with_part(part, "failed", choice=None)


def test_rank_correlation_needs_five_real_models(six_models):
    runs = open_runs(six_models)
    who_ranks, how_ranks = (
        [sorted(values).index(value) + (values.count(value) - 1) / 2 for value in values]
        for values in (
            [run.results[name].value for run in six_models] for name in ("who.accuracy", "how.q_gold")
        )
    )
    found = dict(rank_correlations(runs))["Who and how"]
    assert found.value == pytest.approx(correlation(who_ranks, how_ranks))
    assert found.low < found.value < found.high
    runs[:2] = [replace(run, is_baseline=True) for run in runs[:2]]
    assert rank_correlations(runs) == []


def test_baselines_come_after_the_real_models():
    page = Page([who_run([WRONG_WORDS] * 3, "baseline:random"), who_run([WRONG_WORDS] * 2)])
    assert "Where model fails" in page.text("summary")
    assert [row["model"] for row in page.failures] == ["model"] * 2 + ["baseline:random"] * 3
