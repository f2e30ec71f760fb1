"""Read and write workbooks and delimited text as plain rows of cells."""

import csv
import datetime
import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from fnmatch import fnmatch
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple
from zipfile import BadZipFile, ZipFile

from socialcue.core.errors import InputError
from socialcue.core.limits import TEXT_FILE_BYTES
from socialcue.files.text import first_bytes, read_bytes

_ZIP = b"PK\x03\x04"
_WORKBOOK_SIGNATURES = (_ZIP, b"\xd0\xcf\x11\xe0")
_EXCEL_CELL_CHARACTERS = 32_767
# A spreadsheet runs a CSV cell that starts like a formula, unless an apostrophe comes first.
_FORMULA = re.compile(r"'*[=+\-@]")
_GUARD = re.compile(f"^'(?={_FORMULA.pattern})")

_UNPACKED_BYTES = 2 * TEXT_FILE_BYTES
_FEW_CELLS, _MOST_CELLS = 1_000_000, 20_000_000
_FILLED_COLUMN = re.compile(rb"""r=["']([A-Z]{1,3})\d+["'][^<>/]*>""")
_FILLED_CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["'])([A-Z]{1,3})(\d+)(?=["'][^<>/]*>)""")
_FILLED_ROW = re.compile(rb"""r=["'][A-Z]{1,3}(\d+)["'][^<>/]*>""")


class GridRow(NamedTuple):
    """One row of a sheet or of delimited text, with its place in the file."""

    number: int
    """The line of the file on which this row starts."""
    row: int
    """The row's number in a spreadsheet, which is less than `number` below a cell of several lines."""
    cells: list[str]


def is_workbook(path: Path) -> bool:
    return first_bytes(path, 4) in _WORKBOOK_SIGNATURES


class Workbook:
    """A spreadsheet file, read with calamine."""

    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        self._path, data = path, read_bytes(path)
        with self._opening():
            closed = _closed_up(ZipFile(io.BytesIO(data)), path) if data.startswith(_ZIP) else None
            book = CalamineWorkbook.from_filelike(io.BytesIO(closed or data))
        self._is_closed_up = bool(closed)
        self._sheet = cache(partial(book.get_sheet_by_name, load_merged_cells=False))
        sheets = book.sheets_metadata
        self.visible_sheets = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def lines(self, sheet: str) -> Iterator[GridRow]:
        """Yield the rows of a sheet that are not empty."""
        with self._opening():
            rows = self._sheet(sheet).to_python(skip_empty_area=False)
        for number, row in enumerate(rows, 1):
            if self._is_closed_up:
                number = int(cell_text(row.pop(0)) or 0)
            if row.count("") < len(row):
                yield GridRow(number, number, list(map(cell_text, row)))

    @contextmanager
    def _opening(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            yield
        except (CalamineError, BadZipFile, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{self._path} cannot be opened as a workbook ({error}). "
                "Save it as .xlsx or CSV, with no password."
            ) from None


def _closed_up(archive: ZipFile, path: Path) -> bytes | None:
    """Return an .xlsx file without its empty rows and columns, or None if they are too few to matter.

    calamine fills the whole rectangle out to a sheet's farthest cell, so one stray cell could exhaust memory.
    """
    parts = {part.filename: part for part in archive.infolist() if part.filename.endswith((".xml", ".rels"))}
    if (size := max((part.file_size for part in parts.values()), default=0)) > _UNPACKED_BYTES:
        raise InputError(
            f"{path} is too large: it unpacks to {size / 1e6:.0f} MB, and the limit is "
            f"{_UNPACKED_BYTES / 1e6:.0f} MB. Check that it is the right file, or split it."
        )
    sheets = {name: _Extent(archive.read(name), path) for name in parts if fnmatch(name, "*sheets/*.xml")}
    if not any(sheet.is_sparse for sheet in sheets.values()):
        return None
    data = io.BytesIO()
    with ZipFile(data, "w") as packed:
        for name in parts:
            packed.writestr(
                name, sheets[name].closed_up(archive.read(name)) if name in sheets else archive.read(name)
            )
    return data.getvalue()


class _Extent:
    """The rows and columns of a sheet that hold anything."""

    def __init__(self, xml: bytes, path: Path) -> None:
        self._columns = sorted({*_FILLED_COLUMN.findall(xml)}, key=_column_number)
        rows = {*_FILLED_ROW.findall(xml)}
        if (area := len(rows) * len(self._columns)) > _MOST_CELLS:
            raise InputError(
                f"{path} has a sheet with {len(rows):,} rows of {len(self._columns):,} columns; "
                f"the limit is {_MOST_CELLS:,} cells. Delete what is not part of the table."
            )
        rectangle = area and max(map(int, rows)) * _column_number(self._columns[-1])
        self.is_sparse = rectangle > max(2 * area, _FEW_CELLS)

    def closed_up(self, xml: bytes) -> bytes:
        """Move the sheet's cells together, and put each row's former number in a new first column."""
        from xlsxwriter.utility import xl_col_to_name

        columns = {old: xl_col_to_name(new).encode() for new, old in enumerate(self._columns, 1)}
        rows: dict[bytes, int] = {}

        def moved(cell: re.Match[bytes]) -> bytes:
            tag, column, row = cell.groups()
            number = b"" if row in rows else b'<c r="A%d"><v>%s</v></c>' % (len(rows) + 1, row)
            return b"%s%s%s%d" % (number, tag, columns[column], rows.setdefault(row, len(rows) + 1))

        return _FILLED_CELL.sub(moved, xml)


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(reversed(letters)))


def read_delimited(text: str, delimiter: str, path: Path, *, strict: bool = True) -> Iterator[GridRow]:
    """Yield the rows of CSV or the like. With `strict`, a stray quote is an error: it would swallow rows."""
    csv.field_size_limit(TEXT_FILE_BYTES)
    # Tools that write tabs often quote nothing, and then a quote is just text.
    bare = delimiter == "\t" and not _quotes_are_balanced(text)
    reader = csv.reader(
        io.StringIO(text),
        delimiter=delimiter,
        skipinitialspace=True,
        strict=strict,
        quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL,
    )
    number = 1
    try:
        for row, cells in enumerate(reader, 1):
            yield GridRow(number, row, [_GUARD.sub("", cell_text(cell)) for cell in cells])
            number = reader.line_num + 1
    except csv.Error:
        raise InputError(
            f"{path}, line {number}: a quote opens a cell and does not close it. "
            'Put the whole cell in quotes, and write a quote inside it as "".'
        ) from None


def cell_text(value: object) -> str:
    """Return what a person would type for a value."""
    match value:
        case None:
            return ""
        case str():
            return value.replace("\r\n", "\n").replace("\ufeff", "").strip().strip("\u200b")
        case float() if value.is_integer() and abs(value) < 1e16:
            return str(int(value))
        case datetime.timedelta():
            return cell_text(value.total_seconds())
        case bool() | list() | tuple() | dict():
            return json.dumps(value, ensure_ascii=False)
        case _:
            return str(value)


def write_delimited(path: Path, rows: Sequence[Sequence[object]], delimiter: str) -> None:
    def guard(value: object) -> str:
        text = cell_text(value)
        return f"'{text}" if _FORMULA.match(text) and not isinstance(value, int | float) else text

    # Without the byte-order mark, Excel takes the file for the local code page.
    with path.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows(map(guard, row) for row in rows)


def workbook_bytes(rows: Sequence[Sequence[object]]) -> bytes:
    """Make a workbook whose header is the first row. Raise ValueError for a cell too long for Excel."""
    import xlsxwriter

    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as workbook:
        sheet = workbook.add_worksheet()
        # In a text cell, what a person types later is not turned into a date or a formula either.
        as_text = workbook.add_format({"num_format": "@"})
        sheet.set_row(0, None, workbook.add_format({"bold": True}))
        sheet.freeze_panes(1, 1)
        for row, values in enumerate(rows):
            for column, value in enumerate(values):
                text = cell_text(value)
                if len(text) > _EXCEL_CELL_CHARACTERS:
                    raise ValueError(f"{rows[0][column]} in row {row + 1} is longer than an Excel cell")
                if _fits_a_number_cell(value):
                    sheet.write_number(row, column, value)
                elif text:
                    sheet.write_string(row, column, text, as_text if row else None)
        sheet.autofit(400)
    return data.getvalue()


def _fits_a_number_cell(value: object) -> bool:
    """Tell whether Excel can hold a value as a number. It keeps 15 digits, and has no NaN."""
    if isinstance(value, bool) or not isinstance(value, int | float):
        return False
    return abs(value) < 1e15 and float(f"{value:.15g}") == value


def _quotes_are_balanced(text: str) -> bool:
    try:
        for _ in csv.reader(io.StringIO(text), delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True
