"""A recording's sound: the mix of all its tracks and channels, or its two sides.

The sides are the first two channels or, where there are several tracks, the first two tracks.
"""

import io
import wave
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from socialcue.core.calls import Channel
from socialcue.core.errors import InputError
from socialcue.media import downmix
from socialcue.media.container import Media
from socialcue.media.downmix import Block
from socialcue.media.inspect import stamp_of
from socialcue.media.tracks import is_damaged, open_tracks

SPEECH_RATE = 16_000

Samples = NDArray[np.float32]
"""Mono, from -1 to 1."""
Pcm = NDArray[np.int16]
"""One row for each instant, one column for each channel."""

SIDES: tuple[Channel, Channel] = ("left", "right")

_SILENT_UNDER = 8 / 32768
"""Little of a sound with such peaks outlasts rounding to 16 bits, and AAC."""
_DECODER_RESIDUE = 1e-12
"""Some decoders give silence as numbers that are not quite zero."""


def stream_pcm(
    media: Media, start_s: float = 0.0, rate: int = SPEECH_RATE, channels: int = 1
) -> Iterator[Pcm]:
    """Yield consecutive blocks from `start_s` to the end of the sound.

    One channel is the mix, two are the sides, and more are the file's own channels or tracks, in order.
    """
    return map(to_pcm, _blocks(media, start_s, rate, channels))


def read_pcm(media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE, channels: int = 1) -> Pcm:
    """Exactly the span asked for; silence stands where the file has no sound."""
    with closing(_blocks(media, start_s, rate, channels)) as blocks:
        return _filled(blocks, round((end_s - start_s) * rate), channels)


def read_samples(
    media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE, side: Channel | None = None
) -> Samples:
    """The mix, or one side alone."""
    pcm = read_pcm(media, start_s, end_s, rate, 2 if side else 1)
    return to_samples(pcm[:, SIDES.index(side) if side else 0])


def read_for_clip(media: Path, start_s: float, end_s: float, rate: int, channels: int) -> Pcm:
    """Like `read_pcm`, but a service may mix the sides, and silence is given only where there is silence."""
    with closing(_blocks(media, start_s, rate, channels)) as blocks:
        pcm = _filled(downmix.uncancelled(blocks, rate), round((end_s - start_s) * rate), channels)
    if len(pcm) and max(int(pcm.max()), -int(pcm.min())) < _SILENT_UNDER * 32768:
        if is_damaged(media, start_s, end_s):
            raise InputError(
                f"the sound of {media} cannot be decoded between {start_s:g} s and {end_s:g} s. "
                "Use an undamaged copy."
            )
        if _is_too_quiet(media, stamp_of(media)):
            raise InputError(
                f"{media} is so quiet that its clips would be silent. Amplify it, or use --input video."
            )
    return pcm


def sides_cancel(media: Media, rate: int) -> bool:
    """Whether a service that adds up the two sides would lose a voice."""
    with closing(_blocks(media, 0, rate, 2)) as blocks:
        return downmix.cancels(blocks, rate)


def to_samples(pcm: Pcm) -> Samples:
    return pcm.astype(np.float32) / np.float32(32768)


def to_pcm(samples: NDArray[np.floating]) -> Pcm:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def pcm_bytes(samples: NDArray[np.floating]) -> bytes:
    return to_pcm(samples).astype("<i2").tobytes()


def wav_bytes(pcm: Pcm, rate: int) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((pcm.shape[1], 2, rate, len(pcm), "NONE", ""))
        file.writeframes(pcm.astype("<i2").tobytes())
    return buffer.getvalue()


def room_tone(pcm: Pcm, length: int, rate: int) -> Pcm:
    """Noise with the spectrum of the quietest moments of `pcm`. A loop of them could repeat a syllable."""
    width = rate // 32
    mono = pcm[: len(pcm) // width * width].mean(axis=1, dtype=np.float32).reshape(-1, width)
    if not len(mono) or not length:
        return np.zeros((length, pcm.shape[1]), np.int16)
    quietest = mono[np.argsort(mono.var(axis=1))[: max(len(mono) // 20, 1)]]
    quietest -= quietest.mean(axis=1, keepdims=True)
    spectrum = np.abs(np.fft.rfft(quietest * np.hanning(width))).mean(axis=0)
    shape = np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(width), spectrum)
    noise = np.fft.irfft(shape * np.exp(2j * np.pi * np.random.default_rng(0).random(len(shape))), length)
    # A clip with no pause has no room tone to take, and must not seem to go on sounding.
    level = min(float(quietest.std()), float(mono.std()) / 10)
    noise *= level / (noise.std() or 1)
    return np.repeat(np.rint(noise).astype(np.int16)[:, None], pcm.shape[1], axis=1)


def _blocks(media: Media, start_s: float, rate: int, channels: int) -> Generator[Block]:
    with open_tracks(media, start_s, rate) as tracks:
        if not tracks:
            return
        blocks = tracks[0]
        if len(tracks) > 1:
            blocks = downmix.side_by_side([downmix.mixed(track, rate) for track in tracks], rate)
        if channels == 1:
            yield from downmix.mixed(blocks, rate)
        else:
            yield from (block.take(range(channels), axis=1, mode="wrap") for block in blocks)


def _filled(blocks: Iterable[Block], length: int, channels: int) -> Pcm:
    pcm = np.zeros((length, channels), np.int16)
    filled = 0
    for block in blocks:
        taken = block[: length - filled]
        pcm[filled : filled + len(taken)] = to_pcm(taken)
        filled += len(taken)
        if filled == length:
            break
    return pcm


@lru_cache(256)
def _is_too_quiet(media: Path, _stamp: tuple[int, int, int]) -> bool:
    """It holds some sound, and nowhere enough. A silent span of a louder recording is true silence."""
    peak = 0.0
    with closing(_blocks(media, 0, SPEECH_RATE, 1)) as blocks:
        for block in blocks:
            if (peak := max(peak, float(np.abs(block).max()))) >= _SILENT_UNDER:
                return False
    return peak > _DECODER_RESIDUE
