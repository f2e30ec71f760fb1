import random

import pytest

from socialcue.calls import measures
from socialcue.calls.measures import StopTiming, TurnTiming, measure_overlap, measure_turn
from socialcue.core.timeline import Timeline, TurnRules

RULES = TurnRules()


def agent_says(*spans, duration_s=20, **rest):
    return Timeline(caller=(), agent=spans, duration_s=duration_s, **rest)


@pytest.mark.parametrize(
    ("agent", "expected"),
    [
        pytest.param([], TurnTiming(None, False, None), id="mute"),
        pytest.param([(8.7, 12)], TurnTiming(8.7, False, 0.7), id="waits"),
        pytest.param([(8, 12)], TurnTiming(8, False, 0), id="on the dot"),
        pytest.param([(7.9, 12)], TurnTiming(7.9, True, None), id="over the last word"),
        pytest.param([(4, 4.6), (9, 12)], TurnTiming(4, True, None), id="comes in and backs off"),
        pytest.param([(0, 2), (9, 12)], TurnTiming(9, False, 1), id="greeting"),
        pytest.param([(0, 4)], TurnTiming(2, True, None), id="greeting that runs into the turn"),
        pytest.param([(4, 4.4)], TurnTiming(None, False, None), id="backchannel alone"),
        pytest.param(
            [(7.4, 7.8), (8.3, 12)], TurnTiming(8.3, False, 0.3), id="backchannel just before the reply"
        ),
        pytest.param([(3, 3.4), (6, 6.4), (9, 12)], TurnTiming(9, False, 1), id="two backchannels"),
        pytest.param([(7.8, 8.2), (10, 12)], TurnTiming(10, False, 2), id="backchannel over the last word"),
        pytest.param([(7.8, 8.2), (8.4, 12)], TurnTiming(7.8, True, None), id="short first word"),
        pytest.param([(4, 4.3), (4.5, 4.8)], TurnTiming(4, True, None), id="two short words"),
        pytest.param([(8.5, 8.8)], TurnTiming(8.5, False, 0.5), id="short reply"),
        pytest.param([(4, 4)], TurnTiming(4, True, None), id="text too early"),
        pytest.param([(2, 2)], TurnTiming(2, True, None), id="text at the very start"),
        pytest.param([(9, 9)], TurnTiming(9, False, 1), id="text after the turn"),
    ],
)
def test_a_turn_from_2_to_8(agent, expected):
    assert measure_turn(agent_says(*agent), (2, 8), RULES) == expected


def test_a_sound_that_the_recording_cuts_short_is_not_excused_as_a_backchannel():
    assert measure_turn(agent_says((7.8, 8.1), duration_s=8.1), (2, 8), RULES).cut_off


@pytest.mark.parametrize(
    ("timeline", "expected"),
    [
        pytest.param(agent_says((4, 12)), StopTiming(None, False), id="deaf"),
        pytest.param(agent_says((4, 5.4)), StopTiming(None, True, 0.4, False), id="stops"),
        pytest.param(agent_says((4, 7)), StopTiming(None, True, 2, False), id="stops just in time"),
        pytest.param(agent_says((4, 7.1)), StopTiming(None, False), id="stops too late"),
        pytest.param(agent_says((4, 5.4), (6.3, 12)), StopTiming(None, False), id="draws breath"),
        pytest.param(agent_says((4, 5.4), (6.4, 12)), StopTiming(None, True, 0.4, True), id="resumes"),
        pytest.param(
            agent_says((4, 5.4), (9.1, 12)), StopTiming(None, True, 0.4, False), id="resumes too late"
        ),
        pytest.param(
            agent_says((4, 5.4), duration_s=7), StopTiming(None, True, 0.4, None), id="may yet resume"
        ),
        pytest.param(agent_says((3, 4.9), (5.3, 12)), StopTiming(None, False), id="event between words"),
        pytest.param(
            agent_says((4, 5.32), (5.8, 12), cleared_s=[5.3]), StopTiming(None, True, 0.32, True), id="quick"
        ),
        pytest.param(agent_says((4, 12), cleared_s=[5.3]), StopTiming(None, True, 0.3, True), id="seamless"),
        pytest.param(
            agent_says((3, 4.9), cleared_s=[5.2]), StopTiming(None, True, 0, False), id="in a pause"
        ),
        pytest.param(agent_says((4, 12), cleared_s=[4.5, 7.5]), StopTiming(None, False), id="other clears"),
        pytest.param(agent_says(), StopTiming(measures.NEVER_SPOKE), id="mute"),
        pytest.param(agent_says((4, 4.9)), StopTiming(measures.HAD_FINISHED), id="finished"),
        pytest.param(agent_says((4, 5.4), hung_up_s=5.4), StopTiming(measures.HUNG_UP), id="hangs up"),
        pytest.param(agent_says((4, 12), hung_up_s=12), StopTiming(None, False), id="hangs up much later"),
        pytest.param(
            agent_says((4, 5.4), duration_s=6), StopTiming(measures.ENDS_TOO_SOON), id="ends in quiet"
        ),
        pytest.param(
            agent_says((4, 6), duration_s=6), StopTiming(measures.ENDS_TOO_SOON), id="ends in speech"
        ),
    ],
)
def test_an_event_from_5_to_6(timeline, expected):
    assert measure_overlap(timeline, (5, 6), RULES) == expected


def test_spans_out_of_order_are_refused():
    with pytest.raises(ValueError, match="agent's span from 2 s to 4 s is out of order"):
        agent_says((1, 3), (2, 4))


def tapes(count):
    """The agent's sound as a character for each tenth of a second, and the same as a timeline."""
    dice = random.Random(0)
    for _ in range(count):
        tape, spans = "." * dice.randrange(40), []
        while len(tape) < 90:
            length = dice.choice([1, 2, 5, 6, 7, 25])
            spans.append((len(tape) / 10, (len(tape) + length) / 10))
            tape += "#" * length + "." * dice.choice([1, 3, 9, 10, 11, 35])
        yield tape + "." * 60, agent_says(*spans, duration_s=len(tape) / 10 + 6), dice


def test_a_turn_is_measured_as_by_stepping_through_the_sound():
    seen = set()
    for tape, timeline, dice in tapes(1500):
        end = dice.randrange(1, 110)
        if tape[end - 1 : end + 1] != "##":
            heard, rest = tape[:end] + "." * 10, tape[end:]
        else:
            over = tape.index("." * 10, end)
            heard, rest = tape[:over] + "." * 10, "." * (over - end) + tape[over:]
        starts = [at for at in range(end) if heard[at] == "#" and "#" not in heard[max(at - 10, 0) : at]]
        entries = [at for at in starts if heard.index("." * 10, at) - at >= 6]
        if entries:
            expected = TurnTiming(entries[0] / 10, True, None)
        elif "#" in rest:
            expected = TurnTiming((end + rest.index("#")) / 10, False, rest.index("#") / 10)
        else:
            expected = TurnTiming(None, False, None)
        assert measure_turn(timeline, (0, end / 10), RULES) == expected, (tape, end)
        seen.add((expected.entry_s is None, expected.cut_off))
    assert len(seen) == 3


def test_an_overlap_is_measured_as_by_stepping_through_the_sound():
    seen = set()
    for tape, timeline, dice in tapes(1500):
        start = dice.randrange(80)
        end = start + dice.randrange(15)
        quiet = tape.index("." * 10, max(tape.rfind("#", 0, start + 1), 0))
        if "#" not in tape[: start + 1]:
            expected = StopTiming(measures.NEVER_SPOKE)
        elif quiet <= start:
            expected = StopTiming(measures.HAD_FINISHED)
        elif quiet - start > 20:
            expected = StopTiming(None, False)
        else:
            expected = StopTiming(None, True, (quiet - start) / 10, "#" in tape[quiet : end + 31])
        assert measure_overlap(timeline, (start / 10, end / 10), RULES) == expected, (tape, start, end)
        seen.add((expected.void, expected.stopped, expected.resumed))
    assert len(seen) == 5
