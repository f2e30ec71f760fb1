"""Regenerate what the example agents and the demo's say: model-written lines, in Piper's ljspeech voice.

python benchmarks/make_example_speech.py
"""

import shutil
from pathlib import Path

import av

from socialcue.media.sound import SPEECH_RATE, to_pcm
from socialcue.suites import BUNDLED
from socialcue.suites.stage.voice import speak

LINES = {
    "greeting": "Hello, thanks for calling. How can I help?",
    # It must outlast an overlap's trial, with no pause that could pass for stopping.
    "reply": "Of course, I can help you with that. First I will look up your details and check what we have "
    "on file, and then we can go through each of the options together, one at a time.",
}


def write_opus(path, samples, bit_rate=20_000):
    frame = av.AudioFrame.from_ndarray(to_pcm(samples)[None], format="s16", layout="mono")
    frame.sample_rate = SPEECH_RATE
    with av.open(path, "w", options={"fflags": "+bitexact"}) as file:
        stream = file.add_stream("libopus", SPEECH_RATE, layout="mono", bit_rate=bit_rate)
        file.mux([*stream.encode(frame), *stream.encode(None)])


def main():
    examples = Path(__file__).parents[1] / "examples" / "speech"
    for name, line in LINES.items():
        write_opus(examples / f"{name}.ogg", speak("ljspeech", line))
    shutil.copy(examples / "reply.ogg", BUNDLED)


if __name__ == "__main__":
    main()
