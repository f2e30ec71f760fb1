"""What an axis can add to the page: charts, sentences, and the timeline under a failure's player."""

from collections.abc import Callable, Coroutine, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from socialcue.core.timeline import Cut, Span, Timeline
from socialcue.report.runs import NamedRun
from socialcue.stats.metric import Metric

_LONGEST_LEAD_IN_S = 10


class Response(NamedTuple):
    at_s: float | None
    """None for what has no moment, such as a reply that never came."""
    text: str
    is_silent_entry: bool = False
    """Whether the model came in here in writing alone, so that the player must sound a cue."""


@dataclass(frozen=True)
class TimelineChart:
    """The timeline under a failure's player, on the call's clock if it has `speech` and else the clip's."""

    shown: Span
    cue_s: float
    """The moment that the model was to act on. The ticks count from it."""
    cue: str
    response: Response | None
    how_to_read: str
    band: Span | None = None
    looks_s: tuple[float, ...] = ()
    speech: Timeline | None = None
    played: Cut | None = None
    """What the player holds, where the clip that was sent would not show the failure."""

    @property
    def clip_start_s(self) -> float:
        """Where the embedded clip starts. A short lead-in stays, since the clip as sent is in the cache."""
        return self.shown[0] if self.speech or self.shown[0] > _LONGEST_LEAD_IN_S else 0

    def packed(self) -> tuple[object, ...]:
        """Give the chart in the order that timeline.js reads, with its times in seconds from the cue."""
        first_s, last_s = self.shown

        def from_cue(*times_s: float) -> tuple[float, ...]:
            return tuple(round(at_s - self.cue_s, 2) for at_s in times_s)

        def lane(spans: tuple[Span, ...]) -> tuple[tuple[float, ...], ...]:
            return tuple(from_cue(*span) for span in spans if span[1] >= first_s and span[0] < last_s)

        at_s, response, is_silent_entry = self.response or (None, None, False)
        return (
            *from_cue(first_s, last_s, self.clip_start_s),
            self.cue,
            None if at_s is None else from_cue(at_s)[0],
            response,
            self.band and from_cue(*self.band),
            from_cue(*self.looks_s),
            self.speech and (lane(self.speech.caller), lane(self.speech.agent)),
            self.how_to_read,
            is_silent_entry,
        )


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
    more_rows: Callable[[NamedRun], Iterable[Metric]] = lambda run: ()
    """Gives the scores that follow the axis's headlines in the summary."""
    exhibits: Callable[[Any, Any], Coroutine[Any, Any, Any]] | None = None
    """Takes the runs and an `EmbeddedClips`, and gives what the template plays, unless it is private."""

    @property
    def own(self) -> dict[str, Callable[..., Any]]:
        return {chart.__name__: chart for chart in self.charts}
