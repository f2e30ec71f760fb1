"""Runs whose replies come from a script. They pass through the real axes, store and scores, with no media."""

import asyncio
from pathlib import Path

from socialcue.core.settings import Settings
from socialcue.runs.evaluating import RunContext
from socialcue.runs.opening import open_run
from socialcue.runs.scoring import write_scores
from socialcue.runs.selection import calls_for
from socialcue.runs.upgrade import writing
from socialcue.store.manifest import Manifest
from tests.support.records import made_up_sources


def scripted_run(out, items, reply_to, axes, parts, **settings):
    """`reply_to` takes an item and a job, and gives the response."""
    out, settings = Path(out), Settings(**settings)
    by_id = {item.id: item for item in items}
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
        calls=calls_for(items, items, axes, settings, True),
    )

    async def fetch(job):
        return reply_to(by_id[job.item], job)

    with writing(out) as store:
        store.set_contents(manifest, items, {})
        asyncio.run(write_scores(items, RunContext(manifest, store, made_up_sources(items), fetch), out))
    return open_run(out)
