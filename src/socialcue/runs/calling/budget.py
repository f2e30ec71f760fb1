"""A limit on cost, which is met before it is passed."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from socialcue.core.errors import StoppedError
from socialcue.runs.planning.call import Call


class Budget:
    """A call's true cost is known only afterwards, so each holds a cautious guess while it is in flight."""

    def __init__(self, limit_usd: float, spent_usd: float = 0.0) -> None:
        self._limit_usd = limit_usd
        self._spent_usd = spent_usd
        self._holds: list[float] = []
        self._settled = asyncio.Event()
        self._worst_ratio: dict[tuple[str, str], float] = {}

    @asynccontextmanager
    async def hold(self, call: Call, estimate_usd: float) -> AsyncIterator[Callable[[float | None], None]]:
        """Reserve a request's likely cost, and yield a function that takes its true one."""
        kind = (call.model, call.question.task)
        while True:
            # Estimates are scaled by the worst that this kind of call has overrun them, with a margin.
            guess_usd = estimate_usd * 1.2 * self._worst_ratio.get(kind, 1.0)
            fits = self._spent_usd + sum(self._holds) + guess_usd <= self._limit_usd
            # The first call of a kind goes alone, since nothing yet shows how good its estimate is.
            if fits and (kind in self._worst_ratio or not self._holds):
                break
            if not self._holds:
                raise StoppedError(
                    f"Stopped at ${self._spent_usd:.4f}: the next call could pass the budget of "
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
