"""A clip, played to an agent as a microphone and a camera would deliver it."""

import asyncio
import io
from collections.abc import AsyncIterator, Mapping, Sequence
from dataclasses import dataclass, field
from math import ceil
from typing import TYPE_CHECKING, Any

from socialcue.media.sound import Samples

if TYPE_CHECKING:
    from PIL.Image import Image

Frames = Sequence[tuple[float, bytes]]
"""JPEG pictures with their times."""


@dataclass(frozen=True)
class Chunk:
    """What has just been heard and seen."""

    at_s: float
    """Where it ends, on the clip's clock."""
    samples: Samples = field(repr=False)
    """Mono floats from -1 to 1, at the stream's rate."""
    jpeg: bytes | None = field(default=None, repr=False)
    """The newest picture, where one has come since the last chunk."""

    @property
    def frame(self) -> "Image | None":
        from PIL import Image

        return None if self.jpeg is None else Image.open(io.BytesIO(self.jpeg))


@dataclass(frozen=True)
class Feed:
    """A clip, decoded and ready to be played as often as its call is tried."""

    prompt: str
    system: str | None
    params: Mapping[str, Any]
    rate: int
    samples: Samples
    frames: Frames
    listen_from_s: float


class Clock:
    """The clip's clock. It stands at `start_s` until the first chunk is asked for."""

    def __init__(self, start_s: float, end_s: float, is_simulated: bool) -> None:
        self.start_s, self.end_s = start_s, end_s
        self.entry_s: float | None = None
        self.lag_s = 0.0
        self.limit = asyncio.timeout(None)
        """Ends the wait for an agent that is still silent when the clip ends."""
        self._is_simulated = is_simulated
        self._reached_s = start_s
        self._zero_s: float | None = None

    def now_s(self) -> float:
        return self._reached_s if self._zero_s is None else asyncio.get_running_loop().time() - self._zero_s

    async def wait_until(self, at_s: float) -> None:
        if self._is_simulated:
            self._reached_s = at_s
            return
        if self._zero_s is None:
            self._zero_s = asyncio.get_running_loop().time() - self.start_s
            self.limit.reschedule(self._zero_s + self.end_s + 0.1)
        # An agent that is slow to ask for a chunk is late by its own doing.
        due_s = max(at_s, self.now_s())
        await asyncio.sleep(due_s - self.now_s())
        self.note_lag(due_s)

    def note_lag(self, due_s: float) -> None:
        if self.entry_s is None:
            self.lag_s = max(self.lag_s, self.now_s() - due_s)

    def run_out(self) -> None:
        self._reached_s = self.end_s + 1


class Stream:
    """`async for` gives its chunks. They end with the clip, or once the agent has spoken."""

    def __init__(self, feed: Feed, clock: Clock, chunk_s: float) -> None:
        self.prompt = feed.prompt
        """The agent's part in the conversation."""
        self.system = feed.system
        self.params = feed.params
        self.rate = feed.rate
        self.context = feed.samples[: round(feed.listen_from_s * feed.rate)]
        """The sound before the stream starts, in which the agent cannot speak."""
        self._chunks = self._played(feed, clock, round(chunk_s * feed.rate))

    def __aiter__(self) -> AsyncIterator[Chunk]:
        return self._chunks

    async def _played(self, feed: Feed, clock: Clock, size: int) -> AsyncIterator[Chunk]:
        frames = [frame for frame in feed.frames if frame[0] >= feed.listen_from_s]
        start = len(self.context)
        for index in range(ceil((len(feed.samples) - start) / size)):
            samples = feed.samples[start + index * size : start + (index + 1) * size]
            at_s = (start + index * size + len(samples)) / feed.rate
            # A microphone hands a chunk over when it has ended, and never before.
            await clock.wait_until(at_s)
            if clock.entry_s is not None:
                return
            jpeg = None
            while frames and frames[0][0] < at_s:
                jpeg = frames.pop(0)[1]
            yield Chunk(at_s, samples, jpeg)
        clock.run_out()
