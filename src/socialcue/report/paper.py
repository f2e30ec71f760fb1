"""Runs on the whole SocialOmni benchmark, set beside its leaderboard and the figures of its paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import mode

from socialcue.axes import METRICS
from socialcue.core.protocol import judge_key
from socialcue.report import wording
from socialcue.report.runs import NamedRun
from socialcue.stats.metric import Metric
from socialcue.suites.socialomni.published import CAUSES, SOURCES, Published, Version, beside

_IN_THE_PAPER = (
    *("who.accuracy", "when.accuracy", "when.macro_f1", "when.early", "when.late"),
    *("how.q_ens", "how.coverage", "how.joint", "how.q_entry"),
)
_ON_THE_LEADERBOARD = (
    *("who.accuracy", "who.accuracy_strict", "when.accuracy", "when.accuracy_strict"),
    *("how.q_gold", "how.q_ens_strict", "how.coverage_strict", "how.joint_strict"),
)
_OTHER_READER = (
    "Published figures come from the authors' prompts and reply reader, so they are comparable with a run, "
    "not identical. A model that heard no sound is no measure of one that does."
)
_TWO_READINGS = (
    "Each published figure stands in the column of its own reading: strict for the leaderboard, which "
    "takes only a bare label, and lenient for the rows that it carries over from the paper's v3."
)


@dataclass(frozen=True)
class PaperRow:
    name: str
    sent: str
    figures: Mapping[str, float | None]
    run: NamedRun | None = None
    """None for a published model."""
    marks: Mapping[str, str] = field(default_factory=dict)
    """For each figure below chance, the mark that a note explains."""
    group: str = ""
    """Where it was published."""


@dataclass(frozen=True)
class PaperTable:
    version: Version
    metrics: list[Metric]
    rows: list[PaperRow]
    notes: list[str]

    @property
    def compared(self) -> list[Metric]:
        """The metrics on which some published model has a figure, or all if the runs stand for those."""
        published = {name for row in self.rows if not row.run for name in row.figures}
        return [metric for metric in self.metrics if metric.name in published] or self.metrics

    @property
    def usually_sent(self) -> str:
        """What most of the published models were sent."""
        return mode([row.sent for row in self.rows if not row.run] or [""])


def paper_tables(runs: Sequence[NamedRun]) -> Iterator[PaperTable]:
    """Make the leaderboard's table, then one for each version of the paper, where some run compares."""
    found = {run: beside(run.record.manifest.suite_origin, run.results) for run in runs}
    for version in SOURCES:
        own = {run: [row for row in rows if row.version == version] for run, rows in found.items()}
        if any(own.values()):
            yield _table(version, {run: rows for run, rows in own.items() if rows})


def _table(version: Version, found: Mapping[NamedRun, Sequence[Published]]) -> PaperTable:
    shown = _ON_THE_LEADERBOARD if version == "leaderboard" else _IN_THE_PAPER
    ours, theirs = [], dict[str, tuple[Published, dict[str, float]]]()
    for run, rows in found.items():
        figures = {name: run.results[name].value for row in rows for name in row.figures if name in shown}
        own = next((row for row in rows if _is_import_of(row, run)), None)
        # Other files can bear a published model's name, and score above chance.
        own_marks = {
            name: mark
            for name, mark in (own.marks.items() if own else ())
            if own and (figures.get(name) or 0) < own.figures.get(name, 0) + 1
        }
        ours.append(PaperRow(run.name, "; ".join(run.results.sent), figures, run, own_marks))
        for row in rows:
            theirs.setdefault(row.model, (row, {}))[1].update(row.figures)
    metrics = [METRICS[name] for name in shown if any(name in row.figures for row in ours)]
    judged = [run for run in found if any(metric.is_judged and run.score(metric.name) for metric in metrics)]
    imported = {row.model for run, rows in found.items() for row in rows if _is_import_of(row, run)}
    published = [
        _published_row(row, figures, metrics, all(_has_judges_of(row, run) for run in judged))
        for row, figures in theirs.values()
        if row.model not in imported
    ]
    published = [row for row in published if row.figures]
    marks = {mark for row in (*ours, *published) for mark in row.marks.values()}
    notes = [
        f"{SOURCES[version]}.",
        _TWO_READINGS if version == "leaderboard" else _OTHER_READER,
        *_on_what_differs(next(iter(theirs.values()))[0], list(found), judged),
        *(f"{mark} {cause}" for mark, cause in CAUSES.items() if mark in marks),
    ]
    return PaperTable(version, metrics, [*ours, *published], notes)


def _is_import_of(row: Published, run: NamedRun) -> bool:
    """Tell whether a run holds a row's own replies. It then stands for the row, under both readings."""
    manifest = run.record.manifest
    return bool(row.folder and manifest.imported and manifest.protocol and manifest.name == row.model)


def _published_row(
    row: Published, figures: Mapping[str, float], metrics: Sequence[Metric], has_same_judges: bool
) -> PaperRow:
    names = [
        each.name for each in metrics if each.name in figures and (has_same_judges or not each.is_judged)
    ]
    if row.version == "leaderboard":
        title, group = row.model, "On the leaderboard" + ", from v3" * (not row.folder)
    else:
        title, group = f"{row.model} ({row.version})", f"Published in {row.version}"
    marks = {name: mark for name, mark in row.marks.items() if name in names}
    return PaperRow(title, row.sent, {name: figures[name] for name in names}, None, marks, group)


def _has_judges_of(row: Published, run: NamedRun) -> bool:
    """Tell whether a run's replies were scored by a row's judges and, on the leaderboard, in their way."""
    manifest, judges = run.record.manifest, frozenset(map(judge_key, row.judges))
    settings = manifest.settings
    if settings.judge_params or settings.rubric or settings.judge_context != "before":
        return False
    # The paper's own rubric was never released, so there its judges' names must do.
    return judges == (manifest.authors_panel if row.folder else frozenset(map(judge_key, settings.panel)))


def _on_what_differs(row: Published, runs: Sequence[NamedRun], judged: Sequence[NamedRun]) -> Iterator[str]:
    """Say how the runs fall short of the way in which the table's first published row was made."""
    if others := [run.name for run in judged if not _has_judges_of(row, run)]:
        judges = (
            wording.listed(name.rpartition(":")[2] for name in row.judges) or "judges that we do not know"
        )
        yield (
            f"The published reply scores are left out, since {wording.listed(others)} had other judges or "
            f"another rubric. They were given by {judges}."
        )
    if row.folder and (unlike := [run.name for run in runs if not _follows_protocol(run)]):
        yield f"Not known to have had the authors' prompts, cuts and sampling: {wording.listed(unlike)}."


def _follows_protocol(run: NamedRun) -> bool:
    manifest = run.record.manifest
    if manifest.imported or manifest.protocol is None:
        return manifest.protocol is not None
    settings = manifest.settings
    given = (settings.who_clip, settings.quality, settings.system, settings.with_transcript)
    has_prompts = {"who", "when", "how"} <= manifest.authors_prompts.keys()
    return (
        has_prompts
        and given == ("to-span", "source", None, None)
        and settings.params.get("temperature") == 0.3
    )
