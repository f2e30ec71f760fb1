"""One beat for all the calls of a run, since waking the process costs more than sending a chunk."""

import asyncio
from math import floor

_BEAT_S = 0.02


class Metronome:
    """Wakes together the calls whose chunks are due on the same beat of the event loop's clock."""

    def __init__(self) -> None:
        self._waiting: dict[int, list[asyncio.Future[None]]] = {}

    @staticmethod
    def last_beat_s(now_s: float) -> float:
        """Return the time of the latest beat, from which a new call counts."""
        return floor(now_s / _BEAT_S) * _BEAT_S

    def at(self, loop: asyncio.AbstractEventLoop, due_s: float) -> asyncio.Future[None]:
        """Return a future that is done at this time. If that is past, other tasks still get their turn."""
        due_ms, woken = round(due_s * 1000), loop.create_future()
        if due_ms not in self._waiting:
            self._waiting[due_ms] = []
            loop.call_at(due_s, self._wake, due_ms)
        self._waiting[due_ms].append(woken)
        return woken

    def _wake(self, due_ms: int) -> None:
        for woken in self._waiting.pop(due_ms):
            if not woken.cancelled():
                woken.set_result(None)
