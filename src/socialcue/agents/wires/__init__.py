"""The messages in which a deployed agent takes and gives sound. A wire has no socket, clock or pacing."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from socialcue.core.errors import CallError

Message = str | bytes
"""One WebSocket message: text or binary."""


@dataclass(frozen=True)
class Audio:
    """Sound to queue for playout. It is never empty."""

    pcm: bytes = field(repr=False)
    """Mono, 16 bits, little-endian."""
    rate: int


@dataclass(frozen=True)
class Mark:
    """A place in the queue, to be echoed when playout reaches it or it is cleared. Names can repeat."""

    name: str


@dataclass(frozen=True)
class Clear:
    """Drop the queued sound."""


@dataclass(frozen=True)
class Words:
    """A word or more of what the agent says, to be joined to the rest by a space."""

    text: str


Event = Audio | Mark | Clear | Words


class WireError(CallError):
    """A message cannot be read. The error never quotes it, since it may hold a secret.

    `route` is the one whose message it seems to be.
    """

    def __init__(self, cause: str, route: str | None = None) -> None:
        remedy = f" Try the {route}: route." if route else ""
        super().__init__(f"The agent sent {cause}.{remedy}")


class Wire(ABC):
    """Our side of one call. It keeps count of what has passed, so each call needs its own."""

    rate: int
    """Of the sound that `encode` takes."""
    known_params: frozenset[str] | None = None
    """Those that it reads itself, where it cannot pass the others on to the agent."""

    @abstractmethod
    def __init__(self, params: Mapping[str, Any]) -> None:
        """Read the parameters. Raise `InputError` where a `--param` is wrong."""

    def opening(self) -> list[Message]:
        """Give the messages to send before any sound."""
        return []

    @abstractmethod
    def encode(self, pcm16: bytes) -> Message:
        """Encode the caller's next 20 ms: mono, 16 bits, little-endian."""

    @abstractmethod
    def decode(self, message: Message) -> list[Event]:
        """Read a message, or raise `WireError`. A well-formed one of an unknown kind gives no event."""

    def reached(self, mark: Mark) -> Message:
        """Make the echo of a mark that `decode` gave."""
        raise TypeError(f"{type(self).__name__} has no marks")

    def closing(self) -> list[Message]:
        """Give the messages to send before hanging up."""
        return []
