"""Find a phrase in what was heard, however a transcript spells its names and writes its numbers."""

import re
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import lru_cache

from rapidfuzz.distance import Levenshtein

from socialcue.files.values import folded
from socialcue.transcripts.text import tokens

_UNITS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_ORDINALS = (
    "zeroth first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth "
    "fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth"
)
_TENS = "twent thirt fort fift sixt sevent eight ninet"
_NUMBERS = {word: value for words in (_UNITS, _ORDINALS) for value, word in enumerate(words.split())} | {
    stem + ending: 10 * value for value, stem in enumerate(_TENS.split(), 2) for ending in ("y", "ieth")
}
_SCALES = {"hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9}
_MONEY = {"$": ("dollars", "cents"), "€": ("euros", "cents"), "£": ("pounds", "pence")}
_AMOUNT = re.compile(r"([$€£]) ?(\d+)(?:\.(\d\d)\b|(\.\d+))?( (?:thousand|million|billion))?")
_TIME = re.compile(r"\b((?:at|by|from|to|until|for) \d\d?)\.(?=[0-5]\d\b(?! ?(?:%|per)))")
"""Whisper often writes half past three as 3.30."""
_REWRITINGS = {
    r"(?<=\d)\.(?=\d\d ?[ap]\.?m\b)": ":",
    r"(?<=\d)\.(?=\d)": " point ",
    r"(?<=\d)(?:st|nd|rd|th)\b|(?<=\d):00|\bo'? ?clock\b": "",
    r"(?<=\d)(?=[^\W\d])|(?<=[^\W\d])(?=\d)": " ",
    r"%": " percent",
    r"&": " and ",
    r"\bcan(?:'t| not)\b": "cannot",
    r"\bwon't\b": "will not",
    r"n't\b": " not",
    r"'re\b": " are",
    r"'m\b": " am",
    r"'ll\b": " will",
    r"'ve\b": " have",
    r"'s\b": " is",
    r"\bok\b": "okay",
    r"\bmr\b": "mister",
    r"\bdr\b": "doctor",
}
_SPELLINGS = {
    r"(?<=..[^s])s$": "",
    r"ph": "f",
    r"ck|c(?![eiyh])|q": "k",
    r"c(?!h)|z": "s",
    r"(?<=[aeiou])h(?![aeiouy])": "",
    r"(?:ey|ie|y)$": "i",
    r"(\D)\1": r"\1",
}
"""Ways to write the same sound, and a plural, which a phone line often loses."""
_SLIGHT = {"a", "an", "the", "and", "um", "uh", "er"}
_SHORTEST_MISHEARD = 6
"""In a shorter word, one wrong letter too often makes another word."""
_MOST_JOINED = 24


def holds(heard: str, phrase: str) -> bool:
    """Tell whether the phrase was said. Its numbers must be exact, and no word may come between its words.

    >>> holds("That's $1,240.50, Mr Karter.", "one thousand two hundred and forty dollars")
    True
    >>> holds("That's $1,240.50, Mr Karter.", "Carter"), holds("It isn't approved.", "is approved")
    (True, False)
    """
    # An amount is said with its currency in the middle, and a phrase may give only its figure.
    plain = _plain(heard)
    readings = {_AMOUNT.sub(_as_spoken, plain), plain, _TIME.sub(r"\1:", plain)}
    wanted = _words(_AMOUNT.sub(_as_spoken, _plain(phrase)))
    return any(_is_among(_words(reading), wanted) for reading in readings)


def completing(sentences: Sequence[str], phrases: Sequence[str]) -> int | None:
    """Return the index of the sentence by the end of which all the phrases have been said, if they are.

    >>> completing(["One moment.", "It is 40 dollars.", "Anything else?"], ["forty", "dollars"])
    1
    """

    def is_complete(last: int) -> bool:
        return all(holds(" ".join(sentences[: last + 1]), phrase) for phrase in phrases)

    index = bisect_left(range(len(sentences)), True, key=is_complete)
    return index if index < len(sentences) else None


def _is_among(said: Sequence[str], wanted: Sequence[str]) -> bool:
    if weighty := [word for word in wanted if word not in _SLIGHT]:
        said, wanted = [word for word in said if word not in _SLIGHT], weighty
    return bool(wanted) and any(_follows(said, first, wanted) for first in range(len(said)))


def _plain(text: str) -> str:
    return re.sub(r"(?<=\d),(?=\d{3}\b)", "", folded(text).replace("’", "'"))


def _words(text: str) -> list[str]:
    for pattern, replacement in _REWRITINGS.items():
        text = re.sub(pattern, replacement, text)
    return list(_with_digits(tokens(text)))


def _as_spoken(amount: re.Match[str]) -> str:
    sign, whole, cents, fraction, scale = amount.groups("")
    unit, part = _MONEY[sign]
    change = f"{int(cents)} {part}" if cents.strip("0") else ""
    return f" {whole}{fraction}{scale} {unit} {change} "


def _with_digits(words: Sequence[str]) -> Iterator[str]:
    """Write each number in digits. "Four seven" is two numbers, and "forty seven" is one."""
    total = group = room = 0
    is_open = False
    for word, following in zip(words, [*words[1:], ""], strict=False):
        if word == "oh" and (is_open or following in _NUMBERS):
            word = "zero"
        elif word == "a" and following in _SCALES:
            word = "one"
        value = (
            int(word) if word.isdecimal() and following in _SCALES and len(word) < 4 else _NUMBERS.get(word)
        )
        if is_open and word in _SCALES:
            room = _SCALES[word]
            total, group = (total, group * room) if room == 100 else (total + group * room, 0)
        elif is_open and value and value < room:
            group, room = group + value, 10 * (value >= 20)
        elif not (is_open and word == "and" and room >= 100):
            yield from [str(total + group)] * is_open
            total, group, is_open = 0, value or 0, value is not None
            room = 10 * (group >= 20)
            yield from [word] * (not is_open)
    yield from [str(total + group)] * is_open


def _follows(said: Sequence[str], first: int, wanted: Sequence[str]) -> bool:
    """Tell whether the wanted words stand at this place. Either side may part what the other joins."""
    place, index = first, 0
    while index < len(wanted):
        if place < len(said) and _sound_alike(said[place], wanted[index]):
            place, index = place + 1, index + 1
            continue
        heard, meant, last = "", "", place + _MOST_JOINED
        while not heard or heard != meant:
            if len(heard) <= len(meant) and place < min(len(said), last):
                heard, place = heard + said[place], place + 1
            elif len(heard) > len(meant) and index < len(wanted):
                meant, index = meant + wanted[index], index + 1
            else:
                return False
            if not (heard.startswith(meant) or meant.startswith(heard)):
                return False
    return True


def _sound_alike(one: str, other: str) -> bool:
    if one == other or one.isdecimal() or other.isdecimal() or abs(len(one) - len(other)) > 2:
        return one == other
    may_differ = min(len(one), len(other)) >= _SHORTEST_MISHEARD
    one, other = _respelt(one), _respelt(other)
    return one[0] == other[0] and Levenshtein.distance(one, other) <= may_differ


@lru_cache(4096)
def _respelt(word: str) -> str:
    for pattern, replacement in _SPELLINGS.items():
        word = re.sub(pattern, replacement, word)
    return word
