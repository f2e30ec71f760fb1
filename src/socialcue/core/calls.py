"""The script that a caller plays to an agent, and the record that a call leaves."""

from bisect import bisect_left
from math import inf
from operator import itemgetter
from typing import NamedTuple

from pydantic import Field, InstanceOf

from socialcue.core import limits
from socialcue.core.record import Record
from socialcue.core.responses import Response
from socialcue.core.spool import Spool
from socialcue.core.timeline import Cut, Span, Timeline


class Event(Record):
    """A sound that the caller plays into the agent's reply."""

    media: str | None = None
    cut: Cut | None = None
    """None is a control: its moment is noted, and nothing is played."""
    delay_s: float
    """How far into the reply it is played."""
    listen_s: float
    """How long the caller listens after it."""


class ScriptStep(Record):
    """One turn that the caller plays, and how they then listen. Its times are on its recording's clock."""

    media: str
    cut: Cut
    """It ends with the turn. What it holds before the turn is context, in which the agent cannot speak."""
    turn_start_s: float
    speech_end_s: float | None = None
    """None where it must be found in the sound."""
    wait_s: float
    """How long the caller waits for a reply to begin."""
    is_for_agent: bool = True
    """False for a turn after which the agent should stay silent."""
    event: Event | None = None
    hears_reply: bool = False
    """Whether the reply is heard to its end, so that its words are known."""
    has_context: bool = True
    """False where the agent cannot be given the earlier dialogue that a fitting reply would need."""
    ends_after_s: float | None = None
    """The quiet that ends the reply, in a step that always hears it out."""
    awaits: tuple[str, ...] = ()
    """Phrases that the caller listens for, through any holding lines, for as long as `wait_s`."""
    caller_words: str | None = None
    """What the caller says, in a conversation. If it is empty, the turn is transcribed."""


class Script(Record):
    """The steps that a caller plays in one call, in order."""

    steps: tuple[ScriptStep, ...]
    template: str
    """The name of the prompt that tells the agent its part."""
    target: str | None = None
    """The person whose part the agent plays."""


class PlannedCall(Record):
    """A call that a run makes, and the items that are read from it."""

    id: str
    """The id of the item under which its record is stored. That item need not be in the run."""
    script: Script
    items: dict[str, int]
    """The index of each item's step, by the item's id."""

    @property
    def holder(self) -> str:
        """The id of the item whose row holds the call's timeline and its cost."""
        return self.id if self.id in self.items else next(iter(self.items))


class Sentence(NamedTuple):
    at_s: float
    """A moment early in its first word."""
    text: str


class PlayedStep(Record):
    """What happened in one step of a call. Its times are on the call's timeline."""

    turn: Span | None = None
    """From the start of the caller's turn to the end of its speech. A recorded overlap has none."""
    event: Span | None = None
    """A control has no length. None if the agent gave no reply to play it into."""
    said: str = ""
    """The agent's words, if they are known."""
    is_cut_short: bool = False
    """Whether the caller hung up before those words were known."""
    sound: dict[str, float] | None = None
    """What the item's axis measured in the sound of the reply."""
    no_answer: str | None = None
    """Why the sound that the agent made was no answer, as a sentence with no full stop."""
    end_s: float | None = None
    """When the caller stopped listening, in a step that hears the reply out."""
    sentences: tuple[Sentence, ...] = ()
    """The agent's words with their times, where the caller listened for phrases."""
    ran_on: bool = False
    """Whether the agent was still talking when the caller stopped listening."""
    caller_heard: str = ""
    """A transcript of the caller's turn, in a conversation whose script lacks its words."""


class CallRecord(Response):
    """Who spoke when in a call that was played or observed, and where each of its steps lies."""

    timeline: Timeline | None = None
    """None if the call failed."""
    steps: tuple[PlayedStep, ...] = ()
    """Fewer than the script has if the call broke off, in which case `error` says how."""
    lag_s: float | None = None
    """The furthest that our own sending fell behind real time."""
    file: str | None = None
    """The path of its recording, inside the run folder."""
    wav: InstanceOf[Spool] | None = Field(None, exclude=True, repr=False)
    """That recording, on its way to the folder."""

    @property
    def lagged(self) -> bool:
        return (self.lag_s or 0) > limits.LAG_S

    def heard_in(self, step: int) -> Timeline:
        """Return one step's part of the timeline, so that another reply cannot pass for this step's.

        It begins with the last speech of each side before the step, which may run on into it.
        """
        assert self.timeline
        timeline, played = self.timeline, self.steps[step]
        following = self.steps[step + 1].turn if step + 1 < len(self.steps) else None
        from_s = played.turn[0] if step and played.turn else -inf
        until_s = following[0] if following else played.end_s if self.error and played.end_s else inf

        def part(side: tuple[Span, ...]) -> tuple[Span, ...]:
            first, last = (bisect_left(side, at_s, key=itemgetter(0)) for at_s in (from_s, until_s))
            return side[max(first - 1, 0) : last]

        first, last = (bisect_left(timeline.cleared_s, at_s) for at_s in (from_s, until_s))
        return timeline.replace(
            caller=part(timeline.caller), agent=part(timeline.agent), cleared_s=timeline.cleared_s[first:last]
        )
