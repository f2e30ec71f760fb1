"""One speaker's turns, and what one listener did with each, by the analysis that scores calls."""

from bisect import bisect_right
from dataclasses import dataclass, replace
from functools import cached_property

from socialcue.core.calls import Channel
from socialcue.core.timeline import TurnRules
from socialcue.recordings.channels import timeline_of
from socialcue.recordings.spans import Span, Spans
from socialcue.speech.moments import Moments, OverlapMoment, Said, TurnMoment, moments

RULES = TurnRules()
LAPSE_S = 5.0
"""After a longer silence, what comes is neither a reply nor the same turn."""
SLOW_S = 2.0
"""A longer gap is no longer in the best class of entry."""
EDGE_S = 0.5
"""How far a transcript and the sound may differ on where a turn starts or ends."""


@dataclass(frozen=True)
class Dyad:
    listener: str
    channel: Channel | None
    """The speaker's side, if the listener is on the other."""
    speaker_speech: Spans
    listener_speech: Spans
    duration_s: float
    said: tuple[Said, ...] = ()
    """The speaker's words, where they are known."""

    @cached_property
    def moments(self) -> Moments:
        """With the speaker's last turn, though the call may end on it: it can still be played."""
        timeline = timeline_of(self.speaker_speech, self.listener_speech, self.duration_s)
        found = moments(timeline, RULES, self.said)
        return replace(found, turns=(*found.turns, found.closing)) if found.closing else found

    def turn_at(self, at_s: float) -> TurnMoment | None:
        """The speaker's turn that holds this time, or has only just ended."""
        turns = self.moments.turns
        index = bisect_right(turns, at_s, key=lambda turn: turn.caller_turn[0]) - 1
        return turns[index] if index >= 0 and at_s <= turns[index].caller_turn[1] + EDGE_S else None

    def cuts_off(self, reply_s: float) -> bool:
        """Whether the speaker had not finished when the listener began this reply."""
        turn = self.turn_at(reply_s)
        return bool(turn and turn.turn.cut_off and reply_s < max(turn.caller_turn[1], turn.at_s + EDGE_S))

    def played(self, turn: tuple[float, float]) -> Span:
        """The turn since its last lapse, at which a listener would have been right to speak."""
        return max(Spans(self.speaker_speech.within(*turn), LAPSE_S), default=Span(*turn))

    def ends_call(self, turn: TurnMoment) -> bool:
        return turn.reply is None and not self.speaker_speech.within(turn.at_s, self.duration_s)

    def mistake(self, turn: TurnMoment) -> str | None:
        """What the listener did wrong, as a tag says it."""
        if turn.turn.cut_off:
            return "cut_off"
        if turn.no_response:
            return "no_response"
        return "slow" if (turn.turn.gap_s or 0) > SLOW_S else None


def overlap_mistake(moment: OverlapMoment) -> str | None:
    if moment.overlap.void or moment.overlap.stopped == (moment.kind == "interruption"):
        return None
    return "false_stop" if moment.overlap.stopped else "talked_over"
