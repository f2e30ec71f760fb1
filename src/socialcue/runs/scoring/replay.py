"""Replay the axes against the store, and write what they find. Scores depend on nothing else."""

from collections.abc import Iterable
from pathlib import Path

from socialcue.core.errors import write_errors
from socialcue.core.items import Item
from socialcue.core.outcomes import MISSING
from socialcue.core.paths import replacing, write_text
from socialcue.core.results import WARNING, Results
from socialcue.runs.planning.context import ItemRunner, RunContext
from socialcue.runs.scoring.summary import Summary
from socialcue.store.folder import ITEMS_FILE, RESULTS_FILE


async def write_scores(items: Iterable[Item], run: RunContext, folder: Path) -> tuple[Results, list[Item]]:
    """The results, and the items that still lack a reply or a verdict."""
    summary, unfinished, older = Summary(run.manifest), [], 0
    with write_errors(folder):
        with replacing(folder / ITEMS_FILE) as scratch, scratch.open("wb") as rows:
            for item in items:
                runner = ItemRunner(item, run)
                outcome = await runner.outcome()
                summary.add(outcome, runner.consulted)
                rows.write(f"{outcome.to_row()}\n".encode())
                older += runner.took_older_reply
                if outcome.status in MISSING:
                    unfinished.append(item)
        results = _with_older(summary.results(), older) if older else summary.results()
        write_text(folder / RESULTS_FILE, results.model_dump_json(indent=1) + "\n")
    return results, unfinished


def _with_older(results: Results, count: int) -> Results:
    """Mark a run as stale: the user asked afresh, so the model may have changed since these items."""
    warning = f"Items whose replies are from before the last --fresh: {count:,}. --fresh asks them again."
    warnings = [*results.notes.get(WARNING, ()), warning]
    return results.replace(is_stale=True, notes={**results.notes, WARNING: warnings})


def remove_scores(folder: Path) -> None:
    """For scores that no longer describe the store, from which they can be written again."""
    for name in (RESULTS_FILE, ITEMS_FILE):
        (folder / name).unlink(missing_ok=True)
