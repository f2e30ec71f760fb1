import asyncio

import pytest
from google import genai

from socialcue.core.errors import ServiceError, ThrottledError, TransientError
from socialcue.core.responses import Usage
from socialcue.models.base import Request
from socialcue.routes.base import Needs
from tests.support.recordings import frame_number, strength, tones, write_recording
from tests.support.services.asking import ask, ask_all, clip_of, model_of
from tests.support.services.gemini import GeminiService, candidate
from tests.support.services.server import Response


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    return write_recording(tmp_path_factory.mktemp("gemini") / "call.mp4", 2, samples=tones(2, [(0, 2, 440)]))


@pytest.fixture
def service():
    with GeminiService() as service:
        yield service


@pytest.fixture
def _every_clip_is_large(monkeypatch):
    monkeypatch.setattr("socialcue.models.gemini._INLINE_BYTES", 100)


def test_a_clip_goes_first_with_its_sound_and_its_true_rate(service, recording):
    reply = ask(service.spec(), clip_of(recording), system="Be brief.")
    [call] = service.calls
    assert (call.kinds, call.prompt, call.system) == (["video/mp4", "text"], "Who speaks?", "Be brief.")
    assert call.body["contents"][0]["parts"][0]["videoMetadata"] == {"fps": 5}
    assert frame_number(call.frames[-1][1]) == 49
    assert strength(call.sound, 440) > 0.3
    assert (reply.text, reply.sent) == ("A", None)
    assert reply.usage == Usage(input_tokens=1000, output_tokens=20, cached_tokens=100, audio_tokens=60)


def test_sound_alone_goes_as_sound(service, recording):
    ask(service.spec(), clip_of(recording, input="audio"))
    assert (service.calls[0].kinds[0], len(service.calls[0].sound)) == ("audio/wav", 32_000)


def test_a_rate_above_the_services_is_lowered_and_that_is_said(service, recording):
    assert "24 fps" in ask(service.spec(), clip_of(recording, quality="source")).sent


def test_parameters_get_the_services_names_and_places(service):
    safety = [{"category": "HARM_CATEGORY_HARASSMENT", "threshold": "OFF"}]
    params = {
        "temperature": 0,
        "max_tokens": 9,
        "top_k": None,
        "thinking_budget": 0,
        "media_resolution": "low",
    }
    ask(service.spec("gemini-pro-latest"), task="judge", params={**params, "safety_settings": safety})
    assert service.calls[0].body["safetySettings"] == safety
    assert service.calls[0].body["generationConfig"] == {
        "temperature": 0,
        "maxOutputTokens": 9,
        "thinkingConfig": {"thinkingBudget": 0},
        "mediaResolution": "MEDIA_RESOLUTION_LOW",
    }
    with pytest.raises(ServiceError, match="--param"):
        ask(service.spec(), params={"not_a_setting": 1})


@pytest.mark.parametrize(
    ("response", "text", "finish", "thinking"),
    [
        (candidate({"text": "Hm, B?", "thought": True}, {"text": "C"}), "C", "stop", "Hm, B?"),
        (candidate(finish="MAX_TOKENS"), "", "truncated", None),
        (candidate({"text": "So"}, finish="CONTINUATION"), "So", "truncated", None),
        (candidate(finish="SAFETY"), "", "blocked", None),
        (Response(body={"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}), "", "blocked", None),
    ],
)
def test_how_a_reply_ended_is_kept(service, response, text, finish, thinking):
    service.script.append(response)
    reply = ask(service.spec())
    assert (reply.text, reply.finish, reply.thinking, len(service.calls)) == (text, finish, thinking, 1)


@pytest.mark.parametrize(("window", "kind"), [("PerMinute", ThrottledError), ("PerDay", ServiceError)])
def test_a_spent_quota_is_waited_for_only_if_it_returns_soon(service, window, kind):
    details = [{"violations": [{"quotaId": f"GenerateRequests{window}PerProject"}]}, {"retryDelay": "58s"}]
    error = {"code": 429, "message": "Check your plan and billing.", "status": "RESOURCE_EXHAUSTED"}
    service.script.append(Response(429, {"error": {**error, "details": details}}))
    with pytest.raises(kind) as raised:
        ask(service.spec())
    assert getattr(raised.value, "retry_after_s", 58) == 58


@pytest.mark.usefixtures("_every_clip_is_large")
def test_a_large_clip_is_uploaded_once_for_all_its_questions_and_deleted(service, recording, monkeypatch):
    monkeypatch.setattr("socialcue.models.gemini._PIECE_BYTES", 1000)
    service.states = ["PROCESSING", "ACTIVE"]
    clip = clip_of(recording)
    ask_all(model_of(f"{service.spec()}/v1beta"), [Request("who", prompt, clip) for prompt in "abc"])
    assert [frame_number(call.frames[-1][1]) for call in service.calls] == [49] * 3
    assert (service.uploaded, service.files) == (1, {})


@pytest.mark.usefixtures("_every_clip_is_large")
def test_a_failed_upload_is_made_again_and_old_ones_do_not_pile_up(service, recording, monkeypatch):
    monkeypatch.setattr("socialcue.models.gemini._KEPT", 1)
    service.states = ["FAILED", "ACTIVE"]
    model = model_of(service.spec())
    payloads = [model.pack(Request("who", "?", clip_of(recording, end_s))) for end_s in (0.5, 1, 1.5)]

    async def main():
        await model.start()
        with pytest.raises(TransientError):
            await model.send(payloads[0])
        for payload in payloads:
            await model.send(payload)
        assert list(service.files) == ["files/f3", "files/f4"]
        await model.close()

    asyncio.run(main())
    assert (len(service.calls), service.files) == (3, {})


def test_the_environment_cannot_turn_the_client_to_another_host(service, monkeypatch):
    with GeminiService() as other:
        monkeypatch.setenv("GOOGLE_GENAI_USE_VERTEXAI", "true")
        monkeypatch.setenv("GOOGLE_GEMINI_BASE_URL", other.url)
        monkeypatch.setenv("GOOGLE_VERTEX_BASE_URL", other.url)
        assert ask(service.spec()).text == "A"
    assert not other.headers


@pytest.mark.parametrize(
    ("name", "suffix", "variable"),
    [
        ("gemini-x", "", ""),
        ("gemini-x", "/proxy/v1alpha", "beta"),
        ("models/x", "", "beta"),
        ("tunedModels/x", "", "v2"),
    ],
)
def test_a_call_goes_where_the_sdk_would_send_it(service, monkeypatch, name, suffix, variable):
    seen = []
    monkeypatch.setenv("GOOGLE_GENAI_API_VERSION", variable)
    service.handle = lambda _, path, *rest: seen.append(path) or candidate({"text": "A"})
    ask(service.spec(name) + suffix)
    base, _, version = suffix.rpartition("/")
    options = {"base_url": service.url + base, "api_version": version or None}
    with genai.Client(api_key="none", http_options=options) as client:
        client.models.generate_content(model=name, contents="?")
    assert seen[0] == seen[1]


def test_the_estimate_follows_the_rate_and_the_resolution():
    model = model_of("gemini:gemini-2.5-flash")
    assert model.host == "generativelanguage.googleapis.com"
    assert model.estimate(Needs(True, True, 30, 5)).input_tokens == 151 * 258 + 960
    assert model.estimate(Needs(False, True, 30, 1, {"media_resolution": "low"})).input_tokens == 31 * 66
