"""What OpenAI Realtime and Gemini Live are sent and charge, and the errors that a call survives."""

import asyncio
import json

import pytest
from google import genai
from pydantic.alias_generators import to_camel

from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.routes.prices import cost_usd
from tests.support.runs import run_items, when
from tests.support.services.chat import ChatService
from tests.support.services.live import GeminiLiveService, RealtimeService


@pytest.fixture(autouse=True)
def _one_steady_try(monkeypatch):
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)
    monkeypatch.setattr("socialcue.runs.scheduler.client.ATTEMPTS", 1)


@pytest.fixture
def gemini(monkeypatch, tmp_path):
    with GeminiLiveService(lambda session: True) as service:
        monkeypatch.setenv("SSL_CERT_FILE", service.trust(tmp_path / "authority.pem"))
        yield service


def outcomes(model, items=None, **settings):
    items = items or [when(0, sweep_from_s=4.9)]
    rules = {"no_response_s": 1, "reply_quiet_s": 0.3}
    return list(run_items(items, model, timing="live", turn_rules=rules, **settings).outcomes())


@pytest.mark.parametrize(
    ("kind", "cause", "replies", "status"),
    [
        ("server_error", None, True, "answered"),
        ("invalid_request_error", None, True, "answered"),
        ("invalid_request_error", "conversation.item.truncate-7", False, "answered"),
        ("server_error", None, False, "failed"),
        ("invalid_request_error", "our sound", True, "failed"),
    ],
)
def test_an_error_fails_a_call_only_if_it_may_have_cost_the_reply_or_the_input(kind, cause, replies, status):
    with RealtimeService(lambda session: replies) as service:
        take = service.take

        def complain_once(event, session, socket):
            if event["type"] == "input_audio_buffer.append" and not session.heard_s:
                event_id = event.get("event_id") if cause == "our sound" else cause
                error = {"type": kind, "message": "Something went amiss.", "event_id": event_id}
                socket.send(json.dumps({"type": "error", "error": error}))
            take(event, session, socket)

        service.take = complain_once
        (outcome,) = outcomes(service.spec())
    assert (outcome.status, "went amiss" in str(outcome.replies[0].error)) == (status, status == "failed")


def test_cached_tokens_are_priced_as_such():
    cached = {"cached_tokens": 600_000, "cached_tokens_details": {"audio_tokens": 500_000}}
    with RealtimeService(lambda session: True) as service:
        details = {"audio_tokens": 500_000, **cached}
        service.usage = {"input_tokens": 1_000_000, "output_tokens": 0, "input_token_details": details}
        (outcome,) = outcomes(service.spec())
    # 0.4 million tokens of text at $4, and 0.6 million from the cache at $0.40.
    assert outcome.replies[0].usage.cost_usd == pytest.approx(1.6 + 0.24)
    uncached = Usage(input_tokens=1_000_000, output_tokens=0, audio_tokens=500_000)
    assert cost_usd(Spec.parse(service.spec()), uncached) == pytest.approx(2 + 16)


@pytest.mark.parametrize(
    ("name", "recalls"), [("gemini-2.5-flash-native-audio", False), ("gemini-3.8-live", True)]
)
def test_a_gemini_that_ignores_history_is_not_judged_on_later_turns(gemini, name, recalls):
    items = [
        when(number, at_s=at_s, sweep_from_s=at_s - 0.1, reference="Yes.")
        for number, at_s in enumerate((2, 5))
    ]
    with ChatService("vllm", lambda call: "75") as judge:
        first, later = outcomes(f"gemini-live:{name}@{gemini.url}", items, judges=[judge.spec()])
    assert (first.entry_score, later.entry_score) == (75, 75 if recalls else None)
    assert any(session.context_s for session in gemini.sessions) == recalls


def respelled(value):
    """The service takes either spelling of a name, and the SDK mixes them."""
    if isinstance(value, dict):
        return {to_camel(name): respelled(each) for name, each in value.items()}
    return list(map(respelled, value)) if isinstance(value, list) else value


def test_a_gemini_session_is_set_up_as_its_sdk_would_set_it_up(gemini):
    config = {
        "system_instruction": "Be brief.",
        "response_modalities": ["audio"],
        "temperature": 0.5,
        "topP": 0.5,
        "top_k": 3,
        "max_output_tokens": 90,
        "seed": 1,
        "media_resolution": "MEDIA_RESOLUTION_LOW",
        "speech_config": {"voice_config": {"prebuilt_voice_config": {"voice_name": "Kore"}}},
        "thinking_config": {"thinking_budget": 0},
        "enable_affective_dialog": True,
        "proactivity": {"proactive_audio": True},
        "input_audio_transcription": {},
        "output_audio_transcription": {},
        "context_window_compression": {"sliding_window": {}},
        "realtime_input_config": {"automatic_activity_detection": {"silence_duration_ms": 700}},
    }
    outcomes(gemini.spec(), params=config)

    async def connect():
        client = genai.Client(api_key="none", http_options={"base_url": gemini.url, "api_version": "v1beta"})
        async with client.aio.live.connect(model="gemini-live", config=config):
            pass

    asyncio.run(connect())
    ours, theirs = (respelled(session.settings) for session in gemini.sessions)
    assert ours == theirs
