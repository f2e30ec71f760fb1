"""Intervals and tests for quantiles, on which a jackknife fails. Recordings are the unit here too."""

from collections.abc import Sequence

import numpy as np
import scipy

from socialcue.stats.metric import Numbers
from socialcue.stats.recordings import Groups, freedom_of, units_of

_RESAMPLES = 500


def interval(values: Numbers, recordings: Groups, level: float) -> tuple[float, float]:
    """Return Woodruff's interval: that of the share of values below the quantile, read back on the values."""
    units = units_of(recordings)
    sizes, below = (
        np.bincount(units),
        np.bincount(units, values <= np.quantile(values, level, method="lower")),
    )
    variance = level * (1 - level) / len(values)
    critical = float(scipy.special.ndtri(0.975))
    if len(sizes) < len(values):
        shares_without_one = (below.sum() - below) / (len(values) - sizes)
        variance = max(variance, float(shares_without_one.var()) * (len(sizes) - 1))
        critical = float(scipy.special.stdtrit(len(sizes) - 1, 0.975))
    half = critical * variance**0.5
    low = np.quantile(values, max(level - half, 0), method="lower")
    return float(low), float(np.quantile(values, min(level + half, 1), method="higher"))


def bootstrap_variance(sides: Sequence[tuple[Numbers, Groups]], level: float) -> tuple[float, float]:
    """Return the variance of one side's quantile, or of the difference of two, and its degrees of freedom.

    Both sides are resampled by the same units, so what an item does to both cancels out. The variance is
    infinite if a resample falls on an item with no answer.
    """
    if any(len(set(own)) < 2 for _, own in sides):
        return np.nan, 0
    names, codes = np.unique(np.concatenate([own for _, own in sides]), return_inverse=True)
    draws = np.random.default_rng(0).multinomial(len(names), np.full(len(names), 1 / len(names)), _RESAMPLES)
    first, *second = (
        _resampled(values, own, draws, level)
        for (values, _), own in zip(sides, np.split(codes, [len(sides[0][0])]), strict=False)
    )
    if np.isinf([first, *second]).any():
        return np.inf, 1
    spread = second[0] - first if second else first
    # A side with few values says little of its own spread, however many the other has.
    freedom = min(freedom_of(own) for _, own in sides)
    return float(np.nanvar(spread)) * len(names) / (len(names) - 1), freedom


def _resampled(values: Numbers, units: Groups, draws: Groups, level: float) -> Numbers:
    """Return the quantile of each draw, which says how often each unit is taken. An empty draw gives NaN."""
    order = np.argsort(values)
    found = []
    # In batches, so that memory stays small on a large run.
    for batch in np.array_split(draws, min(len(values) * len(draws) // 2_000_000 + 1, len(draws))):
        ranks = batch[:, units[order]].cumsum(axis=1)
        place = level * (ranks[:, -1:] - 1)
        below, above = (values[order][(ranks > side(place)).argmax(axis=1)] for side in (np.floor, np.ceil))
        with np.errstate(invalid="ignore"):
            between = np.where(np.isinf(above), above, below + (above - below) * (place[:, 0] % 1))
        found.append(np.where(ranks[:, -1] > 0, between, np.nan))
    return np.concatenate(found)
