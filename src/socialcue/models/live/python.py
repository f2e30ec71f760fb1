"""Agents in this process: async generators that take a `Stream`, and yield text or sound."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from socialcue.core.errors import CallError, InputError
from socialcue.core.spec import Spec
from socialcue.media.sound import Samples, pcm_bytes
from socialcue.models.base import Access, Needs
from socialcue.models.live.connection import Connection
from socialcue.models.live.feed import Feed
from socialcue.models.live.model import LiveModel
from socialcue.models.live.stream import Chunk, Stream
from socialcue.models.live.wires import Audio
from socialcue.models.user_code import failing_the_call

if TYPE_CHECKING:
    from socialcue.models.live.answer import SilentCall
    from socialcue.models.live.playout import Playout

Agent = Callable[[Stream], AsyncGenerator[Any, None]]

_FAREWELL_S = 1.0
"""How long an agent has to finish once its stream has ended."""
_WHOLE_REPLY_S = 0.25
"""More sound than this at one chunk is a reply, and not the next piece of one."""


class PythonAgent(LiveModel):
    def __init__(self, spec: Spec, access: Access, agent: Agent) -> None:
        super().__init__(spec, access)
        self._agent = agent

    def check(self, needs: Needs) -> None:
        if needs.params.get("clock", "real") not in ("real", "simulated"):
            raise InputError("--param clock is real or simulated.")

    def is_simulated(self, params: Mapping[str, Any]) -> bool:
        return bool(params.get("clock") == "simulated")

    async def silent_call(self, feed: Feed, listen_s: float) -> "SilentCall":
        """Let the agent fail, since it may need the context or picture. A true fault shows in the trials."""
        from socialcue.models.live.answer import SilentCall

        try:
            return await super().silent_call(feed, listen_s)
        except CallError:
            return SilentCall(greets=False)

    @asynccontextmanager
    async def connect(self, feed: Feed) -> AsyncIterator[Connection]:
        yield _AgentConnection(self.spec, self._agent, feed, self.is_simulated(feed.params))


class PollingAgent(LiveModel):
    """Makes an agent of a model that can tell, from all the sound so far, whether to speak now."""

    frames_per_s = 0
    may_greet = False

    def __init__(
        self, spec: Spec, access: Access, chunk_s: float, reply_if_due: Callable[[Samples, Feed], str | None]
    ) -> None:
        super().__init__(spec, access)
        self.chunk_s = chunk_s
        self._reply_if_due = reply_if_due

    def is_simulated(self, params: Mapping[str, Any]) -> bool:
        return True

    def gives_sound(self, params: Mapping[str, Any]) -> bool:
        return False

    @asynccontextmanager
    async def connect(self, feed: Feed) -> AsyncIterator[Connection]:
        async def agent(stream: Stream) -> AsyncGenerator[str, None]:
            # Before a whole turn lies the end of another, which these models would answer.
            heard = stream.context if feed.trial.speech_end_s is None else stream.context[:0]
            async for chunk in stream:
                heard = np.concatenate([heard, chunk.samples])
                if (reply := await asyncio.to_thread(self._reply_if_due, heard, feed)) is not None:
                    yield reply or "..."

        yield _AgentConnection(self.spec, agent, feed, is_simulated=True)


class _AgentConnection(Connection):
    """The simplest agents yield their reply at every chunk once the turn seems over. They are heard once.

    So the stream ends for one that comes back to its loop having only written, and one that yields the same
    whole reply at the next chunk has finished.
    """

    def __init__(self, spec: Spec, agent: Agent, feed: Feed, is_simulated: bool) -> None:
        self._spec, self._agent, self._feed, self._is_simulated = spec, agent, feed, is_simulated
        self._chunks: asyncio.Queue[Chunk | None] = asyncio.Queue()
        self._has_started, self._is_waiting, self._has_finished = (asyncio.Event() for _ in range(3))
        self._has_written = False
        self._now: list[str | Audio] = []
        """What it has yielded since its own loop took the last chunk."""
        self._before: list[str | Audio] = []

    async def listen(self, playout: "Playout") -> None:
        def clear() -> None:
            self._now, self._before = [], []
            playout.clear()

        stream = Stream(self._feed, self._read(playout, asyncio.current_task()), clear)
        try:
            with failing_the_call(InputError, CallError):
                async with aclosing(self._agent(stream)) as speech:
                    async for given in speech:
                        if self._is_repeat(piece := self._piece(given)):
                            return
                        self._pass_on(piece, playout)
                        await asyncio.sleep(0)  # An agent that never waits must not stop the clock.
        finally:
            for event in (self._has_started, self._is_waiting, self._has_finished):
                event.set()

    async def ready(self) -> None:
        """The time that an agent takes to load is no part of the call."""
        await (self._is_waiting if self._is_simulated else self._has_started).wait()

    async def send(self, chunk: Chunk) -> None:
        self._chunks.put_nowait(chunk)
        if self._is_simulated and not self._has_finished.is_set():
            self._is_waiting.clear()
            await self._is_waiting.wait()

    async def finish(self, was_answered: bool) -> None:
        self._chunks.put_nowait(None)
        with suppress(TimeoutError):
            await asyncio.wait_for(self._has_finished.wait(), _FAREWELL_S)

    async def _read(self, playout: "Playout", speaking: object) -> AsyncIterator[Chunk]:
        while True:
            if asyncio.current_task() is speaking:
                if self._has_written and not playout.has_sound:
                    return
                self._now, self._before = [], self._now
            self._has_started.set()
            self._is_waiting.set()
            if (chunk := await self._chunks.get()) is None:
                return
            yield chunk

    def _piece(self, given: object) -> str | Audio:
        if isinstance(given, np.ndarray) and given.dtype.kind == "f":
            return Audio(pcm_bytes(given.ravel()), self._feed.rate)
        if isinstance(given, str):
            return given
        raise InputError(
            f"{self._spec} must yield text or an array of float samples, not {type(given).__name__}."
        )

    def _is_repeat(self, piece: str | Audio) -> bool:
        if self._now or self._before[:1] != [piece]:
            return False
        pcm = b"".join(each.pcm for each in self._before if isinstance(each, Audio))
        return len(pcm.strip(b"\0")) / 2 / self._feed.rate > _WHOLE_REPLY_S

    def _pass_on(self, piece: str | Audio, playout: "Playout") -> None:
        if isinstance(piece, str) and piece:
            playout.write(piece)
            self._has_written |= not piece.isspace()
        elif isinstance(piece, Audio) and piece.pcm:
            playout.play(piece)
        else:
            return
        self._now.append(piece)
        self._has_started.set()
