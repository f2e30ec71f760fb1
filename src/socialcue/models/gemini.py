"""A model behind Gemini's generateContent API, with the upload of clips that are too large to go inline."""

import asyncio
import json
import os
from collections import Counter
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import quote

import httpx2
import xxhash
from pydantic import JsonValue
from pydantic.alias_generators import to_camel

from socialcue.core.console import log
from socialcue.core.errors import ServiceError, TransientError
from socialcue.core.questions import Reply
from socialcue.core.responses import Finish, Usage
from socialcue.core.spec import Spec
from socialcue.models import fitting
from socialcue.models.base import PaperInput, Request, reply_of
from socialcue.models.remote import Base64, EncodedRequest, JsonBody, RemoteModel, parsed
from socialcue.routes.base import Access, Needs
from socialcue.routes.faults import ErrorRule, HttpError
from socialcue.routes.gemini import ignored_params, model_path, read_usage, split_version, tokens_per_frame
from socialcue.routes.keys import GEMINI
from socialcue.routes.params import ClipParams, for_service
from socialcue.routes.prices import usage_of

_KEPT = 32
"""Idle uploads left for later questions. A long run would otherwise fill the account's storage."""
_PIECE_BYTES = 8 << 20
_POLL_S = (0.05, 2.0)
_DELETE_TIMEOUT_S = 20


@dataclass(frozen=True)
class LargeClip:
    digest: str
    mime_type: str
    data: bytes = field(repr=False)


class Uploads:
    """Uploads each large clip once, shares it among its requests, and deletes it afterwards."""

    def __init__(
        self, http: httpx2.AsyncClient, url: str, version: str, headers: Mapping[str, str], timeout_s: float
    ) -> None:
        self._http, self._headers, self._timeout_s = http, headers, timeout_s
        self._start_url, self._api_url = httpx2.URL(f"{url}/upload/{version}/files"), f"{url}/{version}"
        self._uploads: dict[str, asyncio.Task[str]] = {}
        self._names: dict[str, str] = {}
        self._users: Counter[str] = Counter()

    @asynccontextmanager
    async def uri(self, clip: LargeClip) -> AsyncIterator[str]:
        upload = self._uploads.get(clip.digest)
        if upload is None or (upload.done() and (upload.cancelled() or upload.exception())):
            upload = self._uploads[clip.digest] = asyncio.create_task(self._upload(clip))
        self._users[clip.digest] += 1
        try:
            # One request that gives up must not cancel the upload that others wait for.
            yield await asyncio.shield(upload)
        finally:
            self._users[clip.digest] -= 1

    async def close(self) -> None:
        for upload in self._uploads.values():
            upload.cancel()
        await asyncio.gather(*self._uploads.values(), return_exceptions=True)
        self._uploads.clear()
        await asyncio.gather(*map(self._delete, list(self._names)))

    async def _upload(self, clip: LargeClip) -> str:
        idle = [digest for digest, task in self._uploads.items() if task.done() and not self._users[digest]]
        for digest in idle[:-_KEPT]:
            del self._uploads[digest]
        # An earlier attempt at this clip may have left a file too.
        await asyncio.gather(*map(self._delete, [*idle[:-_KEPT], clip.digest]))
        async with asyncio.timeout(self._timeout_s):
            file = await self._send(clip)
            name = self._names[clip.digest] = file["name"]
            wait_s, longest_wait_s = _POLL_S
            while file.get("state") == "PROCESSING":
                await asyncio.sleep(wait_s := min(2 * wait_s, longest_wait_s))
                file = (await self._request("GET", f"{self._api_url}/{name}")).json()
        if file.get("state") == "FAILED":
            raise TransientError("Gemini could not process an uploaded clip.")
        return str(file["uri"])

    async def _send(self, clip: LargeClip) -> Any:
        """Send a clip by Google's protocol for resumable uploads, and return its file's record."""
        about = {"header-content-length": len(clip.data), "header-content-type": clip.mime_type}
        start = {"protocol": "resumable", "command": "start", **about}
        response = await self._request(
            "POST", self._start_url, start, json={"file": {"mimeType": clip.mime_type}}
        )
        # The key goes only to the host that the user named, which may be a proxy.
        url = self._start_url.copy_with(raw_path=httpx2.URL(response.headers["x-goog-upload-url"]).raw_path)
        for offset in range(0, len(clip.data), _PIECE_BYTES):
            end = offset + _PIECE_BYTES
            step = {"command": "upload" if end < len(clip.data) else "upload, finalize", "offset": offset}
            response = await self._request("POST", url, step, content=clip.data[offset:end])
        return response.json()["file"]

    async def _delete(self, digest: str) -> None:
        if name := self._names.pop(digest, None):
            try:
                await asyncio.wait_for(self._request("DELETE", f"{self._api_url}/{name}"), _DELETE_TIMEOUT_S)
            except (HttpError, httpx2.HTTPError, OSError):
                log.warning("Could not delete the upload %s. Gemini removes it within 48 hours.", name)

    async def _request(
        self, method: str, url: httpx2.URL | str, upload: Mapping[str, object] = {}, **body: Any
    ) -> httpx2.Response:
        headers = {**self._headers, **{f"x-goog-upload-{name}": str(value) for name, value in upload.items()}}
        response = await self._http.request(method, url, headers=headers, **body)
        if not response.is_success:
            parsed(response.text, response.status_code, response.headers)  # Raises the service's error.
        return response


_INLINE_BYTES = 14_000_000
"""As base64 this stays under 20 MB, the lower of the two limits that Google has published."""
_HIGHEST_FPS = 24
_MAX_FRAMES = 3000
"""With their sound, these fit a context of a million tokens."""
_TOKENS_PER_SOUND_S = 32

_NAMES = {"max_tokens": "max_output_tokens", "stop": "stop_sequences"}
_THINKING = ("thinkingLevel", "thinkingBudget", "includeThoughts")
_TOP_LEVEL = ("safetySettings", "cachedContent", "serviceTier", "tools", "toolConfig", "labels", "store")
_FINISHES: dict[str, Finish] = {"STOP": "stop", "MAX_TOKENS": "truncated", "CONTINUATION": "truncated"}
_FAULTS = ("MALFORMED", "FINISH_REASON_UNSPECIFIED")


class AwaitingUpload(NamedTuple):
    """A request whose first part gets its content's address once that has been uploaded."""

    fields: dict[str, Any]
    parts: list[dict[str, Any]]
    upload: LargeClip


GenerateRequest = JsonBody | AwaitingUpload


class GeminiModel(RemoteModel[GenerateRequest]):
    usual_fix = (
        "Gemini hears a video's sound by itself. Check that the model, and any proxy, takes video and audio."
    )
    rules = (
        ErrorRule(
            (404,),
            "",
            ServiceError,
            "Check the model's name. One that is in beta needs GOOGLE_GENAI_API_VERSION=v1beta.",
        ),
    )

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access, GEMINI)
        self._uploads: Uploads | None = None

    def check(self, needs: Needs) -> None:
        ClipParams.of(needs.params)

    def paper_input(self) -> PaperInput:
        return PaperInput(fps=1, as_video={"sampled_fps": 1})

    def caveats(self, needs: Needs) -> Iterator[str]:
        if ignored := ignored_params(self.spec.name, needs.params):
            yield f"{self.spec.label} ignores {' and '.join(ignored)}, and samples at its own defaults."

    def form(self, needs: Needs) -> str:
        return "MP4" if needs.picture else "WAV" if needs.sound else "text"

    def estimate(self, needs: Needs) -> Usage:
        frames = fitting.frame_count(needs.longest_s, _sampled_fps(needs.fps, needs.longest_s, needs.params))
        video = frames * tokens_per_frame(self.spec.name, needs.params) * needs.picture
        audio = round(needs.longest_s * _TOKENS_PER_SOUND_S) * needs.sound
        return Usage(input_tokens=video + audio, audio_tokens=audio)

    def encode(self, request: Request) -> EncodedRequest[GenerateRequest]:
        fields, clip = _fields(request), request.clip
        question = {"text": request.prompt}
        if request.task == "judge":
            for caveat in self.caveats(Needs(params=request.params)):
                self.warn_once(f"{caveat} Its verdicts may vary.")
        if clip is None:
            return EncodedRequest(_body(fields, [question]))
        part: dict[str, Any] = {}
        sent = None
        if clip.has_picture:
            # Told no rate, Gemini would look at one frame a second.
            fps = _sampled_fps(clip.fps, clip.duration_s, request.params)
            part = {"mediaProcessing": "STATIC", "videoMetadata": {"fps": round(fps, 4)}}
            is_as_asked = fps in (clip.fps, request.params.get("sampled_fps"))
            sent = None if is_as_asked else f"sampled at {fps:.3g} fps over the whole clip"
        data, mime_type = (clip.mp4(), "video/mp4") if clip.has_picture else (clip.wav(), "audio/wav")
        if len(data) > _INLINE_BYTES:
            upload = LargeClip(xxhash.xxh3_128_hexdigest(data), mime_type, data)
            return EncodedRequest(AwaitingUpload(fields, [part, question], upload), sent)
        part["inlineData"] = {"mimeType": mime_type, "data": Base64("", data)}
        return EncodedRequest(_body(fields, [part, question]), sent)

    def connect(self, http: httpx2.AsyncClient) -> None:
        name = self.spec.name
        url, version = split_version(self.url, _usual_version(name))
        self._address = f"{url}/{version}/{quote(model_path(name))}:generateContent"
        self._headers = self.credentials.over({"x-goog-api-key": self.credentials.key})
        self._uploads = Uploads(http, url, version, self._headers, self.access.timeout_s)

    async def close(self) -> None:
        if self._uploads:
            await self._uploads.close()
        await super().close()

    async def exchange(self, body: GenerateRequest) -> Reply:
        if isinstance(body, JsonBody):
            return await self._generate(body)
        assert self._uploads
        async with self._uploads.uri(body.upload) as uri:
            media, question = body.parts
            file = {"mimeType": body.upload.mime_type, "fileUri": uri}
            return await self._generate(_body(body.fields, [{**media, "fileData": file}, question]))

    async def _generate(self, body: JsonBody) -> Reply:
        response = await self.post(self._address, body, self._headers)
        data = parsed(response.text, response.status_code, response.headers)
        return _read(data).replace(served_by=data.get("modelVersion"))


def _usual_version(name: str) -> str:
    """Choose the API version as Google's SDK does. An alias is known only in beta."""
    version = "beta" if name.endswith("-latest") else os.environ.get("GOOGLE_GENAI_API_VERSION") or "v1"
    return "v1beta" if version == "beta" else version


def _body(fields: dict[str, Any], parts: list[dict[str, Any]]) -> JsonBody:
    return JsonBody.of({**fields, "contents": [{"role": "user", "parts": parts}]})


def _sampled_fps(fps: float | None, duration_s: float, params: Mapping[str, JsonValue]) -> float:
    own = ClipParams.of(params)
    most_fps = (own.max_frames or _MAX_FRAMES) / (duration_s or 1)
    return min(own.sampled_fps or fps or _HIGHEST_FPS, _HIGHEST_FPS, most_fps)


def _fields(request: Request) -> dict[str, Any]:
    config = {to_camel(name): value for name, value in for_service(request.params, _NAMES).items()}
    fields = {name: config.pop(name) for name in _TOP_LEVEL if name in config}
    if thinking := {name: config.pop(name) for name in _THINKING if name in config}:
        config["thinkingConfig"] = thinking
    if config.get("mediaResolution") in ("low", "medium", "high"):
        config["mediaResolution"] = f"MEDIA_RESOLUTION_{config['mediaResolution'].upper()}"
    if request.system:
        fields["systemInstruction"] = {"parts": [{"text": request.system}]}
    return {**fields, "generationConfig": config}


def _read(data: dict[str, Any]) -> Reply:
    usage = usage_of(data.get("usageMetadata"), read_usage)
    if blocked := (data.get("promptFeedback") or {}).get("blockReason"):
        return reply_of("", "blocked", usage, reason=f"Gemini blocked the request: {blocked}.")
    candidate = (data.get("candidates") or [{}])[0]
    parts = (candidate.get("content") or {}).get("parts") or ()
    text, thinking = (
        "".join(part.get("text", "") for part in parts if bool(part.get("thought")) == thought)
        for thought in (False, True)
    )
    reason = candidate.get("finishReason") or ("STOP" if text else "FINISH_REASON_UNSPECIFIED")
    if reason.startswith(_FAULTS):
        raise HttpError(200, f"the reply ended with the reason {reason}")
    if reason in _FINISHES:
        calls = (json.dumps(part["functionCall"].get("args", {})) for part in parts if "functionCall" in part)
        return reply_of(text, _FINISHES[reason], usage, thinking, tool_arguments="".join(calls))
    return reply_of(text, "blocked", usage, thinking, f"Gemini blocked the reply: {reason}.")
