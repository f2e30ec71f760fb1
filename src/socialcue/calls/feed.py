"""The caller's side of a call: first as references to recordings, and then decoded and ready to play."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from socialcue.agents.base import Abilities
from socialcue.agents.stream import Setup
from socialcue.calls.impairing import Impairer, rms
from socialcue.core.calls import Script, ScriptStep
from socialcue.core.impairments import Impairments
from socialcue.core.spool import Spool
from socialcue.core.timeline import Channel, Span, TurnRules
from socialcue.media import sound
from socialcue.media.clip import Clip, ClipRef
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.media.stills import as_jpeg

if TYPE_CHECKING:
    from socialcue.speech.copies import Original

Frames = Sequence[tuple[float, bytes]]
"""JPEG pictures, each with its time in seconds from the start of a turn."""

_NOTHING = np.zeros(0, np.float32)
_ROOM_TONE_S = 4
_NOTICING_S = 2.0
"""How far a step can overrun its wait, while the caller makes sure of what they hear."""
_BACKGROUND_S = 10.0
"""The line's noise is learnt from this far before the turn, since a turn may have no pause."""


@dataclass(frozen=True, kw_only=True)
class Call:
    """A script with all that it takes to play it. It can be sent to another machine."""

    script: Script
    clips: Sequence[ClipRef]
    """The recording of each step's turn."""
    events: Sequence[ClipRef | None]
    rules: TurnRules
    line: Impairments
    seed: int
    prompt: str
    system: str | None
    params: Mapping[str, Any]

    @property
    def longest_s(self) -> float:
        """The most that the call can last, if the caller waits for as long as the rules allow."""
        rules, steps = self.rules, self.script.steps
        greeting_s = rules.greeting_wait_s + rules.longest_greeting_s + rules.after_greeting_s
        waits_s = sum(step.wait_s + rules.longest_reply_s + _NOTICING_S for step in steps)
        events_s = sum(step.event.delay_s + step.event.listen_s for step in steps if step.event)
        return (
            greeting_s
            + waits_s
            + events_s
            + sum(ref.duration_s for ref in (*self.clips, *self.events) if ref)
        )


class _Kept(NamedTuple):
    """Where a sound lies in a feed's spool."""

    first: int
    last: int

    @classmethod
    def of(cls, samples: Samples, spool: Spool) -> Self:
        first = len(spool)
        spool.append(sound.pcm_bytes(samples))
        return cls(first, len(spool))


@dataclass(frozen=True)
class FeedStep:
    """The sound and pictures of one step. Its sound is read when it is needed, since a call can be long."""

    planned: ScriptStep
    speech: tuple[Span, ...]
    """When the caller speaks, from the start of the turn."""
    speech_end_s: float
    frames: Frames
    rate: int
    spool: Spool
    sounds: tuple[_Kept, ...]
    """The turn, the event and the room tone, one after another."""

    @classmethod
    def of(
        cls, step: ScriptStep, ref: ClipRef, event: ClipRef | None, rate: int, frames: Frames, spool: Spool
    ) -> Self:
        turn, speech, tone = _decoded_turn(ref, min(step.turn_start_s, ref.end_s), rate)
        end_s = len(turn) / rate
        if step.speech_end_s is not None:
            end_s = min(step.speech_end_s - step.turn_start_s, end_s)
        elif speech:
            end_s = speech[-1][1]
        over = _read(event, event.cut.start_s, event.end_s, rate, event.cut.channel) if event else _NOTHING
        sounds = tuple(_Kept.of(each, spool) for each in (turn, over, tone))
        return cls(step, speech, end_s, frames, rate, spool, sounds)

    @property
    def turn(self) -> Samples:
        return self._samples(*self.sounds[0])

    @property
    def event(self) -> Samples:
        return self._samples(*self.sounds[1])

    @property
    def room_tone(self) -> Samples:
        """The line's own noise, which loops without a seam."""
        return self._samples(*self.sounds[2])

    @property
    def original(self) -> "Original":
        """The turn and the event, by which their echo is known."""
        from socialcue.speech.copies import Original

        return Original(lambda: self._samples(self.sounds[0].first, self.sounds[1].last), self.rate)

    def spoken(self) -> list[Samples]:
        """Return the stretches of the turn in which the caller speaks."""
        turn = self.turn
        return [turn[round(start_s * self.rate) : round(end_s * self.rate)] for start_s, end_s in self.speech]

    def impaired(self, impairer: Impairer, spool: Spool) -> Self:
        sounds = tuple(_Kept.of(impairer.impaired(self._samples(*each)), spool) for each in self.sounds)
        return replace(self, spool=spool, sounds=sounds)

    def _samples(self, first: int, last: int) -> Samples:
        return sound.from_bytes(self.spool.read(first, last))


@dataclass(frozen=True)
class Feed:
    """A call that has been decoded, and can be played as often as it is tried."""

    call: Call
    abilities: Abilities
    setup: Setup
    steps: Sequence[FeedStep]

    @classmethod
    def of(cls, call: Call, abilities: Abilities, pictures: Sequence[Clip | None]) -> Self:
        """Decode a call. `pictures` holds each step's video, if the agent takes any."""
        steps, rate, first = call.script.steps, abilities.rate, call.script.steps[0]
        if abilities.needs_transcribing and any(step.hears_reply for step in steps):
            from socialcue.nets.speech import WHISPER, load_whisper

            load_whisper(WHISPER)  # Weights that cannot be had must stop a run before a call is paid for.
        frames = [
            [
                (round(at_s + step.cut.start_s - step.turn_start_s, 6), as_jpeg(image))
                for at_s, image in (clip.frames(abilities.frames_per_s) if clip else ())
            ]
            for step, clip in zip(steps, pictures, strict=True)
        ]
        until_s = min(first.turn_start_s, call.clips[0].end_s) if abilities.takes_context else 0
        setup = Setup(
            call.prompt,
            call.system,
            call.params,
            rate,
            context=_read(call.clips[0], first.cut.start_s, until_s, rate, None),
            context_frames=[jpeg for at_s, jpeg in frames[0] if at_s < 0],
            starts_mid_turn=first.speech_end_s is None,
            has_later_turns=len(steps) > 1,
        )
        clean, impaired = Spool(), Spool()
        fed = [
            FeedStep.of(step, ref, event, rate, [frame for frame in own if frame[0] >= 0], clean)
            for step, ref, event, own in zip(steps, call.clips, call.events, frames, strict=True)
        ]
        if call.line.to_data():
            impairer = Impairer(
                call.line, call.seed, rate, rms(part for step in fed for part in step.spoken())
            )
            fed = [step.impaired(impairer, impaired) for step in fed]
            setup = replace(setup, context=impairer.impaired(setup.context))
        return cls(call, abilities, setup, fed)

    def silent(self) -> Self:
        """Return the feed of a call in which nothing is said."""
        return replace(self, setup=replace(self.setup, context=_NOTHING, context_frames=()))


@lru_cache(2)
def _decoded_turn(ref: ClipRef, start_s: float, rate: int) -> tuple[Samples, tuple[Span, ...], Samples]:
    """Return a turn's sound, its speech and its room tone. Overlap items in a row often share an opener."""
    from_s = max(start_s - _BACKGROUND_S, ref.cut.start_s)
    heard = _read(ref, from_s, ref.end_s, rate, ref.cut.channel)
    tone = sound.to_samples(sound.room_tone(sound.to_pcm(heard)[:, None], _ROOM_TONE_S * rate, rate)[:, 0])
    return heard[round((start_s - from_s) * rate) :], _speech(heard, rate, start_s - from_s), tone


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
