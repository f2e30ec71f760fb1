"""Find the words that were said in a transcript's text, apart from the markup around them."""

import html
import re
import unicodedata
from collections.abc import Iterable

from socialcue.files.values import folded

# Thai, Lao, kana, Chinese characters and their punctuation: scripts that put no space between words.
UNSPACED = "\u0e00-\u0eff\u3001-\u30ff\u3400-\u9fff\uff01-\uff9f"

CROSSTALK = "[crosstalk]"
"""The text of a cue in which someone speaks, and whose words are lost under another's."""

SOUNDS = (
    "laugh|chuckl|giggl|sigh|cough|gasp|groan|sob|cries|crying|music|applau|cheer|noise|silence|pause"
    "|inaudible|indistinct|unintelligible|crosstalk|clears throat|笑"
)
_TAG = re.compile(r"</?[^\W\d][^<>]{0,200}>|<[\d:.]+>|[\u200b\u200e\u200f\ufeff\ud800-\udfff]")
_ENTITY = re.compile(r"&#?\w{2,8};")
_SELF_CONTAINED = re.compile(
    r"<[^<>]{1,200}/>|<br>|\[[^\[\]]{0,200}\]|\{[^{}]{0,200}\}|【[^【】]{0,200}】|♪[^♪]{0,200}♪|[♪♫]"
    rf"|[(（*](?:\w+ ){{0,2}}(?:{SOUNDS})\w*(?: \w+)?[)）*]|^\s*[(（][^()（）]*[)）]\s*$",
    re.IGNORECASE,
)
_REMOVED = re.compile(r" ?\0[ \0]*([.,;?!]?)")
_SIGN = re.compile(r"[^\w\s]|_")
_TOKEN = re.compile(rf"[{UNSPACED}]|[^\s{UNSPACED}]+")
_SEAM = re.compile(rf"(?<=[{UNSPACED}])\n(?=[{UNSPACED}])")
_SENTENCE_END = re.compile(r"[.?!…。？！।؟][\"'”’»」』)]*$")


def spoken_text(text: str) -> str:
    """Return the text as one line, without tags or notes such as [music], or "" if no word is left."""
    line = " ".join(join_text(unescape(text).split("\n")).split())
    # A mark stands where a note was, so that the punctuation after it can close up.
    marked = _TAG.sub("", _SELF_CONTAINED.sub("\0", line))
    spoken = " ".join(_REMOVED.sub(lambda gap: gap[1] or " ", marked).split())
    return spoken if any(map(str.isalnum, spoken)) else ""


def unescape(text: str) -> str:
    """Replace whole HTML entities only: in "Q&notes", html.unescape alone would find &not."""
    return _ENTITY.sub(lambda entity: html.unescape(entity[0]), text)


def join_text(parts: Iterable[str]) -> str:
    """Join with spaces, except inside a script that has none."""
    return _SEAM.sub("", "\n".join(filter(None, map(str.strip, parts)))).replace("\n", " ")


def tokens(text: str) -> list[str]:
    """Split text into words in lower case, or into single characters where a script has no spaces."""
    # To a pattern, the vowel marks of Hindi or Thai are no more letters than a comma is.
    bare = _SIGN.sub(lambda sign: sign[0] if unicodedata.category(sign[0])[0] == "M" else " ", folded(text))
    return _TOKEN.findall(bare)


def ends_sentence(text: str) -> bool:
    return bool(_SENTENCE_END.search(text[-10:]))
