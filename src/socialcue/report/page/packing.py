"""Many failures in few bytes. Models share prompts, options and tags, so each value is kept once."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

TEXT_BUDGET_BYTES = 9_000_000
_SHORTEST = 60


def pack(rows: Sequence[Mapping[str, Any]], budget_bytes: int = TEXT_BUDGET_BYTES) -> dict[str, Any]:
    """A column of indexes into `values` for each field. In `values`, a list holds indexes too.

    Where the texts would pass the budget, the longest lose their middles.
    """
    indexes: dict[Any, int] = {(type(None), None): 0}
    values: list[Any] = [None]

    def index_of(value: Any) -> int:
        # The type keeps True apart from 1.
        if (key := (type(value), value)) not in indexes:
            stored = [index_of(part) for part in value] if isinstance(value, tuple) else value
            indexes[key] = len(values)
            values.append(stored)
        return indexes[key]

    fields = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [index_of(row.get(name)) for row in rows] for name in fields}
    limit = _longest_allowed((value for value in values if isinstance(value, str)), budget_bytes)
    return {
        "columns": columns,
        "values": [_shortened(value, limit) if isinstance(value, str) else value for value in values],
    }


def _longest_allowed(texts: Iterable[str], budget_bytes: int) -> int:
    sizes = [(len(text), len(text.encode())) for text in texts if text]
    limit = max((length for length, _ in sizes), default=0)
    while limit > _SHORTEST and sum(size * min(limit / length, 1) for length, size in sizes) > budget_bytes:
        limit = limit * 3 // 4
    return limit


def _shortened(text: str, limit: int) -> str:
    """A reply's verdict is at its start or at its end."""
    return text if len(text) <= limit else f"{text[: limit // 2]} [… shortened …] {text[-(limit // 2) :]}"
