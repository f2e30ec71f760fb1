from pathlib import Path

import pytest

from socialcue.cli import main
from socialcue.suites import load_suite
from tests.support.dialogues import CALL, write_call


def build(capsys, *arguments):
    with pytest.raises(SystemExit) as stopped:
        main(["build", *arguments, "--out", "suite"])
    return stopped.value.code, *capsys.readouterr()


def test_it_prints_what_was_made_and_skipped_and_other_files_are_no_error(capsys):
    write_call(Path("calls/[b]march/call.wav"))
    write_call(Path("calls/april/call.wav"))
    write_call(Path("calls/voicemail.wav"), CALL[:1])
    write_call(Path("calls/untranscribed.wav"), CALL[:1], written=())
    Path("calls/notes.txt").write_text("Call the nursery.")
    status, out, _ = build(capsys, "calls")
    items = load_suite(Path("suite/suite.json")).items
    assert status == 0
    assert {item.recording for item in items} == {"[b]march/call", "april/call"}
    assert "[b]march/call" in out
    assert "2  replies by someone not heard alone" in out
    assert "untranscribed.wav has one mixed channel" in out
    assert "12 when (6 yes, 6 no) and 6 how items" in out


def test_bad_pairs_give_status_3_and_do_not_stop_the_rest(capsys):
    for name in ("a", "b", "c"):
        write_call(Path(f"calls/{name}.wav"))
    Path("calls/a.vtt").write_text("WEBVTT\n\n00:05.000 --> 00:01.000\n<v agent>Backwards.\n")
    Path("calls/b.wav").write_bytes(b"not sound")
    status, out, _ = build(capsys, "calls")
    assert status == 3
    assert "a.vtt, line 3" in out
    assert "b.wav cannot be decoded" in out
    assert {item.recording for item in load_suite(Path("suite/suite.json")).items} == {"c"}


@pytest.mark.parametrize(("source", "message"), [("nowhere", "does not exist"), (".", "holds no recording")])
def test_nothing_to_build_from_is_one_message_and_status_2(capsys, source, message):
    status, out, err = build(capsys, source)
    assert (status, out) == (2, "")
    assert message in err
