"""What every agent is: something that opens a connection, takes the caller's sound and sends its own."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from socialcue.agents.stream import Chunk, Setup
from socialcue.agents.wires import Mark
from socialcue.core.responses import Response
from socialcue.media.sound import SPEECH_RATE
from socialcue.routes.base import Needs, Route

if TYPE_CHECKING:
    from socialcue.agents.playout import Playout


@dataclass(frozen=True)
class Abilities:
    """What is known of an agent before any call, and how it wants to be called."""

    rate: int = SPEECH_RATE
    chunk_s: float = 0.02
    frames_per_s: float | None = 0
    """How many pictures it takes each second. None is every frame of the clip."""
    takes_context: bool = True
    """Whether it can be given the dialogue before the first turn."""
    gives_sound: bool = True
    """False where it only writes."""
    needs_transcribing: bool = False
    """Whether its words are likely to be known only from its sound."""
    may_greet: bool = False
    """Whether it may speak unprompted, which a silent call then finds out."""
    may_fail_in_silence: bool = False
    """Whether such a call may fail and leave the run to go on, since the agent may need its context."""
    lead_in_s: float = 0.0
    """How much room tone it needs before the first turn, where it gives no greeting."""
    is_simulated: bool = False
    """Whether no time passes while it thinks, so that only its decisions are measured."""


class Agent(Route, ABC):
    """A route that takes calls."""

    @abstractmethod
    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        """Say what the agent can do with these parameters. Raise an `InputError` if one of them is wrong."""

    @abstractmethod
    def connect(self, setup: Setup) -> AbstractAsyncContextManager["Connection"]:
        """Open a call. Whatever breaks it, also inside the block, comes out as one of our own errors."""

    def form(self, needs: Needs) -> str:
        able = self.abilities(needs.params)
        thinned = f" with {able.frames_per_s:g} frame a second" if needs.picture and able.frames_per_s else ""
        pace = "on a simulated clock" if able.is_simulated else "in real time"
        unused = ", with the picture unused" if needs.picture and able.frames_per_s == 0 else ""
        return f"a stream{thinned} {pace}{unused}"


class Connection(ABC):
    """One call's link to an agent. It keeps no time."""

    is_replying: bool | None = None
    """Whether more of a reply is to come. None where the agent never says."""
    may_write = True
    """Whether words with no sound are a reply. On a phone line they are not."""
    hang_up: str | None = None
    """How the agent hung up, as a sentence, once it has."""
    response = Response()
    """What the route knows beyond the timeline and the words, such as the usage."""

    @abstractmethod
    async def listen(self, playout: "Playout") -> None:
        """Pass on what the agent says, as it comes. Returns when the agent has hung up or has finished."""

    async def ready(self) -> None:
        """Wait until the agent can listen. The call's clock starts when this returns."""

    @abstractmethod
    async def send(self, chunk: Chunk) -> None: ...

    async def echo(self, mark: Mark) -> None:
        """Say that a mark has been played or cleared."""

    async def finish(self, was_answered: bool) -> None:
        """End a call that went well. Raise if the agent's silence may be the line's."""
