"""Read and write tables with named columns: CSV, TSV, Excel or JSON Lines, told apart by content."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from pathlib import Path

from socialcue.core.console import log
from socialcue.core.errors import InputError, write_errors
from socialcue.core.paths import replacing
from socialcue.files import grids
from socialcue.files.grids import GridRow
from socialcue.files.text import json_in, parse_json, parse_json_lines, read_head, read_text
from socialcue.files.values import folded

_DELIMITERS = ",;\t|"
_TITLE_ROWS = 50
_CLOSING_FENCE = ["```"]
_JSON_LINE = re.compile(r'^[ \t]*\{ *"[^"]', re.MULTILINE)
_CLOCK_FORMAT = re.compile(r"[ (\[](?:h+:)?m+:ss\b.*", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Row:
    cells: dict[str, str]
    """The cells by column name, without the spaces around them. A key that a JSON row lacks is absent."""
    place: str
    """Where a person finds the row, for messages: "row 4", or "line 4" in JSON Lines."""


def read_table(
    path: Path, required: Sequence[str], aliases: Mapping[str, str] = {}, most_rows: int | None = None
) -> list[Row]:
    """Return the rows below the header, which is the first row that names every `required` column.

    `aliases` maps other spellings to a column's name. Both are written as `column_name` gives them.
    """
    rows = _rows(path, required, aliases)
    found = list(islice(rows, most_rows))
    if most_rows and next(rows, None):
        raise InputError(f"{path} has too many rows; the limit is {most_rows:,}. Split it.")
    return found


def _rows(path: Path, required: Sequence[str], aliases: Mapping[str, str]) -> Iterator[Row]:
    source = grids.Workbook(path) if grids.is_workbook(path) else read_text(path)
    text = source if isinstance(source, str) else None
    if text and (bare := json_in(text)):
        yield from _json_rows(bare, path, required, aliases)
        return
    sheet_or_mark, header = _find_header(path, source, required, aliases)
    names = _names(header.cells, aliases)
    if text and not {*required} <= {*names} and (found := _JSON_LINE.search(text)):
        number = text.count("\n", 0, found.start()) + 1
        raise InputError(f"{path} holds JSON from line {number} on, below other text. Delete that text.")
    _check_columns(names, required, f"{path}, row {header.row}")
    lines = _lines(path, source, sheet_or_mark, strict=True)
    for number, row, cells in lines:
        # Exports that were pasted together repeat their header.
        if row <= header.row or not any(cells) or cells in (header.cells, _CLOSING_FENCE):
            continue
        place = f"row {row}" if row == number else f"row {row} (line {number})"
        if any(cells[len(names) :]):
            raise InputError(
                f"{path}, {place} has {len(cells)} cells, and the header has {len(names)}. "
                f"Put quotes around a cell that holds {sheet_or_mark!r}."
            )
        padded = cells + [""] * (len(names) - len(cells))
        named = {name: cell for name, cell in zip(names, padded, strict=False) if name}
        if any(named.values()):
            yield Row(named, place)
        else:
            log.warning("%s, %s is passed over: it has text only outside the table's columns.", path, place)


def peek_columns(path: Path, wanted: Sequence[str], aliases: Mapping[str, str] = {}) -> list[str]:
    """Return the columns of the header that has the most `wanted` ones, or none if the file is no table."""
    try:
        source = grids.Workbook(path) if grids.is_workbook(path) else read_head(path)
        if isinstance(source, str) and (bare := json_in(source)):
            return list(next(_json_rows(bare, path, (), aliases)).cells)
        return _names(_find_header(path, source, wanted, aliases)[1].cells, aliases)
    except InputError:
        return []


def write_table(path: Path, rows: Sequence[Mapping[str, object]]) -> None:
    """Write .csv, .tsv or .xlsx. None is an empty cell, and lists and dicts become JSON."""
    suffix = path.suffix.lower()
    if suffix not in (".csv", ".tsv", ".xlsx"):
        raise InputError(f"{path}: a table is written as .csv, .tsv or .xlsx. End its name in one of them.")
    names = list(dict.fromkeys(name for row in rows for name in row))
    grid: list[Sequence[object]] = [names, *([row.get(name) for name in names] for row in rows)]
    try:
        with write_errors(path, "Close it, or choose another."), replacing(path) as scratch:
            if suffix == ".xlsx":
                scratch.write_bytes(grids.workbook_bytes(grid))
            else:
                grids.write_delimited(scratch, grid, "," if suffix == ".csv" else "\t")
    except ValueError as error:
        raise InputError(f"{path}: {error}. Write a .csv file instead.") from None


@lru_cache(maxsize=1024)
def column_name(heading: str) -> str:
    """Normalise a heading: "Start (s)" is start_s, "End (mm:ss)" end, and "Judge: GPT-4o" judge:GPT-4o.

    A name after a colon keeps its case, unless the whole heading is in capitals.
    """
    heading = heading.lower() if heading.isupper() else heading
    kind, colon, name = _CLOCK_FORMAT.sub("", heading).replace("：", ":").partition(":")
    words = re.findall(r"[^\W_]+", folded(kind))
    return "_".join(words) + (colon + name.strip() if name.strip() else "")


def _names(headings: Iterable[str], aliases: Mapping[str, str]) -> list[str]:
    """Name each column. An alias applies unless another column has its name, and the first listed wins."""
    names = [column_name(heading) for heading in headings]
    for alias, name in aliases.items():
        if alias in names and name not in names:
            names[names.index(alias)] = name
    return names


def _lines(path: Path, source: grids.Workbook | str, sheet_or_mark: str, strict: bool) -> Iterator[GridRow]:
    if isinstance(source, str):
        return grids.read_delimited(source, sheet_or_mark, path, strict=strict)
    return source.lines(sheet_or_mark)


def _find_header(
    path: Path, source: grids.Workbook | str, required: Sequence[str], aliases: Mapping[str, str]
) -> tuple[str, GridRow]:
    """Return the sheet or the delimiter that gives the likeliest header, and that header's row."""
    ways = source.visible_sheets if isinstance(source, grids.Workbook) else _DELIMITERS
    readings = ((way, list(islice(_lines(path, source, way, strict=False), _TITLE_ROWS))) for way in ways)

    def likeness(line: GridRow) -> tuple[int, int]:
        names = set(_names(line.cells, aliases)) - {""}
        found = len(names.intersection(required))
        # With nothing to go by, a header is the first row of more than one cell.
        return found, len(names) if found else min(len(names), 2)

    candidates = ((mark, max(lines, key=likeness)) for mark, lines in readings if lines)
    best = max(candidates, key=lambda candidate: likeness(candidate[1]), default=None)
    if best is None or not any(best[1].cells):
        raise InputError(f"{path} is empty. It should hold a table with the columns {', '.join(required)}.")
    return best


def _check_columns(names: Sequence[str], required: Sequence[str], where: str) -> None:
    if missing := [name for name in required if name not in names]:
        found = ", ".join(filter(None, names))
        raise InputError(
            f"{where}: no column named {' or '.join(map(repr, missing))}. "
            f"The table needs {', '.join(required)}, and has: {found:.200}."
        )
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"{where}: two columns are named {repeated[0]!r}. Rename or delete one.")


def _json_rows(text: str, path: Path, required: Sequence[str], aliases: Mapping[str, str]) -> Iterator[Row]:
    is_list = text.lstrip().startswith("[")
    records = enumerate(parse_json(text, path), 1) if is_list else parse_json_lines(text, path)
    for number, record in records:
        place = f"entry {number}" if is_list else f"line {number}"
        if not isinstance(record, dict):
            raise InputError(f'{path}, {place}: each row must be a JSON object, such as {{"id": "w1"}}.')
        names = _names(record, aliases)
        _check_columns(names, required, f"{path}, {place}")
        yield Row(dict(zip(names, map(grids.cell_text, record.values()), strict=True)), place)
