"""What every route to a model or to an agent can say of itself."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from pydantic import JsonValue

from socialcue.core.responses import Usage
from socialcue.core.spec import Spec


@dataclass(frozen=True)
class Access:
    """How to reach a service. Never stored, and never printed."""

    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    timeout_s: float = 300.0


@dataclass(frozen=True)
class Needs:
    """One kind of clip that a run will send, at its longest."""

    sound: bool = False
    picture: bool = False
    longest_s: float = 0.0
    fps: float | None = None
    params: Mapping[str, JsonValue] = field(default_factory=dict)
    size: tuple[int, int] | None = None
    """Of the largest picture."""
    keeps_rate: bool = False
    """Whether `fps` is the paper's, so that frames must not be dropped to make a clip fit."""


class Route:
    """A way to reach a model or an agent. Making one is cheap and touches no network; `start` does the rest.

    A route makes single attempts, and raises `TransientError`, `ThrottledError`, `CallError` or
    `ServiceError`. The scheduler sees to retries, limits and cost.
    """

    host: str | None = None
    """The host that it sends to. None for a route in this process, which is free."""
    most_at_once: int | None = None
    """How many requests a model in this process can usefully work on at once."""
    usual_at_once: int | None = None
    """How many calls to make at once where the user gives no number, if that is fewer than usual."""
    revision: str | None = None
    """A hash that changes when the code behind the name does, so that a resumed run can warn of it."""

    def __init__(self, spec: Spec, access: Access) -> None:
        self.spec = spec
        self.access = access

    def check(self, needs: Needs) -> None:
        """Raise an `InputError` that names a working `--input`, if such a clip cannot be sent whole."""

    def check_access(self) -> None:
        """Raise if the key is missing, without touching the network."""

    def caveats(self, needs: Needs) -> Iterator[str]:
        """Say what a reader of the scores must know about how this route treats such a clip."""
        return iter(())

    def form(self, needs: Needs) -> str | None:
        """Name the form in which such a clip is delivered, for the record. None means that it is ignored."""
        return "MP4" if needs.sound or needs.picture else "text"

    def estimate(self, needs: Needs) -> Usage:
        """Estimate the input tokens of such a clip, for a dry run and the budget."""
        audio = round(needs.longest_s * 32) if needs.sound else 0
        video = round(needs.longest_s * 300) if needs.picture else 0
        return Usage(input_tokens=audio + video, audio_tokens=audio)

    async def start(self) -> None:
        """Find the key, load the weights and open the client. This is called once, before any other use."""

    async def close(self) -> None:
        """Undo `start`, and clean up whatever was left with the service."""
