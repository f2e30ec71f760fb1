"""Runs whose replies come from a script. They pass through the real axes, store and scores, with no media."""

import asyncio
from pathlib import Path

from socialcue.axes.when.turns import plan_trials
from socialcue.core.settings import Settings
from socialcue.runs.planning.context import RunContext
from socialcue.runs.scoring.replay import write_scores
from socialcue.runs.scoring.run import open_run
from socialcue.store.folder import writing
from socialcue.store.manifest import Manifest


def scripted_run(out, items, reply_to, axes, parts, **settings):
    """`reply_to` takes an item and a question, and gives the reply."""
    out, settings = Path(out), Settings(**settings)
    turns = [item for item in items if item.axis == "when"]
    manifest = Manifest(
        model="vllm:scripted",
        name="scripted",
        suite="catalogue",
        suite_digest="0",
        suite_size=len(items),
        item_count=len(items),
        settings=settings,
        axes=axes,
        parts=parts,
        trials=plan_trials(turns, turns, settings, True) if settings.timing == "live" else None,
    )

    async def fetch(item, request):
        return reply_to(item, request.question)

    with writing(out) as store:
        store.set_contents(manifest, items, {})
        asyncio.run(write_scores(items, RunContext(manifest, store, {}, fetch), out))
    return open_run(out)
