"""Synthesise speech with Piper. The same voice, words and tone always give the same samples."""

from __future__ import annotations

import re
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from socialcue.core.errors import InputError, missing_extra
from socialcue.core.paths import cache_folder, replacing
from socialcue.core.record import fingerprint
from socialcue.files.text import read_json
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.weights import onnx_session

if TYPE_CHECKING:
    from piper import PiperVoice

_REPOSITORY = "rhasspy/piper-voices"
_STEP = SPEECH_RATE // 100
"""Speech is trimmed to whole steps of 10 ms, so that times with two decimals are exact."""
_SENTENCE_GAP = 20 * _STEP
"""This gap is shorter than the silence before a when question, which is thus its line's longest pause."""
_NEUTRAL_RMS = 0.06
_NAME_IN_A = re.compile(r"\b[A-Z][a-z]+ah?\b")


class PiperModel(NamedTuple):
    model: str
    noun: str


class Tone(NamedTuple):
    """A way of speaking. Each number is a multiple of the voice's own rate, pitch or loudness."""

    rate: float
    pitch: float
    loudness: float
    description: str


VOICES = {
    "cori": PiperModel("en/en_GB/cori/high/en_GB-cori-high.onnx", "woman"),
    "kristin": PiperModel("en/en_US/kristin/medium/en_US-kristin-medium.onnx", "woman"),
    "ljspeech": PiperModel("en/en_US/ljspeech/medium/en_US-ljspeech-medium.onnx", "woman"),
    "john": PiperModel("en/en_US/john/medium/en_US-john-medium.onnx", "man"),
    "norman": PiperModel("en/en_US/norman/medium/en_US-norman-medium.onnx", "man"),
}
TONES = {
    "neutral": Tone(1.0, 1.0, 1.0, ""),
    "excited": Tone(1.18, 1.14, 1.9, "in a quick, high, excited voice"),
    "glum": Tone(0.74, 0.9, 0.45, "in a slow, low, glum voice"),
    "sharp": Tone(1.2, 0.95, 2.0, "in a quick, loud, sharp voice"),
    "timid": Tone(0.85, 1.08, 0.35, "in a small, timid voice"),
}


def speak(voice: str, text: str, tone: str | Tone = "neutral") -> Samples:
    """Return the sound of the words, with no silence before or after them."""
    from scipy.signal import resample_poly

    rate, pitch, loudness, _ = TONES[tone] if isinstance(tone, str) else tone
    # Speech that is made slower and then played faster keeps its length and gains in pitch.
    sentences, own_rate = _synthesise(VOICES[voice].model, text, pitch / rate)
    played_rate = 50 * round(own_rate * pitch / 50)
    gap = np.zeros(_SENTENCE_GAP, np.float32)
    spoken = (_trimmed(resample_poly(sentence, SPEECH_RATE, played_rate)) for sentence in sentences)
    speech = np.concatenate([part for sentence in spoken for part in (gap, sentence)][1:])
    # `tanh` rounds off the few peaks of loud speech, which would otherwise clip.
    return np.asarray(np.tanh(speech * (_NEUTRAL_RMS * loudness / speech.std())), np.float32)


def _trimmed(samples: Samples) -> Samples:
    steps = samples[: len(samples) // _STEP * _STEP].reshape(-1, _STEP)
    levels = steps.std(axis=1)
    audible = np.flatnonzero(levels >= levels.max() / 50)
    kept = steps[audible[0] : audible[-1] + 1].ravel()
    from_edge = np.minimum(np.arange(len(kept)), np.arange(len(kept))[::-1])
    return np.asarray(kept * np.minimum(1, from_edge / (_STEP / 2)), np.float32)


def _synthesise(model: str, text: str, stretch: float) -> tuple[list[Samples], int]:
    """Return the sound of each sentence and the sample rate, from the cache if they were spoken before."""
    try:
        from piper import SynthesisConfig
    except ImportError:
        raise missing_extra("Speaking a script", "stage") from None
    names = sorted(set(_NAME_IN_A.findall(text)))
    key = fingerprint([version("piper-tts"), model, text, stretch, *names])
    path = cache_folder("speech") / f"{key}.npz"
    if not path.exists():
        # Piper's noise cannot be seeded. Without it, every render has the same samples and times.
        config = SynthesisConfig(length_scale=stretch, noise_scale=0, noise_w_scale=0)
        piper = _load(model)
        texts = _with_open_endings(piper, text, names) if names else [text]
        sentences = [chunk.audio_float_array for each in texts for chunk in piper.synthesize(each, config)]
        with replacing(path) as scratch:
            np.savez(scratch, piper.config.sample_rate, *sentences)
    with np.load(path) as saved:
        rate, *sentences = saved.values()
    return sentences, int(rate)


def _with_open_endings(piper: PiperVoice, text: str, names: list[str]) -> list[str]:
    """Spell each sentence in phonemes, with an open vowel at the end of these names.

    eSpeak ends "Nova" as it does "over", which the American voices then say as "Nover".
    """
    sentences = list(map("".join, piper.phonemize(text)))
    for name in names:
        sounds = "".join(piper.phonemize(name)[0])
        if sounds.endswith("ə"):
            ending = re.compile(rf"({re.escape(sounds[:-1])})əɹ?(?!\w)")
            sentences = [ending.sub(r"\1ɐ", sentence) for sentence in sentences]
    return [f"[[{sentence}]]" for sentence in sentences]


@cache
def _load(model: str) -> PiperVoice:
    from huggingface_hub import hf_hub_download
    from piper import PiperConfig, PiperVoice

    try:
        weights, config = (hf_hub_download(_REPOSITORY, name) for name in (model, f"{model}.json"))
    except OSError as error:
        raise InputError(
            f"The voice {model} could not be downloaded from {_REPOSITORY} on Hugging Face. "
            "Check the connection, or choose another voice."
        ) from error
    return PiperVoice(onnx_session(weights), PiperConfig.from_dict(read_json(Path(config))))
