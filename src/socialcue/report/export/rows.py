"""Rows for a spreadsheet: one for each item, or one for each metric and slice."""

from collections.abc import Iterator

from socialcue.axes import METRICS
from socialcue.core.outcomes import Outcome
from socialcue.core.results import WARNING
from socialcue.report.runs import NamedRun
from socialcue.report.standings import Standings

_FIELDS = ("id", "axis", "status", "recording", "gold", "choice", "offset_s", "entry", "score", "entry_score")


def item_row(run: NamedRun, outcome: Outcome) -> dict[str, object]:
    fields = (*_FIELDS, *(field for field in outcome.fields_always_shown if field != "steps"))
    row: dict[str, object] = {"model": run.name} | {field: getattr(outcome, field, None) for field in fields}
    return row | outcome.cells() | {f"tag:{tag}": value for tag, value in outcome.tags.items()}


def score_rows(standings: Standings, run: NamedRun) -> Iterator[dict[str, object]]:
    results = run.results
    slices = (
        (tag, value, found) for tag, values in results.slices.items() for value, found in values.items()
    )
    for tag, value, metrics in (("", "", results.metrics), *slices):
        for metric, found in metrics.items():
            baseline = None if tag else standings.baseline(METRICS[metric], run)
            reason = None if tag else results.unknown.get(metric)
            yield {
                "model": run.name,
                "tag": tag,
                "slice": value,
                "metric": metric,
                **found.model_dump(),
                "baseline": baseline.value if baseline else None,
                "note": reason or "",
                "warning": " ".join(results.notes.get(WARNING, ())),
                "signature": results.signature,
            }
