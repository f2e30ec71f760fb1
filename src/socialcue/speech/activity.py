"""When each side of a recorded call speaks, through line noise, leak from the other side and hold music.

Levels say which frames hold a sound of the channel's own, and give the edges. Silero says which of those
sounds are speech. It misses many a "mm-hm", so a short voiced burst that stands alone counts without it.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from socialcue.core.timeline import Span, Timeline
from socialcue.media.sound import SPEECH_RATE, Pcm, Samples
from socialcue.nets import voice_activity
from socialcue.speech.frames import (
    FRAME_S,
    SILENCE_DB,
    VOICED,
    Mask,
    Values,
    bridged,
    frame_count,
    lasting,
    levels_db,
    periodicities,
    runs,
    touching,
    widened,
)
from socialcue.speech.spans import joined

_WIDTH = round(SPEECH_RATE * FRAME_S)
_WINDOW_FRAMES, _MARGIN_FRAMES = frame_count(60), frame_count(3)
"""A call is heard a window at a time, with a margin on each side so that no word is judged in halves."""

_QUIETEST_DB = -65.0
_FLOOR_FRAMES, _OVER_FLOOR_DB = frame_count(2), 10.0
_STEADY_DB, _BREATH_FRAMES = 6.0, frame_count(15)
"""A line's noise stays this near to its least. Nobody talks for this long without a pause."""
_ECHO_FRAMES, _OVER_LEAK_DB = frame_count(0.3), 8.0
_LOUD_RANGE_DB = 12.0
"""A channel is loud when it is this near to its loudest."""
_SPEECH_RANGE_DB, _BURST_RANGE_DB = 35.0, 22.0
"""How far below a channel's voice its speech can lie, and a burst that Silero rejects."""
_SOFTEST_BURST_DB = -52.0
_CLOSURE_FRAMES = frame_count(0.12)
_PHRASE_FRAMES = frame_count(0.5)
_SHORTEST_FRAMES = frame_count(0.1)
_BURST_FRAMES, _ALONE_FRAMES = frame_count(0.6), frame_count(1)
_VOICE_FRAMES = frame_count(0.06)
_CONTEXT_FRAMES = frame_count(0.2)
"""What Silero hears on each side of a sound."""
_REACH_FRAMES = frame_count(0.4)
"""Silero can be this late to notice a word, or this quick to drop one."""
_LIKELY = 0.5

_MID_WORD_RANGE_DB, _FALL_DB, _FALL_MS = 15.0, 40.0, 3
"""Speech this near to the channel's voice, which falls so far so fast, was switched off."""
_EDGE_FRAMES, _PITCH_MS = frame_count(0.06), 10
_DROPOUT_FRAMES = frame_count(0.24)
"""A shorter silence may be lost packets."""


class SideSpeech(NamedTuple):
    """What was heard on one channel."""

    spans: tuple[Span, ...]
    broken_off_s: tuple[float, ...] = ()
    """The ends of the spans that were switched off in mid-word, as when an agent's queue is dropped."""
    finished_s: tuple[float, ...] = ()
    """The ends of the spans that died away into clean silence, as a finished sentence does."""
    tones: tuple[Span, ...] = ()
    """Beeps, keyed digits and the like, which are no speech."""


def call_timeline(caller: SideSpeech, agent: SideSpeech, duration_s: float) -> Timeline:
    """Put the two sides of a call on one timeline."""
    return Timeline(
        caller=caller.spans,
        agent=agent.spans,
        duration_s=duration_s,
        cleared_s=agent.broken_off_s,
        finished_s=agent.finished_s,
    )


def clip_spans(samples: Samples) -> tuple[Span, ...]:
    """The speech in one channel at 16 kHz, with the edges that it would have in a call."""
    return speech_by_channel([samples[:, None]], channels=1)[0].spans


def speech_by_channel(blocks: Iterable[Samples | Pcm], channels: int) -> list[SideSpeech]:
    """From consecutive blocks of any length at 16 kHz, with a column for each channel."""
    found: list[list[Span]] = [[] for _ in range(channels)]
    broken_off_s: list[list[float]] = [[] for _ in range(channels)]
    voices_db = [SILENCE_DB] * channels
    for offset, window, is_last in _windows(blocks, channels):
        count = len(window) // _WIDTH
        if not count:
            break
        sides = [side.reshape(count, _WIDTH) for side in np.ascontiguousarray(window[: count * _WIDTH].T)]
        speeches, voices_db = _speech_of_sides(sides, voices_db)
        begin, end = _MARGIN_FRAMES if offset else 0, count if is_last else count - _MARGIN_FRAMES
        for side, speech in enumerate(speeches):
            found[side] += [
                (_seconds(offset + begin + first), _seconds(offset + begin + last))
                for first, last in runs(speech[begin:end])
            ]
            broken_off_s[side] += [
                _seconds(offset + last)
                for _, last in runs(bridged(speech, _DROPOUT_FRAMES))
                if begin < last <= end and _is_broken_off(sides[side], last, voices_db[side])
            ]
    spans = (tuple(joined(each, FRAME_S / 2)) for each in found)
    return list(map(SideSpeech, spans, map(tuple, broken_off_s)))


def _seconds(frames: int) -> float:
    return round(frames * FRAME_S, 3)


def _is_broken_off(frames: Samples, end: int, voice_db: float) -> bool:
    """Whether the speech that ends at this frame falls to silence faster than any voice can."""
    if not _EDGE_FRAMES <= end <= len(frames) - _DROPOUT_FRAMES:
        return False
    edge = frames[end - _EDGE_FRAMES : end + _EDGE_FRAMES]
    by_ms = ((edge - edge[-1].mean()).reshape(-1, SPEECH_RATE // 1000) ** 2).mean(axis=1)
    levels = 10 * np.log10(np.convolve(by_ms, np.full(_PITCH_MS, 1 / _PITCH_MS), "valid") + 1e-10)
    loudest_after = np.maximum.accumulate(levels[::-1])[::-1][_PITCH_MS + _FALL_MS :]
    before = levels[: len(loudest_after)]
    return bool(((before > voice_db - _MID_WORD_RANGE_DB) & (before > loudest_after + _FALL_DB)).any())


def _windows(blocks: Iterable[Samples | Pcm], channels: int) -> Iterator[tuple[int, Samples, bool]]:
    """Overlapping windows, each with the index of its first frame and whether it is the last."""
    size, step = (_WINDOW_FRAMES + 2 * _MARGIN_FRAMES) * _WIDTH, _WINDOW_FRAMES * _WIDTH
    window = np.empty((size, channels), np.float32)
    offset = filled = 0
    for block in blocks:
        if block.shape[1:] != (channels,):
            raise ValueError(f"Each block needs the shape (samples, {channels}), but one has {block.shape}.")
        while len(block):
            if filled == size:
                yield offset, window, False
                window[: size - step] = window[step:]
                offset, filled = offset + _WINDOW_FRAMES, size - step
            taken, block = block[: size - filled], block[size - filled :]
            window[filled : filled + len(taken)] = taken / np.float32(32768 if taken.dtype == np.int16 else 1)
            filled += len(taken)
    yield offset, window[:filled], True


def _speech_of_sides(sides: list[Samples], voices_db: list[float]) -> tuple[list[Mask], list[float]]:
    """Each side's frames of speech in one window, and the level of its voice so far."""
    levels = [levels_db(frames) for frames in sides]
    own = [_above_floor(side) for side in levels]
    if len(sides) == 2:
        own = [
            own[side] & (levels[side] > _leak_db(levels[side], levels[1 - side]) + _OVER_LEAK_DB)
            for side in (0, 1)
        ]
    heard = list(map(_speech, sides, levels, own, voices_db))
    anyone = bridged(np.any([speech for speech, _ in heard], axis=0), _PHRASE_FRAMES)
    # A backchannel may be soft, but a faint sound while nobody is talking comes from the room.
    talk = lasting(anyone, _BURST_FRAMES)
    speeches = [
        touching(speech, talk | (side > voice_db - _LOUD_RANGE_DB))
        for (speech, voice_db), side in zip(heard, levels, strict=True)
    ]
    return speeches, [voice_db for _, voice_db in heard]


def _above_floor(levels: Values) -> Mask:
    """The floor follows a line whose noise changes. Talk with no pause in it must not raise it."""
    least = minimum_filter1d(levels, _FLOOR_FRAMES)
    is_steady = uniform_filter1d(levels, _FLOOR_FRAMES) < least + _STEADY_DB
    floor = np.maximum(
        maximum_filter1d(np.where(is_steady, least, SILENCE_DB), _FLOOR_FRAMES),
        maximum_filter1d(minimum_filter1d(levels, _BREATH_FRAMES), _BREATH_FRAMES),
    )
    above: Mask = levels > np.maximum(floor + _OVER_FLOOR_DB, _QUIETEST_DB)
    return above


def _leak_db(levels: Values, other: Values) -> Values:
    """The level that the other channel could give each frame of this one, by crosstalk or by echo."""
    loudest_db = np.sort(other)[-_SHORTEST_FRAMES * 2 :][0]
    # Where this channel is as loud as the other, both are speaking, which says nothing about leak.
    alone = levels < other - _OVER_LEAK_DB
    loud = np.flatnonzero((other > loudest_db - _LOUD_RANGE_DB) & _above_floor(other) & alone)
    if len(loud) < _SHORTEST_FRAMES:
        return np.full_like(levels, SILENCE_DB)
    delayed = np.minimum(loud + np.arange(_ECHO_FRAMES + 1)[:, None], len(levels) - 1)
    least, median = np.percentile(levels[delayed] - other[loud], [10, 50], axis=1)
    # Leak is always there, so the lowest differences bound it where both sides mostly speak at once.
    coupling_db = np.minimum(median, least + _OVER_LEAK_DB).max()
    recent = maximum_filter1d(other, _ECHO_FRAMES + 2, origin=_ECHO_FRAMES // 2)
    leak: Values = recent + coupling_db
    return leak


def _speech(frames: Samples, levels: Values, own: Mask, voice_db: float) -> tuple[Mask, float]:
    """The frames of speech among those of the channel's own sound, and the level of its voice so far."""
    sounds = lasting(bridged(own, _CLOSURE_FRAMES), _SHORTEST_FRAMES)
    likely = lasting(_is_likely(frames, widened(sounds, _CONTEXT_FRAMES)) & own, _VOICE_FRAMES)
    if likely.any():
        voice_db = max(voice_db, float(np.percentile(levels[likely], 90)))
    sounds = lasting(bridged(own & (levels > voice_db - _SPEECH_RANGE_DB), _CLOSURE_FRAMES), _SHORTEST_FRAMES)
    speech = touching(sounds & widened(likely, _REACH_FRAMES), likely)

    rest = sounds & ~touching(sounds, speech)
    loud = own & (levels > max(voice_db - _BURST_RANGE_DB, _SOFTEST_BURST_DB))
    # Music with rests is many bursts in a row, and so is what an echo canceller leaves of the other side.
    for first, last in runs(bridged(rest, _ALONE_FRAMES)):
        if rest[first:last].sum() >= _BURST_FRAMES:
            loud[first:last] = False
    for first, last in runs(rest):
        if last - first < _BURST_FRAMES:
            speech[first:last] = _is_voiced(frames, first + np.flatnonzero(loud[first:last]))
    return speech, voice_db


def _is_likely(frames: Samples, heard: Mask) -> Mask:
    """Silero's verdict on each frame. To save time, it hears only the frames given, end to end."""
    likely = np.zeros_like(heard)
    probabilities = voice_activity.speech_probabilities(frames[heard].ravel())
    middles_s = (np.arange(heard.sum()) + 0.5) * FRAME_S
    likely[heard] = probabilities[(middles_s / voice_activity.FRAME_S).astype(int)] >= _LIKELY
    return likely


def _is_voiced(frames: Samples, indices: NDArray[np.intp]) -> bool:
    if len(indices) < _VOICE_FRAMES:
        return False
    voiced = periodicities(frames[np.maximum(indices - 1, 0)], frames[indices]) > VOICED
    return bool(voiced.sum() >= _VOICE_FRAMES)
