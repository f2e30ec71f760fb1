"""The numbers behind the charts that any axis can use, and where their marks go. The templates draw them."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from math import atanh, ceil, cos, pi, sin, sqrt, tanh

from socialcue.core.results import Estimate
from socialcue.report.runs import NamedRun, having
from socialcue.report.standings import headlines
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt

Box = tuple[float, float, float, float]
"""Left, top, right and bottom."""

_LETTER_WIDTH, _LINE_HEIGHT, _LONGEST_LABEL = 5.8, 12, 26
_MOST_NAMED = 7


@dataclass(frozen=True)
class Point:
    name: str
    x: Estimate
    y: Estimate
    is_quiet: bool = False
    is_chosen: bool = False


@dataclass(frozen=True)
class PointLabel:
    text: str
    x: float
    y: float
    """The middle of the text."""
    tether: tuple[float, float] | None
    """Where a line from the point meets the label, if it had to move away."""


@dataclass(frozen=True)
class Plot:
    """A scatter plot whose axes both run from 0 to `most`."""

    points: Sequence[Point]
    is_in_seconds: bool = False
    """Whether x is a time, and so runs to `widest` instead."""
    is_whole: bool = False
    """Whether the axes run to 100 however low the points lie."""
    limit: float | None = None
    """The most that y may be, at which a line is drawn."""
    width, height = 400, 360
    left, right, top, bottom = 40, 380, 26, 318

    @cached_property
    def most(self) -> int:
        """Where the axes end: a multiple of 20 that holds every interval."""
        shown = [point.y for point in self.points] + [
            point.x for point in self.points if not self.is_in_seconds
        ]
        reached = [self.limit or 0, *(found.high or found.value or 0 for found in shown)]
        return 100 if self.is_whole else 20 * max(ceil(round(max(reached), 6) / 20), 1)

    @cached_property
    def widest(self) -> float:
        if not self.is_in_seconds:
            return self.most
        return max(ceil(max(point.x.high or point.x.value or 0 for point in self.points)), 1)

    def x(self, value: float | None) -> float:
        return round(self.left + (self.right - self.left) * (value or 0) / self.widest, 1)

    def y(self, value: float | None) -> float:
        return round(self.bottom - (self.bottom - self.top) * (value or 0) / self.most, 1)

    @property
    def is_keyed(self) -> bool:
        """Whether the points get numbers and a key, because so many names would hide them."""
        return len(self.points) > _MOST_NAMED

    def equal_f1(self, f1: float) -> list[tuple[float, float]]:
        """Trace the curve on which recall and precision give one F1, from the top edge to the right one."""
        least = self.most * f1 / (2 * self.most - f1)
        recalls = (least * (self.most / least) ** (step / 24) for step in range(25))
        return [(self.x(recall), self.y(f1 * recall / (2 * recall - f1))) for recall in recalls]

    def labelled(self) -> Iterator[tuple[Point, PointLabel]]:
        """Give each point a label, at the nearest place where it covers the least."""
        spots = [(self.x(point.x.value), self.y(point.y.value)) for point in self.points]
        taken: list[Box] = [(x - 5, y - 5, x + 5, y + 5) for x, y in spots]
        for number, (point, (x, y)) in enumerate(zip(self.points, spots, strict=True), 1):
            text = str(number) if self.is_keyed else _shortened(point.name)
            text += ": chosen" * point.is_chosen
            reach, box = min(
                _places(x, y, len(text) * _LETTER_WIDTH + 2),
                key=lambda place: 10 * self._covered(place[1], taken) + place[0],
            )
            taken.append(box)
            left, top, right, bottom = (round(edge, 1) for edge in box)
            nearest = (min(max(x, left), right), min(max(y, top), bottom))
            yield (
                point,
                PointLabel(text, (left + right) / 2, (top + bottom) / 2, nearest if reach > 9 else None),
            )

    def _covered(self, box: Box, taken: Sequence[Box]) -> float:
        outside = _overlap(box, box) - _overlap(box, (self.left, self.top - 8, self.width, self.bottom))
        return round(3 * outside + sum(_overlap(box, other) for other in taken), 3)


def spoke(index: int, count: int, length: float) -> tuple[float, float]:
    """Locate a point on a spoke of a radar, from its centre. The first spoke points up."""
    angle = 2 * pi * index / count
    return round(length * sin(angle), 1), round(-length * cos(angle), 1)


def _places(x: float, y: float, width: float) -> Iterator[tuple[float, Box]]:
    for reach in (6, 16, 30, 44, 60, 78, 98):
        for across, down in ((1, 0), (-1, 0), (0, -1), (0, 1), (1, -1), (1, 1), (-1, -1), (-1, 1)):
            middle_x, middle_y = x + across * (reach + width / 2), y + down * (reach + _LINE_HEIGHT / 2)
            half_x, half_y = width / 2, _LINE_HEIGHT / 2
            yield reach, (middle_x - half_x, middle_y - half_y, middle_x + half_x, middle_y + half_y)


def _overlap(one: Box, other: Box) -> float:
    across = min(one[2], other[2]) - max(one[0], other[0])
    down = min(one[3], other[3]) - max(one[1], other[1])
    return max(across, 0) * max(down, 0)


def _shortened(name: str) -> str:
    half = _LONGEST_LABEL // 2
    return name if len(name) <= _LONGEST_LABEL else f"{name[: half - 1]}…{name[-half:]}"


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
    chance: float | None = None
    """What chance would score, which is marked with a tick."""

    @classmethod
    def of(
        cls, runs: Sequence[NamedRun], metric: Metric, title: str, meaning: str, chance: float | None = None
    ) -> "Column":
        found = {run.name: run.score(metric.name) or run.results.unknown[metric.name] for run in runs}
        return cls(title, meaning, metric, found, chance)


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


FEWEST_TO_CORRELATE = 5


def rank_correlations(runs: Sequence[NamedRun]) -> list[tuple[str, Estimate]]:
    """Say how alike each pair of axes ranks the models: Spearman's rho, with Bonett and Wright's interval."""
    models = [run for run in runs if not run.is_baseline]
    leading: dict[str, Metric] = {}
    for metric in headlines(models):
        # Only where higher is better, so that a positive coefficient means the same for every pair.
        if metric.better == "higher":
            leading.setdefault(metric.axis, metric)
    found = []
    for (first, one), (second, other) in combinations(leading.items(), 2):
        both = [each for each in having(models, one.name, other.name) if not _lacks_replies(each, one, other)]
        columns = [[each.results[metric.name].value for each in both] for metric in (one, other)]
        if len(both) >= FEWEST_TO_CORRELATE and all(len(set(column)) > 1 for column in columns):
            found.append((f"{first.title()} and {second}", _spearman(*columns)))
    return found


def _lacks_replies(model: NamedRun, *metrics: Metric) -> bool:
    """Tell whether a run lost replies. That lowers all its scores, and would pass for a link between axes."""
    return any(count_in_doubt(metric, model.planned) for metric in metrics)


def _spearman(first: Sequence[float | None], second: Sequence[float | None]) -> Estimate:
    from scipy.stats import spearmanr

    rho, count = float(spearmanr(first, second).statistic), len(first)
    if abs(rho) > 1 - 1e-9:
        return Estimate(value=rho, n=count)
    half = 1.96 * sqrt((1 + rho**2 / 2) / (count - 3))
    return Estimate(value=rho, low=tanh(atanh(rho) - half), high=tanh(atanh(rho) + half), n=count)
