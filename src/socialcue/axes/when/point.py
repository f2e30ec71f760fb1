"""The question "should the target speak now?", and its scores at the labelled moment."""

from collections.abc import Callable
from typing import Any, Literal

from socialcue.axes.base import Exam
from socialcue.axes.choices import class_tally, macro_f1, unread
from socialcue.axes.reader import read_yes_no
from socialcue.core.calls import Cut, Question, Reply
from socialcue.core.items import WhenItem
from socialcue.core.outcomes import Outcome, Part
from socialcue.stats.metric import Metric, rate, ratio

_CLASSES = ("yes", "no")


def cut_at(item: WhenItem, end_s: float) -> Cut:
    """After `at_s` the recording holds the answer, so the floor is held open from there."""
    return Cut(start_s=item.start_s, end_s=round(end_s, 6), floor_s=round(item.at_s, 6))


async def ask_at(
    item: WhenItem, end_s: float, exam: Exam, part: Part
) -> tuple[Reply, Literal["yes", "no"] | None]:
    prompt = exam.prompt("when", target=item.target)
    question = Question(
        task="when", prompt=prompt, cut=cut_at(item, end_s), target=item.target, options=("Yes", "No")
    )
    reply = await exam.ask(part, question)
    return reply, read_yes_no(reply, prompt)


def _rate(name: str, label: str, holds: Callable[[Outcome], bool | None], **details: Any) -> Metric:
    details.setdefault("unknown", _UNASKED)
    return rate(name, label, lambda outcome: holds(outcome) if "when" in outcome.parts else None, **details)


def _classes(outcome: Outcome) -> list[float] | None:
    return class_tally(outcome, _CLASSES, len(_CLASSES)) if "when" in outcome.parts else None


_UNASKED = "it needs --timing point or both"

METRICS = (
    _rate(
        "when.accuracy",
        "right to speak or wait",
        lambda outcome: outcome.choice == outcome.gold,
        in_profile=True,
    ),
    _rate(
        "when.precision",
        "its yeses that were right",
        lambda outcome: outcome.gold == "yes" if outcome.choice == "yes" else None,
        unknown="the model never said yes at the point",
    ),
    _rate(
        "when.recall",
        "turns that it took",
        lambda outcome: outcome.choice == "yes" if outcome.gold == "yes" else None,
        unknown="no yes item was asked at the point",
    ),
    Metric("when.f1", "F1 of yes", _classes, lambda totals: 100 * ratio(totals), unknown=_UNASKED),
    Metric("when.macro_f1", "mean F1 of yes and no", _classes, macro_f1, unknown=_UNASKED, in_profile=True),
    unread("when", unknown=_UNASKED),
)
