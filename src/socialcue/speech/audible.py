"""Find when a live agent is speaking, on its own channel, as the call goes on.

Silero says which sounds are speech, and levels give their exact edges. Tones, music, typing and static are no
speech, and nor is a voice that does not stand out from the background.
"""

from collections.abc import Callable
from copy import copy
from typing import NamedTuple

import numpy as np
from scipy import fft
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from socialcue.core.timeline import Span
from socialcue.media.sound import SPEECH_RATE, Samples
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

_QUIETEST_DB, _QUIETEST_MURMUR_DB = -60.0, -70.0
_NO_BACKGROUND_DB = -28.0
"""No background is this loud."""
_VOICE_OVER_BACKGROUND_DB, _CONSONANT_OVER_BACKGROUND_DB = 14.0, 10.0
_PEAK_OVER_BACKGROUND_DB = 22.0
"""Voices in the background swell too, but not by this much."""
_FLAT_DB = 3.5
_RISE_DB, _OVER_OTHER_SOUND_DB = 8.0, 3.0
_STRONG_RANGE_DB, _VOICE_RANGE_DB, _CONSONANT_RANGE_DB = 20.0, 28.0, 40.0
"""How far below the agent's loudest its speech can lie."""
_STEADY_DB, _STEADY_FRAMES = 5.0, 9
"""A consonant swells and fades. Noise that keeps its level for this long is hiss."""
_BACKGROUND_FRAMES, _MURMUR_FRAMES = frame_count(1.5), frame_count(3)
_VOICE_FRAMES = frame_count(0.08)
_CONSONANT_FRAMES = frame_count(0.24)
_CLOSURE_FRAMES = frame_count(0.08)
"""The silence inside a word such as "stop"."""
_NOTE_LIKENESS, _NOTE_FRAMES = 0.997, frame_count(0.08)
"""A spectrum that stays this alike for this long is a note. A voice never holds so still."""

_POSSIBLE, _LIKELY = 0.4, 0.7
_WORDS_FRAMES = frame_count(0.5)
"""Silero finds speech possible all through, and either likely for a moment or possible for this long."""
_LAG_FRAMES, _HANGOVER_FRAMES, _REACH_FRAMES = frame_count(0.04), frame_count(0.1), frame_count(0.3)
"""How late Silero usually notices speech and lets go of it, and how far out it can be."""
_OTHER_SOUND_FRAMES = frame_count(0.8)
_SPEECH_DB, _MOST_GAIN_DB = -15.0, 24.0

STEP_S = 0.32
"""A listener takes sound in steps of this length, which hold whole frames of both ours and Silero's."""
_STEP_FRAMES = frame_count(STEP_S)
_MEMORY_FRAMES = frame_count(6)


class _Features(NamedTuple):
    """What is known of each frame."""

    levels: Values
    periodicity: Values
    likeness: Values
    """How alike its spectrum is to that of `_NOTE_FRAMES` earlier."""
    probability: Values
    """The probability that it is speech, according to Silero."""


class Listener:
    """A listener to one side of a call, which finds its speech as it is played out.

    It learns of speech up to half a second late, and then gives its true time. It can take a sound back
    within seconds, if that proves to be a note or a background.
    """

    def __init__(self, rate: int) -> None:
        self._rate, self._width = rate, round(rate * FRAME_S)
        # It begins with frames already heard, since each frame is compared with earlier ones.
        self._pending = np.zeros((_NOTE_FRAMES + 1) * self._width, np.float32)
        self._rows = bytearray()
        self._frames = 0
        self._silero = voice_activity.Follower()
        self._loudest_db = SILENCE_DB
        self.voice_db = SILENCE_DB
        """The level of its loudest speech."""
        self.spans: list[Span] = []
        """The speech so far, in seconds from the first sample fed."""
        self.heard_s = 0.0
        """The seconds of sound that the listener has taken in, which make a whole number of steps."""

    def confidence(self, start_s: float = 0.0, end_s: float | None = None) -> float:
        """Return Silero's mean probability over the louder frames from `start_s` on, or up to `end_s`."""
        levels, _, _, probability = self._features(
            frame_count(start_s), frame_count(end_s) if end_s else None
        )
        return float(probability[levels >= levels.max() - _STRONG_RANGE_DB].mean()) if len(levels) else 0.0

    def feed(self, samples: Samples) -> None:
        """Take the next samples, silence too. Any number will do."""
        count = self._take(samples)
        if count and self._features(self._frames - count - _REACH_FRAMES).probability.max() >= _POSSIBLE:
            self._revise(self._frames - count - _MEMORY_FRAMES)

    def exact_spans(self, read: Callable[[int, int], Samples], length: int) -> tuple[Span, ...]:
        """Return the speech in all the sound so far, to the millisecond. It may go beyond what was fed.

        That sound has `length` samples, and `read` gives those from one index up to another.
        """
        if not length:
            return ()
        whole = copy(self)
        whole._rows, whole._silero = self._rows.copy(), copy(self._silero)
        fed = (self._frames - _NOTE_FRAMES - 1) * self._width + len(self._pending)
        whole._take(np.pad(read(fed, length), (0, -length % (_STEP_FRAMES * self._width))))
        found = []
        for first, last in runs(_speech(whole._features(0), SILENCE_DB)[0]):
            if (start := first * self._width) < (end := min(last * self._width, length)):
                start += _onset(read(start, min(start + self._width, end)))
                found.append((round(start / self._rate, 3), round(end / self._rate, 3)))
        return tuple(found)

    def _take(self, samples: Samples) -> int:
        """Measure each whole step that has come, and return the number of new frames."""
        pending, known = np.concatenate([self._pending, samples]), _NOTE_FRAMES + 1
        count = (len(pending) // self._width - known) // _STEP_FRAMES * _STEP_FRAMES
        for first in range(0, count, _STEP_FRAMES):
            frames = pending[first * self._width :][: (known + _STEP_FRAMES) * self._width]
            self._rows += self._measure(frames.reshape(-1, self._width)).tobytes()
        self._pending, self._frames = pending[count * self._width :].copy(), self._frames + count
        self.heard_s = self._seconds(self._frames)
        return count

    def _measure(self, frames: Samples) -> Values:
        """Return a row of features for each frame of a step, which ends `frames`."""
        rows, new = np.zeros((_STEP_FRAMES, len(_Features._fields)), np.float32), frames[-_STEP_FRAMES:]
        if not frames.any():
            self._silero.rest()
            rows[:, 0] = SILENCE_DB
            return rows
        levels = levels_db(frames)
        rows[:, 0] = levels[-_STEP_FRAMES:]
        # Silence, comfort noise and a held tone need no closer look.
        if levels.max() <= _QUIETEST_DB or np.ptp(levels) < _FLAT_DB:
            self._silero.rest()
            rows[:, 2] = _likeness(frames) if levels.max() > _QUIETEST_DB else 0
            return rows
        rows[:, 1] = periodicities(frames[_NOTE_FRAMES:-1], new) * (rows[:, 0] > _QUIETEST_DB)
        rows[:, 2] = _likeness(frames)
        self._loudest_db = max(self._loudest_db, float(levels.max()))
        gain = 10 ** (min(max(_SPEECH_DB - self._loudest_db, 0), _MOST_GAIN_DB) / 20)
        probabilities = self._silero.probabilities(gain * _at_speech_rate(new.ravel()))
        rows[:, 3] = probabilities[
            ((np.arange(len(new)) + 0.5) * FRAME_S / voice_activity.FRAME_S).astype(int)
        ]
        return rows

    def _features(self, first: int, last: int | None = None) -> _Features:
        size = len(_Features._fields)
        rows = np.frombuffer(self._rows[max(first, 0) * size * 4 : last and last * size * 4], np.float32)
        return _Features(*rows.reshape(-1, size).T)

    def _revise(self, first: int) -> None:
        speech, self.voice_db = _speech(self._features(first), self.voice_db)
        offset = self._frames - len(speech)
        # The oldest frames have lost what came before them, so what was found there stands.
        settled = _BACKGROUND_FRAMES if offset else 0
        speech[:settled] = False
        settled_s = self._seconds(offset + settled)
        old = [(start_s, min(end_s, settled_s)) for start_s, end_s in self.spans if start_s < settled_s]
        new = [(self._seconds(offset + first), self._seconds(offset + last)) for first, last in runs(speech)]
        self.spans = old[:-1] + joined(old[-1:] + new, FRAME_S / 2)

    def _seconds(self, frames: int) -> float:
        return round(frames * self._width / self._rate, 3)


def spoken_spans(samples: Samples, rate: int) -> tuple[Span, ...]:
    """Find the speech in a whole sound."""
    return Listener(rate).exact_spans(lambda first, last: samples[first:last], len(samples))


def sound_spans(samples: Samples, rate: int) -> tuple[Span, ...]:
    """Find every loud or periodic sound that stands out from the background, whether or not it is speech."""
    width = round(rate * FRAME_S)
    frames = np.pad(samples, (width, -len(samples) % width)).reshape(-1, width)
    levels = levels_db(frames[1:])
    certain = _Features(levels, periodicities(frames[:-1], frames[1:]), 0 * levels, np.ones_like(levels))
    return tuple(
        (round(first * FRAME_S, 3), round(min(last * FRAME_S, len(samples) / rate), 3))
        for first, last in runs(_speech(certain, SILENCE_DB)[0])
    )


def _at_speech_rate(step: Samples) -> Samples:
    """Resample roughly. Silero misses short words in a phone's sound if nothing at all lies above 4 kHz."""
    if len(step) == (size := round(STEP_S * SPEECH_RATE)):
        return step
    places = np.linspace(0, len(step), size, endpoint=False)
    return np.interp(places, np.arange(len(step)), step).astype(np.float32)


def _likeness(frames: Samples) -> Values:
    """Return the cosine between the spectrum of each pair of frames and that of `_NOTE_FRAMES` earlier."""
    pairs = np.concatenate([frames[:-1], frames[1:]], axis=1)
    spectra = np.abs(fft.rfft(pairs * np.hanning(pairs.shape[1]).astype(np.float32))[:, 2:])
    spectra /= np.linalg.norm(spectra, axis=1, keepdims=True) + 1e-9
    likeness: Values = (spectra[_NOTE_FRAMES:] * spectra[:-_NOTE_FRAMES]).sum(axis=1)
    return likeness


def _speech(features: _Features, voice_db: float) -> tuple[Mask, float]:
    """Return the frames of speech, and the level of the loudest voice so far."""
    levels, periodicity, likeness, probability = features
    note = np.zeros(len(levels), bool)
    for first, last in runs((likeness > _NOTE_LIKENESS) & (levels > _QUIETEST_DB)):
        note[max(first - _NOTE_FRAMES - 1, 0) : last] = True
    changing = ~note & (levels > _QUIETEST_DB)
    likely = lasting((probability >= _LIKELY) & changing, _VOICE_FRAMES)
    likely |= lasting((probability >= _POSSIBLE) & changing, _WORDS_FRAMES)
    core = touching(probability >= _POSSIBLE, likely)
    if not core.any():
        return core, voice_db

    voiced = periodicity > VOICED
    swing = maximum_filter1d(levels, _STEADY_FRAMES) - minimum_filter1d(levels, _STEADY_FRAMES)
    hiss = widened(swing < _STEADY_DB, _STEADY_FRAMES // 2) & ~voiced
    # Music is known for what it is, so speech need not stand out from it.
    background = _background(np.where(note, SILENCE_DB, levels), _BACKGROUND_FRAMES)
    stands_out = ~hiss & (levels > np.minimum(background + _VOICE_OVER_BACKGROUND_DB, _NO_BACKGROUND_DB))
    # A creaky voice is hardly periodic, so loudness will do too.
    voice = lasting(stands_out & (voiced | (levels > _NO_BACKGROUND_DB)), _VOICE_FRAMES)
    murmur = _background(np.where(note | lasting(hiss, _WORDS_FRAMES), SILENCE_DB, levels), _MURMUR_FRAMES)
    peaks = voice & core & (levels > np.minimum(murmur + _PEAK_OVER_BACKGROUND_DB, _NO_BACKGROUND_DB))
    if not peaks.any():
        return peaks, voice_db
    # Silero hears voices in the background as speech too, so among those only the peaks are sure.
    core &= bridged(peaks, _REACH_FRAMES) | (
        minimum_filter1d(murmur, _BACKGROUND_FRAMES) < _QUIETEST_MURMUR_DB
    )
    voice_db = max(voice_db, float(levels[peaks].max()))
    voice &= levels > voice_db - _VOICE_RANGE_DB

    strong = voice | stands_out & (levels > voice_db - _STRONG_RANGE_DB)
    audible = ~hiss & (levels > max(voice_db - _CONSONANT_RANGE_DB, _QUIETEST_DB))
    consonant = audible & widened(strong, _CONSONANT_FRAMES)
    consonant &= levels > background + _CONSONANT_OVER_BACKGROUND_DB
    # A voice's first frames are not yet periodic.
    loudest_near = maximum_filter1d(np.where(voice, levels, SILENCE_DB), 5)
    rising = widened(voice, 2) & (levels > loudest_near - _RISE_DB) & ~lasting(hiss, _VOICE_FRAMES)
    sound = (strong | consonant | rising) & _apart_from_other_sound(core, note, audible, voiced, levels)
    speech = touching(bridged(sound, _CLOSURE_FRAMES), voice & core)
    return speech & touching(bridged(speech, _REACH_FRAMES), peaks), voice_db


def _background(levels: Values, frames: int) -> Values:
    """Return the level that the sound stays above for this many frames on end."""
    background: Values = maximum_filter1d(minimum_filter1d(levels, frames), frames)
    return background


def _apart_from_other_sound(core: Mask, note: Mask, audible: Mask, voiced: Mask, levels: Values) -> Mask:
    """Return the frames in and around Silero's speech that are not the music or typing next to it."""
    near, sure = widened(core, _REACH_FRAMES), np.zeros_like(core)
    for first, last in runs(core):
        end = last if last == len(core) else max(last - _HANGOVER_FRAMES, 0)
        sure[max(first - _LAG_FRAMES, 0) : end] = True
    other = audible & ~near
    # Typing cannot pass for a vowel, so a voiced frame need only be louder than other voiced sound.
    tonal_db, any_db = (
        maximum_filter1d(np.where(frames, levels, SILENCE_DB), 2 * _OTHER_SOUND_FRAMES)
        for frames in (lasting(other & voiced, _VOICE_FRAMES), other)
    )
    other_db = np.where(lasting(voiced, _VOICE_FRAMES), tonal_db, any_db)
    # A note counts as speech only if it lies within it, as a drawn-out vowel does.
    music = touching(note, ~widened(core, _HANGOVER_FRAMES))
    apart: Mask = (sure | near & (levels > other_db + _OVER_OTHER_SOUND_DB)) & ~music
    return apart


def _onset(frame: Samples) -> int:
    """Return the sample at which the sound in a span's first frame begins."""
    swing = np.abs(frame - frame[0])
    return int(np.argmax(swing >= swing.max() / 8))
