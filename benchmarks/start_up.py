"""How long does `socialcue --help` take, against that of an empty typer program? The target is 1.5 times."""

import subprocess
import sys
import time

EMPTY = "import typer; app = typer.Typer(); app.command()(lambda: None); app()"


def seconds(*arguments):
    started_s = time.perf_counter()
    subprocess.run([sys.executable, *arguments, "--help"], check=True, capture_output=True)
    return time.perf_counter() - started_s


if __name__ == "__main__":
    ours_s, empty_s = map(
        min, zip(*((seconds("-m", "socialcue"), seconds("-c", EMPTY)) for _ in range(10)), strict=True)
    )
    print(f"{ours_s:.2f} s against {empty_s:.2f} s: {ours_s / empty_s:.2f} times")
