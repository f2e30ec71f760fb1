import numpy as np
import pytest

from socialcue.core.outcomes import Outcome
from socialcue.stats import intervals
from socialcue.stats.metric import quantile, rate
from socialcue.stats.tallies import measure, paired, unpaired


def gaps_of(outcome):
    return [] if outcome.offset_s is None else [outcome.offset_s]


MEDIAN = quantile("gap", "gap", gaps_of, 0.5, better="lower", resolution=0.02)
GAPS = np.random.default_rng(0).lognormal(0, 0.4, 36)


def turns(gaps, calls=6):
    return [
        Outcome(id=str(number), axis="when", recording=str(number % calls), offset_s=gap_s)
        for number, gap_s in enumerate(gaps)
    ]


def test_independent_items_get_the_textbook_order_statistics():
    found = measure(MEDIAN, turns(range(1, 101), calls=1))
    assert (found.low, found.value, found.high) == (40, 50.5, 61)


def test_turns_that_only_repeat_their_call_give_a_wider_interval():
    gaps = np.tile(np.arange(6.0), 20)
    by_call, mixed = measure(MEDIAN, turns(gaps, 6)), measure(MEDIAN, turns(gaps, 5))
    assert by_call.high - by_call.low > mixed.high - mixed.low


def test_a_quantile_that_names_no_resolution_is_not_tested():
    plain = quantile("gap", "gap", gaps_of, 0.5)
    assert measure(plain, turns(GAPS)).low is None
    assert paired(plain, zip(turns(GAPS), turns(GAPS + 1), strict=True)).p is None


@pytest.mark.parametrize("calls", [1, 3, 6])
@pytest.mark.parametrize(("slower_s", "is_found"), [(1.2, True), (0.01, False), (0, False)])
def test_a_slower_agent_is_found_and_jitter_is_not(calls, slower_s, is_found):
    gap = paired(MEDIAN, zip(turns(GAPS, calls), turns(GAPS + slower_s, calls), strict=True))
    assert (gap.value, gap.p < 0.005) == (pytest.approx(slower_s), is_found)
    assert gap.low < slower_s < gap.high


def test_a_turn_may_have_a_gap_in_one_run_alone():
    hasty = [None if number % 5 == 0 else gap_s for number, gap_s in enumerate(GAPS)]
    gap = paired(MEDIAN, zip(turns(hasty), turns(GAPS + 1.2), strict=True))
    assert (gap.is_significant, gap.n) == (True, 28)
    assert paired(MEDIAN, zip(turns([None] * 36), turns(GAPS), strict=True)) is None


def test_a_resample_is_the_quantile_of_its_repeated_values():
    dice = np.random.default_rng(1)
    units, draws = dice.integers(0, 6, 36), dice.multinomial(6, [1 / 6] * 6, 50)
    expected = [np.quantile(np.repeat(GAPS, counts[units]), 0.9) for counts in draws]
    assert intervals._resampled(GAPS, units, draws, 0.9) == pytest.approx(expected)


def test_runs_that_share_no_item_are_tested_on_their_own_recordings():
    assert unpaired(MEDIAN, turns(GAPS[:18]), turns(GAPS[18:] + 1.2)).is_significant
    assert not unpaired(MEDIAN, turns(GAPS[:18]), turns(GAPS[18:])).is_significant
    slow = rate("slow", "slow", lambda outcome: outcome.offset_s > 1)
    assert not unpaired(slow, turns([0, 0]), turns([2, 2])).is_significant
    assert unpaired(slow, turns([0] * 20), turns([2] * 20)).is_significant


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_few_gaps_beside_many_are_seldom_called_different_by_chance(count):
    """A hasty agent cuts off nearly every turn, and has a gap on the rest alone."""
    dice, found = np.random.default_rng(2), 0
    for _ in range(60):
        hasty = turns([*dice.lognormal(0, 0.4, count), *[None] * (20 - count)], 20)
        found += paired(MEDIAN, zip(hasty, turns(dice.lognormal(0, 0.4, 20), 20), strict=True)).is_significant
    assert found <= 5


def test_one_value_has_no_interval():
    found = measure(MEDIAN, turns([0.5]))
    assert (found.value, found.low, found.high) == (0.5, None, None)
