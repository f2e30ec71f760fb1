"""What a media file holds, and whether it can be decoded."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import IO

import av
import xxhash
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from socialcue.core.errors import InputError
from socialcue.core.record import Record
from socialcue.media import boxes

MEDIA_SUFFIXES = frozenset(
    {".aac", ".aif", ".aiff", ".avi", ".flac", ".m4a", ".m4v", ".mkv", ".mov", ".mp3", ".mp4"}
    | {".mpg", ".oga", ".ogg", ".ogv", ".opus", ".ts", ".wav", ".webm", ".wma", ".wmv"}
)

_HIGHEST_FPS = 300
_EIGHT_BIT_PROFILES = (66, 77, 100)
"""Baseline, Main and High."""

Media = Path | IO[bytes]


class MediaInfo(Record):
    duration_s: float
    sample_rate: int | None = None
    channels: int = 0
    size: tuple[int, int] | None = None
    """Width and height, as displayed. None without a moving picture."""
    fps: float | None = None
    tracks: int = 0
    """All of them: subtitles, cover art and second languages too."""
    portable: bool = False
    """Whether its streams can go to any service as they are: upright 8-bit H.264, and AAC."""

    @property
    def has_sound(self) -> bool:
        return self.channels > 0

    @property
    def has_picture(self) -> bool:
        return self.size is not None


class Source(Record):
    """A recording, as it was when a run last looked at it."""

    path: str
    digest: str
    """A hash of the content."""
    stamp: tuple[int, int, int]
    """Size and change times: while these stay, the file need not be read again."""
    info: MediaInfo


@contextmanager
def opened(media: Media, options: dict[str, str] | None = None) -> Iterator[InputContainer]:
    """Open a recording, and turn any decoding fault inside the block into an error that names it."""
    try:
        # An absolute path cannot be mistaken for one of FFmpeg's network protocols.
        target = str(media.absolute()) if isinstance(media, Path) else media
        if not isinstance(target, str):
            target.seek(0)
        with av.open(target, "r", options=options, metadata_errors="ignore") as container:
            yield container
    except FileNotFoundError:
        raise InputError(f"the media file {media} does not exist.") from None
    except av.FFmpegError as error:
        name = media if isinstance(media, Path) else "the clip"
        raise InputError(f"{name} cannot be decoded as audio or video ({error.strerror}).") from None


def sound_stream(container: InputContainer) -> AudioStream | None:
    """The track that a player would choose."""
    return min(container.streams.audio, key=lambda s: not s.disposition & Disposition.default, default=None)


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The moving picture. Cover art is stored as a video stream too, and is not one."""
    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)


def origin_s(container: InputContainer) -> float:
    """The time stamp that players show as 0:00, and from which the file's clock counts."""
    return (container.start_time or 0) / av.time_base


def inspect(path: Path) -> MediaInfo:
    is_upright_mp4 = path.is_file() and path.stat().st_size > 0 and boxes.is_upright_mp4(path)
    # An MP4 file's header says all that opening it would otherwise decode several frames to learn.
    with opened(path, {"codec_whitelist": "none"} if is_upright_mp4 else None) as container:
        sound, picture = sound_stream(container), picture_stream(container)
        streams: list[Stream] = [stream for stream in (sound, picture) if stream is not None]
        if not streams or any(stream.codec_context is None for stream in streams):
            raise InputError(f"{path} holds no sound or picture that can be decoded.")
        size, is_plain = (
            _displayed_size(container, picture, path, is_upright_mp4) if picture else (None, True)
        )
        if (
            picture
            and container.format.name == "avi"
            and picture.name in ("h264", "hevc")
            and picture.has_b_frames
        ):
            raise InputError(
                f"{path} does not store its frames' times, so it cannot be cut exactly. Convert it to MP4."
            )
        fps = _frame_rate(container, picture) if picture else None
        return MediaInfo(
            duration_s=_duration_s(container, streams, path),
            sample_rate=sound.rate if sound else None,
            channels=sound.layout.nb_channels if sound else 0,
            size=size,
            fps=fps,
            tracks=len(container.streams),
            portable=is_plain and origin_s(container) < 0.1 and (sound is None or sound.name == "aac"),
        )


def identify(path: Path, known: Source | None = None) -> Source:
    """Inspect and hash a file, unless it is unchanged since `known` was taken."""
    if not path.is_file():
        raise InputError(f"the media file {path} does not exist.")
    status = path.stat()
    stamp = (status.st_size, status.st_mtime_ns, status.st_ctime_ns)
    if known is not None and known.stamp == stamp:
        return known
    info = inspect(path)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, xxhash.xxh3_128)
    return Source(path=str(path), digest=digest.hexdigest(), stamp=stamp, info=info)


def _displayed_size(
    container: InputContainer, picture: VideoStream, path: Path, is_upright: bool
) -> tuple[tuple[int, int], bool]:
    """The size after rotation and pixel aspect, and whether it is H.264 that any service can take so."""
    aspect = picture.sample_aspect_ratio or 1
    if is_upright and _is_ordinary_h264(container, picture):
        return (round(picture.width * aspect), picture.height), aspect == 1
    if is_upright:
        container.seek(container.start_time or 0)
    picture.codec_context.thread_count, picture.codec_context.options = 1, {}
    frame = next(container.decode(picture), None)
    if frame is None:
        raise InputError(f"{path} has a video track with no picture that can be decoded.")
    width, height = round(frame.width * aspect), frame.height
    size = (height, width) if round(frame.rotation / 90) % 2 else (width, height)
    is_usual = picture.name == "h264" and frame.format.name in ("yuv420p", "yuvj420p")
    return size, is_usual and aspect == 1 and not frame.rotation


def _is_ordinary_h264(container: InputContainer, picture: VideoStream) -> bool:
    """An 8-bit profile, and a first packet whose units fit it exactly. Decoding is far slower."""
    header = picture.codec_context.extradata or b""
    if picture.name != "h264" or len(header) < 5 or header[1] not in _EIGHT_BIT_PROFILES or not picture.width:
        return False
    packet, at = bytes(next(container.demux(picture))), 0
    while at < len(packet) and (length := int.from_bytes(packet[at : at + 4])):
        at += 4 + length
    return at == len(packet) > 0


def _frame_rate(container: InputContainer, picture: VideoStream) -> float | None:
    """A browser's recording states none, or only how fine its clock is, so its frames are counted."""
    if picture.average_rate and picture.average_rate <= _HIGHEST_FPS:
        return float(picture.average_rate)
    times = [float(p.pts * p.time_base) for p in islice(container.demux(picture), 200) if p.pts is not None]
    return round((len(times) - 1) / (max(times) - min(times)), 2) if len(set(times)) > 1 else None


def _is_whole(stream: Stream, container: InputContainer) -> bool:
    """An MP4 file's index lists every packet, so the last one shows whether the file was cut short."""
    entries = stream.index_entries
    return 0 < stream.frames <= len(entries) and entries[-1].pos + entries[-1].size <= (container.size or 0)


def _duration_s(container: InputContainer, streams: list[Stream], path: Path) -> float:
    """Where the packets end. A browser's recording states no length, and a broken download a false one."""
    stated_s = (container.duration or 0) / av.time_base
    if (
        stated_s
        and "mp4" in container.format.name
        and all(_is_whole(stream, container) for stream in streams)
    ):
        return stated_s
    origin = origin_s(container)
    for from_s in (max(stated_s - 1, 0), 0):
        with suppress(av.FFmpegError):
            container.seek(int((origin + from_s) * av.time_base))
        ends = (
            (packet.pts + (packet.duration or 0)) * packet.time_base
            for packet in container.demux(streams)
            if packet.pts is not None
        )
        if (found_s := float(max(ends, default=0)) - origin) > 0:
            # The last packet is padded, so a stated length that nearly agrees is the more exact.
            return stated_s if abs(found_s - stated_s) < 0.15 else found_s
    raise InputError(f"{path} is empty: it holds no sound or picture.")
