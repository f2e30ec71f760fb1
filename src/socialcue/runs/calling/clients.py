"""The clients of a run: one for the model under test, and one for each judge."""

import os
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from typing import Any

from socialcue.core.calls import Reply
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.masking import holds_mask, scrubbed, secrets_in
from socialcue.core.settings import Execution
from socialcue.media.cutter import cores
from socialcue.models.base import Model
from socialcue.runs.calling.budget import Budget
from socialcue.runs.calling.client import Client
from socialcue.runs.calling.rate_limiter import RateLimiter
from socialcue.runs.calling.stop_signal import StopSignal
from socialcue.runs.calling.worker import Executor, Worker
from socialcue.runs.planning.call import Call
from socialcue.runs.planning.prices import Pricing, pricing_of


@dataclass(frozen=True)
class Clients:
    candidate: Client | None
    """None where only judges may be called."""
    judges: dict[str, Client]
    stop_signal: StopSignal
    items_at_once: int

    def to(self, call: Call) -> Client | None:
        return self.judges.get(call.model) if call.question.task == "judge" else self.candidate

    async def fetch(self, item: Item, call: Call) -> Reply | None:
        if (client := self.to(call)) is None:
            return None
        if hidden := [name for name, value in call.params.items() if holds_mask(value)]:
            flag = "--judge-param" if call.question.task == "judge" else "--param"
            raise InputError(
                f"The key in {flag} {hidden[0]} is masked, since keys are never stored. "
                f"Give every {flag} again, in full."
            )
        reply = await client.call(call)
        # A service's errors are scrubbed where they arise, but not those of a user's own function.
        return reply and reply.replace(error=reply.error and scrubbed(reply.error, secrets_in(call.params)))

    @property
    def recovered(self) -> bool:
        return any(client.recovered for client in (self.candidate, *self.judges.values()) if client)


@asynccontextmanager
async def open_clients(
    candidate: Model[Any] | None,
    judges: dict[str, Model[Any]],
    execution: Execution,
    budget: Budget | None = None,
    is_live: bool = False,
) -> AsyncIterator[Clients]:
    stop_signal = StopSignal()
    if candidate and candidate.usual_at_once and "concurrency" not in execution.model_fields_set:
        execution = execution.replace(concurrency=candidate.usual_at_once)
    at_once = execution.concurrency
    async with AsyncExitStack() as stack:

        async def connect(executor: Executor, limiter: RateLimiter, pricing: Pricing) -> Client:
            stack.push_async_callback(executor.close)
            await executor.start()
            return Client(executor, limiter, pricing, stop_signal, execution.timeout_s, budget)

        judge_clients = {}
        for name, judge in judges.items():
            limiter = RateLimiter(
                min(execution.judge_concurrency, judge.most_at_once or 1 << 30),
                execution.judge_requests_per_minute,
            )
            judge_clients[name] = await connect(
                Worker(judge, 0), limiter, pricing_of(judge, execution, False)
            )
        client = None
        if candidate is not None:
            executor: Executor
            if execution.ray:
                keep_local_ray_on_loopback(execution)
                from socialcue.runs.calling.ray import RayWorkers

                executor = workers = RayWorkers(candidate, execution, is_live)
                at_once = workers.at_once
            else:
                at_once = min(at_once, candidate.most_at_once or at_once)
                executor = Worker(candidate, _with_lookahead(at_once), is_live)
            limiter = RateLimiter(at_once, execution.requests_per_minute)
            client = await connect(executor, limiter, pricing_of(candidate, execution, True))
        yield Clients(client, judge_clients, stop_signal, _with_lookahead(at_once))


def keep_local_ray_on_loopback(execution: Execution) -> None:
    """Keep a local Ray off the network. Call this before Ray is imported."""
    if execution.ray == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def _with_lookahead(calls_at_once: int) -> int:
    """Count the items to keep open: those in flight, and a few whose media is being prepared."""
    return calls_at_once + max(calls_at_once // 2, cores())
