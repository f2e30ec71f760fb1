"""How exactly is a gap measured with 64 calls at once, and how much time does a run add to its calls?

    python benchmarks/live_timing.py [--turns N] [ROUTE]...

A scripted agent in another process, on the same cores, replies a known time after each turn. A run's wall
time has everything in it, from reading the suite to writing the scores, and the silent call too.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import socialcue

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.calls import turn, write_call
from tests.support.runs import write_items
from tests.support.services.voice_agent import VoiceAgent

AT_ONCE, WAIT_S = 64, 0.7
STARTS_S = range(1, 160, 10)


def listen(specs, routes, calls):
    with VoiceAgent(keeps_sound=False) as agent:
        specs.put({route: agent.spec(route, wait=WAIT_S, reply=4) for route in routes})
        while True:
            calls.value = len(agent.calls)
            time.sleep(0.5)


def write_suite(turns):
    """Turns of 3 to 9 s, which end at every phase of a 20 ms chunk."""
    spans = [(start_s, start_s + 3 + 0.3987 * place) for place, start_s in enumerate(STARTS_S)]
    write_call(spans, duration_s=STARTS_S[-1] + 10)
    times = [{"start_s": a - 1, "turn_start_s": a, "speech_end_s": b, "at_s": b + 0.1} for a, b in spans]
    write_items([turn(number, **times[number % len(times)]) for number in range(turns)])


def measure(route, spec, calls):
    earlier_calls = calls.value
    load, started_s, worked_s = os.getloadavg()[0], time.monotonic(), time.process_time()
    run = socialcue.run("suite", spec, route, execution=socialcue.Execution(concurrency=AT_ONCE))
    wall_s, worked_s = time.monotonic() - started_s, time.process_time() - worked_s
    outcomes = list(run.outcomes())
    scored = [each for each in outcomes if each.status == "answered"]
    errors_ms = [1000 * abs((each.gap_s or np.inf) - WAIT_S) for each in scored]
    repeats = calls.value - earlier_calls - len(outcomes) - 1  # One is the silent call.
    calls_s = sum(each.timeline.duration_s for each in scored if each.timeline) / AT_ONCE
    silent_s = socialcue.Settings().turn_rules.greeting_wait_s
    print(
        f"{route}: load {load:.1f} at the start, {worked_s / wall_s:.2f} cores used\n"
        f"  error: median {np.median(errors_ms):.0f} ms, 95% within {np.quantile(errors_ms, 0.95):.0f} ms "
        f"(target 40), largest {max(errors_ms):.0f} ms\n"
        f"  of {len(outcomes)} turns, {repeats} calls repeated for lag, "
        f"{sum(each.lagged for each in outcomes)} failed for it (target 0)\n"
        f"  memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB (target 500)\n"
        f"  wall time: {wall_s:.0f} s, {wall_s / calls_s:.2f} times its calls' (target 1.15), "
        f"{(wall_s - silent_s) / calls_s:.2f} without the silent call"
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("routes", nargs="*", default=["twilio", "pipecat", "pcm"])
    parser.add_argument("--turns", type=int, default=768)
    options, specs, calls = parser.parse_args(), multiprocessing.Queue(), multiprocessing.Value("i", 0)
    multiprocessing.Process(target=listen, args=(specs, options.routes, calls), daemon=True).start()
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        write_suite(options.turns)
        for route, spec in specs.get().items():
            measure(route, spec, calls)
