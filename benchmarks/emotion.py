"""Do worthless replies to real actors score chance, and are the ways of following a feeling told apart?

    python benchmarks/emotion.py OUT                                    scripted models and agents
    SOCIALCUE_TEST_PIPECAT=VENV python benchmarks/emotion.py OUT --bot  the example Pipecat bot

The deliveries come from shared/data/emotion/ravdess. A finished run in OUT is not made again.
"""

import argparse
import sys
from itertools import product
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

import socialcue
from socialcue.axes.emotion.comparing import abx
from socialcue.axes.emotion.twins import level_db
from socialcue.axes.emotion.voice import Voice
from socialcue.media.sound import read_samples
from socialcue.suites.deliveries import in_folder

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support import feelings
from tests.support.recordings import SHARED
from tests.support.services.pipecat import pipecat_bot

RAVDESS = SHARED / "emotion" / "ravdess"
METRICS = [f"emotion.{name}" for name in ("accuracy", "words_change", "voice_change", "fit")]


def show(name, run):
    found = (run.results[metric] for metric in METRICS)
    cells = (
        "" if each.value is None else f"{each.value:.1f} ({each.low:.0f} to {each.high:.0f})"
        for each in found
    )
    print(f"| {name} | {' | '.join(cells)} |{'' if run.results.complete else ' incomplete'}", flush=True)


def voices(items):
    """Measure the actors themselves, whose feelings are known."""
    sounds = {item.id: read_samples(Path(item.media), 0, 5) for item in items}
    wide = {name: Voice.of(samples).position for name, samples in sounds.items()}
    narrowed = {name: resample_poly(resample_poly(samples, 1, 2), 2, 1) for name, samples in sounds.items()}
    for band, points in (("16 kHz", wide), ("8 kHz", {n: Voice.of(s).position for n, s in narrowed.items()})):
        nearer = [
            np.linalg.norm(points[x.id] - points[a.id]) < np.linalg.norm(points[x.id] - points[b.id])
            for x, a, b in product(items, repeat=3)
            if x.speaker == a.speaker and x.twin != a.twin == b.twin and x.feeling == a.feeling != b.feeling
        ]
        print(f"At {band}, an actor's other sentence is nearest with the same feeling: {np.mean(nearer):.0%}")
    print(f"The actors' own voices as replies: {np.mean(list(abx(items, wide, 0.5).values())):.1f}")
    reply = read_samples(Path(socialcue.__file__).parent / "bundled" / "reply.ogg", 0, 4)
    shifted = [Voice.of(reply[first:]).position for first in range(0, 512, 37)]
    print("Steps moved by a shift of up to 30 ms:", np.ptp(shifted, axis=0).round(2))
    for speed in (0.8, 1.25):
        moved = Voice.of(resample_poly(reply, 20, round(20 * speed))).features - Voice.of(reply).features
        print(f"Played at {speed}: pitch x {2 ** (moved[0] / 12):.2f}, rate x {np.exp(moved[2]):.2f}")


def main(out, bot):
    suite = socialcue.build(RAVDESS, out / "suite").suite
    execution = socialcue.Execution(probe=False, concurrency=4)

    def run(name, subject, items=suite.items, **settings):
        folder = out / name.replace(" ", "-")
        if not ((folder / "results.json").exists() and socialcue.open_run(folder).results.complete):
            options = socialcue.Settings(judges=feelings.JUDGE, **settings)
            socialcue.run(suite.replace(items=items), subject, folder, options, execution)
        show(name, socialcue.open_run(folder))

    if bot:
        with pipecat_bot(out) as urls:
            line = tuple(item for item in suite.items if item.words == suite.items[0].words)
            return run(
                "The Pipecat bot", f"twilio:bot@{urls['twilio']}", line, turn_rules={"longest_reply_s": 4}
            )
    for title, items in (("As they come", in_folder(RAVDESS, out).suite.items), ("Matched", suite.items)):
        levels = {
            each: np.mean([level_db(i) for i in items if i.feeling == each]) for each in feelings.FEELINGS
        }
        print(f"{title}, dB:", {feeling: round(float(level), 1) for feeling, level in levels.items()})
    voices(suite.items)
    hear = feelings.recogniser(suite.items)
    for name, (model, settings) in feelings.models_on(hear).items():
        run(name, model, **settings)
    for name, reply in feelings.AGENTS.items():
        run(
            name,
            feelings.agent(reply, hear),
            params={"clock": "simulated"},
            turn_rules={"reply_quiet_s": 0.5},
        )
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--bot", action="store_true")
    main(**vars(parser.parse_args()))
