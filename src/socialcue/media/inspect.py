"""Find out what a media file holds, whether it can be decoded, and whether it has changed since."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import cast

import av
import xxhash
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.packet import Packet
from av.stream import Stream
from av.video.stream import VideoStream

from socialcue.core.errors import InputError
from socialcue.core.record import Record
from socialcue.media import boxes
from socialcue.media.colour import needs_mapping
from socialcue.media.container import (
    RAW_FORMATS,
    UNSTATED_FORMATS,
    clock_faults,
    decoded,
    opened,
    origin_s,
    picture_stream,
    sound_access,
    sound_streams,
)

MEDIA_SUFFIXES = frozenset(
    {".aac", ".aif", ".aiff", ".avi", ".flac", ".m4a", ".m4v", ".mkv", ".mov", ".mp3", ".mp4"}
    | {".mpg", ".oga", ".ogg", ".ogv", ".opus", ".ts", ".wav", ".webm", ".wma", ".wmv"}
    | {".3gp", ".ac3", ".aifc", ".amr", ".au", ".caf", ".flv", ".m2ts", ".mka", ".mp2", ".mpeg", ".mts"}
    | {".mxf", ".sph", ".spx", ".w64", ".wav16", ".wav49", ".weba", ".wv", *RAW_FORMATS, *UNSTATED_FORMATS}
)

_HIGHEST_FPS = 300
_LATE_S = 0.1
_EIGHT_BIT_PROFILES = (66, 77, 100)
"""These are H.264's profiles Baseline, Main and High."""


class MediaInfo(Record):
    duration_s: float
    sample_rate: int | None = None
    channels: int = 0
    """Where there are several sound tracks, each counts as one channel."""
    size: tuple[int, int] | None = None
    """The picture's width and height as displayed, or None if there is no moving picture."""
    fps: float | None = None
    tracks: int = 0
    """The number of all its tracks, with subtitles, cover art and second languages."""
    portable: bool = False
    """Whether any service can take it as it is: upright 8-bit SDR H.264, and one plain AAC track."""
    sound_tracks: int | None = None
    """This is None in what an earlier release stored, whose other facts are then not trusted for cutting."""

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
    """A hash of the content, which is empty until the file has been read through."""
    stamp: tuple[int, int, int]
    """The file's size and change times. While these stay the same, it need not be read again."""
    info: MediaInfo


def inspect(path: Path) -> MediaInfo:
    is_upright_mp4 = path.is_file() and path.stat().st_size > 0 and boxes.is_upright_mp4(path)
    with opened(path, is_upright_mp4) as container:
        sounds, picture = sound_streams(container), picture_stream(container)
        streams: list[Stream] = [*sounds, picture] if picture else [*sounds]
        is_mute = bool(container.streams.audio) and not sounds
        if not streams or is_mute or any(stream.codec_context is None for stream in streams):
            raise InputError(f"{path} holds no sound or picture that can be decoded.")
        size, is_plain = (
            _displayed_size(container, picture, path, is_upright_mp4) if picture else (None, True)
        )
        fps = _frame_rate(container, picture) if picture else None
        if fault := next(clock_faults(container, streams), None):
            raise InputError(f"{path} {fault}, so it cannot be cut exactly. Convert it to MP4.")
        forms = [form for sound in sounds if (form := _sound_form(path, sound))]
        return MediaInfo(
            duration_s=_duration_s(container, streams, path),
            sample_rate=max((rate for rate, _ in forms), default=None),
            channels=len(sounds) if len(sounds) > 1 and forms else sum(channels for _, channels in forms),
            size=size,
            fps=fps,
            tracks=len(container.streams),
            portable=is_plain and origin_s(container) < _LATE_S and _is_plain_sound(path, container),
            sound_tracks=len(sounds),
        )


def identify(path: Path, known: Source | None = None, hashes: bool = True) -> Source:
    """Inspect and hash a file, unless it is unchanged since `known` was taken."""
    stamp = stamp_of(path)
    digest, info = (known.digest, known.info) if known and known.stamp == stamp else ("", None)
    if info is None or info.sound_tracks is None:
        info = inspect(path)
    return Source(
        path=str(path), digest=digest or (digest_of(path) if hashes else ""), stamp=stamp, info=info
    )


def stamp_of(path: Path) -> tuple[int, int, int]:
    if not path.is_file():
        raise InputError(f"the media file {path} does not exist.")
    status = path.stat()
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns


def digest_of(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, xxhash.xxh3_128).hexdigest()


def _sound_form(path: Path, sound: AudioStream) -> tuple[int, int] | None:
    """Return a track's rate and channels. For a late track of a broadcast, that takes decoding."""
    if sound.rate and sound.layout.nb_channels:
        return sound.rate, sound.layout.nb_channels
    with opened(path) as container:
        frame = next(
            decoded(container.demux(cast(AudioStream, container.streams[sound.index])), "skip"), None
        )
    return (frame.rate, frame.layout.nb_channels) if frame else None


def _is_plain_sound(path: Path, container: InputContainer) -> bool:
    """Return whether the sound is one mono or stereo AAC track that starts with the picture.

    A service hears only one track, mixes surround in its own way, and ignores a late start.
    """
    if not (sounds := sound_streams(container)):
        return True
    sound, *others = sounds
    if others or sound.name != "aac" or sound.layout.nb_channels not in (1, 2):
        return False
    start = sound.start_time
    if "mp4" not in container.format.name:
        # Elsewhere, a track that starts very late is said to start with the file.
        with opened(path) as again:
            start = next(again.demux(sound_streams(again))).pts
    return (start or 0) * (sound.time_base or 0) < _LATE_S


def _displayed_size(
    container: InputContainer, picture: VideoStream, path: Path, is_upright: bool
) -> tuple[tuple[int, int], bool]:
    """Return the size after rotation and pixel aspect, and whether any service can take the picture."""
    aspect = picture.sample_aspect_ratio or 1
    if is_upright and _is_ordinary_h264(container, picture):
        is_plain = aspect == 1 and not needs_mapping(picture.codec_context)
        return (round(picture.width * aspect), picture.height), is_plain
    if is_upright:
        container.seek(container.start_time or 0)
    picture.codec_context.thread_count, picture.codec_context.options = 1, {}
    frame = next(container.decode(picture), None)
    if frame is None:
        raise InputError(f"{path} has a video track with no picture that can be decoded.")
    width, height = round(frame.width * aspect), frame.height
    size = (height, width) if round(frame.rotation / 90) % 2 else (width, height)
    is_usual = picture.name == "h264" and frame.format.name in ("yuv420p", "yuvj420p")
    return size, is_usual and aspect == 1 and not frame.rotation and not needs_mapping(frame)


def _is_ordinary_h264(container: InputContainer, picture: VideoStream) -> bool:
    """Tell, without decoding, whether this is 8-bit H.264 with a first packet that is intact."""
    header = picture.codec_context.extradata or b""
    if picture.name != "h264" or len(header) < 5 or header[1] not in _EIGHT_BIT_PROFILES or not picture.width:
        return False
    packet, at = bytes(next(container.demux(picture))), 0
    while at < len(packet) and (length := int.from_bytes(packet[at : at + 4])):
        at += 4 + length
    return at == len(packet) > 0


def _frame_rate(container: InputContainer, picture: VideoStream) -> float | None:
    """Return the frame rate. A browser's recording states none or a false one, so its frames are counted."""
    if picture.average_rate and picture.average_rate <= _HIGHEST_FPS:
        return float(picture.average_rate)
    times = [float(p.pts * p.time_base) for p in islice(container.demux(picture), 200) if p.pts is not None]
    return round((len(times) - 1) / (max(times) - min(times)), 2) if len(set(times)) > 1 else None


def _is_whole(stream: Stream, container: InputContainer) -> bool:
    """Return whether an MP4 file holds the last packet that its index lists for this stream."""
    entries = stream.index_entries
    return 0 < stream.frames <= len(entries) and entries[-1].pos + entries[-1].size <= (container.size or 0)


def _duration_s(container: InputContainer, streams: list[Stream], path: Path) -> float:
    """Return where the packets end. A browser's file states no length, and a broken download a false one."""
    stated_s = (container.duration or 0) / av.time_base
    if (
        stated_s
        and "mp4" in container.format.name
        and all(_is_whole(stream, container) for stream in streams)
    ):
        return stated_s
    if (found_s := next((end_s for end_s in _ends_s(container, streams, path) if end_s > 0), None)) is None:
        raise InputError(f"{path} is empty: it holds no sound or picture.")
    # The last packet is padded, so a stated length that nearly agrees is the more exact.
    return stated_s if abs(found_s - stated_s) < 0.15 else found_s


def _ends_s(container: InputContainer, streams: list[Stream], path: Path) -> Iterator[float]:
    """Yield where the file ends: first by the quickest way that can be trusted, then by reading it all."""
    origin = origin_s(container)
    accesses = {sound_access(container, sound) for sound in sound_streams(container)}
    # After a seek to an Ogg file's last page, its packets can have no length.
    if accesses <= {"seek"} and container.format.name != "ogg":
        with suppress(av.FFmpegError):
            container.seek(int(origin * av.time_base) + max((container.duration or 0) - av.time_base, 0))
        yield _packets_end_s(container.demux(streams)) - origin
    with opened(path) as again:
        if accesses == {"count"} and len(streams) == 1:
            frames = decoded(again.demux(sound_streams(again)[0]), "count")
            yield (
                max(((frame.time or 0) + frame.samples / frame.rate for frame in frames), default=0) - origin
            )
        else:
            yield _packets_end_s(again.demux([again.streams[stream.index] for stream in streams])) - origin


def _packets_end_s(packets: Iterator["Packet[Stream]"]) -> float:
    ends = ((p.pts + (p.duration or 0)) * p.time_base for p in packets if p.pts is not None)
    return float(max(ends, default=0))


@contextmanager
def staying_unchanged(source: Source) -> Iterator[None]:
    """Raise if the file has changed by the end of the block. That is then the cause of any fault, too."""
    try:
        yield
    finally:
        try:
            stamp = stamp_of(Path(source.path))
            # A file that was only touched or copied back has another stamp, and the same content.
            is_same = stamp == source.stamp or (
                stamp[0] == source.stamp[0] and _hashed(source.path, stamp) == source.digest
            )
        except OSError as error:
            raise InputError(f"the media file {source.path} cannot be read ({error.strerror}).") from None
        if not is_same:
            raise InputError(
                f"the media file {source.path} changed during the run. Run again once it is as it should be."
            )


@lru_cache(1024)
def _hashed(path: str, _stamp: tuple[int, int, int]) -> str:
    return digest_of(Path(path))
