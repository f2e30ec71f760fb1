"""CPU time and memory of `socialcue build` on video: a minute of 720p, and an hour against six minutes.

    python benchmarks/video_cost.py DATA

Each video loops a gallery of two of GRID's people. It comes with their words but not their names, so the
voices are told apart and Whisper is left out. So is rendering: the minute asks for no twins, and the long
videos are too small for a close shot.
"""

import argparse
import sys
import tempfile
from dataclasses import replace
from functools import partial
from operator import add
from pathlib import Path

import av
from commands import cost_of

from socialcue.transcripts import write_vtt

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.galleries import grid_people, in_turn, write_gallery

LOOP_S = 12
MOST_S, MOST_TIME, MOST_MEMORY = 30, 11, 1.5


def looped(once, turns, minutes):
    """Repeat a video's packets, and write the words beside it."""
    path, starts_s = once.with_stem(f"{once.stem}-{minutes}"), range(0, 60 * minutes, LOOP_S)
    with av.open(path, "w") as output:
        with av.open(once) as source:
            streams = [output.add_stream_from_template(stream) for stream in source.streams]
        for start_s in starts_s:
            with av.open(once) as source:
                for packet in source.demux():
                    if packet.pts is not None and 0 <= packet.pts * packet.time_base < LOOP_S:
                        shift = round(start_s / packet.time_base)
                        packet.pts, packet.dts = packet.pts + shift, packet.dts + shift
                        packet.stream = streams[packet.stream.index]
                        output.mux(packet)
    cues = (replace(turn, speaker=None).retimed(partial(add, at_s)) for at_s in starts_s for turn in turns)
    write_vtt(path.with_suffix(".vtt"), cues)
    return path


def measure(video, twins):
    """Return the seconds of CPU and the peak megabytes of one build, in a process of its own."""
    _, cpu_s, peak_mb = cost_of("build", video, "--out", video.with_suffix(""), f"--twins={twins}")
    print(f"{video.stem} min: {cpu_s:.1f} s of CPU, {peak_mb:.0f} MB", flush=True)
    return cpu_s, peak_mb


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    two = grid_people(parser.parse_args().data)[::5]
    slow = [
        person._replace(takes=[take._replace(frames=take.frames[::5]) for take in person.takes], fps=5)
        for person in two
    ]
    with tempfile.TemporaryDirectory() as scratch:
        large, small = Path(scratch, "720p.mp4"), Path(scratch, "small.mp4")
        turns = write_gallery(large, two, in_turn(two, 4), size=(1280, 720), sway=4)
        minute_s, _ = measure(looped(large, turns, 1), 0)
        turns = write_gallery(small, slow, in_turn(slow, 4), size=(400, 160))
        short, long = (measure(looped(small, turns, minutes), 2) for minutes in (6, 60))
    time, memory = (hour / six for hour, six in zip(long, short, strict=True))
    print(f"An hour takes {time:.1f} times the CPU time of six minutes, and {memory:.2f} times the memory.")
    sys.exit(minute_s > MOST_S or time > MOST_TIME or memory > MOST_MEMORY)


if __name__ == "__main__":
    main()
