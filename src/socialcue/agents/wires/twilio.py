"""Twilio's side of a bidirectional Media Stream: JSON messages, with base64 μ-law at 8 kHz."""

import base64
import json
import secrets
from collections.abc import Mapping
from typing import Any

from pybase64 import b64encode_as_string

from socialcue.agents.wires import Clear, Event, Mark, Message, Wire, WireError
from socialcue.agents.wires.messages import json_object, route_of
from socialcue.agents.wires.samples import Format, SampleReader, to_mulaw, without_header

_FORMAT = Format(8_000, 1, "mulaw")


class TwilioWire(Wire):
    rate = _FORMAT.rate

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.parameters = {
            name: value if isinstance(value, str) else json.dumps(value)
            for name, value in params.items()
            if value is not None
        }
        """The stream's `customParameters`, which Twilio gives only as text."""
        self.account_sid = self.parameters.get("AccountSid", "AC" + "0" * 32)
        self.call_sid = "CA" + secrets.token_hex(16)
        self.stream_sid = "MZ" + secrets.token_hex(16)
        self._messages = self._chunks = self._samples = 0
        self._reader = SampleReader()

    def opening(self) -> list[Message]:
        connected = json.dumps({"event": "connected", "protocol": "Call", "version": "1.0.0"})
        start = self._message(
            "start",
            accountSid=self.account_sid,
            streamSid=self.stream_sid,
            callSid=self.call_sid,
            tracks=["inbound"],
            mediaFormat={"encoding": "audio/x-mulaw", "sampleRate": self.rate, "channels": 1},
            customParameters=self.parameters,
        )
        return [connected, start]

    def encode(self, pcm16: bytes) -> str:
        start_ms = self._samples * 1000 // self.rate
        self._chunks += 1
        self._samples += len(pcm16) // 2
        self._messages += 1
        # Written out, since it is sent 50 times a second and holds nothing that needs escaping.
        return (
            f'{{"event": "media", "sequenceNumber": "{self._messages}", "media": {{"track": "inbound", '
            f'"chunk": "{self._chunks}", "timestamp": "{start_ms}", '
            f'"payload": "{b64encode_as_string(to_mulaw(pcm16))}"}}, "streamSid": "{self.stream_sid}"}}'
        )

    def decode(self, message: Message) -> list[Event]:
        if isinstance(message, bytes):
            raise WireError("a binary message, where Twilio's are text", route_of(message))
        event = json_object(message)
        if event is None:
            raise WireError("text that is not a JSON object, as Twilio's messages are")
        kind = event.get("event")
        if kind not in ("media", "mark", "clear"):
            return []
        if event.get("streamSid", self.stream_sid) != self.stream_sid:
            raise WireError(f"a {kind} message whose streamSid is not this call's, which Twilio would drop")
        if kind == "media":
            return self._sound(_text(event, "media", "payload"))
        return [Mark(_text(event, "mark", "name")) if kind == "mark" else Clear()]

    def reached(self, mark: Mark) -> str:
        return self._message("mark", name=mark.name)

    def closing(self) -> list[Message]:
        return [self._message("stop", accountSid=self.account_sid, callSid=self.call_sid)]

    def _message(self, event: str, **body: object) -> str:
        self._messages += 1
        return json.dumps(
            {"event": event, "sequenceNumber": str(self._messages), event: body, "streamSid": self.stream_sid}
        )

    def _sound(self, payload: str) -> list[Event]:
        try:
            data = base64.b64decode(payload, validate=True)
        except ValueError:
            raise WireError("a media.payload that is not base64") from None
        data, form = without_header(data, _FORMAT)
        if form != _FORMAT:
            raise WireError("a WAV file that is not mono μ-law at 8 kHz, which Twilio would play as noise")
        return self._reader.read(data, form)


def _text(event: Mapping[str, Any], kind: str, name: str) -> str:
    body = event.get(kind)
    if not isinstance(body, dict) or not isinstance(text := body.get(name), str):
        raise WireError(f"a {kind} message with no text in {kind}.{name}")
    return text
