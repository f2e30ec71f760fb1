"""Which model to choose, for what, how sure that is, and what would settle it.

The terminal, the page and the exports all print these sentences, and word no ranking of their own.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import permutations
from math import floor, isclose, log10
from typing import Literal

from socialcue.axes import AXES, METRICS
from socialcue.core.record import Record
from socialcue.report import wording
from socialcue.report.runs import NamedRun, having
from socialcue.report.standings import Side, Standings, ranked
from socialcue.report.tuning import tunings
from socialcue.stats.intervals import SIGNIFICANCE, Contrast
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt

_ERRORS_FOR_POWER = 2.8
"""A true difference of this many standard errors is found four times in five."""
Defeats = Mapping[str, Mapping[str, float]]
"""By metric, what `_defeats` gives."""
BESIDE_THE_FLOOR: dict[Side, str] = {
    "better": "clearly above the floor",
    None: "not distinguishable from the floor",
    "worse": "clearly below the floor",
}


class Lead(Record):
    """Which model does best on a metric."""

    axis: str
    metric: str
    best: str
    tied: tuple[str, ...]
    """The models that cannot be told from the best. It leads only if there are none."""
    equal: tuple[str, ...] = ()
    """Those of them whose score is the very same."""
    caveat: str | None = None
    """How failed or pending calls bear on the ranking, if they do. The verdict ends with it."""
    verdict: str
    evidence: str | None = None
    """How far the best is from its closest rival, or how many items would settle it."""


class Conclusion(Record):
    choice: str | None
    """None unless there are models to choose from."""
    leads: tuple[Lead, ...]
    floors: tuple[str, ...]
    """How the best models stand to the floor."""


def conclude(standings: Standings) -> Conclusion:
    leads = [found for metric in standings.headlines if (found := lead(standings, metric))]
    settings = [tuning.choice for tuning in tunings(standings.models) if tuning.choice]
    return Conclusion(
        choice=" ".join(settings) or _choice(standings, leads),
        leads=tuple(leads),
        floors=tuple(_on_the_floor(standings)),
    )


def lead(standings: Standings, metric: Metric) -> Lead | None:
    """None unless two models have the metric, and it can rank them."""
    scored = ranked(metric, having(standings.models, metric.name))
    if len(scored) < 2 or not metric.better or metric.why_unranked:
        return None
    best, *others = scored
    value = best.results[metric.name].value or 0
    equal = [run for run in others if isclose(run.results[metric.name].value or 0, value, abs_tol=1e-9)]
    tied = [run for run in others if run in equal or standings.side(metric, best, run) != "better"]
    score = f"{metric.short_name} {wording.number(value, metric)}"
    verdict, evidence = f"{best.name} leads ({score}).", _evidence(standings, metric, best, tied or others)
    if equal:
        close = _names(run for run in tied if run not in equal)
        verdict = f"No clear leader: {best.name} is tied with {_names(equal)} ({score})"
        verdict += f", and not distinguishable from {close}." if close else "."
    elif tied:
        rivals = "the others" if len(tied) == len(others) > 1 else _names(tied)
        verdict = (
            f"No clear leader: {best.name} does best ({score}), but is not distinguishable from {rivals}."
        )
    if _has_mixed_judges(metric, scored):
        tied, evidence = others, None
        verdict = "No verdict: different judges gave these scores. Add the same one with score --judge."
    caveat = " ".join(_on_missing_calls(metric, standings.models))
    return Lead(
        axis=metric.axis,
        metric=metric.name,
        best=best.name,
        tied=tuple(run.name for run in tied),
        equal=tuple(run.name for run in equal),
        caveat=caveat or None,
        verdict=f"{verdict} {caveat}".strip(),
        evidence=evidence,
    )


def skill_of(metric: Metric) -> str:
    return AXES[metric.axis].skills[metric.name]


def items_needed(contrast: Contrast) -> int | None:
    """Roughly how many such items would show a difference of this size, where these do not."""
    if contrast.is_significant or contrast.p is None or abs(contrast.value) < 1e-9:
        return None
    # With very few recordings it is their number, more than the noise, that is lacking.
    items = contrast.n * max((_ERRORS_FOR_POWER * (contrast.error or 0) / contrast.value) ** 2, 2)
    return int(round(items, 1 - floor(log10(items))))


def _choice(standings: Standings, leads: Sequence[Lead]) -> str | None:
    if not leads:
        return None
    metrics = [METRICS[each.metric] for each in leads]
    defeats = {metric.name: found for metric in metrics if (found := _defeats(standings, metric))}
    if all(run.results.observed for run in standings.models):
        return _change(standings, [each for each in metrics if each.name in defeats], defeats)
    if not defeats:
        return "These results do not show which to choose: no model is clearly ahead of another on anything."
    deciding = [each for each in metrics if each.name in defeats and _floor_side(standings, each) != "worse"]
    if not deciding:
        return "Choose none of them yet: where they differ, even the best is clearly below the floor."
    choice, deciding = _recommended(standings, deciding, defeats)
    # Each score is tested by itself, so among several a narrow lead is to be expected.
    narrow = [each for each in deciding if min(defeats[each.name].values()) * len(metrics) >= SIGNIFICANCE]
    if narrow:
        choice += f" The lead at {_skills(narrow)} is narrow, and among {len(metrics)} scores may be chance."
    return choice + _left_unknown(standings)


def _recommended(standings: Standings, metrics: list[Metric], defeats: Defeats) -> tuple[str, list[Metric]]:
    """The models that are behind on nothing, or else one for each need. Also the metrics that decide it."""
    # A model that lacks a score loses nothing on it, and has not earned it either.
    tops = {
        each.name: [run for run in having(standings.models, each.name) if run.name not in defeats[each.name]]
        for each in metrics
    }
    unbeaten = [run for run in standings.models if all(run in top for top in tops.values())]
    if ahead := [each for each in metrics if any(_beats_one(standings, each, run) for run in unbeaten)]:
        why = "It is" if len(unbeaten) == 1 else "These results do not tell them apart. They are"
        # Where a model that is not chosen shares the top, it may even have the better score.
        of_all = [each for each in ahead if tops[each.name] == unbeaten]
        deciding, how_far = of_all or ahead, "ahead" if of_all else "clearly behind none, and ahead of some"
        return f"Choose {_names(unbeaten, 'or')}. {why} {how_far} at {_skills(deciding)}.", deciding
    uses: dict[str, list[Metric]] = {}
    for metric in metrics:
        uses.setdefault(_names(tops[metric.name], "or"), []).append(metric)
    cases = "; ".join(f"{names} for {_skills(own)}" for names, own in uses.items())
    return f"It depends on what you need. Choose {cases}.", metrics


def _left_unknown(standings: Standings) -> str:
    """A sentence to append, or nothing."""
    hidden = ", and ".join(
        f"{run.name} at {_skills(own)}"
        for run in standings.models
        if (own := [each for each in standings.headlines if wording.why_incomplete(each, run.results)])
    )
    return hidden and f" That leaves out {hidden}, which failed or pending calls keep unknown."


def _beats_one(standings: Standings, metric: Metric, run: NamedRun) -> bool:
    return any(standings.side(metric, run, other) == "better" for other in standings.models)


def _change(standings: Standings, metrics: Sequence[Metric], defeats: Defeats) -> str:
    """Calls that have happened are not there to be chosen from."""
    behind = ((run, [each for each in metrics if run.name in defeats[each.name]]) for run in standings.models)
    found = [f"{run.name} is clearly worse at {_skills(own)}." for run, own in behind if own]
    if not found:
        return "These calls show no clear difference."
    return f"{' '.join(found)} The callers differ too, so the agent may not be the cause."


def _defeats(standings: Standings, metric: Metric) -> dict[str, float]:
    """The models that another clearly beats, each with the lowest p."""
    scored, found = having(standings.models, metric.name), dict[str, float]()
    for run, other in permutations(() if _has_mixed_judges(metric, scored) else scored, 2):
        if standings.side(metric, run, other) == "worse" and (
            contrast := standings.contrast(metric, other, run)
        ):
            found[run.name] = min(contrast.p or 0, found.get(run.name, 1))
    return found


def _evidence(standings: Standings, metric: Metric, best: NamedRun, rivals: Sequence[NamedRun]) -> str | None:
    rival = rivals[0]
    contrast = standings.contrast(metric, rival, best)
    if contrast is None or contrast.p is None:
        return "There are too few items for a test."
    if needed := items_needed(contrast):
        return f"About {needed:,} such items would settle it, and there are {contrast.n:,}."
    if not contrast.is_significant:
        return None
    difference = wording.number(contrast.value, metric, signed=True)
    span = wording.difference_interval(contrast.low, contrast.high, metric)
    return f"Its difference from {rival.name} is {difference} ({span}; p {wording.p_value(contrast.p)})."


def _on_the_floor(standings: Standings) -> Iterator[str]:
    subject = standings.models[0].name if len(standings.models) == 1 else "the best model"
    for side, words in BESIDE_THE_FLOOR.items():
        if metrics := [each for each in standings.headlines if _floor_side(standings, each) == side]:
            yield f"At {_skills(metrics)}, {subject} is {words}."


def _floor_side(standings: Standings, metric: Metric) -> Side | Literal["no floor"]:
    """Of the best model."""
    best = ranked(metric, having(standings.models, metric.name))[0]
    return standings.side_of_floor(metric, best) if standings.floor_to_beat(metric, best) else "no floor"


def _has_mixed_judges(metric: Metric, runs: Sequence[NamedRun]) -> bool:
    panels = (frozenset(run.record.manifest.settings.panel) for run in runs)
    return metric.is_judged and len(set(panels)) > 1


def _on_missing_calls(metric: Metric, runs: Sequence[NamedRun]) -> Iterator[str]:
    lowered = []
    for run in runs:
        if reason := wording.why_incomplete(metric, run.results):
            yield f"{run.name} is not ranked: {reason}."
        elif run.score(metric.name) and (count := count_in_doubt(metric, run.planned)):
            lowered.append(f"{run.name} on {count:,} of its items")
    if lowered:
        yield f"Failed or pending calls count against {', and '.join(lowered)}."


def _names(runs: Iterable[NamedRun], conjunction: str = "and") -> str:
    return wording.listed((run.name for run in runs), conjunction)


def _skills(metrics: Iterable[Metric]) -> str:
    return wording.listed(map(skill_of, metrics))
