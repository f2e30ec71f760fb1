"""Test whether small slices of a run got worse, such as each turn of a few conversations.

A slice may hold four items, and there are many slices. So the tests are one-sided, those of rates are exact,
and the correction leaves out the tests that could never have been significant.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from math import comb

import numpy as np
import scipy

from socialcue.core.outcomes import Outcome
from socialcue.stats.intervals import SIGNIFICANCE, units_of
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import recordings_of

FEWEST_UNITS = 4
"""With fewer, a rate that goes from 0 to 100 may be chance."""
LEAST_WAIT_S = 0.25
"""A smaller change in one slice's waits is no regression, however steady it is."""
_LEVELS = {True: SIGNIFICANCE / 2, False: SIGNIFICANCE / 5}
"""For exact tests, which seldom use up their level, and for the others."""


@dataclass(frozen=True)
class Worsening:
    """The test of one metric on one slice."""

    sides: tuple[tuple[float, ...], tuple[float, ...]]
    """How badly each unit did, before and after. Tests with the same sides are one test."""
    p: float
    least_p: float = 0.0
    """The lowest p that these units could have given."""
    is_exact: bool = False
    is_large: bool = True

    @property
    def n(self) -> int:
        return len(self.sides[0])

    @property
    def change(self) -> float:
        return (sum(self.sides[1]) - sum(self.sides[0])) / self.n


def worsening(metric: Metric, pairs: Sequence[tuple[Outcome, Outcome]]) -> Worsening | None:
    """Test whether the second of each pair is worse. There is no test if under two units count in both."""
    values = np.array([[_badness(metric, outcome) for outcome in pair] for pair in pairs]).reshape(-1, 2)
    counted = ~np.isnan(values).any(axis=1)
    units = units_of(recordings_of([first for first, _ in pairs])[counted])
    if len(units) < 2:
        return None
    before, after = (np.bincount(units, side) / np.bincount(units) for side in values[counted].T)
    sides, changes = (tuple(before), tuple(after)), after - before
    if metric.kind == "rate":
        worse, better = int((changes > 1e-9).sum()), int((changes < -1e-9).sum())
        p, least_p = _exact(worse, better, int((before > 0).sum()), int((after > 0).sum()), len(changes))
        return Worsening(sides, p, least_p, is_exact=True)
    error = max(float(changes.std(ddof=1)) / len(changes) ** 0.5, metric.resolution)
    if not error:
        return Worsening(sides, 0.5 ** len(changes) if changes[0] > 0 else 1.0)
    p = float(scipy.special.stdtr(len(changes) - 1, -changes.mean() / error))
    return Worsening(sides, p, is_large=metric.kind != "quantile" or changes.mean() >= LEAST_WAIT_S)


def significant(tests: Sequence[Worsening]) -> list[bool]:
    """Tell which tests show a regression, by Tarone's form of Bonferroni's correction.

    >>> flipped, unchanged = Worsening(((0,), (1,)), 0.014, 0.014, True), Worsening(((0,), (0,)), 1, 1, True)
    >>> significant([flipped, unchanged])
    [True, False]
    """
    limits = {}
    for is_exact, level in _LEVELS.items():
        least = [each.least_p for each in tests if each.is_exact == is_exact]
        count = 1
        while sum(p <= level / count for p in least) > count:
            count += 1
        limits[is_exact] = level / count
    return [each.is_large and each.p <= limits[each.is_exact] for each in tests]


def _badness(metric: Metric, outcome: Outcome) -> float:
    """Return one item's value, turned so that more is worse and a faultless rate is 0. NaN if it has none.

    A wait for an answer that never came would drown all the others, so it is left to the rate of such turns.
    """
    tally = np.array(metric.strict.contribution(outcome).tally, float)
    if not len(tally) or np.isinf(tally).any():
        return np.nan
    if metric.kind == "quantile":
        return float(tally.mean())
    value = float(metric.combine(tally))
    return value if metric.better == "lower" else metric.bounds[1] - value


def _exact(worse: int, better: int, bad_before: int, bad_after: int, units: int) -> tuple[float, float]:
    """Return the lower p of the sign test and Fisher's, and the lowest that they could have given.

    The sign test is the stronger where some units always fail, and Fisher's where there are few.
    """
    changed, bad = worse + better, bad_before + bad_after

    def sign(least: int) -> float:
        return float(scipy.special.bdtrc(least - 1, changed, 0.5)) if least else 1.0

    def fisher(least: int) -> float:
        counts = range(least, min(bad, units) + 1)
        return sum(comb(units, count) * comb(units, bad - count) for count in counts) / comb(2 * units, bad)

    return min(sign(worse), fisher(bad_after)), min(sign(changed), fisher(min(bad, units)))
