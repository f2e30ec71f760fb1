"""Encode H.264 and AAC so that no packet depends on what comes after it, and pack them as MP4."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction
from heapq import merge
from operator import itemgetter
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.container import OutputContainer
from av.packet import Packet
from av.stream import Stream
from av.video.frame import PictureType, VideoFrame

from socialcue.media import colour
from socialcue.media.downmix import Block
from socialcue.media.sound import Pcm, to_pcm, to_samples

AAC_FRAME = 1024
TICKS_PER_S = 90_000


class Coded(NamedTuple):
    """An encoded packet. Its time counts ticks for a picture, and samples for sound."""

    time: int
    data: bytes
    is_keyframe: bool = True


@dataclass(frozen=True)
class PictureTrack:
    size: tuple[int, int]
    fps: float
    packets: list[Coded]


@dataclass(frozen=True)
class SoundTrack:
    rate: int
    channels: int
    packets: list[Coded]


def encode_picture(
    frames: Iterable[tuple[float, VideoFrame]], size: tuple[int, int], fps: float, crf: int
) -> PictureTrack:
    encoder = av.CodecContext.create("libx264", "w")
    encoder.width, encoder.height = size
    encoder.pix_fmt = "yuv420p"
    colour.tag(encoder)
    encoder.time_base = Fraction(1, TICKS_PER_S)
    encoder.framerate = Fraction(fps).limit_denominator(1001)
    encoder.thread_count = 1
    # `zerolatency` turns off B-frames and look-ahead, through which later frames would shape earlier ones.
    encoder.options = {"preset": "veryfast", "tune": "zerolatency", "crf": str(crf), "a53cc": "0"}
    packets, ticks = [], -1
    for at_s, frame in frames:
        frame.pts = ticks = max(round(at_s * TICKS_PER_S), ticks + 1)
        frame.time_base = encoder.time_base
        frame.pict_type = PictureType.NONE
        packets += encoder.encode(frame)
    packets += encoder.encode(None)
    coded = [Coded(packet.pts or 0, bytes(packet), packet.is_keyframe) for packet in packets]
    return PictureTrack(size, fps, coded)


def encode_sound(pcm: Pcm, rate: int, first_sample: int = 0) -> SoundTrack:
    """Encode AAC. The first packet has an earlier time: it primes the decoder, or the sound would shift."""
    channels = pcm.shape[1]
    encoder = av.CodecContext.create("aac", "w")
    encoder.sample_rate, encoder.format, encoder.layout = rate, "fltp", _layout(channels)
    encoder.time_base = Fraction(1, rate)
    encoder.bit_rate = min(3 * rate, 96_000) * channels
    # Noise substitution would put the decoder's own noise in place of quiet speech.
    encoder.options = {"aac_coder": "fast", "aac_pns": "0"}
    frame = AudioFrame.from_ndarray(np.ascontiguousarray(to_samples(pcm).T), "fltp", _layout(channels))
    frame.sample_rate, frame.pts, frame.time_base = rate, first_sample, encoder.time_base
    packets = [*encoder.encode(frame), *encoder.encode(None)]
    coded = [Coded(packet.pts or 0, bytes(packet)) for packet in packets]
    return SoundTrack(rate, channels, coded)


def decode_sound(track: SoundTrack, first_sample: int) -> Pcm:
    """Decode a track from the packet at `first_sample` to its end. Each needs only the one before it."""
    decoder = av.CodecContext.create("aac", "r")
    decoder.sample_rate, decoder.layout = track.rate, _layout(track.channels)
    data = b"".join(packet.data for packet in track.packets if packet.time >= first_sample - AAC_FRAME)
    return to_pcm(aac_samples(decoder.decode(Packet(data))[1:]))


def aac_samples(frames: Sequence[AudioFrame]) -> Block:
    """Join decoded AAC frames of one layout into a block."""
    planes = [[memoryview(plane)[: 4 * frame.samples] for plane in frame.planes] for frame in frames]
    return np.stack([np.frombuffer(b"".join(each), np.float32) for each in zip(*planes, strict=True)]).T


def shown(track: PictureTrack | SoundTrack, per_s: int, duration_s: float) -> list[Coded]:
    """Return the packets that start before `duration_s`."""
    end = round(duration_s * per_s) - per_s // 10_000
    return [coded for coded in track.packets if coded.time < end]


def mux(picture: PictureTrack | None, sound: SoundTrack | None, duration_s: float) -> bytes:
    """Make an MP4 file with no metadata, of the packets that start before `duration_s`."""

    def fill(output: OutputContainer) -> None:
        tracks = []
        if picture:
            width, height = picture.size
            rate = Fraction(picture.fps).limit_denominator(1001)
            stream = output.add_mux_stream("h264", rate, width=width, height=height)
            tracks.append(_timed(stream, picture, TICKS_PER_S, duration_s))
        if sound:
            stream = output.add_stream("aac", sound.rate, layout=_layout(sound.channels))
            tracks.append(_timed(stream, sound, sound.rate, duration_s))
        for _, packet in merge(*tracks, key=itemgetter(0)):
            output.mux_one(packet)

    return write_mp4(fill)


def write_mp4(fill: Callable[[OutputContainer], None]) -> bytes:
    options = {"movflags": "faststart", "fflags": "bitexact", "movie_timescale": "48000"}
    # Moving the index to the front, for servers that read from a pipe, needs a real file.
    with TemporaryDirectory(prefix="socialcue-") as folder:
        with av.open(f"{folder}/clip.mp4", "w", container_options=options) as output:
            fill(output)
        return Path(folder, "clip.mp4").read_bytes()


def _timed(
    stream: Stream, track: PictureTrack | SoundTrack, per_s: int, duration_s: float
) -> Iterator[tuple[float, Packet[Stream]]]:
    base, end = Fraction(1, per_s), round(duration_s * per_s)
    kept = shown(track, per_s, duration_s)
    for index, coded in enumerate(kept):
        packet = Packet(coded.data)
        packet.stream, packet.time_base, packet.is_keyframe = stream, base, coded.is_keyframe
        packet.pts = packet.dts = coded.time
        packet.duration = (kept[index + 1].time if index + 1 < len(kept) else end) - coded.time
        yield coded.time / per_s, packet


def _layout(channels: int) -> str:
    return "mono" if channels == 1 else "stereo"
