"""Tightening cues against the sound, and telling when they do not fit it."""

import numpy as np
import pytest

from socialcue.nets.voice_activity import FRAME_S
from socialcue.recordings.lines import VoiceFrames, as_written, fitted, frames_of, tightened
from socialcue.speech.spans import joined
from socialcue.transcripts import Turn, Word
from tests.support.dialogues import chatter, turns

SOUND = joined([(1.0, 4.4), (4.9, 8.6), (10.4, 13.0)])


def edges(cues, sound=SOUND):
    lines = tightened([Turn("ab"[n % 2], *cue, "some words") for n, cue in enumerate(cues)], sound)
    return [(line.start_s, line.end_s) for line in lines]


def track(rows, duration_s):
    speech = np.zeros(round(duration_s / FRAME_S), bool)
    for _, start_s, end_s, _ in rows:
        speech[frames_of((start_s, end_s))] = True
    return VoiceFrames(speech, np.where(speech, 0.1, 0.001).astype(np.float32))


@pytest.mark.parametrize(
    "cues",
    [
        pytest.param([(0.3, 5.1), (4.2, 9.3), (9.7, 13.7)], id="padded"),
        pytest.param([(1, 4), (5, 9), (10, 13)], id="rounded"),
        pytest.param([(1.6, 5.0), (5.5, 9.2), (11.0, 13.6)], id="late"),
        pytest.param([(1.0, 5.4), (5.4, 9.5), (9.5, 13.0)], id="touching"),
    ],
)
def test_loose_cues_move_onto_the_sound_and_never_start_after_it(cues):
    for (start_s, end_s), (first_s, last_s) in zip(edges(cues), SOUND, strict=True):
        assert first_s - 0.11 <= start_s <= first_s
        assert end_s == pytest.approx(last_s, abs=0.11)


def test_precise_cues_stay_as_they_are_even_where_the_sound_runs_on():
    cues = [(1.0, 4.0), (4.05, 8.55), (10.35, 12.9)]
    assert edges(cues, joined([(1.0, 3.4), (3.55, 8.6), (10.4, 13.0)])) == cues


def test_a_real_overlap_stays_one():
    (_, first_end_s), (second_start_s, _) = edges([(1, 5), (4.5, 8)], joined([(1, 8)]))
    assert second_start_s < first_end_s


def test_a_loose_boundary_inside_unbroken_sound_is_not_trusted():
    sound = joined([(1, 9), (11, 13), (15, 17)])
    (_, first_end_s), (second_start_s, _), *_ = edges(
        [(1.5, 5.4), (5.5, 9.5), (11.5, 13.5), (15.5, 17.5)], sound
    )
    assert second_start_s < first_end_s


def test_word_times_place_the_words_of_a_line():
    words = (Word(1, 1.5, "Short."), Word(6, 6.5, "Then"), Word(6.5, 7, "more."))
    line = as_written(Turn("a", 0, 9, "Short. Then more.", words))
    assert np.ravel(line.locate(["Short. ", "Then more."])) == pytest.approx([1, 1.5, 6, 7], abs=0.01)
    assert line.text_between(5, 9) == "Then more."


def test_a_fitting_transcript_gives_no_warning():
    rows = chatter(20)
    lines, warnings = fitted(turns(rows), track(rows, 200), 200)
    assert (len(lines), warnings) == (len(rows), [])


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        (lambda rows: [(who, a + 3, b + 3, text) for who, a, b, text in rows], "3.0 s too late"),
        (lambda rows: rows[: len(rows) // 2], "of the speech lies outside its cues"),
        (lambda rows: [*rows, ("ana", 400, 404, "Far too late.")], "runs to 404 s"),
        (
            lambda rows: [("ana", 200 + n, 200.5 + n, "Nobody says this.") for n in range(40)],
            "fall in silence",
        ),
    ],
)
def test_a_misfit_is_named(change, expected):
    rows = chatter(15)
    _, (warning,) = fitted(turns(change(rows)), track(rows, 300), 300)
    assert "does not fit" in warning
    assert expected in warning


def test_a_recording_without_speech_leaves_the_transcript_as_written():
    rows = chatter(4)
    lines, (warning,) = fitted(turns(rows), track([], 100), 100)
    assert [(line.start_s, line.end_s, line.heard) for line in lines] == [(a, b, True) for _, a, b, _ in rows]
    assert "no speech" in warning
