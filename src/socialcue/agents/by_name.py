"""The demo's meeting assistant, which answers when the local Whisper hears its name, or a follow-up."""

import asyncio
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field
from rapidfuzz.fuzz import ratio

from socialcue.agents.base import Abilities
from socialcue.agents.timers import Listener, TimerAgent
from socialcue.media.sound import Samples
from socialcue.nets.speech import QUICK_WHISPER, english_text, speech_in
from socialcue.routes.params import SilenceParams

_FOLLOW_UP_S = 5.0
"""A follow-up begins within this long of the end of the answer."""
_ALIKE = 90
"""Sounds that are this alike, out of 100, are the name. That allows a slip only in a long one."""
_SOUNDS = {
    r"\b[kg](?=n)|\bw(?=r)|(?<=[aeiou])[hw](?![aeiou])": "",  # Silent letters
    r"(?<=[aeiou])r\b": "",
    r"ph|v": "f",
    r"c(?=[eiy])|z": "s",
    r"\bch(?=[lr])|[cq]": "k",
    r"x": "ks",
    r"(.)\1": r"\1",
}
"""English spellings that sound alike on a phone line, each with the one that stands for it."""
_SET_OFF = re.compile(r"(?:^|(?<=[,.?!] ))[A-Z][a-z]+(?=[,.?!])")
"""A name that calls someone stands alone between punctuation marks."""
_OPENERS = re.compile(
    r"Actually|Also|And|But|Good|Great|Hm+|No|Now|Oh|Okay|Please|Right|So|Sorry|Thanks|Then|U[hm]|Wait|Well"
    r"|Yeah|Yes"
)
"""These words are set off too, and call nobody."""


class ByNameParams(SilenceParams):
    name: Annotated[str, Field(pattern=r"\w")] = "Nova"
    whisper: Annotated[str, Field(min_length=1)] = QUICK_WHISPER


class ByNameAgent(TimerAgent):
    """Listens only for its name, so it also answers talk about it, and talk that follows its reply."""

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        ByNameParams.of(params)
        return super().abilities(params)

    def listener(self, params: Mapping[str, Any]) -> Listener:
        own, was_named = ByNameParams.of(params), False

        async def is_addressed(heard: Samples, after_reply_s: float) -> bool:
            nonlocal was_named
            if not (text := await asyncio.to_thread(_words, heard, own)):
                return False
            if was_named and after_reply_s <= 0:
                return True  # It cut in, and this is the rest of the request.
            # One follow-up only: if each allowed another, it would answer the whole of a meeting.
            is_follow_up = was_named and after_reply_s <= _FOLLOW_UP_S and not calls_someone(text)
            was_named = holds_name(text, own.name)
            return was_named or is_follow_up

        return is_addressed


def _words(heard: Samples, own: ByNameParams) -> str:
    # Whisper is likelier to hear a name that it has just read.
    speech = speech_in(heard)
    return english_text(speech, own.whisper, after=f"Hello, {own.name}.") if len(speech) else ""


def holds_name(text: str, name: str) -> bool:
    """Tell whether some words sound like the name. Whisper may part it, or join its words."""
    words, parts = _spelt_by_sound(text), _spelt_by_sound(name)
    runs = (words[start : start + count] for start in range(len(words)) for count in range(1, len(parts) + 2))
    return any(ratio(_unstressed(run), _unstressed(parts)) >= _ALIKE for run in runs)


def calls_someone(text: str) -> bool:
    return any(not _OPENERS.fullmatch(word) for word in _SET_OFF.findall(text))


def _spelt_by_sound(text: str) -> list[str]:
    text = text.casefold()
    for spelling, sound in _SOUNDS.items():
        text = re.sub(spelling, sound, text)
    return re.findall(r"\w+", re.sub(r"'s\b", "", text))


def _unstressed(words: list[str]) -> str:
    """Join words, and make every vowel but the first alike, since weak vowels are spelt by guess."""
    start, *rest = re.split(r"([aeiouy]+)", "".join(words), maxsplit=1)
    return start + (rest[0] + re.sub(r"[aeiouy]+", "a", rest[1]) if rest else "")
