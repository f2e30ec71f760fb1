"""The compact table of a paper, before it is set in any format: a row for each model."""

from collections.abc import Sequence
from dataclasses import dataclass

from socialcue.axes import METRICS
from socialcue.core.errors import InputError
from socialcue.report import wording
from socialcue.report.paper import PaperTable, paper_tables
from socialcue.report.runs import NamedRun, are_paired, having
from socialcue.report.standings import Standings
from socialcue.report.verdict import lead
from socialcue.stats.metric import Metric
from socialcue.suites.socialomni.published import Version


@dataclass(frozen=True)
class Cell:
    value: str
    interval: str = ""
    leads: bool = False
    mark: str = ""
    """Points to a note on the figure."""


@dataclass(frozen=True)
class OverviewRow:
    name: str
    cells: list[Cell]


@dataclass(frozen=True)
class Overview:
    standings: Standings
    metrics: list[Metric]
    sections: dict[str, list[OverviewRow]]
    """By heading. The runs come first, and have none."""
    legend: str
    """What bold and the baseline mean."""
    sources: list[str]
    """Where the published rows are from, and how far they compare."""


def overview_of(standings: Standings, intervals: bool, published: Version | None) -> Overview:
    runs, papers = standings.runs, {each.version: each for each in paper_tables(standings.runs)}
    if published and published not in papers:
        raise InputError(
            "No published figure compares with these runs. --published needs a run on a whole level of "
            "SocialOmni, with no --limit. A run of an earlier release first needs: socialcue score RUN"
        )
    # With no published rows, a table of SocialOmni still has the columns of its paper.
    paper = papers.get(published or "v3")
    wanted = list(paper.metrics) if paper else []
    wanted += [each for each in standings.headlines if METRICS.get(f"{each.name}_strict") not in wanted]
    wanted += [each for each in METRICS.values() if each.in_overview and published != "leaderboard"]
    metrics = [each for each in METRICS.values() if each in wanted and having(runs, each.name)]
    leads = (
        found
        for metric in metrics
        if len(having(standings.models, metric.name)) > 1 and (found := lead(standings, metric))
    )
    leaders = {found.metric: found.best for found in leads if not found.tied}
    beside = paper.rows if published and paper else []
    marks, otherwise_judged = {row.run: row.marks for row in beside}, _judged_otherwise(runs, metrics)

    def cell(run: NamedRun, metric: Metric) -> Cell:
        if not (found := run.score(metric.name)) or (metric.is_judged and run in otherwise_judged):
            return Cell(wording.UNKNOWN)
        mark = marks.get(run, {}).get(metric.name, "")
        interval = wording.interval(found, metric) if intervals else ""
        # Published rows cannot be tested, but bold beside a better one would mislead.
        theirs = (row.figures[metric.name] for row in beside if not row.run and metric.name in row.figures)
        is_bold = leaders.get(metric.name) == run.name and all(
            metric.prefers((found.value or 0) - (figure or 0)) for figure in theirs
        )
        return Cell(wording.number(found.value, metric), interval, is_bold, mark)

    sections = {"": [OverviewRow(title(run), [cell(run, metric) for metric in metrics]) for run in runs]}
    legend, baselines = _legend(standings, metrics), list(map(standings.highest_baseline, metrics))
    if otherwise_judged:
        names = wording.listed(run.name for run in otherwise_judged)
        legend = f"{legend} The reply scores of {names} are left out, since other judges gave them.".strip()
    if any(baseline is not None for baseline in baselines):
        sections[""].append(OverviewRow("Baseline", list(map(Cell, map(wording.number, baselines, metrics)))))
        legend = f"{legend} {wording.BASELINE}".strip()
    if not (published and paper):
        return Overview(standings, metrics, sections, legend, [])
    return Overview(standings, metrics, sections | _published(paper, metrics), legend, paper.notes)


def title(run: NamedRun) -> str:
    return run.name + " (incomplete)" * (not run.results.complete)


def _judged_otherwise(runs: Sequence[NamedRun], metrics: Sequence[Metric]) -> list[NamedRun]:
    """List the runs whose judges are not those of the user's first run. A column needs one scale."""
    judged = [run for run in runs if any(each.is_judged and run.score(each.name) for each in metrics)]
    own_first = sorted(judged, key=lambda run: run.record.manifest.imported)
    return [run for run in judged if run.judging != own_first[0].judging]


def _published(paper: PaperTable, metrics: Sequence[Metric]) -> dict[str, list[OverviewRow]]:
    sections: dict[str, list[OverviewRow]] = {}
    for row in paper.rows:
        if not row.run and any(metric.name in row.figures for metric in metrics):
            cells = [
                Cell(
                    wording.number(row.figures.get(metric.name), metric), mark=row.marks.get(metric.name, "")
                )
                for metric in metrics
            ]
            sections.setdefault(f"{row.group}. Sent: {row.sent}", []).append(OverviewRow(row.name, cells))
    return sections


def _legend(standings: Standings, metrics: Sequence[Metric]) -> str:
    if len(standings.models) < 2:
        return ""
    test = "a paired" if are_paired(*standings.models) else "an unpaired"
    legend = (
        f"Bold marks a model that leads every other of these runs by {test} test, with Holm's correction."
    )
    unranked = (each for each in metrics if each.why_unranked)
    return " ".join(
        [legend, *(f"{each.short_name} has no leader: {each.why_unranked}." for each in unranked)]
    )
