"""Score a stored run again, perhaps with more judges. The model under test is never asked."""

from collections.abc import Sequence
from pathlib import Path

from socialcue.core.errors import InputError, ServiceError
from socialcue.core.items import Item
from socialcue.core.results import Results
from socialcue.core.settings import Execution, Settings
from socialcue.runs.evaluating import RunContext
from socialcue.runs.opening import Run
from socialcue.runs.prices import spent_usd
from socialcue.runs.scheduler.engine import execute, open_clients
from socialcue.runs.scheduler.limits import Budget
from socialcue.runs.scoring import write_scores
from socialcue.runs.subjects import fully_named, judge_models
from socialcue.runs.upgrade import reading, writing
from socialcue.store.folder import check_owner, required_manifest
from socialcue.store.manifest import Manifest


async def rescore(
    folder: Path,
    judges: Sequence[str] | None,
    changes: dict[str, object],
    execution: Execution,
    name: str | None,
) -> Run:
    """Score a run again. `judges` join its own, and only they are asked. An empty list removes them all."""
    with reading(folder) as store:
        earlier = required_manifest(store, folder)
        check_owner(store, folder, earlier.model)
    if judges and not earlier.has_panel:
        raise InputError(f"{folder} has no replies to judge.")
    own = earlier.settings.judges
    panel = own if judges is None else (*own, *judges) if judges else ()
    settings = Settings(**earlier.settings.model_dump() | changes | {"judges": panel})
    settings.refuse_without_a_judge(changes)
    added = [*(judges or ()), settings.tagger if "tagger" in changes else None]
    settings, models = fully_named(settings, judge_models(added, settings, execution))
    with writing(folder) as store:
        items, sources = list(store.items()), {} if earlier.imported else store.sources()
        budget = Budget.of(execution, spent_usd(store, None, models.values(), execution))

        async def scored_as(manifest: Manifest) -> tuple[Results, list[Item]]:
            found = await write_scores(items, RunContext(manifest, store, sources), folder)
            store.set_manifest(manifest)
            return found

        manifest = earlier.replace(settings=settings).named(name).with_stock_reply(earlier, models)
        results, unfinished = await scored_as(manifest)
        if unfinished and judges is None:
            # Only now, so that a finished run can be scored where its judges cannot be loaded.
            models |= judge_models([*own, settings.tagger], settings, execution)
        if unfinished and models:
            try:
                async with open_clients(None, models, execution, budget) as clients:
                    await execute(unfinished, items, RunContext(manifest, store, sources), clients)
            except (InputError, ServiceError):
                # A mistyped judge must not spoil a finished run. Any verdicts that came stay in the store.
                manifest = earlier
                raise
            finally:
                results, _ = await scored_as(manifest)
    return Run(folder, results)
