"""Models that understand nothing. A score means little until it beats theirs."""

import json
import random
from collections.abc import Mapping
from typing import Any

import numpy as np
from xxhash import xxh64_hexdigest

from socialcue.core.items import LETTERS
from socialcue.core.questions import Reply
from socialcue.core.record import fingerprint
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.models.base import Model, Request
from socialcue.routes.base import Needs
from socialcue.routes.params import SilenceParams

_STOCK_REPLIES = ("Okay, I see.", "Yes, that sounds right.", "No, I don't think so.", "Could you say more?")
_FRAME = SPEECH_RATE // 50
_CLICK_FRAMES = 2
_INAUDIBLE = 1e-4


class BaselineModel(Model[str]):
    """Gives the first option and a stock reply. Each kind differs in how it decides to speak."""

    def form(self, needs: Needs) -> str | None:
        return None

    def speaks(self, request: Request) -> bool:
        return self.spec.name == "always-yes"

    def pick(self, request: Request, count: int) -> int:
        return 0

    def pack(self, request: Request) -> str:
        match request.task:
            case "why":
                return json.dumps({"answer": LETTERS[self.pick(request, len(request.options))], "steps": []})
            case "when":
                return "A" if self.speaks(request) else "B"
            case _ if request.options:
                return LETTERS[self.pick(request, len(request.options))]
            case _:
                return _STOCK_REPLIES[self.pick(request, len(_STOCK_REPLIES))]

    async def send(self, payload: str) -> Reply:
        return Reply(text=payload)


class RandomBaseline(BaselineModel):
    def speaks(self, request: Request) -> bool:
        return self.pick(request, 2) == 0

    def pick(self, request: Request, count: int) -> int:
        # Many when items share a prompt, and so do the looks of a sweep: their sound tells them apart.
        sound = request.clip and [request.clip.duration_s, xxh64_hexdigest(request.clip.samples().tobytes())]
        seed = fingerprint([request.prompt, request.options, request.params.get("seed"), sound])
        return random.Random(seed).randrange(count)


class SilenceBaseline(BaselineModel):
    polled_every_s = 0.04

    def check(self, needs: Needs) -> None:
        SilenceParams.of(needs.params)

    def form(self, needs: Needs) -> str | None:
        return "samples" if needs.sound else None

    def reply_if_due(self, heard: Samples, system: str | None, params: Mapping[str, Any]) -> str | None:
        return _STOCK_REPLIES[0] if silence_has_lasted(heard, SilenceParams.of(params)) else None

    def speaks(self, request: Request) -> bool:
        params = SilenceParams.of(request.params)
        return request.clip is not None and silence_has_lasted(request.clip.samples(), params)


def silence_has_lasted(samples: Samples, params: SilenceParams) -> bool:
    """Tell whether the sound ends in `silence_s` of quiet. It goes by level alone, so a tone is sound."""
    from scipy.ndimage import median_filter

    if len(samples) < _FRAME:
        return False
    backwards = samples[len(samples) % _FRAME :].reshape(-1, _FRAME).std(axis=1)[::-1]
    levels = median_filter(backwards, 2 * _CLICK_FRAMES + 1, mode="nearest")
    room, loudest = np.percentile(levels, 10), levels.max()
    # Sound stands clear of the room's noise, within limits set by the loudest: a clip may have no pause,
    # or no noise.
    sounding = levels > max(np.clip(3 * room, loudest / 30, loudest / 4), _INAUDIBLE)
    quiet_frames = int(sounding.argmax()) if sounding.any() else len(levels)
    return quiet_frames * _FRAME / SPEECH_RATE >= params.silence_s
