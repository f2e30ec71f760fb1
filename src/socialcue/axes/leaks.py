"""Audit an item's words for options that repeat, and for answers that the model would be shown."""

from collections import defaultdict
from collections.abc import Iterator

from socialcue.core.audit import Finding
from socialcue.core.items import LETTERS, ChoiceItem

_TELLING_WORDS = 4
"""Fewer words than this recur by chance."""


def audit_options(item: ChoiceItem) -> Iterator[Finding]:
    letters = defaultdict(list)
    for letter, option in zip(LETTERS, item.options, strict=False):
        letters[_words(option) or option].append(letter)
    for same in letters.values():
        if len(same) > 1:
            harm = ", so a right choice can be marked wrong" if item.answer in same else ""
            message = f"duplicate options: {' and '.join(same)} say the same{harm}."
            yield Finding.warning("duplicate options", message, item.id)
    quoted = [
        letter for letter, text in zip(LETTERS, item.options, strict=False) if holds(item.question, text)
    ]
    if quoted == [item.answer]:
        message = f"the question holds the words of its answer, {item.answer}, and of no other option."
        yield Finding.warning("answer in the question", message, item.id)


def holds(text: str, part: str, fewest_words: int = _TELLING_WORDS) -> bool:
    """Tell whether a text has all the words of `part` in a row, and they are too many to be chance."""
    words = _words(part)
    return len(words.split()) >= fewest_words and f" {words} " in f" {_words(text)} "


def _words(text: str) -> str:
    from socialcue.transcripts.text import tokens

    return " ".join(tokens(text))
