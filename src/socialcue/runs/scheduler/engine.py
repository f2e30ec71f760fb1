"""Keep the model, the agent and the judges busy until the store holds every response that can be had."""

import asyncio
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from socialcue.core.console import progress
from socialcue.core.errors import InputError, SocialcueError, StoppedError, file_error
from socialcue.core.items import Item
from socialcue.core.masking import holds_mask
from socialcue.core.questions import JUDGE
from socialcue.core.responses import Response
from socialcue.core.settings import Execution
from socialcue.media.cutter import cores
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs.evaluating import ItemRunner, RunContext
from socialcue.runs.jobs import Job
from socialcue.runs.prices import Pricing, pricing_of
from socialcue.runs.scheduler.client import Client
from socialcue.runs.scheduler.limits import Budget, RateLimiter, StopSignal
from socialcue.runs.scheduler.worker import Executor, Worker, storable


@dataclass(frozen=True)
class Clients:
    """The clients of a run: one for the model or agent under test, and one for each judge."""

    candidate: Client | None
    """None where only judges may be asked."""
    judges: dict[str, Client]
    stop_signal: StopSignal
    items_at_once: int

    async def fetch(self, job: Job) -> Response | None:
        """Hand a job to its client. Return None, which leaves it pending, if it has none or the run stops."""
        client = self.judges.get(job.model) if job.task == JUDGE else self.candidate
        if client is None:
            return None
        if hidden := [name for name, value in job.params.items() if holds_mask(value)]:
            flag = "--judge-param" if job.task == JUDGE else "--param"
            raise InputError(
                f"The key in {flag} {hidden[0]} is masked, since keys are never stored. "
                f"Give every {flag} again, in full."
            )
        return await client.fetch(job)

    @property
    def recovered(self) -> bool:
        return any(client.recovered for client in (self.candidate, *self.judges.values()) if client)


@asynccontextmanager
async def open_clients(
    candidate: Route | None,
    judges: dict[str, Model[Any]],
    execution: Execution,
    budget: Budget | None = None,
    makes_calls: bool = False,
) -> AsyncIterator[Clients]:
    """Start the routes, each with its own rate limit, and close them when the block ends."""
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
                min(execution.judge_concurrency, judge.most_at_once or execution.judge_concurrency),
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
                from socialcue.runs.scheduler.ray import RayWorkers

                executor = workers = RayWorkers(candidate, execution, makes_calls)
                at_once = workers.at_once
            else:
                at_once = min(at_once, candidate.most_at_once or at_once)
                executor = Worker(candidate, _with_lookahead(at_once), makes_calls)
            limiter = RateLimiter(at_once, execution.requests_per_minute)
            client = await connect(executor, limiter, pricing_of(candidate, execution, True))
        yield Clients(client, judge_clients, stop_signal, _with_lookahead(at_once))


def keep_local_ray_on_loopback(execution: Execution) -> None:
    """Keep a local Ray off the network. Call this before Ray is imported."""
    if execution.ray == "local":
        os.environ.setdefault("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def _with_lookahead(jobs_at_once: int) -> int:
    """Count the items to keep open: those in flight, and a few whose media is being prepared."""
    return jobs_at_once + max(jobs_at_once // 2, cores())


_JUDGE_BACKLOG = 500
"""Items that may wait for slow judges before the model is made to wait too."""


FaultOf = Callable[[Clients, Item], Awaitable[str | None]]
"""Checks an item just before it is asked, and says why it cannot be sent, if it cannot."""


async def execute(
    items: Sequence[Item],
    among: Sequence[Item],
    run: RunContext,
    clients: Clients,
    fault_of: FaultOf | None = None,
) -> None:
    """Ask for what these items lack. `among` holds all the run's items, with which they may be compared.

    If the run stops, store the responses in flight and raise the cause.
    """
    run = replace(run, fetch=clients.fetch, calls_made={})
    with progress(run.manifest.shown_name, len(among), done=len(among) - len(items)) as advance:
        failed = await _run_items(items, run, clients, advance, fault_of)
        if failed and clients.recovered:
            # The service went down and came back, so what failed meanwhile deserves one more round.
            again = run.with_their_calls(failed, items)
            await _run_items(again, replace(run, calls_made={}), clients, lambda failed: None, fault_of)
    if run.manifest.compares and clients.judges and not clients.stop_signal.cause:
        await _judge_compared(among, replace(run, fetch=replace(clients, candidate=None).fetch), clients)
    if clients.stop_signal.cause:
        raise clients.stop_signal.cause


async def _judge_compared(items: Sequence[Item], run: RunContext, clients: Clients) -> None:
    """Get the verdicts that had to wait for other items' replies."""
    compared = await run.compared(items)
    waiting = iter(compared.values())

    async def judge_in_turn(advance: Callable[..., None]) -> None:
        for runner, outcome in waiting:
            try:
                await runner.judged(outcome)
            except SocialcueError as error:
                clients.stop_signal.stop(error)
            advance()

    with progress("Judging", len(compared)) as advance:
        await asyncio.gather(*(judge_in_turn(advance) for _ in range(_JUDGE_BACKLOG)))


async def _run_items(
    items: Sequence[Item],
    run: RunContext,
    clients: Clients,
    advance: Callable[..., None],
    fault_of: FaultOf | None,
) -> list[Item]:
    asking = asyncio.Semaphore(clients.items_at_once)
    open_items = asyncio.Semaphore(clients.items_at_once + _JUDGE_BACKLOG)
    failed = []

    async def run_item(item: Item, run: RunContext) -> None:
        has_place = True

        def make_room() -> None:
            """An item that only waits for judges, or for another item's call, gives its place to the next."""
            nonlocal has_place
            if has_place:
                has_place = False
                asking.release()

        try:
            if (await ItemRunner(item, run, make_room).outcome()).status == "failed":
                failed.append(item)
        except SocialcueError as error:
            clients.stop_signal.stop(error)
        except OSError as error:
            clients.stop_signal.stop(
                StoppedError(str(file_error(error, "A temporary file or the clip cache")))
            )
        make_room()
        open_items.release()
        advance(failed=len(failed))

    try:
        async with asyncio.TaskGroup() as group:
            for item in items:
                await open_items.acquire()
                await asking.acquire()
                if clients.stop_signal.cause:
                    break
                try:
                    fault = fault_of and await fault_of(clients, item)
                except SocialcueError as error:
                    clients.stop_signal.stop(error)
                    break
                own = replace(run, fetch=partial(_fail, fault)) if fault else run
                group.create_task(run_item(item, own))
    except ExceptionGroup as errors:
        raise errors.exceptions[0] from None
    return failed


async def _fail(fault: str, job: Job) -> Response | None:
    """Stand in for the clients on an item that cannot be sent. Its failure is stored like any other."""
    return None if job.task == JUDGE else job.response_type(finish="failed", error=storable(fault))
