"""How the generations of Gemini differ, told from a model's name."""

import re
from collections.abc import Mapping

from pydantic import JsonValue
from pydantic.alias_generators import to_snake

_SAMPLING = ("temperature", "top_p", "top_k")


def tokens_per_frame(name: str, params: Mapping[str, JsonValue]) -> int:
    resolution = str(params.get("media_resolution", params.get("mediaResolution"))).lower()
    if _version(name) >= (3, 0):
        return 280 if resolution.endswith("high") else 70
    return 66 if resolution.endswith("low") else 258


def ignored_params(name: str, params: Mapping[str, JsonValue]) -> list[str]:
    """List the sampling parameters that Google accepts and ignores, from 3.6 and 3.5 Flash-Lite on."""
    if _version(name) < (3, 6) and "3.5-flash-lite" not in name:
        return []
    return [key for key, value in params.items() if to_snake(key) in _SAMPLING and value is not None]


def recalls_history(name: str) -> bool:
    """Whether a Live model uses the history that it is given. Gemini 2 ignores it when only sound follows."""
    return _version(name)[0] != 2


def _version(name: str) -> tuple[int, int]:
    if found := re.search(r"gemini-(?:live-)?(\d+)(?:\.(\d+))?(?:-|$)", name):
        return int(found[1]), int(found[2] or 0)
    # An alias moves on to the newest model.
    return (99, 0) if re.search(r"gemini-[a-z-]+-latest$", name) else (0, 0)
