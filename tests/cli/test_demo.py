"""The demo, on a sample of its items and without the local model."""

from functools import partial
from pathlib import Path

import pytest

from socialcue import Settings, compare
from tests.support.runs import socialcue


@pytest.mark.slow
def test_it_tells_one_story_on_one_screen(monkeypatch):
    monkeypatch.setattr("socialcue.cli.demo._MODEL", "baseline:always-yes")
    monkeypatch.setenv("COLUMNS", "80")
    monkeypatch.setattr("socialcue.core.settings.Settings", partial(Settings, limit=4))
    printed = socialcue("demo", "--out", "out")
    assert printed.status == 0, printed.err
    lines = printed.out.splitlines()
    assert len(lines) <= 40
    assert max(map(len, lines)) <= 80
    choice = compare("out/meeting").conclusion.choice
    assert choice in " ".join(printed.out.split())
    (page,) = Path("out").rglob("*.html")
    assert (choice in page.read_text(), "baseline:always-yes" in page.read_text()) == (True, False)


def test_an_unknown_agent_is_refused_with_the_nearest():
    printed = socialcue("run", "phone", "--model", "demo:hastey", "--out", "run")
    assert (printed.status, "demo:hasty" in printed.err) == (2, True)
