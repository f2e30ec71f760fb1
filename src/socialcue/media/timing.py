"""Which files' time stamps and seeks can be trusted. For the rest, FFmpeg guesses, and does not say so."""

from collections.abc import Iterable, Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Literal

import av
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.packet import Packet
from av.stream import Stream

Access = Literal["seek", "skip", "count"]
"""How to reach a time: seek to it, pass over the packets before it, or decode them and count samples."""

_STAMPED = frozenset(
    {"asf", "avi", "flac", "flv", "matroska", "mov", "mpeg", "mpegts", "mxf", "nut", "ogg", "tta", "wv"}
)
"""Containers that store times, or an index."""
_BARE = frozenset({"aac", "ac3", "eac3", "mp3"})
"""Frames one after another. FFmpeg counts them, but goes wrong where their sample rate changes."""
_SAMPLED = frozenset({"aiff", "alaw", "au", "caf", "mulaw", "s16le", "w64", "wav"})
"""A seek is worked out from the byte rate, which is rounded for most compressed sound."""
_JOINABLE = frozenset({"flac", "mpeg", "mpegts", "ogg"})
"""Two such files end to end still play, each on its own clock."""

_BLOCK_CODECS = ("adpcm_ima_qt", "adpcm_ima_wav", "adpcm_ms", "adpcm_swf", "alac", "amr", "gsm", "mp3")
"""Their packets have a known length, and their decoders soon forget the past."""
_ADAPTIVE_CODECS = ("adpcm_", "dfpwm", "g72")
"""Unless they come in blocks, each sample depends on all before it."""

_ADTS_RATE_BITS = 0x3C
_RESTART_S = 1.0


def sound_access(container: InputContainer, stream: AudioStream) -> Access:
    kind, codec = _kind(container), stream.name or ""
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


def can_seek_picture(container: InputContainer) -> bool:
    """A program stream stamps only some frames, and after a seek gives those stamps to the wrong ones."""
    return _kind(container) != "mpeg"


def decoded(packets: Iterable["Packet[AudioStream]"], access: Access) -> Iterator[AudioFrame]:
    """Frames with true times. As in a player, a damaged packet is a moment of silence."""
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
    """Why no time names one moment of this file. It may read all of the packets."""
    kind = _kind(container)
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


def _kind(container: InputContainer) -> str:
    return container.format.name.partition(",")[0]


@lru_cache(256)
def _keeps_its_rate(path: str, *_stamp: int) -> bool:
    with av.open(path, metadata_errors="ignore") as container:
        packets = (packet for packet in container.demux(audio=0) if packet.size > 2)
        if _kind(container) == "aac":
            return len({bytes(packet)[2] & _ADTS_RATE_BITS for packet in packets}) <= 1
        return len({packet.duration for packet in packets}) <= 1
