"""Conversations, and an agent that does on each turn what it is told, on the simulated clock."""

import numpy as np

from tests.support.calls import call, turn
from tests.support.speech import RATE, voice

CLEAR, HANG_UP, BABBLE, FLOOD = object(), object(), object(), object()
FINE = (0.5, "Fine.")
ASIDE = {"should_speak": False, "at_s": 2.3}


def talk(*turns, name="talk", first=0):
    """An item for each dict of fields."""
    return [
        turn(
            first + place,
            **{"conversation": name, "target": "the agent", "caller_words": f"Line {place + 1}."} | fields,
        )
        for place, fields in enumerate(turns)
    ]


def acting(*acts, writes=True, yields=False):
    """Make an agent with an act for each turn, which begins 0.5 s after it.

    An act is a list of seconds to wait, texts to say in 1 s each, samples, and the markers above. The first
    wait counts from the end of the caller's turn.
    """

    async def agent(stream):
        due, todo, last_sound_s, next_s = iter(acts), [], None, 0
        async for chunk in stream:
            if chunk.samples.std() > 0.02:
                if yields and last_sound_s is None:
                    stream.clear()
                    todo = []
                last_sound_s = chunk.at_s
            elif last_sound_s and chunk.at_s - last_sound_s >= 0.5 - 1e-6:
                todo, next_s, last_sound_s = todo or list(next(due, FINE)), last_sound_s, None
            while todo and chunk.at_s >= next_s - 1e-6:
                step = todo.pop(0)
                if step is HANG_UP:
                    return
                if step is CLEAR:
                    stream.clear()
                elif step is FLOOD:
                    yield voice(130)
                elif step is BABBLE:
                    todo, next_s = [BABBLE], chunk.at_s + 2
                    yield voice(2)
                elif isinstance(step, str):
                    yield step * writes
                    yield voice(1)
                    next_s += 1
                elif isinstance(step, np.ndarray):
                    yield step
                else:
                    next_s += step

    return agent


def silence(seconds):
    return np.zeros(round(seconds * RATE), np.float32)


def converse(items, agent, out="run", rules=None, **settings):
    return call(
        items,
        agent,
        out,
        rules={"reply_quiet_s": 1.5} | (rules or {}),
        params={"clock": "simulated"},
        **settings,
    )
