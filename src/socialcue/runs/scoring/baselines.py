"""What the best way of ignoring the clip would score on a run's own items."""

from collections import Counter
from collections.abc import Mapping, Sequence

import numpy as np

from socialcue.axes import ITEM_TYPES, metrics_of
from socialcue.axes.base import Axis
from socialcue.core.outcomes import Outcome
from socialcue.core.results import Baseline, Estimate
from socialcue.stats.metric import Metric

_Counted = Counter[tuple[float, ...]]


class Baselines:
    """Scores each trivial way of answering on a stream of outcomes, and finds the best for each metric."""

    def __init__(self, axes: Sequence[Axis]) -> None:
        self._ways: list[tuple[Axis, str, list[tuple[Metric, _Counted]]]] = [
            (axis, way, [(metric, Counter()) for metric in metrics_of(axis.name) if metric.has_baseline])
            for axis in axes
            for way in axis.trivial
        ]
        self._controls = {each.name: each.control for axis in axes for each in axis.metrics if each.control}

    def add(self, outcome: Outcome) -> None:
        for axis, way, tallies in self._ways:
            if axis.item_type is ITEM_TYPES[outcome.axis]:
                trivial = axis.trivial[way](outcome)
                for metric, counted in tallies:
                    if tally := metric.tally(trivial):
                        counted[tuple(tally)] += 1

    def best(self, estimates: Mapping[str, Estimate]) -> dict[str, Baseline]:
        best = {
            name: Baseline(name="the control", value=measured)
            for name, control in self._controls.items()
            if (measured := estimates[control].value) is not None
        }
        for _, way, tallies in self._ways:
            for metric, counted in tallies:
                if not counted:
                    continue
                totals = np.array(list(counted.values())) @ np.array(list(counted), float)
                value = float(metric.combine(totals))
                if not np.isnan(value) and (metric.name not in best or value > best[metric.name].value):
                    best[metric.name] = Baseline(name=way, value=value)
        return best
