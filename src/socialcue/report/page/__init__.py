"""The failure map: one HTML file that opens offline and can be mailed."""

from collections import Counter
from collections.abc import Sequence
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined, Template

from socialcue.axes import AXES, METRICS
from socialcue.core.blocking import run_blocking
from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.paths import typed_path
from socialcue.core.results import WARNING
from socialcue.files.tables import write_table
from socialcue.report import wording
from socialcue.report.output import check_result_path, write_result
from socialcue.report.page import figures
from socialcue.report.page.axes import section_of
from socialcue.report.page.clips import MOVED, EmbeddedClips
from socialcue.report.page.conversations import MOST_SHOWN, conversations_of, scores_by_turn
from socialcue.report.page.failures import (
    ListedFailure,
    RankedCall,
    describe,
    faultless_calls,
    pack,
    ranked_calls,
    worst_first,
)
from socialcue.report.page.figures import rank_correlations, spoke
from socialcue.report.page.in_words import findings, headline_rows
from socialcue.report.page.privacy import PrivateRun, private_runs
from socialcue.report.page.weak_spots import scores_by_tag, twin_factors, weakest_slices
from socialcue.report.paper import paper_tables
from socialcue.report.people import people
from socialcue.report.runs import NamedRun, Runs, having, naturally, open_runs, unlike, warnings_of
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
    and dialogue, and writes the key to its aliases beside it, as NAME.key.csv.
    """
    opened = list({run.folder.resolve(): run for run in open_runs(runs)}.values())
    path = typed_path(out)
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not an HTML file's name. Give one such as: --out report.html")
    if not clip_budget_mb >= 0:
        raise InputError(f"The clip budget must be 0 MB or more, not {clip_budget_mb:g}.")
    check_result_path(path)
    if private:
        check_result_path(key_path(path))
        opened, key = private_runs(opened)
    write_result(path, render_page(Standings(opened), clip_budget_mb))
    if private:
        write_table(key_path(path), key)
    return path


_MOST_LISTED, _MOST_FAULTLESS, _MOST_OPENED = 20_000, 500, 6
_FOR_EXHIBITS = 0.4
"""The most of the budget that the axes' own sections can take from the failures."""
_HELPERS = (
    findings,
    having,
    headline_rows,
    section_of,
    spoke,
    twin_factors,
    weakest_slices,
)


def key_path(report: Path) -> Path:
    return report.with_suffix(".key.csv")


def render_page(standings: Standings, clip_budget_mb: float) -> str:
    private = any(isinstance(run, PrivateRun) for run in standings.runs)
    if not (runs := _in_order(standings.scored)):
        raise InputError("A report needs at least one run with answers. Name the folder of a model's run.")
    failures, notes = worst_first(runs, section_of), {run.name: _notes(run) for run in runs}
    faultless, calls = faultless_calls(runs, failures, section_of), ranked_calls(failures)
    failed_items = {(each.run.name, each.axis, each.item.id) for each in failures}
    shown = EmbeddedClips(clip_budget_mb * _FOR_EXHIBITS)
    makers = {name: make for name in AXES if (make := section_of(name).exhibits) and not private}
    exhibits = {name: run_blocking(make(runs, shown)) for name, make in makers.items()}
    talks = {run: conversations_of(run) for run in runs}
    played = [] if private else [talk for own in talks.values() for talk in own[:MOST_SHOWN]]
    # The first conversation is open on the page, so it must not wait for what the failures leave.
    first = run_blocking(shown.of_conversations(played[:1]))
    sounds = {talk: sound for talk, sound in first.items() if sound.startswith("data:")}
    clips = EmbeddedClips(clip_budget_mb - sum(map(len, shown.urls)) / 1e6)
    cases = _packed(failures[:_MOST_LISTED], faultless[:_MOST_FAULTLESS], calls, private, clips)
    sounds |= run_blocking(clips.of_conversations(played[len(sounds) :]))
    return _template().render(
        exhibits=exhibits,
        version=version("socialcue"),
        runs=runs,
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
        calls=calls,
        most_opened=_MOST_OPENED,
        faultless_count=len(faultless),
        most_faultless=_MOST_FAULTLESS,
        cases=cases,
        conversations=talks,
        most_conversations=MOST_SHOWN,
        sounds=sounds,
        scores_by_turn=scores_by_turn,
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
    calls: Sequence[RankedCall],
    private: bool,
    clips: EmbeddedClips,
) -> dict[str, Any]:
    """Pack the cases and their clips for the page's script. Failures have the first claim on the budget."""
    cases = [*failures, *faultless]
    rows = [describe(case, private) for case in cases]
    if not private:
        # The page first points to the very worst failures, and then to all those of the worst calls.
        ranks = {(call.run, call.name): rank for rank, call in enumerate(calls)}
        claims = [ranks.get((case.run.name, case.recorded_call or ""), len(calls)) for case in cases]
        order = sorted(range(len(cases)), key=lambda row: -1 if row < _MOST_OPENED else claims[row])
        for row, clip in zip(order, run_blocking(clips.place([cases[row] for row in order])), strict=True):
            rows[row]["clip"] = clip
        if moved := sum(row["clip"] == MOVED for row in rows):
            log.warning("Clips that are left out, since their recordings have moved or changed: %d.", moved)
    return pack(rows) | {"clips": [*clips.urls], "failureCount": len(failures)}


def _in_order(runs: Sequence[NamedRun]) -> list[NamedRun]:
    """Put the baselines last, and the settings of a varied agent in the order of their values."""
    agents = [run.record.manifest.name if run.record.manifest.varied else run.name for run in runs]

    def place(run: NamedRun) -> tuple[object, ...]:
        _, value = run.record.manifest.varied or ("", "")
        return run.is_baseline, agents.index(agents[runs.index(run)]), naturally(value)

    return sorted(runs, key=place)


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
