"""The CPU time and memory of `socialcue observe`, as a whole process.

    python benchmarks/observe_cost.py CALL... [--minutes 60] [--calls 20] [--hours 3]

The two-channel calls are repeated into one long file, and copied into two folders, one ten times the other.
Silero alone gets the long file's sound in memory, so decoding, start-up and scoring all count against us.
Scoring alone is timed on a call of some hours and on one a tenth as long, once both have been heard.
"""

import argparse
import shutil
import sys
import time
import wave
from itertools import cycle, islice
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from commands import cost_of

import socialcue
from socialcue.media.sound import stream_pcm, to_samples
from socialcue.nets.voice_activity import speech_probabilities

MOST_CPU, MOST_MB, MOST_TIME, MOST_GROWTH = 1.5, 500, 11, 1.3
MOST_SCORING = 11
PHONE_RATE = 8000


def observed(calls, out, *options):
    return cost_of("observe", calls, "--target", "right", "--out", out, *options)


def write_long(path, calls, minutes):
    with wave.open(str(path), "wb") as file:
        file.setparams((2, 2, PHONE_RATE, 0, "NONE", ""))
        for call in cycle(calls):
            for block in stream_pcm(call, rate=PHONE_RATE, channels=2):
                file.writeframes(block.tobytes())
                if file.getnframes() >= minutes * 60 * PHONE_RATE:
                    return


def silero_cpu_s(path):
    speech_probabilities(np.zeros(512, np.float32))
    blocks, total_s = stream_pcm(path, channels=2), 0
    while minute := list(islice(blocks, 120)):
        channels = np.ascontiguousarray(to_samples(np.concatenate(minute)).T)
        started_s = time.process_time()
        for channel in channels:
            speech_probabilities(channel)
        total_s += time.process_time() - started_s
    return total_s


def scoring_cpu_s(path, out):
    """The least of three tries, in this process, so that neither start-up nor hearing hides the growth."""

    def once():
        started_s = time.process_time()
        socialcue.observe(path, out, target="right")
        return time.process_time() - started_s

    once()
    return min(once() for _ in range(3))


def scoring_growth(scratch, calls, hours):
    costs_s = []
    for minutes in (6 * hours, 60 * hours):
        write_long(scratch / f"{minutes}.wav", calls, minutes)
        costs_s.append(scoring_cpu_s(scratch / f"{minutes}.wav", scratch / f"scored-{minutes}"))
    return costs_s[1] / costs_s[0]


def copies(folder, calls, count):
    folder.mkdir()
    for number, call in zip(range(count), cycle(calls)):
        shutil.copy(call, folder / f"{number}{call.suffix}")
    return folder


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", type=Path, nargs="+", metavar="CALL")
    parser.add_argument("--minutes", type=int, default=60)
    parser.add_argument("--calls", type=int, default=20)
    parser.add_argument("--hours", type=int, default=3)
    options = parser.parse_args()
    with TemporaryDirectory() as name:
        scratch, count = Path(name), options.calls
        few, many = (copies(scratch / f"calls-{n}", options.files, n) for n in (count, 10 * count))
        few_s, _, few_mb = observed(few, scratch / "few")
        many_s, _, many_mb = observed(many, scratch / "many")
        again_s = observed(many, scratch / "many").wall_s
        alone_s = observed(many, scratch / "alone", "--concurrency", "1").wall_s
        write_long(scratch / "long.wav", options.files, options.minutes)
        _, cpu_s, long_mb = observed(scratch / "long.wav", scratch / "long")
        ratio = cpu_s / silero_cpu_s(scratch / "long.wav")
        growth = scoring_growth(scratch, options.files, options.hours)
    print(f"Scoring {options.hours} hours against a tenth of that: {growth:.1f} times the CPU")
    print(
        f"{options.minutes} minutes: {cpu_s:.1f} s of CPU, {ratio:.2f} times Silero alone, {long_mb:.0f} MB"
    )
    print(f"{count} calls: {few_s:.1f} s, {few_mb:.0f} MB")
    print(
        f"Ten times the calls: {many_s / few_s:.1f} times the time, {many_mb / few_mb:.2f} times the memory"
    )
    print(f"Again: {again_s / many_s:.2f} times the time. One file at once: {alone_s / many_s:.2f} times")
    sys.exit(
        growth > MOST_SCORING
        or ratio > MOST_CPU
        or long_mb > MOST_MB
        or many_s > MOST_TIME * few_s
        or many_mb > MOST_GROWTH * few_mb
    )


if __name__ == "__main__":
    main()
