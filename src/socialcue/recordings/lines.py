"""Check that a transcript fits its recording, and move the edges of its turns onto the sound.

Meeting tools pad and round the times of cues, which hides the real pauses.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from statistics import median

import numpy as np

from socialcue.nets.voice_activity import FRAME_S
from socialcue.recordings.spans import Span, Spans
from socialcue.recordings.voice import Mask, VoiceFrames, frames_of, spans_of
from socialcue.recordings.words import is_substantive, letter_count, split
from socialcue.transcripts.turns import Turn, Word

_LOOSE_S = 1.0
"""How far the edge of a cue may miss: the worst of rounding to whole seconds."""
_SOFT_S = 0.1
"""Speech can start and end this far outside what is detected, so a cue that close is left alone."""
_SILENCE_S = 0.3
_WORD_GAP_S = 0.1

_PAST_END_S = 1.0
_MOST_SILENT_TURNS = 0.3
_MOST_UNWRITTEN = 0.3
"""The share of the detected speech that may lie outside every cue."""
_LEAST_SPEECH_S = 2.0
_LEAST_SHIFT_S, _MOST_SHIFT_S = 1.0, 120.0
_CLEARLY_BETTER = 0.15
"""The gain in correlation from which a shift is no accident."""


@dataclass(frozen=True)
class SpokenLine:
    """One turn of the transcript, with the stretches in which it sounds."""

    speaker: str | None
    text: str
    runs: tuple[Span, ...]
    begun_s: float
    """When it has surely begun. `start_s` is the earliest that it may have."""
    words: tuple[Word, ...]
    heard: bool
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
        lengths = [float(letter_count(word.text)) for word in self.words]
        weights = lengths or [run.length_s for run in self.runs]
        letters = np.cumsum([0, *map(letter_count, pieces)])
        knots = np.cumsum([0, *weights]) * letters[-1] / (sum(weights) or 1)
        # Just inside each piece, so that a pause at its edge stays outside.
        wanted = np.column_stack([letters[:-1] + 0.01, letters[1:] - 0.01])
        return [Span(*row) for row in np.interp(wanted, np.repeat(knots, 2)[1:-1], np.ravel(spans)).tolist()]

    @cached_property
    def placed_words(self) -> list[tuple[str, Span]]:
        pieces = split(self.text)
        return list(zip(pieces, self.locate(pieces), strict=True))

    def text_between(self, start_s: float, end_s: float) -> str:
        """The words that are said within a stretch, as nearly as the times tell."""
        if start_s <= self.start_s and self.end_s <= end_s + _SOFT_S:
            return self.text
        return "".join(word for word, span in self.placed_words if start_s <= sum(span) / 2 <= end_s).strip()

    def doubt_s(self, at_s: float) -> float:
        """How far a time from `locate` may be off. An uneven pace adds up from the nearer end."""
        if self.words:
            return _WORD_GAP_S
        return 0.3 + 0.7 * sqrt(max(min(at_s - self.start_s, self.end_s - at_s), 0))


def as_written(turn: Turn, heard: bool = True) -> SpokenLine:
    """Make a line from the transcript's own times, unchecked against the sound."""
    timed = Spans(((word.start_s, word.end_s) for word in turn.words), _WORD_GAP_S)
    runs = tuple(timed) or (Span(turn.start_s, turn.end_s),)
    return SpokenLine(turn.speaker, turn.text, runs, runs[0].start_s, turn.words, heard)


def fitted(
    turns: Sequence[Turn], frames: VoiceFrames, duration_s: float
) -> tuple[list[SpokenLine], list[str]]:
    """Return the lines that lie within the recording, and a warning for each way in which they misfit."""
    inside = [turn for turn in turns if turn.start_s < duration_s and turn.end_s <= duration_s + _PAST_END_S]
    misfits = []
    if len(inside) < len(turns):
        last_s = max(turn.end_s for turn in turns)
        misfits.append(f"it runs to {last_s:.0f} s, and the recording ends at {duration_s:.0f} s")
    audible = frames.audible()
    lines = tightened(inside, spans_of(audible))
    silent = sum(not line.heard for line in lines)
    warnings = []
    if frames.speech.sum() * FRAME_S < min(_LEAST_SPEECH_S, sum(t.end_s - t.start_s for t in inside) / 10):
        usable = silent <= _MOST_SILENT_TURNS * len(lines)
        basis = "its loudness alone places the turns" if usable else "the transcript's times stand unchecked"
        warnings.append(f"no speech was detected in the recording, so {basis}.")
        lines = lines if usable else list(map(as_written, inside))
    elif inside:
        if silent > _MOST_SILENT_TURNS * len(lines):
            misfits.append(f"{silent} of its {len(lines)} turns fall in silence")
        misfits += _disagreements(inside, frames.speech)
    if misfits:
        warnings.append(
            f"the transcript does not fit the recording: {'; '.join(misfits)}. "
            "Check that they belong together, and that neither was trimmed."
        )
    return lines, warnings


def _disagreements(turns: Sequence[Turn], speech: Mask) -> list[str]:
    written = np.zeros_like(speech)
    for turn in turns:
        written[frames_of(Span(turn.start_s, turn.end_s))] = True
    if shift_s := _shift_s(written, speech):
        return [f"its times seem {abs(shift_s):.1f} s too {'late' if shift_s > 0 else 'early'}"]
    unwritten = (speech & ~written).sum()
    if unwritten > max(_MOST_UNWRITTEN * speech.sum(), _LEAST_SPEECH_S / FRAME_S):
        return [f"{unwritten / speech.sum():.0%} of the speech lies outside its cues"]
    return []


def _shift_s(written: Mask, speech: Mask) -> float | None:
    """How much later the transcript's pattern of talk and silence comes than the recording's."""
    if not written.std() or not speech.std():
        return None
    size = 1 << (2 * len(speech)).bit_length()
    first, second = (np.fft.rfft((mask - mask.mean()) / mask.std(), size) for mask in (written, speech))
    correlation = np.fft.irfft(first * second.conj(), size) / len(speech)
    reach = min(round(_MOST_SHIFT_S / FRAME_S), len(speech) // 2)
    lag = int(correlation[np.arange(-reach, reach + 1)].argmax()) - reach
    convincing = correlation[lag] >= max(0.5, correlation[0] + _CLEARLY_BETTER)
    return lag * FRAME_S if convincing and abs(lag) * FRAME_S >= _LEAST_SHIFT_S else None


def tightened(turns: Sequence[Turn], sound: Spans) -> list[SpokenLine]:
    """Give each stretch of sound to the turns that it belongs to, and move their edges onto it."""
    cues = list(map(_cue, turns))
    met = [sound.meeting(*cue) for cue in cues]
    claims = _claims(cues, met)
    loose = _is_loose(claims)
    owned = [_without_spill(cue, own, claims, loose) for cue, own in zip(cues, met, strict=True)]
    owners = _claims(cues, owned)
    lines = []
    for turn, cue, own in zip(turns, cues, owned, strict=True):
        if not own:
            lines.append(as_written(turn, heard=False))
            continue
        edges = [edge for stretch in own for edge in stretch]
        edges[0] = max(_start_s(cue, own[0], owners[own[0]], loose), 0)
        edges[-1] = _end_s(cue, own[-1], owners[own[-1]])
        runs = tuple(map(Span, edges[::2], edges[1::2]))
        lines.append(
            SpokenLine(turn.speaker, turn.text, runs, max(cue.start_s, own[0].start_s), turn.words, True)
        )
    return lines


def _cue(turn: Turn) -> Span:
    """Word times are tighter than the cue's own, where every word has them."""
    if turn.words and sum(letter_count(word.text) for word in turn.words) == letter_count(turn.text):
        return Span(turn.words[0].start_s, max(word.end_s for word in turn.words))
    return Span(turn.start_s, turn.end_s)


def _is_loose(claims: dict[Span, list[Span]]) -> bool:
    """Whether cues mostly miss the sound: judged where one starts within reach of a stretch's start."""
    misses_s = (min(abs(cue.start_s - stretch.start_s) for cue in cues) for stretch, cues in claims.items())
    near_s = [miss_s for miss_s in misses_s if miss_s <= _LOOSE_S]
    return bool(near_s) and median(near_s) > 2 * _SOFT_S


def _claims(cues: Sequence[Span], stretches: Sequence[Sequence[Span]]) -> dict[Span, list[Span]]:
    claims = defaultdict(list)
    for cue, own in zip(cues, stretches, strict=True):
        for stretch in own:
            claims[stretch].append(cue)
    return claims


def _without_spill(cue: Span, own: list[Span], claims: dict[Span, list[Span]], loose: bool) -> list[Span]:
    """Drop the tail of the turn before, or the head of the next, where a cue has caught it."""

    def spills(stretch: Span, gap_s: float) -> bool:
        shared_s = cue.shared_s(stretch)
        grazes = shared_s <= _LOOSE_S and shared_s < stretch.length_s - _SOFT_S
        # Where cues are precise, only a real silence outweighs them.
        apart = loose or gap_s >= _SILENCE_S
        return grazes and apart and any(other.shared_s(stretch) > shared_s for other in claims[stretch])

    if len(own) > 1 and spills(own[0], own[1].start_s - own[0].end_s):
        own = own[1:]
    if len(own) > 1 and spills(own[-1], own[-1].start_s - own[-2].end_s):
        own = own[:-1]
    return own


def _start_s(cue: Span, stretch: Span, owners: Sequence[Span], loose: bool) -> float:
    """Choose a line's start, on the early side so that no cut holds the first sound of a reply."""
    if cue.start_s <= stretch.start_s:
        return max(cue.start_s, stretch.start_s - _SOFT_S)
    opens = cue.start_s <= min(other.start_s for other in owners)
    if opens and cue.start_s - stretch.start_s <= _LOOSE_S:
        return stretch.start_s - _SOFT_S * loose
    return max(cue.start_s - _LOOSE_S, stretch.start_s) if loose else cue.start_s


def _end_s(cue: Span, stretch: Span, owners: Sequence[Span]) -> float:
    late_s = stretch.end_s - cue.end_s
    closes = cue.end_s >= max(other.end_s for other in owners)
    moves = late_s < -_SOFT_S or (closes and 2 * _SOFT_S < late_s <= _LOOSE_S)
    return stretch.end_s if moves else cue.end_s
