"""One item's questions, each answered from the store if it can be, and stored as soon as it is answered."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from contextlib import nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from typing import cast

from socialcue.axes import AXES, OUTCOME_TYPES, axes_for, templates
from socialcue.axes.base import Json, TrialPlan
from socialcue.core.calls import Question, Reply
from socialcue.core.items import Item
from socialcue.core.outcomes import Exchange, Outcome
from socialcue.core.record import fingerprint
from socialcue.core.settings import IMPORTED
from socialcue.media.inspect import Source
from socialcue.runs.planning.call import Call, call_for
from socialcue.store import recordings
from socialcue.store.manifest import Manifest
from socialcue.store.outdated import REQUEST_VERSION, after_lag, flaw
from socialcue.store.sqlite import Store

Fetch = Callable[[Item, Call], Awaitable[Reply | None]]
"""Gets a reply that the store lacks. None leaves the question as it stands."""

_PENDING = Reply(finish="pending")
_PLAIN = TrialPlan()


@dataclass(frozen=True)
class RunContext:
    """What all the items of a run share."""

    manifest: Manifest
    store: Store
    sources: Mapping[str, Source]
    fetch: Fetch | None = None
    is_dry: bool = False
    """Nothing is stored, and nothing is computed."""
    recordings_in: Path | None = None
    """The run folder, if live calls are kept in it."""
    live_calls: dict[tuple[str, str], asyncio.Future[Reply]] = field(default_factory=dict)
    """Those made so far, by key and item, since several items can read one."""


class ItemRunner:
    """What the axes know as an `ItemContext`."""

    def __init__(self, item: Item, run: RunContext, on_consult: Callable[[], None] | None = None) -> None:
        self._item = item
        self._run = run
        self._on_consult = on_consult
        self._replies: dict[str, asyncio.Future[Reply] | Reply] = {}
        self._exchanges: list[Exchange] = []
        self._prompts: dict[str, str] = {}
        self.consulted: list[Reply] = []
        self.took_older_reply = False
        manifest = run.manifest
        self.settings, self.model_name = manifest.settings, manifest.model
        self.judges_replies = manifest.is_judged and bool(manifest.settings.judges)
        self.trial_plan = None if manifest.trials is None else manifest.trials.get(item.id, _PLAIN)

    async def outcome(self) -> Outcome:
        item = self._item
        outcome = OUTCOME_TYPES[item.axis](
            id=item.id, axis=item.axis, recording=item.recording or item.media, tags=item.tags, twin=item.twin
        )
        if item.unavailable is not None:
            return outcome.replace(status="unavailable")
        if self._run.manifest.observed:
            timeline = self._run.store.recorded_call(item.media).timeline
            return cast(Outcome, AXES[item.axis].observed_outcome(item, outcome, timeline, self.settings))
        for axis in axes_for(item, self._run.manifest.axes):
            outcome = await axis.evaluate(item, outcome, self)
        return outcome.replace(replies=tuple(self._exchanges), prompts=self._prompts)

    def plans(self, part: str) -> bool:
        return part in self._run.manifest.parts

    def prompt(self, template: str, **values: object) -> str:
        return templates.render(self._run.manifest.templates[template], **values)

    async def ask(self, part: str, question: Question, is_optional: bool = False) -> Reply:
        manifest = self._run.manifest
        call = call_for(question, self._item, manifest, self._run.sources)
        reply, is_new = await self._reply(call)
        if manifest.imported and is_optional and reply.finish == "pending":
            return Reply(finish="unasked")
        self._prompts[part] = call.prompt(reply.heard) if not manifest.imported else ""
        is_anothers = bool(question.trial and self.trial_plan and self.trial_plan.owner)
        if is_new and reply.finish != "pending" and not is_anothers:
            self._exchanges.append(
                Exchange.model_construct(
                    **vars(reply),
                    part=part,
                    cut=question.cut,
                    flaw=flaw(call.model, question, call.clip, reply),
                )
            )
        return reply

    async def consult(self, judge: str, question: Question) -> Reply:
        if self._on_consult:
            self._on_consult()
        params = {} if judge.startswith(IMPORTED) else {"temperature": 0, **self.settings.judge_params}
        reply, is_new = await self._reply(Call(judge, question, params=params))
        if is_new and reply.arrived and not judge.startswith(IMPORTED):
            self.consulted.append(reply)
        return reply

    async def compute(self, name: str, inputs: object, work: Callable[[], Json]) -> Json | None:
        key, store = fingerprint([name, inputs]), self._run.store
        value = store.computed(key)
        if value is None and not self._run.is_dry:
            if self._on_consult:
                self._on_consult()
            value = await asyncio.to_thread(work)
            store.add_computed(key, value)
        return cast(Json | None, value)

    async def _reply(self, call: Call) -> tuple[Reply, bool]:
        """The sweep's look at `at_s` is the point question, and is neither sent nor counted twice."""
        key = call.key()
        if (known := self._replies.get(key)) is not None:
            return (known if isinstance(known, Reply) else await known), False
        plan = self.trial_plan if call.question.trial else None
        item_id = str(plan.player["id"]) if plan and plan.player else self._item.id
        stored = self._stored(call, key, item_id)
        if self._run.fetch is None or (stored is not None and stored.arrived):
            self._replies[key] = stored or _PENDING
            return stored or _PENDING, True
        if (fetching := self._run.live_calls.get((key, item_id))) is None:
            fetching = asyncio.ensure_future(self._fetched(self._run.fetch, call, key, item_id))
        elif self._on_consult:
            self._on_consult()
        if plan:
            self._run.live_calls[key, item_id] = fetching
        self._replies[key] = fetching
        return await fetching, True

    def _generation(self, call: Call) -> int:
        """Give the generation of a request. A verdict is found by the text that it judged, and has none."""
        return 0 if call.question.task == "judge" else self._run.manifest.generation

    def _stored(self, call: Call, key: str, item_id: str) -> Reply | None:
        def find(generations: range) -> Reply | None:
            found = self._run.store.reply(key, item_id, generations)
            if not (found and found.arrived and found.lagged):
                return found
            keys = (call.key(attempt=number) for number in (1, 2))
            return after_lag(found, (self._run.store.reply(each, item_id, generations) for each in keys))

        generation = self._generation(call)
        reply = find(range(generation, generation + 1))
        if generation and self._run.manifest.takes_older_replies and not (reply and reply.arrived):
            older = find(range(generation))
            if older and older.arrived:
                self.took_older_reply = True
                return older
        return reply

    async def _fetched(self, fetch: Fetch, call: Call, key: str, item_id: str) -> Reply:
        if (reply := await fetch(self._item, call)) is None:
            return _PENDING
        wav, folder = reply.wav, self._run.recordings_in
        if call.question.task != "judge":
            reply = reply.replace(request_version=REQUEST_VERSION, wav=None)
        if not self._run.is_dry:
            generation = self._generation(call)
            same = range(generation, generation + 1)
            if call.question.trial and (replaced := self._run.store.reply(key, item_id, same)):
                # A call that failed for its lag was paid for.
                reply = reply.replace(usage=replaced.usage + reply.usage)
            keeping = recordings.keeping(folder, item_id, key, generation, wav) if wav and folder else None
            with keeping or nullcontext() as name:
                reply = reply.replace(call=name)
                self._run.store.add_reply(key, item_id, call.model, call.question, reply, generation)
        return reply
