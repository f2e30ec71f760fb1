"""Read and write workbooks and delimited text as plain rows of cells."""

import csv
import datetime
import io
import json
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree
from xml.etree.ElementTree import ParseError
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

_BOOK, _RELATIONS = "xl/workbook.xml", "xl/_rels/workbook.xml.rels"
_UNPACKED_BYTES = 2 * TEXT_FILE_BYTES
_FEW_CELLS, _MOST_CELLS = 1_000_000, 20_000_000
_ROW_END = re.compile(rb"(</(?:\w+:)?row>)")
_VALUE = re.compile(rb"</(?<!></)(?:\w+:)?[vt]>")
_FILLED_CELL = re.compile(rb"""(<(?:\w+:)?c\s(?:[^<>]*?\s)??r=["'])([A-Z]+)(\d+)(?=[^<>/]*>)""")


class GridRow(NamedTuple):
    number: int
    """The line of the file on which this row starts."""
    row: int
    """The row's number in a spreadsheet, which is less than `number` below a cell of several lines."""
    cells: list[str]


def is_workbook(path: Path) -> bool:
    return first_bytes(path, 4) in _WORKBOOK_SIGNATURES


class Workbook:
    """A spreadsheet file, read with calamine.

    calamine fills the whole rectangle out to a sheet's farthest cell, so a sheet of an .xlsx file is first
    cut down to the rows that are wanted, and its wide gaps are closed.
    """

    def __init__(self, path: Path) -> None:
        from python_calamine import CalamineWorkbook, SheetVisibleEnum

        self._path, self._parts = path, dict[str, str]()
        data = read_bytes(path)
        with self._opening():
            if data.startswith(_ZIP):
                self._archive = ZipFile(io.BytesIO(data))
                self._parts = _sheet_parts(self._archive, path)
            self._whole = CalamineWorkbook.from_filelike(io.BytesIO(data))
        sheets = self._whole.sheets_metadata
        self.visible_sheets = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]

    def has_more_rows(self, sheet: str, count: int) -> bool:
        """Tell whether a sheet is known to have more than `count` rows, without reading its cells."""
        with self._opening():
            return sheet in self._parts and any(islice(self._xml_rows(sheet), count, None))

    def lines(self, sheet: str, first_rows: int | None = None) -> list[GridRow]:
        """Return the rows of a sheet that are not empty."""
        with self._opening():
            small = self._compact(sheet, first_rows) if sheet in self._parts else None
            workbook = self._whole.from_filelike(io.BytesIO(small[0])) if small else self._whole
            rows = workbook.get_sheet_by_name(sheet).to_python(skip_empty_area=False)
        numbered = zip(small[1], rows, strict=False) if small else enumerate(rows, 1)
        filled = ((n, row) for n, row in numbered if row.count("") < len(row))
        return [GridRow(n, n, list(map(cell_text, row))) for n, row in islice(filled, first_rows)]

    @contextmanager
    def _opening(self) -> Iterator[None]:
        from python_calamine import CalamineError

        try:
            yield
        except (CalamineError, BadZipFile, ParseError, zlib.error, EOFError, KeyError, RuntimeError) as error:
            raise InputError(
                f"{self._path} cannot be opened as a workbook ({error}). "
                "Save it as .xlsx or CSV, with no password."
            ) from None

    def _compact(self, sheet: str, first_rows: int | None) -> tuple[bytes, Sequence[int]] | None:
        """Return a workbook of this sheet's first rows without wide gaps, and the number that each row had.

        Return None if the file is already as cheap to read as that.
        """
        rows = list(islice(self._xml_rows(sheet), first_rows))
        columns: set[bytes] = set()
        used: set[int] = set()
        for row in rows:
            if cells := _FILLED_CELL.findall(row):
                columns.update(cell[1] for cell in cells)
                used.add(int(cells[0][2]))
        area = len(used) * len(columns)
        if area > _MOST_CELLS:
            raise InputError(
                f"{self._path}, sheet {sheet!r} has {len(used):,} rows of {len(columns):,} columns; "
                f"the limit is {_MOST_CELLS:,} cells. Delete what is not part of the table."
            )
        height = max(used, default=0)
        numbers: Sequence[int] = range(1, 2**20 + 1)
        if height * max(map(_column_number, columns), default=0) > max(2 * area, _FEW_CELLS):
            numbers = sorted(used)
            rows = _closed_up(rows, numbers, sorted(columns, key=_column_number))
        elif len(rows) != first_rows:
            return None
        return self._packed(sheet, rows), numbers

    def _xml_rows(self, sheet: str) -> Iterator[bytes]:
        """Yield the XML of each row that holds a value, and of the first row with all that precedes it."""
        rest, is_first = b"", True
        with self._archive.open(self._parts[sheet]) as part:
            while chunk := part.read(max(2**18, len(rest))):
                *pieces, rest = _ROW_END.split(rest + chunk)
                for row, end in zip(pieces[::2], pieces[1::2], strict=True):
                    if is_first or _VALUE.search(row):
                        yield row + end
                    is_first = False

    def _packed(self, sheet: str, rows: Sequence[bytes]) -> bytes:
        row_end = _ROW_END.findall(rows[-1])[-1]
        ends = (row_end.replace(b"row>", name) for name in (b"sheetData>", b"worksheet>"))
        data = io.BytesIO()
        with ZipFile(data, "w") as packed:
            packed.writestr(self._parts[sheet], b"".join([*rows, *ends]))
            for name in self._archive.namelist():
                if name.endswith((".xml", ".rels")) and name not in self._parts.values():
                    packed.writestr(name, self._archive.read(name))
        return data.getvalue()


def _sheet_parts(archive: ZipFile, path: Path) -> dict[str, str]:
    """Check an archive's size, and return the part that holds each sheet. Only .xlsx files have any."""
    for part in archive.infolist():
        if part.filename.endswith(".xml") and part.file_size > _UNPACKED_BYTES:
            raise InputError(
                f"{path} is too large: it unpacks to {part.file_size / 1e6:.0f} MB, and the limit is "
                f"{_UNPACKED_BYTES / 1e6:.0f} MB. Check that it is the right file, or split it."
            )
    names = set(archive.namelist())
    if not {_BOOK, _RELATIONS} <= names:
        return {}
    book, relations = (ElementTree.fromstring(archive.read(part)) for part in (_BOOK, _RELATIONS))
    parts = {
        relation.get("Id"): "xl/" + relation.get("Target", "").removeprefix("/").removeprefix("xl/")
        for relation in relations
    }
    return {
        sheet.get("name", ""): parts[value]
        for sheet in book.iterfind(".//{*}sheet")
        for key, value in sheet.items()
        if key.endswith("}id") and parts.get(value) in names
    }


def _closed_up(rows: Sequence[bytes], numbers: Sequence[int], columns: Sequence[bytes]) -> list[bytes]:
    from xlsxwriter.utility import xl_col_to_name

    new_column = {column: xl_col_to_name(index).encode() for index, column in enumerate(columns)}
    new_row = {number: b"%d" % index for index, number in enumerate(numbers, 1)}
    return [
        _FILLED_CELL.sub(lambda cell: cell[1] + new_column[cell[2]] + new_row[int(cell[3])], row)
        for row in rows
    ]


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
