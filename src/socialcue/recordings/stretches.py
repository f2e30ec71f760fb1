"""Cut one mixed track into stretches of speech, each of which is one voice alone or is marked as unclear."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from socialcue.core.console import progress
from socialcue.core.timeline import Span
from socialcue.media.sound import SPEECH_RATE, Samples, stream_pcm, to_samples
from socialcue.nets.speakers import FIRST_FRAME, FRAME, WINDOW, Floats, voice_prints, who_speaks
from socialcue.nets.voice_activity import speech_probabilities
from socialcue.speech.frames import Mask, runs
from socialcue.speech.spans import joined, length_s

_FRAME_S = FRAME / SPEECH_RATE
_HOP_FRAMES = 148
"""A window starts every 2.5 s, so four of them hear each moment."""
_NOBODY, _ALONE, _SEVERAL = 0, slice(1, 4), 4

_OVERLAP_FROM = 0.2
_SURELY_ALONE = 0.8
_CHANGE_MARGIN_S = 0.1
_PAUSE_S = 0.3
_SHORTEST_S = 0.15
_SHORTEST_PRINT_S = 0.4
_LONGEST_S = 4.0
"""Longer speech is divided, so that a change of speaker which the segmentation misses spoils little."""
_LEAST_SPEECH = 0.5
_AT_ONCE = 32


@dataclass(frozen=True, eq=False)
class Stretch:
    span: Span
    voice: Floats | None = None
    """Its voice print. There is none if it is too short, or may hold more than one voice."""
    numbers: Mapping[int, Floats] = field(default_factory=dict)
    """For each window that hears it, how likely it is to be each of that window's three voices."""

    def shares_voice(self, other: "Stretch") -> float | None:
        """Return how likely the segmentation finds one voice in both, if any window hears both."""
        own, theirs = self.numbers, other.numbers
        both = [own[window] @ theirs[window] for window in own.keys() & theirs.keys()]
        return float(np.mean(both)) if both else None


def find_stretches(media: Path, duration_s: float) -> list[Stretch]:
    """Return all the speech of a recording, in order."""
    with progress(f"Finding the voices in {media.name}", duration_s) as advance:
        heard = []
        for window in _windows(media, duration_s):
            heard.append(who_speaks(window))
            advance(_HOP_FRAMES * _FRAME_S)
    clear, unclear = _cut(heard, duration_s)
    with progress(f"Comparing the voices in {media.name}", len(clear)) as advance:
        stretches = []
        for spans, clips in _batches(media, clear):
            for span, clip, voice in zip(spans, clips, voice_prints(clips), strict=True):
                # The segmentation takes some noises and music for speech, which would then get a voice.
                is_speech = (speech_probabilities(clip) >= 0.5).mean() >= _LEAST_SPEECH
                stretches.append(Stretch(span, voice, _numbers(heard, span)) if is_speech else Stretch(span))
            advance(len(spans))
    return sorted([*stretches, *map(Stretch, unclear)], key=lambda stretch: stretch.span)


def _windows(media: Path, duration_s: float) -> Iterator[Samples]:
    hop = _HOP_FRAMES * FRAME
    count = 1 + max(ceil((duration_s * SPEECH_RATE - WINDOW) / hop), 0)
    return _clips(media, [(n * hop, n * hop + WINDOW) for n in range(count)])


def _batches(media: Path, spans: Sequence[Span]) -> Iterator[tuple[Sequence[Span], list[Samples]]]:
    clips = _clips(
        media, [(round(start_s * SPEECH_RATE), round(end_s * SPEECH_RATE)) for start_s, end_s in spans]
    )
    for first in range(0, len(spans), _AT_ONCE):
        some = spans[first : first + _AT_ONCE]
        yield some, [next(clips) for _ in some]


def _clips(media: Path, ranges: Sequence[tuple[int, int]]) -> Iterator[Samples]:
    """Yield ranges of samples, which start in order, from one pass over the sound."""
    blocks, held, offset = stream_pcm(media), np.zeros(0, np.int16), 0
    for first, last in ranges:
        while offset + len(held) < last:
            dropped = min(first - offset, len(held))
            block = next(blocks, np.zeros((SPEECH_RATE, 1), np.int16))
            held, offset = np.concatenate([held[dropped:], block[:, 0]]), offset + dropped
        yield to_samples(held[first - offset : last - offset])


def _cut(heard: Sequence[Floats], duration_s: float) -> tuple[list[Span], list[Span]]:
    """Average the windows, and return the spans of one voice and the rest of the speech."""
    length = len(heard[0])
    totals = np.zeros((4, (len(heard) - 1) * _HOP_FRAMES + length), np.float32)
    changes = np.zeros(totals.shape[1], bool)
    # A window is surest in its middle, where it has heard what comes before and after.
    weight = np.hamming(length)
    for number, window in enumerate(heard):
        frames = slice(number * _HOP_FRAMES, number * _HOP_FRAMES + length)
        rows = np.ones(length), window[:, _NOBODY], window[:, _ALONE].max(axis=1), window[:, _SEVERAL]
        totals[:, frames] += weight * np.array(rows)
        changes[frames] |= _changes(window)
    nobody, alone, several = totals[1:] / totals[0]
    speech = (nobody < 0.5) & (np.arange(len(nobody)) * _FRAME_S < duration_s - _FRAME_S)
    doubtful = changes | (several > _OVERLAP_FROM)
    clear, is_clear = [], np.zeros_like(speech)
    for first, last in _phrases(speech & ~doubtful, doubtful):
        count = ceil((last - first) * _FRAME_S / _LONGEST_S)
        for start, end in pairwise(np.linspace(first, last, count + 1).astype(int).tolist()):
            sureness = alone[start:end].sum() / (1 - nobody[start:end]).sum()
            if (end - start) * _FRAME_S >= _SHORTEST_PRINT_S and sureness >= _SURELY_ALONE:
                clear.append(_span(start, end))
                is_clear[start:end] = True
    rest = joined(_span(*run) for run in runs(speech & ~is_clear))
    return clear, [span for span in rest if length_s(span) >= _SHORTEST_S]


def _changes(window: Floats) -> Mask:
    """Mark where one voice gives way to another in a window, with any silence between them."""
    classes = window.argmax(axis=1)
    frames = np.flatnonzero((classes != _NOBODY) & (classes != _SEVERAL))
    changes = np.zeros(len(window), bool)
    for index in np.flatnonzero(np.diff(classes[frames])):
        last, first = frames[index : index + 2]
        margin = round(_CHANGE_MARGIN_S / _FRAME_S) if first == last + 1 else 0
        changes[max(last + 1 - margin, 0) : first + margin] = True
    return changes


def _phrases(speech: Mask, doubtful: Mask) -> list[tuple[int, int]]:
    """Join runs of speech across the short pauses in which nothing is in doubt."""
    found: list[tuple[int, int]] = []
    for first, last in runs(speech):
        if (
            found
            and (first - found[-1][1]) * _FRAME_S < _PAUSE_S
            and not doubtful[found[-1][1] : first].any()
        ):
            first = found.pop()[0]
        found.append((first, last))
    return found


def _span(first: int, last: int) -> Span:
    start_s, end_s = (
        round((FIRST_FRAME + (frame - 0.5) * FRAME) / SPEECH_RATE, 3) for frame in (first, last)
    )
    return start_s, end_s


def _numbers(heard: Sequence[Floats], span: Span) -> dict[int, Floats]:
    first, last = (round((at_s * SPEECH_RATE - FIRST_FRAME) / FRAME + 0.5) for at_s in span)
    numbers = {}
    for window in range(
        max((first - len(heard[0])) // _HOP_FRAMES, 0), min(last // _HOP_FRAMES + 1, len(heard))
    ):
        start, end = (max(frame - window * _HOP_FRAMES, 0) for frame in (first, last))
        voices = heard[window][start:end, _ALONE].sum(axis=0, dtype=np.float32)
        if voices.sum() * _FRAME_S >= min(length_s(span) / 2, 1):
            numbers[window] = voices / voices.sum()
    return numbers
