"""A new run sends its first request before it has opened all its recordings, and checks each in its turn."""

import os
import shutil
from pathlib import Path

import pytest

from socialcue import check, dry_run, open_run, score
from socialcue.core.errors import InputError, ProbeError, StoppedError
from socialcue.media import inspect
from socialcue.models.python import PythonModel
from socialcue.runs.scheduler.engine import Clients
from socialcue.store.sqlite import Store
from tests.support.recordings import tones, write_recording
from tests.support.runs import number_of, run_items, socialcue, who, write_items
from tests.support.services.chat import ChatService

COUNT = 30
ITEMS = [who(number, media=f"{number}.wav", end_s=0.2) for number in range(COUNT)]
LAST = Path("suite", f"{COUNT - 1}.wav")
"""It is in no sample, as long as it is neither the largest file nor the smallest."""
ONE_AT_ONCE = {"concurrency": 1}


def record(path, hertz, duration_s=0.2):
    write_recording(path, duration_s, samples=tones(duration_s, [(0, duration_s, hertz)]))


def disguise(**recording):
    """Put other content in the last file, at a size that keeps it out of the sample."""
    content = write_recording(Path("other.mp4"), **recording).read_bytes() if recording else b"not sound"
    middle = len(content) + Path("suite/0.wav").stat().st_size
    LAST.write_bytes(content + (middle - len(content)).to_bytes(4) + b"free".ljust(middle - len(content) - 4))
    with Path("suite/0.wav").open("ab") as largest:
        largest.write(bytes(middle))


@pytest.fixture(autouse=True)
def read(monkeypatch):
    """The files that a run has hashed ahead of its requests."""
    write_items(ITEMS)
    for number in range(COUNT):
        record(f"suite/{number}.wav", 300 + number, 0.3 if number == 0 else 0.2)
    paths, digest_of = [], inspect.digest_of
    monkeypatch.setattr(inspect, "digest_of", lambda path: paths.append(path) or digest_of(path))
    monkeypatch.setattr("socialcue.runs.scheduler.engine.cores", lambda: 1)
    return paths


class Scripted:
    """Does something at one of its requests."""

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


def test_the_first_request_does_not_wait_and_the_run_is_the_same(read):
    hashed_by_then = []
    model = Scripted(lambda: hashed_by_then.append(len(read)))
    first = run(model).results
    assert hashed_by_then[0] < COUNT == len(read)
    assert first.conditions["media"] != "-"
    assert score("run").results.signature == first.signature
    assert run(model).results.signature == first.signature  # A resumed run checks every file first.
    assert len(model.asked) == COUNT


@pytest.mark.parametrize(
    "damage",
    [
        LAST.unlink,
        lambda: LAST.write_bytes(b""),
        lambda: LAST.write_bytes(b"a short download"),
        lambda: Path("suite/0.wav").write_bytes(bytes(LAST.stat().st_size)),
    ],
    ids=["missing", "empty", "smallest", "first"],
)
def test_a_missing_file_or_a_bad_one_in_the_sample_stops_the_run_before_any_request(damage):
    damage()
    model = Scripted()
    with pytest.raises(InputError, match="has 1 problem"):
        run(model)
    assert not model.asked


def test_a_bad_file_outside_the_sample_fails_its_own_item_until_it_is_mended():
    disguise()
    model = Scripted()
    assert [each.item for each in check("suite").findings if LAST.name in each.message] == ["w29"]
    with pytest.raises(InputError, match=LAST.name):
        dry_run("suite", model, "run")
    first = run(model)
    *_, last = first.outcomes()
    assert (first.results.counts.failed, last.status, len(model.asked)) == (1, "failed", COUNT - 1)
    assert "29.wav cannot be decoded" in last.replies[0].error
    assert score("run").results == first.results
    with pytest.raises(InputError, match=LAST.name):
        run(model)
    record(LAST, 900)
    mended = run(model).results
    assert (mended.complete, sorted(model.asked)) == (True, list(range(COUNT)))
    assert mended.conditions["media"] != first.results.conditions["media"]


def test_an_item_that_overruns_a_good_file_fails_alone():
    items = [*ITEMS, who(COUNT, media=LAST.name, start_s=0.4, end_s=0.5)]
    failed = [each for each in run_items(items, Scripted()).outcomes() if each.status == "failed"]
    assert [(each.id, "past the end" in each.replies[0].error) for each in failed] == [("w30", True)]


def test_a_late_file_that_does_not_suit_the_settings_is_not_sent():
    disguise(duration_s=0.2, samples=None)
    model = Scripted()
    results = run_items(ITEMS, model, input="audio").results
    assert (results.counts.failed, len(model.asked), results.conditions["streams"]) == (1, COUNT - 1, "sound")
    assert any("has no sound track" in note for note in results.notes["all"])


def test_a_late_kind_of_clip_is_in_the_signature_before_it_is_sent():
    disguise(duration_s=0.2, samples=None)
    stored = []

    def look():
        with Store.reading(Path("run")) as store:
            stored.append(store.manifest().streams)

    model = Scripted(look, at=COUNT - 1)
    first, again = run(model).results, run(model).results
    assert stored == [("sound", "picture")]
    assert (first.signature, first.sent, first.notes) == (again.signature, again.sent, again.notes)
    assert "Items sent without sound, because their recording has none: 1." in first.notes["all"]


def test_a_late_clip_that_the_route_refuses_fails_its_item_and_is_not_said_to_be_sent(monkeypatch):
    def refuse_pictures(_, needs):
        if needs.picture:
            raise InputError("It takes no pictures.")

    disguise(duration_s=0.2)
    monkeypatch.setattr(PythonModel, "check", refuse_pictures)
    results = run(Scripted()).results
    assert (results.counts.failed, results.conditions["streams"], len(results.sent)) == (1, "sound", 1)
    assert "Failed (1): It takes no pictures." in results.notes["all"]


def test_a_late_kind_of_clip_is_probed_before_it_is_sent(monkeypatch):
    async def blind(model, needs, *_):
        if any(kind.picture for kind in needs):
            raise ProbeError("It does not see.")

    disguise(duration_s=0.2)
    monkeypatch.setattr("socialcue.runs.checking.probe_once", blind)
    with ChatService("vllm") as service, pytest.raises(ProbeError, match="does not see"):
        run_items(ITEMS, service.spec(), execution={"probe": True})
    results = open_run("run").results
    assert results.counts.answered == len(service.calls) > 0
    assert (results.complete, results.counts.failed, results.conditions["streams"]) == (False, 0, "sound")


@pytest.mark.parametrize(
    "change", [LAST.unlink, lambda: record(LAST, 900, 0.05)], ids=["removed", "shortened"]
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
