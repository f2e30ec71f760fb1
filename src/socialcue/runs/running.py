"""Carry out planned runs, or score one again: fill its store, and then write its scores."""

from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import InputError, ServiceError, SocialcueError, StoppedError
from socialcue.core.items import Item
from socialcue.core.results import Results
from socialcue.core.settings import Execution, Settings
from socialcue.media.inspect import Source
from socialcue.models.base import Model
from socialcue.routes.base import Route
from socialcue.runs import upgrade
from socialcue.runs.checking import Checks
from socialcue.runs.evaluating import RunContext
from socialcue.runs.opening import Run
from socialcue.runs.planning.generations import OWED_FACT, is_deployed
from socialcue.runs.planning.plan import Plan
from socialcue.runs.prices import pricing_of
from socialcue.runs.scheduler.engine import execute, open_clients
from socialcue.runs.scheduler.limits import Budget
from socialcue.runs.scoring import remove_scores, write_scores
from socialcue.runs.subjects import fully_named, judge_models
from socialcue.runs.upgrade import reading, writing
from socialcue.store.folder import check_owner, required_manifest
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

_UNANSWERED = "The model was asked afresh and gave no reply. These are its earlier replies."
_MIXED = "mixed"
"""The revision of replies that came from more than one. No code has it, so the run stays stale."""


async def run_plans(plans: Sequence[Plan], execution: Execution) -> list[Run]:
    """Carry out the plans in order, under one budget that counts what their folders have already spent."""
    spent_usd = 0.0
    for plan in plans:
        if not plan.is_new:
            with writing(plan.folder) as store:
                spent_usd += _spent_usd(store, plan.route, plan.judges, execution)
        elif not execution.ray:
            plan.route.check_access()
    budget = _budget(execution, spent_usd)
    runs: list[Run] = []
    known: dict[str, Source] = {}
    for place, plan in enumerate(plans, 1):
        with writing(plan.folder) as store, closing(Checks(plan, store, known, execution.probe)) as checks:
            runs.append(await _run(plan, store, checks, execution, budget, plans[place:]))
        known |= checks.sources
    return runs


async def _run(
    plan: Plan,
    store: Store,
    checks: Checks,
    execution: Execution,
    budget: Budget | None,
    later: Sequence[Plan],
) -> Run:
    earlier = check_owner(store, plan.folder, plan.manifest.model)
    await upgrade.refile(store, plan.manifest, plan.items, plan.sources, [plan.route, *plan.judges.values()])
    run = RunContext(checks.manifest, store, checks.sources)
    run = replace(run, recordings_in=plan.folder if execution.recordings else None)
    # Until the first new reply is stored, the folder stays the run that it was.
    is_waiting = plan.asks_afresh

    def admit_first_answer() -> None:
        nonlocal is_waiting
        # If the command stops here, the runs that it has not reached are asked afresh when it resumes.
        for owing in (each for each in later if each.asks_afresh):
            with writing(owing.folder) as other:
                other.set_fact(OWED_FACT, owing.manifest.generation)
        if is_waiting:
            store.set_contents(checks.manifest, plan.items, plan.sources)
            remove_scores(plan.folder)
            is_waiting = False
        elif run.manifest.is_stale:
            store.set_manifest(checks.manifest.replace(revision=_MIXED))

    unfinished = plan.items
    if earlier and is_waiting:
        await _doubt_earlier_replies(plan, earlier, store)
    else:
        store.set_contents(run.manifest, plan.items, run.sources)
    if not plan.is_new and not is_waiting:
        # Scoring first finds what is left to ask, and leaves no stale results if the run is killed.
        results, unfinished = await _score(plan, run)
        if not unfinished:
            return Run(plan.folder, results)
    _load_scorer(plan)
    try:
        async with open_clients(plan.route, plan.judges, execution, budget, plan.manifest.is_live) as clients:
            await checks.check_model(clients, plan.needs)
            store.with_first_answer = admit_first_answer
            await execute(unfinished, run, clients, checks.fault_of)
    except SocialcueError:
        if store.has_replies():
            await checks.hash_the_rest()
        raise
    finally:
        run = replace(run, manifest=checks.manifest)
        # The store is asked, since a full disk takes back the first reply and the manifest together.
        is_waiting = required_manifest(store, plan.folder).generation != run.manifest.generation
        if is_waiting:
            log.warning("No new reply was stored, so %s still holds its earlier run.", plan.folder)
        else:
            results, _ = await _score(plan, run)
    if is_waiting:
        raise StoppedError(f"Every call to {plan.route.spec.label} failed.")
    return Run(plan.folder, results)


async def _doubt_earlier_replies(plan: Plan, earlier: Manifest, store: Store) -> None:
    """Mark the stored run as stale if its model may have changed, in case no new reply comes."""
    log.info("Asking afresh. The earlier replies stay in %s.", plan.folder)
    if not earlier.is_stale and (is_deployed(earlier) or earlier.revision != plan.manifest.revision):
        earlier = earlier.replace(is_stale=True, notes=(*earlier.notes, _UNANSWERED))
        remove_scores(plan.folder)
        store.set_manifest(earlier)
        await write_scores(list(store.items()), RunContext(earlier, store, store.sources()), plan.folder)


async def _score(plan: Plan, run: RunContext) -> tuple[Results, list[Item]]:
    try:
        return await write_scores(plan.items, run, plan.folder)
    except StoppedError:
        remove_scores(plan.folder)  # The disk is full, and earlier scores must not pass for these.
        raise


def _load_scorer(plan: Plan) -> None:
    """Load the scoring networks, so that weights that cannot be had stop a run before it is paid for."""
    for axis in (AXES[name] for name in plan.manifest.axes):
        if axis.judging:
            axis.judging.load(list(filter(axis.applies, plan.items)), plan.manifest.settings)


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
        budget = _budget(execution, _spent_usd(store, None, models, execution))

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
                    await execute(unfinished, RunContext(manifest, store, sources), clients)
            except (InputError, ServiceError):
                # A mistyped judge must not spoil a finished run. Any verdicts that came stay in the store.
                manifest = earlier
                raise
            finally:
                results, _ = await scored_as(manifest)
    return Run(folder, results)


def _spent_usd(
    store: Store, candidate: Route | None, judges: dict[str, Model[Any]], execution: Execution
) -> float:
    """Add up what a store has cost. The user's own rates also apply to replies stored without them."""
    for model in filter(None, (candidate, *judges.values())):
        if rates := pricing_of(model, execution, model is candidate).rates:
            store.reprice(str(model.spec), rates)
    return store.spent_usd()


def _budget(execution: Execution, spent_usd: float) -> Budget | None:
    return None if execution.budget_usd is None else Budget(execution.budget_usd, spent_usd)
