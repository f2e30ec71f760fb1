"""Where a recording holds voices, found in one pass that keeps only a few numbers for each frame."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from socialcue.core.console import progress
from socialcue.media.sound import SPEECH_RATE, Samples, stream_pcm, to_samples
from socialcue.nets.voice_activity import FRAME_S, speech_probabilities
from socialcue.recordings.spans import Span, Spans

Frames = NDArray[np.float32]
Mask = NDArray[np.bool_]

_FRAME = round(FRAME_S * SPEECH_RATE)
_BLOCK_FRAMES = 1000
_WARM_UP_FRAMES = 32
"""The detector starts each block with no memory, so it hears the end of the last one again."""
_SPEECH_FROM = 0.4
_SHORTEST_S = 0.09
"""A shorter sound is a click, and a shorter gap is a consonant."""
_OVER_NOISE, _UNDER_PEAKS = 4.0, 10.0
"""A frame is loud 12 dB above the room's noise, if it is also within 20 dB of the loud speech."""


@dataclass(frozen=True)
class VoiceFrames:
    """The mix of all channels, frame by frame."""

    speech: Mask
    level: Frames

    def audible(self) -> Mask:
        """The detector is late on soft onsets and misses mutters and laughs, so loud frames count too."""
        if not len(self.level):
            return self.speech
        noise, peaks = np.percentile(self.level, [5, 95])
        return self.speech | (self.level > float(max(noise * _OVER_NOISE, peaks / _UNDER_PEAKS)))


def listen(recording: Path, duration_s: float) -> VoiceFrames:
    speech: list[Mask] = []
    levels: list[Frames] = []
    with progress(f"Listening to {recording.name}", duration_s) as advance:
        for samples, repeated in _blocks(recording):
            speech.append(speech_probabilities(samples)[repeated:] >= _SPEECH_FROM)
            levels.append(samples.reshape(-1, _FRAME).std(axis=1)[repeated:])
            advance(len(samples) / SPEECH_RATE - repeated * FRAME_S)
    return VoiceFrames(np.concatenate(speech), np.concatenate(levels))


def spans_of(mask: Mask) -> Spans:
    edges = np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)
    joined = Spans(map(tuple, (edges * FRAME_S).round(3).tolist()), _SHORTEST_S)
    return Spans(span for span in joined if span.length_s >= _SHORTEST_S)


def frames_of(span: Span) -> slice:
    return slice(max(round(span.start_s / FRAME_S), 0), round(span.end_s / FRAME_S))


def _blocks(recording: Path) -> Iterator[tuple[Samples, int]]:
    """Whole frames, with the number of them that repeat the block before."""
    waiting, repeated = np.zeros(0, np.int16), 0
    for pcm in stream_pcm(recording):
        waiting = np.concatenate([waiting, pcm[:, 0]])
        while len(waiting) >= _BLOCK_FRAMES * _FRAME:
            yield to_samples(waiting[: _BLOCK_FRAMES * _FRAME]), repeated
            waiting, repeated = waiting[(_BLOCK_FRAMES - _WARM_UP_FRAMES) * _FRAME :], _WARM_UP_FRAMES
    yield to_samples(waiting[: len(waiting) // _FRAME * _FRAME]), repeated
