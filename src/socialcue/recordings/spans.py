"""Stretches of time, kept in order so that a look-up costs the same in a long recording as in a short one."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from socialcue.speech.spans import joined, meeting


class Span(NamedTuple):
    """A timeline's pair of times, with names for its parts."""

    start_s: float
    end_s: float

    @property
    def length_s(self) -> float:
        return self.end_s - self.start_s

    def shared_s(self, other: "Span") -> float:
        return max(0.0, min(self.end_s, other.end_s) - max(self.start_s, other.start_s))


class Spans:
    """The union of some spans. Gaps of up to `bridge_s` are closed."""

    def __init__(self, spans: Iterable[tuple[float, float]] = (), bridge_s: float = 0.0) -> None:
        self._spans = [Span(*span) for span in joined(spans, bridge_s + 1e-9)]

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def meeting(self, start_s: float, end_s: float) -> list[Span]:
        """Return the whole of each span that reaches into this stretch."""
        return [Span(*span) for span in meeting(self._spans, start_s, end_s)]

    def within(self, start_s: float, end_s: float) -> list[Span]:
        """Return the parts of the spans that lie inside this stretch."""
        met = self.meeting(start_s, end_s) if start_s < end_s else []
        return [Span(max(span.start_s, start_s), min(span.end_s, end_s)) for span in met]

    def gaps(self, start_s: float, end_s: float) -> list[Span]:
        """Return the parts of this stretch that no span covers."""
        edges = [start_s, *(edge for span in self.within(start_s, end_s) for edge in span), end_s]
        return [gap for gap in map(Span, edges[::2], edges[1::2]) if gap.length_s > 0]

    def covered_s(self, start_s: float, end_s: float) -> float:
        return sum(span.length_s for span in self.within(start_s, end_s))
