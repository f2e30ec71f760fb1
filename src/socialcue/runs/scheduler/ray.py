"""Carry out jobs on Ray. Each actor prepares media and holds one model, and this process does the rest."""

import asyncio
import logging
import os
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from socialcue.core.errors import InputError, SocialcueError, StoppedError, TransientError, missing_extra
from socialcue.core.responses import Response
from socialcue.core.settings import Execution
from socialcue.media.clip import ClipRef
from socialcue.routes.base import Route
from socialcue.runs.jobs import CallJob, Job
from socialcue.runs.scheduler.worker import Worker
from socialcue.runs.subjects import opener_of

try:
    import ray
    from ray.exceptions import ActorUnavailableError, RayError
except ImportError:
    raise missing_extra("--ray", "ray") from None


class _Actor:
    """A worker on a Ray node. It returns its errors, since Ray would wrap a raised one in its own type."""

    def __init__(self, make_worker: Callable[[], Worker], jobs_at_once: int, folder: Path) -> None:
        if folder.is_dir():
            os.chdir(folder)  # Where a `python:` model and the .env file are looked for.
        self._make_worker = make_worker
        self._room = asyncio.Semaphore(jobs_at_once)
        self._worker: Worker | None = None

    async def start(self) -> SocialcueError | None:
        try:
            if self._worker is None:
                worker = self._make_worker()
                await worker.start()
                self._worker = worker
        except SocialcueError as error:
            return error
        return None

    async def prepare(self, job: Job) -> tuple[SocialcueError | None, object]:
        """Prepare a job. An error is returned apart, so that the driver need not fetch the media."""
        ref = _first_clip(job)
        if ref and not Path(ref.source.path).is_file():
            where = f"The Ray worker on {socket.gethostname()} cannot see {ref.source.path}."
            return InputError(f"{where} Media must be at the same path on every node."), None
        try:
            return None, await self._started().prepare(job)
        except SocialcueError as error:
            return error, None

    async def send(self, prepared: Any) -> Response | SocialcueError:
        try:
            async with self._room:
                return await self._started().send(prepared)
        except SocialcueError as error:
            return error

    async def close(self) -> None:
        if self._worker:
            await self._worker.close()

    def _started(self) -> Worker:
        if self._worker is None:
            raise _RestartedError("A Ray worker was restarted.", retry_after_s=0)
        return self._worker


class _RestartedError(TransientError):
    """Ray brought a dead actor back before the driver noticed, and its model is not loaded yet."""


@dataclass(eq=False)
class _ActorState:
    actor: Any
    is_up: bool = False
    sending: int = 0


@dataclass
class _PendingJob:
    job: Job
    prepared: Any = None


class RayWorkers:
    """The executor that spreads jobs over Ray actors, and brings back those that are lost."""

    def __init__(self, route: Route, execution: Execution, makes_calls: bool) -> None:
        self._connection = ExitStack()
        count = self._connection.enter_context(_connected(execution))
        # --concurrency protects a service. A model that each worker holds has a limit of its own.
        each = min(route.most_at_once or execution.concurrency, execution.concurrency)
        self.at_once = count * each if route.host is None else execution.concurrency
        open_route = opener_of(route)
        keep = 2 * self.at_once // count + 2
        actor: Any = ray.remote(_Actor).options(
            num_cpus=1, num_gpus=execution.ray_gpus, max_restarts=-1, scheduling_strategy="SPREAD"
        )
        self._states = [
            _ActorState(actor.remote(lambda: Worker(open_route(), keep, makes_calls), each, Path.cwd()))
            for _ in range(count)
        ]
        self._changed = asyncio.Event()
        self._fault: SocialcueError | None = None
        self._revivals: list[asyncio.Task[None]] = []

    async def start(self) -> None:
        """Start the workers, and return when the first is ready."""
        self._revivals += [asyncio.create_task(self._revive(state)) for state in self._states]
        await self._running_actors()

    async def prepare(self, job: Job) -> _PendingJob:
        pending = _PendingJob(job)
        # After a fault, `send` prepares it again, within its retries.
        with suppress(TransientError):
            await self._fill(pending)
        return pending

    async def send(self, prepared: _PendingJob) -> Response:
        if prepared.prepared is None:
            await self._fill(prepared)
        state = min(await self._running_actors(), key=lambda each: each.sending)
        state.sending += 1
        try:
            reply: Response = await self._result(state, state.actor.send.remote(prepared.prepared))
        except _RestartedError:
            prepared.prepared = None  # It may have lived on the node that was lost.
            raise
        finally:
            state.sending -= 1
        return reply

    async def close(self) -> None:
        for revival in self._revivals:
            revival.cancel()
        closing = [asyncio.wait_for(state.actor.close.remote(), 30) for state in self._states if state.is_up]
        await asyncio.gather(*closing, return_exceptions=True)
        for state in self._states:
            ray.kill(state.actor)
        self._connection.close()

    async def _fill(self, pending: _PendingJob) -> None:
        """Prepare a job on the worker that gets every cut of its span, and so encodes that once."""
        states, ref = await self._running_actors(), _first_clip(pending.job)
        span = (ref.source.digest, ref.cut.start_s, ref.cut.floor_s or ref.end_s) if ref else id(pending)
        state = states[hash((span,)) % len(states)]
        error, prepared = state.actor.prepare.options(num_returns=2).remote(pending.job)
        await self._result(state, error)
        pending.prepared = prepared

    async def _result(self, state: _ActorState, pending: Any) -> Any:
        try:
            result = await pending
        except asyncio.CancelledError:
            ray.cancel(pending)
            raise
        except RayError as error:
            result = _RestartedError(
                f"A Ray worker was lost: {str(error).splitlines()[-1]}", retry_after_s=0.2
            )
        if isinstance(result, _RestartedError) and state.is_up:
            state.is_up = False
            self._revivals.append(asyncio.create_task(self._revive(state)))
        if isinstance(result, SocialcueError):
            raise result
        return result

    async def _revive(self, state: _ActorState) -> None:
        while not state.is_up and self._fault is None:
            try:
                self._fault = await state.actor.start.remote() or self._fault
                state.is_up = self._fault is None
            except ActorUnavailableError:
                await asyncio.sleep(0.5)  # Ray is still bringing it back.
            except RayError as error:
                self._fault = InputError(f"A Ray worker cannot start: {str(error).splitlines()[-1]}")
        self._changed.set()

    async def _running_actors(self) -> list[_ActorState]:
        while not (states := [state for state in self._states if state.is_up]):
            if self._fault:
                raise self._fault
            self._changed.clear()
            await self._changed.wait()
        return states


@contextmanager
def cluster(execution: Execution) -> Iterator[tuple[int, Callable[..., Future[Any]]]]:
    """Connect for work that needs no model. Yield how many tasks fit at once, and a way to submit one."""
    with _connected(execution) as count:
        task = ray.remote(_apply).options(num_cpus=1, scheduling_strategy="SPREAD")
        try:
            yield count, lambda *call: task.remote(*call).future()
        except RayError as error:
            cause = str(error).splitlines()[-1]
            raise StoppedError(f"A Ray task failed: {cause} Run the same command again to resume.") from None


@contextmanager
def _connected(execution: Execution) -> Iterator[int]:
    """Connect, and yield how many workers fit. A connection that the user made is left open."""
    if owns_connection := not ray.is_initialized():
        _connect(execution.ray or "local")
    try:
        yield _worker_count(execution)
    finally:
        if owns_connection:
            ray.shutdown()


def _first_clip(job: Job) -> ClipRef | None:
    return job.clips[0] if isinstance(job, CallJob) else job.clip or job.to_hear


def _apply(function: Callable[..., Any], *arguments: Any) -> Any:
    return function(*arguments)


def _connect(address: str) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        ray.init(address, logging_level=logging.ERROR, log_to_driver=False, include_dashboard=False)
    except (ConnectionError, ValueError, RuntimeError) as error:
        raise InputError(f"Ray at {address} cannot be reached: {str(error).splitlines()[0]}") from None


def _worker_count(execution: Execution) -> int:
    resources = ray.cluster_resources()
    fit = int(resources.get("CPU", 0))
    if execution.ray_gpus:
        fit = min(fit, int(resources.get("GPU", 0) / execution.ray_gpus))
    if not fit:
        wanted = f"1 CPU and {execution.ray_gpus:g} GPUs"
        raise InputError(f"No Ray node has room for a worker with {wanted}. Add nodes, or lower --ray-gpus.")
    return execution.ray_workers or fit
