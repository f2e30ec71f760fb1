"""Check that a transcript fits its recording, and move the edges of its turns onto the sound.

Meeting tools pad and round the times of cues, which hides the real pauses.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import sqrt
from pathlib import Path
from statistics import median

import numpy as np

from socialcue.core.console import progress
from socialcue.core.timeline import Span
from socialcue.media.sound import SPEECH_RATE, Samples, stream_pcm, to_samples
from socialcue.nets.voice_activity import FRAME_S, speech_probabilities
from socialcue.recordings.words import is_substantive, letter_count, split
from socialcue.speech.frames import Mask, Values, runs
from socialcue.speech.spans import TOUCHING_S, joined, length_s, meeting, shared_s
from socialcue.transcripts.turns import Turn, Word

_FRAME = round(FRAME_S * SPEECH_RATE)
_BLOCK_FRAMES = 1000
_WARM_UP_FRAMES = 32
"""The detector starts each block with no memory, so it hears the end of the last one again."""
_SPEECH_FROM = 0.4
_SHORTEST_S = 0.09
"""A shorter sound is a click, and a shorter gap is a consonant."""
_OVER_NOISE, _UNDER_PEAKS = 4.0, 10.0
"""A frame is loud 12 dB above the room's noise, if it is also within 20 dB of the loud speech."""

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
class VoiceFrames:
    """For each frame of a recording's mix, whether it holds speech, and its level."""

    speech: Mask
    level: Values

    def audible(self) -> list[Span]:
        """Find the sound. Loud frames count too, as the detector misses soft onsets, mutters and laughs."""
        noise, peaks = np.percentile(self.level, [5, 95]) if len(self.level) else (0, 0)
        mask = self.speech | (self.level > float(max(noise * _OVER_NOISE, peaks / _UNDER_PEAKS)))
        found = ((round(first * FRAME_S, 3), round(last * FRAME_S, 3)) for first, last in runs(mask))
        return [span for span in joined(found, _SHORTEST_S) if length_s(span) >= _SHORTEST_S]


def listen(recording: Path, duration_s: float) -> VoiceFrames:
    """Find where a recording holds voices, in one pass that keeps only two numbers for each frame."""
    speech: list[Mask] = []
    levels: list[Values] = []
    with progress(f"Listening to {recording.name}", duration_s) as advance:
        for samples, repeated in _blocks(recording):
            speech.append(speech_probabilities(samples)[repeated:] >= _SPEECH_FROM)
            levels.append(samples.reshape(-1, _FRAME).std(axis=1)[repeated:])
            advance(len(samples) / SPEECH_RATE - repeated * FRAME_S)
    return VoiceFrames(np.concatenate(speech), np.concatenate(levels))


def frames_of(span: Span) -> slice:
    return slice(max(round(span[0] / FRAME_S), 0), round(span[1] / FRAME_S))


def _blocks(recording: Path) -> Iterator[tuple[Samples, int]]:
    """Yield blocks of whole frames, each with the number of its frames that repeat the block before."""
    waiting, repeated = np.zeros(0, np.int16), 0
    for pcm in stream_pcm(recording):
        waiting = np.concatenate([waiting, pcm[:, 0]])
        while len(waiting) >= _BLOCK_FRAMES * _FRAME:
            yield to_samples(waiting[: _BLOCK_FRAMES * _FRAME]), repeated
            waiting, repeated = waiting[(_BLOCK_FRAMES - _WARM_UP_FRAMES) * _FRAME :], _WARM_UP_FRAMES
    yield to_samples(waiting[: len(waiting) // _FRAME * _FRAME]), repeated


@dataclass(frozen=True)
class SpokenLine:
    """One turn of the transcript, with the stretches in which it sounds."""

    speaker: str | None
    text: str
    runs: tuple[Span, ...]
    begun_s: float
    """When the line has surely begun. `start_s` is the earliest that it may have."""
    words: tuple[Word, ...]
    heard: bool
    """Whether the recording holds any sound during the line."""

    @property
    def start_s(self) -> float:
        return self.runs[0][0]

    @property
    def end_s(self) -> float:
        return self.runs[-1][1]

    @property
    def span(self) -> Span:
        return self.start_s, self.end_s

    @cached_property
    def substantive(self) -> bool:
        return is_substantive(self.text)

    def locate(self, pieces: Sequence[str]) -> list[Span]:
        """Find when each piece of the whole text is said: by word times, or as if the pace were even."""
        spans = [(word.start_s, word.end_s) for word in self.words] or self.runs
        lengths = [float(letter_count(word.text)) for word in self.words]
        weights = lengths or list(map(length_s, self.runs))
        letters = np.cumsum([0, *map(letter_count, pieces)])
        knots = np.cumsum([0, *weights]) * letters[-1] / (sum(weights) or 1)
        # Just inside each piece, so that a pause at its edge stays outside.
        wanted = np.column_stack([letters[:-1] + 0.01, letters[1:] - 0.01])
        return list(map(tuple, np.interp(wanted, np.repeat(knots, 2)[1:-1], np.ravel(spans)).tolist()))

    @cached_property
    def placed_words(self) -> list[tuple[str, Span]]:
        pieces = split(self.text)
        return list(zip(pieces, self.locate(pieces), strict=True))

    def text_between(self, start_s: float, end_s: float) -> str:
        """Return the words that are said within a stretch, as nearly as the times tell."""
        if start_s <= self.start_s and self.end_s <= end_s + _SOFT_S:
            return self.text
        return "".join(word for word, span in self.placed_words if start_s <= sum(span) / 2 <= end_s).strip()

    def doubt_s(self, at_s: float) -> float:
        """Estimate how far a time from `locate` may be off. An uneven pace adds up from the nearer end."""
        if self.words:
            return _WORD_GAP_S
        return 0.3 + 0.7 * sqrt(max(min(at_s - self.start_s, self.end_s - at_s), 0))


def as_written(turn: Turn, heard: bool = True) -> SpokenLine:
    """Make a line from the transcript's own times, unchecked against the sound."""
    timed = joined(((word.start_s, word.end_s) for word in turn.words), _WORD_GAP_S + TOUCHING_S)
    spans = tuple(timed) or (turn.span,)
    return SpokenLine(turn.speaker, turn.text, spans, spans[0][0], turn.words, heard)


def runs_of(lines: Iterable[SpokenLine]) -> list[Span]:
    return [run for line in lines for run in line.runs]


def fitted(
    turns: Sequence[Turn], frames: VoiceFrames, duration_s: float, is_exact: bool = False
) -> tuple[list[SpokenLine], list[str]]:
    """Return the lines that lie within the recording, and a warning for each way in which they misfit.

    `is_exact` says that the times were found in the sound itself, and so are neither padded nor rounded.
    """
    inside = [turn for turn in turns if turn.start_s < duration_s and turn.end_s <= duration_s + _PAST_END_S]
    misfits = []
    if len(inside) < len(turns):
        last_s = max(turn.end_s for turn in turns)
        misfits.append(f"it runs to {last_s:.0f} s, and the recording ends at {duration_s:.0f} s")
    lines = tightened(inside, frames.audible(), is_exact)
    silent = sum(not line.heard for line in lines)
    warnings = []
    if frames.speech.sum() * FRAME_S < min(_LEAST_SPEECH_S, sum(length_s(t.span) for t in inside) / 10):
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
        written[frames_of(turn.span)] = True
    if shift_s := _shift_s(written, speech):
        return [f"its times seem {abs(shift_s):.1f} s too {'late' if shift_s > 0 else 'early'}"]
    unwritten = (speech & ~written).sum()
    if unwritten > max(_MOST_UNWRITTEN * speech.sum(), _LEAST_SPEECH_S / FRAME_S):
        return [f"{unwritten / speech.sum():.0%} of the speech lies outside its cues"]
    return []


def _shift_s(written: Mask, speech: Mask) -> float | None:
    """Return how much later the transcript's pattern of talk and silence comes than the recording's."""
    if not written.std() or not speech.std():
        return None
    size = 1 << (2 * len(speech)).bit_length()
    first, second = (np.fft.rfft((mask - mask.mean()) / mask.std(), size) for mask in (written, speech))
    correlation = np.fft.irfft(first * second.conj(), size) / len(speech)
    reach = min(round(_MOST_SHIFT_S / FRAME_S), len(speech) // 2)
    lag = int(correlation[np.arange(-reach, reach + 1)].argmax()) - reach
    convincing = correlation[lag] >= max(0.5, correlation[0] + _CLEARLY_BETTER)
    return lag * FRAME_S if convincing and abs(lag) * FRAME_S >= _LEAST_SHIFT_S else None


def tightened(turns: Sequence[Turn], sound: Sequence[Span], is_exact: bool = False) -> list[SpokenLine]:
    """Give each stretch of sound to the turns that it belongs to, and move their edges onto it."""
    cues = list(map(_cue, turns))
    met = [meeting(sound, *cue) for cue in cues]
    claims = _claims(cues, met)
    loose = not is_exact and _is_loose(claims)
    owned = [_without_spill(cue, own, claims, loose) for cue, own in zip(cues, met, strict=True)]
    owners = _claims(cues, owned)
    lines = []
    for turn, cue, own in zip(turns, cues, owned, strict=True):
        if not own:
            lines.append(as_written(turn, heard=False))
            continue
        edges = [edge for stretch in own for edge in stretch]
        edges[0] = max(_start_s(cue[0], own[0][0], owners[own[0]], loose), 0)
        edges[-1] = _end_s(cue[1], own[-1][1], owners[own[-1]])
        spans, begun_s = tuple(zip(edges[::2], edges[1::2], strict=True)), max(cue[0], own[0][0])
        lines.append(SpokenLine(turn.speaker, turn.text, spans, begun_s, turn.words, heard=True))
    return lines


def _cue(turn: Turn) -> Span:
    """Return a turn's span, by its word times if every word has them, since those are tighter."""
    if turn.words and sum(letter_count(word.text) for word in turn.words) == letter_count(turn.text):
        return turn.words[0].start_s, max(word.end_s for word in turn.words)
    return turn.span


def _is_loose(claims: dict[Span, list[Span]]) -> bool:
    """Tell whether cues mostly miss the sound, judging by those that start near a stretch's start."""
    misses_s = (min(abs(cue_s - sound_s) for cue_s, _ in cues) for (sound_s, _), cues in claims.items())
    near_s = [miss_s for miss_s in misses_s if miss_s <= _LOOSE_S]
    return bool(near_s) and median(near_s) > 2 * _SOFT_S


def _claims(cues: Sequence[Span], stretches: Sequence[Sequence[Span]]) -> dict[Span, list[Span]]:
    claims = defaultdict(list)
    for cue, own in zip(cues, stretches, strict=True):
        for stretch in own:
            claims[stretch].append(cue)
    return claims


def _without_spill(
    cue: Span, own: Sequence[Span], claims: dict[Span, list[Span]], loose: bool
) -> Sequence[Span]:
    """Drop the tail of the turn before, or the head of the next, where a cue has caught it."""

    def spills(stretch: Span, gap_s: float) -> bool:
        caught_s = shared_s(cue, stretch)
        grazes = caught_s <= _LOOSE_S and caught_s < length_s(stretch) - _SOFT_S
        # Where cues are precise, only a real silence outweighs them.
        apart = loose or gap_s >= _SILENCE_S
        return grazes and apart and any(shared_s(other, stretch) > caught_s for other in claims[stretch])

    if len(own) > 1 and spills(own[0], own[1][0] - own[0][1]):
        own = own[1:]
    if len(own) > 1 and spills(own[-1], own[-1][0] - own[-2][1]):
        own = own[:-1]
    return own


def _start_s(cue_s: float, sound_s: float, owners: Sequence[Span], loose: bool) -> float:
    """Choose between a cue's start and its sound's, early so that no cut holds the first of a reply."""
    if cue_s <= sound_s:
        return max(cue_s, sound_s - _SOFT_S)
    opens = cue_s <= min(start_s for start_s, _ in owners)
    if opens and cue_s - sound_s <= _LOOSE_S:
        return sound_s - _SOFT_S * loose
    return max(cue_s - _LOOSE_S, sound_s) if loose else cue_s


def _end_s(cue_s: float, sound_s: float, owners: Sequence[Span]) -> float:
    late_s = sound_s - cue_s
    closes = cue_s >= max(end_s for _, end_s in owners)
    return sound_s if late_s < -_SOFT_S or (closes and 2 * _SOFT_S < late_s <= _LOOSE_S) else cue_s
