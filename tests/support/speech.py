"""Real speech for tests, from the probe's bundled clips, and clips made from bare samples."""

import json
from functools import cache
from importlib.resources import files
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from socialcue.media.clip import Clip
from socialcue.media.sound import read_samples, to_pcm, wav_bytes

RATE = 16_000
_PROBE = Path(str(files("socialcue") / "bundled" / "probe"))


@cache
def sentence(word):
    """A woman says "The word is ...", with no silence around it: window, garden, coffee or music."""
    items = json.loads((_PROBE / "suite.json").read_bytes())["items"]
    item = next(item for item in items if item["options"]["ABCD".index(item["answer"])] == word)
    samples = read_samples(_PROBE / item["media"], 0, 2.5)
    loud = np.flatnonzero(abs(samples) > abs(samples).max() / 30)
    return samples[loud[0] : loud[-1]]


def deeper(samples):
    """The same words from a bigger throat."""
    return resample_poly(samples, 3, 2).astype(np.float32)


def sequence(*parts):
    """Sounds and silences (in seconds) one after another, over faint noise, and the span of each sound."""
    pieces, spans = [], []
    for part in parts:
        start_s = sum(map(len, pieces)) / RATE
        pieces.append(np.zeros(round(part * RATE)) if np.isscalar(part) else part)
        if not np.isscalar(part):
            spans.append((start_s, start_s + len(part) / RATE))
    samples = np.concatenate(pieces)
    return (samples + np.random.default_rng(0).normal(0, 2e-4, len(samples))).astype(np.float32), spans


def clip_of(samples, size=None):
    """A clip whose sound is exactly these samples."""
    return Clip(wav_bytes(to_pcm(samples)[:, None], RATE), len(samples) / RATE, has_sound=True, size=size)


def voice(seconds, rate=RATE, padding_s=0, hiss=0):
    """What every stand-in agent says: speech that lasts exactly this long, after `padding_s` of `hiss`."""
    padding = np.random.default_rng(0).normal(0, hiss, round(padding_s * rate))
    return np.concatenate([padding, np.resize(_unbroken(rate), round(seconds * rate))]).astype(np.float32)


@cache
def _unbroken(rate):
    """The bundled reply with its pauses and faint sounds taken out, so that it can be cut anywhere."""
    frames = read_samples(_PROBE.parent / "reply.ogg", 0, 10).reshape(-1, RATE // 100)
    levels = frames.std(axis=1)
    speech = frames[levels > levels.max() / 10].ravel()
    speech = 0.6 * speech / abs(speech).max()
    return resample_poly(speech[np.argmax(abs(speech) > 0.2) :], rate, RATE)
