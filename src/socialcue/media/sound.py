"""Read a recording's sound, as the mix of all its tracks and channels or as its two sides.

The sides are the first two channels or, where there are several tracks, the first two tracks.
"""

import io
import wave
from collections.abc import Generator, Iterable, Iterator, Mapping
from contextlib import ExitStack, closing, suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain, dropwhile, groupby
from pathlib import Path
from typing import Any, cast

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.container import InputContainer
from av.filter import Graph
from av.packet import Packet
from numpy.typing import NDArray

from socialcue.core.errors import InputError
from socialcue.core.timeline import Channel
from socialcue.media import downmix
from socialcue.media.container import Media, decoded, opened, origin_s, sound_access, sound_streams
from socialcue.media.downmix import Block
from socialcue.media.inspect import stamp_of

SPEECH_RATE = 16_000

Samples = NDArray[np.float32]
"""Samples are mono, and range from -1 to 1."""
Pcm = NDArray[np.int16]
"""16-bit sound has a row for each instant, and a column for each channel."""

SIDES: tuple[Channel, Channel] = ("left", "right")

_SILENT_UNDER = 8 / 32768
"""Little of a sound with such peaks outlasts rounding to 16 bits, and AAC."""
_DECODER_RESIDUE = 1e-12
"""Some decoders give silence as numbers that are not quite zero."""

_PRE_ROLL_S = 0.5
"""Compressed sound decodes correctly only after a few frames."""
_CENTRE = 2
"""This channel of a surround layout carries the dialogue."""

_Packets = Iterator["Packet[av.AudioStream]"]


def stream_pcm(
    media: Media, start_s: float = 0.0, rate: int = SPEECH_RATE, channels: int = 1
) -> Iterator[Pcm]:
    """Yield consecutive blocks from `start_s` to the end of the sound.

    One channel is the mix, two are the sides, and more are the file's own channels or tracks, in order.
    """
    return map(to_pcm, _blocks(media, start_s, rate, channels))


def stream_together(delays_s: Mapping[Path, float], rate: int = SPEECH_RATE) -> Iterator[Block]:
    """Yield consecutive blocks with a channel for each file, whose mix starts after its delay."""
    return downmix.side_by_side(
        [map(to_samples, stream_pcm(path, -delay_s, rate)) for path, delay_s in delays_s.items()], rate
    )


def read_pcm(media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE, channels: int = 1) -> Pcm:
    """Read exactly this span. Silence stands where the file has no sound."""
    with closing(_blocks(media, start_s, rate, channels)) as blocks:
        return _filled(blocks, round((end_s - start_s) * rate), channels)


def read_samples(
    media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE, side: Channel | None = None
) -> Samples:
    """Read a span of the mix, or of one side alone."""
    pcm = read_pcm(media, start_s, end_s, rate, 2 if side else 1)
    return to_samples(pcm[:, SIDES.index(side) if side else 0])


def read_for_clip(media: Path, start_s: float, end_s: float, rate: int, channels: int) -> Pcm:
    """Read a span whose channels a service may safely mix. Raise if it is silent only through a fault."""
    with closing(_blocks(media, start_s, rate, channels)) as blocks:
        pcm = _filled(downmix.uncancelled(blocks, rate), round((end_s - start_s) * rate), channels)
    if len(pcm) and max(int(pcm.max()), -int(pcm.min())) < _SILENT_UNDER * 32768:
        if _is_damaged(media, start_s, end_s):
            raise InputError(
                f"the sound of {media} cannot be decoded between {start_s:g} s and {end_s:g} s. "
                "Use an undamaged copy."
            )
        if _is_too_quiet(media, stamp_of(media)):
            raise InputError(
                f"{media} is so quiet that its clips would be silent. Amplify it, or use --input video."
            )
    return pcm


def sides_cancel(media: Media, rate: int) -> bool:
    """Return whether a service that adds up the two sides would lose a voice."""
    with closing(_blocks(media, 0, rate, 2)) as blocks:
        return downmix.cancels(blocks, rate)


def to_samples(pcm: Pcm) -> Samples:
    return pcm.astype(np.float32) / np.float32(32768)


def from_bytes(pcm: bytes) -> Samples:
    return to_samples(np.frombuffer(pcm, "<i2"))


def to_pcm(samples: NDArray[np.floating]) -> Pcm:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def pcm_bytes(samples: NDArray[np.floating]) -> bytes:
    return to_pcm(samples).astype("<i2").tobytes()


def wav_bytes(pcm: Pcm, rate: int) -> bytes:
    return wav_header(len(pcm), pcm.shape[1], rate) + pcm.astype("<i2").tobytes()


def wav_header(length: int, channels: int, rate: int) -> bytes:
    """Return what comes before the samples in a 16-bit WAV file of this many instants."""
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((channels, 2, rate, length, "NONE", ""))
        file.writeframesraw(b"")
        return buffer.getvalue()  # Closing would set the length to what was written.


def room_tone(pcm: Pcm, length: int, rate: int) -> Pcm:
    """Make noise with the spectrum of the quietest moments of `pcm`. A loop could repeat a syllable."""
    width = rate // 32
    mono = pcm[: len(pcm) // width * width].mean(axis=1, dtype=np.float32).reshape(-1, width)
    if not len(mono) or not length:
        return np.zeros((length, pcm.shape[1]), np.int16)
    quietest = mono[np.argsort(mono.var(axis=1))[: max(len(mono) // 20, 1)]]
    quietest -= quietest.mean(axis=1, keepdims=True)
    spectrum = np.abs(np.fft.rfft(quietest * np.hanning(width))).mean(axis=0)
    shape = np.interp(np.fft.rfftfreq(length), np.fft.rfftfreq(width), spectrum)
    noise = np.fft.irfft(shape * np.exp(2j * np.pi * np.random.default_rng(0).random(len(shape))), length)
    # A clip with no pause has no room tone to take, and must not seem to go on sounding.
    level = min(float(quietest.std()), float(mono.std()) / 10)
    noise *= level / (noise.std() or 1)
    return np.repeat(np.rint(noise).astype(np.int16)[:, None], pcm.shape[1], axis=1)


def _blocks(media: Media, start_s: float, rate: int, channels: int) -> Generator[Block]:
    """Decode the sound from `start_s` onto the file's clock, whatever its rates, layouts and gaps."""
    with ExitStack() as stack:
        first, tracks = stack.enter_context(opened(media)), []
        for track in range(len(sound_streams(first))):
            # A reader for each, or a track that is stored far from the others would pile up in memory.
            reader = stack.enter_context(opened(media)) if track else first
            timed = _resampled(_frames(media, reader, track, start_s), origin_s(reader), rate)
            tracks.append(_placed(timed, start_s, rate))
        blocks = (
            tracks[0]
            if len(tracks) == 1
            else downmix.side_by_side([downmix.mixed(track, rate) for track in tracks], rate)
        )
        if channels == 1:
            yield from downmix.mixed(blocks, rate)
        else:
            yield from (block.take(range(channels), axis=1, mode="wrap") for block in blocks)


def _filled(blocks: Iterable[Block], length: int, channels: int) -> Pcm:
    pcm = np.zeros((length, channels), np.int16)
    filled = 0
    for block in blocks:
        taken = block[: length - filled]
        pcm[filled : filled + len(taken)] = to_pcm(taken)
        filled += len(taken)
        if filled == length:
            break
    return pcm


@lru_cache(256)
def _is_too_quiet(media: Path, _stamp: tuple[int, int, int]) -> bool:
    """Return whether the recording holds some sound, and nowhere enough to outlast encoding."""
    peak = 0.0
    with closing(_blocks(media, 0, SPEECH_RATE, 1)) as blocks:
        for block in blocks:
            if (peak := max(peak, float(np.abs(block).max()))) >= _SILENT_UNDER:
                return False
    return peak > _DECODER_RESIDUE


def _is_damaged(media: Media, start_s: float, end_s: float) -> bool:
    """Return whether the span holds sound that cannot be decoded."""
    with opened(media) as container:
        origin = origin_s(container)
        for packet in container.demux(sound_streams(container)):
            at_s = _time_s(packet) - origin
            if at_s >= end_s:
                break
            try:
                if at_s >= start_s - _PRE_ROLL_S:
                    packet.decode()
            except av.InvalidDataError:
                if at_s >= start_s:
                    return True
    return False


def _frames(media: Media, container: InputContainer, track: int, start_s: float) -> Iterator[AudioFrame]:
    """Decode a track's frames, from shortly before `start_s`."""
    stream = sound_streams(container)[track]
    access = sound_access(container, stream)
    from_s = origin_s(container) + start_s - _PRE_ROLL_S
    if start_s <= _PRE_ROLL_S:
        yield from decoded(container.demux(stream), access)
    elif access == "count":
        frames = decoded(container.demux(stream), access)
        yield from dropwhile(lambda frame: (frame.time or 0) + frame.samples / frame.rate < from_s, frames)
    elif access == "skip":
        yield from decoded(_skipped(container.demux(stream), from_s), access)
    elif packets := _sought(container, stream, from_s):
        yield from decoded(packets, access)
    else:
        with opened(media) as again:
            yield from decoded(_skipped(again.demux(sound_streams(again)[track]), from_s), access)


def _sought(container: InputContainer, stream: av.AudioStream, from_s: float) -> _Packets | None:
    """Seek, and return the packets from `from_s`, or None if every seek lands too late."""
    for to_s in (from_s, from_s - 2, from_s - 20):
        with suppress(av.FFmpegError):
            container.seek(int(max(to_s, origin_s(container)) * av.time_base))
            packets = container.demux(stream)
            first = next((packet for packet in packets if packet.pts is not None), None)
            if first is not None and _time_s(first) <= from_s + _PRE_ROLL_S / 2:
                return _skipped(chain([first], packets), from_s)
    return None


def _skipped(packets: _Packets, from_s: float) -> _Packets:
    """Drop the packets before the last one that starts by `from_s`."""
    before: list[Packet[av.AudioStream]] = []
    for packet in packets:
        if not packet.size or _time_s(packet) > from_s:
            return chain(before, [packet], packets)
        before = [packet] if packet.pts is not None else [*before, packet]
    return iter(before)


def _time_s(packet: "Packet[Any]") -> float:
    base = packet.time_base or Fraction(0)
    return (packet.pts or 0) * base.numerator / base.denominator


def _placed(timed: Iterator[tuple[int, Block]], start_s: float, rate: int) -> Iterator[Block]:
    position = round(start_s * rate)
    for first, block in timed:
        while (gap := min(first - position, rate)) > 0:
            yield np.zeros((gap, block.shape[1]), np.float32)
            position += gap
        if len(fresh := block[position - first :]):
            position += len(fresh)
            yield fresh


def _resampled(frames: Iterator[AudioFrame], origin: float, rate: int) -> Iterator[tuple[int, Block]]:
    """Resample frames into blocks, each with the index of its first sample on the file's clock."""
    # A broadcast or a joined file can change its rate or layout midway.
    for _, alike in groupby(frames, lambda frame: (frame.rate, frame.layout.name, frame.format.name)):
        graph = None
        for frame in alike:
            graph = graph or _resampler(frame, rate)
            graph.push(frame)
            yield from _drain(graph, origin, rate)
        if graph:
            graph.push(None)
            yield from _drain(graph, origin, rate)


def _resampler(frame: AudioFrame, rate: int) -> Graph:
    """Make a resampler that keeps the channels apart. FFmpeg's mix drops those that it has no rule for."""
    graph = Graph()
    graph.threads = 1
    graph.link_nodes(
        graph.add_abuffer(
            sample_rate=frame.rate,
            format=frame.format.name,
            layout=frame.layout.name,
            time_base=frame.time_base,
        ),
        # `async` fills dropouts with silence, so that sound and picture cannot drift apart.
        graph.add("aresample", f"{rate}:async=1:min_hard_comp=0.04"),
        graph.add("aformat", "sample_fmts=flt"),
        graph.add("asetnsamples", f"n={rate // 2}:p=0"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _drain(graph: Graph, origin: float, rate: int) -> Iterator[tuple[int, Block]]:
    while True:
        try:
            frame = cast(AudioFrame, graph.pull())
        except (av.BlockingIOError, av.EOFError):
            return
        block = cast(Block, frame.to_ndarray()).reshape(frame.samples, -1)
        block = np.where(np.isfinite(block), block, np.float32(0))
        if frame.layout.name.startswith(("5.", "6.", "7.")):
            block[:, _CENTRE] *= 2
        yield round(((frame.time or 0) - origin) * rate), block
