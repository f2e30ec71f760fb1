"""Latency and cost. They are measured beside every axis, and are none themselves."""

from math import inf, nan

import numpy as np

from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, quantile


def _latencies(outcome: Outcome) -> list[float]:
    return [reply.latency_s for reply in outcome.replies if reply.latency_s is not None]


def _cost(outcome: Outcome) -> tuple[float, int] | None:
    costs = [reply.usage.cost_usd for reply in outcome.replies if reply.arrived]
    return (sum(cost or 0 for cost in costs), costs.count(None)) if costs else None


_UNTIMED = "no call was timed"

METRICS = (
    quantile("call.latency_p50_s", "median latency, s", _latencies, 0.5, better="lower", unknown=_UNTIMED),
    quantile(
        "call.latency_p95_s", "95th percentile latency, s", _latencies, 0.95, better="lower", unknown=_UNTIMED
    ),
    Metric(
        "call.cost_usd",
        "cost of the model's calls, $",
        _cost,
        lambda totals: np.where(totals[..., 1] > 0, nan, totals[..., 0]),
        kind="total",
        bounds=(0, inf),
        better="lower",
        unknown="the price or the token count is unknown; --price gives your own rates",
        decimals=4,
    ),
)
