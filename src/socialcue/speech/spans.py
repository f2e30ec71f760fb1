"""Arithmetic on spans of time. A search takes spans that are in order, and never reads them all."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from operator import itemgetter

from socialcue.core.timeline import Span

START, END = itemgetter(0), itemgetter(1)
_SAME_S = 5e-7


def between(start_s: float, end_s: float) -> float:
    """The seconds from one time to another, rounded so that 4.1 - 3.1 meets a threshold of 1.0."""
    return round(end_s - start_s, 6)


def joined(spans: Iterable[Span], pause_s: float) -> list[Span]:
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
    """The index of the last span that follows this one with no pause of `pause_s`."""
    while index + 1 < len(spans) and between(spans[index][1], spans[index + 1][0]) < pause_s:
        index += 1
    return index


def meeting(spans: Sequence[Span], start_s: float, end_s: float) -> Sequence[Span]:
    """The spans that end after `start_s` and start before `end_s`."""
    return spans[bisect_right(spans, start_s, key=END) : bisect_left(spans, end_s, key=START)]


def times_within(times_s: Sequence[float], start_s: float, end_s: float) -> Sequence[float]:
    """The times from `start_s` to `end_s`, both included."""
    return times_s[bisect_left(times_s, start_s - _SAME_S) : bisect_right(times_s, end_s + _SAME_S)]
