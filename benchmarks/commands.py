"""Measure the time and the memory of a socialcue command, in a process of its own."""

import subprocess
import sys
from typing import NamedTuple

# A process inherits its parent's peak of memory, so a small one stands between the script and the command.
_LAUNCHER = """
import resource, subprocess, sys, time
started_s = time.perf_counter()
done = subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
if done.returncode:
    sys.exit(done.stderr)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(time.perf_counter() - started_s, used.ru_utime + used.ru_stime, used.ru_maxrss)
"""


class Cost(NamedTuple):
    wall_s: float
    cpu_s: float
    peak_mb: float


def cost_of(*arguments, env=None):
    command = [sys.executable, "-c", _LAUNCHER, sys.executable, "-m", "socialcue", *arguments]
    wall_s, cpu_s, peak = map(float, subprocess.check_output(command, env=env).split())
    return Cost(wall_s, cpu_s, peak * (1 if sys.platform == "darwin" else 1024) / 1e6)
