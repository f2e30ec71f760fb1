from dataclasses import astuple

import pytest
from scipy.stats import pearsonr, spearmanr

from socialcue.core.outcomes import Verdict
from socialcue.report.page import write_report
from socialcue.report.people import people
from socialcue.report.runs import open_runs
from socialcue.suites.suite import Suite
from tests.support.pages import Page
from tests.support.rating import person_run
from tests.support.simulated import JUDGES, made_up_items, outcome_of, write_run

SUITE = Suite(name="simulated", items=made_up_items(who=5, when=8, why=0))
WHO = SUITE.items[:5]
TURNS = [item for item in SUITE.items[5:] if item.has_reply][:4]


def judged(name, scores, said="Sure.", items=TURNS):
    outcomes = [
        outcome_of(
            item,
            parts={"how": "answered"},
            utterance=said,
            verdicts=[Verdict(judge=judge, score=score) for judge, score in zip(JUDGES, pair, strict=True)],
            score=sum(pair) / 2,
        )
        for item, pair in zip(items, scores, strict=True)
    ]
    return write_run(name, items, outcomes, f"vllm:{name}")


def rater(name, scores, said="Sure."):
    ratings = [(item.id, said, score) for item, score in zip(TURNS, scores, strict=False)]
    return person_run(SUITE, name, ratings=ratings)


def test_a_panel_with_a_missing_verdict_has_no_mean_beside_peoples():
    first, *rest = judged("whole", [(0, 0), (100, 100)], items=TURNS[:2]).outcomes()
    run = write_run("partial", TURNS[:2], [first.with_part("judges", "failed", score=None), *rest])
    (rated,) = people(open_runs([run, rater("Ann", [0, 100])])).rated
    assert (rated.people.value, rated.panel) == (50, None)


def choices(marks):
    """A + is right and a - wrong. A ! is a call that failed."""
    wrong = {"A": "B"}
    return {
        item.id: item.answer if mark == "+" else wrong.get(item.answer, "A") if mark == "-" else None
        for item, mark in zip(WHO, marks, strict=True)
    }


def answered(model, marks):
    outcomes = [
        outcome_of(item, gold=item.answer, choice=choice, parts={"who": "answered" if choice else "failed"})
        for item, choice in zip(WHO, choices(marks).values(), strict=True)
    ]
    return write_run(model.replace(":", "-"), WHO, outcomes, model)


SCORES = [(0, 50), (25, 50), (100, 50), (100, 50)]


def test_without_a_person_there_is_nothing_to_say():
    assert people(open_runs([judged("a", SCORES)])) is None


def test_judges_and_the_panel_are_set_against_the_mean_rating():
    found = people(
        open_runs([judged("a", SCORES), rater("Ann", [0, 50, 50, 100]), rater("Bo", [50, 50, 25, 100])])
    )
    panel, first, constant = found.judges
    by_people, by_first = [25, 50, 37.5, 100], [0, 25, 100, 100]
    expected = (pearsonr(by_first, by_people).statistic, spearmanr(by_first, by_people).statistic)
    assert astuple(first) == pytest.approx((JUDGES[0], *expected, 112.5 / 4, 4))
    assert panel.judge.startswith("panel")
    assert panel.mean_absolute_difference == (0 + 12.5 + 37.5 + 25) / 4
    assert (constant.pearson, constant.spearman) == (None, None)


def test_a_rating_joins_every_run_that_gave_the_reply_and_counts_once():
    runs = [judged("a", SCORES), judged("b", SCORES, " Sure.\n"), judged("c", SCORES, "Never.")]
    found = people(open_runs([*runs, rater("Ann", [100, 50])]))
    means = [(each.run.results.name, each.people.value, each.panel.value) for each in found.rated]
    assert means == [("a", 75, 31.25), ("b", 75, 31.25)]
    assert {judge.n for judge in found.judges} == {2}


def test_a_rating_does_not_join_another_item_with_the_same_id():
    others = [item.replace(reference="Something else.") for item in TURNS]
    runs = [judged("a", SCORES, items=others), rater("Ann", [100])]
    assert people(open_runs(runs)).rated == []
    assert "Rated replies that are left out: 1." in Page(runs).text("people")


def test_failures_are_counted_by_majority_without_baselines_or_failed_calls():
    models = [answered("vllm:a", "--++!"), answered("vllm:b", "---+!"), answered("baseline:random", "++---")]
    (shared,) = people(open_runs([*models, person_run(SUITE, answers=choices("-+++-"))])).shared_failures
    shares = pearsonr([1, 0, 0, 0], [1, 1, 0.5, 0]).statistic
    assert astuple(shared) == pytest.approx(("who", 1, 0, 1, 2, shares))


def test_the_report_shows_both():
    person = person_run(SUITE, answers=choices("-+++-"))
    runs = [judged("a", SCORES), answered("vllm:b", "--+++"), person, rater("Bo", [0, 50, 75, 100])]
    page = write_report(runs, "report.html").read_text("utf-8")
    assert "Do the judges agree with people?" in page
    assert "Do people and models fail on the same items?" in page
