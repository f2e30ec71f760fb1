import os
import traceback
from pathlib import Path

import pytest

from socialcue.core.errors import InputError, ServiceError
from socialcue.core.spec import Spec
from socialcue.routes.base import Access
from socialcue.routes.keys import DASHSCOPE, GEMINI, OPENAI, Credentials, openai_headers
from tests.support.services.analyze import AnalyzeService
from tests.support.services.asking import ask, model_of
from tests.support.services.chat import ChatService
from tests.support.services.gemini import GeminiService
from tests.support.services.server import Response

KEY, TOKEN = "sk-planted-5f3a9c", "gateway/7be1+d2"
every_client = pytest.mark.parametrize("stand_in", [ChatService, GeminiService, AnalyzeService])


def key_for(vendor, spec, **access):
    """Only looks the key up: nothing is sent."""
    return vendor.credentials(Spec.parse(spec), Access(**access)).key


@pytest.mark.parametrize(
    ("vendor", "url", "is_sent"),
    [
        (OPENAI, "", True),
        (OPENAI, "@https://eu.api.openai.com/v1", True),
        (OPENAI, "@http://api.openai.com/v1", False),
        (OPENAI, "@https://api.openai.com.example/v1", False),
        (GEMINI, "", True),
        (DASHSCOPE, "@https://ws1.cn-beijing.maas.aliyuncs.com/compatible-mode/v1", True),
        (DASHSCOPE, "@https://bucket.oss.aliyuncs.com", False),
    ],
)
def test_a_vendors_key_is_for_its_own_hosts(vendor, url, is_sent, monkeypatch):
    monkeypatch.setenv(vendor.key_variables[0], KEY)
    assert (key_for(vendor, f"route:name{url}") == KEY) == is_sent


@pytest.mark.parametrize(
    "content",
    [
        f"OPENAI_API_KEY={KEY}".encode(),
        f'# keys\r\nexport OPENAI_API_KEY = "{KEY}" # mine\r\n'.encode("utf-8-sig"),
        f"OPENAI_API_KEY='{KEY} '\n".encode("utf-16"),
    ],
)
def test_a_dotenv_file_is_read_as_people_save_it_and_the_environment_comes_first(content, monkeypatch):
    Path(".env").write_bytes(content)
    assert key_for(OPENAI, "openai:gpt-4o") == KEY
    assert "OPENAI_API_KEY" not in os.environ
    monkeypatch.setenv("OPENAI_API_KEY", "sk-newer\n")
    assert key_for(OPENAI, "openai:gpt-4o") == "sk-newer"


def test_a_missing_key_names_its_variable():
    with pytest.raises(ServiceError, match=r"Set GEMINI_API_KEY .* \.env"):
        key_for(GEMINI, "gemini:gemini-2.5-pro")


@pytest.mark.parametrize(
    "access",
    [
        {"key_env": KEY},
        {"key_env": "AIzaPlanted5f3a9c"},
        {"key_env": "CURLY"},
        {"headers": {"X": f"a\n{KEY}"}},
    ],
)
def test_a_key_in_the_wrong_place_or_form_is_refused_without_being_shown(access, monkeypatch):
    monkeypatch.setenv("CURLY", f"“{KEY}”")
    with pytest.raises((InputError, ServiceError)) as raised:
        key_for(OPENAI, "openai:gpt-4o", **access)
    assert "5f3a9c" not in str(raised.value)


@pytest.mark.parametrize("service", [ChatService("openai"), ChatService("vllm"), GeminiService()])
def test_nothing_of_the_environment_reaches_another_host_unasked(service, monkeypatch):
    for name in (
        "OPENAI_API_KEY",
        "OPENAI_ADMIN_KEY",
        "OPENAI_ORG_ID",
        "OPENAI_PROJECT_ID",
        "GOOGLE_API_KEY",
    ):
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", f"X-Gateway: {KEY}\nAuthorization: Bearer {KEY}")
    with service:
        ask(service.spec())
    assert KEY not in str(service.headers[0])


def test_openai_itself_gets_the_account_that_its_variables_name(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Gateway: a:b\n\nAuthorization: Bearer other")
    assert openai_headers(OPENAI.url, Credentials(KEY, headers={"OpenAI-Project": "mine"})) == {
        "openai-organization": "org-1",
        "openai-project": "mine",
        "x-gateway": "a:b",
        "authorization": f"Bearer {KEY}",
    }


def test_a_base_url_from_the_environment_is_the_host_and_gets_a_key_only_on_request(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    with ChatService("openai", key=KEY) as service:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1")
        model = model_of("openai:gpt-4o")
        assert model.host == service.url.removeprefix("http://")
        with pytest.raises(ServiceError, match=r"No key was sent.*--key-env"):
            ask(model)
        assert ask(model_of("openai:gpt-4o", key_env="OPENAI_API_KEY")).text == "A"


@every_client
def test_the_key_and_headers_arrive_and_are_struck_from_whatever_echoes_them(stand_in, monkeypatch):
    monkeypatch.setenv("MY_KEY", KEY)
    echo = f"A {KEY} {TOKEN}"
    with stand_in(answer=lambda call: f"<think>{echo}</think>{echo}", key=KEY) as service:
        model = model_of(
            service.spec(), key_env="MY_KEY", headers={"X-Auth": f"Token {TOKEN}", "X-Tier": "A"}
        )
        reply = ask(model)
        service.script.append(Response(401, {"error": {"message": f"{echo} sk-plan*****3a9c"}}))
        with pytest.raises(ServiceError, match="Check the key in MY_KEY") as raised:
            ask(model)
    assert service.headers[0]["X-Auth"] == f"Token {TOKEN}"
    assert reply.text == reply.thinking == "A [hidden] [hidden]"
    shown = "".join(traceback.format_exception(raised.value))
    assert not any(part in shown for part in (KEY, TOKEN, "3a9c"))
    assert raised.value.__context__ is None


def test_a_header_of_the_users_replaces_the_usual_one():
    with ChatService() as service:
        ask(model_of(service.spec(), headers={"AUTHORIZATION": "Basic dXNlcg=="}))
    assert service.headers[0].get_all("authorization") == ["Basic dXNlcg=="]
