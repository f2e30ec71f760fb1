import tracemalloc
from importlib.resources import files

import numpy as np
import pytest

from socialcue.calls.measures import measure_overlap, measure_turn
from socialcue.calls.moments import moments
from socialcue.core.timeline import TurnRules
from socialcue.media.sound import read_samples, to_pcm
from socialcue.nets import voice_activity
from socialcue.speech.activity import SideSpeech, call_timeline, clip_spans, speech_by_channel
from socialcue.speech.audible import spoken_spans
from socialcue.speech.spans import joined
from tests.speech.sounds import at_level, hiss, hum, murmur, music, span, talk, tone, track
from tests.support.speech import RATE

RULES = TurnRules()


def heard(caller, agent):
    noise = hiss(len(caller) / RATE, -72)
    left, right = speech_by_channel([np.stack([caller + noise, agent + noise[::-1]], axis=1)], 2)
    return call_timeline(left, right, len(caller) / RATE)


def assert_spans(found, *expected, within_s=0.1):
    assert np.array(joined(found, 0.5)) == pytest.approx(np.array(expected), abs=within_s)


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


def keys(count):
    return np.tile(np.pad(tone(0.1, -20, hz=770) + tone(0.1, -20, hz=1336), (0, RATE // 4)), count)


NO_SPEECH = {
    "a beep": lambda: tone(0.3, hz=1000),
    "a beep at the pitch of a voice": lambda: tone(0.4),
    "a key": lambda: keys(1),
    "ringing": lambda: tone(2, -20, hz=440) + tone(2, -20, hz=480),
    "a chime": lambda: music(2, -22, 0.2, 0),
    "notes far apart": lambda: music(2, -22, 0.3, 1.2),
    "static": lambda: hiss(2, -20),
}


@pytest.mark.parametrize("name", NO_SPEECH)
def test_a_sound_is_no_speech_on_either_side_nor_in_a_live_call(name):
    sound = NO_SPEECH[name]()
    timeline = heard(track(14, (1, talk()), (11, sound)), track(14, (4, sound), (8, talk())))
    assert_spans(timeline.caller, span(1, talk()))
    assert_spans(timeline.agent, span(8, talk()))
    assert_spans(spoken_spans(track(14, (4, sound), (8, talk())), RATE), span(8, talk()))


def test_speech_is_found_over_music_and_straight_after_it():
    over, after = music(28, -38, 0.5, 0), music(6, -22, 0.5, 0)
    assert_spans(heard(track(14), track(14, (0, over), (6, talk()))).agent, span(6, talk()))
    assert_spans(heard(track(14), track(14, (3, after), (6, talk()))).agent, span(6, talk()))


@pytest.mark.parametrize("voices", [lambda: murmur(16, -42), lambda: np.resize(talk(-42), 16 * RATE)])
def test_voices_in_the_background_are_no_speech(voices):
    one, other = track(16, (1, talk()), (9, talk())), track(16, (5, talk()), (13, talk()))
    for timeline in heard(one + voices(), other), heard(one, other + voices()):
        # A word's last sound is softer than the background.
        assert_spans(timeline.caller, span(1, talk()), span(9, talk()), within_s=0.2)
        assert_spans(timeline.agent, span(5, talk()), span(13, talk()), within_s=0.2)
    assert heard(one, voices()).agent == ()


def test_a_party_who_is_far_softer_than_the_other_is_no_background():
    soft = track(16, (5, talk(-42)), (13, talk(-42)))
    assert_spans(heard(track(16, (1, talk()), (9, talk())), soft).agent, span(5, talk()), span(13, talk()))


def test_each_bundled_backchannel_is_found_under_the_agents_speech():
    clips = sorted((files("socialcue") / "bundled" / "phone" / "clips").glob("backchannel-*"))
    placed = [
        (4.5 + 3 * number, at_level(read_samples(clip, 0, 1), -36)) for number, clip in enumerate(clips)
    ]
    timeline = heard(track(54, (1, talk()), *placed), track(54, (4, np.resize(talk(), 49 * RATE))))
    assert [at_s for at_s, _ in timeline.caller[-16:]] == pytest.approx(
        [at_s + 0.3 for at_s, _ in placed], abs=0.1
    )


@pytest.mark.parametrize(
    ("sound", "pause_s"), [(tone(3, hz=1000), 0.5), (tone(3, hz=440), 0.1), (keys(8)[: -RATE // 4], 1.5)]
)
def test_a_callers_turn_can_end_in_a_bleep_or_in_keys(sound, pause_s):
    start_s, end_s = span(span(1, talk())[1] + pause_s, sound)
    caller, agent = track(12, (1, talk()), (start_s, sound)), track(12, (end_s + 1, talk()))
    (found,) = moments(heard(caller, agent), RULES).turns
    assert found.turn.gap_s == pytest.approx(1, abs=0.1)
    assert_spans(heard(agent, caller).agent, span(1, talk()))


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


def test_the_speech_in_one_clip_is_found():
    assert_spans(clip_spans(track(6, (0, hiss(6, -60)), (1, talk()))), span(1, talk()))


def test_observing_a_live_calls_sound_gives_its_own_gap_and_stop():
    opener, event = span(0.5, talk()), span(5.5, talk())
    caller = track(12, (0.5, talk()), (5.5, talk()))
    agent = track(12, (4.5, talk(words=("window", "music"))[: round(1.5 * RATE)]))
    timeline = heard(caller, agent)
    live, found = timeline.replace(agent=spoken_spans(agent, RATE)), moments(timeline, RULES)
    assert found.turns[0].turn.gap_s == pytest.approx(measure_turn(live, opener, RULES).gap_s, abs=0.06)
    assert found.overlaps[0].overlap.stop_s == pytest.approx(
        measure_overlap(live, event, RULES).stop_s, abs=0.06
    )
