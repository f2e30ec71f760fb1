"""Give every picture the same colours: standard dynamic range (SDR), sRGB's primaries, and limited BT.601.

Some servers' decoders ignore a clip's tags and assume BT.601, so that is the one form that all read alike.
"""

import numpy as np
from av.video.codeccontext import VideoCodecContext
from av.video.frame import VideoFrame
from av.video.reformatter import (
    ColorPrimaries,
    ColorRange,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)
from numpy.typing import NDArray

Light = NDArray[np.floating]
"""Red, green and blue in proportion to light, where 1 is the white of a sheet of paper."""

_BT601_TAG = 6
_EXACT = Interpolation.BILINEAR | Interpolation.ACCURATE_RND
_GAMMA = 2.4
_PAPER_WHITE_NITS = 203
"""This brightness of white paper in an HDR picture is that of ITU-R BT.2408."""
_KNEE = 0.6
"""Light up to this level is kept as it is, which takes in faces. What is brighter is squeezed to fit."""
_BT2020, _DISPLAY_P3 = ColorPrimaries.BT2020, ColorPrimaries.SMPTE432
_TO_BT709: dict[int, list[list[float]]] = {
    _BT2020: [[1.6605, -0.5876, -0.0729], [-0.1246, 1.1329, -0.0083], [-0.0182, -0.1006, 1.1188]],
    _DISPLAY_P3: [[1.2249, -0.2249, 0], [-0.0421, 1.0421, 0], [-0.0196, -0.0786, 1.0982]],
}
_HDR_CURVES = (ColorTrc.ARIB_STD_B67, ColorTrc.SMPTE2084)


def needs_mapping(picture: VideoFrame | VideoCodecContext) -> bool:
    """Return whether the picture has a high dynamic range (HDR) or a wide gamut, and so would look pale."""
    return picture.color_trc in _HDR_CURVES or picture.color_primaries in _TO_BT709


def rgb(frame: VideoFrame, size: tuple[int, int], scaler: VideoReformatter) -> NDArray[np.uint8]:
    """Return the frame's pixels at this size, as an ordinary screen should show them."""
    if not needs_mapping(frame):
        return np.asarray(scaler.reformat(frame, *size, "rgb24", threads=1).to_ndarray(), np.uint8)
    # FFmpeg's scaler can map these too, but takes seconds to start, and clips highlights or makes white grey.
    deep = scaler.reformat(frame, *size, "rgb48le", interpolation=_EXACT, threads=1)
    signal: Light = deep.to_ndarray().astype(np.float32) / 65535
    is_hdr = frame.color_trc in _HDR_CURVES
    is_hlg = frame.color_trc == ColorTrc.ARIB_STD_B67
    light = _hlg_light(signal) if is_hlg else _pq_light(signal) if is_hdr else signal**_GAMMA
    # An HDR file that names no primaries has those of its standard.
    primaries = _BT2020 if frame.color_primaries == ColorPrimaries.UNSPECIFIED else frame.color_primaries
    if matrix := _TO_BT709.get(primaries):
        light = light @ np.array(matrix, np.float32).T
    shown = np.clip(_squeezed(light) if is_hdr else light, 0, 1) ** (1 / _GAMMA)
    return np.asarray(255 * shown + 0.5, np.uint8)


def for_encoding(frame: VideoFrame, size: tuple[int, int], scaler: VideoReformatter) -> VideoFrame:
    """Return a frame that needs no mapping at this size, in the form that `tag` declares."""
    return scaler.reformat(
        frame, *size, "yuv420p", dst_colorspace=Colorspace.ITU601, dst_color_range=ColorRange.MPEG, threads=1
    )


def tag(encoder: VideoCodecContext) -> None:
    """Declare the colours in the stream. A browser would otherwise guess them from the picture's size."""
    encoder.colorspace, encoder.color_range = _BT601_TAG, ColorRange.MPEG
    encoder.color_primaries, encoder.color_trc = ColorPrimaries.BT709, ColorTrc.BT709


def _hlg_light(signal: Light) -> Light:
    """Decode hybrid log-gamma, as ITU-R BT.2100 does for a display of 1,000 nits."""
    upper = (np.exp((signal - 0.55991073) / 0.17883277) + 0.28466892) / 12
    scene = np.where(signal <= 0.5, signal**2 / 3, upper)
    luminance = scene @ np.array([0.2627, 0.678, 0.0593], np.float32)
    return np.asarray(scene * (luminance[..., None] ** 0.2 * (1000 / _PAPER_WHITE_NITS)))


def _pq_light(signal: Light) -> Light:
    """Decode the perceptual quantiser of HDR10, by ITU-R BT.2100."""
    root = signal ** (1 / 78.84375)
    share = (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return np.asarray(share * (10_000 / _PAPER_WHITE_NITS))


def _squeezed(light: Light) -> Light:
    """Bring highlights below 1, and keep their hue. No frame depends on another, so no later one can show."""
    brightest = np.maximum(np.maximum(light[..., 0], light[..., 1]), np.maximum(light[..., 2], _KNEE))
    over, room = brightest - _KNEE, 1 - _KNEE
    return np.asarray(light * ((_KNEE + room * over / (over + room)) / brightest)[..., None])
