"""What an agent is given in a call: its set-up, and then chunks as from a microphone and a camera."""

import io
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from socialcue.media.sound import Samples, from_bytes

if TYPE_CHECKING:
    from PIL.Image import Image


@dataclass(frozen=True)
class Setup:
    """What an agent is told before a call begins."""

    prompt: str
    system: str | None
    params: Mapping[str, Any]
    rate: int
    context: Samples
    """The dialogue before the first turn, with every side in it."""
    context_frames: Sequence[bytes] = ()
    """JPEG pictures of that dialogue."""
    starts_mid_turn: bool = False
    """Whether the context may hold the beginning of the turn that is played."""
    has_later_turns: bool = False

    @property
    def instructions(self) -> str:
        return "\n\n".join(filter(None, [self.system, self.prompt]))


@dataclass
class Chunk:
    """What has just been heard and seen."""

    at_s: float
    """Where it ends, on the clip's clock. The wait for a greeting moves that clock on."""
    pcm: bytes = field(repr=False)
    """Mono, 16 bits, little-endian."""
    jpeg: bytes | None = field(default=None, repr=False)
    """The newest picture, where one has come since the last chunk."""

    @cached_property
    def samples(self) -> Samples:
        """Mono floats from -1 to 1, at the stream's rate."""
        return from_bytes(self.pcm)

    @property
    def frame(self) -> "Image | None":
        from PIL import Image

        return None if self.jpeg is None else Image.open(io.BytesIO(self.jpeg))


class Stream:
    """A call as a Python agent gets it. `async for` gives its chunks, also while the agent speaks."""

    def __init__(self, setup: Setup, chunks: AsyncIterator[Chunk], clear: Callable[[], None]) -> None:
        self.prompt = setup.prompt
        """The agent's part in the conversation."""
        self.system = setup.system
        self.params = setup.params
        self.rate = setup.rate
        self.context = setup.context
        """The sound before the stream starts, in which the agent cannot speak."""
        self._chunks, self._clear = chunks, clear

    def __aiter__(self) -> AsyncIterator[Chunk]:
        return self._chunks

    def clear(self) -> None:
        """Drop the sound that the agent has yielded and the caller has not yet heard."""
        self._clear()
