"""Read a model's reply, or find that it chose nothing. A reply is never guessed at."""

import json
import re
from collections.abc import Sequence
from typing import Any, Literal

from socialcue.core.calls import Reply
from socialcue.core.items import LETTERS

_OBJECT_START = re.compile(r'\{\s*"')


def answer_text(reply: Reply, prompt: str = "") -> str:
    """The reply without its thinking, an echo of the prompt, or end tokens."""
    text = re.sub(r"<think>.*?(</think>|$)", "", reply.text, flags=re.DOTALL)
    return (text.rpartition(prompt)[2] if prompt else text).strip()


def read_choice(reply: Reply, options: Sequence[str], prompt: str = "") -> str | None:
    found = re.fullmatch(r"\W*([A-H])(?:[.):].*|\W*)", answer_text(reply, prompt), re.DOTALL)
    return found[1] if found and found[1] in LETTERS[: len(options)] else None


def read_yes_no(reply: Reply, prompt: str = "") -> Literal["yes", "no"] | None:
    word = answer_text(reply, prompt).strip(".").lower()
    letter = {"yes": "A", "no": "B"}.get(word) or read_choice(reply, ("Yes", "No"), prompt)
    return None if letter is None else "yes" if letter == "A" else "no"


def read_utterance(reply: Reply, prompt: str = "") -> str:
    """What the model would say aloud. Empty if it said nothing."""
    return "" if reply.finish in ("refused", "blocked") else answer_text(reply, prompt)


def json_objects(text: str) -> list[dict[str, Any]]:
    """The outermost JSON objects in a text, whatever prose or code fences stand around them."""
    decoder, found, position = json.JSONDecoder(strict=False), [], 0
    while opening := _OBJECT_START.search(text, position):
        try:
            value, position = decoder.raw_decode(text, opening.start())
            found.append(value)
        except (ValueError, RecursionError):
            position = opening.end()
    return found
