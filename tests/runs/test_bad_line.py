"""`--line`: what the agent hears, and how such a run is stored and compared."""

import numpy as np
import pytest

from socialcue import api, compare, open_run
from socialcue.core.errors import InputError
from socialcue.core.settings import Settings
from tests.support.calls import call, call_each, recording, scripted, turn, write_call
from tests.support.runs import socialcue, write_items
from tests.support.services.voice_agent import SIDES, VoiceAgent
from tests.support.speech import RATE

HEARD = []
AGENT, SIMULATED = "python:tests.runs.test_bad_line:listening", {"clock": "simulated"}


class Tapped:
    """A stream whose chunks are kept as the agent takes them."""

    def __init__(self, stream, chunks):
        self._stream, self._chunks = stream, chunks

    def __getattr__(self, name):
        return getattr(self._stream, name)

    async def __aiter__(self):
        async for chunk in self._stream:
            self._chunks.append(chunk.samples)
            yield chunk


async def listening(stream):
    HEARD.append(chunks := [])
    async for sound in scripted(Tapped(stream, chunks)):
        yield sound


def heard(out, seed=0, **line):
    """The turn's 1.3 s as the agent got them, all that it got, and the run."""
    run = call([turn(0)], AGENT, out, params=SIMULATED, line=line, seed=seed)
    samples = np.concatenate(HEARD[-1])
    return samples[: round(1.3 * RATE)], samples, run


def level_db(samples):
    return 10 * np.log10(np.mean(samples**2))


def speech_db(samples):
    return level_db(
        np.concatenate([samples[: round(0.3 * RATE)], samples[round(0.7 * RATE) : round(1.2 * RATE)]])
    )


def test_noise_has_its_ratio_to_the_speech_in_the_turn_and_after_it():
    clean = heard("clean")[0]
    noisy, whole, _ = heard("noisy", noise=30)
    assert speech_db(clean) - level_db(noisy - clean) == pytest.approx(30, abs=0.7)
    assert speech_db(clean) - level_db(whole[len(noisy) :]) == pytest.approx(30, abs=0.7)


def test_gain_changes_the_level_and_clips():
    clean = heard("clean")[0]
    assert level_db(heard("quiet", gain=-12)[0]) - level_db(clean) == pytest.approx(-12, abs=0.01)
    assert abs(heard("loud", gain=40)[0]).max() == 1


def test_whole_packets_are_lost_and_the_seed_picks_them():
    def lost(out, seed, **line):
        packets = heard(out, seed, loss=30, **line)[0].reshape(-1, RATE // 50)
        return np.flatnonzero(~packets.any(axis=1)).tolist()

    first = lost("first", 0, noise=40)
    assert 10 <= len(first) <= 30
    assert lost("again", 0, noise=35) == first != lost("other", -1, noise=40)


def test_the_agent_hears_its_own_voice_late_and_the_recording_has_it():
    _, whole, run = heard("echo", echo=40)
    sent, spoken, _ = recording(run, next(run.outcomes()))
    delay, start = round(0.15 * RATE), np.flatnonzero(spoken)[0]
    assert spoken[start:].std() > 0.05
    echo, source = whole[start + delay :], spoken[start:-delay]
    assert echo @ source / (source @ source) == pytest.approx(0.01, rel=0.05)
    np.testing.assert_allclose(sent, whole, atol=1e-4)


def test_every_wire_carries_the_bad_line():
    with VoiceAgent() as agent:
        runs = call_each([turn(0)], {route: agent.spec(route) for route in SIDES}, line={"gain": -40})
    assert [run.results["when.no_response"].value for run in runs.values()] == [100] * len(SIDES)
    assert 0 < max(abs(each.samples).max() for each in agent.calls) < 0.01


def test_a_call_is_made_again_for_another_line_or_seed_and_a_clean_line_is_as_none():
    def is_stored(**settings):
        HEARD.clear()
        call(None, AGENT, params=SIMULATED, **settings)
        return not HEARD

    heard("run")
    assert is_stored(line={"gain": 0, "loss": 0}, seed=4)
    assert not is_stored(line={"echo": -40})
    assert is_stored(line={"echo": "40 dB"})
    assert not is_stored(line={"echo": -40}, seed=1)


def test_compare_pairs_a_bad_line_with_a_clean_one():
    items = [turn(number, at_s=2.3 + number / 50) for number in range(8)]
    clean, faint = (
        call(items, AGENT, name, params=SIMULATED, line=line)
        for name, line in (("clean", {}), ("faint", {"gain": -40, "loss": 2.5}))
    )
    assert "|line:" not in clean.results.signature
    assert "|line:gain=-40,loss=2.5|" in faint.results.signature
    comparison = compare([clean, faint])
    [worse] = (each for each in comparison.differences if each.metric == "when.no_response")
    assert (worse.value, worse.n) == (100, 8)
    assert worse.name.endswith("(line gain=-40,loss=2.5)")


def test_the_flag_is_read_as_people_type_it():
    write_call()
    write_items([turn(0)])
    typed = "--line Noise=15dB,loss=5% --line echo=−20 --line gain=+3"
    socialcue(*f"run suite --model demo:hasty --judge none --out bad {typed}".split())
    assert "|line:echo=-20,gain=3,loss=5,noise=15|" in open_run("bad").results.signature


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ({"nosie": 10}, "Did you mean 'noise'"),
        ({"loss": 101}, "line.loss: input should be less than or equal to 100"),
        ({"noise": "10%"}, "line.noise: input should be a valid number"),
        ({"echo": True}, "echo takes a number, in dB"),
        ({"gain": float("nan")}, "line.gain"),
    ],
)
def test_a_wrong_fault_is_named(line, cause):
    with pytest.raises(InputError, match=cause):
        Settings(line=line)


def test_a_run_that_makes_no_call_refuses_a_bad_line():
    with pytest.raises(InputError, match="--line changes only a live call"):
        api.run("phone", "baseline:silence", "run", Settings(axes="when", timing="point", line={"noise": 10}))
