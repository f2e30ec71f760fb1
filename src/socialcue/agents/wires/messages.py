"""Read a message as JSON or as Pipecat's protobuf, and tell which wire it belongs to."""

import json
from functools import cache
from typing import Any

from socialcue.agents.wires import Message

# Of Pipecat's frames.proto, the fields that we use: each kind's number, and its fields' numbers and types.
_KINDS: dict[str, tuple[int, dict[str, tuple[int, str]]]] = {
    "text": (1, {"text": (3, "STRING")}),
    "audio": (2, {"audio": (3, "BYTES"), "sample_rate": (4, "UINT32"), "num_channels": (5, "UINT32")}),
    "transcription": (3, {}),
    "message": (4, {"data": (1, "STRING")}),
    "interruption": (5, {}),
}


def json_object(text: str) -> dict[str, Any] | None:
    try:
        value = json.loads(text)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


@cache
def frame_class() -> Any:
    """Build the class of Pipecat's frames, since generated code is tied to a range of protobuf's versions."""
    from google.protobuf import descriptor_pb2, message_factory

    file = descriptor_pb2.FileDescriptorProto(name="frames.proto", syntax="proto3")
    frame = file.message_type.add(name="Frame", oneof_decl=[{"name": "kind"}])
    for kind, (number, fields) in _KINDS.items():
        frame.field.add(name=kind, number=number, type_name=kind.title(), oneof_index=0)
        inner = file.message_type.add(name=kind.title())
        for name, (inner_number, type_name) in fields.items():
            inner.field.add(name=name, number=inner_number, type=f"TYPE_{type_name}")
    return message_factory.GetMessages([file])["Frame"]


def pipecat_frame(data: bytes) -> Any | None:
    from google.protobuf.message import DecodeError

    try:
        return frame_class().FromString(data)
    except DecodeError:
        return None


def route_of(message: Message) -> str | None:
    """Name the route that a message seems to belong to. A binary one that fits no other is `pcm`."""
    if isinstance(message, str):
        event = json_object(message) or {}
        media = event.get("media")
        has_sound = event.get("event") == "media" and isinstance(media, dict) and "payload" in media
        return "twilio" if has_sound or ("event" in event and "streamSid" in event) else None
    frame = pipecat_frame(message)
    # A few samples can parse by chance, but not into sound with a rate or into a JSON object.
    if frame and ((frame.audio.audio and frame.audio.sample_rate) or json_object(frame.message.data)):
        return "pipecat"
    return "pcm"
