import json

import pytest

from tests.support.runs import socialcue
from tests.support.services.analyze import AnalyzeService
from tests.support.services.asking import write_suite
from tests.support.services.chat import ChatService, completion
from tests.support.services.gemini import GeminiService
from tests.support.services.server import Response

KEY, TOKEN = "sk-planted-5f3a9c", "planted-gateway-7be1d2"


@pytest.mark.parametrize("stand_in", [ChatService, GeminiService, AnalyzeService])
def test_a_planted_key_is_in_no_file_no_report_and_no_message(stand_in, tmp_path):
    (tmp_path / ".env").write_text(f"MY_KEY={KEY}\n")
    suite, echo = write_suite(tmp_path, "who", "when"), f"You sent {KEY} and {TOKEN}"
    with stand_in(answer=lambda call: f"A. {echo}", key=KEY) as service:
        run = ["run", suite, "--model", service.spec(), "--judge", service.spec(), "--out", "out/run"]
        run += ["--timing", "point", "--no-probe", "--concurrency", "1"]
        for role in ("", "judge-"):
            run += [f"--{role}key-env", "MY_KEY", f"--{role}header", f"X-Gateway: {TOKEN}"]
        service.script = [Response(status, {"error": {"message": echo}}) for status in (400, 401)]
        printed = [
            socialcue(*run),
            socialcue(*run),
            socialcue("report", "out/run", "--out", "out/report.html"),
        ]
    assert (printed[0].status, printed[2].status) == (2, 0)
    shown = "".join(each.out + each.err for each in printed)
    stored = b"".join(path.read_bytes() for path in (tmp_path / "out").rglob("*") if path.is_file())
    assert "You sent [hidden] and [hidden]" in shown
    assert b"You sent [hidden] and [hidden]" in stored
    assert not any(secret in shown or secret.encode() in stored for secret in (KEY, TOKEN))


def run_one_item(folder, response):
    with ChatService() as service:
        service.script = [response]
        suite = write_suite(folder, "who")
        return socialcue("run", suite, "--model", service.spec(), "--no-probe", "--out", "run"), service.calls


def results(folder):
    return json.loads((folder / "run/results.json").read_text())


def test_an_error_inside_http_200_is_tried_again(tmp_path):
    fault = Response(200, {"error": {"message": "A fault upstream."}}, {"retry-after": "0"})
    printed, calls = run_one_item(tmp_path, fault)
    assert (printed.status, len(calls), results(tmp_path)["metrics"]["who.accuracy"]["value"]) == (0, 2, 100)


def test_thinking_that_uses_up_the_tokens_is_counted_as_truncated_with_the_remedy(tmp_path):
    printed, _ = run_one_item(tmp_path, completion("", "length", reasoning="The answer is A"))
    assert results(tmp_path)["counts"]["truncated"] == 1
    assert results(tmp_path)["metrics"]["who.accuracy"]["value"] == 0
    assert "--param max_tokens" in printed.out + printed.err


def test_exhausted_funds_stop_the_run_at_the_first_call(tmp_path):
    printed, calls = run_one_item(tmp_path, Response(402, {"error": {"message": "No credit."}}))
    assert (printed.status, len(calls)) == (2, 1)
    assert "out of funds" in printed.err
