"""Several runs side by side: what to call each, how they differ, and which items they share."""

import dataclasses
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path, PurePath
from typing import TypeVar

from socialcue.axes import AXES, METRICS
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.core.paths import typed_path
from socialcue.core.record import fingerprint
from socialcue.core.results import WARNING, Condition, Estimate
from socialcue.report import wording
from socialcue.runs.opening import Run, RunRecord, open_run
from socialcue.runs.raters import is_person
from socialcue.stats.intervals import Contrast, Sample, difference, value_of
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import measure, paired, recordings_of, sample_of, unpaired
from socialcue.store.folder import is_run

# These follow from other fields of the signature, and are named only where nothing else differs.
_DERIVED = ("streams", "items", "media", "fps", "max_side")
_OF_THE_ITEMS = ("suite", "items", "media")
_JUDGING = ("judge_params", "judge_scale", "judge_context", "rubric")

OutcomeT = TypeVar("OutcomeT", bound=Outcome)
Runs = str | Path | Run | Sequence[str | Path | Run]
"""One run or several. A folder of runs stands for those inside it."""


@dataclasses.dataclass(frozen=True)
class NamedRun(Run):
    """A run among others, under a short and unique name, with its items and outcomes at hand."""

    name: str
    is_baseline: bool
    """A built-in baseline or a person, among real models."""
    # These are kept, since many runs make many pairs.
    _escapes: dict[Metric, Counter[str]] = dataclasses.field(default_factory=dict, init=False, repr=False)
    _standings: dict[Metric, float | None] = dataclasses.field(default_factory=dict, init=False, repr=False)
    _keys_counted: dict[Metric, set[str]] = dataclasses.field(default_factory=dict, init=False, repr=False)
    _samples: dict[Metric, Sample | None] = dataclasses.field(default_factory=dict, init=False, repr=False)

    # Comparing whole results, as a `Run` does, would be slow.
    __eq__, __hash__ = object.__eq__, object.__hash__

    @property
    def is_observed(self) -> bool:
        """Whether it scores recorded calls, in which nothing was asked and no item is another run's."""
        return self.results.observed

    @property
    def call_count(self) -> int:
        """How many recordings its items come from."""
        return len({outcome.recording for outcome in self.planned})

    @cached_property
    def record(self) -> RunRecord:
        return RunRecord(self)

    @property
    def judging(self) -> tuple[object, ...]:
        """Who judged its replies, and how. Judged scores compare only where this is the same."""
        manifest = self.record.manifest
        panel = manifest.authors_panel or frozenset(manifest.settings.panel)
        return panel, *map(self.results.conditions.get, _JUDGING)

    @cached_property
    def items_by_id(self) -> dict[str, Item]:
        return {item.id: item for item in self.items()}

    @cached_property
    def positions(self) -> dict[str, int]:
        """Each item's line in items.jsonl."""
        return {name: line for line, name in enumerate(self.items_by_id, 1)}

    @cached_property
    def outcomes_by_key(self) -> dict[str, Outcome]:
        """The outcomes by a hash of their item, since two suites may use one id for different items."""
        available = (each for each in self.outcomes() if each.status != "unavailable")
        return {self._keys.get(each.id, each.id): each for each in available}

    @cached_property
    def keys_by_axis(self) -> dict[str, set[str]]:
        """The keys of the items that the run was given, even where their media could not be had."""
        keys = defaultdict(set)
        for name, item in self.items_by_id.items():
            keys[item.axis].add(self._keys[name])
        return dict(keys)

    @cached_property
    def _keys(self) -> dict[str, str]:
        return {name: _key(item) for name, item in self.items_by_id.items()}

    @property
    def planned(self) -> Iterable[Outcome]:
        """The outcomes of the items whose media could be had."""
        return self.outcomes_by_key.values()

    def planned_as(self, kind: type[OutcomeT]) -> list[OutcomeT]:
        return [outcome for outcome in self.planned if isinstance(outcome, kind)]

    def score(self, metric: str) -> Estimate | None:
        """Return a metric's estimate, or None where it was not planned or is null."""
        found = self.results.metrics.get(metric)
        return None if found is None or found.value is None else found

    def never_met(self, metric: Metric) -> bool:
        """Tell whether its recorded callers gave a metric nothing to measure, as when nobody interrupted."""
        found = self.results.metrics.get(metric.name)
        return self.is_observed and found is not None and not found.n and not self.escapes(metric)

    def headlines(self, axis: str) -> list[Metric]:
        """List the metrics that stand for an axis in this run."""
        calling, groups = AXES[axis].calling, AXES[axis].presentation.headlines
        if calling and calling.headlines and calling.part in self.results.questions:
            groups = (calling.headlines,)
        known = ([METRICS[name] for name in group if self.score(name)] for group in groups)
        return next(filter(None, known), [])

    def conditions(self) -> list[Condition]:
        """List what the run's axes ask of it in every gate, whatever the rules."""
        callings = (axis.calling for axis in AXES.values() if axis.metrics[0].name in self.results.metrics)
        return [condition for each in callings if each for condition in each.conditions(self.results)]

    def escapes(self, metric: Metric) -> Counter[str]:
        """Count the items that escape a metric, by the way in which they do."""
        if metric not in self._escapes:
            is_asked = metric.escapes and metric.name in self.results.metrics
            self._escapes[metric] = Counter(
                filter(None, map(metric.escape_of, self.planned if is_asked else ()))
            )
        return self._escapes[metric]

    def strict_score(self, metric: Metric) -> Estimate | None:
        """Estimate a metric, if it was planned, with the items that escape it counted as the worst."""
        found = self.results.metrics.get(metric.name)
        return measure(metric.strict, self.planned) if found and self.escapes(metric) else found

    def standing(self, metric: Metric) -> float | None:
        """Return the strict value by which the run is ranked. A wait for no answer is infinite."""
        if metric not in self._standings:
            found = self.strict_score(metric)
            value = found.value if found else None
            if found and found.n and value is None and metric.kind == "quantile" and metric.is_tested:
                outcomes = list(self.planned)
                sample = sample_of(metric.strict, outcomes, recordings_of(outcomes))
                value = value_of(metric, sample[0]) if sample else None
            self._standings[metric] = value
        return self._standings[metric]

    def keys_counted(self, metric: Metric) -> set[str]:
        """Return the keys of the items that bear on a metric."""
        if metric not in self._keys_counted:
            counted = ((key, metric.contribution(each)) for key, each in self.outcomes_by_key.items())
            self._keys_counted[metric] = {key for key, each in counted if each.tally or each.cause}
        return self._keys_counted[metric]

    def sample(self, metric: Metric) -> Sample | None:
        """Return the tallies and recordings of the items that bear on a metric, sorted by their keys."""
        if metric not in self._samples:
            outcomes = [self.outcomes_by_key[key] for key in sorted(self.keys_counted(metric))]
            self._samples[metric] = sample_of(metric, outcomes, recordings_of(outcomes)) if outcomes else None
        return self._samples[metric]


def open_runs(runs: Runs) -> list[NamedRun]:
    given = [runs] if isinstance(runs, str | Path | Run) else runs
    opened = [open_run(run) for each in given for run in _inside(each) or [each]]
    are_models = [not (is_person(run) or run.results.model.startswith("baseline:")) for run in opened]
    return [
        NamedRun(run.folder, run.results, name, is_baseline=any(are_models) and not is_model)
        for run, name, is_model in zip(opened, _names(opened), are_models, strict=True)
    ]


def naturally(text: str) -> list[str | float]:
    """Give a key that sorts texts by the numbers in them.

    >>> sorted(["wait=1000", "wait=0.25", "wait=200"], key=naturally)
    ['wait=0.25', 'wait=200', 'wait=1000']
    """
    parts = re.split(r"(\d+(?:\.\d+)?)", text)
    return [float(part) if index % 2 else part for index, part in enumerate(parts)]


def having(runs: Iterable[NamedRun], *metrics: str) -> list[NamedRun]:
    return [run for run in runs if all(map(run.score, metrics))]


def unlike(runs: Sequence[NamedRun]) -> list[str]:
    """Write a sentence for each way in which the signatures differ, other than in the model."""
    sentences = [] if len(runs) < 2 or are_paired(*runs) else [wording.UNPAIRED]
    expected = {"model", *(_OF_THE_ITEMS if sentences else ())}
    if all(run.record.manifest.varied for run in runs):
        expected.add("params")
    if len(panels := {run.record.manifest.authors_panel for run in runs}) == 1 and None not in panels:
        expected.add("judges")  # One model can be imported in one run, and called in another.
    for field in _differing(runs):
        groups: dict[str, list[str]] = {}
        for run in runs:
            groups.setdefault(run.results.conditions.get(field, ""), []).append(run.name)
        sides = "; ".join(
            f"{'none' if value == '-' else value} for {', '.join(who)}"
            for value, who in groups.items()
            if value
        )
        if field not in expected:
            sentences.append(f"The runs differ in {field}: {sides}.")
    return sentences


def warnings_of(runs: Sequence[NamedRun]) -> list[str]:
    """List what casts doubt on each run's scores, with the run's name."""
    stale = "Some of its replies may be from before the model changed. Run it again with --fresh."
    return [
        f"{run.name}: {warning}"
        for run in runs
        for warning in (*run.results.notes.get(WARNING, ()), *[stale] * run.results.is_stale)
    ]


def are_paired(*runs: NamedRun) -> bool:
    return not any(run.is_observed for run in runs)


def comparable(first: NamedRun, second: NamedRun) -> tuple[list[Outcome], list[Outcome]]:
    """Return what each run is compared on: the items that they share, or else all observed moments."""
    if not are_paired(first, second):
        return list(first.planned), list(second.planned)
    one, other = first.outcomes_by_key, second.outcomes_by_key
    if shared := [key for key in one if key in other]:
        return [one[key] for key in shared], [other[key] for key in shared]
    raise InputError(f"{first.folder} and {second.folder} have no items in common. Run both on one suite.")


def contrast_between(metric: Metric, first: NamedRun, second: NamedRun) -> Contrast | None:
    """Test the second run's score minus the first's."""
    if not are_paired(first, second):
        return unpaired(metric, *comparable(first, second))
    # Whole runs of the same items are the usual case, and a leaderboard has hundreds of such pairs.
    is_row_by_row = metric.kind != "quantile" and first.results.complete and second.results.complete
    if is_row_by_row and first.keys_counted(metric) == second.keys_counted(metric):
        before, after = first.sample(metric), second.sample(metric)
        return before and after and difference(metric, before[0], after[0], before[1])
    one, other = first.outcomes_by_key, second.outcomes_by_key
    keys = (first.keys_counted(metric) | second.keys_counted(metric)) & one.keys() & other.keys()
    return paired(metric, [(one[key], other[key]) for key in sorted(keys)])


def _names(runs: Sequence[Run]) -> list[str]:
    """Give each run a unique name. Runs of one model are told apart by what differs between them."""
    names = []
    for run in runs:
        namesakes = [other for other in runs if other.results.name == run.results.name]
        fields = [name for name in _differing(namesakes) if name != "model"]
        telling = ([name for name in fields if name not in _DERIVED] or fields)[:2]
        detail = ", ".join(_setting(run, name) for name in telling)
        names.append(f"{run.results.name} ({detail})" if detail else run.results.name)
    names = [
        f"{name} [{run.folder.name}]" if names.count(name) > 1 else name
        for name, run in zip(names, runs, strict=True)
    ]
    return [f"{name} #{index + 1}" if names.count(name) > 1 else name for index, name in enumerate(names)]


def _inside(run: str | Path | Run) -> Sequence[str | Path | Run]:
    if isinstance(run, Run) or is_run(folder := typed_path(run)):
        return []
    return sorted(filter(is_run, folder.glob("*/")), key=lambda path: naturally(path.name))


def _key(item: Item) -> str:
    item = item.with_paths(lambda media: PurePath(media).name)
    fields = {"id", "axis", "start_s", *item.identity_fields}
    return fingerprint([item.model_dump(mode="json", include=fields), item.media])


def _differing(runs: Sequence[Run]) -> list[str]:
    """List the fields in which runs' signatures differ. One that an imported run lacks is no difference."""
    fields = dict.fromkeys(field for run in runs for field in run.results.conditions)
    return [
        field for field in fields if len({run.results.conditions.get(field) for run in runs} - {None}) > 1
    ]


def _setting(run: Run, field: str) -> str:
    value = run.results.conditions.get(field, "-")
    return f"no {field}" if value == "-" else value if field == "params" else f"{field} {value}"
