"""Carry out planned runs: fill each one's store with responses, and then write its scores."""

from collections.abc import Sequence
from contextlib import closing
from functools import partial

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import SocialcueError, StoppedError
from socialcue.core.items import Item
from socialcue.core.results import Results
from socialcue.core.settings import Execution
from socialcue.media.inspect import Source
from socialcue.runs import upgrade
from socialcue.runs.checking import Checks
from socialcue.runs.evaluating import RunContext
from socialcue.runs.opening import Run
from socialcue.runs.planning.generations import note_owed
from socialcue.runs.planning.plan import Plan
from socialcue.runs.prices import spent_usd
from socialcue.runs.scheduler.engine import execute, open_clients
from socialcue.runs.scheduler.limits import Budget
from socialcue.runs.scoring import remove_scores, write_scores
from socialcue.runs.upgrade import writing
from socialcue.store.folder import check_owner, required_manifest
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

_UNANSWERED = "The model was asked afresh and gave no reply. These are its earlier replies."
_MIXED = "mixed"
"""Stands for the hash of a model's code where replies came from several versions. The run stays stale."""


async def run_plans(plans: Sequence[Plan], execution: Execution) -> list[Run]:
    """Carry out the plans in order, under one budget that counts what their folders have already spent."""
    spent = 0.0
    for plan in plans:
        if plan.history.stored:
            with writing(plan.folder) as store:
                spent += spent_usd(store, plan.route, plan.judges.values(), execution)
        elif not execution.ray:
            plan.route.check_access()
    budget = Budget.of(execution, spent)
    runs: list[Run] = []
    known: dict[str, Source] = {}
    for place, plan in enumerate(plans, 1):
        with writing(plan.folder) as store, closing(Checks(plan, store, known, execution.probe)) as checks:
            store.with_first_answer = partial(_on_first_answer, plan, store, checks, plans[place:])
            runs.append(Run(plan.folder, await _run(plan, store, checks, execution, budget)))
        known |= checks.sources
    return runs


async def _run(
    plan: Plan, store: Store, checks: Checks, execution: Execution, budget: Budget | None
) -> Results:
    """Ask for what the store lacks, and score the run however that ends."""
    stored = check_owner(store, plan.folder, plan.manifest.model)
    await upgrade.refile(store, plan.manifest, plan.items, plan.sources, [plan.route, *plan.judges.values()])
    unfinished = plan.items
    if stored and plan.history.asks_afresh:
        await _doubt_earlier_replies(plan, stored, store)
    else:
        store.set_contents(checks.manifest, plan.items, checks.sources)
        if plan.history.stored:
            # Scoring first finds what is left to ask, and leaves no stale results if the run is killed.
            results, unfinished = await _score(plan, store, checks)
            if not unfinished:
                return results
    _load_scorer(plan)
    recordings_in = plan.folder if execution.recordings else None
    run = RunContext(plan.manifest, store, checks.sources, recordings_in=recordings_in)
    try:
        async with open_clients(plan.route, plan.judges, execution, budget, plan.manifest.is_live) as clients:
            await checks.check_model(clients, plan.needs)
            await execute(unfinished, plan.items, run, clients, checks.fault_of)
    except SocialcueError:
        if store.has_replies():
            await checks.hash_the_rest()
        raise
    finally:
        if has_begun := required_manifest(store, plan.folder).generation == plan.manifest.generation:
            results, _ = await _score(plan, store, checks)
        else:
            log.warning("No new reply was stored, so %s still holds its earlier run.", plan.folder)
    if not has_begun:
        raise StoppedError(
            f"Every {'call' if plan.manifest.calls else 'request'} to {plan.route.spec.label} failed."
        )
    return results


def _on_first_answer(plan: Plan, store: Store, checks: Checks, later: Sequence[Plan]) -> None:
    """Change what a folder says of its replies. Until a new one is stored, it stays the run that it was."""
    for each in later:
        note_owed(each.history)
    if plan.history.asks_afresh:
        store.set_contents(checks.manifest, plan.items, checks.sources)
        remove_scores(plan.folder)
    elif plan.manifest.is_stale:
        store.set_manifest(checks.manifest.replace(revision=_MIXED))


async def _doubt_earlier_replies(plan: Plan, earlier: Manifest, store: Store) -> None:
    """Mark the stored run as stale if its model may have changed, in case no new reply comes."""
    log.info("Asking afresh. The earlier replies stay in %s.", plan.folder)
    if not earlier.is_stale and (earlier.is_deployed or earlier.revision != plan.manifest.revision):
        earlier = earlier.replace(is_stale=True, notes=(*earlier.notes, _UNANSWERED))
        remove_scores(plan.folder)
        store.set_manifest(earlier)
        await write_scores(list(store.items()), RunContext(earlier, store, store.sources()), plan.folder)


async def _score(plan: Plan, store: Store, checks: Checks) -> tuple[Results, list[Item]]:
    try:
        return await write_scores(plan.items, RunContext(checks.manifest, store, checks.sources), plan.folder)
    except StoppedError:
        remove_scores(plan.folder)  # The disk is full, and earlier scores must not pass for these.
        raise


def _load_scorer(plan: Plan) -> None:
    """Load the scoring networks, so that weights that cannot be had stop a run before it is paid for."""
    for axis in (AXES[name] for name in plan.manifest.axes):
        if axis.judging:
            axis.judging.load(list(filter(axis.applies, plan.items)), plan.manifest.settings)
