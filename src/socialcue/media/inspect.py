"""What a media file holds, and whether it can be decoded."""

import hashlib
from collections.abc import Iterator
from contextlib import suppress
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
from socialcue.media import boxes, timing
from socialcue.media.colour import needs_mapping
from socialcue.media.container import (
    RAW_FORMATS,
    UNSTATED_FORMATS,
    opened,
    origin_s,
    picture_stream,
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
"""Baseline, Main and High."""


class MediaInfo(Record):
    duration_s: float
    sample_rate: int | None = None
    channels: int = 0
    """Where there are several sound tracks, each counts as one channel."""
    size: tuple[int, int] | None = None
    """Width and height, as displayed. None without a moving picture."""
    fps: float | None = None
    tracks: int = 0
    """All of them: subtitles, cover art and second languages too."""
    portable: bool = False
    """Whether any service can take it as it is: upright 8-bit SDR H.264, and one plain AAC track."""
    sound_tracks: int | None = None
    """None in what an earlier version stored, whose other facts are then not trusted for cutting."""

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
    """A hash of the content. Empty until the file has been read through."""
    stamp: tuple[int, int, int]
    """Size and change times: while these stay, the file need not be read again."""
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
        if fault := next(timing.clock_faults(container, streams), None):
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
    """Its rate and channels. Opening a broadcast does not read far enough to learn those of a late track."""
    if sound.rate and sound.layout.nb_channels:
        return sound.rate, sound.layout.nb_channels
    with opened(path) as container:
        frame = next(
            timing.decoded(container.demux(cast(AudioStream, container.streams[sound.index])), "skip"), None
        )
    return (frame.rate, frame.layout.nb_channels) if frame else None


def _is_plain_sound(path: Path, container: InputContainer) -> bool:
    """A service hears one track, mixes surround in its own way, and takes sound to start with the picture."""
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
    """The size after rotation and pixel aspect, and whether it is H.264 that any service can take so."""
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
    if (found_s := next((end_s for end_s in _ends_s(container, streams, path) if end_s > 0), None)) is None:
        raise InputError(f"{path} is empty: it holds no sound or picture.")
    # The last packet is padded, so a stated length that nearly agrees is the more exact.
    return stated_s if abs(found_s - stated_s) < 0.15 else found_s


def _ends_s(container: InputContainer, streams: list[Stream], path: Path) -> Iterator[float]:
    """Where the file ends, by the quickest way that can be trusted, and then by reading it all."""
    origin = origin_s(container)
    accesses = {timing.sound_access(container, sound) for sound in sound_streams(container)}
    # After a seek to an Ogg file's last page, its packets can have no length.
    if accesses <= {"seek"} and container.format.name != "ogg":
        with suppress(av.FFmpegError):
            container.seek(int(origin * av.time_base) + max((container.duration or 0) - av.time_base, 0))
        yield _packets_end_s(container.demux(streams)) - origin
    with opened(path) as again:
        if accesses == {"count"} and len(streams) == 1:
            frames = timing.decoded(again.demux(sound_streams(again)[0]), "count")
            yield (
                max(((frame.time or 0) + frame.samples / frame.rate for frame in frames), default=0) - origin
            )
        else:
            yield _packets_end_s(again.demux([again.streams[stream.index] for stream in streams])) - origin


def _packets_end_s(packets: Iterator["Packet[Stream]"]) -> float:
    ends = ((p.pts + (p.duration or 0)) * p.time_base for p in packets if p.pts is not None)
    return float(max(ends, default=0))
