"""What the vendors' streaming routes share: an address, a key, and a socket that is fed while it is read."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from socialcue.core.calls import Usage
from socialcue.core.errors import InputError, SocialcueError, TransientError
from socialcue.core.spec import Spec
from socialcue.media.sound import Samples, to_pcm
from socialcue.models.base import Access, Needs
from socialcue.models.faults import HttpError, classify
from socialcue.models.keys import Credentials, Vendor
from socialcue.models.live.listener import Listener, Speech
from socialcue.models.live.stream import Chunk, Clock, Feed, Stream

if TYPE_CHECKING:
    from websockets.asyncio.client import ClientConnection

_PONG_S = 5.0


class StreamingService(Listener):
    frames_per_s = 1.0
    sound_tokens_per_s: int
    tokens_per_frame: int

    def __init__(self, spec: Spec, access: Access, vendor: Vendor) -> None:
        super().__init__(spec, access)
        if not spec.name:
            raise InputError(f"{spec.route} needs the model's name, as in {spec.route}:NAME.")
        self._vendor = vendor
        self.url = vendor.address(spec)
        self.host = urlsplit(self.url).netloc
        self.spec = vendor.named(spec)
        self.credentials = Credentials()

    def estimate(self, needs: Needs) -> Usage:
        audio = round(needs.longest_s * self.sound_tokens_per_s)
        return Usage(
            input_tokens=audio + round(needs.longest_s) * self.tokens_per_frame * needs.picture,
            audio_tokens=audio,
        )

    def check_access(self) -> None:
        self._vendor.credentials(self.spec, self.access)

    async def start(self) -> None:
        self.credentials = self._vendor.credentials(self.spec, self.access)
        self.connect()

    @abstractmethod
    def connect(self) -> None:
        """Make the SDK's client."""

    @abstractmethod
    def exchange(self, stream: Stream, feed: Feed, clock: Clock) -> Speech:
        """Raises `HttpError`, or lets the socket's own errors rise."""

    async def converse(self, stream: Stream, feed: Feed, clock: Clock) -> Speech:
        from websockets.exceptions import InvalidStatus, WebSocketException

        who = f"{self.spec.label} at {self.host}"
        error: SocialcueError
        try:
            async with aclosing(self.exchange(stream, feed, clock)) as speech:
                async for piece in speech:
                    yield piece
            return
        except InvalidStatus as refusal:
            response = refusal.response
            body = bytes(response.body or b"").decode(errors="replace")
            error = classify(
                HttpError(response.status_code, body, dict(response.headers.raw_items())),
                who,
                self.credentials,
            )
        except HttpError as fault:
            error = classify(fault, who, self.credentials)
        except (WebSocketException, OSError, EOFError, ValueError) as fault:
            error = TransientError(f"The connection to {who} was lost: {self.credentials.scrub(str(fault))}.")
        # Raised out here, it carries no earlier exception with the request's headers in it.
        raise error


@asynccontextmanager
async def feeding(
    stream: Stream, clock: Clock, socket: "ClientConnection", send: Callable[[Chunk], Awaitable[None]]
) -> AsyncIterator[None]:
    """Send chunks while the block reads. A broken socket fails the read too, which reports it."""

    async def feed() -> None:
        async for chunk in stream:
            await send(chunk)
            clock.note_lag(chunk.at_s)

    feeder = asyncio.create_task(feed())
    try:
        yield
    finally:
        feeder.cancel()
        await asyncio.gather(feeder, return_exceptions=True)
        if clock.entry_s is None and clock.limit.expired():
            await _require_alive(socket)


async def _require_alive(socket: "ClientConnection") -> None:
    """Silence is the agent's only if the clip reached it. A pong comes after all that was sent."""
    try:
        async with asyncio.timeout(_PONG_S):
            await (await socket.ping())
    except TimeoutError:
        socket.transport.abort()
        raise ConnectionError("the server stopped answering") from None


def pcm_bytes(samples: Samples) -> bytes:
    return to_pcm(samples).astype("<i2").tobytes()
