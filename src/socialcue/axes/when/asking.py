"""Ask a model whether to speak now: at the labelled moment, and on ever longer clips until it says yes."""

from math import ceil, floor
from typing import Literal

from socialcue.axes.parts import Asking, ItemContext
from socialcue.axes.reader import read_strictly, read_yes_no
from socialcue.axes.when.entry import earliest_s, entered, listen_from_s, wait_s
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core.outcomes import Look, status_of
from socialcue.core.questions import Question, Reply
from socialcue.core.settings import Settings

_PARTS = {"point": ("when",), "sweep": ("sweep",), "both": ("when", "sweep")}
_BARE_LABELS = {"A": "yes", "YES": "yes", "B": "no", "NO": "no"}


async def _ask(item: WhenItem, outcome: WhenOutcome, context: ItemContext) -> WhenOutcome:
    outcome = outcome.replace(gold=item.label)
    if context.plans("when"):
        reply, choice = await _ask_at(item, item.at_s, context, "when")
        status, strict_choice = status_of(reply, choice is not None), read_strictly(reply, _BARE_LABELS)
        outcome = outcome.with_part("when", status, choice=choice, strict_choice=strict_choice)
    is_swept = context.plans("sweep") and _may_be_swept(item, context.settings)
    return await _sweep(item, outcome, context) if is_swept else outcome


def _may_be_swept(item: WhenItem, settings: Settings) -> bool:
    """A conversation's turns are point questions, unless the run is for sweeps alone."""
    return item.should_speak and (not item.conversation or settings.timing == "sweep")


async def _ask_at(
    item: WhenItem, end_s: float, context: ItemContext, part: str
) -> tuple[Reply, Literal["yes", "no"] | None]:
    prompt = context.prompt("when", target=item.target)
    question = Question(
        task="when", prompt=prompt, cut=item.cut_at(end_s), target=item.target, options=("Yes", "No")
    )
    reply = await context.ask(part, question)
    return reply, read_yes_no(reply, prompt)


async def _sweep(item: WhenItem, outcome: WhenOutcome, context: ItemContext) -> WhenOutcome:
    looks: list[Look] = []
    offsets_s, early_s = _sweep_offsets(item, context.settings), earliest_s(item, context.settings)
    for offset_s in offsets_s:
        reply, choice = await _ask_at(item, item.at_s + offset_s, context, "sweep")
        if not reply.arrived:
            return outcome.with_part(
                "sweep",
                status_of(reply, False),
                looks=tuple(looks),
                missing_looks=tuple(offsets_s[len(looks) :]),
                early_looks=sum(each < early_s for each in offsets_s),
            )
        looks.append(Look(offset_s=offset_s, choice=choice))
        if choice == "yes":
            break
    return outcome.with_part(
        "sweep",
        "answered" if all(look.choice for look in looks) else "unread",
        looks=tuple(looks),
        early_looks=sum(look.offset_s < early_s for look in looks),
        **entered(looks[-1].offset_s if looks[-1].choice == "yes" else None, context.settings, early_s),
    )


def _sweep_offsets(item: WhenItem, settings: Settings) -> list[float]:
    first = ceil(round((listen_from_s(item) - item.at_s) / settings.stride_s, 6))
    last = floor(round(wait_s(settings) / settings.stride_s, 6))
    offsets = (round(step * settings.stride_s, 6) for step in range(first, last + 1))
    return [offset_s for offset_s in offsets if offset_s == 0 or item.at_s + offset_s > item.start_s + 0.01]


def _clip_ends_s(item: WhenItem, settings: Settings) -> list[float]:
    is_swept = _may_be_swept(item, settings) and settings.timing != "point"
    return [item.at_s + offset_s for offset_s in _sweep_offsets(item, settings)] if is_swept else []


ASKING = Asking(_ask, lambda settings: _PARTS[settings.timing], _clip_ends_s)
