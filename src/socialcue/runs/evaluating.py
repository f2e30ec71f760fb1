"""Take one item through its axes. Each response comes from the store, or is fetched and stored at once."""

import asyncio
import io
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Any, cast

from socialcue.axes import AXES, OUTCOME_TYPES, axes_for, templates
from socialcue.axes.parts import Calling, Json, StepInCall
from socialcue.calls.recorded import excerpt
from socialcue.core.blocking import run_blocking
from socialcue.core.calls import CallRecord, PlannedCall
from socialcue.core.items import Item
from socialcue.core.outcomes import Exchange, Outcome, status_of
from socialcue.core.questions import JUDGE, Question, Reply
from socialcue.core.record import fingerprint
from socialcue.core.responses import Response
from socialcue.core.settings import IMPORTED
from socialcue.media.inspect import Source
from socialcue.media.sound import read_samples
from socialcue.runs.jobs import CallJob, Job, RequestJob, call_for, request_for
from socialcue.store import recordings
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

Fetch = Callable[[Job], Awaitable[Response | None]]
"""Gets a response that the store lacks. None leaves the job pending."""


@dataclass(frozen=True)
class RunContext:
    """What all the items of a run share."""

    manifest: Manifest
    store: Store
    sources: Mapping[str, Source]
    fetch: Fetch | None = None
    is_dry: bool = False
    """Whether nothing is to be stored or computed."""
    recordings_in: Path | None = None
    """The run folder, if live calls are kept in it."""
    calls_made: dict[str, asyncio.Future[Any]] = field(default_factory=dict)
    """The calls so far, by their id, since several items can be read from one."""
    last_call: dict[str, tuple[CallJob, str, CallRecord, bool]] = field(default_factory=dict, init=False)
    """The job, key and record of the call that was last looked up, and whether it is from before --fresh."""

    @cached_property
    def calls(self) -> dict[str, PlannedCall]:
        """The call that each item is read from, by the item's id."""
        return {name: call for call in self.manifest.calls for name in call.items}

    def with_their_calls(self, some: Iterable[Item], among: Iterable[Item]) -> list[Item]:
        """Add the items that share a call with these, since a call that is made again changes them all."""

        def source(item: Item) -> str:
            return self.calls[item.id].id if item.id in self.calls else item.id

        wanted = set(map(source, some))
        return [item for item in among if source(item) in wanted]

    def outcomes(self, items: Iterable[Item]) -> list[Outcome]:
        """Evaluate items one after another, and wait for the result."""

        async def evaluate() -> list[Outcome]:
            return [outcome async for _, outcome in self.evaluated(items)]

        return run_blocking(evaluate())

    async def evaluated(self, items: Iterable[Item]) -> AsyncIterator[tuple["ItemRunner", Outcome]]:
        """Yield each item's whole outcome, in order. Only those that are compared are held in memory."""
        items = list(items) if self.manifest.compares else items
        compared = await self.compared(items)
        for item in items:
            if item.id in compared:
                runner, outcome = compared.pop(item.id)
                yield runner, await runner.judged(outcome)
            else:
                runner = ItemRunner(item, self)
                yield runner, await runner.outcome()

    async def compared(self, items: Iterable[Item]) -> dict[str, tuple["ItemRunner", Outcome]]:
        """Evaluate the items that are scored against each other, up to their judging. Key them by id."""
        found: dict[str, tuple[ItemRunner, Outcome]] = {}
        for axis in (AXES[name] for name in self.manifest.axes):
            if axis.comparing:
                own = [item for item in items if axis.applies(item) and item.unavailable is None]
                runners = [ItemRunner(item, self) for item in own]
                outcomes = axis.comparing.compare(own, [await runner.outcome() for runner in runners])
                found |= {each.id: (runner, each) for runner, each in zip(runners, outcomes, strict=True)}
        return found


class ItemRunner:
    """Evaluates one item. The axes know it as their `ItemContext`.

    `on_waiting` is called when the item no longer needs the model or the agent under test for itself.
    """

    def __init__(self, item: Item, run: RunContext, on_waiting: Callable[[], None] = lambda: None) -> None:
        self.item, self._run, self._on_waiting = item, run, on_waiting
        self._replies: dict[str, asyncio.Future[Reply] | Reply] = {}
        self._exchanges: list[Exchange] = []
        self._prompts: dict[str, str] = {}
        self.consulted: list[Reply] = []
        self.took_older_reply = False
        manifest = run.manifest
        self.settings, self.model_name = manifest.settings, manifest.model
        self.judges_replies = manifest.has_panel and bool(manifest.settings.judges)

    async def outcome(self) -> Outcome:
        item = self.item
        outcome = OUTCOME_TYPES[item.axis](
            id=item.id, axis=item.axis, recording=item.unit, tags=item.tags, twin=item.twin
        )
        if item.unavailable is not None:
            return outcome.replace(status="unavailable")
        for axis in axes_for(item, self._run.manifest.axes):
            if calling := axis.calling_under(self.settings):
                find_step = self._observed if self._run.manifest.observed else self._played
                outcome = await calling.read(item, *await find_step(calling, outcome), self)
            elif axis.asking:
                outcome = await axis.asking.ask(item, outcome, self)
            outcome = outcome.replace(replies=tuple(self._exchanges), prompts=self._prompts)
            if axis.judging and not axis.comparing:
                outcome = await axis.judging.judge(item, outcome, self)
        return outcome

    async def judged(self, outcome: Outcome) -> Outcome:
        """Finish an outcome that has been compared with the others."""
        for axis in axes_for(self.item, self._run.manifest.axes):
            if axis.judging and axis.comparing:
                outcome = await axis.judging.judge(self.item, outcome, self)
        return outcome

    def plans(self, part: str) -> bool:
        return part in self._run.manifest.parts

    def prompt(self, template: str, **values: object) -> str:
        return templates.render(self._run.manifest.template(template), **values)

    async def ask(self, part: str, question: Question, is_optional: bool = False) -> Reply:
        manifest = self._run.manifest
        job = request_for(question, self.item, manifest, self._run.sources)
        reply, is_new = await self._reply(job)
        if manifest.imported and is_optional and reply.finish == "pending":
            return Reply(finish="unasked")
        self._prompts[part] = job.prompt_with(reply.heard) if not manifest.imported else ""
        if is_new and reply.finish != "pending":
            self._exchanges.append(Exchange.model_construct(**vars(reply), part=part, cut=question.cut))
        return reply

    async def consult(self, judge: str, prompt: str) -> Reply:
        self._on_waiting()
        params = {} if judge.startswith(IMPORTED) else self._run.manifest.params_of_judge(judge)
        question = Question(task=JUDGE, prompt=prompt)
        reply, is_new = await self._reply(RequestJob(judge, self.item.id, question, params=params))
        if is_new and reply.arrived and not judge.startswith(IMPORTED):
            self.consulted.append(reply)
        return reply

    async def compute(self, name: str, inputs: object, work: Callable[[], Json]) -> Json | None:
        key, store = fingerprint([name, inputs]), self._run.store
        value = store.computed(key)
        if value is None and not self._run.is_dry:
            self._on_waiting()
            value = await asyncio.to_thread(work)
            store.add_computed(key, value)
        return cast(Json | None, value)

    async def _played(self, calling: Calling, outcome: Outcome) -> tuple[Outcome, StepInCall | None]:
        """Make the item's call, or find it made, and note it in the outcome."""
        name, run = self.item.id, self._run
        call, index = run.calls[name], run.calls[name].items[name]
        job, key, record = self._stored_call(call)
        # A conversation that broke off is made again as a whole.
        if run.fetch and not (record.arrived and len(record.steps) == len(call.script.steps)):
            if call.id in run.calls_made:
                self._on_waiting()
            else:
                fetch = partial(_listening, run.fetch, calling)
                run.calls_made[call.id] = asyncio.ensure_future(self._fetched(fetch, job, key))
            record = await run.calls_made[call.id]
        played = record.steps[index] if index < len(record.steps) else None
        reply = Exchange(
            **{field: getattr(record, field) for field in Response.model_fields},
            text=played.said if played else "",
            part=calling.part,
        )
        holds_it = call.holder == name
        self._prompts[calling.part] = job.prompt
        if record.arrived and played and record.error:
            reply = reply.replace(error=None)
        self._exchanges += [reply] * (holds_it and record.finish != "pending")
        if record.arrived and not played:
            self._exchanges.append(Exchange(finish="failed", error=record.error, part=calling.part))
        outcome = outcome.with_part(
            calling.part,
            "failed" if record.arrived and not played else status_of(record),
            call=record.file,
            call_of=None if holds_it else call.holder,
            timeline=record.timeline if holds_it else None,
            played=played,
            lagged=record.lagged,
        )
        return outcome, StepInCall(record.heard_in(index), played, reply, call, record) if played else None

    def _stored_call(self, call: PlannedCall) -> tuple[CallJob, str, CallRecord]:
        """Find a call's job, key and record. The last call's are kept, since each of its turns needs them."""
        run = self._run
        if call.id not in run.last_call:
            job = call_for(call, run.manifest, run.sources)
            record = self._stored(job, key := job.key())
            run.last_call.clear()
            run.last_call[call.id] = job, key, record, self.took_older_reply
        job, key, record, self.took_older_reply = run.last_call[call.id]
        return job, key, record

    async def _observed(self, calling: Calling, outcome: Outcome) -> tuple[Outcome, StepInCall | None]:
        """Find the item's step in its recorded call. The outcome gets only the stretch around it."""
        assert calling.observing
        item, played = self.item, calling.observing.step(self.item)
        whole = self._run.store.recorded_call(item.media).timeline
        shown, marks = excerpt(whole, played, item.start_s, item.end_s or whole.duration_s)
        outcome = outcome.with_part(calling.part, "answered", timeline=shown, played=marks)
        return outcome, StepInCall(whole, played, Reply(), None)

    async def _reply(self, job: RequestJob) -> tuple[Reply, bool]:
        """Get a reply, and tell whether it is new to this item: a sweep repeats the question at the point."""
        key = job.key()
        if is_new := key not in self._replies:
            stored, fetch = self._stored(job, key), self._run.fetch
            self._replies[key] = (
                asyncio.ensure_future(self._fetched(fetch, job, key))
                if fetch and not stored.arrived
                else stored
            )
        known = self._replies[key]
        return (known if isinstance(known, Reply) else await known), is_new

    def _generation(self, job: Job) -> int:
        """Give the generation of a job. A verdict is found by the text that it judged, and has none."""
        return 0 if job.task == JUDGE else self._run.manifest.generation

    def _stored(self, job: Job, key: str) -> Any:
        """Find a job's response in the store. One that is not there is pending."""
        store, generation = self._run.store, self._generation(job)
        found = store.response(job.response_type, key, job.item, range(generation, generation + 1))
        if generation and self._run.manifest.takes_older_replies and not (found and found.arrived):
            older = store.response(job.response_type, key, job.item, range(generation))
            if older and older.arrived:
                self.took_older_reply = True
                return older
        return found or job.response_type(finish="pending")

    async def _fetched(self, fetch: Fetch, job: Job, key: str) -> Any:
        """Fetch a job's response and store it, with its recording if it is a call."""
        response, folder, generation = await fetch(job), self._run.recordings_in, self._generation(job)
        pending = job.response_type(finish="pending")
        earlier = self._stored(job, key) if isinstance(job, CallJob) else pending
        if response is None or self._run.is_dry:
            return response or (earlier if earlier.arrived else pending)
        keeping = None
        if isinstance(response, CallRecord):
            if response.wav and folder:
                keeping = recordings.keeping(folder, job.item, key, generation, response.wav)
            # An earlier try that failed for its lag was paid for.
            usage = earlier.usage + response.usage
            # The turns of a conversation that broke off are kept until there are new ones.
            kept = earlier if earlier.arrived and not response.arrived else response
            response = kept.replace(wav=None, usage=usage)
        with keeping or nullcontext() as name:
            response = response.replace(file=name) if name else response
            self._run.store.add_response(key, job.item, job.model, job.task, response, generation)
        return response


async def _listening(fetch: Fetch, calling: Calling, job: Job) -> Response | None:
    """Make a call, and measure its replies while their sound is at hand."""
    record = await fetch(job)
    if not (calling.listen and isinstance(record, CallRecord) and record.wav and record.arrived):
        return record
    steps, wav = list(record.steps), io.BytesIO(record.wav.read(0, len(record.wav)))
    for index, step in enumerate(record.steps):
        if spans := [span for span in record.heard_in(index).agent if step.turn and span[1] > step.turn[1]]:
            reply = partial(read_samples, wav, spans[0][0], spans[-1][1], side="right")
            sound = await asyncio.to_thread(calling.listen, await asyncio.to_thread(reply))
            steps[index] = step.replace(sound=sound)
    return record.replace(steps=tuple(steps))
