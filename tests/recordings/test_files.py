import pytest

from socialcue.recordings.files import beside, in_folder


def touch(folder, names):
    for name in names.split():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text("notes")


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("a.WAV A.vtt notes.txt ._a.WAV .git/b.wav", {"a.WAV": "A.vtt"}),
        (
            "m_Rec.m4a m_Rec_1920x1080.mp4 m_Rec.transcript.vtt m_Rec.cc.vtt",
            {"m_Rec_1920x1080.mp4": "m_Rec.transcript.vtt"},
        ),
        (
            "v1.wav v1_doctor.srt v1_patient.srt v10.wav",
            {"v1.wav": "v1_doctor.srt v1_patient.srt", "v10.wav": ""},
        ),
        ("c.wav c.vtt c_2.wav c_2.vtt", {"c.wav": "c.vtt", "c_2.wav": "c_2.vtt"}),
        ("audio/a.mp3 text/a.srt", {"audio/a.mp3": "text/a.srt"}),
        ("x/a.wav x/a.vtt y/a.wav y/a.vtt", {"x/a.wav": "x/a.vtt", "y/a.wav": "y/a.vtt"}),
        ("x/a.wav x/a.vtt y/a.wav", {"x/a.wav": "x/a.vtt", "y/a.wav": ""}),
        ("a.wav a.vtt a.rttm", {"a.wav": "a.rttm a.vtt"}),
    ],
)
def test_recordings_find_their_transcripts(tmp_path, names, expected):
    def relative(*paths):
        return " ".join(path.relative_to(tmp_path).as_posix() for path in paths)

    touch(tmp_path, names)
    pairs, _ = in_folder(tmp_path, [], [])
    assert {relative(pair.recording): relative(*pair.transcripts) for pair in pairs} == expected
    assert len({pair.name for pair in pairs}) == len(pairs)


def test_a_given_file_serves_its_namesake_or_else_every_recording_without_one(tmp_path):
    touch(tmp_path, "in/a.wav in/a.vtt in/b.wav in/c.wav in/c.vtt in/lost.vtt a.srt corpus.stm")
    pairs, strays = in_folder(tmp_path / "in", [tmp_path / "a.srt", tmp_path / "corpus.stm"], [])
    assert [pair.transcripts[0].name for pair in pairs] == ["a.srt", "corpus.stm", "c.vtt"]
    assert strays == [tmp_path / "in" / "lost.vtt"]


def test_one_recording_does_not_take_the_transcript_of_its_neighbour(tmp_path):
    touch(tmp_path, "call.wav call_2.wav call_2.vtt")
    assert beside(tmp_path / "call.wav", []) == ()
    assert beside(tmp_path / "call_2.wav", []) == (tmp_path / "call_2.vtt",)
