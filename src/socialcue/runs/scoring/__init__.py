"""Score a run from its stored responses alone, and write its results and a row for each item."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from pathlib import Path

from socialcue.axes import AXES, metrics_of
from socialcue.core.errors import write_errors
from socialcue.core.items import Item
from socialcue.core.outcomes import MISSING, Outcome
from socialcue.core.paths import replacing, write_text
from socialcue.core.questions import Reply
from socialcue.core.results import WARNING, Counts, Results
from socialcue.runs.evaluating import RunContext
from socialcue.runs.scoring.baselines import Baselines
from socialcue.runs.scoring.caveats import Caveats
from socialcue.runs.scoring.panel import PanelSummary, UsageTotal
from socialcue.stats.tallies import Tallies
from socialcue.store.folder import ITEMS_FILE, RESULTS_FILE
from socialcue.store.manifest import Manifest


class Summary:
    """Makes a run's results from a stream of outcomes."""

    def __init__(self, manifest: Manifest) -> None:
        self._manifest = manifest
        self._tallies = Tallies(metrics_of(*manifest.axes, "call"))
        self._baselines = Baselines([AXES[name] for name in manifest.axes])
        self._caveats = Caveats(manifest)
        self._panel = PanelSummary(manifest)
        self._counts: Counter[str] = Counter()
        self._questions: dict[str, Counter[str]] = defaultdict(Counter)
        self._usage = UsageTotal()

    def add(self, outcome: Outcome, consulted: Iterable[Reply]) -> None:
        self._counts[outcome.status] += 1
        if outcome.status == "unavailable":
            return
        self._counts["planned"] += 1
        for part, status in outcome.parts.items():
            self._questions[part].update(("planned", status))
        for reply in outcome.replies:
            self._usage.add(reply)
            if reply.finish in ("truncated", "refused", "blocked"):
                self._counts[reply.finish] += 1
                self._questions[reply.part][reply.finish] += 1
        self._tallies.add(outcome)
        self._baselines.add(outcome)
        self._caveats.add(outcome)
        self._panel.add(outcome, consulted)

    def results(self) -> Results:
        manifest, counts, metrics = self._manifest, Counts(**self._counts), self._tallies.estimates()
        known = {name for name, found in metrics.items() if found.value is not None}
        return Results(
            **manifest.shown_fields(),
            sent=manifest.sent,
            complete=not counts.failed and not counts.pending,
            is_stale=manifest.is_stale,
            observed=manifest.observed,
            counts=counts,
            questions={part: Counts(**found) for part, found in self._questions.items()},
            usage=self._usage.total(),
            metrics=metrics,
            unknown={name: self._tallies.why_unknown(name) for name in metrics if name not in known},
            baselines={name: best for name, best in self._baselines.best(metrics).items() if name in known},
            panel=self._panel.result(),
            notes=self._caveats.written(counts, self._tallies),
            slices=self._tallies.slices(),
        )


async def write_scores(items: Iterable[Item], run: RunContext, folder: Path) -> tuple[Results, list[Item]]:
    """Write the results and the rows. Return the results, and the items that still lack a response."""
    summary, unfinished, kept, older = Summary(run.manifest), [], [], 0
    with write_errors(folder):
        with replacing(folder / ITEMS_FILE) as scratch, scratch.open("wb") as rows:
            async for runner, outcome in run.evaluated(items):
                summary.add(outcome, runner.consulted)
                rows.write(f"{outcome.to_row()}\n".encode())
                older += runner.took_older_reply
                if outcome.status in MISSING:
                    unfinished.append(runner.item)
                if outcome.status in MISSING or outcome.id in run.calls:
                    kept.append(runner.item)
        results = _with_older(summary.results(), older) if older else summary.results()
        write_text(folder / RESULTS_FILE, results.model_dump_json(indent=1) + "\n")
    return results, run.with_their_calls(unfinished, kept)


def _with_older(results: Results, count: int) -> Results:
    """Mark a run as stale: the user asked afresh, so the model may have changed since these items."""
    warning = f"Items whose replies are from before the last --fresh: {count:,}. --fresh asks them again."
    warnings = [*results.notes.get(WARNING, ()), warning]
    return results.replace(is_stale=True, notes={**results.notes, WARNING: warnings})


def remove_scores(folder: Path) -> None:
    """Delete scores that no longer describe the store, from which they can be written again."""
    for name in (RESULTS_FILE, ITEMS_FILE):
        (folder / name).unlink(missing_ok=True)
