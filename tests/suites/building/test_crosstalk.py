"""A recording that comes with its speakers' times alone, in which people talk over each other."""

from pathlib import Path

import numpy as np
import pytest

from socialcue.suites.building import build
from socialcue.transcripts import read_transcript
from tests.support.dialogues import write_call
from tests.support.recordings import SHARED, needs_shared

ROWS = [
    ("ana", 0.5, 4),
    ("ben", 4.6, 8),
    ("ana", 8.6, 16),
    ("ben", 11, 13),
    ("ben", 16.5, 20),
    ("ana", 19, 23),
    ("ben", 23.5, 27),
]
NAMES = {230: "Anchovies", 280: "Bananas"}


def heard_texts(clips):
    """Names each tone that sounds, as Whisper writes down whichever voice it hears."""

    def words(samples):
        hertz, strength = np.fft.rfftfreq(len(samples), 1 / 16_000), abs(np.fft.rfft(samples))
        heard = [name for hz, name in NAMES.items() if strength[abs(hertz - hz) < 10].max() > 100]
        return f"{' and '.join(heard)} weigh {len(samples)} grams."

    return list(map(words, clips))


def test_words_that_overlap_are_credited_to_nobody(monkeypatch):
    monkeypatch.setattr("socialcue.recordings.analysis.heard_texts", heard_texts)
    monkeypatch.setattr(
        "socialcue.recordings.lines.speech_probabilities",
        lambda samples: samples.reshape(-1, 512).std(1) > 0.05,
    )
    path = write_call(Path("talk.wav"), [(*row, "") for row in ROWS], written=[])
    lines = (f"SPEAKER talk 1 {a} {b - a} <NA> <NA> {who} <NA> <NA>\n" for who, a, b in ROWS)
    Path("talk.rttm").write_text("".join(lines))
    built = build(path, "suite")
    turns = read_transcript(built.made[0].transcripts)
    assert {(turn.speaker, turn.text.partition(" weigh")[0]) for turn in turns if turn.text} == {
        ("ana", "Anchovies"),
        ("ben", "Bananas"),
    }
    lost = sorted((turn.start_s, turn.end_s, turn.speaker) for turn in turns if not turn.text)
    assert lost == [(11, 13, "ana"), (11, 13, "ben"), (19, 20, "ana"), (19, 20, "ben")]
    replies = {round(i.at_s): i.reference for i in built.suite.items if i.axis == "when" and i.reference}
    assert replies[8] == "Anchovies weigh 40800 grams."
    assert build(path, "suite").suite == built.suite


@pytest.mark.slow
@needs_shared("meetings", "transcripts/ami")
def test_a_meeting_with_only_its_rttm_gives_each_speaker_their_own_words():
    name = "ES2004a_948-1042"
    built = build(
        SHARED / "meetings" / f"{name}.wav", "suite", transcripts=SHARED / f"transcripts/ami/{name}.rttm"
    )
    turns = read_transcript(built.made[0].transcripts)
    assert {turn.speaker for turn in turns if "no reason" in turn.text or "fashionable and" in turn.text} == {
        "FEE016"
    }
    for turn in (turn for turn in turns if turn.text):
        assert not [t for t in turns if t is not turn and t.start_s < turn.end_s and t.end_s > turn.start_s]
    assert any(item.axis == "when" and item.reference for item in built.suite.items)
