"""Agents in this process: async generators that take a `Stream`, and yield text or sound."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Mapping
from contextlib import aclosing, asynccontextmanager, suppress
from typing import TYPE_CHECKING, Any

import numpy as np

from socialcue.agents.base import Abilities, Agent, Connection
from socialcue.agents.stream import Chunk, Setup, Stream
from socialcue.agents.wires import Audio
from socialcue.core.errors import CallError, InputError
from socialcue.media.sound import Samples, pcm_bytes
from socialcue.routes.base import Route
from socialcue.routes.user_code import UserRoute, failing_the_call

if TYPE_CHECKING:
    from socialcue.agents.playout import Playout

Speech = AsyncGenerator[Any, None]

_FAREWELL_S = 1.0
"""How long an agent has to finish once its stream has ended."""
_WHOLE_REPLY_S = 0.25
"""More sound than this at one chunk is a reply, and not the next piece of one."""
_RUN_UP_S = 2.0
"""How much sound a polled model keeps from before a later turn."""


class GeneratorAgent(Agent):
    """An agent in this process, which is written as an async generator."""

    @abstractmethod
    def converse(self, stream: Stream, setup: Setup) -> Speech:
        """Listen to a call, and yield the text or the samples to say in it."""

    @asynccontextmanager
    async def connect(self, setup: Setup) -> AsyncIterator[Connection]:
        yield _AgentConnection(self, setup)


class PythonAgent(UserRoute, GeneratorAgent):
    """A user's own async generator."""

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        if (clock := params.get("clock", "real")) not in ("real", "simulated"):
            raise InputError("--param clock is real or simulated.")
        return Abilities(
            frames_per_s=None, may_greet=True, may_fail_in_silence=True, is_simulated=clock == "simulated"
        )

    def converse(self, stream: Stream, setup: Setup) -> Speech:
        speech: Speech = self.function(stream)
        return speech


class PollingAgent(GeneratorAgent):
    """Makes an agent of a model that can tell, from all the sound so far, whether to speak now."""

    def __init__(
        self,
        route: Route,
        every_s: float,
        reply_if_due: Callable[[Samples, str | None, Mapping[str, Any]], str | None],
    ) -> None:
        super().__init__(route.spec, route.access)
        self._every_s, self._reply_if_due = every_s, reply_if_due

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        return Abilities(chunk_s=self._every_s, gives_sound=False, is_simulated=True)

    async def converse(self, stream: Stream, setup: Setup) -> Speech:
        # Before a whole turn lies the end of another, which these models would answer.
        heard = stream.context if setup.starts_mid_turn else stream.context[:0]
        has_replied = False
        async for chunk in stream:
            heard = np.concatenate([heard, chunk.samples])
            reply = await asyncio.to_thread(self._reply_if_due, heard, stream.system, stream.params)
            if reply is not None and not has_replied:
                yield reply or "..."
            elif reply is None and has_replied:
                heard = heard[-round(_RUN_UP_S * stream.rate) :]
            has_replied = reply is not None


class _AgentConnection(Connection):
    """Feeds chunks to a generator, and passes on what it yields.

    The simplest agents yield their reply at every chunk once the turn seems over, and must be heard once.
    So the stream ends for one that comes back to its loop having only written, and one that yields the same
    whole reply at the next chunk has finished. If turns are still to come, only the repeats are left out.
    """

    def __init__(self, agent: GeneratorAgent, setup: Setup) -> None:
        self._agent, self._setup = agent, setup
        self._is_simulated = agent.abilities(setup.params).is_simulated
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

        stream = Stream(self._setup, self._read(playout, asyncio.current_task()), clear)
        try:
            with failing_the_call(InputError, CallError):
                async with aclosing(self._agent.converse(stream, self._setup)) as speech:
                    async for given in speech:
                        if not self._is_repeat(piece := self._piece(given), playout):
                            self._pass_on(piece, playout)
                        elif self._setup.has_later_turns:
                            self._now.append(piece)
                        else:
                            return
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
                if self._has_written and not (playout.has_sound or self._setup.has_later_turns):
                    return
                self._now, self._before = [], self._now
            self._has_started.set()
            self._is_waiting.set()
            if (chunk := await self._chunks.get()) is None:
                return
            yield chunk

    def _piece(self, given: object) -> str | Audio:
        if isinstance(given, np.ndarray) and given.dtype.kind == "f":
            return Audio(pcm_bytes(given.ravel()), self._setup.rate)
        if isinstance(given, str):
            return given
        raise InputError(
            f"{self._agent.spec} must yield text or an array of float samples, not {type(given).__name__}."
        )

    def _is_repeat(self, piece: str | Audio, playout: "Playout") -> bool:
        if self._before[: len(self._now) + 1] != [*self._now, piece]:
            return False
        if self._setup.has_later_turns and not playout.has_sound:
            return True
        pcm = b"".join(each.pcm for each in self._before if isinstance(each, Audio))
        return len(pcm.strip(b"\0")) / 2 / self._setup.rate > _WHOLE_REPLY_S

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
