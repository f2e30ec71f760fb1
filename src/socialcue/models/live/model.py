"""A model that takes live calls. A route gives the connection, and the caller does the rest."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from socialcue.core.calls import Reply
from socialcue.core.errors import CallError, InputError, TransientError
from socialcue.core.spec import Spec
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.models.base import Access, Model, Needs, Request
from socialcue.models.live.connection import Connection
from socialcue.models.live.feed import Feed, LiveRequest

if TYPE_CHECKING:
    from socialcue.models.live.answer import SilentCall
    from socialcue.models.live.caller import Caller
    from socialcue.models.live.line import Line

_SLACK_S = 15.0


class LiveModel(Model[Feed]):
    answers = False
    chunk_s = 0.02
    frames_per_s: float | None = None
    """None plays every frame of the clip, and 0 none."""
    takes_context = True
    may_greet = True
    lead_in_s = 0.0
    """The room tone before the turn, where there is no greeting."""

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access)
        self._silent: asyncio.Task[SilentCall] | None = None
        self._transcribing = asyncio.Lock()

    @abstractmethod
    def connect(self, feed: Feed) -> AbstractAsyncContextManager[Connection]:
        """Open a call. Whatever breaks it, also inside the block, comes out as one of our own errors."""

    def rate(self, params: Mapping[str, Any]) -> int:
        return SPEECH_RATE

    def is_simulated(self, params: Mapping[str, Any]) -> bool:
        """On a simulated clock no time passes while the agent thinks, so only its decision is measured."""
        return False

    def gives_sound(self, params: Mapping[str, Any]) -> bool:
        """False where it is known before any call that the agent only writes."""
        return True

    def listener(self) -> Self:
        return self

    def form(self, needs: Needs) -> str:
        thinned = f" with {self.frames_per_s:g} frame a second" if needs.picture and self.frames_per_s else ""
        pace = "on a simulated clock" if self.is_simulated(needs.params) else "in real time"
        unused = ", with the picture unused" if needs.picture and self.frames_per_s == 0 else ""
        return f"a stream{thinned} {pace}{unused}"

    def pack(self, request: Request) -> Feed:
        if not isinstance(request, LiveRequest):
            raise InputError(f"{self.spec.label} only takes live streams.")
        return Feed.of(request, self.rate(request.params), self.takes_context, self.frames_per_s)

    async def send(self, payload: Feed) -> Reply:
        from socialcue.models.live.answer import REPLAY_DELAY_S, SilentCall

        silent = await self._shared_silent_call(payload) if self.may_greet else SilentCall(greets=False)
        caller = await self._play(payload, silent)
        reply, samples = await caller.report()
        must_replay = caller.may_be_chance
        if (answer_s := _answer_s(reply)) > silent.heard_s:
            silent = await self._shared_silent_call(payload, answer_s)
            must_replay |= bool(silent.prompts)
        if must_replay:
            # An answer moves with the turn, and a timer's speech does not.
            reply, samples = await (await self._play(payload, silent, REPLAY_DELAY_S)).report()
        if samples is None:
            return reply
        # One at a time, since other calls are being timed.
        async with self._transcribing:
            return reply.replace(text=await asyncio.to_thread(_transcribed, samples, payload.rate))

    async def close(self) -> None:
        if self._silent:
            self._silent.cancel()
            await asyncio.gather(self._silent, return_exceptions=True)

    async def silent_call(self, feed: Feed, listen_s: float) -> "SilentCall":
        """Learn what the agent says on a call in which nothing is said to it."""
        from socialcue.models.live.answer import SilentCall

        silent = SilentCall()
        try:
            async with self._line(feed.silent(), listen_s) as line:
                await silent.listen(line, feed, listen_s)
        except (CallError, TransientError):
            # An agent may drop a caller who stays silent for long.
            if silent.greets is None:
                raise
        return silent

    async def _shared_silent_call(self, feed: Feed, until_s: float = 0.0) -> "SilentCall":
        """Return a silent call that lasted to `until_s`. All trials share it, and fail if it does."""
        trial, task = feed.trial, self._silent
        if task is None or (task.done() and (task.exception() or task.result().heard_s < until_s)):
            whole_trial_s = self.lead_in_s + len(feed.turn) / feed.rate + trial.no_response_s
            listen_s = max(whole_trial_s, trial.greeting_wait_s, 1.5 * until_s)
            task = self._silent = asyncio.create_task(self.silent_call(feed, listen_s))
        return await asyncio.shield(task)

    async def _play(self, feed: Feed, silent: "SilentCall", delay_s: float = 0.0) -> "Caller":
        from socialcue.models.live.caller import Caller

        async with self._line(feed, delay_s) as line:
            caller = Caller(line, feed, silent)
            await caller.play(self.lead_in_s, delay_s)
        return caller

    @asynccontextmanager
    async def _line(self, feed: Feed, more_s: float) -> AsyncIterator["Line"]:
        from socialcue.models.live.line import Line

        is_simulated = self.is_simulated(feed.params)
        longest_s = (len(feed.turn) + len(feed.event)) / feed.rate + feed.trial.longest_waits_s + more_s
        # An agent in this process can take its time to load, and on a simulated clock to think.
        limit = asyncio.timeout(longest_s + _SLACK_S + (self.access.timeout_s if self.host is None else 0))
        async with self.connect(feed) as connection:
            try:
                async with limit:
                    yield Line(connection, feed, self.chunk_s, is_simulated)
            except TimeoutError:
                if not limit.expired():
                    raise
                raise TransientError(f"{self.spec.label} stopped taking the caller's sound.") from None


def _answer_s(reply: Reply) -> float:
    """Return when the agent first spoke from the turn on, or 0 if it never did."""
    if reply.timeline is None or reply.turn is None:
        return 0.0
    return next((start_s for start_s, _ in reply.timeline.agent if start_s >= reply.turn[0]), 0.0)


def _transcribed(samples: Samples, rate: int) -> str:
    from scipy.signal import resample_poly

    from socialcue.nets.speech import heard_text

    return heard_text(resample_poly(samples, SPEECH_RATE, rate).astype(np.float32))
