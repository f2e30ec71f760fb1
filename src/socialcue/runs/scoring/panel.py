"""Each judge's own mean, and how well each pair agrees."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from socialcue.axes import AXES
from socialcue.core.calls import Reply
from socialcue.core.outcomes import Outcome
from socialcue.core.results import Agreement, Panel
from socialcue.runs.scoring.usage import UsageTotal
from socialcue.stats.tallies import Tallies
from socialcue.store.manifest import Manifest


class PanelSummary:
    def __init__(self, manifest: Manifest) -> None:
        judged = next((AXES[name] for name in manifest.axes if AXES[name].is_judged), None)
        self._judges = manifest.settings.panel if judged else ()
        self._metrics = [judged.judge_metric(judge, manifest.parts) for judge in self._judges if judged]
        self._means = Tallies(self._metrics)
        self._rows: list[list[float]] = []
        self._usage = UsageTotal()

    def add(self, outcome: Outcome, consulted: Iterable[Reply]) -> None:
        for reply in consulted:
            self._usage.add(reply)
        if self._metrics:
            self._means.add(outcome)
        if outcome.verdicts:
            self._rows.append([(metric.tally(outcome) or [np.nan])[0] for metric in self._metrics])

    def result(self) -> Panel:
        pairs = (self._agreement(*pair) for pair in combinations(range(len(self._judges)), 2))
        return Panel(
            means=self._means.estimates(),
            agreement=tuple(pair for pair in pairs if pair),
            usage=self._usage.total(),
        )

    def _agreement(self, first: int, second: int) -> Agreement | None:
        scores = np.array(self._rows).reshape(-1, len(self._judges))[:, [first, second]]
        scores = scores[~np.isnan(scores).any(axis=1)]
        if not len(scores):
            return None
        return Agreement(
            judges=(self._judges[first], self._judges[second]),
            pearson=float(np.corrcoef(scores.T)[0, 1]) if scores.std(axis=0).all() else None,
            mean_absolute_difference=float(np.abs(scores[:, 0] - scores[:, 1]).mean()),
            n=len(scores),
        )
