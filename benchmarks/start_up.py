"""How long does the command take to show its help, and to send its first request?

    python benchmarks/start_up.py [OTHER_SRC]

`--help` is held against that of an empty typer program, with a target of 1.5 times. The first request is that
of `socialcue run --model vllm:...` with the default settings, on a suite of short videos. `OTHER_SRC` is the
`src` folder of another version, which takes turns with this one. Each figure is the least of several tries,
with compiled bytecode, as after `pip install`. The CPU time needs Linux.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from tests.support.recordings import write_recording
from tests.support.runs import who, write_items

EMPTY = "import typer; app = typer.Typer(); app.command()(lambda: None); app()"
TRIES = 9


def help_s(*arguments):
    started_s = time.perf_counter()
    subprocess.run([sys.executable, *arguments, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started_s


def first_request_s(source):
    """The wall time and the CPU time until a server gets the first byte of a request."""
    with socket.create_server(("127.0.0.1", 0)) as server, tempfile.TemporaryDirectory() as out:
        server.settimeout(120)
        model = f"vllm:qwen@http://127.0.0.1:{server.getsockname()[1]}/v1"
        command = [sys.executable, "-m", "socialcue", "run", "suite", "--model", model, "--out", f"{out}/run"]
        environment = os.environ | {"PYTHONPATH": str(source), "SOCIALCUE_CLIP_CACHE_MB": "0"}
        started_s = time.perf_counter()
        run = subprocess.Popen(command, env=environment, stderr=subprocess.DEVNULL)
        try:
            server.accept()[0].recv(1)
            wall_s = time.perf_counter() - started_s
            ticks = Path(f"/proc/{run.pid}/stat").read_text().split()[13:15]
        finally:
            run.kill()
            run.wait()
    return wall_s, sum(map(int, ticks)) / os.sysconf("SC_CLK_TCK")


def least(tries):
    return [min(figures) for figures in zip(*tries, strict=True)]


if __name__ == "__main__":
    sources = [Path(__file__).resolve().parents[1] / "src", *(Path(path).resolve() for path in sys.argv[1:])]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": f"{scratch}/bytecode"}
        ours_s, empty_s = least((help_s("-m", "socialcue"), help_s("-c", EMPTY)) for _ in range(TRIES))
        print(f"--help: {ours_s:.2f} s against {empty_s:.2f} s: {ours_s / empty_s:.2f} times")
        os.chdir(scratch)
        suite = write_items([who(number, media="talk.mp4", end_s=5) for number in range(20)])
        write_recording(suite / "talk.mp4", 6)
        rounds = [list(map(first_request_s, sources)) for _ in range(TRIES)]
        found = [least(tries) for tries in zip(*rounds, strict=True)]
        for source, figures in zip(sources, found, strict=True):
            print("First request: {:.2f} s, with {:.2f} s of CPU, from {}".format(*figures, source))
        for wall_s, cpu_s in found[1:]:
            print(f"Ours takes {found[0][0] / wall_s:.2f} of the time, {found[0][1] / cpu_s:.2f} of the CPU.")
