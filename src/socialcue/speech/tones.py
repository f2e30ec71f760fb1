"""Sound that holds its pitch more exactly than any voice can: beeps, ringing, keyed digits and most music."""

from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from socialcue.media.sound import Samples
from socialcue.speech.frames import (
    FRAME_S,
    Mask,
    Values,
    bridged,
    frame_count,
    lasting,
    runs,
    touching,
    widened,
)

_WINDOW_FRAMES = 3.2
_BAND_HZ = 140, 3400
_STEADY = 0.995
"""Under 1% of the frames of real calls are this steady, and most frames of a note are."""
_SMEAR_FRAMES = 3
"""A note seems unsteady this near to its start and its end."""
_HELD_FRAMES, _MOST_OF_A_SOUND = frame_count(0.22), 0.8

_FLAT_DB = 3.0
_LOWEST_KEY_HZ = 650
"""Keys and most bleeps are higher. Ringing, a busy line and most tunes are lower."""
_ONE_PITCH_HZ = 20
_KEYING_FRAMES, _BETWEEN_KEYS_FRAMES = frame_count(0.6), frame_count(2)
_BESIDE_FRAMES = frame_count(0.3)


class Notes(NamedTuple):
    """The notes on one channel, frame by frame."""

    sounding: Mask
    steady_hz: Values
    """The strongest frequency of each steady frame, and 0 in the others."""


def find_notes(frames: Samples, audible: Mask) -> Notes:
    """Find the notes among the audible frames, which are rows of 20 ms."""
    steady_hz = _steady_hz(frames, audible)
    around = widened(steady_hz > 0, _SMEAR_FRAMES)
    # A hum can be steady for a moment, so a note must be held, or be nearly all of a short sound.
    sounding = lasting(around, _HELD_FRAMES)
    for first, last in runs(touching(audible, around) & ~lasting(audible, _HELD_FRAMES)):
        sounding[first:last] |= around[first:last].mean() >= _MOST_OF_A_SOUND
    return Notes(sounding, steady_hz)


def in_place_of_words(notes: Notes, levels: Values, loud: Mask, speech: Mask) -> Mask:
    """Find the frames of keyed digits and of bleeps that hide words, but not of a lone beep, or of music."""
    high, one_pitch = np.zeros_like(loud), np.zeros_like(loud)
    for first, last in runs(notes.sounding & loud):
        steady = first + np.flatnonzero(notes.steady_hz[first:last])
        if len(steady) and np.ptp(np.percentile(levels[steady], [10, 90])) < _FLAT_DB:
            high[first:last] = notes.steady_hz[steady].min() > _LOWEST_KEY_HZ
            one_pitch[first:last] = np.ptp(notes.steady_hz[steady]) < _ONE_PITCH_HZ
    keying = high & lasting(bridged(high, _BETWEEN_KEYS_FRAMES), _KEYING_FRAMES)
    return keying | touching(high | one_pitch, widened(speech, _BESIDE_FRAMES))


def _steady_hz(frames: Samples, audible: Mask) -> Values:
    """In a steady sound, the phase of each partial advances by the same angle from each frame to the next."""
    steady_hz = np.zeros(len(frames), np.float32)
    taken = np.flatnonzero(widened(audible, 1))
    width = frames.shape[1]
    size, bin_hz = round(width * _WINDOW_FRAMES), 1 / (FRAME_S * _WINDOW_FRAMES)
    low, high = (round(hz / bin_hz) for hz in _BAND_HZ)
    windows = sliding_window_view(np.pad(frames.ravel(), ((size - width) // 2, size)), size)[::width]
    spectra = fft.rfft(windows[taken] * np.hanning(size).astype(np.float32))[:, low:high]
    bends = spectra[:-2] * spectra[2:] * spectra[1:-1].conj() ** 2
    powers = np.sqrt(np.abs(bends)) + 1e-12
    is_steady = (bends.real / powers).sum(axis=1) > _STEADY * powers.sum(axis=1)
    steady_hz[taken[1:-1]] = is_steady * (powers.argmax(axis=1) + low) * bin_hz
    steady_hz[~audible] = 0
    return steady_hz
