"""vLLM, which lines a video's frames up with its sound only by the rate that a request names."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from math import ceil
from typing import Any

import httpx2
import numpy as np
import xxhash

from socialcue.core.errors import InputError, ProbeError, SocialcueError
from socialcue.core.responses import Usage
from socialcue.media import boxes, picture
from socialcue.media.clip import Clip
from socialcue.models import fitting, qwen
from socialcue.models.base import PaperInput, Request, needs_of
from socialcue.models.chat import ChatModel, MessageContent, content_of
from socialcue.models.dialects import VLLM_FLAGS, VLLM_MAX_FRAMES
from socialcue.models.remote import EncodedRequest, JsonBody
from socialcue.routes.base import Needs
from socialcue.routes.keys import openai_headers
from socialcue.routes.params import ClipParams
from socialcue.routes.vendor import tls

_DECODED_BYTES = 600_000_000
"""The server refuses a request whose frames and sound decode to over 715 MB."""
_SMALLER_SIDE = 1152
"""Qwen's models scale a larger picture down anyway."""
_STREAM_TOKENS = (("<|video|>", "<|video_pad|>"), ("<|audio|>", "<|audio_pad|>"))
_PROMPT_TOKENS = 512
_SHORTEST_CHECK_S = 20.0
_SAME_LENGTH_S = 0.1
_INTERLEAVED_S = 2.0
"""Qwen2.5-Omni alternates between picture and sound in chunks of this length."""


class VllmModel(ChatModel):
    def paper_input(self) -> PaperInput:
        return qwen.PAPER_INPUT

    def check(self, needs: Needs) -> None:
        super().check(needs)
        if needs.sound or needs.picture:
            qwen.check_context(self.spec.label, needs, VLLM_MAX_FRAMES)

    def caveats(self, needs: Needs) -> Iterator[str]:
        if needs.picture and not _sends_settings(needs.params):
            yield "The server was not told the clips' frame rate, so their sound and picture do not line up."
        elif needs.picture and needs.keeps_rate and qwen.Sampling.at_most(needs, VLLM_MAX_FRAMES).is_shrunk:
            yield (
                "The longest clips keep the paper's frame rate with a smaller picture, to fit the context. "
                "If the model has a longer one, give it with --param context_tokens=N."
            )

    def estimate(self, needs: Needs) -> Usage:
        sampling = qwen.Sampling.at_most(needs, VLLM_MAX_FRAMES)
        tokens = sampling.clip_tokens if needs.picture else sampling.sound_tokens
        return Usage(input_tokens=tokens, audio_tokens=sampling.sound_tokens)

    def encode(self, request: Request) -> EncodedRequest[JsonBody]:
        """Leave out a token limit that the context has no room for, since vLLM would refuse it."""
        clip, limit = request.clip, request.params.get("max_tokens")
        if clip and isinstance(limit, int):
            asked_tokens = (self.estimate(needs_of(clip, request)).input_tokens or 0) + _PROMPT_TOKENS
            if asked_tokens + limit > ClipParams.of(request.params).context_tokens:
                request = replace(request, params={**request.params, "max_tokens": None})
        return super().encode(request)

    def content(self, request: Request) -> MessageContent:
        clip = request.clip
        if clip is None or clip.size is None or not _sends_settings(request.params):
            return super().content(request)
        times = _frame_times(clip)
        sampling = qwen.Sampling.of(needs_of(clip, request), len(times), VLLM_MAX_FRAMES)
        frames, size, params = sampling.frames, clip.size, ClipParams.of(request.params)
        if 3 * frames * size[0] * size[1] > _DECODED_BYTES:
            side = min(_SMALLER_SIDE, int((_DECODED_BYTES / 3 / frames) ** 0.5))
            clip = fitting.evenly_spaced(clip, frames, picture.fitted(size, side))
        elif not _is_even(times, frames, clip.duration_s):
            clip = fitting.evenly_spaced(clip, frames, size)

        content = content_of(clip, self.dialect, params)
        # An odd frame is doubled to make a pair.
        processor: dict[str, Any] = {"fps": round(2 * ceil(frames / 2) / clip.duration_s, 6)}
        if clip.has_sound and not params.sound_apart:
            processor["use_audio_in_video"] = True
        if sampling.is_shrunk:
            processor["max_pixels"] = sampling.max_pixels
            content.notes.append(qwen.shrunk(sampling))
        if frames < len(times):
            content.notes.append(fitting.thinned(frames))
        # The loader that vLLM picks for Qwen ignores `num_frames`, and fails on a single frame.
        loader = {"video_backend": "opencv", "num_frames": frames, "fps": -1}
        content.settings = {"mm_processor_kwargs": processor, "media_io_kwargs": {"video": loader}}
        # Its cache fails on a known sound with a new picture, unless one id stands for both.
        identity = xxhash.xxh3_128(json.dumps([content.settings, request.params], sort_keys=True).encode())
        identity.update(clip.mp4())
        content.parts[0]["uuid"] = identity.hexdigest()
        return content

    async def check_server(self, needs: Needs) -> None:
        """Have the server tokenise a blank clip, and see where it puts the picture among the sound."""
        if not (needs.picture and _sends_settings(needs.params)):
            return
        duration_s = max(needs.longest_s, _SHORTEST_CHECK_S)
        request = Request("who", "?", fitting.blank(duration_s, needs.fps or 1), params=needs.params)
        answer = await self._tokenised(request)
        drift_s = _drift_s(answer.get("token_strs") or (), duration_s)
        frames = qwen.Sampling.at_most(
            replace(needs, longest_s=duration_s, size=None), VLLM_MAX_FRAMES
        ).frames
        is_apart = ClipParams.of(needs.params).sound_apart
        if not is_apart and drift_s > _INTERLEAVED_S + 4 * duration_s / frames:
            raise ProbeError(
                f"{self.spec.label} at {self.host} puts the picture of a {duration_s:.0f} s clip up to "
                f"{drift_s:.0f} s from its sound, so the run stops. Start vLLM with {VLLM_FLAGS}, and set "
                "no frame rate or frame count in mm_processor_kwargs or media_io_kwargs."
            )
        context_tokens = answer.get("max_model_len")
        if context_tokens and qwen.Sampling.at_most(needs, VLLM_MAX_FRAMES).context_tokens > context_tokens:
            raise InputError(
                f"{self.spec.label} at {self.host} has a context of {context_tokens:,} tokens, which the "
                f"longest clips may not fit. Add --param context_tokens={context_tokens}, or start it with "
                "a higher --max-model-len."
            )

    async def _tokenised(self, request: Request) -> dict[str, Any]:
        """Ask the server for a request's tokens. If it fails, the first real request will show why."""
        body = json.loads(b"".join(self.encode(request).body.pieces))
        fields = {name: body[name] for name in ("model", "messages", "mm_processor_kwargs") if name in body}
        fields |= {"media_io_kwargs": body.get("media_io_kwargs"), "return_token_strs": True}
        url = self.url.removesuffix("/chat/completions").removesuffix("/v1") + "/tokenize"
        try:
            headers = openai_headers(url, self.vendor.credentials(self.spec, self.access))
            async with httpx2.AsyncClient(timeout=self.access.timeout_s, verify=tls(url)) as http:
                response = await http.post(url, json=fields, headers=headers)
            return dict(response.raise_for_status().json())
        except (httpx2.HTTPError, SocialcueError, TypeError, ValueError):
            return {}


def _sends_settings(params: Any) -> bool:
    return params.get("mm_processor_kwargs", {}) is not None


def _frame_times(clip: Clip) -> Sequence[float]:
    """Find the times of a clip's frames, from its header alone if its rate is constant."""
    count, picture_s = boxes.steady_frames(clip.mp4()) or (0, 0.0)
    if count > VLLM_MAX_FRAMES and abs(picture_s - clip.duration_s) < _SAME_LENGTH_S:
        return [index * picture_s / count for index in range(count)]
    return fitting.frame_times(clip)


def _is_even(times: Sequence[float], frames: int, duration_s: float) -> bool:
    """Tell whether the frames that the server picks, evenly by their number, are also even in time."""
    picked = np.array([times[pick] for pick in np.linspace(0, len(times) - 1, frames, dtype=int).tolist()])
    return bool(np.abs(picked - np.arange(frames) * duration_s / frames).max() <= 2 * duration_s / frames)


def _drift_s(tokens: Sequence[str], duration_s: float) -> float:
    """Measure how far the picture's tokens get from the sound's. It is 0 if either is missing."""
    runs = [(token.lower(), len(list(run))) for token, run in groupby(tokens)]
    counts = np.array([[size * (token in names) for names in _STREAM_TOKENS] for token, size in runs])
    if not len(counts) or not counts.any(axis=0).all():
        return 0.0
    shares = counts.cumsum(axis=0) / counts.sum(axis=0)
    return float(np.abs(shares[:, 0] - shares[:, 1]).max() * duration_s)
