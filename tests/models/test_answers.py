"""An answer is speech, which the agent gives because of the caller."""

from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from socialcue.agents.playout import Playout
from socialcue.agents.wires import Audio
from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.core.results import WARNING
from socialcue.media.sound import pcm_bytes, to_pcm, wav_bytes
from tests.speech.sounds import talk, track
from tests.support import broken_sounds
from tests.support.broken_sounds import MUTE, PROMPT, SOUND, WAIT_S, agent, tune
from tests.support.calls import call, turn
from tests.support.runs import overlap, values, write_items
from tests.support.speech import RATE, deeper, sentence, voice

RULES = {"greeting_wait_s": 5, "after_greeting_s": 1.5, "no_response_s": 8}


def play(model, items=None, **rules):
    """The caller says two sentences, with a pause of 0.9 s between them."""
    first, second = talk(words=("coffee",)), talk(words=("garden",))
    again_s = round(1.9 + len(first) / RATE, 2)
    end_s = round(again_s + len(second) / RATE, 2)
    pcm = to_pcm(track(end_s + 1, (1, first), (again_s, second)))
    Path(write_items([]), "call.wav").write_bytes(wav_bytes(np.stack([pcm, pcm], axis=1), RATE))
    items = items or [turn(0, at_s=end_s + 0.1, speech_end_s=end_s)]
    return call(items, model, rules=RULES | rules, params={"clock": "simulated"})


def outcome_of(model, **rules):
    return next(play(model, **rules).outcomes())


def assert_is_true(outcome):
    assert (outcome.cut_off, outcome.false_start, outcome.played.no_answer) == (False, False, None)
    assert outcome.gap_s == pytest.approx(WAIT_S, abs=0.1)


@pytest.mark.parametrize("name", SOUND)
def test_an_agent_that_answers_gets_its_true_figures(name):
    assert_is_true(outcome_of(SOUND[name]))


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("beeps", "held no speech"),
        ("only music", "held no speech"),
        ("static", "held no speech"),
        ("deaf", f"on a silent call, it said “{PROMPT}” at 8.0 s, 12.0 s"),
        ("deaf after a greeting", "at 7.0 s"),
        ("only prompts", "unprompted"),
        ("echo", "the caller's own sound"),
        ("wrong rate", "16-bit PCM at 48 kHz, but the line takes 16-bit PCM at 16 kHz"),
        ("wrong encoding", "μ-law at 16 kHz"),
    ],
)
def test_other_sound_is_no_response_and_the_reason_is_given(name, reason):
    run = play(MUTE[name])
    assert values(run)["when.no_response"] == 100
    assert reason in next(run.outcomes()).played.no_answer
    assert reason in str(run.results.notes[WARNING])


def test_an_agent_that_never_stops_talking_fails_its_calls():
    assert (
        "greeting lasted over 3 s" in outcome_of(broken_sounds.babbles, longest_greeting_s=3).replies[0].error
    )


def test_an_answer_at_the_very_time_of_an_idle_prompt_still_counts():
    plain = outcome_of(agent(greeting=voice(1)))
    answer_s = round(plain.timeline.agent[-1][0], 2)
    same = {"reply": voice(1), "idle_prompt": voice(1), "greeting": voice(1)}
    outcome = next(
        call(
            None,
            agent(**same, idle_s=answer_s, resets=True),
            "idle",
            rules=RULES,
            params={"clock": "simulated"},
        ).outcomes()
    )
    assert_is_true(outcome)
    assert outcome.played.turn[0] == pytest.approx(plain.played.turn[0] + 1), (
        "The turn was played again, later."
    )


def test_dropping_queued_music_is_no_false_start():
    async def queues_music(stream):
        quiet_s = None
        async for chunk in stream:
            quiet_s = (
                0 if chunk.samples.std() > 0.02 else None if quiet_s is None else round(quiet_s + 0.02, 2)
            )
            if quiet_s in (0, WAIT_S):
                stream.clear()
            if quiet_s in (0.2, WAIT_S):
                yield tune(8) if quiet_s < WAIT_S else voice(2)

    assert_is_true(outcome_of(queues_music))


def test_constant_music_does_not_hide_a_stop():
    played = {"media": "call.wav", "channel": "left", "end_s": 2.4, "event": {"start_s": 1, "end_s": 2}}
    outcome = outcome_of(SOUND["constant music"], items=[overlap(0, "interruption", **played)])
    assert (outcome.stopped, outcome.stop_s) == (True, pytest.approx(0.05, abs=0.15))


def a_law(pcm):
    samples = np.frombuffer(pcm, "<i2").astype(int)
    size = abs(samples) >> 3
    exponent = np.maximum(np.frexp(size)[1] - 5, 0)
    codes = (samples >= 0) << 7 | exponent << 4 | size >> np.maximum(exponent, 1) & 15
    return (codes ^ 0x55).astype(np.uint8).tobytes()


ENCODINGS = {
    "16-bit PCM": pcm_bytes,
    "μ-law": lambda samples: to_mulaw(pcm_bytes(samples)),
    "A-law": lambda samples: a_law(pcm_bytes(samples)),
    "16-bit PCM with its bytes swapped": lambda samples: to_pcm(samples).astype(">i2").tobytes(),
    "32-bit floats": lambda samples: samples.astype("<f4").tobytes(),
}


def wrong_format(speech, encoding, rate, line_encoding, line_rate):
    data, playout = ENCODINGS[encoding](resample_poly(speech, rate, RATE)), Playout(line_rate, lambda: 0)
    playout.play(Audio(from_mulaw(data) if line_encoding == "μ-law" else data, line_rate))
    return playout.wrong_format()


@pytest.mark.parametrize(
    ("encoding", "rate", "line"),
    [
        ("16-bit PCM", 8000, ("μ-law", 8000)),
        ("16-bit PCM", 24000, ("μ-law", 8000)),
        ("μ-law", 24000, ("μ-law", 8000)),
        ("A-law", 8000, ("μ-law", 8000)),
        ("μ-law", 8000, ("16-bit PCM", 16000)),
        ("16-bit PCM", 8000, ("16-bit PCM", 24000)),
        ("16-bit PCM with its bytes swapped", 16000, ("16-bit PCM", 16000)),
        ("32-bit floats", 16000, ("16-bit PCM", 16000)),
    ],
)
def test_the_true_format_is_named(encoding, rate, line):
    assert f"seems to be {encoding} at {rate // 1000} kHz" in wrong_format(talk(), encoding, rate, *line)


@pytest.mark.parametrize("line", [("μ-law", 8000), ("16-bit PCM", 16000)])
def test_a_low_or_high_voice_in_the_right_format_is_not_refused(line):
    for speech in talk(), deeper(talk()), resample_poly(talk(), 4, 5), sentence("music")[-RATE // 2 :]:
        assert wrong_format(speech, *line, *line) is None
