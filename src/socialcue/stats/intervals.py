"""95% intervals, and tests of the difference between two runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import scipy

from socialcue.core.results import Estimate
from socialcue.stats import quantiles
from socialcue.stats.metric import Metric, Numbers, percent, rate
from socialcue.stats.recordings import Groups, freedom_of, units_of

SIGNIFICANCE = 0.05
Sample = tuple[Numbers, Groups]
"""Items' tallies, one in each row, and the recording of each."""
_LONGER = rate("longer", "waits longer than a threshold", lambda _: None)


@dataclass(frozen=True)
class Contrast:
    """The second run minus the first, on the items that both have or, unpaired, on all."""

    value: float
    """Infinite where one run's quantile falls on an item with no answer."""
    low: float | None
    high: float | None
    p: float | None
    n: int
    error: float | None = None
    """The standard error."""
    freedom: float | None = None
    bounds: tuple[float, float] = (-np.inf, np.inf)
    """The metric's."""

    def __neg__(self) -> "Contrast":
        low, high = (None if end is None else -end for end in (self.high, self.low))
        return replace(self, value=-self.value, low=low, high=high)

    def scaled(self, factor: float) -> "Contrast":
        """With p raised by a factor and the interval widened alike, so it excludes 0 only if p is low."""
        if self.p is None:
            return self
        contrast = replace(self, p=min(self.p * factor, 1))
        if self.error is None or self.freedom is None:
            return (
                contrast
                if contrast.is_significant or not self.value
                else replace(contrast, low=None, high=None)
            )
        half = float(scipy.special.stdtrit(self.freedom, 1 - SIGNIFICANCE / factor / 2)) * self.error
        if half >= self.bounds[1] and not contrast.is_significant:
            # An interval as wide as the whole scale says nothing.
            return replace(contrast, low=None, high=None)
        widest = self.bounds[1] - self.bounds[0]
        return replace(contrast, low=max(self.value - half, -widest), high=min(self.value + half, widest))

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
        return float(scipy.special.stdtrit(self.units - 1, 0.975))


def estimate(metric: Metric, rows: Numbers, recordings: Groups) -> Estimate:
    """A metric over items' tallies, one in each row."""
    value = value_of(metric, rows)
    if not np.isfinite(value):
        return Estimate(value=None, n=len(rows))
    if not metric.is_tested or (metric.kind == "quantile" and len(rows) < 2):
        return Estimate(value=value, n=len(rows))
    if metric.kind == "quantile":
        low, high = quantiles.interval(rows[:, 0], recordings, metric.level)
        return Estimate(value=value, low=low, high=high if np.isfinite(high) else None, n=len(rows))
    spread = _jackknife(metric.combine, rows, recordings)
    if metric.kind == "rate":
        low, high = _rate_interval(metric, value, rows, spread)
    elif np.isnan(spread.variance):
        return Estimate(value=value, n=len(rows))
    else:
        half = spread.t * spread.variance**0.5
        low, high = max(value - half, metric.bounds[0]), min(value + half, metric.bounds[1])
    return Estimate(value=value, low=min(low, value), high=max(high, value), n=len(rows))


def difference(metric: Metric, first: Numbers, second: Numbers, recordings: Groups) -> Contrast | None:
    """Row by row, the same item's tallies in two runs; zeros where it does not count in one of them."""
    width = first.shape[1]

    def contrast(totals: Numbers) -> Numbers:
        return metric.combine(totals[..., width:]) - metric.combine(totals[..., :width])

    rows = np.hstack([first, second])
    value = float(contrast(rows.sum(axis=0)))
    if np.isnan(value):
        return None
    spread = _jackknife(contrast, rows, recordings)
    if np.isnan(spread.variance) or metric.kind == "total":
        return Contrast(value, None, None, None, len(rows))
    if spread.variance < 1e-18:
        # Every recording shows the very same difference. Chance gives that as often as items agree in sign.
        differing = int((first != second).any(axis=1).sum())
        p = 1.0 if abs(value) < 1e-9 else min(2 * 0.5**differing, 1.0)
        return (
            Contrast(value, value, value, p, len(rows)).scaled(1)
            if differing
            else Contrast(0, 0, 0, p, len(rows))
        )
    return _tested(metric, value, spread.variance, freedom_of(units_of(recordings)), len(rows))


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
        variance, freedom = quantiles.bootstrap_variance(sides, metric.level)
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
    """The same contrasts, corrected by Holm's method for there being several."""
    raw = [contrast.p for contrast in contrasts if contrast and contrast.p is not None]
    factors = (raised / p if p else len(raw) for p, raised in zip(raw, holm(raw), strict=True))
    return [
        contrast.scaled(next(factors)) if contrast and contrast.p is not None else contrast
        for contrast in contrasts
    ]


def holm(p_values: Sequence[float]) -> list[float]:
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
    if metric.kind == "quantile":
        return quantiles.bootstrap_variance([(rows[:, 0], units_of(recordings))], metric.level)
    variance = _jackknife(metric.combine, rows, recordings).variance
    if metric.kind == "rate":
        # A few items that all agree show no spread, and must not pass for certainty.
        share = (value_of(metric, rows) / 100 * len(rows) + 1) / (len(rows) + 2)
        variance = max(variance, 100**2 * share * (1 - share) / (len(rows) + 2))
    return variance, freedom_of(units_of(recordings))


def _tested(metric: Metric, value: float, variance: float, freedom: float, count: int) -> Contrast:
    error = max(float(variance) ** 0.5, metric.resolution)
    if np.isnan(variance) or not error:
        return Contrast(value, None, None, None, count)
    p = float(2 * scipy.special.stdtr(freedom, -abs(value) / error))
    return Contrast(value, None, None, p, count, error, freedom, metric.bounds).scaled(1)


def _jackknife(formula: Callable[[Numbers], Numbers], rows: Numbers, recordings: Groups) -> _Spread:
    group = units_of(recordings)
    units = np.column_stack([np.bincount(group, weights=column) for column in rows.T]).astype(float)
    count = len(units)
    variance = float(formula(units.sum(axis=0) - units).var() * (count - 1)) if count > 1 else np.nan
    return _Spread(variance, count, independent=count == len(rows))


def _rate_interval(metric: Metric, value: float, rows: Numbers, spread: _Spread) -> tuple[float, float]:
    """Wilson's interval, on as many independent trials as would give the jackknife's variance."""
    share = value / 100
    counted = metric.combine is percent
    trials = float(rows[:, 1].sum()) if counted else len(rows)
    critical = float(scipy.special.ndtri(0.975)) if spread.independent else spread.t
    is_binomial = counted and spread.independent and trials == len(rows)
    if not is_binomial and spread.variance > 1e-18 and 0 < share < 1:
        trials = min(trials, share * (1 - share) / (spread.variance / 100**2))
    weight = critical**2 / trials
    middle = (share + weight / 2) / (1 + weight)
    half = (weight * share * (1 - share) + weight**2 / 4) ** 0.5 / (1 + weight)
    return max(100 * (middle - half), 0.0), min(100 * (middle + half), 100.0)
