"""Reduce outcomes to the few numbers that the metrics need, so that a large run is never held in memory."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from socialcue.core.outcomes import Outcome
from socialcue.core.results import Estimate
from socialcue.stats.intervals import (
    Contrast,
    Groups,
    Sample,
    difference,
    estimate,
    sample_difference,
    units_of,
)
from socialcue.stats.metric import Cause, Metric, Numbers

MOST_SLICES = 500
"""A tag with more values than this is an identifier, and is not sliced on."""

_CAUSES: dict[Cause, tuple[str, str]] = {
    "failed": ("failed", "failed"),
    "pending": ("is pending", "are pending"),
    "unjudged": ("lacks a verdict", "lack a verdict"),
}


class _Column:
    """One metric's tallies, and the item that each came from."""

    def __init__(self, metric: Metric) -> None:
        self.metric = metric
        self.unknown_items = array("q")
        self._numbers = array("d")
        self._items = array("q")
        self._causes: Counter[Cause] = Counter()
        self._most_to_add: Numbers = np.zeros(1)
        """What the unknown items could add beyond their lowest tallies."""

    def add(self, item: int, outcome: Outcome) -> None:
        is_quantile = self.metric.kind == "quantile"
        tally, cause, is_known = self.metric.contribution(outcome)
        if tally:
            self._numbers.extend(tally)
            self._items.extend([item] * (len(tally) if is_quantile else 1))
        if cause and (is_quantile or not is_known):
            self._causes[cause] += 1
        if not is_known:
            self.unknown_items.append(item)
            if not is_quantile:
                self._most_to_add = self._most_to_add + np.subtract(self.metric.extremes(outcome)[1], tally)

    def arrays(self) -> tuple[Numbers, Groups]:
        rows = np.array(self._numbers).reshape(len(self._items), -1 if self._items else 0)
        return rows, np.array(self._items)

    def estimate(self, recordings: Groups) -> Estimate:
        rows, items = self.arrays()
        if self.unknown_items:
            return Estimate(value=None, n=len(rows))
        return estimate(self.metric, rows, recordings[items])

    def why_unknown(self) -> str:
        """Say why the value is null. Failed requests are named only where it could be had with them."""
        metric, (rows, items) = self.metric, self.arrays()
        if not self._causes:
            return metric.unknown
        counts = [(self._causes[cause], verbs) for cause, verbs in _CAUSES.items() if self._causes[cause]]
        causes = " and ".join(
            f"{count:,} {'' if place else f'of {len(set(items)):,} items '}{verbs[count > 1]}"
            for place, (count, verbs) in enumerate(counts)
        )
        if metric.kind == "quantile":
            span = "is unknown" if self.unknown_items else "falls on a call with no reply"
            return f"{causes}, so it {span}" if np.isfinite(rows).any() else metric.unknown
        totals = rows.sum(axis=0)
        lowest, highest = (float(metric.combine(each)) for each in (totals, totals + self._most_to_add))
        if np.isnan(lowest):
            return metric.unknown
        low, high = (f"{end:.{metric.decimals}f}" for end in (lowest, highest))
        span = f"is at least {low}" if np.isinf(highest) else f"lies between {low} and {high}"
        return f"{causes}, so it {span}"


class Tallies:
    """The tallies of several metrics over a run's outcomes, which give their estimates and slices."""

    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._columns = {metric.name: _Column(metric) for metric in metrics}
        self._codes: dict[str, int] = {}
        self._recordings = array("q")
        self._tagged: dict[str, dict[str, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("q")))

    def add(self, outcome: Outcome) -> None:
        item = len(self._recordings)
        self._recordings.append(self._codes.setdefault(outcome.recording, len(self._codes)))
        for tag, value in outcome.tags.items():
            self._tagged[tag][value].append(item)
        for column in self._columns.values():
            column.add(item, outcome)

    def estimates(self) -> dict[str, Estimate]:
        recordings = np.array(self._recordings)
        return {name: column.estimate(recordings) for name, column in self._columns.items()}

    def why_unknown(self, name: str) -> str:
        """Say why a metric's value is null."""
        return self._columns[name].why_unknown()

    def slices(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """Estimate the metrics for each value of each tag, leaving out those that are unknown there."""
        recordings = np.array(self._recordings)
        tags = {tag: values for tag, values in sorted(self._tagged.items()) if len(values) <= MOST_SLICES}
        slices: dict[str, dict[str, dict[str, Estimate]]] = {
            tag: {value: {} for value in sorted(values)} for tag, values in tags.items()
        }
        for column in self._columns.values():
            metric, (rows, items), unknown = column.metric, column.arrays(), set(column.unknown_items)
            for tag, values in tags.items() if len(rows) else ():
                for value, members in values.items():
                    if unknown and not unknown.isdisjoint(members):
                        continue
                    chosen = np.isin(items, members)
                    found = estimate(metric, rows[chosen], recordings[items[chosen]])
                    if found.value is not None:
                        slices[tag][value][metric.name] = found
        return slices

    def unsliced_tags(self) -> list[str]:
        return [tag for tag, values in self._tagged.items() if len(values) > MOST_SLICES]


def measure(metric: Metric, outcomes: Iterable[Outcome]) -> Estimate:
    """Compute one metric over these outcomes, with its interval."""
    tallies = Tallies([metric])
    for outcome in outcomes:
        tallies.add(outcome)
    return tallies.estimates()[metric.name]


def count_in_doubt(metric: Metric, outcomes: Iterable[Outcome]) -> int:
    """Count the items on which a failed or pending request bears on this metric."""
    return sum(metric.contribution(outcome).cause is not None for outcome in outcomes)


def paired(metric: Metric, pairs: Iterable[tuple[Outcome, Outcome]]) -> Contrast | None:
    """Test the second of each pair minus the first. Return None if the metric is unknown in either run."""
    if metric.kind == "quantile":
        both = list(pairs)
        units = units_of(recordings_of([first for first, _ in both]))
        one, other = (sample_of(metric, [pair[side] for pair in both], units) for side in (0, 1))
        return one and other and sample_difference(metric, one, other, share_units=True)
    firsts, seconds, counted = [], [], []
    for first, second in pairs:
        earlier, later = metric.contribution(first), metric.contribution(second)
        if not (earlier.is_known and later.is_known):
            return None
        before, after = earlier.tally, later.tally
        if present := before or after:
            firsts.append(before or [0.0] * len(present))
            seconds.append(after or [0.0] * len(present))
            counted.append(first)
    if not counted:
        return None
    return difference(metric, np.array(firsts, float), np.array(seconds, float), recordings_of(counted))


def unpaired(metric: Metric, first: Sequence[Outcome], second: Sequence[Outcome]) -> Contrast | None:
    """Test the second run minus the first, where they were asked different items."""
    one, other = (sample_of(metric, outcomes, recordings_of(outcomes)) for outcomes in (first, second))
    return one and other and sample_difference(metric, one, other, share_units=False)


def recordings_of(outcomes: Sequence[Outcome]) -> Groups:
    """Number each outcome's recording from 0."""
    return np.unique([each.recording for each in outcomes], return_inverse=True)[1]


def sample_of(metric: Metric, outcomes: Sequence[Outcome], groups: Groups) -> Sample | None:
    """Collect the items' tallies and groups. Return None where a failed request leaves the metric unknown."""
    column = _Column(metric)
    for item, outcome in enumerate(outcomes):
        column.add(item, outcome)
    rows, items = column.arrays()
    return None if column.unknown_items else (rows, groups[items])
