"""The caller's side of a trial, decoded and ready to be played as often as its call is tried."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from socialcue.core.calls import Channel, Trial
from socialcue.core.timeline import Span
from socialcue.media import sound
from socialcue.media.clip import ClipRef
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.media.stills import as_jpeg
from socialcue.models.base import Request

if TYPE_CHECKING:
    from socialcue.speech.copies import Original

Frames = Sequence[tuple[float, bytes]]
"""JPEG pictures with their times, on the clip's clock."""

_NOTHING = np.zeros(0, np.float32)
_ROOM_TONE_S = 4
_BACKGROUND_S = 10.0
"""The line's noise is learnt from this far before the turn, since a turn may have no pause."""


@dataclass(frozen=True, kw_only=True)
class LiveRequest(Request):
    """Its `clip` has only the pictures. Sound is read from the recordings, and never encoded."""

    trial: Trial
    turn: ClipRef
    event: ClipRef | None


@dataclass(frozen=True)
class Feed:
    prompt: str
    system: str | None
    params: Mapping[str, Any]
    trial: Trial
    rate: int
    context: Samples
    """The dialogue before the turn, with every side in it."""
    turn: Samples
    speech: tuple[Span, ...]
    """In the turn, from its start."""
    speech_end_s: float
    room_tone: Samples
    """It loops without a seam."""
    event: Samples
    frames: Frames
    original: "Original"
    """The turn and the event, to know their echo by."""

    @classmethod
    def of(cls, request: LiveRequest, rate: int, takes_context: bool, frames_per_s: float | None) -> Self:
        from socialcue.speech.copies import Original

        trial, ref, event = request.trial, request.turn, request.event
        start_s = min(ref.cut.start_s + trial.start_s, ref.end_s)
        from_s = max(start_s - _BACKGROUND_S, ref.cut.start_s)
        heard = _read(ref, from_s, ref.end_s, rate, ref.cut.channel)
        turn = heard[round((start_s - from_s) * rate) :]
        speech, end_s = _speech(heard, rate, start_s - from_s), len(turn) / rate
        if trial.speech_end_s is not None:
            end_s = min(trial.speech_end_s - trial.start_s, end_s)
        elif speech:
            end_s = speech[-1][1]
        frames = request.clip.frames(frames_per_s) if request.clip else ()
        tone = sound.room_tone(sound.to_pcm(heard)[:, None], _ROOM_TONE_S * rate, rate)
        over = _read(event, event.cut.start_s, event.end_s, rate, event.cut.channel) if event else _NOTHING
        return cls(
            request.prompt,
            request.system,
            request.params,
            trial,
            rate,
            context=_read(ref, ref.cut.start_s, start_s, rate, None) if takes_context else _NOTHING,
            turn=turn,
            speech=speech,
            speech_end_s=end_s,
            room_tone=sound.to_samples(tone[:, 0]),
            event=over,
            frames=[(at_s, as_jpeg(image)) for at_s, image in frames],
            original=Original(np.concatenate([turn, over]), rate),
        )

    def silent(self) -> Self:
        """Return the feed of a call in which nothing is said."""
        return replace(self, context=_NOTHING, frames=())

    @property
    def context_frames(self) -> list[bytes]:
        return [jpeg for at_s, jpeg in self.frames if at_s < self.trial.start_s]


def _read(ref: ClipRef, start_s: float, end_s: float, rate: int, channel: Channel | None) -> Samples:
    if end_s <= start_s:
        return _NOTHING
    return sound.read_samples(Path(ref.source.path), start_s, end_s, rate, channel)


def _speech(samples: Samples, rate: int, from_s: float) -> tuple[Span, ...]:
    """Find the caller's speech, counted from `from_s`. Sound that is mostly no voice stands for speech."""
    from scipy.signal import resample_poly

    from socialcue.speech.activity import clip_spans
    from socialcue.speech.audible import sound_spans

    if not len(samples):
        return ()
    voice, sounds = (
        tuple((max(start_s - from_s, 0), end_s - from_s) for start_s, end_s in spans if end_s > from_s)
        for spans in (
            clip_spans(resample_poly(samples, SPEECH_RATE, rate).astype(np.float32)),
            sound_spans(samples, rate),
        )
    )
    return voice if _length_s(voice) >= _length_s(sounds) / 2 else sounds


def _length_s(spans: Sequence[Span]) -> float:
    return sum(end_s - start_s for start_s, end_s in spans)
