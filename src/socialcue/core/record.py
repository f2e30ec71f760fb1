"""The base of every record, and its validation errors in plain words."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from socialcue.core.errors import suggestion


class Record(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        defer_build=True,
        protected_namespaces=(),
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with some fields changed. The new values are not validated."""
        return self.model_copy(update=changes)

    def to_data(self) -> dict[str, Any]:
        """The fields that differ from their defaults, so that adding a field changes no stored key."""
        return self.model_dump(mode="json", exclude_defaults=True)


def fingerprint(data: object) -> str:
    """A hash of JSON data that does not depend on the order of keys."""
    return hashlib.sha256(json.dumps(data, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:32]


def explain(error: ValidationError, record: type[BaseModel]) -> list[str]:
    """One sentence for each thing wrong with the data given for a record."""
    problems = []
    for detail in error.errors():
        field = ".".join(map(str, detail["loc"]))
        message = detail["msg"].removeprefix("Value error, ")
        if detail["type"] == "extra_forbidden":
            hint = suggestion(field, record.model_fields) if len(detail["loc"]) == 1 else ""
            problems.append(f"unknown field {field!r}. {hint}".strip())
        elif detail["type"] == "missing":
            problems.append(f"{field!r} is missing.")
        elif detail["type"] == "value_error":
            problems.append(f"{field}: {message}" if field else message)
        else:
            problems.append(f"{field}: {message[0].lower()}{message[1:]}, got {detail['input']!r:.60}.")
    return problems
