"""Decode sound onto the file's clock, whatever its rate, layout, gaps or start time."""

import io
import wave
from collections.abc import Iterator
from contextlib import suppress
from itertools import groupby
from typing import cast

import av
import numpy as np
from av.audio.frame import AudioFrame
from av.audio.stream import AudioStream
from av.container import InputContainer
from av.filter import Graph
from numpy.typing import NDArray

from socialcue.media.inspect import Media, opened, origin_s, sound_stream

SPEECH_RATE = 16_000

Samples = NDArray[np.float32]
"""Mono, from -1 to 1."""
Pcm = NDArray[np.int16]
"""One row for each instant, one column for each channel."""

_PRE_ROLL_S = 0.5
"""Compressed sound decodes correctly only after a few frames."""


def stream_pcm(
    media: Media, start_s: float = 0.0, rate: int = SPEECH_RATE, channels: int = 1
) -> Iterator[Pcm]:
    """Consecutive blocks from `start_s` to the end of the sound, mixed down to one or two channels."""
    with opened(media) as container:
        position = round(start_s * rate)
        for first, block in _timed_blocks(container, start_s, rate, channels):
            if first > position:
                yield np.zeros((first - position, channels), np.int16)
                position = first
            if len(fresh := block[position - first :]):
                position += len(fresh)
                yield fresh


def read_pcm(media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE, channels: int = 1) -> Pcm:
    """Exactly the span asked for; silence stands where the file has no sound."""
    pcm = np.zeros((round((end_s - start_s) * rate), channels), np.int16)
    filled = 0
    for block in stream_pcm(media, start_s, rate, channels):
        taken = block[: len(pcm) - filled]
        pcm[filled : filled + len(taken)] = taken
        filled += len(taken)
        if filled == len(pcm):
            break
    return pcm


def read_samples(media: Media, start_s: float, end_s: float, rate: int = SPEECH_RATE) -> Samples:
    return to_samples(read_pcm(media, start_s, end_s, rate)[:, 0])


def to_samples(pcm: Pcm) -> Samples:
    return pcm.astype(np.float32) / np.float32(32768)


def to_pcm(samples: NDArray[np.floating]) -> Pcm:
    return np.clip(np.rint(samples * 32768), -32768, 32767).astype(np.int16)


def wav_bytes(pcm: Pcm, rate: int) -> bytes:
    buffer = io.BytesIO()
    with wave.open(buffer, "wb") as file:
        file.setparams((pcm.shape[1], 2, rate, len(pcm), "NONE", ""))
        file.writeframes(pcm.astype("<i2").tobytes())
    return buffer.getvalue()


def room_tone(pcm: Pcm, length: int, rate: int) -> Pcm:
    """Noise with the spectrum of the quietest moments of `pcm`. A loop of them could repeat a syllable."""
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


def _timed_blocks(
    container: InputContainer, start_s: float, rate: int, channels: int
) -> Iterator[tuple[int, Pcm]]:
    """Resampled blocks, each with the index of its first sample on the file's clock."""
    stream = sound_stream(container)
    if stream is None:
        return
    origin = origin_s(container)
    if start_s > _PRE_ROLL_S:
        container.seek(int((origin + start_s - _PRE_ROLL_S) * av.time_base))
    for _, frames in groupby(_decoded(container, stream), _form):
        # A broadcast or a joined file can change its rate or layout midway.
        graph = None
        for frame in frames:
            graph = graph or _resampler(frame, rate, channels)
            graph.push(frame)
            yield from _drain(graph, origin, rate, channels)
        if graph:
            graph.push(None)
            yield from _drain(graph, origin, rate, channels)


def _decoded(container: InputContainer, stream: AudioStream) -> Iterator[AudioFrame]:
    for packet in container.demux(stream):
        # As in a player, a damaged packet is a moment of silence.
        with suppress(av.InvalidDataError):
            yield from packet.decode()


def _form(frame: AudioFrame) -> tuple[int, str, str]:
    return frame.rate, frame.layout.name, frame.format.name


def _resampler(frame: AudioFrame, rate: int, channels: int) -> Graph:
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
        graph.add("aformat", f"sample_fmts=s16:channel_layouts={'mono' if channels == 1 else 'stereo'}"),
        graph.add("asetnsamples", f"n={rate // 2}:p=0"),
        graph.add("abuffersink"),
    ).configure()
    return graph


def _drain(graph: Graph, origin: float, rate: int, channels: int) -> Iterator[tuple[int, Pcm]]:
    while True:
        try:
            frame = cast(AudioFrame, graph.pull())
        except (av.BlockingIOError, av.EOFError):
            return
        block = cast(Pcm, frame.to_ndarray()).reshape(-1, channels)
        yield round(((frame.time or 0) - origin) * rate), block
