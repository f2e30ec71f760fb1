"""Live calls on which our own sending lags. The lag is dictated, so no test depends on the machine."""

import asyncio
from dataclasses import replace
from pathlib import Path

import pytest

from socialcue import api, open_run
from socialcue.core.calls import Question, Reply, Usage
from socialcue.core.errors import StoppedError
from socialcue.core.timeline import Timeline
from socialcue.runs.calling.worker import Worker
from socialcue.store.folder import writing
from tests.support.calls import call, turn

MODEL = "openai-realtime:gpt-realtime@ws://127.0.0.1:9/v1"
DOLLAR_A_CALL = {"prices": {"": (1000, 0)}, "concurrency": 8}


@pytest.fixture(autouse=True)
def _forgive_lag():
    """Unlike every other test, these see the lag."""


def reply(lags):
    """The true gap is 0.5 s. A call that lags shows 2 s."""
    entry_s = 3.2 if lags else 1.7
    return Reply(
        timeline=Timeline(caller=((0, 1.2),), agent=((entry_s, entry_s + 1.5),), duration_s=6),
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


class NumberedQuestion(Question):
    """As 0.2 asked it, with each try under a key of its own."""

    attempt: int = 0


@pytest.mark.parametrize(
    ("lags", "gap_s"), [((1, 0), 0.5), ((1, 1, 0), 0.5), ((1, 1, 1), None), ((1,), None)]
)
def test_an_older_run_is_scored_on_the_try_that_did_not_lag(lags, gap_s, machine):
    machine.bears = 1
    call([turn(0)], MODEL)
    (asked,) = machine.prepared
    with writing(Path("run")) as store:
        for attempt, lagged in enumerate(lags):
            key = replace(asked, question=NumberedQuestion(**vars(asked.question), attempt=attempt)).key()
            store.add_reply(key, "t0", asked.model, asked.question, reply(lagged))
    scored = api.score("run")
    assert (next(scored.outcomes()).gap_s, scored.results.complete) == (gap_s, bool(gap_s))
    assert scored.results.usage.cost_usd == len(lags)
    assert next(call(None, MODEL).outcomes()).gap_s == 0.5
    assert machine.sent == 1 + (gap_s is None)
