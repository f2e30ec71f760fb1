"""The script that a caller plays to an agent, and the record that a call leaves."""

from pydantic import Field

from socialcue.core import limits
from socialcue.core.record import Record
from socialcue.core.responses import Response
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
    no_answer: str | None = None
    """Why the sound that the agent made was no answer, as a sentence with no full stop."""


class CallRecord(Response):
    """Who spoke when in a call that was played or observed, and where each of its steps lies."""

    timeline: Timeline | None = None
    """None if the call failed."""
    steps: tuple[PlayedStep, ...] = ()
    lag_s: float | None = None
    """The furthest that our own sending fell behind real time."""
    file: str | None = None
    """The path of its recording, inside the run folder."""
    wav: bytes | None = Field(None, exclude=True, repr=False)
    """That recording, on its way to the folder."""

    @property
    def lagged(self) -> bool:
        return (self.lag_s or 0) > limits.LAG_S

    def heard_in(self, step: int) -> Timeline:
        """Return the timeline as far as a step goes, so that a later reply cannot pass for this step's."""
        assert self.timeline
        until_s = next((each.turn[0] for each in self.steps[step + 1 :] if each.turn), None)
        if until_s is None:
            return self.timeline
        caller, agent = (
            tuple(span for span in side if span[0] < until_s)
            for side in (self.timeline.caller, self.timeline.agent)
        )
        return self.timeline.replace(caller=caller, agent=agent)
