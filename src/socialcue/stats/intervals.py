"""Compute 95% intervals, and test the difference between two runs.

Items of one recording are not independent, so recordings are the unit of every interval and test. Sums get a
jackknife. That fails on quantiles, which get Woodruff's interval and a bootstrap.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from socialcue.core.results import Estimate
from socialcue.stats.metric import Metric, Numbers, percent, rate

FEWEST_RECORDINGS = 3
"""With fewer recordings than this, items are treated as independent."""

Groups = NDArray[np.integer]

SIGNIFICANCE = 0.05
Sample = tuple[Numbers, Groups]
"""A sample is the items' tallies, one in each row, and the recording of each."""
_LONGER = rate("longer", "waits longer than a threshold", lambda _: None)

_RESAMPLES = 500


def units_of(recordings: Groups) -> Groups:
    """Number each item's unit from 0. That is its recording or, with too few recordings, the item."""
    names, units = np.unique(recordings, return_inverse=True)
    return units if len(names) >= FEWEST_RECORDINGS else np.arange(len(recordings))


def freedom_of(units: Groups) -> float:
    """Return the degrees of freedom. Uneven units count for fewer, or chance would pass for a finding."""
    sizes = np.unique(units, return_counts=True)[1]
    return float(min(max(sizes.sum() ** 2 / np.square(sizes).sum(), FEWEST_RECORDINGS), len(sizes)) - 1)


@dataclass(frozen=True)
class Contrast:
    """A metric's value in a second run minus that in a first, with its interval and its test."""

    value: float
    """The difference, which is infinite where one run's quantile falls on an item with no answer."""
    low: float | None
    high: float | None
    p: float | None
    n: int
    error: float | None = None
    """The standard error."""
    freedom: float | None = None
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """The lowest and the highest value that the metric can take."""

    def __neg__(self) -> "Contrast":
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return replace(self, value=-self.value, low=low, high=high)

    def scaled(self, factor: float) -> "Contrast":
        """Raise p by a factor, and widen the interval alike, so that it excludes 0 only if p is low."""
        if self.p is None:
            return self
        contrast = replace(self, p=min(self.p * factor, 1))
        if self.error is None or self.freedom is None:
            return (
                contrast
                if contrast.is_significant or not self.value
                else replace(contrast, low=None, high=None)
            )
        half = _quantile(self.freedom, 1 - SIGNIFICANCE / factor / 2) * self.error
        if half >= self.bounds[1] and not contrast.is_significant:
            # An interval as wide as the whole scale says nothing.
            return replace(contrast, low=None, high=None)
        widest = self.bounds[1] - self.bounds[0]
        return replace(contrast, low=max(self.value - half, -widest), high=min(self.value + half, widest))

    @property
    def is_significant(self) -> bool:
        return self.p is not None and self.p < SIGNIFICANCE


def estimate(metric: Metric, rows: Numbers, recordings: Groups) -> Estimate:
    """Compute a metric and its interval from the items' tallies, one in each row.

    Here three of four items are right, and each is from a recording of its own:

    >>> right = rate("right", "right answers", bool)
    >>> found = estimate(right, np.array([[1, 1], [1, 1], [1, 1], [0, 1]]), recordings=np.arange(4))
    >>> found.value, round(found.low), round(found.high)
    (75.0, 30, 95)
    """
    value = value_of(metric, rows)
    if not np.isfinite(value):
        return Estimate(value=None, n=len(rows))
    if not metric.is_tested or (metric.kind == "quantile" and len(rows) < 2):
        return Estimate(value=value, n=len(rows))
    if metric.kind == "quantile":
        low, high = quantile_interval(rows[:, 0], recordings, metric.level)
        return Estimate(value=value, low=low, high=high if np.isfinite(high) else None, n=len(rows))
    units = units_of(recordings)
    variance = _jackknife(metric.combine, rows, units) * _pairs_factor(metric, recordings)
    if metric.kind == "rate" and not (metric.is_over_pairs and np.isnan(variance)):
        low, high = _rate_interval(metric, value, rows, units, variance)
    elif np.isnan(variance):
        return Estimate(value=value, n=len(rows))
    elif variance < 1e-18 and np.isfinite(metric.bounds).all():
        # Items that all agree show no spread. Wilson's bound says how many unseen ones may lie at either end.
        unseen = 1 / (1 + (units.max() + 1) / _quantile(units.max(), 0.975) ** 2)
        low, high = (value + unseen * (end - value) for end in metric.bounds)
    else:
        half = _quantile(units.max(), 0.975) * variance**0.5
        low, high = max(value - half, metric.bounds[0]), min(value + half, metric.bounds[1])
    return Estimate(value=value, low=min(low, value), high=max(high, value), n=len(rows))


def difference(metric: Metric, first: Numbers, second: Numbers, recordings: Groups) -> Contrast | None:
    """Test the second run minus the first, where each row holds the same item's tallies in both.

    An item that counts in only one run has zeros in the other. Here the second run mends two of four items:

    >>> right = rate("right", "right answers", bool)
    >>> first, second = np.array([[1, 1], [1, 1], [0, 1], [0, 1]]), np.ones((4, 2))
    >>> found = difference(right, first, second, recordings=np.arange(4))
    >>> found.value, round(found.p, 2), found.is_significant
    (50.0, 0.18, False)
    """
    width = first.shape[1]

    def contrast(totals: Numbers) -> Numbers:
        return metric.combine(totals[..., width:]) - metric.combine(totals[..., :width])

    rows = np.hstack([first, second])
    value = float(contrast(rows.sum(axis=0)))
    if np.isnan(value):
        return None
    units = units_of(recordings)
    variance = _jackknife(contrast, rows, units) * _pairs_factor(metric, recordings)
    if np.isnan(variance) or metric.kind == "total":
        return Contrast(value, None, None, None, len(rows))
    if variance < 1e-18:
        # Every recording shows the very same difference. Chance gives that as often as items agree in sign.
        differing = int((first != second).any(axis=1).sum())
        p = 1.0 if abs(value) < 1e-9 else min(2 * 0.5**differing, 1.0)
        value = value if differing else 0
        return Contrast(value, value, value, p, len(rows)).scaled(1)
    return _tested(metric, value, variance, freedom_of(units), len(rows))


def sample_difference(metric: Metric, first: Sample, second: Sample, *, share_units: bool) -> Contrast | None:
    """Test the second sample minus the first, where an item need not give a value in both.

    Quantiles of the same items share their units. Runs that share no item get Welch's test.
    """
    value, count = (
        value_of(metric, second[0]) - value_of(metric, first[0]),
        min(len(first[0]), len(second[0])),
    )
    if np.isnan(value) or (np.isinf(value) and not metric.is_tested):
        return None
    if not metric.is_tested or count < 2:
        return Contrast(value, None, None, None, count)
    if share_units:
        sides = [(rows[:, 0], units) for rows, units in (first, second)]
        variance, freedom = _bootstrap_variance(sides, metric.level)
    else:
        variances, freedoms = np.array([_variance(metric, *sample) for sample in (first, second)]).T
        variance = variances.sum()
        with np.errstate(invalid="ignore"):
            freedom = np.nan_to_num(variance**2 / (variances**2 / freedoms).sum(), nan=freedoms.min())
    if np.isinf(value) or np.isinf(variance):
        return Contrast(value, None, None, _p_of_longer_waits(metric, first, second, share_units), count)
    return _tested(metric, value, variance, freedom, count)


def longer_than(metric: Metric, waits: Numbers, others: Numbers) -> tuple[Metric, Numbers]:
    """Turn a quantile into a rate, with its tallies: the waits that clearly exceed the others' quantile.

    That is Mood's test. It needs only the order of the waits, so an unanswered turn is simply the longest.
    """
    threshold = value_of(metric, others) + 2 * metric.resolution
    return _LONGER, np.column_stack([waits[:, 0] > threshold, np.ones(len(waits))])


def _p_of_longer_waits(metric: Metric, first: Sample, second: Sample, share_units: bool) -> float | None:
    """Test two quantiles that lie at or near an unanswered turn, where a difference has no variance."""
    quick, slow = sorted((first, second), key=lambda sample: value_of(metric, sample[0]))
    if value_of(metric, slow[0]) <= value_of(metric, quick[0]) + 2 * metric.resolution:
        return 1.0
    one, other = (longer_than(metric, waits, quick[0])[1] for waits, _ in (quick, slow))
    if share_units:
        sides = np.vstack([one, 0 * other]), np.vstack([0 * one, other])
        contrast = difference(_LONGER, *sides, np.concatenate([quick[1], slow[1]]))
    else:
        contrast = sample_difference(_LONGER, (one, quick[1]), (other, slow[1]), share_units=False)
    # A few long waits can all fall on one side by chance, however evenly they are spread over recordings.
    return (
        max(contrast.p, min(2 * 0.5 ** float(other[:, 0].sum()), 1))
        if contrast and contrast.p is not None
        else None
    )


def corrected(contrasts: Sequence[Contrast | None]) -> list[Contrast | None]:
    """Return the same contrasts, corrected by Holm's method for there being several."""
    raw = [contrast.p for contrast in contrasts if contrast and contrast.p is not None]
    factors = (raised / p if p else len(raw) for p, raised in zip(raw, holm(raw), strict=True))
    return [
        contrast.scaled(next(factors)) if contrast and contrast.p is not None else contrast
        for contrast in contrasts
    ]


def holm(p_values: Sequence[float]) -> list[float]:
    """Raise p-values by Holm's method: the least times their number, the next times one less, and so on.

    >>> holm([0.04, 0.01, 0.5])
    [0.08, 0.03, 0.5]
    """
    order = np.argsort(p_values)
    scaled = np.asarray(p_values, float)[order] * np.arange(len(order), 0, -1)
    raised = np.empty(len(order))
    raised[order] = np.minimum(np.maximum.accumulate(scaled), 1)
    return [float(p) for p in raised]


def value_of(metric: Metric, rows: Numbers) -> float:
    """Compute a metric from items' tallies. A quantile that falls on an item with no answer is infinite."""
    if not len(rows):
        return np.nan
    return float(metric.combine(rows if metric.kind == "quantile" else rows.sum(axis=0)))


def _variance(metric: Metric, rows: Numbers, recordings: Groups) -> tuple[float, float]:
    """Return the variance of a metric's value, and its degrees of freedom."""
    units = units_of(recordings)
    if metric.kind == "quantile":
        return _bootstrap_variance([(rows[:, 0], units)], metric.level)
    variance = _jackknife(metric.combine, rows, units) * _pairs_factor(metric, recordings)
    if metric.kind == "rate":
        # A few items that all agree show no spread, and must not pass for certainty.
        share = (value_of(metric, rows) / 100 * len(rows) + 1) / (len(rows) + 2)
        variance = max(variance, 100**2 * share * (1 - share) / (len(rows) + 2))
    return variance, freedom_of(units)


def _tested(metric: Metric, value: float, variance: float, freedom: float, count: int) -> Contrast:
    """Make the contrast for a difference, by Student's test on its variance."""
    error = max(float(variance) ** 0.5, metric.resolution)
    if np.isnan(variance) or not error:
        return Contrast(value, None, None, None, count)
    from scipy.special import stdtr

    p = float(2 * stdtr(freedom, -abs(value) / error))
    return Contrast(value, None, None, p, count, error, freedom, metric.bounds).scaled(1)


def _jackknife(formula: Callable[[Numbers], Numbers], rows: Numbers, units: Groups) -> float:
    """Estimate the variance of a formula over the rows' totals, by leaving out one unit at a time."""
    totals = np.column_stack([np.bincount(units, weights=column) for column in rows.T]).astype(float)
    count = len(totals)
    return float(formula(totals.sum(axis=0) - totals).var() * (count - 1)) if count > 1 else np.nan


def _pairs_factor(metric: Metric, recordings: Groups) -> float:
    """Return what turns the jackknife's variance into that of leaving out a recording with all its pairs.

    A recording's own tallies hold only its half of each trial, and the other halves would go too.
    """
    if not metric.is_over_pairs:
        return 1.0
    count = len(np.unique(recordings))
    return (2 * (count - 1) / (count - 2)) ** 2 if count >= FEWEST_RECORDINGS else np.nan


def _critical(units: Groups) -> float:
    """Return the standard errors in half an interval: the normal's for lone items, or else Student's."""
    freedom = np.inf if units.max() + 1 == len(units) else units.max()
    return _quantile(freedom, 0.975)


def _rate_interval(
    metric: Metric, value: float, rows: Numbers, units: Groups, variance: float
) -> tuple[float, float]:
    """Return Wilson's interval, on as many independent trials as would give the jackknife's variance."""
    share = value / 100
    counted = metric.combine is percent
    trials = float(rows[:, 1].sum()) if counted else len(rows)
    is_binomial = counted and trials == len(rows) == units.max() + 1
    if not is_binomial and variance > 1e-18 and 0 < share < 1:
        trials = min(trials, share * (1 - share) / (variance / 100**2))
    weight = _critical(units) ** 2 / trials
    middle = (share + weight / 2) / (1 + weight)
    half = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return max(100 * (middle - half), 0.0), min(100 * (middle + half), 100.0)


def quantile_interval(values: Numbers, recordings: Groups, level: float) -> tuple[float, float]:
    """Return Woodruff's interval: that of the share of values below the quantile, read back on the values.

    >>> quantile_interval(np.arange(1.0, 21), recordings=np.arange(20), level=0.5)
    (6.0, 15.0)
    """
    units = units_of(recordings)
    sizes = np.bincount(units)
    variance = level * (1 - level) / len(values)
    if len(sizes) < len(values):
        below = np.bincount(units, values <= np.quantile(values, level, method="lower"))
        shares_without_one = (below.sum() - below) / (len(values) - sizes)
        variance = max(variance, float(shares_without_one.var()) * (len(sizes) - 1))
    half = _critical(units) * variance**0.5
    low = np.quantile(values, max(level - half, 0), method="lower")
    return float(low), float(np.quantile(values, min(level + half, 1), method="higher"))


def _bootstrap_variance(sides: Sequence[tuple[Numbers, Groups]], level: float) -> tuple[float, float]:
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


def _quantile(freedom: float, share: float) -> float:
    """Give a quantile of Student's distribution."""
    from scipy.special import stdtrit

    return float(stdtrit(freedom, share))
