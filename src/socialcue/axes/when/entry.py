"""The window in which a model or an agent may enter, and the class of the moment at which it does."""

from typing import Any

from socialcue.axes.when.records import WhenItem
from socialcue.core.outcomes import Entry
from socialcue.core.settings import Settings

LEAD_S = 10.0
"""How long before `at_s` the model may enter, unless the item says."""


def wait_s(settings: Settings) -> float:
    """How long after `at_s` the floor stays open: long enough for `too_late` to occur."""
    return max(8.0, settings.windows_s[2] + 3)


def listen_from_s(item: WhenItem) -> float:
    return max(item.at_s - LEAD_S, item.start_s) if item.sweep_from_s is None else item.sweep_from_s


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


def entered(offset_s: float | None, settings: Settings, earliest_s: float = 0) -> dict[str, Any]:
    """Give an outcome's fields for an entry. In a call, the offset counts from the end of speech."""
    hit = offset_s is not None and abs(offset_s) <= settings.tolerance_s
    return {"offset_s": offset_s, "entry": classify(offset_s, settings, earliest_s), "hit": hit}
