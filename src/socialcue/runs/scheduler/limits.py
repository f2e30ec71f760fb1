"""What holds requests and calls back: a stop signal, a limit on their rate, and a budget."""

import asyncio
import heapq
import itertools
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from typing import Self

from socialcue.core.errors import SocialcueError, StoppedError
from socialcue.core.settings import Execution
from socialcue.runs.jobs import CallJob, Job


def noun_for(job: Job) -> str:
    """Name a job in a message."""
    return "call" if isinstance(job, CallJob) else "request"


class StopSignal:
    """Stops new jobs on every route. Those in flight are paid for, so they finish and are stored."""

    def __init__(self) -> None:
        self.cause: SocialcueError | None = None
        self._stopped = asyncio.Event()

    def stop(self, cause: SocialcueError) -> None:
        self.cause = self.cause or cause
        self._stopped.set()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._stopped.wait(), seconds)


class RateLimiter:
    """Paces jobs by their rate, and by a limit on those in flight that falls under throttling or lag."""

    def __init__(self, ceiling: int, requests_per_minute: float | None = None) -> None:
        self._ceiling = ceiling
        self._window = float(ceiling)
        self._in_flight = 0
        self._waiting: list[tuple[int, int, asyncio.Future[None]]] = []
        self._arrivals = itertools.count()
        self._spacing_s = 60 / requests_per_minute if requests_per_minute else 0.0
        self._next_start_s = 0.0
        self._narrowed_at_s = 0.0

    @property
    def window(self) -> int:
        """How many jobs may be in flight now."""
        return int(self._window)

    @asynccontextmanager
    async def slot(self, stop_signal: StopSignal, is_retry: bool = False) -> AsyncIterator[None]:
        """Wait for a turn. A retry goes first: it has waited already."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (not is_retry, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
            while (wait_s := self._next_start_s - time.monotonic()) > 0 and not stop_signal.cause:
                await stop_signal.sleep(wait_s)
            self._next_start_s = time.monotonic() + self._spacing_s
            yield
        finally:
            if not turn.cancelled():
                self._in_flight -= 1
                self._admit()

    def succeeded(self) -> None:
        """Raise the limit on jobs in flight, by one for each full round that succeeds."""
        self._window = min(self._window + 1 / self.window, self._ceiling)

    def throttled(self, sent_at_s: float, pause_s: float | None = None) -> None:
        """Halve the limit on jobs in flight, unless this job was sent before the last halving."""
        if sent_at_s >= self._narrowed_at_s:
            self._window = max(self._window / 2, 1)
            self._narrowed_at_s = time.monotonic()
        if pause_s:
            self._next_start_s = max(self._next_start_s, time.monotonic() + pause_s)

    def lower_to_one(self) -> bool:
        """Allow one job in flight for the rest of the run. Return whether the limit was higher."""
        was_higher, self._ceiling, self._window = self._ceiling > 1, 1, 1.0
        return was_higher

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.window:
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)


class Budget:
    """A limit on cost. A job's true cost is known only afterwards, so each reserves a cautious guess."""

    def __init__(self, limit_usd: float, spent_usd: float) -> None:
        self._limit_usd = limit_usd
        self._spent_usd = spent_usd
        self._holds: list[float] = []
        self._settled = asyncio.Event()
        self._worst_ratio: dict[tuple[str, str], float] = {}

    @classmethod
    def of(cls, execution: Execution, spent_usd: float) -> Self | None:
        return None if execution.budget_usd is None else cls(execution.budget_usd, spent_usd)

    @asynccontextmanager
    async def hold(self, job: Job, estimate_usd: float) -> AsyncIterator[Callable[[float | None], None]]:
        """Reserve a job's likely cost, and yield a function that takes its true one."""
        kind = (job.model, job.task)
        while True:
            # Estimates are scaled by the worst that this kind of job has overrun them, with a margin.
            guess_usd = estimate_usd * 1.2 * self._worst_ratio.get(kind, 1.0)
            fits = self._spent_usd + sum(self._holds) + guess_usd <= self._limit_usd
            # The first job of a kind goes alone, since nothing yet shows how good its estimate is.
            if fits and (kind in self._worst_ratio or not self._holds):
                break
            if not self._holds:
                raise StoppedError(
                    f"Stopped at ${self._spent_usd:.4f}: the next {noun_for(job)} could pass the budget of "
                    f"${self._limit_usd:g}. Run the same command with a higher --budget to go on."
                )
            await self._settled.wait()

        def settle(cost_usd: float | None) -> None:
            cost_usd = guess_usd if cost_usd is None else cost_usd
            self._spent_usd += cost_usd
            ratio = cost_usd / estimate_usd if estimate_usd and cost_usd != guess_usd else 1.0
            self._worst_ratio[kind] = max(ratio, self._worst_ratio.get(kind, 0.0))

        self._holds.append(guess_usd)
        try:
            yield settle
        finally:
            self._holds.remove(guess_usd)
            self._settled.set()
            self._settled = asyncio.Event()
