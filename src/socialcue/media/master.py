"""Encode a span once, then make each of its prefixes by copying packets."""

from dataclasses import dataclass, replace
from itertools import chain, repeat
from math import ceil, floor
from pathlib import Path

import numpy as np

from socialcue.media import picture, sound
from socialcue.media.clip import ClipRef
from socialcue.media.encode import (
    AAC_FRAME,
    PictureTrack,
    SoundTrack,
    decode_sound,
    encode_picture,
    encode_sound,
    mux,
)

HOLD_S = 8.0
"""A master holds the floor open for this long, or for a multiple of it."""

_COMPACT_CRF, _SOURCE_CRF = 26, 18
_AAC_RATES = (16_000, 22_050, 24_000, 32_000, 44_100, 48_000)

_GUARD_S = 0.003
"""Resampling reads about 2 ms ahead, so the last of a clip's sound is silenced."""
_AAC_REACH = 4
"""So many frames after an AAC packet's start can shape it: its window, and the encoder's look-ahead."""


@dataclass(frozen=True)
class Master:
    """The encoded packets of a span, from which each of its prefixes is copied."""

    picture: PictureTrack | None
    sound: SoundTrack | None
    pcm: bytes
    """The samples behind `sound`, from which the end of each prefix is encoded again."""


def master_of(ref: ClipRef) -> ClipRef:
    """Return the longer clip of which this one is an exact prefix. A sweep's cuts share one, or a few."""
    cut, fps = ref.cut, ref.rendering.fps
    if cut.floor_s is None:
        return ref
    if ref.end_s < cut.floor_s and fps:
        # A cut off the frame grid needs its own last frame, and so a grid in its own phase.
        periods = floor(round((cut.floor_s - ref.end_s) * fps, 4))
        anchor_s = round(ref.end_s + periods / fps, 5)
        if abs(anchor_s - cut.floor_s) > 1e-4:
            return ref.replace(cut=cut.replace(end_s=anchor_s, floor_s=anchor_s))
    holds = max(ceil(round((ref.end_s - cut.floor_s) / HOLD_S, 6)), 1)
    return ref.replace(cut=cut.replace(end_s=round(cut.floor_s + holds * HOLD_S, 6)))


def encode_master(ref: ClipRef) -> Master:
    real_end_s = ref.end_s if ref.cut.floor_s is None else ref.cut.floor_s
    picture_track = _picture_track(ref, real_end_s) if ref.rendering.picture else None
    if not ref.rendering.sound:
        return Master(picture_track, None, b"")
    pcm, rate = _sound(ref, real_end_s)
    has_prefixes = ref.cut.floor_s is not None
    return Master(picture_track, encode_sound(pcm, rate), pcm.tobytes() if has_prefixes else b"")


def prefix(master: Master, duration_s: float) -> bytes:
    """Make the MP4 file of a master's first `duration_s` seconds."""
    frames, track = master.picture, master.sound
    if track and master.pcm:
        track = _sound_prefix(track, np.frombuffer(master.pcm, np.int16), duration_s)
    return mux(frames, track, duration_s)


def prefix_speech(master: Master, heard: bytes, duration_s: float) -> bytes:
    """Return a prefix's decoded sound, given the master's. It is empty if it would need resampling."""
    track, length = master.sound, round(duration_s * sound.SPEECH_RATE)
    if track is None or (track.rate, track.channels) != (sound.SPEECH_RATE, 1):
        return b""
    own = _sound_prefix(track, np.frombuffer(master.pcm, np.int16), duration_s)
    return (heard[: 2 * _join(length)] + decode_sound(own, _join(length)).tobytes())[: 2 * length]


def _picture_track(ref: ClipRef, real_end_s: float) -> PictureTrack:
    rendering, start_s, size, fps = ref.rendering, ref.cut.start_s, ref.size, ref.fps
    path = Path(ref.source.path)
    times = [] if rendering.masked else picture.frame_times(path, start_s, real_end_s)
    showings = picture.schedule(times, start_s, real_end_s, rendering.fps)
    # Black stands where there is no picture yet, and throughout a masked clip.
    opening = picture.Showing(start_s, start_s)
    blank_until_s = showings[0].at_s if showings else ref.end_s
    blanks = [opening, *picture.held(opening, blank_until_s, fps)] if blank_until_s > start_s + 0.1 else []
    if showings:
        showings[0] = showings[0] if blanks else showings[0]._replace(at_s=start_s)
        showings += picture.held(showings[-1], ref.end_s, fps)
    blanks = blanks or ([] if showings else [opening])
    frames = chain(repeat(picture.black(size), len(blanks)), picture.decode(path, showings, size))
    timed = zip((showing.at_s - start_s for showing in blanks + showings), frames, strict=True)
    return encode_picture(timed, size, fps, _SOURCE_CRF if rendering.is_source else _COMPACT_CRF)


def _sound(ref: ClipRef, real_end_s: float) -> tuple[sound.Pcm, int]:
    info = ref.source.info
    rate, channels = sound.SPEECH_RATE, 1
    if ref.rendering.is_source:
        rate = next((each for each in _AAC_RATES if each >= (info.sample_rate or 0)), _AAC_RATES[-1])
        channels = 2 if info.channels == 2 else 1
    path = Path(ref.source.path)
    if side := ref.cut.channel:
        pcm = sound.to_pcm(sound.read_samples(path, ref.cut.start_s, real_end_s, rate, side))[:, None]
    else:
        pcm = sound.read_for_clip(path, ref.cut.start_s, real_end_s, rate, channels)
    real = _guarded(pcm, rate)
    held = sound.room_tone(real, max(round(ref.duration_s * rate) - len(real), 0), rate)
    return np.concatenate([real, held]), rate


def _sound_prefix(track: SoundTrack, pcm: sound.Pcm, duration_s: float) -> SoundTrack:
    """Cut a sound track short. Its last packets are encoded again, since they hold later sound."""
    samples = pcm.reshape(-1, track.channels)[: round(duration_s * track.rate)]
    join = _join(len(samples))
    # The second encoder starts early, so that it is in step with the first where they join.
    restart = max(join - _AAC_REACH * AAC_FRAME, 0)
    tail = encode_sound(_guarded(samples[restart:], track.rate), track.rate, restart)
    if not join:
        return tail
    copied = [packet for packet in track.packets if packet.time < join]
    return replace(track, packets=copied + [packet for packet in tail.packets if packet.time >= join])


def _join(length: int) -> int:
    """Return the first sample of a prefix that is encoded again."""
    return max(length // AAC_FRAME - _AAC_REACH, 0) * AAC_FRAME


def _guarded(pcm: sound.Pcm, rate: int) -> sound.Pcm:
    guarded = pcm.copy()
    guarded[-ceil(_GUARD_S * rate) :] = 0
    return guarded
