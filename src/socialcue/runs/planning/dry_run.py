"""What a run would send, to whom, and at what price, with no call made."""

import json
import pickle
from collections import defaultdict
from contextlib import closing
from dataclasses import dataclass
from typing import Any

from socialcue.axes import axes_for
from socialcue.core.calls import Reply
from socialcue.core.console import log
from socialcue.core.items import Item
from socialcue.core.record import Record
from socialcue.core.settings import Execution
from socialcue.core.timeline import Timeline
from socialcue.media.cutter import Cutter
from socialcue.models.base import Model
from socialcue.runs.planning.call import Call
from socialcue.runs.planning.context import ItemRunner, RunContext
from socialcue.runs.planning.outdated import refuse_mixing
from socialcue.runs.planning.plan import Plan
from socialcue.runs.planning.prices import Pricing, pricing_of
from socialcue.runs.planning.probe_checks import untested
from socialcue.store.sqlite import Store

_WEIGHED_CLIPS = 5
_A_VERDICT = json.dumps({"score": 50, "relevance": 50, "social_fit": 50})


class Destination(Record):
    """The calls that one model would still get. A sweep stops at its first yes, so these are ceilings."""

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

    def add(self, call: Call, pricing: Pricing) -> None:
        usage = pricing.estimate(call)
        self.calls += 1
        self.clip_s += call.clip.duration_s if call.clip else 0
        self.characters += len(call.prompt())
        self.input_tokens += usage.input_tokens or 0
        self.output_tokens += usage.output_tokens or 0
        self.cost_usd = (
            None if self.cost_usd is None or usage.cost_usd is None else self.cost_usd + usage.cost_usd
        )


async def destinations(plan: Plan, execution: Execution) -> list[Destination]:
    """Put every question to a model that enters as late as it can, and count what the store lacks."""
    for warning in plan.manifest.warnings:
        log.warning(warning)
    pricings = {name: pricing_of(judge, execution, False) for name, judge in plan.judges.items()}
    own_pricing, own_load = pricing_of(plan.model, execution, True), _Load()
    loads: dict[str, _Load] = defaultdict(_Load)
    with_clips: dict[tuple[str, float], Call] = {}

    async def imagine(item: Item, call: Call) -> Reply:
        if call.question.task == "judge":
            loads[call.model].add(call, pricings[call.model])
            return Reply(text=_A_VERDICT)
        own_load.add(call, own_pricing)
        if call.clip:
            with_clips[item.id, call.clip.duration_s] = call
        return _slowest_reply(item, call, plan)

    with Store.reading(plan.folder) as store:
        await refuse_mixing(plan, store)
        run = RunContext(plan.manifest, store, plan.sources, imagine, is_dry=True)
        for item in plan.items:
            await ItemRunner(item, run).outcome()
        will_probe = execution.probe and plan.model.probed and own_load.calls
        probe_calls = (
            4 * len(untested(plan.model, plan.needs, plan.manifest.settings, store)) if will_probe else 0
        )
    sample = list(with_clips.values())[:: max(len(with_clips) // _WEIGHED_CLIPS, 1)][:_WEIGHED_CLIPS]
    own = _destination(
        plan.model, "model", "; ".join(plan.manifest.sent), own_load, await _bytes_per_s(plan, sample)
    )
    text = "text: the dialogue, the reference and the model's reply"
    return [
        own.replace(probe_calls=probe_calls),
        *(_destination(judge, "judge", text, loads[name], 0) for name, judge in plan.judges.items()),
    ]


def _slowest_reply(item: Item, call: Call, plan: Plan) -> Reply:
    question, settings = call.question, plan.manifest.settings
    special = (axis.slowest_reply(item, question, settings) for axis in axes_for(item, plan.manifest.axes))
    words = f"A reply of the usual length, which differs with the moment that it was asked at: {question.cut}"
    usual = Reply(text=words)
    if question.trial:
        usual = usual.replace(timeline=Timeline(caller=(), agent=((1, 1),), duration_s=1), turn=(0, 1))
    return next(filter(None, special), usual)


async def _bytes_per_s(plan: Plan, calls: list[Call]) -> float:
    """Weigh a few real requests, since each route packs a clip in its own way."""
    if plan.model.host is None or not calls:
        return 0.0
    weight = 0
    with closing(Cutter(1)) as cutter:
        for call in calls:
            model = plan.model.listener() if call.question.task == "live" else plan.model
            ref = call.clip_to_cut(model)
            weight += len(pickle.dumps(model.pack(call.request(await cutter.cut(ref) if ref else None))))
    return weight / sum(call.clip.duration_s for call in calls if call.clip)


def _destination(model: Model[Any], role: str, receives: str, load: _Load, bytes_per_s: float) -> Destination:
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
