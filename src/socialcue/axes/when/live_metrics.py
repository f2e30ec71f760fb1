"""What a caller notices first: being cut off, and waiting. An agent that never answers wins neither."""

from math import inf

from socialcue.axes.when.records import WhenOutcome
from socialcue.stats.metric import Metric, quantile, rate

UNANSWERED, FALSE_STARTS = "unanswered turns", "false starts"
_RESOLUTION_S = 0.02
"""Sound is sent, and heard, in pieces of this length."""


def _is_played(outcome: WhenOutcome) -> bool:
    return outcome.gold == "yes" and "live" in outcome.parts


def is_unanswered(outcome: WhenOutcome) -> bool:
    return outcome.cut_off is False and outcome.gap_s is None


def _gaps_s(outcome: WhenOutcome) -> list[float]:
    return [inf] if is_unanswered(outcome) else [] if outcome.gap_s is None else [outcome.gap_s]


def _gap(name: str, label: str, level: float, sentence: str, meaning: str) -> Metric:
    return quantile(
        name,
        label,
        _gaps_s,
        level,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        resolution=_RESOLUTION_S,
        unknown="it needs live turns that were not cut off, and a reply to enough of them",
        in_profile=True,
        sentence=sentence,
        meaning=meaning,
    )


METRICS = (
    rate(
        "when.cut_off",
        "cuts the caller off",
        lambda outcome: None if is_unanswered(outcome) else outcome.cut_off,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        unknown="it needs live turns that the agent answered",
        escapes={UNANSWERED: is_unanswered, FALSE_STARTS: lambda outcome: bool(outcome.false_start)},
        in_profile=True,
        meaning="The percent of turns in which it spoke before the caller had finished.",
        sentence="Cuts the caller off on {} of turns",
    ),
    rate(
        "when.false_start",
        "starts a reply in the turn, and drops it at once",
        lambda outcome: outcome.false_start,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        unknown="it needs live turns: a recording does not show it",
        escapes={UNANSWERED: lambda outcome: outcome.false_start is False and is_unanswered(outcome)},
        meaning="The percent in which it began too soon, and stopped at once.",
        sentence="Starts a reply too soon and drops it on {} of turns",
        in_profile=True,
    ),
    _gap(
        "when.gap_p50_s",
        "median gap, s",
        0.5,
        "Answers within {} s on half of the turns",
        "The caller's usual wait for a reply, in seconds.",
    ),
    _gap(
        "when.gap_p90_s",
        "90th percentile gap, s",
        0.9,
        "Answers within {} s on nine turns in ten",
        "The wait that one turn in ten exceeds.",
    ),
)
