"""Gemini's Live API."""

import json
from base64 import urlsafe_b64decode
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

from pybase64 import b64encode_as_string
from pydantic.alias_generators import to_camel, to_snake
from websockets.asyncio.client import ClientConnection

from socialcue.core.calls import Usage
from socialcue.core.errors import InputError, suggestion
from socialcue.core.spec import Spec
from socialcue.media.sound import SPEECH_RATE, pcm_bytes
from socialcue.models.base import Access, Needs
from socialcue.models.faults import HttpError
from socialcue.models.gemini.generations import recalls_history, tokens_per_frame
from socialcue.models.gemini.model import model_path, read_usage, split_version
from socialcue.models.keys import GEMINI, Credentials
from socialcue.models.live.feed import Feed
from socialcue.models.live.playout import Playout
from socialcue.models.live.service import ServiceConnection, StreamingService, event_of, text_of
from socialcue.models.live.sockets import open_socket
from socialcue.models.live.stream import Chunk
from socialcue.models.live.wires import Audio
from socialcue.models.params import for_service
from socialcue.models.replies import usage_of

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


class GeminiLiveModel(StreamingService):
    sound_tokens_per_s = 32

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access, GEMINI)
        self.takes_context = recalls_history(spec.name)

    def tokens_per_frame(self, needs: Needs) -> int:
        return tokens_per_frame(self.spec.name, needs.params)

    def check(self, needs: Needs) -> None:
        _setup(needs.params, "")
        if needs.longest_s > _LONGEST_S[needs.picture]:
            remedy = "Use --input audio, or a later" if needs.picture else "Give those items a later"
            raise InputError(
                f"{self.spec.label} takes up to {_LONGEST_S[needs.picture]:.0f} s of such a stream, "
                f"and one lasts {needs.longest_s:.0f} s. {remedy} start_s."
            )

    def gives_sound(self, params: Mapping[str, Any]) -> bool:
        return set(_setup(params, "")["generationConfig"]["responseModalities"]) <= {"AUDIO"}

    @asynccontextmanager
    async def open_session(self, feed: Feed) -> AsyncIterator[ServiceConnection]:
        url, version = split_version(self.url, "v1beta")
        url = f"{url}/ws/google.ai.generativelanguage.{version}.GenerativeService.BidiGenerateContent"
        setup = _setup(feed.params, "\n\n".join(filter(None, [feed.system, feed.prompt])))
        async with open_socket(
            url, self.credentials.over({"x-goog-api-key": self.credentials.key})
        ) as socket:
            await socket.send(json.dumps({"setup": setup | {"model": model_path(self.spec.name)}}))
            _raise_any_error(event_of(await socket.recv()))
            if self.takes_context:
                await _give_context(socket, feed, setup)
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
        await self.socket.send(
            json.dumps({"realtime_input": {"audio": _blob(pcm_bytes(chunk.samples), _PCM)}})
        )

    async def take_event(self, event: dict[str, Any], playout: Playout) -> None:
        _raise_any_error(event)
        content = event.get("serverContent", {})
        if content.get("interrupted"):
            playout.clear()
        for piece in _pieces(content):
            if not self.is_replying:
                self.is_replying, self._earlier_usage = True, self.reply.usage
            if isinstance(piece, str):
                playout.write(self.credentials.scrub(piece))
            else:
                playout.play(piece)
        if counts := event.get("usageMetadata"):
            self.reply = self.reply.replace(usage=self._earlier_usage)
            self.add_usage(usage_of(counts, read_usage))
        if _is_over(content):
            self.is_replying = False


def _raise_any_error(event: dict[str, Any]) -> None:
    if "error" in event or "code" in event:
        raise HttpError(200, event)


def _blob(data: bytes, mime_type: str) -> dict[str, str]:
    return {"data": b64encode_as_string(data), "mimeType": mime_type}


async def _give_context(socket: ClientConnection, feed: Feed, setup: dict[str, Any]) -> None:
    """Send the earlier dialogue as an unfinished turn, which starts no reply, or else as initial history."""
    blobs = [_blob(jpeg, "image/jpeg") for jpeg in feed.context_frames]
    blobs += [_blob(pcm_bytes(feed.context), _PCM)] if len(feed.context) else []
    as_history = bool(setup.get("historyConfig", {}).get("initialHistoryInClientContent"))
    if blobs or as_history:
        turns = (
            {"turns": [{"role": "user", "parts": [{"inlineData": blob} for blob in blobs]}]} if blobs else {}
        )
        await socket.send(json.dumps({"client_content": {**turns, "turnComplete": as_history}}))


def _setup(params: Mapping[str, Any], instructions: str) -> dict[str, Any]:
    """Make a session's first message from the fields of a `LiveConnectConfig`, in either spelling."""
    given = for_service(params, {"max_tokens": "max_output_tokens"})
    detection = {name: given.pop(name) for name in _DETECTION if name in given}
    for name in _DETECTION[:2]:
        if str(detection.get(name)).lower() in ("low", "high"):
            detection[name] = f"{name.partition('_')[0]}_SENSITIVITY_{detection[name]}".upper()
    defaults = {
        "systemInstruction": instructions,
        "responseModalities": ["AUDIO"],
        "outputAudioTranscription": {},
        "realtimeInputConfig": {"automaticActivityDetection": _in_camel_case(detection)},
    }
    setup = for_service(_in_camel_case(given), defaults=defaults)
    for name in given:
        if to_camel(name) not in _FIELDS:
            hint = suggestion(name, [*_DETECTION, *map(to_snake, _FIELDS)])
            raise InputError(f"Gemini Live takes no --param {name}. {hint}")
    if isinstance(text := setup.get("systemInstruction"), str):
        setup["systemInstruction"] = {"role": "user", "parts": [{"text": text}]}
    generation = setup.pop("generationConfig", {})
    if not isinstance(generation, dict) or not isinstance(
        modalities := setup.get("responseModalities"), list
    ):
        raise InputError(
            '--param generation_config is a JSON object, and response_modalities a list: ["AUDIO"].'
        )
    setup["responseModalities"] = [str(each).upper() for each in modalities]
    generation |= {name: setup.pop(name) for name in _GENERATION if name in setup}
    return setup | {"generationConfig": generation}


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
