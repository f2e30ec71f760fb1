"""Pick an option: first by the words that were heard, then by the voice or the lips that spoke them."""

import re
from collections.abc import Sequence

import numpy as np
from rapidfuzz import fuzz
from rapidfuzz.utils import default_process

from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.models.base import Request
from socialcue.models.local.params import LocalParams
from socialcue.models.local.seeing import sight_fits
from socialcue.models.local.voices import VoiceFeatures
from socialcue.nets.embeddings import embed
from socialcue.nets.speech import english_text, heard_text, stretch
from socialcue.nets.voice_activity import speech_spans

_SPAN = re.compile(r"from (\d+(?:\.\d+)?) ?s to (\d+(?:\.\d+)?) ?s\b")
_QUOTATION = re.compile(r"(?P<speaker>[^\"“”]*)[\"“](?P<words>.+)[\"”]\W*", re.DOTALL)
_REPORT = re.compile(r"(?P<speaker>.+?)\b(?:says|said|asks|asked|replies|replied)\b(?P<words>.+)", re.DOTALL)
_LAST = re.compile(r"\b(last|final|finally|end)\b", re.IGNORECASE)
_FIRST = re.compile(r"\b(first|start|beginning)\b", re.IGNORECASE)
_SEX = re.compile(r"\b(?:(?P<high>woman|girl|lady|female|she)|man|boy|gentleman|male|he)\b", re.IGNORECASE)

_BETWEEN_SEXES_HZ = 160
_MARGIN_S = 0.1
_UTTERANCE_S = 10
"""Up to this length, sound is taken for one utterance: it needs no word times, and has one voice."""
_VOICE_WEIGHT = 0.02
"""Small, so that the speaker decides only between options whose words fit about equally."""


def option_scores(request: Request, samples: Samples, params: LocalParams) -> list[float]:
    """How well each option fits. Without sound, the request's transcript stands for what was heard."""
    span_s = request.span_s or _span_in(request.question or "")
    asked = stretch(samples, span_s[0] - _MARGIN_S, span_s[1] + _MARGIN_S) if span_s else samples
    heard = _hear(asked, params) if len(samples) else request.transcript or ""
    speakers, words = zip(*map(_speaker_and_words, request.options), strict=True)
    fits = _word_fits(words, heard)
    if not span_s:
        fits = fits + _order_bonuses(words, heard, request.question or "")
    voice = VoiceFeatures.of(asked[: _UTTERANCE_S * SPEECH_RATE])
    voice_fits = {speaker: _voice_fit(speaker, voice, samples) if voice else 0.0 for speaker in set(speakers)}
    voice_fits |= sight_fits(request.clip, span_s, voice_fits)
    return [float(fit) + _VOICE_WEIGHT * voice_fits[who] for fit, who in zip(fits, speakers, strict=True)]


def _hear(samples: Samples, params: LocalParams) -> str:
    if len(samples) > _UTTERANCE_S * SPEECH_RATE:
        return heard_text(samples, params.whisper)
    return english_text(samples, params.whisper) if speech_spans(samples) else ""


def _span_in(text: str) -> tuple[float, float] | None:
    found = _SPAN.search(text)
    return (float(found[1]), float(found[2])) if found else None


def _speaker_and_words(option: str) -> tuple[str, str]:
    found = _QUOTATION.fullmatch(option) or _REPORT.fullmatch(option)
    return (found["speaker"], found["words"]) if found else (option, option)


def _plain(text: str) -> str:
    """Lower-case words, each with a space on both sides."""
    return f" {' '.join(default_process(text).split())} "


def _word_fits(options: Sequence[str], heard: str) -> np.ndarray:
    """Spelling finds a quotation through Whisper's mistakes, and meaning finds a paraphrase."""
    if not heard:
        return np.zeros(len(options))
    spelling = [fuzz.partial_ratio(_plain(option), _plain(heard)) / 100 for option in options]
    vectors = embed([heard, *options])
    return np.asarray(spelling + vectors[1:] @ vectors[0] / 2)


def _order_bonuses(options: Sequence[str], heard: str, question: str) -> list[float]:
    """Where the question asks what came last or first, a point for the option that did."""
    heard, options = _plain(heard), [_plain(option) for option in options]
    said = [option for option in options if option in heard]
    wanted = None
    if _LAST.search(question):
        wanted = max(said, key=heard.rfind, default=None)
    elif _FIRST.search(question):
        wanted = min(said, key=heard.find, default=None)
    return [float(option == wanted) for option in options]


def _voice_fit(speaker: str, voice: VoiceFeatures, samples: Samples) -> float:
    """From -1 to 1. It is 0 where the description says nothing that can be heard."""
    if (span_s := _span_in(speaker)) and (named := VoiceFeatures.of(stretch(samples, *span_s))):
        return float(np.tanh(1 - voice.distance(named)))
    if sex := _SEX.search(speaker):
        highness = float(np.tanh(2 * np.log2(voice.pitch_hz / _BETWEEN_SEXES_HZ)))
        return highness if sex["high"] else -highness
    return 0.0
