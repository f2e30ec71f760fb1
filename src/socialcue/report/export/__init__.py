"""Results for other tools, and for a paper."""

from collections.abc import Iterator
from pathlib import Path
from typing import Literal, get_args

from socialcue.axes import METRICS
from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.outcomes import Outcome
from socialcue.core.paths import typed_path, write_text
from socialcue.core.results import WARNING
from socialcue.files.tables import write_table
from socialcue.report import wording
from socialcue.report.export import latex
from socialcue.report.export.citations import bibtex
from socialcue.report.export.evalai import write_evalai
from socialcue.report.export.markdown import markdown
from socialcue.report.export.method import method
from socialcue.report.export.overview import overview_of
from socialcue.report.output import check_result_path
from socialcue.report.runs import NamedRun, Runs, open_runs, unlike, warnings_of
from socialcue.report.standings import Standings
from socialcue.suites.socialomni.published import Version

Format = Literal["csv", "scores", "markdown", "latex", "method", "bibtex", "evalai"]

_BY_SUFFIX: dict[str, Format] = {
    ".csv": "csv",
    ".xlsx": "csv",
    ".md": "markdown",
    ".tex": "latex",
    ".bib": "bibtex",
    ".pkl": "evalai",
}


def export(
    runs: Runs,
    out: str | Path,
    format: Format | None = None,
    *,
    intervals: bool = False,
    published: bool | Version = False,
    standalone: bool = False,
) -> Path:
    """Write items ("csv"), metrics ("scores", "markdown", "latex"), how they were got ("method"), what to
    cite ("bibtex") or a submission ("evalai").

    `intervals` and `published` add to a table, and `standalone` makes "latex" a whole document.
    `published` adds SocialOmni's leaderboard, or as "v3" or "v1" the rows of that version of its paper.
    """
    opened = open_runs(runs)
    path = typed_path(out)
    check_result_path(path)
    format = format or _BY_SUFFIX.get(path.suffix.lower())
    if format not in get_args(Format):
        formats = wording.listed(get_args(Format), "or")
        raise InputError(f"The name {path} does not say what to write. Give --format {formats}.")
    if (intervals or published) and format not in ("latex", "markdown"):
        raise InputError("--intervals and --published go with --format latex or markdown.")
    if standalone and format != "latex":
        raise InputError("--standalone goes with --format latex.")
    if format == "evalai" and len(opened) > 1:
        raise InputError("An EvalAI submission is of one run.")
    for run in opened:
        if not run.results.complete:
            log.warning(f"{run.name} is incomplete. {wording.counted(run.results.counts)}.")
    for warning in (*warnings_of(opened), *(unlike(opened) if format == "latex" else ())):
        log.warning(warning)

    standings = Standings(opened)
    version: Version | None = "leaderboard" if published is True else published or None
    match format:
        case "csv":
            write_table(path, [item_row(run, outcome) for run in opened for outcome in run.outcomes()])
        case "scores":
            write_table(path, [row for run in opened for row in score_rows(standings, run)])
        case "markdown":
            write_text(path, "\n".join(markdown(overview_of(standings, intervals, version))))
        case "latex":
            table = latex.table(overview_of(standings, intervals, version), path.stem)
            if latex.OTHER_SCRIPT in table:
                log.warning(
                    "pdflatex cannot set some letters of a name. Change it with: socialcue score --name"
                )
            write_text(path, latex.document(table) if standalone else table)
        case "method" if path.suffix.lower() == ".tex":
            write_text(path, method(standings, latex.escaped, latex.cited))
        case "method":
            write_text(path, f"{method(standings)}\n{bibtex(opened)}")
        case "bibtex":
            write_text(path, bibtex(opened))
        case "evalai":
            write_evalai(opened[0], path)
    return path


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
