import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from socialcue.core.errors import InputError
from socialcue.nets import speech
from socialcue.nets.speech import QUICK_WHISPER, HeardWord, _without_loop, heard_text, heard_texts, transcribe
from socialcue.nets.weights import once
from tests.support.recordings import tones
from tests.support.speech import RATE, sentence, sequence


@pytest.mark.slow
def test_words_keep_their_times_past_one_window():
    samples, spans = sequence(1, sentence("coffee"), 40, sentence("garden"), 1)
    words = transcribe(samples, QUICK_WHISPER)
    assert " ".join(word.text.strip(".").lower() for word in words) == "the word is coffee the word is garden"
    for (start_s, end_s), said in zip(spans, (words[:4], words[4:]), strict=True):
        assert (said[0].start_s, said[-1].end_s) == pytest.approx((start_s, end_s), abs=0.3)


@pytest.mark.slow
def test_clips_that_are_heard_together_each_keep_their_own_words_once():
    long = sequence(sentence("window"), 12, sentence("music"))[0]
    clips = [sequence(0.2, sentence("coffee"), 0.2)[0], tones(2), long, sequence(3, sentence("garden"))[0]]
    texts = [text.lower().replace(".", "").replace(",", "") for text in heard_texts(clips)]
    assert texts == ["the word is coffee", "", "the word is window the word is music", "the word is garden"]


@pytest.mark.parametrize("samples", [tones(0), tones(5), tones(5, noise=0), tones(5, [(1, 3, 440)])])
def test_no_words_are_invented_without_speech(samples):
    assert heard_text(samples) == ""


def windows_asked(monkeypatch, spans, words):
    """The length of each window that Whisper gets, when it finds these words in every one."""
    asked = []
    monkeypatch.setattr(speech, "speech_spans", lambda _: spans)
    monkeypatch.setattr(speech, "_timed_words", lambda window, _: asked.append(len(window) / RATE) or words)
    transcribe(np.zeros(120 * RATE, np.float32))
    return asked


def test_windows_end_in_a_pause_and_split_only_speech_that_has_none(monkeypatch):
    asked = windows_asked(monkeypatch, [(1, 10), (12, 25), (28, 35), (70, 110)], ())
    assert asked == pytest.approx([24.4, 7.4, 29.8, 11])


def test_what_is_left_after_an_early_stop_is_heard_again(monkeypatch):
    asked = windows_asked(monkeypatch, [(1, 3), (4, 6.5)], (HeardWord(0.2, 2.2, "Hello."),))
    assert asked == pytest.approx([5.9, 2.9])


def test_a_decoder_loop_is_cut_and_a_stammer_is_not():
    assert _without_loop([9, *[1, 2, 3, 4, 5] * 6, 1, 2]) == [9, 1, 2, 3, 4, 5]
    assert _without_loop([7] * 50) == [7]
    assert _without_loop([1, 2, 1, 2, 3]) == [1, 2, 1, 2, 3]


def test_a_folder_that_holds_no_whisper_is_named(tmp_path):
    (tmp_path / "model.bin").write_bytes(b"")
    with pytest.raises(InputError, match="as a Whisper model"):
        transcribe(sentence("coffee"), str(tmp_path))


def test_equal_sound_is_worked_on_once_even_by_several_threads():
    calls, together = [], threading.Barrier(4)

    @once
    def work(samples, name):
        calls.append(name)
        return len(samples)

    def ask(_):
        together.wait()
        return work(tones(1), "a")

    assert work(tones(1), "b") == 16_000
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(ask, range(4))) == [16_000] * 4
    assert work(tones(2), "a") == 32_000
    assert calls == ["b", "a", "a"]
