"""A call in progress: sound goes out against the clock, and both sides are recorded."""

import asyncio
from array import array
from collections import deque
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import numpy as np

from socialcue.agents.base import Abilities, Connection
from socialcue.agents.playout import Playout
from socialcue.agents.stream import Chunk
from socialcue.calls.feed import Frames
from socialcue.core.timeline import Span
from socialcue.media import sound
from socialcue.media.sound import Samples
from socialcue.speech.audible import STEP_S, Listener

_AUDIBLE_RANGE_DB, _QUIETEST_DB = 30.0, -60.0
_ECHO_DELAY_S = 0.15


class _Clock:
    """Keeps a call's time. It is not part of `Line`, since a cycle would delay freeing past calls' sound."""

    sent_s = 0.0
    zero_s: float | None = None
    """None where time passes only as sound is sent."""

    def now_s(self) -> float:
        return self.sent_s if self.zero_s is None else asyncio.get_running_loop().time() - self.zero_s


class Line:
    """Carries one call. Its times count from the start of that call."""

    def __init__(
        self, connection: Connection, abilities: Abilities, room_tone: Samples, echo_db: float | None
    ) -> None:
        self.connection = connection
        self._clock = _Clock()
        self.playout = Playout(abilities.rate, self._clock.now_s)
        self.ended_s: float | None = None
        """When the agent hung up or finished. From then on nothing can change, so no time is spent."""
        self.room_tone = room_tone
        """What the agent hears while the caller is silent."""
        self.rate, self._is_simulated = abilities.rate, abilities.is_simulated
        self._size = round(abilities.chunk_s * self.rate)
        # Flat buffers, since collecting an object for each chunk of past calls would stall the open ones.
        self._sent = bytearray()
        self._lags_s = array("d")
        self._chunks = 0
        self.heard = Listener(abilities.rate)
        """Follows the agent's speech, a little behind."""
        self._origin_s = self._followed_s = 0.0
        self._echo_db, self._echo_gain = echo_db, 0.0

    @property
    def sent_s(self) -> float:
        return self._clock.sent_s

    @asynccontextmanager
    async def opened(self, origin_s: float) -> AsyncIterator[None]:
        """Keep the call open. `origin_s` is the start of the call on the clock that the agent is shown."""
        self._origin_s = origin_s
        self._listening = asyncio.create_task(self.connection.listen(self.playout))
        try:
            await self.connection.ready()
            if not self._is_simulated:
                self._clock.zero_s = asyncio.get_running_loop().time()
            yield
            self._note_end()
        finally:
            self._listening.cancel()
            await asyncio.gather(self._listening, return_exceptions=True)

    async def say(self, samples: Samples, frames: Frames = ()) -> None:
        """Play a sound to the agent. The times of the frames count from the first sample."""
        if self._echo_db is not None:
            # Not before, or an agent that answers its own greeting would never let the caller begin.
            self._echo_gain = 10 ** (self._echo_db / 20)
        coming = deque(frames)
        for first in range(0, len(samples), self._size):
            jpeg = None
            while coming and coming[0][0] * self.rate < first + self._size:
                jpeg = coming.popleft()[1]
            part = samples[first : first + self._size]
            await self._send(np.concatenate([part, self._quiet_chunk()[len(part) :]]), jpeg)

    async def wait(self, until: Callable[[], bool]) -> None:
        while not until():
            await self._send(self._quiet_chunk())

    async def wait_for(self, seconds: float) -> None:
        end_s = round(self.sent_s + seconds, 6)
        await self.wait(lambda: self.sent_s >= end_s)

    def speech(self) -> tuple[Span, ...]:
        """Return the agent's speech up to this moment, which costs more than `heard` and is exact."""
        return self.heard.exact_spans(self.playout.samples(0, self.sent_s))

    def has_been_quiet(self, seconds: float) -> bool:
        """Return whether the agent has not spoken for this long, and has no speech queued."""
        last_s = self.heard.spans[-1][1] if self.heard.spans else 0.0
        return self.heard.heard_s - last_s >= seconds and not self.playout.holds_speech()

    def has_sounded(self, seconds: float) -> bool:
        """Return whether the agent lately made a sound that is loud enough to be its speech."""
        recent = self.playout.samples(max(self.sent_s - seconds, 0), self.sent_s or seconds)
        return bool(recent.std() > 10 ** (max(self.heard.voice_db - _AUDIBLE_RANGE_DB, _QUIETEST_DB) / 20))

    def lag_s(self, start_s: float, end_s: float) -> float:
        """Return the furthest that a chunk of this stretch went out behind its time."""
        first, last = (int(round(at_s * self.rate / self._size, 4)) for at_s in (start_s, end_s))
        return max(self._lags_s[first:last], default=0.0)

    def wav(self) -> bytes:
        caller = np.frombuffer(self._sent, np.float32)
        sides = np.stack([caller, self.playout.samples(0, self.sent_s)], axis=1)
        return sound.wav_bytes(sound.to_pcm(sides), self.rate)

    def _end_s(self, chunks: int) -> float:
        return round(chunks * self._size / self.rate, 6)

    def _quiet_chunk(self) -> Samples:
        first = self._chunks * self._size
        return self.room_tone.take(np.arange(first, first + self._size), mode="wrap")

    async def _send(self, samples: Samples, jpeg: bytes | None = None) -> None:
        """Send a chunk once it has ended, as a microphone would."""
        due_s = self._end_s(self._chunks + 1)
        await asyncio.sleep(0 if self._clock.zero_s is None else due_s - self._clock.now_s())
        self._note_end()
        if self._echo_gain:
            samples = np.clip(samples + self._echo_gain * self._played_before(due_s - _ECHO_DELAY_S), -1, 1)
        self._sent += samples.astype(np.float32, copy=False).tobytes()
        self._chunks, self._clock.sent_s = self._chunks + 1, due_s
        if self.ended_s is None:
            # A copy, since an agent may change it.
            await self.connection.send(Chunk(round(self._origin_s + due_s, 6), samples.copy(), jpeg))
            self._lags_s.append(self._clock.now_s() - due_s)
            for mark in self.playout.reached_marks():
                await self.connection.echo(mark)
            self._note_end()
        if due_s >= round(self.heard.heard_s + STEP_S, 6):
            self._follow()

    def _played_before(self, end_s: float) -> Samples:
        """Return a chunk's length of the agent's sound, which ends at this time."""
        played = self.playout.samples(max(end_s - 2 * self._size / self.rate, 0), max(end_s, 0))[
            -self._size :
        ]
        return np.concatenate([np.zeros(self._size - len(played), np.float32), played])

    def _follow(self) -> None:
        self.heard.feed(self.playout.samples(self._followed_s, self.sent_s))
        self._followed_s = self.sent_s

    def _note_end(self) -> None:
        """Note when the agent has hung up or finished, and raise whatever broke the connection."""
        if self.ended_s is None and self._listening.done():
            self._listening.result()
            self.ended_s, self._clock.zero_s = self._clock.now_s(), None
