"""Measure how a voice sounds: its pitch, its pitch range, its rate and its loudness."""

from math import log
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from socialcue.core.record import Record
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.weights import once

_LOWEST_HZ, _HIGHEST_HZ = 55, 700
_VOICED = 0.5
"""The pitch tracker's confidence from which a frame is voiced."""
_FEWEST_VOICED = 5
_SPEECH_RANGE_DB = 25
"""Frames that lie further below the loud ones are pauses."""
_FRAME_S = 0.02
_VOWELS_HZ, _ENVELOPE_RATE, _SMOOTHING_S = (300, 2500), 400, 0.005
_SYLLABLE_DIPS_DB = (3, 8)
"""A peak counts in part between these. With one threshold, the count would jump as a reply shifts by 1 ms."""
_LONGEST_PAUSE_S = 0.3
"""A longer pause counts as this long in the rate, or a look-up would pass for slow speech."""

_STEPS = np.array([1.0, 2.0, log(1.1), 2.0])
"""A difference that is plain to hear: in semitones of pitch and of range, in rate, and in decibels."""
_MUCH = 3
_COMPARISONS = (("higher", "lower"), ("livelier", "flatter"), ("faster", "slower"), ("louder", "softer"))


class Voice(Record):
    pitch_hz: float
    """The median."""
    range_semitones: float
    """From the 10th percentile of the pitch to the 90th."""
    syllables_per_s: float
    level_db: float
    """Of the speech without its pauses, against full scale."""

    @classmethod
    def of(cls, samples: Samples) -> Self | None:
        """Measure speech at `SPEECH_RATE`. Return None where too little of it is voiced."""
        if (level_db := speech_level_db(samples)) is None:
            return None
        # At one level, so that a softer voice differs in nothing else.
        track = _tracker().detect(samples * 10 ** (-level_db / 20 - 1), SPEECH_RATE, _LOWEST_HZ, _HIGHEST_HZ)
        voiced = _are_speech(track.loudness_db) & (track.confidence >= _VOICED)
        if voiced.sum() < _FEWEST_VOICED:
            return None
        low, middle, high = np.percentile(track.pitch_hz[voiced], [10, 50, 90])
        return cls(
            pitch_hz=round(middle, 1),
            range_semitones=round(12 * np.log2(high / low), 2),
            syllables_per_s=round(_syllables_per_s(samples), 2),
            level_db=round(level_db, 1),
        )

    @property
    def features(self) -> NDArray[np.float64]:
        """Its pitch and range in semitones, the logarithm of its rate, and its level."""
        pitch = 12 * np.log2(self.pitch_hz)
        return np.array([pitch, self.range_semitones, log(self.syllables_per_s), self.level_db])

    @property
    def position(self) -> NDArray[np.float64]:
        """Its features in audible steps. A scale from the run's own spread would blow up mere noise."""
        return np.asarray(self.features / _STEPS, np.float64)

    def beside(self, other: "Voice") -> str:
        """Say how it sounds beside another, as in "lower, much softer". Empty if they sound alike."""
        return ", ".join(
            "much " * bool(abs(steps) >= _MUCH) + words[bool(steps < 0)]
            for steps, words in zip(self.position - other.position, _COMPARISONS, strict=True)
            if abs(steps) >= 1
        )


def speech_level_db(samples: Samples) -> float | None:
    """Return the level of a sound at `SPEECH_RATE` without its pauses, or None if it is silent."""
    powers = _powers(samples - np.median(samples), _FRAME_S) if len(samples) else np.zeros(0)
    if not len(powers := powers[powers > 0]):
        return None
    return float(10 * np.log10(powers[_are_speech(10 * np.log10(powers))].mean()))


def _syllables_per_s(samples: Samples) -> float:
    """Count the peaks of loudness in the band of the vowels, over the time spent speaking."""
    from scipy.ndimage import gaussian_filter1d
    from scipy.signal import butter, find_peaks, sosfilt

    vowels = sosfilt(butter(2, _VOWELS_HZ, "bandpass", fs=SPEECH_RATE, output="sos"), samples)
    powers = gaussian_filter1d(_powers(vowels, 1 / _ENVELOPE_RATE), _SMOOTHING_S * _ENVELOPE_RATE)
    levels_db = 10 * np.log10(np.maximum(powers / powers.max(), 1e-3))
    _, peaks = find_peaks(np.pad(levels_db, 1, constant_values=-30), prominence=_SYLLABLE_DIPS_DB[0])
    syllables = np.interp(peaks["prominences"], _SYLLABLE_DIPS_DB, (0, 1)).sum()
    steps_s = np.diff(np.flatnonzero(_are_speech(levels_db))) / _ENVELOPE_RATE
    return float(syllables / np.minimum(steps_s, _LONGEST_PAUSE_S).sum())


def _powers(samples: Samples, frame_s: float) -> NDArray[np.float64]:
    size = round(frame_s * SPEECH_RATE)
    frames = samples[: len(samples) // size * size].reshape(-1, size)
    powers: NDArray[np.float64] = np.square(frames, dtype=np.float64).mean(axis=1)
    return powers


def _are_speech(levels_db: NDArray[np.float64]) -> NDArray[np.bool_]:
    # The fifth loudest frame, since a click fills fewer.
    speaks: NDArray[np.bool_] = levels_db > np.sort(levels_db)[-5:][0] - _SPEECH_RANGE_DB
    return speaks


@once
def _tracker() -> Any:
    from swift_f0 import SwiftF0

    # Calls are being timed meanwhile, and need the other cores.
    return SwiftF0(threads=1, spin=False)
