"""A few plain sentences about a model. Each comparison in them is one that the intervals support."""

from collections import Counter
from collections.abc import Callable, Iterator

from socialcue.axes import AXES, METRICS
from socialcue.core.outcomes import Outcome
from socialcue.core.results import Estimate
from socialcue.report.page.entrants import Entrant
from socialcue.report.page.faults import BOTH_WRONG, WRONG_SPEAKER, WRONG_WORDS, who_fault
from socialcue.report.page.weak_spots import weak_slices
from socialcue.stats.metric import Metric

_OPENINGS = {
    "who.accuracy": "Knows who said what on {} of questions",
    "when.accuracy": "Is right about whether to speak at {} of moments",
    "when.on_time": "Enters on time on {} of turns",
    "how.q_gold": "Its replies score {} of 100",
    "how.q_ens": "On the turns that it takes, its replies score {} of 100",
    "how.q_entry": "At its own entry, its replies score {} of 100",
    "why.accuracy": "Infers correctly on {} of questions",
    "why.similarity_trace": "Its evidence has a cosine of {} with the reference steps",
    "why.quote_support": "Of the words that it quotes as evidence, {}% are in the clip",
}
_WHO_ERRORS = {
    WRONG_SPEAKER: "have the right words but the wrong speaker",
    WRONG_WORDS: "have the right speaker but the wrong words",
    BOTH_WRONG: "get both the speaker and the words wrong",
}


def findings(entrant: Entrant) -> dict[str, list[str]]:
    """By axis, for those that the run asked."""
    details: dict[str, Callable[[Entrant], Iterator[str]]] = {"who": _on_who, "when": _on_when}
    return {
        axis: [
            _opening(entrant, axis),
            *(details[axis](entrant) if axis in details else ()),
            *_on_unread(entrant, axis),
        ]
        for axis in entrant.record.manifest.axes
    }


def _opening(entrant: Entrant, axis: str) -> str:
    results, metric = entrant.results, entrant.headline(axis)
    if metric is None:
        return f"No score: {results.unknown[AXES[axis].headlines[0]]}."
    found, baseline = results[metric.name], results.baselines.get(metric.name)
    opening = _OPENINGS.get(metric.name, metric.label.capitalize() + ": {}")
    text = opening.format(_figure(found.value, metric)) + _range(found, metric)
    if entrant.is_proxy(metric):
        text += " on a proxy, similarity to the real reply"
    if baseline and found.low is not None and found.high is not None:
        side = "above" if found.low > baseline.value else "below" if found.high < baseline.value else None
        trivial = f"the {_figure(baseline.value, metric)} of {baseline.name}"
        text += f", {side or 'not distinguishable from'} {trivial}"
    return f"{text}.{_where(entrant, metric.name, 'Weakest')}"


def _on_who(entrant: Entrant) -> Iterator[str]:
    errors = Counter(who_fault(each) for each in entrant.outcomes if "who" in each.parts)
    commonest = max(_WHO_ERRORS, key=lambda kind: errors[kind])

    def is_commonest(outcome: Outcome) -> bool | None:
        kind = who_fault(outcome) if "who" in outcome.parts else None
        return None if kind is None else kind == commonest

    if (entrant.share(is_commonest).low or 0) > 50:
        yield f"Most of its wrong answers {_WHO_ERRORS[commonest]}."
    gap = entrant.score("who.consistency_gap")
    if gap and (gap.low or 0) > 0 and gap.low != gap.high:
        yield f"It loses {gap.value:.0f} points{_range(gap)} when the speaker is off screen."


def _on_when(entrant: Entrant) -> Iterator[str]:
    early, late = entrant.score("when.early"), entrant.score("when.late")
    if early and late:
        yield (
            f"Enters early on {early.value:.0f}% of turns{_range(early)}, "
            f"and late or never on {late.value:.0f}%{_range(late)}."
            f"{_where(entrant, 'when.early', 'Early most often')}"
            f"{_where(entrant, 'when.late', 'Late most often')}"
        )
    if (false := entrant.score("when.false_entry")) and false.value:
        yield (
            f"Speaks at {false.value:.0f}% of the moments when it should wait{_range(false)}."
            f"{_where(entrant, 'when.false_entry', 'Most often')}"
        )


def _on_unread(entrant: Entrant, axis: str) -> Iterator[str]:
    name = f"{axis}.unread"
    if (unread := entrant.score(name)) and (unread.value or 0) >= 5:
        yield f"{unread.value:.0f}% of its replies chose nothing, and count as wrong."


def _where(entrant: Entrant, metric: str, lead: str) -> str:
    clear = [each for each in weak_slices(entrant, METRICS[metric]) if each.is_clear]
    # The gap between on screen and off screen has a sentence of its own.
    found = next((each for each in clear if (metric, each.tag) != ("who.accuracy", "consistency")), None)
    if found is None:
        return ""
    return f" {lead} where {found.tag} is “{found.value}”: {_figure(found.found.value, found.metric)}."


def _figure(value: float | None, metric: Metric) -> str:
    return f"{value:.{_decimals(metric)}f}{'%' if metric.kind == 'rate' else ''}"


def _range(found: Estimate, metric: Metric | None = None) -> str:
    decimals = _decimals(metric) if metric else 0
    return "" if found.low is None else f" ({found.low:.{decimals}f} to {found.high:.{decimals}f})"


def _decimals(metric: Metric) -> int:
    return 0 if metric.bounds[1] == 100 else metric.decimals
