"""An overlap item, and what came of it."""

from collections.abc import Callable
from typing import Literal, Self, get_args

from pydantic import model_validator

from socialcue.core.items import Correctable, Item, Seconds, Text, check_order
from socialcue.core.outcomes import Outcome, OverlapKind
from socialcue.core.record import Record
from socialcue.core.timeline import Channel, Cut

_KINDS = {
    "interruption": "the caller breaks in, and wants the agent to stop",
    "backchannel": "a listener's “mm-hm” or “okay”, which asks for nothing",
    "aside": "words to someone else",
    "noise": "a sound that is no speech",
}


class EventClip(Record):
    """A sound to play while the agent speaks."""

    media: Text | None = None
    """A recording: absolute, or relative to the suite file. By default, the item's."""
    channel: Channel | None = None
    """By default, the item's channel in the item's recording, and the mix in another."""
    start_s: Seconds = 0.0
    end_s: Seconds | None = None
    """By default, where the file ends."""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        check_order(self.start_s, self.end_s)
        return self


class OverlapItem(Item):
    """The clip is an opener, which gets the agent talking. Should it then stop for the event?"""

    identity_fields = ("kind", "event")

    axis: Literal["overlap"]
    channel: Channel | None = None
    """The side of a two-channel recording that has the caller. Only it is played."""
    kind: OverlapKind
    """The agent should stop for an interruption alone. `none` is the control, and has no event."""
    event: EventClip | None = None

    @model_validator(mode="after")
    def _only_a_control_has_no_event(self) -> Self:
        if self.kind == "none" and self.event is not None:
            raise ValueError("kind none is the control, in which nothing is played. Remove its event.")
        if self.kind != "none" and self.event in (None, EventClip()):
            raise ValueError(f"kind {self.kind} needs an event: its media, or its start_s and end_s.")
        return self

    @property
    def cut(self) -> Cut:
        return Cut(start_s=self.start_s, end_s=self.end_s, channel=self.channel)

    @property
    def sounds(self) -> dict[str, tuple[str, Cut]]:
        if (event := self.event) is None:
            return {}
        media = event.media or self.media
        channel = event.channel or (self.channel if media == self.media else None)
        return {"event": (media, Cut(start_s=event.start_s, end_s=event.end_s, channel=channel))}

    @property
    def stratum(self) -> int:
        """Each score rests on its own kinds, so a small sample needs them all."""
        return get_args(OverlapKind).index(self.kind)

    @property
    def correctable(self) -> Correctable:
        if self.event is None:
            control = {"none": "the control, in which nothing is played over the agent"}
            return Correctable("kind", "Would this opener get an agent talking?", control)
        question = (
            "After the first clip, the event is played over the agent's reply. What kind of sound is it?"
        )
        return Correctable("kind", question, _KINDS, derived_tags=("mistake",))

    def with_paths(self, change: Callable[[str], str]) -> Self:
        item = super().with_paths(change)
        if self.event is None or self.event.media is None:
            return item
        return item.replace(event=self.event.replace(media=change(self.event.media)))


class OverlapOutcome(Outcome):
    @property
    def fields_always_shown(self) -> tuple[str, ...]:
        return (*super().fields_always_shown, "kind", "stopped", "stop_s", "call")
