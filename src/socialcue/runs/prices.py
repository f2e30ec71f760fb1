"""What a request or a call has cost, and what one is likely to."""

from collections.abc import Iterable
from dataclasses import dataclass

from socialcue.axes import AXES
from socialcue.core.errors import InputError
from socialcue.core.responses import Usage
from socialcue.core.settings import Execution
from socialcue.routes.base import Route
from socialcue.routes.prices import cost_usd
from socialcue.runs.jobs import CallJob, Job
from socialcue.runs.subjects import for_model
from socialcue.store.sqlite import Store

_CHARACTERS_PER_TOKEN = 3.5
_SPOKEN_TOKENS, _VERDICT_TOKENS = 200, 80


@dataclass(frozen=True)
class Pricing:
    """The prices of one route."""

    route: Route
    rates: tuple[float, float] | None = None
    """The user's own dollars for a million input and output tokens."""

    def cost_usd(self, usage: Usage) -> float | None:
        if self.rates and usage.input_tokens is not None and usage.output_tokens is not None:
            return (usage.input_tokens * self.rates[0] + usage.output_tokens * self.rates[1]) / 1e6
        if self.rates == (0, 0):
            return 0.0
        if self.route.host is None:
            return usage.cost_usd
        return cost_usd(self.route.spec, usage)

    def estimate(self, job: Job) -> Usage:
        media = self.route.estimate(job.needs())
        if media.input_tokens is None:
            return media
        characters = len(job.prompt) + len(job.system or "")
        output_tokens = _usual_output_tokens(job)
        usage = media.replace(
            input_tokens=media.input_tokens + round(characters / _CHARACTERS_PER_TOKEN),
            output_tokens=output_tokens,
            output_audio_tokens=output_tokens if isinstance(job, CallJob) else None,
        )
        return usage.replace(cost_usd=self.cost_usd(usage))

    @property
    def is_known(self) -> bool:
        return self.cost_usd(Usage(input_tokens=1, output_tokens=1)) is not None


def pricing_of(route: Route, execution: Execution, is_candidate: bool) -> Pricing:
    """Find a route's prices. A --price that names no model is for the one under test, and not for judges."""
    pricing = Pricing(
        route, for_model(execution.prices, route.spec, execution.prices.get("") if is_candidate else None)
    )
    if execution.budget_usd is not None and route.host is not None and not pricing.is_known:
        raise InputError(
            f"The price of {route.spec.label} is unknown, so --budget cannot be kept. Give dollars for a "
            f"million input and output tokens: --price {route.spec.label}=0.5,2 (or 0,0 if it is free)."
        )
    return pricing


def spent_usd(store: Store, candidate: Route | None, judges: Iterable[Route], execution: Execution) -> float:
    """Add up what a store has cost. The user's own rates also apply to replies stored without them."""
    for route in filter(None, (candidate, *judges)):
        if rates := pricing_of(route, execution, route is candidate).rates:
            store.reprice(str(route.spec), rates)
    return store.spent_usd()


def _usual_output_tokens(job: Job) -> int:
    if isinstance(job, CallJob):
        return _SPOKEN_TOKENS
    asking = AXES[job.task].asking if job.task in AXES else None
    return asking.reply_tokens if asking else _VERDICT_TOKENS
