"""What the vendors' streaming routes share: an address, a key, and a socket that is fed while it is read."""

import asyncio
from abc import abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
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
        self.credentials = Credentials()

    def estimate(self, needs: Needs) -> Usage:
        audio = round(needs.longest_s * self.sound_tokens_per_s)
        return Usage(
            input_tokens=audio + round(needs.longest_s) * self.tokens_per_frame * needs.picture,
            audio_tokens=audio,
        )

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
    stream: Stream, clock: Clock, send: Callable[[Chunk], Awaitable[None]]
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
        (ended,) = await asyncio.gather(feeder, return_exceptions=True)
        if isinstance(ended, Exception) and clock.entry_s is None and clock.limit.expired():
            raise ended  # Silence towards a clip that was never sent whole is not the agent's.


def pcm_bytes(samples: Samples) -> bytes:
    return to_pcm(samples).astype("<i2").tobytes()
