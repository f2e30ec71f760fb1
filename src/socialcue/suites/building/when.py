"""When items, made in pairs of a yes and a no that look alike in all but the talk itself.

The two of a pair have the same clip length, the same silence before the cut, and anchors of the same
length at about the same place. So none of these can predict the label.
"""

from bisect import bisect_left, insort
from collections import Counter
from dataclasses import dataclass
from itertools import islice, product

from socialcue.axes.when.records import WhenItem
from socialcue.recordings.conversation import CLIP_S, INTO_TURN_S, Conversation, anchor_names, on_clip
from socialcue.recordings.spans import Span
from socialcue.recordings.words import ends_sentence, is_question
from socialcue.suites.building.live import with_turn
from socialcue.suites.building.moments import PROMPT_S, Change, Hold, Moment, changes, holds
from socialcue.suites.building.reference import with_reply

_SWEEP_S = 10.0
_LIVE_S = 15.0
"""The longest that live timing listens on after a no item's cut."""
_NEARBY = 8
"""How many holds on each side of a change are tried as its partner."""
_APART_S = 1.0
_LEEWAY_S = 4.0
"""Near the start of a recording, one clip of a pair may have to be this much longer to hold its anchor."""


@dataclass(frozen=True)
class _ItemCut:
    start_s: float
    at_s: float
    target: str


@dataclass(frozen=True)
class _MatchedCuts:
    hold: Hold
    yes: _ItemCut
    no: _ItemCut
    cost: float


def when_items(
    conversation: Conversation, role: str | None, skipped: Counter[str]
) -> tuple[list[WhenItem], list[WhenItem]]:
    """The paired items, and spare ones: replies without a partner, and about as many unused pauses."""
    waiting = list(changes(conversation, role, skipped))
    places = holds(conversation, role)
    pauses, middles = ([hold for hold in places if bool(hold.pause_s) == wanted] for wanted in (True, False))
    paired: list[WhenItem] = []
    taken_s: list[float] = []
    for free in (pauses, middles):
        unpaired = []
        for change in waiting:
            middle = bisect_left(free, change.stop_s, key=lambda hold: hold.stop_s)
            nearby = (h for h in free[max(middle - _NEARBY, 0) : middle + _NEARBY] if _is_apart(h, taken_s))
            pairs = filter(None, (_pair(conversation, change, hold) for hold in nearby))
            if best := min(pairs, key=lambda pair: pair.cost, default=None):
                free.remove(best.hold)
                insort(taken_s, best.hold.stop_s)
                paired += [_yes(conversation, change, best.yes), _no(conversation, best.hold, best.no)]
            else:
                unpaired.append(change)
        waiting = unpaired
    spare_yes = [
        _yes(conversation, change, clip)
        for change in waiting
        if (clip := _alone(conversation, change, change.silence_s))
    ]
    spare_no = (
        _no(conversation, hold, clip)
        for hold in sorted(pauses, key=lambda hold: -hold.pause_s)
        if _is_apart(hold, taken_s) and (clip := _alone(conversation, hold, PROMPT_S))
    )
    return paired, [*spare_yes, *islice(spare_no, len(spare_yes) + 1)]


def _is_apart(hold: Hold, taken_s: list[float]) -> bool:
    return bisect_left(taken_s, hold.stop_s - _APART_S) == bisect_left(taken_s, hold.stop_s + _APART_S)


def _pair(conversation: Conversation, change: Change, hold: Hold) -> _MatchedCuts | None:
    silences_s = change.silence_s, min(change.silence_s, hold.pause_s)
    cuts_s = round(change.stop_s + silences_s[0], 3), round(hold.stop_s + silences_s[1], 3)
    clip_s = min(*cuts_s, CLIP_S)
    # Context that is lost counts most. A long pause is a harder test, and one inside a sentence a surer no.
    cost = min(cuts_s[0], CLIP_S) - clip_s - min(hold.pause_s, 2) + (hold.kind == "pause_after_sentence")
    if change.target in conversation.cast or hold.target in conversation.cast:
        # A description is text that the model reads, so it must come with each label equally often.
        if change.target != hold.target:
            return None
        yes, no = (_ItemCut(at_s - clip_s, at_s, conversation.cast[hold.target]) for at_s in cuts_s)
        return _MatchedCuts(hold, yes, no, cost)
    for leeway_s in (0, _LEEWAY_S):
        starts_s = [round(max(at_s - min(clip_s + leeway_s, CLIP_S), 0), 3) for at_s in cuts_s]
        choices = product(
            _anchors(conversation, change, starts_s[0]), _anchors(conversation, hold, starts_s[1])
        )
        if anchors := min(choices, key=_mismatch, default=None):
            yes, no = map(_ItemCut, starts_s, cuts_s, anchor_names(*anchors))
            return _MatchedCuts(
                hold, yes, no, cost + _mismatch(anchors) + 2 * leeway_s + (change.target != hold.target)
            )
    return None


def _alone(conversation: Conversation, moment: Moment, silence_s: float) -> _ItemCut | None:
    at_s = round(moment.stop_s + silence_s, 3)
    start_s = round(max(at_s - CLIP_S, 0), 3)
    if moment.target in conversation.cast:
        return _ItemCut(start_s, at_s, conversation.cast[moment.target])
    anchor = max(_anchors(conversation, moment, start_s), key=lambda span: span.length_s, default=None)
    return _ItemCut(start_s, at_s, anchor_names(anchor)[0]) if anchor else None


def _mismatch(anchors: tuple[Span, Span]) -> float:
    first, second = anchors
    return abs(first.start_s - second.start_s) / 2 - min(first.length_s, second.length_s)


def _anchors(conversation: Conversation, moment: Moment, clip_start_s: float) -> list[Span]:
    """Only what precedes the turn is heard in every cut of a sweep."""
    found = conversation.anchors(moment.target, clip_start_s, moment.floor.start_s)
    return [on_clip(anchor, clip_start_s) for anchor in found]


def _yes(conversation: Conversation, change: Change, clip: _ItemCut) -> WhenItem:
    item = with_reply(_item(conversation, change, clip), conversation, change.reply)
    last = change.floor.lines[-1].text
    follows = "question" if is_question(last) else "statement" if ends_sentence(last) else "unfinished"
    return item.replace(tags=item.tags | ({"follows": follows} if conversation.punctuated and last else {}))


def _no(conversation: Conversation, hold: Hold, clip: _ItemCut) -> WhenItem:
    return _item(conversation, hold, clip).replace(
        turn_end_s=round(min(hold.turn_end_s, clip.at_s + _LIVE_S), 3), tags={"kind": hold.kind}
    )


def _item(conversation: Conversation, moment: Moment, clip: _ItemCut) -> WhenItem:
    sweep_from_s = max(moment.floor.under_way_s, clip.start_s + INTO_TURN_S, clip.at_s - _SWEEP_S)
    # A model cannot be called early for speaking where the target really did.
    for line in conversation.lines_between(sweep_from_s, moment.stop_s):
        if line.speaker == moment.target and line.substantive:
            sweep_from_s = max(sweep_from_s, line.end_s)
    item = WhenItem(
        id=f"{conversation.name}-when-{clip.at_s:.2f}",
        axis="when",
        media=str(conversation.media),
        recording=conversation.name,
        start_s=round(clip.start_s, 3),
        at_s=clip.at_s,
        sweep_from_s=round(min(sweep_from_s, clip.at_s), 3),
        target=clip.target,
        should_speak=isinstance(moment, Change),
    )
    return with_turn(item, conversation.dyad(moment.floor.speaker, moment.target), moment)
