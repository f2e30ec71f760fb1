"""Learn the words of a call from its sound, and put timed words into sentences."""

import asyncio
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

import numpy as np
from scipy.signal import resample_poly

from socialcue.calls.answer import PHRASE_S
from socialcue.core.calls import Sentence
from socialcue.core.timeline import Span
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.nets.speech import transcribe
from socialcue.transcripts.text import ends_sentence, join_text

Heard = TypeVar("Heard")

_WORD_S = 0.3
"""Whisper starts a word in the pause before it, so a word is timed from this far before its end."""


class Transcriber:
    """Transcribes for the calls of one agent. It takes one sound at a time, since calls are being timed."""

    def __init__(self, rate: int, turn: asyncio.Lock) -> None:
        self._rate, self._turn = rate, turn

    async def heard(self, samples: Samples, recognise: Callable[[Samples], Heard]) -> Heard:
        def work() -> Heard:
            return recognise(resample_poly(samples, SPEECH_RATE, self._rate).astype(np.float32))

        async with self._turn:
            return await asyncio.to_thread(work)

    async def sentences(
        self, sound: Callable[[float, float], Samples], stretches: Sequence[Span]
    ) -> list[Sentence]:
        """Transcribe these stretches of a sound, each alone, so that no word can be timed in another."""
        found = []
        for from_s, to_s in stretches:
            found += sentences_of(
                Sentence(from_s + max(word.start_s, word.end_s - _WORD_S), f"{word.text} ")
                for word in await self.heard(sound(from_s, to_s), transcribe)
            )
        return found


def sentences_of(pieces: Iterable[Sentence]) -> list[Sentence]:
    """Join timed pieces of text, which bring their own spaces. A pause ends a sentence too.

    >>> pieces = [(1, "One mo"), (1, "ment"), (5, "It is 4."), (5.1, "5. "), (5.2, "Bye.")]
    >>> [each.text for each in sentences_of(Sentence(*piece) for piece in pieces)]
    ['One moment', 'It is 4.5.', 'Bye.']
    """
    groups: list[list[Sentence]] = []
    for last, piece in pairwise([Sentence(-PHRASE_S, ""), *pieces]):
        is_parted = last.text[-1:].isspace() or piece.text[:1].isspace() or piece.text[:1].isupper()
        if (
            not groups
            or piece.at_s - last.at_s >= PHRASE_S
            or (is_parted and ends_sentence(last.text.rstrip()))
        ):
            groups.append([])
        groups[-1].append(piece)
    texts = ((group[0].at_s, "".join(piece.text for piece in group).strip()) for group in groups)
    return [Sentence(round(at_s, 3), text) for at_s, text in texts if text]


def text_of(sentences: Iterable[Sentence]) -> str:
    return join_text(sentence.text for sentence in sentences)
