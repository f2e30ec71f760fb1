"""Pace the requests by their rate, and by a limit on those in flight that falls under throttling or lag."""

import asyncio
import heapq
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from socialcue.runs.calling.stop_signal import StopSignal


class RateLimiter:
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
        """Raise the limit on requests in flight, by one for each full round that succeeds."""
        self._window = min(self._window + 1 / self.window, self._ceiling)

    def throttled(self, sent_at_s: float, pause_s: float | None = None) -> None:
        """Halve the requests in flight, once for each round: those sent earlier bring no news."""
        if sent_at_s >= self._narrowed_at_s:
            self._window = max(self._window / 2, 1)
            self._narrowed_at_s = time.monotonic()
        if pause_s:
            self._next_start_s = max(self._next_start_s, time.monotonic() + pause_s)

    def lower_to_one(self) -> bool:
        """Allow one request in flight for the rest of the run. Return whether the limit was higher."""
        was_higher, self._ceiling, self._window = self._ceiling > 1, 1, 1.0
        return was_higher

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.window:
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)
