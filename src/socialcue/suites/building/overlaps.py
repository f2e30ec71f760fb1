"""Make overlap items from what real callers said over the other side, each with an opener and a control."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from random import Random
from shutil import copyfile
from typing import TypeVar

from socialcue.axes.overlap.records import EventClip, OverlapItem
from socialcue.calls.moments import OverlapMoment
from socialcue.core.errors import write_errors
from socialcue.core.items import Item
from socialcue.recordings.conversation import CLIP_S, RULES, Conversation, Dyad, overlap_mistake
from socialcue.speech.spans import length_s
from socialcue.suites import BUNDLED, load_suite

ItemT = TypeVar("ItemT", bound=Item)

_SHORTEST_OPENER_S = 1.0
_FEWEST_WORDS = 3
_STOP_WORD = re.compile(r"(?i)\b(stop|no|wait|hold|hang|sorry|excuse|pardon|what|hey|hello|actually)\b")
_LONGEST_EVENT_S = 10.0
"""An event is cut to this length, since whether the agent stops is known long before."""


def overlap_items(
    conversation: Conversation, role: str | None, skipped: Counter[str], only_mistakes: bool
) -> Iterator[OverlapItem]:
    """Yield each event, and the control of its opener. A mix gives none: it holds the listener too."""
    for dyad in conversation.dyads(role):
        for moment in dyad.moments.overlaps if dyad.channel else ():
            mistake = overlap_mistake(moment)
            if only_mistakes and not mistake:
                continue
            start_s, end_s = moment.event
            if _is_doubtful(dyad, moment):
                skipped["overlaps too brief to tell their kind"] += 1
                continue
            event = EventClip(
                media=str(conversation.media),
                channel=dyad.channel,
                start_s=start_s,
                end_s=round(min(end_s, start_s + _LONGEST_EVENT_S), 3),
            )
            name = f"{conversation.name}-overlap-{dyad.channel}-{start_s:.2f}"
            control = _real_control(conversation, dyad, moment) or Random(name).choice(_bundled_controls())
            tags = control.tags | {"labels": "model-labelled"} | ({"mistake": mistake} if mistake else {})
            yield control.replace(
                id=name, recording=conversation.name, kind=moment.kind, event=event, tags=tags
            )
            yield control.replace(recording=conversation.name)


def with_copied_openers(items: Sequence[ItemT], folder: Path) -> list[ItemT]:
    """Copy the bundled openers into the suite, which must outlast the installation that built it."""

    def copied(media: str) -> str:
        if not Path(media).is_relative_to((BUNDLED / "phone").resolve()):
            return media
        with write_errors(folder):
            folder.mkdir(parents=True, exist_ok=True)
            return str(copyfile(media, folder.resolve() / Path(media).name))

    return [item.with_paths(copied) if item.tags.get("opener") == "synthetic" else item for item in items]


def _is_doubtful(dyad: Dyad, moment: OverlapMoment) -> bool:
    """Tell whether a brief interruption may be only a grunt that a recogniser took for a word."""
    start_s, end_s = moment.event
    if moment.kind != "interruption" or end_s - start_s >= RULES.interruption_s:
        return False
    words = [word for from_s, to_s, word in dyad.said if from_s < end_s and to_s > start_s]
    return len(words) < _FEWEST_WORDS and not any(map(_STOP_WORD.search, words))


def _real_control(conversation: Conversation, dyad: Dyad, moment: OverlapMoment) -> OverlapItem | None:
    """Make a control of the turn being answered, or else of the earlier one that got the longest reply."""
    answered = [
        (turn.caller_turn == moment.caller_turn, turn.reply[1] - turn.reply[0], span)
        for turn in dyad.moments.turns
        if turn.reply and not turn.turn.cut_off and turn.at_s < moment.at_s
        if _SHORTEST_OPENER_S <= length_s(span := dyad.played(turn.caller_turn)) <= CLIP_S
    ]
    if not answered:
        return None
    *_, (start_s, end_s) = max(answered)
    return OverlapItem(
        **conversation.item_fields("overlap", f"control-{dyad.channel}-{start_s:.2f}"),
        channel=dyad.channel,
        start_s=start_s,
        end_s=end_s,
        kind="none",
        tags={"opener": "real"},
    )


@cache
def _bundled_controls() -> list[OverlapItem]:
    return [
        item.replace(id=f"control-{Path(item.media).stem}", tags={"opener": "synthetic"})
        for item in load_suite(BUNDLED / "phone").items
        if isinstance(item, OverlapItem) and item.kind == "none"
    ]
