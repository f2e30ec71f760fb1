"""The how axis's metrics: means of the judges' scores, over every turn or over those that the model took."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from socialcue.axes.choices import on_strict_choices
from socialcue.axes.how.judges import JudgedPart
from socialcue.axes.how.records import HowOutcome
from socialcue.axes.when.metrics import UNANSWERED
from socialcue.axes.when.records import ENTRY_PARTS
from socialcue.core.outcomes import lacks
from socialcue.stats.metric import Metric, Numbers, Tally, divide, mean, rate, ratio


def _covered(outcome: HowOutcome) -> bool | None:
    """Whether the model both chose to speak and had something to say."""
    if not (outcome.has_reference and "when" in outcome.parts):
        return None
    return outcome.choice == "yes" and outcome.replied


def _may_be_covered(outcome: HowOutcome) -> bool:
    took_the_turn = outcome.choice == "yes" or lacks(outcome, "when")
    return _covered(outcome) is not None and took_the_turn and outcome.parts.get("how") != "unread"


def _covered_in_doubt(score: str, outcome: HowOutcome) -> bool:
    may_yet_count = lacks(outcome, "when") and getattr(outcome, score) is not None
    return _may_be_covered(outcome) and (score in outcome.missing_scores or may_yet_count)


def _over_gold(name: str, label: str, score: str, **details: Any) -> Metric:
    def is_unasked(outcome: HowOutcome) -> bool:
        is_due = outcome.has_reference and not outcome.no_judge
        return is_due and outcome.parts.get("how", "pending") == "pending"

    def tally(outcome: HowOutcome) -> Tally | None:
        if is_unasked(outcome):
            return (0, 0, 1)
        return None if (given := getattr(outcome, score)) is None else (given, 1, 0)

    return Metric(
        name,
        label,
        tally,
        _unless_unasked,
        extremes=lambda _: ((0, 1, 0), (100, 1, 0)),
        rests_on=("how", "judges"),
        in_doubt=lambda outcome: score in outcome.missing_scores and not is_unasked(outcome),
        kind="mean",
        is_judged=True,
        **details,
    )


def _over_covered(name: str, label: str, score: str, **details: Any) -> Metric:
    return mean(
        name,
        label,
        lambda outcome: getattr(outcome, score) if _covered(outcome) else None,
        rests_on=("when", "how", "judges"),
        in_doubt=partial(_covered_in_doubt, score),
        escapes={
            "turns that it let pass": lambda outcome: not outcome.no_judge and _covered(outcome) is False
        },
        is_judged=True,
        **details,
    )


def _over_judged(name: str, label: str, score: str, part: JudgedPart, unknown: str, **details: Any) -> Metric:
    return mean(
        name,
        label,
        lambda outcome: getattr(outcome, score),
        rests_on=_judged_parts(part),
        in_doubt=lambda outcome: score in outcome.missing_scores,
        unknown=unknown,
        in_profile=True,
        is_judged=True,
        **details,
    )


def mean_of_judge(judge: str, parts: Sequence[str]) -> Metric:
    """Make the mean of one judge's scores, in a run with these parts."""
    part: JudgedPart = "how" if "how" in parts else "how_entry"

    def score(outcome: HowOutcome) -> float | None:
        own = (each for each in outcome.verdicts if (each.judge, each.part) == (judge, part))
        return next((each.score for each in own if each.aspect == "overall"), None)

    return mean(
        judge,
        judge,
        score,
        rests_on=_judged_parts(part),
        in_doubt=lambda outcome: outcome.has_reference and score(outcome) is None,
    ).only_of(HowOutcome)


def _judged_parts(part: JudgedPart) -> tuple[str, ...]:
    """The questions behind a reply's score."""
    return (part, "judges") if part == "how" else (*ENTRY_PARTS, part, "judges")


def _unless_unasked(totals: Numbers) -> Numbers:
    return np.where(totals[..., 2] > 0, np.nan, ratio(totals))


def _joint_tally(outcome: HowOutcome) -> tuple[float, ...] | None:
    if outcome.no_judge or (covered := _covered(outcome)) is None:
        return None
    scored = covered and outcome.score is not None
    return ((outcome.score or 0) * scored, scored, covered, 1)


def _joint(totals: Numbers) -> Numbers:
    return np.where(totals[..., 2] > 0, ratio(totals) * divide(totals[..., 2], totals[..., 3]), 0.0)


_NO_JUDGE = "it needs a judge (--judge MODEL, with run or score)"
_NO_ASPECTS = f"{_NO_JUDGE}, --aspects, and a model that can be asked for a reply"
_NO_FAMILY = f"{_NO_JUDGE} outside the model's family"
_SELF_SELECTED = (
    "it is a mean over the turns that each model chose to take, so a model that takes only easy ones gains. "
    "q_gold and joint count every turn"
)

_AS_WE_READ = (
    _over_gold(
        "how.q_gold",
        "reply score, every turn",
        "score",
        unknown=f"{_NO_JUDGE}, and a reply asked for on every turn",
        in_profile=True,
        sentence="Its replies score {} of 100",
    ),
    _over_covered(
        "how.q_ens",
        "reply score, turns it took",
        "score",
        unknown=f"{_NO_JUDGE}, and a turn that the model took at the point",
        in_profile=True,
        in_overview=True,
        why_unranked=_SELF_SELECTED,
    ),
    _over_judged(
        "how.q_entry",
        "reply score at its own entry",
        "entry_score",
        "how_entry",
        f"{_NO_JUDGE}, and a reply at an entry, in a sweep or live",
        escapes={
            UNANSWERED: lambda each: each.has_reference and not each.no_judge and each.entry == "no_response"
        },
        sentence="At its own entry, its replies score {} of 100",
    ),
    rate(
        "how.coverage",
        "turns taken with a reply",
        _covered,
        rests_on=("when", "how"),
        in_doubt=_may_be_covered,
        unknown="it needs the when axis at a point",
        in_profile=True,
        in_overview=True,
    ),
    Metric(
        "how.joint",
        "score times coverage",
        _joint_tally,
        _joint,
        extremes=lambda _: ((0, 1, 1, 1), (100, 1, 1, 1)),
        rests_on=("when", "how", "judges"),
        in_doubt=partial(_covered_in_doubt, "score"),
        kind="mean",
        unknown=f"{_NO_JUDGE}, and the when axis at a point",
        in_profile=True,
        in_overview=True,
        is_judged=True,
        # Its two factors are watched already, and one more test would weaken the others.
        is_watched=False,
        sentence="Its replies score {} of 100, counting a turn that it let pass as 0",
    ),
    _over_judged("how.relevance", "on topic", "relevance", "how", _NO_ASPECTS),
    _over_judged("how.social_fit", "socially fitting", "social_fit", "how", _NO_ASPECTS),
    _over_gold(
        "how.q_gold_no_family",
        "q_gold without its own family's judges",
        "score_no_family",
        unknown=f"{_NO_FAMILY}, on every turn",
    ),
    _over_covered(
        "how.q_ens_no_family",
        "q_ens without its own family's judges",
        "score_no_family",
        unknown=_NO_FAMILY,
        why_unranked=_SELF_SELECTED,
    ),
    mean(
        "how.similarity",
        "likeness to the real reply",
        lambda outcome: outcome.similarity,
        rests_on=("how", "live"),
        in_doubt=lambda outcome: "similarity" in outcome.missing_scores,
        # With no better direction it gets no leader, no baseline and no test for a regression.
        better=None,
        meaning="How near its words are to the real reply's. A diagnostic: it cannot tell apt from rude.",
        unknown="it needs --judge similarity, and the text of a reply",
        in_profile=True,
    ),
)
_OF_TURNS_TAKEN = ("how.q_ens", "how.coverage", "how.joint")

METRICS = (*_AS_WE_READ, *(on_strict_choices(each) for each in _AS_WE_READ if each.name in _OF_TURNS_TAKEN))
