"""What a gate and a choice both ask of a run: rules such as `when.cut_off <= 15`, and their opposites."""

import operator
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Self

from socialcue.axes import AXES, metric_named
from socialcue.core.errors import InputError
from socialcue.core.results import Condition, Estimate
from socialcue.report import wording
from socialcue.report.runs import NamedRun
from socialcue.report.slices import Slice, sliced, spelt
from socialcue.stats.metric import Metric

_RULE = re.compile(
    r"(?P<name>[\w.]+?)(?:\.(?P<bound>low|high))?(?P<where>(?:\s*\[[^\]=]+=[^\]]+\])*)"
    r"(?:\.(?P<late_bound>low|high))?\s*(?P<sign><=|>=|==|<|>|≤|≥)\s*(?P<limit>[-+]?\d*\.?\d+)"
    r"\s*(?P<percent>%)?(?:\s*if (?P<unless>known|present))?",
    re.IGNORECASE,
)
_TAG = re.compile(r"\[\s*([^\]=]+?)\s*==?\s*([^\]]*?)\s*\]")
_SIGNS = {"<=": operator.le, "≤": operator.le, ">=": operator.ge, "≥": operator.ge}
_SIGNS |= {"<": operator.lt, ">": operator.gt, "==": operator.eq}

_MOST_UNANSWERED = 5
"""The percent of turns that an agent may ignore and still be chosen, as in the profile phone-agent."""

_SLOWNESS = ("when.late", "when.delayed", "when.too_late", "when.no_response")
_OFFSETS = ("when.offset_median_s", "when.offset_p90_s")
_WAITS = ("when.gap_p50_s", "when.gap_p90_s", "when.dead_air_p90_s", "when.answer_p50_s", "when.answer_p90_s")
_HASTE = ("when.cut_off", "when.false_start", "when.false_entry", "when.early", "when.interrupted")
_OPPOSITES = {
    "when.cut_off <= 50": (*_WAITS, "when.false_start"),
    "when.dropped <= 50": (*_WAITS, *_HASTE, "when.no_response", "when.on_time"),
    "when.false_entry <= 50": (*_WAITS, "when.no_response", "when.cut_off", "when.false_start"),
    "when.early <= 50": (*_SLOWNESS, *_OFFSETS),
    "when.too_late <= 50": _HASTE,
    "when.no_response <= 20": _HASTE,
    "when.recall >= 50": ("when.precision",),
    "when.macro_f1 >= 50": (
        "when.recall",
        "when.f1",
        "how.coverage",
        "how.joint",
        "how.coverage_strict",
        "how.joint_strict",
    ),
    "who.accuracy >= 50": ("who.consistency_gap",),
    "emotion.fit >= 50": ("emotion.words_change", "emotion.voice_change"),
    "who.accuracy_consistent >= 50": ("who.consistency_gap", "who.follows_camera"),
    "overlap.yields >= 50": ("overlap.false_yields",),
    "overlap.false_yields < 100": (
        "overlap.yields",
        "overlap.stop_p50_s",
        "overlap.stop_p90_s",
        "overlap.resumes",
    ),
}
"""Each of these metrics can be won by going to the other extreme, which the loose rule beside it forbids."""


@dataclass(frozen=True)
class Rule:
    text: str
    metric: Metric
    bound: str
    """The field of the estimate that is tested: value, low or high."""
    sign: str
    limit: float
    says_percent: bool
    is_optional: bool
    """Whether it ends in "if known", and so passes in a run that cannot show the metric."""
    where: Slice = ()
    needs_items: bool = False
    """Whether it ends in "if present", and so passes where the suite or the callers give it nothing."""

    @classmethod
    def parse(cls, text: str) -> Self:
        found = _RULE.fullmatch(text.strip())
        if found is None:
            raise InputError(
                f"{text!r} is not a rule. Write METRIC<=NUMBER or METRIC>=NUMBER, in quotes: "
                "'when.early<=10'. For one turn or tag, write 'when.cut_off[turn=2]<=5'."
            )
        return cls(
            text=text.strip(),
            metric=metric_named(found["name"].lower()),
            bound=(found["bound"] or found["late_bound"] or "value").lower(),
            sign=found["sign"],
            limit=float(found["limit"]),
            says_percent=bool(found["percent"]),
            is_optional=(found["unless"] or "").lower() == "known",
            needs_items=(found["unless"] or "").lower() == "present",
            where=tuple(_TAG.findall(found["where"])),
        )

    def check(self, run: NamedRun) -> Condition:
        """Hold a run to the rule twice: by its score, and with the items that escape the score counted."""
        manifest, axis = run.record.manifest, self.metric.axis
        if self.needs_items and axis in AXES and axis not in (*manifest.axes, *manifest.suite_axes):
            return Condition(name=self.text, passed=True, found=f"the suite has no {axis} items")
        run = sliced(run, self.where)
        metric, results = self.metric, run.results
        found, strict = run.score(metric.name), run.strict_score(metric)
        escapes = wording.escaped(run.escapes(metric))
        if found is None or strict is None:
            is_optional = self.is_optional or (self.needs_items and run.never_met(metric))
            is_excused = is_optional and results.complete and not escapes and run.standing(metric) is None
            return Condition(name=self.text, passed=is_excused, found=wording.why_unknown(metric, results))
        figures = _figures(found, metric) + f", but {_figures(strict, metric)} {escapes}" * bool(escapes)
        return Condition(name=self.text, passed=self._holds(found) and self._holds(strict), found=figures)

    def _holds(self, found: Estimate) -> bool:
        value: float | None = getattr(found, self.bound)
        # Rounding keeps 100 * 0.07 from failing a limit of 7.
        return value is not None and _SIGNS[self.sign](round(value, 9), self.limit)


def broken_opposites(metrics: Iterable[Metric], run: NamedRun, where: Slice = ()) -> list[Condition]:
    """Find where a run owes its score on these metrics to the opposite fault, such as quick gaps to cut-offs.

    An opposite that is itself among the metrics is left to the caller's own rule.
    """
    names, broken, run = [metric.name for metric in metrics], [], sliced(run, where)
    for text, guarded in _OPPOSITES.items():
        if not (causes := [name for name in names if name in guarded]):
            continue
        rule = Rule.parse(text)
        if rule.metric.name not in names and run.score(rule.metric.name):
            held = rule.check(run).replace(name=text.replace(" ", f"{spelt(where)} ", 1))
            remedy = f"This is the opposite of {causes[0]}. A rule of your own on it takes its place"
            broken += [] if held.passed else [held.replace(found=f"{held.found}. {remedy}")]
    return broken


def why_unfit(run: NamedRun) -> str | None:
    """Say why a run may be chosen for nothing, if it ignores callers or mostly gives nothing to score."""
    silent = run.score("when.no_response")
    if "live" in run.results.questions and silent and round(silent.value or 0, 9) > _MOST_UNANSWERED:
        return f"it {silence_of(run)}"
    return next((f"it fails the rule that {each.name}" for each in run.conditions() if not each.passed), None)


def silence_of(run: NamedRun) -> str:
    silent = run.score("when.no_response")
    return f"leaves {silent.value:.1f}% of its turns unanswered" if silent and silent.value else ""


def _figures(found: Estimate, metric: Metric) -> str:
    if found.value is None:
        return f"{'endless' if metric.kind == 'quantile' and found.n else 'unknown'} (n={found.n})"
    interval = wording.interval(found, metric) or "no interval"
    return f"{wording.number(found.value, metric)} ({interval}, n={found.n})"
