"""Live calls on which our own sending lags. The lag is dictated, so no test depends on the machine."""

import asyncio
import shutil
from pathlib import Path

import pytest

from socialcue import api, open_run
from socialcue.core.errors import StoppedError
from socialcue.core.responses import Usage
from socialcue.core.timeline import Timeline
from socialcue.runs.scheduler.worker import Worker
from tests.support.calls import call, turn
from tests.support.records import record
from tests.support.runs import socialcue

MODEL = "openai-realtime:gpt-realtime@ws://127.0.0.1:9/v1"
DOLLAR_A_CALL = {"prices": {"": (1000, 0)}, "concurrency": 8}


@pytest.fixture(autouse=True)
def _forgive_lag():
    """Unlike every other test, these see the lag."""


def reply(lags):
    """The true gap is 0.5 s. A call that lags shows 2 s."""
    entry_s = 3.2 if lags else 1.7
    return record(
        Timeline(caller=((0, 1.2),), agent=((entry_s, entry_s + 1.5),), duration_s=6),
        turn=(0, 1.2),
        lag_s=1.5 * lags,
        usage=Usage(input_tokens=1000, output_tokens=0, cost_usd=1),
    )


class Machine:
    """Stands in for the worker, and lags whenever it has more calls than it `bears`."""

    def __init__(self):
        self.bears, self.at_once, self.sent, self.prepared = 0, 0, 0, []

    async def prepare(self, call):
        self.prepared.append(call)

    async def send(self, prepared):
        self.sent, self.at_once = self.sent + 1, self.at_once + 1
        await asyncio.sleep(0)
        lags = self.at_once > self.bears
        await asyncio.sleep(0.01)
        self.at_once -= 1
        return reply(lags)


@pytest.fixture
def machine(monkeypatch):
    machine = Machine()
    monkeypatch.setattr(Worker, "prepare", machine.prepare)
    monkeypatch.setattr(Worker, "send", machine.send)
    return machine


def test_lag_lowers_the_calls_at_once_until_every_turn_is_timed_truly(machine):
    machine.bears = 2
    run = call([turn(number) for number in range(16)], MODEL, execution=DOLLAR_A_CALL)
    assert run.results.complete
    assert [outcome.gap_s for outcome in run.outcomes()] == [0.5] * 16
    assert run.results.usage.cost_usd == run.results["call.cost_usd"].value == machine.sent > 16


def test_a_call_that_lags_on_its_own_fails_and_is_in_no_score_but_in_the_cost(machine):
    run = call([turn(0)], MODEL, execution=DOLLAR_A_CALL | {"concurrency": 1})
    (outcome,) = run.outcomes()
    assert (outcome.status, outcome.lagged, outcome.gap_s) == ("failed", True, None)
    assert (run.results.complete, run.results["when.gap_p50_s"].value) == (False, None)
    assert "Our own sending lagged" in " ".join(run.results.notes["all"])
    assert run.results.usage.cost_usd == machine.sent == 3

    machine.bears = 1
    resumed = call(None, MODEL, execution=DOLLAR_A_CALL)
    assert (resumed.results.complete, resumed.results.usage.cost_usd) == (True, 4)


def test_lagged_calls_use_up_the_budget_and_a_resumed_run_remembers_them(machine):
    for spent_usd in (2, 3):
        with pytest.raises(StoppedError, match=rf"Stopped at \${spent_usd}\.0"):
            call([turn(0)], MODEL, execution=DOLLAR_A_CALL | {"budget_usd": 2.5})
        assert open_run("run").results.usage.cost_usd == machine.sent == spent_usd


def test_an_older_run_is_scored_on_the_try_that_did_not_lag_and_resumes_with_the_rest(machine):
    """In release 0.2.0, one turn lagged twice, one three times, and the caller hung up on an aside."""
    stored = Path(__file__).parents[1] / "compatibility" / "format-2"
    scored = api.score(shutil.copytree(stored / "lagged-run", "run"))
    found = [(outcome.id, outcome.status, outcome.gap_s) for outcome in scored.outcomes()]
    assert found[:2] == [("digits-1-paused", "answered", 0.5), ("digits-1-fluent", "failed", None)]
    assert (scored.results.usage.cost_usd, "hung up" in scored.results.notes["warning"][0]) == (7, True)
    machine.bears = 8
    assert socialcue("run", stored / "phone" / "turns.json", "--model", MODEL, "--out", "run").status == 0
    assert sorted(job.item for job in machine.prepared) == ["aside", "digits-1-fluent"]
    assert "warning" not in open_run("run").results.notes
