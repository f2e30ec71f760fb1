"""Open a recording, find its streams, and tell how far its time stamps and seeks can be trusted.

Where they cannot be, FFmpeg guesses and does not say so.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import IO, Literal

import av
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.packet import Packet
from av.stream import Disposition, Stream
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

Access = Literal["seek", "skip", "count"]
"""How to reach a time: seek to it, pass over the packets before it, or decode them and count samples."""

_STAMPED = frozenset(
    {"asf", "avi", "flac", "flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "nut", "ogg", "tta", "wv"}
)
"""These containers store times, or an index."""
_BARE = frozenset({"aac", "ac3", "eac3", "mp3"})
"""These are bare frames. FFmpeg counts them, but goes wrong where their sample rate changes."""
_SAMPLED = frozenset({"aiff", "alaw", "au", "caf", "mulaw", "s16le", "w64", "wav"})
"""In these, a seek is worked out from the byte rate, which is rounded for most compressed sound."""
_JOINABLE = frozenset({"flac", "mpeg", "mpegts", "ogg"})
"""Two files of these formats still play when joined end to end, each on its own clock."""

_BLOCK_CODECS = ("adpcm_ima_qt", "adpcm_ima_wav", "adpcm_ms", "adpcm_swf", "alac", "amr", "gsm", "mp3")
"""The packets of these codecs have a known length, and their decoders soon forget the past."""
_ADAPTIVE_CODECS = ("adpcm_", "dfpwm", "g72")
"""In these codecs each sample depends on all before it, unless the samples come in blocks."""

_ADTS_RATE_BITS = 0x3C
_RESTART_S = 1.0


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
    """Return whether the suffix alone tells how to decode the file. Raise if nothing does."""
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
    """Return the sound tracks that can be decoded. A phone may add a copy in a codec of its own."""
    return [stream for stream in container.streams.audio if stream.codec_context is not None]


def picture_stream(container: InputContainer) -> VideoStream | None:
    """Return the moving picture, if any. Cover art is stored as a video stream too, and is passed over."""
    return next((s for s in container.streams.video if not s.disposition & Disposition.attached_pic), None)


def origin_s(container: InputContainer) -> float:
    """Return the time stamp that players show as 0:00, and from which the file's clock counts."""
    return (container.start_time or 0) / av.time_base


def sound_access(container: InputContainer, stream: AudioStream) -> Access:
    """Choose the quickest way to reach an exact time in this sound track."""
    kind, codec = format_of(container), stream.name or ""
    if codec.startswith(_ADAPTIVE_CODECS) and not codec.startswith(_BLOCK_CODECS):
        return "count"
    if kind == "ogg" and codec not in ("opus", "vorbis"):
        return "skip"  # After a seek, its other codecs get the time of the wrong packet.
    if kind in _STAMPED:
        return "count" if kind == "mpeg" and codec.startswith("pcm_") else "seek"
    if kind in _BARE:
        status = Path(container.name).stat()
        return "seek" if _keeps_its_rate(container.name, status.st_size, status.st_ctime_ns) else "count"
    if kind in _SAMPLED and codec.startswith("pcm_"):
        # A header can state a false byte rate. A codec with no bits in its name, such as A-law, has 8.
        bits = int("".join(filter(str.isdigit, codec)) or 8)
        return "seek" if stream.bit_rate == bits * stream.rate * stream.layout.nb_channels else "skip"
    if kind in _SAMPLED and codec == "adpcm_ima_qt":
        return "seek"
    return "skip" if codec.startswith(_BLOCK_CODECS) else "count"


def decoded(packets: Iterable["Packet[AudioStream]"], access: Access) -> Iterator[AudioFrame]:
    """Yield frames of sound with their true times. As in a player, a damaged packet is a silence."""
    at_s = None
    for packet in packets:
        try:
            frames = packet.decode()
        except av.InvalidDataError:
            frames = []
            if at_s is not None:
                at_s += float((packet.duration or 0) * packet.time_base)
        for frame in frames:
            if access == "count":
                at_s = (frame.time or 0.0) if at_s is None else at_s
                frame.time_base = Fraction(1, frame.rate)
                frame.pts = round(at_s * frame.rate)
                at_s += frame.samples / frame.rate
            yield frame


def clock_faults(container: InputContainer, streams: list[Stream]) -> Iterator[str]:
    """Yield each reason why a time would not name one moment of this file. It may read every packet."""
    kind = format_of(container)
    reordered = [s for s in container.streams.video if s in streams and _is_reordered_h26x(s)]
    if kind == "avi" and reordered:
        yield "does not store its frames' times"
    if kind not in _JOINABLE:
        return
    latest_s: dict[int, float] = {}
    for packet in container.demux(streams):
        if kind == "mpeg" and packet.pts is None and packet.size and packet.stream in reordered:
            yield "does not store its frames' times"
        if packet.dts is not None:
            at_s = packet.dts * packet.time_base.numerator / packet.time_base.denominator
            if at_s < latest_s.get(packet.stream_index, at_s) - _RESTART_S:
                yield "is several recordings joined, and its clock starts again"
            latest_s[packet.stream_index] = at_s


def _is_reordered_h26x(stream: av.VideoStream) -> bool:
    return stream.name in ("h264", "hevc") and bool(stream.has_b_frames)


def format_of(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


@lru_cache(256)
def _keeps_its_rate(path: str, *_stamp: int) -> bool:
    with av.open(path, metadata_errors="ignore") as container:
        packets = (packet for packet in container.demux(audio=0) if packet.size > 2)
        if format_of(container) == "aac":
            return len({bytes(packet)[2] & _ADTS_RATE_BITS for packet in packets}) <= 1
        return len({packet.duration for packet in packets}) <= 1
