import numpy as np
import pytest

from socialcue.suites.stage.voice import speak

pytestmark = pytest.mark.slow
pytest.importorskip("piper", reason="they need the extra stage")

WORDS = "I am running the team on Monday."


def pitch_hz(samples):
    windows = [
        window
        for window in samples[: len(samples) // 800 * 800].reshape(-1, 800)
        if window.std() > samples.std()
    ]
    return np.median([16_000 / (40 + np.correlate(w, w, "full")[839:1040].argmax()) for w in windows])


def test_the_same_words_give_the_same_samples_with_or_without_the_cache(monkeypatch, tmp_path):
    takes = []
    for cache in ("a", "a", "b"):
        monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path / cache))
        takes.append(speak("john", WORDS).tobytes())
    assert len(set(takes)) == 1


@pytest.mark.parametrize("voice", ["john", "ljspeech"])
def test_an_excited_voice_is_faster_higher_and_louder_than_a_glum_one(voice):
    excited, glum = (speak(voice, WORDS, tone) for tone in ("excited", "glum"))
    assert len(glum) > 1.2 * len(excited)
    assert pitch_hz(excited) > 1.15 * pitch_hz(glum)
    assert excited.std() > 3 * glum.std()
