import numpy as np
import pytest

from socialcue.nets.voice_activity import FRAME_S, speech_probabilities, speech_spans
from tests.support.recordings import tones
from tests.support.speech import RATE, sentence, sequence


@pytest.mark.parametrize("gain", [1, 0.01])
def test_spans_are_tight_however_quiet_the_recording(gain):
    samples, spans = sequence(1, sentence("coffee"), 2, sentence("garden"), 1)
    assert np.array(speech_spans(samples * np.float32(gain))) == pytest.approx(np.array(spans), abs=0.15)


@pytest.mark.parametrize("samples", [tones(0), tones(0.01), tones(3), tones(3, noise=0), tones(3, noise=0.2)])
def test_silence_and_noise_hold_no_speech(samples):
    assert speech_spans(samples) == []


def test_speech_that_is_cut_off_runs_to_the_very_end():
    samples, _ = sequence(0.5, sentence("coffee")[: RATE // 2])
    assert speech_spans(samples)[-1][1] == 1.0


def test_there_is_a_probability_for_each_frame_and_the_samples_are_left_alone():
    samples = sentence("coffee")[: round(20 * FRAME_S * RATE)].copy()
    before = samples.copy()
    assert speech_probabilities(samples).shape == (20,)
    assert np.array_equal(samples, before)
