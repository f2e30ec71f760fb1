"""Put a clip into the form that a route takes, and within its limits. It may get coarser, never shorter."""

import io
from collections.abc import Sequence
from dataclasses import replace
from itertools import cycle
from math import inf
from typing import TYPE_CHECKING, NamedTuple

import av
import numpy as np
from av.container import OutputContainer

from socialcue.core.errors import CallError, InputError
from socialcue.media import picture, sound, stills
from socialcue.media.clip import Clip
from socialcue.media.encode import (
    AAC_FRAME,
    TICKS_PER_S,
    SoundTrack,
    encode_picture,
    encode_sound,
    mux,
    write_mp4,
)
from socialcue.routes.base import Needs
from socialcue.routes.params import ClipParams

if TYPE_CHECKING:
    from PIL.Image import Image

_STEPS = ((640, 5.0), (480, 2.0), (320, 2.0), (192, 1.0))
"""The longer side and the frame rate, tried in turn until a video fits."""
_CRF, _FINE_CRF = 28, 18
_MP3_BITS_PER_S = 32_000
_BLANK_SIZE, _BLANK_FPS, _BLANK_FRAMES = (320, 180), 2.0, 10

LEAST_VIDEO_BYTES_PER_S = 8000
"""About what the last step takes, with its sound."""
LEAST_SOUND_BYTES_PER_S = _MP3_BITS_PER_S // 8 + 100


class EncodedSound(NamedTuple):
    data: bytes
    format: str
    note: str | None = None


def fitted_video(clip: Clip, most_bytes: int | None, sampled_fps: float = inf) -> tuple[Clip, str | None]:
    """Make a video fit. The frames that a service which samples at `sampled_fps` would skip go first."""
    if most_bytes is None or len(clip.mp4()) <= most_bytes:
        return clip, None
    times = frame_times(clip)
    steps = [(side, fps, _CRF) for side, fps in _STEPS]
    if clip.size and clip.fps and clip.fps > sampled_fps:
        steps.insert(0, (max(clip.size), sampled_fps, _FINE_CRF))
    for side, step_fps, crf in steps:
        size, fps = picture.fitted(clip.size or _BLANK_SIZE, side), min(step_fps, clip.fps or step_fps)
        smaller = _encoded_again(clip, picture.schedule(times, 0, clip.duration_s, fps), size, fps, crf)
        if len(smaller.mp4()) <= most_bytes:
            note = f"encoded again at {size[0]}x{size[1]} and {fps:g} fps, to fit {most_bytes / 1e6:.1f} MB"
            return smaller, note
    raise _too_large(clip, most_bytes)


def fitted_sound(clip: Clip, most_bytes: int | None) -> EncodedSound:
    wav = clip.wav()
    if most_bytes is None or len(wav) <= most_bytes:
        return EncodedSound(wav, "wav")
    mp3 = io.BytesIO()
    with av.open(mp3, "w", format="mp3") as output:
        stream = output.add_stream("mp3", sound.SPEECH_RATE, layout="mono", bit_rate=_MP3_BITS_PER_S)
        frame = av.AudioFrame.from_ndarray(clip.samples()[None], "fltp", "mono")
        frame.sample_rate = sound.SPEECH_RATE
        output.mux([*stream.encode(frame), *stream.encode(None)])
    if len(mp3.getvalue()) > most_bytes:
        raise _too_large(clip, most_bytes)
    note = f"sound as MP3 at {_MP3_BITS_PER_S // 1000} kbit/s, to fit {most_bytes / 1e6:.1f} MB"
    return EncodedSound(mp3.getvalue(), "mp3", note)


def fitted_frames(clip: Clip, most: int) -> tuple[list[tuple[float, "Image"]], str | None]:
    """Decode up to `most` frames, spread evenly over the clip, with a note if any are left out."""
    times = frame_times(clip)
    picked = [times[pick] for pick in stills.picks(len(times), most)]
    images = picture.images(io.BytesIO(clip.mp4()), picked, clip.size or _BLANK_SIZE)
    return list(zip(picked, images, strict=True)), thinned(most) if len(times) > most else None


def fitted_jpegs(clip: Clip, most: int) -> tuple[list[tuple[float, bytes]], str | None]:
    """Give up to `most` frames as JPEG, spread evenly over the clip, with a note if any are left out."""
    made = stills.stills_of(clip, most)
    pictures = [(made.times[pick], made.jpegs[pick]) for pick in stills.picks(len(made.times), most)]
    return pictures, thinned(most) if len(made.times) > most else None


def evenly_spaced(clip: Clip, count: int, size: tuple[int, int]) -> Clip:
    """Encode a clip again with `count` evenly spaced frames, for a server that tells time by counting."""
    times = frame_times(clip)
    fps = count / clip.duration_s
    picks = np.maximum(np.searchsorted(times, np.arange(count) / fps, side="right") - 1, 0)
    picks[-1] = len(times) - 1
    showings = [picture.Showing(index / fps, times[pick]) for index, pick in enumerate(picks)]
    return _encoded_again(clip, showings, size, fps, _FINE_CRF)


def frame_times(clip: Clip) -> Sequence[float]:
    return picture.frame_times(io.BytesIO(clip.mp4()), 0, clip.duration_s + 1)


def _encoded_again(
    clip: Clip, showings: list[picture.Showing], size: tuple[int, int], fps: float, crf: int
) -> Clip:
    frames = picture.decode(io.BytesIO(clip.mp4()), showings, size)
    timed = zip((showing.at_s for showing in showings), frames, strict=True)
    data = mux(encode_picture(timed, size, fps, crf), _sound_track(clip), clip.duration_s)
    return Clip(data, clip.duration_s, clip.has_sound, size, fps)


def check_rate_kept(label: str, needs: Needs, most_frames: int) -> None:
    """Refuse a clip that would lose frames under `--paper`."""
    frames = frame_count(needs.longest_s, needs.fps) + 1
    if (
        needs.picture
        and needs.keeps_rate
        and frames > (ClipParams.of(needs.params).max_frames or most_frames)
    ):
        raise InputError(
            f"At the paper's {needs.fps:g} frames a second, a clip of {needs.longest_s:.0f} s has more "
            f"frames than {label} is sent. If its context holds them, add --param max_frames={frames}."
        )


def thinned(most: int) -> str:
    return f"thinned to {most} frames over the whole clip"


def frame_count(duration_s: float, fps: float | None) -> int:
    """Estimate how many frames a clip has. Source quality has no stated rate, and is taken as 30 fps."""
    return int(duration_s * (fps or 30)) + 1


def muted(clip: Clip) -> Clip:
    """Copy a clip without its sound. The picture is not encoded again."""

    def fill(output: OutputContainer) -> None:
        with av.open(io.BytesIO(clip.mp4()), "r") as source:
            copy = output.add_stream_from_template(source.streams.video[0], True)
            for packet in source.demux(video=0):
                if packet.size:
                    packet.stream = copy
                    output.mux_one(packet)

    return Clip(write_mp4(fill), clip.duration_s, False, clip.size, clip.fps) if clip.has_sound else clip


def on_black(clip: Clip | None) -> bytes:
    """Put a clip's sound, or a second of silence, on a black video, for a server that insists on video."""
    return _black_mp4(clip.duration_s if clip else 1.0, _BLANK_FPS, _sound_track(clip) if clip else None)


def blank(duration_s: float, fps: float) -> Clip:
    """Make a black and silent clip."""
    rate = sound.SPEECH_RATE
    silence = encode_sound(np.zeros((4 * AAC_FRAME, 1), np.int16), rate)
    priming, _, silent, *_ = silence.packets
    packets = [priming, *(silent._replace(time=at) for at in range(0, round(duration_s * rate), AAC_FRAME))]
    track = replace(silence, packets=packets)
    return Clip(_black_mp4(duration_s, fps, track), duration_s, True, _BLANK_SIZE, fps)


def _black_mp4(duration_s: float, fps: float, track: SoundTrack | None) -> bytes:
    """Make a black video of any length cheaply, by repeating the packets of a few frames."""
    black = picture.black(_BLANK_SIZE)
    few = encode_picture(((step / fps, black) for step in range(_BLANK_FRAMES)), _BLANK_SIZE, fps, _CRF)
    ticks = np.arange(0, duration_s, 1 / fps) * TICKS_PER_S
    packets = [coded._replace(time=round(at)) for at, coded in zip(ticks.tolist(), cycle(few.packets))]
    return mux(replace(few, packets=packets), track, duration_s)


def _sound_track(clip: Clip) -> SoundTrack | None:
    return encode_sound(sound.to_pcm(clip.samples()[:, None]), sound.SPEECH_RATE) if clip.has_sound else None


def _too_large(clip: Clip, most_bytes: int) -> CallError:
    return CallError(
        f"A clip of {clip.duration_s:.0f} s cannot be made to fit this route's {most_bytes / 1e6:.1f} MB. "
        "Use shorter items, or --input none --with-transcript heard."
    )
