"""What a media file holds, and whether it can be decoded."""

from collections.abc import Iterator
from contextlib import contextmanager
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

MEDIA_SUFFIXES = frozenset(
    {".aac", ".aif", ".aiff", ".avi", ".flac", ".m4a", ".m4v", ".mkv", ".mov", ".mp3", ".mp4"}
    | {".mpg", ".oga", ".ogg", ".ogv", ".opus", ".ts", ".wav", ".webm", ".wma", ".wmv"}
)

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
def opened(media: Media) -> Iterator[InputContainer]:
    """Open a recording, and turn any decoding fault inside the block into an error that names it."""
    try:
        # An absolute path cannot be mistaken for one of FFmpeg's network protocols.
        target = str(media.absolute()) if isinstance(media, Path) else media
        with av.open(target, "r", metadata_errors="ignore") as container:
            yield container
    except FileNotFoundError:
        raise InputError(f"the media file {media} does not exist.") from None
    except av.FFmpegError as error:
        name = media if isinstance(media, Path) else "the clip"
        raise InputError(f"{name} cannot be decoded as audio or video ({error.strerror}).") from None


def sound_stream(container: InputContainer) -> AudioStream | None:
    return next(iter(container.streams.audio), None)


def picture_stream(container: InputContainer) -> VideoStream | None:
    """The moving picture. Cover art is stored as a video stream too, and is not one."""
    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)


def origin_s(container: InputContainer) -> float:
    """The time stamp that players show as 0:00, and from which the file's clock counts."""
    return (container.start_time or 0) / av.time_base


def inspect(path: Path) -> MediaInfo:
    with opened(path) as container:
        sound, picture = sound_stream(container), picture_stream(container)
        streams: list[AudioStream | VideoStream] = [s for s in (sound, picture) if s is not None]
        if not streams or any(stream.codec_context is None for stream in streams):
            raise InputError(f"{path} holds no sound or picture that can be decoded.")
        size, upright = _displayed_size(container, picture, path) if picture else (None, True)
        rate = picture and (picture.average_rate or picture.guessed_rate)
        return MediaInfo(
            duration_s=_duration_s(container, list(streams), path),
            sample_rate=sound.rate if sound else None,
            channels=sound.layout.nb_channels if sound else 0,
            size=size,
            fps=float(rate) if rate else None,
            tracks=len(container.streams),
            portable=upright
            and origin_s(container) < 0.1
            and (picture is None or (picture.name == "h264" and picture.pix_fmt in ("yuv420p", "yuvj420p")))
            and (sound is None or sound.name == "aac"),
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
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            digest.update(block)
    return Source(path=str(path), digest=digest.hexdigest(), stamp=stamp, info=info)


def _displayed_size(
    container: InputContainer, picture: VideoStream, path: Path
) -> tuple[tuple[int, int], bool]:
    """The size after rotation and pixel aspect, and whether that is also the stored size."""
    decoder = picture.codec_context
    decoder.thread_count, decoder.options = 1, {"skip_loop_filter": "all"}
    frame = None
    for packet in container.demux(picture):
        frames = decoder.decode(packet)
        if packet.size and packet.is_keyframe and not packet.is_discard:
            # Draining gets this frame out without decoding those that the decoder would wait for.
            frames += decoder.decode(None)
            decoder.flush_buffers()
        if frame := next(iter(frames), None):
            break
    if frame is None:
        raise InputError(f"{path} has a video track with no picture that can be decoded.")
    width, height = round(frame.width * (picture.sample_aspect_ratio or 1)), frame.height
    upright = frame.rotation == 0 and width == frame.width
    return ((height, width) if round(frame.rotation / 90) % 2 else (width, height)), upright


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
