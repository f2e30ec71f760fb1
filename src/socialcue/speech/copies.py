"""Find where one sound is a copy of another, such as an echo of the caller."""

import numpy as np
from scipy import fft

from socialcue.media.sound import Samples

_PHONE_RATE = 8_000
_ALIKE = 0.8
"""The correlation of a sound with its copy on a noisy line. Two deliveries of a word have far less."""


class Original:
    """A sound whose copies are to be found, at any volume and from any point in it."""

    def __init__(self, samples: Samples, rate: int) -> None:
        self._step = max(rate // _PHONE_RATE, 1)
        # With silence around it, since a piece can overhang either end.
        self._samples = np.pad(self._thinned(samples), _PHONE_RATE // 2)
        self._size = fft.next_fast_len(len(self._samples), real=True)
        self._spectrum = fft.rfft(self._samples, self._size)
        self._energy = np.cumsum(self._samples**2, dtype=float)

    def holds(self, piece: Samples) -> bool:
        """Return whether the piece, which is under half a second long, is a copy of some part."""
        piece = self._thinned(piece)
        if not piece.any():
            return False
        products = fft.irfft(self._spectrum * fft.rfft(piece, self._size).conj(), self._size)
        energies = self._energy[len(piece) :] - self._energy[: -len(piece)]
        # The floor keeps rounding errors in a silence from matching.
        norms = np.sqrt((energies + self._energy[-1] * 1e-6 + 1e-12) * float(piece @ piece))
        return bool((np.abs(products[1 : len(energies) + 1]) > _ALIKE * norms).any())

    def _thinned(self, samples: Samples) -> Samples:
        """Reduce to a phone's band, and take differences, so that a shared pitch is not enough to match."""
        whole = samples[: len(samples) // self._step * self._step]
        return np.diff(sum(whole[first :: self._step] for first in range(self._step)))
