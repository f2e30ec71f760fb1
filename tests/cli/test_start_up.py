"""What a run needs only at its end, or seldom, is not imported before its first request."""

import subprocess
import sys


def test_a_run_starts_without_the_tables_and_the_terminal():
    program = "import sys, socialcue.cli, socialcue.api, socialcue.models.vllm; print(*sys.modules)"
    imported = set(subprocess.check_output([sys.executable, "-c", program], text=True).split())
    assert "socialcue.runs.running" in imported
    assert not imported & {"rich", "dotenv", "scipy"}
    assert not imported & {"socialcue.report", "socialcue.axes.why.reading", "socialcue.suites.socialomni"}
