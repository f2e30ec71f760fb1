"""Find when each side of a recorded call speaks, through line noise, leak, music and background voices.

Levels say which frames hold a sound of the channel's own, and give the edges. Notes, which hold their pitch
more exactly than any voice, are taken out, and so is whatever does not stand out from the background. Silero
says which other sounds are speech. It misses many a "mm-hm", so a short, lone voiced burst counts without it.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft
from scipy.ndimage import maximum_filter1d, minimum_filter1d, uniform_filter1d

from socialcue.core.timeline import Span, Timeline
from socialcue.media.sound import SPEECH_RATE, Pcm, Samples
from socialcue.nets import voice_activity
from socialcue.speech.frames import (
    FRAME_S,
    SILENCE_DB,
    VOICED,
    Mask,
    Values,
    are_shrill,
    bridged,
    frame_count,
    lasting,
    levels_db,
    periodicities,
    runs,
    touching,
    widened,
)
from socialcue.speech.spans import joined

_WIDTH = round(SPEECH_RATE * FRAME_S)
_WINDOW_FRAMES, _MARGIN_FRAMES = frame_count(60), frame_count(3)
"""A call is heard a window at a time, with a margin on each side so that no word is judged in halves."""

_QUIETEST_DB = -65.0
_FLOOR_FRAMES, _OVER_FLOOR_DB = frame_count(2), 10.0
_STEADY_DB, _BREATH_FRAMES = 6.0, frame_count(15)
"""A line's noise stays this near to its least. Nobody talks for this long without a pause."""
_ECHO_FRAMES, _OVER_LEAK_DB = frame_count(0.3), 8.0
_LOUD_RANGE_DB = 12.0
"""A channel is loud when it is this near to its loudest."""
_SPEECH_RANGE_DB, _BURST_RANGE_DB = 35.0, 22.0
"""How far below a channel's voice its speech can lie, and a burst that Silero rejects."""
_PEAK_DB = 8.0
"""How far a voice's peaks rise over its level."""
_SOFTEST_BURST_DB = -52.0
_CLOSURE_FRAMES = frame_count(0.12)
_PHRASE_FRAMES = frame_count(0.5)
_SHORTEST_FRAMES = frame_count(0.1)
_BURST_FRAMES, _ALONE_FRAMES = frame_count(0.6), frame_count(1)
_VOICE_FRAMES = frame_count(0.06)
_CONTEXT_FRAMES = frame_count(0.2)
"""Silero hears this much on each side of a sound."""
_REACH_FRAMES = frame_count(0.4)
"""Silero can be this late to notice a word, or this quick to drop one."""
_LIKELY = 0.5
_SURE_FRAMES = frame_count(0.2)
"""Silero takes the attack of many a note for speech, but not for this long."""
_EDGE_FRAMES = frame_count(0.06)
_MOST_SHRILL = 0.75
"""A narrow line makes some frames of any voice seem shrill."""
_TONE_DB = -40.0
"""A softer tone is a hum on the line, and stands for no words."""

_FAINT_DB, _NEARBY_FRAMES = 18.0, frame_count(20)
"""Speech this far below a voice that is heard nearby on the same channel is someone else's."""
_QUIETER_SIDE_DB, _OVER_BACKGROUND_DB = 6.0, 6.0
_BACKGROUND_FRAMES, _BACKGROUND_SWING_DB = frame_count(4), 8.0

# How speech ends: switched off in mid-word, or dying away as a sentence does.
Ending = Literal["broken off", "finished"]

_DROPOUT_FRAMES = frame_count(0.24)
"""A shorter silence may be lost packets."""

_BEFORE_FRAMES, _AFTER_FRAMES = frame_count(0.2), frame_count(0.16)
_PITCH_MS, _FALL_MS = 10, 3
_MID_WORD_RANGE_DB, _SWITCHED_OFF_DB = 15.0, 40.0
"""Speech this near to the channel's voice, which falls so far at once, was switched off."""
_SOFT_RANGE_DB, _ABRUPT_DB = 20.0, 25.0
"""A smaller fall from a softer sound may have been a switch too."""
_CLEAN_DB = 45.0
"""A line must be this far below its voice for a switch to be told from an ending."""
_STEP_MS, _STEP_DB = 40, 1.0
"""A last word grows softer over three such steps. An agent that fades out to spare a click is quicker."""

# Notes: beeps, ringing, keyed digits and most music.
_SPECTRUM_FRAMES = 3.2
_BAND_HZ = 140, 3400
_STEADY = 0.995
"""Under 1% of the frames of real calls are this steady, and most frames of a note are."""
_SMEAR_FRAMES = 3
"""A note seems unsteady this near to its start and its end."""
_HELD_FRAMES, _MOST_OF_A_SOUND = frame_count(0.22), 0.8

_FLAT_DB = 3.0
_LOWEST_KEY_HZ = 650
"""Keys and most bleeps are higher. Ringing, a busy line and most tunes are lower."""
_ONE_PITCH_HZ = 20
_KEYING_FRAMES, _BETWEEN_KEYS_FRAMES = frame_count(0.6), frame_count(2)
_BESIDE_FRAMES = frame_count(0.3)


class SideSpeech(NamedTuple):
    """What was heard on one channel."""

    spans: tuple[Span, ...]
    broken_off_s: tuple[float, ...] = ()
    """The ends of the spans that were switched off in mid-word, as when an agent's queue is dropped."""
    finished_s: tuple[float, ...] = ()
    """The ends of the spans that died away into clean silence, as a finished sentence does."""
    tones: tuple[Span, ...] = ()
    """Keyed digits, and bleeps that hide words. They are no speech, but are part of a caller's turn."""


@dataclass
class _Channel:
    """What has been learnt of one channel from the windows so far."""

    voice_db: float = SILENCE_DB
    background_db: float = SILENCE_DB
    spans: list[Span] = field(default_factory=list)
    tones: list[Span] = field(default_factory=list)
    endings: list[tuple[float, Ending | None]] = field(default_factory=list)

    def heard(self) -> SideSpeech:
        return SideSpeech(
            spans=tuple(joined(self.spans, FRAME_S / 2)),
            broken_off_s=tuple(at_s for at_s, ending in self.endings if ending == "broken off"),
            finished_s=tuple(at_s for at_s, ending in self.endings if ending == "finished"),
            tones=tuple(joined(self.tones, FRAME_S / 2)),
        )


class _Notes(NamedTuple):
    """The notes on one channel, frame by frame."""

    sounding: Mask
    steady_hz: Values
    """The strongest frequency of each steady frame, and 0 in the others."""


class _Sound(NamedTuple):
    """One channel in one window, frame by frame."""

    frames: Samples
    levels: Values
    unleaked: Mask
    """The frames that are louder than the other channel's leak."""
    notes: _Notes
    own: Mask
    """The frames that are neither the line's noise, nor leak, nor a note."""
    likely: Mask
    """The frames of own sound that Silero takes for speech."""


def call_timeline(caller: SideSpeech, agent: SideSpeech, duration_s: float) -> Timeline:
    """Put the two sides of a call on one timeline. The caller's tones count, and the agent's do not."""
    return Timeline(
        caller=tuple(joined([*caller.spans, *caller.tones], FRAME_S / 2) if caller.tones else caller.spans),
        agent=agent.spans,
        duration_s=duration_s,
        cleared_s=agent.broken_off_s,
        finished_s=agent.finished_s,
    )


def clip_spans(samples: Samples) -> tuple[Span, ...]:
    """Find the speech in one channel at 16 kHz, with the edges that it would have in a call."""
    return speech_by_channel([samples[:, None]], channels=1)[0].spans


def speech_by_channel(blocks: Iterable[Samples | Pcm], channels: int) -> list[SideSpeech]:
    """Find the speech in consecutive blocks of any length at 16 kHz, which have a column for each channel."""
    known = [_Channel() for _ in range(channels)]
    for offset, window, is_last in _windows(blocks, channels):
        count = len(window) // _WIDTH
        if not count:
            break
        sounds = _sounds(np.ascontiguousarray(window[: count * _WIDTH].T).reshape(channels, count, _WIDTH))
        begin, end = _MARGIN_FRAMES if offset else 0, count if is_last else count - _MARGIN_FRAMES
        for channel, sound, speech in zip(known, sounds, _speeches(sounds, known), strict=True):
            loud = sound.unleaked & (sound.levels > max(channel.voice_db - _LOUD_RANGE_DB, _TONE_DB))
            tones = _in_place_of_words(sound.notes, sound.levels, loud, speech)
            channel.spans += _spans(speech[begin:end], offset + begin)
            channel.tones += _spans(tones[begin:end], offset + begin)
            channel.endings += [
                (_seconds(offset + last), _ending_at(sound.frames, last, channel.voice_db))
                for _, last in runs(bridged(speech, _DROPOUT_FRAMES))
                if begin < last <= end
            ]
    return [channel.heard() for channel in known]


def _spans(mask: Mask, offset: int) -> list[Span]:
    return [(_seconds(offset + first), _seconds(offset + last)) for first, last in runs(mask)]


def _seconds(frames: int) -> float:
    return round(frames * FRAME_S, 3)


def _windows(blocks: Iterable[Samples | Pcm], channels: int) -> Iterator[tuple[int, Samples, bool]]:
    """Yield overlapping windows, each with the index of its first frame and whether it is the last."""
    size, step = (_WINDOW_FRAMES + 2 * _MARGIN_FRAMES) * _WIDTH, _WINDOW_FRAMES * _WIDTH
    window = np.empty((size, channels), np.float32)
    offset = filled = 0
    for block in blocks:
        while len(block):
            if filled == size:
                yield offset, window, False
                window[: size - step] = window[step:]
                offset, filled = offset + _WINDOW_FRAMES, size - step
            taken, block = block[: size - filled], block[size - filled :]
            window[filled : filled + len(taken)] = taken / np.float32(32768 if taken.dtype == np.int16 else 1)
            filled += len(taken)
    yield offset, window[:filled], True


def _sounds(sides: Samples) -> list[_Sound]:
    """Find each side's own sound in one window, and what Silero makes of it."""
    levels, sounds = [levels_db(frames) for frames in sides], []
    for side, (frames, level) in enumerate(zip(sides, levels, strict=True)):
        leak_db = _leak_db(level, levels[1 - side]) if len(sides) == 2 else SILENCE_DB
        unleaked = level > leak_db + _OVER_LEAK_DB
        above = _above_floor(level)
        # A held tone is its own floor.
        notes = _find_notes(frames, above | (level > _TONE_DB))
        own = above & unleaked & ~notes.sounding
        likely = lasting(_is_likely(frames, widened(_whole(own), _CONTEXT_FRAMES)) & own, _VOICE_FRAMES)
        sounds.append(_Sound(frames, level, unleaked, notes, own, likely))
    return sounds


def _speeches(sounds: list[_Sound], known: list[_Channel]) -> list[Mask]:
    """Find each side's frames of speech in one window, and update what is known of its channel."""
    for sound, channel in zip(sounds, known, strict=True):
        if len(voice := sound.levels[sound.likely]):
            # Voices in the background can fill most of the frames.
            peak_db = float(np.sort(voice)[-_SHORTEST_FRAMES:][0])
            channel.voice_db = max(channel.voice_db, float(np.percentile(voice, 90)), peak_db - _PEAK_DB)
    if len(sounds) == 2:
        for side in (0, 1):
            _update_background(known[side], sounds[side], known[1 - side].voice_db, sounds[1 - side])
    speeches = list(map(_speech, sounds, known))
    # A backchannel may be soft, but a faint sound while nobody is talking comes from the room.
    talk = lasting(bridged(np.any(speeches, axis=0), _PHRASE_FRAMES), _BURST_FRAMES)
    return [
        touching(speech, talk | (sound.levels > channel.voice_db - _LOUD_RANGE_DB))
        for speech, sound, channel in zip(speeches, sounds, known, strict=True)
    ]


def _update_background(channel: _Channel, sound: _Sound, other_db: float, other: _Sound) -> None:
    """Measure a channel's background, which goes on whoever is speaking. A soft speaker takes turns."""
    voice_db = max(channel.voice_db, other_db - _QUIETER_SIDE_DB)
    away = ~widened(sound.levels > voice_db - _LOUD_RANGE_DB, _CONTEXT_FRAMES)
    listening = bridged(other.likely & (other.levels > other_db - _FAINT_DB), _PHRASE_FRAMES)
    # Between the other side's words, there is no leak to mistake for it.
    between_words = listening & (other.levels < other_db - _LOUD_RANGE_DB)
    samples = sound.levels[away & between_words], sound.levels[away & ~listening]
    if len(samples[0]) >= _PHRASE_FRAMES and len(samples[1]) >= _BACKGROUND_FRAMES:
        # The highest levels may be a listener's backchannels, so the usual ones bound them.
        usual, high = np.min([np.percentile(levels, [80, 95]) for levels in samples], axis=0)
        channel.background_db = float(min(high, usual + _BACKGROUND_SWING_DB))


def _above_floor(levels: Values) -> Mask:
    """Find the frames above the line's noise, which may change. Talk with no pause must not raise it."""
    least = minimum_filter1d(levels, _FLOOR_FRAMES)
    is_steady = uniform_filter1d(levels, _FLOOR_FRAMES) < least + _STEADY_DB
    floor = np.maximum(
        maximum_filter1d(np.where(is_steady, least, SILENCE_DB), _FLOOR_FRAMES),
        maximum_filter1d(minimum_filter1d(levels, _BREATH_FRAMES), _BREATH_FRAMES),
    )
    above: Mask = levels > np.maximum(floor + _OVER_FLOOR_DB, _QUIETEST_DB)
    return above


def _leak_db(levels: Values, other: Values) -> Values:
    """Return the level that the other channel could give each frame of this one, by crosstalk or echo."""
    sounding = np.where(_above_floor(other), other, SILENCE_DB)
    loudest_db = max(np.sort(sounding)[-_SHORTEST_FRAMES * 2 :][0], _QUIETEST_DB)
    # Where this channel is as loud as the other, both are speaking, which says nothing about leak.
    alone = levels < other - _OVER_LEAK_DB
    loud = np.flatnonzero((sounding > loudest_db - _LOUD_RANGE_DB) & alone)
    if len(loud) < _SHORTEST_FRAMES:
        return np.full_like(levels, SILENCE_DB)
    delayed = np.minimum(loud + np.arange(_ECHO_FRAMES + 1)[:, None], len(levels) - 1)
    least, median = np.percentile(levels[delayed] - other[loud], [10, 50], axis=1)
    # Leak is always there, so the lowest differences bound it where both sides mostly speak at once.
    coupling_db = np.minimum(median, least + _OVER_LEAK_DB).max()
    recent = maximum_filter1d(other, _ECHO_FRAMES + 2, origin=_ECHO_FRAMES // 2)
    leak: Values = recent + coupling_db
    return leak


def _speech(sound: _Sound, channel: _Channel) -> Mask:
    """Find the frames of speech among those of the channel's own sound."""
    levels, voice_db = sound.levels, channel.voice_db
    own = sound.own & (levels > max(voice_db - _SPEECH_RANGE_DB, channel.background_db))
    own = touching(own, levels > channel.background_db + _OVER_BACKGROUND_DB)
    sounds, likely = _whole(own), sound.likely & own
    nearby_db = np.minimum(maximum_filter1d(np.where(likely, levels, SILENCE_DB), _NEARBY_FRAMES), voice_db)
    near = widened(likely & (levels > nearby_db - _FAINT_DB), _EDGE_FRAMES)
    speech = _with_edges(
        _sure(touching(bridged(likely, _CLOSURE_FRAMES), near), sounds, sound) & near, sounds
    )

    rest = sounds & ~touching(sounds, speech)
    loud = likely | own & (levels > max(voice_db - _BURST_RANGE_DB, _SOFTEST_BURST_DB))
    # A burst among many is the peak of a background, or what an echo canceller leaves of the other side.
    stray = rest | sound.likely & ~widened(speech, _REACH_FRAMES)
    for first, last in runs(bridged(stray, _ALONE_FRAMES)):
        if stray[first:last].sum() >= _BURST_FRAMES:
            loud[first:last] = False
    for first, last in runs(rest):
        if last - first < _BURST_FRAMES:
            speech[first:last] = _is_voice(sound.frames, loud, first, last)
    return speech


def _whole(own: Mask) -> Mask:
    """Join frames into sounds, across the silence inside a word, and drop the clicks."""
    return lasting(bridged(own, _CLOSURE_FRAMES), _SHORTEST_FRAMES)


def _sure(likely: Mask, sounds: Mask, sound: _Sound) -> Mask:
    """Drop Silero's brief lapses in a long sound, and the phrases that hold no voice."""
    sure = likely & (widened(lasting(likely, _SURE_FRAMES), _PHRASE_FRAMES) | ~lasting(sounds, _ALONE_FRAMES))
    for first, last in runs(bridged(touching(sounds, sure), _PHRASE_FRAMES)):
        sure[first:last] &= _is_voice(sound.frames, sound.own, first, min(last, first + _FLOOR_FRAMES))
    return sure


def _with_edges(sure: Mask, sounds: Mask) -> Mask:
    """Add the rest of each word. A sound that goes on for longer, such as typing, only lies beside it."""
    sure = bridged(sure, 2 * _REACH_FRAMES) & sounds
    longer = lasting(bridged(sounds, _CONTEXT_FRAMES) & ~sure, _REACH_FRAMES + 1)
    return touching(sounds & (~longer | widened(sure, _EDGE_FRAMES)), sure)


def _is_likely(frames: Samples, heard: Mask) -> Mask:
    """Return the frames that Silero takes for speech. To save time, it hears only those given."""
    likely = np.zeros_like(heard)
    probabilities = voice_activity.speech_probabilities(frames[heard].ravel())
    middles_s = (np.arange(heard.sum()) + 0.5) * FRAME_S
    likely[heard] = probabilities[(middles_s / voice_activity.FRAME_S).astype(int)] >= _LIKELY
    return likely


def _is_voice(frames: Samples, counted: Mask, first: int, last: int) -> bool:
    """Return whether the counted frames from `first` to `last` are voiced, and at the pitch of speech."""
    indices = first + np.flatnonzero(counted[first:last])
    pairs = frames[np.maximum(indices - 1, 0)], frames[indices]
    voiced = periodicities(*pairs) > VOICED
    return bool(voiced.sum() >= _VOICE_FRAMES and are_shrill(*pairs)[voiced].mean() <= _MOST_SHRILL)


def _ending_at(frames: Samples, end: int, voice_db: float) -> Ending | None:
    """Tell whether the speech that ends at this frame was switched off or died away, or else give None."""
    if not _BEFORE_FRAMES <= end <= len(frames) - _DROPOUT_FRAMES:
        return None
    edge = frames[end - _BEFORE_FRAMES : end + _AFTER_FRAMES]
    by_ms = ((edge - edge[-1].mean()).reshape(-1, SPEECH_RATE // 1000) ** 2).mean(axis=1)
    levels = 10 * np.log10(np.convolve(by_ms, np.full(_PITCH_MS, 1 / _PITCH_MS), "valid") + 1e-10) - voice_db
    loudest_from = np.maximum.accumulate(levels[::-1])[::-1]
    after = loudest_from[_PITCH_MS + _FALL_MS :]
    before = levels[: len(after)]
    falls_db = before - after
    if ((before > -_MID_WORD_RANGE_DB) & (falls_db > _SWITCHED_OFF_DB)).any():
        return "broken off"
    if loudest_from[-1] > -_CLEAN_DB or ((before > -_SOFT_RANGE_DB) & (falls_db > _ABRUPT_DB)).any():
        return None
    silent_from = int((loudest_from > -_CLEAN_DB).sum())
    last = levels[max(silent_from - 3 * _STEP_MS, 0) : silent_from]
    if len(last) < 3 * _STEP_MS:
        return None
    steps = np.median(last.reshape(3, _STEP_MS), axis=1)
    return "finished" if steps[-1] < -_MID_WORD_RANGE_DB and (np.diff(steps) < -_STEP_DB).all() else None


def _find_notes(frames: Samples, audible: Mask) -> _Notes:
    """Find the notes among the audible frames, which are rows of 20 ms."""
    steady_hz = _steady_hz(frames, audible)
    around = widened(steady_hz > 0, _SMEAR_FRAMES)
    # A hum can be steady for a moment, so a note must be held, or be nearly all of a short sound.
    sounding = lasting(around, _HELD_FRAMES)
    for first, last in runs(touching(audible, around) & ~lasting(audible, _HELD_FRAMES)):
        sounding[first:last] |= around[first:last].mean() >= _MOST_OF_A_SOUND
    return _Notes(sounding, steady_hz)


def _in_place_of_words(notes: _Notes, levels: Values, loud: Mask, speech: Mask) -> Mask:
    """Find the frames of keyed digits and of bleeps that hide words, but not of a lone beep, or of music."""
    high, one_pitch = np.zeros_like(loud), np.zeros_like(loud)
    for first, last in runs(notes.sounding & loud):
        steady = first + np.flatnonzero(notes.steady_hz[first:last])
        if len(steady) and np.ptp(np.percentile(levels[steady], [10, 90])) < _FLAT_DB:
            high[first:last] = notes.steady_hz[steady].min() > _LOWEST_KEY_HZ
            one_pitch[first:last] = np.ptp(notes.steady_hz[steady]) < _ONE_PITCH_HZ
    keying = high & lasting(bridged(high, _BETWEEN_KEYS_FRAMES), _KEYING_FRAMES)
    return keying | touching(high | one_pitch, widened(speech, _BESIDE_FRAMES))


def _steady_hz(frames: Samples, audible: Mask) -> Values:
    """Return the strongest frequency of each steady frame, and 0 for the others.

    In a steady sound, the phase of each partial advances by the same angle from each frame to the next.
    """
    steady_hz = np.zeros(len(frames), np.float32)
    taken = np.flatnonzero(widened(audible, 1))
    width = frames.shape[1]
    size, bin_hz = round(width * _SPECTRUM_FRAMES), 1 / (FRAME_S * _SPECTRUM_FRAMES)
    low, high = (round(hz / bin_hz) for hz in _BAND_HZ)
    windows = sliding_window_view(np.pad(frames.ravel(), ((size - width) // 2, size)), size)[::width]
    spectra = fft.rfft(windows[taken] * np.hanning(size).astype(np.float32))[:, low:high]
    bends = spectra[:-2] * spectra[2:] * spectra[1:-1].conj() ** 2
    powers = np.sqrt(np.abs(bends)) + 1e-12
    is_steady = (bends.real / powers).sum(axis=1) > _STEADY * powers.sum(axis=1)
    steady_hz[taken[1:-1]] = is_steady * (powers.argmax(axis=1) + low) * bin_hz
    steady_hz[~audible] = 0
    return steady_hz
