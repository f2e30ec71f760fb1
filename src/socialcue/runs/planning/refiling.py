"""Earlier releases stored keys unmasked, and filed calls under them. This masks such a run, calls and all."""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from socialcue.core.blocking import run_blocking
from socialcue.core.calls import Reply
from socialcue.core.items import Item
from socialcue.core.masking import mask, masked, scrubbed, secrets_in
from socialcue.media.inspect import Source
from socialcue.runs.planning.call import Call
from socialcue.runs.planning.context import ItemRunner, RunContext
from socialcue.runs.planning.plan import Plan
from socialcue.store.folder import locked, required_manifest
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import STORE_FILE, Store

_WAS_UNMASKED = "was_unmasked"
"""Calls made under other settings can be found only when a run asks for them, so this is remembered."""


def refile(folder: Path, plan: Plan | None = None) -> None:
    """Move the replies behind the stored scores, and those that the plan asks for, to masked keys."""
    if not _may_hold_unmasked(folder):
        return
    with locked(folder), _RefilingStore.writing(folder) as store:
        earlier = required_manifest(store, folder)
        if secrets_in(_keyed(earlier)):
            names, settings = _names(earlier), earlier.settings
            settings = settings.replace(judges=masked(settings.judges), tagger=masked(settings.tagger))
            manifest = earlier.replace(
                model=masked(earlier.model), settings=settings, varied=_varied(earlier)
            )
            sources = {} if earlier.imported else store.sources()
            run_blocking(_find_calls(store, manifest, list(store.items()), sources, names))
            store.mask(manifest, names, secrets_in(_keyed(earlier)))
        if plan:
            names = [model.spec.unmasked for model in (plan.model, *plan.judges.values())]
            run_blocking(_find_calls(store, plan.manifest, plan.items, plan.sources, names))


@contextmanager
def refiled_copy(plan: Plan) -> Iterator[Plan]:
    """Give the plan on a refiled copy of its store, since a dry run changes nothing in the run's folder."""
    if not _may_hold_unmasked(plan.folder):
        yield plan
        return
    with TemporaryDirectory() as copy:
        for path in plan.folder.glob(f"{STORE_FILE}*"):
            shutil.copyfile(path, Path(copy, path.name))
        refile(Path(copy), plan)
        yield replace(plan, folder=Path(copy))


def _may_hold_unmasked(folder: Path) -> bool:
    with Store.reading(folder) as store:
        manifest = store.manifest()
        return manifest is not None and bool(secrets_in(_keyed(manifest)) or store.fact(_WAS_UNMASKED))


def _names(manifest: Manifest) -> list[str]:
    return [name for name in (manifest.model, *manifest.settings.judges, manifest.settings.tagger) if name]


def _varied(manifest: Manifest) -> tuple[str, str] | None:
    if manifest.varied is None:
        return None
    key, text = manifest.varied
    return key, mask(text) if text in secrets_in(_keyed(manifest)) else text


def _keyed(manifest: Manifest) -> list[object]:
    return [_names(manifest), manifest.settings.params, manifest.settings.judge_params]


async def _find_calls(
    store: "_RefilingStore",
    manifest: Manifest,
    items: Iterable[Item],
    sources: Mapping[str, Source],
    names: Iterable[str],
) -> None:
    unmasked = {masked(name): name for name in names}

    async def move(item: Item, call: Call) -> Reply | None:
        store.move(call.key_as(unmasked.get(call.model, call.model), call.params), call.key())
        return store.reply(call.key(), item.id, range(1))

    for item in items:
        await ItemRunner(item, RunContext(manifest, store, sources, move, is_dry=True)).outcome()


class _RefilingStore(Store):
    def move(self, old_key: str, new_key: str) -> None:
        self._db.execute("UPDATE OR IGNORE calls SET key = ? WHERE key = ?", (new_key, old_key))

    def mask(self, manifest: Manifest, names: Iterable[str], secrets: frozenset[str]) -> None:
        self._db.create_function("scrubbed", 1, lambda text: scrubbed(text, secrets))
        with self.atomically():
            renamed = [(masked(name), name) for name in names]
            self._db.executemany("UPDATE calls SET model = ? WHERE model = ?", renamed)
            # A reply's own text stays, since verdicts are found by it.
            self._db.execute(
                "UPDATE calls SET "
                "reply = json_set(reply, '$.error', scrubbed(json_extract(reply, '$.error')))"
                " WHERE json_extract(reply, '$.error') IS NOT NULL"
            )
        self.set_fact(_WAS_UNMASKED, True)
        self.set_manifest(manifest)
        self._db.execute("VACUUM")  # The file's free pages still hold the old rows.
