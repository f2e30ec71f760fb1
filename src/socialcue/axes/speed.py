"""Latency and cost. They are measured beside every axis, and are none themselves."""

from math import inf, nan
from typing import Any

import numpy as np

from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, quantile

_OF_EVERY_CALL: dict[str, Any] = {"in_doubt": lambda _: True, "better": "lower"}


def _latencies(outcome: Outcome) -> list[float]:
    return [reply.latency_s for reply in outcome.replies if reply.arrived and reply.latency_s is not None]


def _latency(name: str, label: str, level: float) -> Metric:
    return quantile(
        name,
        label,
        _latencies,
        level,
        lambda outcome: outcome.count_missing_responses(),
        unknown="no call was timed",
        **_OF_EVERY_CALL,
    )


def _cost(outcome: Outcome) -> tuple[float, int] | None:
    costs = [reply.usage.cost_usd for reply in outcome.replies if reply.is_billed]
    return (sum(cost or 0 for cost in costs), costs.count(None)) if costs else None


METRICS = (
    _latency("call.latency_p50_s", "median latency, s", 0.5),
    _latency("call.latency_p95_s", "95th percentile latency, s", 0.95),
    Metric(
        "call.cost_usd",
        "cost of the model's calls, $",
        _cost,
        lambda totals: np.where(totals[..., 1] > 0, nan, totals[..., 0]),
        extremes=lambda outcome: (_cost(outcome) or (0, 0), (inf, 0)),
        kind="total",
        bounds=(0, inf),
        unknown="the price or the token count is unknown; --price gives your own rates",
        decimals=4,
        **_OF_EVERY_CALL,
    ),
)
