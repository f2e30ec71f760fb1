"""Gemini's Live API."""

import json
from base64 import urlsafe_b64decode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from pybase64 import b64encode_as_string
from pydantic.alias_generators import to_camel, to_snake
from websockets.asyncio.client import ClientConnection

from socialcue.agents.base import Abilities
from socialcue.agents.playout import Playout
from socialcue.agents.service import ServiceConnection, StreamingService, event_of, text_of
from socialcue.agents.sockets import open_socket
from socialcue.agents.stream import Chunk, Setup
from socialcue.agents.wires import Audio
from socialcue.core.errors import InputError, suggestion
from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.media.sound import SPEECH_RATE, pcm_bytes
from socialcue.routes.base import Access, Needs
from socialcue.routes.faults import HttpError
from socialcue.routes.gemini import model_path, read_usage, recalls_history, split_version, tokens_per_frame
from socialcue.routes.keys import GEMINI, Credentials
from socialcue.routes.params import for_service
from socialcue.routes.prices import usage_of

_PCM = f"audio/pcm;rate={SPEECH_RATE}"
_REPLY_RATE = 24_000
_LONGEST_S = {False: 600.0, True: 120.0}
"""A connection lasts about ten minutes, and a session with pictures two."""
_DETECTION = (
    "start_of_speech_sensitivity",
    "end_of_speech_sensitivity",
    "prefix_padding_ms",
    "silence_duration_ms",
)
_GENERATION = (
    *("responseModalities", "temperature", "topP", "topK", "maxOutputTokens", "mediaResolution", "seed"),
    *("speechConfig", "thinkingConfig", "enableAffectiveDialog", "translationConfig"),
)
"""The fields of a `LiveConnectConfig` that the service takes inside `generationConfig`."""
_FIELDS = (
    *_GENERATION,
    *("generationConfig", "systemInstruction", "tools", "sessionResumption", "inputAudioTranscription"),
    *("outputAudioTranscription", "realtimeInputConfig", "contextWindowCompression", "proactivity"),
    *("historyConfig", "avatarConfig", "safetySettings", "labels"),
)


class GeminiLiveAgent(StreamingService):
    sound_tokens_per_s = 32

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access, GEMINI)

    def tokens_per_frame(self, needs: Needs) -> int:
        return tokens_per_frame(self.spec.name, needs.params)

    def check(self, needs: Needs) -> None:
        if needs.longest_s > _LONGEST_S[needs.picture]:
            remedy = "Use --input audio, or a later" if needs.picture else "Give those items a later"
            raise InputError(
                f"{self.spec.label} takes up to {_LONGEST_S[needs.picture]:.0f} s of such a stream, "
                f"and one lasts {needs.longest_s:.0f} s. {remedy} start_s."
            )

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        gives_sound = set(_opening(params, "")["generationConfig"]["responseModalities"]) <= {"AUDIO"}
        takes_context = recalls_history(self.spec.name)
        return Abilities(frames_per_s=1, takes_context=takes_context, gives_sound=gives_sound)

    @asynccontextmanager
    async def open_session(self, setup: Setup) -> AsyncIterator[ServiceConnection]:
        url, version = split_version(self.url, "v1beta")
        url = f"{url}/ws/google.ai.generativelanguage.{version}.GenerativeService.BidiGenerateContent"
        opening = _opening(setup.params, setup.instructions)
        async with open_socket(
            url, self.credentials.over({"x-goog-api-key": self.credentials.key})
        ) as socket:
            await socket.send(json.dumps({"setup": opening | {"model": model_path(self.spec.name)}}))
            _raise_any_error(event_of(await socket.recv()))
            if recalls_history(self.spec.name):
                await _give_context(socket, setup, opening)
            yield _GeminiConnection(socket, self.credentials)


class _GeminiConnection(ServiceConnection):
    def __init__(self, socket: ClientConnection, credentials: Credentials) -> None:
        super().__init__(socket, credentials)
        self._earlier_usage = Usage()
        """The usage of the turns that are over. Within a turn, each count replaces the last."""
        self.has_heard_server = True

    async def transmit(self, chunk: Chunk) -> None:
        if chunk.jpeg:
            await self.socket.send(json.dumps({"realtime_input": {"video": _blob(chunk.jpeg, "image/jpeg")}}))
        await self.socket.send(json.dumps({"realtime_input": {"audio": _blob(chunk.pcm, _PCM)}}))

    async def take_event(self, event: dict[str, Any], playout: Playout) -> None:
        _raise_any_error(event)
        content = event.get("serverContent", {})
        if content.get("interrupted"):
            playout.clear()
        for piece in _pieces(content):
            if not self.is_replying:
                self.is_replying, self._earlier_usage = True, self.response.usage
            if isinstance(piece, str):
                playout.write(self.credentials.scrub(piece))
            else:
                playout.play(piece)
        if counts := event.get("usageMetadata"):
            self.response = self.response.replace(usage=self._earlier_usage)
            self.add_usage(usage_of(counts, read_usage))
        if _is_over(content):
            self.is_replying = False


def _raise_any_error(event: dict[str, Any]) -> None:
    if "error" in event or "code" in event:
        raise HttpError(200, event)


def _blob(data: bytes, mime_type: str) -> dict[str, str]:
    return {"data": b64encode_as_string(data), "mimeType": mime_type}


async def _give_context(socket: ClientConnection, setup: Setup, opening: dict[str, Any]) -> None:
    """Send the earlier dialogue as an unfinished turn, which starts no reply, or else as initial history."""
    blobs = [_blob(jpeg, "image/jpeg") for jpeg in setup.context_frames]
    blobs += [_blob(pcm_bytes(setup.context), _PCM)] if len(setup.context) else []
    as_history = bool(opening.get("historyConfig", {}).get("initialHistoryInClientContent"))
    if blobs or as_history:
        turns = (
            {"turns": [{"role": "user", "parts": [{"inlineData": blob} for blob in blobs]}]} if blobs else {}
        )
        await socket.send(json.dumps({"client_content": {**turns, "turnComplete": as_history}}))


def _opening(params: Mapping[str, Any], instructions: str) -> dict[str, Any]:
    """Make a session's first message from the fields of a `LiveConnectConfig`, in either spelling."""
    given = for_service(params, {"max_tokens": "max_output_tokens"})
    detection = {name: given.pop(name) for name in _DETECTION if name in given}
    for name in _DETECTION[:2]:
        if str(detection.get(name)).lower() in ("low", "high"):
            detection[name] = f"{name.partition('_')[0]}_SENSITIVITY_{detection[name]}".upper()
    defaults = {
        "systemInstruction": instructions,
        "generationConfig": {"responseModalities": ["AUDIO"]},
        "outputAudioTranscription": {},
        "realtimeInputConfig": {"automaticActivityDetection": _in_camel_case(detection)},
    }
    opening = for_service(_in_camel_case(given), defaults=defaults)
    for name in given:
        if to_camel(name) not in _FIELDS:
            hint = suggestion(name, [*_DETECTION, *map(to_snake, _FIELDS)])
            raise InputError(f"Gemini Live takes no --param {name}. {hint}")
    if isinstance(text := opening.get("systemInstruction"), str):
        opening["systemInstruction"] = {"role": "user", "parts": [{"text": text}]}
    if isinstance(generation := opening["generationConfig"], dict):
        generation |= {name: opening.pop(name) for name in _GENERATION if name in opening}
    if not isinstance(generation, dict) or not isinstance(generation.get("responseModalities"), list):
        raise InputError(
            '--param generation_config is a JSON object, and response_modalities a list: ["AUDIO"].'
        )
    generation["responseModalities"] = [str(each).upper() for each in generation["responseModalities"]]
    return opening


def _in_camel_case(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Respell the names at every depth. Lists are left alone, since a tool's own names are in one."""
    return {
        to_camel(name): _in_camel_case(value) if isinstance(value, dict) and name != "labels" else value
        for name, value in fields.items()
    }


def _is_over(content: dict[str, Any]) -> bool:
    """Whether the reply is over. A model that works on after its turn says so, until it is idle."""
    status = content.get("interactionStatus", "UNSPECIFIED")
    return bool(content.get("turnComplete") if status.endswith("UNSPECIFIED") else status == "IDLE")


def _pieces(content: dict[str, Any]) -> list[str | Audio]:
    pieces: list[str | Audio] = []
    for part in content.get("modelTurn", {}).get("parts", ()):
        if data := part.get("inlineData", {}).get("data"):
            pieces.append(Audio(urlsafe_b64decode(data), _REPLY_RATE))
        elif part.get("text") and not part.get("thought"):
            pieces.append(text_of(part["text"]))
    if words := content.get("outputTranscription", {}).get("text"):
        pieces.append(text_of(words))
    return pieces
