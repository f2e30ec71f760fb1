"""The failure map: one HTML file that opens offline and can be mailed."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from socialcue.axes import AXES, METRICS
from socialcue.core.blocking import run_blocking
from socialcue.core.errors import InputError
from socialcue.core.results import WARNING
from socialcue.report import wording
from socialcue.report.output import write_result
from socialcue.report.page import figures
from socialcue.report.page.axes import section_of
from socialcue.report.page.clips import EmbeddedClips
from socialcue.report.page.failures import (
    ListedFailure,
    describe,
    faultless_calls,
    pack,
    ranked_calls,
    worst_first,
)
from socialcue.report.page.figures import rank_correlations, spoke
from socialcue.report.page.in_words import axis_in_words, trails_the_timer
from socialcue.report.page.privacy import private_runs
from socialcue.report.page.weak_spots import scores_by_tag, twin_factors, weakest_slices
from socialcue.report.paper import paper_tables
from socialcue.report.people import people
from socialcue.report.runs import NamedRun, Runs, having, open_runs, unlike, warnings_of
from socialcue.report.standings import Standings
from socialcue.report.verdict import conclude
from socialcue.runs.raters import is_person

CLIP_BUDGET_MB = 10.0


def write_report(
    runs: Runs,
    out: str | Path,
    *,
    private: bool = False,
    clip_budget_mb: float = CLIP_BUDGET_MB,
) -> Path:
    """Write the failure map of some runs, and return its path.

    Clips of the worst failures add at most `clip_budget_mb` to the file. `private` leaves out all media
    and dialogue.
    """
    opened = list({run.folder.resolve(): run for run in open_runs(runs)}.values())
    path = Path(out).expanduser()
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not an HTML file's name. Give one such as: --out report.html")
    if not clip_budget_mb >= 0:
        raise InputError(f"The clip budget must be 0 MB or more, not {clip_budget_mb:g}.")
    write_result(path, render_page(Standings(opened), private, clip_budget_mb))
    return path


_MOST_LISTED, _MOST_FAULTLESS = 20_000, 500
_HELPERS = (axis_in_words, having, section_of, spoke, trails_the_timer, twin_factors, weakest_slices)


class LinkedReport(NamedTuple):
    """The report of runs on another suite, whose choice this one repeats."""

    title: str
    choice: str | None
    url: str


def render_page(
    standings: Standings, private: bool, clip_budget_mb: float, linked: LinkedReport | None = None
) -> str:
    standings = Standings(private_runs(standings.runs)) if private else standings
    if not (runs := sorted(standings.scored, key=lambda run: run.is_baseline)):
        raise InputError("A report needs at least one run with answers. Name the folder of a model's run.")
    failures, notes = worst_first(runs, section_of), {run.name: _notes(run) for run in runs}
    faultless = faultless_calls(runs, failures, section_of)
    failed_items = {(each.run.name, each.axis, each.item.id) for each in failures}
    return _template().render(
        version=version("socialcue"),
        runs=runs,
        linked=linked,
        private=private,
        metrics=standings.headlines,
        standings=standings,
        conclusion=conclude(standings),
        unlike=unlike([run for run in runs if not is_person(run)]),
        warnings=warnings_of(runs),
        people=people(standings.runs),
        correlations=rank_correlations(runs),
        published=list(paper_tables(runs)),
        notes=notes,
        common_notes=[note for note in notes[runs[0].name] if all(note in own for own in notes.values())],
        failure_counts=Counter((each.run.name, each.axis) for each in failures),
        failed_items=Counter((name, axis) for name, axis, _ in failed_items),
        unlisted=max(len(failures) - _MOST_LISTED, 0),
        telling_count=sum(not each.tells_nothing for each in failures),
        calls=ranked_calls(failures),
        faultless_count=len(faultless),
        most_faultless=_MOST_FAULTLESS,
        cases=_packed(failures[:_MOST_LISTED], faultless[:_MOST_FAULTLESS], private, clip_budget_mb),
    )


@cache
def _template() -> Template:
    templates = environment("page")
    templates.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    templates.filters |= {
        "sentence": lambda text: text[:1].upper() + text[1:],
        "number": wording.number,
        "interval": wording.interval,
        "thousands": "{:,}".format,
        "scores_by_tag": scores_by_tag,
    }
    templates.globals |= {"AXES": AXES, "METRICS": METRICS, "figures": figures, "wording": wording}
    templates.globals |= {helper.__name__: helper for helper in _HELPERS}
    return templates.get_template("report.html")


def _packed(
    failures: Sequence[ListedFailure],
    faultless: Sequence[ListedFailure],
    private: bool,
    clip_budget_mb: float,
) -> dict[str, Any]:
    """Pack the cases and their clips for the page's script. Failures have the first claim on the budget."""
    cases, clips = [*failures, *faultless], EmbeddedClips(clip_budget_mb)
    rows = [describe(case, private) for case in cases]
    if not private:
        for row, clip in zip(rows, run_blocking(clips.place(cases)), strict=True):
            row["clip"] = clip
    return pack(rows) | {"clips": clips.urls, "failureCount": len(failures)}


def _notes(run: NamedRun) -> list[tuple[str, str]]:
    return [
        (subject, note)
        for subject, found in run.results.notes.items()
        for note in found
        if subject != WARNING
    ]


def environment(*packages: str) -> Environment:
    """Load the templates of these packages of `report`. Values are escaped, so users' text stays text."""
    loader = ChoiceLoader([PackageLoader(f"socialcue.report.{package}") for package in packages])
    return Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
