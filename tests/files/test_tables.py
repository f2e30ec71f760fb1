import datetime
import zipfile
from contextlib import suppress

import pytest
import xlsxwriter
from hypothesis import given, settings, strategies as st

from socialcue.core.errors import InputError
from socialcue.files.tables import read_table, write_table
from socialcue.files.values import parse_seconds


def read(tmp_path, text, required=("id",), aliases={}):  # noqa: B006
    (tmp_path / "table").write_text(text, encoding="utf-8")
    return read_table(tmp_path / "table", required, aliases)


@pytest.mark.parametrize(
    "text",
    [
        'id,at_s,judge:GPT 4\nw1,"3,5",Zoë\nw2,4,\n',
        "```csv\nid;at_s;judge:GPT 4\nw1;3,5;Zoë\nw2;4;\n```\n",
        "sep=;\nID;At (s);Judge: GPT 4\nw1;3,5;Zoë\nw2;4\n",
        "Calls, week 3\n\njudge:GPT 4\tat s\t Id \t\nZoë\t3,5\tw1\t\n\t\t\t\n\t4\tw2\t\n",
        ',id, at_s, judge:GPT 4\n0, w1, "3,5", Zoë\n,id, at_s, judge:GPT 4\n1, w2, 4,\n,,,\n',
        '{"id": "w1", "at_s": "3,5", "judge:GPT 4": "Zoë"}\n\n{"ID": "w2", "at_s": 4.0, "judge:GPT 4": null}',
        '```jsonl\n# week 3\n{"id": "w1", "at_s": "3,5", "judge:GPT 4": "Zoë"}\n  // late\n'
        '{"id": "w2", "at_s": 4, "judge:GPT 4": ""}\n```\n',
        '[{"id": "w1", "at_s": "3,5", "judge:GPT 4": "Zoë"},\n {"id": "w2", "at_s": 4, "judge:GPT 4": ""}]',
    ],
)
def test_one_table_saved_in_many_ways(tmp_path, text):
    assert [row.cells for row in read(tmp_path, text)] == [
        {"id": "w1", "at_s": "3,5", "judge:GPT 4": "Zoë"},
        {"id": "w2", "at_s": "4", "judge:GPT 4": ""},
    ]


def test_a_workbook_with_a_cover_sheet_a_title_and_time_cells(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "misnamed.csv") as workbook:
        workbook.add_worksheet().write_row(0, 0, ["Read me", "first"])
        sheet = workbook.add_worksheet()
        sheet.write(0, 0, "Week 3")
        sheet.write_row(2, 1, ["ID", "Clock", "Elapsed", "Done"])
        sheet.write_row(3, 1, [4.0, None, None, True])
        sheet.write(3, 2, datetime.time(0, 1, 23, 500_000), workbook.add_format({"num_format": "mm:ss.0"}))
        sheet.write(3, 3, 83.5 / 86_400, workbook.add_format({"num_format": "[h]:mm:ss.0"}))
    [row] = read_table(tmp_path / "misnamed.csv", ["id"])
    assert (row.place, row.cells["id"], row.cells["done"]) == ("row 4", "4", "true")
    assert parse_seconds(row.cells["clock"]) == parse_seconds(row.cells["elapsed"]) == 83.5


def test_json_keeps_absent_keys_absent_and_nested_values_as_json(tmp_path):
    rows = read(tmp_path, '{"id": 1, "why": {"answer": "é"}}\n{"id": 2}')
    assert [row.cells for row in rows] == [{"id": "1", "why": '{"answer": "é"}'}, {"id": "2"}]


def test_places_count_both_as_a_spreadsheet_and_as_an_editor_does(tmp_path):
    rows = read(tmp_path, 'id,text\n1,"two\nlines"\n2,x\n')
    assert [row.place for row in rows] == ["row 2", "row 3 (line 4)"]


def test_an_alias_gives_way_to_the_real_name(tmp_path):
    aliases = {"name": "id"}
    assert read(tmp_path, "Name\nx", aliases=aliases)[0].cells == {"id": "x"}
    assert read(tmp_path, "name,id\nx,y", aliases=aliases)[0].cells == {"name": "x", "id": "y"}


@pytest.mark.parametrize("heading", ["Start (mm:ss)", "Start [h:mm:ss.000]", "Start - hh:mm:ss.ms"])
def test_the_form_of_a_clock_is_no_part_of_a_name(tmp_path, heading):
    assert read(tmp_path, f"id,{heading}\nx,1:23")[0].cells == {"id": "x", "start": "1:23"}


def test_tabs_need_no_quoting(tmp_path):
    rows = read(tmp_path, 'id\ttext\n1\t"No," she said\n2\t"Never\n')
    assert [row.cells["text"] for row in rows] == ['"No," she said', '"Never']


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("", "is empty"),
        ("Title\nkey;text\n1;a", "row 2: no column named 'id'.*has: key, text"),
        ("id,ID\n1,2", "two columns are named 'id'"),
        ("id,text\n1,Yes, please", "row 2 has 3 cells, and the header has 2"),
        ('id,text\n1,a\n2,"open\n3,c', "line 3: a quote opens a cell"),
        ('{"id": 1}\n{"id": }', "line 2, column 8"),
        ('{"id": 1}\n{"key": 2}', "line 2: no column named 'id'"),
        ('{"id": 1}\n[2]', "line 2: each row must be a JSON object"),
        ('```\n{"id": 1}\n{"id": }\n```', "line 3, column 8"),
        ('Here you are:\n\n{"id": 1}', "holds JSON from line 3 on, below other text"),
        ("PK\x03\x04 cut short", "cannot be opened as a workbook"),
    ],
)
def test_bad_tables_name_the_place_and_the_cause(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        read(tmp_path, text)


def test_text_is_never_written_as_a_formula(tmp_path):
    rows = [{"id": text, "offset": -1.5} for text in ("=1+1", "+1", "-x", "@a")]
    write_table(tmp_path / "a.csv", rows)
    write_table(tmp_path / "a.xlsx", rows)
    assert (tmp_path / "a.csv").read_text("utf-8").split()[1:] == [f"'{row['id']},-1.5" for row in rows]
    assert b"<f>" not in zipfile.ZipFile(tmp_path / "a.xlsx").read("xl/worksheets/sheet1.xml")


def test_a_cell_too_long_for_excel_is_refused_and_not_cut(tmp_path):
    rows = [{"id": "x" * 200_000}]
    with pytest.raises(InputError, match=r"id in row 2 is longer than an Excel cell\. Write a \.csv"):
        write_table(tmp_path / "a.xlsx", rows)
    write_table(tmp_path / "a.csv", rows)
    assert read_table(tmp_path / "a.csv", ["id"])[0].cells == rows[0]


CELLS = st.text("aé字0'=+-@,;|\t\n\" _x<&", max_size=8).map(str.strip)


@pytest.mark.parametrize("suffix", [".csv", ".tsv", ".xlsx"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(CELLS, st.floats(-1e20, 1e20)), min_size=1, max_size=4))
def test_what_is_written_reads_back(tmp_path_factory, suffix, rows):
    path = tmp_path_factory.getbasetemp() / f"written{suffix}"
    write_table(path, [{"id": text, "number": number} for text, number in rows])
    assert [(row.cells["id"], float(row.cells["number"])) for row in read_table(path, ["id"])] == rows


@settings(derandomize=True, deadline=None, max_examples=200)
@given(
    st.lists(st.sampled_from([b"id", b'"id"', b"\xe9", b"\xff\xfe", *map(str.encode, ',;\t\n\r"{}[]:1\0')]))
)
def test_any_bytes_give_rows_or_an_input_error(tmp_path_factory, pieces):
    path = tmp_path_factory.getbasetemp() / "fuzzed"
    path.write_bytes(b"".join(pieces))
    with suppress(InputError):
        assert all("id" in row.cells for row in read_table(path, ["id"]))
