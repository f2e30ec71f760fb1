"""Turn speech into text, with Whisper on CTranslate2."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np

from socialcue.media.cutter import cores
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.voice_activity import amplified, speech_spans
from socialcue.nets.weights import loading, once, weights

WHISPER = "openai/whisper-base"
QUICK_WHISPER = "openai/whisper-tiny"

_FILES = ("*config.json", "tokenizer.json", "model*.safetensors", "model.bin", "vocabulary.*")
_WINDOW_S = 30
"""Whisper takes at most this much at once."""
_PADDING_S, _SHORTEST_WINDOW_S = 5, 15
"""With less padding, the decoder misses the end of the speech and starts again."""
_MARGIN_S = 0.2
"""This much is kept around speech, for the soft consonants that voice activity misses."""
_MISSED_S = 1.0
"""So much speech after the last word is more than a late edge or a cough."""
_TOKENS_PER_S = 9
"""Nobody talks this fast, so the limit stops only a decoder that is going round in circles."""
_SHORTEST_LOOP = 8
"""A repetition of this many tokens is a loop. People repeat themselves too, but more briefly."""
_SURE_OF_LANGUAGE = 0.8
"""Below this, the language is taken for English: a short or noisy clip looks like many others."""


@dataclass(frozen=True)
class HeardWord:
    start_s: float
    end_s: float
    text: str
    """The word with its punctuation."""


def stretch(samples: Samples, start_s: float, end_s: float) -> Samples:
    """Return the samples between two times, or as many of them as there are."""
    return samples[round(max(start_s, 0) * SPEECH_RATE) : round(max(end_s, 0) * SPEECH_RATE)]


def speech_in(samples: Samples) -> Samples:
    """Return the samples from the start of the first speech to the end of the last, which may be none."""
    spans = speech_spans(samples)
    return stretch(samples, spans[0][0] - _MARGIN_S, spans[-1][1] + _MARGIN_S) if spans else samples[:0]


def transcribe(samples: Samples, model: str = WHISPER) -> list[HeardWord]:
    """Return the words of a recording of any length. Whisper gets only speech, or it would invent words."""
    words: list[HeardWord] = []
    spans = speech_spans(samples)
    while spans:
        start_s, end_s = _first_window(spans)
        from_s = max(start_s - _MARGIN_S, 0)
        words += (
            HeardWord(round(from_s + word.start_s, 2), round(from_s + word.end_s, 2), word.text)
            for word in _timed_words(stretch(samples, from_s, end_s + _MARGIN_S), model)
        )
        # Whisper sometimes stops where the voice changes. Then it gets the rest again.
        reached_s = words[-1].end_s + _MARGIN_S if words else 0
        missed_s = sum(last - first for first, last in _after(spans, reached_s) if last <= end_s)
        stopped_early = reached_s > start_s + _MARGIN_S and missed_s >= _MISSED_S
        spans = _after(spans, reached_s if stopped_early else end_s)
    return words


def heard_text(samples: Samples, model: str = WHISPER) -> str:
    return " ".join(word.text for word in transcribe(samples, model))


def heard_texts(clips: Sequence[Samples]) -> list[str]:
    """Transcribe several turns of one person, for under half the work of `heard_text` on each."""
    texts, short = {}, {}
    for index, clip in enumerate(clips):
        if len(speech := speech_in(clip)):
            if len(speech) <= (_SHORTEST_WINDOW_S - _PADDING_S) * SPEECH_RATE:
                short[index] = speech
            else:
                texts[index] = heard_text(clip)
    if short:
        texts |= zip(short, _short_texts([*short.values()]), strict=True)
    return [texts.get(index, "") for index in range(len(clips))]


def _short_texts(speeches: Sequence[Samples]) -> list[str]:
    """Transcribe short clips in one batch. The padding that the decoder needs is encoded only once."""
    from ctranslate2 import StorageView

    whisper, lengths = load_whisper(WHISPER), list(map(len, speeches))
    encoded = np.repeat(_encoded_padding(), len(speeches), axis=0)
    for row, speech in zip(encoded, speeches, strict=True):
        (own,) = np.array(_encode(whisper, speech, ceil(len(speech) / SPEECH_RATE) + 1))
        row[: len(own)] = own
    longest = lengths.index(max(lengths))
    language = _language(whisper, StorageView.from_array(encoded[longest : longest + 1]))
    tokenizer, decoded = _decode(whisper, StorageView.from_array(encoded), language, lengths)
    return [str(tokenizer.decode(tokens)).strip() for tokens in decoded]


@once
def _encoded_padding() -> Samples:
    """Encode a window that is silent after a first sound, which sets the level that counts as silence."""
    sound = np.random.default_rng(0).normal(0, 0.1, SPEECH_RATE // 2).astype(np.float32)
    return np.array(_encode(load_whisper(WHISPER), sound))


@once
def english_text(speech: Samples, model: str = WHISPER, after: str = "") -> str:
    """Transcribe up to 30 s of English speech. That is quicker, as it finds no times and no language.

    Whisper takes `after` for the words that came just before, and leans towards their spellings.
    """
    whisper = load_whisper(model)
    tokenizer, (tokens,) = _decode(whisper, _encode(whisper, speech), "en", [len(speech)], after)
    return str(tokenizer.decode(tokens)).strip()


@once
def _timed_words(speech: Samples, model: str) -> tuple[HeardWord, ...]:
    whisper = load_whisper(model)
    encoded = _encode(whisper, speech)
    tokenizer, (tokens,) = _decode(whisper, encoded, _language(whisper, encoded), [len(speech)])
    if not tokens:
        return ()
    frames = len(speech) // whisper.feature_extractor.hop_length
    words: list[HeardWord] = []
    for piece in whisper.find_alignment(tokenizer, [tokens], encoded, frames)[0]:
        text = piece["word"]
        if words and not text.startswith(" ") and not any(map(str.isalnum, text)):
            # A full stop is aligned with the pause after it, which is no part of the word.
            words[-1] = replace(words[-1], text=words[-1].text + text)
        elif words and not text.startswith(" ") and text[0] in ".,:-'" and words[-1].text[-1].isascii():
            # Whisper parts "$1,200" and "check-in" at the sign.
            words[-1] = replace(words[-1], text=words[-1].text + text, end_s=float(piece["end"]))
        elif text.strip():
            words.append(HeardWord(float(piece["start"]), float(piece["end"]), text.strip()))
    return tuple(words)


def _language(whisper: Any, encoded: Any) -> str:
    if not whisper.model.is_multilingual:
        return "en"
    token, probability = whisper.model.detect_language(encoded)[0][0]
    return str(token.strip("<|>")) if probability >= _SURE_OF_LANGUAGE else "en"


def _encode(whisper: Any, speech: Samples, window_s: int | None = None) -> Any:
    """Encode speech with less padding than Whisper's 30 s, which is far quicker and nearly as good."""
    wanted_s = (len(speech) // (_PADDING_S * SPEECH_RATE) + 2) * _PADDING_S
    length = (window_s or min(max(wanted_s, _SHORTEST_WINDOW_S), _WINDOW_S)) * SPEECH_RATE
    padded = np.pad(amplified(speech[:length]), (0, max(length - len(speech), 0)))
    return whisper.encode(whisper.feature_extractor(padded, padding=0))


def _decode(
    whisper: Any, encoded: Any, language: str, sample_counts: Sequence[int], after: str = ""
) -> tuple[Any, list[list[int]]]:
    from faster_whisper.tokenizer import Tokenizer

    tokenizer = Tokenizer(whisper.hf_tokenizer, whisper.model.is_multilingual, "transcribe", language)
    before = [tokenizer.sot_prev, *tokenizer.encode(f" {after}")] if after else []
    prompt = [*before, *tokenizer.sot_sequence, tokenizer.no_timestamps]
    limits = [min(round(count / SPEECH_RATE * _TOKENS_PER_S) + 12, 224) for count in sample_counts]
    # CTranslate2 generates at most half of `max_length`.
    length = 2 * max(*limits, len(before))
    results = whisper.model.generate(encoded, [prompt] * len(limits), beam_size=1, max_length=length)
    kept = (result.sequences_ids[0][:limit] for result, limit in zip(results, limits, strict=True))
    return tokenizer, [_without_loop([token for token in tokens if token < tokenizer.eot]) for tokens in kept]


def whisper_folder(name: str) -> Path:
    """Return the folder of a Whisper model in CTranslate2's form, which is downloaded and converted once."""
    from socialcue.nets import convert

    return weights(name, _FILES, convert.whisper)


@once
def load_whisper(name: str) -> Any:
    from faster_whisper import WhisperModel
    from scipy.sparse import csr_array

    folder = whisper_folder(name)
    with loading(folder, "a Whisper model"):
        # One thread for each clip, and the clips side by side: a result then depends on no other clip.
        whisper = WhisperModel(str(folder), "cpu", compute_type="int8", cpu_threads=1, num_workers=cores())
    # A dense product wakes BLAS's threads, which then spin through the whole of the network's work.
    whisper.feature_extractor.mel_filters = csr_array(whisper.feature_extractor.mel_filters)
    return whisper


def _first_window(spans: list[tuple[float, float]]) -> tuple[float, float]:
    """Return the longest start of the speech that Whisper can take whole, ending in a pause if it can."""
    start_s = spans[0][0]
    limit_s = start_s + _WINDOW_S - 3 * _MARGIN_S
    return start_s, max((end_s for _, end_s in spans if end_s <= limit_s), default=limit_s)


def _after(spans: list[tuple[float, float]], at_s: float) -> list[tuple[float, float]]:
    return [(max(start_s, at_s), end_s) for start_s, end_s in spans if end_s > at_s]


def _without_loop(tokens: list[int]) -> list[int]:
    """Drop an ending that is all repetition. Greedy decoding can repeat itself until it runs out of room."""
    text = "".join(map(chr, tokens))
    for first in range(1, len(tokens) - _SHORTEST_LOOP + 1):
        if text.find(text[first:]) < first:
            return tokens[:first]
    return tokens
