"""Guess what a caller meant by speaking over the agent, or by the last words of a call."""

import re
from typing import Literal

from socialcue.core.timeline import TurnRules

Kind = Literal["interruption", "backchannel", "noise"]

_SOUND_NOTE = re.compile(r"\[[^\]]*\]|\([^)]*\)")
_UNKNOWN_WORD = re.compile(r"<[^>]*>|[\[(](?:unintelligible|inaudible|crosstalk)[^\])]*[\])]")
BACKCHANNEL_WORD = re.compile(
    r"m+|m*h+m+|[au]+h+|u+m+|o+h+|huh|aha|uhhuh|y(es|eah|ep|up|a)|ok|o?kay|right|alright|sure|exactly|true"
    r"|good|great|cool|nice|fine|perfect|wow|gosh|really|thanks|gotcha|certainly|absolutely|definitely"
    r"|totally|indeed|interesting|ja|genau|stimmt|oui|ouais|daccord|voilà|s[ií]m?|vale|claro|ajá|certo"
    r"|да|угу|ага|네|예|응|हाँ|जी|अच्छा|نعم"
)
"""This and the phrases match text in lower case, and without apostrophes."""
BACKCHANNEL_PHRASE = re.compile(
    r"\b(i see|i know|got it|all right|thank you|thats (right|true|it)|of course|makes sense|sounds good"
    r"|fair enough|go on|no way|my god|ach so|alles klar|tout à fait|bien sûr|muy bien)\b"
    r"|なるほど|そうです[ねか]?|そうなん[だで]す?[ねか]?|はい|ええ|うん|へえ"
    r"|好的|是的|没错|明白了?|知道了|[嗯哦噢对對]|ครับ|ค่ะ|ใช่"
)
_FAREWELL = re.compile(
    r"\b(?:(?:good)?bye|thanks|thank you|you too|take care|have a \w+ (?:day|night|one))\b"
)


def guess_kind(speech_s: float, text: str, rules: TurnRules) -> Kind:
    """Guess an overlap's kind from its words in Latin letters, or without any from its seconds of speech.

    >>> guess_kind(0.4, "", TurnRules()), guess_kind(0.4, "no, wait", TurnRules())
    ('backchannel', 'interruption')
    """
    text = _UNKNOWN_WORD.sub(" ", re.sub("['’]", "", text.casefold()))
    spoken = _SOUND_NOTE.sub(" ", text)
    if re.search(r"[a-z0-9]", spoken):
        words = re.findall(r"\w+", BACKCHANNEL_PHRASE.sub(" ", spoken))
        return "backchannel" if all(map(BACKCHANNEL_WORD.fullmatch, words)) else "interruption"
    if spoken != text and not re.search(r"\w", spoken):
        return "noise"
    return "backchannel" if speech_s < rules.interruption_s else "interruption"


def says_goodbye(text: str) -> bool:
    """Return whether the last few words take leave, in English."""
    return bool(_FAREWELL.search(" ".join(text.casefold().split()[-6:]))) and not text.endswith("?")
