"""Make an agent's calls: the silent one that shows what it says unprompted, and one for each script."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

import numpy as np
from scipy.signal import resample_poly

from socialcue.agents.base import Agent
from socialcue.calls.answer import REPLAY_DELAY_S, SilentCall
from socialcue.calls.caller import Caller, Report
from socialcue.calls.feed import Feed
from socialcue.calls.line import Line
from socialcue.core.calls import CallRecord
from socialcue.core.errors import CallError, TransientError
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.speech import heard_text

_SLACK_S = 15.0


class Dialler:
    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._silent: asyncio.Task[SilentCall] | None = None
        self._transcribing = asyncio.Lock()

    async def call(self, feed: Feed) -> CallRecord:
        """Make one attempt at a call, and return its record."""
        silent = (
            await self._shared_silent_call(feed) if feed.abilities.may_greet else SilentCall(greets=False)
        )
        record, unwritten, must_replay = await self._play(feed, silent)
        if (answer_s := _answer_s(record)) > silent.heard_s:
            silent = await self._shared_silent_call(feed, answer_s)
            must_replay |= bool(silent.prompts)
        if must_replay:
            # An answer moves with the turn, and a timer's speech does not.
            record, unwritten, _ = await self._play(feed, silent, REPLAY_DELAY_S)
        steps = list(record.steps)
        for index, samples in unwritten.items():
            # One at a time, since other calls are being timed.
            async with self._transcribing:
                said = await asyncio.to_thread(_transcribed, samples, feed.abilities.rate)
            steps[index] = steps[index].replace(said=said)
        return record.replace(steps=tuple(steps))

    async def close(self) -> None:
        if self._silent:
            self._silent.cancel()
            await asyncio.gather(self._silent, return_exceptions=True)

    async def _silent_call(self, feed: Feed, listen_s: float) -> SilentCall:
        """Learn what the agent says on a call in which nothing is said to it."""
        silent = SilentCall()
        try:
            async with self._line(feed.silent(), listen_s) as line:
                await silent.listen(line, feed, listen_s)
        except CallError:
            # An agent may drop a caller who stays silent for long.
            if silent.greets is None and not feed.abilities.may_fail_in_silence:
                raise
        return SilentCall(greets=False) if silent.greets is None else silent

    async def _shared_silent_call(self, feed: Feed, until_s: float = 0.0) -> SilentCall:
        """Return a silent call that lasted to `until_s`. All scripts share it, and fail if it does."""
        first, task = feed.steps[0], self._silent
        if task is None or (task.done() and (task.exception() or task.result().heard_s < until_s)):
            step_s = feed.abilities.lead_in_s + len(first.turn) / feed.abilities.rate + first.planned.wait_s
            listen_s = max(step_s, feed.call.rules.greeting_wait_s, 1.5 * until_s)
            task = self._silent = asyncio.create_task(self._silent_call(feed, listen_s))
        return await asyncio.shield(task)

    async def _play(self, feed: Feed, silent: SilentCall, delay_s: float = 0.0) -> Report:
        async with self._line(feed, delay_s) as line:
            caller = Caller(line, feed, silent)
            await caller.play(delay_s)
        return await asyncio.to_thread(caller.report)

    @asynccontextmanager
    async def _line(self, feed: Feed, more_s: float) -> AsyncIterator[Line]:
        # An agent in this process can take its time to load, and on a simulated clock to think.
        thinking_s = self.agent.access.timeout_s if self.agent.host is None else 0
        limit = asyncio.timeout(feed.call.longest_s + more_s + _SLACK_S + thinking_s)
        async with self.agent.connect(feed.setup) as connection:
            try:
                async with limit:
                    yield Line(connection, feed.abilities, feed.steps[0].room_tone, feed.call.line.echo)
            except TimeoutError:
                if not limit.expired():
                    raise
                raise TransientError(f"{self.agent.spec.label} stopped taking the caller's sound.") from None


def _answer_s(record: CallRecord) -> float:
    """Return when the agent first spoke from the first turn on, or 0 if it never did."""
    turn = record.steps[0].turn or (0, 0)
    return next((start_s for start_s, _ in record.heard_in(0).agent if start_s >= turn[0]), 0.0)


def _transcribed(samples: Samples, rate: int) -> str:
    return heard_text(resample_poly(samples, SPEECH_RATE, rate).astype(np.float32))
