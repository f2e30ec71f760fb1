"""95% intervals and paired tests. Items of one recording are not independent, so recordings are the unit."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray
from scipy import special

from socialcue.core.results import Estimate
from socialcue.stats.metric import Metric, Numbers, percent

SIGNIFICANCE = 0.05
FEWEST_RECORDINGS = 3
"""With fewer, items are treated as independent."""

Groups = NDArray[np.integer]


@dataclass(frozen=True)
class Gap:
    """The second run minus the first, on the items that both have."""

    value: float
    low: float | None
    high: float | None
    p: float | None
    n: int
    error: float | None = None
    """The standard error."""

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANCE


@dataclass(frozen=True)
class _Spread:
    """The jackknife's variance, leaving out one unit at a time."""

    variance: float
    units: int
    independent: bool
    """Whether the units are single items."""

    @property
    def t(self) -> float:
        return float(special.stdtrit(self.units - 1, 0.975))


def estimate(metric: Metric, rows: Numbers, recordings: Groups) -> Estimate:
    """A metric over items' tallies, one in each row."""
    if not len(rows):
        return Estimate(value=None, n=0)
    totals = rows.sum(axis=0)
    value = float(metric.combine(rows if metric.kind == "quantile" else totals))
    if np.isnan(value):
        return Estimate(value=None, n=len(rows))
    if metric.kind in ("total", "quantile"):
        return Estimate(value=value, n=len(rows))
    spread = _jackknife(metric.combine, rows, recordings)
    if metric.kind == "rate":
        low, high = _rate_interval(metric, value, rows, spread)
    elif np.isnan(spread.variance):
        return Estimate(value=value, n=len(rows))
    else:
        half = spread.t * spread.variance**0.5
        low, high = max(value - half, metric.bounds[0]), min(value + half, metric.bounds[1])
    return Estimate(value=value, low=min(low, value), high=max(high, value), n=len(rows))


def difference(metric: Metric, first: Numbers, second: Numbers, recordings: Groups) -> Gap | None:
    """Row by row, the same item's tallies in two runs; zeros where it does not count in one of them."""
    width = first.shape[1]

    def gap(totals: Numbers) -> Numbers:
        return metric.combine(totals[..., width:]) - metric.combine(totals[..., :width])

    rows = np.hstack([first, second])
    value = float(gap(rows.sum(axis=0)))
    if np.isnan(value):
        return None
    spread = _jackknife(gap, rows, recordings)
    if np.isnan(spread.variance) or metric.kind == "total":
        return Gap(value, None, None, None, len(rows))
    if spread.variance < 1e-18:
        # Every recording shows the very same difference. Chance gives that as often as items agree in sign.
        differing = int((first != second).any(axis=1).sum())
        p = 1.0 if abs(value) < 1e-9 else min(2 * 0.5**differing, 1.0)
        known = p < SIGNIFICANCE or not differing
        return Gap(value, value if known else None, value if known else None, p, len(rows))
    error, freedom = spread.variance**0.5, spread.units - 1.0
    if not spread.independent:
        # Recordings of uneven size count for fewer, or false differences would be found too often.
        sizes = np.unique(recordings, return_counts=True)[1]
        freedom = max(sizes.sum() ** 2 / np.square(sizes).sum(), FEWEST_RECORDINGS) - 1
    half = float(special.stdtrit(freedom, 0.975)) * error
    p = float(2 * special.stdtr(freedom, -abs(value) / error))
    widest = metric.bounds[1] - metric.bounds[0]
    return Gap(value, max(value - half, -widest), min(value + half, widest), p, len(rows), error)


def corrected(gaps: Sequence[Gap | None]) -> list[Gap | None]:
    """The same gaps, with their p corrected for there being several."""
    p_values = iter(holm([gap.p for gap in gaps if gap and gap.p is not None]))
    return [replace(gap, p=next(p_values)) if gap and gap.p is not None else gap for gap in gaps]


def holm(p_values: Sequence[float]) -> list[float]:
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    raised = np.empty(len(order))
    raised[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in raised]


def _jackknife(formula: Callable[[Numbers], Numbers], rows: Numbers, recordings: Groups) -> _Spread:
    names, group = np.unique(recordings, return_inverse=True)
    independent = len(names) < FEWEST_RECORDINGS or len(names) == len(rows)
    units = rows
    if not independent:
        units = np.column_stack([np.bincount(group, weights=column) for column in rows.T]).astype(float)
    count = len(units)
    variance = float(formula(units.sum(axis=0) - units).var() * (count - 1)) if count > 1 else np.nan
    return _Spread(variance, count, independent)


def _rate_interval(metric: Metric, value: float, rows: Numbers, spread: _Spread) -> tuple[float, float]:
    """Wilson's interval, on as many independent trials as would give the jackknife's variance."""
    share = value / 100
    counted = metric.combine is percent
    trials = float(rows[:, 1].sum()) if counted else len(rows)
    critical = float(special.ndtri(0.975)) if spread.independent else spread.t
    is_binomial = counted and spread.independent and trials == len(rows)
    if not is_binomial and spread.variance > 1e-18 and 0 < share < 1:
        trials = min(trials, share * (1 - share) / (spread.variance / 100**2))
    weight = critical**2 / trials
    middle = (share + weight / 2) / (1 + weight)
    half = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return max(100 * (middle - half), 0.0), min(100 * (middle + half), 100.0)
