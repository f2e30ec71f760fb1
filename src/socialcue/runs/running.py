"""The main job, and scoring again: fill a run's store, then write its scores."""

from collections.abc import Sequence
from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.core.settings import Execution, Settings
from socialcue.runs.budget import Budget
from socialcue.runs.engine import execute
from socialcue.runs.exam import Session
from socialcue.runs.folder import Run, check_owner, required_manifest, writing
from socialcue.runs.lines import Lines, judge_models, open_lines
from socialcue.runs.plan import Plan
from socialcue.runs.probe import checks_for, probe_on
from socialcue.runs.scoring import write_scores
from socialcue.store import Store


async def run_plans(plans: Sequence[Plan], execution: Execution) -> list[Run]:
    """One after another, under one budget, which also counts what these folders have already spent."""
    budget = _budget(execution, sum(plan.spent_usd for plan in plans))
    return [await _run(plan, execution, budget) for plan in plans]


async def _run(plan: Plan, execution: Execution, budget: Budget | None) -> Run:
    with writing(plan.folder) as store:
        check_owner(store, plan.folder, plan.manifest.model)
        store.freeze(plan.manifest.model_dump(mode="json"), plan.items, plan.sources)
        session = Session(plan.manifest, store, plan.sources)
        unfinished = plan.items
        if not plan.is_new:
            # Scoring first finds what is left to ask, and leaves no stale results if the run is killed.
            results, unfinished = await write_scores(plan.items, session, plan.folder)
            if not unfinished:
                return Run(plan.folder, results)
        is_live = "live" in plan.manifest.parts
        try:
            async with open_lines(plan.model, plan.judges, execution, budget, is_live) as lines:
                if execution.probe and plan.model.probed and plan.model.answers:
                    await _probe_once(plan, store, lines)
                await execute(unfinished, session, lines)
        finally:
            results, _ = await write_scores(plan.items, session, plan.folder)
    return Run(plan.folder, results)


async def _probe_once(plan: Plan, store: Store, lines: Lines) -> None:
    settings = plan.manifest.settings
    names = checks_for(plan.needs, settings, plan.model)
    # Parameters can switch a stream off, so a change to them calls for a new probe.
    wanted = {fingerprint([name, plan.manifest.streams[0], settings.params]): name for name in names}
    passed = store.fact("probed") or []
    if untested := [name for mark, name in wanted.items() if mark not in passed]:
        (await probe_on(lines, plan.model, untested, plan.needs[0], settings)).require()
        store.set_fact("probed", [*passed, *wanted])


async def rescore(
    folder: Path, judges: Sequence[str] | None, changes: dict[str, object], execution: Execution
) -> Run:
    """`judges` are added to the run's own, and only they are called. An empty list removes them all."""
    with Store.reading(folder) as store:
        manifest = required_manifest(store, folder)
        check_owner(store, folder, manifest.model)
    panel = (
        manifest.settings.judges if judges is None else (*manifest.settings.judges, *judges) if judges else ()
    )
    settings = Settings(**manifest.settings.model_dump() | changes | {"judges": panel})
    called = [*(settings.judges if judges is None else judges), settings.tagger]
    if judges and "how" not in manifest.axes:
        raise InputError(f"{folder} has no how replies to judge.")
    manifest = manifest.replace(settings=settings)
    with writing(folder) as store:
        session = Session(manifest, store, store.sources() if not manifest.imported else {})
        models = judge_models(called if "how" in manifest.axes else called[-1:], settings, execution)
        items = list(store.items())
        store.set_fact("manifest", manifest.model_dump(mode="json"))
        results, unfinished = await write_scores(items, session, folder)
        if unfinished and models:
            try:
                async with open_lines(
                    None, models, execution, _budget(execution, store.spent_usd())
                ) as lines:
                    await execute(unfinished, session, lines)
            finally:
                results, _ = await write_scores(items, session, folder)
    return Run(folder, results)


def _budget(execution: Execution, spent_usd: float) -> Budget | None:
    return None if execution.budget_usd is None else Budget(execution.budget_usd, spent_usd)
