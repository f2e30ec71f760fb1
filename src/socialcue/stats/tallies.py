"""Outcomes reduced to the few numbers that the metrics need, so that a large run is never held in memory."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from socialcue.core.outcomes import Outcome
from socialcue.core.results import Estimate
from socialcue.stats.intervals import Gap, Groups, difference, estimate
from socialcue.stats.metric import Metric, Numbers

MOST_SLICES = 500
"""A tag with more values than this is an identifier, and is not sliced on."""


class _Column:
    """One metric's tallies, and the item that each came from."""

    def __init__(self) -> None:
        self.numbers = array("d")
        self.items = array("q")

    def arrays(self) -> tuple[Numbers, Groups]:
        return np.array(self.numbers).reshape(len(self.items), -1 if self.items else 0), np.array(self.items)


class Tallies:
    def __init__(self, metrics: Sequence[Metric]) -> None:
        self._columns = [(metric, _Column()) for metric in metrics]
        self._recording_codes: dict[str, int] = {}
        self._recordings = array("q")
        self._tagged: dict[str, dict[str, array[int]]] = defaultdict(lambda: defaultdict(lambda: array("q")))

    @property
    def recording_count(self) -> int:
        return len(self._recording_codes)

    def add(self, outcome: Outcome) -> None:
        item = len(self._recordings)
        self._recordings.append(self._recording_codes.setdefault(outcome.recording, self.recording_count))
        for tag, value in outcome.tags.items():
            self._tagged[tag][value].append(item)
        for metric, column in self._columns:
            if tally := metric.tally(outcome):
                column.numbers.extend(tally)
                column.items.extend([item] * (len(tally) if metric.kind == "quantile" else 1))

    def estimates(self) -> dict[str, Estimate]:
        recordings = np.array(self._recordings)
        arrays = ((metric, *column.arrays()) for metric, column in self._columns)
        return {metric.name: estimate(metric, rows, recordings[items]) for metric, rows, items in arrays}

    def slices(self) -> dict[str, dict[str, dict[str, Estimate]]]:
        """By tag, then by its value: every metric that has a value there."""
        recordings = np.array(self._recordings)
        tags = {tag: values for tag, values in sorted(self._tagged.items()) if len(values) <= MOST_SLICES}
        slices: dict[str, dict[str, dict[str, Estimate]]] = {
            tag: {value: {} for value in sorted(values)} for tag, values in tags.items()
        }
        for metric, column in self._columns:
            rows, items = column.arrays()
            for tag, values in tags.items() if len(rows) else ():
                for value, members in values.items():
                    chosen = np.isin(items, members)
                    found = estimate(metric, rows[chosen], recordings[items[chosen]])
                    if found.value is not None:
                        slices[tag][value][metric.name] = found
        return slices

    def unsliced_tags(self) -> list[str]:
        return [tag for tag, values in self._tagged.items() if len(values) > MOST_SLICES]


def measure(metric: Metric, outcomes: Iterable[Outcome]) -> Estimate:
    tallies = Tallies([metric])
    for outcome in outcomes:
        tallies.add(outcome)
    return tallies.estimates()[metric.name]


def paired(metric: Metric, pairs: Iterable[tuple[Outcome, Outcome]]) -> Gap | None:
    """The second of each pair minus the first. None where the metric is unknown in either run."""
    if metric.better == "lower":
        # A call that failed was never early or unread, which must not pass for doing well.
        pairs = (pair for pair in pairs if not {"failed", "pending"} & {pair[0].status, pair[1].status})
    if metric.kind == "quantile":
        both = list(pairs)
        one, other = (measure(metric, (pair[side] for pair in both)) for side in (0, 1))
        if one.value is None or other.value is None:
            return None
        return Gap(other.value - one.value, None, None, None, min(one.n, other.n))
    firsts, seconds, recordings = [], [], []
    for first, second in pairs:
        before, after = metric.tally(first), metric.tally(second)
        if present := before or after:
            firsts.append(before or [0.0] * len(present))
            seconds.append(after or [0.0] * len(present))
            recordings.append(first.recording)
    if not recordings:
        return None
    groups = np.unique(recordings, return_inverse=True)[1]
    return difference(metric, np.array(firsts, float), np.array(seconds, float), groups)
