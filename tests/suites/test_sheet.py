import os
from pathlib import Path

import pytest
from hypothesis import given, settings, strategies as st

from socialcue import load_suite
from socialcue.axes import ITEM_TYPES
from socialcue.core.errors import InputError
from socialcue.suites.sheet import is_sheet, read_sheet, write_sheet
from socialcue.suites.suite import Suite


def full_suite(folder, text='Zoë said, "no".\n- Why?', time_s=1 / 3):
    """Every field of every kind of item, holding `text` wherever text goes."""
    said = text.strip() or "x"
    base = {
        "media": str(folder / "calls" / "a b.mp4"),
        "start_s": time_s,
        "end_s": time_s + 30,
        "recording": text,
        "tags": {"Site: A": text, text: "007"},
        "twin": text,
        "unavailable": text,
    }
    choice = base | {"question": said, "options": ["B", said, "=1+1"], "answer": "A", "transcript": text}
    who = {"span_s": [time_s, time_s + 1], "option_parts": [["Ann", said]] * 3}
    when = {"at_s": time_s + 9, "target": said, "should_speak": True, "sweep_from_s": time_s + 1}
    when |= {"turn_end_s": time_s + 10, "reference": text, "context": text, "full_context": text}
    when |= {"channel": "left", "turn_start_s": time_s + 1, "speech_end_s": time_s + 10, "live_only": True}
    when |= {"conversation": said, "reply_has": ["$42", "a; b"], "reply_lacks": ["007"], "caller_words": said}
    trace = [{"text": said, "tags": ["vocal", "visual"]}, {"text": said}]
    items = [
        choice | who | {"id": "001", "axis": "who"},
        base | when | {"id": "1e3", "axis": "when"},
        choice | {"id": "-y", "axis": "why", "trace": trace},
        choice | {"id": "y2", "axis": "why", "trace": [], "answer": None, "tags": {}},
    ]
    return Suite(name=said, notes={"why.accuracy": text}, origin={text: "v1"}, items=items)


def round_trip(suite, path):
    write_sheet(suite, path)
    data, _ = read_sheet(path)
    for item in data["items"]:
        assert item["media"] == "../calls/a b.mp4"
        item["media"] = os.path.normpath(path.parent / item["media"])
    return Suite.model_validate(data)


def typed(folder, text):
    (folder / "calls.csv").write_text(text, encoding="utf-8")
    assert is_sheet(folder / "calls.csv")
    return read_sheet(folder / "calls.csv")


def test_the_suite_used_here_sets_every_field(tmp_path):
    for item in full_suite(tmp_path).items[:3]:
        assert item.to_data().keys() == ITEM_TYPES[item.axis].model_fields.keys()


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.lists(
        st.sampled_from([*"aé字 \n\r\t\0\ufeff\"'=-,;|[]{}\\:", "[vocal]", '""', "_x000D_"]), max_size=5
    ).map("".join),
    st.floats(0, 1e5),
)
def test_a_suite_comes_back_with_nothing_lost(tmp_path_factory, suffix, text, time_s):
    folder = tmp_path_factory.getbasetemp().resolve()
    suite = full_suite(folder, text, time_s)
    assert round_trip(suite, folder / "review" / f"items{suffix}") == suite


def test_the_suite_s_name_and_notes_outlive_a_deleted_row(tmp_path):
    suite, path = full_suite(tmp_path, "plain"), tmp_path / "items.csv"
    write_sheet(suite, path)
    header, _, kept, *_ = path.read_text("utf-8").splitlines()
    data, _ = typed(tmp_path, f"{header}\n{kept}")
    assert (data["name"], data["notes"], data["origin"]) == (suite.name, suite.notes, suite.origin)


def test_a_sheet_typed_from_scratch(tmp_path):
    data, places = typed(
        tmp_path,
        "Our first suite\n"
        "ID;Axis;File;Question;A;B;Correct answer;Span;At;Target;Should speak?;Tag: Site;Trace;Comment\n"
        "w1;Who;calls\\a.mp4;Who asks?;Ann;Bo;(b);0:12 - 14,5;;;;north;;check this\n\n"
        "t1;when;a.mp4;;;;;;1:23,5;the agent;Yes\n"
        'y1;why;a.mp4;Why?;Shy;Bored;Bored;;;;;;"She sighs. [Vocal]\nIt is late."\n',
    )
    who, when, why = Suite.model_validate(data).items
    assert (data["name"], places) == ("calls", ["row 3", "row 5", "row 6"])
    assert (who.media, who.options, who.answer) == ("calls/a.mp4", ("Ann", "Bo"), "B")
    assert (who.span_s, who.tags) == ((12, 14.5), {"Site": "north"})
    assert (when.at_s, when.should_speak) == (83.5, True)
    assert (why.answer, [step.tags for step in why.trace]) == ("B", [("vocal",), ()])


@pytest.mark.parametrize("cell", ['"[""Ann"", ""Bo""]"', "Ann | Bo", '"Ann\nBo"'])
def test_options_in_one_cell(tmp_path, cell):
    data, _ = typed(tmp_path, f"id,axis,media,options,tags\nw1,who,a.mp4,{cell},site=north; lang=en")
    assert data["items"][0]["options"] == ["Ann", "Bo"]
    assert data["items"][0]["tags"] == {"site": "north", "lang": "en"}


def test_a_tag_keeps_its_capitals_unless_its_whole_heading_is_in_them(tmp_path):
    data, _ = typed(tmp_path, "id,axis,media,TAG:KIND,tag:CRM,Tag: Site\nw1,who,a.mp4,Digits,b,North")
    assert data["items"][0]["tags"] == {"kind": "Digits", "CRM": "b", "Site": "North"}


@pytest.mark.parametrize("name", ["site", "Site", "wait (mm:ss)", "a：b"])
def test_a_tag_comes_back_under_its_own_name(tmp_path, name):
    suite = full_suite(tmp_path, "plain")
    suite = suite.replace(items=(suite.items[0].replace(tags={name: "x"}),))
    assert round_trip(suite, tmp_path / "review" / "items.csv") == suite
    assert ("tag:" in (tmp_path / "review" / "items.csv").read_text("utf-8")) == (name.lower() == "site")


@pytest.mark.parametrize(
    ("columns", "cells", "fault"),
    [
        ("tags,tag:site", "site=a,b", "two cells give the tag 'site'"),
        ("span,span_start_s,span_end_s", "1 - 2,3,4", "it has both a span cell"),
    ],
)
def test_of_two_cells_for_one_value_neither_is_dropped(tmp_path, columns, cells, fault):
    with pytest.raises(InputError, match=f"row 2: {fault}"):
        typed(tmp_path, f"id,axis,media,{columns}\nw1,who,a.mp4,{cells}")


def test_every_fault_is_reported_at_once_with_its_row(tmp_path):
    with pytest.raises(InputError) as error:
        typed(
            tmp_path,
            "id,axis,media,qestion,option_a,option_b,at_s,should_speak,span_start_s\n"
            "t1,when,a.mp4,,,,soon,maybe,\nw1,who,a.mp4,Who?,,Bo,,,1\nw2,who,a.mp4,Who?,Ann,Bo,3,,\n",
        )
    for problem in [
        "unknown column 'qestion'. Did you mean 'question'?",
        "row 2: at_s: 'soon' is not a time",
        "row 2: should_speak: 'maybe' is neither yes nor no",
        "row 3: option_a is empty and a later option is not",
        "row 3: span_start_s and span_end_s go together",
        "row 4: a who item has no at_s",
    ]:
        assert problem in str(error.value)


@pytest.mark.parametrize(
    ("text", "reason"), [("id,media\nw1,a.mp4", "no column named 'axis'"), ("id,axis,media\n", "no items")]
)
def test_an_unfinished_sheet_is_still_a_sheet(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason):
        typed(tmp_path, text)


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("suite.json", '{"items": [{"id": "w1", "axis": "who", "media": "a.mp4"}]}'),
        ("benchmark.json", '[{"id": 1, "video": "a.mp4", "question": "Who?"}]'),
        ("answers.csv", "id,who\nw1,B"),
    ],
)
def test_other_files_are_not_sheets(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    assert not is_sheet(tmp_path / name)


def test_excel_s_lock_file_is_no_suite():
    Path("~$items.xlsx").write_text("Ann")
    with pytest.raises(InputError, match="is not a suite"):
        load_suite("~$items.xlsx")


CELLS = st.sampled_from(
    ["", "who", "when", "1", "B", "[", "[1]", "[[]]", "{}", '{"a": []}', '"', '"a"', "a=b", "a\0"]
)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(CELLS, min_size=12, max_size=12))
def test_any_cells_give_an_item_or_an_input_error(tmp_path_factory, cells):
    header = "id,axis,media,options,a,answer,span_s,trace,tags,tag:x,option_parts,suite_notes"
    row = ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)
    try:
        outcome = len(typed(tmp_path_factory.getbasetemp(), f"{header}\n{row}")[0]["items"])
    except InputError as error:
        outcome = str(error).count("calls.csv")
    assert outcome == 1
