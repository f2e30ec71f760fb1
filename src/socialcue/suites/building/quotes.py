"""Short utterances that a who item can quote, each with a span that surely holds it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from socialcue.recordings.lines import SpokenLine
from socialcue.recordings.spans import Span
from socialcue.recordings.words import (
    is_substantive,
    letter_count,
    phrases,
    plain,
    sentences,
    word_count,
)

_FEWEST_WORDS, _MOST_WORDS = 3, 16
_LONGEST_S = 12.0


@dataclass(frozen=True)
class Quote:
    line: SpokenLine
    text: str
    span: Span

    @cached_property
    def plain(self) -> str:
        return plain(self.text)

    @cached_property
    def letters(self) -> int:
        return letter_count(self.text)


def quotes(line: SpokenLine) -> Iterator[Quote]:
    """A short line whole, then each of its sentences, with room for the doubt in their times."""
    pieces = [piece for sentence in sentences(line.text) for piece in phrases(sentence, _MOST_WORDS)]
    found = {line.text: Span(line.start_s, line.end_s)}
    for piece, (start_s, end_s) in zip(pieces, line.locate(pieces), strict=True):
        first_s, last_s = start_s - line.doubt_s(start_s), end_s + line.doubt_s(end_s)
        found.setdefault(piece.strip(), Span(max(first_s, line.start_s), min(last_s, line.end_s)))
    for text, span in found.items():
        if (
            _FEWEST_WORDS <= word_count(text) <= _MOST_WORDS
            and span.length_s <= _LONGEST_S
            and is_substantive(text)
        ):
            yield Quote(line, text, span)
