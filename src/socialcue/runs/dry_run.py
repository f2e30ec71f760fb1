"""Work out what a run would send, to whom and at what price, without sending anything."""

import json
import pickle
from collections import defaultdict
from dataclasses import dataclass, replace

from socialcue.axes import AXES
from socialcue.core.blocking import run_blocking
from socialcue.core.calls import CallRecord, PlayedStep
from socialcue.core.console import log
from socialcue.core.items import Item
from socialcue.core.questions import JUDGE, Reply
from socialcue.core.record import Record
from socialcue.core.responses import Response
from socialcue.core.settings import Execution, Settings
from socialcue.core.timeline import Timeline
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs.evaluating import RunContext
from socialcue.runs.jobs import CallJob, Job, RequestJob
from socialcue.runs.planning.plan import Plan
from socialcue.runs.prices import Pricing, pricing_of
from socialcue.runs.probe import QUESTIONS_IN_A_CHECK, untested
from socialcue.runs.scheduler.worker import Worker
from socialcue.runs.upgrade import reading

_WEIGHED_CLIPS = 5
_A_VERDICT = json.dumps({"score": 50, "relevance": 50, "social_fit": 50, "answer": "tie"})
_A_REPLY = "A reply of the usual length, which differs with the moment that it was asked at: {}"


class Destination(Record):
    """What a model, agent or judge would still get. A sweep stops at a yes, so these are ceilings."""

    model: str
    role: str
    host: str | None
    """None for a model in this process: nothing leaves the machine."""
    receives: str
    calls: int
    probe_calls: int = 0
    megabytes: float
    input_tokens: int
    output_tokens: int
    cost_usd: float | None


@dataclass
class _Load:
    calls: int = 0
    clip_s: float = 0.0
    characters: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost_usd: float | None = 0.0

    def add(self, job: Job, pricing: Pricing) -> None:
        usage = pricing.estimate(job)
        self.calls += 1
        self.clip_s += job.needs().longest_s
        self.characters += len(job.prompt)
        self.input_tokens += usage.input_tokens or 0
        self.output_tokens += usage.output_tokens or 0
        self.cost_usd = (
            None if self.cost_usd is None or usage.cost_usd is None else self.cost_usd + usage.cost_usd
        )


def destinations(plan: Plan, execution: Execution) -> list[Destination]:
    """Count the responses that the store lacks, by replaying the run with a model that needs the most."""
    for warning in plan.manifest.warnings:
        log.warning(warning)
    route, settings, items = plan.route, plan.manifest.settings, {item.id: item for item in plan.items}
    pricings = {name: pricing_of(judge, execution, False) for name, judge in plan.judges.items()}
    own_pricing, own_load = pricing_of(route, execution, True), _Load()
    loads: dict[str, _Load] = defaultdict(_Load)
    with_clips: dict[tuple[str, float], Job] = {}

    async def imagine(job: Job) -> Response | None:
        if job.task == JUDGE:
            if job.model not in pricings:  # Its scores were imported.
                return None
            loads[job.model].add(job, pricings[job.model])
            return Reply(text=_A_VERDICT)
        own_load.add(job, own_pricing)
        if clip_s := job.needs().longest_s:
            with_clips[job.item, clip_s] = job
        return _answered(job) if isinstance(job, CallJob) else _slowest_reply(job, items[job.item], settings)

    with reading(plan.folder) as store:
        RunContext(plan.manifest, store, plan.sources, imagine, is_dry=True).outcomes(plan.items)
        probe_calls = 0
        if execution.probe and own_load.calls and isinstance(route, Model) and route.probed:
            probe_calls = QUESTIONS_IN_A_CHECK * len(untested(route, plan.needs, settings, store))

    sample = list(with_clips.values())[:: max(len(with_clips) // _WEIGHED_CLIPS, 1)][:_WEIGHED_CLIPS]
    bytes_per_s = run_blocking(_bytes_per_s(plan, sample)) if route.host and sample else 0
    own = _destination(route, "model", "; ".join(plan.manifest.sent), own_load, bytes_per_s)
    text = "text: the dialogue, the reference and the model's reply"
    return [
        own.replace(probe_calls=probe_calls),
        *(_destination(judge, "judge", text, loads[name], 0) for name, judge in plan.judges.items()),
    ]


def _slowest_reply(job: RequestJob, item: Item, settings: Settings) -> Reply:
    """Imagine the reply that leads to the most requests: in a sweep, agreeing only on the last clip."""
    cut, options, asking = job.question.cut, job.question.options, AXES[job.task].asking
    if cut and cut.end_s and asking and (ends_s := asking.clip_ends_s(item, settings)):
        return Reply(text=options[0] if cut.end_s > ends_s[-1] - 1e-4 else options[-1])
    return Reply(text=_A_REPLY.format((job.item, cut)))


def _answered(job: CallJob) -> CallRecord:
    """Imagine a call in which every turn gets a reply for the judges."""
    starts_s = range(len(job.script.steps))
    timeline = Timeline(
        caller=(), agent=tuple((at_s + 0.5, at_s + 0.5) for at_s in starts_s), duration_s=len(starts_s)
    )
    steps = (PlayedStep(turn=(at_s, at_s + 0.5), said=_A_REPLY.format((job.item, at_s))) for at_s in starts_s)
    return CallRecord(timeline=timeline, steps=tuple(steps))


async def _bytes_per_s(plan: Plan, jobs: list[Job]) -> float:
    """Measure the bytes sent for a second of clip, by packing a few real jobs as the route would."""
    worker, weight = Worker(plan.route, 1, plan.manifest.is_live), 0
    try:
        for job in jobs:
            unheard = replace(job, to_hear=None) if isinstance(job, RequestJob) else job
            weight += len(pickle.dumps(await worker.prepare(unheard)))
    finally:
        await worker.close()
    return weight / sum(job.needs().longest_s for job in jobs)


def _destination(model: Route, role: str, receives: str, load: _Load, bytes_per_s: float) -> Destination:
    return Destination(
        model=str(model.spec),
        role=role,
        host=model.host,
        receives=receives,
        calls=load.calls,
        megabytes=(load.clip_s * bytes_per_s + load.characters) / 1e6 if model.host else 0,
        input_tokens=load.input_tokens,
        output_tokens=load.output_tokens,
        cost_usd=load.cost_usd,
    )
