from importlib.resources import files
from pathlib import Path

import numpy as np
import pytest
from scipy.signal import resample_poly

from socialcue.agents.wires.samples import from_mulaw, to_mulaw
from socialcue.media.sound import pcm_bytes, read_samples, stream_pcm, to_samples
from socialcue.speech.audible import Listener, spoken_spans
from socialcue.speech.spans import joined
from tests.speech.sounds import hiss, murmur, span, talk, tone, track
from tests.support.broken_sounds import NOISES, tune
from tests.support.recordings import SHARED, needs_shared
from tests.support.speech import RATE, deeper, voice

CLICK = np.float32([0.9, -0.9] * 20)
BACKGROUNDS = {
    "zeros": list,
    "comfort noise": lambda: [(0, hiss(9, -55))],
    "rumble": lambda: [(0, hiss(9, -40, colour=0.98))],
    "mains hum": lambda: [(0, tone(9, -35, hz=60))],
    "offset": lambda: [(0, np.full(9 * RATE, 0.05, np.float32))],
    "hiss before the reply": lambda: [(1.5, hiss(0.513, -40))],
    "loud hiss before the reply": lambda: [(1, hiss(1.013, -26))],
    "hiss from the reply on": lambda: [(1.7, hiss(7, -42))],
    "clicks": lambda: [(0.5, CLICK), (1.2, CLICK), (8, CLICK)],
    "office": lambda: [(0, murmur(9, -42))],
    "office from the reply on": lambda: [(1.5, murmur(7.5, -42))],
}


def listen(samples, rate=RATE, size=None):
    listener, size = Listener(rate), size or rate // 50
    for first in range(0, len(samples), size):
        listener.feed(samples[first : first + size])
    return listener


def on_a_phone(samples):
    codes = to_mulaw(pcm_bytes(resample_poly(samples, 1, 2)))
    return to_samples(np.frombuffer(from_mulaw(codes), "<i2"))


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_reply_is_timed_whatever_lies_around_it(background):
    samples = track(9, *BACKGROUNDS[background](), (2.013, talk()))
    start_s, end_s = span(2.013, talk())
    for spans in spoken_spans(samples, RATE), listen(samples).spans:
        (found,) = joined(spans, 0.5)
        assert found == (pytest.approx(start_s, abs=0.02), pytest.approx(end_s, abs=0.15))


@pytest.mark.parametrize("background", BACKGROUNDS)
def test_a_background_alone_is_no_speech(background):
    samples = track(9, *BACKGROUNDS[background]())
    assert (spoken_spans(samples, RATE), listen(samples).spans) == ((), [])


@pytest.mark.parametrize("noise", NOISES)
def test_a_loud_noise_is_no_speech(noise):
    samples = track(4, (0.5, NOISES[noise](3)))
    assert spoken_spans(samples, RATE) == spoken_spans(on_a_phone(samples), 8000) == ()


@pytest.mark.parametrize("music_s", [2.013, 9], ids=["before", "under"])
def test_speech_is_timed_next_to_music_and_over_it(music_s):
    samples = track(9, (0, tune(music_s, -30)), (2.013, talk()))
    (found,) = joined(spoken_spans(samples, RATE), 0.5)
    assert found == (pytest.approx(2.013, abs=0.05), pytest.approx(span(2.013, talk())[1], abs=0.15))


@pytest.mark.parametrize("rate", [8000, 22050, 24000, 48000])
@pytest.mark.parametrize("speech", [talk, lambda: deeper(talk(-40))], ids=["woman", "soft and deep"])
def test_speech_counts_at_any_rate(rate, speech):
    samples = track(6, (0.507, resample_poly(speech(), rate, RATE)), rate=rate)
    assert spoken_spans(samples, rate)[0][0] == pytest.approx(0.507, abs=0.02)


def test_every_short_word_of_the_phone_suite_counts():
    clips = sorted(Path(str(files("socialcue")), "bundled/phone/clips").glob("backchannel-*"))
    assert len(clips) == 16
    for clip in clips:
        samples = read_samples(clip, 0, 2)
        start_s = np.argmax(abs(samples) > abs(samples).max() / 30) / RATE
        for spans in spoken_spans(samples, RATE), spoken_spans(on_a_phone(samples), 8000):
            assert spans[0][0] == pytest.approx(start_s, abs=0.04), clip.name


def test_a_soft_voice_counts():
    (found,) = joined(spoken_spans(track(5, (0, hiss(5, -70)), (1, talk(-45))), RATE), 0.5)
    assert found[0] == pytest.approx(1, abs=0.02)


def test_an_endless_greeting_is_heard_to_the_end():
    assert joined(listen(voice(32)).spans, 0.2) == [(0, 32)]


@pytest.mark.parametrize("size", [320, 77, 5000])
def test_the_listener_tells_a_reply_from_a_greeting_long_past(size):
    samples = track(16, (0, voice(2)), (12, voice(3)))
    listener = listen(samples, size=size)
    assert np.ravel(listener.spans) == pytest.approx([0, 2, 12, 15], abs=0.021)
    exact = listener.exact_spans(lambda first, last: samples[first:last], len(samples))
    assert exact == spoken_spans(samples, RATE)


def test_the_listener_knows_of_a_reply_within_half_a_second():
    for start_s in (1, 1.08, 1.16, 1.24):
        assert listen(track(start_s + 0.5, (start_s, voice(0.5)))).spans[0][0] == start_s


def test_no_sound_has_no_spans():
    assert spoken_spans(np.zeros(0, np.float32), RATE) == ()


@needs_shared("phone")
@pytest.mark.parametrize(
    ("clip", "stop_s", "again_s"),
    [("01-hard-interruption", 2.2, 5.56), ("06-double-talk", 2.26, 6.53), ("08-rapid-1", 2.2, 5.24)],
)
def test_a_hosted_agents_creaky_voice_is_heard(clip, stop_s, again_s):
    pcm = np.concatenate(list(stream_pcm(SHARED / "phone" / "agent" / f"{clip}.flac", channels=2)))
    first, second = joined(spoken_spans(to_samples(pcm)[:, 1], RATE), 1)
    assert (first[1], second[0]) == pytest.approx((stop_s, again_s), abs=0.04)


@needs_shared("phone")
@needs_shared("field")
@pytest.mark.parametrize(
    "clip",
    [
        "phone/sounds/typing",
        "phone/sounds/dog-1-100032-A",
        "phone/sounds/baby-1-187207-A",
        "field/calls/thinking-tune",
    ],
)
def test_a_recorded_noise_is_no_speech(clip):
    assert spoken_spans(read_samples(SHARED / f"{clip}.flac", 0, 8), RATE) == ()


@needs_shared("field")
def test_voices_behind_the_agent_are_not_its_speech():
    samples = read_samples(SHARED / "field/calls/voices-behind-the-agent.mp3", 0, 26, side="right")
    starts_s = [start_s for start_s, _ in joined(spoken_spans(samples, RATE), 1)]
    assert starts_s == pytest.approx([3.74, 23.9], abs=0.1)
