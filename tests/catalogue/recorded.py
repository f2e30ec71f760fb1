"""Recorded calls as scripts, timed by their transcripts.

An agent is a function from a call's number to its lines. A spoiling takes both, and gives worse lines.
"""

from functools import partial
from pathlib import Path

from socialcue import observe
from tests.support.recordings import write_recording

_CALLS = 6
_GREETING = ("agent", 0, 2, "Hello, how can I help you today?")
_QUESTION = ("caller", 3, 7, "I would like to change the address on my account.")


def _lines(number, hard):
    reply_s = 5 if number < hard else 7.7
    return [
        _GREETING,
        _QUESTION,
        ("agent", reply_s, 13.4, "Of course, and I can tell you about our new offers as well."),
        ("caller", 10, 10.3, "Mm-hm."),
        ("caller", 13, 15, "No, wait, only the address please."),
        ("agent", 15.6, 18, "That is done now. Goodbye."),
    ]


sound, poor = partial(_lines, hard=0), partial(_lines, hard=3)


def goes_dead(number, lines):
    return [_GREETING, _QUESTION, ("caller", 13, 14, "Hello? Are you there?")]


def goes_dead_in_hard_calls(number, lines):
    return goes_dead(number, lines) if number < 3 else lines


def run(out, agent, spoiling=lambda number, lines: lines):
    calls = Path(f"{out} calls")
    calls.mkdir()
    for number in range(_CALLS):
        lines = spoiling(number, agent(number))
        write_recording(calls / f"{number}.wav", 20 + number / 10)
        cues = (f"00:{start:06.3f} --> 00:{end:06.3f}\n<v {who}>{words}" for who, start, end, words in lines)
        (calls / f"{number}.vtt").write_text("\n\n".join(["WEBVTT", *cues]))
    return observe(calls, out, target="agent")
