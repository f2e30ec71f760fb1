"""Scripted agents, called over real sockets. A busy machine only delays them, so upper limits are loose."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from socialcue.core.errors import InputError, ServiceError
from tests.support.calls import (
    CALLER_HERTZ,
    RECORDED_AGENT_HERTZ,
    call,
    call_each,
    recording,
    turn,
    write_call,
)
from tests.support.pages import Page
from tests.support.recordings import strength
from tests.support.runs import socialcue, values, write_items
from tests.support.services.chat import ChatService
from tests.support.services.process import free_port
from tests.support.services.voice_agent import VoiceAgent
from tests.support.speech import voice

DELAY_S = 0.45


@pytest.fixture(autouse=True)
def _quick(monkeypatch):
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)
    monkeypatch.setattr("socialcue.agents.deployed._LEAD_IN_S", 0.1)
    monkeypatch.delenv("TWILIO_AUTH_TOKEN", raising=False)


@pytest.fixture
def agent():
    with VoiceAgent() as server:
        yield server


@contextmanager
def webhook(twiml):
    """Gives its URL, and the paths that are posted to."""
    posts = []

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            self.send_error(404)

        def do_POST(self):
            posts.append(self.path)
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response(200)
            self.send_header("Content-Length", len(twiml))
            self.end_headers()
            self.wfile.write(twiml.encode())

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", posts
        server.shutdown()


def first(run):
    return next(run.outcomes())


def assert_gap(run, gap_s):
    outcome = first(run)
    assert (outcome.status, outcome.cut_off) == ("answered", False), outcome
    assert gap_s - 0.03 <= outcome.gap_s <= gap_s + DELAY_S


def test_each_kind_of_agent_gets_the_result_that_a_caller_would_give_it(agent):
    runs = call_each(
        [turn(0), turn(1, False)],
        {
            "prompt": agent.spec("pipecat"),
            "rude": agent.spec("twilio", wait=0.06),
            "slow": agent.spec("pcm", wait=1.5),
            "padded": agent.spec("twilio", padding=1),
            "hissing": agent.spec("pipecat", padding=1, hiss=0.02),
            "mute": agent.spec("pcm", reply=0),
            "greeting": agent.spec("twilio", greeting=1.2),
            "leaving": agent.spec("pcm", fault="goodbye"),
        },
    )
    for name, gap_s in {"prompt": 0.5, "slow": 1.5, "padded": 1.5, "hissing": 1.5, "greeting": 0.5}.items():
        assert_gap(runs[name], gap_s)
        assert (values(runs[name])["when.cut_off"], values(runs[name])["when.false_entry"]) == (0, 0)
    assert_gap(runs["leaving"], 0.5)
    assert (first(runs["rude"]).gap_s, values(runs["rude"])["when.cut_off"]) == (None, 100)
    mute = values(runs["mute"])
    assert [mute[f"when.{name}"] for name in ("cut_off", "gap_p50_s", "false_entry", "no_response")] == [
        *[None] * 3,
        100,
    ]
    greeted = first(runs["greeting"])
    assert greeted.played.turn[0] >= greeted.timeline.agent[0][1] + 0.3 - 0.03 > 1.2
    assert len(agent.calls) == 2 * len(runs), "A silent call each, and the turn once for both its items."


def test_both_sides_are_recorded_and_the_recorded_agent_is_never_heard(agent):
    runs = call_each([turn(0)], {route: agent.spec(route) for route in ("twilio", "pipecat", "pcm")})
    for route, run in runs.items():
        caller, heard, rate = recording(run, outcome := first(run))
        sent = [each for each in agent.calls if route in each.path][-1].samples
        assert abs(sent - caller).max() < 0.02
        assert strength(sent, CALLER_HERTZ, rate) > 0.03 > 100 * strength(sent, RECORDED_AGENT_HERTZ, rate)
        entry = round((outcome.played.turn[1] + outcome.gap_s) * rate)
        assert abs(heard[: entry - rate // 50]).max() < 0.01
        assert heard[entry : entry + rate // 2].std() == pytest.approx(voice(0.5).std(), rel=0.1)
        assert run.results.conditions["timing"] == "live"


def test_marks_are_echoed_when_played_or_cleared_and_a_clear_drops_the_queue(agent):
    runs = call_each(
        [turn(0)],
        {
            "played": agent.spec("twilio", reply=0.5),
            "cleared": agent.spec("twilio", wait=0.02, reply=20, yields=True),
        },
    )

    def marks_s(script):
        calls = (each for each in agent.calls if script in each.path)
        return [at_s for each in calls for at_s, event in each.events if event["event"] == "mark"]

    played, cleared = (first(run).timeline for run in runs.values())
    assert marks_s("reply=0.5") == [pytest.approx(played.agent[0][1], abs=DELAY_S)]
    assert marks_s("reply=0.5")[0] >= played.agent[0][1] - DELAY_S > played.agent[0][0]
    assert marks_s("yields")[0] <= cleared.cleared_s[0] + DELAY_S
    _, heard, rate = recording(runs["cleared"], first(runs["cleared"]))
    dropped = round(cleared.cleared_s[0] * rate)
    assert not heard[dropped + 16 : dropped + 160].any()
    assert all(each.events[-1][1]["event"] == "stop" for each in agent.calls)


def test_each_fault_fails_its_trial_with_the_cause_and_none_is_good_manners(agent, monkeypatch):
    monkeypatch.setattr("socialcue.runs.scheduler.client.ATTEMPTS", 2)
    faults = {
        "Is the agent running": f"pcm:bot@ws://127.0.0.1:{free_port()}/",
        "Try the pipecat: route": agent.spec("pcm", speaks="pipecat", greeting=1),
        "hung up in the caller's turn. It closed with code 1000: Bye": agent.spec(fault="hang_up"),
        "connection was lost": agent.spec(fault="drop"),
        "greeting lasted over 1 s": agent.spec(greeting=60),
        "no text in media.payload": agent.spec("twilio", fault="malformed"),
        "over 120 s of sound": agent.spec(fault="flood"),
        "a message of over 8 MB": agent.spec(fault="huge"),
        "flooded the call with marks": agent.spec("twilio", fault="marks"),
    }
    monkeypatch.setattr("socialcue.agents.playout._MOST_MARKS", 50)
    models = {f"run{number}": spec for number, spec in enumerate(faults.values())}
    runs = call_each([turn(0), turn(1, False)], models, rules={"longest_greeting_s": 1, "greeting_wait_s": 1})
    for cause, run in zip(faults, runs.values(), strict=True):
        assert run.results.counts.failed == 2, cause
        assert cause in first(run).replies[0].error
        for name in ("cut_off", "gap_p50_s", "false_entry", "no_response"):
            assert values(run)[f"when.{name}"] is None


@pytest.mark.slow
def test_one_cause_of_failure_is_told_once(agent):
    write_call()
    suite = write_items([turn(n, speech_end_s=2 + n / 100) for n in range(3)])
    model = agent.spec(fault="hang_up")
    printed = socialcue("run", suite, "--model", model, "--out", "run", "--turn-rule", "greeting_wait_s=0.1")
    assert (printed.status, printed.err.count("failed: The agent hung up")) == (3, 1)


@pytest.mark.slow
def test_a_failed_run_and_a_finished_one_both_meet_the_agent_as_it_is_now(agent):
    agent.overrides = {"fault": "hang_up"}
    assert not call([turn(0)], agent.spec()).results.complete
    agent.overrides = {}
    assert_gap(call([turn(0)], agent.spec()), 0.5)
    agent.overrides = {"wait": 1}
    assert_gap(call([turn(0)], agent.spec()), 1)


@pytest.mark.parametrize(
    ("route", "script", "execution", "count", "most"),
    [("pcm", {}, {}, 6, 4), ("pcm", {}, {"concurrency": 6}, 6, 6), ("pipecat", {"lines": 1}, {}, 3, 1)],
)
def test_it_starts_with_four_calls_at_once_and_a_bot_with_one_line_gets_one(
    agent, route, script, execution, count, most
):
    items = [turn(n, False, speech_end_s=1.3 + n / 100, at_s=1.1) for n in range(count)]
    run = call(
        items, agent.spec(route, **script), execution=execution, rules={"greeting_wait_s": 1 + most / 10}
    )
    assert (run.results.complete, agent.most_at_once) == (True, most)


def test_a_query_is_sent_whole_and_tells_models_apart_and_its_secrets_are_never_kept(agent, monkeypatch):
    monkeypatch.setenv("BOT_KEY", "planted-key")
    write_call()
    suite = write_items([turn(0, False)])
    models = [agent.spec(token=f"planted-token-{n}", wait=0.5) for n in (1, 2)]
    printed = socialcue(
        *("run", suite, "--model", models[0], "--model", models[1], "--out", "runs", "--no-recordings"),
        *("--turn-rule", "greeting_wait_s=0.1", "--key-env", "BOT_KEY", "--header", "X-Team: planted-header"),
    )
    assert printed.status == 0, printed.err
    assert {each.path for each in agent.calls} == {f"/pcm?token=planted-token-{n}&wait=0.5" for n in (1, 2)}
    assert agent.calls[0].headers["authorization"] == "Bearer planted-key"
    results = [json.loads(path.read_text()) for path in Path("runs").glob("*/results.json")]
    assert len({each["model"] for each in results}) == 2
    assert all("wait=0.5" in each["model"] and "greeting_wait_s=0.1" in each["signature"] for each in results)
    kept = b"".join(path.read_bytes() for path in Path("runs").rglob("*") if path.is_file())
    assert b"planted" not in kept + (printed.out + printed.err).encode()
    assert not list(Path("runs").rglob("*.wav"))


def test_a_webhook_is_posted_to_for_each_call_and_names_its_stream(agent, monkeypatch):
    monkeypatch.setenv("TWILIO_AUTH_TOKEN", "token")
    stream = agent.spec("twilio").partition("@")[2]
    verb = f'<Connect><Stream url="{stream}"><Parameter name="a" value="b"/></Stream></Connect>'
    with webhook(f"<Response>{verb}</Response>") as (url, posts):
        assert call([turn(0, False)], f"twilio:bot@{url}/voice/?team=x", params={"c": 1}).results.complete
    assert posts == ["/voice/?team=x"] * 2
    assert agent.calls[1].events[1][1]["start"]["customParameters"] == {"a": "b", "c": "1"}
    assert "x-twilio-signature" in agent.calls[1].headers


def test_a_url_that_is_no_socket_stops_the_run_without_naming_its_path():
    with webhook("") as (url, _), pytest.raises(ServiceError, match="HTTP 404") as raised:
        call([turn(0)], f"pcm:bot@{url.replace('http', 'ws')}/planted")
    assert "planted" not in str(raised.value)


@pytest.mark.parametrize("model", ["pcm:bot", "pipecat:bot@http://127.0.0.1:9/", "twilio:@ws://127.0.0.1:9/"])
def test_a_model_that_cannot_be_called_is_refused_with_an_example(model):
    with pytest.raises(InputError, match=r"as in \w+:bot@ws://"):
        call([turn(0)], model)


@pytest.mark.parametrize(("route", "is_lost"), [("pcm", True), ("pipecat", True), ("twilio", False)])
def test_a_parameter_that_cannot_reach_the_agent_is_warned_of_before_any_call(route, is_lost):
    write_call()
    model = f"{route}:bot@ws://127.0.0.1:9/"
    command = ["run", write_items([turn(0)]), "--model", model, "--out", "runs", "--dry-run"]
    printed = socialcue(*command, "--vary", "wait=0.3,0.6", "--param", "rate=8000")
    assert (printed.status, "?wait={wait}" in printed.err, "gets rate" in printed.err) == (0, is_lost, False)


def test_a_system_prompt_that_cannot_reach_the_agent_is_warned_of():
    write_call()
    Path("system.txt").write_text("Be brief.")
    command = ["run", write_items([turn(0)]), "--model", "twilio:bot@ws://127.0.0.1:9/", "--out", "run"]
    assert "never gets --system" in socialcue(*command, "--dry-run", "--system", "system.txt").err
    assert "--system" not in socialcue(*command, "--dry-run").err


@pytest.mark.slow
def test_only_the_reply_to_a_calls_first_turn_is_heard_out_transcribed_and_judged(agent, monkeypatch):
    loaded = []
    monkeypatch.setattr("socialcue.nets.speech.load_whisper", loaded.append)
    monkeypatch.setattr(
        "socialcue.calls.dialler.heard_text", lambda samples: f"{len(samples) / 16_000:.0f} s"
    )
    items = [turn(1, at_s=2.4, reference="Later."), turn(0, reference="First.")]
    call(items, agent.spec("twilio", reply=1.6), "unjudged")
    assert not loaded
    with ChatService("vllm", lambda call: "75") as judge:
        run = call(items, agent.spec("twilio", reply=1.6), judges=[judge.spec()])
    assert [(each.entry_utterance, each.entry_score) for each in run.outcomes()] == [
        (None, None),
        ("2 s", 75),
    ]
    assert "first turn" in run.results.notes["how"][0]


@pytest.mark.parametrize(
    ("model", "route"),
    [
        ("ws://127.0.0.1:9/", "twilio"),
        ("pipecat:ws://127.0.0.1:9/", "pipecat"),
        ("pcm:bot@127.0.0.1:9/", "pcm"),
    ],
)
def test_a_mistyped_agent_gets_an_example_on_an_agents_route(model, route):
    with pytest.raises(InputError, match=f"as in {route}:bot@ws://"):
        call([turn(0)], model)


def test_the_report_shows_no_prompt_since_none_was_sent(agent):
    (row,) = Page([call([turn(0)], agent.spec("twilio", reply=0))]).failures
    assert not row.get("prompt")


def test_a_dry_run_counts_the_calls_and_prices_no_tokens():
    write_call()
    model = "twilio:bot@ws://127.0.0.1:9/"
    printed = socialcue("run", write_items([turn(0)]), "--model", model, "--out", "run", "--dry-run").out
    assert [line.split()[0] for line in printed.splitlines()[3:]] == ["host", "receives", "requests", "data"]
