"""Choose the frames of a clip, and decode no more than those need."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from math import floor
from typing import NamedTuple

import av
import numpy as np
from av.container import InputContainer
from av.packet import Packet
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter
from av.video.stream import VideoStream

from socialcue.media.inspect import Media, opened, origin_s, picture_stream

_EPSILON_S = 1e-4
"""Time stamps are rounded, and a frame that starts on a cut belongs to what follows it."""


class Showing(NamedTuple):
    at_s: float
    """When the clip shows the frame, on the file's clock."""
    frame_s: float
    """The frame's own time."""


def frame_times(media: Media, start_s: float, end_s: float) -> list[float]:
    """The times of the frames before `end_s`, from the last keyframe at or before `start_s`."""
    with opened(media) as container:
        times = (time_s for time_s, _ in _packets(container, start_s, end_s))
        return sorted(time_s for time_s in times if time_s < end_s - _EPSILON_S)


def schedule(times: Sequence[float], start_s: float, anchor_s: float, fps: float | None) -> list[Showing]:
    """The opening frame, then the last one before each point of a grid that ends on `anchor_s`.

    Without a rate, every frame. Nothing that is shown before a grid point depends on what follows it.
    """
    opening = max(bisect_right(times, start_s + _EPSILON_S) - 1, 0)
    if not times:
        return []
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
    """Repeats of a frame. Services count frames to tell the time, so a still picture must keep its rate."""
    count = floor((until_s - _EPSILON_S - last.at_s) * fps)
    return [Showing(last.at_s + step / fps, last.frame_s) for step in range(1, count + 1)]


def decode(media: Media, showings: Sequence[Showing], size: tuple[int, int]) -> Iterator[VideoFrame]:
    """An upright frame of the given size for each showing."""
    if not showings:
        return
    scaler = VideoReformatter()
    frames = _wanted_frames(media, sorted({showing.frame_s for showing in showings}))
    upcoming, current = next(frames, None), black(size)
    for showing in showings:
        while upcoming is not None and upcoming[0] <= showing.frame_s:
            current, upcoming = _upright(upcoming[1], size, scaler), next(frames, None)
        yield current


def black(size: tuple[int, int]) -> VideoFrame:
    return VideoFrame.from_ndarray(np.zeros((size[1], size[0], 3), np.uint8)).reformat(format="yuv420p")


def fitted(size: tuple[int, int], max_side: int | None) -> tuple[int, int]:
    """A size that is no larger than `max_side`, and even, as H.264 needs."""
    scale = min(1.0, (max_side or max(size)) / max(size))
    width, height = (max(round(side * scale) // 2 * 2, 2) for side in size)
    return width, height


def _wanted_frames(media: Media, times: Sequence[float]) -> Iterator[tuple[float, VideoFrame]]:
    wanted = set(times)
    with opened(media) as container:
        origin = origin_s(container)
        decoder = _picture(container).codec_context
        decoder.thread_count = 1
        for time_s, packet in _packets(container, times[0], times[-1] + 2 * _EPSILON_S):
            # A frame that nothing shows and no other frame refers to need not be decoded.
            decoder.skip_frame = "DEFAULT" if time_s in wanted else "NONREF"
            packet.pts = packet.dts if packet.pts is None else packet.pts
            yield from _among(decoder.decode(packet), wanted, packet, origin)
        yield from _among(decoder.decode(None), wanted, packet, origin)


def _among(
    frames: list[VideoFrame], wanted: set[float], packet: Packet[VideoStream], origin: float
) -> Iterator[tuple[float, VideoFrame]]:
    for frame in frames:
        if (time_s := _time_s(frame.pts or 0, packet, origin)) in wanted:
            yield time_s, frame


def _packets(
    container: InputContainer, start_s: float, end_s: float
) -> Iterator[tuple[float, Packet[VideoStream]]]:
    """The packets needed for the frames from `start_s` to `end_s`, each with its frame's time."""
    stream, origin = _picture(container), origin_s(container)
    # Some containers seek to after the time asked for, so go further back until a keyframe precedes it.
    for back_s in (0, 2, 20, start_s + 1):
        container.seek(int((origin + max(start_s - back_s, -1)) / (stream.time_base or 1)), stream=stream)
        started = False
        for packet in container.demux(stream):
            stamp = packet.dts if packet.pts is None else packet.pts
            if stamp is None or not (started or packet.is_keyframe):
                continue
            time_s = _time_s(stamp, packet, origin)
            if not started and time_s > start_s + _EPSILON_S and back_s <= start_s:
                break
            started = True
            if packet.dts is not None and _time_s(packet.dts, packet, origin) >= end_s:
                return
            yield time_s, packet
        if started:
            return


def _time_s(stamp: int, packet: Packet[VideoStream], origin: float) -> float:
    base = packet.time_base
    return stamp * base.numerator / base.denominator - origin


def _picture(container: InputContainer) -> VideoStream:
    stream = picture_stream(container)
    if stream is None:
        raise av.InvalidDataError(0, "it has no picture")
    return stream


def _upright(frame: VideoFrame, size: tuple[int, int], scaler: VideoReformatter) -> VideoFrame:
    quarter_turns = round(frame.rotation / 90) % 4
    if not quarter_turns:
        return scaler.reformat(frame, *size, "yuv420p", threads=1)
    width, height = size[::-1] if quarter_turns % 2 else size
    pixels = scaler.reformat(frame, width, height, "rgb24", threads=1).to_ndarray()
    return VideoFrame.from_ndarray(np.rot90(pixels, quarter_turns).copy()).reformat(format="yuv420p")
