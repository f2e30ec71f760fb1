import os
from pathlib import Path

import pytest

from socialcue import Execution, observe
from tests.support.calls import call, recording, turn
from tests.support.observed import write_call
from tests.support.runs import run_items, socialcue, when, who, write_items
from tests.support.services.voice_agent import VoiceAgent

pytestmark = pytest.mark.slow

MODEL = """
import os, pathlib, signal, time, zlib

def answer(request):
    with open("pids.txt", "a") as log:
        print(os.getpid(), file=log)
    if "CRASH" in os.environ and request.question == "Question 12?" and not os.path.exists("crashed"):
        pathlib.Path("crashed").touch()
        os.kill(os.getpid(), signal.SIGKILL)
    time.sleep(0.05)
    return "AB"[zlib.crc32(request.prompt.encode() + request.clip.wav()) % 2]
"""
ITEMS = [who(number, "AB"[number % 2]) for number in range(40)] + [when(number) for number in range(40, 46)]


@pytest.fixture(autouse=True)
def _on_loopback(monkeypatch):
    """Ray reads this on import. Without it, a node takes the machine's outer address."""
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")


def findings(run):
    return [outcome.replace(replies=[reply.text for reply in outcome.replies]) for outcome in run.outcomes()]


def test_two_nodes_with_a_worker_killed_midway_give_the_results_of_a_plain_run(monkeypatch):
    cluster_utils = pytest.importorskip("ray.cluster_utils")
    Path("crashing.py").write_text(MODEL)
    plain = run_items(ITEMS, "python:crashing:answer", "plain")
    Path("pids.txt").unlink()
    monkeypatch.setenv("CRASH", "1")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    node = {"num_cpus": 1, "node_ip_address": "127.0.0.1", "object_store_memory": 100_000_000}
    cluster = cluster_utils.Cluster(initialize_head=True, head_node_args=node | {"include_dashboard": False})
    try:
        cluster.add_node(**node)
        spread = run_items(
            ITEMS, "python:crashing:answer", "spread", {"ray": cluster.address, "concurrency": 2}
        )
    finally:
        cluster.shutdown()
    pids = set(Path("pids.txt").read_text().split())
    assert (Path("crashed").exists(), len(pids) >= 2, str(os.getpid()) in pids) == (True, True, False)
    assert findings(spread) == findings(plain)


def test_ray_starts_on_this_machine_and_refuses_gpus_that_it_lacks():
    ray = pytest.importorskip("ray")
    command = ["run", write_items(ITEMS[:4]), "--model", "baseline:random", "--out", "run", "--ray", "local"]
    printed = socialcue(*command, "--ray-gpus", "64")
    assert (printed.status, "No Ray node has room" in printed.err) == (2, True)
    assert not ray.is_initialized()
    assert socialcue(*command).status == 0


def test_a_workers_live_call_is_played_once_and_recorded_in_the_run_folder(monkeypatch):
    pytest.importorskip("ray")
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)
    with VoiceAgent() as agent:
        run = call([turn(0), turn(1, False)], agent.spec("twilio"), execution={"ray": "local"})
    yes, no = run.outcomes()
    caller, heard, _ = recording(run, yes)
    assert (yes.cut_off, no.call, len(agent.calls)) == (False, yes.call, 2)
    assert min(abs(caller).max(), abs(heard).max()) > 0.25


def test_calls_observed_on_ray_give_the_same_rows_and_the_same_faults(monkeypatch):
    ray = pytest.importorskip("ray")
    for number in range(4):
        write_call(f"calls/{number}.wav", gap_s=0.4 * (number + 1))
    Path("calls/broken.wav").write_bytes(b"RIFF")
    plain = observe("calls", "plain", target="right")
    # A worker imports the module afresh, so only work that stayed in this process meets this.
    monkeypatch.setattr("socialcue.runs.observing.survey.hear", None)
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")
    ray.init(
        "local", num_cpus=1, include_dashboard=False, _node_ip_address="127.0.0.1", object_store_memory=10**8
    )
    try:
        spread = observe("calls", "spread", target="right", execution=Execution(ray="local"))
    finally:
        ray.shutdown()
    assert list(spread.outcomes()) == list(plain.outcomes())
    assert spread.results.unreadable == plain.results.unreadable != ()
