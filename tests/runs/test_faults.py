import asyncio
import itertools
import os
import signal
import sqlite3
import subprocess
import sys
import threading
import time
import zlib
from collections import Counter
from itertools import count

import pytest

from socialcue.core import limits
from socialcue.core.errors import ServiceError, StoppedError
from socialcue.runs.opening import open_run
from socialcue.runs.scheduler.limits import RateLimiter
from socialcue.store.sqlite import Store
from tests.support.runs import number_of, run_items, socialcue, values, when, who, write_items
from tests.support.services.chat import ChatService, completion
from tests.support.services.server import Response


def questions(count):
    return [who(number, "AB"[number % 2], recording=f"r{number % 5}") for number in range(count)]


def text_run(items, service, **execution):
    return run_items(items, service.spec(), input="none", execution=execution)


@pytest.mark.parametrize(
    "fault",
    [
        Response(500, "oops"),
        Response(429, {"error": {"message": "slow down"}}, {"retry-after-ms": "5"}),
        Response(200, {"error": {"message": "overloaded"}}),
        Response(200, completion().body, cut_off=True),
    ],
)
def test_a_passing_fault_is_tried_again(fault):
    with ChatService("vllm") as service:
        service.script += [fault] * 5
        run = text_run([who(0)], service)
    assert (len(service.calls), values(run)["who.accuracy"]) == (6, 100)


def test_a_call_that_keeps_failing_is_wrong_until_the_same_command_mends_it():
    with ChatService("vllm", lambda call: Response(503, "down") if "1?" in call.prompt else "A") as service:
        command = [
            "run",
            write_items([who(0), who(1)]),
            "--model",
            service.spec(),
            "--out",
            "run",
            "--no-probe",
        ]
        printed = socialcue(*command)
        counts = open_run("run").results.counts
        assert (printed.status, counts.answered, counts.failed, values(open_run("run"))["who.accuracy"]) == (
            3,
            1,
            1,
            50,
        )
        assert "same command" in printed.err
        service.answer, service.calls = lambda call: "A", []
        assert (socialcue(*command).status, len(service.calls)) == (0, 1)


def test_a_hung_call_is_given_up_and_sent_again():
    attempts = itertools.count()

    async def model(request):
        await asyncio.sleep(0 if next(attempts) else 600)
        return "A"

    assert run_items([who(0)], model, execution={"timeout_s": 0.3}).results.complete


def test_a_service_that_goes_down_and_returns_leaves_a_complete_run():
    with ChatService("vllm") as service:
        service.script += [completion()] * 2 + [Response(502, "down")] * 30
        assert text_run(questions(10), service, concurrency=1).results.complete
    assert len(service.calls) == 40


def test_progress_tells_failed_items_from_answered_ones(monkeypatch, caplog):
    minutes = count(step=60)
    monkeypatch.setattr("socialcue.core.terminal.stderr.get_time", lambda: next(minutes))
    with ChatService("vllm") as service, caplog.at_level("INFO", "socialcue"):
        service.script += [completion()] + [Response(502, "down")] * 12
        text_run(questions(3), service, concurrency=1)
    assert "(2 failed): 3 of 3" in caplog.text


def test_a_service_that_stays_down_stops_the_run():
    with (
        ChatService("vllm", lambda call: Response(502, "down")) as service,
        pytest.raises(StoppedError, match="in a row"),
    ):
        text_run(questions(200), service)
    counts = open_run("run").results.counts
    assert counts.failed + counts.pending == 200
    assert counts.pending > 100


def test_a_bad_key_stops_the_run_at_once_and_keeps_what_arrived():
    with ChatService("vllm", lambda call: Response(401, {"error": {"message": "bad key"}})) as service:
        service.script += [completion()] * 3
        with pytest.raises(ServiceError):
            text_run(questions(50), service, concurrency=1)
    assert (len(service.calls), open_run("run").results.counts.answered) == (4, 3)


def test_a_full_disk_stops_the_run_and_loses_nothing_that_was_stored(monkeypatch):
    add_response, stored, asked = Store.add_response, itertools.count(), []

    def filling_up(store, *arguments):
        if next(stored) >= 4:
            raise sqlite3.OperationalError("database or disk is full")
        add_response(store, *arguments)

    def model(request):
        asked.append(request)
        return "A"

    with monkeypatch.context() as patch, pytest.raises(StoppedError, match="disk is full"):
        patch.setattr(Store, "add_response", filling_up) or run_items(questions(10), model)
    asked.clear()
    assert (run_items(questions(10), model).results.complete, len(asked)) == (True, 6)


def test_an_endless_reply_fails_its_item_only():
    run = run_items(questions(2), lambda request: "A" * (1 + number_of(request) * limits.REPLY_CHARACTERS))
    assert [each.status for each in run.outcomes()] == ["answered", "failed"]


def test_calls_fill_the_concurrency_and_never_pass_it():
    in_flight, most, full = 0, 0, asyncio.Event()

    async def model(request):
        nonlocal in_flight, most
        in_flight += 1
        most = max(most, in_flight)
        if in_flight == 5:
            full.set()
        await full.wait()
        await asyncio.sleep(0.001)
        in_flight -= 1
        return "A"

    run_items(questions(30), model, input="none", execution={"concurrency": 5, "timeout_s": 20})
    assert most == 5


def test_the_model_goes_on_while_the_judge_is_stuck_and_the_judge_starts_early():
    events, all_answered = [], threading.Event()

    def model(request):
        events.append("model")
        if events.count("model") == 40:
            all_answered.set()
        while events.count("model") == 20 and "judge" not in events:
            time.sleep(0.005)
        return "Hello."

    def judge(call):
        events.append("judge")
        return "100" if all_answered.wait(20) else "0"

    with ChatService("vllm", judge) as service:
        items = [when(number, reference="Hi.") for number in range(40)]
        execution = {"concurrency": 1, "judge_concurrency": 1}
        run = run_items(
            items, model, axes=["how"], input="none", judges=[service.spec()], execution=execution
        )
    assert values(run)["how.q_gold"] == 100


def test_the_window_halves_once_for_a_round_of_throttling_and_recovers():
    flow, sent_at_s = RateLimiter(16), time.monotonic()
    for _ in range(16):
        flow.throttled(sent_at_s, None)
    assert flow.window == 8
    for _ in range(200):
        flow.succeeded()
    assert flow.window == 16


def test_a_rate_limit_and_a_named_delay_are_never_undercut():
    times = []
    with ChatService("vllm", lambda call: times.append(time.monotonic()) or "A") as service:
        service.script.append(Response(429, {"error": {"message": "wait"}}, {"retry-after-ms": "400"}))
        started_s = time.monotonic()
        text_run(questions(5), service, requests_per_minute=600, concurrency=1)
    assert times[0] - started_s >= 0.4
    assert times[-1] - started_s >= 0.4 + 4 * 0.1


class Interrupting:
    """An endpoint that fails a tenth of the calls at first, and signals the run at chosen moments."""

    def __init__(self, at_replies=(), how=signal.SIGKILL):
        self.at_replies, self.how, self.process = set(at_replies), how, None
        self.replies, self.refused, self.lock = Counter(), set(), threading.Lock()

    def __call__(self, call):
        mark = zlib.crc32(call.prompt.encode())
        with self.lock:
            if mark % 10 == 0 and mark not in self.refused:
                self.refused.add(mark)
                return Response(500, "oops", {"retry-after-ms": "1"})
            self.replies[call.prompt] += 1
            if self.replies.total() in self.at_replies:
                os.kill(self.process.pid, self.how)
        return "ABC"[mark % 3]

    def run(self, service):
        command = [
            "run",
            "suite",
            "--model",
            service.spec(),
            "--out",
            "run",
            "--no-probe",
            "--concurrency",
            "4",
        ]
        self.process = subprocess.Popen(
            [sys.executable, "-m", "socialcue", *command],
            stderr=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            text=True,
            # A job in a shell's background inherits an ignored Ctrl-C.
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        )
        return self.process.communicate()[1], self.process.returncode


def scores(run):
    return {name: found for name, found in run.results.metrics.items() if not name.startswith("call.")}


@pytest.mark.slow
def test_a_run_killed_twice_ends_as_an_undisturbed_one():
    endpoint = Interrupting(at_replies=(30, 70))
    with ChatService("vllm", Interrupting()) as calm, ChatService("vllm", endpoint) as service:
        undisturbed = run_items(questions(100), calm.spec(), "calm")
        assert [endpoint.run(service)[1] for _ in range(3)] == [-signal.SIGKILL, -signal.SIGKILL, 0]
    assert len(endpoint.refused) >= 5
    assert scores(open_run("run")) == scores(undisturbed)
    assert endpoint.replies.total() <= 100 + 2 * 4


@pytest.mark.slow
def test_ctrl_c_stores_what_has_arrived_and_says_how_to_resume():
    endpoint = Interrupting(at_replies=[20], how=signal.SIGINT)
    write_items(questions(100))
    with ChatService("vllm", endpoint) as service:
        printed, status = endpoint.run(service)
    assert (status, "same command again" in printed, "Traceback" in printed) == (130, True, False)
    assert endpoint.replies.total() - 4 <= open_run("run").results.counts.answered < 100
