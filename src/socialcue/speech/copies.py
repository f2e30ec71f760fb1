"""Find where one sound is a copy of another, such as an echo of the caller."""

from collections.abc import Callable

import numpy as np
from scipy import fft

from socialcue.media.sound import Samples

_PHONE_RATE = 8_000
_ALIKE = 0.8
"""The correlation of a sound with its copy on a noisy line. Two deliveries of a word have far less."""


class Original:
    """A sound whose copies are to be found, at any volume and from any point in it.

    It is read for each search. Most turns need only one, and a long call cannot keep them all in memory.
    """

    def __init__(self, read: Callable[[], Samples], rate: int) -> None:
        self._read, self._step = read, max(rate // _PHONE_RATE, 1)

    def holds(self, piece: Samples) -> bool:
        """Return whether the piece, which is under half a second long, is a copy of some part."""
        piece = self._thinned(piece)
        if not piece.any():
            return False
        # With silence around it, since a piece can overhang either end.
        whole = np.pad(self._thinned(self._read()), _PHONE_RATE // 2)
        size, energy = fft.next_fast_len(len(whole), real=True), np.cumsum(whole**2, dtype=float)
        products = fft.irfft(fft.rfft(whole, size) * fft.rfft(piece, size).conj(), size)
        energies = energy[len(piece) :] - energy[: -len(piece)]
        # The floor keeps rounding errors in a silence from matching.
        norms = np.sqrt((energies + energy[-1] * 1e-6 + 1e-12) * float(piece @ piece))
        return bool((np.abs(products[1 : len(energies) + 1]) > _ALIKE * norms).any())

    def _thinned(self, samples: Samples) -> Samples:
        """Reduce to a phone's band, and take differences, so that a shared pitch is not enough to match."""
        whole = samples[: len(samples) // self._step * self._step]
        return np.diff(sum(whole[first :: self._step] for first in range(self._step)))
