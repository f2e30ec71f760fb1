"""The verdict: a row for each headline score, and which model to choose or why there is no choice.

The terminal, the page and the exports all print this, and word no ranking of their own.
"""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from math import floor, isclose, log10

from socialcue.core.record import Record
from socialcue.report import wording
from socialcue.report.rules import broken_opposites, silence_of, why_unfit
from socialcue.report.runs import NamedRun, are_paired, having
from socialcue.report.standings import Standings, ranked
from socialcue.report.tuning import FALSE_START, tunings
from socialcue.runs.raters import is_person
from socialcue.stats.intervals import SIGNIFICANCE, Contrast
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt

_ERRORS_FOR_POWER = 2.8
"""A true difference of this many standard errors is found four times in five."""
_DEAD_AIR = "when.dead_air_p90_s"
_SIDES = {"better": "above", None: "unclear", "worse": "below"}
_TITLES = ("", "Best", "Score", "Against the others", "Baseline")


class Lead(Record):
    """A row of the verdict: the model that does best on a metric."""

    axis: str
    metric: str
    skill: str
    best: str
    score: str
    """The best model's, with the items that escape the metric counted against it."""
    tied: tuple[str, ...]
    """The models that cannot be told from the best. It leads only if there are none."""
    verdict: str
    baseline: str
    """Whether the best model is clearly above or below the baseline. Empty if the metric has none."""
    evidence: str | None = None
    """How far the best is from its closest rival, or how many items would settle it."""
    caveat: str | None = None
    """How failed or pending requests bear on the ranking."""

    @property
    def cells(self) -> tuple[str, ...]:
        return (
            self.skill,
            "all" if self.verdict == "tied" else self.best,
            self.score,
            self.verdict,
            self.baseline,
        )


class Conclusion(Record):
    choice: str | None = None
    """What to choose, or why there is no choice. None where there is only one model."""
    chosen: tuple[str, ...] = ()
    leads: tuple[Lead, ...] = ()
    notes: tuple[str, ...] = ()
    """What the ranking counts beyond the answers that each model gave."""

    @property
    def columns(self) -> dict[int, str]:
        """The titles of the table's columns that are not empty, by their place in a row's cells."""
        filled = (place for place in range(len(_TITLES)) if any(row.cells[place] for row in self.leads))
        # A model that has no rival is not the best at anything.
        return {place: _TITLES[place] for place in filled if self.choice or _TITLES[place] != "Best"}


def conclude(standings: Standings) -> Conclusion:
    for one, other in combinations(standings.scored, 2):
        if are_paired(one, other) and one.outcomes_by_key.keys().isdisjoint(other.outcomes_by_key):
            return Conclusion(choice=f"No verdict: {_names([one, other])} have no items in common.")
    leads = tuple(found for metric in standings.headlines if (found := lead(standings, metric)))
    notes = [*(each.caveat for each in leads if each.caveat), *_on_escapes(standings)]
    choice, chosen = _choose(standings) if len(standings.models) > 1 else (None, [])
    return Conclusion(choice=choice, chosen=[run.name for run in chosen], leads=leads, notes=notes)


def lead(standings: Standings, metric: Metric) -> Lead | None:
    """Make a metric's row. There is none where no model has the metric, or it cannot rank them."""
    if not metric.better or metric.why_unranked or not (scored := ranked(metric, standings.models)):
        return None
    best, *others = scored
    tied = [run for run in others if standings.side(metric, best, run) != "better"]
    verdict, evidence = "leads" * bool(others), _evidence(standings, metric, best, tied or others)
    if _has_mixed_judges(metric, scored):
        tied, verdict, evidence = others, "had different judges", None
    elif tied:
        is_equal = all(isclose(run.standing(metric) or 0, best.standing(metric) or 0) for run in tied)
        verdict, link = ("tied", "with") if is_equal else ("not distinguishable", "from")
        verdict += f" {link} {_names(tied)}" * (len(tied) < len(others))
    baseline, side = standings.baseline_to_beat(metric, best), standings.side_of_baseline(metric, best)
    caveat = " ".join(_on_failed_requests(metric, standings.models))
    # The row names the skill, so a rate of its failures must say that it is one.
    is_a_fault = metric.kind == "rate" and metric.better == "lower"
    return Lead(
        axis=metric.axis,
        metric=metric.name,
        skill=_skills([metric]),
        best=best.name,
        score=wording.number(best.standing(metric), metric) + metric.unit + " missed" * is_a_fault,
        tied=tuple(run.name for run in tied),
        verdict=verdict,
        baseline=f"{_SIDES[side]} ({wording.number(baseline.value, metric)})" if baseline else "",
        evidence=evidence,
        caveat=f"At {_skills([metric])}: {caveat}" if caveat else None,
    )


def items_needed(contrast: Contrast) -> int | None:
    """Estimate how many such items would show a difference of this size, where these do not."""
    if contrast.is_significant or contrast.p is None or not 1e-9 < abs(contrast.value) < 1e9:
        return None
    # With very few recordings it is their number, more than the noise, that is lacking.
    items = contrast.n * max((_ERRORS_FOR_POWER * (contrast.error or 0) / contrast.value) ** 2, 2)
    return int(round(items, 1 - floor(log10(items))))


def _choose(standings: Standings) -> tuple[str, list[NamedRun]]:
    if reason := next(_obstacles(standings), None):
        return f"No choice: {reason}.", []
    if not are_paired(*standings.models):
        return _what_differs(standings), []
    sentence, chosen = _choose_settings(standings) or _choose_models(standings)
    caveats = (_caveat(standings, run, run in chosen) for run in standings.models)
    return " ".join(filter(None, [sentence, *caveats])), chosen


def _obstacles(standings: Standings) -> Iterator[str]:
    """Give the reasons why these runs cannot support any choice."""
    for run in standings.scored:
        if not run.results.complete and not is_person(run):
            yield f"{run.name} is incomplete ({wording.counted(run.results.counts)})"
        if run.results.is_stale:
            yield f"the code of {run.name} has changed since it was run"
    for one, other in combinations(standings.models if are_paired(*standings.models) else (), 2):
        for axis, keys in one.keys_by_axis.items():
            if other.keys_by_axis.get(axis, keys) != keys:
                yield f"{_names([one, other])} were given different {axis} items. Give both the same"
    if any(_has_mixed_judges(each, having(standings.models, each.name)) for each in standings.headlines):
        yield "different judges scored the replies. Give every run the same ones, with score --judge"


def _choose_models(standings: Standings) -> tuple[str, list[NamedRun]]:
    """Choose the models that no other outdoes, each for the scores on which it is at the top."""
    fit = [run for run in standings.models if not why_unfit(run)]
    if not fit:
        return "No choice.", []
    # An agent that never drops a reply has no false start. They count as cut-offs, and decide there.
    # Any talk fills dead air, so the time to the answer decides in its place.
    metrics = [each for each in standings.headlines if each.name not in (FALSE_START.name, _DEAD_AIR)]
    metrics = [each for each in metrics if not each.why_unranked]
    earned = {each: [run for run in fit if _has_earned(standings, each, run)] for each in metrics}

    def wins(run: NamedRun, other: NamedRun) -> list[Metric]:
        return [
            each for each in metrics if run in earned[each] and standings.side(each, run, other) == "better"
        ]

    kept = [run for run in fit if not any(wins(other, run) and not wins(run, other) for other in fit)]
    telling = {each for run in kept for other in fit for each in wins(run, other)}
    telling = telling or {each for run in kept for other in standings.models for each in wins(run, other)}
    uses: dict[str, list[Metric]] = {}
    chosen: set[str] = set()
    for metric in (each for each in metrics if each in telling):
        top = [
            run for run in kept if run in earned[metric] and not any(metric in wins(by, run) for by in kept)
        ]
        chosen.update(run.name for run in top)
        uses.setdefault(_names(top, "or"), []).append(metric)
    if not chosen:
        differing = [
            each for each in standings.headlines if not each.why_unranked and _behind(standings, each)
        ]
        reason = f"they differ at {_skills(differing)}, but none is shown to beat a trivial answer there"
        return f"No choice: {reason if differing else 'no model is clearly ahead of another'}.", []
    sentence = f"Choose {'; '.join(f'{names} for {_skills(own)}' for names, own in uses.items())}."
    if narrow := [each for each in metrics if each in telling and _is_narrow(standings, each)]:
        sentence += (
            f" The lead at {_skills(narrow)} is narrow, and among {len(metrics)} scores may be chance."
        )
    return sentence, [run for run in kept if run.name in chosen]


def _choose_settings(standings: Standings) -> tuple[str, list[NamedRun]] | None:
    """Choose a setting for each agent that was run with `--vary`."""
    found = [each.choose(standings) for each in tunings(standings.models) if each.has_choice]
    return (" ".join(text for text, _ in found), [run for _, run in found if run]) if found else None


def _has_earned(standings: Standings, metric: Metric, run: NamedRun) -> bool:
    """Tell whether a score is clearly above the baseline, and was not got by the opposite fault."""
    if not run.score(metric.name) or broken_opposites([metric], run):
        return False
    # A judge can be kind to any reply, so its score says nothing until it has scored a stock one.
    needs_baseline = metric.is_judged or standings.baseline_to_beat(metric, run)
    return not needs_baseline or standings.side_of_baseline(metric, run) == "better"


def _caveat(standings: Standings, run: NamedRun, is_chosen: bool) -> str:
    """Say where a chosen model is below the baseline, untested or silent, or why another is unfit."""
    if not is_chosen:
        return f"{run.name} cannot be chosen: {reason}." if (reason := why_unfit(run)) else ""
    below = _skills(each for each in standings.headlines if standings.side_of_baseline(each, run) == "worse")
    untested = _skills(each for each in standings.headlines if not run.score(each.name))
    faults = [
        below and f"is below the baseline at {below}",
        untested and f"has no score at {untested}",
        silence_of(run),
    ]
    return f"{run.name} {', and '.join(filter(None, faults))}." if any(faults) else ""


def _what_differs(standings: Standings) -> str:
    """Say where recorded calls differ. Calls that have happened are not there to be chosen from."""
    behind = {each: _behind(standings, each) for each in standings.headlines}
    found = [
        f"{run.name} is clearly worse at {skills}."
        for run in standings.models
        if (skills := _skills(each for each, runs in behind.items() if run in runs))
    ]
    if not found:
        return "These calls show no clear difference."
    return f"{' '.join(found)} The callers differ too, so the agent may not be the cause."


def _behind(standings: Standings, metric: Metric) -> list[NamedRun]:
    models = standings.models
    return [run for run in models if any(standings.side(metric, run, other) == "worse" for other in models)]


def _is_narrow(standings: Standings, metric: Metric) -> bool:
    """Tell whether a lead would be lost by allowing for there being several headline scores."""
    contrasts = (standings.strict_contrast(metric, *pair) for pair in combinations(standings.models, 2))
    return (
        min(each.p for each in contrasts if each and each.p is not None) * len(standings.headlines)
        >= SIGNIFICANCE
    )


def _evidence(standings: Standings, metric: Metric, best: NamedRun, rivals: Sequence[NamedRun]) -> str | None:
    contrast = standings.strict_contrast(metric, rivals[0], best) if rivals else None
    if contrast is None or contrast.p is None:
        return "too few items to test" if rivals else None
    if not contrast.is_significant:
        return f"needs ~{needed:,} items" if (needed := items_needed(contrast)) else None
    details = (
        wording.difference_interval(contrast.low, contrast.high, metric),
        f"p {wording.p_value(contrast.p)}",
    )
    difference = wording.number(contrast.value, metric, signed=True)
    return f"{difference} from {rivals[0].name} ({'; '.join(filter(None, details))})"


def _on_failed_requests(metric: Metric, runs: Sequence[NamedRun]) -> Iterator[str]:
    for run in runs:
        if reason := wording.why_incomplete(metric, run.results):
            yield f"{run.name} has no score: {reason}."
        elif not run.results.complete and (count := count_in_doubt(metric, run.planned)):
            yield f"{run.name} loses by failed or pending requests on {count:,} of its items."


def _on_escapes(standings: Standings) -> Iterator[str]:
    for run in standings.models:
        escaped = [each for each in standings.headlines if run.escapes(each)]
        ways = (dict.fromkeys(each.escape_of(outcome) for each in escaped) for outcome in run.planned)
        if counts := Counter(name for names in ways for name in names if name):
            yield f"{run.name} is ranked {wording.escaped(counts)}."


def _has_mixed_judges(metric: Metric, runs: Sequence[NamedRun]) -> bool:
    return metric.is_judged and len({run.judging for run in runs}) > 1


def _names(runs: Iterable[NamedRun], conjunction: str = "and") -> str:
    return wording.listed((run.name for run in runs), conjunction)


def _skills(metrics: Iterable[Metric]) -> str:
    return wording.listed(wording.skills(each.axis).get(each.name, each.label) for each in metrics)
