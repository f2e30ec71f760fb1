"""OpenAI's Realtime API, and the servers that speak it."""

import asyncio
import json
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from itertools import count
from typing import Any
from urllib.parse import urlencode, urlsplit

from pybase64 import b64decode, b64encode_as_string
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosedOK

from socialcue.agents.base import Abilities
from socialcue.agents.playout import Playout
from socialcue.agents.service import ServiceConnection, StreamingService, event_of, text_of
from socialcue.agents.sockets import open_socket
from socialcue.agents.stream import Chunk, Setup
from socialcue.agents.wires import Audio
from socialcue.core.errors import InputError, ServiceError, ThrottledError
from socialcue.core.responses import Finish, Usage
from socialcue.core.spec import Spec
from socialcue.media.sound import pcm_bytes
from socialcue.routes.base import Access, Needs
from socialcue.routes.faults import HttpError, classify
from socialcue.routes.keys import OPENAI, Credentials, openai_headers
from socialcue.routes.params import for_service
from socialcue.routes.prices import usage_of
from socialcue.routes.vendor import other_model

_RATE = 24_000
_DETECTION = ("threshold", "prefix_padding_ms", "silence_duration_ms", "eagerness", "idle_timeout_ms")
_FINISHES: dict[str, Finish] = {"max_output_tokens": "truncated", "content_filter": "blocked"}
_TRUNCATE = "conversation.item.truncate"
_ACKNOWLEDGEMENT_S = 2.0
"""Some compatible servers acknowledge nothing."""


class RealtimeAgent(StreamingService):
    sound_tokens_per_s = 10

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access, OPENAI)

    def tokens_per_frame(self, needs: Needs) -> int:
        return 85

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        modalities = _session(params, "")["output_modalities"]
        return Abilities(_RATE, frames_per_s=1, gives_sound="audio" in modalities)

    @asynccontextmanager
    async def open_session(self, setup: Setup) -> AsyncIterator[ServiceConnection]:
        url = self.url.removesuffix("/realtime")
        url = f"{url if urlsplit(url).path else f'{url}/v1'}/realtime?{urlencode({'model': self.spec.name})}"
        async with open_socket(url, openai_headers(url, self.credentials)) as socket:
            connection = _RealtimeConnection(socket, self.credentials, self.spec.name)
            await connection.set_up(setup)
            yield connection


class _RealtimeConnection(ServiceConnection):
    def __init__(self, socket: ClientConnection, credentials: Credentials, model: str) -> None:
        super().__init__(socket, credentials)
        self._model = model
        self._is_interruptible = True
        self._item: str | None = None
        """The id of the newest reply that has sound."""
        self._item_s = 0.0
        self._numbers = count()
        self._is_set_up = False
        self._survived: HttpError | None = None
        """An error that left the session open. It is the likely cause if no reply follows."""

    async def set_up(self, setup: Setup) -> None:
        """Send the settings, and the context as a message, which turn detection never hears."""
        session = _session(setup.params, setup.instructions)
        detection = session["audio"]["input"]["turn_detection"]
        self._is_interruptible = detection.get("interrupt_response", True)
        await self._send_event("session.update", session=session)
        await self._await_event("session.updated")
        if len(setup.context):
            audio = {"type": "input_audio", "audio": b64encode_as_string(pcm_bytes(setup.context))}
            await self._send_message([*map(_image, setup.context_frames), audio])
            await self._await_event("conversation.item.")
        self._is_set_up = True

    async def transmit(self, chunk: Chunk) -> None:
        if chunk.jpeg:
            await self._send_message([_image(chunk.jpeg)])
        audio = b64encode_as_string(chunk.pcm)
        await self._send_event("input_audio_buffer.append", audio=audio)

    async def take_event(self, event: dict[str, Any], playout: Playout) -> None:
        kind = self._noted(event)
        if kind.startswith("response."):
            self.is_replying = kind != "response.done"
        if kind.startswith("response.") and kind.endswith(("text.delta", "audio_transcript.delta")):
            playout.write(self.credentials.scrub(text_of(event["delta"])))
        elif kind in ("response.output_audio.delta", "response.audio.delta"):
            playout.play(audio := Audio(b64decode(event["delta"]), _RATE))
            if event.get("item_id") != self._item:
                self._item, self._item_s = event.get("item_id"), 0.0
            self._item_s += len(audio.pcm) / 2 / _RATE
        elif kind == "response.done":
            self._note_ending(event.get("response") or {})
        elif kind == "input_audio_buffer.speech_started" and self._is_interruptible:
            await self._interrupt(playout)

    async def finish(self, was_answered: bool) -> None:
        if self._survived and not was_answered:
            raise self._survived
        await super().finish(was_answered)

    def describe_hang_up(self, closed: ConnectionClosedOK) -> str:
        if self._survived:
            raise self._survived
        return super().describe_hang_up(closed)

    async def _send_event(self, kind: str, **fields: object) -> None:
        """Send an event. Its id names its kind, since an error gives only the id of the event behind it."""
        event = {"type": kind, "event_id": f"{kind}-{next(self._numbers)}", **fields}
        await self.socket.send(json.dumps(event))

    async def _send_message(self, content: list[dict[str, str]]) -> None:
        item = {"type": "message", "role": "user", "content": content}
        await self._send_event("conversation.item.create", item=item)

    async def _interrupt(self, playout: Playout) -> None:
        """Drop the queued sound, and tell the server how much of the reply was heard."""
        unheard_s = playout.queued_s
        playout.clear()
        if self._item and unheard_s:
            item, self._item = self._item, None
            heard_ms = int(max(self._item_s - unheard_s, 0) * 1000)
            await self.sending(
                self._send_event(_TRUNCATE, item_id=item, content_index=0, audio_end_ms=heard_ms)
            )

    async def _await_event(self, kind: str) -> None:
        with suppress(TimeoutError):
            async with asyncio.timeout(_ACKNOWLEDGEMENT_S):
                while not self._noted(event_of(await self.socket.recv())).startswith(kind):
                    pass

    def _noted(self, event: dict[str, Any]) -> str:
        """Note any error or other model that an event names, and return its type."""
        self.has_heard_server = True
        if event.get("error") or event["type"] == "error":
            self._note_error(event.get("error"))
            return "error"
        if other := other_model(self._model, (event.get("session") or {}).get("model")):
            self.response = self.response.replace(served_by=self.credentials.scrub(other))
        return text_of(event["type"])

    def _note_error(self, error: object) -> None:
        """Go on after an error, unless it concerns the account or means that some input was not taken."""
        fault = _fault(error)
        cause = str(error.get("event_id") or "") if isinstance(error, dict) else ""
        if cause.startswith(_TRUNCATE):
            return
        is_lasting = isinstance(classify(fault, "", self.credentials), ServiceError | ThrottledError)
        if cause or is_lasting or not self._is_set_up:
            raise fault
        self._survived = fault

    def _note_ending(self, response: dict[str, Any]) -> None:
        details = response.get("status_details") or {}
        if response.get("status") == "failed":
            raise _fault(details.get("error"))
        self.response = self.response.replace(finish=_FINISHES.get(details.get("reason", ""), "stop"))
        if response.get("usage"):
            self.add_usage(usage_of(response["usage"], _usage))


def _fault(error: object) -> HttpError:
    """Give an error the status that it would have had over HTTP."""
    said = json.dumps(error)
    return HttpError(
        429 if "rate_limit" in said else 400 if "invalid_request" in said else 500, {"error": error}
    )


def _session(params: Mapping[str, Any], instructions: str) -> dict[str, Any]:
    given = for_service(params, {"max_tokens": "max_output_tokens"})
    chosen = given.pop("turn_detection", "semantic_vad" if "eagerness" in given else "server_vad")
    detection = {"type": chosen} if isinstance(chosen, str) else chosen
    if not isinstance(detection, dict) or params.get("turn_detection", chosen) is None:
        raise InputError(
            "A live agent must find the turn itself: turn_detection is server_vad, semantic_vad or JSON."
        )
    detection = {
        "type": "server_vad",
        **detection,
        **{name: given.pop(name) for name in _DETECTION if name in given},
    }
    audio = {"input": {"format": {"type": "audio/pcm", "rate": _RATE}, "turn_detection": detection}}
    audio |= {"output": {"voice": given.pop("voice")}} if "voice" in given else {}
    session = {
        "type": "realtime",
        "instructions": instructions,
        "output_modalities": ["audio"],
        "audio": audio,
    }
    match merged := for_service(given, defaults=session):
        case {"output_modalities": list(), "audio": {"input": {"turn_detection": dict()}}}:
            return merged
    raise InputError(
        '--param output_modalities is a list, such as ["text"]. audio, audio.input and its turn_detection '
        "are JSON objects."
    )


def _image(jpeg: bytes) -> dict[str, str]:
    return {
        "type": "input_image",
        "image_url": f"data:image/jpeg;base64,{b64encode_as_string(jpeg)}",
        "detail": "low",
    }


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("input_token_details") or {}
    return Usage(
        input_tokens=usage.get("input_tokens"),
        output_tokens=usage.get("output_tokens"),
        cached_tokens=details.get("cached_tokens"),
        audio_tokens=details.get("audio_tokens"),
        cached_audio_tokens=(details.get("cached_tokens_details") or {}).get("audio_tokens"),
        output_audio_tokens=(usage.get("output_token_details") or {}).get("audio_tokens"),
    )
