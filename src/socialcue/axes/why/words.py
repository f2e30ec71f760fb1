"""Find the words and the quotations in a step, and look them up in cues.yaml and emotions.yaml."""

import re
import unicodedata
from functools import cache
from importlib import resources
from typing import Literal

# An apostrophe inside or after a word opens nothing, and one before a letter closes nothing.
_QUOTATION = re.compile(
    r"""["“„«「]([^"“”„«»「」\n]{1,600})["”“»」]
      | (?<![\w'’])['‘](?=\w)((?:[^'‘’"“”\n]|(?<=\w)['’](?=\w)){1,600})['’](?!\w)""",
    re.VERBOSE,
)
_WORD = re.compile(r"[\u3040-\u30ff\u3400-\u9fff]|[^\W_\u3040-\u30ff\u3400-\u9fff]+")
"""Chinese and Japanese have no spaces, so each of their characters counts as a word."""
_LONGEST_PHRASE = 4

WordList = Literal["cues", "emotions"]


def quotations(text: str) -> list[str]:
    return [found[1] or found[2] for found in _QUOTATION.finditer(text) if plain_words(found[0])]


def without_quoted_words(text: str) -> str:
    """Blot out what a text quotes, except each quotation's last character. The length stays the same."""
    return _QUOTATION.sub(lambda found: found[0][0] + "_" * (len(found[0]) - 3) + found[0][-2:], text)


def plain_words(text: str) -> str:
    """Return a text's words alone, in lower case, with one space between them."""
    return " ".join(_WORD.findall(re.sub("['’‘]", "", unicodedata.normalize("NFKC", text).casefold())))


def kinds_in(text: str, word_list: WordList) -> set[str]:
    """Return the headings under which a text's words are listed. A listed phrase overrules its words."""
    phrases, openers = _load(word_list)
    words, kinds, free_from = plain_words(text).split(), set(), 0
    for first, word in enumerate(words):
        if first >= free_from and word in openers:
            for end in range(min(first + _LONGEST_PHRASE, len(words)), first, -1):
                if found := phrases.get(" ".join(words[first:end])):
                    kinds |= found
                    free_from = end
                    break
    return kinds - {"none"}


@cache
def _load(word_list: WordList) -> tuple[dict[str, set[str]], set[str]]:
    """Return each phrase of a word list with its headings, and the words that open a phrase."""
    import yaml

    text = resources.files(__package__).joinpath(f"{word_list}.yaml").read_text(encoding="utf-8")
    phrases: dict[str, set[str]] = {}
    for kind, entries in yaml.safe_load(text).items():
        for entry in entries.split(","):
            for phrase in _spelt_out(entry.split()):
                phrases.setdefault(phrase, set()).add(kind)
    return phrases, {phrase.split()[0] for phrase in phrases}


def _spelt_out(words: list[str]) -> list[str]:
    """Return every phrase that an entry stands for: a/b is either word, and + adds the regular endings."""
    if not words:
        return [""]
    forms = [form for word in words[0].split("/") for form in _forms(word)]
    return [f"{form} {rest}".strip() for rest in _spelt_out(words[1:]) for form in forms]


def _forms(word: str) -> list[str]:
    """Return a word with its regular endings. Some forms are not English, and so match nothing."""
    if not word.endswith("+"):
        return [word]
    word = word.removesuffix("+")
    stems = (word, word.removesuffix("e"), word + word[-1], word.removesuffix("y") + "i")
    return [
        word,
        f"{word}s",
        *(stem + ending for stem in stems for ending in ("es", "ed", "ing", "ly", "ness")),
    ]
