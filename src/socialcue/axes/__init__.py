"""The axes: what each asks, how it reads the reply and how it scores. A new one is a line in `AXES`."""

from socialcue.axes import calls, how, when, who, why
from socialcue.core.errors import InputError, suggestion
from socialcue.stats.metric import Metric

# In the order in which they are evaluated: how uses what when found.
AXES = {axis.name: axis for axis in (who.AXIS, when.AXIS, how.AXIS, why.AXIS)}

METRICS = {metric.name: metric for axis in AXES.values() for metric in axis.metrics} | {
    metric.name: metric for metric in calls.METRICS
}


def metric_named(name: str) -> Metric:
    if name not in METRICS:
        raise InputError(f"There is no metric {name!r}. {suggestion(name, METRICS)}")
    return METRICS[name]
