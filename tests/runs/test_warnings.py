"""What casts doubt on a run's scores is said wherever they are shown."""

import shutil
from pathlib import Path

import pytest

from socialcue import open_run
from tests.runs.test_keeping_replies import sql
from tests.support.recordings import tones, write_tracks
from tests.support.records import as_format_2
from tests.support.runs import run_items, socialcue, values, who, write_items
from tests.support.services.chat import ChatService, completion

STORED = Path(__file__).parents[1] / "compatibility" / "format-1"
MODEL = "vllm:omni@http://127.0.0.1:9/v1"
"""Stored with the run, and never called."""
RESUME = ["run", STORED / "suite", "--model", MODEL, "--out", "run", "--paper", "--judge", "none"]


def everywhere(folder):
    """What each command that shows the run's scores prints or writes."""
    shutil.copytree(folder, "copy")
    for command in (["gate", folder], ["compare", folder, "copy"], ["score", "copy"]):
        printed = socialcue(*command)
        yield " ".join((printed.out + printed.err).split())
    for out, command in {"a.html": "report", "a.md": "export", "a.csv": "export --format scores"}.items():
        assert socialcue(*command.split(), folder, "--out", out).status == 0
        yield Path(out).read_text()


@pytest.fixture
def misaligned():
    return shutil.copytree(STORED / "vllm-run", "run")


def test_replies_to_misaligned_requests_score_as_they_did_under_a_warning(misaligned):
    before = values(open_run(misaligned))
    for shown in everywhere(misaligned):
        assert "did not line up" in shown
    printed = socialcue(*RESUME, "--axes", "who")
    assert (printed.status, before.items() <= values(open_run(misaligned)).items()) == (0, True)
    assert len(open_run(misaligned).results.notes["warning"]) == 2


@pytest.mark.parametrize("options", [[], ["--dry-run"]])
def test_they_get_no_new_replies_beside_them(misaligned, options):
    before = open_run(misaligned)
    printed = socialcue(*RESUME, *options)
    assert (printed.status, "--fresh" in printed.err) == (2, True)
    assert (open_run(misaligned), len(before.items())) == (before, before.results.counts.planned)


def test_a_reply_from_another_model_is_named():
    rerouted = completion()
    rerouted.body["model"] = "other-model"
    with ChatService("vllm", lambda call: rerouted) as service:
        run_items([who(0)], service.spec())
    for shown in everywhere("run"):
        assert "other-model" in shown


@pytest.mark.parametrize("tracks", [1, 2])
def test_so_is_an_old_reply_that_heard_one_track_of_two(tracks):
    write_tracks(write_items([]) / "talk.mkv", [("mono", tones(2, [(0, 2, 440)]))] * tracks, "flac")
    run_items([who(0, media="talk.mkv")], "baseline:random")
    as_format_2("run")
    sql("UPDATE calls SET reply = json_remove(reply, '$.request_version')")
    notes = run_items([who(0, media="talk.mkv")], "baseline:random").results.notes
    assert ["sound tracks" in warning for warning in notes.get("warning", ())] == [True] * (tracks - 1)
