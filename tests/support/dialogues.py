"""Generated conversations, in which each person is a tone that sounds exactly when they speak."""

from random import Random

import numpy as np

from socialcue.media.sound import SPEECH_RATE, to_pcm, wav_bytes
from socialcue.recordings.conversation import Conversation
from socialcue.recordings.lines import as_written
from socialcue.transcripts import Turn, write_vtt
from tests.support.recordings import tones, write_recording

CALL = [
    ("agent", 0.5, 4.0, "Good morning, you have reached the garden centre."),
    ("caller", 4.6, 7.0, "Hello, I ordered a pear tree"),
    ("caller", 8.0, 10.0, "about three weeks ago."),
    ("agent", 11.5, 14.0, "Let me look that order up."),
    ("agent", 15.0, 17.5, "Which name was it placed under?"),
    ("caller", 17.7, 20.5, "It should be under my partner's name,"),
    ("caller", 21.4, 23.5, "which is Okonkwo with two k's."),
    ("agent", 24.2, 28.0, "The nursery sent it out yesterday evening."),
]
CAST = {"agent": "the shop assistant", "caller": "the customer"}

_WORDS = "apple bridge candle desert engine forest garden harbour island jacket kitten ladder meadow napkin"


def turns(rows):
    return [Turn(*row) for row in rows]


def conversation(rows, cast=None, name="talk"):
    """Straight from the rows, with no recording."""
    lines = [as_written(turn) for turn in turns(rows)]
    return Conversation(name, "talk.wav", max(line.end_s for line in lines) + 1, lines, cast or {})


def voices(rows, speaker=None):
    names = sorted({row[0] for row in rows})
    spans = [(a, b, 230 + 50 * names.index(who)) for who, a, b, _ in rows if speaker in (None, who)]
    steady = tones(max(row[2] for row in rows) + 1, spans)
    # A pitch that never wavers is taken for a note.
    index = np.arange(len(steady))
    return np.interp(index + 20 * np.sin(index * 40 / SPEECH_RATE), index, steady).astype(np.float32)


def write_call(path, rows=CALL, *, written=None, stereo=False):
    """A recording of `rows`, beside a WebVTT file of `written`: the same by default, and none if empty."""
    path.parent.mkdir(parents=True, exist_ok=True)
    speakers = sorted({row[0] for row in rows}) if stereo else [None]
    samples = np.column_stack([voices(rows, speaker) for speaker in speakers])
    if stereo:
        # A sound that never dips is taken for the noise of the line.
        samples[np.arange(len(samples)) / SPEECH_RATE % 1 // 0.04 == 7] = 0
    if path.suffix == ".wav":
        path.write_bytes(wav_bytes(to_pcm(samples), SPEECH_RATE))
    else:
        write_recording(path, len(samples) / SPEECH_RATE, samples=samples[:, 0], fps=2, size=(32, 32))
    if written := rows if written is None else written:
        write_vtt(path.with_suffix(".vtt"), turns(written))
    return path


def chatter(turn_count, speakers=("ana", "ben"), seed=0):
    """A long conversation with turns, pauses and gaps of many lengths."""
    random, rows, at_s, speaker = Random(seed), [], 0.5, speakers[0]
    for _ in range(turn_count):
        for _ in range(random.choice((1, 1, 2, 3, 4))):
            words = [
                random.choice(_WORDS.split()) + str(random.randrange(99))
                for _ in range(random.randint(3, 12))
            ]
            length_s = len(words) * random.uniform(0.3, 0.45)
            rows.append(
                (speaker, round(at_s, 2), round(at_s + length_s, 2), " ".join(words) + random.choice(".,?"))
            )
            at_s += length_s + random.uniform(0.1, 1.2)
        speaker = random.choice([other for other in speakers if other != speaker])
    return rows
