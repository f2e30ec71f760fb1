import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import socialcue
from socialcue.runs.observing import survey
from socialcue.runs.observing.tags import tags_of
from tests.speech.sounds import talk, track
from tests.support import runs
from tests.support.observed import reply, sides_of_call, write_call, write_sides
from tests.support.recordings import write_tracks
from tests.support.speech import RATE

TURN_END_S = 4 + len(talk()) / RATE
CUES = [
    (0.2, 3.2, "Bot", "Hello."),
    (4, 6, "Ann", "My card."),
    (7.5, 12, "Bot", "Well."),
    (9, 9.3, "Ann", "Stop!"),
]


def observe(calls="calls", out="run", target="right", **options):
    return socialcue.observe(calls, out, target=target, **options)


def command(*options, target="right"):
    return runs.socialcue("observe", "calls", "--target", target, "--out", "run", *options)


def write_vtt(path, cues=CUES):
    lines = (f"00:{start:06.3f} --> 00:{end:06.3f}\n<v {who}>{text}\n" for start, end, who, text in cues)
    Path(path).write_text("\n".join(["WEBVTT\n", *lines]), encoding="utf-8")


def assert_is_the_call(run):
    turn, overlap = run.outcomes()
    assert (turn.cut_off, overlap.stopped) == (False, False)
    assert (turn.at_s, turn.gap_s, overlap.at_s) == pytest.approx((TURN_END_S + 0.8, 0.8, 9), abs=0.06)
    return turn, overlap


@pytest.fixture
def heard(monkeypatch):
    """The names of the calls whose sound is analysed."""
    names, hear = [], survey.hear
    monkeypatch.setattr(
        survey, "hear", lambda each, target: names.append(each.files.file_name) or hear(each, target)
    )
    return names


def test_a_call_gives_rows_that_replay_and_that_other_commands_take():
    write_call("calls/v2/a.wav")
    run = observe()
    turn, overlap = assert_is_the_call(run)
    assert run.results.observed
    assert (turn.recording, turn.tags, overlap.kind) == ("v2/a.wav", {"folder": "v2"}, "backchannel")
    assert overlap.tags["labels"] == "model-labelled"
    assert run.results.slices["folder"]["v2"]["when.gap_p50_s"].value == turn.gap_s

    rows = Path("run/items.jsonl").read_text("utf-8")
    assert {"at_s", "recording", "cut_off", "gap_s"} <= json.loads(rows.splitlines()[0]).keys()
    shutil.rmtree("calls")
    assert socialcue.score("run").results == run.results
    assert Path("run/items.jsonl").read_text("utf-8") == rows
    assert runs.socialcue("gate", "run", "--require", "when.gap_p50_s<=1").status == 0
    assert runs.socialcue("gate", "run", "--require", "when.gap_p50_s<=0.5").status == 1
    assert runs.socialcue("export", "run", "--format", "csv", "--out", "rows.csv").status == 0
    assert "v2/a.wav" in Path("rows.csv").read_text("utf-8")


def test_a_moment_has_its_clip_and_a_timeline_on_that_clips_clock():
    write_sides("calls/a.wav", *reversed(sides_of_call()))
    run = observe(target="LEFT")
    for item, outcome in zip(run.items(), assert_is_the_call(run), strict=True):
        assert (item.media, item.channel) == (str(Path("calls/a.wav").absolute()), "right")
        assert outcome.timeline.duration_s == pytest.approx(item.end_s - item.start_s)
        starts_s = [start_s for start_s, _ in outcome.timeline.agent + outcome.timeline.caller]
        assert pytest.approx(outcome.at_s - item.start_s) in starts_s


def test_a_quick_agent_that_breaks_off_and_answers_has_stopped():
    steady = reply(5)[: int(np.abs(reply(5)[2 * RATE : 3 * RATE]).argmax()) + 2 * RATE]
    stop_s = len(steady) / RATE
    word = talk(words=("coffee",))[: RATE // 2]
    write_sides(
        "calls/a.wav",
        track(9, (stop_s - 0.3, word)),
        track(9, (0, steady), (stop_s + 0.7, reply(4))),
    )
    turn, overlap = observe().outcomes()
    assert (overlap.stopped, overlap.stop_s, turn.gap_s) == pytest.approx((True, 0.3, 0.5), abs=0.06)


def test_two_tracks_of_one_file_and_two_files_are_each_one_call(heard):
    caller, agent = sides_of_call()
    write_tracks("a.mkv", [("mono", caller[None]), ("mono", agent[None])], "flac")
    assert_is_the_call(observe("a.mkv", "tracks"))
    write_sides("calls/17_Bot.wav", agent)
    write_sides("calls/17_customer.wav", caller[: 10 * RATE])
    for _ in range(2):
        assert assert_is_the_call(observe(out="calls/run", target="bot", align="start"))[0].recording == "17"
    assert heard == ["a.mkv", "17"]


def test_a_transcript_names_the_channel_and_tells_the_kind_but_the_sound_gives_the_times():
    write_call("calls/a.wav")
    write_vtt("calls/a.vtt")
    assert assert_is_the_call(observe(target="bot"))[1].kind == "interruption"


@pytest.mark.parametrize("channels", [1, 2])
def test_mixed_voices_are_timed_by_their_transcript(channels):
    write_sides("calls/a.wav", *[sum(sides_of_call())] * channels)
    write_vtt("calls/a.vtt")
    run = observe(target="Bot")
    turn, overlap = run.outcomes()
    assert (turn.at_s, turn.gap_s, overlap.kind, overlap.stopped) == (7.5, 1.5, "interruption", False)
    assert any("timed by their transcripts" in note for note in run.results.notes["all"])


@pytest.mark.parametrize(
    ("mix", "cues", "target", "remedy"),
    [
        ([], [], "agent", "--target left or --target right"),
        ([], CUES, "bott", "Did you mean 'Bot'?"),
        ([1], [], "right", "one mixed channel, and it has no transcript. Export each party"),
        ([1], CUES, "right", "Choose from: Ann, Bot."),
        ([1, 1], [], "right", "the same sound on both channels. Export each party"),
        ([1, 0.7], CUES, "right", "Give the agent's name as --target: Ann or Bot."),
        ([1], CUES[:1], "Bot", "must name the caller too"),
        ([1], [*CUES, (50, 51, "Ann", "Bye.")], "Bot", "the transcript of this very recording"),
    ],
)
def test_what_cannot_be_told_apart_is_refused_with_the_remedy(mix, cues, target, remedy):
    sides = sides_of_call()
    write_sides("calls/a.wav", *[gain * sum(sides) for gain in mix] or sides)
    if cues:
        write_vtt("calls/a.vtt", cues)
    printed = command(target=target)
    assert (printed.status, remedy in printed.err) == (2, True), printed.err


def test_a_wrong_target_stops_a_large_folder_at_once_and_leaves_its_run(heard):
    write_call("calls/0.wav")
    run = observe()
    for number in range(1, 100):
        os.link("calls/0.wav", f"calls/{number}.wav")
    assert command(target="agent").status == 2
    assert len(heard) < 15
    assert socialcue.open_run("run").results == run.results


def test_the_callers_channel_as_the_target_is_doubted():
    write_sides("calls/a.wav", *(np.tile(side, 2) for side in sides_of_call()))
    assert "Check that --target names the agent" in command(target="left").out
    assert "--target" not in command().out


def test_a_few_talkative_callers_neither_hide_a_wrong_target_nor_cast_doubt_on_the_right_one():
    write_sides("calls/talkative.wav", track(21, (4, reply(10))), track(21, (0.2, reply(3)), (15, reply(2))))
    for name in "ab":
        write_sides(f"calls/{name}.wav", *(np.tile(side, 2) for side in sides_of_call()))
    assert "first in 3 of 3 calls, and more in 2" in command(target="left").out
    assert "--target" not in command().out


def test_only_new_and_changed_files_are_heard_again(heard):
    for name in "abcd":
        write_call(f"calls/{name}.wav")
    observe()
    heard.clear()
    Path("calls/a.wav").touch()
    write_call("calls/b.wav", gap_s=1.5)
    write_vtt("calls/c.vtt")
    Path("calls/d.wav").unlink()
    write_call("calls/e.wav")
    gaps_s = {each.recording[0]: each.gap_s for each in observe().outcomes() if each.axis == "when"}
    assert sorted(heard) == ["b.wav", "c.wav", "e.wav"]
    assert gaps_s == pytest.approx({"a": 0.8, "b": 1.5, "c": 0.8, "e": 0.8}, abs=0.06)


def test_a_call_that_left_the_folder_is_named_once():
    for name in ("kept", "mon/gone"):
        write_call(f"calls/{name}.wav")
    observe()
    Path("calls/mon/gone.wav").unlink()
    assert command().err.split("time:")[1].split() == ["-", "mon/gone.wav"]
    assert "gone" not in command().err


def test_a_call_with_a_silent_party_is_named():
    write_call("calls/good.wav")
    write_sides("calls/mute.wav", sides_of_call()[0], track(14))
    assert command().err.split("is heard in these calls:")[1].split() == ["-", "mute.wav"]


def test_an_unreadable_file_is_named_and_the_rest_are_scored():
    write_call("calls/good.wav")
    Path("calls/broken.wav").write_bytes(b"RIFF")
    write_sides("calls/mono.wav", talk())
    printed = command()
    assert (printed.status, "broken.wav" in printed.err, "mono.wav" in printed.err) == (3, True, True)
    assert_is_the_call(socialcue.open_run("run"))
    assert runs.socialcue("gate", "run", "--require", "when.gap_p50_s<=1").status == 1


def test_an_observed_run_and_a_models_never_replace_each_other():
    write_call("calls/a.wav")
    observe()
    with pytest.raises(socialcue.InputError, match="holds a run of recorded calls"):
        runs.run_items([runs.who(0)], "baseline:random")
    runs.run_items([runs.who(0)], "baseline:random", out="model")
    with pytest.raises(socialcue.InputError, match="Give another --out"):
        observe(out="model")


NAMES = ["a.wav", "mon/a.wav", "mon/queue=cards/late/b.wav", "tue/b.wav", "tue/c.flac"]


def tags_from(table):
    Path("calls.csv").write_text(table, encoding="utf-8")
    return tags_of(NAMES, Path("calls.csv"))


def test_subfolders_and_a_table_give_tags(caplog):
    tags = tags_from("Call ID;Version\nA.WAV;1\nC:\\calls\\mon\\a.wav;2\nc;3\ngone.wav;4\n")
    assert [tags[name] for name in NAMES] == [
        {"version": "1"},
        {"folder": "mon", "version": "2"},
        {"folder": "mon", "subfolder": "late", "queue": "cards"},
        {"folder": "tue"},
        {"folder": "tue", "version": "3"},
    ]
    assert "tue/b.wav" in caplog.text


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ("file,v\nb.wav,1", "could be mon/queue=cards/late/b.wav or tue/b.wav"),
        ("file,v\nc,1\nc.flac,2", "row 2 and row 3 differ"),
        ("file,v\nz,1", "names none of the recordings"),
        ("day,v\nc,1", "no column named 'file'"),
    ],
)
def test_a_table_that_does_not_fit_says_why(table, cause):
    with pytest.raises(socialcue.InputError, match=cause):
        tags_from(table)


def test_a_threshold_is_changed_without_hearing_the_call_again(heard):
    write_call("calls/a.wav")
    assert re.search(r"no_response +0\.0", command().out)
    printed = command("--turn-rule", "no_response_s=0.5").out
    assert re.search(r"no_response +100\.0.*turn_rules:no_response_s=0\.5", printed, re.DOTALL)
    assert heard == ["a.wav"]
