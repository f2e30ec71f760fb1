import asyncio
import inspect
import itertools
import os
import subprocess
import sys
import threading
from functools import partial, wraps
from pathlib import Path
from random import Random

import numpy as np
import pytest

from socialcue import gate
from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.runs.upgrade import writing
from tests.support.records import as_format_2
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items


def says(request, letter="A"):
    return letter


def closure(letter):
    return lambda request: letter


def by_default(letter):
    def model(request, letter=letter):
        return letter

    return model


def wrapping(letter):
    return wraps(says)(lambda request: letter)


def holding(held):
    return lambda request: "A" if held is not None else "B"


class Speaker:
    def __init__(self, letter):
        self._letter, self.calls, self.lock = letter, 0, threading.Lock()

    def __call__(self, request):
        self.calls += 1
        return self._letter

    def answer(self, request):
        return self(request)


def local_class(letter):
    class Local:
        def __call__(self, request):
            return letter

    return Local()


@pytest.mark.parametrize(
    "make",
    [
        closure,
        by_default,
        wrapping,
        Speaker,
        local_class,
        lambda letter: partial(says, letter=letter),
        lambda letter: Speaker(letter).answer,
        lambda letter: {"A": lambda request: "A", "B": lambda request: "B"}[letter],
        lambda letter: holding({"prompts": [Path(letter)]}),
        lambda letter: holding(np.full(2000, ord(letter))),
        lambda letter: holding(Random(letter)),
        lambda letter: eval("lambda request: letter", {"letter": letter, "__name__": __name__}),
    ],
)
def test_old_replies_pass_no_gate_for_another_model_of_the_same_name(make):
    passed = [gate(run_items([who(0)], make(letter), input="none")).passed for letter in "AABA"]
    assert passed == [True, True, False, True]


def test_a_model_is_not_changed_by_its_own_calls_and_is_by_its_owner():
    asked, count, numbers, options = [], 0, itertools.count(), {"letter": "A"}

    def make():
        def counting(request):
            nonlocal count
            count += 1
            asked.append((request, next(numbers)))
            return options["letter"]

        return counting

    def is_stale(model, items, out):
        return run_items(list(map(who, range(items))), model, out).results.is_stale

    speaker = Speaker("A")
    for items in (1, 2, 3):
        assert (is_stale(make(), items, "closure"), is_stale(speaker, items, "object")) == (False, False)
    assert count == 3
    options["letter"] = speaker._letter = "B"
    assert (is_stale(make(), 3, "closure"), is_stale(speaker, 3, "object")) == (True, True)


def test_replies_of_two_revisions_pass_for_neither():
    run_items([who(0)], closure("A"))
    run_items([who(0), who(1)], closure("B"))
    assert run_items([who(0), who(1)], closure("A")).results.is_stale


SCRIPT = """
import functools, logging, threading, httpx2, socialcue

def answer(request, letters, client):
    print("called")
    return min(letters)

def make(letters):
    calls, lock, log = [], threading.Lock(), logging.getLogger()
    return lambda request: calls.append((lock, log, request)) or answer(request, letters, None)

client = httpx2.Client(base_url="http://127.0.0.1:9")
models = [functools.partial(answer, letters=set("ABCD"), client=client), make(set("ABCD"))]
for number, model in enumerate(models):
    print(socialcue.run("suite", model, f"run{number}", socialcue.Settings(input="none")).results.is_stale)
"""


@pytest.mark.slow
def test_the_same_partial_and_closure_resume_in_another_process():
    write_items([who(0)])
    Path("script.py").write_text(SCRIPT)
    printed = [
        subprocess.check_output([sys.executable, "script.py"], env=os.environ | {"PYTHONHASHSEED": seed})
        for seed in "12"
    ]
    assert [each.split() for each in printed] == [[b"called", b"False"] * 2, [b"False"] * 2]


@pytest.mark.parametrize(
    ("model", "stored", "was_stale", "is_stale"),
    [
        (says, fingerprint(inspect.getsource(sys.modules[__name__])), False, False),
        (says, "0" * 32, False, True),
        (closure("A"), "0" * 32, True, True),
    ],
)
def test_a_run_with_a_revision_of_the_older_kind_resumes_as_it_stood(model, stored, was_stale, is_stale):
    run_items([who(0)], model)
    with writing(Path("run")) as store:
        store.set_manifest(store.manifest().replace(revision=stored, is_stale=was_stale))
    as_format_2("run")
    assert run_items([who(0)], model).results.is_stale == is_stale


def test_a_named_partial_changes_with_its_module():
    def is_stale(letter):
        text = f"import functools\nmodel = functools.partial(lambda letter, request: letter, {letter!r})\n"
        Path("partly.py").write_text(text)
        sys.modules.pop("partly", None)
        return run_items([who(0)], "python:partly:model").results.is_stale

    assert [is_stale(letter) for letter in ("A", "A", "(B)")] == [False, False, True]


def test_a_file_never_stands_in_for_another_of_its_name():
    for folder, letter in (("old", "A"), ("new", "B")):
        Path(folder).mkdir()
        Path(folder, "namesake.py").write_text(f"def answer(request):\n    return {letter!r}\n")
    assert gate(run_items([who(0)], "python:old/namesake.py:answer", input="none")).passed
    with pytest.raises(InputError, match=r"name is taken by .*old"):
        run_items([who(0)], "python:new/namesake.py:answer", "second", input="none")


def exits(request):
    return sys.exit(0) if number_of(request) else "A"


async def exits_async(request):
    return exits(request)


async def exits_in_a_task(request):
    return await asyncio.create_task(exits_async(request))


def runs_out(request):
    return next(iter([] if number_of(request) else ["A"]))


async def cancels_itself(request):
    if number_of(request):
        raise asyncio.CancelledError
    return "A"


@pytest.mark.parametrize("model", [exits, exits_async, exits_in_a_task, runs_out, cancels_itself])
def test_a_model_that_exits_fails_that_call_only(model):
    run = run_items([who(0), who(1)], model, execution={"timeout_s": 2})
    answered, failed = run.outcomes()
    assert (answered.status, failed.status, run.results.complete) == ("answered", "failed", False)
    assert "test_python_models.py, line" in failed.replies[0].error


def test_a_streaming_agent_that_exits_fails_its_call():
    async def agent(stream):
        async for _ in stream:
            yield sys.exit(0)

    run = run_items([when(0)], agent, timing="live", axes=["when"], params={"clock": "simulated"})
    assert (run.results.counts.failed, run.results.complete) == (1, False)


def test_a_module_that_exits_on_import_is_refused():
    Path("leaving.py").write_text("import sys\nsys.exit(0)\n")
    printed = socialcue("run", write_items([who(0)]), "--model", "python:leaving:answer", "--out", "run")
    assert (printed.status, "leaving.py, line 2" in printed.err) == (2, True)
