"""What a model's reply and the record of a call have in common: how they ended, and what they cost."""

from typing import Literal

from socialcue.core.record import Record

Finish = Literal["stop", "truncated", "refused", "blocked", "withheld", "failed", "pending", "unasked"]
"""How a response ended. A route gives the first four: `blocked` is the service's filter, `refused` the model.

`withheld` is an imported reply whose text was not published, and `unasked` one that the import lacks.
"""


class Usage(Record):
    """The tokens and the money that a request or a call used. None is unknown."""

    input_tokens: int | None = None
    """All of them, the cached and the audio ones included."""
    output_tokens: int | None = None
    """Thinking included."""
    cached_tokens: int | None = None
    audio_tokens: int | None = None
    cached_audio_tokens: int | None = None
    """Those that count among both the cached and the audio tokens."""
    output_audio_tokens: int | None = None
    cost_usd: float | None = None

    def __add__(self, other: "Usage") -> "Usage":
        """Add two requests' counts. One that reported nothing at all adds nothing."""
        if Usage() in (self, other):
            return other if self == Usage() else self
        pairs = {name: (count, getattr(other, name)) for name, count in self}
        return Usage(**{name: None if None in pair else sum(pair) for name, pair in pairs.items()})


class Response(Record):
    """What the scheduler brings back and the store keeps, for a request or for a call."""

    finish: Finish = "stop"
    error: str | None = None
    usage: Usage = Usage()
    served_by: str | None = None
    """The model that the service says replied, where that is not the one asked for."""

    @property
    def arrived(self) -> bool:
        return self.finish not in ("failed", "pending", "unasked")

    @property
    def lagged(self) -> bool:
        """Whether our own sending fell so far behind real time that it must be tried again."""
        return False

    @property
    def is_billed(self) -> bool:
        """Whether it counts in the cost. A try that failed may still have been paid for."""
        return self.arrived or self.usage != Usage()
