"""How the services that speak OpenAI's chat API differ, as a row of data for each."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, Literal

from socialcue.core.errors import ServiceError, ThrottledError
from socialcue.core.spec import Spec
from socialcue.routes.faults import ErrorRule
from socialcue.routes.keys import DASHSCOPE, OPENAI, OPENROUTER, Vendor


@dataclass(frozen=True)
class Dialect:
    vendor: Vendor
    usual_fix: str
    picture: Literal["video", "frames"] | None = "video"
    sound: Literal["track", "apart"] | None = "apart"
    """With a picture: in the video's own track, or as a part of its own. None takes no sound at all."""
    max_frames: int | None = None
    most_bytes: int | None = None
    """Of one video or sound, or of all the frames together, before base64."""
    longest_video_s: float = inf
    longest_sound_s: float = inf
    video_prefix: str = "data:video/mp4;base64,"
    sound_prefix: str = ""
    takes_image_detail: bool = False
    names: Mapping[str, str] = field(default_factory=dict)
    """The service's own names for parameters."""
    defaults: Mapping[str, Any] = field(default_factory=dict)
    rules: tuple[ErrorRule, ...] = ()
    sampled_fps: float = inf
    """The rate at which the service itself samples a video."""
    paper_fps: float = 2
    """SocialOmni's authors gave Qwen's models 2 frames a second, and OpenAI's and Google's 1."""
    tokens_per_frame: int = 130
    """For estimates, at 640 by 360. Qwen's models take about 260 for each pair of frames."""
    tokens_per_sound_s: float = 25


VLLM_FLAGS = "--trust-request-mm-kwargs"
VLLM_MAX_FRAMES = 160

_DIALECTS = {
    "openai": Dialect(
        OPENAI,
        "OpenAI's audio models hear and its other models see. Check that the model's name is the right one.",
        picture="frames",
        sound=None,
        max_frames=500,
        most_bytes=36_000_000,
        takes_image_detail=True,
        names={"max_tokens": "max_completion_tokens"},
        paper_fps=1,
        tokens_per_frame=95,
        tokens_per_sound_s=10,
    ),
    "dashscope": Dialect(
        DASHSCOPE,
        "Only the Qwen-Omni models hear a video's sound. Choose one, such as qwen3-omni-flash.",
        sound="track",
        most_bytes=7_400_000,
        video_prefix="data:;base64,",
        sound_prefix="data:;base64,",
        defaults={"stream": True, "stream_options": {"include_usage": True}, "modalities": ["text"]},
        # Here the code names a limit on tokens a minute, where OpenAI's names an empty account.
        rules=(ErrorRule((200, 429), "insufficient_quota|limit_requests|limit_burst_rate", ThrottledError),),
        sampled_fps=2,
        tokens_per_sound_s=12.5,
    ),
    "openrouter": Dialect(
        OPENROUTER,
        "Not every provider takes both streams. Choose a model that lists audio and video input, and fix "
        """its provider with --param 'provider={"only": ["NAME"]}'.""",
        sampled_fps=1,
        paper_fps=1,
        tokens_per_frame=258,
        tokens_per_sound_s=32,
    ),
    "vllm": Dialect(
        Vendor("http://127.0.0.1:8000/v1"),
        f"Start vLLM with {VLLM_FLAGS} and its audio extra. For a model that takes no sound from a video, "
        "such as MiniCPM-o, add --param sound_apart=true.",
        sound="track",
        longest_sound_s=600,
        max_frames=VLLM_MAX_FRAMES,
        # vLLM-Omni would also speak the reply.
        defaults={"modalities": ["text"]},
        rules=(
            ErrorRule(
                (400, 403, 422),
                "trust.request.mm.kwargs|mm_processor_kwargs|media_io_kwargs",
                ServiceError,
                f"Start vLLM with {VLLM_FLAGS}. If you cannot, leave those settings out with "
                "--param mm_processor_kwargs=null --param sound_apart=true.",
            ),
        ),
    ),
    "sglang": Dialect(
        Vendor("http://127.0.0.1:30000/v1"),
        "SGLang hears only with a model that takes a separate sound, such as Qwen3-Omni or MiniCPM-o.",
        sampled_fps=2,
    ),
    "llamacpp": Dialect(
        Vendor("http://127.0.0.1:8080/v1"),
        "Start llama-server with an --mmproj file that has both the vision and the audio encoder.",
        picture="frames",
        max_frames=32,
        tokens_per_frame=270,
    ),
    "ollama": Dialect(
        Vendor("http://127.0.0.1:11434/v1"),
        "Choose a model that lists vision and audio, and start Ollama with OLLAMA_CONTEXT_LENGTH=32768: "
        "it drops what does not fit its context.",
        picture="frames",
        max_frames=16,
        tokens_per_frame=270,
    ),
}

# By route, and a pattern of the model's name.
_VARIANTS: dict[tuple[str, str], dict[str, Any]] = {
    ("openai", "audio"): {"picture": None, "sound": "apart", "defaults": {"modalities": ["text"]}},
    ("dashscope", "qwen3-omni"): {"longest_video_s": 150, "longest_sound_s": 1200},
    ("dashscope", "qwen-omni-turbo"): {"longest_video_s": 180, "longest_sound_s": 180},
}


def dialect_of(spec: Spec) -> Dialect:
    for (route, pattern), changes in _VARIANTS.items():
        if route == spec.route and re.search(pattern, spec.name, re.IGNORECASE):
            return replace(_DIALECTS[route], **changes)
    return _DIALECTS[spec.route]
