"""The turns and overlaps of a recorded call.

A recording has no script, so this finds where the caller's turns and events lie. They are then measured as a
live call's are. No step reads the whole call for one moment, so the cost grows only as the call does.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise

from socialcue.calls.measures import (
    FINISHED_ANYWAY,
    StopTiming,
    TurnTiming,
    longest_silence,
    measure_overlap,
    measure_turn,
)
from socialcue.core.timeline import Span, Timeline, TurnRules
from socialcue.speech.kinds import Kind, guess_kind, says_goodbye
from socialcue.speech.spans import START, between, joined, last_joined, meeting

Said = tuple[float, float, str]
"""The start, end and text of a word or a line."""

_ONSET_ERROR_S = 0.05
"""How much sooner than it was played a live call's event may seem to come."""
_PICKING_UP = 0.0, 0.1
"""What stands for the caller's turn in a call in which nobody speaks."""
_STRETCHES_TRIED = 10
"""How many of the agent's stretches, around an overlap, are searched for its control."""


@dataclass(frozen=True, slots=True)
class TurnMoment:
    """What the agent did with one turn of the caller's."""

    at_s: float
    """Where the agent came in, or where the caller began to wait if it never did."""
    caller_turn: Span
    """The whole turn, with what the caller went on to say after a cut-off."""
    reply: Span | None
    """The agent's stretch of speech, from its entry."""
    turn: TurnTiming
    no_response: bool
    """The caller asked again, gave up, or waited too long. A reply that came too late still has its gap."""
    answer_s: float | None = None
    """Where the agent's answer began, after any holding lines. None for a cut-off, or no reply."""
    dead_air: Span | None = None
    """The longest silence before that."""


@dataclass(frozen=True, slots=True)
class OverlapMoment:
    """The caller spoke while the agent was speaking."""

    at_s: float
    event: Span
    """What the caller said."""
    caller_turn: Span | None
    """The turn that the agent was answering, if any."""
    reply: Span
    """The agent's stretch of speech."""
    kind: Kind
    """A guess at what the caller meant."""
    overlap: StopTiming


@dataclass(frozen=True, slots=True)
class Moments:
    """All that happened in a recorded call, in order."""

    turns: tuple[TurnMoment, ...]
    overlaps: tuple[OverlapMoment, ...]
    closing: TurnMoment | None = None
    """A last turn that needed no reply: a goodbye, or one that the recording ends on."""


class _Words:
    """The caller's words, searched by time. A transcript's lines may overlap."""

    def __init__(self, words: Sequence[Said]) -> None:
        self._words = sorted(words)
        self._reached_s = list(accumulate((end_s for _, end_s, _ in self._words), max))

    def during(self, start_s: float, end_s: float) -> str:
        first, last = bisect_right(self._reached_s, start_s), bisect_left(self._words, end_s, key=START)
        return " ".join(text for _, to_s, text in self._words[first:last] if to_s > start_s)


def moments(timeline: Timeline, rules: TurnRules, words: Sequence[Said] = ()) -> Moments:
    """Find each turn and overlap. The caller's `words` only help to tell a backchannel or a goodbye.

    Here the caller is answered in 1 s, says "mm-hm", and then asks twice in vain:

    >>> call = Timeline(caller=[(0, 2), (4, 4.3), (9, 11), (16, 18)], agent=[(3, 8)], duration_s=30)
    >>> found = moments(call, TurnRules())
    >>> [(each.turn.gap_s, each.no_response) for each in found.turns]
    [(1.0, False), (None, True), (None, True)]
    >>> [(each.kind, each.overlap.stopped) for each in found.overlaps]
    [('backchannel', False)]
    """
    if not (timeline.caller or timeline.agent) and timeline.duration_s >= rules.asks_again_s:
        return Moments((replace(turn_moment(timeline, _PICKING_UP, rules), no_response=True),), ())
    phrases, said = joined(timeline.caller, rules.overlap_after_s), _Words(words)
    turns: list[TurnMoment] = []
    overlaps: list[OverlapMoment] = []
    closing = None
    index = 0
    while index < len(phrases):
        start_s = phrases[index][0]
        if stretch := _stretch_at(timeline, start_s, rules):
            index = last_joined(phrases, index, rules.quiet_s)
            event = start_s, phrases[index][1]
            awaits_reply = event[1] > stretch[1]
            if between(stretch[0], start_s) >= rules.overlap_after_s:
                answered = turns[-1] if turns and turns[-1].at_s >= stretch[0] else None
                moment = _overlap_moment(timeline, event, stretch, answered, said.during(*event), rules)
                overlaps.append(moment)
                has_floor = moment.overlap.stopped or moment.overlap.void == FINISHED_ANYWAY
                awaits_reply |= has_floor and moment.kind == "interruption"
            if not awaits_reply:
                index += 1
                continue
        replies_from_s = stretch[1] if stretch else start_s
        while index + 1 < len(phrases) and _goes_on(timeline, phrases, index + 1, replies_from_s, rules):
            index += 1
        found = turn_moment(timeline, (start_s, phrases[index][1]), rules)
        if found.reply or found.no_response:
            turns.append(found)
        elif index + 1 == len(phrases):
            if _gave_up(timeline, found.caller_turn, turns, said.during(*found.caller_turn), rules):
                turns.append(replace(found, no_response=True))
            else:
                closing = found
        index += 1
    return Moments(tuple(turns), tuple(overlaps), closing)


def turn_moment(timeline: Timeline, caller_turn: Span, rules: TurnRules) -> TurnMoment:
    """Measure one turn of the caller's. It has no reply if they speak again first, or the call ends.

    >>> call = Timeline(caller=[(0, 2), (7, 8)], agent=[(9, 12)], duration_s=15)
    >>> turn_moment(call, (0, 2), TurnRules()).no_response, turn_moment(call, (7, 8), TurnRules()).reply
    (True, (9.0, 12.0))
    """
    start_s, end_s = caller_turn
    agent, caller = timeline.agent, timeline.caller
    # The stretch that the caller broke into is no reply to them.
    stretch = _stretch_at(timeline, start_s, rules)
    first = bisect_left(agent, stretch[1] if stretch else start_s, key=START)
    last = last_joined(agent, max(bisect_left(agent, end_s, key=START), first), rules.quiet_s)
    turn = measure_turn(timeline.replace(agent=agent[first : last + 1]), caller_turn, rules)
    again = bisect_left(caller, end_s, key=START)
    again_s = caller[again][0] if again < len(caller) else None
    if turn.entry_s is not None and (again_s is None or turn.entry_s <= again_s):
        entry = bisect_left(agent, turn.entry_s, key=START)
        reply = agent[entry][0], agent[last_joined(agent, entry, rules.quiet_s)][1]
        found = TurnMoment(turn.entry_s, caller_turn, reply, turn, (turn.gap_s or 0) >= rules.no_response_s)
        if turn.cut_off:
            return found
        answer = _after_holding_lines(timeline, entry, rules)
        dead_air = longest_silence(agent[entry : answer + 1], end_s, agent[answer][0], rules)
        return replace(found, answer_s=agent[answer][0], dead_air=dead_air)
    asked_again = again_s is not None and between(end_s, again_s) >= _patience_s(rules)
    return TurnMoment(end_s, caller_turn, None, TurnTiming(None, cut_off=False, gap_s=None), asked_again)


def controls(
    timeline: Timeline, overlaps: Sequence[OverlapMoment], rules: TurnRules, from_s: float = 0
) -> list[float]:
    """For each overlap, find a moment as far into another stretch of the agent's, when the caller is silent.

    How often the agent seems to stop at these moments is the baseline of its stops.

    >>> call = Timeline(caller=[(2, 3)], agent=[(0, 6), (10, 13)], duration_s=20)
    >>> controls(call, moments(call, TurnRules()).overlaps, TurnRules())
    [12.0]
    """
    stretches, found = joined(timeline.agent, rules.quiet_s), set[float]()

    def candidates(moment: OverlapMoment) -> Iterator[float]:
        index = bisect_left(stretches, moment.at_s, key=START) - 1
        near = stretches[max(index - _STRETCHES_TRIED // 2, 0) : index + _STRETCHES_TRIED // 2 + 1]
        for start_s, end_s in sorted(near, key=lambda stretch: abs(stretch[0] - moment.at_s)):
            at_s = round(start_s + between(stretches[index][0], moment.at_s), 3)
            is_undisturbed = not meeting(timeline.caller, at_s - rules.stop_within_s, end_s)
            if from_s <= at_s < end_s and is_undisturbed and at_s not in found:
                yield at_s

    for moment in overlaps:
        told = (
            at_s for at_s in candidates(moment) if not measure_overlap(timeline, (at_s, at_s), rules).void
        )
        if not moment.overlap.void and (control_s := next(told, None)) is not None:
            found.add(control_s)
    return sorted(found)


def _after_holding_lines(timeline: Timeline, first: int, rules: TurnRules) -> int:
    """Return the index of the span that opens the answer, given that of the reply's first.

    A short stretch is a holding line if the caller waits in silence after it, until the agent goes on.
    """
    agent = timeline.agent
    while (last := last_joined(agent, first, rules.quiet_s)) + 1 < len(agent):
        is_short = between(agent[first][0], agent[last][1]) <= rules.holding_line_s
        if not is_short or meeting(timeline.caller, agent[last][1], agent[last + 1][0]):
            break
        first = last + 1
    return first


def _patience_s(rules: TurnRules) -> float:
    return min(rules.asks_again_s, rules.no_response_s)


def _gave_up(
    timeline: Timeline, turn: Span, earlier: Sequence[TurnMoment], text: str, rules: TurnRules
) -> bool:
    """Whether the caller's last turn, which got no reply, was owed one."""
    if not timeline.agent:
        return True
    was_answered = bool(earlier and earlier[-1].reply)
    if between(*turn) <= rules.goodbye_s and was_answered and "?" not in text:
        return False
    if says_goodbye(text):
        return False
    # A caller who keeps asking waits a little at a time.
    asked = [*meeting(timeline.caller, *turn), (timeline.duration_s, timeline.duration_s)]
    waits_s = (between(end_s, start_s) for (_, end_s), (start_s, _) in pairwise(asked))
    return sum(wait_s for wait_s in waits_s if wait_s > rules.longest_pause_s) >= _patience_s(rules)


def _stretch_at(timeline: Timeline, at_s: float, rules: TurnRules) -> Span | None:
    """The stretch of the agent's speech that is under way at this time, if any."""
    agent, cleared_s = timeline.agent, timeline.cleared_s

    def follows_on(index: int) -> bool:
        # What the agent says after it has dropped its queue is a new reply, however soon that comes.
        return (
            0 < index < len(agent)
            and between(agent[index - 1][1], agent[index][0]) < rules.quiet_s
            and bisect_right(cleared_s, agent[index - 1][0]) == bisect_right(cleared_s, agent[index][0])
        )

    first = last = bisect_left(agent, at_s, key=START) - 1
    while follows_on(first):
        first -= 1
    while follows_on(last + 1):
        last += 1
    return (agent[first][0], agent[last][1]) if first >= 0 and at_s < agent[last][1] else None


def _goes_on(
    timeline: Timeline, phrases: Sequence[Span], index: int, replies_from_s: float, rules: TurnRules
) -> bool:
    """Whether this phrase of the caller's belongs to the same turn as the one before."""
    paused_s, again_s = phrases[index - 1][1], phrases[index][0]
    pause_s = between(paused_s, again_s)
    in_pause = [span for span in meeting(timeline.agent, paused_s, again_s) if span[0] >= replies_from_s]
    if not in_pause:
        return pause_s < _patience_s(rules)
    entry_s, end_s = in_pause[0][0], in_pause[-1][1]
    is_short_pause = pause_s <= rules.longest_pause_s
    if is_short_pause and 0 < between(entry_s, end_s) < rules.backchannel_s and end_s <= again_s:
        return True
    if between(again_s, phrases[last_joined(phrases, index, rules.quiet_s)][1]) < rules.goes_on_s:
        return False
    if entry_s < paused_s:
        return is_short_pause
    lead_s = between(entry_s, again_s)
    # After a short pause, only a caller who comes in as late as a live call's event is answering the agent.
    return lead_s < rules.overlap_after_s or (
        is_short_pause and lead_s < rules.event_delay_s - _ONSET_ERROR_S
    )


def _overlap_moment(
    timeline: Timeline, event: Span, stretch: Span, answered: TurnMoment | None, text: str, rules: TurnRules
) -> OverlapMoment:
    speech_s = sum(between(*span) for span in meeting(timeline.caller, *event))
    return OverlapMoment(
        event[0],
        event,
        answered.caller_turn if answered else None,
        stretch,
        guess_kind(speech_s, text, rules),
        measure_overlap(timeline, event, rules),
    )
