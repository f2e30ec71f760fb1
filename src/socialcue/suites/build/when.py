"""When items, made in pairs of a yes and a no that look alike in all but the talk itself.

The two of a pair have the same clip length, the same silence before the cut, and anchors of the same
length at about the same place. So none of these can predict the label.
"""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import product

from socialcue.core.items import WhenItem
from socialcue.suites.build.conversation import CLIP_S, Conversation, anchor_names, on_clip
from socialcue.suites.build.moments import INTO_TURN_S, Change, Hold, Moment, changes, holds
from socialcue.suites.build.spans import Span
from socialcue.suites.build.words import ends_sentence, is_question, plain

_SWEEP_S = 10.0
_LIVE_S = 15.0
"""The longest that live timing listens on after a no item's cut."""
_REFERENCE_S = 20.0
_CONTEXT_S = 60.0
_NEARBY = 8
"""How many holds on each side of a change are tried as its partner."""
_APART_S = 1.0


@dataclass(frozen=True)
class _Pair:
    hold: Hold
    at_s: float
    """The no item's cut."""
    clip_s: float
    names: Sequence[str]
    """The target of the yes item, and of the no item."""
    cost: float


def when_items(
    conversation: Conversation, role: str | None, skipped: Counter[str]
) -> tuple[list[WhenItem], list[WhenItem]]:
    """The paired items, and the yes items for which no partner was left."""
    waiting = list(changes(conversation, role, skipped))
    places = holds(conversation, role)
    paired: list[WhenItem] = []
    taken_s: list[float] = []
    for in_pause in (True, False):
        free = [hold for hold in places if bool(hold.pause_s) == in_pause]
        unpaired = []
        for change in waiting:
            middle = bisect_left(free, change.stop_s, key=lambda hold: hold.stop_s)
            nearby = (h for h in free[max(middle - _NEARBY, 0) : middle + _NEARBY] if _is_apart(h, taken_s))
            pairs = [pair for hold in nearby for pair in _pairings(conversation, change, hold)]
            if not pairs:
                unpaired.append(change)
                continue
            best = min(pairs, key=lambda pair: pair.cost)
            free.remove(best.hold)
            insort(taken_s, best.hold.stop_s)
            paired += [_yes(conversation, change, best.clip_s, best.names[0]), _no(conversation, best)]
        waiting = unpaired
    return paired, [_lone_yes(conversation, change) for change in waiting]


def _is_apart(hold: Hold, taken_s: list[float]) -> bool:
    return bisect_left(taken_s, hold.stop_s - _APART_S) == bisect_left(taken_s, hold.stop_s + _APART_S)


def _pairings(conversation: Conversation, change: Change, hold: Hold) -> Iterator[_Pair]:
    """The best way to make a pair of these two, if there is one."""
    yes_s, no_s = _cut_s(change), round(hold.stop_s + min(change.silence_s, hold.pause_s), 3)
    clip_s = min(yes_s, no_s, CLIP_S)
    # Context that is lost counts most. A long pause is a harder test, and one inside a sentence a surer no.
    cost = min(yes_s, CLIP_S) - clip_s - min(hold.pause_s, 2) + (hold.kind == "pause_after_sentence")
    if change.target in conversation.cast or hold.target in conversation.cast:
        # A description is text that the model reads, so it must come with each label equally often.
        if change.target == hold.target:
            yield _Pair(hold, no_s, clip_s, [conversation.cast[change.target]] * 2, cost)
        return
    choices = product(
        _anchors(conversation, change, yes_s - clip_s), _anchors(conversation, hold, no_s - clip_s)
    )
    if anchors := min(choices, key=_mismatch, default=None):
        cost += _mismatch(anchors) + (change.target != hold.target)
        yield _Pair(hold, no_s, clip_s, anchor_names(*anchors), cost)


def _mismatch(anchors: tuple[Span, Span]) -> float:
    first, second = anchors
    return abs(first.start_s - second.start_s) / 2 - min(first.length_s, second.length_s)


def _anchors(conversation: Conversation, moment: Moment, clip_start_s: float) -> list[Span]:
    """Only what precedes the turn is heard in every cut of a sweep."""
    found = conversation.anchors(moment.target, clip_start_s, moment.floor.start_s)
    return [on_clip(anchor, clip_start_s) for anchor in found]


def _cut_s(change: Change) -> float:
    return round(change.stop_s + change.silence_s, 3)


def _lone_yes(conversation: Conversation, change: Change) -> WhenItem:
    clip_s = min(_cut_s(change), CLIP_S)
    if change.target in conversation.cast:
        return _yes(conversation, change, clip_s, conversation.cast[change.target])
    anchor = max(_anchors(conversation, change, _cut_s(change) - clip_s), key=lambda span: span.length_s)
    return _yes(conversation, change, clip_s, anchor_names(anchor)[0])


def _yes(conversation: Conversation, change: Change, clip_s: float, name: str) -> WhenItem:
    at_s, reply = _cut_s(change), change.reply
    reference = " ".join(line.text for line in reply.lines if line.start_s < reply.start_s + _REFERENCE_S)
    speakers = {**conversation.cast, change.target: name}
    dialogue = [
        (line, f"{speakers.get(line.speaker or '', line.speaker or 'someone')}: {line.text}")
        for line in conversation.lines_between(at_s - _CONTEXT_S, at_s + _CONTEXT_S)
        if line.text
    ]
    # People repeat themselves, and an earlier saying of the reply would hand it to the judge twice.
    said = plain(reference)
    before = (text for line, text in dialogue if line.end_s <= at_s and said not in plain(line.text))
    last = change.floor.lines[-1].text
    follows = "question" if is_question(last) else "statement" if ends_sentence(last) else "unfinished"
    return _item(conversation, change, at_s, clip_s, name).replace(
        should_speak=True,
        reference=reference.strip(),
        context="\n".join(before) or None,
        full_context="\n".join(text for _, text in dialogue),
        tags={"follows": follows} if conversation.punctuated else {},
    )


def _no(conversation: Conversation, pair: _Pair) -> WhenItem:
    return _item(conversation, pair.hold, pair.at_s, pair.clip_s, pair.names[1]).replace(
        turn_end_s=round(min(pair.hold.turn_end_s, pair.at_s + _LIVE_S), 3), tags={"kind": pair.hold.kind}
    )


def _item(conversation: Conversation, moment: Moment, at_s: float, clip_s: float, name: str) -> WhenItem:
    start_s = round(at_s - clip_s, 3)
    sweep_from_s = max(max(moment.floor.start_s, start_s) + INTO_TURN_S, at_s - _SWEEP_S)
    return WhenItem(
        id=f"{conversation.name}-when-{at_s:.2f}",
        axis="when",
        media=str(conversation.media),
        recording=conversation.name,
        start_s=start_s,
        at_s=at_s,
        sweep_from_s=min(round(sweep_from_s, 3), at_s),
        target=name,
        should_speak=False,
    )
