import zipfile
from pathlib import Path

import pytest
import xlsxwriter

from socialcue import InputError, load_suite
from socialcue.files import grids
from socialcue.files.tables import read_table

ROWS = [["id", "axis", "media"], *([f"w{number}", "who", "talk.wav"] for number in range(120))]


def workbook(stray=None, **options):
    with xlsxwriter.Workbook("items.xlsx", options) as book:
        book.add_worksheet("Notes").write("A1", "Read me")
        sheet = book.add_worksheet("Items")
        for number, row in enumerate(ROWS, 2):
            sheet.write_row(number, 1, row)
        sheet.write_blank("XFC4000", None, book.add_format({"bold": True}))
        if stray:
            sheet.write(stray, "stray")
    return Path("items.xlsx")


@pytest.fixture
def cells_read(monkeypatch):
    count, cell_text = [0], grids.cell_text

    def counted(value):
        count[0] += 1
        assert count[0] < 5000
        return cell_text(value)

    monkeypatch.setattr(grids, "cell_text", counted)
    return count


@pytest.mark.parametrize("inline_text", [False, True])
@pytest.mark.parametrize("stray", ["ZZ5000", "XFD123", "H200000", "XFD1048576"])
def test_a_stray_cell_far_away_costs_nothing_and_moves_no_row(cells_read, caplog, stray, inline_text):
    rows = read_table(workbook(stray, constant_memory=inline_text and stray != "XFD123"), ["id"])
    assert [list(row.cells.values()) for row in rows] == ROWS[1:]
    assert (rows[0].place, rows[-1].place) == ("row 4", "row 123")
    assert stray == "XFD123" or f"row {stray.lstrip('ZXFDH')} is passed over" in caplog.text


def test_a_stray_cell_under_a_heading_is_a_row_with_its_own_number():
    last = read_table(workbook("B300000"), ["id"])[-1]
    assert (last.place, last.cells["id"]) == ("row 300000", "stray")


def test_a_sheet_past_the_limit_is_refused_without_converting_all_its_cells(monkeypatch, cells_read):
    monkeypatch.setattr("socialcue.core.limits.SUITE_ITEMS", 10)
    monkeypatch.setattr("socialcue.files.tables._TITLE_ROWS", 5)
    with pytest.raises(InputError, match="the limit is 10"):
        load_suite(workbook())
    assert cells_read[0] < 100


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr("socialcue.files.grids._UNPACKED_BYTES", 10_000)
    with pytest.raises(InputError, match="unpacks to"):
        load_suite(workbook())


def test_a_workbook_with_a_damaged_sheet_is_refused():
    path = workbook()
    with zipfile.ZipFile(path) as archive:
        middle = archive.getinfo("xl/worksheets/sheet2.xml").header_offset + 300
    data = path.read_bytes()
    path.write_bytes(data[:middle] + bytes(200) + data[middle + 200 :])
    with pytest.raises(InputError, match="cannot be opened as a workbook"):
        load_suite(path)
