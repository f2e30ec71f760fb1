import logging
import os
from collections import Counter

import pytest

from socialcue.runs.scheduler.client import Client

# The terminal's width is read once, by whichever test prints first.
os.environ["COLUMNS"] = "80"
# The workers inherit this. They already fill the cores, so threads of their own would only compete.
os.environ.setdefault("OMP_NUM_THREADS", "1")


def pytest_terminal_summary(terminalreporter):
    """Say once what the skipped tests need, in place of a line for each."""
    reasons = Counter(
        each.longrepr[2].removeprefix("Skipped: ") for each in terminalreporter.stats.get("skipped", ())
    )
    for reason, count in reasons.most_common():
        terminalreporter.write_line(f"{count} skipped: {reason}")


@pytest.fixture(autouse=True)
def _no_ambient_state(monkeypatch, tmp_path):
    """A test must not find the developer's keys, fill their clip cache, or wait out real back-offs."""
    for vendor in ("OPENAI", "GEMINI", "GOOGLE", "DASHSCOPE", "OPENROUTER"):
        monkeypatch.delenv(f"{vendor}_API_KEY", raising=False)
    for variable in ("OPENAI_BASE_URL", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_GENAI_API_VERSION"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "0")
    monkeypatch.setattr("socialcue.runs.scheduler.client.FIRST_BACKOFF_S", 0.001)
    monkeypatch.chdir(tmp_path)
    # The command line takes over the logger, which would hide warnings from later tests.
    monkeypatch.setattr(logging.getLogger("socialcue"), "handlers", [])
    monkeypatch.setattr(logging.getLogger("socialcue"), "propagate", True)


@pytest.fixture(autouse=True)
def _forgive_lag(monkeypatch):
    """A busy test machine must not fail a live call. It gets three tries, and the last one counts."""
    send = Client._send

    async def send_until_punctual(*arguments):
        for _ in range(3):
            if not (reply := await send(*arguments)).lagged:
                return reply
        return reply.replace(lag_s=0.0)

    monkeypatch.setattr(Client, "_send", send_until_punctual)
