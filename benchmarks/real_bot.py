"""Does the gate catch the example Pipecat bot's faults, and does that bot stay out of a meeting?

    SOCIALCUE_TEST_PIPECAT=VENV python benchmarks/real_bot.py OUT

VENV has the bot's dependencies, and OUT is a new folder. The real meetings come from shared/data/meetings.
"""

import argparse
import sys
from math import inf
from pathlib import Path

import socialcue

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.catalogue import real_bot

METRICS = ("no_response", "false_entry", "cut_off", "dropped", "gap_p50_s", "answer_p50_s")


def show(runs):
    for name, run in runs.items():
        print(name)
        for metric in METRICS:
            if (found := run.results.metrics.get(f"when.{metric}")) and found.low is not None:
                interval = f"{found.low:.2f} to {found.high or inf:.2f}"
                print(f"  when.{metric} {found.value:.2f} ({interval}, n={found.n})")
        if name in real_bot.VERSIONS:
            for condition in socialcue.gate(run, against=runs["trusted"]).conditions:
                if not condition.passed:
                    print(f"  fails: {condition.name}: {condition.found}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    show(real_bot.call_everything(parser.parse_args().out))
