"""Tell when an agent's bytes are speech in another format than the one in which they were played.

They are read in the other usual ways. One is named only if it is clearly more like speech, so that an
unusual voice is not refused.
"""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import uniform_filter1d

from socialcue.media.sound import Samples
from socialcue.speech.audible import STEP_S, Listener

_RATES = 8_000, 16_000, 24_000, 48_000
_EXCERPT_S, _PHRASE_S = 3, 0.8
_SPEECH, _CLEAR_LEAD = 0.7, 0.2
"""Silero's confidence in a reading that is speech, and a lead that no real voice gives a wrong one."""
_USUAL_HZ, _USUAL_PACE = 880, 0.6
_ODD_OCTAVES = 0.4
"""A voice that lies this far from the usual one may be played at the wrong rate."""


class _Reading(NamedTuple):
    confidence: float
    """Silero's confidence that this reading is speech, or 0 if it finds none."""
    octaves: float
    """How much higher and faster it is than the usual voice."""
    speech_s: float


def true_format(readings: Mapping[str, Samples], rate: int, has_speech: bool) -> tuple[str, int] | None:
    """Return the encoding and rate in which the bytes are speech, unless that is how they were played.

    `readings` has their samples in each encoding, starting with the one that was played at `rate`.
    `has_speech` says that speech was already found in that one, which spares most calls a second listen.
    """
    played = next(iter(readings))
    encoding = max(readings, key=lambda name: _smoothness(readings[name]))
    if (
        has_speech
        and encoding == played
        and abs(_octaves(_loudest(readings[played], rate), rate)) < _ODD_OCTAVES
    ):
        return None
    heard = _read(readings[played], rate)
    if encoding == played and heard.confidence and abs(heard.octaves) < _ODD_OCTAVES:
        return None
    others = {each: _read(readings[encoding], each) for each in _RATES if (encoding, each) != (played, rate)}
    best = max(others, key=lambda each: others[each].confidence - abs(others[each].octaves) / 4)
    found = others[best]
    if encoding != played or not heard.confidence:
        lead = _CLEAR_LEAD / 2
    elif abs(found.octaves) > abs(heard.octaves) or 1 / 2 < best / rate < 2:
        return None  # Real voices differ by this much.
    else:
        # The odder a voice, the less proof is needed. A word or two says little about a voice.
        lead = _CLEAR_LEAD * (1 if heard.speech_s < _PHRASE_S else max(1.25 * (1 - abs(heard.octaves)), 0))
    return (encoding, best) if found.confidence > max(_SPEECH, heard.confidence + lead) else None


def _smoothness(samples: Samples) -> float:
    """Return the correlation of neighbouring samples, which a wrong encoding destroys."""
    if len(samples) < 2 or not (power := samples.var()):
        return 0.0
    return float(1 - np.diff(samples).var() / power / 2)


def _loudest(samples: Samples, rate: int) -> Samples:
    """Return the loudest few seconds."""
    if len(samples) <= (size := _EXCERPT_S * rate):
        return samples
    middle = int(uniform_filter1d(np.abs(np.diff(samples)), size, mode="constant").argmax())
    return samples[max(middle - size // 2, 0) :][:size]


def _read(samples: Samples, rate: int) -> _Reading:
    """Play the loudest few seconds at this rate, and judge how like speech they are."""
    samples, listener = _loudest(samples, rate), Listener(rate)
    listener.feed(np.pad(samples, (0, round(STEP_S * rate))))
    if not listener.spans:
        return _Reading(0.0, 0.0, 0.0)
    speech_s = sum(end_s - start_s for start_s, end_s in listener.spans)
    return _Reading(listener.confidence(), _octaves(samples, rate), speech_s)


def _octaves(samples: Samples, rate: int) -> float:
    """Estimate how far a voice lies above the usual, by its spectrum's centre and how fast that changes."""
    width = rate // 40
    frames = sliding_window_view(np.pad(samples, (0, rate // 4)), width)[:: rate // 100]
    # Each bin is 40 Hz wide, and a phone's sound ends at 3,600 Hz.
    spectra = np.abs(fft.rfft(frames * np.hanning(width)))[:, :90]
    bands = np.add.reduceat(spectra**2, [2, 12, 25, 45], axis=1)
    power = bands.sum(axis=1)
    loud = spectra[power >= power.max() / 36]
    centre_hz = 40 * np.median(loud @ np.arange(90) / loud.sum(axis=1))
    levels, audible = np.log(bands + power.max() / 1e4), power > power.max() / 300
    quick, slow = (np.abs(levels[lag:] - levels[:-lag])[audible[lag:] & audible[:-lag]] for lag in (4, 20))
    pace = quick.mean() / slow.mean() if len(slow) and len(quick) else _USUAL_PACE
    return float(np.log2(centre_hz / _USUAL_HZ * pace / _USUAL_PACE)) / 1.4
