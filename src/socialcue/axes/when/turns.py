"""Group when items into the caller's turns, and those into conversations."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from socialcue.axes.when.entry import listen_from_s
from socialcue.axes.when.records import WhenItem
from socialcue.core.items import TURN, Item
from socialcue.core.settings import Settings
from socialcue.core.timeline import Span

_RUN_UP_S = 1.0
"""An agent must have heard this much before a pause, for its silence there to mean anything."""


class Turn(NamedTuple):
    item: WhenItem
    """The item whose stretch of its recording is played."""
    readers: Sequence[WhenItem]
    """That item, and the no items that lie in its turn."""


def turn_of(item: WhenItem, settings: Settings) -> Span:
    """Return the stretch of its recording that is played for an item."""
    start_s = listen_from_s(item) if item.turn_start_s is None else item.turn_start_s
    if item.speech_end_s is not None:
        return min(start_s, item.speech_end_s), item.speech_end_s
    if item.should_speak:
        return start_s, item.at_s
    return start_s, max(item.turn_end_s or item.end_s or item.at_s + settings.windows_s[1], item.at_s)


def turns_among(items: Sequence[WhenItem], settings: Settings) -> list[Turn]:
    """List the turns that must be played for these items, in their order."""
    readers: dict[str, list[WhenItem]] = defaultdict(list)
    for item in items:
        readers[item.id if item.should_speak else _player(item, items, settings).id].append(item)
    return [Turn(item, readers[item.id]) for item in items if item.id in readers]


def conversations_in(items: Iterable[Item]) -> list[list[WhenItem]]:
    found: dict[str, list[WhenItem]] = defaultdict(list)
    for item in items:
        if isinstance(item, WhenItem) and item.conversation:
            found[item.conversation].append(item)
    return list(found.values())


def with_turn_tags(items: Sequence[Item]) -> tuple[Item, ...]:
    """Tag each item of a conversation with its turn's number. A pause has the number of its turn."""
    numbers = {
        item.id: str(number)
        for members in conversations_in(items)
        for number, turn in enumerate(turns_among(members, Settings()), 1)
        for item in turn.readers
    }
    return tuple(
        item.replace(tags=item.tags | {TURN: numbers[item.id]}) if item.id in numbers else item
        for item in items
    )


def _player(item: WhenItem, others: Sequence[WhenItem], settings: Settings) -> WhenItem:
    """Find the yes item whose turn holds this no item, or else the first no item with the same turn."""
    turn = turn_of(item, settings)
    alike = [each for each in others if (each.media, each.channel) == (item.media, item.channel)]
    for each in alike:
        start_s, end_s = turn_of(each, settings)
        if each.should_speak and start_s <= max(turn[0], item.at_s - _RUN_UP_S) and item.at_s < end_s:
            return each
    # A conversation may play the same words twice, and each time is a turn.
    if item.speech_end_s is None or (item.conversation and item.at_s >= item.speech_end_s):
        return item
    return next((each for each in alike if not each.should_speak and turn_of(each, settings) == turn), item)
