import json
import re
from contextlib import contextmanager
from pathlib import Path

import pytest

from socialcue.core.masking import masked, masked_setting
from socialcue.core.spec import Spec
from tests.support.records import as_format_2
from tests.support.runs import run_items, socialcue, when, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response

IN_PATH, IN_PARAM, NESTED, IN_JUDGE_PARAM = SECRETS = (
    "path-5f3a9c",
    "open-sesame",
    "deep-7be1d2",
    "judge-90ab1c",
)
JUDGE_PARAM = ["--judge-param", f"accessToken={IN_JUDGE_PARAM}"]


class Gateway(ChatService):
    """Takes its key in the URL's path."""

    def __init__(self):
        super().__init__("sglang", lambda call: "75" if "accessToken" in call.body else "A")
        self.paths = set()

    def spec(self, name="omni", key=IN_PATH):
        return f"sglang:{name}@{self.url}/{key}/v1"

    def handle(self, method, path, headers, data):
        self.paths.add(path)
        return super().handle(method, "/" + path.split("/", 2)[2], headers, data)


@pytest.fixture
def service():
    with Gateway() as gateway:
        yield gateway


@pytest.fixture
def command(service):
    suite = write_items([who(0), who(1), when(2, reference="Hello.")])
    params = ["--param", f"api_key={IN_PARAM}", "--param", f'extra={{"auth": [{{"value": "{NESTED}"}}]}}']
    models = ["--model", service.spec(), "--judge", service.spec("judge")]
    return ["run", suite, *models, *params, *JUDGE_PARAM, "--timing", "point", "--no-probe", "--out", "out"]


def leaked(*printed):
    paths = list(Path("out").rglob("*"))
    shown = "".join([*(each.out + each.err for each in printed), *map(str, paths)]).encode()
    stored = b"".join(path.read_bytes() for path in paths if path.is_file())
    return [secret for secret in SECRETS if secret.encode() in shown + stored]


def results():
    return json.loads(Path("out/results.json").read_text())


def test_keys_are_sent_and_are_in_no_file_or_message(service, command):
    service.script = [Response(400, {"error": {"message": f"Not {IN_PATH}, {IN_PARAM} or {NESTED}"}})]
    printed = [socialcue(*command, "--axes", "who", "--dry-run"), socialcue(*command)]
    assert (leaked(*printed), "Not [hidden], [hidden] or [hidden]" in printed[1].err) == ([], True)
    printed = [socialcue(*command), socialcue("report", "out", "--out", "out/report.html")]
    assert (leaked(*printed), [each.status for each in printed]) == ([], [0, 0])
    sent = f"{service.paths} {[call.body for call in service.calls]}"
    assert all(secret in sent for secret in SECRETS)
    assert "hidden" not in sent


def test_resuming_and_scoring_again_find_the_same_calls(service, command):
    socialcue(*command)
    first, calls = results(), len(service.calls)
    for again in (command, ["score", "out"]):
        assert (socialcue(*again).status, results(), len(service.calls)) == (0, first, calls)


def test_urls_that_differ_only_in_a_key_are_two_models(service):
    run_items([who(0)], service.spec(), "out")
    other = ["--model", service.spec(key="other-5f3a9c"), "--no-probe"]
    refused = socialcue("run", "suite", *other, "--out", "out")
    assert (refused.status, "holds a run of" in refused.err) == (2, True)
    both = socialcue("run", "suite", *other, "--model", service.spec(), "--out", "out/both")
    assert (len(list(Path("out/both").glob("*/results.json"))), leaked(refused, both)) == (2, [])


def test_a_masked_judge_is_called_again_once_it_is_given_in_full(service, command):
    socialcue(*command)
    calls, score = len(service.calls), ["score", "out", "--rubric", "rules.txt"]
    Path("rules.txt").write_text("Be brief.")
    unnamed, keyless = socialcue(*score), socialcue(*score, "--judge", service.spec("judge"))
    assert ("--judge or --tagger" in unnamed.err, "--judge-param accessToken" in keyless.err) == (True, True)
    assert len(service.calls) == calls
    whole = socialcue(*score, "--judge", service.spec("judge"), *JUDGE_PARAM)
    assert (whole.status, len(service.calls), len(results()["panel"]["means"])) == (0, calls + 2, 1)
    assert leaked(unnamed, keyless, whole) == []


@contextmanager
def unmasked():
    """Stores a run as releases did before keys were masked."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("socialcue.core.masking._masked", lambda value, *_: value)
        yield


@pytest.mark.parametrize("scores_first", [False, True])
def test_a_run_stored_unmasked_needs_no_new_call_and_loses_its_keys(service, command, scores_first):
    with unmasked():
        socialcue(*command)
        metrics, calls = results()["metrics"], len(service.calls)
        socialcue(*command, "--axes", "who")
    as_format_2("out")
    assert leaked() == list(SECRETS)
    stored = Path("out/calls.sqlite").read_bytes()
    socialcue("report", "out", "--out", "report.html")
    assert (IN_PATH in Path("report.html").read_text(), Path("out/calls.sqlite").read_bytes()) == (
        False,
        stored,
    )
    printed = [socialcue(*each) for each in [["score", "out"]] * scores_first + [command, ["score", "out"]]]
    assert {each.status for each in printed} == {0}
    assert (len(service.calls), results()["metrics"], leaked(*printed)) == (calls, metrics, [])


@pytest.mark.parametrize(
    "model",
    [
        f"vllm:omni@127.0.0.1:9/{IN_PATH}/v1",
        f"vllm:omni@gateway.invalid/{IN_PATH}/v1",
        f"vllm:omni@gateway.invalid?key={IN_PATH}",
        f"vllm:omni@me:{IN_PATH}@gateway.invalid",
        f"vllm:omni@htp://127.0.0.1/{IN_PATH}",
        f"vllm:omni@gateway/{IN_PATH}/v1",
        f"vllm:127.0.0.1:8000/{IN_PATH}/v1",
        f"vllm:http://127.0.0.1:9/{IN_PATH}",
    ],
)
@pytest.mark.parametrize("role", [["--model"], ["--model", "baseline:random", "--judge"]])
def test_a_url_with_no_scheme_is_refused_without_being_shown(model, role):
    printed = socialcue("run", write_items([who(0)]), *role, model, "--out", "out", "--dry-run")
    assert (printed.status, "scheme" in printed.err, leaked(printed)) == (2, True, [])


def test_a_key_in_the_error_of_a_users_function_is_neither_stored_nor_shown(caplog):
    def model(request):
        raise ValueError(request.params["token"])

    assert run_items([who(0)], model, "out", params={"token": IN_PARAM}).results.counts.failed == 1
    assert (leaked(), "ValueError: [hidden]" in caplog.text) == ([], True)


def test_a_url_that_a_baseline_refuses_is_not_shown():
    model = f"baseline:random@http://127.0.0.1:9/{IN_PATH}"
    printed = socialcue("run", write_items([who(0)]), "--model", model, "--out", "out")
    assert ("takes no URL" in printed.err, leaked(printed)) == (True, [])


@pytest.mark.parametrize(
    "value",
    [
        {"x-api-key": 12345678},
        {"extra_headers": {"X-Gateway": "12345678"}},
        {"user": "sk-12345678"},
        {"user": "abcdef0987abcdef12345678"},
        {"hook": "see https://me:12345678@host/v1"},
        "wss://host/ws?agent=1&token=abc/12345678#top",
    ],
)
def test_a_key_is_known_by_its_name_its_form_or_its_place_in_a_url(value):
    assert "12345678" not in str(masked(value))
    assert masked(masked(value)) == masked(value)


@pytest.mark.parametrize(
    "name",
    [
        "tok",
        "pin",
        "PIN",
        "user_pin",
        "pinCode",
        "accessCode",
        "access-code",
        "passcode",
        "pass",
        "pw",
        "otp",
        "jwt",
        "code",
        "token2",
        "apiKeyProd",
        "client_secret_value",
        "authcode",
    ],
)
def test_a_short_or_plain_secret_is_known_by_its_name(name):
    for value in (
        {name: 4711},
        {name: "sesame"},
        f"wss://host/ws?{name}=4711",
        f"wss://host/?a=1&{name}=sesame",
    ):
        assert not re.search("4711|sesame", str(masked(value)))


@pytest.mark.parametrize(
    ("key", "text", "place", "is_shown"),
    [
        ("t", "abc", "?token={t}", False),
        ("voice", "abc", "?token={voice}", False),
        ("tenant", "5f3a9c-77", "{tenant}/ws", False),
        ("wait", "1", "?wait={wait}&token=1a1b1c1d", True),
        ("voice", "en-US-Neural2", "?voice={voice}", True),
    ],
)
def test_a_varied_value_shows_no_key_that_its_url_hides(key, text, place, is_shown):
    assert (masked_setting(key, text, f"pcm:bot@wss://host/{place}") == text) == is_shown


@pytest.mark.parametrize(("key", "in_url"), [("tok", False), ("tok", True), ("tenant", True)])
def test_varied_secrets_give_runs_of_their_own_and_are_shown_nowhere(service, key, in_url):
    model = service.spec(key=f"{{{key}}}" if in_url else "open")
    command = ["run", write_items([who(0)]), "--model", model, "--no-probe", "--out", "out"]
    command += ["--vary", f"{key}={IN_PATH},{NESTED}"]
    printed = [socialcue(*command, "--dry-run"), socialcue(*command), socialcue(*command, *command[-2:])]
    assert (leaked(*printed), [each.status for each in printed], len(service.calls)) == ([], [0, 0, 0], 2)
    assert len(list(Path("out").glob("*/results.json"))) == 2


def test_a_pin_that_release_0_2_stored_openly_is_masked_with_no_new_request(service):
    command = ["run", write_items([who(0)]), "--model", service.spec(), "--no-probe", "--out", "out"]
    command += ["--param", f"pin={IN_PARAM}", "--param", f"api_key={NESTED}"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("socialcue.core.masking._names_a_secret", lambda name: name == "api_key")
        socialcue(*command)
    as_format_2("out")
    assert leaked() == [IN_PARAM]
    assert (leaked(socialcue(*command)), len(service.calls), results()["complete"]) == ([], 1, True)


def test_a_short_pin_in_an_error_is_not_stored():
    def model(request):
        raise ValueError(f"Wrong PIN {request.params['pin']}.")

    [outcome] = run_items([who(0)], model, "out", params={"pin": 4711}).outcomes()
    assert "Wrong PIN [hidden]." in outcome.replies[0].error


def test_ordinary_settings_are_left_alone():
    params = {"max_tokens": 100_000, "eos_token": "<|im_end|>", "voice": "marin", "seed": 12345678}
    params |= {"wait": 1200, "language_code": "en", "token_limit": 4096, "low_pass": 3400, "spin": "up"}
    params |= {
        "url": "https://host/compatible-mode/v1beta?rate=16000",
        "provider": {"only": ["google-vertex"]},
    }
    assert masked(params) == params


@pytest.mark.parametrize(
    "model", ["openai:@cf/meta/llama", "openai:name@20240620", "hf:/home/me@work.com/omni"]
)
def test_a_name_may_hold_an_at_sign(model):
    assert str(Spec.parse(model)) == model
