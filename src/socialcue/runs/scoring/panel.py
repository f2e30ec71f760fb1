"""What the responses cost, each judge's own mean, and how well each pair of judges agrees."""

from collections.abc import Iterable
from itertools import combinations

import numpy as np

from socialcue.axes import AXES
from socialcue.core.outcomes import Outcome
from socialcue.core.questions import Reply
from socialcue.core.results import Agreement, Panel, Spending
from socialcue.stats.tallies import Tallies
from socialcue.store.manifest import Manifest


class UsageTotal:
    """Adds up tokens and cost. A sum is unknown once a billed response lacks its part."""

    def __init__(self) -> None:
        self._calls = 0
        self._sums: dict[str, float | None] = {"input_tokens": 0, "output_tokens": 0, "cost_usd": 0}

    def add(self, reply: Reply) -> None:
        if reply.is_billed:
            self._calls += 1
            for name, total in self._sums.items():
                part = getattr(reply.usage, name)
                self._sums[name] = None if total is None or part is None else total + part

    def total(self) -> Spending:
        return Spending.model_validate({"calls": self._calls, **self._sums} if self._calls else {})


class PanelSummary:
    """Gathers the judges' scores and cost from a stream of outcomes."""

    def __init__(self, manifest: Manifest) -> None:
        judging = (AXES[name].judging for name in manifest.axes)
        mean_of = next((each.mean_of_judge for each in judging if each and each.mean_of_judge), None)
        self._judges = manifest.settings.panel if mean_of else ()
        self._metrics = [mean_of(judge, manifest.parts) for judge in self._judges if mean_of]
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
            pearson=float(np.corrcoef(scores.T)[0, 1]) if np.ptp(scores, axis=0).all() else None,
            mean_absolute_difference=float(np.abs(scores[:, 0] - scores[:, 1]).mean()),
            n=len(scores),
        )
