"""Name people by their place in a picture, such as "top left", and find the person whom a place means."""

import re
from collections.abc import Mapping, Sequence
from statistics import fmean

Point = tuple[float, float]
"""A share of the picture's width from the left, and of its height from the top."""

_COLUMNS, _ROWS = ("left", "middle", "right"), ("top", "middle", "bottom")
_ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_MIDDLE = (0.4, 0.6)
_SYNONYMS = {"upper": "top", "lower": "bottom", "centre": "middle", "center": "middle"}
_FILLERS = {"the", "person", "at", "on", "in", "of", "row", "corner", "side", "hand", "picture", "screen"}
_WORD = "|".join([*_COLUMNS, *_ROWS, *_SYNONYMS])
_NTH = rf"(?:{'|'.join(_ORDINALS)}|\d+th)"
_COUNTED = re.compile(rf"\b(?:{_NTH} from the left(?: in the \w+ row)?|(?:{_WORD}) in the {_NTH} row)")
_IN_TEXT = re.compile(rf"\b(?:at|on|in) the ((?:{_WORD})(?:[ -](?:{_WORD}))?)\b", re.IGNORECASE)


def place_names(centres: Sequence[Point], row_gap: float) -> list[str]:
    """Give each centre a name of its own. Centres whose heights differ by under `row_gap` share a row.

    >>> place_names([(0.25, 0.3), (0.75, 0.3), (0.5, 0.8)], 0.2)
    ['top left', 'top right', 'bottom middle']
    """
    rows: list[list[int]] = []
    for index in sorted(range(len(centres)), key=lambda index: centres[index][1]):
        if not rows or centres[index][1] - centres[rows[-1][-1]][1] >= row_gap:
            rows.append([])
        rows[-1].append(index)
    row_words = _words([fmean(centres[index][1] for index in row) for row in rows], _ROWS, "{}")
    names = {}
    for row, row_word in zip(rows, row_words, strict=True):
        row.sort(key=lambda index: centres[index][0])
        column_words = _words([centres[index][0] for index in row], _COLUMNS, "{} from the left")
        for index, column in zip(row, column_words, strict=True):
            if len(rows) == 1 or row_word == column:
                names[index] = column
            elif row_word in _ROWS and column in _COLUMNS:
                names[index] = f"{row_word} {column}"
            else:
                names[index] = f"{column} in the {row_word} row"
    return [names[index] for index in range(len(centres))]


def person_at(place: str) -> str:
    """Describe a person by their place, as an item does."""
    if "from the left" in place:
        return f"the person {place}"
    return f"the person {'in' if place.startswith('middle') else 'at'} the {place}"


def read_place(text: str) -> str | None:
    """Return a place as a user typed it in its usual spelling, or None if it is no place."""
    words = [_SYNONYMS.get(word, word) for word in re.findall(r"[^\W_]+", text.casefold())]
    if counted := _COUNTED.search(" ".join(words)):
        return counted[0]
    said = {*words} - _FILLERS
    row, column = ([word for word in (kind[0], kind[2]) if word in said] for kind in (_ROWS, _COLUMNS))
    if not said or said - {*_ROWS, *_COLUMNS} or row[1:] or column[1:] or len(said) > 2:
        return None
    middle = ["middle"] * ("middle" in said)
    return " ".join([*(row or middle), *(column or middle * bool(row))])


def place_in(description: str) -> str | None:
    """Return the place by which a description names someone, as "the man on the left" does."""
    if counted := _COUNTED.search(description):
        return counted[0]
    found = _IN_TEXT.search(description)
    return read_place(found[1]) if found else None


def meant_by(place: str, centres: Mapping[str, Point]) -> str | None:
    """Return the name of the one centre that a place can mean: "left" is "top left" if none is below."""
    if place in centres:
        return place
    fits = [name for name, centre in centres.items() if _fits(place.split(), centre)]
    return fits[0] if len(fits) == 1 else None


def _fits(words: Sequence[str], centre: Point) -> bool:
    x, y = centre
    is_of_height = len(words) > 1 and words[0] == "middle"
    tests = {
        "left": x < _MIDDLE[0],
        "right": x > _MIDDLE[1],
        "top": y < 0.5,
        "bottom": y > 0.5,
        "middle": _MIDDLE[0] <= (y if is_of_height else x) <= _MIDDLE[1],
    }
    return all(tests.get(word, False) for word in words)


def _words(positions: Sequence[float], thirds: Sequence[str], counted: str) -> list[str]:
    """Name ordered positions, if possible by their third of the picture, which no missed face changes."""
    words = [thirds[(position >= _MIDDLE[0]) + (position > _MIDDLE[1])] for position in positions]
    if len({*words}) == len(words):
        return words
    if len(words) <= len(thirds):
        return list(thirds[:: 2 if len(words) == 2 else 1])
    return [counted.format(_ORDINALS[n] if n < len(_ORDINALS) else f"{n + 1}th") for n in range(len(words))]
