"""A transcript's turns, tightened against the sound. Meeting tools pad and round the times of cues."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt

import numpy as np

from socialcue.suites.build.spans import Span, Spans
from socialcue.suites.build.words import even_pieces, is_substantive, letter_count
from socialcue.transcripts.turns import Turn, Word

_LOOSE_S = 1.0
"""How far the edge of a cue may miss: the worst of rounding to whole seconds."""
_SOFT_S = 0.1
"""Speech can start and end this far outside what is detected, so a cue that close is left alone."""
_WORD_GAP_S = 0.1


@dataclass(frozen=True)
class Line:
    """One turn of the transcript, with the stretches in which it sounds."""

    speaker: str | None
    text: str
    runs: tuple[Span, ...]
    words: tuple[Word, ...] = ()
    heard: bool = True
    """False where the recording is silent all through the turn."""

    @property
    def start_s(self) -> float:
        return self.runs[0].start_s

    @property
    def end_s(self) -> float:
        return self.runs[-1].end_s

    @cached_property
    def substantive(self) -> bool:
        return is_substantive(self.text)

    def locate(self, pieces: Sequence[str]) -> list[Span]:
        """When each piece of the whole text is said: by word times, or else as if the pace were even."""
        spans = [Span(word.start_s, word.end_s) for word in self.words] or self.runs
        weights = [letter_count(word.text) for word in self.words] or [run.length_s for run in self.runs]
        letters = np.cumsum([0, *map(letter_count, pieces)])
        knots = np.cumsum([0, *weights]) * letters[-1] / (sum(weights) or 1)
        # Just inside each piece, so that a pause at its edge stays outside.
        wanted = np.column_stack([letters[:-1] + 0.01, letters[1:] - 0.01])
        return [Span(*row) for row in np.interp(wanted, np.repeat(knots, 2)[1:-1], np.ravel(spans)).tolist()]

    def text_between(self, start_s: float, end_s: float) -> str:
        """The words that are said within a stretch, as nearly as the times tell."""
        if start_s <= self.start_s and self.end_s <= end_s + _SOFT_S:
            return self.text
        pieces = even_pieces(self.text, most_words=1)
        placed = zip(pieces, self.locate(pieces), strict=True)
        return "".join(piece for piece, span in placed if start_s <= sum(span) / 2 <= end_s).strip()

    def doubt_s(self, at_s: float) -> float:
        """How far a time from `locate` may be off. An uneven pace adds up from the nearer end."""
        if self.words:
            return _WORD_GAP_S
        return 0.3 + 0.7 * sqrt(max(min(at_s - self.start_s, self.end_s - at_s), 0))


def as_written(turns: Sequence[Turn]) -> list[Line]:
    """The lines of a recording whose sound tells nothing."""
    return [_line(turn, _written_runs(turn)) for turn in turns]


def tightened(turns: Sequence[Turn], sound: Spans) -> list[Line]:
    """Give each stretch of sound to the turns that it belongs to, and move their edges onto it."""
    cues = list(map(_cue, turns))
    met = [sound.meeting(*cue) for cue in cues]
    claims = _claims(cues, met)
    owned = [_without_spill(cue, stretches, claims) for cue, stretches in zip(cues, met, strict=True)]
    owners = _claims(cues, owned)
    lines = []
    for turn, cue, stretches in zip(turns, cues, owned, strict=True):
        if not stretches:
            lines.append(_line(turn, _written_runs(turn), heard=False))
            continue
        first, last = stretches[0], stretches[-1]
        start_s = first.start_s - _SOFT_S
        opens = cue.start_s <= min(other.start_s for other in owners[first])
        if not (opens and _SOFT_S < cue.start_s - first.start_s <= _LOOSE_S):
            start_s = max(start_s, cue.start_s)
        closes = cue.end_s >= max(other.end_s for other in owners[last])
        late_s = last.end_s - cue.end_s
        moves = late_s < -_SOFT_S or (closes and 2 * _SOFT_S < late_s <= _LOOSE_S)
        edges = [edge for stretch in stretches for edge in stretch]
        edges[0], edges[-1] = max(start_s, 0), last.end_s if moves else cue.end_s
        lines.append(_line(turn, list(map(Span, edges[::2], edges[1::2]))))
    return lines


def _claims(cues: Sequence[Span], stretches: Sequence[Sequence[Span]]) -> dict[Span, list[Span]]:
    claims = defaultdict(list)
    for cue, own in zip(cues, stretches, strict=True):
        for stretch in own:
            claims[stretch].append(cue)
    return claims


def _without_spill(cue: Span, stretches: list[Span], claims: dict[Span, list[Span]]) -> list[Span]:
    """A loose cue catches the tail of the turn before it, or the head of the next."""

    def spills(stretch: Span) -> bool:
        shared_s = cue.shared_s(stretch)
        grazes = shared_s <= _LOOSE_S and shared_s < stretch.length_s - _SOFT_S
        return grazes and any(other.shared_s(stretch) > shared_s for other in claims[stretch])

    return [stretch for stretch in stretches if not spills(stretch)] or stretches


def _written_runs(turn: Turn) -> list[Span]:
    timed = Spans(((word.start_s, word.end_s) for word in turn.words), _WORD_GAP_S)
    return list(timed) or [Span(turn.start_s, turn.end_s)]


def _cue(turn: Turn) -> Span:
    """Word times are tighter than the cue's own, where every word has them."""
    if turn.words and sum(letter_count(word.text) for word in turn.words) == letter_count(turn.text):
        return Span(turn.words[0].start_s, max(word.end_s for word in turn.words))
    return Span(turn.start_s, turn.end_s)


def _line(turn: Turn, runs: Sequence[Span], heard: bool = True) -> Line:
    return Line(turn.speaker, turn.text, tuple(runs), turn.words, heard)
