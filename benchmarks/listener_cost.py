"""The CPU time that following the agent's sound takes, in live calls.

python benchmarks/listener_cost.py CALL
"""

import argparse
import time
from pathlib import Path

import numpy as np

from socialcue.media.sound import SPEECH_RATE, read_samples
from socialcue.speech.audible import STEP_S, Listener

LIVE_CALLS, SECONDS = 64, 64


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("call", type=Path)
    # Both sides at once, over a hiss, so that the listener never rests.
    busy = read_samples(parser.parse_args().call, 0, SECONDS)
    busy += np.random.default_rng(0).normal(0, 0.003, len(busy)).astype(np.float32)
    Listener(SPEECH_RATE).feed(busy[:SPEECH_RATE])  # This loads the network.
    listener, started_s = Listener(SPEECH_RATE), time.process_time()
    for step in busy.reshape(-1, round(STEP_S * SPEECH_RATE)):
        listener.feed(step)
    print(
        f"{LIVE_CALLS} live calls: {LIVE_CALLS * (time.process_time() - started_s) / SECONDS:.2f} of a core"
    )


if __name__ == "__main__":
    main()
