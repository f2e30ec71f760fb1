import pytest

from socialcue.core.errors import InputError
from tests.support.transcripts import brief, csv, read_files, rttm, srt, stm, textgrid, vtt

DOCTOR = ("doctor", 1, 3, "What brings you here?")
PATIENT = ("patient", 3.5, 5, "A bad cough.")


@pytest.mark.parametrize(("write", "label"), [(srt, None), (textgrid, "Speaker"), (vtt, "SPEAKER_00")])
def test_a_file_for_each_speaker_is_named_by_what_differs_in_the_names(tmp_path, write, label):
    files = {f"visit_1_{row[0]}_final": write([(label, *row[1:])]) for row in (PATIENT, DOCTOR)}
    assert brief(read_files(tmp_path, **files)) == [DOCTOR, PATIENT]


def test_a_tier_s_name_comes_before_the_file_s(tmp_path):
    assert brief(read_files(tmp_path, a=textgrid([DOCTOR]), b=textgrid([PATIENT]))) == [DOCTOR, PATIENT]


def test_speaker_times_name_the_cues_of_another_file(tmp_path):
    rows = [DOCTOR, ("patient", 2, 2.3, "Hm."), PATIENT, (None, 20, 21, "Far from anyone.")]
    words = srt([(None, *row[1:]) for row in rows])
    assert brief(read_files(tmp_path, words=words, times=rttm(rows[:3]))) == rows


def test_speaker_times_split_a_segment_between_its_words(tmp_path):
    words = [
        {"word": w, "start": a, "end": b} for w, a, b in [("Well?", 1, 2), ("A", 3.3, 3.4), ("cough.", 4, 5)]
    ]
    whisper = {"segments": [{"start": 1, "end": 5, "text": "Well? A cough.", "words": words}]}
    turns = read_files(tmp_path, words=whisper, times=rttm([DOCTOR, PATIENT]))
    assert brief(turns) == [("doctor", 1, 2, "Well?"), ("patient", 3.3, 5, "A cough.")]


def test_one_transcript_in_several_formats_counts_once(tmp_path):
    rows = [DOCTOR, PATIENT]
    unnamed = srt([(None, *row[1:]) for row in rows])
    assert brief(read_files(tmp_path, a=unnamed, b=vtt(rows), c=stm(rows), d=rttm(rows))) == rows


def test_names_that_differ_in_case_or_in_how_an_accent_is_stored_are_one(tmp_path):
    rows = [(name, n, n + 1, "Yes.") for n, name in enumerate(["Zoë", "zoë", "Zoe\u0308", "Zoë"])]
    assert {turn.speaker for turn in read_files(tmp_path, a=vtt(rows))} == {"Zoë"}


def test_the_recording_picks_its_session(tmp_path):
    text = "monday.wav 1 Ann 0 1 Hello.\ntuesday 1 Bo 0 1 Hi.\n"
    assert brief(read_files(tmp_path, "Monday", a=text)) == [("Ann", 0, 1, "Hello.")]
    with pytest.raises(
        InputError, match=r"several recordings \('monday.wav', 'tuesday'\), and none is 'friday'"
    ):
        read_files(tmp_path, "friday", a=text)


def test_a_table_may_name_each_recording_on_its_first_row_only(tmp_path):
    lines = zip(["file", "a.wav", "", "b.wav"], csv([DOCTOR, PATIENT, DOCTOR]).splitlines(), strict=True)
    text = "\n".join(map(",".join, lines))
    assert brief(read_files(tmp_path, "a", table=text)) == [DOCTOR, PATIENT]


def test_live_captions_beside_the_transcript_are_not_another_speaker(tmp_path):
    captions = srt([(None, 2, 6, "what brings you here a bad cuff")])
    assert brief(read_files(tmp_path, cc=captions, transcript=vtt([DOCTOR, PATIENT]))) == [DOCTOR, PATIENT]


def test_two_people_who_say_the_same_are_still_two(tmp_path):
    rows = [("ann", 1, 2, "Hello."), ("bo", 3, 4, "Hello.")]
    assert brief(read_files(tmp_path, **{row[0]: srt([(None, *row[1:])]) for row in rows})) == rows
