"""The user's parameters: the few that a route reads itself, and the rest, which go to the service."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Any, Literal, Self

from pydantic import ConfigDict, Field, JsonValue, ValidationError, model_validator

from socialcue.core.errors import InputError, listing
from socialcue.core.record import Record, explain


class OwnParams(Record):
    """The parameters that a route reads itself. Others pass, since the models of a run share them all."""

    model_config = ConfigDict(extra="ignore")

    @classmethod
    def of(cls, params: Mapping[str, JsonValue]) -> Self:
        try:
            return cls.model_validate({name: value for name, value in params.items() if value is not None})
        except ValidationError as error:
            raise InputError(listing("Some --param values are wrong:", explain(error, cls))) from None


class ClipParams(OwnParams):
    """How a clip is put to a route."""

    max_frames: Annotated[int, Field(ge=2)] | None = None
    sampled_fps: Annotated[float, Field(gt=0)] | None = None
    """The rate at which Gemini is to sample a video; by default, the clip's own."""
    context_tokens: Annotated[int, Field(ge=4096)] = 32_768
    """Of a Qwen-Omni model, into which its clips are fitted."""
    sound_apart: bool = False
    """Send the sound beside the video, to a server that would not take it from the video."""
    image_detail: Literal["low", "high", "auto"] = "low"


class SilenceParams(OwnParams):
    """The parameters of a built-in model or agent that goes by a silence timer."""

    silence_s: Annotated[float, Field(ge=0)] = 0.5
    """The silence after which the model speaks, whatever was said."""

    @model_validator(mode="before")
    @classmethod
    def _has_no_near_miss(cls, params: dict[str, object]) -> dict[str, object]:
        own = set(cls.model_fields) - {"max_tokens"}  # Services have many true spellings of that one.
        nearest = {name: get_close_matches(name.lower(), own, cutoff=0.8) for name in params.keys() - own}
        if misses := [f"{name}: did you mean {close[0]!r}?" for name, close in nearest.items() if close]:
            raise ValueError(" ".join(misses))
        return params


def for_service(
    params: Mapping[str, JsonValue], names: Mapping[str, str] = {}, defaults: Mapping[str, Any] = {}
) -> dict[str, Any]:
    """Give the parameters under the service's own names, laid over the route's defaults."""
    own = ClipParams.model_fields
    given = {names.get(name, name): value for name, value in params.items() if name not in own}
    return _merged(defaults, given)


def _merged(defaults: Mapping[str, Any], given: Mapping[str, Any]) -> dict[str, Any]:
    """Merge nested settings, so that adding one does not drop the sound switch beside it."""
    merged = {**defaults, **given}
    for name, value in given.items():
        if isinstance(value, dict) and isinstance(defaults.get(name), dict):
            merged[name] = _merged(defaults[name], value)
    return {name: value for name, value in merged.items() if value is not None}
