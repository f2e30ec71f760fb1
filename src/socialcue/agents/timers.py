"""Voice agents that go by timers and understand no word: those for practice, and the live baselines."""

from collections import deque
from collections.abc import Awaitable, Callable, Mapping
from functools import cache
from math import inf
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from socialcue.agents.base import Abilities
from socialcue.agents.python import GeneratorAgent, Speech
from socialcue.agents.stream import Setup, Stream
from socialcue.core.errors import InputError, suggestion
from socialcue.core.spec import Spec
from socialcue.media.sound import SPEECH_RATE, Samples, read_samples
from socialcue.routes.base import Access
from socialcue.routes.params import SilenceParams

_REPLY = Path(__file__).parents[1] / "bundled" / "reply.ogg"
_WORDS = "Of course, I can help you with that."
_SENTENCE_S, _WHOLE_S = 2.5, 10.0
"""Where those words end in the recording, and where the recording does."""
_OUTLASTING_S = 3 * _WHOLE_S
"""This is longer than any step of a call."""
_BETWEEN_WORDS_S = 0.3
_REMEMBERED_S = 30.0
_INAUDIBLE = 1e-3

Listener = Callable[[Samples, float], Awaitable[bool]]
"""Decides whether to answer some speech, given how many seconds after the agent's last reply it began."""


class Timers(NamedTuple):
    silence_s: float
    """It answers after this much quiet."""
    stops_after_s: float
    """It stops once the caller has been heard for this long."""
    reply_s: float
    """Otherwise it talks for this long."""


_TIMERS = {
    "demo:hasty": Timers(0.3, 0.1, _WHOLE_S),
    "demo:patient": Timers(1.2, 0.6, _WHOLE_S),
    "demo:by-name": Timers(0.6, 0.6, _SENTENCE_S),
    # The same agent under two names, since a verdict ranks a demo agent and never a baseline.
    "demo:answers-everyone": Timers(0.6, 0.6, _SENTENCE_S),
    "baseline:answers-everyone": Timers(0.6, 0.6, _SENTENCE_S),
    "baseline:answers-no-one": Timers(0.6, 0.6, 0),
    "baseline:never-stops": Timers(SilenceParams().silence_s, inf, _OUTLASTING_S),
    "baseline:stops-at-sound": Timers(SilenceParams().silence_s, 0, _OUTLASTING_S),
}


class TimerAgent(GeneratorAgent):
    """Plays a fixed reply once the caller has been quiet for a set time."""

    def __init__(self, spec: Spec, access: Access) -> None:
        if spec.label not in _TIMERS or spec.url:
            names = [name for name in _TIMERS if name.startswith(f"{spec.route}:")]
            raise InputError(f"Unknown agent {str(spec)!r}. {suggestion(spec.label, names)}")
        super().__init__(spec, access)

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        SilenceParams.of(params)
        return Abilities(is_simulated=True)

    def listener(self, params: Mapping[str, Any]) -> Listener:
        """Make the function that decides, through one call, what to answer."""
        return _answers_all

    async def converse(self, stream: Stream, setup: Setup) -> Speech:
        timers = _TIMERS[self.spec.label]
        silence_s = SilenceParams.of({"silence_s": timers.silence_s, **stream.params}).silence_s
        quietest, loudest, sound_s, quiet_s, left_to_say_s = inf, 0.0, 0.0, 0.0, 0.0
        heard: deque[Samples] = deque(maxlen=round(_REMEMBERED_S / Abilities.chunk_s))
        is_addressed, owes_reply, after_reply_s = self.listener(stream.params), False, inf
        async for chunk in stream:
            level, chunk_s = float(chunk.samples.std()), len(chunk.samples) / stream.rate
            quietest, loudest = min(quietest, level), max(loudest, level)
            left_to_say_s -= chunk_s
            heard.append(chunk.samples)
            # Sound stands clear of the room, within limits set by the loudest: a turn may have no pause yet.
            if level > max(min(3 * quietest, loudest / 4), loudest / 30, _INAUDIBLE):
                sound_s, quiet_s = round(sound_s + chunk_s, 6), 0.0
                if left_to_say_s > 0 and sound_s >= timers.stops_after_s:
                    stream.clear()
                    left_to_say_s = 0
                if not owes_reply:
                    after_reply_s = -left_to_say_s
                owes_reply = left_to_say_s <= 0
                continue
            quiet_s = round(quiet_s + chunk_s, 6)
            if quiet_s >= _BETWEEN_WORDS_S:
                sound_s = 0.0
            if owes_reply and quiet_s >= silence_s:
                said, owes_reply, sound_s = np.concatenate(heard), False, 0.0
                heard.clear()
                if timers.reply_s and await is_addressed(said, after_reply_s):
                    left_to_say_s = timers.reply_s
                    yield _WORDS
                    yield _reply(timers.reply_s)


async def _answers_all(heard: Samples, after_reply_s: float) -> bool:
    return True


@cache
def _reply(length_s: float) -> Samples:
    return np.resize(read_samples(_REPLY, 0, _WHOLE_S), round(length_s * SPEECH_RATE))
