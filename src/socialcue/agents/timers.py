"""Voice agents that go by two timers and understand no word: the demo's pair, and the overlap baselines."""

from collections.abc import Mapping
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
from socialcue.media.sound import Samples, read_samples
from socialcue.routes.base import Access
from socialcue.routes.params import SilenceParams


class Timers(NamedTuple):
    silence_s: float
    """It answers after this much quiet."""
    stops_after_s: float
    """It stops once the caller has been heard for this long."""


_TIMERS = {
    "demo:hasty": Timers(0.3, 0.1),
    "demo:patient": Timers(1.2, 0.6),
    "baseline:never-stops": Timers(SilenceParams().silence_s, inf),
    "baseline:stops-at-sound": Timers(SilenceParams().silence_s, 0),
}
_WORDS = "Of course, I can help you with that."
_REPLY = Path(__file__).parents[1] / "bundled" / "reply.ogg"
_REPLY_S, _REPEATS = 10, 3
_BETWEEN_WORDS_S = 0.3
_INAUDIBLE = 1e-3


class TimerAgent(GeneratorAgent):
    def __init__(self, spec: Spec, access: Access) -> None:
        if spec.label not in _TIMERS or spec.url:
            names = [name for name in _TIMERS if name.startswith(f"{spec.route}:")]
            raise InputError(f"Unknown agent {str(spec)!r}. {suggestion(spec.label, names)}")
        super().__init__(spec, access)

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        SilenceParams.of(params)
        return Abilities(is_simulated=True)

    async def converse(self, stream: Stream, setup: Setup) -> Speech:
        timers = _TIMERS[self.spec.label]
        silence_s = SilenceParams.of({"silence_s": timers.silence_s, **stream.params}).silence_s
        quietest, loudest, sound_s, quiet_s = inf, 0.0, 0.0, 0.0
        is_speaking = owes_reply = False
        async for chunk in stream:
            level, chunk_s = float(chunk.samples.std()), len(chunk.samples) / stream.rate
            quietest, loudest = min(quietest, level), max(loudest, level)
            # Sound stands clear of the room, within limits set by the loudest: a turn may have no pause yet.
            if level > max(min(3 * quietest, loudest / 4), loudest / 30, _INAUDIBLE):
                sound_s, quiet_s = round(sound_s + chunk_s, 6), 0.0
                if is_speaking and sound_s >= timers.stops_after_s:
                    stream.clear()
                    is_speaking = False
                owes_reply = not is_speaking
                continue
            quiet_s = round(quiet_s + chunk_s, 6)
            sound_s *= quiet_s < _BETWEEN_WORDS_S
            if owes_reply and quiet_s >= silence_s:
                is_speaking, owes_reply, sound_s = True, False, 0.0
                yield _WORDS
                yield _reply()


@cache
def _reply() -> Samples:
    """Return speech that outlasts any step of a call."""
    return np.tile(read_samples(_REPLY, 0, _REPLY_S), _REPEATS)
