"""Make when items: pairs of a yes and a no, and the further whole turns that live timing plays.

The two of a pair have the same clip length, the same silence before the cut, and anchors of the same
length at about the same place. So none of these can predict the label.
"""

from bisect import bisect_left, insort
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, product, takewhile

from socialcue.axes.when.records import WhenItem
from socialcue.calls.moments import TurnMoment
from socialcue.core.timeline import Span
from socialcue.recordings.conversation import (
    CLIP_S,
    EDGE_S,
    INTO_TURN_S,
    LAPSE_S,
    RULES,
    Conversation,
    Dyad,
    Floor,
    anchor_names,
    on_clip,
)
from socialcue.recordings.words import breaks_off, ends_sentence, is_question, is_substantive, plain
from socialcue.speech.kinds import guess_kind
from socialcue.speech.spans import joined, length_s, meeting, within
from socialcue.suites.building.moments import PROMPT_S, Change, Hold, Moment, changes, holds, is_broken_into

_SWEEP_S = 10.0
_LIVE_S = 15.0
"""The longest that live timing listens on after a no item's cut."""
_NEARBY = 8
"""How many holds on each side of a change are tried as its partner."""
_APART_S = 1.0
_LEEWAY_S = 4.0
"""Near the start of a recording, one clip of a pair may have to be this much longer to hold its anchor."""

_UNNAMED = "the person whom the speaker is talking to"

_REFERENCE_S = 20.0
_CONTEXT_S = 60.0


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
    """Return the paired items, and spare ones: replies without a partner, and about as many unused pauses."""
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
    names = [
        conversation.descriptions_at(s).get(m.target) for m, s in zip((change, hold), cuts_s, strict=True)
    ]
    if name := names[0] or names[1]:
        # A description is text that the model reads, so it must come with each label equally often.
        if names[0] != names[1]:
            return None
        yes, no = (_ItemCut(at_s - clip_s, at_s, name) for at_s in cuts_s)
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
    if name := conversation.descriptions_at(at_s).get(moment.target):
        return _ItemCut(start_s, at_s, name)
    anchor = max(_anchors(conversation, moment, start_s), key=length_s, default=None)
    return _ItemCut(start_s, at_s, anchor_names(anchor)[0]) if anchor else None


def _mismatch(anchors: tuple[Span, Span]) -> float:
    first, second = anchors
    return abs(first[0] - second[0]) / 2 - min(map(length_s, anchors))


def _anchors(conversation: Conversation, moment: Moment, clip_start_s: float) -> list[Span]:
    """Find the target's anchors before the turn, since only those are heard in every cut of a sweep."""
    found = conversation.anchors(moment.target, clip_start_s, moment.floor.start_s)
    return [on_clip(anchor, clip_start_s) for anchor in found]


def _yes(conversation: Conversation, change: Change, clip: _ItemCut) -> WhenItem:
    item = _with_reply(_item(conversation, change, clip), conversation, change.reply)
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
        **conversation.item_fields("when", f"when-{clip.at_s:.2f}"),
        start_s=round(clip.start_s, 3),
        at_s=clip.at_s,
        sweep_from_s=round(min(sweep_from_s, clip.at_s), 3),
        target=clip.target,
        should_speak=isinstance(moment, Change),
    )
    return _with_turn(item, conversation.dyad(moment.floor.speaker, moment.target), moment)


def _with_turn(item: WhenItem, dyad: Dyad, moment: Moment) -> WhenItem:
    """Add to an item the turn that it ends or lies in. A channel's own sound tells that best."""
    start_s, end_s = moment.floor.start_s, min(moment.floor.end_s, dyad.duration_s)
    tags = {}
    if turn := dyad.turn_at(moment.stop_s):
        first_s, last_s = dyad.played(turn.caller_turn)
        ends_it = abs(last_s - moment.stop_s) <= EDGE_S
        fits = ends_it if item.should_speak else item.at_s < last_s
        if dyad.channel and fits and first_s < moment.stop_s:
            start_s, end_s = first_s, last_s
        # In a mix, what the listener said earlier in the turn passes for a cut-off. This reply is none.
        if item.should_speak and ends_it and not turn.turn.cut_off:
            tags = _turn_tags(dyad, turn)
    return item.replace(
        channel=dyad.channel, turn_start_s=round(start_s, 3), speech_end_s=round(end_s, 3), tags=tags
    )


def live_items(
    conversation: Conversation,
    role: str | None,
    made: Sequence[WhenItem],
    skipped: Counter[str],
    only_mistakes: bool = False,
) -> Iterator[WhenItem]:
    """Yield an item for each turn that can be played, unless an item in `made` already ends that turn."""
    ids = {item.id for item in made}
    for dyad in conversation.dyads(role):
        ends_s = (
            item.speech_end_s or 0 for item in made if item.should_speak and item.channel == dyad.channel
        )
        ended = joined((end_s - EDGE_S, end_s + EDGE_S) for end_s in ends_s)
        for turn in dyad.moments.turns:
            span = dyad.played(turn.caller_turn)
            if meeting(ended, span[1], span[1]) or (only_mistakes and not dyad.mistake(turn)):
                continue
            if fault := _turn_fault(conversation, dyad, turn, span):
                skipped[f"turns {fault}"] += 1
            elif (item := _live_item(conversation, dyad, turn, span)).id not in ids:
                ids.add(item.id)
                yield item


def _turn_fault(conversation: Conversation, dyad: Dyad, turn: TurnMoment, span: Span) -> str | None:
    """Say why a turn cannot be played, if it cannot."""
    first_s, last_s = span
    lines = [line for line in conversation.lines_between(*span) if line.speaker != dyad.listener]
    if not length_s(span) or last_s > conversation.duration_s or not any(line.heard for line in lines):
        return "that the transcript or the sound lacks"
    if last_s + PROMPT_S > conversation.duration_s:
        return "that the end of the recording may cut short"
    text = " ".join(line.text for line in lines).strip()
    gives_way = turn.turn.cut_off and (last_s - turn.at_s < RULES.goes_on_s or breaks_off(text))
    if gives_way or is_broken_into(conversation, text, turn.turn.gap_s):
        return "that were cut off, and may not have been finished"
    is_unanswered = turn.no_response or not turn.reply
    if is_unanswered and text and guess_kind(length_s(span), text, RULES) == "backchannel":
        before = conversation.lines_between(first_s - RULES.no_response_s, first_s)
        if not any(is_question(line.text) for line in before if line.speaker == dyad.listener):
            return "that only acknowledge, and got no reply"
    # An unknown speaker who follows an unanswered turn may be the listener, or the speaker going on.
    nearby = conversation.lines_between(first_s - LAPSE_S, max(last_s + LAPSE_S * is_unanswered, turn.at_s))
    if not dyad.channel and any(line.speaker is None for line in nearby):
        return "near an unknown speaker"
    if not dyad.channel and within(dyad.listener_speech.spans, *span):
        return "that share one channel with the listener's voice"
    return None


def _live_item(conversation: Conversation, dyad: Dyad, turn: TurnMoment, span: Span) -> WhenItem:
    """Make an item whose moment is the turn's end, whenever the recorded listener came in."""
    first_s, last_s = span
    gap_s = PROMPT_S if turn.turn.gap_s is None else min(turn.turn.gap_s, PROMPT_S)
    at_s = round(min(last_s + gap_s, conversation.duration_s), 3)
    start_s = round(max(at_s - CLIP_S, 0), 3)
    anchors = conversation.anchors(dyad.listener, start_s, first_s)
    anchor = max(anchors, key=length_s, default=None)
    target = anchor_names(on_clip(anchor, start_s))[0] if anchor else _UNNAMED
    item = WhenItem(
        **conversation.item_fields("when", f"when-{at_s:.2f}"),
        start_s=start_s,
        at_s=at_s,
        target=conversation.cast.get(dyad.listener, target),
        should_speak=True,
        live_only=True,
        channel=dyad.channel,
        turn_start_s=round(first_s, 3),
        speech_end_s=round(last_s, 3),
        tags=_turn_tags(dyad, turn),
    )
    # What was said over the speaker, or after they had given up waiting, is no model for a reply.
    if turn.reply is None or turn.turn.cut_off or turn.no_response:
        return item
    floors = conversation.floors
    first, last = (bisect_left(floors, turn.at_s + way * EDGE_S, key=lambda f: f.start_s) for way in (-1, 1))
    reply = next((f for f in floors[first:last] if f.speaker == dyad.listener and f.substantive), None)
    return _with_reply(item, conversation, reply) if reply else item


def _turn_tags(dyad: Dyad, turn: TurnMoment) -> dict[str, str]:
    if mistake := dyad.mistake(turn):
        return {"mistake": mistake}
    return {"turn": "last"} if dyad.ends_call(turn) else {}


def _with_reply(item: WhenItem, conversation: Conversation, reply: Floor) -> WhenItem:
    """Add the start of the reply, up to any words that are lost in crosstalk, and the dialogue around it."""
    known = takewhile(lambda line: line.text and line.start_s < reply.start_s + _REFERENCE_S, reply.lines)
    reference = " ".join(line.text for line in known)
    if not is_substantive(reference):
        return item
    speakers = {**conversation.descriptions_at(item.at_s), str(reply.speaker): item.target}
    dialogue = [
        (line, f"{speakers.get(line.speaker or '', line.speaker or 'someone')}: {line.text}")
        for line in conversation.lines_between(item.at_s - _CONTEXT_S, item.at_s + _CONTEXT_S)
        if line.text
    ]
    # People repeat themselves, and an earlier saying of the reply would hand it to the judge twice.
    said = plain(reference)
    before = (text for line, text in dialogue if line.end_s <= reply.start_s and said not in plain(line.text))
    return item.replace(
        reference=reference.strip(),
        context="\n".join(before) or None,
        full_context="\n".join(text for _, text in dialogue),
    )
