"""A model behind OpenAI's Chat Completions API, or a server that imitates it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from math import inf
from typing import Any
from urllib.parse import urlsplit

import httpx2
from pydantic import JsonValue

from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.core.responses import Finish, Usage
from socialcue.core.spec import Spec
from socialcue.media.clip import Clip
from socialcue.models import fitting
from socialcue.models.base import PaperInput, Request, reply_of
from socialcue.models.dialects import Dialect, dialect_of
from socialcue.models.remote import Base64, EncodedRequest, JsonBody, RemoteModel, parsed
from socialcue.routes.base import Access, Needs
from socialcue.routes.faults import HttpError
from socialcue.routes.keys import openai_headers
from socialcue.routes.params import ClipParams, for_service
from socialcue.routes.prices import usage_of


@dataclass
class MessageContent:
    parts: list[dict[str, Any]] = field(default_factory=list)
    notes: list[str | None] = field(default_factory=list)
    """How the clip was made smaller."""
    settings: dict[str, Any] = field(default_factory=dict)
    """What the request must also say for the parts to be read rightly."""


def most_frames(dialect: Dialect, params: ClipParams) -> int | None:
    """Give the most frames to send, or None for a service that takes a video."""
    return (params.max_frames or dialect.max_frames) if dialect.picture == "frames" else None


def content_of(clip: Clip | None, dialect: Dialect, params: ClipParams) -> MessageContent:
    content = MessageContent()
    if clip is None:
        return content
    apart = clip.has_sound and (dialect.sound == "apart" or params.sound_apart or not clip.has_picture)
    if clip.has_picture and (most := most_frames(dialect, params)):
        _add_frames(content, clip, most, dialect, params)
    elif clip.has_picture:
        # With the track left in, a server that does read it would hear everything twice.
        video, note = fitting.fitted_video(
            fitting.muted(clip) if apart else clip, dialect.most_bytes, dialect.sampled_fps
        )
        url = Base64(dialect.video_prefix, video.mp4())
        content.parts.append({"type": "video_url", "video_url": {"url": url}})
        content.notes.append(note)
    if apart:
        sound = fitting.fitted_sound(clip, dialect.most_bytes)
        data = {"data": Base64(dialect.sound_prefix, sound.data), "format": sound.format}
        content.parts.append({"type": "input_audio", "input_audio": data})
        content.notes.append(sound.note)
    return content


def _add_frames(content: MessageContent, clip: Clip, most: int, dialect: Dialect, params: ClipParams) -> None:
    while True:
        pictures, note = fitting.fitted_jpegs(clip, most)
        size = sum(len(data) for _, data in pictures)
        if not dialect.most_bytes or size <= dialect.most_bytes or most == 2:
            break
        most = max(int(0.95 * len(pictures) * dialect.most_bytes / size), 2)
    detail = {"detail": params.image_detail} if dialect.takes_image_detail else {}
    for at_s, data in pictures:
        url = Base64("data:image/jpeg;base64,", data)
        content.parts.append({"type": "text", "text": f"[{at_s:.2f} s]"})
        content.parts.append({"type": "image_url", "image_url": {"url": url, **detail}})
    content.notes.append(note)


class ChatModel(RemoteModel[JsonBody]):
    def __init__(self, spec: Spec, access: Access) -> None:
        self.dialect = dialect_of(spec)
        super().__init__(spec, access, self.dialect.vendor)
        self.usual_fix, self.rules = self.dialect.usual_fix, self.dialect.rules

    def paper_input(self) -> PaperInput:
        samples_it = self.dialect.picture == "video" and self.dialect.sampled_fps < inf
        return PaperInput(self.dialect.paper_fps, as_video={} if samples_it else None)

    def check(self, needs: Needs) -> None:
        dialect, label = self.dialect, self.spec.label
        if ClipParams.of(needs.params).max_frames and not dialect.max_frames:
            self.warn_once(f"{label} chooses its own frames, so max_frames does nothing. Use --fps.")
        if needs.sound and not dialect.sound:
            raise InputError(
                f"{label} takes pictures but no sound, and no OpenAI chat model takes both. Use --input "
                f"{'video' if needs.picture else 'none'} --with-transcript heard, or an audio model with "
                "--input audio. For an omni model on a server of your own, use vllm:, sglang: or llamacpp:."
            )
        if needs.picture and not dialect.picture:
            raise InputError(
                f"{label} takes sound but no pictures, and no OpenAI chat model takes both. Use "
                "--input audio, or a model that sees with --input video --with-transcript heard."
            )
        if dialect.picture == "frames":
            fitting.check_rate_kept(label, needs, dialect.max_frames or 2)
        video_s, sound_s = dialect.longest_video_s, dialect.longest_sound_s
        if dialect.most_bytes and dialect.picture == "video":
            video_s = min(video_s, dialect.most_bytes / fitting.LEAST_VIDEO_BYTES_PER_S)
        if dialect.most_bytes:
            sound_s = min(sound_s, dialect.most_bytes / fitting.LEAST_SOUND_BYTES_PER_S)
        for wanted, stream, limit_s in ((needs.picture, "video", video_s), (needs.sound, "sound", sound_s)):
            if wanted and needs.longest_s > limit_s:
                works = "audio" if needs.longest_s <= sound_s else "none --with-transcript heard"
                raise InputError(
                    f"{label} takes at most {limit_s:.0f} s of {stream}, and the longest clip has "
                    f"{needs.longest_s:.1f} s. Use --input {works}, or shorter items."
                )

    def form(self, needs: Needs) -> str:
        params = ClipParams.of(needs.params)
        if not needs.picture:
            return "WAV" if needs.sound else "text"
        most = most_frames(self.dialect, params)
        picture = f"up to {most} JPEG frames" if most else "MP4"
        apart = needs.sound and (self.dialect.sound == "apart" or params.sound_apart)
        return f"{picture} and WAV" if apart else picture

    def estimate(self, needs: Needs) -> Usage:
        dialect = self.dialect
        frames = fitting.frame_count(needs.longest_s, min(needs.fps or 30, dialect.sampled_fps))
        if dialect.max_frames:
            frames = min(frames, ClipParams.of(needs.params).max_frames or dialect.max_frames)
        audio = round(needs.longest_s * dialect.tokens_per_sound_s) * needs.sound
        return Usage(
            input_tokens=audio + frames * dialect.tokens_per_frame * needs.picture, audio_tokens=audio
        )

    def most_frames(self, params: Mapping[str, JsonValue]) -> int | None:
        return most_frames(self.dialect, ClipParams.of(params))

    def content(self, request: Request) -> MessageContent:
        return content_of(request.clip, self.dialect, ClipParams.of(request.params))

    def encode(self, request: Request) -> EncodedRequest[JsonBody]:
        content = self.content(request)
        # The clip goes first, so that a service can cache it across the questions about it.
        user = [*content.parts, {"type": "text", "text": request.prompt}] if content.parts else request.prompt
        system = [{"role": "system", "content": request.system}] if request.system else []
        defaults = {**self.dialect.defaults, **content.settings}
        body = {
            **for_service(request.params, self.dialect.names, defaults),
            "model": self.spec.name,
            "messages": [*system, {"role": "user", "content": user}],
        }
        return EncodedRequest(JsonBody.of(body), "; ".join(filter(None, content.notes)) or None)

    def connect(self, http: httpx2.AsyncClient) -> None:
        url = self.url.removesuffix("/chat/completions")
        self._address = f"{url}{'' if urlsplit(url).path else '/v1'}/chat/completions"
        self._headers = {"accept": "application/json", **openai_headers(url, self.credentials)}

    async def exchange(self, body: JsonBody) -> Reply:
        response = await self.post(self._address, body, self._headers)
        if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
            return read_stream(event.data for event in httpx2.EventSource(response))
        return read_chunks([parsed(response.text, response.status_code, response.headers)])


_FINISHES: dict[str, Finish] = {"length": "truncated", "content_filter": "blocked"}
_THINKING_PARTS = ("thinking", "reasoning")


def read_stream(events: Iterable[str]) -> Reply:
    chunks = [parsed(data) for data in events if data.strip() not in ("", "[DONE]")]
    if not any(choice.get("finish_reason") for chunk in chunks for choice in chunk.get("choices") or ()):
        raise HttpError(200, "the stream ended before the reply did")
    return read_chunks(chunks)


def read_chunks(chunks: list[dict[str, Any]]) -> Reply:
    """Read a stream's chunks as a reply. A whole completion is a stream of one chunk."""
    choices = [choice for chunk in chunks for choice in (chunk.get("choices") or ())[:1]]
    if not choices:
        raise HttpError(200, chunks[-1])
    reason = next((choice["finish_reason"] for choice in choices if choice.get("finish_reason")), "stop")
    if reason in ("error", "abort") or choices[-1].get("error"):
        raise HttpError(200, choices[-1].get("error") or f"the reply ended with the reason {reason!r}")
    messages = [choice.get("message") or choice.get("delta") or {} for choice in choices]
    parts = [part for message in messages for part in _parts(message.get("content"))]
    thoughts = [part for part in parts if part.get("type") in _THINKING_PARTS]
    text = (
        _joined([part for part in parts if part.get("type") not in _THINKING_PARTS], "text")
        or _joined([message.get("audio") or {} for message in messages], "transcript")
        or _joined(choices, "text")
    )
    details = [part for message in messages for part in _parts(message.get("reasoning_details"))]
    thinking = (
        _joined(messages, "reasoning", "reasoning_content", "thinking")
        or _joined(thoughts, "thinking", "text")
        or _joined(details, "text", "summary")
    )
    calls = [call.get("function") or {} for message in messages for call in message.get("tool_calls") or ()]
    arguments = _joined(calls or [message.get("function_call") or {} for message in messages], "arguments")
    refusal = _joined([*messages, *parts], "refusal")
    finish = "refused" if refusal else _FINISHES.get(reason, "stop")
    usage = usage_of(_last(chunks, "usage"), _usage)
    reply = reply_of(text or refusal, finish, usage, thinking, tool_arguments=arguments)
    return reply.replace(served_by=_last(chunks, "model"))


def _parts(content: Any) -> list[dict[str, Any]]:
    """Give a message's content as a list of parts, whichever form the server chose."""
    if isinstance(content, str):
        return [{"text": content}]
    return [content] if isinstance(content, dict) else content or []


def _joined(holders: list[dict[str, Any]], *names: str) -> str:
    """Join the text under the first of these names that has any."""
    for name in names:
        if text := "".join(part.get("text") or "" for each in holders for part in _parts(each.get(name))):
            return text
    return ""


def _last(chunks: list[dict[str, Any]], name: str) -> Any:
    return next((chunk[name] for chunk in reversed(chunks) if chunk.get(name)), None)


def _usage(usage: dict[str, Any]) -> Usage:
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage.get("prompt_tokens"),
        output_tokens=usage.get("completion_tokens"),
        cached_tokens=details.get("cached_tokens"),
        audio_tokens=details.get("audio_tokens"),
        output_audio_tokens=(usage.get("completion_tokens_details") or {}).get("audio_tokens"),
        cost_usd=usage.get("cost"),
    )
