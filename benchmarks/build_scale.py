"""Time and memory of `socialcue build` on 12 minutes of conversation, and on 2 hours.

    python benchmarks/build_scale.py FOLDER

The folder holds recordings with WebVTT files. They are joined end to end, over and over, to each length.
Fails if the long build takes 500 MB, or more than 12 times as long as the short one.
"""

import argparse
import sys
import tempfile
import wave
from dataclasses import replace
from itertools import cycle
from pathlib import Path

from commands import cost_of

from socialcue.media.inspect import inspect
from socialcue.media.sound import SPEECH_RATE, read_pcm
from socialcue.suites import load_suite
from socialcue.transcripts import read_transcript, write_vtt

MINUTES = (12, 120)
MOST_MB, MOST_RATIO = 500, 12


def write_long_recording(folder, path, duration_s):
    parts = [
        (
            read_pcm(recording, 0, inspect(recording).duration_s),
            read_transcript([recording.with_suffix(".vtt")]),
        )
        for recording in sorted(folder.glob("*.wav"))
    ]
    turns, at_s = [], 0.0
    with wave.open(str(path), "wb") as file:
        file.setparams((1, 2, SPEECH_RATE, 0, "NONE", ""))
        for pcm, said in cycle(parts):
            taken = pcm[: round((duration_s - at_s) * SPEECH_RATE)]
            if not len(taken):
                break
            file.writeframes(taken.tobytes())
            turns += [replace(turn, start_s=turn.start_s + at_s, end_s=turn.end_s + at_s) for turn in said]
            at_s += len(taken) / SPEECH_RATE
    write_vtt(path.with_suffix(".vtt"), [turn for turn in turns if turn.end_s <= duration_s])


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    cpu_s = []
    with tempfile.TemporaryDirectory() as scratch:
        for minutes in MINUTES:
            recording, out = Path(scratch, f"{minutes}.wav"), Path(scratch, f"suite-{minutes}")
            write_long_recording(folder, recording, minutes * 60)
            wall_s, used_s, peak_mb = cost_of("build", recording, "--out", out)
            cpu_s.append(used_s)
            items = len(load_suite(out / "suite.json").items)
            print(
                f"{minutes:4} min: {items:5} items, {wall_s:5.1f} s, {used_s:5.1f} s of CPU, {peak_mb:.0f} MB"
            )
    ratio = cpu_s[1] / cpu_s[0]
    print(f"The long build takes {ratio:.1f} times the CPU time of the short one.")
    sys.exit(ratio > MOST_RATIO or peak_mb >= MOST_MB)


if __name__ == "__main__":
    main()
