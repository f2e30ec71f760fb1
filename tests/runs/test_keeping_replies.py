import itertools
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest

from socialcue import Execution, Settings, dry_run, gate, open_run, score
from socialcue.core.errors import SocialcueError, StoppedError
from socialcue.store.sqlite import Store
from tests.support.runs import number_of, run_items, socialcue, values, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response

ITEMS = [who(number) for number in range(3)]
RANDOM = ["run", "suite", "--model", "baseline:random", "--out", "run", "--input", "none"]


def sql(statement):
    with closing(sqlite3.connect("run/calls.sqlite")) as store, store:
        return store.execute(statement).fetchall()


def kept():
    files = [Path("run", name).read_text() for name in ("results.json", "items.jsonl")]
    return files, [sql(f"SELECT * FROM {rows}") for rows in ("calls WHERE generation = 0", "items", "facts")]


@pytest.mark.parametrize(("fault", "status"), [("key", 2), ("probe", 1), ("server", 3)])
def test_fresh_leaves_the_run_as_it_was_if_no_reply_comes(monkeypatch, fault, status):
    monkeypatch.setenv("MY_KEY", "planted")
    with ChatService("vllm") as service:
        run_items(ITEMS, service.spec())
        before = kept()
        if fault == "key":
            monkeypatch.delenv("MY_KEY")
        if fault == "server":
            service.answer = lambda call: Response(503, "down")
        command = ["run", write_items(ITEMS[:2]), "--model", service.spec(), "--out", "run", "--fresh"]
        printed = socialcue(*command, "--key-env", "MY_KEY", *["--no-probe"] * (fault != "probe"))
    assert (printed.status, "still holds its earlier run" in printed.err) == (status, True)
    assert kept() == before


def test_no_old_reply_stands_in_for_a_fresh_request_that_failed():
    with ChatService("vllm") as service:
        run_items(ITEMS, service.spec(), input="none")
        service.answer = lambda call: "B" if "2?" in call.prompt else Response(400, "no")
        run = run_items(ITEMS, service.spec(), input="none", execution={"fresh": True, "concurrency": 1})
    assert [each.status for each in run.outcomes()] == ["failed", "failed", "answered"]
    assert values(run)["who.accuracy"] == values(score("run"))["who.accuracy"] == 0


def test_fresh_on_a_sample_keeps_the_other_replies_and_they_do_not_pass_for_new():
    items = [who(number) for number in range(8)]
    with ChatService("vllm") as service:
        run_items(items, service.spec(), input="none")
        service.answer = lambda call: "B"
        assert gate(run_items(items, service.spec(), input="none", limit=2, execution={"fresh": True})).passed
        whole = run_items(items, service.spec(), input="none")
        assert (len(service.calls), len(sql("SELECT * FROM calls"))) == (10, 10)
        assert (values(whole)["who.accuracy"], gate(whole).passed, gate(score("run")).passed) == (
            75,
            False,
            False,
        )
        assert "before the last --fresh: 6" in whole.results.notes["warning"][0]
        renewed = run_items(items, service.spec(), input="none", execution={"fresh": True})
    assert (values(renewed)["who.accuracy"], gate(renewed).passed) == (0, True)


def test_fresh_that_fills_the_disk_loses_nothing_and_resumes_where_it_stopped(monkeypatch):
    def run_until_full(room):
        add_response, stored = Store.add_response, itertools.count()

        def filling_up(store, *arguments):
            with store.atomically():
                add_response(store, *arguments)
                if next(stored) >= room:
                    raise sqlite3.OperationalError("database or disk is full")

        with monkeypatch.context() as patch:
            patch.setattr(Store, "add_response", filling_up)
            with pytest.raises(StoppedError, match="disk is full"):
                run_items(ITEMS, service.spec(), input="none", execution={"fresh": True, "concurrency": 1})
        service.calls.clear()
        planned = dry_run("suite", service.spec(), "run", Settings(input="none"), Execution(probe=False))
        run = run_items(ITEMS, service.spec(), input="none")
        return planned[0].calls, len(service.calls), values(run)["who.accuracy"], gate(run).passed

    with ChatService("vllm") as service:
        run_items(ITEMS, service.spec(), input="none")
        service.answer = lambda call: "B"
        assert run_until_full(room=0) == (0, 0, 100, True)
        assert run_until_full(room=1) == (2, 2, 0, True)
    assert len(sql("SELECT * FROM calls")) == 6


def test_an_interrupted_fresh_on_several_models_resumes_into_those_that_it_had_not_reached():
    with ChatService("vllm") as service:
        command = ["run", write_items(ITEMS), "--out", "runs", "--input", "none", "--concurrency", "1"]
        command += ["--model", service.spec("first"), "--model", service.spec("second")]
        socialcue(*command)
        service.script = ["B", Response(401, "bad key")]
        assert socialcue(*command, "--fresh").status == 2
        service.calls.clear()
        assert [(socialcue(*command).status, len(service.calls)) for _ in range(2)] == [(0, 5), (0, 5)]


def test_new_code_that_never_answers_leaves_the_old_replies_stale():
    def make(letters):
        return lambda request: letters[number_of(request)]

    assert gate(run_items(ITEMS, make("AAA"))).passed
    with pytest.raises(StoppedError, match="Every request"):
        run_items(ITEMS, make(""), execution={"fresh": True})
    assert (open_run("run").results.counts.answered, gate("run").passed) == (3, False)
    assert score("run").results.is_stale


@pytest.mark.parametrize("reply", ["{broken", "[1]"])
def test_a_damaged_reply_is_named_with_a_remedy_that_keeps_the_rest(reply):
    write_items(ITEMS)
    socialcue(*RANDOM)
    sql(f"UPDATE calls SET reply = '{reply}' WHERE item = 'w1'")
    printed = socialcue(*RANDOM)
    assert (printed.status, "calls.sqlite is damaged: a reply to item w1" in printed.err) == (2, True)
    sql(shlex.split(printed.err.splitlines()[-1])[-1])
    assert (len(sql("SELECT * FROM calls")), socialcue(*RANDOM).status) == (2, 0)


@pytest.mark.parametrize(
    "damage",
    [
        *(f"UPDATE {table} SET json = '{{'" for table in ("items", "sources", "facts")),
        "DROP TABLE calls",
        None,
    ],
)
def test_a_damaged_store_is_named_with_the_remedy_and_what_is_kept(damage):
    write_items(ITEMS)
    socialcue(*RANDOM)
    results, store = Path("run/results.json").read_text(), Path("run/calls.sqlite")
    if damage:
        sql(damage)
    else:
        store.write_bytes(store.read_bytes()[:4096].ljust(store.stat().st_size, b"\xff"))
    with pytest.raises(SocialcueError, match=r"calls\.sqlite is damaged.*keep the scores.*Restore"):
        score("run")
    assert Path("run/results.json").read_text() == results


def test_a_file_that_does_not_fit_is_named_with_the_remedy():
    resource = pytest.importorskip("resource")
    write_items([who(number, tags={"note": "x" * 2000}) for number in range(40)])
    assert socialcue(*RANDOM).status == 0
    ended = subprocess.run(
        # Without -B the limit would cut bytecode files short, and break every later import of them.
        [sys.executable, "-B", "-m", "socialcue", "export", "run", "--out", "table.csv"],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000)),
        capture_output=True,
        text=True,
    )
    assert (ended.returncode, list(Path().glob("*table.csv"))) == (3, [])
    assert all(part in ended.stderr for part in ("table.csv cannot be written", "is kept", "Free some space"))
