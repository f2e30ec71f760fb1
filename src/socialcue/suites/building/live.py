"""The whole turns that live timing plays."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

from socialcue.axes.when.records import WhenItem
from socialcue.recordings.conversation import CLIP_S, Conversation, anchor_names, on_clip
from socialcue.recordings.dyad import EDGE_S, LAPSE_S, RULES, Dyad
from socialcue.recordings.spans import Span, Spans
from socialcue.recordings.words import breaks_off, is_question
from socialcue.speech.kinds import guess_kind
from socialcue.speech.moments import TurnMoment
from socialcue.suites.building.moments import PROMPT_S, Moment, is_broken_into
from socialcue.suites.building.reference import with_reply

_UNNAMED = "the person whom the speaker is talking to"


def with_turn(item: WhenItem, dyad: Dyad, moment: Moment) -> WhenItem:
    """The item with the turn that it ends or lies in. A channel's own sound tells that best."""
    span = Span(moment.floor.start_s, min(moment.floor.end_s, dyad.duration_s))
    tags = {}
    if turn := dyad.turn_at(moment.stop_s):
        played = dyad.played(turn.caller_turn)
        ends_it = abs(played.end_s - moment.stop_s) <= EDGE_S
        fits = ends_it if item.should_speak else item.at_s < played.end_s
        if dyad.channel and fits and played.start_s < moment.stop_s:
            span = played
        # In a mix, what the listener said earlier in the turn passes for a cut-off. This reply is none.
        if item.should_speak and ends_it and not turn.turn.cut_off:
            tags = _tags(dyad, turn)
    return item.replace(
        channel=dyad.channel,
        turn_start_s=round(span.start_s, 3),
        speech_end_s=round(span.end_s, 3),
        tags=tags,
    )


def live_items(
    conversation: Conversation,
    role: str | None,
    made: Sequence[WhenItem],
    skipped: Counter[str],
    only_mistakes: bool = False,
) -> Iterator[WhenItem]:
    """An item for each turn that can be played, unless one of those already made ends it."""
    ids = {item.id for item in made}
    for dyad in conversation.dyads(role):
        ends_s = (
            item.speech_end_s or 0 for item in made if item.should_speak and item.channel == dyad.channel
        )
        ended = Spans((end_s - EDGE_S, end_s + EDGE_S) for end_s in ends_s)
        for turn in dyad.moments.turns:
            span = dyad.played(turn.caller_turn)
            if ended.meeting(span.end_s, span.end_s) or (only_mistakes and not dyad.mistake(turn)):
                continue
            if fault := _fault(conversation, dyad, turn, span):
                skipped[f"turns {fault}"] += 1
            elif (item := _item(conversation, dyad, turn, span)).id not in ids:
                ids.add(item.id)
                yield item


def _fault(conversation: Conversation, dyad: Dyad, turn: TurnMoment, span: Span) -> str | None:
    lines = [line for line in conversation.lines_between(*span) if line.speaker != dyad.listener]
    if not span.length_s or span.end_s > conversation.duration_s or not any(line.heard for line in lines):
        return "that the transcript or the sound lacks"
    if span.end_s + PROMPT_S > conversation.duration_s:
        return "that the end of the recording may cut short"
    text = " ".join(line.text for line in lines).strip()
    gives_way = turn.turn.cut_off and (span.end_s - turn.at_s < RULES.goes_on_s or breaks_off(text))
    if gives_way or is_broken_into(conversation, text, turn.turn.gap_s):
        return "that were cut off, and may not have been finished"
    if (
        (turn.no_response or not turn.reply)
        and text
        and guess_kind(span.length_s, text, RULES) == "backchannel"
    ):
        before = conversation.lines_between(span.start_s - RULES.no_response_s, span.start_s)
        if not any(is_question(line.text) for line in before if line.speaker == dyad.listener):
            return "that only acknowledge, and got no reply"
    nearby = conversation.lines_between(span.start_s - LAPSE_S, max(span.end_s, turn.at_s))
    if not dyad.channel and any(line.speaker is None for line in nearby):
        return "near an unknown speaker"
    if not dyad.channel and dyad.listener_speech.within(*span):
        return "that share one channel with the listener's voice"
    return None


def _item(conversation: Conversation, dyad: Dyad, turn: TurnMoment, span: Span) -> WhenItem:
    """Its moment is the turn's end, whenever the recorded listener came in."""
    gap_s = PROMPT_S if turn.turn.gap_s is None else min(turn.turn.gap_s, PROMPT_S)
    at_s = round(min(span.end_s + gap_s, conversation.duration_s), 3)
    start_s = round(max(at_s - CLIP_S, 0), 3)
    anchors = conversation.anchors(dyad.listener, start_s, span.start_s)
    anchor = max(anchors, key=lambda anchor: anchor.length_s, default=None)
    target = anchor_names(on_clip(anchor, start_s))[0] if anchor else _UNNAMED
    item = WhenItem(
        id=f"{conversation.name}-when-{at_s:.2f}",
        axis="when",
        media=str(conversation.media),
        recording=conversation.name,
        start_s=start_s,
        at_s=at_s,
        target=conversation.cast.get(dyad.listener, target),
        should_speak=True,
        live_only=True,
        channel=dyad.channel,
        turn_start_s=round(span.start_s, 3),
        speech_end_s=round(span.end_s, 3),
        tags=_tags(dyad, turn),
    )
    # What was said over the speaker, or after they had given up waiting, is no model for a reply.
    if turn.reply is None or turn.turn.cut_off or turn.no_response:
        return item
    floors = conversation.floors
    first, last = (bisect_left(floors, turn.at_s + way * EDGE_S, key=lambda f: f.start_s) for way in (-1, 1))
    reply = next((f for f in floors[first:last] if f.speaker == dyad.listener and f.substantive), None)
    return with_reply(item, conversation, reply) if reply else item


def _tags(dyad: Dyad, turn: TurnMoment) -> dict[str, str]:
    if mistake := dyad.mistake(turn):
        return {"mistake": mistake}
    return {"turn": "last"} if dyad.ends_call(turn) else {}
