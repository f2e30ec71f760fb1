"""The checks that are made as a run goes: of each recording, and of the model with each kind of clip.

A new run's plan has opened only a sample of its recordings, so that the first request does not wait for all.
"""

import asyncio
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.media.cutter import cores
from socialcue.media.inspect import Source
from socialcue.models.base import Model
from socialcue.routes.base import Needs
from socialcue.runs.planning import clips
from socialcue.runs.planning.plan import Plan
from socialcue.runs.probe import probe_once, probe_warnings
from socialcue.runs.scheduler.engine import Clients
from socialcue.store.manifest import Manifest, media_digest
from socialcue.store.sqlite import Store
from socialcue.suites.media import problems_of, source_or_fault, warn_of_overruns
from socialcue.suites.suite import Problem

_FILES_AHEAD = 8
"""More would take the cores from the first requests, and a file would leave memory before it is cut."""


class Checks:
    """Lets an item be sent once it has passed, and keeps the run's sources and manifest true of all that has.

    `known` holds recordings that an earlier run of the same command has opened.
    """

    def __init__(self, plan: Plan, store: Store, known: Mapping[str, Source], probes: bool) -> None:
        self._plan, self._store, self._probes = plan, store, probes
        self._known = {**plan.sources, **known}
        self._needs = plan.needs
        self.sources = plan.sources if plan.is_checked else {}
        available = [item for item in plan.items if item.unavailable is None]
        checked, unchecked = (available, []) if plan.is_checked else ([], available)
        self._mute_items = sum(not self.sources[item.media].info.has_sound for item in checked)
        self._unchecked = {item.id for item in unchecked}
        self._faults: dict[str, str] = {}
        self._overruns: list[Problem] = []
        self._found: dict[str, Source | str] = {}
        self._unopened = deque(dict.fromkeys(path for item in unchecked for path in item.paths))
        self._opening: deque[tuple[str, Future[Source | str]]] = deque()
        self._pool = ThreadPoolExecutor(max(cores() - 1, 1), "socialcue-check")
        self._media_digest = plan.manifest.media_digest
        self._open_more()

    @property
    def manifest(self) -> Manifest:
        """The plan's manifest with the clips that have passed so far, and with what their probe missed."""
        route, settings = self._plan.route, self._plan.manifest.settings
        manifest = clips.recorded_in(self._plan.manifest, route, self._needs)
        notes, warnings = manifest.notes, manifest.warnings
        if self._mute_items and settings.input == "av":
            notes += (f"Items sent without sound, because their recording has none: {self._mute_items}.",)
        if isinstance(route, Model):
            warnings += tuple(probe_warnings(route, self._needs, settings, self._store))
        return manifest.replace(notes=notes, warnings=warnings, media_digest=self._media_digest)

    async def check_model(self, clients: Clients, needs: Sequence[Needs]) -> None:
        """Raise unless the model's server takes these kinds of clip, and the model passes their probe."""
        model = self._plan.route
        if isinstance(model, Model):
            for kind in needs:
                await model.check_server(kind)
            if self._probes and model.probed:
                await probe_once(model, needs, self._plan.manifest.settings, self._store, clients)
        self._needs = needs
        self._store_manifest()

    async def fault_of(self, clients: Clients, item: Item) -> str | None:
        """Say why an item cannot be sent, if it cannot. Raise if the fault is the model's."""
        if item.id in self._unchecked:
            self._unchecked.remove(item.id)
            await self._open(item.paths)
            if fault := await self._check(clients, item):
                if not self._faults:
                    log.warning(
                        f"Item {item.id} cannot be sent, and the run goes on without it: {fault} "
                        "To find all such items, run the same command with --dry-run."
                    )
                self._faults[item.id] = fault
        return self._faults.get(item.id)

    async def hash_the_rest(self) -> None:
        """Complete the hash of the media, for the signature of a run that has stopped early."""
        await self._open([*(path for path, _ in self._opening), *self._unopened])

    def close(self) -> None:
        self._pool.shutdown(wait=False, cancel_futures=True)
        warn_of_overruns(self._overruns)

    async def _check(self, clients: Clients, item: Item) -> str | None:
        plan, settings, axes = self._plan, self._plan.manifest.settings, self._plan.manifest.axes
        problems, overruns = problems_of(plan.suite, item, self._found)
        if item.media not in plan.sources:
            self._overruns += overruns
        if problems := problems or list(clips.misfits(item, self.sources[item.media], settings, axes)):
            return problems[0].message
        source = self.sources[item.media]
        needs = clips.needs_for([(item, source)], (), settings, axes, self._needs)
        if needs != self._needs:
            try:
                for kind in needs:
                    plan.route.check(kind)
            except InputError as refusal:
                return str(refusal)
            await self.check_model(clients, needs)
        if not source.info.has_sound:
            self._mute_items += 1
            self._store_manifest()
        return None

    async def _open(self, paths: Iterable[str]) -> None:
        """Wait until these recordings are opened, hashed and stored. They are opened in the run's order."""
        for wanted in paths:
            while wanted not in self._found:
                path, opening = self._opening[0]
                found = opening.result() if opening.done() else await asyncio.wrap_future(opening)
                if isinstance(found, Source):
                    self._store.add_sources({path: found})
                    self.sources[path] = found
                self._found[path] = found
                self._opening.popleft()
                self._open_more()
                if not self._opening:
                    self._media_digest = media_digest(self.sources)
                    self._store_manifest()

    def _open_more(self) -> None:
        while self._unopened and len(self._opening) < _FILES_AHEAD:
            path = self._unopened.popleft()
            self._opening.append((path, self._pool.submit(source_or_fault, path, self._known.get(path))))

    def _store_manifest(self) -> None:
        # A folder that is asked afresh keeps its earlier manifest until a new reply comes.
        if not self._plan.history.asks_afresh:
            self._store.set_manifest(self.manifest)
