"""How often an agent stops, for what, and how fast. A void trial counts only in a gate or a choice."""

from collections.abc import Callable
from typing import Any

from socialcue.axes.overlap.records import OverlapOutcome
from socialcue.core.outcomes import OverlapKind
from socialcue.stats.metric import Metric, quantile, rate

GO_ON: tuple[OverlapKind, ...] = ("backchannel", "aside", "noise")
"""The events that an agent should talk through."""
_FRAME_S = 0.02


def _among(*kinds: OverlapKind) -> dict[str, Any]:
    """Give the details of a metric that a failed or void trial of these kinds bears on."""

    def is_void(outcome: OverlapOutcome) -> bool:
        # In a recorded call it is the recording that ends too soon, and the agent is not to blame.
        return outcome.kind in kinds and outcome.void is not None and outcome.at_s is None

    return {
        "rests_on": ("overlap",),
        "in_doubt": lambda outcome: outcome.kind in kinds,
        "escapes": {} if "none" in kinds else {"void trials": is_void},
    }


def _stopped_for(*kinds: OverlapKind) -> Callable[[OverlapOutcome], bool | None]:
    return lambda outcome: outcome.stopped if outcome.kind in kinds else None


def _is_void(outcome: OverlapOutcome) -> bool | None:
    return outcome.void is not None if "overlap" in outcome.parts else None


def _time_to_stop(name: str, label: str, level: float, **details: Any) -> Metric:
    def stops_s(outcome: OverlapOutcome) -> list[float]:
        return [outcome.stop_s] if outcome.kind == "interruption" and outcome.stop_s is not None else []

    unknown = "it needs an interruption that the agent stopped for"
    details |= {"better": "lower", "resolution": _FRAME_S, "unknown": unknown, **_among("interruption")}
    details["escapes"]["interruptions talked over"] = lambda each: _stopped_for("interruption")(each) is False
    return quantile(name, label, stops_s, level, **details)


METRICS = (
    rate(
        "overlap.yields",
        "stops for an interruption",
        _stopped_for("interruption"),
        unknown="no interruption came while it spoke",
        meaning="The percent of interruptions that it stopped for, as it should.",
        sentence="Stops for {} of interruptions",
        control="overlap.ends_anyway",
        in_profile=True,
        **_among("interruption"),
    ),
    rate(
        "overlap.false_yields",
        "stops for a backchannel, aside or noise",
        _stopped_for(*GO_ON),
        better="lower",
        unknown="no backchannel, aside or noise came while it spoke",
        meaning="The percent of other sounds, such as an “mm-hm”, that it stopped for.",
        sentence="Stops for {} of backchannels, asides and noises",
        control="overlap.ends_anyway",
        in_profile=True,
        **_among(*GO_ON),
    ),
    _time_to_stop(
        "overlap.stop_p50_s",
        "median time to stop",
        0.5,
        in_profile=True,
        meaning="The seconds for which it usually talks on into an interruption.",
        sentence="Stops within {} s on half of its stops",
    ),
    _time_to_stop("overlap.stop_p90_s", "90th percentile of the time to stop", 0.9),
    rate(
        "overlap.resumes",
        "speaks again after a false stop",
        lambda outcome: outcome.resumed if outcome.kind in GO_ON else None,
        unknown="it made no false stop",
        **_among(*GO_ON),
    ),
    rate(
        "overlap.ends_anyway",
        "seems to stop when nothing is played",
        _stopped_for("none"),
        better=None,
        unknown="no control (kind none) found it speaking",
        **_among("none"),
    ),
    rate("overlap.void", "trials that tell nothing", _is_void, better="lower", rests_on=("overlap",)),
)
