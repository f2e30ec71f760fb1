"""Parse numbers, times and yes or no as people type them, or raise a ValueError that is fit to show."""

import math
import re
import unicodedata

_GROUPED = re.compile(r"[+-]?\d{1,3}(?:(?P<mark>[,.])\d{3}(?:(?P=mark)\d{3})*(?!(?P=mark))[,.]\d+)")
_SPACED_THOUSANDS = re.compile(r"(?<=\d)[ '’](?=\d{3}(?!\d))")
_NUMBER = re.compile(r"[+-]?(?:\d+\.?\d*|\.\d+)(?:e[+-]?\d+)?")
_CLOCK = re.compile(r"(?:(?P<h>\d{1,4}):)?(?P<m>\d{1,4}):(?P<s>\d{1,2}(?:[.,]\d+)?)")
_UNITS = re.compile(
    r"(?:(?P<h>[\d.,]+) ?h ?)?(?:(?P<m>[\d.,]+) ?m(?:in)? ?)?"
    r"(?:(?P<s>[\d.,]+) ?s(?:ec(?:ond)?s?)? ?)?(?:(?P<ms>[\d.,]+) ?ms)?"
)
_UNIT_S = {"h": 3600, "m": 60, "s": 1, "ms": 0.001}
# Spreadsheets write their TRUE and FALSE in the user's language.
_YES = {"yes", "y", "true", "t", "1", "1.0", "ja", "wahr", "oui", "vrai", "sí", "si", "verdadero", "是"}
_NO = {"no", "n", "false", "f", "0", "0.0", "nein", "falsch", "non", "faux", "falso", "否"}


def parse_number(text: str) -> float:
    """Read 83.5, 83,5 or 1,234.5. A comma on its own is a decimal comma."""
    digits = _SPACED_THOUSANDS.sub("", folded(text))
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped["mark"], "")
    digits = digits.replace(",", ".")
    if not _NUMBER.fullmatch(digits) or not math.isfinite(float(digits)):
        raise ValueError(f"{text!r:.40} is not a number. Write it like 83.5.")
    return float(digits)


def parse_seconds(text: str) -> float:
    """Read 83.5, 83,5, 1:23.5, 00:01:23,500 or 1m 23.5s."""
    plain = folded(text)
    try:
        if match := _CLOCK.fullmatch(plain) or _UNITS.fullmatch(plain or "?"):
            parts = {unit: parse_number(part) for unit, part in match.groupdict().items() if part}
            if ":" in plain and (parts["s"] > 60 or ("h" in parts and parts["m"] >= 60)):
                raise ValueError
            # Rounding makes 1:23.461 the very float that 83.461 is.
            return round(sum(part * _UNIT_S[unit] for unit, part in parts.items()), 9)
        seconds = parse_number(plain)
    except ValueError:
        raise ValueError(f"{text!r:.40} is not a time. Write it like 83.5, 1:23.5 or 00:01:23,500.") from None
    if seconds < 0:
        raise ValueError(f"{text!r:.40} is negative. Times count from the start of the recording.")
    return abs(seconds)


def parse_bool(text: str) -> bool:
    word = folded(text)
    if word not in _YES | _NO:
        raise ValueError(f"{text!r:.40} is neither yes nor no. Write yes or no.")
    return word in _YES


def folded(text: str) -> str:
    """Return text in one form for comparing, whatever its capitals, spaces and Unicode variants."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("−", "-").casefold().split())


def bare_words(text: str) -> str:
    """Drop a text's case and its punctuation, but for apostrophes."""
    text = text.replace("’", "'").lower()
    kept = (" " if unicodedata.category(char)[0] == "P" and char != "'" else char for char in text)
    return " ".join("".join(kept).split())
