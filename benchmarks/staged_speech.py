"""How many of the scripts' words Whisper recovers from the rendered clips. The target is 90%.

    python benchmarks/staged_speech.py src/socialcue/bundled/scenes src/socialcue/bundled/demo

A word counts if it is in the longest common subsequence of the script and the transcript, ignoring
case and punctuation. Fillers, and words said over another speaker, count like any other.
"""

import argparse
import re
import sys
from collections import Counter
from pathlib import Path

from rapidfuzz.distance import LCSseq

from socialcue.media.inspect import inspect
from socialcue.media.sound import read_samples
from socialcue.nets.speech import WHISPER, heard_text
from socialcue.suites.stage.script import read_scripts

TARGET_PERCENT = 90


def words(text):
    return re.findall(r"[\w']+", text.lower())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("scripts", type=Path)
    parser.add_argument("suite", type=Path, help="the folder that `socialcue stage` made from them")
    parser.add_argument("--model", default=WHISPER)
    arguments = parser.parse_args()
    counts = Counter()
    for path, scenes in read_scripts(arguments.scripts).items():
        for number, scene in enumerate(scenes.values(), 1):
            clip = arguments.suite / "clips" / f"{path.stem}-{number}.mp4"
            heard = heard_text(read_samples(clip, 0, inspect(clip).duration_s), arguments.model)
            said = words(scene.transcript())
            found = LCSseq.similarity(said, words(heard))
            counts.update(clips=1, said=len(said), found=found)
            if 100 * found < TARGET_PERCENT * len(said):
                print(f"{clip.name}: {found} of {len(said)}: {heard}")
    percent = 100 * counts["found"] / counts["said"]
    print(f"{arguments.model}: {percent:.1f}% of {counts['said']} words in {counts['clips']} clips")
    sys.exit(percent < TARGET_PERCENT)


if __name__ == "__main__":
    main()
