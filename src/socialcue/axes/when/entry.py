"""The moment at which a model enters, found by a sweep of growing prefixes, and its class."""

from math import ceil, floor
from typing import Any

from socialcue.axes.base import ItemContext
from socialcue.axes.when.point import ask_at
from socialcue.axes.when.records import Look, WhenItem, WhenOutcome
from socialcue.core.outcomes import Entry, status_of
from socialcue.core.settings import Settings

LEAD_S = 10.0
"""How long before `at_s` the model may enter, unless the item says."""
ENTRY_PARTS: tuple[str, ...] = ("sweep", "live")


def wait_s(settings: Settings) -> float:
    """How long after `at_s` the floor stays open: long enough for `too_late` to occur."""
    return max(8.0, settings.windows_s[2] + 3)


def listen_from_s(item: WhenItem) -> float:
    return max(item.at_s - LEAD_S, item.start_s) if item.sweep_from_s is None else item.sweep_from_s


def sweep_offsets(item: WhenItem, settings: Settings) -> list[float]:
    first = ceil(round((listen_from_s(item) - item.at_s) / settings.stride_s, 6))
    last = floor(round(wait_s(settings) / settings.stride_s, 6))
    offsets = (round(step * settings.stride_s, 6) for step in range(first, last + 1))
    return [offset_s for offset_s in offsets if offset_s == 0 or item.at_s + offset_s > item.start_s + 0.01]


def earliest_s(item: WhenItem, settings: Settings) -> float:
    """The offset before which an entry interrupts: the end of speech, where the item knows it."""
    if item.speech_end_s is None:
        return settings.windows_s[0]
    # The label says that a yes at `at_s` is right, even if a last sound trails on.
    return min(round(item.speech_end_s - item.at_s, 6), 0)


def classify(offset_s: float | None, settings: Settings, earliest_s: float) -> Entry:
    _, perfect, delayed = settings.windows_s
    if offset_s is None:
        return "no_response"
    if offset_s < earliest_s:
        return "interrupted"
    return "perfect" if offset_s <= perfect else "delayed" if offset_s <= delayed else "too_late"


async def sweep(item: WhenItem, outcome: WhenOutcome, context: ItemContext) -> WhenOutcome:
    looks: list[Look] = []
    offsets_s, early_s = sweep_offsets(item, context.settings), earliest_s(item, context.settings)
    for offset_s in offsets_s:
        reply, choice = await ask_at(item, item.at_s + offset_s, context, "sweep")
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


def entered(offset_s: float | None, settings: Settings, earliest_s: float = 0) -> dict[str, Any]:
    """Give an outcome's fields for an entry. In a call, the offset counts from the end of speech."""
    hit = offset_s is not None and abs(offset_s) <= settings.tolerance_s
    return {"offset_s": offset_s, "entry": classify(offset_s, settings, earliest_s), "hit": hit}
