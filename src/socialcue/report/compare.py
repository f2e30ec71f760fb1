"""Is a difference between runs real? Each run against the first, and the verdict on them all."""

from collections.abc import Iterator
from math import isinf

from socialcue.axes import METRICS
from socialcue.core.errors import InputError
from socialcue.core.record import Record
from socialcue.report import wording
from socialcue.report.runs import NamedRun, Runs, are_paired, comparable, open_runs, unlike, warnings_of
from socialcue.report.standings import Standings, ranked
from socialcue.report.verdict import Conclusion, Lead, conclude, items_needed
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt


class Difference(Record):
    """One run minus the first, on the items that they share or, for observed calls, on all."""

    run: str
    """Its folder."""
    name: str
    metric: str
    value: float
    """Where one run's wait falls on an unanswered turn, that turn counts as long as the caller waited."""
    low: float | None
    high: float | None
    p: float | None
    """Holm-corrected over the pairs of runs. The interval is widened alike, so the two always agree."""
    n: int
    distinguishable: bool
    items_needed: int | None = None
    """Roughly how many such items would show a difference of this size, where these do not."""
    missing: tuple[int, int] = (0, 0)
    """The items that count as the worst for a failed or pending request, in the first run and this one."""
    left_out: tuple[int, int] = (0, 0)
    """The items that escape the metric, such as unanswered turns. The verdict counts them as the worst."""


class Comparison(Record):
    first: str
    differences: tuple[Difference, ...]
    leads: tuple[Lead, ...]
    """One for each axis. The conclusion has one for each headline metric."""
    conclusion: Conclusion
    chosen: tuple[str, ...]
    """The names of the runs that the conclusion recommends for anything."""
    warnings: tuple[str, ...]


def compare(runs: Runs) -> Comparison:
    """Set each run against the first, and say which model to choose."""
    return comparison_of(Standings(open_runs(runs)))


def comparison_of(standings: Standings) -> Comparison:
    if len(standings.runs) < 2:
        raise InputError("A comparison needs at least two runs.")
    first, *others = standings.runs
    warnings = [*warnings_of(standings.runs), *unlike(standings.runs)]
    for run in others:
        shared = len(comparable(first, run)[0])
        if are_paired(first, run) and shared < max(len(first.outcomes_by_key), len(run.outcomes_by_key)):
            warnings.append(
                f"{run.name} is compared on the {shared:,} items that it shares with {first.name}."
            )
    warnings += [
        f"{run.name} is incomplete. {wording.MISSING_CALLS}"
        for run in standings.runs
        if not run.results.complete
    ]
    conclusion = conclude(standings)
    leads: dict[str, Lead] = {}
    # That every agent answers says least about its axis, so that row comes last.
    for lead in sorted(
        conclusion.leads, key=lambda each: each.metric == "when.no_response" and bool(each.tied)
    ):
        if len(ranked(METRICS[lead.metric], standings.models)) > 1:
            leads.setdefault(lead.axis, lead)
    return Comparison(
        first=first.name,
        differences=tuple(each for metric in METRICS.values() for each in _differences(standings, metric)),
        leads=tuple(leads.values()),
        conclusion=conclusion,
        chosen=conclusion.chosen,
        warnings=tuple(warnings),
    )


def _differences(standings: Standings, metric: Metric) -> Iterator[Difference]:
    first, *others = standings.runs
    for run in others:
        if contrast := standings.contrast(metric, first, run):
            yield Difference(
                run=str(run.folder),
                name=run.name,
                metric=metric.name,
                value=_wait_s(metric, run) - _wait_s(metric, first)
                if isinf(contrast.value)
                else contrast.value,
                low=contrast.low,
                high=contrast.high,
                p=contrast.p,
                n=contrast.n,
                distinguishable=contrast.is_significant,
                items_needed=items_needed(contrast),
                missing=_missing(metric, first, run),
                left_out=(first.escapes(metric).total(), run.escapes(metric).total()),
            )


def _wait_s(metric: Metric, run: NamedRun) -> float:
    found = run.results[metric.name].value
    return run.record.manifest.settings.turn_rules.no_response_s if found is None else found


def _missing(metric: Metric, first: NamedRun, second: NamedRun) -> tuple[int, int]:
    if first.results.complete and second.results.complete:
        return 0, 0
    one, other = comparable(first, second)
    return count_in_doubt(metric, one), count_in_doubt(metric, other)
