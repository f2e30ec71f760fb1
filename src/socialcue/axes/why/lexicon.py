"""Look up the words of a step in the project's word lists: cues.yaml and emotions.yaml."""

from functools import cache
from importlib import resources
from typing import Literal

from socialcue.axes.why.quotations import plain_words

WordList = Literal["cues", "emotions"]

_LONGEST_PHRASE = 4


def kinds_in(text: str, word_list: WordList) -> set[str]:
    """The headings under which a text's words are listed. A listed phrase overrules the words in it."""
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
    """Each phrase with its headings, and the words that open a phrase."""
    import yaml

    text = resources.files(__package__).joinpath(f"{word_list}.yaml").read_text(encoding="utf-8")
    phrases: dict[str, set[str]] = {}
    for kind, entries in yaml.safe_load(text).items():
        for entry in entries.split(","):
            for phrase in _spelt_out(entry.split()):
                phrases.setdefault(phrase, set()).add(kind)
    return phrases, {phrase.split()[0] for phrase in phrases}


def _spelt_out(words: list[str]) -> list[str]:
    """Every phrase that an entry stands for: a/b is either word, and + adds the regular endings."""
    if not words:
        return [""]
    forms = [form for word in words[0].split("/") for form in _forms(word)]
    return [f"{form} {rest}".strip() for rest in _spelt_out(words[1:]) for form in forms]


def _forms(word: str) -> list[str]:
    """Some of them are not English, and so match nothing."""
    if not word.endswith("+"):
        return [word]
    word = word.removesuffix("+")
    stems = (word, word.removesuffix("e"), word + word[-1], word.removesuffix("y") + "i")
    return [
        word,
        f"{word}s",
        *(stem + ending for stem in stems for ending in ("es", "ed", "ing", "ly", "ness")),
    ]
