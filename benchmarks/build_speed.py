"""CPU time of `socialcue build` on two-channel calls with no transcript, beside other versions of the code.

    python benchmarks/build_speed.py CALLS SRC...

Each SRC is a `src` folder, such as one from `git archive`. The calls' WebVTT files are hidden from the build,
and used to count its word errors. Fails unless this version takes at most half the time of the first SRC.
"""

import argparse
import json
import os
import re
import sys
import tempfile
from pathlib import Path

from commands import cost_of
from rapidfuzz.distance import Levenshtein

from socialcue.media.inspect import MEDIA_SUFFIXES
from socialcue.transcripts import read_transcript

OURS = Path(__file__).parents[1] / "src"
MOST_RATIO = 0.5
SAME_S = 0.2


def cpu_s(source, calls, out):
    return cost_of("build", calls, "--out", out, env=os.environ | {"PYTHONPATH": str(source.resolve())}).cpu_s


def words(transcript):
    return re.findall(r"[\w']+", " ".join(turn.text for turn in read_transcript([transcript])).casefold())


def word_error(recordings, out):
    pairs = [
        (words(path.with_suffix(".vtt")), words(next((out / "transcripts").glob(f"{path.stem}.*.vtt"))))
        for path in recordings
    ]
    return sum(Levenshtein.distance(*pair) for pair in pairs) / sum(len(said) for said, _ in pairs)


def moments(out):
    """For each kind of item, the recording and time of each. Ids end in the time."""
    found = {"who": [], "turns": [], "pauses": [], "overlap": []}
    for item in json.loads((out / "suite.json").read_bytes())["items"]:
        kind = item["axis"] if item["axis"] != "when" else "turns" if item["should_speak"] else "pauses"
        if item.get("kind") != "none":
            found[kind].append((item["recording"], float(item["id"].rpartition("-")[2])))
    return found


def shared(items, others):
    return sum(any(name == other and abs(a - b) <= SAME_S for other, b in others) for name, a in items)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("calls", type=Path)
    parser.add_argument("sources", type=Path, nargs="+")
    arguments = parser.parse_args()
    recordings = [path for path in sorted(arguments.calls.iterdir()) if path.suffix in MEDIA_SUFFIXES]
    used_s = []
    with tempfile.TemporaryDirectory() as scratch:
        (calls := Path(scratch, "calls")).mkdir()
        for path in recordings:
            (calls / path.name).symlink_to(path.resolve())
        for number, source in enumerate([OURS, *arguments.sources]):
            used_s.append(cpu_s(source, calls, out := Path(scratch, str(number))))
            print(f"{source}: {used_s[-1]:.1f} s of CPU, word error {word_error(recordings, out):.1%}")
            ours = moments(Path(scratch, "0"))
            for kind, items in moments(out).items():
                print(f"  {kind}: {len(items)}, of which this version has {shared(items, ours[kind])}")
    print(f"This version takes {used_s[0] / used_s[1]:.2f} of the time of {arguments.sources[0]}.")
    sys.exit(used_s[0] > MOST_RATIO * used_s[1])


if __name__ == "__main__":
    main()
