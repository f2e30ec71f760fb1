"""A reply that gives an option's words in place of its letter."""

import re
import unicodedata
from collections.abc import Sequence

from socialcue.core.items import LETTERS

_SAME_WORD = {"said": "says", "asked": "asks", "mentioned": "mentions", "a": "", "an": "", "the": ""}
_LABEL = re.compile(r"^\W{0,4}[A-H][.):]\s?")
_LEAD_IN = re.compile(
    r"\b(?:answer|option|choice)(?: is|\W?:)|^(?:based on|according to|in|from|between|at) [^,\n]{1,60},",
    re.I,
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|none|neither|cannot|unable|incorrect|wrong|false|or|if|whether|but|however|options)\b|n['’]t"
)


def option_named(text: str, options: Sequence[str]) -> str | None:
    """The option that is the whole reply, or a whole sentence of one that casts no doubt on it."""
    if whole := _letters_of(text, options):
        return whole[0] if len(whole) == 1 else None
    named, others = set(), []
    for line in _LEAD_IN.sub("\n", text).splitlines():
        pieces = [line] if _letters_of(line, options) else re.split(r"[.!?][\"”*]{0,3}\s", line)
        for piece in pieces:
            letters = _letters_of(piece, options)
            named.update(letters)
            others += [] if letters else [piece.lower()]
    return named.pop() if len(named) == 1 and not _DOUBT.search(" ".join(others)) else None


def contradicts(text: str, letter: str, options: Sequence[str]) -> bool:
    """Whether the reply is one option's letter with another's words."""
    letters = _letters_of(_LABEL.sub("", text), options) if _LABEL.match(text) else []
    return bool(letters) and letter not in letters


def _letters_of(text: str, options: Sequence[str]) -> list[str]:
    words = _plain(text)
    return [
        letter for letter, option in zip(LETTERS, options, strict=False) if words and words == _plain(option)
    ]


def _plain(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return "".join(_SAME_WORD.get(word, word) for word in words)
