import numpy as np
import pytest
from scipy import stats

from socialcue.core.outcomes import Outcome
from socialcue.stats.intervals import holm
from socialcue.stats.metric import mean, quantile, rate
from socialcue.stats.tallies import Tallies, measure, paired

PASSED = rate("passed", "", lambda outcome: outcome.score >= 50)
SCORE = mean("score", "", lambda outcome: outcome.score, bounds=(-1000, 1000))


def outcomes(scores, recordings=None, **fields):
    recordings = recordings or ["one"] * len(scores)
    return [
        Outcome(id=str(index), axis="when", recording=str(recording), score=score, **fields)
        for index, (score, recording) in enumerate(zip(scores, recordings, strict=True))
    ]


@pytest.mark.parametrize("right", [0, 1, 13, 20])
@pytest.mark.parametrize("recordings", [["one"] * 20, [0, 1] * 10, list(range(20))])
def test_a_rate_of_independent_items_gets_scipys_wilson_interval(right, recordings):
    found = measure(PASSED, outcomes([100] * right + [0] * (20 - right), recordings))
    expected = stats.binomtest(right, 20).proportion_ci(method="wilson")
    assert (found.value, found.low, found.high) == pytest.approx(
        (5 * right, 100 * expected.low, 100 * expected.high)
    )


def test_a_mean_of_independent_items_gets_scipys_t_interval():
    scores = np.random.default_rng(0).uniform(0, 100, 15)
    found = measure(SCORE, outcomes(list(scores)))
    assert (found.low, found.high) == pytest.approx(tuple(stats.ttest_1samp(scores, 0).confidence_interval()))


def test_equal_recordings_give_the_t_interval_of_their_means():
    scores = np.random.default_rng(1).uniform(0, 100, (5, 8))
    found = measure(SCORE, outcomes(list(scores.ravel()), list(np.repeat(range(5), 8))))
    expected = stats.ttest_1samp(scores.mean(axis=1), 0).confidence_interval()
    assert (found.low, found.high, found.n) == pytest.approx((*expected, 40))


def test_copying_items_within_recordings_does_not_narrow_an_interval():
    scores = [100, 0, 100, 100, 0, 100]
    few, many = (measure(PASSED, outcomes(scores * copies, list(range(6)) * copies)) for copies in (2, 50))
    assert (many.low, many.high) == pytest.approx((few.low, few.high))


def test_what_cannot_be_known_is_none():
    assert measure(SCORE, outcomes([None, None])).model_dump() == {
        "value": None,
        "low": None,
        "high": None,
        "n": 0,
    }
    assert measure(SCORE, outcomes([40])).model_dump() == {"value": 40, "low": None, "high": None, "n": 1}
    median = measure(quantile("median", "", lambda outcome: [outcome.score], 0.5), outcomes([1, 2, 9]))
    assert (median.value, median.low) == (2, None)


def test_a_paired_difference_agrees_with_scipy():
    first, second = np.random.default_rng(2).uniform(0, 100, (2, 25))
    gap = paired(SCORE, zip(outcomes(list(first)), outcomes(list(second)), strict=True))
    expected = stats.ttest_rel(second, first)
    assert (gap.p, gap.low, gap.high) == pytest.approx((expected.pvalue, *expected.confidence_interval()))


@pytest.mark.parametrize(("items", "significant"), [(3, False), (12, True)])
def test_a_difference_with_no_spread_is_judged_by_how_many_items_show_it(items, significant):
    gap = paired(PASSED, zip(outcomes([0] * items), outcomes([100] * items), strict=True))
    assert (gap.value, gap.is_significant) == (100, significant)


def test_holm():
    assert holm([0.01, 0.04, 0.03, 0.6]) == pytest.approx([0.04, 0.09, 0.09, 0.6])


def test_every_tag_is_sliced():
    tallies = Tallies([SCORE])
    for outcome in (
        outcomes([10, 30], tags={"room": "a"}) + outcomes([90], tags={"room": "b"}) + outcomes([5])
    ):
        tallies.add(outcome)
    by_room = tallies.slices()["room"]
    assert {room: (found["score"].value, found["score"].n) for room, found in by_room.items()} == {
        "a": (20, 2),
        "b": (90, 1),
    }


def test_a_mean_of_items_that_all_agree_is_not_certain():
    score = mean("score", "", lambda outcome: outcome.score)
    few, many = (measure(score, outcomes([75] * count)) for count in (3, 100))
    assert few.low < 25 < 70 < many.low < 75 < many.high < 77 < 90 < few.high
