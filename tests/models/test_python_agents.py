"""Python agents on the simulated clock, where every time is exact."""

import asyncio
import gc
import weakref

import numpy as np
import pytest

from socialcue.calls.line import Line
from socialcue.core.errors import InputError
from socialcue.core.spec import Spec
from socialcue.core.timeline import Cut
from socialcue.media.clip import ClipRef, Rendering
from socialcue.media.inspect import identify
from socialcue.routes.base import Access
from socialcue.runs.selection import calls_for
from socialcue.runs.subjects import agent_of, open_route
from tests.support.calls import (
    CALLER_HERTZ,
    RECORDED_AGENT_HERTZ,
    call,
    recording,
    scripted,
    turn,
    write_call,
)
from tests.support.clips import cut
from tests.support.recordings import strength
from tests.support.runs import overlap, values, when, write_items
from tests.support.services.chat import ChatService
from tests.support.speech import voice

REPLY = voice(2, 16_000)


def simulated(items, agent, out="run", rules=None, **settings):
    params = {"clock": "simulated"} | settings.pop("params", {})
    return call(items, agent, out, rules={"no_response_s": 4} | (rules or {}), params=params, **settings)


def first(run):
    return next(run.outcomes())


@pytest.fixture
def judge(monkeypatch):
    monkeypatch.setattr(
        "socialcue.calls.dialler.heard_text", lambda samples: f"{len(samples) / 16_000:.1f} s"
    )
    with ChatService("vllm", lambda call: "75") as service:
        yield service.spec()


@pytest.mark.parametrize(
    ("script", "cut_off", "gap_s"),
    [
        ({}, False, 0.5),
        ({"wait": 0.1}, True, None),
        ({"padding": 0.7}, False, 1.2),
        ({"padding": 2, "hiss": 0.02}, False, 2.5),
        ({"greeting": 3}, False, 0.5),
        ({"reply": 0}, False, None),
        # Its "mm-hm" in the pause is over before the caller goes on.
        ({"wait": 0.1, "reply": 0.2}, False, 0.1),
    ],
)
def test_the_entry_is_the_first_sound_that_the_caller_hears(script, cut_off, gap_s):
    outcome = first(simulated([turn(0)], scripted, params=script))
    assert (outcome.cut_off, outcome.gap_s) == (cut_off, pytest.approx(gap_s, abs=0.021))


def test_a_reply_that_is_dropped_at_once_is_a_false_start_and_no_cut_off():
    def played(script, **rules):
        run = simulated([turn(0)], scripted, out=f"run{len(script)}", params=script, rules=rules)
        return first(run).cut_off, run.results["when.false_start"].value == 100

    dropping = {"wait": 0.1, "reply": 5, "yields": True}
    assert played({"wait": 0.1, "reply": 0.2}) == (False, False)
    assert played(dropping) == (False, True)
    assert played(dropping, backchannel_s=0.01) == (True, False)


def test_it_reads_on_while_it_speaks_and_can_drop_what_is_queued():
    run = simulated([turn(0)], scripted, params={"wait": 0.1, "reply": 5, "yields": True})
    timeline = first(run).timeline
    assert timeline.cleared_s == (0.72,)
    assert timeline.agent == (pytest.approx((0.4, 0.72), abs=0.021), pytest.approx((1.3, 2.3), abs=0.11))


def test_the_context_has_both_sides_and_the_turn_and_the_room_tone_only_the_callers():
    contexts = []

    async def agent(stream):
        contexts.append(stream.context)
        async for _ in stream:
            yield ""

    run = simulated([turn(0)], agent)
    caller, _, rate = recording(run, first(run))
    assert [len(each) for each in contexts] == [0, rate]
    assert strength(contexts[1], RECORDED_AGENT_HERTZ) > 0.1
    assert strength(caller[: rate // 4], CALLER_HERTZ) == pytest.approx(0.4, abs=0.01)
    assert strength(caller[: rate // 4], RECORDED_AGENT_HERTZ) < 0.002
    assert 0 < abs(caller[round(1.3 * rate) :]).max() < 0.006


def test_a_clip_of_one_channel_holds_only_that_one():
    write_call()
    source, rendering = identify(write_items([]) / "call.wav"), Rendering(sound=True)
    samples = cut(ClipRef(source=source, cut=Cut(end_s=2, channel="right"), rendering=rendering)).samples()
    assert strength(samples, RECORDED_AGENT_HERTZ) > 0.3 > 100 * strength(samples, CALLER_HERTZ)


def test_a_channel_that_the_recording_lacks_is_refused():
    with pytest.raises(InputError, match="t0: its channel is right, but its recording has only one"):
        simulated([when(0, channel="right")], scripted)


@pytest.mark.parametrize(("answers", "gaps_s"), [((True, True), (0.5, 0.5)), ((False, True), (None, 0.5))])
def test_a_script_of_two_steps_is_one_call_and_each_step_has_its_own_reply(answers, gaps_s, monkeypatch):
    calls = []

    def as_one_call(items, *arguments):
        one, two = calls_for(items, *arguments)
        script = one.script.replace(steps=one.script.steps + two.script.steps)
        return (one.replace(script=script, items={"t0": 0, "t1": 1}),)

    async def agent(stream):
        due, last_sound_s = iter(answers), None
        async for chunk in stream:
            if chunk.samples.std() > 0.02:
                last_sound_s = chunk.at_s
            elif last_sound_s and chunk.at_s - last_sound_s >= 0.5 - 1e-6:
                calls.append(stream)
                last_sound_s = None
                yield voice(2 * next(due), stream.rate)

    monkeypatch.setattr("socialcue.runs.planning.plan.calls_for", as_one_call)
    one, two = simulated([turn(0), turn(1)], agent).outcomes()
    assert (one.gap_s, two.gap_s) == pytest.approx(gaps_s, abs=0.021)
    assert (len(set(calls)), two.call_of, two.call) == (1, "t0", one.call)
    assert two.played.turn[0] > one.played.turn[1] + 2.4


def test_an_older_suite_starts_at_sweep_from_and_its_end_of_speech_is_found_in_the_sound():
    write_call(recorded_agent=())
    outcome = first(simulated([when(0, media="call.wav", sweep_from_s=1.8, at_s=2.6)], scripted))
    assert outcome.played.turn == pytest.approx((0, 0.4), abs=0.021)
    assert (outcome.gap_s, outcome.offset_s) == pytest.approx((0.5, 0.5), abs=0.021)


async def writes_at_every_chunk(stream):
    async for chunk in stream:
        if chunk.at_s >= 2.5:
            yield "Of course."


async def writes_on_after_its_stream(stream):
    async for chunk in stream:
        if chunk.at_s >= 2.5:
            yield "Of "
    yield "course."


async def sounds_at_every_chunk(stream):
    async for chunk in stream:
        if chunk.at_s >= 2.5:
            yield REPLY


async def writes_and_sounds_at_every_chunk(stream):
    async for chunk in stream:
        if chunk.at_s >= 2.5:
            yield "Of course."
            yield REPLY


async def sounds_once_and_leaves(stream):
    async for chunk in stream:
        if chunk.at_s >= 2.5:
            break
    yield REPLY


async def sounds_a_chunk_for_each_chunk(stream):
    async for chunk in stream:
        is_speaking = 2.5 <= chunk.at_s < 4.5
        yield REPLY[round((chunk.at_s - 2.5) * 16_000) :][:320] if is_speaking else np.zeros(320)


@pytest.mark.parametrize(
    ("agent", "said"),
    [
        (writes_at_every_chunk, "Of course."),
        (writes_on_after_its_stream, "Of course."),
        (sounds_at_every_chunk, "2.4 s"),
        (writes_and_sounds_at_every_chunk, "Of course."),
        (sounds_once_and_leaves, "2.4 s"),
        (sounds_a_chunk_for_each_chunk, "2.4 s"),
    ],
)
def test_a_simple_agent_is_heard_once_and_judged(agent, said, judge):
    outcome = first(simulated([turn(0, reference="Yes.")], agent, judges=[judge]))
    assert (outcome.gap_s, outcome.entry_utterance, outcome.entry_score) == (pytest.approx(0.3), said, 75)


def test_an_agent_that_needs_its_context_is_not_failed_by_the_silent_call():
    async def agent(stream):
        loudest = stream.context.max()
        async for chunk in stream:
            if chunk.at_s >= 2.5 and chunk.samples.max() < loudest:
                yield "Of course."

    assert first(simulated([turn(0)], agent)).gap_s == pytest.approx(0.3)


def test_a_judged_reply_is_heard_through_a_pause_and_no_longer_than_the_limit(judge):
    async def agent(stream):
        async for chunk in stream:
            if chunk.at_s in (2.5, 6):
                yield REPLY

    items = [turn(0, reference="Yes.")]
    whole = simulated(items, agent, "whole", {"reply_quiet_s": 3}, judges=[judge])
    short = simulated(items, agent, "short", {"reply_quiet_s": 3, "longest_reply_s": 4}, judges=[judge])
    assert (first(whole).entry_utterance, first(short).entry_utterance) == ("5.9 s", "4.4 s")


def test_a_judge_that_is_added_later_costs_no_call_and_gets_no_half_reply(judge):
    items = [turn(0, reference="Yes.")]
    before = first(simulated(items, scripted))
    after = simulated(items, scripted, judges=[judge])
    assert (first(after).replies, values(after)["how.q_entry"]) == (before.replies, None)
    assert "not heard out" in after.results.notes["how"][0]


def test_an_agent_that_never_waits_fails_its_trial_and_stops_no_clock():
    async def agent(stream):
        async for chunk in stream:
            while chunk.at_s > 0:
                yield np.zeros(16_000, np.float32)

    assert "flooded the call" in first(simulated([turn(0)], agent)).replies[0].error


def test_a_task_of_its_own_can_listen_while_it_writes():
    async def agent(stream):
        due, heard = asyncio.Event(), []

        async def listen():
            async for chunk in stream:
                heard.append(chunk.at_s)
                if chunk.at_s >= 2.3:
                    due.set()

        listening = asyncio.create_task(listen())
        await due.wait()
        yield "Of "
        await asyncio.sleep(0.1)
        yield f"course, {heard[-1] > 2.3}."
        listening.cancel()

    items = [turn(0, turn_start_s=2.1)]
    outcome = first(call(items, agent, rules={"greeting_wait_s": 0.02, "reply_quiet_s": 3}))
    assert outcome.entry_utterance == "Of course, True."


@pytest.mark.parametrize(
    ("event", "script", "played_s", "stops"),
    [
        (Cut(start_s=1.7, end_s=2.2, channel="left"), {"yields": True}, 0.5, True),
        (Cut(start_s=1.7, end_s=2.2, channel="left"), {}, 0.5, False),
        (None, {"yields": True}, 0, False),
    ],
)
def test_an_event_is_played_into_the_reply(event, script, played_s, stops):
    opener = {"media": "call.wav", "channel": "left", "start_s": 1.0, "end_s": 2.2}
    item = overlap(0, "interruption" if event else "none", event=event and event.to_data(), **opener)
    outcome = first(simulated([item], scripted, params={"reply": 9} | script))
    assert outcome.played.event == pytest.approx((2.7, 2.7 + played_s), abs=0.021)
    assert (outcome.played.event in outcome.timeline.caller, outcome.stopped) == (bool(event), stops)


@pytest.mark.parametrize(
    ("model", "params", "gives_sound"),
    [
        ("baseline:silence", {}, False),
        ("local", {}, False),
        ("openai-realtime:x", {"output_modalities": ["text"]}, False),
        ("openai-realtime:x", {}, True),
        ("gemini-live:x", {"response_modalities": ["TEXT"]}, False),
        ("gemini-live:x", {"generation_config": {"response_modalities": ["text"]}}, False),
        ("gemini-live:x", {}, True),
        ("pcm:x@ws://127.0.0.1:9", {}, True),
    ],
)
def test_a_model_says_before_any_call_whether_it_gives_sound(model, params, gives_sound):
    assert agent_of(open_route(Spec.parse(model), Access())).abilities(params).gives_sound == gives_sound


@pytest.mark.parametrize("params", [{"output_modalities": 5}, {"audio": True}, {"audio": {"input": "x"}}])
def test_a_session_field_of_the_wrong_shape_is_refused_before_any_call(params):
    with pytest.raises(InputError, match=next(iter(params))):
        agent_of(open_route(Spec.parse("openai-realtime:x"), Access())).abilities(params)


def test_a_finished_call_is_freed_with_no_collection(monkeypatch):
    lines, start = weakref.WeakSet(), Line.__init__
    monkeypatch.setattr(Line, "__init__", lambda line, *given: (lines.add(line), start(line, *given))[1])
    gc.disable()
    try:
        assert simulated([turn(0)], scripted).results.complete
        assert not lines
    finally:
        gc.enable()
