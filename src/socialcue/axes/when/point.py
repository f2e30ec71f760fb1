"""The question "should the target speak now?", and its scores at the labelled moment."""

from collections.abc import Callable
from typing import Any, Literal

from socialcue.axes.base import ItemContext
from socialcue.axes.choices import UNREAD, macro_f1, over_classes, unread
from socialcue.axes.reader import read_yes_no
from socialcue.axes.when.records import WhenItem
from socialcue.core.calls import Question, Reply
from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, Numbers, rate, ratio

_CLASSES = ("yes", "no")


async def ask_at(
    item: WhenItem, end_s: float, context: ItemContext, part: str
) -> tuple[Reply, Literal["yes", "no"] | None]:
    prompt = context.prompt("when", target=item.target)
    question = Question(
        task="when", prompt=prompt, cut=item.cut_at(end_s), target=item.target, options=("Yes", "No")
    )
    reply = await context.ask(part, question)
    return reply, read_yes_no(reply, prompt)


def _rate(name: str, label: str, holds: Callable[[Outcome], bool | None], **details: Any) -> Metric:
    details = {"unknown": _UNASKED, "rests_on": ("when",), **details}
    return rate(name, label, lambda outcome: holds(outcome) if "when" in outcome.parts else None, **details)


def _f1(name: str, label: str, combine: Callable[[Numbers], Numbers], **details: Any) -> Metric:
    return over_classes(name, label, combine, "when", _CLASSES, unknown=_UNASKED, **details)


_UNASKED = "it needs --timing point or both"

METRICS = (
    _rate(
        "when.accuracy",
        "right to speak or wait",
        lambda outcome: outcome.choice == outcome.gold,
        in_profile=True,
        sentence="Is right about whether to speak at {} of moments",
    ),
    _rate(
        "when.precision",
        "its yeses that were right",
        lambda outcome: outcome.gold == "yes" if outcome.choice == "yes" else None,
        in_doubt=lambda _: True,
        extremes=lambda outcome: ((), (1, 1)) if outcome.gold == "yes" else ((0, 1), ()),
        escapes={UNREAD: lambda outcome: outcome.gold == "no" and outcome.parts.get("when") == "unread"},
        unknown="the model never said yes at the point",
    ),
    _rate(
        "when.recall",
        "turns that it took",
        lambda outcome: outcome.choice == "yes" if outcome.gold == "yes" else None,
        unknown="no yes item was asked at the point",
    ),
    _f1("when.f1", "F1 of yes", lambda totals: 100 * ratio(totals)),
    _f1("when.macro_f1", "mean F1 of yes and no", macro_f1, in_profile=True),
    unread("when", unknown=_UNASKED),
)
