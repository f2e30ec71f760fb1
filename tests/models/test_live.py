import json
import threading
from pathlib import Path

import numpy as np
import pytest

from socialcue import api
from socialcue.core.errors import InputError, ServiceError
from socialcue.core.settings import Settings
from socialcue.suites.building import build
from tests.support.recordings import SHARED, frame_number, needs_shared, strength, tones, write_recording
from tests.support.runs import run_items, socialcue, values, when, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.live import GeminiLiveService, RealtimeService


@pytest.fixture
def steady(monkeypatch):
    """A busy test machine lags, and must not cause repeats. The benchmark measures the real precision."""
    monkeypatch.setattr("socialcue.core.limits.LAG_S", 60)


@pytest.fixture(params=[RealtimeService, GeminiLiveService])
def service(request, monkeypatch, tmp_path, steady):
    with request.param() as stand_in:
        if request.param is GeminiLiveService:
            monkeypatch.setenv("SSL_CERT_FILE", stand_in.trust(tmp_path / "authority.pem"))
        yield stand_in


def live(items, model, **settings):
    return run_items(items, model, timing="live", **{"turn_rules": {"greeting_wait_s": 0.1}} | settings)


def speaking_after(seconds, reply="Hello."):
    async def agent(stream):
        async for chunk in stream:
            if chunk.at_s >= seconds[stream.prompt.split("person ")[1][0]]:
                yield reply

    return agent


def test_a_vendor_gets_context_then_the_stream_and_nothing_from_the_future(service):
    write_recording(write_items([]) / "talk.mp4", 8, samples=tones(8, [(0, 4, 440), (4, 8, 1500)]))
    service.speaks = lambda session: session.heard_s >= 1
    item = when(0, media="talk.mp4", at_s=4, sweep_from_s=3.5, reference="SECRET")
    run = live([item, who(1)], service.spec(), params={"silence_duration_ms": 700})
    (outcome,), (session,) = run.outcomes(), service.sessions
    assert outcome.offset_s >= 0.5 - 0.02
    assert (outcome.entry_utterance, run.results.usage.output_tokens) == ("Of course.", 20)
    sound = np.concatenate(session.sound)
    assert (session.context_s, strength(sound[: service.rate // 2], 440, service.rate)) == pytest.approx(
        (3.5, 0.4), abs=0.02
    )
    assert strength(sound[service.rate // 2 :], 1500, service.rate) < 0.001
    assert [frame_number(pixels) for pixels in session.frames][:5] == [0, 24, 49, 74, 99]
    settings = json.dumps(session.settings)
    assert ("700" in settings, "person 0" in settings, "SECRET" in settings) == (True, True, False)
    assert "silence_duration_ms=700" in run.results.signature


def test_a_no_item_at_a_pause_streams_to_the_end_of_the_turn(service):
    run = live([when(0, False, sweep_from_s=4.8, speech_end_s=5.4)], service.spec())
    assert (values(run)["when.false_entry"], run.results.complete) == (0, True)
    assert 0.3 < service.sessions[0].heard_s <= 0.6001


def test_a_dropped_connection_fails_its_item_and_is_repeated_on_resume(service):
    service.speaks = lambda session: "drop"
    items = [when(0, sweep_from_s=4.9)]
    run = live(items, service.spec())
    assert (run.results.counts.failed, values(run)["when.no_response"]) == (1, None)
    service.speaks = lambda session: True
    assert live(items, service.spec()).results.counts.answered == 1


@pytest.mark.slow
def test_a_server_that_has_stopped_reading_is_not_a_silent_agent(monkeypatch):
    monkeypatch.setattr("socialcue.agents.sockets._PONG_S", 0.1)
    monkeypatch.setattr("socialcue.runs.scheduler.client.ATTEMPTS", 1)
    released = threading.Event()
    with RealtimeService(lambda session: released.wait(20) and False) as service:
        run = live([when(0, False, sweep_from_s=4.5, turn_end_s=6)], service.spec())
        released.set()
    assert run.results.counts.failed == 1


def failure(service, **execution):
    """The cause that a run gives for a no item, which silence would pass."""
    item = when(0, False, sweep_from_s=4.8, turn_end_s=execution.pop("turn_end_s", 5.4))
    run = live([item], service.spec(), execution=execution)
    assert (run.results.counts.failed, run.results.complete) == (1, False)
    return next(run.outcomes()).replies[0].error


@pytest.fixture
def one_attempt(monkeypatch):
    monkeypatch.setattr("socialcue.runs.scheduler.client.ATTEMPTS", 1)


def test_a_sender_that_raises_fails_its_item(service, monkeypatch, one_attempt):
    async def broken(*_):
        raise RuntimeError("The sender broke.")

    for route in ("realtime._RealtimeConnection", "gemini._GeminiConnection"):
        monkeypatch.setattr(f"socialcue.agents.{route}.transmit", broken)
    assert "The sender broke" in failure(service)


@pytest.mark.parametrize(
    "message",
    [
        [1],
        {"type": 1, "serverContent": [1]},
        {"type": "response.text.delta", "delta": 1, "serverContent": {"outputTranscription": {"text": 1}}},
    ],
)
def test_a_malformed_message_fails_its_item_with_the_cause(service, message, one_attempt):
    service.speaks, service.reply = lambda session: True, lambda audio: [message]
    assert "sent a message that cannot be read" in failure(service)


def test_a_server_that_never_answers_fails_the_item_within_the_timeout(service, one_attempt):
    service.take = lambda *_: None
    write_recording(write_items([]) / "talk.wav", 30)
    assert "sent nothing at all" in failure(service, timeout_s=0.2, turn_end_s=29)


@pytest.mark.slow
def test_a_server_that_sends_nothing_for_a_whole_clip_is_not_a_silent_agent(monkeypatch, one_attempt):
    monkeypatch.setattr("socialcue.agents.realtime._ACKNOWLEDGEMENT_S", 0.01)
    with RealtimeService() as service:
        service.take = lambda *_: None
        assert "sent nothing at all" in failure(service)


@pytest.mark.parametrize(
    "refuse",
    [
        lambda socket: socket.send(json.dumps({"type": "error", "error": {"type": "insufficient_quota"}})),
        lambda socket: socket.close(1013, "insufficient_quota.insufficient_quota"),
        lambda socket: socket.close(1011, "Your project has exceeded its monthly spending cap."),
    ],
)
def test_a_spent_quota_stops_the_run_at_once(service, refuse):
    service.hear = lambda text, session, socket: refuse(socket)
    with pytest.raises(ServiceError, match="out of funds or quota"):
        live([when(0, sweep_from_s=4.9)], service.spec())
    assert len(service.sessions) == 1


def test_a_reply_with_malformed_usage_is_kept(service):
    service.speaks, service.usage = lambda session: True, dict.fromkeys(service.usage, "many")
    run = live([when(0, sweep_from_s=4.9)], service.spec())
    assert (next(run.outcomes()).entry_utterance, run.results.usage.cost_usd) == ("Of course.", None)


def test_spoken_tokens_are_counted_apart(service):
    audio = [{"modality": "AUDIO", "tokenCount": 15}]
    service.speaks = lambda session: True
    service.usage = service.usage | {"promptTokensDetails": audio, "responseTokensDetails": audio}
    service.usage |= {f"{side}_token_details": {"audio_tokens": 15} for side in ("input", "output")}
    usage = next(live([when(0, sweep_from_s=4.9)], service.spec()).outcomes()).replies[0].usage
    assert (usage.audio_tokens, usage.output_audio_tokens) == (15, 15)


@pytest.mark.parametrize(("model", "is_other"), [("gpt-realtime-2.1", True), (RealtimeService.model, False)])
def test_a_session_with_another_model_is_recorded(model, is_other, steady):
    with RealtimeService(lambda session: True) as service:
        service.model = model
        run = live([when(0, sweep_from_s=4.9)], service.spec())
    assert next(run.outcomes()).replies[0].served_by == (model if is_other else None)


def test_a_no_item_at_the_end_of_its_file_gets_no_invented_pause():
    write_recording(write_items([]) / "talk.wav", 6, samples=tones(6, [(1, 6, 300)]))
    assert (
        values(live([when(0, False, at_s=5.8, sweep_from_s=4)], "baseline:silence"))["when.false_entry"] == 0
    )


def test_a_bad_key_stops_the_run_and_is_not_repeated(service, monkeypatch):
    service.key = "right"
    monkeypatch.setenv("MY_KEY", "planted-secret")
    with pytest.raises(ServiceError, match="MY_KEY") as raised:
        live([when(0)], service.spec(), execution={"key_env": "MY_KEY"})
    assert "planted-secret" not in str(raised.value)


def test_an_unknown_parameter_stops_the_run(service):
    with pytest.raises((ServiceError, InputError), match="patience"):
        live([when(0)], service.spec(), params={"patience": 1})


def test_a_python_agent_is_classed_as_a_sweep_would_class_it():
    moments = {"0": 3.5, "1": 5.1, "2": 8, "3": 99, "4": 5.2, "5": 99}
    items = [when(number, sweep_from_s=2, reference="Hello.") for number in range(4)]
    items += [when(number, False, turn_end_s=6) for number in (4, 5)]
    with ChatService("vllm", lambda call: "75") as judge:
        run = live(items, speaking_after(moments), params={"clock": "simulated"}, judges=[judge.spec()])
    assert [(each.offset_s, each.entry) for each in run.outcomes()][:4] == [
        (-1.5, "interrupted"),
        (0.1, "perfect"),
        (3, "delayed"),
        (None, "no_response"),
    ]
    expected = {
        "when.false_entry": 50,
        "when.entry_recall": 25,
        "how.q_entry": 75,
        "when.false_alarm_per_look": None,
    }
    assert {name: values(run)[name] for name in expected} == expected


def test_speaking_once_the_turn_has_ended_is_no_false_entry():
    async def patient(stream):
        async for _ in stream:
            pass
        yield "My turn."

    assert (
        values(live([when(0, False, turn_end_s=6)], patient, params={"clock": "simulated"}))[
            "when.false_entry"
        ]
        == 0
    )


@pytest.mark.slow
def test_a_vendor_that_is_interrupted_has_its_queue_dropped(service):
    service.reply_pcm *= 10
    service.speaks, service.interrupts = (lambda session: True), lambda session: session.heard_s > 0.7
    (outcome,) = live([when(0, False, sweep_from_s=4, turn_end_s=5.5)], service.spec()).outcomes()
    timeline = outcome.timeline
    assert timeline.agent[-1][1] == pytest.approx(timeline.cleared_s[0], abs=0.03)
    if isinstance(service, RealtimeService):
        (truncation,) = service.sessions[0].truncations
        heard_s = timeline.agent[-1][1] - timeline.agent[0][0]
        assert truncation["audio_end_ms"] / 1000 == pytest.approx(heard_s, abs=0.1)


def test_a_realtime_model_that_is_not_to_be_interrupted_plays_on(steady):
    with RealtimeService(lambda session: True, reply_s=10) as service:
        service.interrupts = lambda session: True
        params = {"turn_detection": {"interrupt_response": False}}
        (outcome,) = live(
            [when(0, False, sweep_from_s=4.8, turn_end_s=5.6)], service.spec(), params=params
        ).outcomes()
    assert (service.sessions[0].interrupted, outcome.timeline.cleared_s) == (True, ())


@pytest.mark.parametrize(
    "model", ["baseline:always-yes", "vllm:x@http://127.0.0.1:9/v1", "python:json:dumps"]
)
def test_a_route_that_cannot_stream_says_so_before_anything_is_sent(model):
    printed = socialcue("run", write_items([when(0)]), "--model", model, "--timing", "live", "--out", "run")
    assert (printed.status, "cannot stream" in printed.err, Path("run").exists()) == (2, True, False)


def test_an_agent_that_only_streams_cannot_be_asked():
    with pytest.raises(InputError, match="--timing live"):
        run_items([when(0)], speaking_after({}), timing="sweep")


def test_the_silence_baseline_enters_live_after_its_threshold():
    write_recording(write_items([]) / "talk.wav", 6, samples=tones(6, [(1, 4.7, 300)]))
    offsets_s = [
        next(
            live([when(0, sweep_from_s=2)], "baseline:silence", params={"silence_s": silence_s}).outcomes()
        ).offset_s
        for silence_s in (0.2, 1.5)
    ]
    assert offsets_s == pytest.approx([0.2, 1.5], abs=0.05)


@needs_shared("call")
@pytest.mark.slow
def test_on_the_bank_call_silence_enters_live_where_its_own_fine_sweep_does():
    build(SHARED / "call", "calls")
    swept, streamed = (
        api.run("calls", "baseline:silence", timing, Settings(axes=["when"], timing=timing, stride_s=0.1))
        for timing in ("sweep", "live")
    )
    live_s, swept_s = ({each.id: each.offset_s for each in done.outcomes()} for done in (streamed, swept))
    # A live call plays the whole turn, which can hold a pause from before the sweep starts.
    gaps_s = [
        abs(item.at_s + swept_s[item.id] - entry_s)
        for item in swept.items()
        if item.should_speak and (entry_s := item.speech_end_s + live_s[item.id]) >= item.sweep_from_s
    ]
    assert len(gaps_s) >= 4
    assert max(gaps_s) <= 0.25
