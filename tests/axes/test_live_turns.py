"""Each turn is played once, and each mistake in it counts once."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from socialcue import api, gate, open_run
from socialcue.axes import AXES
from tests.support.calls import call, scripted, turn, write_call
from tests.support.runs import socialcue, values
from tests.support.services.chat import ChatService
from tests.support.services.voice_agent import voice

SPEECH = ((1, 2), (2.4, 4), (4.8, 7))
SHORT_PAUSE, LONG_PAUSE, MID_WORD = 2.2, 4.3, 6.2
played = []


async def agent(stream):
    played.extend(stream.prompt.split("person ")[1][0] for _ in stream.context[:1])
    async for samples in scripted(stream):
        yield samples


@pytest.fixture(autouse=True)
def _call():
    write_call(SPEECH, duration_s=9)
    played.clear()


def items(**of_the_yes):
    noes = [
        turn(n, False, at_s=at_s, speech_end_s=7)
        for n, at_s in enumerate((SHORT_PAUSE, LONG_PAUSE, MID_WORD))
    ]
    return [*noes, turn(3, at_s=7.2, speech_end_s=7, **of_the_yes)]


def run_with(wait_s, suite=None, out="run", reply=1.2, **options):
    return call(
        suite or items(), agent, out, params={"clock": "simulated", "wait": wait_s, "reply": reply}, **options
    )


def failures(run):
    found = (
        (each.id, axis.presentation.failures(each))
        for each in run.outcomes()
        for axis in (AXES["when"], AXES["how"])
    )
    return [(name, failure.kind) for name, some in found for failure in some]


@pytest.mark.parametrize(
    ("wait_s", "false_entries", "listed"),
    [
        (1.0, [False, False, False], []),
        (0.6, [False, True, False], [("t3", "Cut the caller off")]),
        (0.2, [True, True, False], [("t1", "Spoke out of turn"), ("t3", "Cut the caller off")]),
    ],
)
def test_a_no_item_reads_its_turns_call_and_is_blamed_only_at_its_own_pause(wait_s, false_entries, listed):
    run = run_with(wait_s, reply=0.8)
    *noes, yes = run.outcomes()
    assert (played, run.results.usage.calls, [each.false_entry for each in noes]) == (["3"], 1, false_entries)
    assert {each.call for each in noes} == {yes.call}
    assert failures(run) == listed


def test_a_cut_off_is_not_listed_again_as_a_poor_reply(monkeypatch):
    monkeypatch.setattr("socialcue.calls.dialler.heard_text", lambda samples: "Goodbye.")
    with ChatService("vllm", lambda call: "0") as judge:
        rude, patient = (
            run_with(s, items(reference="Yes."), f"run{s}", judges=[judge.spec()]) for s in (0.6, 1)
        )
    assert (failures(rude), failures(patient)) == ([("t3", "Cut the caller off")], [("t3", "Poor reply")])


def test_a_sample_plays_the_same_call_and_scoring_needs_no_suite():
    whole = {each.id: each.false_entry for each in run_with(0.6, out="whole").outcomes()}
    played.clear()
    seed = next(
        n
        for n in range(20)
        if "t3" not in {each.id for each in run_with(0.6, out=f"try{n}", limit=2, seed=n).outcomes()}
    )
    played.clear()
    for limit in (2, 4):
        run = run_with(0.6, limit=limit, seed=seed)
        assert (played, run.results.usage.calls) == (["3"], 1)
        shutil.move("suite", "moved")
        assert {each.id: each.false_entry for each in api.score("run").outcomes()}.items() <= whole.items()
        shutil.move("moved", "suite")


def test_no_items_of_one_turn_share_it_without_a_yes_item():
    run = run_with(0.6, items()[:3])
    assert (played, failures(run)) == (["0"], [("t1", "Spoke out of turn")])


def test_an_agent_is_not_blamed_for_entering_where_the_caller_had_finished():
    write_call(((1, 2), (2.4, 4)), duration_s=9)
    loose = {"speech_end_s": None, "turn_start_s": None, "sweep_from_s": 1}
    run = run_with(0.6, [turn(0, False, at_s=2.2, turn_end_s=8, **loose)], "no")
    assert (values(run)["when.false_entry"], failures(run)) == (0, [])
    run = run_with(0.6, [turn(0, at_s=6.5, **loose)], "yes")
    assert (values(run)["when.cut_off"], failures(run)) == (0, [])


@pytest.mark.parametrize("speech_end_s", [2, None])
@pytest.mark.parametrize(("wait_s", "reply", "false_entry"), [(0.4, 1.2, 100), (2, 1.2, 100), (0.4, 0, 0)])
def test_answering_a_turn_that_was_meant_for_someone_else_is_a_false_entry(
    speech_end_s, wait_s, reply, false_entry
):
    write_call(((1, 2),), duration_s=2.4)
    run = run_with(wait_s, [turn(0, False, at_s=2.2, speech_end_s=speech_end_s)], reply=reply)
    assert values(run)["when.false_entry"] == false_entry
    assert failures(run) == [("t0", "Spoke out of turn")] * bool(false_entry)


def test_an_agent_that_talks_through_a_moment_has_not_waited_at_it():
    assert [each.false_entry for each in run_with(0.2, reply=8).outcomes()][:3] == [True] * 3


def test_a_reply_that_is_dropped_at_once_counts_even_if_no_answer_follows():
    async def gives_up(stream):
        async for chunk in stream:
            if round(chunk.at_s, 2) == 4.5:
                yield voice(2, stream.rate)
            elif round(chunk.at_s, 2) == 4.9:
                stream.clear()

    run = call(items(), gives_up, params={"clock": "simulated"})
    found = values(run)
    assert (found["when.false_start"], found["when.no_response"]) == (100, 100)
    assert next(each.false_entry for each in run.outcomes() if each.id == "t1")


@pytest.mark.parametrize("at_s", [6.9, 7.2, 8.5])
def test_a_live_class_counts_from_the_end_of_speech_wherever_the_label_lies(at_s):
    suite = [turn(0, at_s=at_s, turn_start_s=4.8, speech_end_s=7)]
    quick, slow = (next(run_with(s, suite, f"run{s}").outcomes()) for s in (0.2, 2.2))
    assert (quick.entry, slow.entry) == ("perfect", "delayed")
    assert slow.offset_s == slow.gap_s == pytest.approx(2.2, abs=0.03)


def test_a_cut_off_in_the_last_second_is_an_interruption_and_no_right_twin():
    write_call(((1, 2), (2.5, 2.9)), duration_s=4)
    [outcome] = run_with(0.3, [turn(0, at_s=3, speech_end_s=2.9)]).outcomes()
    assert (outcome.cut_off, outcome.entry) == (True, "interrupted")
    assert outcome.answer()[1] != outcome.gold


def test_an_agent_that_never_answers_passes_no_gate_on_cut_offs_or_gaps():
    run = run_with(0.6, reply=0)
    for rule in ("when.cut_off<=100", "when.gap_p50_s<=100", "when.gap_p90_s<=100", "when.false_entry<=100"):
        assert not gate(run, rule).passed
    assert "never answered: 1" in run.results.notes["when"][0]


def test_live_rows_always_have_their_fields_and_the_profile_leads_with_them():
    run = run_with(1)
    rows = [json.loads(row) for row in Path("run/items.jsonl").read_text().splitlines()]
    assert [(row["cut_off"], row["gap_s"]) for row in rows[2:]] == [
        (None, None),
        (False, pytest.approx(1, abs=0.02)),
    ]
    assert [path.relative_to("run").as_posix() for path in Path("run").rglob("*.wav")] == [rows[0]["call"]]
    leading = ["when.cut_off", "when.false_start", "when.gap_p50_s", "when.gap_p90_s"]
    assert list(run.results.metrics)[:4] == leading


def test_only_the_rules_that_change_how_a_call_is_played_cost_a_new_one():
    assert values(run_with(0.6, reply=0.7))["when.cut_off"] == 100
    lenient = run_with(0.6, reply=0.7, rules={"backchannel_s": 0.9})
    assert (values(lenient)["when.cut_off"], played) == (0, ["3"])
    assert "backchannel_s=0.9" in lenient.results.signature
    run_with(0.6, reply=0.7, rules={"no_response_s": 5})
    assert played == ["3", "3"]


def test_fresh_keeps_the_old_recordings():
    old = Path("run", next(run_with(1).outcomes()).call)
    sound = old.read_bytes()
    new = Path("run", next(run_with(1.1, execution={"fresh": True}).outcomes()).call)
    assert old.read_bytes() == sound != new.read_bytes()


def test_a_live_run_of_format_1_is_scored_under_a_warning_and_takes_no_new_call(monkeypatch):
    stored = Path(__file__).parents[1] / "compatibility" / "format-1"
    shutil.copytree(stored / "live-run", "old")
    shutil.copy(stored / "live-agent.txt", "agent.py")
    monkeypatch.delitem(sys.modules, "agent", raising=False)
    assert "audible or not" in open_run("old").results.notes["warning"][0]
    assert "audible or not" in api.score("old").results.notes["warning"][0]
    command = ["run", stored / "suite", "--model", "python:agent:agent", "--out", "old"]
    command += ["--judge", "none", "--param", "clock=simulated", "--param", "wait_s=1"]
    refused = socialcue(*command)
    assert (refused.status, "cannot be continued" in refused.err, Path("called").exists()) == (2, True, False)
    assert socialcue(*command, "--fresh").status == 0
    assert ("warning" in open_run("old").results.notes, values(open_run("old"))["when.cut_off"]) == (
        False,
        100,
    )
    del sys.modules["agent"]
