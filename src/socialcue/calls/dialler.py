"""Make an agent's calls: the silent one that shows what it says unprompted, and one for each script."""

import asyncio
from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager

from socialcue.agents.base import Agent
from socialcue.calls.answer import REPLAY_DELAY_S, SilentCall
from socialcue.calls.caller import Caller, Report
from socialcue.calls.feed import Feed
from socialcue.calls.line import Line
from socialcue.calls.metronome import Metronome
from socialcue.calls.transcribing import Transcriber, text_of
from socialcue.core.calls import CallRecord, PlayedStep
from socialcue.core.errors import CallError, TransientError
from socialcue.nets.speech import heard_text

_SLACK_S = 15.0


class Dialler:
    """Makes all the calls of a run to one agent."""

    def __init__(self, agent: Agent) -> None:
        self.agent = agent
        self._metronome = Metronome()
        self._silent: asyncio.Task[SilentCall] | None = None
        self._transcribing = asyncio.Lock()

    async def call(self, feed: Feed) -> CallRecord:
        """Make one attempt at a call, and return its record."""
        silent = (
            await self._shared_silent_call(feed) if feed.abilities.may_greet else SilentCall(greets=False)
        )
        transcriber = Transcriber(feed.abilities.rate, self._transcribing)
        report = await self._play(feed, silent, transcriber)
        doubted = report.doubted
        if (answer_s := _answer_s(report.record)) > silent.heard_s:
            silent = await self._shared_silent_call(feed, answer_s)
            doubted |= {0} if silent.prompts else set()
        if doubted:
            # An answer moves with the turn, and a timer's speech does not.
            report = await self._play(feed, silent, transcriber, doubted)
        steps = [
            await _with_words(index, report, feed, transcriber) for index in range(len(report.record.steps))
        ]
        return report.record.replace(steps=tuple(steps))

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

    async def _play(
        self, feed: Feed, silent: SilentCall, transcriber: Transcriber, doubted: Collection[int] = ()
    ) -> Report:
        async with self._line(feed, REPLAY_DELAY_S * len(doubted)) as line:
            caller = Caller(line, feed, silent, transcriber)
            await caller.play(doubted)
        return await asyncio.to_thread(caller.report)

    @asynccontextmanager
    async def _line(self, feed: Feed, more_s: float) -> AsyncIterator[Line]:
        # An agent in this process can take its time to load, and on a simulated clock to think.
        thinking_s = self.agent.access.timeout_s if self.agent.host is None else 0
        limit = asyncio.timeout(feed.call.longest_s + more_s + _SLACK_S + thinking_s)
        async with self.agent.connect(feed.setup) as connection:
            try:
                async with limit:
                    tone, echo_db = feed.steps[0].room_tone, feed.call.line.echo
                    yield Line(connection, feed.abilities, self._metronome, tone, echo_db)
            except TimeoutError:
                if not limit.expired():
                    raise
                raise TransientError(f"{self.agent.spec.label} stopped taking the caller's sound.") from None


def _answer_s(record: CallRecord) -> float:
    """Return when the agent first spoke from the first turn on, or 0 if it never did."""
    turn = record.steps[0].turn or (0, 0)
    return next((start_s for start_s, _ in record.heard_in(0).agent if start_s >= turn[0]), 0.0)


async def _with_words(index: int, report: Report, feed: Feed, transcriber: Transcriber) -> PlayedStep:
    """Return a step of the call, with the words of both sides that are wanted and not yet known."""
    step, fed, unwritten = report.record.steps[index], feed.steps[index], report.unwritten.get(index)
    if unwritten and fed.planned.awaits:
        sentences = (*step.sentences, *await transcriber.sentences(report.sound, unwritten))
        step = step.replace(sentences=sentences, said=text_of(sentences))
    elif unwritten:
        step = step.replace(said=await transcriber.heard(report.sound(*unwritten[0]), heard_text))
    if fed.planned.caller_words == "":
        step = step.replace(caller_heard=await transcriber.heard(fed.turn, heard_text))
    return step
