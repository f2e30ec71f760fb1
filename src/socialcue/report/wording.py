"""How numbers and names are written, wherever they are shown."""

from collections.abc import Iterable, Mapping, Sequence
from math import isinf

from socialcue.axes import AXES, METRICS
from socialcue.axes.base import Axis
from socialcue.core.results import WARNING, Counts, Estimate, Results
from socialcue.core.settings import IMPORTED
from socialcue.stats.metric import Metric, mean

UNKNOWN = "–"
MISSING_CALLS = (
    "A failed or pending request or call counts as the worst answer where higher is better. "
    "Other scores that rest on it, or on a missing verdict, are unknown."
)
BASELINE = "The baseline is the best score of a trivial answer, such as always yes, or of a baseline model."
UNPAIRED = (
    "Observed calls share no item with another run, so the tests are unpaired, with each call as one unit."
)
JUDGE_SCALE = mean("score", "a score on the judges' scale", lambda outcome: outcome.score)


def number(value: float | None, metric: Metric, signed: bool = False) -> str:
    if value is None:
        return UNKNOWN
    if isinf(value):
        return ("+" * signed if value > 0 else "-") + "∞"
    # The same total, summed in another order, must not round the other way.
    rounded = round(round(value, 9), metric.decimals) + 0.0
    return f"{rounded:{'+' if signed else ''}.{metric.decimals}f}"


def interval(found: Estimate, metric: Metric, joint: str = " to ") -> str:
    """Write an interval. A quantile's has no upper end where that falls on a turn with no answer."""
    if found.low is None:
        return ""
    return number(found.low, metric) + joint + ("∞" if found.high is None else number(found.high, metric))


def difference_interval(low: float | None, high: float | None, metric: Metric) -> str:
    """Write a difference's interval, with more digits where it only just excludes 0."""
    if low is None or high is None:
        return ""
    excludes_zero = low * high > 0
    return " to ".join(
        f"{end:+.1g}"
        if excludes_zero and not round(end, metric.decimals)
        else number(end, metric, signed=True)
        for end in (low, high)
    )


def listed(words: Iterable[str], conjunction: str = "and") -> str:
    *first, last = list(words) or [""]
    return f"{', '.join(first)} {conjunction} {last}" if first else last


def escaped(counts: Mapping[str, int], whom: str = "it") -> str:
    """Name the items that a strict score counts as the worst. The text is empty if there are none."""
    named = listed(f"{name} ({count:,})" for name, count in counts.items())
    return named and f"with {named} counted against {whom}"


def p_value(p: float | None) -> str:
    if p is None:
        return UNKNOWN
    return "<0.001" if p < 0.001 else "<0.050" if 0.0495 <= p < 0.05 else f"{p:.3f}"


def why_incomplete(metric: Metric, results: Results) -> str | None:
    """Give the reason for a null that only failed or pending requests cause."""
    reason = results.unknown.get(metric.name)
    return None if results.complete or reason == metric.unknown else reason


def why_unknown(metric: Metric, results: Results) -> str:
    count = results[metric.name].n if metric.name in results.metrics else 0
    return f"unknown: {results.unknown.get(metric.name, 'this run did not ask those items')} (n={count})"


def skills(axis: str) -> dict[str, str]:
    """Give the skill that each of an axis's headline metrics measures, by the metric's name."""
    calling, groups = AXES[axis].calling, AXES[axis].presentation.headlines
    return {
        name: skill
        for group in (calling and calling.headlines, *groups)
        if group
        for name, skill in group.items()
    }


def leads_first(axis: Axis, metrics: Sequence[Metric]) -> list[Metric]:
    """Put the metrics that lead an axis's result before the others, if the first of them is there."""
    by_name, leads = {metric.name: metric for metric in metrics}, axis.presentation.leads
    first = [by_name.pop(name) for name in leads if name in by_name] if by_name.keys() & leads[:1] else []
    return [*first, *by_name.values()]


def why_unscored(axis: Axis, results: Results) -> str:
    """Give the reason that none of an axis's headlines has a value."""
    reasons = (why_incomplete(METRICS[name], results) for name in skills(axis.name))
    return next(filter(None, reasons), results.unknown[next(iter(skills(axis.name)))])


def is_shown(metric: Metric, results: Results) -> bool:
    found = results.metrics.get(metric.name)
    return found is not None and (found.value is not None or bool(why_incomplete(metric, results)))


def judge_name(judge: str) -> str:
    return judge.removeprefix(IMPORTED)


def counted(counts: Counts) -> str:
    always = [f"{getattr(counts, name):,} {name}" for name in ("answered", "unread", "failed")]
    rare = ("pending", "truncated", "refused", "blocked")
    seen = [f"{getattr(counts, name):,} {name}" for name in rare if getattr(counts, name)]
    return f"{counts.planned:,} item{'s' * (counts.planned != 1)}: {', '.join(always + seen)}"


def unavailable(counts: Counts) -> str:
    total = counts.planned + counts.unavailable
    return f"The media was unavailable for {counts.unavailable:,} of {total:,} items, which no score counts."


def note(subject: str, text: str) -> str:
    if subject == WARNING:
        return f"Warning: {text}"
    return f"Note{'' if subject == 'all' else f' on {subject}'}: {text}"
