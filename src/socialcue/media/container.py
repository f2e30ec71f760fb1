"""Open a recording, and find its streams."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

import av
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from socialcue.core.errors import InputError

Media = Path | IO[bytes]

_LINEAR_RATES = (12_000, 16_000, 24_000, 32_000, 44_100, 48_000, 96_000, 192_000)
RAW_FORMATS = {
    **dict.fromkeys((".ulaw", ".ul", ".mulaw", ".pcmu"), ("mulaw", {"sample_rate": "8000"})),
    **dict.fromkeys((".alaw", ".al", ".pcma"), ("alaw", {"sample_rate": "8000"})),
    **dict.fromkeys((".sln", ".slin"), ("s16le", {"sample_rate": "8000"})),
    **{f".sln{rate // 1000}": ("s16le", {"sample_rate": str(rate)}) for rate in _LINEAR_RATES},
    **{f".{codec}": (codec, {}) for codec in ("gsm", "g722", "g729")},
}
"""FFmpeg's format and options for each kind of file that Asterisk saves with no header."""
UNSTATED_FORMATS = (".raw", ".pcm", ".vox", ".g726")
"""Programs differ on what files with these suffixes hold."""


@contextmanager
def opened(media: Media, is_plain_mp4: bool = False) -> Iterator[InputContainer]:
    """Open a recording, and turn any decoding fault inside the block into an error that names it."""
    try:
        # An absolute path cannot be mistaken for one of FFmpeg's network protocols.
        target = str(media.absolute()) if isinstance(media, Path) else media
        if not isinstance(target, str):
            target.seek(0)
        # An MP4 file's header says all that opening it would otherwise decode several frames to learn.
        kind, options = ("mp4", {"codec_whitelist": "none"}) if is_plain_mp4 else (None, None)
        if isinstance(media, Path) and _is_raw(media):
            kind, options = RAW_FORMATS[media.suffix.lower()]
        with av.open(target, "r", kind, options, metadata_errors="ignore") as container:
            yield container
    except FileNotFoundError:
        raise InputError(f"the media file {media} does not exist.") from None
    except av.FFmpegError as error:
        name = media if isinstance(media, Path) else "the clip"
        raise InputError(f"{name} cannot be decoded as audio or video ({error.strerror}).") from None


def _is_raw(path: Path) -> bool:
    """Whether the suffix alone tells how to decode the file. Raises where nothing does."""
    if (suffix := path.suffix.lower()) not in (*RAW_FORMATS, *UNSTATED_FORMATS):
        return False
    with path.open("rb") as file:
        if file.read(4) == b"RIFF":
            return False
    if suffix in UNSTATED_FORMATS:
        raise InputError(
            f"{path} does not say how its sound is encoded. Convert it to WAV, or end its name in the "
            "encoding: .ulaw, .alaw, or .sln and .sln16 for 16-bit sound at 8 and 16 kHz."
        )
    return True


def sound_streams(container: InputContainer) -> list[AudioStream]:
    """The tracks that can be decoded. A phone adds a copy of its sound in a codec of its own."""
    return [stream for stream in container.streams.audio if stream.codec_context is not None]


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The moving picture. Cover art is stored as a video stream too, and is not one."""
    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)


def origin_s(container: InputContainer) -> float:
    """The time stamp that players show as 0:00, and from which the file's clock counts."""
    return (container.start_time or 0) / av.time_base
