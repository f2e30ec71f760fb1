"""Complete the suites that `stage` wrote before its items said where their turns start and end."""

from socialcue.axes.when.records import WhenItem
from socialcue.core.items import Item
from socialcue.suites.suite import Suite

# What those releases wrote, which stays so whatever `stage` does today.
_STAGED_NOTE = "Drawn scenes with synthetic speech"
_SWEPT_FROM_S, _ASKED_AFTER_S = 1.0, 0.3


def with_staged_turns(suite: Suite) -> Suite:
    """Give a staged suite's yes items their whole turns. A live call would start a second into each."""
    if not suite.notes.get("all", "").startswith(_STAGED_NOTE):
        return suite
    return suite.replace(items=tuple(map(_with_turn, suite.items)))


def _with_turn(item: Item) -> Item:
    if not (isinstance(item, WhenItem) and item.should_speak and item.sweep_from_s):
        return item
    start_s, end_s = max(item.sweep_from_s - _SWEPT_FROM_S, item.start_s), item.at_s - _ASKED_AFTER_S
    if item.turn_start_s is not None or item.speech_end_s is not None or end_s <= start_s:
        return item
    return item.replace(turn_start_s=round(start_s, 2), speech_end_s=round(end_s, 2))
