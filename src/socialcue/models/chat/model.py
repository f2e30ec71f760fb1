"""A model behind OpenAI's Chat Completions API, or a server that imitates it."""

from collections.abc import Mapping
from urllib.parse import urlsplit

import httpx2
from pydantic import JsonValue

from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.core.responses import Usage
from socialcue.core.spec import Spec
from socialcue.models import fitting
from socialcue.models.base import PaperInput, Request
from socialcue.models.bodies import JsonBody
from socialcue.models.chat.content import MessageContent, content_of, most_frames
from socialcue.models.chat.dialects import dialect_of
from socialcue.models.chat.reading import read_chunks, read_stream
from socialcue.models.remote import EncodedRequest, RemoteModel, parsed
from socialcue.routes.base import Access, Needs
from socialcue.routes.keys import openai_headers
from socialcue.routes.params import ClipParams, for_service


class ChatModel(RemoteModel[JsonBody]):
    def __init__(self, spec: Spec, access: Access) -> None:
        self.dialect = dialect_of(spec)
        super().__init__(spec, access, self.dialect.vendor)
        self.usual_fix, self.rules = self.dialect.usual_fix, self.dialect.rules

    def paper_input(self) -> PaperInput:
        return PaperInput(self.dialect.paper_fps)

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
        self._address = f"{url if urlsplit(url).path else f'{url}/v1'}/chat/completions"
        self._headers = {"accept": "application/json", **openai_headers(url, self.credentials)}

    async def exchange(self, body: JsonBody) -> Reply:
        response = await self.post(self._address, body, self._headers)
        if response.is_success and "text/event-stream" in response.headers.get("content-type", ""):
            return read_stream(event.data for event in httpx2.EventSource(response))
        return read_chunks([parsed(response.text, response.status_code, response.headers)])
