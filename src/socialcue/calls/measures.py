"""What the agent did with one turn or one overlap, read from a timeline."""

from bisect import bisect_left, bisect_right
from dataclasses import dataclass

from socialcue.core.timeline import Span, Timeline, TurnRules
from socialcue.speech.spans import END, START, between, joined, last_joined, times_within

NEVER_SPOKE = "the agent never spoke"
HAD_FINISHED = "the agent had finished before the event"
FINISHED_ANYWAY = "the agent was finishing its sentence anyway"
HUNG_UP = "the agent hung up"
ENDS_TOO_SOON = "the recording ends too soon to tell"

_CLEARING_S = 0.1
"""Sound that ends this soon after the queue was dropped was ended by that."""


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
