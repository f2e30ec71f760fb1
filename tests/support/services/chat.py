"""The services that speak OpenAI's chat dialect, each with its own rules."""

import base64
import io
import json
import re

import numpy as np
from PIL import Image

from tests.support.recordings import decode_frames, decode_sound
from tests.support.services.server import Call, Response, StandIn, require

USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 20,
    "prompt_tokens_details": {"cached_tokens": 100, "audio_tokens": 60},
}

_PARTS = {
    "openai": {"image_url", "input_audio"},
    "dashscope": {"image_url", "input_audio", "video_url"},
    "openrouter": {"image_url", "input_audio", "video_url"},
    "vllm": {"image_url", "input_audio", "video_url"},
    "sglang": {"image_url", "input_audio", "video_url"},
    "llamacpp": {"image_url", "input_audio"},
    "ollama": {"image_url", "input_audio"},
}
_OPENAI_FIELDS = {"model", "messages", "modalities", "max_completion_tokens", "temperature", "top_p", "seed"}
_OPENAI_FIELDS |= {"reasoning_effort"}


def completion(content="A", finish="stop", usage=USAGE, **message):
    choice = {"index": 0, "message": {"role": "assistant", "content": content, **message}}
    return Response(body={"choices": [{**choice, "finish_reason": finish}], "usage": usage})


def stream(*chunks):
    events = "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n"
    return Response(body=events, headers={"content-type": "text/event-stream"})


def delta(finish=None, **fields):
    return {"choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


class ChatService(StandIn):
    def __init__(self, route="vllm", *args, trusts_mm_kwargs=True, **kwargs):
        super().__init__(*args, **kwargs)
        self.route, self.trusts_mm_kwargs = route, trusts_mm_kwargs

    def spec(self, name="omni"):
        return f"{self.route}:{name}@{self.url}/v1"

    def handle(self, method, path, headers, data):
        require((method, path) == ("POST", "/v1/chat/completions"), "Not Found", 404)
        require(headers["content-type"] == "application/json", "The body must be JSON.", 415)
        given = headers.get("authorization", "")
        require(self.key is None or given == f"Bearer {self.key}", f"Incorrect API key: {given}", 401)
        body = json.loads(data)
        require(None not in body.values(), "null is not a value.")
        *earlier, user = body["messages"]
        call = Call(body, system=earlier[0]["content"] if earlier else None)
        content = user["content"]
        for part in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            kind = part["type"]
            require(kind == "text" or kind in _PARTS[self.route], f"Invalid value: {kind!r}.")
            call.kinds.append(kind)
            getattr(self, f"_{kind}")(part[kind], call)
        getattr(self, f"_check_{self.route}", lambda *_: None)(body, set(call.kinds) - {"text"}, call)
        return self.respond(call)

    def completion(self, text, call):
        if not call.body.get("stream"):
            return completion(text)
        usage = [{"choices": [], "usage": USAGE}] if call.body.get("stream_options") else []
        return stream(delta(content=text[:1]), delta(content=text[1:]), delta("stop"), *usage)

    def _text(self, text, call):
        call.prompt = text

    def _image_url(self, image, call):
        label = re.fullmatch(r"\[([\d.]+) s\]", call.prompt)
        pixels = np.asarray(Image.open(io.BytesIO(self._decoded(image["url"], "data:image/jpeg;base64,"))))
        call.frames.append((label and float(label[1]), pixels))

    def _input_audio(self, audio, call):
        data = self._decoded(audio["data"], "data:;base64," if self.route == "dashscope" else "")
        require(data.startswith({"wav": b"RIFF", "mp3": b"ID3"}[audio["format"]]), "Wrong audio format.")
        require(call.sound is None, "The sound was sent twice.")
        call.sound = decode_sound(data)

    def _video_url(self, video, call):
        prefix = "data:;base64," if self.route == "dashscope" else "data:video/mp4;base64,"
        data = self._decoded(video["url"], prefix)
        call.frames = decode_frames(data)
        require(call.frames, "The video has no picture.")
        switched = call.body.get("mm_processor_kwargs", {}).get("use_audio_in_video")
        if self.route in ("dashscope", "openrouter") or (self.route == "vllm" and switched):
            call.sound = decode_sound(data)
            require(call.sound is not None or not switched, "The video has no audio track.", 500)

    def _decoded(self, text, prefix):
        require(text.startswith(prefix), "The URL is not valid.")
        require(self.route != "dashscope" or len(text) < 10_000_000, "Exceeded limit on max bytes.")
        require(re.fullmatch(r"[A-Za-z0-9+/=]+", text := text.removeprefix(prefix)), "Invalid base64.")
        return base64.b64decode(text)

    def _check_openai(self, body, kinds, call):
        for name in body.keys() - _OPENAI_FIELDS:
            require(False, f"Unsupported parameter: {name!r}.", code="unsupported_parameter")
        allowed = {"input_audio"} if "audio" in body["model"] else {"image_url"}
        require(kinds <= allowed, "Invalid content type for this model.")
        require(len(call.frames) <= 500, "Too many images.")
        reasons = body["model"].startswith(("o3", "gpt-5")) and body.get("reasoning_effort") != "none"
        message = "Unsupported value: 'temperature' must be 1 with this model."
        require(not reasons or body.get("temperature", 1) == 1, message, code="unsupported_value")

    def _check_dashscope(self, body, kinds, call):
        require(body.get("stream") and body.get("modalities") == ["text"], "This model only streams.")
        require(len(kinds) <= 1, "One kind of media at most.")

    def _check_vllm(self, body, kinds, call):
        if body.keys() & {"mm_processor_kwargs", "media_io_kwargs"}:
            require(self.trusts_mm_kwargs, "Set --trust-request-mm-kwargs to allow per-request settings.")
        most = body.get("media_io_kwargs", {}).get("video", {}).get("num_frames", 32)
        if "video_url" in kinds and len(call.frames) > most:
            call.frames = [call.frames[i] for i in np.linspace(0, len(call.frames) - 1, most, dtype=int)]

    def _check_ollama(self, body, kinds, call):
        require("max_completion_tokens" not in body, "Ollama reads max_tokens.")
