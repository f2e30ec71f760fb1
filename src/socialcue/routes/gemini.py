"""What Gemini's two routes share: how its generations differ, its addresses, and its token counts."""

import re
from collections.abc import Mapping
from typing import Any

from pydantic import JsonValue
from pydantic.alias_generators import to_snake

from socialcue.core.responses import Usage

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
    """Tell whether a Live model uses the history it is given. Gemini 2 does not when only sound follows."""
    return _version(name)[0] != 2


def split_version(url: str, usual: str) -> tuple[str, str]:
    """Split a URL into its base and the API version at its end, if it names one."""
    base, *versions = re.split(r"/(v1\w*)$", url)
    return base.rstrip("/"), versions[0] if versions else usual


def model_path(name: str) -> str:
    return name if name.startswith(("models/", "tunedModels/")) else f"models/{name}"


def read_usage(counts: dict[str, Any]) -> Usage:
    """Read Gemini's token counts. It leaves out a 0, and its Live API says "response" for "candidates"."""
    output = "response" if "responseTokenCount" in counts else "candidates"

    def audio_tokens(side: str) -> Any:
        parts = counts.get(f"{side}TokensDetails") or ()
        return next((part.get("tokenCount") for part in parts if part.get("modality") == "AUDIO"), None)

    return Usage(
        input_tokens=counts["promptTokenCount"],
        output_tokens=counts.get(f"{output}TokenCount", 0) + counts.get("thoughtsTokenCount", 0),
        cached_tokens=counts.get("cachedContentTokenCount", 0),
        audio_tokens=audio_tokens("prompt"),
        cached_audio_tokens=audio_tokens("cache"),
        output_audio_tokens=audio_tokens(output),
    )


def _version(name: str) -> tuple[int, int]:
    if found := re.search(r"gemini-(?:live-)?(\d+)(?:\.(\d+))?(?:-|$)", name):
        return int(found[1]), int(found[2] or 0)
    # An alias moves on to the newest model.
    return (99, 0) if re.search(r"gemini-[a-z-]+-latest$", name) else (0, 0)
