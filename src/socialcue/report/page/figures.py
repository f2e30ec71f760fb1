"""The numbers behind the charts that any axis can use. A run that lacks them is left out of that chart."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

from socialcue.core.results import Estimate
from socialcue.report.page.geometry import Plot, Point
from socialcue.report.runs import NamedRun, having
from socialcue.stats.metric import Metric

_LATENCIES = ("call.latency_p50_s", "call.latency_p95_s")


@dataclass(frozen=True)
class StackedBars:
    """Bars that are each split into the same classes."""

    tones: dict[str, str]
    """The look of each class that occurs, in order."""
    rows: list[tuple[str, Counter[str]]]

    @classmethod
    def of(cls, tones: dict[str, str], rows: Iterable[tuple[str, Iterable[str]]]) -> "StackedBars | None":
        counted = [(name, counts) for name, classes in rows if (counts := Counter(classes))]
        seen = {kind: tone for kind, tone in tones.items() if any(counts[kind] for _, counts in counted)}
        return cls(seen, counted) if counted else None


@dataclass(frozen=True)
class Column:
    title: str
    meaning: str
    metric: Metric
    found: dict[str, Estimate | str]
    """By run: its estimate, or why it has none."""

    @classmethod
    def of(cls, runs: Sequence[NamedRun], metric: Metric, title: str, meaning: str) -> "Column":
        found = {run.name: run.score(metric.name) or run.results.unknown[metric.name] for run in runs}
        return cls(title, meaning, metric, found)


@dataclass(frozen=True)
class Histograms:
    """One small histogram for each run, on shared scales."""

    middles: list[float]
    rows: list[tuple[NamedRun, Counter[float]]]

    @classmethod
    def of(
        cls, runs: Sequence[NamedRun], bars: Callable[[NamedRun], Iterable[float]], middles: Iterable[float]
    ) -> "Histograms | None":
        rows = [(run, counts) for run in runs if (counts := Counter(bars(run)))]
        return cls(list(middles), rows) if rows else None

    @property
    def tallest(self) -> float:
        return max(max(counts.values()) / counts.total() for _, counts in self.rows)


def plot(runs: Sequence[NamedRun], across: str, up: str, is_whole: bool = False) -> Plot | None:
    points = [
        Point(each.name, each.results[across], each.results[up], each.is_baseline)
        for each in having(runs, across, up)
    ]
    return Plot(points, is_whole=is_whole) if points else None


def slowest_s(runs: Sequence[NamedRun]) -> float:
    return max([0.01, *(each.results[name].value or 0 for each in runs for name in _LATENCIES)])
