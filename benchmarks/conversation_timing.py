"""Are the gap and the dead air of a tenth turn timed as exactly as those of a first, with 32 calls at once?

    python benchmarks/conversation_timing.py [--at-once N] [--most-lag SECONDS]

A scripted agent in another process says a holding line a known time after each turn, and its answer after a
known silence.
"""

import argparse
import multiprocessing
import os
import sys
import tempfile
import threading
from pathlib import Path

import numpy as np

import socialcue
from socialcue.core import limits

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.calls import turn, write_call
from tests.support.runs import write_items
from tests.support.services.voice_agent import VoiceAgent

TURNS, GAP_S, DEAD_AIR_S = 10, 0.7, 1.5
STARTS_S = range(1, 52, 3)


def listen(specs):
    with VoiceAgent(keeps_sound=False) as agent:
        specs.put(agent.spec("pipecat", wait=GAP_S, reply=1.2, tool=DEAD_AIR_S))
        threading.Event().wait()


def write_suite(calls):
    """Turns of 1 to 2 s, which end at every phase of a 20 ms chunk."""
    spans = [(start_s, start_s + 1 + 0.0587 * place) for place, start_s in enumerate(STARTS_S)]
    write_call(spans, duration_s=STARTS_S[-1] + 3)
    times = [{"start_s": a - 0.9, "turn_start_s": a, "speech_end_s": b, "at_s": b + 0.1} for a, b in spans]
    said = {"caller_words": "A tone.", "reply_has": ["dollars"]}
    write_items(
        [
            turn(number, conversation=f"call-{number // TURNS}", **said, **times[place])
            for number, place in enumerate(np.random.default_rng(0).integers(len(times), size=calls * TURNS))
        ]
    )


def errors_ms(outcomes, field, truth_s):
    return 1000 * (np.array([getattr(each, field) or np.inf for each in outcomes]) - truth_s)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--at-once", type=int, default=32)
    parser.add_argument("--most-lag", type=float, default=limits.LAG_S, help="seconds, for a busy machine")
    options, specs = parser.parse_args(), multiprocessing.Queue()
    at_once, limits.LAG_S = options.at_once, options.most_lag
    multiprocessing.Process(target=listen, args=(specs,), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_suite(at_once)
        settings = socialcue.Settings(judges=(), turn_rules={"greeting_wait_s": 1, "no_response_s": 3})
        run = socialcue.run("suite", specs.get(), "run", settings, socialcue.Execution(concurrency=at_once))
        outcomes = list(run.outcomes())
    print(
        f"Load {os.getloadavg()[0]:.1f}. Turns that failed: {sum(o.status != 'answered' for o in outcomes)}."
    )
    print("| | Turn | Median error, ms | 95% within, ms (target 60) | Largest, ms |\n|---|--:|--:|--:|--:|")
    for field, truth_s in (("gap_s", GAP_S), ("dead_air_s", DEAD_AIR_S)):
        for number in (1, TURNS):
            errors = errors_ms(
                [each for each in outcomes if each.tags["turn"] == str(number)], field, truth_s
            )
            within, largest = np.quantile(abs(errors), [0.95, 1], method="inverted_cdf")
            print(f"| `{field}` | {number} | {np.median(errors):+.0f} | {within:.0f} | {largest:.0f} |")


if __name__ == "__main__":
    main()
