import pytest

from socialcue.recordings.files import find_recordings
from tests.support.recordings import write_recording


def in_folder(folder, given=(), target=None, wants_picture=True):
    return find_recordings(folder, given, [], target, wants_picture)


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
    pairs, _ = in_folder(tmp_path)
    assert {relative(pair.recording): relative(*pair.transcripts) for pair in pairs} == expected
    assert len({pair.name for pair in pairs}) == len(pairs)


def test_a_given_file_serves_its_namesake_or_else_every_recording_without_one(tmp_path):
    touch(tmp_path, "in/a.wav in/a.vtt in/b.wav in/c.wav in/c.vtt in/lost.vtt a.srt corpus.stm")
    pairs, strays = in_folder(tmp_path / "in", [tmp_path / "a.srt", tmp_path / "corpus.stm"])
    assert [pair.transcripts[0].name for pair in pairs] == ["a.srt", "corpus.stm", "c.vtt"]
    assert strays == [f"{tmp_path / 'in' / 'lost.vtt'} has no recording of its name."]


def test_one_recording_does_not_take_the_transcript_of_its_neighbour(tmp_path):
    touch(tmp_path, "call.wav call_2.wav call_2.vtt")
    assert in_folder(tmp_path / "call.wav")[0][0].transcripts == ()
    assert in_folder(tmp_path / "call_2.wav")[0][0].transcripts == (tmp_path / "call_2.vtt",)


@pytest.mark.parametrize(
    ("names", "target", "expected"),
    [
        ("user_1_2.wav bot_1_2.wav user_1_3.wav bot_1_3.wav", None, ["1_2: bot user", "1_3: bot user"]),
        ("X.wav X_user.wav X_bot.wav Y.wav", "bot", ["X: bot user", "Y:"]),
        ("X_merged.wav X_user.wav X_bot.wav", "right", ["X: bot user"]),
        (
            "merged_20260301_120000.wav user_20260301_120001.wav bot_20260301_120001.wav",
            None,
            ["20260301_120001: bot user"],
        ),
        (
            "merged_20261231_235959.wav user_20270101_000000.wav bot_20270101_000000.wav",
            None,
            ["20270101_000000: bot user"],
        ),
        ("user_99999999_999999.wav bot_99999999_999999.wav", None, ["99999999_999999: bot user"]),
        ("room-agent-9.ogg room-caller-9.ogg", None, ["room-9: agent caller"]),
        ("17/agent.wav 17/ann.wav", "Agent", ["17: agent ann"]),
        ("17-in.ulaw 17-out.ulaw", None, ["17: in out"]),
        ("agent_1.wav agent_2.wav ann_1.wav", "agent", ["agent_1:", "agent_2:", "ann_1:"]),
        ("X.mp4 X_user.wav X_bot.wav", None, ["X:", "X_bot:", "X_user:"]),
    ],
)
def test_the_files_of_each_party_are_one_call(tmp_path, names, target, expected):
    touch(tmp_path, names)
    found, unused = in_folder(tmp_path, target=target)
    assert [" ".join([f"{each.name}:", *each.parties]) for each in found] == expected
    assert sum(len(each.parties) or 1 for each in found) + len(unused) == len(names.split())


@pytest.mark.parametrize(("names", "target"), [("to_bot to_user", "right"), ("call_1 call_2", "2")])
def test_whole_calls_whose_names_look_like_parties_stay_apart(tmp_path, names, target):
    for name in names.split():
        write_recording(tmp_path / f"{name}.wav", 1, layout="stereo")
    assert [each.name for each in in_folder(tmp_path, target=target)[0]] == names.split()
