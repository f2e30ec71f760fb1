"""The tests between runs, and against the baseline. Every table and sentence that ranks runs reads these."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Literal

from socialcue.axes import AXES, METRICS
from socialcue.core.results import Baseline
from socialcue.report import wording
from socialcue.report.runs import NamedRun, contrast_between
from socialcue.runs.raters import is_person
from socialcue.stats.intervals import Contrast, corrected
from socialcue.stats.metric import Metric

Side = Literal["better", "worse"] | None
"""None where the difference may be chance."""


class Standings:
    def __init__(self, runs: Sequence[NamedRun]) -> None:
        self.runs = runs
        # A person who only rated replies has no scores.
        self.scored = [run for run in runs if run.results.counts.planned or not is_person(run)]
        self.models = [run for run in self.scored if not run.is_baseline]
        self.headlines = headlines(self.models)
        self._contrasts: dict[Metric, dict[tuple[str, str], Contrast]] = {}

    @property
    def has_baseline(self) -> bool:
        return any(map(self.baselines, self.headlines))

    def contrast(self, metric: Metric, first: NamedRun, second: NamedRun) -> Contrast | None:
        """Return the second run's score minus the first's, with a p that is corrected for the other pairs."""
        if metric not in self._contrasts:
            self._contrasts[metric] = self._tested(metric)
        return self._contrasts[metric].get((first.name, second.name))

    def strict_contrast(self, metric: Metric, first: NamedRun, second: NamedRun) -> Contrast | None:
        """Test with the items that escape a metric counted. If none does, the plain test is not repeated."""
        has_escapes = any(run.escapes(metric) for run in self.runs)
        return self.contrast(metric.strict if has_escapes else metric, first, second)

    def side(self, metric: Metric, run: NamedRun, other: NamedRun) -> Side:
        """Say how a run does beside another, where giving no answer counts against either."""
        contrast = self.strict_contrast(metric, other, run)
        if contrast is None or not contrast.is_significant or not metric.better:
            return None
        return "better" if metric.prefers(contrast.value) else "worse"

    def baseline(self, metric: Metric, run: NamedRun) -> Baseline | None:
        """Return the best of the trivial answers to a model's items, and of the baselines that were run."""
        trivial, best = run.results.baselines.get(metric.name), self.best_baseline_run(metric)
        if best is None or not metric.has_baseline:
            return trivial
        value = best.results[metric.name].value or 0
        return trivial if trivial and trivial.value > value + 1e-9 else Baseline(name=best.name, value=value)

    def baseline_to_beat(self, metric: Metric, run: NamedRun) -> Baseline | None:
        """Return the baseline, unless the metric is half of a trade-off, which a baseline can always win."""
        return None if metric.control else self.baseline(metric, run)

    def baselines(self, metric: Metric) -> list[Baseline]:
        """List the models' baselines. There are several only where they were asked different items."""
        found = (self.baseline(metric, run) for run in self.models)
        return list({(each.name, round(each.value, 6)): each for each in found if each}.values())

    def highest_baseline(self, metric: Metric) -> float | None:
        return max((each.value for each in self.baselines(metric)), default=None)

    def side_of_baseline(self, metric: Metric, run: NamedRun) -> Side:
        baseline, found = self.baseline_to_beat(metric, run), run.score(metric.name)
        if not (baseline and found):
            return None
        if (best := self.best_baseline_run(metric)) and baseline.name == best.name:
            return self.side(metric, run, best)
        if found.low is None or found.high is None or found.low - 1e-9 <= baseline.value <= found.high + 1e-9:
            return None
        return "better" if metric.prefers(found.low - baseline.value) else "worse"

    def best_baseline_run(self, metric: Metric) -> NamedRun | None:
        baselines = (run for run in self.runs if run.is_baseline and not is_person(run))
        return next(iter(ranked(metric, (run for run in baselines if run.score(metric.name)))), None)

    def _tested(self, metric: Metric) -> dict[tuple[str, str], Contrast]:
        """Test every pair of runs. The best is picked after looking, so Holm's correction is over all models.

        Each model's tests against the baselines are corrected apart. So more baselines move no verdict on the
        models, and more models move no model's standing against the baseline.
        """
        scored = [run for run in self.runs if run.standing(METRICS[metric.name]) is not None]
        families = defaultdict(list)
        for pair in combinations(scored, 2):
            models = [run.name for run in pair if not run.is_baseline]
            families[models[0] if len(models) == 1 else len(models)].append(pair)
        contrasts: dict[tuple[str, str], Contrast] = {}
        for family in families.values():
            tested = corrected([contrast_between(metric, *pair) for pair in family])
            for (first, second), contrast in zip(family, tested, strict=True):
                if contrast and metric.is_judged and first.judging != second.judging:
                    contrast = Contrast(contrast.value, None, None, None, contrast.n)
                if contrast:
                    contrasts |= {(first.name, second.name): contrast, (second.name, first.name): -contrast}
        return contrasts


def ranked(metric: Metric, runs: Iterable[NamedRun]) -> list[NamedRun]:
    """Sort the runs that have a standing on a metric, the best first."""
    known = (run for run in runs if run.standing(metric) is not None)
    return sorted(known, key=lambda run: run.standing(metric) or 0, reverse=metric.better != "lower")


def headlines(runs: Sequence[NamedRun]) -> list[Metric]:
    """List the metrics that stand for an axis in any of the runs."""
    own = {metric.name for run in runs for axis in AXES for metric in run.headlines(axis)}
    return [METRICS[name] for axis in AXES for name in wording.skills(axis) if name in own]
