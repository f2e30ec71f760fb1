"""Get one route's responses, within its rate limit and the budget, and try again after a passing fault."""

import asyncio
import random
import time
from contextlib import nullcontext
from dataclasses import dataclass, field
from typing import Any

from socialcue.core.calls import CallRecord
from socialcue.core.console import log
from socialcue.core.errors import (
    CallError,
    LagError,
    OneAtOnceError,
    SocialcueError,
    StoppedError,
    ThrottledError,
    TransientError,
)
from socialcue.core.masking import scrubbed, secrets_in
from socialcue.core.responses import Response, Usage
from socialcue.runs.jobs import CallJob, Job
from socialcue.runs.prices import Pricing
from socialcue.runs.scheduler.limits import Budget, RateLimiter, StopSignal, noun_for
from socialcue.runs.scheduler.worker import Executor, storable

ATTEMPTS = 6
THROTTLED_ATTEMPTS = 12
"""Throttling says nothing against the job itself, so it gets more patience."""
LAGGED_ATTEMPTS = 3
"""How often a call is tried when our own sending lags even though no other call is under way."""
FIRST_BACKOFF_S = 0.5
_LONGEST_BACKOFF_S = 30.0
_LONGEST_NAMED_DELAY_S = 600.0
_FAILURES_OF_AN_OUTAGE = 50
"""After so many failed jobs with no reply between them, the rest of the run is not worth trying."""


@dataclass
class Client:
    """Sends one route's jobs. A job is a request to a model, or a call to an agent."""

    executor: Executor
    limiter: RateLimiter
    pricing: Pricing
    stop_signal: StopSignal
    timeout_s: float
    budget: Budget | None
    recovered: bool = False
    """Whether a job ran out of attempts, and the service has answered another since."""
    _failures_in_a_row: int = 0
    _gave_up: bool = False
    _told: set[str] = field(default_factory=set)

    async def fetch(self, job: Job) -> Response | None:
        """Get the response, which is a failed one if every try fails. Return None if the run stops first."""
        lagged: list[CallRecord] = []
        response = None
        try:
            if not self.stop_signal.cause:
                response = await self._persist(job, await self.executor.prepare(job), lagged)
        except CallError as error:
            cause = _without_keys(str(error), job)
            self._note_failure(job, cause, is_transient=isinstance(error, TransientError))
            if not isinstance(error, LagError):
                response = job.response_type(finish="failed", error=storable(cause[:2000]))
        except SocialcueError as error:
            self.stop_signal.stop(error)
        if not lagged:
            return response
        # The tries that lagged were paid for, so their cost is stored whatever came after them.
        response = response or CallRecord(finish="failed", error=str(LagError()), lag_s=lagged[-1].lag_s)
        return response.replace(usage=sum((each.usage for each in lagged), Usage()) + response.usage)

    async def _persist(self, job: Job, prepared: Any, lagged: list[CallRecord]) -> Response | None:
        """Try until a reply comes or patience runs out. Replies that lagged are added to `lagged`."""
        faults = throttles = lags_alone = 0
        while True:
            was_alone = self.limiter.window == 1
            try:
                reply = await self._attempt(job, prepared, is_retry=bool(faults or throttles))
                if not (isinstance(reply, CallRecord) and reply.lagged):
                    return reply
                lagged.append(reply)
                lags_alone += was_alone
                raise LagError
            except TransientError as error:
                throttles += isinstance(error, ThrottledError)
                faults += not isinstance(error, ThrottledError)
                if faults >= ATTEMPTS or throttles >= THROTTLED_ATTEMPTS or lags_alone >= LAGGED_ATTEMPTS:
                    raise
                backoff_s = min(FIRST_BACKOFF_S * 2 ** (faults + throttles - 1), _LONGEST_BACKOFF_S)
                named_s = error.retry_after_s
                await self.stop_signal.sleep(
                    backoff_s * random.uniform(0.5, 1) if named_s is None else named_s
                )

    async def _attempt(self, job: Job, prepared: Any, is_retry: bool) -> Response | None:
        async with self.limiter.slot(self.stop_signal, is_retry), self._hold(job) as settle:
            if self.stop_signal.cause:
                return None
            sent_at_s = time.monotonic()
            reply = await self._send(job, prepared, sent_at_s)
            cost_usd = self.pricing.cost_usd(reply.usage)
            settle(cost_usd)
            if reply.lagged:
                self.limiter.throttled(sent_at_s)
            else:
                self.limiter.succeeded()
                self._failures_in_a_row, self.recovered = 0, self._gave_up
        error = reply.error and _without_keys(reply.error, job)
        return reply.replace(usage=reply.usage.replace(cost_usd=cost_usd), error=error)

    async def _send(self, job: Job, prepared: Any, sent_at_s: float) -> Response:
        try:
            async with asyncio.timeout(self.timeout_s + _playing_s(job)):
                return await self.executor.send(prepared)
        except TimeoutError:
            raise TransientError(
                f"No reply within {self.timeout_s:g} s. --timeout raises the limit."
            ) from None
        except TransientError as error:
            if error.retry_after_s and error.retry_after_s > _LONGEST_NAMED_DELAY_S:
                minutes = error.retry_after_s / 60
                raise StoppedError(f"The service asks for a wait of {minutes:.0f} minutes: {error}") from None
            if isinstance(error, OneAtOnceError) and self.limiter.lower_to_one():
                log.warning(
                    "%s seems to take one %s at once, so the rest go one by one.",
                    self.pricing.route.spec.label,
                    noun_for(job),
                )
            if isinstance(error, ThrottledError):
                self.limiter.throttled(sent_at_s, error.retry_after_s)
            raise

    def _hold(self, job: Job) -> Any:
        if self.budget is None or self.stop_signal.cause or self.pricing.route.host is None:
            return nullcontext(lambda cost_usd: None)
        return self.budget.hold(job, self.pricing.estimate(job).cost_usd or 0)

    def _note_failure(self, job: Job, cause: str, is_transient: bool) -> None:
        """Warn of a job that has failed for good, and stop the run if the service seems to be down."""
        name, noun, brief = self.pricing.route.spec.label, noun_for(job), cause[:300]
        if not self._gave_up and brief not in self._told:
            self._told.add(brief)
            log.warning("A %s to %s failed: %s", noun, name, brief)
        self._gave_up |= is_transient
        self._failures_in_a_row += is_transient
        if (count := self._failures_in_a_row) >= _FAILURES_OF_AN_OUTAGE:
            message = f"Stopped: {count} {noun}s in a row to {name} failed. The last: {cause}"
            self.stop_signal.stop(StoppedError(message))


def _without_keys(error: str, job: Job) -> str:
    """Strike a job's keys out of an error. Routes do so for a service, but not for a user's own function."""
    return scrubbed(error, secrets_in(job.params))


def _playing_s(job: Job) -> float:
    """Give the time that a call gets on top of --timeout. It may wait for two others, and be played twice."""
    return 4 * job.longest_s if isinstance(job, CallJob) else 0
