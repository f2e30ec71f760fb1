"""A client of Pipecat's WebSocket transport: protobuf frames, some of which hold RTVI's JSON."""

import json
from collections.abc import Mapping
from typing import Any

from socialcue.agents.wires import Clear, Event, Message, Wire, WireError, Words
from socialcue.agents.wires.messages import frame_class, json_object, pipecat_frame, route_of
from socialcue.agents.wires.samples import Format, SampleReader, sending_rate, without_header

_RTVI = "rtvi-ai"
_RTVI_VERSION = "1.0.0"
"""Servers of RTVI 1 and 2 both take it."""


class PipecatWire(Wire):
    known_params = frozenset({"rate"})

    def __init__(self, params: Mapping[str, Any]) -> None:
        # Pipecat does not resample, so this must be the bot's `audio_in_sample_rate`.
        self.rate = sending_rate(params)
        self._frame = frame_class()
        self._reader = SampleReader()

    def opening(self) -> list[Message]:
        """Say that the client is ready, since bots made from Pipecat's template do not greet before that."""
        client = {"version": _RTVI_VERSION, "about": {"library": "socialcue"}}
        ready = {"label": _RTVI, "type": "client-ready", "id": "1", "data": client}
        return [self._serialized(message={"data": json.dumps(ready)})]

    def encode(self, pcm16: bytes) -> bytes:
        return self._serialized(audio={"audio": pcm16, "sample_rate": self.rate, "num_channels": 1})

    def decode(self, message: Message) -> list[Event]:
        if isinstance(message, str):
            raise WireError("text, where Pipecat's frames are binary", route_of(message))
        frame = pipecat_frame(message)
        if frame is None:
            raise WireError("a binary message that is not one of Pipecat's frames", "pcm")
        match frame.WhichOneof("kind"):
            case "audio" if frame.audio.audio:
                stated = Format(frame.audio.sample_rate, frame.audio.num_channels or 1)
                return self._reader.read(*without_header(frame.audio.audio, stated))
            case "interruption":
                self._reader.clear()
                return [Clear()]
            case "text":
                return _words(frame.text.text)
            case "message":
                return _rtvi_events(json_object(frame.message.data) or {})
        # A transcription is of the caller.
        return []

    def _serialized(self, **kind: Mapping[str, Any]) -> bytes:
        return bytes(self._frame(**kind).SerializeToString())


def _rtvi_events(message: Mapping[str, Any]) -> list[Event]:
    data = message.get("data")
    if message.get("label") != _RTVI or not isinstance(data, dict):
        return []
    if message.get("type") == "error" and data.get("fatal"):
        raise WireError("word of a fatal error in its pipeline. Its own log has the cause")
    # The same words come as bot-llm-text, bot-transcription and bot-output too, spoken or not.
    return _words(data.get("text")) if message.get("type") == "bot-tts-text" else []


def _words(text: object) -> list[Event]:
    return [Words(text.strip())] if isinstance(text, str) and text.strip() else []
