"""The example Pipecat bot, really running, on loopback."""

import os
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.services.process import free_port, serving

PYTHON = Path(os.environ.get("SOCIALCUE_TEST_PIPECAT", "")) / "bin" / "python"
BOT = Path(__file__).parents[3] / "examples" / "pipecat_bot.py"
needs_pipecat = pytest.mark.skipif(
    not PYTHON.is_file(), reason="SOCIALCUE_TEST_PIPECAT names no environment with Pipecat"
)


@contextmanager
def pipecat_bot(folder, *options):
    """Yields the bot's URL for each route."""
    port = free_port()
    command = [PYTHON, BOT, "--port", str(port), *options]
    with serving(command, f"http://127.0.0.1:{port}/health", folder / "bot.log"):
        yield {"twilio": f"ws://127.0.0.1:{port}/stream", "pipecat": f"ws://127.0.0.1:{port}/ws"}
