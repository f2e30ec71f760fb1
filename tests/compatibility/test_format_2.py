"""Run folders that release 0.2.0 wrote keep their replies and figures, and the paid ones resume for free.

The paid runs were made against the stand-in services. The observed run's recordings were not kept.
"""

import json
import shutil
import socket
from pathlib import Path

import pytest

from socialcue import open_run
from tests.compatibility.test_resuming import figures, lost, rows
from tests.support.runs import socialcue

STORED = Path(__file__).parent / "format-2"
TURNS = ["when.cut_off", "when.gap_p50_s", "when.gap_p90_s", "when.no_response"]
PINNED = {
    "run": ["who.accuracy", "when.accuracy", "when.on_time", "when.no_response", "how.q_gold"],
    "live-run": [*TURNS, "overlap.yields", "overlap.false_yields", "overlap.stop_p50_s"],
    "paid-live-run": TURNS,
    "observed-run": [*TURNS, "overlap.false_yields"],
}
"""The metrics whose definitions are settled."""
COMMANDS = {
    "run": "run suite --model {model} --judge {judges} --timing sweep --price 1,2 --no-probe",
    "paid-live-run": "run phone --model {model} --axes when --price 1,2 --no-recordings",
}


@pytest.fixture(autouse=True)
def _no_connections(monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("A connection was opened."))


def settled(name, folder):
    """The part of a run's figures and rows that no release may change."""
    found = figures(folder)
    return {
        "metrics": {metric: found["metrics"][metric] for metric in PINNED[name]},
        **{field: found[field] for field in ("complete", "counts", "usage")},
        "rows": [
            {field: row[field] for field in ("id", "gold", "status", "replies", "verdicts") if field in row}
            for row in rows(folder)
        ],
    }


def store_alone(name):
    ignored = shutil.ignore_patterns("results.json", "items.jsonl")
    return shutil.copytree(STORED / name, "run", ignore=ignored)


@pytest.mark.parametrize("name", PINNED)
def test_a_stored_run_opens_whole_and_reports(name):
    run = open_run(shutil.copytree(STORED / name, "run"))
    assert list(lost(figures("run"), run.results.model_dump(mode="json"))) == []
    assert list(lost(rows("run"), [each.model_dump(mode="json") for each in run.outcomes()])) == []
    assert socialcue("report", "run", "--out", "report.html").status == 0


@pytest.mark.parametrize("name", PINNED)
def test_a_stored_run_scores_the_same(name):
    printed = socialcue("score", store_alone(name))
    assert printed.status == 0, printed.err
    assert list(lost(settled(name, STORED / name), settled(name, "run"))) == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_paid_run_resumes_with_no_request(name):
    for suite in ("suite", "phone"):
        shutil.copytree(STORED / suite, suite)
    stored = json.loads((STORED / name / "results.json").read_text())
    command = COMMANDS[name].format(**stored["conditions"])
    printed = socialcue(*command.split(), "--out", store_alone(name))
    assert printed.status == 0, printed.err
    assert list(lost(settled(name, STORED / name), settled(name, "run"))) == []
