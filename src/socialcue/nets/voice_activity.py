"""Find when someone is speaking, with the Silero network that faster-whisper carries."""

from functools import cache

import numpy as np
from numpy.typing import NDArray

from socialcue.media.sound import SPEECH_RATE, Samples

_State = dict[str, NDArray[np.float32]]

_FRAME = 512
FRAME_S = _FRAME / SPEECH_RATE
_CONTEXT = 64
"""Silero takes each frame with this many samples of the one before."""

_STARTS_AT, _STOPS_AT = 0.5, 0.35
"""Speech starts and stops at different probabilities, so that one that hovers does not chop a word up."""
_SHORTEST_S = 0.09
"""A shorter sound is a click, and a shorter gap is a consonant."""
_SPEECH_RMS = 0.1
_MOST_NOISE_RMS = 0.003
"""A hiss that is turned up further begins to pass for speech."""
_MOST_DOUBLINGS = 7


def amplified(samples: Samples) -> Samples:
    """Bring a quiet recording up to the level of ordinary speech.

    The gain is a power of two, so that a clip and a longer cut of it nearly always get the same.
    """
    if len(samples) < _FRAME:
        return samples
    levels = np.sort(samples[: len(samples) // _FRAME * _FRAME].reshape(-1, _FRAME).std(axis=1)) + 1e-9
    # The tenth loudest frame, since a knock or a click fills fewer.
    gain = min(_SPEECH_RMS / levels[-10:][0], _MOST_NOISE_RMS / levels[len(levels) // 10])
    doublings = np.clip(np.floor(np.log2(gain)), 0, _MOST_DOUBLINGS)
    louder: Samples = np.clip(samples * np.float32(2**doublings), -1, 1)
    return louder


def speech_probabilities(samples: Samples) -> NDArray[np.float32]:
    """Return the probability of speech in each frame of `FRAME_S`. The last frame may be partial."""
    from faster_whisper.vad import get_vad_model

    if not len(samples):
        return np.zeros(0, np.float32)
    padded = np.pad(amplified(samples), (0, -len(samples) % _FRAME)).astype(np.float32, copy=False)
    return np.ravel(get_vad_model()(padded))


def speech_spans(samples: Samples) -> list[tuple[float, float]]:
    """Return the start and end of each stretch of speech, in seconds, with no padding."""
    probabilities = speech_probabilities(samples)
    edges = np.flatnonzero(np.diff(probabilities >= _STOPS_AT, prepend=False, append=False))
    spans: list[tuple[float, float]] = []
    for first, last in edges.reshape(-1, 2).tolist():
        if probabilities[first:last].max() < _STARTS_AT:
            continue
        start_s, end_s = first * FRAME_S, min(last * FRAME_S, len(samples) / SPEECH_RATE)
        if spans and start_s - spans[-1][1] < _SHORTEST_S:
            start_s = spans.pop()[0]
        spans.append((round(start_s, 3), round(end_s, 3)))
    return [(start_s, end_s) for start_s, end_s in spans if end_s - start_s >= _SHORTEST_S]


class Follower:
    """A run of Silero on a stream, which takes the sound a piece at a time."""

    def __init__(self) -> None:
        self._before, self._state = np.zeros(_CONTEXT, np.float32), _state_in_silence()

    def rest(self) -> None:
        """Forget what has been heard, as if a silence had followed it."""
        self._state = _state_in_silence()

    def probabilities(self, samples: Samples) -> NDArray[np.float32]:
        """Return the probability of speech in each frame of the next samples, which fill whole frames."""
        heard = np.concatenate([self._before, samples], dtype=np.float32)
        found, self._state = _step(heard, self._state)
        self._before = heard[-_CONTEXT:]
        return found


def _step(heard: Samples, state: _State) -> tuple[NDArray[np.float32], _State]:
    from faster_whisper.vad import get_vad_model

    frames = [heard[at - _CONTEXT : at + _FRAME] for at in range(_CONTEXT, len(heard), _FRAME)]
    found, h, c = get_vad_model().session.run(None, {"input": np.stack(frames), **state})
    return np.ravel(found), {"h": h, "c": c}


@cache
def _state_in_silence() -> _State:
    """Return Silero's state after two seconds of silence. From a blank one, tones pass for speech."""
    blank = dict.fromkeys("hc", np.zeros((1, 1, 128), np.float32))
    return _step(np.zeros(_CONTEXT + 64 * _FRAME, np.float32), blank)[1]
