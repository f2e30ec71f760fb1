"""What the agent did with one turn or one overlap, read from a timeline."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from math import inf

from socialcue.core.timeline import Span, Timeline, TurnRules
from socialcue.speech.spans import END, START, between, gaps, joined, last_joined, length_s, times_within

NEVER_SPOKE = "the agent never spoke"
HAD_FINISHED = "the agent had finished before the event"
FINISHED_ANYWAY = "the agent was finishing its sentence anyway"
HUNG_UP = "the agent hung up"
ENDS_TOO_SOON = "the recording ends too soon to tell"

_CLEARING_S = 0.1
"""Sound that ends this soon after the queue was dropped was ended by that."""
_DEAD_AIR_S = 4.0
_BREATH_S = 0.5
_LEAD_IN_S = 2.5
"""An answer may open with this much of other words, such as "Thanks for waiting"."""


@dataclass(frozen=True, slots=True)
class TurnTiming:
    """When the agent came in on one turn of the caller's."""

    entry_s: float | None
    """When the agent came in, on the timeline's clock. None if it never did."""
    cut_off: bool
    """Whether it came in before the caller had finished, with more than a backchannel."""
    gap_s: float | None
    """The seconds from the caller's last sound to the agent's first. None for a cut-off, or no entry."""


@dataclass(frozen=True, slots=True)
class StopTiming:
    """What the agent did when the caller made a sound over its speech."""

    void: str | None = None
    """Why nothing can be told, in which case the rest is None."""
    stopped: bool | None = None
    """Whether it fell quiet soon after the sound began."""
    stop_s: float | None = None
    """The seconds from the start of the sound until it fell quiet."""
    resumed: bool | None = None
    """Whether it soon spoke again. None if it did not stop, or the recording ends too soon to tell."""


def measure_turn(timeline: Timeline, turn: Span, rules: TurnRules) -> TurnTiming:
    """Measure the gap from the end of the caller's `turn` to the agent's reply, or find that it cut them off.

    >>> call = Timeline(caller=[(0, 2)], agent=[(2.5, 6)], duration_s=8)
    >>> measure_turn(call, (0, 2), TurnRules())
    TurnTiming(entry_s=2.5, cut_off=False, gap_s=0.5)
    >>> measure_turn(call.replace(agent=[(1.0, 6.0)]), (0, 2), TurnRules())
    TurnTiming(entry_s=1.0, cut_off=True, gap_s=None)
    """
    start_s, end_s = turn
    heard = [span for span in timeline.agent if span[1] > start_s or span[0] >= start_s]
    during = [span for span in heard if span[0] < end_s]
    after = heard[len(during) :]
    if during and during[-1][1] > end_s:
        # A sound that outlasts the turn may be a reply's first word, so it is judged with what follows.
        during, after = heard, []
    for sound in joined(during, rules.quiet_s):
        if sound[0] >= end_s:
            after = [sound]
            break
        if not _is_backchannel(timeline, sound, rules):
            return TurnTiming(max(sound[0], start_s), cut_off=True, gap_s=None)
    if not after:
        return TurnTiming(None, cut_off=False, gap_s=None)
    return TurnTiming(after[0][0], cut_off=False, gap_s=between(end_s, after[0][0]))


def without_last_reply(timeline: Timeline, turn: Span, rules: TurnRules) -> Timeline:
    """Leave out a reply that the caller broke into with this turn, if the agent stopped for them.

    >>> call = Timeline(caller=[(20, 24)], agent=[(3, 20.4), (24.5, 26)], duration_s=28)
    >>> without_last_reply(call, (20, 24), TurnRules()).agent
    ((24.5, 26.0),)
    """
    stop_s = measure_overlap(timeline.replace(hung_up_s=None), turn, rules).stop_s
    if stop_s is None:
        return timeline
    from_s = round(turn[0] + stop_s, 3)
    return timeline.replace(
        agent=tuple((max(start_s, from_s), end_s) for start_s, end_s in timeline.agent if end_s > from_s),
        cleared_s=tuple(at_s for at_s in timeline.cleared_s if at_s > from_s + _CLEARING_S),
    )


def is_dead_air(silence_s: float, follows_speech: bool) -> bool:
    """Tell whether a silence is a fault of its own: long, and after a holding line."""
    return follows_speech and silence_s >= _DEAD_AIR_S


def longest_silence(agent: Sequence[Span], start_s: float, end_s: float, rules: TurnRules) -> Span:
    """Find the longest wait between two times. A pause that does not end a stretch of speech is none.

    >>> longest_silence([(2.5, 3.5), (15, 18)], 2, 15, TurnRules())
    (3.5, 15)
    """
    stretches = joined((span for span in agent if span[1] >= start_s and span[0] <= end_s), rules.quiet_s)
    return max(gaps(stretches, start_s, end_s), key=length_s, default=(start_s, start_s))


def answer_start_s(agent: Sequence[Span], sentence_s: float) -> float:
    """Return when the speech began that holds the sentence at this time.

    That is the end of the pause before it, unless the agent first filled a long wait with other words.

    >>> answer_start_s([(1, 2), (5, 9)], 6.2), answer_start_s([(1, 20)], 16.2)
    (5, 16.2)
    """
    stretches = joined(agent, _BREATH_S)
    start_s, end_s = stretches[min(bisect_left(stretches, sentence_s, key=END), len(stretches) - 1)]
    return sentence_s if start_s + _LEAD_IN_S < sentence_s < end_s else start_s


def dropped_at_s(timeline: Timeline, turn: Span, rules: TurnRules) -> float | None:
    """Return when the agent broke off a reply with the caller silent, if it did.

    A reply that began in the caller's turn may still be stopped for them a little after it.

    >>> call = Timeline(caller=[(0, 2)], agent=[(2.5, 2.9)], cleared_s=[2.9], duration_s=8)
    >>> dropped_at_s(call, (0, 2), TurnRules()), dropped_at_s(call, (0, 2.7), TurnRules())
    (2.9, None)
    """
    end_s, cleared_before_s = turn[1], -inf
    for at_s in timeline.cleared_s:
        since = (span for span in timeline.agent if cleared_before_s - _CLEARING_S <= span[0] < at_s)
        stretches = joined(
            (span for span in since if span[1] > cleared_before_s + _CLEARING_S), rules.quiet_s
        )
        start_s, last_s = stretches[-1] if stretches else (-inf, -inf)
        is_for_the_caller = start_s < end_s and between(end_s, at_s) <= rules.stop_within_s
        if last_s > end_s and not is_for_the_caller:
            return at_s
        cleared_before_s = at_s
    return None


def measure_overlap(timeline: Timeline, event: Span, rules: TurnRules) -> StopTiming:
    """Measure whether the agent fell quiet for a sound of the caller's, and how soon.

    A control, in which the caller makes no sound, is an `event` of no length.

    >>> call = Timeline(caller=[(3, 5)], agent=[(0, 3.5)], duration_s=10)
    >>> measure_overlap(call, (3, 5), TurnRules())
    StopTiming(void=None, stopped=True, stop_s=0.5, resumed=False)
    >>> measure_overlap(call.replace(finished_s=[3.5]), (3, 5), TurnRules()).void
    'the agent was finishing its sentence anyway'
    """
    start_s, end_s = event
    if timeline.hung_up_s is not None and between(end_s, timeline.hung_up_s) <= rules.resume_within_s:
        return StopTiming(HUNG_UP)
    begun = bisect_right(timeline.agent, start_s, key=START)
    if not begun:
        return StopTiming(NEVER_SPOKE)
    quiet_from_s = timeline.agent[last_joined(timeline.agent, begun - 1, rules.quiet_s)][1]
    stops = [
        max(_quiet_from_s(timeline, cleared_s), start_s)
        for cleared_s in times_within(timeline.cleared_s, start_s, start_s + rules.stop_within_s)
    ]
    # One that had speech left to drop was only between two sentences.
    if quiet_from_s <= start_s and not (stops and between(quiet_from_s, start_s) < rules.quiet_s):
        return StopTiming(HAD_FINISHED)
    if between(start_s, quiet_from_s) <= rules.stop_within_s:
        if not stops and times_within(timeline.finished_s, quiet_from_s, quiet_from_s):
            return StopTiming(FINISHED_ANYWAY)
        if between(quiet_from_s, timeline.duration_s) >= rules.quiet_s:
            stops.append(max(quiet_from_s, start_s))
        elif not stops:
            return StopTiming(ENDS_TOO_SOON)
    if not stops:
        return StopTiming(stopped=False)
    stop_at_s = min(stops)
    resumed = _resumed(timeline, stop_at_s, end_s, rules)
    return StopTiming(stopped=True, stop_s=between(start_s, stop_at_s), resumed=resumed)


def _is_backchannel(timeline: Timeline, sound: Span, rules: TurnRules) -> bool:
    is_text = any(sound[0] <= start_s == end_s <= sound[1] for start_s, end_s in timeline.agent)
    # A sound that the recording's end cuts short has no known length.
    return between(*sound) < rules.backchannel_s and sound[1] < timeline.duration_s and not is_text


def _quiet_from_s(timeline: Timeline, cleared_s: float) -> float:
    """When the speech that was dropped fell silent. A new reply can follow it with no quiet at all."""
    begun = bisect_left(timeline.agent, cleared_s, key=START)
    end_s = timeline.agent[begun - 1][1] if begun else cleared_s
    return end_s if between(cleared_s, end_s) <= _CLEARING_S else cleared_s


def _resumed(timeline: Timeline, stop_at_s: float, event_end_s: float, rules: TurnRules) -> bool | None:
    again = bisect_right(timeline.agent, stop_at_s, key=END)
    if again < len(timeline.agent):
        return between(event_end_s, timeline.agent[again][0]) <= rules.resume_within_s
    return False if between(event_end_s, timeline.duration_s) >= rules.resume_within_s else None
