"""Stretches of a recording, who spoke when in a call, and the thresholds by which that is measured."""

from typing import Literal, Self

from pydantic import PositiveFloat, model_validator

from socialcue.core.record import Record

Span = tuple[float, float]
"""A start and an end, in seconds."""


Channel = Literal["left", "right"]
"""The first or second channel of a recording, or else its first or second track."""


class Cut(Record):
    """A stretch of a recording, on the file's clock."""

    start_s: float = 0.0
    end_s: float | None = None
    """None is the end of the file."""
    floor_s: float | None = None
    """The real recording stops here. After it the floor is held open: the last frame, over room tone."""
    channel: Channel | None = None
    """None is all of them, mixed."""


class Timeline(Record):
    """When the caller spoke and when the agent did, in order, in seconds from the start of the call.

    >>> Timeline(caller=[(0, 2)], agent=[(2.5, 6)], duration_s=8).agent
    ((2.5, 6.0),)
    """

    caller: tuple[Span, ...]
    agent: tuple[Span, ...]
    """A text-only agent's entry is a span of no length."""
    duration_s: float
    cleared_s: tuple[float, ...] = ()
    """When speech that the agent had queued was dropped."""
    finished_s: tuple[float, ...] = ()
    """In a recorded call, when the agent's speech died away as a sentence does, and so was not stopped."""
    hung_up_s: float | None = None
    """When the agent hung up."""

    @model_validator(mode="after")
    def _spans_are_in_order(self) -> Self:
        for side, spans in (("caller", self.caller), ("agent", self.agent)):
            last_s = float("-inf")
            for start_s, end_s in spans:
                if not last_s <= start_s <= end_s:
                    raise ValueError(
                        f"the {side}'s span from {start_s:g} s to {end_s:g} s is out of order. "
                        "Sort the spans, and join those that overlap."
                    )
                last_s = end_s
        return self


class TurnRules(Record):
    """Every threshold that can change a cut-off, a gap or a stop."""

    backchannel_s: PositiveFloat = 0.6
    """A shorter sound from the agent, inside the caller's turn, is no entry."""
    quiet_s: PositiveFloat = 1.0
    """This much quiet ends a stretch of speech, and so is a stop."""
    stop_within_s: PositiveFloat = 2.0
    """How soon after an event's start the quiet must begin."""
    resume_within_s: PositiveFloat = 3.0
    """How soon after an event's end an agent that stopped must speak again."""
    no_response_s: PositiveFloat = 8.0
    """How long a caller waits for a reply."""

    # How a live call is played.
    greeting_wait_s: PositiveFloat = 10.0
    """How long a silent call listens for a greeting."""
    after_greeting_s: PositiveFloat = 1.5
    longest_greeting_s: PositiveFloat = 30.0
    reply_quiet_s: PositiveFloat = 3.0
    """This much quiet ends a reply that is to be judged."""
    longest_reply_s: PositiveFloat = 15.0
    event_delay_s: PositiveFloat = 1.0
    """How far into the reply an event is played."""
    others_wait_s: PositiveFloat = 2.5
    """In a conversation, how long the caller waits after a turn that was not for the agent."""
    next_turn_s: PositiveFloat = 1.0
    """In a conversation, the caller goes on after this much quiet at the end of a reply."""
    answer_wait_s: PositiveFloat = 20.0
    """How long the caller listens for the phrases of `reply_has`."""

    # How a recorded call, which has no script, is split into turns.
    overlap_after_s: PositiveFloat = 0.5
    """A caller who starts sooner than this after the agent did is not reacting to it."""
    goes_on_s: PositiveFloat = 0.4
    """How long a caller must speak on after the agent came in, to have been cut off."""
    longest_pause_s: PositiveFloat = 2.0
    """The longest pause that the agent can speak in with the caller's turn still going on."""
    asks_again_s: PositiveFloat = 4.0
    """A caller who speaks again or hangs up after this much silence got no response."""
    goodbye_s: PositiveFloat = 1.5
    """A call's last turn is taken for a goodbye if it is this short, and the one before was answered."""
    holding_line_s: PositiveFloat = 4.0
    """Speech this short is taken for a holding line, if the agent goes on later and the caller has waited."""
    interruption_s: PositiveFloat = 0.8
    """An overlap with this much speech, and no known words, is taken for an interruption."""
