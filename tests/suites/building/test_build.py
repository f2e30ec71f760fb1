"""From files to a suite on disk."""

import json
import shutil
from functools import cache
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from socialcue.cli.suites import _print_made
from socialcue.core.errors import InputError
from socialcue.media.sound import stream_pcm, to_samples
from socialcue.nets import voice_activity
from socialcue.recordings import analysis
from socialcue.recordings.lines import listen
from socialcue.suites import load_suite
from socialcue.suites.building import RecordingSummary, build
from socialcue.transcripts import read_transcript, write_vtt
from tests.support.dialogues import CALL, turns, write_call
from tests.support.recordings import SHARED, needs_shared, write_recording, write_tracks


def cuts(built, should_speak):
    asked = (item for item in built.suite.items if item.axis == "when" and not item.live_only)
    return [item.at_s for item in asked if item.should_speak == should_speak]


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")
    return Path(name)


@pytest.fixture
def call(tmp_path):
    return write_call(tmp_path / "calls" / "call.wav")


@pytest.fixture
def recognised(monkeypatch):
    """Tones pass for speech, and each stretch is recognised as its own words. Gives the calls made."""
    calls = []

    def heard_texts(clips):
        calls.extend(map(len, clips))
        return [f"I speak for {len(samples)} samples." for samples in clips]

    def loud(samples):
        return np.pad(samples, (0, -len(samples) % 512)).reshape(-1, 512).std(1) > 0.05

    monkeypatch.setattr("socialcue.recordings.lines.speech_probabilities", loud)
    monkeypatch.setattr(voice_activity, "speech_probabilities", loud)
    monkeypatch.setattr("socialcue.recordings.analysis.heard_texts", heard_texts)
    return calls


def test_the_same_input_gives_the_same_suite(call):
    first, second = build(call, "one"), build(call.parent, "two")
    assert load_suite(first.path).items == first.suite.items == second.suite.items
    before = first.path.read_bytes()
    assert build(call, "one").path.read_bytes() == before
    assert cuts(first, True) == pytest.approx([10.3, 17.7, 23.8], abs=0.05)


def test_the_pause_under_touching_cues_is_found_in_the_sound(tmp_path):
    rows = [CALL[0], ("caller", 4.6, 7, "I ordered a tree."), ("caller", 9, 11, "It never came."), CALL[3]]
    touching = [CALL[0], ("caller", 4.6, 8, rows[1][3]), ("caller", 8, 11, rows[2][3]), CALL[3]]
    built = build(write_call(tmp_path / "call.wav", rows, written=touching), "suite")
    (no,) = (item for item in built.suite.items if item.axis == "when" and not item.should_speak)
    assert (no.at_s, no.tags["kind"]) == (pytest.approx(7.3, abs=0.05), "pause_after_sentence")


def test_blocks_of_a_long_recording_keep_the_clock(tmp_path):
    later = [(who, a + 60, b + 60, text) for who, a, b, text in CALL]
    padded = [(who, a - 0.4, b + 0.4, text) for who, a, b, text in later]
    built = build(write_call(tmp_path / "call.wav", later, written=padded), "suite")
    assert cuts(built, True) == pytest.approx([70.3, 77.6, 83.8], abs=0.05)


def test_a_video_without_sound_trusts_its_transcript_and_says_so(tmp_path):
    write_recording(tmp_path / "mute.mp4", 29, samples=None, fps=1, size=(32, 32))
    write_vtt(tmp_path / "mute.vtt", turns(CALL))
    built = build(tmp_path / "mute.mp4", "suite")
    assert cuts(built, True) == [10.3, 17.7, 23.8]
    assert "no sound" in built.warnings[0]
    assert {item.tags["times"] for item in built.suite.items} == {"unconfirmed"}


@pytest.mark.parametrize(
    "edit",
    [
        lambda data: data["items"].pop(),
        lambda data: data["items"][-1].update(target="the caller"),
        lambda data: data.update(name="ours"),
        lambda data: data.pop("origin"),
        lambda data: data["items"][0].update(answr="A"),
    ],
)
def test_an_edited_suite_is_never_overwritten(call, edit):
    path = build(call, "suite").path
    edit(data := json.loads(path.read_text()))
    path.write_text(json.dumps(data))
    with pytest.raises(InputError, match="was edited"):
        build(call, "suite")
    assert json.loads(path.read_text()) == data


def test_a_suite_that_was_only_moved_and_reindented_is_replaced(call):
    path = build(call, "suite").path
    path.write_text(json.dumps(json.loads(path.read_text())))
    shutil.move("suite", "moved")
    assert len(cuts(build(call, "moved", target="Agent"), True)) == 2


def test_no_items_gives_a_message_and_no_suite(tmp_path):
    with pytest.raises(InputError, match="gave no items"):
        build(write_call(tmp_path / "alone.wav", CALL[:1]), "suite")
    assert not Path("suite").exists()


def test_a_transcript_in_which_nobody_speaks_is_no_fault_in_a_folder(call):
    write_vtt(write_call(call.with_name("hold.wav"), CALL[:1]).with_suffix(".vtt"), [])
    built = build(call.parent, "suite")
    assert built.failed == ()
    assert "hold.vtt holds no cues with speech" in built.unused[0]


def test_an_unknown_target_is_refused_with_the_nearest_name(call):
    with pytest.raises(InputError, match="Did you mean 'agent'"):
        build(call, "suite", target="agnet")


def test_a_wrong_target_is_found_before_anything_is_transcribed(tmp_path, recognised):
    with pytest.raises(InputError, match="left, right"):
        build(write_call(tmp_path / "call.wav", written=(), stereo=True), "suite", target="agent")
    assert not recognised


def test_a_cast_names_people_and_a_row_for_one_recording_wins(call):
    rows = "AGENT,the clerk,\nagent,the florist,call.wav\ncaller,the buyer,\ncalller,x,"
    built = build(call, "suite", cast=write("cast.csv", f"Speaker,Description,Recording\n{rows}"))
    assert {item.target for item in built.suite.items if item.axis == "when"} == {"the florist", "the buyer"}
    assert "row 5: 'calller' speaks in no transcript. Did you mean 'caller'?" in built.warnings[-1]


def test_a_cast_is_checked_only_against_the_recordings_that_its_rows_name(call):
    rows = "agent,the florist,call\nnurse,the nurse,clinic\nnurse,the nurse,call"
    built = build(call, "suite", cast=write("cast.csv", f"speaker,description,recording\n{rows}"))
    (warning,) = (warning for warning in built.warnings if "cast.csv" in warning)
    assert "row 4: 'nurse' does not speak in call." in warning


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ("agent,a man\ncaller,A man", "row 3 describes 'caller' just as 'agent'"),
        ("agent,a man\nagent,a woman", "row 3 describes 'agent' a second time"),
        ("agent,", "row 2 needs both"),
        ("", "no rows"),
    ],
)
def test_a_cast_that_cannot_tell_people_apart_is_refused(call, rows, message):
    with pytest.raises(InputError, match=message):
        build(call, "suite", cast=write("cast.csv", f"speaker,description\n{rows}"))


def test_a_cast_whose_second_column_is_misnamed_is_told_so(call):
    with pytest.raises(InputError, match=r"no column named 'description' or 'place'\. It has: speaker, seat"):
        build(call, "suite", cast=write("cast.csv", "Speaker,Seat\nagent,left"))


def test_shots_give_the_consistency_tag_only_where_they_settle_it(tmp_path):
    def tags(**options):
        items = build(video, "suite", cast=cast, **options).suite.items
        return {round(item.span_s[1]): item.tags.get("consistency") for item in items if item.axis == "who"}

    video = write_call(tmp_path / "call.mp4")
    cast = write("cast.csv", "speaker,description\nagent,the clerk\ncaller,the buyer")
    found = tags(
        shots=write("shots.csv", 'start,end,on screen\n0,0:12.5,Agent\n12.5,16,caller\n21,24,"agent; caller"')
    )
    assert [found[end_s] for end_s in (4, 7, 14, 24, 28)] == [
        "consistent",
        "inconsistent",
        None,
        "consistent",
        None,
    ]
    assert set(tags().values()) == {None}
    with pytest.raises(InputError, match=r"shots\.csv, row 2: 'soon' is not a time"):
        tags(shots=write("shots.csv", "start,end,speaker\nsoon,4,agent"))


def test_a_speaker_on_each_channel_is_transcribed_and_corrections_are_kept(tmp_path, recognised):
    recording = write_call(tmp_path / "call.wav", written=(), stereo=True)
    built = build(recording, "suite")
    assert cuts(built, True) == pytest.approx([10.3, 17.7, 23.8], abs=0.05)
    assert {item.tags["labels"] for item in built.suite.items} == {"model-labelled"}
    (saved,) = built.made[0].transcripts
    assert [turn.speaker for turn in read_transcript([saved])] == ["left", "right", "left", "right", "left"]

    saved.write_text(corrected := saved.read_text().replace("I speak", "We talk"))
    recognised.clear()
    again = build(tmp_path, "suite")
    assert (saved.read_text(), recognised, again.unused) == (corrected, [], ())
    assert {item.tags["labels"] for item in again.suite.items} == {"model-labelled"}
    assert all(
        item.reference.startswith("We talk") for item in again.suite.items if getattr(item, "has_reply", 0)
    )


def test_a_transcription_that_is_stopped_goes_on_where_it_was(tmp_path, recognised, monkeypatch):
    def stops_at_the_second_speaker(clips):
        if recognised:
            raise KeyboardInterrupt
        return heard_texts(clips)

    recording, heard_texts = write_call(tmp_path / "call.wav", written=(), stereo=True), analysis.heard_texts
    monkeypatch.setattr(analysis, "cores", lambda: 1)
    with monkeypatch.context() as stopping:
        stopping.setattr(analysis, "heard_texts", stops_at_the_second_speaker)
        with pytest.raises(KeyboardInterrupt):
            build(recording, "suite")
    assert len(recognised) == 3
    (saved,) = build(recording, "suite").made[0].transcripts
    assert (len(recognised), len(read_transcript([saved])), [*saved.parent.iterdir()]) == (5, 5, [saved])


def test_another_recording_of_the_same_name_is_transcribed_afresh(tmp_path, recognised):
    first = build(write_call(tmp_path / "call.wav", written=(), stereo=True), "suite")
    second = build(write_call(tmp_path / "call.wav", CALL[:-1], written=(), stereo=True), "suite")
    assert (len(cuts(first, True)), len(cuts(second, True))) == (3, 2)


def test_speaker_times_without_words_are_transcribed(tmp_path, recognised):
    recording = write_call(tmp_path / "call.wav", written=())
    write(
        "call.rttm",
        "".join(f"SPEAKER call 1 {a} {b - a:.2f} <NA> <NA> {who} <NA> <NA>\n" for who, a, b, _ in CALL),
    )
    built = build(recording, "suite", target="agent")
    assert cuts(built, True) == pytest.approx([10.3, 23.8], abs=0.05)
    assert built.made[0].transcribed


def test_two_tracks_are_built_as_two_channels_are(tmp_path, recognised):
    channels = write_call(tmp_path / "call.wav", written=(), stereo=True)
    sides = to_samples(np.concatenate([*stream_pcm(channels, channels=2)])).T
    tracks = write_tracks(tmp_path / "call.mov", [("mono", side) for side in sides], "pcm_s16le")
    assert cuts(build(tracks, "tracks"), True) == cuts(build(channels, "channels"), True) != []


def test_words_without_speakers_get_them_from_the_channels(tmp_path, recognised):
    recording = write_call(tmp_path / "call.wav", written=[(None, *row[1:]) for row in CALL], stereo=True)
    built = build(recording, "suite", target="right")
    assert (cuts(built, True), recognised) == (pytest.approx([17.7], abs=0.05), [])


@pytest.mark.parametrize("layout", ["mono", "stereo"])
def test_one_mixed_channel_without_speakers_names_the_tool_to_run(tmp_path, recognised, layout):
    mixed = np.sin(np.arange(80_000, dtype=np.float32)) / 2
    with pytest.raises(InputError, match="whisperx --diarize"):
        build(write_recording(tmp_path / "call.wav", samples=mixed, layout=layout), "suite")


@needs_shared("meetings")
def test_the_meetings_give_enough_items_of_each_kind():
    built = build(SHARED / "meetings", "suite")
    yes, no = len(cuts(built, True)), len(cuts(built, False))
    assert sum(made.who for made in built.made) >= 8
    for item in built.suite.items:
        if item.axis == "who":
            assert all(words in item.transcript for _, words in item.option_parts)
        elif item.should_speak:
            assert item.speech_end_s <= item.at_s
            assert item.tags.get("mistake") != "cut_off"
    assert yes + no >= 12
    assert 0.35 <= yes / (yes + no) <= 0.65
    assert not [warning for warning in built.warnings if "does not fit" in warning]


@needs_shared("meetings", "transcripts/ami")
def test_every_format_of_a_meeting_gives_the_same_items(monkeypatch):
    monkeypatch.setattr("socialcue.recordings.analysis.listen", cache(listen))
    name = "ES2004a_948-1042"
    vtt, ami = SHARED / "meetings" / f"{name}.vtt", SHARED / "transcripts" / "ami"
    rows = [list(row.values())[1:] for row in json.loads((ami / f"{name}.seglst.json").read_text())]

    def clock(at_s):
        return f"00:{int(at_s // 60):02}:{at_s % 60:06.3f}".replace(".", ",")

    cues = (f"{n}\n{clock(a)} --> {clock(b)}\n{who}: {text}\n" for n, (who, a, b, text) in enumerate(rows, 1))
    sheet = "speaker,start,end,text\n" + "\n".join(f'{who},{a},{b},"{text}"' for who, a, b, text in rows)
    formats = [
        ami / f"{name}.stm",
        ami / f"{name}.seglst.json",
        write("m.srt", "\n".join(cues)),
        write("m.csv", sheet),
    ]
    expected = build(vtt.with_suffix(".wav"), "suite", transcripts=vtt)
    assert cuts(expected, True)
    for path in formats:
        assert build(vtt.with_suffix(".wav"), "suite", transcripts=path).suite.items == expected.suite.items


@needs_shared("call")
@pytest.mark.slow
def test_the_bank_call_without_its_transcript_gives_its_changes_of_turn():
    expected = cuts(build(SHARED / "call", "given"), True)
    found = cuts(build(shutil.copy(SHARED / "call" / "bank-call.wav", "."), "heard"), True)
    near = [at_s for at_s in expected if any(abs(at_s - other_s) <= 0.3 for other_s in found)]
    assert len(near) >= 0.8 * len(expected) >= 5


def test_a_long_table_lists_the_recordings_that_gave_items(capsys):
    made = [RecordingSummary(f"call-{number}", (), False, live=number == 45) for number in range(50)]
    _print_made(SimpleNamespace(made=tuple(made)))
    _, only, others = capsys.readouterr().out.splitlines()
    assert (only.split()[0], others.strip()) == ("call-45", "and 49 more, with no item")
