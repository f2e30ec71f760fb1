"""A deployed agent can change behind its URL, so only an unfinished, recent run reuses its calls."""

import json

import pytest

from socialcue import gate, open_run
from socialcue.core.calls import CallRecord
from socialcue.core.timeline import Timeline
from socialcue.runs.scheduler.engine import Clients
from tests.runs.test_keeping_replies import sql
from tests.support.calls import turn, write_call
from tests.support.feelings import JUDGE, write_deliveries
from tests.support.records import record
from tests.support.runs import socialcue, values, write_items
from tests.support.services.voice_agent import VoiceAgent


class Agent:
    """Answers in place of the wire, so that no call takes real time. `fails` holds the calls to drop."""

    def __init__(self, spec):
        self.spec, self.gap_s, self.fails, self.calls = spec, 0.5, (), 0

    def reply(self):
        self.calls += 1
        if self.calls in self.fails:
            return CallRecord(finish="failed", error="The line dropped.")
        timeline = Timeline(caller=((1, 2),), agent=((2 + self.gap_s, 5),), duration_s=6)
        return record(timeline, (1, 2))

    def run(self, *options, fails=()):
        """Run the command, and give its status and the number of calls that it made."""
        self.calls, self.fails = 0, fails
        return self.command(*options).status, self.calls

    def command(self, *options):
        return socialcue("run", "suite", "--model", self.spec, "--out", "run", "--judge", "none", *options)

    def planned(self):
        return json.loads(self.command("--dry-run", "--json").out)["destinations"][0]["calls"]


@pytest.fixture
def agent(monkeypatch):
    async def fetch(*_):
        return agent.reply()

    write_call()
    write_items([turn(number, turn_start_s=1 - number / 10) for number in range(3)])
    monkeypatch.setattr(Clients, "fetch", fetch)
    with VoiceAgent() as server:
        agent = Agent(server.spec("pcm"))
        yield agent


def test_a_finished_run_calls_the_agent_again_and_keeps_the_old_calls(agent):
    assert agent.run() == (0, 3)
    agent.gap_s = 2
    assert (agent.planned(), agent.run(), values(open_run("run"))["when.gap_p50_s"]) == (3, (0, 3), 2)
    assert (socialcue("score", "run").status, agent.calls, len(sql("SELECT * FROM calls"))) == (0, 3, 6)
    assert (agent.run("--limit", "1"), agent.run()) == ((0, 1), (0, 3))


@pytest.mark.parametrize("has_run_before", [False, True])
@pytest.mark.parametrize(("age", "calls"), [("-5 minutes", 1), ("-3 days", 3)])
def test_an_unfinished_run_resumes_only_while_it_is_recent(agent, has_run_before, age, calls):
    if has_run_before:
        agent.run()
    assert agent.run(fails=[2]) == (3, 3)
    sql(f"UPDATE calls SET stored_at = datetime('now', '{age}')")
    assert (agent.planned(), agent.run(), gate("run").passed) == (calls, (0, calls), True)


def test_the_old_calls_pass_no_gate_once_the_agent_is_down(agent):
    agent.run()
    assert gate("run").passed
    assert (agent.run(fails=range(99)), gate("run").passed) == ((3, 3), False)
    assert (agent.run(), gate("run").passed) == ((0, 3), True)


def test_a_command_of_several_runs_resumes_where_it_stopped(agent):
    vary = ["--vary", "wait=1,2,3"]
    assert [agent.run(*vary), agent.run(*vary, fails=[9]), agent.run(*vary)] == [(0, 9), (3, 9), (0, 1)]


def test_an_agent_that_is_down_is_not_judged_on_the_items_of_its_earlier_run(agent):
    write_deliveries(["ann"], ["angry", "happy", "sad"])
    assert agent.run() == (0, 3)
    write_deliveries(["ann"], ["angry", "happy"])
    agent.fails = range(99)
    assert "Every call to" in agent.command("--judge", JUDGE).err
