"""Give a clip as JPEG frames and plain sound, which are made once for a span and shared by its requests."""

import io
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from math import prod
from typing import TYPE_CHECKING

import numpy as np

from socialcue.media import picture, sound
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.encode import TICKS_PER_S, shown
from socialcue.media.master import Master, prefix, prefix_speech

if TYPE_CHECKING:
    from PIL.Image import Image

_JPEG_QUALITY = 85
_MOST_SHARED_PIXELS = 400 * 640 * 360
"""This is about 12 MB of JPEG, or 80 s at the default quality. Every sweep in flight holds its own."""


@dataclass(frozen=True)
class Stills:
    times: list[float]
    """The times of all the clip's frames."""
    jpegs: dict[int, bytes] = field(repr=False)
    """Some or all of the frames, by their number."""
    speech: bytes = field(default=b"", repr=False)
    """The 16-bit samples that `Clip.wav` gives, or nothing if they must be decoded from the clip."""


@dataclass(frozen=True, kw_only=True)
class ClipWithStills(Clip):
    """A clip whose frames and sound are ready. Its MP4 file is put together only if that is asked for."""

    stills: Stills
    make_mp4: Callable[[], bytes] = field(repr=False)

    @classmethod
    def of(cls, clip: Clip, stills: Stills, make_mp4: Callable[[], bytes]) -> "ClipWithStills":
        return cls(
            b"", clip.duration_s, clip.has_sound, clip.size, clip.fps, stills=stills, make_mp4=make_mp4
        )

    def mp4(self) -> bytes:
        return self.make_mp4()

    def _pcm(self, rate: int) -> sound.Pcm:
        if self.stills.speech and rate == sound.SPEECH_RATE:
            return np.frombuffer(self.stills.speech, np.int16)[:, None]
        return super()._pcm(rate)


def picks(count: int, most: int) -> list[int]:
    """Return the numbers of all the frames, or of `most` spread evenly from the first to the last."""
    return [round(pick) for pick in np.linspace(0, count - 1, min(most, count)).tolist()]


def stills_of(clip: Clip, most: int) -> Stills:
    """Return the frames that `picks` names. They are decoded unless the clip came with them."""
    if isinstance(clip, ClipWithStills) and set(picks(len(clip.stills.times), most)) <= {*clip.stills.jpegs}:
        return clip.stills
    assert clip.size
    mp4 = io.BytesIO(clip.mp4())
    times = picture.frame_times(mp4, 0, clip.duration_s + 1)
    numbers = picks(len(times), most)
    images = picture.images(mp4, [times[number] for number in numbers], clip.size)
    return Stills(times, dict(zip(numbers, map(as_jpeg, images), strict=True)))


def with_speech(clip: Clip, most: int) -> Stills:
    """Decode up to `most` of a clip's frames, and its sound."""
    return replace(stills_of(clip, most), speech=sound.to_pcm(clip.samples()).tobytes())


def fits_memory(span: ClipRef) -> bool:
    return span.duration_s * span.fps * prod(span.size) <= _MOST_SHARED_PIXELS


def stills_of_master(master: Master, span: ClipRef) -> Stills:
    """Decode a master's sound and every one of its frames, since each prefix picks other ones."""
    assert master.picture
    return with_speech(span.holding(prefix(master, span.duration_s)), len(master.picture.packets))


def prefix_with_stills(master: Master, whole: Stills, ref: ClipRef) -> Clip:
    """Make a prefix from its master's stills. No frame depends on a later packet, so they are the same."""
    assert master.picture
    count = len(shown(master.picture, TICKS_PER_S, ref.duration_s))
    speech = prefix_speech(master, whole.speech, ref.duration_s)
    own = Stills(whole.times[:count], {number: whole.jpegs[number] for number in range(count)}, speech)
    return ClipWithStills.of(ref.holding(b""), own, lambda: prefix(master, ref.duration_s))


def as_jpeg(image: "Image") -> bytes:
    buffer = io.BytesIO()
    image.save(buffer, "JPEG", quality=_JPEG_QUALITY)
    return buffer.getvalue()
