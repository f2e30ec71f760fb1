import pytest

from tests.support.scenes import hum


@pytest.fixture
def hummed(monkeypatch):
    monkeypatch.setattr("socialcue.suites.stage.timeline.speak", hum)


@pytest.fixture
def unfilmed(hummed, monkeypatch):
    """Labels need no picture."""
    monkeypatch.setattr("socialcue.suites.stage.write_clip", lambda *_: None)
