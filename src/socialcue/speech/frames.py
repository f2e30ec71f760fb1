"""Measure the level and periodicity of 20 ms frames of sound, and work on runs of such frames."""

import numpy as np
from numpy.typing import NDArray
from scipy import fft

from socialcue.media.sound import Samples

FRAME_S = 0.02
SILENCE_DB = -100.0
VOICED = 0.55
"""A voice has at least this periodicity. Hiss, typing and breath have less."""

Values = NDArray[np.float32]
"""Values hold a number for each frame, and a mask holds a yes or no."""
Mask = NDArray[np.bool_]

_LOWEST_HZ = 130
"""Below this lie mains hum and rumble."""
_PITCH_HZ = 70, 400
_SHRILLEST_HZ, _AS_WELL = 1000, 0.1


def frame_count(seconds: float) -> int:
    """Return the number of frames in so many seconds."""
    return round(seconds / FRAME_S)


def levels_db(frames: Samples) -> Values:
    """Return the level of each row, where a square wave at full scale has 0 dB. An offset adds nothing."""
    spectrum = fft.rfft(frames)[:, int(np.ceil(_LOWEST_HZ * FRAME_S)) :]
    power = (spectrum.real**2 + spectrum.imag**2).sum(axis=1) * (2 / frames.shape[1] ** 2)
    levels: Values = 10 * np.log10(power + 10 ** (SILENCE_DB / 10))
    return levels


def periodicities(earlier: Samples, frames: Samples) -> Values:
    """Return how nearly each frame, with the one before it, repeats at a voice's pitch, up to about 1."""
    best: Values = _repeats(earlier, frames)[:, round(_rate(frames) / _PITCH_HZ[1]) :].max(axis=1)
    return best


def are_shrill(earlier: Samples, frames: Samples) -> Mask:
    """Find the frames that repeat as well above the pitch of speech as within it, as a cry or bark does."""
    repeats = _repeats(earlier, frames)
    shortest, middle = (round(_rate(frames) / hz) for hz in (_SHRILLEST_HZ, _PITCH_HZ[1]))
    shrill: Mask = repeats[:, shortest:middle].max(axis=1) > repeats[:, middle:].max(axis=1) - _AS_WELL
    return shrill


def _rate(frames: Samples) -> float:
    return float(frames.shape[1] / FRAME_S)


def _repeats(earlier: Samples, frames: Samples) -> Samples:
    """Return the autocorrelation of each frame with the one before, at each lag up to the lowest pitch."""
    rate = _rate(frames)
    pairs = np.concatenate([earlier, frames], axis=1)
    width = pairs.shape[1]
    size = fft.next_fast_len(width * 3 // 2, real=True)
    spectrum = fft.rfft(pairs - pairs.mean(axis=1, keepdims=True), size)
    power = spectrum.real**2 + spectrum.imag**2
    power[:, : round(_LOWEST_HZ * size / rate)] = 0
    correlation = fft.irfft(power, size)
    lags = np.arange(round(rate / _PITCH_HZ[0]))
    repeats: Samples = correlation[:, lags] * (width / (width - lags)) / (correlation[:, :1] + 1e-12)
    return repeats


def runs(mask: Mask) -> list[list[int]]:
    """Return the first frame of each run of true frames, and the one after its last."""
    padded = np.zeros(len(mask) + 2, bool)
    padded[1:-1] = mask
    found: list[list[int]] = (padded[1:] != padded[:-1]).nonzero()[0].reshape(-1, 2).tolist()
    return found


def widened(mask: Mask, frames: int) -> Mask:
    """Lengthen each run by this many frames at both ends."""
    wide = np.zeros_like(mask)
    for first, last in runs(mask):
        wide[max(first - frames, 0) : last + frames] = True
    return wide


def bridged(mask: Mask, frames: int) -> Mask:
    """Fill the gaps of up to this many frames between runs."""
    filled = mask.copy()
    for first, last in runs(~mask):
        if first > 0 and last < len(mask) and last - first <= frames:
            filled[first:last] = True
    return filled


def lasting(mask: Mask, frames: int) -> Mask:
    """Keep only the runs of at least this many frames."""
    kept = np.zeros_like(mask)
    for first, last in runs(mask):
        kept[first:last] = last - first >= frames
    return kept


def touching(mask: Mask, other: Mask) -> Mask:
    """Keep only the runs that hold a frame of `other`."""
    kept = np.zeros_like(mask)
    for first, last in runs(mask):
        kept[first:last] = other[first:last].any()
    return kept
