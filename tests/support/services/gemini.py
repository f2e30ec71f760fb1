"""Gemini's generateContent and Files API."""

import base64
import json
import re

from google.genai import types

from tests.support.recordings import decode_frames, decode_sound
from tests.support.services.server import Call, Response, StandIn, require

USAGE = {
    "promptTokenCount": 1000,
    "candidatesTokenCount": 5,
    "thoughtsTokenCount": 15,
    "cachedContentTokenCount": 100,
    "promptTokensDetails": [
        {"modality": "VIDEO", "tokenCount": 900},
        {"modality": "AUDIO", "tokenCount": 60},
    ],
}
_FIELDS = {"contents", "generationConfig", "systemInstruction", "safetySettings"}


def candidate(*parts, finish="STOP"):
    content = {"content": {"role": "model", "parts": parts}} if parts else {}
    return Response(body={"candidates": [{**content, "finishReason": finish}], "usageMetadata": USAGE})


class GeminiService(StandIn):
    def __init__(self, *args, **kwargs):
        super().__init__(*args, **kwargs)
        self.files, self.uploaded, self.states = {}, 0, ["ACTIVE"]
        self._active, self._receiving = set(), {}

    def spec(self, name="gemini-2.5-flash"):
        return f"gemini:{name}@{self.url}"

    def completion(self, text, call):
        return candidate({"text": text})

    def handle(self, method, path, headers, data):
        if path.startswith("/receive/"):
            return self._receive(path.removeprefix("/receive/"), headers, data)
        given = headers["x-goog-api-key"]
        details = [{"reason": "API_KEY_INVALID"}]
        require(self.key is None or given == self.key, f"API key not valid: {given}", details=details)
        if re.fullmatch(r"/upload/v1\w*/files", path):
            self.uploaded += 1
            return Response(body={}, headers={"x-goog-upload-url": f"{self.url}/receive/f{self.uploaded}"})
        if file := re.fullmatch(r"/v1\w*/(files/\w+)", path):
            return self._file(method, file[1])
        model = re.fullmatch(r"/(v1|v1beta)/models/([\w.-]+):generateContent", path)
        require(model and (model[1] == "v1beta" or not model[2].endswith("-latest")), "Not found.", 404)
        require(len(data) < 20_000_000, "Request payload size exceeds the limit.")
        return self.respond(self._call(json.loads(data)))

    def _call(self, body):
        require(body.keys() <= _FIELDS, "Invalid JSON payload received. Unknown name.")
        try:
            # The SDK's own types are the nearest thing to the service's schema.
            types.GenerationConfig.model_validate(body.get("generationConfig", {}))
            [content] = [types.Content.model_validate_json(json.dumps(each)) for each in body["contents"]]
        except ValueError:
            require(False, "Invalid JSON payload received. Unknown name at 'generation_config'.")
        call = Call(body, system=body.get("systemInstruction", {"parts": [{}]})["parts"][0].get("text"))
        for part, raw in zip(content.parts, body["contents"][0]["parts"], strict=True):
            media = part.inline_data or part.file_data
            call.kinds.append(media.mime_type if media else "text")
            if not media:
                call.prompt = part.text
                continue
            require(part.inline_data or media.file_uri in self._active, "The file is not in an ACTIVE state.")
            data = (
                base64.b64decode(raw["inlineData"]["data"])
                if part.inline_data
                else self.files[media.file_uri]
            )
            call.frames, call.sound = decode_frames(data), decode_sound(data)
            require(bool(call.frames) == media.mime_type.startswith("video/"), "Wrong MIME type.")
            if part.video_metadata:
                require(
                    0 < part.video_metadata.fps <= 24 and part.media_processing == "STATIC", "Invalid fps."
                )
        return call

    def _receive(self, number, headers, data):
        name = f"files/{number}"
        self._receiving[name] = self._receiving.get(name, b"") + data
        if "finalize" not in headers["x-goog-upload-command"]:
            return Response(headers={"x-goog-upload-status": "active"})
        self.files[name] = self._receiving.pop(name)
        file = {"name": name, "uri": name, "state": "PROCESSING"}
        return Response(body={"file": file}, headers={"x-goog-upload-status": "final"})

    def _file(self, method, name):
        require(name in self.files, "No such file.", 403)
        if method == "DELETE":
            del self.files[name]
            self._active.discard(name)
            return Response(body={})
        state = self.states.pop(0) if len(self.states) > 1 else self.states[0]
        if state == "ACTIVE":
            self._active.add(name)
        mime_type = "audio/wav" if self.files[name].startswith(b"RIFF") else "video/mp4"
        return Response(body={"name": name, "uri": name, "state": state, "mimeType": mime_type})
