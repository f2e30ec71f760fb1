"""Stretches of time, kept in order so that a look-up costs the same in a long recording as in a short one."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from typing import NamedTuple


class Span(NamedTuple):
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
        self._spans: list[Span] = []
        for start_s, end_s in sorted(spans):
            if self._spans and start_s - self._spans[-1].end_s <= bridge_s:
                last = self._spans.pop()
                start_s, end_s = last.start_s, max(end_s, last.end_s)
            self._spans.append(Span(start_s, end_s))

    def __iter__(self) -> Iterator[Span]:
        return iter(self._spans)

    def __len__(self) -> int:
        return len(self._spans)

    def meeting(self, start_s: float, end_s: float) -> list[Span]:
        """The whole of each span that reaches into this stretch."""
        first = bisect_right(self._spans, start_s, key=lambda span: span.end_s)
        return self._spans[first : bisect_left(self._spans, end_s, key=lambda span: span.start_s)]

    def within(self, start_s: float, end_s: float) -> list[Span]:
        """The parts that lie inside this stretch."""
        met = self.meeting(start_s, end_s) if start_s < end_s else []
        return [Span(max(span.start_s, start_s), min(span.end_s, end_s)) for span in met]

    def gaps(self, start_s: float, end_s: float) -> list[Span]:
        """The parts of this stretch that no span covers."""
        edges = [start_s, *(edge for span in self.within(start_s, end_s) for edge in span), end_s]
        return [gap for gap in map(Span, edges[::2], edges[1::2]) if gap.length_s > 0]

    def covered_s(self, start_s: float, end_s: float) -> float:
        return sum(span.length_s for span in self.within(start_s, end_s))
