"""Do arithmetic on spans of time. A search takes spans that are in order, and never reads them all."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

from socialcue.core.timeline import Span

START, END = itemgetter(0), itemgetter(1)
TOUCHING_S = 1e-9
"""Only spans that touch or overlap have a shorter pause than this between them."""
_SAME_S = 5e-7


def between(start_s: float, end_s: float) -> float:
    """Return the seconds from one time to another, rounded so that 4.1 - 3.1 meets a threshold of 1.0."""
    return round(end_s - start_s, 6)


def length_s(span: Span) -> float:
    return span[1] - span[0]


def shared_s(one: Span, other: Span) -> float:
    """Return the seconds for which two spans overlap."""
    return max(0.0, min(one[1], other[1]) - max(one[0], other[0]))


def joined(spans: Iterable[Span], pause_s: float = TOUCHING_S) -> list[Span]:
    """Sort the spans, and join them across pauses under `pause_s`.

    >>> joined([(0, 1), (1.2, 2), (4, 5)], pause_s=0.5)
    [(0, 2), (4, 5)]
    """
    stretches: list[Span] = []
    for start_s, end_s in sorted(spans):
        if stretches and between(stretches[-1][1], start_s) < pause_s:
            stretches[-1] = stretches[-1][0], max(stretches[-1][1], end_s)
        else:
            stretches.append((start_s, end_s))
    return stretches


def last_joined(spans: Sequence[Span], index: int, pause_s: float) -> int:
    """Return the index of the last span that follows this one with no pause of `pause_s`."""
    while index + 1 < len(spans) and between(spans[index][1], spans[index + 1][0]) < pause_s:
        index += 1
    return index


def meeting(spans: Sequence[Span], start_s: float, end_s: float) -> Sequence[Span]:
    """Return the spans that end after `start_s` and start before `end_s`."""
    return spans[bisect_right(spans, start_s, key=END) : bisect_left(spans, end_s, key=START)]


def within(spans: Sequence[Span], start_s: float, end_s: float) -> list[Span]:
    """Return the parts of the spans that lie between two times."""
    met = meeting(spans, start_s, end_s) if start_s < end_s else []
    return [(max(first_s, start_s), min(last_s, end_s)) for first_s, last_s in met]


def gaps(spans: Sequence[Span], start_s: float, end_s: float) -> list[Span]:
    """Return the stretches between two times that no span covers.

    >>> gaps([(0, 2), (3, 4)], 1, 6)
    [(2, 3), (4, 6)]
    """
    edges = [start_s, *(edge for span in within(spans, start_s, end_s) for edge in span), end_s]
    return [gap for gap in zip(edges[::2], edges[1::2], strict=True) if length_s(gap) > 0]


def covered_s(spans: Sequence[Span], start_s: float, end_s: float) -> float:
    """Return how many of the seconds between two times the spans cover."""
    return sum(map(length_s, within(spans, start_s, end_s)))


def times_within(times_s: Sequence[float], start_s: float, end_s: float) -> Sequence[float]:
    """Return the times from `start_s` to `end_s`, both included."""
    return times_s[bisect_left(times_s, start_s - _SAME_S) : bisect_right(times_s, end_s + _SAME_S)]
