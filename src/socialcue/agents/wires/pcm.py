"""Any socket of raw sound: binary messages of 16-bit mono both ways, and a text message to clear."""

from collections.abc import Mapping
from typing import Any

from socialcue.agents.wires import Clear, Event, Message, Wire, WireError
from socialcue.agents.wires.messages import route_of
from socialcue.agents.wires.samples import Format, SampleReader, sending_rate, without_header
from socialcue.core.errors import InputError


class PcmWire(Wire):
    known_params = frozenset({"rate", "clear"})

    def __init__(self, params: Mapping[str, Any]) -> None:
        self.rate = sending_rate(params)
        clear = "clear" if params.get("clear") is None else params["clear"]
        if not isinstance(clear, str) or not clear.strip():
            raise InputError(
                "--param clear is a word that only the agent's request to drop its queued sound holds. "
                'For a message such as {"type": "flush"}, give clear=flush.'
            )
        self._clear = clear
        self._form = Format(self.rate)
        self._reader = SampleReader()

    def encode(self, pcm16: bytes) -> bytes:
        return pcm16

    def decode(self, message: Message) -> list[Event]:
        route = route_of(message)
        if route == "twilio":
            raise WireError("a message of Twilio's Media Streams, not raw sound", route)
        if route == "pipecat":
            raise WireError("one of Pipecat's frames, not raw sound", route)
        if isinstance(message, bytes):
            # A streamed WAV file has one header, which holds for all that follows.
            data, self._form = without_header(message, self._form)
            return self._reader.read(data, self._form)
        if self._clear not in message:
            return []
        self._reader.clear()
        return [Clear()]
