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
from socialcue.calls.metronome import Metronome
from socialcue.core.spool import Spool
from socialcue.core.timeline import Span
from socialcue.media import sound
from socialcue.media.sound import Samples
from socialcue.speech.audible import STEP_S, Listener

_AUDIBLE_RANGE_DB, _QUIETEST_DB = 30.0, -60.0
_ECHO_DELAY_S = 0.15
_WRITTEN_AT_ONCE = 1 << 16
"""The samples of a recording that are in memory at a time."""


class _Clock:
    """Keeps a call's time. It is not part of `Line`, since a cycle would delay freeing past calls' sound."""

    sent_s = 0.0
    zero_s: float | None = None
    """None where time passes only as sound is sent."""

    def __init__(self) -> None:
        self.loop = asyncio.get_running_loop()

    def now_s(self) -> float:
        return self.sent_s if self.zero_s is None else self.loop.time() - self.zero_s


class Line:
    """Carries one call. Its times count from the start of that call."""

    def __init__(
        self,
        connection: Connection,
        abilities: Abilities,
        metronome: Metronome,
        room_tone: Samples,
        echo_db: float | None,
    ) -> None:
        self.connection = connection
        self._clock, self._metronome = _Clock(), metronome
        self.playout = Playout(abilities.rate, self._clock.now_s)
        self.sent_s = 0.0
        self.ended_s: float | None = None
        """When the agent hung up or finished. From then on nothing can change, so no time is spent."""
        self.rate, self._is_simulated = abilities.rate, abilities.is_simulated
        self._size = round(abilities.chunk_s * self.rate)
        self.set_room_tone(room_tone)
        # Flat buffers, since collecting an object for each chunk of past calls would stall the open ones.
        self._sent = Spool()
        self._lags_s = array("f")
        self._chunks = 0
        self.heard = Listener(abilities.rate)
        """Follows the agent's speech, a little behind."""
        self._origin_s = self._followed_s = 0.0
        self._follows_at_s = STEP_S
        self._echo_db, self._echo_gain = echo_db, 0.0

    def set_room_tone(self, samples: Samples) -> None:
        """Set what the agent hears while the caller is silent, which is played as a loop."""
        self._tone_size = len(samples)
        self._tone = sound.pcm_bytes(np.resize(samples, len(samples) + self._size))

    @asynccontextmanager
    async def opened(self, origin_s: float) -> AsyncIterator[None]:
        """Keep the call open. `origin_s` is the start of the call on the clock that the agent is shown."""
        self._origin_s = origin_s
        self._listening = asyncio.create_task(self.connection.listen(self.playout))
        try:
            await self.connection.ready()
            if not self._is_simulated:
                self._clock.zero_s = self._metronome.last_beat_s(self._clock.loop.time())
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
        coming, pcm = deque(frames), sound.pcm_bytes(samples)
        for first in range(0, len(samples), self._size):
            jpeg = None
            while coming and coming[0][0] * self.rate < first + self._size:
                jpeg = coming.popleft()[1]
            part = pcm[2 * first : 2 * (first + self._size)]
            await self._send(part + self._quiet_chunk()[len(part) :], jpeg)

    async def wait(self, until: Callable[[], bool]) -> None:
        while not until():
            await self._send(self._quiet_chunk())

    async def wait_for(self, seconds: float) -> None:
        end_s = round(self.sent_s + seconds, 6)
        await self.wait(lambda: self.sent_s >= end_s)

    def speech(self) -> tuple[Span, ...]:
        """Return the agent's speech up to this moment, which costs more than `heard` and is exact."""
        return self.heard.exact_spans(self.playout.between, self._chunks * self._size)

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

    def wav(self) -> Spool:
        """Return the call's recording: what the agent heard on the left, and what it said on the right."""
        length = self._chunks * self._size
        wav = Spool(sound.wav_header(length, 2, self.rate))
        for first in range(0, length, _WRITTEN_AT_ONCE):
            last = min(first + _WRITTEN_AT_ONCE, length)
            sides = self._sent.read(2 * first, 2 * last), self.playout.pcm(first, last)
            wav.append(np.stack([np.frombuffer(side, "<i2") for side in sides], axis=1).tobytes())
        return wav

    def _quiet_chunk(self) -> bytes:
        first = self._chunks * self._size % self._tone_size
        return self._tone[2 * first : 2 * (first + self._size)]

    async def _send(self, pcm: bytes, jpeg: bytes | None = None) -> None:
        """Send a chunk once it has ended, as a microphone would."""
        clock, due_s = self._clock, _to_a_microsecond((self._chunks + 1) * self._size / self.rate)
        await (
            asyncio.sleep(0) if clock.zero_s is None else self._metronome.at(clock.loop, clock.zero_s + due_s)
        )
        self._note_end()
        if self._echo_gain:
            pcm = self._with_echo(pcm)
        self._sent.append(pcm)
        self._chunks += 1
        self.sent_s = clock.sent_s = due_s
        if self.ended_s is None:
            await self.connection.send(Chunk(_to_a_microsecond(self._origin_s + due_s), pcm, jpeg))
            self._lags_s.append(clock.now_s() - due_s)
            while mark := self.playout.reached_mark():
                await self.connection.echo(mark)
            self._note_end()
        if due_s >= self._follows_at_s:
            if clock.zero_s is not None:
                await asyncio.sleep(0)  # The other calls' chunks of this beat go first.
            self._follow()

    def _with_echo(self, pcm: bytes) -> bytes:
        first = self._chunks * self._size - round(_ECHO_DELAY_S * self.rate)
        own = self.playout.pcm(max(first, 0), max(first + self._size, 0)).rjust(len(pcm), b"\0")
        return sound.pcm_bytes(sound.from_bytes(pcm) + self._echo_gain * sound.from_bytes(own))

    def _follow(self) -> None:
        self.heard.feed(self.playout.samples(self._followed_s, self.sent_s))
        self._followed_s, self._follows_at_s = self.sent_s, round(self.heard.heard_s + STEP_S, 6)

    def _note_end(self) -> None:
        """Note when the agent has hung up or finished, and raise whatever broke the connection."""
        if self.ended_s is None and self._listening.done():
            self._listening.result()
            self.ended_s, self._clock.zero_s = self._clock.now_s(), None


def _to_a_microsecond(seconds: float) -> float:
    """Round as `round(seconds, 6)` does, which goes by way of text and is several times slower."""
    return round(seconds * 1e6) / 1e6
