"""A model's summary: a row for each headline score, and the findings that the intervals support."""

from collections.abc import Container, Iterator
from typing import NamedTuple

from socialcue.axes import AXES, METRICS
from socialcue.core.results import Baseline, Estimate
from socialcue.report import wording
from socialcue.report.page.section import Section
from socialcue.report.page.weak_spots import weak_slices
from socialcue.report.runs import NamedRun
from socialcue.report.standings import Side, Standings
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt


class Headline(NamedTuple):
    """A row of a run's summary."""

    metric: Metric
    found: Estimate
    words: tuple[str, str, str]
    """What the score means, as the words before it, the score and the words after it."""
    baseline: Baseline | None
    side: Side
    weakest: str


def headline_rows(standings: Standings, run: NamedRun, axis: str, section: Section) -> Iterator[Headline]:
    for metric in wording.leads_first(AXES[axis], [*run.headlines(axis), *section.more_rows(run)]):
        found = run.results[metric.name]
        sentence = metric.sentence or f"{metric.label[:1].upper()}{metric.label[1:]}: {{}}"
        before, _, after = sentence.partition("{}")
        yield Headline(
            metric,
            found,
            (before, figure(found, metric), after),
            baseline=None
            if run.is_baseline or metric not in run.headlines(axis)
            else standings.baseline_to_beat(metric, run),
            side=standings.side_of_baseline(metric, run),
            weakest=weakest_slice(run, metric.name, section.explained_tags),
        )


def findings(run: NamedRun, axis: str, section: Section) -> Iterator[str]:
    """Say what a run's rows on an axis do not show, or why it has none."""
    if not (headlines := run.headlines(axis)):
        yield f"No score: {wording.why_unscored(AXES[axis], run.results)}."
        return
    if missing := count_in_doubt(headlines[0], run.planned):
        total = run.results[headlines[0].name].n
        yield f"Failed or pending requests or calls count against it on {missing:,} of {total:,}."
    yield from section.sentences(run)
    if (unread := run.score(f"{axis}.unread")) and (unread.value or 0) >= 5:
        yield f"{unread.value:.1f}% of its replies (n {unread.n:,}) chose nothing, and count as wrong."


def weakest_slice(run: NamedRun, metric: str, skipped_tags: Container[str]) -> str:
    """Name the tag on which a run is clearly weakest, in a sentence that is empty if there is none."""
    for weak in weak_slices(run, METRICS[metric]):
        if weak.is_clear and weak.tag not in skipped_tags:
            score = figure(weak.found, weak.metric)
            return f"Worst where {weak.tag} is “{weak.value}”: {score} (n {weak.found.n:,})."
    return ""


def figure(found: Estimate, metric: Metric) -> str:
    if found.value is None:
        return "no answer"
    return wording.number(found.value, metric) + "%" * (metric.kind == "rate")


def bracketed(found: Estimate, metric: Metric = wording.JUDGE_SCALE) -> str:
    return f" ({', '.join(filter(None, [wording.interval(found, metric), f'n {found.n:,}']))})"
