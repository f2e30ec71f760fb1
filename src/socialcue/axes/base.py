"""What an axis is. `runs` carries out any axis, and `report` lays out any axis, through this record alone."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from socialcue.axes.parts import Asking, Calling, Comparing, Judging, Presentation, Rating
from socialcue.core.audit import Finding
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.core.settings import Settings
from socialcue.stats.metric import Metric


@dataclass(frozen=True, kw_only=True, eq=False)
class Axis:
    """One kind of test. It can be asked of a model, played to an agent, or both."""

    name: str
    title: str
    """The question that it answers about a model or an agent."""
    item_type: type[Item]
    outcome_type: type[Outcome] = Outcome
    metrics: Sequence[Metric]
    presentation: Presentation
    asking: Asking | None = None
    calling: Calling | None = None
    comparing: Comparing | None = None
    judging: Judging | None = None
    rating: Rating = field(default_factory=Rating)
    trivial: Mapping[str, Callable[[Any], Outcome]] = field(default_factory=dict)
    """For each way to answer without attending to the clip, the outcome that it would have had."""
    audit: Callable[[Any], Iterable[Finding]] = lambda item: ()
    """Finds what `check` should report in an item's own words."""
    takes: Callable[[Any], bool] = lambda item: True
    """Tells which items of its type it applies to."""

    def applies(self, item: Item) -> bool:
        return isinstance(item, self.item_type) and self.takes(item)

    def calling_under(self, settings: Settings) -> Calling | None:
        """Choose the path: return how it calls an agent, or None if these settings have it ask a model."""
        return self.calling if self.asking is None or settings.timing == "live" else None

    @property
    def has_panel(self) -> bool:
        """Whether the judges of `--judge` score it."""
        return bool(self.judging and self.judging.mean_of_judge)
