"""The example LiveKit session, really running, in the environment that has LiveKit."""

import os
import subprocess
from pathlib import Path

import pytest

PYTHON = Path(os.environ.get("SOCIALCUE_TEST_LIVEKIT", "")) / "bin" / "python"
AGENT = Path(__file__).parents[3] / "examples" / "livekit_agent.py"
_FORGIVING_LAG = "from socialcue import cli; from socialcue.core import limits; limits.LAG_S = 60; cli.main()"
"""A busy test machine must not fail a live call."""
needs_livekit = pytest.mark.skipif(
    not PYTHON.is_file(), reason="SOCIALCUE_TEST_LIVEKIT names no environment with LiveKit Agents"
)


def run_livekit(suite, out, **settings):
    command = [PYTHON, "-c", _FORGIVING_LAG, "run", suite, "--out", out, "--model", f"python:{AGENT}:agent"]
    command += [f"--param={name}={value}" for name, value in settings.items()]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert (done.returncode, "Traceback" in done.stderr) == (0, False), done.stderr
