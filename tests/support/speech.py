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
