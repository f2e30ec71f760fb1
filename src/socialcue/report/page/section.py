"""What the page shows of one axis alone. All of it is optional."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from socialcue.report.page.timelines import TimelineChart
from socialcue.report.runs import NamedRun


@dataclass(frozen=True)
class Section:
    charts: Iterable[Callable[..., Any]] = ()
    """The functions that the axis's template, `templates/sections/NAME.html`, finds in `own`."""
    sentences: Callable[[NamedRun], Iterable[str]] = lambda run: ()
    """Gives what follows the axis's score in the summary."""
    explained_tags: tuple[str, ...] = ()
    """The tags that those sentences cover, and that are not named again as the weakest."""
    own_tags: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tags and values that are socialcue's own words, and so stay in a private report."""
    gravity: Mapping[str, int] = field(default_factory=dict)
    """The weight of each kind of failure in a call, where it is more than 1."""
    timeline: Callable[[Any], TimelineChart | None] = lambda failure: None
    """Draws the chart under a failure's player."""
    details: Callable[[Any], dict[str, Any]] = lambda failure: {}
    """Gives more texts for a failure's card. A private report gets none."""

    @property
    def own(self) -> dict[str, Callable[..., Any]]:
        return {chart.__name__: chart for chart in self.charts}
