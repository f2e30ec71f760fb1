"""Choose the frames of a clip, and decode no more than those need."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from fractions import Fraction
from itertools import chain
from math import floor
from typing import TYPE_CHECKING, NamedTuple, cast

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from socialcue.media import colour
from socialcue.media.container import Media, opened, origin_s, picture_stream

if TYPE_CHECKING:
    from PIL.Image import Image

_EPSILON_S = 1e-4
"""Time stamps are rounded, and a frame that starts on a cut belongs to what follows it."""
_STEPS_BACK_S = (0, 2, 20)

_Packets = Iterator[tuple[float, "Packet[VideoStream]"]]


class Showing(NamedTuple):
    at_s: float
    """When the clip shows the frame, on the file's clock."""
    frame_s: float
    """When the recording shows the frame."""


def frame_times(media: Media, start_s: float, end_s: float) -> list[float]:
    """Return the times of the frames before `end_s`, from the last keyframe at or before `start_s`."""
    with _from_keyframe(media, start_s, end_s) as (_, packets):
        return sorted(time_s for time_s, _ in packets if time_s < end_s - _EPSILON_S)


def schedule(times: Sequence[float], start_s: float, anchor_s: float, fps: float | None) -> list[Showing]:
    """Choose the opening frame, then the last one before each point of a grid that ends on `anchor_s`.

    With no rate, it chooses every frame. Nothing shown before a grid point depends on what follows it.
    """
    if not times:
        return []
    opening = max(bisect_right(times, start_s + _EPSILON_S) - 1, 0)
    # A picture that starts late leaves the opening black: its first frame would be from the future.
    showings = [Showing(max(start_s, times[opening]), times[opening])]
    if fps is None:
        return showings + [Showing(time_s, time_s) for time_s in times[opening + 1 :]]
    for steps_back in range(floor((anchor_s - start_s) * fps), -1, -1):
        point_s = anchor_s - steps_back / fps
        latest_s = times[max(bisect_left(times, point_s - _EPSILON_S) - 1, 0)]
        if latest_s > showings[-1].frame_s:
            showings.append(Showing(latest_s, latest_s))
        else:
            showings += held(showings[-1], point_s, fps)
    return showings


def held(last: Showing, until_s: float, fps: float) -> list[Showing]:
    """Repeat a frame until `until_s`. Services count frames to tell the time, so a still keeps its rate."""
    count = floor((until_s - _EPSILON_S - last.at_s) * fps)
    return [Showing(last.at_s + step / fps, last.frame_s) for step in range(1, count + 1)]


def decode(media: Media, showings: Sequence[Showing], size: tuple[int, int]) -> Iterator[VideoFrame]:
    """Yield an upright frame of the given size for each showing, in the colours that every clip has."""
    if not showings:
        return
    scalers = VideoReformatter(), VideoReformatter()
    frames = _wanted_frames(media, sorted({showing.frame_s for showing in showings}))
    upcoming, current = next(frames, None), black(size)
    for showing in showings:
        while upcoming is not None and upcoming[0] <= showing.frame_s:
            current, upcoming = _upright(upcoming[1], size, scalers), next(frames, None)
        yield current


def images(media: Media, times: Sequence[float], size: tuple[int, int]) -> Iterator[Image]:
    """Yield the frames at these times as images. They share a converter, which is costly to make."""
    from PIL.Image import fromarray

    converter = VideoReformatter()
    for frame in decode(media, [Showing(time_s, time_s) for time_s in times], size):
        yield fromarray(converter.reformat(frame, format="rgb24", threads=1).to_ndarray())


def black(size: tuple[int, int]) -> VideoFrame:
    return VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8)).reformat(format="yuv420p")


def fitted(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    """Scale a size down to at most `max_side`, and make both sides even, as H.264 needs."""
    scale = min(1.0, (max_side or max(size)) / max(size))
    width, height = (max(round(side * scale) // 2 * 2, 2) for side in size)
    return width, height


def _wanted_frames(media: Media, times: Sequence[float]) -> Iterator[tuple[float, VideoFrame]]:
    # A stream that renews its picture bit by bit gives no frames for a while after a keyframe.
    for back_s in _STEPS_BACK_S:
        frames = _decoded_from(media, times[0] - back_s, times)
        first = next(frames, None)
        if (first and first[0] <= times[0]) or back_s >= min(times[0], _STEPS_BACK_S[-1]):
            yield from chain([first] if first else [], frames)
            return


def _decoded_from(media: Media, from_s: float, times: Sequence[float]) -> Iterator[tuple[float, VideoFrame]]:
    wanted = set(times)
    with _from_keyframe(media, from_s, times[-1] + 2 * _EPSILON_S) as (stream, packets):
        decoder, clock = stream.codec_context, _clock(stream)
        decoder.thread_count = 1
        for time_s, packet in chain(packets, [(0.0, None)]):
            # A frame that nothing shows and no other frame refers to need not be decoded.
            decoder.skip_frame = "DEFAULT" if packet is None or time_s in wanted else "NONREF"
            # As in a player, a damaged packet leaves the picture before it standing.
            with suppress(av.InvalidDataError):
                frames = ((clock(frame.pts or 0), frame) for frame in decoder.decode(packet))
                yield from ((frame_s, frame) for frame_s, frame in frames if frame_s in wanted)


@contextmanager
def _from_keyframe(media: Media, start_s: float, end_s: float) -> Iterator[tuple[VideoStream, _Packets]]:
    """Give the stream, and the timed packets that the frames from `start_s` to `end_s` need."""
    # Some containers seek to after the time asked for, so go further back until a keyframe precedes it.
    for from_s in (*(start_s - back_s for back_s in _STEPS_BACK_S), 0):
        with opened(media) as container:
            stream = picture_stream(container)
            if stream is None:
                raise av.InvalidDataError(0, "it has no picture")
            # A program stream stamps only some frames, and after a seek gives the stamps to the wrong ones.
            if container.format.name == "mpeg":
                yield stream, _skipped(_timed(container, stream, end_s), start_s)
                return
            if from_s > 0:
                with suppress(av.FFmpegError):  # Where it cannot seek, it reads from the start.
                    container.seek(
                        int((origin_s(container) + from_s) / (stream.time_base or 1)), stream=stream
                    )
            packets = _timed(container, stream, end_s)
            first = next((timed for timed in packets if timed[1].is_keyframe), None)
            if from_s <= 0 or (first and first[0] <= start_s + _EPSILON_S):
                yield stream, chain([first] if first else [], packets)
                return


def _skipped(packets: _Packets, start_s: float) -> _Packets:
    """Drop the packets before the last keyframe at or before `start_s`."""
    group: list[tuple[float, Packet[VideoStream]]] = []
    for time_s, packet in packets:
        if packet.is_keyframe:
            if time_s > start_s + _EPSILON_S:
                return chain(group, [(time_s, packet)], packets)
            group = []
        group.append((time_s, packet))
    return iter(group)


def _timed(container: InputContainer, stream: VideoStream, end_s: float) -> _Packets:
    clock = _clock(stream)
    for packet in container.demux(stream):
        if packet.dts is not None and clock(packet.dts) >= end_s:
            return
        packet.pts = packet.dts if packet.pts is None else packet.pts
        if packet.pts is not None:
            yield clock(packet.pts), packet


def _clock(stream: VideoStream) -> Callable[[int], float]:
    """Return a function that turns the stream's time stamps into seconds on the file's clock."""
    above, below = Fraction(stream.time_base or 1).as_integer_ratio()
    origin = origin_s(cast(InputContainer, stream.container))
    return lambda stamp: stamp * above / below - origin


def _upright(
    frame: VideoFrame, size: tuple[int, int], scalers: tuple[VideoReformatter, VideoReformatter]
) -> VideoFrame:
    """Rotate, scale and recolour a frame. Each step has its own scaler, since a change of job is slow."""
    quarter_turns = round(frame.rotation / 90) % 4
    if quarter_turns or colour.needs_mapping(frame):
        pixels = colour.rgb(frame, (size[1], size[0]) if quarter_turns % 2 else size, scalers[0])
        frame = VideoFrame.from_ndarray(np.ascontiguousarray(np.rot90(pixels, quarter_turns)))
    return colour.for_encoding(frame, size, scalers[1])
