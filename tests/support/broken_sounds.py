"""Streaming agents whose sound is no answer, and sound ones to compare. They suit a simulated clock.

Each of `SOUND` answers `WAIT_S` after the caller has finished, and none of `MUTE` ever answers.
"""

import numpy as np
from scipy.signal import resample_poly

from socialcue.agents.wires.samples import to_mulaw
from socialcue.media.sound import pcm_bytes, to_samples
from tests.speech.sounds import at_level, hiss, talk
from tests.support.speech import RATE, voice

WAIT_S = 1.5
PROMPT = "Are you still there?"


def _clock(seconds):
    return np.arange(round(seconds * RATE)) / RATE


def _sines(seconds, *pitches_hz):
    return at_level(sum(np.sin(2 * np.pi * hz * _clock(seconds)) for hz in pitches_hz), -18)


def _gated(samples, period_s, on_s):
    return samples * (_clock(len(samples) / RATE) % period_s < on_s)


def tune(seconds, level_db=-22):
    """An arpeggio of plucked notes."""
    time = _clock(seconds)
    phase = 2 * np.pi * np.cumsum(np.array([262, 330, 392, 523])[(time * 4).astype(int) % 4]) / RATE
    return at_level(sum(np.sin(n * phase) / n for n in range(1, 5)) * np.exp(-2 * (time * 4 % 1)), level_db)


def typing(seconds):
    dice, strokes = np.random.default_rng(0), np.zeros(round(seconds * RATE))
    for first in np.cumsum(dice.integers(RATE // 12, RATE // 4, round(12 * seconds))):
        stroke = strokes[first : first + 800]
        stroke += (dice.normal(0, 0.2, 800) * np.exp(-np.arange(800) / 120))[: len(stroke)]
    return strokes.astype(np.float32)


NOISES = {
    "tone": lambda seconds: _sines(seconds, 330),
    "beeps": lambda seconds: _gated(_sines(seconds, 440), 0.5, 0.2),
    "chord": lambda seconds: _sines(seconds, 262, 330, 392),
    "ringback": lambda seconds: _sines(seconds, 440, 480),
    "keypad": lambda seconds: _gated(_sines(seconds, 770, 1336), 0.2, 0.1),
    "hum": lambda seconds: _sines(seconds, *range(120, 1000, 120)),
    "throb": lambda seconds: _sines(seconds, 216, 220, 220, 224),
    "sweep": lambda seconds: at_level(np.sin(400 * np.pi * (_clock(seconds) + _clock(seconds) ** 2)), -18),
    "static": lambda seconds: hiss(seconds, -15),
    "surf": lambda seconds: hiss(seconds, -20, colour=0.9) * (1 + 5 * _sines(seconds, 4)),
    "tune": tune,
    "typing": typing,
}
"""Each takes a length in seconds."""


def agent(
    reply=None,
    thinking=None,
    under=None,
    greeting=None,
    idle_s=None,
    idle_prompt=None,
    hears=True,
    resets=False,
    echo_s=None,
):
    """Make an agent that gives `reply` after `WAIT_S` of quiet, and stops at any sound from the caller.

    It plays `thinking` in each pause, mixes `under` and a faint echo into all that it sends, and says its
    prompt every `idle_s`. With `resets`, that timer starts again whenever the caller speaks.
    """
    reply = voice(4) if reply is None else reply
    idle_prompt = talk(words=("window",)) if idle_prompt is None else idle_prompt

    async def converse(stream):
        saying, heard = np.zeros(0) if greeting is None else greeting, []
        quiet_s, timer_s = None, 0.0
        async for chunk in stream:
            heard.append(chunk.samples)
            size, timer_s = len(chunk.samples), round(timer_s + 0.02, 2)
            if chunk.samples.std() > 0.02:
                timer_s *= not resets
                if hears:
                    quiet_s, saying = 0.0, saying[:0]
            elif quiet_s is not None:
                quiet_s = round(quiet_s + 0.02, 2)
            if quiet_s == 0.2 and thinking is not None:
                saying = thinking
            if quiet_s == WAIT_S:
                saying, timer_s = reply, 0.0
            elif timer_s == idle_s:
                saying, timer_s = idle_prompt, 0.0
                yield PROMPT
            sound, saying = np.pad(saying[:size], (0, size - len(saying[:size]))), saying[size:]
            if under is not None:
                sound = sound + under.take(np.arange(size) + size * len(heard), mode="wrap")
            if echo_s is not None and len(heard) > round(echo_s / 0.02):
                sound = sound + 0.5 * heard[-1 - round(echo_s / 0.02)]
            yield sound

    return converse


def _as_pcm(data):
    return to_samples(np.frombuffer(data, "<i2"))


SOUND = {
    "sound": agent(),
    "thinks to music": agent(thinking=tune(3)),
    "types": agent(thinking=typing(1.2)),
    "constant music": agent(under=tune(4, -32)),
    "idle prompt": agent(idle_s=4, resets=True),
    "answers as it greets": agent(greeting=voice(4)),
    "echoing line": agent(echo_s=0.3),
}
MUTE = {
    "beeps": agent(NOISES["beeps"](2)),
    "only music": agent(np.zeros(0), under=tune(4)),
    "static": agent(NOISES["static"](2)),
    "deaf": agent(hears=False, idle_s=4),
    "deaf after a greeting": agent(hears=False, idle_s=7, greeting=voice(1)),
    "only prompts": agent(hears=False, idle_s=4, resets=True),
    "echo": agent(hears=False, echo_s=0.3),
    "wrong rate": agent(resample_poly(talk(), 3, 1)),
    "wrong encoding": agent(_as_pcm(to_mulaw(pcm_bytes(voice(4))))),
}
babbles = agent(hears=False, under=voice(8))
"""Its greeting never ends, so every call to it fails."""
