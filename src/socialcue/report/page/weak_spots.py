"""Where a model's failures gather: its scores by tag, its weakest slices, and what flips its answers."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from math import ceil
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import special

from socialcue.core.items import LETTERS, ChoiceItem
from socialcue.core.outcomes import Outcome, lacks
from socialcue.core.results import Estimate
from socialcue.report.runs import NamedRun
from socialcue.report.standings import headlines
from socialcue.stats.intervals import SIGNIFICANCE, Groups, difference, holm, longer_than, units_of, value_of
from socialcue.stats.metric import Metric, Numbers
from socialcue.stats.tallies import recordings_of

_MOST_VALUES = 31
"""Enough for the days of a month."""


class TagTable(NamedTuple):
    run: NamedRun
    metrics: list[Metric]
    rows: dict[str, Mapping[str, Estimate]]
    left_out: list[str]


def scores_by_tag(run: NamedRun) -> TagTable | None:
    """Tabulate a run's headline scores for each value of each tag, if any tag has several values."""
    slices, metrics = run.results.slices, headlines([run])
    rows: dict[str, Mapping[str, Estimate]] = {
        f"{tag}: {value}": scores
        for tag, values in slices.items()
        for value, scores in values.items()
        if 1 < len(values) <= _MOST_VALUES and any(metric.name in scores for metric in metrics)
    }
    shown = [metric for metric in metrics if any(metric.name in scores for scores in rows.values())]
    left_out = [tag for tag, values in slices.items() if len(values) > _MOST_VALUES]
    return TagTable(run, shown, rows, left_out) if rows else None


FEWEST_IN_A_SLICE = 5
_MOST_SHOWN = 6
_CLEAR_P = 0.01
"""Stricter than usual, because the slices of about five metrics are searched for each model."""
_DEALS, _MOST_SHUFFLED = 5000, 50
"""With more recordings than that, the plain test has power enough."""


@dataclass(frozen=True)
class WeakSlice:
    metric: Metric
    tag: str
    value: str
    found: Estimate
    """Its value is None where a wait falls on a turn with no answer."""
    others: float
    """The score on all the other items."""
    p: float
    """Against the other items, after allowing for every slice that was looked at."""

    @property
    def is_clear(self) -> bool:
        best_case = self.found.low if self.metric.better == "lower" else self.found.high
        is_apart = best_case is None or self.metric.prefers(self.others - best_case)
        return is_apart and self.p < _CLEAR_P


def weakest_slices(run: NamedRun) -> list[WeakSlice]:
    """List the weakest slices over all the headline scores, the surest first."""
    slices = (found for metric in headlines([run]) for found in weak_slices(run, metric))
    return sorted(slices, key=_surest_first)[:_MOST_SHOWN]


def weak_slices(run: NamedRun, metric: Metric) -> list[WeakSlice]:
    """List the slices that score worse than the other items, the surest first."""
    if not run.score(metric.name):
        return []
    counted = [(each, tally) for each in run.planned if (tally := metric.contribution(each).tally)]
    rows = np.array([tally for _, tally in counted], float)
    recordings = recordings_of([each for each, _ in counted])
    worse, looked_at = [], 0.0
    for tag, values in run.results.slices.items():
        tagged = np.array([each.tags.get(tag) for each, _ in counted])
        # The two values of a tag are one comparison, seen from either side.
        looks = 0.5 if len(set(tagged)) == 2 and None not in tagged else 1
        for value, scores in values.items():
            inside = tagged == value
            if not FEWEST_IN_A_SLICE <= inside.sum() < len(rows):
                continue
            looked_at += looks
            own, others = value_of(metric, rows[inside]), value_of(metric, rows[~inside])
            if abs(own - others) > 2 * metric.resolution + 1e-9 and not metric.prefers(own - others):
                found = scores.get(metric.name, Estimate(value=None, n=int(inside.sum())))
                worse.append(
                    WeakSlice(metric, tag, value, found, others, _p(metric, rows, inside, recordings))
                )
    raised = holm([each.p for each in worse] + [1] * (ceil(looked_at) - len(worse)))
    return sorted((replace(each, p=p) for each, p in zip(worse, raised, strict=False)), key=_surest_first)


def _surest_first(found: WeakSlice) -> tuple[bool, float, float]:
    shortfall = abs((found.found.value or 0) - found.others) / (
        found.metric.bounds[1] - found.metric.bounds[0]
    )
    return not found.is_clear, found.p, -shortfall


def _p(metric: Metric, rows: Numbers, inside: NDArray[np.bool_], recordings: Groups) -> float:
    """Test a slice against all the other items.

    A small slice that is all wrong shows no spread of its own. So the error is at least that of independent
    items, and the degrees of freedom are the slice's.
    """
    if metric.kind == "quantile":
        metric, rows = longer_than(metric, rows, rows[~inside])
    contrast = difference(metric, rows * ~inside[:, None], rows * inside[:, None], recordings)
    spread = float(metric.combine(rows).std())
    if contrast is None or contrast.p is None or not spread:
        return 1.0
    error = max(contrast.error or 0, spread * (1 / inside.sum() + 1 / (~inside).sum()) ** 0.5)
    units = units_of(recordings)
    p = float(2 * special.stdtr(max(len(set(units[inside])) - 1, 1), -abs(contrast.value) / error))
    is_whole_recordings = set(units[inside]).isdisjoint(units[~inside])
    if is_whole_recordings and units.max() < min(_MOST_SHUFFLED, len(units) - 1):
        return min(p, _p_by_shuffling(metric, rows, inside, units))
    return p


def _p_by_shuffling(metric: Metric, rows: Numbers, inside: NDArray[np.bool_], units: Groups) -> float:
    """Deal whole recordings to the slice at random. That finds a fault that comes once in each call."""
    totals = np.column_stack([np.bincount(units, column) for column in rows.T])
    real = np.bincount(units, inside) > 0
    deals = np.vstack([real, np.random.default_rng(0).permuted(np.tile(real, (_DEALS, 1)), axis=1)])
    gaps = abs(metric.combine(deals @ totals) - metric.combine(~deals @ totals))
    return float(np.mean(~(gaps < gaps[0] - 1e-9)))


@dataclass
class TwinFactor:
    """The groups of twins that differ in one factor."""

    axis: str
    name: str
    groups: int = 0
    all_right: int = 0
    """A twin whose request failed is not right. It is no flip either, and no variant is blamed for it."""
    flipped: int = 0
    """Groups in which the model's answer changed."""
    should_flip: int = 0
    wrong_only_on: Counter[str] = field(default_factory=Counter)
    """Where it was right on some twins of a group, the variants on which it was not."""
    shares_wrong: list[float] = field(default_factory=list)
    """Of each such group's twins."""
    is_clear: bool = False
    """Whether its mistakes gather on one variant more than chance would explain."""

    @property
    def p(self) -> float:
        """The p of a sign test on the variant that is most often wrong, allowing for the others."""
        if not self.shares_wrong:
            return 1
        most, chance = max(self.wrong_only_on.values()), float(np.mean(self.shares_wrong))
        return float(special.bdtrc(most - 1, len(self.shares_wrong), chance)) * max(
            len(self.wrong_only_on), 2
        )


def twin_factors(run: NamedRun) -> list[TwinFactor]:
    """Count a run's answers to twins by the factor that they differ in, the most troublesome first."""
    factors: dict[tuple[str, str], TwinFactor] = {}
    for twins in _groups(run):
        name, variants = _factor_of(twins)
        factor = factors.setdefault((twins[0].axis, name), TwinFactor(twins[0].axis, name))
        answers = [
            (variant, *found)
            for variant, twin in zip(variants, twins, strict=True)
            if (found := _answers(run, twin))
        ]
        wrong = [variant for variant, given, due in answers if given != due]
        factor.groups += 1
        factor.all_right += not wrong and len(answers) == len(twins)
        factor.flipped += len({given for _, given, _ in answers}) > 1
        factor.should_flip += len({due for _, _, due in answers}) > 1
        if 0 < len(wrong) < len(answers):
            factor.wrong_only_on.update(set(wrong))
            factor.shares_wrong.append(len(wrong) / len(answers))
    for factor, p in zip(factors.values(), holm([each.p for each in factors.values()]), strict=True):
        factor.is_clear = p < SIGNIFICANCE
    return sorted(factors.values(), key=lambda factor: (factor.all_right / factor.groups, -factor.groups))


def _groups(run: NamedRun) -> Iterator[list[Outcome]]:
    """Gather twins into groups. An item's `twin` is a name that its group shares, or another item's id."""
    links = {each.id: each.twin for each in run.planned if each.twin is not None}
    groups: dict[tuple[str, str], list[Outcome]] = defaultdict(list)
    named = set(links.values())
    for outcome in run.planned:
        if (outcome.id in links or outcome.id in named) and _is_marked(outcome):
            path = [outcome.id]
            while (link := links.get(path[-1], path[-1])) not in path:
                path.append(link)
            groups[outcome.axis, min(path[path.index(link) :])].append(outcome)
    return (twins for twins in groups.values() if len(twins) > 1)


def _is_marked(outcome: Outcome) -> bool:
    """Tell whether an item has a right answer, and the model was to give one. A sweep alone gives none."""
    return outcome.gold is not None and outcome.answer() is not None


def _answers(run: NamedRun, outcome: Outcome) -> tuple[str | None, str | None] | None:
    """Give the model's answer, if it came, and the right one, as texts since twins may shuffle options."""
    item, answer = run.items_by_id[outcome.id], outcome.answer()
    if answer is None or lacks(outcome, answer[0]):
        return None
    options = item.options if isinstance(item, ChoiceItem) else ()
    texts: dict[str | None, str] = dict(zip(LETTERS, options, strict=False))
    return texts.get(answer[1], answer[1]), texts.get(outcome.gold, outcome.gold)


def _factor_of(twins: Sequence[Outcome]) -> tuple[str, list[str]]:
    """Name what some twins differ in, and the variant that each is."""
    tags = sorted({tag for twin in twins for tag in twin.tags})
    differing = [tag for tag in tags if len({twin.tags.get(tag) for twin in twins}) > 1]
    telling = ["variant"] if "variant" in differing else differing
    variants = [", ".join(twin.tags.get(tag, f"no {tag}") for tag in telling) for twin in twins]
    named = twins[0].tags.get("factor") if "factor" not in differing else None
    unnamed = [f"twin {number}" for number in range(1, len(twins) + 1)]
    return named or " and ".join(telling) or "untagged", variants if telling else unnamed
