"""A metric is what each item adds to some totals, and a formula over those totals.

Intervals, slices, baselines and comparisons then cost only additions.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from socialcue.core.outcomes import Outcome

Numbers = NDArray[np.float64]


def divide(above: Numbers, below: Numbers, empty: float = np.nan) -> Numbers:
    quotient: Numbers = np.divide(above, below, out=np.full(np.shape(below), empty, float), where=below != 0)
    return quotient


def ratio(totals: Numbers) -> Numbers:
    return divide(totals[..., 0], totals[..., 1])


def percent(totals: Numbers) -> Numbers:
    return 100 * ratio(totals)


@dataclass(frozen=True)
class Metric:
    name: str
    label: str
    """What it measures, in a few plain words."""
    tally: Callable[[Outcome], Sequence[float] | None]
    """What one item adds to the totals. None if the item does not count."""
    combine: Callable[[Numbers], Numbers] = percent
    """From totals, along the last axis, to the value. NaN where it cannot be known."""
    kind: Literal["rate", "mean", "total", "quantile"] = "rate"
    """A rate lies between 0 and 100 and gets Wilson's interval. The last two kinds get none."""
    bounds: tuple[float, float] = (0, 100)
    better: Literal["higher", "lower"] | None = "higher"
    unknown: str = "no item of this kind was asked"
    """Why the value can be null."""
    decimals: int = 1
    in_profile: bool = False
    """Whether the short profile shows it."""

    @property
    def has_baseline(self) -> bool:
        """Never speaking is never early, so only a score that must be earned gets a trivial one."""
        return self.better == "higher" and self.kind in ("rate", "mean")


def rate(name: str, label: str, holds: Callable[[Outcome], bool | None], **details: Any) -> Metric:
    """The percentage of items of which something holds, among those for which it is not None."""
    return Metric(name, label, _one_value(holds), **details)


def mean(name: str, label: str, value: Callable[[Outcome], float | None], **details: Any) -> Metric:
    return Metric(name, label, _one_value(value), ratio, "mean", **details)


def quantile(
    name: str, label: str, values: Callable[[Outcome], Sequence[float]], level: float, **details: Any
) -> Metric:
    """Each value that an item gives is kept, and `combine` gets them all instead of totals."""
    details = {"bounds": (-np.inf, np.inf), "decimals": 2, **details}
    return Metric(
        name, label, values, lambda kept: np.asarray(np.quantile(kept, level)), "quantile", **details
    )


def _one_value(value: Callable[[Outcome], float | None]) -> Callable[[Outcome], Sequence[float] | None]:
    return lambda outcome: None if (found := value(outcome)) is None else (found, 1)
