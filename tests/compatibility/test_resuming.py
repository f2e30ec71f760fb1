"""Run folders that a release wrote take their commands again, with no call and with the same figures."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from socialcue import open_run
from socialcue.runs.upgrade import readable
from tests.support.runs import socialcue

STORED = Path(__file__).parent / "format-1"
COMMANDS = {
    "run": "run suite --model python:fixture:answer --judge similarity --judge python:fixture:judge",
    "live-run": "run suite --model python:agent:agent --timing live --axes when,how "
    "--param clock=simulated --param wait_s=2.5",
    "imported-run": "import answers.csv --suite suite --name theirs",
}
LEAVES_A_MARK = "def answer(request):\n    open('called', 'w').close()\n    return 'A'\n\njudge = answer\n"


@pytest.fixture(autouse=True)
def _inputs(monkeypatch):
    """The suite has moved since the runs were made. Each model leaves the file `called` if it is called."""
    shutil.copytree(STORED / "suite", "suite")
    shutil.copy(STORED / "imported-answers.csv", "answers.csv")
    # Kept as text, since a formatter's change to it would make its run stale.
    shutil.copy(STORED / "live-agent.txt", "agent.py")
    Path("fixture.py").write_text(LEAVES_A_MARK)
    for module in ("agent", "fixture"):
        monkeypatch.delitem(sys.modules, module, raising=False)
    yield
    for module in ("agent", "fixture"):
        sys.modules.pop(module, None)


def figures(folder):
    results = json.loads((readable(Path(folder)) / "results.json").read_text())
    return {name: results[name] for name in ("complete", "counts", "metrics", "baselines", "slices", "usage")}


def rows(folder):
    return [json.loads(row) for row in (readable(Path(folder)) / "items.jsonl").read_text().splitlines()]


def lost(stored, written, place=""):
    """Where a stored value is gone or changed. Later releases may add fields."""
    if isinstance(stored, dict) and isinstance(written, dict):
        for key, value in stored.items():
            yield from lost(value, written.get(key, ...), f"{place}/{key}")
    elif isinstance(stored, list) and isinstance(written, list) and len(stored) == len(written):
        for index, pair in enumerate(zip(stored, written, strict=True)):
            yield from lost(*pair, f"{place}/{index}")
    elif written != pytest.approx(stored):
        yield f"{place}: {stored!r} is now {written!r}"


@pytest.mark.parametrize("action", ["resume", "score"])
@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_run_gives_its_figures_again_with_no_call(name, action):
    shutil.copytree(STORED / name, "run")
    for derived in ("results.json", "items.jsonl"):
        Path("run", derived).unlink()
    command = f"{COMMANDS[name]} --out run" if action == "resume" else "score run"
    printed = socialcue(*command.split())
    assert (printed.status, Path("called").exists()) == (0, False), printed.err
    assert list(lost(figures(STORED / name), figures("run"))) == []
    assert list(lost(rows(STORED / name), rows("run"))) == []
    # The first run's own module was not kept, so it is resumed with another of the same name.
    assert open_run("run").results.is_stale == ((name, action) == ("run", "resume"))


@pytest.mark.parametrize("name", ["run", "live-run"])
def test_the_models_do_leave_their_mark_in_a_new_folder(name):
    socialcue(*COMMANDS[name].split(), "--out", "run")
    assert Path("called").exists()


@pytest.mark.parametrize("name", COMMANDS)
def test_a_stored_run_opens_whole_and_reports(name):
    run = open_run(shutil.copytree(STORED / name, "run"))
    assert list(lost(figures("run"), run.results.model_dump(mode="json"))) == []
    assert list(lost(rows("run"), [each.model_dump(mode="json") for each in run.outcomes()])) == []
    assert socialcue("report", "run", "--out", "report.html").status == 0
