from collections import Counter

import pytest

from socialcue.suites.building.moments import changes
from socialcue.transcripts import Turn, read_transcript, write_vtt
from tests.support import transcripts as written
from tests.support.dialogues import CALL, CAST, conversation
from tests.support.recordings import SHARED, needs_shared
from tests.support.transcripts import read_files


def bracketed(rows):
    return written.srt([(None, a, b, f"({who}) {text}") for who, a, b, text in rows])


def renamed(name, row=2):
    return [(name, *each[1:]) if index == row else each for index, each in enumerate(CALL)]


def speaker_at(turns, at_s):
    return next(turn.speaker for turn in turns if turn.start_s <= at_s < turn.end_s)


FORMS = [bracketed, written.srt, written.vtt, written.csv, written.seglst, written.whisperx]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "mark", ["speaker ?", "Speaker?", "?", "UNKNOWN", "SPEAKER_UNKNOWN", "Unknown speaker", "UU", "N/A"]
)
def test_a_mark_for_an_unknown_speaker_is_nobody(tmp_path, form, mark):
    turns = read_files(tmp_path, talk=form(renamed(mark)))
    assert {turn.speaker for turn in turns} == {"agent", "caller", None}
    assert [turn.text for turn in turns if not turn.speaker] == ["about three weeks ago."]


@pytest.mark.parametrize("name", ["Unknown Speaker 2", "Nan", "Sam Jr."])
def test_a_name_that_only_looks_like_one_is_kept(tmp_path, name):
    assert speaker_at(read_files(tmp_path, talk=written.vtt(renamed(name))), 9) == name


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("row", [1, 2])
@pytest.mark.parametrize("spelling", ["caller.", "Caller;"])
def test_stray_punctuation_makes_no_third_person(tmp_path, form, row, spelling):
    turns = read_files(tmp_path, talk=form(renamed(spelling, row)))
    assert {turn.speaker for turn in turns} == {"agent", "caller"}
    assert speaker_at(turns, 5) == speaker_at(turns, 9) == "caller"


def test_a_saved_transcript_keeps_a_speaker_unknown(tmp_path):
    turns = [Turn("ana", 0, 1, "Hello."), Turn(None, 2, 3, "Who?"), Turn("ben", 4, 5, "Me.")]
    write_vtt(tmp_path / "saved.vtt", turns)
    assert read_transcript([tmp_path / "saved.vtt"]) == turns


@pytest.mark.parametrize(
    ("rows", "lost_s"),
    [(renamed(None), {11.5}), (renamed(None, 3), {11.5}), ([*CALL, (None, 10.6, 11, "Yeah.")], {11.5})],
)
def test_no_change_of_turn_rests_on_an_unknown_speaker(rows, lost_s):
    def replies_s(rows):
        return {change.reply.start_s for change in changes(conversation(rows, CAST), None, Counter())}

    assert replies_s(rows) == replies_s(CALL) - lost_s != replies_s(CALL)


@needs_shared("field")
def test_the_cue_that_whisper_cpp_could_not_place():
    turns = read_transcript([SHARED / "field" / "whisper-cpp-diarize.srt"])
    assert Counter(turn.speaker for turn in turns) == {"speaker 0": 7, "speaker 1": 9, None: 1}
