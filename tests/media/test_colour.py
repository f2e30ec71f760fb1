"""However a video stores its colours, a model and a page get the ones that were filmed."""

import io
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

from socialcue.models import fitting
from tests.support.clips import clip_of, cut_all, reference
from tests.support.recordings import SHARED, needs_shared

COLOURS = np.array([(200, 40, 40), (40, 170, 60), (40, 70, 200), (200, 150, 120), (128,) * 3, (24,) * 3])
"""Red, green, blue, a face, and two greys."""
SIDE = 32

BT709, BT2020, P3, HLG, PQ, UNTAGGED = 1, 9, 12, 18, 16, 2
FROM_BT709 = {
    BT2020: [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]],
    P3: [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]],
}
LUMA = {BT709: (0.2126, 0.7152, 0.0722), BT2020: (0.2627, 0.678, 0.0593), UNTAGGED: (0.299, 0.587, 0.114)}
KINDS = {
    "hlg": {"curve": HLG, "primaries": BT2020, "matrix": BT2020, "bits": 10},
    "hlg, upright": {"curve": HLG, "primaries": BT2020, "matrix": BT2020, "bits": 10, "rotation": 180},
    "hlg in 8 bits": {"curve": HLG, "primaries": BT2020, "matrix": BT2020},
    "pq": {"curve": PQ, "primaries": BT2020, "matrix": BT2020, "bits": 10},
    "wide gamut": {"primaries": BT2020, "matrix": BT2020, "bits": 10},
    "display p3": {"primaries": P3},
    "10 bits": {"bits": 10},
    "bt.709": {},
    "full range": {"is_full": True},
    "full range, upright": {"is_full": True, "rotation": 180},
    "untagged": {"curve": UNTAGGED, "primaries": UNTAGGED, "matrix": UNTAGGED},
}


def signal(light, curve):
    """What a camera stores, by ITU-R BT.2100, with paper white at 203 nits."""
    if curve == PQ:
        power = (light * 0.0203) ** 0.1593017578125
        return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375
    if curve == HLG:
        scene = light * 0.203 / (light * 0.203 @ LUMA[BT2020])[:, None] ** (1 / 6)
        upper = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
        return np.where(scene <= 1 / 12, np.sqrt(3 * scene), upper)
    return light ** (1 / 2.4)


def write_patches(colours, curve=BT709, primaries=BT709, matrix=BT709, bits=8, is_full=False, rotation=0):
    light = (colours[:: -1 if rotation else 1] / 255) ** 2.4
    stored = signal(light @ np.transpose(FROM_BT709.get(primaries, np.eye(3))), curve)
    luma = stored @ LUMA[matrix]
    blue, red = ((stored[:, n] - luma) / (2 - 2 * LUMA[matrix][n]) for n in (2, 0))
    black, white, chroma = (0, 255, 255) if is_full else (16, 219, 224)
    levels = black + white * luma, 128 + chroma * blue, 128 + chroma * red
    pixels = "yuv420p10le" if bits == 10 else "yuv420p"
    with av.open("patches.mp4", "w") as output:
        video = output.add_stream("libx264", 5, {"crf": "4"}, width=SIDE * len(colours), height=SIDE)
        video.pix_fmt, coder = pixels, video.codec_context
        coder.color_trc, coder.color_primaries, coder.colorspace = curve, primaries, matrix
        coder.color_range = 2 if is_full else 1
        video.set_display_rotation(rotation)
        frame = av.VideoFrame(video.width, video.height, pixels)
        for plane, level in zip(frame.planes, levels, strict=True):
            values = np.round(level * 2 ** (bits - 8)).astype("<u2" if bits == 10 else "u1")
            rows = np.frombuffer(plane, values.dtype).reshape(plane.height, -1)
            rows[:, : plane.width] = values.repeat(plane.width // len(colours))
        for frame.pts in range(5):
            output.mux(video.encode(frame))
        output.mux(video.encode(None))
    return Path("patches.mp4")


def patches(picture):
    return np.asarray(picture, int)[SIDE // 2, SIDE // 2 :: SIDE]


def first_frame(clip):
    with av.open(io.BytesIO(clip.mp4())) as container:
        return next(container.decode(video=0))


@pytest.mark.parametrize("kind", KINDS)
def test_every_way_to_a_model_gives_the_colours_that_were_filmed(kind):
    path = write_patches(COLOURS, **KINDS[kind])
    (swept,) = cut_all([reference(path, 0, 0.6, 0.8)], most_frames=2)
    pictures = {
        "compact": first_frame(clip_of(path)).to_image(),
        "source": first_frame(clip_of(path, quality="source")).to_image(),
        "source frames": clip_of(path, quality="source").frames()[0][1],
        "jpeg": Image.open(io.BytesIO(fitting.fitted_jpegs(swept, 2)[0][0][1])),
        "encoded again": first_frame(fitting.evenly_spaced(swept, 2, swept.size)).to_image(),
        "tags ignored": av.VideoFrame.from_ndarray(first_frame(swept).to_ndarray(), "yuv420p").to_image(),
    }
    for way, picture in pictures.items():
        assert patches(picture) == pytest.approx(COLOURS, abs=8), way


@pytest.mark.parametrize("kind", ["hlg", "pq"])
def test_white_stays_bright_and_what_is_brighter_keeps_its_detail(kind):
    greys = np.array([255, 300, 360, 490]).repeat(3).reshape(-1, 3)
    seen = patches(clip_of(write_patches(greys, **KINDS[kind])).frames()[0][1])[:, 1]
    assert seen[0] > 225
    assert np.diff(seen).min() >= 2


def test_a_clip_declares_its_colours_so_that_a_browser_need_not_guess():
    frame = first_frame(clip_of(write_patches(COLOURS, **KINDS["hlg"])))
    assert (frame.colorspace, frame.color_range, frame.color_primaries, frame.color_trc) == (6, 1, 1, 1)


@needs_shared("field")
def test_the_red_of_a_phones_hdr_video_is_red():
    red, green, blue = clip_of(SHARED / "field" / "hlg.mov").frames()[0][1].getpixel((150, 10))
    assert red > 210 > 70 > max(green, blue)
