"""A new run makes its first call before it has hashed all its recordings."""

import os
import shutil
from pathlib import Path

import pytest

from socialcue import open_run, score
from socialcue.core.errors import InputError, StoppedError
from socialcue.media import inspect
from socialcue.runs.scheduler.engine import Clients
from tests.support.recordings import tones, write_recording
from tests.support.runs import number_of, run_items, socialcue, who, write_items

COUNT = 30
ITEMS = [who(number, media=f"{number}.wav", end_s=0.2) for number in range(COUNT)]
LAST = Path("suite", f"{COUNT - 1}.wav")
ONE_AT_ONCE = {"concurrency": 1}


def record(path, hertz, duration_s=0.2):
    write_recording(path, duration_s, samples=tones(duration_s, [(0, duration_s, hertz)]))


@pytest.fixture(autouse=True)
def read(monkeypatch):
    """The files that a run has hashed ahead of its calls."""
    write_items(ITEMS)
    for number in range(COUNT):
        record(f"suite/{number}.wav", 300 + number)
    paths, digest_of = [], inspect.digest_of
    monkeypatch.setattr(inspect, "digest_of", lambda path: paths.append(path) or digest_of(path))
    monkeypatch.setattr("socialcue.runs.scheduler.engine.cores", lambda: 1)
    return paths


class Scripted:
    """Does something at one of its calls."""

    def __init__(self, action=None, at=0):
        self.action, self.at, self.asked = action, at, []

    def __call__(self, request):
        if self.action and len(self.asked) == self.at:
            action, self.action = self.action, None
            action()
        self.asked.append(number_of(request))
        return "A"


def run(model):
    return run_items(
        [who(COUNT, media="gone.wav", unavailable="It was removed."), *ITEMS], model, execution=ONE_AT_ONCE
    )


def test_the_first_call_does_not_wait_and_the_run_is_the_same(read):
    hashed_by_then = []
    model = Scripted(lambda: hashed_by_then.append(len(read)))
    first = run(model).results
    assert hashed_by_then[0] < COUNT == len(read)
    assert first.conditions["media"] != "-"
    assert score("run").results.signature == first.signature
    assert run(model).results.signature == first.signature  # A resumed run hashes before it calls.
    assert len(model.asked) == COUNT


def test_a_file_that_cannot_be_used_still_stops_the_run_before_any_call():
    LAST.write_bytes(b"not sound")
    model = Scripted()
    with pytest.raises(InputError, match=LAST.name):
        run(model)
    assert not model.asked


@pytest.mark.parametrize(
    "change", [LAST.unlink, lambda: record(LAST, 900, 0.1)], ids=["removed", "shortened"]
)
def test_a_file_that_changes_before_it_is_hashed_fails_its_own_item(change):
    shutil.copy(LAST, "original.wav")
    model = Scripted(change)
    assert run(model).results.counts.failed == 1
    shutil.copy("original.wav", LAST)
    assert run(model).results.complete
    assert sorted(model.asked) == list(range(COUNT))


def test_a_file_that_is_only_touched_is_sent():
    model = Scripted(lambda: os.utime(LAST, (1, 1)))
    assert run(model).results.complete
    assert run(model).results.complete
    assert len(model.asked) == COUNT


@pytest.mark.parametrize("stop", [StoppedError("No more."), KeyboardInterrupt()])
def test_a_run_that_ends_early_keeps_its_replies(stop, monkeypatch):
    fetch, model = Clients.fetch, Scripted()

    async def stopping(clients, job):
        if job.item == "w8":
            raise stop
        return await fetch(clients, job)

    monkeypatch.setattr(Clients, "fetch", stopping)
    with pytest.raises(type(stop)):
        run(model)
    monkeypatch.setattr(Clients, "fetch", fetch)
    early = open_run("run").results
    assert early.counts.pending == score("run").results.counts.pending < COUNT
    asked_before = len(model.asked)
    whole = run(model).results
    assert len(model.asked) - asked_before == early.counts.pending
    assert early.conditions["media"] == (whole.conditions["media"] if isinstance(stop, StoppedError) else "-")


def test_several_models_share_one_reading(read):
    models = ["--model", "baseline:random", "--model", "baseline:always-yes"]
    assert socialcue("run", "suite", *models, "--out", "runs", "--input", "none").status == 0
    assert len(read) == COUNT
    assert len({open_run(folder).results.conditions["media"] for folder in Path("runs").glob("base*")}) == 1
