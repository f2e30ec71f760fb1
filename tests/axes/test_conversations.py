"""Several turns in one call: what the caller waits for, what is measured, and how a call can break off."""

import json

import pytest

from socialcue import gate, observe, score
from socialcue.calls.measures import answer_start_s
from socialcue.calls.moments import moments
from socialcue.calls.phrases import holds
from socialcue.core.timeline import Timeline, TurnRules
from tests.support.calls import call, call_each, turn
from tests.support.conversing import (
    ASIDE,
    BABBLE,
    CLEAR,
    FINE,
    FLOOD,
    HANG_UP,
    acting,
    converse,
    silence,
    talk,
)
from tests.support.recordings import SHARED, needs_shared
from tests.support.services.chat import ChatService
from tests.support.services.live import GeminiLiveService, RealtimeService
from tests.support.services.voice_agent import VoiceAgent
from tests.support.speech import sentence, voice

BALANCE = {"reply_has": ["forty dollars"], "reply_lacks": ["happy to hear"]}


def about(value):
    return pytest.approx(value, abs=0.03)


@pytest.fixture
def deaf(monkeypatch):
    """Spares the tests whose words do not matter the work of transcribing."""
    monkeypatch.setattr("socialcue.calls.dialler.heard_text", lambda samples: "Some words.")


def test_the_caller_waits_for_each_reply_and_each_turn_has_its_own_scores():
    run = converse(talk({}, {}, ASIDE, {}), acting(FINE, (2, "One.", 0.6, "Two."), (), (0.8, "Bye.")))
    rows = list(run.outcomes())
    assert [each.gap_s for each in rows] == [about(0.5), about(2), None, about(0.8)]
    assert [each.played.said for each in rows] == ["Fine.", "One. Two.", "", "Bye."]
    assert (rows[2].false_entry, rows[1].dead_air_s) == (False, about(2))
    assert run.results.slices["turn"]["2"]["when.gap_p50_s"].value == about(2)
    starts_s, ends_s = zip(*(each.played.turn for each in rows), strict=True)
    assert 1 <= starts_s[2] - (ends_s[1] + 4.6) < 1.4
    assert starts_s[3] - ends_s[2] == about(2.5)


@pytest.mark.parametrize("sound", [voice(0.3), voice(3)])
def test_any_speech_after_a_turn_for_someone_else_is_a_false_entry(sound, deaf):
    _, aside, last = converse(talk({}, ASIDE, {}), acting(FINE, (2, sound), FINE)).outcomes()
    assert (aside.false_entry, last.cut_off, last.gap_s) == (True, False, about(0.5))


@pytest.mark.parametrize(
    ("act", "dead_air_s", "answer_s"),
    [
        ((0.5, "It is $40."), 0.5, 0.5),
        ((0.5, "One moment.", 12, "It is $40."), 12, 13.5),
        ((0.5, "One moment.", 2, "Still looking.", 5, "It is $40.", 0.6, "Anything else?"), 5, 9.5),
        ((0.5, "It is $40.", 6, "Hello?"), 0.5, 0.5),
        ((10, "It is $40."), 10, 10),
        ((0.5, *["Bear with me. "] * 6, "It is $40."), 0.5, 6.5),
    ],
)
def test_the_caller_listens_through_holding_lines_for_the_answer(act, dead_air_s, answer_s):
    asked, last = converse(talk(BALANCE, {}), acting(act, FINE, yields=True)).outcomes()
    assert (asked.unmet, asked.dead_air_s, asked.answer_s) == (False, about(dead_air_s), about(answer_s))
    assert last.played.turn[0] - asked.played.turn[1] < answer_s + 4.5


def test_words_that_come_ahead_of_their_sound_are_timed_by_the_sound():
    async def agent(stream):
        async for chunk in stream:
            if abs(chunk.at_s - 2.7) < 1e-6:
                for piece in ("One moment.", voice(1), silence(12), "It is $40.", voice(1)):
                    yield piece

    [asked] = converse([turn(0, **BALANCE)], agent).outcomes()
    assert (asked.gap_s, asked.dead_air_s, asked.answer_s) == (about(0.5), about(12), about(13.5))


def test_phrases_are_found_in_the_sound_of_an_agent_that_gives_no_text():
    act = (0.5, sentence("window"), 5, sentence("coffee"))
    items = talk({"reply_has": ["coffee"], "reply_lacks": ["window"]}, {})
    asked, last = converse(items, acting(act, FINE)).outcomes()
    assert (asked.unsaid, asked.wrongly_said) == ((), ("window",))
    assert asked.answer_s == pytest.approx(5.5, abs=0.1)
    assert last.played.turn[0] - asked.played.turn[1] < 9


def test_an_answer_that_never_comes_is_waited_for_and_no_longer():
    run = converse(talk(BALANCE, {}), acting((0.5, "Happy to hear it. One moment.")))
    asked, last = run.outcomes()
    assert (asked.unsaid, asked.wrongly_said, asked.answer_s) == (
        ("forty dollars",),
        ("happy to hear",),
        None,
    )
    assert (asked.dead_air_s, last.played.turn[0] - asked.played.turn[1]) == (about(18.5), about(20))
    assert (run.results["when.unmet"].value, run.results["when.answer_p50_s"].value) == (100, None)


def test_a_single_turn_that_is_not_heard_out_has_no_dead_air():
    [row] = converse([turn(0)], acting((0.5, "One moment.", 5, "Done."))).outcomes()
    assert (row.gap_s, row.dead_air_s, row.dropped) == (about(0.5), None, False)


@pytest.mark.parametrize("items", [[turn(0)], talk({}, {})])
def test_a_reply_that_is_broken_off_in_the_callers_silence_is_dropped(items, deaf):
    run = converse(items, acting(*[(0.5, voice(4), 0.4, CLEAR)] * 2))
    assert [run.results[f"when.{name}"].value for name in ("dropped", "cut_off", "on_time")] == [100, 0, 100]
    assert not gate(run, "when.on_time >= 90")


def test_a_long_reply_that_stops_for_the_next_turn_is_no_fault_of_that_turn(deaf):
    agent = acting((0.5, voice(9)), FINE, yields=True)
    first, last = converse(talk({}, {}), agent, rules={"longest_reply_s": 3}).outcomes()
    assert (first.played.ran_on, first.dropped) == (True, False)
    assert (last.cut_off, last.false_start, last.dropped, last.gap_s) == (False, False, False, about(0.5))


def test_endless_talk_on_the_last_turn_fails_a_gate(deaf):
    run = converse(talk({}, {}), acting(FINE, (0.5, BABBLE)), rules={"longest_reply_s": 3})
    assert (run.results.complete, run.results["when.ran_on"].value) == (True, 50)
    failed = [each.name for each in gate(run, profile="meeting-assistant").conditions if not each.passed]
    assert "when.ran_on <= 10 if known" in failed


def test_a_reply_that_ends_shortly_before_the_caller_stops_listening_has_not_run_on(deaf):
    rules = {"longest_reply_s": 4, "reply_quiet_s": 3}
    run = converse([turn(0, reply_lacks=["sorry"])], acting((0.5, voice(2.5))), rules=rules)
    assert run.results["when.ran_on"].value == 0


@pytest.mark.parametrize(
    ("act", "played", "error"),
    [
        ((0.5, "Bye.", HANG_UP), 2, "Turn 3: The agent hung up before"),
        ((0.5, HANG_UP), 1, "Turn 2: The agent hung up with no reply"),
        ((0.5, FLOOD), 1, "Turn 2: The agent flooded"),
        ((0.5, BABBLE), 3, "Turn 4: The agent talked on"),
    ],
)
def test_a_call_that_breaks_off_keeps_its_first_turns_and_fails_the_rest(act, played, error, deaf):
    run = converse(talk({}, {}, {}, ASIDE, {}), acting(FINE, act), rules={"longest_reply_s": 3})
    rows = list(run.outcomes())
    assert [each.status for each in rows] == ["answered"] * played + ["failed"] * (5 - played)
    assert (rows[0].gap_s, rows[-1].replies[0].error[: len(error)]) == (about(0.5), error)
    assert rows[0].timeline.duration_s < 16
    assert (run.results["when.false_entry"].value, gate(run).passed) == (None, False)
    assert rows[2].cut_off is (True if played == 3 else None)


def test_a_resumed_run_makes_a_broken_call_again_and_judges_all_of_it():
    acts, items = [(0.5, "Hello."), (0.5, HANG_UP)], talk(*[{"reference": "Yes."}] * 2)

    async def agent(stream):
        async for piece in acting(*acts)(stream):
            yield piece

    with ChatService("vllm", lambda request: "75") as judge:
        broken = converse(items, agent, judges=())
        assert [each.entry_score for each in score("run", [judge.spec()]).outcomes()] == [75, None]
        acts[:] = (0.7, "Hi there."), FINE
        resumed = converse(items, agent, judges=[judge.spec()])
    assert (broken.results.complete, resumed.results.complete) == (False, True)
    assert [(each.entry_utterance, each.entry_score) for each in resumed.outcomes()] == [
        ("Hi there.", 75),
        ("Fine.", 75),
    ]


def test_a_judge_gets_what_was_really_said_in_the_call(deaf):
    items = talk({"caller_words": None}, ASIDE, {"reference": "Forty.", "context": "From another call."})
    with ChatService("vllm", lambda request: "75") as judge:
        converse(items, acting((0.5, "Who is this?"), (), (0.5, "It is $40.")), judges=[judge.spec()])
    dialogue = json.dumps(
        "the caller: Some words.\nthe agent: Who is this?\n"
        "the caller, to someone else: Line 2.\nthe caller: Line 3."
    )
    prompts = [each.prompt for each in judge.calls]
    assert prompts
    assert all(dialogue in prompt and "another call" not in prompt for prompt in prompts)


async def writes_until_the_caller_speaks(stream):
    last_sound_s = None
    async for chunk in stream:
        last_sound_s = chunk.at_s if chunk.samples.std() > 0.02 else last_sound_s
        if last_sound_s and chunk.at_s - last_sound_s >= 0.6 - 1e-6:
            yield "Of course."


@pytest.mark.parametrize("model", [writes_until_the_caller_speaks, "baseline:silence"])
def test_an_agent_that_only_writes_is_heard_once_on_every_turn(model):
    params = {"silence_s": 0.6} if isinstance(model, str) else {"clock": "simulated"}
    rows = list(call(talk({}, {}, {}), model, timing="live", params=params).outcomes())
    assert [each.gap_s for each in rows] == pytest.approx([0.6] * 3, abs=0.09)
    assert len({each.played.said for each in rows}) == 1


def answering_each_turn(service):
    """Make a hosted stand-in, which by itself replies once, reply 0.5 s after each turn."""
    hear, last_sound_s = service.hear, {}

    def hear_on(text, session, socket):
        if service.pcm(text).std() > 0.02:
            session.spoke, last_sound_s[id(session)] = False, session.heard_s
        hear(text, session, socket)

    service.hear = hear_on
    service.speaks = lambda session: session.heard_s - last_sound_s.get(id(session), 99) >= 0.52
    return service


@pytest.mark.slow
def test_every_route_takes_all_the_turns_on_one_connection(deaf, monkeypatch, tmp_path):
    with VoiceAgent() as agent, RealtimeService() as realtime, GeminiLiveService() as gemini:
        monkeypatch.setenv("SSL_CERT_FILE", gemini.trust(tmp_path / "authority.pem"))
        models = {route: agent.spec(route, reply=0.7) for route in ("twilio", "pipecat", "pcm")}
        models |= {
            "openai": answering_each_turn(realtime).spec(),
            "gemini": answering_each_turn(gemini).spec(),
        }
        models["hangs up"] = agent.spec("twilio", reply=0.7, fault="goodbye")
        runs = call_each(talk({}, {}), models, rules={"next_turn_s": 0.5, "no_response_s": 1.5})
    assert [each.status for each in runs.pop("hangs up").outcomes()] == ["answered", "failed"]
    for name, run in runs.items():
        first, last = run.outcomes()
        assert (first.gap_s, last.gap_s) == pytest.approx((0.5, 0.5), abs=0.3), name
        assert (last.call, last.dropped, bool(last.played.said)) == (first.call, False, True), name


@pytest.mark.parametrize(
    ("agent", "caller", "dead_air"),
    [
        ([(2.5, 3.5), (15, 19)], [], (3.5, 15)),
        ([(2.5, 3.5), (6, 7), (15, 21), (40, 41)], [], (7, 15)),
        ([(2.5, 3.5), (15, 19)], [(3, 3.3)], (3.5, 15)),
        ([(2.5, 3.5), (15, 19)], [(12, 14)], (2, 2.5)),
        ([(2.5, 9), (20, 21)], [], (2, 2.5)),
        ([(2.2, 3), (3.8, 5)], [], (2, 2.2)),
    ],
)
def test_dead_air_in_a_recording_ends_at_a_long_reply_or_at_the_caller(agent, caller, dead_air):
    timeline = Timeline(caller=[(0, 2), *caller], agent=agent, duration_s=50)
    assert moments(timeline, TurnRules()).turns[0].dead_air == dead_air


@needs_shared("field")
def test_a_real_holding_line_is_followed_by_twelve_seconds_of_dead_air():
    run = observe(SHARED / "field/calls/holding-line.flac", "run", target="right")
    assert run.results["when.dead_air_p90_s"].value == pytest.approx(12.2, abs=0.3)
    assert run.results["when.gap_p50_s"].value == pytest.approx(0.6, abs=0.2)


def test_an_answer_begins_with_its_opening_words():
    assert answer_start_s([(1, 2), (2.7, 3.5), (3.8, 6)], 4) == 2.7


@pytest.mark.parametrize(
    ("heard", "phrase"),
    [
        ("Your balance is $142.50.", "dollars"),
        ("Your balance is $142.50.", "a hundred and forty-two dollars and fifty cents"),
        ("Your balance is $142.50.", "142.50"),
        ("on Tuesday at 3.30.", "Tuesday at 3:30"),
        ("at 3.30pm", "three thirty"),
        ("It's forty two dollars", "$42"),
        ("That's 4-7-1-2.", "4712"),
        ("Card 4712", "four seven one two"),
        ("room four oh five", "405"),
        ("in nineteen eighty four", "1984"),
        ("two thousand and twenty five", "2025"),
        ("On March 3rd at 3:30 p.m.", "March third at three thirty PM"),
        ("at 3:00pm", "3 pm"),
        ("It is 2.5%", "two point five percent"),
        ("Thanks, Jon Karter.", "John Carter"),
        ("There are no fees", "fee"),
        ("Your check-in is cancelled", "checkin is canceled"),
        ("I can’t do that", "cannot do"),
        ("We're, um, open.", "we are open"),
        ("Your apointmant is set", "appointment"),
        ("您的余额是四十元", "余额"),
        ("ÉTÉ", "été"),
        ("Plan A", "a"),
    ],
)
def test_a_phrase_is_found_however_it_is_written(heard, phrase):
    assert holds(heard, phrase)


@pytest.mark.parametrize(
    ("heard", "phrase"),
    [
        ("$140", "40 dollars"),
        ("fifteen dollars", "fifty dollars"),
        ("forty two dollars", "forty dollars"),
        ("4713", "4712"),
        ("2.5 percent", "25%"),
        ("on Thursday", "Tuesday"),
        ("The payment was unsuccessful", "payment was successful"),
        ("It is not approved", "is approved"),
        ("I can't", "I can"),
        ("I looked", "booked"),
        ("coffee", "fee"),
        ("", "fee"),
    ],
)
def test_a_phrase_is_not_found_in_words_that_mean_something_else(heard, phrase):
    assert not holds(heard, phrase)
