"""Pass or fail a run, for CI. What is not known never passes."""

import operator
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from socialcue.axes import AXES, METRICS, metric_named
from socialcue.axes.base import AnyAxis
from socialcue.core.errors import InputError, suggestion
from socialcue.core.record import Record
from socialcue.core.results import Condition, Counts, Results
from socialcue.files.text import read_text
from socialcue.report import wording
from socialcue.report.runs import NamedRun, comparable, contrast_between, open_runs, unlike, warnings_of
from socialcue.runs.scoring.run import Run, open_run
from socialcue.stats.intervals import SIGNIFICANCE, Contrast, corrected
from socialcue.stats.metric import Metric

_PROFILES = Path(__file__).parent / "profiles"
_RULE = re.compile(
    r"(?P<name>[\w.]+?)(?:\.(?P<bound>low|high))?\s*(?P<sign><=|>=|==|<|>|≤|≥)\s*(?P<limit>[-+]?\d*\.?\d+)\s*%?"
)
_SIGNS = {"<=": operator.le, "≤": operator.le, ">=": operator.ge, "≥": operator.ge}
_SIGNS |= {"<": operator.lt, ">": operator.gt, "==": operator.eq}
_FEWEST_TO_TEST = 6
"""Fewer items can all get worse by chance more than one time in twenty."""
_LIKELY_MILLISECONDS = 100


class Gate(Record):
    model: str
    conditions: tuple[Condition, ...]
    warnings: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return all(condition.passed for condition in self.conditions)

    def __bool__(self) -> bool:
        """So that `assert gate(...)` cannot pass by accident."""
        return self.passed


@dataclass(frozen=True)
class _Threshold:
    text: str
    metric: Metric
    bound: str
    sign: str
    limit: float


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
        *map(_rule, [require] if isinstance(require, str) else require),
    ]
    [opened] = open_runs(open_run(run))
    results = opened.results
    conditions = [*_soundness(results), *(_held(rule, results) for rule in rules)]
    warnings = [*warnings_of([opened]), *_on_the_items(results), *_on_the_rules(rules, opened)]
    if against is not None:
        [earlier] = open_runs(open_run(against))
        contrasts = _contrasts(earlier, opened, [rule.metric for rule in rules])
        conditions.append(_completeness("the earlier run is complete", earlier.results))
        warnings += [*warnings_of([earlier]), *unlike(open_runs([earlier, opened]))]
        # A failure in either run can hide a regression: in its own metric, or in another through Holm.
        if results.complete and earlier.results.complete:
            conditions += [
                _not_worse(METRICS[name], contrast, results)
                for name, contrast in contrasts.items()
                if earlier.results[name].low is not None
            ]
            warnings += _on_the_untested(contrasts)
        else:
            warnings.append("No regression was looked for, since that needs both runs to be complete.")
    elif not rules:
        warnings.append("No score was checked. Add --require, --profile or --against.")
    return Gate(model=results.name, conditions=tuple(conditions), warnings=tuple(warnings))


def profile_path(profile: str | Path) -> Path:
    if Path(profile).is_file():
        return Path(profile)
    names = sorted(path.stem for path in _PROFILES.iterdir())
    name = re.sub(r"[\s_]+", "-", str(profile).lower())
    if name not in names:
        raise InputError(f"{profile} is neither a file nor a bundled profile. {suggestion(name, names)}")
    return _PROFILES / f"{name}.txt"


def _profile_rules(profile: str | Path) -> list[_Threshold]:
    path, rules = profile_path(profile), []
    for number, line in enumerate(read_text(path).splitlines(), 1):
        try:
            rules += [_rule(text)] if (text := line.partition("#")[0].strip()) else []
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
    if not rules:
        raise InputError(f"{path} holds no rule. Write one on each line, as in: when.early <= 10")
    return rules


def _rule(text: str) -> _Threshold:
    found = _RULE.fullmatch(text.strip())
    if found is None:
        raise InputError(
            f"{text!r} is not a rule. Write METRIC<=NUMBER or METRIC>=NUMBER, in quotes: 'when.early<=10'."
        )
    metric = metric_named(found["name"].lower())
    return _Threshold(text.strip(), metric, found["bound"] or "value", found["sign"], float(found["limit"]))


def _soundness(results: Results) -> Iterator[Condition]:
    """What every run must meet. A model that says nothing readable is never early, and must not pass."""
    counts = results.counts
    yield _completeness("the run is complete", results)
    # An item's failed call hides whether it is unread.
    missing = counts.failed + counts.pending
    yield Condition(
        name="at most half is unread",
        passed=not _is_mostly_unread(counts.replace(unread=counts.unread + missing)),
        found=f"{counts.unread:,} of {counts.planned:,} items" + f", and {missing:,} unknown" * bool(missing),
    )
    for axis in _axes_of(results):
        yield from axis.conditions(results)
    if results.is_stale:
        found = "run again with --fresh: the model may have changed since some were stored"
        yield Condition(name="the replies are current", passed=False, found=found)


def _axes_of(results: Results) -> list[AnyAxis]:
    return [axis for axis in AXES.values() if axis.metrics[0].name in results.metrics]


def _is_mostly_unread(counts: Counts) -> bool:
    return 2 * counts.unread > counts.planned


def _on_the_items(results: Results) -> Iterator[str]:
    if results.counts.unavailable:
        yield wording.unavailable(results.counts)
    for part, counts in results.questions.items():
        if _is_mostly_unread(counts) and not _is_mostly_unread(results.counts):
            yield f"{counts.unread:,} of the {counts.planned:,} {part} questions got no readable reply."
    for axis in _axes_of(results):
        yield from axis.gate_warnings(results)


def _on_the_rules(rules: Iterable[_Threshold], run: NamedRun) -> Iterator[str]:
    for rule in rules:
        metric, found = rule.metric, run.score(rule.metric.name)
        if metric.bounds[1] == 100 and 0 < rule.limit < 1 and not rule.text.endswith("%"):
            yield f"{rule.text}: {metric.name} is in percent. Did you mean {100 * rule.limit:g}?"
        if metric.name.endswith("_s") and rule.limit >= _LIKELY_MILLISECONDS:
            yield f"{rule.text}: {metric.name} is in seconds. Did you mean {rule.limit / 1000:g}?"
        # An interval ends at the longest value, and this is the chance that the quantile lies beyond it.
        chance = metric.level**found.n if found and metric.kind == "quantile" else 0
        if rule.bound == "high" and chance > SIGNIFICANCE:
            yield f"{rule.text}: its values are too few to bound it, so the true figure may be higher."


def _on_the_untested(contrasts: Mapping[str, Contrast | None]) -> Iterator[str]:
    too_small = []
    for name, contrast in contrasts.items():
        if not METRICS[name].is_tested:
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


def _held(rule: _Threshold, results: Results) -> Condition:
    metric, found = rule.metric, results.metrics.get(rule.metric.name)
    if found is None or found.value is None:
        return Condition(name=rule.text, passed=False, found=_why_unknown(metric, results))
    value: float | None = getattr(found, rule.bound)
    details = ", ".join(filter(None, [wording.interval(found, metric) or "no interval", f"n={found.n}"]))
    return Condition(
        name=rule.text,
        # Rounding keeps 100 * 0.07 from failing a limit of 7.
        passed=value is not None and _SIGNS[rule.sign](round(value, 9), rule.limit),
        found=f"{wording.number(found.value, metric)} ({details})",
    )


def _contrasts(earlier: NamedRun, run: NamedRun, required: Sequence[Metric]) -> dict[str, Contrast | None]:
    """Holm's correction is over the metrics watched, so that an unchanged model rarely fails."""
    comparable(earlier, run)  # Refuses runs that have no item in common.
    known = [METRICS[name] for name in earlier.results.metrics if earlier.score(name)]
    watched = {
        metric.name: contrast_between(metric, earlier, run)
        for metric in known
        if metric.better and (metric in required or _is_always_watched(metric))
    }
    return dict(zip(watched, corrected(list(watched.values())), strict=True))


def _is_always_watched(metric: Metric) -> bool:
    return metric.in_profile and metric.is_tested and metric.is_watched


def _not_worse(metric: Metric, contrast: Contrast | None, results: Results) -> Condition:
    name = f"{metric.name} is not significantly worse"
    if contrast is None:
        return Condition(name=name, passed=False, found=_why_unknown(metric, results))
    is_worse = contrast.is_significant and not metric.prefers(contrast.value)
    change = wording.number(contrast.value, metric, signed=True)
    found = f"{change} (p {wording.p_value(contrast.p)}, n={contrast.n})"
    return Condition(name=name, passed=not is_worse, found=found)


def _why_unknown(metric: Metric, results: Results) -> str:
    return f"unknown: {results.unknown.get(metric.name, 'this run did not ask those items')}"
