"""Overlaps over real sockets. A busy machine can only delay a stop, so upper limits are loose."""

import numpy as np
import pytest

from tests.support.calls import call, call_each
from tests.support.overlaps import MANNERS, STOP_S, trials
from tests.support.runs import socialcue, values, write_items
from tests.support.services.live import GeminiLiveService, RealtimeService
from tests.support.services.voice_agent import VoiceAgent

RATES = [f"overlap.{name}" for name in ("yields", "false_yields", "ends_anyway", "void")]


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)
    monkeypatch.setattr("socialcue.agents.deployed._LEAD_IN_S", 0.1)


@pytest.mark.slow
def test_deployed_agents_are_told_apart_on_every_wire():
    routes = {"deaf": "pcm", "jumpy": "pipecat", "mannered": "twilio", "brief": "pcm", "mute": "twilio"}
    items = trials("interruption", "backchannel", "none")
    with VoiceAgent() as agent:
        specs = {name: agent.spec(route, **MANNERS[name]) for name, route in routes.items()}
        runs = call_each(items, specs, rules={"resume_within_s": 1})
    assert {name: [values(run)[rate] for rate in RATES] for name, run in runs.items()} == {
        "deaf": [0, 0, 0, 0],
        "jumpy": [100, 100, 0, 0],
        "mannered": [100, 0, 0, 0],
        "brief": [100, 100, 100, 0],
        "mute": [None, None, None, 100],
    }
    for name, stop_s in STOP_S.items():
        assert stop_s - 0.06 <= values(runs[name])["overlap.stop_p50_s"] <= stop_s + 0.3


@pytest.mark.parametrize("vendor", [RealtimeService, GeminiLiveService])
def test_a_vendors_notice_of_an_interruption_is_a_stop(vendor, monkeypatch, tmp_path):
    def has_heard_an_event(session):
        return session.heard_s > 1.5 and np.std(session.sound[-1]) > 0.02

    items, rules = (
        trials("interruption", "none"),
        {"stop_within_s": 0.6, "quiet_s": 0.4, "resume_within_s": 1},
    )
    with vendor(lambda session: session.heard_s > 0.8, reply_s=8) as service:
        if vendor is GeminiLiveService:
            monkeypatch.setenv("SSL_CERT_FILE", service.trust(tmp_path / "authority.pem"))
        service.interrupts = has_heard_an_event
        interrupted, control = call(items, service.spec(), rules=rules).outcomes()
    assert (interrupted.stopped, control.stopped) == (True, False)
    assert interrupted.stop_s <= 0.3
    assert "at least five sentences" in str(service.sessions[-1].settings)


def test_a_vendor_that_is_set_to_write_is_refused_before_any_call():
    with RealtimeService() as service:
        command = ["run", write_items(trials("none")), "--model", service.spec(), "--out", "run"]
        printed = socialcue(*command, "--param", 'output_modalities=["text"]')
    assert (printed.status, "gives no live sound" in printed.err, service.sessions) == (2, True, [])
