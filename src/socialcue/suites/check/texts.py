"""Audits of one item's words: options that repeat, and answers that the model would be shown."""

import re
from collections import defaultdict
from collections.abc import Iterator

from socialcue.core.items import LETTERS, Item, WhenItem, WhoItem, WhyItem
from socialcue.suites.check.findings import Finding
from socialcue.transcripts.speech import tokens

_TELLING_WORDS = 4
"""Fewer words than this recur by chance."""


def audit_texts(item: Item) -> Iterator[Finding]:
    if isinstance(item, WhenItem):
        yield from _leaked_reply(item)
    else:
        yield from _duplicate_options(item)
        yield from _leaked_answer(item)


def _duplicate_options(item: WhoItem | WhyItem) -> Iterator[Finding]:
    letters = defaultdict(list)
    for letter, option in zip(LETTERS, item.options, strict=False):
        letters[_words(option) or option].append(letter)
    for same in letters.values():
        if len(same) > 1:
            harm = ", so a right choice can be marked wrong" if item.answer in same else ""
            message = f"duplicate options: {' and '.join(same)} say the same{harm}."
            yield Finding.warning("duplicate options", message, item.id)


def _leaked_reply(item: WhenItem) -> Iterator[Finding]:
    """The target is the only text of a when item that a model is shown."""
    reference = item.reference or ""
    is_one_word = len(tokens(reference)) < 2
    shown = (
        re.split(r"[\"“‘:]|\s'|\bsa(?:ys?|id)\b", item.target, maxsplit=1)[1:]
        if is_one_word
        else [item.target]
    )
    if any(_holds(text, reference, 1) for text in shown):
        message = "the reference appears in the target, which the model is shown. Name the target by sight."
        yield Finding.error("leaked reference", message, item.id)
    if item.has_reply and _holds(item.context or "", reference):
        message = "the reference appears in the context, so the clip may hold it too. Check at_s."
        yield Finding.warning("reference said before", message, item.id)


def _leaked_answer(item: WhoItem | WhyItem) -> Iterator[Finding]:
    quoted = [
        letter for letter, text in zip(LETTERS, item.options, strict=False) if _holds(item.question, text)
    ]
    if quoted == [item.answer]:
        message = f"the question holds the words of its answer, {item.answer}, and of no other option."
        yield Finding.warning("answer in the question", message, item.id)
    if isinstance(item, WhyItem) and any(_holds(item.question, step.text) for step in item.trace or ()):
        message = "a step of the reference trace appears in the question, which the model is shown."
        yield Finding.error("leaked reference", message, item.id)


def _holds(text: str, part: str, fewest_words: int = _TELLING_WORDS) -> bool:
    words = _words(part)
    return len(words.split()) >= fewest_words and f" {words} " in f" {_words(text)} "


def _words(text: str) -> str:
    return " ".join(tokens(text))
