import json

import pytest

from socialcue.core.errors import CallError, ServiceError
from tests.support.recordings import write_recording
from tests.support.runs import socialcue
from tests.support.services.asking import ask, clip_of, model_of, write_suite
from tests.support.services.chat import ChatService
from tests.support.services.llama import llama_server, needs_llama

pytestmark = [pytest.mark.slow, needs_llama]

KEY = "llama-planted-91c4"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with llama_server(tmp_path_factory.mktemp("llama"), KEY) as spec:
        yield spec


@pytest.fixture
def model(server, monkeypatch):
    monkeypatch.setenv("LLAMA_KEY", KEY)
    return model_of(server, key_env="LLAMA_KEY")


@pytest.mark.parametrize("stream", [False, True])
def test_it_answers_and_is_cut_off_at_the_token_limit(model, stream):
    question, params = "What is the capital of France?", {"temperature": 0, "stream": stream}
    assert "Paris" in ask(model, prompt=question, params={**params, "max_tokens": 40}).text
    short = ask(model, prompt=question, params={**params, "max_tokens": 2})
    assert (short.finish, short.usage.output_tokens) == ("truncated", None if stream else 2)


def test_its_own_errors_are_told_by_kind(server, model, tmp_path):
    with pytest.raises(ServiceError, match=r"HTTP 401.*--key-env"):
        ask(server)
    with pytest.raises(CallError, match="longer context"):
        ask(model, prompt="word " * 3000)
    path = write_recording(tmp_path / "call.mp4", 1)
    for streams in ("audio", "video"):
        with pytest.raises(ServiceError, match="does not take that stream"):
            ask(model, clip_of(path, input=streams))


@pytest.mark.usefixtures("model")
def test_it_is_a_candidate_with_a_transcript(server, tmp_path):
    options = "--input none --with-transcript given --key-env LLAMA_KEY --param max_tokens=16 --out run"
    assert socialcue("run", write_suite(tmp_path, "who"), "--model", server, *options.split()).status == 0
    row = json.loads((tmp_path / "run/items.jsonl").read_text())
    assert "A tea, please." in row["prompts"]["who"]
    assert row["replies"][0]["text"]
    assert row["replies"][0]["usage"]["input_tokens"] > 50


@pytest.mark.usefixtures("model")
def test_it_judges(server, tmp_path):
    # So small a model keeps to the verdict's form only under a grammar. The score is still its own choice.
    grammar = (
        r'''root ::= "{\"reason\": \"" [A-Za-z ]{8,30} "\", \"score\": " ("0"|"25"|"50"|"75"|"100") "}"'''
    )
    options = ["--judge", server, "--judge-key-env", "LLAMA_KEY", "--judge-param", f"grammar={grammar}"]
    with ChatService("vllm", lambda call: "Yes.") as service:
        options += ["--model", service.spec(), "--timing", "point", "--no-probe", "--out", "run"]
        assert socialcue("run", write_suite(tmp_path, "when"), *options).status == 0
    row = json.loads((tmp_path / "run/items.jsonl").read_text())
    verdict, of_the_stock_reply = row["verdicts"]
    assert of_the_stock_reply["part"] == "stock"
    assert row["score"] == verdict["score"] in (0, 25, 50, 75, 100)
    assert (verdict["judge"], bool(verdict["reason"])) == (server, True)
