"""However a telephone system saves a call, `observe` and `build` find the same conversation in it."""

import json
from pathlib import Path

import av
import numpy as np
import pytest

import socialcue
from socialcue.media.sound import stream_pcm, to_pcm
from socialcue.recordings.files import find_recordings
from socialcue.recordings.joining import delays_of
from socialcue.recordings.recording import open_recording
from tests.runs.test_observing import assert_is_the_call, command, observe, write_vtt
from tests.speech.sounds import talk, track
from tests.support.observed import reply, sides_of_call, speaker, write_call, write_sides
from tests.support.recordings import SHARED, needs_shared, write_tracks
from tests.support.speech import RATE

FIELD = SHARED / "field" / "calls"
BANK_GAPS_S = [3.58, 1.72, 2.10, 1.40]
NOON_NS = 1_780_000_000 * 10**9


def gaps_s(run):
    return [each.gap_s for each in run.outcomes() if each.axis == "when"]


def write_sound(
    path, samples, codec="pcm_s16le", rate=RATE, *, kind=None, start_s=0, tags=None, options=None
):
    Path(path).parent.mkdir(exist_ok=True)
    with av.open(str(path), "w", kind, container_options=options) as file:
        file.metadata.update(tags or {})
        stream = file.add_stream(codec, rate, layout="mono")
        frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], "s16", "mono")
        frame.sample_rate, frame.pts = RATE, round(start_s * RATE)
        file.mux([*stream.encode(frame), *stream.encode(None)])
    return Path(path)


def legs_of_transfer():
    """The caller, a leg that greets, and the leg that answers."""
    caller, agent = sides_of_call()
    is_early = np.arange(len(agent)) < 4 * RATE
    return caller, agent * is_early, agent * ~is_early


@pytest.mark.parametrize("as_tracks", [False, True])
def test_a_third_leg_is_named_with_the_remedy_and_then_heard(as_tracks):
    write_sides("calls/plain.wav", *sides_of_call())
    if as_tracks:
        write_tracks("calls/moved.mkv", [("mono", leg) for leg in legs_of_transfer()], "flac")
    else:
        write_sides("calls/moved.wav", *legs_of_transfer())
    printed = command()
    assert (printed.status, "--target 2,3" in " ".join(printed.err.split())) == (3, True)
    assert gaps_s(observe(target="2,3")) == pytest.approx([0.8, 0.8], abs=0.06)
    assert "2 of 2 calls are unchanged" in command(target="2,3").err


def test_a_transcript_tells_which_legs_are_the_agents():
    write_sides("calls/a.wav", *reversed(legs_of_transfer()))
    write_vtt("calls/a.vtt")
    assert_is_the_call(observe(target="Bot"))


def test_a_silent_channel_a_copy_and_a_mix_are_no_legs():
    caller, agent = sides_of_call()
    write_sides("calls/a.wav", caller, agent, track(14), caller + agent, agent)
    assert_is_the_call(observe())


def test_a_channel_that_only_copies_another_is_no_target():
    caller, agent = sides_of_call()
    write_sides("calls/a.wav", caller, caller, agent)
    with pytest.raises(socialcue.InputError, match="Choose from: 1, 3"):
        observe()
    assert_is_the_call(observe(target="2,3"))


def test_one_party_alone_beside_the_mix_is_a_side():
    caller, agent = sides_of_call()
    write_sides("calls/a.wav", caller + agent, agent)
    assert gaps_s(observe()) == pytest.approx([0.8], abs=0.06)


def test_a_third_file_is_named_with_the_remedy_and_then_heard():
    for word, leg in zip(("caller", "agent", "billing"), legs_of_transfer(), strict=True):
        write_sides(f"calls/17-{word}.wav", leg)
    with pytest.raises(socialcue.InputError, match="--target agent,billing"):
        observe(target="agent")
    assert_is_the_call(observe(target="agent,billing"))


def test_files_of_unequal_length_need_to_be_told_which_ends_agree():
    caller, agent = sides_of_call()
    write_sides("calls/17-agent.wav", agent)
    write_sides("calls/17-caller.wav", caller[3 * RATE :])
    write_vtt("calls/17-agent.vtt", [(0.2, 3.2, "Bot", "Hello."), (7.5, 12, "Bot", "Well.")])
    write_vtt("calls/17-caller.vtt", [(1, 3, "Ann", "My card."), (6, 6.3, "Ann", "Stop!")])
    for refused in (lambda: observe(target="agent"), lambda: socialcue.build("calls", "suite")):
        with pytest.raises(socialcue.InputError, match=r"lasts 11\.00 s.*--align start.*--align end"):
            refused()
    assert command("--align", "end", target="agent").status == 0
    assert assert_is_the_call(socialcue.open_run("run"))[1].kind == "interruption"


@pytest.mark.parametrize("name", ["17-caller.wav.vtt", "17-Caller.vtt", "17-caller.en.vtt"])
def test_a_late_partys_transcript_is_moved_with_its_sound_however_it_is_named(name):
    write_sound("calls/17-agent.wav", reply(3))
    write_sound("calls/17-caller.wav", reply(1))
    write_vtt(f"calls/{name}", [(0, 1, "Ann", "My card.")])
    (files,), _ = find_recordings(Path("calls"), [], [], "agent", False)
    assert [turn.span for turn in open_recording(files, "agent", "end", Path("out")).turns] == [(2, 3)]


def stamped(path, samples, start_s):
    return write_sound(f"{path}.ogg", samples, "libopus", start_s=5 + start_s)


def broadcast_wave(path, samples, start_s):
    tags = {"time_reference": str(round((3600 + start_s) * RATE))}
    return write_sound(f"{path}.wav", samples, tags=tags, options={"write_bext": "1"})


def egress_info(path, samples, start_s):
    file = {"filename": f"room/{path}.wav", "startedAt": str(NOON_NS + round(start_s * 1e9))}
    event = {"egressInfo": {"startedAt": str(NOON_NS), "fileResults": [file]}}
    Path(f"EG_{path}.json").write_text(json.dumps(event))
    return write_sound(f"{path}.wav", samples)


def manifest(path, samples, start_s):
    job = {
        "egress_id": "EG_1",
        "started_at": NOON_NS + round(start_s * 1e9),
        "files": [{"filename": f"{path}.wav"}],
    }
    Path(f"EG_{path}.json").write_text(json.dumps(job))
    return write_sound(f"{path}.wav", samples)


def created(path, samples, start_s):
    tags = {"creation_time": f"2026-03-01T12:00:{start_s:09.6f}Z"}
    return write_sound(f"{path}.mka", samples, "flac", tags=tags)


@pytest.mark.parametrize("write", [stamped, broadcast_wave, egress_info, manifest, created])
def test_files_that_say_when_they_began_are_aligned(write):
    paths = [write("first", reply(3), 0), write("late", reply(2.2), 0.8)]
    assert list(delays_of(paths, "start").values()) == pytest.approx([0, 0.8], abs=0.01)


@pytest.mark.parametrize(
    ("write", "is_exact"), [(stamped, True), (egress_info, True), (manifest, False), (created, False)]
)
def test_the_start_of_a_job_or_a_file_is_believed_only_if_the_ends_then_agree(write, is_exact):
    paths = [write("first", reply(3), 0), write("late", reply(1), 0.8)]
    assert list(delays_of(paths, "start").values()) == pytest.approx([0, 0.8 * is_exact], abs=0.01)


def test_a_track_that_starts_late_keeps_its_place():
    caller, agent = sides_of_call()
    write_tracks("a.mkv", [("mono", caller[3 * RATE :]), ("mono", agent)], "flac", starts_s=[3, 0])
    assert_is_the_call(observe("a.mkv"))


@pytest.mark.parametrize(
    ("suffix", "kind", "codec", "rate"),
    [
        ("ulaw", "mulaw", "pcm_mulaw", 8000),
        ("alaw", "alaw", "pcm_alaw", 8000),
        ("sln", "s16le", "pcm_s16le", 8000),
        ("SLN16", "s16le", "pcm_s16le", 16000),
        ("g722", "g722", "g722", 16000),
    ],
)
def test_sound_with_no_header_is_read_by_its_suffix(suffix, kind, codec, rate):
    path = write_sound(f"a.{suffix}", said := talk(), codec, rate, kind=kind)
    heard = np.concatenate([*stream_pcm(path, 0.6)])[:, 0]
    assert len(heard) == pytest.approx(len(said) - 0.6 * RATE, abs=100)
    assert (
        np.correlate(heard[: RATE + 50] / heard[:RATE].std(), said[9600 : 9600 + RATE]).max()
        > 0.9 * RATE * said[9600 : 9600 + RATE].std()
    )


@pytest.mark.parametrize(("suffix", "frame"), [("g729", bytes(range(10)) * 2), ("gsm", b"\xd8" + bytes(32))])
def test_frames_with_no_header_have_their_length(suffix, frame):
    Path(f"a.{suffix}").write_bytes(frame * 100)
    assert sum(map(len, stream_pcm(Path(f"a.{suffix}")))) == 2 * RATE


def test_no_file_of_sound_is_skipped_unsaid():
    for name in ("a.wav", "a.wav.bak", "RE5f0c"):
        write_call(f"calls/{name}")
    Path("calls/b.pcm").write_bytes(to_pcm(talk()).tobytes())
    printed = command()
    assert {each.recording for each in socialcue.open_run("run").outcomes()} == {"a.wav", "RE5f0c"}
    assert printed.status == 3
    assert all(
        text in " ".join(printed.err.split()) for text in ("a.wav.bak is taken for", "b.pcm does not say")
    )


def test_files_of_each_party_give_a_suite_that_plays_the_caller_alone():
    caller, agent = sides_of_call()
    for word, sound in (("user", caller), ("bot", agent), ("merged", caller + agent)):
        write_sides(f"calls/{word}_20260301_120000.wav", sound)
    write_vtt(
        "calls/20260301_120000.vtt",
        [(0.2, 3.2, "A", "Hello there."), (4, 6.5, "B", "My card is lost."), (7.5, 12, "A", "Let me see.")],
    )
    assert_is_the_call(observe())
    built = socialcue.build("calls", "suite", target="bot")
    assert (built.failed, len(built.made), "merged_" in built.unused[0]) == ((), 1, True)
    settings = socialcue.Settings(params={"clock": "simulated", "wait": 1.0}, judges=())
    (turn,) = (
        each
        for each in socialcue.run("suite", speaker, "live", settings).outcomes()
        if each.axis == "when" and each.gold == "yes"
    )
    assert (turn.cut_off, turn.gap_s) == (False, pytest.approx(1.0, abs=0.25))


def test_a_side_file_that_is_no_transcript_stops_only_a_call_that_needs_one():
    write_call("calls/a.wav")
    Path("calls/a.json").write_text('{"segments": [{"start": "soon", "text": "queue"}]}')
    printed = command()
    assert (printed.status, "a.json" in printed.err) == (0, True)
    write_sides("calls/a.wav", sum(sides_of_call()))
    with pytest.raises(socialcue.InputError, match=r"a\.json has 2 problems"):
        observe(target="Bot")
    write_vtt("calls/a.vtt")
    assert gaps_s(observe(target="Bot")) == [1.5]


def test_a_transcript_that_the_user_named_must_be_sound():
    write_call("a.wav")
    Path("a.json").write_text("{}")
    with pytest.raises(socialcue.InputError, match=r"a\.json"):
        observe("a.wav", transcripts="a.json")


def test_a_long_announcement_on_both_channels_is_neither_sides():
    write_sides(
        "calls/a.wav", *(np.concatenate([track(15, (0.5, reply(13))), side]) for side in sides_of_call())
    )
    turn, overlap = (each for each in observe().outcomes() if each.kind != "none")
    assert (turn.gap_s, overlap.at_s) == pytest.approx((0.8, 24), abs=0.06)


def test_a_target_that_is_plainly_the_caller_is_refused_and_leaves_the_run():
    for name in "abcde":
        write_sides(f"calls/{name}.wav", *(np.pad(side, (0, 7 * RATE)) for side in sides_of_call()))
    run = observe()
    printed = command(target="left")
    assert (printed.status, "--trust-target" in printed.err) == (2, True)
    assert socialcue.score("run").results == run.results
    assert command("--trust-target", target="left").status == 0


@needs_shared("field/calls")
@pytest.mark.parametrize(
    ("name", "options", "expected_s"),
    [
        ("transfer.flac", {"target": "2,3"}, [3.58, 0.62]),
        ("late-start", {"target": "agent", "align": "end"}, BANK_GAPS_S),
        ("raw-gsm", {"target": "out"}, BANK_GAPS_S),
        ("raw-ulaw", {"target": "out"}, BANK_GAPS_S[:2]),
        ("retell", {"target": "agent"}, BANK_GAPS_S),
    ],
)
def test_calls_as_real_systems_save_them(name, options, expected_s):
    assert gaps_s(observe(FIELD / name, **options)) == pytest.approx(expected_s, abs=0.1)
