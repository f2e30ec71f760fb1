"""What is wrong with the line over which a live agent hears its caller."""

import re
from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import Field, field_validator, model_validator

from socialcue.core.errors import suggestion
from socialcue.core.record import Record

_UNITS = {"noise": "dB", "echo": "dB", "loss": "%", "gain": "dB"}


class Impairments(Record):
    """The faults of a line. With none given, it is clean.

    >>> Impairments.model_validate({"echo": "20 dB", "loss": "5%", "gain": 0}).to_data()
    {'echo': -20.0, 'loss': 5.0}
    """

    noise: Annotated[float, Field(ge=-20, le=90)] | None = None
    """How many decibels the caller's speech lies above a steady background noise."""
    echo: Annotated[float, Field(ge=-90, le=90)] | None = None
    """The level at which the agent hears its own voice again, in decibels from the level that it sent."""
    loss: Annotated[float, Field(ge=0, le=100)] = 0.0
    """The percentage of the caller's packets that never arrive."""
    gain: Annotated[float, Field(ge=-60, le=40)] = 0.0
    """How many decibels louder the caller is, together with the noise."""

    @model_validator(mode="before")
    @classmethod
    def _as_typed(cls, given: Any) -> Any:
        if not isinstance(given, Mapping):
            return given
        values = {}
        for key, value in given.items():
            if (name := str(key).lower()) not in _UNITS:
                raise ValueError(f"{key!r} is no fault of a line. {suggestion(name, _UNITS)}")
            if isinstance(value, bool):
                raise ValueError(f"{name} takes a number, in {_UNITS[name]}.")
            if isinstance(value, str):
                value = re.sub(rf"\s*{_UNITS[name]}$", "", value.replace("−", "-"), flags=re.IGNORECASE)
            values[name] = value
        return values

    @field_validator("echo")
    @classmethod
    def _is_quieter(cls, echo: float | None) -> float | None:
        """People write an echo as a loss or as a level, and none is louder than its source."""
        return echo and -abs(echo)
