"""What `--param` can change in the local model."""

from typing import Annotated

from pydantic import Field

from socialcue.nets.language import LANGUAGE_MODEL
from socialcue.nets.speech import QUICK_WHISPER, WHISPER
from socialcue.routes.params import SilenceParams

_Name = Annotated[str, Field(min_length=1)]


class LocalParams(SilenceParams):
    silence_s: Annotated[float, Field(ge=0)] = 1.2
    whisper: _Name = WHISPER
    """Hears who and why items. Like the next two, a repository on the hub or a folder."""
    turn_whisper: _Name = QUICK_WHISPER
    """Hears the end of a turn, for when and how, where the wait counts."""
    language_model: _Name = LANGUAGE_MODEL
    max_tokens: Annotated[int, Field(gt=0)] = 32
