"""Make new videos from recordings: a cut from a wide shot to a close one, and a gallery of cameras."""

from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from fractions import Fraction
from math import ceil, sqrt
from pathlib import Path
from typing import TYPE_CHECKING

import av
import numpy as np
from av.video.frame import VideoFrame
from av.video.reformatter import VideoReformatter

from socialcue.core.errors import write_errors
from socialcue.core.paths import replacing
from socialcue.core.timeline import Span
from socialcue.media import colour, picture
from socialcue.media.encode import PictureTrack, encode_picture, encode_sound, mux
from socialcue.media.inspect import MediaInfo, inspect
from socialcue.media.sound import read_pcm, stream_together

if TYPE_CHECKING:
    from PIL.Image import Image

Crop = tuple[float, float, float, float]
"""The left, top, right and bottom of a part of a picture, as shares of its width and height."""

_LONGEST_SIDE, _HIGHEST_FPS, _CRF = 1280, 25.0, 23
_LONGEST_SOURCE_SIDE = 3840
_RATE = 24_000


def write_cutaways(
    media: Path, info: MediaInfo, clip: Span, cut_s: float, crops: Mapping[Path, Crop]
) -> None:
    """Write the clip once for each crop, to which it cuts at `cut_s`. The files differ in nothing else.

    The sound is mono, since a voice's side could tell where its owner sits.
    """
    from PIL.Image import Resampling

    assert info.size
    (start_s, end_s), fps = clip, min(info.fps or _HIGHEST_FPS, _HIGHEST_FPS)
    size, whole = (picture.fitted(info.size, side) for side in (_LONGEST_SIDE, _LONGEST_SOURCE_SIDE))
    showings = _at_rate(picture.frame_times(media, start_s, end_s), clip, fps)
    wide, close = (
        [each for each in showings if (each.at_s >= cut_s) == is_close] for is_close in (False, True)
    )

    def encoded(shown: Sequence[picture.Showing], frames: Iterator[VideoFrame]) -> PictureTrack:
        return encode_picture(
            zip((each.at_s - start_s for each in shown), frames, strict=True), size, fps, _CRF
        )

    opening = encoded(wide, picture.decode(media, wide, size))
    sound = encode_sound(read_pcm(media, start_s, end_s, _RATE), _RATE) if info.has_sound else None
    for path, crop in crops.items():
        box = crop[0] * whole[0], crop[1] * whole[1], crop[2] * whole[0], crop[3] * whole[1]
        images = picture.images(media, [each.frame_s for each in close], whole)
        rest = encoded(close, _as_frames(image.resize(size, Resampling.BICUBIC, box) for image in images))
        with write_errors(path), replacing(path) as scratch:
            scratch.write_bytes(
                mux(replace(opening, packets=opening.packets + rest.packets), sound, end_s - start_s)
            )


def gallery_grid(count: int) -> tuple[int, int]:
    """Return the columns and rows of a gallery, which is filled from the top left."""
    columns = ceil(sqrt(count))
    return columns, ceil(count / columns)


def write_gallery(delays_s: Mapping[Path, float], into: Path, advance: Callable[[float], object]) -> None:
    """Show each video in a tile, after its delay, and mix their sound. `advance` is told the seconds."""
    from PIL import Image

    infos = {path: inspect(path) for path in delays_s}
    sizes = [info.size for info in infos.values() if info.size]
    columns, rows = gallery_grid(len(infos))
    width, height = max(sizes)
    size = picture.fitted((columns * width, rows * height), _LONGEST_SIDE)
    tile = size[0] // columns, size[1] // rows
    fps = round(min(max(info.fps or 0 for info in infos.values()) or _HIGHEST_FPS, _HIGHEST_FPS))
    duration_s = max(delays_s[path] + info.duration_s for path, info in infos.items())

    def shown(path: Path, own: tuple[int, int]) -> Iterator["Image.Image"]:
        clock = -delays_s[path], duration_s - delays_s[path]
        showings = _at_rate(picture.frame_times(path, 0, infos[path].duration_s + 1), clock, fps)
        scale = min(tile[0] / own[0], tile[1] / own[1])
        return picture.images(
            path, [each.frame_s for each in showings], picture.fitted(own, round(scale * max(own)))
        )

    def composed() -> Iterator["Image.Image"]:
        for images in zip(*map(shown, infos, sizes), strict=False):
            canvas = Image.new("RGB", size)
            for number, image in enumerate(images):
                row, column = divmod(number, columns)
                margins = (tile[0] - image.width) // 2, (tile[1] - image.height) // 2
                canvas.paste(image, (column * tile[0] + margins[0], row * tile[1] + margins[1]))
            yield canvas

    mix = (block.sum(axis=1).clip(-1, 1) for block in stream_together(delays_s, _RATE))
    with write_errors(into), replacing(into) as scratch, av.open(str(scratch), "w", format="mp4") as output:
        options = {"preset": "veryfast", "crf": str(_CRF), "g": str(2 * fps)}
        video = output.add_stream("libx264", fps, options, width=size[0], height=size[1])
        colour.tag(video.codec_context)
        audio = output.add_stream("aac", _RATE, {"aac_pns": "0"}, layout="mono", bit_rate=3 * _RATE)
        heard = 0
        for number, frame in enumerate(_as_frames(composed())):
            frame.pts, frame.time_base = number, Fraction(1, fps)
            output.mux(video.encode(frame))
            while heard * fps < (number + 1) * _RATE and (samples := next(mix, None)) is not None:
                sound = av.AudioFrame.from_ndarray(samples[None], "fltp", "mono")
                sound.sample_rate, sound.pts, sound.time_base = _RATE, heard, Fraction(1, _RATE)
                output.mux(audio.encode(sound))
                heard += len(samples)
            advance(1 / fps)
        output.mux([*video.encode(None), *audio.encode(None)])


def _at_rate(times: Sequence[float], span: Span, fps: float) -> list[picture.Showing]:
    """Pick the frame that is on screen at each tick of a steady clock."""
    ticks_s = (span[0] + tick / fps for tick in range(ceil(round((span[1] - span[0]) * fps, 3))))
    return [picture.Showing(at_s, times[max(bisect_right(times, at_s + 1e-4) - 1, 0)]) for at_s in ticks_s]


def _as_frames(images: Iterator["Image"]) -> Iterator[VideoFrame]:
    scaler = VideoReformatter()
    return (
        colour.for_encoding(VideoFrame.from_ndarray(np.asarray(image)), image.size, scaler)
        for image in images
    )
