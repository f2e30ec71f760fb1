"""Is a difference between runs real? Each run against the first, and the verdict on them all."""

from collections.abc import Iterator

from socialcue.axes import METRICS
from socialcue.core.errors import InputError
from socialcue.core.record import Record
from socialcue.report import wording
from socialcue.report.runs import NamedRun, Runs, are_paired, comparable, open_runs, unlike, warnings_of
from socialcue.report.standings import Standings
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
    low: float | None
    high: float | None
    p: float | None
    """Holm-corrected over the pairs of runs. The interval is widened alike, so the two always agree."""
    n: int
    distinguishable: bool
    items_needed: int | None = None
    """Roughly how many such items would show a difference of this size, where these do not."""
    missing: tuple[int, int] = (0, 0)
    """The items that count as the worst for a failed or pending call: in the first run, and in this one."""


class Comparison(Record):
    first: str
    differences: tuple[Difference, ...]
    leads: tuple[Lead, ...]
    """One for each axis. The conclusion has one for each headline metric."""
    conclusion: Conclusion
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
    for lead in conclusion.leads:
        leads.setdefault(lead.axis, lead)
    return Comparison(
        first=first.name,
        differences=tuple(each for metric in METRICS.values() for each in _differences(standings, metric)),
        leads=tuple(leads.values()),
        conclusion=conclusion,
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
                value=contrast.value,
                low=contrast.low,
                high=contrast.high,
                p=contrast.p,
                n=contrast.n,
                distinguishable=contrast.is_significant,
                items_needed=items_needed(contrast),
                missing=_missing(metric, first, run),
            )


def _missing(metric: Metric, first: NamedRun, second: NamedRun) -> tuple[int, int]:
    if first.results.complete and second.results.complete:
        return 0, 0
    one, other = comparable(first, second)
    return count_in_doubt(metric, one), count_in_doubt(metric, other)
