from contextlib import suppress
from itertools import pairwise

import pytest
from hypothesis import given, settings, strategies as st

from socialcue.core import limits
from socialcue.core.errors import InputError
from socialcue.files.tables import write_table
from socialcue.transcripts import NoSpeechError, Turn, Word, is_transcript, read_transcript, write_vtt
from tests.support.transcripts import (
    WRITERS,
    brief,
    csv,
    eaf,
    json_lines,
    read_files,
    rttm,
    seglst,
    stm,
    textgrid,
    vtt,
)

CALL = [
    ("José", 0.5, 2.25, "Hello, how can I help?"),
    ("Zoë", 2.04, 5.5, "Here’s the thing: I lost my card."),
    ("José", 83.461, 85.75, "I am sorry to hear that."),
    ("Zoë", 86.0, 86.4, "Thanks."),
]


@pytest.mark.parametrize("write", WRITERS)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_every_format_gives_the_same_turns_whatever_the_file_is_called(tmp_path, write, encoding):
    path = tmp_path / "call.txt"
    path.write_text(write(CALL), encoding=encoding, newline="\r\n")
    assert is_transcript(path)
    assert brief(read_transcript([path])) == CALL


@pytest.mark.parametrize("write", WRITERS)
def test_a_script_without_spaces(tmp_path, write):
    rows = [("王芳", 1, 2.5, "我想说的是：我的卡"), ("王芳", 2.5, 4, "丢了。"), ("李明", 5, 6.5, "好的")]
    assert brief(read_files(tmp_path, a=write(rows))) == [("王芳", 1, 4, "我想说的是：我的卡丢了。"), rows[2]]


def test_a_workbook_with_durations_in_milliseconds(tmp_path):
    rows = [
        {"Who": n, "Start (ms)": a * 1000, "Duration (ms)": (b - a) * 1000, "Text": t} for n, a, b, t in CALL
    ]
    write_table(tmp_path / "call.xlsx", rows)
    assert is_transcript(tmp_path / "call.xlsx")
    assert brief(read_transcript([tmp_path / "call.xlsx"])) == CALL


@pytest.mark.parametrize(
    "text",
    [
        "start,end,speaker,text\n0:00:01.000,0:00:02.000,Speaker 1,Yes.\n0:00:03.000,0:00:04.000,Bo,No.",
        "speaker\tstart\tend\ttext\nSpeaker 1\t1\t2\tYes.\nBo\t3\t4\tNo.\nSpeaker 1\t5\t6\t[sighs]",
        "id\tfile\tspeaker\tstart\tend\ttext\n1\tc\tSpeaker 1\t1\t2\tYes.\n2\tc\tBo\t3\t4\tNo.",
    ],
    ids=["like SBV", "like CTM", "like STM"],
)
def test_a_table_is_not_taken_for_a_format_that_its_rows_resemble(tmp_path, text):
    assert brief(read_files(tmp_path, a=text)) == [("Speaker 1", 1, 2, "Yes."), ("Bo", 3, 4, "No.")]


@pytest.mark.parametrize("write", [json_lines, seglst])
def test_json_in_a_markdown_fence_with_a_comment(tmp_path, write):
    assert brief(read_files(tmp_path, a=f"```json\n// call 7\n{write(CALL)}\n```\n")) == CALL


def test_an_stm_label_is_no_speech_and_a_recording_is_found_however_its_accent_is_stored(tmp_path):
    text = "caf\u00e9 1 Ann 1 2 <,,> Yes.\nbar 1 Bo 1 2 No."
    assert brief(read_files(tmp_path, "cafe\u0301", a=text)) == [("Ann", 1, 2, "Yes.")]


def test_a_sound_file_without_speech_differs_from_a_damaged_one(tmp_path):
    assert brief(read_files(tmp_path, a="WEBVTT", b=vtt(CALL))) == CALL
    with pytest.raises(NoSpeechError):
        read_files(tmp_path, a="WEBVTT")
    (tmp_path / "a.vtt").write_text("damaged")
    with pytest.raises(InputError, match="is not a transcript"):
        read_transcript([tmp_path / "a.vtt"])


def test_rttm_has_times_and_no_words(tmp_path):
    assert brief(read_files(tmp_path, a=rttm(CALL))) == [(*row[:3], "") for row in CALL]


def test_ctm_words_become_turns_by_channel_and_pause(tmp_path):
    turns = read_files(
        tmp_path, a="c A 1 0.2 my 0.9\nc A 1.3 0.4 card 0.8\nc B 1.5 0.2 oh 1\nc A 3 0.5 yes 1"
    )
    assert brief(turns) == [
        ("channel A", 1, 1.7, "my card"),
        ("channel B", 1.5, 1.7, "oh"),
        ("channel A", 3, 3.5, "yes"),
    ]
    assert turns[0].words == (Word(1, 1.2, "my"), Word(1.3, 1.7, "card"))


def word(text, start, end, speaker="A"):
    return {"word": text, "start": start, "end": end, "speaker": speaker}


def test_a_whisperx_word_with_no_time_or_speaker_stays_in_its_turn(tmp_path):
    words = [word("It", 1, 1.2), word("ends", 1.2, 1.5), word("in", 1.5, 1.6), {"word": "2266"}]
    segments = [
        {"start": 0.8, "end": 2.8, "text": " It ends in 2266", "speaker": "A", "words": words},
        {"start": 3, "end": 4, "text": " 2266?", "speaker": "B", "words": [{"word": "2266?"}]},
    ]
    turns = read_files(tmp_path, a={"segments": segments})
    assert brief(turns) == [("A", 1, 2.8, "It ends in 2266"), ("B", 3, 4, "2266?")]
    assert turns[0].words[-1] == Word(1.6, 2.8, "2266")


def test_a_segment_is_split_where_its_words_change_speaker(tmp_path):
    words = [{"word": "$5"}, word("okay?", 1.5, 2), word("Yes.", 3, 3.4, "B")]
    segment = {"start": 1, "end": 3.4, "text": "$5 okay? Yes.", "speaker": "A", "words": words}
    assert brief(read_files(tmp_path, a={"segments": [segment]})) == [
        ("A", 1, 2, "$5 okay?"),
        ("B", 3, 3.4, "Yes."),
    ]


@pytest.mark.parametrize(
    "data",
    [
        {"text": "x " * 40_000, "segments": [{"id": 0, "start": 1, "end": 2, "text": "Hi.", "tokens": [1]}]},
        {"text": " Hi.", "chunks": [{"timestamp": [1.0, 2.0], "text": " Hi."}]},
        {"transcription": [{"timestamps": {"from": "00:00:01,000", "to": "00:00:02,000"}, "text": " Hi."}]},
    ],
)
def test_whisper_and_its_ports_name_nobody(tmp_path, data):
    assert brief(read_files(tmp_path, a=data)) == [(None, 1, 2, "Hi.")]


def test_an_aligner_s_tiers_give_words_and_not_phones(tmp_path):
    rows = [("Ann - words", 1, 1.2, "my"), ("Ann - words", 1.2, 1.3, "sp"), ("Ann - words", 1.3, 2, "card")]
    [turn] = read_files(tmp_path, a=textgrid([*rows, ("Ann - phones", 1, 1.1, "M")]))
    assert turn == Turn("Ann", 1, 2, "my card", (Word(1, 1.2, "my"), Word(1.3, 2, "card")))


def test_elan_speech_may_hang_from_a_tier_of_references(tmp_path):
    child = (
        '<TIER TIER_ID="{}" PARENT_REF="ref@Ann"><ANNOTATION><REF_ANNOTATION ANNOTATION_REF="ref@Ann0">'
        "<ANNOTATION_VALUE>{}</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER>"
    )
    children = child.format("English", "Good day.") + child.format("tx@Ann", "Buenos días.")
    text = eaf([("ref@Ann", 1, 2, "001"), ("Ann gesture", 0, 3, "a wave")], children)
    assert brief(read_files(tmp_path, a=text)) == [("Ann", 1, 2, "Buenos días.")]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        (stm(CALL) + "call 1 Ann 9\n", "line 6: an STM line is"),
        (rttm(CALL) + "SPEAKER call 1 9 -1 <NA> <NA> Ann\n", "line 5: the duration time '-1' is negative"),
        (
            csv(CALL) + "Ann,9,8,Hi\nAnn,soon,9,Hi",
            r"(?s)2 problems.*row 6: it ends.*row 7: the start time 'soon'",
        ),
        ("speaker,start,text\nAnn,1,Hi", "no column named 'end'"),
        ('{"segments": [{"start": 1, "text": "Hi"}]}', "segment 1: the end time is missing"),
        ('{"segments": [\n{"start": 1 "end": 2}]}', "line 2, column 13"),
        (textgrid(CALL)[:-20], "tier 'Zoë': it has 1 of its 2 intervals"),
        (eaf(CALL)[:-30], "not valid XML .*line"),
        (vtt([("Ann", 1, 2, "[music]")]), "holds no cues with speech"),
        ("Ann: Hello.\nBo: Hi.", "not a transcript that gives each turn a start, an end"),
    ],
    ids=lambda text: text[-20:],
)
def test_bad_files_are_refused_with_the_place_and_the_cause(tmp_path, text, reason):
    with pytest.raises(InputError, match=reason) as error:
        read_files(tmp_path, call=text)
    assert str(error.value).startswith(str(tmp_path / "call"))


def test_an_oversized_file_is_refused_unread(tmp_path):
    with (tmp_path / "call.vtt").open("wb") as file:
        file.truncate(limits.TRANSCRIPT_BYTES + 1_000_000)
    with pytest.raises(InputError, match="too large: 51 MB, and the limit is 50 MB"):
        read_transcript([tmp_path / "call.vtt"])


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("a.vtt", "", True),
        ("a.json", "", True),
        ("a.srt", "damaged", True),
        ("a.json", '{"segments": [{"sta', True),
        ("a.json", '{"start_time": "2025-03-01T10:00Z", "speakers": ["Ann", "Bo"]}', False),
        ("notes.txt", "Meet at 10:30 -> bring cake, or 11:00", False),
        ("cast.csv", "speaker,description\nAnn,the agent", False),
        ("items.csv", "id,axis,media,start_s,end_s,transcript\n", False),
        ("suite.json", '{"items": [{"axis": "why", "start_s": 1, "trace": [{"text": "x"}]}]}', False),
        ("a.wav", "RIFF\0\0\0\0WAVEfmt \0\0", False),
    ],
)
def test_is_transcript(tmp_path, name, text, expected):
    (tmp_path / name).write_text(text)
    assert is_transcript(tmp_path / name) is expected


@pytest.mark.parametrize("text", ["Q&A --> 1 < 2.", ""])
def test_a_written_vtt_reads_back(tmp_path, text):
    turns = [Turn("A <b> & c", 59.9996, 3601.5, text), Turn("Bo", 3602, 3603, text)]
    write_vtt(tmp_path / "a.vtt", turns)
    assert brief(read_transcript([tmp_path / "a.vtt"])) == [
        ("A <b> & c", 60, 3601.5, text),
        ("Bo", 3602, 3603, text),
    ]


DAMAGE = st.sampled_from(
    ["", "\n", "\n\n", "-", "9e999", "null", "[]", "{}", "<v ", "-->", *'0.,:;"<>[( \t\0é字']
)


@pytest.mark.parametrize("write", [*WRITERS, rttm])
@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 5000), st.integers(0, 12), DAMAGE), min_size=1, max_size=4))
def test_a_damaged_file_gives_sound_turns_or_an_input_error(tmp_path_factory, write, edits):
    text = write(CALL)
    for position, length, damage in edits:
        start = position % len(text)
        text = text[:start] + damage + text[start + length :]
    with suppress(InputError):
        turns = read_files(tmp_path_factory.getbasetemp(), damaged=text)
        assert turns
        assert all(0 <= turn.start_s <= turn.end_s for turn in turns)
        assert all(one.start_s <= other.start_s for one, other in pairwise(turns))
