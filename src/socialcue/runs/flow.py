"""How fast calls go out: a window that narrows under throttling, a rate limit, and a brake."""

import asyncio
import heapq
import itertools
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from socialcue.core.errors import SocialcueError


class Brake:
    """Stops new calls on every line. Those in flight are paid for, so they finish and are stored."""

    def __init__(self) -> None:
        self.cause: SocialcueError | None = None
        self._pulled = asyncio.Event()

    def pull(self, cause: SocialcueError) -> None:
        self.cause = self.cause or cause
        self._pulled.set()

    async def sleep(self, seconds: float) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._pulled.wait(), seconds)


class Flow:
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
    async def slot(self, brake: Brake, is_retry: bool = False) -> AsyncIterator[None]:
        """Wait for a turn. A retry goes first: it has waited already."""
        turn = asyncio.get_running_loop().create_future()
        heapq.heappush(self._waiting, (not is_retry, next(self._arrivals), turn))
        self._admit()
        try:
            await turn
            while (wait_s := self._next_start_s - time.monotonic()) > 0 and not brake.cause:
                await brake.sleep(wait_s)
            self._next_start_s = time.monotonic() + self._spacing_s
            yield
        finally:
            if not turn.cancelled():
                self._in_flight -= 1
                self._admit()

    def succeeded(self) -> None:
        """Widen by one call for each full window that goes through."""
        self._window = min(self._window + 1 / self.window, self._ceiling)

    def throttled(self, sent_at_s: float, pause_s: float | None) -> None:
        """Narrow once for each round of calls: those already in flight carry no news."""
        if sent_at_s >= self._narrowed_at_s:
            self._window = max(self._window / 2, 1)
            self._narrowed_at_s = time.monotonic()
        if pause_s:
            self._next_start_s = max(self._next_start_s, time.monotonic() + pause_s)

    def _admit(self) -> None:
        while self._waiting and self._in_flight < self.window:
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.cancelled():
                self._in_flight += 1
                turn.set_result(None)
