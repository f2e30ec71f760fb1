"""Streaming agents that are really called, on the simulated clock, and whose sound is listened to.

A spoiling is another agent from `broken_sounds`, which takes the original's place.
"""

from pathlib import Path

import numpy as np

from socialcue.media.sound import to_pcm, wav_bytes
from tests.speech.sounds import talk, track
from tests.support.calls import call, turn
from tests.support.runs import write_items
from tests.support.speech import RATE

_RULES = {"greeting_wait_s": 5, "after_greeting_s": 1.5, "no_response_s": 8}


def run(out, agent, spoilt=None):
    """The caller says two sentences, with a pause of 0.9 s between them."""
    first, second = talk(words=("coffee",)), talk(words=("garden",))
    again_s = round(1.9 + len(first) / RATE, 2)
    end_s = round(again_s + len(second) / RATE, 2)
    pcm = to_pcm(track(end_s + 1, (1, first), (again_s, second)))
    Path(write_items([]), "call.wav").write_bytes(wav_bytes(np.stack([pcm, pcm], axis=1), RATE))
    items = [turn(0, at_s=end_s + 0.1, speech_end_s=end_s)]
    return call(items, spoilt or agent, out, rules=_RULES, params={"clock": "simulated"})
