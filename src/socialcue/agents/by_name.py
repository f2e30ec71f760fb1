"""The demo's meeting assistant, which answers whenever the local Whisper hears its name."""

import asyncio
import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field
from rapidfuzz.fuzz import ratio

from socialcue.agents.base import Abilities
from socialcue.agents.timers import TimerAgent
from socialcue.media.sound import Samples
from socialcue.nets.speech import QUICK_WHISPER, heard_texts
from socialcue.routes.params import SilenceParams

_ALIKE = 80
"""Whisper spells names by ear, so words that are this alike, out of 100, are the name."""
_WEAK_ENDING = re.compile(r"[aeu][rh]\b")
"""These endings sound like an a."""


class ByNameParams(SilenceParams):
    name: Annotated[str, Field(pattern=r"\w")] = "Nova"
    whisper: Annotated[str, Field(min_length=1)] = QUICK_WHISPER


class ByNameAgent(TimerAgent):
    """It understands nothing else, so it misses a follow-up, and answers those who only talk about it."""

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        ByNameParams.of(params)
        return super().abilities(params)

    async def is_addressed(self, heard: Samples, params: Mapping[str, Any]) -> bool:
        own = ByNameParams.of(params)
        (text,) = await asyncio.to_thread(heard_texts, [heard], own.whisper)
        return holds_name(text, own.name)


def holds_name(text: str, name: str) -> bool:
    words, wanted = (re.findall(r"\w+", _WEAK_ENDING.sub("a", each.casefold())) for each in (text, name))
    runs = ("".join(words[start : start + len(wanted)]) for start in range(len(words)))
    return any(run[0] == wanted[0][0] and ratio(run, "".join(wanted)) >= _ALIKE for run in runs)
