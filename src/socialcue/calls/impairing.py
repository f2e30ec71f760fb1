"""Make the caller's sound as an agent would hear it over a bad line."""

import zlib
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from socialcue.core.impairments import Impairments
from socialcue.media.sound import Samples

_PACKET_S = 0.02
_NOISE_HZ = 100, 3_800
"""Every route carries this band, so a ratio of signal to noise means the same on each."""


@dataclass(frozen=True)
class Impairer:
    """Adds noise to the sounds of one call, changes their level and drops packets. `Line` adds the echo."""

    line: Impairments
    seed: int
    rate: int
    speech_rms: float
    """The level of the caller's speech, over the whole call."""

    def impaired(self, samples: Samples) -> Samples:
        """Return a sound as it arrives. The same sound and seed meet the same noise and the same losses."""
        line = self.line
        if not len(samples) or (line.noise is None and not line.gain and not line.loss):
            return samples
        # Each fault has its own dice, so that adding one does not move another.
        for_noise, for_loss = np.random.default_rng([self.seed % 2**64, zlib.crc32(samples.data)]).spawn(2)
        heard = samples.astype(float)
        if line.noise is not None:
            heard += self.speech_rms * 10 ** (-line.noise / 20) * self._pink_noise(len(heard), for_noise)
        heard *= 10 ** (line.gain / 20)
        size = round(_PACKET_S * self.rate)
        is_lost = for_loss.random(len(heard) // size + 1) < line.loss / 100
        heard[is_lost.repeat(size)[: len(heard)]] = 0
        arrived: Samples = heard.clip(-1, 1).astype(np.float32)
        return arrived

    def _pink_noise(self, length: int, dice: "np.random.Generator") -> Samples:
        """Return noise whose mean square is 1, and which loops without a seam."""
        hertz = np.fft.rfftfreq(length, 1 / self.rate)
        shape = ((hertz >= _NOISE_HZ[0]) & (hertz <= _NOISE_HZ[1])) / np.sqrt(hertz.clip(1))
        noise = np.fft.irfft(shape * np.exp(2j * np.pi * dice.random(len(shape))), length)
        scaled: Samples = (noise / (noise.std() or 1)).astype(np.float32)
        return scaled


def rms(sounds: Iterable[Samples]) -> float:
    """Return the root mean square of several sounds together."""
    energy = length = 0.0
    for samples in sounds:
        energy, length = energy + float(np.square(samples).sum(dtype=float)), length + len(samples)
    return float(np.sqrt(energy / length)) if length else 0.0
