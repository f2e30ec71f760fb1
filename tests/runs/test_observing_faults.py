"""What `observe` says of agents that fail, and of recordings that hold more than two voices."""

import numpy as np
import pytest

import socialcue
from socialcue.media.sound import stream_pcm, to_samples
from tests.speech.sounds import hiss, hum, talk, track
from tests.support import broken_calls
from tests.support.observed import reply, write_sides
from tests.support.recordings import SHARED, needs_shared
from tests.support.speech import RATE

FIELD = SHARED / "field" / "calls"
BANK_GAPS_S = [3.58, 1.72, 2.10, 1.40]


def observed(calls, tmp_path):
    run = socialcue.observe(calls, tmp_path / "run", target="right")
    rows = list(run.outcomes())
    return run, [row for row in rows if row.axis == "when"], [row for row in rows if row.axis == "overlap"]


@pytest.mark.parametrize(
    ("agent", "gaps_s"),
    {
        None: [0.8] * 3,
        "never speaks": [None] * 3,
        "goes dead after its greeting": [None] * 3,
        "dies after one answer": [0.8, None, None],
        "ignores one turn in three": [0.8, None, 0.8],
        "only beeps": [None] * 3,
        "answers with static": [None] * 3,
        "answers with music": [None] * 3,
        "hides its wait behind a chime": [3] * 3,
        "hides its wait behind far voices": [3] * 3,
    }.items(),
)
def test_every_turn_has_its_true_gap_or_no_response(agent, gaps_s, tmp_path, monkeypatch):
    monkeypatch.setattr(broken_calls, "CALLS", 1)
    build = broken_calls.BROKEN[agent] if agent else broken_calls.sound
    _, turns, overlaps = observed(build(tmp_path / "calls"), tmp_path)
    assert [turn.gap_s for turn in turns] == pytest.approx(gaps_s, abs=0.15)
    assert [turn.entry == "no_response" for turn in turns] == [gap_s is None for gap_s in gaps_s]
    assert not overlaps


def test_a_call_in_which_nobody_speaks_is_no_response(tmp_path):
    write_sides(tmp_path / "call.wav", hiss(8, -72), track(8))
    run, (turn,), _ = observed(tmp_path / "call.wav", tmp_path)
    assert (turn.entry, run.results["when.no_response"].value) == ("no_response", 100)


def never_stops(path, line_db):
    """The caller breaks into the first of two like replies, a second before its end."""
    end_s = 4 + len(talk()) / RATE
    caller = track(20, (end_s - 1, talk()), (0, hiss(20, -72)))
    write_sides(path, caller, track(20, (4, talk()), (14, talk()), (0, hiss(20, line_db)[::-1])))
    return path


def test_finishing_anyway_on_a_clean_line_is_no_stop(tmp_path):
    run, _, (overlap,) = observed(never_stops(tmp_path / "call.wav", -90), tmp_path)
    assert (overlap.stopped, run.results["overlap.yields"].value) == (None, None)
    assert "finishing its sentence anyway" in overlap.void


def test_finishing_anyway_on_a_noisy_line_has_its_baseline(tmp_path):
    run, _, (overlap, control) = observed(never_stops(tmp_path / "call.wav", -55), tmp_path)
    assert (overlap.kind, control.kind) == ("interruption", "none")
    assert control.at_s == pytest.approx(overlap.at_s + 10, abs=0.05)
    assert run.results["overlap.yields"].value == run.results["overlap.ends_anyway"].value == 100


def test_a_stop_in_mid_word_for_a_backchannel_is_still_false(tmp_path):
    said = reply(3)[: RATE + int(np.abs(reply(3)[RATE:]).argmax())]
    caller = track(8, (0.6 + len(said) / RATE, hum(0.3, -28)), (0, hiss(8, -72)))
    write_sides(tmp_path / "call.wav", caller, track(8, (1, said)))
    assert observed(tmp_path / "call.wav", tmp_path)[0].results["overlap.false_yields"].value == 100


@needs_shared("field")
@pytest.mark.parametrize(
    ("name", "gaps_s"),
    [
        ("bleep.flac", BANK_GAPS_S[:2]),
        ("voices-behind-the-agent.mp3", BANK_GAPS_S),
        ("outage.flac", [None] * 4),
        ("sentence-ends.flac", BANK_GAPS_S[:2]),
    ],
)
def test_field_recordings_give_their_true_gaps_and_no_stop(name, gaps_s, tmp_path):
    _, turns, overlaps = observed(FIELD / name, tmp_path)
    assert [turn.gap_s for turn in turns] == pytest.approx(gaps_s, abs=0.1)
    assert [turn.entry == "no_response" for turn in turns] == [gap_s is None for gap_s in gaps_s]
    assert all(overlap.void for overlap in overlaps)


@needs_shared("field", "phone")
@pytest.mark.parametrize(
    ("name", "within_s"),
    # The last quarter second of the cry passes for the start of the first word.
    [
        ("../../field/calls/thinking-tune", 0.1),
        ("typing", 0.15),
        ("dog-1-100032-A", 0.1),
        ("baby-1-187207-A", 0.3),
    ],
)
def test_a_real_sound_while_the_agent_thinks_is_no_answer(name, within_s, tmp_path):
    blocks = stream_pcm(SHARED / "phone" / "sounds" / f"{name}.flac")
    sound = to_samples(np.concatenate(list(blocks)))[: round(2.7 * RATE), 0]
    sound *= 0.3 / np.abs(sound).max()
    # It starts before the caller has finished, and lasts until the reply.
    broken_calls.write_call(tmp_path / "call.wav", lambda _: [(-1.2, sound), (1.5, reply(3))], turns=1)
    _, (turn,), overlaps = observed(tmp_path / "call.wav", tmp_path)
    assert (turn.cut_off, turn.gap_s, overlaps) == (False, pytest.approx(1.5, abs=within_s), [])
