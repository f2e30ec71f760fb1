"""Folders of recorded calls: `sound(folder)`, and a builder for each `BROKEN` agent, who is on the right."""

from functools import partial
from pathlib import Path

import numpy as np

from tests.speech.sounds import hiss, music, talk, tone, track
from tests.support.observed import reply, write_sides
from tests.support.speech import RATE

CALLS, TURNS, GAP_S = 3, 3, 0.8
GREETING_S, TURN_S = 3, 10
"""The caller's turns begin this far into the call, and this far apart."""


def answers(number, gap_s=GAP_S):
    """What an agent plays after the caller's turn of this number, each sound with its delay."""
    return [(gap_s, reply(3))]


def write_call(path, plays=answers, greets=True, turns=TURNS):
    length_s, turn = GREETING_S + turns * TURN_S, talk()
    starts_s = [GREETING_S + number * TURN_S for number in range(turns)]
    played = [
        (start_s + len(turn) / RATE + delay_s, sound)
        for number, start_s in enumerate(starts_s)
        for delay_s, sound in plays(number)
    ]
    caller = track(length_s, (0, hiss(length_s, -72)), *((start_s, turn) for start_s in starts_s))
    write_sides(path, caller, track(length_s, *[(0.2, reply(2))] * greets, *played))


def write_calls(folder, plays=answers, greets=True):
    for number in range(CALLS):
        write_call(Path(folder) / f"call-{number}.wav", plays, greets)
    return Path(folder)


def slow_behind(sound):
    """An agent that takes 3 s to answer, and covers the wait with a sound."""
    return lambda number: [(0.3, sound()[: round(2.6 * RATE)]), *answers(number, gap_s=3)]


sound = write_calls

BROKEN = {
    "never speaks": partial(write_calls, plays=lambda number: [], greets=False),
    "goes dead after its greeting": partial(write_calls, plays=lambda number: []),
    "dies after one answer": partial(write_calls, plays=lambda number: answers(number) * (number == 0)),
    "ignores one turn in three": partial(write_calls, plays=lambda number: answers(number) * (number != 1)),
    "only beeps": partial(write_calls, plays=lambda number: [(0.3, tone(0.4))], greets=False),
    "answers with static": partial(write_calls, plays=lambda number: [(0.3, hiss(3, -20))]),
    "answers with music": partial(write_calls, plays=lambda number: [(0.3, music(6, -22, 0.5, 0))]),
    "hides its wait behind a chime": partial(write_calls, plays=slow_behind(lambda: music(2, -22, 0.2, 0))),
    "hides its wait behind far voices": partial(
        write_calls, plays=slow_behind(lambda: np.tile(talk(-46), 2))
    ),
}
