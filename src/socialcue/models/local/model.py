"""The `local` route. It gets what a remote model gets, and replies in plain text as one would."""

import asyncio
import json
import re
from collections.abc import Mapping
from importlib.resources import files
from typing import Any

import numpy as np

from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.core.questions import Reply
from socialcue.core.record import fingerprint
from socialcue.core.spec import Spec
from socialcue.faces.places import place_in
from socialcue.media.cutter import cores
from socialcue.media.sound import Samples
from socialcue.models.base import Model, Request
from socialcue.models.local.choosing import option_scores
from socialcue.models.local.explaining import explain
from socialcue.models.local.params import LocalParams
from socialcue.models.local.turns import last_words, sounds_finished, turn_is_over
from socialcue.nets.embeddings import embed
from socialcue.nets.faces import can_see, load_face_networks
from socialcue.nets.language import chat, load_language_model
from socialcue.nets.speech import load_whisper
from socialcue.routes.base import Access, Needs

_UNHEARD = "Sorry, I did not catch that."
_CONTEXT_WORDS = 60
_STAGE_DIRECTION = re.compile(r"\(.*?\)")


class LocalModel(Model[tuple[Request, Samples]]):
    polled_every_s = 0.1

    def __init__(self, spec: Spec, access: Access) -> None:
        if spec.name or spec.url:
            raise InputError(
                f"The model local takes no name or URL, as in {str(spec)!r}. To change its networks, use "
                "--param whisper=NAME or --param language_model=NAME."
            )
        super().__init__(spec, access)
        self.most_at_once = cores()

    def check(self, needs: Needs) -> None:
        LocalParams.of(needs.params)

    def form(self, needs: Needs) -> str:
        seen = ", and frames where people are named by place" * needs.picture
        return ("samples" if needs.sound else "text") + seen

    def reply_if_due(self, heard: Samples, system: str | None, params: Mapping[str, Any]) -> str | None:
        own = LocalParams.of(params)
        return reply_to(last_words(heard, own), system, own) if turn_is_over(heard, own) else None

    def pack(self, request: Request) -> tuple[Request, Samples]:
        samples = request.clip.samples() if request.clip else np.zeros(0, np.float32)
        if len(samples):
            _load_networks(request)
        if request.clip and request.clip.has_picture and can_see() and any(map(place_in, request.options)):
            load_face_networks()
        return request, samples

    async def send(self, payload: tuple[Request, Samples]) -> Reply:
        return Reply(text=await asyncio.to_thread(answer, *payload))


def _load_networks(request: Request) -> None:
    """Load what a request needs, so that a download counts neither as latency nor against its time limit."""
    params = LocalParams.of(request.params)
    load_whisper(params.whisper if request.task in ("who", "why") else params.turn_whisper)
    if request.task in ("who", "why"):
        embed([""])
    elif request.task == "how":
        load_language_model(params.language_model)


def answer(request: Request, samples: Samples) -> str:
    """Answer a request. The same clip and text always get the same answer."""
    params = LocalParams.of(request.params)
    match request.task:
        case "who":
            return _best(request, option_scores(request, samples, params))
        case "why":
            scores, steps = explain(request, samples, params)
            trace = [step.to_data() for step in steps]
            return json.dumps({"answer": _best(request, scores), "steps": trace}, ensure_ascii=False)
        case "when" if len(samples):
            return "A" if turn_is_over(samples, params) else "B"
        case "when" if request.transcript:
            return "A" if sounds_finished(request.transcript) else "B"
        case "when" | "emotion":
            # With nothing to go by, it guesses. It hears no feeling in a voice.
            return _best(request, [0.0] * len(request.options))
        case _:
            heard = last_words(samples, params) if len(samples) else request.transcript or ""
            return reply_to(heard, request.system, params)


def reply_to(heard: str, system: str | None, params: LocalParams) -> str:
    if not heard.strip():
        return _UNHEARD
    template = files(__package__).joinpath("reply.txt").read_text(encoding="utf-8")
    # So small a model only repeats a plain message. It does better at adding a line to a script.
    role, script, opening = template.strip().split("\n---\n")
    message = script.format(heard=" ".join(heard.split()[-_CONTEXT_WORDS:]))
    text = chat(system or role, message, opening, params.max_tokens, params.language_model)
    line = _STAGE_DIRECTION.sub("", text).strip().partition("\n")[0].strip('"“” ')
    # The token limit can stop it in the middle of a sentence.
    whole = re.match(r".*[.?!]", line)
    return whole[0] if whole else line


def _best(request: Request, scores: list[float]) -> str:
    """The letter of the highest score. A hash of the text breaks ties, so a guess favours no letter."""
    tied = [letter for letter, score in zip(LETTERS, scores, strict=False) if score >= max(scores) - 1e-6]
    return min(tied, key=lambda letter: fingerprint([request.prompt, request.options, letter]))
