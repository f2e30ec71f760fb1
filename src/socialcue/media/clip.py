"""Describe a clip as a reference to a part of a recording, and as the bytes that a model gets."""

import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Self

from socialcue.core.record import Record
from socialcue.core.settings import Input, Settings
from socialcue.core.timeline import Cut
from socialcue.media import picture, sound
from socialcue.media.inspect import MediaInfo, Source

if TYPE_CHECKING:
    from PIL.Image import Image

_MASK_SIZE, _MASK_FPS = (320, 180), 5.0
"""A recording with no picture is masked by a black one of this size and rate."""


class Rendering(Record):
    """The choice of which streams of a recording are sent, and how finely."""

    sound: bool = False
    picture: bool = False
    masked: bool = False
    """Whether a black picture is sent in place of the recording's."""
    is_source: bool = False
    """Whether frames are kept at their own size, and the sound at its own rate."""
    fps: float | None = None
    max_side: int | None = None

    @classmethod
    def of(cls, info: MediaInfo, settings: Settings, streams: Input | None = None) -> Self:
        """Work out what a run with these settings sends of this recording."""
        streams = streams or settings.input
        masked = streams == "masked"
        has_picture = masked or (info.has_picture and streams in ("av", "video"))
        # A setting that changes nothing in the clip is left out, or it would cost new requests.
        is_thinned = has_picture and settings.quality == "compact"
        is_scaled = is_thinned and settings.max_side < max(info.size or _MASK_SIZE)
        return cls(
            sound=info.has_sound and streams in ("av", "audio", "masked"),
            picture=has_picture,
            masked=masked,
            is_source=settings.quality == "source",
            fps=settings.fps if is_thinned else settings.source_fps if has_picture else None,
            max_side=settings.max_side if is_scaled else None,
        )


class ClipRef(Record):
    """A reference to a part of a recording. It becomes bytes only when it is about to be sent."""

    source: Source
    cut: Cut
    rendering: Rendering

    @property
    def end_s(self) -> float:
        return self.source.info.duration_s if self.cut.end_s is None else self.cut.end_s

    @property
    def duration_s(self) -> float:
        return round(self.end_s - self.cut.start_s, 6)

    @property
    def size(self) -> tuple[int, int]:
        return picture.fitted(self.source.info.size or _MASK_SIZE, self.rendering.max_side)

    @property
    def fps(self) -> float:
        return self.rendering.fps or self.source.info.fps or _MASK_FPS

    def holding(self, mp4: bytes) -> "Clip":
        """Return the clip that this refers to, given the bytes of its MP4 file."""
        size, fps = (self.size, self.fps) if self.rendering.picture else (None, None)
        return Clip(mp4, self.duration_s, self.rendering.sound, size, fps)

    def identity(self) -> list[object]:
        """Return everything that decides the clip's content, which excludes the file's name and place."""
        assert self.source.digest, "Clips of different files would pass for each other."
        return [self.source.digest, self.cut.to_data(), self.rendering.to_data()]


@dataclass(frozen=True)
class Clip:
    """A clip as a model gets it. It holds nothing from after the cut, and nothing that names its file."""

    _mp4: bytes = field(repr=False)
    duration_s: float
    has_sound: bool
    size: tuple[int, int] | None = None
    """The picture's width and height, or None if there is no picture."""
    fps: float | None = None

    @property
    def has_picture(self) -> bool:
        return self.size is not None

    def mp4(self) -> bytes:
        """Return an MP4 file with H.264 video and AAC sound, or with the one of them that is sent."""
        return self._mp4

    def samples(self, rate: int = sound.SPEECH_RATE) -> sound.Samples:
        """Return the sound as mono floats from -1 to 1. The array is empty if no sound is sent."""
        return sound.to_samples(self._pcm(rate)[:, 0])

    def wav(self, rate: int = sound.SPEECH_RATE) -> bytes:
        """Return the sound as a mono 16-bit WAV file."""
        return sound.wav_bytes(self._pcm(rate), rate)

    def frames(self, fps: float | None = None) -> list[tuple[float, "Image"]]:
        """Return each picture with its time in seconds. A lower `fps` thins them out, and keeps the last."""
        if self.size is None:
            return []
        times = picture.frame_times(io.BytesIO(self.mp4()), 0, self.duration_s + 1)
        thinner = fps if fps is not None and fps < (self.fps or 0) else None
        showings = picture.schedule(times, 0, self.duration_s, thinner)
        frames = picture.decode(io.BytesIO(self.mp4()), showings, self.size)
        return [
            (round(showing.at_s, 3), frame.to_image())  # type: ignore[no-untyped-call]
            for showing, frame in zip(showings, frames, strict=True)
        ]

    def _pcm(self, rate: int) -> sound.Pcm:
        # The decoder pads its last frame, so the length comes from the cut.
        return sound.read_pcm(io.BytesIO(self.mp4()), 0, self.duration_s if self.has_sound else 0, rate)
