"""Read and write a suite as a sheet with a row for each item, to type from scratch or to correct."""

import json
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, get_args

from socialcue.axes import ITEM_TYPES
from socialcue.core import limits
from socialcue.core.errors import InputError, listing, suggestion
from socialcue.core.items import LETTERS, Item, StepTag
from socialcue.core.record import Record
from socialcue.files.grids import cell_text
from socialcue.files.tables import Row, column_name, peek_columns, read_table, write_table
from socialcue.files.text import loads
from socialcue.files.values import parse_bool, parse_seconds
from socialcue.suites.suite import Suite

_REQUIRED = ("id", "axis", "media")
_OPTIONS = [f"option_{letter}" for letter in LETTERS.lower()]
_SPAN = ("span_start_s", "span_end_s")
# The suite's own fields stand in every row, so that sorting or deleting rows loses none.
_SUITE_COLUMNS = ("suite_name", "suite_notes", "suite_origin")
_LEADING = [*_REQUIRED, "start_s", "end_s", *_SPAN, "question", *_OPTIONS, "answer", "at_s", "target"]
_FIELDS = [field for item_type in ITEM_TYPES.values() for field in item_type.model_fields]
# A field that may hold one record has a column for each part of it, as in event_start_s.
_PARTS = {
    f"{field}_{part}": (field, part)
    for item_type in ITEM_TYPES.values()
    for field, info in item_type.model_fields.items()
    for record in get_args(info.annotation)
    if get_args(info.annotation) == (record, type(None)) and record in Record.__subclasses__()
    for part in record.model_fields
}
_COLUMNS = list(dict.fromkeys([*_LEADING, "should_speak", "reference", *_FIELDS, *_PARTS, *_SUITE_COLUMNS]))
_COLUMNS = [column for column in _COLUMNS if column not in dict(_PARTS.values())]
_REMARKS = {"comment", "comments", "note", "notes", "remark", "remarks"}
_SPELLINGS = {
    "id": ["item", "item_id"],
    "axis": ["task", "type"],
    "media": ["media_file", "file", "filename", "file_name", "path", "video", "audio", "clip"],
    "answer": ["correct", "correct_answer"],
    "at_s": ["time", "time_s"],
    "options": ["choices"],
    "should_speak": ["speak", "shouldspeak"],
    "suite_name": ["suite"],
    **{
        column: [letter, f"option{letter}", f"choice_{letter}", f"answer_{letter}", f"option_{number}"]
        for number, (column, letter) in enumerate(zip(_OPTIONS, LETTERS.lower(), strict=True), 1)
    },
}
_ALIASES = {alias: column for column, aliases in _SPELLINGS.items() for alias in aliases} | {
    column.removesuffix("_s") + unit: column
    for column in _COLUMNS
    if column.endswith("_s")
    for unit in ("", "_sec", "_seconds", "_time")
}
_LETTER = re.compile(r"(?:option )?\(?([a-h])[.)]?", re.IGNORECASE)


def is_sheet(path: Path) -> bool:
    """Tell whether a file is meant as a sheet of items, even if a column is missing."""
    columns = set(peek_columns(path, _REQUIRED, _ALIASES))
    # A benchmark's own JSON has ids and files too.
    return len(columns.intersection(_REQUIRED)) >= (3 if path.suffix.lower().startswith(".json") else 2)


def read_sheet(path: Path) -> tuple[dict[str, Any], list[str]]:
    """Return a sheet's suite as data that is not yet validated, and the place of each item in the sheet."""
    rows = read_table(path, _REQUIRED, _ALIASES, limits.SUITE_ITEMS)
    if not rows:
        raise InputError(f"{path} has a header and no items. Add a row for each item.")
    problems = [
        f"unknown column {column!r}. {suggestion(column, _COLUMNS)} For a tag, write 'tag:{column}'."
        for column in dict.fromkeys(column for row in rows for column in row.cells)
        if not _is_known(column) and column not in _REMARKS
    ]
    suite: dict[str, Any] = {}
    items = []
    for row in rows:
        item, faults = _read_item(row, path.parent)
        for column in item.keys() & _SUITE_COLUMNS:
            if suite.setdefault(column, item[column]) != item.pop(column):
                faults.append(f"{column} differs from that of the rows above. Make it the same, or empty.")
        problems += (f"{row.place}: {fault}" for fault in faults)
        items.append(item)
    if problems:
        raise InputError(listing(f"{path} cannot be read as a sheet of items:", problems))
    name, notes, origin = map(suite.get, _SUITE_COLUMNS)
    data = {"name": name or path.stem, "notes": notes or {}, "origin": origin or {}, "items": items}
    return data, [row.place for row in rows]


def write_sheet(suite: Suite, path: Path) -> None:
    """Write a .csv or .xlsx sheet, from which `read_sheet` reads the same suite."""
    of_suite = zip(_SUITE_COLUMNS, (suite.name, suite.notes, suite.origin), strict=True)
    shared = {column: _write_cell(column, value) for column, value in of_suite if value}
    rows = [_item_cells(item, path.resolve().parent) for item in suite.items]
    used = dict.fromkeys(column for row in rows for column in row)
    columns = [column for column in _COLUMNS if column in used] + [c for c in used if c not in _COLUMNS]
    write_table(path, [{column: row.get(column) for column in columns} | shared for row in rows])


def _is_known(column: str) -> bool:
    return column in _COLUMNS or column.startswith("tag:")


def _field_of(column: str) -> str:
    return _PARTS[column][1] if column in _PARTS else column


def _read_item(row: Row, folder: Path) -> tuple[dict[str, Any], list[str]]:
    item: dict[str, Any] = {}
    faults = []
    for column, cell in row.cells.items():
        if cell and _is_known(column):
            try:
                item[column] = _read_cell(column, cell)
            except ValueError as error:
                faults.append(f"{column}: {error}")
    for column in [column for column in item if ":" in column]:
        name, value = column.removeprefix("tag:"), item.pop(column)
        if item.setdefault("tags", {}).setdefault(name, value) != value:
            faults.append(f"two cells give the tag {name!r} different values. Empty one.")
    for column in [column for column in item if _field_of(column) == "media"]:
        if not os.path.exists(folder / item[column]):  # noqa: PTH110, as it never raises
            item[column] = item[column].strip('"').replace("\\", "/")  # as Windows copies a path
    faults += _join_cells(item, row)
    if item_type := ITEM_TYPES.get(item.get("axis", "")):
        foreign = [
            field for field in item if field not in item_type.model_fields and field not in _SUITE_COLUMNS
        ]
        faults += (f"a {item['axis']} item has no {field}. Empty that cell." for field in foreign)
    return item, faults


def _join_cells(item: dict[str, Any], row: Row) -> Iterator[str]:
    """Put together the fields that take several cells, and yield what is wrong with them."""
    for column, (field, part) in _PARTS.items():
        if column in item:
            item.setdefault(field, {})[part] = item.pop(column)
    options = {column: item.pop(column) for column in _OPTIONS if column in item}
    if options and "options" in item:
        yield "it has both an options cell and a cell for each option. Keep one or the other."
    elif gaps := [column for column in _OPTIONS[: len(options)] if column not in options]:
        yield f"{gaps[0]} is empty and a later option is not, which would shift the letters. Fill it."
    elif options:
        item["options"] = list(options.values())
    span = [item.pop(column) for column in _SPAN if column in item]
    if span and "span_s" in item:
        yield "it has both a span cell and a cell for the span's start or end. Keep one or the other."
    elif len(span) == 2:
        item["span_s"] = span
    elif sum(bool(row.cells.get(column)) for column in _SPAN) == 1:
        yield f"{' and '.join(_SPAN)} go together. Fill both, or neither."
    if answer := item.get("answer"):
        if item.get("axis") == "when" and not row.cells.get("should_speak"):
            try:
                item["should_speak"] = _read_cell("should_speak", item.pop("answer"))
            except ValueError as error:
                yield f"answer: {error}"
        elif letter := _LETTER.fullmatch(answer):
            item["answer"] = letter[1].upper()
        elif item.get("options", [])[: len(LETTERS)].count(answer) == 1:
            item["answer"] = LETTERS[item["options"].index(answer)]


def _item_cells(item: Item, folder: Path) -> dict[str, object]:
    def relative(media: str) -> str:
        # On Windows, no relative path leads to another drive.
        return (
            Path(os.path.relpath(media, folder)).as_posix() if Path(media).anchor == folder.anchor else media
        )

    data = item.with_paths(relative).to_data()
    for field in data.keys() & dict(_PARTS.values()):
        data.update({f"{field}_{part}": value for part, value in data.pop(field).items()})
    data.update(zip(_OPTIONS, data.pop("options", ()), strict=False))
    data.update(zip(_SPAN, data.pop("span_s", ()), strict=False))
    tags = data.pop("tags") if item.tags and all(map(_survives_a_heading, item.tags)) else {}
    cells = {column: _write_cell(column, value) for column, value in data.items()}
    return cells | {f"tag:{name}": _write_cell("tag", value) for name, value in tags.items()}


_TAG = "|".join(get_args(StepTag))
_TAGGED_STEP = re.compile(rf"(.*\S) *[\[(]((?:{_TAG})(?:[,;/ ]+(?:{_TAG}))*)[\])]", re.IGNORECASE)


def _read_cell(column: str, cell: str) -> Any:
    """Parse a cell of this column, or raise a ValueError that is fit to show to the user."""
    field = "tag" if ":" in column else _field_of(column)
    return _READERS.get(field, parse_seconds if field.endswith("_s") else _read_text)(cell)


def _write_cell(column: str, value: Any) -> object:
    """Spell a value as a person would type it, or as JSON where that would not read back the same."""
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return value
    typed = "\n".join(map(_step_line, value)) if column == "trace" else value
    typed = " | ".join(value) if _READERS.get(column) is _read_phrases else typed
    with suppress(ValueError):
        if isinstance(typed, str) and _survives_a_cell(typed) and _read_cell(column, typed) == value:
            return typed
    encoded = json.dumps(value, ensure_ascii=False)
    return "".join(letter if letter.isprintable() else json.dumps(letter)[1:-1] for letter in encoded)


def _survives_a_cell(text: str) -> bool:
    return bool(text) and cell_text(text) == text and not re.search("[\0-\x08\x0b-\x1f\ud800-\udfff]", text)


def _survives_a_heading(tag: str) -> bool:
    return _survives_a_cell(tag) and column_name(f"tag:{tag}") == f"tag:{tag}"


def _read_text(cell: str) -> str:
    """Keep a cell's quotation marks, unless they protect text that a cell could not hold without them."""
    if cell.startswith('"'):
        with suppress(ValueError):
            inner: str = json.loads(cell)
            if not _survives_a_cell(inner) or _read_text(inner) != inner:
                return inner
    return cell


def _read_json(cell: str, kind: type, example: str) -> Any:
    with suppress(ValueError, RecursionError):
        if isinstance(value := loads(cell), kind):
            return value
    raise ValueError(f"{cell!r:.40} cannot be read. Write it like {example}.")


def _read_options(cell: str) -> list[Any]:
    if cell.startswith("["):
        return list(_read_json(cell, list, '["first", "second"] or first | second'))
    return [option.strip() for option in cell.split("\n" if "\n" in cell else "|") if option.strip()]


def _read_phrases(cell: str) -> list[Any]:
    """Read a list of phrases. A comma can be part of one, so it parts nothing."""
    if cell.startswith("[") and '"' not in cell:
        raise ValueError(f"{cell!r:.40} cannot be read. Write it like first phrase | second phrase.")
    return _read_options(cell if cell.startswith("[") else re.sub("[\n;]", "|", cell))


def _read_span(cell: str) -> list[float]:
    times = re.split(r"\s*(?:-->|[-–;]|to)\s*|,\s+", cell.strip("[]() "))
    if len(times) == 1 and cell.startswith("["):
        times = times[0].split(",")
    if len(times) != 2:
        raise ValueError(f"{cell!r:.40} is not two times. Write it like 12 - 14.5.")
    return list(map(parse_seconds, times))


def _read_pairs(cell: str) -> dict[str, Any]:
    pairs = [re.split("[=:]", pair, maxsplit=1) for pair in re.split("[;\n]", cell) if pair.strip()]
    if cell.startswith("{") or any(len(pair) != 2 for pair in pairs):
        return dict(_read_json(cell, dict, 'name=value; other=value, or {"name": "value"}'))
    return {name.strip(): value.strip() for name, value in pairs}


def _read_trace(cell: str) -> list[Any]:
    if re.match(r"\[\s*[{\]]", cell):
        return list(_read_json(cell, list, "a step on each line, such as: Her voice drops. [vocal]"))
    steps: list[dict[str, Any]] = []
    for line in filter(None, map(str.strip, cell.split("\n"))):
        step = _TAGGED_STEP.fullmatch(line)
        steps.append({"text": step[1], "tags": re.findall(_TAG, step[2].lower())} if step else {"text": line})
    return steps


def _step_line(step: dict[str, Any]) -> str:
    return f"{step['text']} [{', '.join(step['tags'])}]" if step.get("tags") else str(step["text"])


_READERS: dict[str, Callable[[str], Any]] = {
    "axis": column_name,
    "channel": column_name,
    "kind": column_name,
    "live_only": parse_bool,
    "options": _read_options,
    "option_parts": lambda cell: _read_json(cell, list, '[["Ann", "Hello"], ["Bo", "Hello"]]'),
    "reply_has": _read_phrases,
    "reply_lacks": _read_phrases,
    "should_speak": parse_bool,
    "span_s": _read_span,
    "suite_notes": _read_pairs,
    "suite_origin": _read_pairs,
    "tags": _read_pairs,
    "trace": _read_trace,
}
