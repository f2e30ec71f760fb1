"""Does a call of 20 minutes need more memory than one of 2?

    python benchmarks/call_memory.py

The turns of `meeting` are played as one conversation, again and again, to an agent that answers them all on
the simulated clock. Each call has a process of its own, whose peak covers the whole run.
"""

import multiprocessing
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from itertools import cycle

import socialcue

TURNS_A_MINUTE = 8


def measure(minutes):
    """Return the call's true minutes, and the process's peak in megabytes."""
    turns = cycle(item for item in socialcue.load_suite("meeting").items if item.should_speak)
    items = [
        next(turns).replace(id=f"turn-{number}", conversation="long", recording="long", twin=None, tags={})
        for number in range(minutes * TURNS_A_MINUTE)
    ]
    with tempfile.TemporaryDirectory() as out:
        suite, settings = socialcue.Suite(name="long", items=items), socialcue.Settings(judges=())
        run = socialcue.run(suite, "baseline:answers-everyone", out, settings)
        peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        assert run.results.complete
        return max(each.played.end_s for each in run.outcomes()) / 60, peak_mb


def main():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
        (short, short_mb), (long, long_mb) = pool.map(measure, (2, 20))
    print(f"{short:.1f} minutes: {short_mb:.0f} MB. {long:.1f} minutes: {long_mb:.0f} MB.")
    print(f"That is {long_mb / short_mb:.2f} times as much (target 1.5).")


if __name__ == "__main__":
    main()
