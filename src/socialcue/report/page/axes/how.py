"""The spread of reply scores, and how far the judges agree."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import floor
from typing import Any

from socialcue.axes import METRICS
from socialcue.axes.how.records import HowOutcome
from socialcue.core.results import Agreement
from socialcue.report import wording
from socialcue.report.page.axes import when
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import Histograms
from socialcue.report.page.section import Section, TimelineChart
from socialcue.report.runs import NamedRun


def timeline(failure: ListedFailure) -> TimelineChart | None:
    return when.timeline(failure) if failure.found.part == "live" else None


def details(failure: ListedFailure) -> dict[str, Any]:
    return when.call_details(failure) if failure.found.part == "live" else {}


def reply_scores(runs: Sequence[NamedRun]) -> Histograms | None:
    """Count each run's reply scores in nine bars: the five levels of the scale, and their midpoints."""

    def counted_score(outcome: HowOutcome) -> float | None:
        counted = METRICS["how.q_gold" if "how" in outcome.parts else "how.q_entry"].contribution(outcome)
        return counted.tally[0] if counted.cause and counted.is_known else outcome.judged_reply().score

    def eighths(run: NamedRun) -> Iterator[float]:
        scores = map(counted_score, run.planned_as(HowOutcome))
        return (12.5 * floor(score / 12.5 + 0.5) for score in scores if score is not None)

    return Histograms.of(runs, eighths, (12.5 * step for step in range(9)))


def agreements(runs: Sequence[NamedRun]) -> dict[str, list[tuple[NamedRun, Agreement]]]:
    """Gather how far each pair of judges agrees in each run."""
    found = defaultdict(list)
    for run in runs:
        for pair in run.results.panel.agreement:
            found[" and ".join(sorted(map(wording.judge_name, pair.judges)))].append((run, pair))
    return found


SECTION = Section([reply_scores, agreements], timeline=timeline, details=details)
