"""What `--param` can change in the models that are built in."""

from collections.abc import Mapping
from difflib import get_close_matches
from typing import Annotated, Self

from pydantic import Field, JsonValue, ValidationError

from socialcue.core.errors import InputError, listing
from socialcue.core.record import Record, explain
from socialcue.nets.language import LANGUAGE_MODEL
from socialcue.nets.speech import QUICK_WHISPER, WHISPER

_Name = Annotated[str, Field(min_length=1)]


class SilenceParams(Record):
    silence_s: Annotated[float, Field(ge=0)] = 0.5
    """The silence after which the model speaks, whatever was said."""

    @classmethod
    def of(cls, params: Mapping[str, JsonValue]) -> Self:
        """Other names pass, since the models of one run share their parameters. Near misses do not."""
        own = set(cls.model_fields) - {"max_tokens"}  # Services have many true spellings of that one.
        problems = [
            f"{name}: did you mean {close[0]!r}?"
            for name in params
            if name not in own and (close := get_close_matches(name.lower(), own, n=1, cutoff=0.8))
        ]
        given = {name: params[name] for name in cls.model_fields if params.get(name) is not None}
        try:
            if not problems:
                return cls.model_validate(given)
        except ValidationError as error:
            problems = explain(error, cls)
        raise InputError(listing("Some --param values are wrong:", problems))


class LocalParams(SilenceParams):
    silence_s: Annotated[float, Field(ge=0)] = 1.2
    whisper: _Name = WHISPER
    """Hears who and why items. Like the next two, a repository on the hub or a folder."""
    turn_whisper: _Name = QUICK_WHISPER
    """Hears the end of a turn, for when and how, where the wait counts."""
    language_model: _Name = LANGUAGE_MODEL
    max_tokens: Annotated[int, Field(gt=0)] = 32
