import tracemalloc

import numpy as np
import pytest

from socialcue.core.timeline import Timeline, TurnRules
from socialcue.media.sound import to_pcm
from socialcue.nets import voice_activity
from socialcue.speech.activity import SideSpeech, clip_spans, speech_by_channel
from socialcue.speech.audible import spoken_spans
from socialcue.speech.measures import measure_overlap, measure_turn
from socialcue.speech.moments import moments
from socialcue.speech.spans import joined
from tests.speech.sounds import hiss, hum, music, span, talk, tone, track
from tests.support.speech import RATE

RULES = TurnRules()


def heard(caller, agent):
    noise = hiss(len(caller) / RATE, -72)
    left, right = speech_by_channel([np.stack([caller + noise, agent + noise[::-1]], axis=1)], 2)
    return Timeline(
        caller=left.spans, agent=right.spans, duration_s=len(caller) / RATE, cleared_s=right.broken_off_s
    )


def assert_spans(found, *expected):
    assert np.array(joined(found, 0.5)) == pytest.approx(np.array(expected), abs=0.1)


@pytest.mark.parametrize(("leak_db", "delay_s"), [(-100, 0), (-15, 0), (-20, 0.25)])
@pytest.mark.parametrize("level_db", [-20, -40])
def test_leak_and_echo_are_not_speech(leak_db, delay_s, level_db):
    voice, leak = talk(level_db), talk(level_db + leak_db)
    timeline = heard(track(9, (1, voice), (5 + delay_s, leak)), track(9, (5, voice), (1 + delay_s, leak)))
    assert_spans(timeline.caller, span(1, voice))
    assert_spans(timeline.agent, span(5, voice))


def test_a_soft_backchannel_is_found_under_the_agents_speech():
    caller = track(9, (1, talk()), (6, hum(0.3, -35)), (5, talk(-55)))
    assert_spans(heard(caller, track(9, (5, talk()))).caller, span(1, talk()), (6, 6.3))


@pytest.mark.parametrize(("note_s", "rest_s"), [(0.5, 0), (0.25, 0.25), (0.2, 0.5)])
def test_hold_music_is_not_speech(note_s, rest_s):
    agent = track(20, (1, talk()), (5, music(14, -22, note_s, rest_s)), (16, talk()))
    assert_spans(heard(track(20), agent).agent, span(1, talk()), span(16, talk()))


def test_a_knock_and_a_faint_sound_in_a_silence_are_not_speech():
    caller = track(10, (1, talk()), (6, hiss(0.15, -20)), (8, hum(0.3, -36)))
    assert_spans(heard(caller, track(10)).caller, span(1, talk()))


def test_what_an_echo_canceller_leaves_a_second_late_is_not_speech():
    residue = [(2.2, tone(0.3, -24)), *((at_s, hiss(0.15, -44)) for at_s in (2.8, 3.3, 3.8))]
    assert_spans(heard(track(9, (1, talk())), track(9, *residue, (6, talk()))).agent, span(6, talk()))


def test_talk_with_no_pause_keeps_its_soft_ending():
    voice = np.tile(talk(), 2)
    unbroken = voice + hum(len(voice) / RATE, -42)
    end_s = span(1, unbroken)[1]
    caller = track(12, (1, unbroken), (end_s, hiss(0.2, -45)))
    assert heard(caller, track(12)).caller[-1][1] == pytest.approx(end_s + 0.2, abs=0.05)


def test_only_speech_that_is_switched_off_in_mid_word_counts_as_dropped():
    loudest = int(np.abs(talk()).argmax())
    lost_packets = np.insert(talk(), loudest, np.zeros(round(0.16 * RATE)))
    agent = track(14, (1, talk()), (5, talk()[:loudest]), (9, lost_packets))
    assert heard(track(14), agent).cleared_s == pytest.approx((5 + loudest / RATE,), abs=0.03)


def test_neither_blocks_nor_windows_leave_a_seam():
    starts_s = (10, 62, 122)
    sound = to_pcm(np.stack([track(130, *((at_s, talk()) for at_s in starts_s)), track(130)], axis=1))
    caller, agent = speech_by_channel([sound], 2)
    assert speech_by_channel(np.array_split(sound, 301), 2) == [caller, agent]
    assert_spans(caller.spans, *(span(at_s, talk()) for at_s in starts_s))
    assert agent.spans == ()


def test_silence_never_reaches_the_network(monkeypatch):
    lengths, real = [], voice_activity.speech_probabilities
    monkeypatch.setattr(voice_activity, "speech_probabilities", lambda x: lengths.append(len(x)) or real(x))
    heard(track(30, (1, talk())), track(30))
    assert len(talk()) < sum(lengths) < len(talk()) + RATE


def test_a_long_call_takes_no_more_memory():
    def peak(seconds):
        tracemalloc.start()
        speech_by_channel((np.zeros((RATE, 2), np.int16) for _ in range(seconds)), 2)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    short = peak(130)
    assert peak(400) < 1.1 * short


@pytest.mark.parametrize("length", [0, 100, 320, 1000])
def test_next_to_no_sound_holds_no_speech(length):
    assert speech_by_channel([np.zeros((length, 2), np.float32)], 2) == [SideSpeech(())] * 2


def test_one_channel_is_refused():
    with pytest.raises(ValueError, match=r"shape \(samples, 2\)"):
        speech_by_channel([np.zeros(100, np.float32)], 2)


def test_the_speech_in_one_clip_is_found():
    assert_spans(clip_spans(track(6, (0, hiss(6, -60)), (1, talk()))), span(1, talk()))


def test_observing_a_trials_sound_gives_its_own_gap_and_stop():
    opener, event = span(0.5, talk()), span(5.5, talk())
    caller = track(12, (0.5, talk()), (5.5, talk()))
    agent = track(12, (4.5, talk(words=("window", "music"))[: round(1.5 * RATE)]))
    timeline = heard(caller, agent)
    live, found = timeline.replace(agent=spoken_spans(agent, RATE)), moments(timeline, RULES)
    assert found.turns[0].turn.gap_s == pytest.approx(measure_turn(live, opener, RULES).gap_s, abs=0.06)
    assert found.overlaps[0].overlap.stop_s == pytest.approx(
        measure_overlap(live, event, RULES).stop_s, abs=0.06
    )
