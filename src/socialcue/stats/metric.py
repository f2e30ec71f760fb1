"""A metric is what each item adds to some totals, and a formula over those totals.

Intervals, slices, baselines and comparisons then cost only additions. `Metric.contribution` holds the rule
that a failed request never improves a value, and `Metric.strict` the rule that giving no answer never does.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialcue.core.outcomes import JUDGES, MISSING, Outcome, lacks

Numbers = NDArray[np.float64]
Tally = Sequence[float]
Extremes = Callable[[Any], tuple[Tally, Tally]]
Cause = Literal["failed", "pending", "unjudged"]


def divide(above: Numbers, below: Numbers, empty: float = np.nan) -> Numbers:
    quotient: Numbers = np.divide(above, below, out=np.full(np.shape(below), empty, float), where=below != 0)
    return quotient


def ratio(totals: Numbers) -> Numbers:
    return divide(totals[..., 0], totals[..., 1])


def percent(totals: Numbers) -> Numbers:
    return 100 * ratio(totals)


class Contribution(NamedTuple):
    tally: Tally
    """Empty if the item does not count."""
    cause: Cause | None = None
    """Why the tally only stands in for the real one, if it does."""
    is_known: bool = True
    """If not, the metric has no value, and the tally is the lower of the two extremes."""


@dataclass(frozen=True, eq=False)
class Metric:
    name: str
    label: str
    """What it measures, in a few plain words."""
    tally: Callable[[Any], Tally | None]
    """What one item's replies add to the totals. None if the item does not count."""
    combine: Callable[[Numbers], Numbers] = percent
    """From totals, along the last axis, to the value. It is not finite where it cannot be known."""
    _: KW_ONLY
    extremes: Extremes
    """The tallies of an item in doubt that would give the lowest value, and the highest."""
    rests_on: tuple[str, ...] | None = None
    """The questions whose replies decide what an item adds. By default, all that the model is asked."""
    in_doubt: Callable[[Any], bool] | None = None
    """Of the items that lack one of those replies, the ones it bears on. By default, those with a tally."""
    escapes: Mapping[str, Callable[[Any], bool]] = field(default_factory=dict)
    """The ways to do badly on an item and lose nothing here, each under its name: "unanswered turns"."""
    kind: Literal["rate", "mean", "total", "quantile"] = "rate"
    """A rate lies between 0 and 100 and gets Wilson's interval. A total gets none."""
    level: float = 0.5
    """Of a quantile."""
    resolution: float = 0.0
    """The least that a difference is in doubt by. A quantile is tested only where it names one."""
    is_over_pairs: bool = False
    """Whether each tally is a mean over trials that its recording shares with one other."""
    control: str | None = None
    """The metric that measures this one's baseline on control items, if any."""
    bounds: tuple[float, float] = (0, 100)
    better: Literal["higher", "lower"] | None = "higher"
    meaning: str | None = None
    """A line of plain words that stands beside the score, where the name and the label say too little."""
    unknown: str = "no item of this kind was asked"
    """Why the value can be null."""
    decimals: int = 1
    in_profile: bool = False
    """Whether the short profile shows it."""
    in_overview: bool = False
    """Whether the Markdown export's first table shows it beside the headlines."""
    is_watched: bool = True
    """Whether the gate looks for a regression in it unasked, if it is in the profile."""
    is_judged: bool = False
    """Whether judges give it, so that only runs with the same judges compare on it."""
    sentence: str | None = None
    """A headline's value in words, with `{}` for the figure."""
    why_unranked: str | None = None
    """Why no model may be called better or worse on it, if so."""

    @property
    def axis(self) -> str:
        return self.name.partition(".")[0]

    @property
    def short_name(self) -> str:
        return self.name.partition(".")[2]

    @property
    def unit(self) -> str:
        return "%" if self.kind == "rate" else " s" * self.name.endswith("_s")

    @property
    def is_tested(self) -> bool:
        """Whether it gets an interval, and a test between runs."""
        return self.kind in ("rate", "mean") or self.resolution > 0

    @property
    def has_baseline(self) -> bool:
        """Never speaking is never early, so only a score that must be earned gets a trivial one."""
        return self.better == "higher" and self.kind in ("rate", "mean")

    @cached_property
    def strict(self) -> "Metric":
        """The same metric, with every item that escapes it counted as the worst. Gates and choices use it."""

        def tally(outcome: Outcome) -> Tally | None:
            if self.escape_of(outcome):
                return self.extremes(outcome)[self.better == "lower"]
            return self.tally(outcome)

        return replace(self, tally=tally, escapes={}) if self.escapes else self

    def only_of(self, kind: type[Outcome]) -> "Metric":
        """Return the same metric, made to pass over the outcomes of other axes, which lack its fields."""

        def guarded(read: Callable[[Any], Any]) -> Callable[[Any], Any]:
            return lambda outcome: read(outcome) if isinstance(outcome, kind) else None

        escapes = {name: guarded(holds) for name, holds in self.escapes.items()}
        in_doubt = self.in_doubt and guarded(self.in_doubt)
        return replace(self, tally=guarded(self.tally), in_doubt=in_doubt, escapes=escapes)

    def escape_of(self, outcome: Outcome) -> str | None:
        """Name the way in which an item escapes the metric, if it does."""
        return next((name for name, holds in self.escapes.items() if holds(outcome)), None)

    def prefers(self, difference: float) -> bool:
        """Whether a change of this sign is for the better."""
        return (difference > 0) == (self.better == "higher")

    def contribution(self, outcome: Outcome) -> Contribution:
        """Return what an item adds, given that its requests may have failed.

        Where higher is better, a missing reply is the worst that it could have been. Elsewhere it is no
        mistake of any one kind, so the value is unknown; only a quantile can rank it last and go on. A
        missing verdict is not the model's fault, so it too leaves the value unknown.
        """
        tally, cause = self.tally(outcome), self._cause(outcome)
        if cause is None or not (self.in_doubt(outcome) if self.in_doubt else tally):
            return Contribution(tally or ())
        lowest, highest = self.extremes(outcome)
        if cause != "unjudged" and self.better == "higher":
            return Contribution(lowest, cause)
        if cause != "unjudged" and self.better == "lower" and self.kind == "quantile":
            return Contribution(highest, cause)
        return Contribution(lowest, cause, is_known=False)

    def _cause(self, outcome: Outcome) -> Cause | None:
        if outcome.status not in MISSING:
            return None
        lacking = [part for part in self.rests_on or outcome.parts.keys() - {JUDGES} if lacks(outcome, part)]
        if own := {outcome.parts[part] for part in lacking if part != JUDGES}:
            return "failed" if "failed" in own else "pending"
        return "unjudged" if lacking else None


def rate(name: str, label: str, holds: Callable[[Any], bool | None], **details: Any) -> Metric:
    """The percentage of items of which something holds, among those for which it is not None."""
    details = {"extremes": lambda _: ((0, 1), (1, 1)), **details}
    return Metric(name, label, _one_value(holds), **details)


def mean(name: str, label: str, value: Callable[[Any], float | None], **details: Any) -> Metric:
    lowest, highest = details.get("bounds", Metric.bounds)
    details = {"kind": "mean", "extremes": lambda _: ((lowest, 1), (highest, 1)), **details}
    return Metric(name, label, _one_value(value), ratio, **details)


def quantile(
    name: str,
    label: str,
    values: Callable[[Any], Tally],
    level: float,
    missing: Callable[[Any], int] = lambda _: 1,
    **details: Any,
) -> Metric:
    """Define a quantile. Each value that an item gives is kept, and `combine` gets them all.

    `missing` is the most values that an item in doubt can lack.
    """

    def extremes(outcome: Outcome) -> tuple[Tally, Tally]:
        given, count = values(outcome), missing(outcome)
        return [*given, *[-np.inf] * count], [*given, *[np.inf] * count]

    def combine(kept: Numbers) -> Numbers:
        below, above = (np.quantile(kept, level, method=side) for side in ("lower", "higher"))
        if np.isinf(below) or np.isinf(above):
            return np.asarray(np.inf)
        # Interpolation multiplies by the neighbours, and an infinite one would spoil it even at no weight.
        return np.asarray(np.quantile(kept.clip(below, above), level))

    details = {"kind": "quantile", "bounds": (-np.inf, np.inf), "decimals": 2, **details}
    return Metric(name, label, values, combine, extremes=extremes, level=level, **details)


def _one_value(value: Callable[[Any], float | None]) -> Callable[[Any], Tally | None]:
    return lambda outcome: None if (found := value(outcome)) is None else (found, 1)
