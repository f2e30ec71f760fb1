"""Regenerate what the example agents and the demo's say: model-written lines, in Piper's ljspeech voice.

python benchmarks/make_example_speech.py
"""

import json
import shutil
from pathlib import Path

import av

from socialcue.media.sound import SPEECH_RATE, to_pcm
from socialcue.suites import BUNDLED
from socialcue.suites.stage.voice import speak

EXAMPLES = Path(__file__).parents[1] / "examples" / "speech"
# The line named reply must outlast an overlap's trial, with no pause that could pass for stopping.
LINES = json.loads((EXAMPLES / "lines.json").read_bytes())


def write_opus(path, samples, bit_rate=20_000):
    frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], format="s16", layout="mono")
    frame.sample_rate = SPEECH_RATE
    with av.open(path, "w", options={"fflags": "+bitexact"}) as file:
        stream = file.add_stream("libopus", SPEECH_RATE, layout="mono", bit_rate=bit_rate)
        file.mux([*stream.encode(frame), *stream.encode(None)])


def main():
    for name, line in LINES.items():
        write_opus(EXAMPLES / f"{name}.ogg", speak("ljspeech", line))
    shutil.copy(EXAMPLES / "reply.ogg", BUNDLED)


if __name__ == "__main__":
    main()
