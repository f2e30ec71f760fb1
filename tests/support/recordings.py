"""Generated recordings in which every frame and every instant of sound tells its own time."""

import io
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

SHARED = Path(__file__).resolve().parents[3] / "shared" / "data"

_BITS = 12


def needs_shared(*names):
    """Skips a test unless these parts of the real data are there, so that each can be gathered alone."""
    missing = ", ".join(f"shared/data/{name}" for name in names if not (SHARED / name).exists())
    return pytest.mark.skipif(
        bool(missing), reason="they need the real data of docs/contributing.md#real-data"
    )


def numbered_frame(number, size=(192, 108)):
    """Black and white bars that spell a number, and survive scaling and compression."""
    width, height = size
    bars = np.array([255 * (number >> bit & 1) for bit in range(_BITS)], np.uint8)
    return np.broadcast_to(bars[np.arange(width) * _BITS // width][None, :, None], (height, width, 3)).copy()


def frame_number(pixels):
    row = np.asarray(pixels)[len(np.asarray(pixels)) // 2].mean(axis=-1)
    return sum(int(row[int((bit + 0.5) * len(row) / _BITS)] > 127) << bit for bit in range(_BITS))


def tones(duration_s, spans=(), rate=16_000, noise=0.001):
    """Faint noise, with a tone for each (start_s, end_s, hertz)."""
    time = np.arange(round(duration_s * rate)) / rate
    samples = np.random.default_rng(0).normal(0, noise, len(time))
    for start_s, end_s, hertz in spans:
        samples += 0.4 * np.sin(2 * np.pi * hertz * time) * ((time >= start_s) & (time < end_s))
    return samples.astype(np.float32)


def strength(samples, hertz, rate=16_000):
    """The amplitude of one tone in some sound."""
    time = np.arange(len(samples)) / rate
    return 2 * abs(np.mean(samples * np.exp(2j * np.pi * hertz * time)))


def write_recording(
    path,
    duration_s=6.0,
    *,
    samples="noise",
    rate=16_000,
    layout="mono",
    fps=25,
    size=(192, 108),
    draw=numbered_frame,
    frame_times=None,
    codecs=None,
    offset_s=0,
    rotation=0,
    title=None,
):
    """The kind follows the suffix. `fps=None` leaves out the picture, `samples=None` the sound."""
    path = Path(path)
    video_codec, audio_codec = codecs or {
        ".wav": (None, "pcm_s16le"),
        ".mp3": (None, "libmp3lame"),
        ".m4a": (None, "aac"),
        ".mkv": ("ffv1", "pcm_s16le"),
        ".webm": ("libvpx", "libopus"),
    }.get(path.suffix, ("libx264", "aac"))
    if isinstance(samples, str):
        samples = tones(duration_s, rate=rate)
    with av.open(str(path), "w") as output:
        if title:
            output.metadata["title"] = title
        video = audio = None
        if video_codec and fps:
            video = output.add_stream(video_codec, fps, width=size[0], height=size[1])
            video.pix_fmt = "yuv444p" if size[0] % 2 or size[1] % 2 else "yuv420p"
            video.codec_context.time_base = Fraction(1, fps if video_codec == "mpeg2video" else 1000)
            if video_codec == "libx264":
                video.options = {"preset": "veryfast", "g": "50"}
            if video_codec == "libvpx":
                video.options = {"deadline": "realtime", "cpu-used": "8"}
            if rotation:
                video.set_display_rotation(rotation)
        if samples is not None:
            audio = output.add_stream(audio_codec, rate, layout=layout)
        if video:
            times = frame_times or [index / fps for index in range(round(duration_s * fps))]
            for index, time_s in enumerate(times):
                frame = av.VideoFrame.from_ndarray(draw(index, size))
                frame.pts, frame.time_base = round((time_s + offset_s) * 1000), Fraction(1, 1000)
                output.mux(video.encode(frame))
            output.mux(video.encode(None))
        if audio:
            planes = np.broadcast_to(samples, (audio.layout.nb_channels, samples.shape[-1]))
            for first in range(0, planes.shape[1], 1000):
                block = np.ascontiguousarray(planes[:, first : first + 1000], np.float32)
                frame = av.AudioFrame.from_ndarray(block, "fltp", layout)
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = first + round(offset_s * rate)
                output.mux(audio.encode(frame))
            output.mux(audio.encode(None))
    return path


def write_tracks(path, tracks, codec, rate=16_000, *, starts_s=None, picture_s=0, options=None):
    """A sound track for each (layout, samples), whose samples have a row for each channel."""
    with av.open(str(path), "w") as output:
        streams = [output.add_stream(codec, rate, layout=layout, options=options) for layout, _ in tracks]
        packets = []
        if picture_s:
            video = output.add_stream("libx264", 5, width=96, height=32, options={"tune": "zerolatency"})
            for index in range(picture_s * 5):
                frame = av.VideoFrame.from_ndarray(numbered_frame(index, (96, 32)))
                frame.pts, frame.time_base = index, Fraction(1, 5)
                packets += video.encode(frame)
        output.start_encoding()
        for stream, (layout, samples), start_s in zip(
            streams, tracks, starts_s or [0] * len(tracks), strict=True
        ):
            for first in range(0, np.shape(samples)[-1], 1000):
                block = np.atleast_2d(samples)[:, first : first + 1000].T.astype(np.float32).reshape(1, -1)
                frame = av.AudioFrame.from_ndarray(np.ascontiguousarray(block), "flt", layout)
                frame.sample_rate, frame.time_base = rate, Fraction(1, rate)
                frame.pts = first + round(start_s * rate)
                packets += stream.encode(frame)
            packets += stream.encode(None)
        output.mux(sorted(packets, key=lambda packet: (packet.dts or 0) * packet.time_base))
    return Path(path)


def decode_frames(data):
    """(time, RGB pixels) for each frame of a file's bytes, read with PyAV alone."""
    with av.open(io.BytesIO(data)) as container:
        if not container.streams.video:
            return []
        return [(frame.time, frame.to_ndarray(format="rgb24")) for frame in container.decode(video=0)]


def decode_sound(data, rate=16_000):
    """Every mono sample in a file's bytes, the decoder's padding included. None without a sound track."""
    with av.open(io.BytesIO(data)) as container:
        if not container.streams.audio:
            return None
        resampler = av.AudioResampler("flt", "mono", rate)
        frames = [*container.decode(audio=0), None]
        return np.concatenate([out.to_ndarray()[0] for frame in frames for out in resampler.resample(frame)])
