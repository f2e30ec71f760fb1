"""Pass or fail a run, for CI. What is not known never passes."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from math import isinf
from pathlib import Path

from socialcue.axes import AXES, METRICS
from socialcue.axes.when.metrics import WRONG_ANSWERS
from socialcue.core.errors import InputError, suggestion
from socialcue.core.items import TURN
from socialcue.core.record import Record
from socialcue.core.results import Condition, Counts, Results
from socialcue.files.text import read_text
from socialcue.report import wording
from socialcue.report.rules import Rule, broken_opposites
from socialcue.report.runs import (
    NamedRun,
    are_paired,
    comparable,
    contrast_between,
    open_runs,
    unlike,
    warnings_of,
)
from socialcue.report.slices import Slice, is_in, regressions, sliced, spelt, why_empty, worst_turns
from socialcue.runs.opening import Run, open_run
from socialcue.stats.intervals import SIGNIFICANCE, Contrast, corrected
from socialcue.stats.metric import Metric

_PROFILES = Path(__file__).parent / "profiles"
_FEWEST_TO_TEST = 6
"""Fewer items can all get worse by chance more than one time in twenty."""
_LIKELY_MILLISECONDS = 100
_Watched = tuple[Metric, Slice]


class Expectation(Condition):
    """Something that a user expected of one turn, and that the agent failed.

    It has `passed` if the rules on such failures allow for it or, with no such rule, if the gate passes.
    """


class Gate(Record):
    model: str
    conditions: tuple[Condition, ...]
    warnings: tuple[str, ...] = ()
    missed: tuple[Expectation, ...] = ()

    @property
    def passed(self) -> bool:
        return all(condition.passed for condition in self.conditions)

    def __bool__(self) -> bool:
        """So that `assert gate(...)` cannot pass by accident."""
        return self.passed


def gate(
    run: str | Path | Run,
    require: str | Iterable[str] = (),
    *,
    profile: str | Path | None = None,
    against: str | Path | Run | None = None,
) -> Gate:
    """Check rules such as "when.early<=10", those of a profile, and for regressions from an earlier run."""
    rules = [
        *(_profile_rules(profile) if profile else ()),
        *map(Rule.parse, [require] if isinstance(require, str) else require),
    ]
    [opened] = open_runs(open_run(run))
    results = opened.results
    checked = [rule.check(opened) for rule in rules]
    conditions = [*_soundness(opened), *checked]
    for where in dict.fromkeys(rule.where for rule in rules):
        conditions += broken_opposites((rule.metric for rule in rules if rule.where == where), opened, where)
    warnings = [*warnings_of([opened]), *_on_the_items(results), *_on_the_rules(rules, opened)]
    if against is not None:
        [earlier] = open_runs(open_run(against))
        contrasts = _contrasts(earlier, opened, rules)
        conditions.append(_completeness("the earlier run is complete", earlier.results))
        warnings += [*warnings_of([earlier]), *unlike(open_runs([earlier, opened]))]
        # A failure in either run can hide a regression: in its own metric, or in another through Holm.
        if results.complete and earlier.results.complete:
            conditions += [
                _not_worse(metric, where, contrast, earlier, sliced(opened, where))
                for (metric, where), contrast in contrasts.items()
                if sliced(earlier, where).results[metric.name].low is not None
            ]
            warnings += _on_the_untested(contrasts)
            if are_paired(earlier, opened):
                by_slice, doubts = regressions(earlier, opened, [(rule.metric, rule.where) for rule in rules])
                conditions, warnings = conditions + by_slice, warnings + doubts
        else:
            warnings.append("No regression was looked for, since that needs both runs to be complete.")
    elif not rules:
        warnings.append("No score was checked. Add --require, --profile or --against.")
        if count := len(_missed(opened, (), False)[0]):
            conditions.append(
                Condition(name="every expectation is met", passed=False, found=f"{count:,} failed")
            )
    passes = all(each.passed for each in conditions)
    missed, unruled = _missed(opened, list(zip(rules, checked, strict=True)), passes)
    warnings += [
        f"Failed expectations that no rule covers: {count:,}. --require '{metric}<=0' fails the gate on them."
        for metric, count in unruled.items()
        if passes
    ]
    return Gate(model=results.name, conditions=tuple(conditions), warnings=tuple(warnings), missed=missed)


def profile_path(profile: str | Path) -> Path:
    if Path(profile).is_file():
        return Path(profile)
    names = sorted(path.stem for path in _PROFILES.iterdir())
    name = re.sub(r"[\s_]+", "-", str(profile).lower())
    if name not in names:
        raise InputError(f"{profile} is neither a file nor a bundled profile. {suggestion(name, names)}")
    return _PROFILES / f"{name}.txt"


def _profile_rules(profile: str | Path) -> list[Rule]:
    path, rules = profile_path(profile), []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            rules += [Rule.parse(text)] if (text := line.partition("#")[0].strip()) else []
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not rules:
        raise InputError(f"{path} holds no rule. Write one on each line, as in: when.early <= 10")
    return rules


def _soundness(run: NamedRun) -> Iterator[Condition]:
    """List what every run must meet, whatever the rules."""
    results, counts = run.results, run.results.counts
    yield _completeness("the run is complete", results)
    # An item's failed call hides whether it is unread.
    missing = counts.failed + counts.pending
    yield Condition(
        name="at most half is unread",
        passed=not _is_mostly_unread(counts.replace(unread=counts.unread + missing)),
        found=f"{counts.unread:,} of {counts.planned:,} items" + f", and {missing:,} unknown" * bool(missing),
    )
    yield from run.conditions()
    if results.is_stale:
        found = "run again with --fresh: the model may have changed since some were stored"
        yield Condition(name="the replies are current", passed=False, found=found)


def _missed(
    run: NamedRun, rules: Sequence[tuple[Rule, Condition]], gate_passes: bool
) -> tuple[tuple[Expectation, ...], Counter[str]]:
    """List the failed expectations, and count by metric those that no rule covers."""
    missed, unruled = [], Counter[str]()
    for outcome in run.planned:
        if not (calling := AXES[outcome.axis].calling):
            continue
        item, turn = run.items_by_id[outcome.id], outcome.tags.get(TURN)
        place = f"{item.goes_with}, turn {turn} ({item.id})" if item.goes_with else item.id
        for metric, expected, found in calling.misses(item, outcome):
            held = [
                each.passed
                for rule, each in rules
                if rule.metric.name == metric and is_in(outcome, rule.where)
            ]
            unruled[metric] += not held
            missed.append(
                Expectation(name=f"{place}: {expected}", passed=all(held or [gate_passes]), found=found)
            )
    return tuple(missed), +unruled


def _is_mostly_unread(counts: Counts) -> bool:
    return 2 * counts.unread > counts.planned


def _on_the_items(results: Results) -> Iterator[str]:
    if results.counts.unavailable:
        yield wording.unavailable(results.counts)
    for part, counts in results.questions.items():
        if _is_mostly_unread(counts) and not _is_mostly_unread(results.counts):
            yield f"{counts.unread:,} of the {counts.planned:,} {part} questions got no readable reply."
    if results.conditions.get("limit", "-") != "-":
        yield f"This run was made with --limit, so the gate saw only {results.counts.planned:,} items."


def _on_the_rules(rules: Iterable[Rule], run: NamedRun) -> Iterator[str]:
    for rule in rules:
        metric, found = rule.metric, sliced(run, rule.where).score(rule.metric.name)
        if metric.bounds[1] == 100 and 0 < rule.limit < 1 and not rule.says_percent:
            yield f"{rule.text}: {metric.name} is in percent. Did you mean {100 * rule.limit:g}?"
        if metric.name.endswith("_s") and rule.limit >= _LIKELY_MILLISECONDS:
            yield f"{rule.text}: {metric.name} is in seconds. Did you mean {rule.limit / 1000:g}?"
        if rule.is_optional and rule.where and (absence := why_empty(run, rule.where)):
            yield f"{rule.text} checks nothing: {absence}."
        # An interval ends at the longest value, and this is the chance that the quantile lies beyond it.
        chance = metric.level**found.n if found and metric.kind == "quantile" else 0
        if rule.bound == "high" and chance > SIGNIFICANCE:
            yield f"{rule.text}: its values are too few to bound it, so the true figure may be higher."


def _on_the_untested(contrasts: Mapping[_Watched, Contrast | None]) -> Iterator[str]:
    too_small = []
    for (metric, where), contrast in contrasts.items():
        name = metric.name + spelt(where)
        if not metric.is_tested:
            yield f"{name} has no test of significance, so --against does not watch it."
        elif (
            contrast and not contrast.is_significant and (contrast.p is None or contrast.n < _FEWEST_TO_TEST)
        ):
            too_small.append(f"{name} ({contrast.n})")
    if too_small:
        yield f"There are too few items to test for a regression in {wording.listed(too_small)}."


def _completeness(name: str, results: Results) -> Condition:
    if results.unreadable:
        found = f"recordings that could not be read: {len(results.unreadable):,}. Mend or remove them"
        return Condition(name=name, passed=False, found=found)
    return Condition(name=name, passed=results.complete, found=wording.counted(results.counts))


def _contrasts(earlier: NamedRun, run: NamedRun, rules: Sequence[Rule]) -> dict[_Watched, Contrast | None]:
    """Test each watched metric, with Holm's correction so that an unchanged model rarely fails."""
    comparable(earlier, run)  # Refuses runs that have no item in common.
    required = [(rule.metric, rule.where) for rule in rules]
    known = (METRICS[name] for name in earlier.results.metrics)
    watched: list[_Watched] = [
        (each, ()) for each in known if (each, ()) in required or _is_always_watched(each)
    ]
    # Slices of the same items have tests of their own, which need fewer items.
    watched += [] if are_paired(earlier, run) else [each for each in required if each[1]]
    tested = {
        (metric, where): _worse_contrast(metric, before, sliced(run, where))
        for metric, where in watched
        if metric.better
        and not run.never_met(metric)
        and (before := sliced(earlier, where)).score(metric.name)
    }
    return dict(zip(tested, corrected(list(tested.values())), strict=True))


def _worse_contrast(metric: Metric, earlier: NamedRun, run: NamedRun) -> Contrast | None:
    """Test a metric both plainly and strictly, since silence in either run can hide a regression."""
    plain = contrast_between(metric, earlier, run)
    if plain is None or metric.why_unranked or not (earlier.escapes(metric) or run.escapes(metric)):
        return plain
    strict = contrast_between(metric.strict, earlier, run)
    worse = [
        each for each in (strict, plain) if each and each.p is not None and not metric.prefers(each.value)
    ]
    return min(worse, key=lambda each: each.p or 0, default=strict)


def _is_always_watched(metric: Metric) -> bool:
    return metric.in_profile and metric.is_tested and metric.is_watched


def _needs_no_test(metric: Metric, run: NamedRun) -> bool:
    """Tell whether a wait that has become endless is worse, even on too few turns for a test.

    One that rests on phrases becomes so by a misheard word or two, so there it takes every turn.
    """
    if WRONG_ANSWERS not in metric.escapes:
        return True
    return all(isinf(wait_s) for outcome in run.planned for wait_s in metric.strict.tally(outcome) or ())


def _not_worse(
    metric: Metric, where: Slice, contrast: Contrast | None, earlier: NamedRun, run: NamedRun
) -> Condition:
    name = f"{metric.name}{spelt(where)} is not significantly worse"
    if contrast is None:
        return Condition(name=name, passed=False, found=wording.why_unknown(metric, run.results))
    is_endless = isinf(contrast.value)
    is_worse = (
        contrast.is_significant or (is_endless and _needs_no_test(metric, run))
    ) and not metric.prefers(contrast.value)
    change = wording.number(contrast.value, metric, signed=True)
    escapes = wording.escaped(run.escapes(metric)) or wording.escaped(
        earlier.escapes(metric), "the earlier run"
    )
    found = f"{change} (p {wording.p_value(contrast.p)}, n={contrast.n}) {escapes}"
    turns = (
        worst_turns(metric, earlier, run) if is_worse and not is_endless and are_paired(earlier, run) else ""
    )
    return Condition(name=name, passed=not is_worse, found=found.strip() + (turns and f", {turns}"))
