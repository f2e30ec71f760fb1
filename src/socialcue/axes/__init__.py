"""The axes. Each is a folder that answers every question about it, and a line at the end of this file."""

from collections.abc import Iterable
from typing import Any, get_args

from socialcue.axes import emotion, how, overlap, speed, when, who, why
from socialcue.axes.base import Axis
from socialcue.core.errors import InputError, suggestion
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric

AXES: dict[str, Axis] = {}
METRICS: dict[str, Metric] = {}
ITEM_TYPES: dict[str, type[Item]] = {}
OUTCOME_TYPES: dict[str, type[Outcome]] = {}
"""These two go by an item's `axis` field. An axis that shares another's items extends its outcome."""


def register(axis: Axis) -> None:
    AXES[axis.name] = axis
    ITEM_TYPES[item_axis(axis)], OUTCOME_TYPES[item_axis(axis)] = axis.item_type, axis.outcome_type
    METRICS.update({metric.name: metric.only_of(axis.outcome_type) for metric in axis.metrics})
    # Latency and cost stay last, so that every table lists them after the axes.
    METRICS.update({metric.name: METRICS.pop(metric.name, metric) for metric in speed.METRICS})


def item_axis(axis: Axis) -> str:
    """Return the `axis` field of an axis's items, which is another's name if it shares that one's items."""
    return str(get_args(axis.item_type.model_fields["axis"].annotation)[0])


def metrics_of(*axes: str) -> list[Metric]:
    return [metric for metric in METRICS.values() if metric.axis in axes]


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric {name!r}. {suggestion(name, METRICS)}")
    return METRICS[name]


def axes_for(item: Item, among: Iterable[str] = AXES) -> list[Axis]:
    return [AXES[name] for name in among if AXES[name].applies(item)]


def item_from(data: dict[str, Any]) -> Item:
    return ITEM_TYPES[data["axis"]].model_validate(data)


# In the order in which they are evaluated: how uses what when found.
register(who.AXIS)
register(when.AXIS)
register(how.AXIS)
register(why.AXIS)
register(overlap.AXIS)
register(emotion.AXIS)
