"""What every model is: something that answers a request with a reply."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Generic, TypeVar

from pydantic import JsonValue

from socialcue.core.questions import Reply
from socialcue.core.responses import Finish, Usage
from socialcue.core.settings import Settings
from socialcue.core.thinking import is_just_an_answer, split_thinking
from socialcue.media.clip import Clip
from socialcue.media.sound import Samples
from socialcue.routes.base import Needs, Route

Payload = TypeVar("Payload")


@dataclass(frozen=True)
class Request:
    """All that a model gets. The fields after `params` only repeat what the prompt says."""

    task: str
    prompt: str
    clip: Clip | None = None
    """None for a judge, and with `--input none`."""
    system: str | None = None
    params: Mapping[str, Any] = field(default_factory=dict)
    question: str | None = None
    options: tuple[str, ...] = ()
    target: str | None = None
    span_s: tuple[float, float] | None = None
    """The stretch asked about, on the clip's clock."""
    transcript: str | None = None


def needs_of(clip: Clip, request: Request) -> Needs:
    return Needs(clip.has_sound, clip.has_picture, clip.duration_s, clip.fps, request.params, clip.size)


@dataclass(frozen=True)
class PaperInput:
    """How SocialOmni's authors sampled a clip for the models of a route."""

    fps: float
    params: Mapping[str, JsonValue] = field(default_factory=dict)
    as_video: Mapping[str, JsonValue] | None = None
    """For a service that takes a whole MP4 and samples it itself, the parameters that leave that to it."""

    def as_frames(self, settings: Settings) -> Settings:
        """Return the settings that do the sampling before a clip is sent."""
        return settings.replace(source_fps=self.fps, params={**self.params, **settings.params})


class Model(Route, ABC, Generic[Payload]):
    """A route that answers questions about clips."""

    probed: bool = False
    """Whether a run first checks that this route hears and sees."""
    usual_fix: str | None = None
    """What usually mends this route when the probe finds a stream missing."""
    polled_every_s: float | None = None
    """How often to ask `reply_if_due` in a live call. None for a model that cannot stand in for an agent."""

    @abstractmethod
    def pack(self, request: Request) -> Payload:
        """Do the work that a request needs before it can be sent. This runs in a thread, ahead of time."""

    @abstractmethod
    async def send(self, payload: Payload) -> Reply:
        """Make one attempt at a packed request."""

    async def check_server(self, needs: Needs) -> None:
        """Raise if the server itself says that it would not take such a clip as meant. It costs nothing."""

    def paper_input(self) -> PaperInput | None:
        """Say how the paper's authors sampled clips for this route, unless the model samples them itself."""
        return None

    def most_frames(self, params: Mapping[str, JsonValue]) -> int | None:
        """Give the most JPEG frames that the route takes, if it takes frames, so that they are made once."""
        return None

    def reply_if_due(self, heard: Samples, system: str | None, params: Mapping[str, Any]) -> str | None:
        """Give the words to say if the caller has finished, judging by all the sound so far."""
        return None


_ONLY_THINKING = (
    "The whole reply came as thinking. Check that the server's reasoning parser suits the model, "
    "or turn thinking off."
)


def reply_of(
    text: str,
    finish: Finish,
    usage: Usage,
    thinking: str = "",
    reason: str | None = None,
    tool_arguments: str = "",
) -> Reply:
    """Make a reply of what a model wrote, with its thinking set apart, and the reason if it is unusable."""
    text, marked = split_thinking(text)
    thinking = f"{thinking}\n{marked}".strip()
    if not text and is_just_an_answer(tool_arguments):
        text = tool_arguments
    if finish == "truncated":
        reason = "The reply reached its token limit. Raise it with --param max_tokens=N."
    elif finish == "stop" and not text:
        if tool_arguments:
            reason = f"The model called a tool in place of replying: {tool_arguments:.200}"
        elif thinking and not is_just_an_answer(thinking):
            reason = _ONLY_THINKING
    return Reply(text=text, finish=finish, thinking=thinking or None, error=reason, usage=usage)
