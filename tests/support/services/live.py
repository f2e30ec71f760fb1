"""OpenAI Realtime and Gemini Live. Each speaks once it has heard enough, or enough quiet."""

import base64
import io
import json
import ssl
import threading
from dataclasses import dataclass, field
from typing import ClassVar

import numpy as np
import trustme
from PIL import Image
from websockets.exceptions import ConnectionClosed
from websockets.sync.server import serve

from socialcue.media.sound import to_pcm
from tests.support.services.server import RejectedError, require
from tests.support.speech import voice


@dataclass
class Session:
    """What one connection was sent."""

    settings: dict = field(default_factory=dict)
    context_s: float = 0.0
    sound: list = field(default_factory=list)
    heard_s: float = 0.0
    frames: list = field(default_factory=list)
    spoke: bool = False
    interrupted: bool = False
    truncations: list = field(default_factory=list)


class LiveStandIn:
    """`speaks(session)` is asked after each chunk. It may give "drop" to hang up instead."""

    rate = scheme = usual_usage = None
    tls = None

    def __init__(self, speaks=lambda session: False, key=None, text="Of course.", reply_s=1.2):
        self.speaks, self.key, self.text = speaks, key, text
        self.reply_pcm = to_pcm(voice(reply_s, 24_000)).tobytes()
        self.sessions, self.headers = [], []
        self.usage = self.usual_usage
        self.interrupts = lambda session: False

    def __enter__(self):
        self._server = serve(
            self._serve,
            "127.0.0.1",
            0,
            ssl=self.tls,
            process_request=self._admit,
            max_size=None,
            compression=None,
        )
        self.url = f"{self.scheme}://127.0.0.1:{self._server.socket.getsockname()[1]}"
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()

    def _admit(self, socket, request):
        self.headers.append(request.headers)

    def _serve(self, socket):
        self.sessions.append(session := Session())
        try:
            for message in socket:
                self.take(json.loads(message), session, socket)
        except RejectedError as error:
            self.reject(socket, error.response.body["error"])
        except (ConnectionClosed, OSError):
            pass

    def pcm(self, text):
        return np.frombuffer(base64.urlsafe_b64decode(text), "<i2") / 32768

    def see(self, text, session):
        session.frames.append(np.asarray(Image.open(io.BytesIO(base64.urlsafe_b64decode(text)))))

    def hear(self, text, session, socket):
        require(session.settings, "The session is not set up.")
        session.sound.append(samples := self.pcm(text))
        session.heard_s += len(samples) / self.rate
        if session.spoke and not session.interrupted and self.interrupts(session):
            session.interrupted = True
            socket.send(json.dumps(self.interruption))
        if not session.spoke and (decision := self.speaks(session)):
            session.spoke = True
            if decision == "drop":
                socket.close()
                return
            for message in self.reply(base64.b64encode(self.reply_pcm).decode()):
                socket.send(json.dumps(message))


class RealtimeService(LiveStandIn):
    rate, scheme = 24_000, "ws"
    fields = frozenset({"type", "instructions", "output_modalities", "audio", "max_output_tokens"})
    usual_usage: ClassVar = {"input_tokens": 100, "output_tokens": 20}
    interruption: ClassVar = {"type": "input_audio_buffer.speech_started"}
    model = "gpt-realtime-2025-08-28"

    def spec(self):
        return f"openai-realtime:gpt-realtime@{self.url}/v1"

    def _admit(self, socket, request):
        super()._admit(socket, request)
        if request.path != "/v1/realtime?model=gpt-realtime":
            return socket.respond(404, "Not Found")
        given = request.headers.get("authorization")
        return (
            None
            if self.key is None or given == f"Bearer {self.key}"
            else socket.respond(401, f"Incorrect API key: {given}")
        )

    def take(self, event, session, socket):
        if event["type"] == "session.update":
            settings = event["session"]
            for name in settings.keys() - self.fields:
                require(False, f"Unknown parameter: 'session.{name}'.", code="unknown_parameter")
            require(
                settings["audio"]["input"]["format"] == {"type": "audio/pcm", "rate": 24_000}, "Bad format."
            )
            session.settings = settings
            socket.send(json.dumps({"type": "session.updated", "session": {"model": self.model}}))
        elif event["type"] == "conversation.item.create":
            for part in event["item"]["content"]:
                if part["type"] == "input_audio":
                    session.context_s += len(self.pcm(part["audio"])) / self.rate
                else:
                    self.see(part["image_url"].removeprefix("data:image/jpeg;base64,"), session)
            socket.send(json.dumps({"type": "conversation.item.added"}))
        elif event["type"] == "conversation.item.truncate":
            require(event["audio_end_ms"] <= len(self.reply_pcm) / 48, "The audio is shorter than that.")
            session.truncations.append(event)
        else:
            require(event["type"] == "input_audio_buffer.append", "Unknown event.")
            self.hear(event["audio"], session, socket)

    def reject(self, socket, error):
        socket.send(json.dumps({"type": "error", "error": {"type": "invalid_request_error", **error}}))

    def reply(self, audio):
        yield {"type": "response.created"}
        yield {"type": "response.output_audio.delta", "item_id": "item_1", "delta": audio}
        yield from (
            {"type": "response.output_audio_transcript.delta", "delta": letter} for letter in self.text
        )
        yield {"type": "response.done", "response": {"status": "completed", "usage": self.usage}}


class GeminiLiveService(LiveStandIn):
    """The SDK insists on TLS. Point SSL_CERT_FILE at what `trust` writes."""

    rate, scheme = 16_000, "https"
    usual_usage: ClassVar = {"promptTokenCount": 100, "responseTokenCount": 20}
    interruption: ClassVar = {"serverContent": {"interrupted": True}}

    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self._authority = trustme.CA()
        self.tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
        self._authority.issue_cert("127.0.0.1").configure_cert(self.tls)

    def trust(self, path):
        self._authority.cert_pem.write_to_path(str(path))
        return str(path)

    def spec(self):
        return f"gemini-live:gemini-live@{self.url}"

    def take(self, message, session, socket):
        ((kind, body),) = message.items()
        if kind == "setup":
            given = socket.request.headers.get("x-goog-api-key")
            require(self.key is None or given == self.key, f"API key not valid: {given}")
            require(socket.request.path.endswith("GenerativeService.BidiGenerateContent"), "Not found.")
            require(body["generationConfig"]["responseModalities"] == ["AUDIO"], "This model only speaks.")
            session.settings = body
            socket.send(json.dumps({"setupComplete": {}}))
            return
        if kind == "client_content":
            require(not body["turnComplete"], "A finished turn would be answered.")
        blobs = (
            [part["inlineData"] for turn in body["turns"] for part in turn["parts"]]
            if kind == "client_content"
            else body.values()
        )
        for blob in blobs:
            mime_type = blob.get("mimeType") or blob["mime_type"]
            require(mime_type in ("image/jpeg", "audio/pcm;rate=16000"), "Unsupported MIME type.")
            if mime_type == "image/jpeg":
                self.see(blob["data"], session)
            elif kind == "client_content":
                session.context_s += len(self.pcm(blob["data"])) / self.rate
            else:
                self.hear(blob["data"], session, socket)

    def reject(self, socket, error):
        socket.close(1007, error["message"])

    def reply(self, audio):
        # A turn in which the model only thought is no entry.
        yield {
            "serverContent": {
                "modelTurn": {"parts": [{"text": "Hm.", "thought": True}]},
                "turnComplete": True,
            }
        }
        yield {
            "serverContent": {
                "modelTurn": {"parts": [{"inlineData": {"mimeType": "audio/pcm;rate=24000", "data": audio}}]}
            }
        }
        yield {"serverContent": {"outputTranscription": {"text": self.text}}}
        yield {
            "serverContent": {"turnComplete": True},
            "usageMetadata": self.usage,
        }
