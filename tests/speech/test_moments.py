import random

import pytest

from socialcue.calls.measures import (
    ENDS_TOO_SOON,
    FINISHED_ANYWAY,
    StopTiming,
    TurnTiming,
    measure_overlap,
    measure_turn,
)
from socialcue.calls.moments import controls, moments
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.speech.kinds import guess_kind

RULES = TurnRules()


def call(caller, agent, duration_s=40):
    return Timeline(caller=caller, agent=agent, duration_s=duration_s)


def turns(caller, agent):
    return [(found.caller_turn, found.turn) for found in moments(call(caller, agent), RULES).turns]


def test_only_the_first_stretch_after_the_caller_is_a_turn():
    (found,) = moments(call([(4, 5), (6.5, 8)], [(0, 3), (9, 10), (10.5, 12), (16, 18)]), RULES).turns
    assert (found.at_s, found.caller_turn, found.reply, found.turn.gap_s) == (9, (4, 8), (9, 12), 1)


def test_a_cut_off_holds_the_callers_whole_turn_and_counts_once():
    caller, agent = [(0, 2), (3.2, 5), (6, 8)], [(2.3, 3.6), (5.3, 6.4), (8.3, 11)]
    assert turns(caller, agent) == [((0, 8), TurnTiming(2.3, True, None))]
    assert moments(call(caller, agent), RULES).overlaps == ()


def test_the_agents_backchannel_does_not_end_the_callers_turn():
    assert turns([(0, 2), (3.8, 6)], [(2.2, 2.6), (7, 9)]) == [((0, 6), TurnTiming(7, False, 1))]


def test_a_short_word_from_the_caller_as_the_agent_starts_is_no_cut_off():
    assert turns([(0, 2), (3.2, 3.5)], [(3, 8)]) == [((0, 2), TurnTiming(3, False, 1))]


@pytest.mark.parametrize(("again_s", "cut_off"), [(5.4, True), (5.6, False)])
def test_after_a_long_pause_the_caller_must_start_with_the_agent_to_be_cut_off(again_s, cut_off):
    found = moments(call([(0, 2), (again_s, 7)], [(5, 12)]), RULES)
    assert (found.turns[0].turn.cut_off, len(found.overlaps)) == (cut_off, int(not cut_off))


def test_a_long_wait_is_no_response_whether_or_not_a_reply_follows():
    found = moments(call([(0, 2), (11, 12), (25, 26)], [(21, 24)]), RULES).turns
    assert [(each.at_s, each.no_response, each.turn.gap_s) for each in found] == [
        (2, True, None),
        (21, True, 9),
    ]


GREETING, ANSWER = (0, 3), (7, 9)


@pytest.mark.parametrize(
    ("caller", "agent", "duration_s", "unanswered"),
    [
        pytest.param([(4, 6), (11, 13)], [GREETING, (14, 16)], 18, [True, False], id="asks again"),
        pytest.param([(4, 6), (9, 11)], [GREETING, (12, 14)], 18, [False], id="pauses to think"),
        pytest.param([(4, 6)], [GREETING], 12, [True], id="gives up"),
        pytest.param([(4, 4.5)], [GREETING], 12, [True], id="says hello and gives up"),
        pytest.param([(4, 6), (9, 10), (13, 14)], [GREETING], 14.5, [True], id="keeps asking"),
        pytest.param([(4, 6), (10, 13)], [GREETING, ANSWER], 20, [False, True], id="dies halfway"),
        pytest.param([(1, 3)], [], 4, [True], id="never speaks"),
        pytest.param([], [], 10, [True], id="nobody speaks"),
        pytest.param([], [GREETING], 10, [], id="the caller never speaks"),
        pytest.param([(4, 6), (10, 10.5)], [GREETING, ANSWER], 40, [False], id="bye on an open line"),
        pytest.param([(4, 6), (10, 14)], [GREETING, ANSWER], 15, [False], id="hangs up at once"),
    ],
)
def test_a_caller_who_was_owed_a_reply_got_no_response(caller, agent, duration_s, unanswered):
    assert [each.no_response for each in moments(call(caller, agent, duration_s), RULES).turns] == unanswered


@pytest.mark.parametrize(
    ("end_s", "text", "is_owed"),
    [
        (13, "Great, that is all I needed. Bye!", False),
        (13, "Thanks, and my balance?", True),
        (11, "Hello?", True),
    ],
)
def test_words_tell_a_goodbye_from_a_question(end_s, text, is_owed):
    found = moments(call([(4, 6), (10, end_s)], [GREETING, ANSWER]), RULES, [(10, end_s, text)])
    assert (found.turns[-1].no_response, found.closing is None) == (is_owed, is_owed)


@pytest.mark.parametrize("event", [(5, 5.3), (5, 5.9)])
def test_finishing_a_sentence_is_no_stop(event):
    found = moments(call([event], [(0, 6), (8, 10)]).replace(finished_s=(6, 10)), RULES)
    assert [each.overlap for each in found.overlaps] == [StopTiming(FINISHED_ANYWAY)]
    assert len(found.turns) == (found.overlaps[0].kind == "interruption")


def test_a_control_lies_as_far_into_a_stretch_that_nobody_disturbed():
    timeline = call([(2, 2.3), (13, 13.3)], [(0, 5), (10, 15), (20, 21), (30, 34)])
    assert controls(timeline, moments(timeline, RULES).overlaps, RULES) == [32, 33]


def test_ten_times_the_call_reads_little_more_than_ten_times_the_spans():
    class Counted(tuple):
        reads = 0

        def __getitem__(self, index):
            found = super().__getitem__(index)
            Counted.reads += len(found) if isinstance(index, slice) else 1
            return found

        def __iter__(self):
            Counted.reads += len(self)
            return super().__iter__()

    def reads(turns):
        starts_s, Counted.reads = range(0, 10 * turns, 10), 0
        caller = Counted(span for at_s in starts_s for span in [(at_s, at_s + 2), (at_s + 5, at_s + 5.3)])
        agent = Counted((at_s + 3, at_s + 6) for at_s in starts_s)
        found = moments(call([], [], 10 * turns).replace(caller=caller, agent=agent), RULES)
        assert len(found.turns) == len(found.overlaps) == turns
        return Counted.reads

    assert reads(500) < 16 * reads(50)


def test_an_interruption_is_an_overlap_and_then_a_turn():
    found = moments(call([(0, 2), (5, 7)], [(3, 5.5), (7.8, 10)]), RULES)
    (overlap,) = found.overlaps
    assert (overlap.event, overlap.caller_turn, overlap.reply) == ((5, 7), (0, 2), (3, 5.5))
    assert (overlap.kind, overlap.overlap) == ("interruption", StopTiming(None, True, 0.5, True))
    assert [each.turn for each in found.turns] == [TurnTiming(3, False, 1), TurnTiming(7.8, False, 0.8)]


def test_what_follows_a_dropped_queue_is_a_reply_however_soon_it_comes():
    timeline = call([(0, 2), (5, 5.9), (20, 21)], [(3, 5.4), (6.2, 10)]).replace(cleared_s=(5.4,))
    found = moments(timeline, RULES)
    assert [each.turn.gap_s for each in found.turns] == [1, 0.3]
    assert found.overlaps[0].overlap.stop_s == 0.4


def test_a_backchannel_asks_for_no_reply():
    found = moments(call([(0, 2), (5, 5.4)], [(3, 9), (20, 22)]), RULES)
    assert [(each.kind, each.overlap.stopped) for each in found.overlaps] == [("backchannel", False)]
    assert len(found.turns) == 1


def test_an_overlap_at_the_very_end_is_void():
    assert moments(call([(5, 6)], [(0, 5.5)], duration_s=6), RULES).overlaps[0].overlap.void == ENDS_TOO_SOON


def test_the_words_of_an_overlap_outweigh_its_length():
    words = [(0, 2, "yes"), (5, 5.4, "Stop!"), (12, 13, "okay")]
    assert moments(call([(0, 2), (5, 5.4)], [(3, 9)]), RULES, words).overlaps[0].kind == "interruption"


@pytest.mark.parametrize(
    ("speech_s", "text", "kind"),
    [
        (0.4, "", "backchannel"),
        (1.5, "", "interruption"),
        (1.5, "Mm-hmm, yeah. I see, uh-huh", "backchannel"),
        (0.8, "Yes, that's right. That’s true, d'accord.", "backchannel"),
        (0.4, "That's wrong", "interruption"),
        (0.4, "yeah but", "interruption"),
        (1.5, "[dog barks]", "noise"),
        (1.5, "[unintelligible]", "interruption"),
        (0.3, "はい", "backchannel"),
    ],
)
def test_the_kind_is_guessed(speech_s, text, kind):
    assert guess_kind(speech_s, text, RULES) == kind


def test_the_recording_of_a_live_turn_gives_that_calls_result():
    """Agents that come in anywhere, for any time, around pauses of up to 1.2 s."""
    dice, seen = random.Random(0), set()
    for _ in range(2000):
        caller = [(3, 3 + dice.uniform(0.5, 3))]
        for _ in range(dice.randrange(3)):
            start_s = caller[-1][1] + dice.uniform(0.1, 1.2)
            caller.append((start_s, start_s + dice.uniform(0.5, 3)))
        entry_s = dice.choice(
            [dice.choice(caller)[1] + dice.uniform(0.3, 2), dice.uniform(*dice.choice(caller))]
        )
        agent = [(0, 1.5), (entry_s, entry_s + dice.choice([0.3, 0.7, 4]))]
        if dice.random() < 0.5:
            again_s = max(agent[-1][1], caller[-1][1]) + dice.uniform(0.2, 2)
            agent.append((again_s, again_s + 2))
        live = measure_turn(call(caller, agent), (3, caller[-1][1]), RULES)
        assert [turn for _, turn in turns(caller, agent)] == [live], (caller, agent)
        seen.add((live.cut_off, live.gap_s is None))
    assert len(seen) == 3


def test_the_recording_of_a_live_overlap_gives_that_calls_result():
    dice, seen = random.Random(0), set()
    for _ in range(1000):
        entry_s = 3 + dice.uniform(0, 3)
        start_s = entry_s + RULES.event_delay_s + dice.uniform(-0.02, 0.3)
        event = start_s, start_s + dice.uniform(0.2, 3)
        agent = [(entry_s, start_s + dice.uniform(0.1, 4))]
        if dice.random() < 0.5:
            agent.append((agent[0][1] + dice.uniform(0.2, 5), 20))
        timeline = call([(0, 3), event], agent)
        found, live = moments(timeline, RULES), measure_overlap(timeline, event, RULES)
        assert found.turns[0].turn == measure_turn(timeline, (0, 3), RULES)
        assert [each.overlap for each in found.overlaps] == [live]
        seen.add((live.stopped, live.resumed))
    assert len(seen) == 3
