"""The evidence in a model's steps of reasoning, beside the reference steps."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from socialcue.axes.why.records import WhyItem, WhyOutcome
from socialcue.axes.why.scores import MATCHING_COSINE
from socialcue.core.items import Step
from socialcue.core.outcomes import Match
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import StackedBars
from socialcue.report.page.section import Section
from socialcue.report.runs import NamedRun

_EVIDENCE = ("visual", "vocal", "verbal", "external", "untagged")


def evidence_mix(runs: Sequence[NamedRun]) -> StackedBars | None:
    """Count the kinds of evidence in each run's steps. A step with several tags counts under each."""

    def tags(traces: Iterable[Sequence[Step] | None]) -> Iterator[str]:
        return (tag.title() for trace in traces for step in trace or () for tag in step.tags or ["untagged"])

    tracing = [each for each in runs if any(outcome.steps for outcome in each.planned)]
    items = {
        name: item for each in tracing for name, item in each.items_by_id.items() if isinstance(item, WhyItem)
    }
    rows = [(each.name, tags(outcome.steps for outcome in each.planned)) for each in tracing]
    tones = dict(zip(map(str.title, _EVIDENCE), ("good", "warm", "sand", "plum", "empty"), strict=True))
    return StackedBars.of(tones, [("Reference steps", tags(item.trace for item in items.values())), *rows])


def typical_trace(run: NamedRun) -> WhyOutcome | None:
    """Find the question on which the model's steps match the reference as well as they usually do."""
    matched = [outcome for outcome in run.planned_as(WhyOutcome) if outcome.alignment]
    matched.sort(key=lambda each: sum(match.cosine for match in each.alignment) / len(each.alignment))
    return matched[len(matched) // 2] if matched else None


def matched_steps(outcome: WhyOutcome, item: WhyItem) -> list[tuple[Step | None, str, Step | None]]:
    """Pair each of the model's steps with its nearest reference step, and add the reference steps left."""
    reference, steps = item.trace or (), outcome.steps or ()
    rows: list[tuple[Step | None, str, Step | None]] = [
        (step, _marked(match), reference[match.step])
        for step, match in zip(steps, outcome.alignment, strict=False)
    ]
    rows += [(step, "", None) for step in steps[len(rows) :]]
    reached = {match.step for match in outcome.alignment}
    return rows + [(None, "", step) for index, step in enumerate(reference) if index not in reached]


def failure_details(failure: ListedFailure) -> dict[str, Any]:
    assert isinstance(failure.item, WhyItem)
    assert isinstance(failure.outcome, WhyOutcome)
    rows = matched_steps(failure.outcome, failure.item)
    steps = tuple((_spelt(step), cosine, _spelt(reference)) for step, cosine, reference in rows)
    return {"steps": steps}


def _marked(match: Match) -> str:
    mark = " contradicts" if match.contradicts else " ✓" * (match.cosine > MATCHING_COSINE)
    return f"{match.cosine:.2f}{mark}"


def _spelt(step: Step | None) -> tuple[str, ...]:
    return (step.text, *step.tags) if step else ()


SECTION = Section([evidence_mix, typical_trace, matched_steps], details=failure_details)
