"""The part of a run that has some tags, and the search for a regression in such parts."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from socialcue.axes import METRICS
from socialcue.core.errors import suggestion
from socialcue.core.items import TURN
from socialcue.core.outcomes import Outcome
from socialcue.core.results import Condition
from socialcue.report import wording
from socialcue.report.runs import NamedRun, comparable, naturally
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import Tallies, measure
from socialcue.stats.worsening import FEWEST_UNITS, Worsening, significant, worsening

Slice = tuple[tuple[str, str], ...]
"""Tags with the values that an item must have. With none, it is the whole run."""
_Pairs = Sequence[tuple[Outcome, Outcome]]

_MOST_NAMED, _MOST_OFFERED = 8, 50
_SAME_WAITS = {"when.gap_p90_s"}
"""In a slice the waits themselves are tested, so a second quantile of them adds nothing."""


@dataclass(frozen=True, eq=False)
class _SlicedRun(NamedRun):
    members: dict[str, Outcome]

    @cached_property
    def outcomes_by_key(self) -> dict[str, Outcome]:
        return self.members


def spelt(where: Slice) -> str:
    return "".join(f"[{tag}={value}]" for tag, value in where)


def is_in(outcome: Outcome, where: Slice) -> bool:
    return all(outcome.tags.get(tag) == value for tag, value in where)


def sliced(run: NamedRun, where: Slice) -> NamedRun:
    """Return the run with only the outcomes and the scores of one slice."""
    if not where:
        return run
    members = {key: each for key, each in run.outcomes_by_key.items() if is_in(each, where)}
    tallies = Tallies([METRICS[name] for name in run.results.metrics if name in METRICS])
    for outcome in members.values():
        tallies.add(outcome)
    metrics, absence = tallies.estimates(), why_empty(run, where)
    unknown = {
        name: absence or tallies.why_unknown(name) for name, found in metrics.items() if found.value is None
    }
    results = run.results.replace(metrics=metrics, unknown=unknown)
    return _SlicedRun(run.folder, results, run.name, run.is_baseline, members)


def why_empty(run: NamedRun, where: Slice) -> str | None:
    """Say why a slice has no item, if it has none."""
    if any(is_in(each, where) for each in run.planned):
        return None
    values = defaultdict(set)
    for outcome in run.planned:
        for tag, value in outcome.tags.items():
            values[tag].add(value)
    for tag, value in where:
        if tag not in values:
            return f"no item has the tag {tag!r}{_hint(tag, values)}"
        if value not in values[tag]:
            return f"no item has {tag}={value}{_hint(value, values[tag])}"
    return f"no item has all of {spelt(where)}"


def _hint(word: str, known: Collection[str]) -> str:
    is_helpful = 0 < len(known) <= _MOST_OFFERED
    return f". {suggestion(word, sorted(known, key=naturally)).rstrip('.')}" if is_helpful else ""


class _Test(NamedTuple):
    metric: Metric
    where: Slice
    pairs: _Pairs
    found: Worsening


def regressions(
    earlier: NamedRun, run: NamedRun, required: Sequence[tuple[Metric, Slice]]
) -> tuple[list[Condition], list[str]]:
    """Test each turn of the conversations, and each slice that a rule names. Return warnings too.

    A fault on one turn in four is lost in the whole.
    """
    pairs = list(zip(*comparable(earlier, run), strict=True))
    slices: dict[Slice, _Pairs] = {
        where: [pair for pair in pairs if is_in(pair[1], where)] for _, where in required if where
    }
    turns: dict[Slice, _Pairs] = {((TURN, turn),): members for turn, members in _by_turn(pairs).items()}
    watched = dict.fromkeys([*_watched(earlier), *(metric for metric, where in required if not where)])
    wanted = [*(each for each in required if each[1]), *((one, turn) for turn in turns for one in watched)]
    tests = list(_distinct(dict.fromkeys(wanted), slices | turns))

    conditions = [
        _condition(test, is_worse)
        for test, is_worse in zip(tests, significant([test.found for test in tests]), strict=True)
        if is_worse or (test.metric, test.where) in required
    ]
    sizes = {where: len({each.recording for each, _ in members}) for where, members in turns.items()}
    if any(test.where in turns for test in tests) and all(each.passed for each in conditions):
        found = f"turns: {len(turns):,}, conversations: {max(sizes.values()):,}"
        conditions.append(Condition(name="no turn is significantly worse", passed=True, found=found))
    return conditions, list(_on_small_slices(sizes, slices))


def worst_turns(metric: Metric, earlier: NamedRun, run: NamedRun) -> str:
    """Name the turns that make most of a regression in the whole. The text is empty without conversations."""
    by_turn = _by_turn(list(zip(*comparable(earlier, run), strict=True)))
    changes = {turn: found.change for turn, pairs in by_turn.items() if (found := worsening(metric, pairs))}
    most = max(changes.values(), default=0)
    worst = [turn for turn, change in changes.items() if change > most / 2 > 0]
    named = wording.listed([*worst[:_MOST_NAMED], *["more"] * (len(worst) > _MOST_NAMED)])
    return named and f"most on turn{'s' * (len(worst) > 1)} {named}"


def _by_turn(pairs: _Pairs) -> dict[str, _Pairs]:
    found = defaultdict(list)
    for pair in pairs:
        if TURN in pair[1].tags:
            found[pair[1].tags[TURN]].append(pair)
    return {turn: found[turn] for turn in sorted(found, key=naturally)}


def _watched(run: NamedRun) -> list[Metric]:
    """List the headlines that a run has, with those that a few unanswered turns leave without a value."""
    names = (name for axis in ("when", "how") for name in wording.skills(axis) if name not in _SAME_WAITS)
    metrics = [METRICS[name] for name in names if name in run.results.metrics and run.results[name].n]
    is_live = "live" in run.results.questions
    return [each for each in metrics if not (is_live and each.name == "when.on_time")]


def _distinct(wanted: Iterable[tuple[Metric, Slice]], slices: dict[Slice, _Pairs]) -> Iterator[_Test]:
    """Make each test once. An unanswered turn, for one, shows in several metrics alike."""
    seen = set()
    for metric, where in wanted:
        found = metric.better and metric.is_tested and worsening(metric, slices[where])
        if found and (where, found.sides) not in seen:
            seen.add((where, found.sides))
            yield _Test(metric, where, slices[where], found)


def _condition(test: _Test, is_worse: bool) -> Condition:
    metric, sides = test.metric, list(zip(*test.pairs, strict=True))
    if metric.kind == "quantile":
        values, escapes = [float(metric.combine(np.array(side))) for side in test.found.sides], Counter[str]()
    else:
        values = [measure(metric.strict, side).value or 0 for side in sides]
        escapes = Counter(filter(None, map(metric.escape_of, sides[1])))
    figures = (wording.number(value, metric) for value in values)
    place = wording.listed(f"{tag} {value}" for tag, value in test.where)
    found = f"{' to '.join(figures)} on {place} (p {wording.p_value(test.found.p)}, n={test.found.n})"
    return Condition(
        name=f"{metric.name}{spelt(test.where)} is not significantly worse",
        passed=not is_worse,
        found=f"{found} {wording.escaped(escapes)}".strip(),
    )


def _on_small_slices(turns: dict[Slice, int], others: dict[Slice, _Pairs]) -> Iterator[str]:
    if few := [where[0][1] for where, count in turns.items() if count < FEWEST_UNITS]:
        which = "any turn" if len(few) == len(turns) else f"turn {few[0]}{' or later' * (len(few) > 1)}"
        yield (
            f"Fewer than {FEWEST_UNITS} conversations reach {which}, so a regression there may go unseen. "
            f"Add conversations, or a rule such as 'when.cut_off[turn={few[0]}]<=0'."
        )
    for where, pairs in others.items():
        if where not in turns and len(pairs) < FEWEST_UNITS:
            yield f"There are too few items to test for a regression in {spelt(where)} ({len(pairs)})."
