"""What the vendors' streaming routes share: an address, a key, and their faults."""

import asyncio
import json
import re
from abc import abstractmethod
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from typing import Any

from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from socialcue.agents.base import Agent, Connection
from socialcue.agents.playout import Playout
from socialcue.agents.sockets import SocketConnection
from socialcue.agents.stream import Setup
from socialcue.agents.wires import Message
from socialcue.core.errors import SocialcueError, TransientError
from socialcue.core.masking import secrets_in
from socialcue.core.responses import Usage
from socialcue.routes.base import Needs
from socialcue.routes.faults import MALFORMED, HttpError, classify
from socialcue.routes.keys import Credentials
from socialcue.routes.vendor import VendorRoute

_AS_HTTP = (
    (r"quota|exhausted", 429),
    (r"api key|unregistered|permission", 403),
    (r"not found|not supported for", 404),
)


class ServiceConnection(SocketConnection):
    is_replying: bool | None = False

    def __init__(self, socket: ClientConnection, credentials: Credentials) -> None:
        super().__init__(socket)
        self.credentials = credentials
        self.first_message: asyncio.Timeout | None = None
        """Runs until the server has sent anything, which shows that it is one of this protocol."""
        self.has_heard_server = self._has_replied = False

    @abstractmethod
    async def take_event(self, event: dict[str, Any], playout: Playout) -> None: ...

    async def take(self, message: Message, playout: Playout) -> None:
        if self.first_message and not self.has_heard_server:
            self.first_message.reschedule(None)
        self.has_heard_server = True
        await self.take_event(event_of(message), playout)
        self._has_replied = playout.has_sound or bool(playout.words)

    async def finish(self, was_answered: bool) -> None:
        if not self.has_heard_server:
            raise _MuteError
        await super().finish(was_answered)

    def describe_hang_up(self, closed: ConnectionClosedOK) -> str:
        if closed.rcvd and closed.rcvd.reason:
            raise _closing_fault(closed.rcvd.code, closed.rcvd.reason)
        if self.is_replying or not self._has_replied:
            raise ConnectionError("the server hung up")
        return "The service closed the session."

    def add_usage(self, usage: Usage) -> None:
        """Add a response's usage. A call holds several if the model comes in early and is interrupted."""
        self.response = self.response.replace(usage=self.response.usage + usage)


class _MuteError(Exception):
    """The server sent nothing in a whole call."""


class StreamingService(VendorRoute, Agent):
    """A vendor's model that takes calls over a WebSocket."""

    sound_tokens_per_s: int

    @abstractmethod
    def tokens_per_frame(self, needs: Needs) -> int: ...

    def estimate(self, needs: Needs) -> Usage:
        audio = round(needs.longest_s * self.sound_tokens_per_s)
        return Usage(
            input_tokens=audio + round(needs.longest_s) * self.tokens_per_frame(needs) * needs.picture,
            audio_tokens=audio,
        )

    @abstractmethod
    def open_session(self, setup: Setup) -> AbstractAsyncContextManager[ServiceConnection]:
        """Set a call up, context and all. Raises `HttpError`, or the socket's own errors."""

    @asynccontextmanager
    async def connect(self, setup: Setup) -> AsyncIterator[Connection]:
        who = f"{self.spec.label} at {self.host}"
        self.credentials = self.credentials.with_others(secrets_in(setup.params))
        error: SocialcueError
        unanswered = asyncio.timeout(self.access.timeout_s)
        mute = TransientError(f"{who} sent nothing at all in time. Is it a server of this route's protocol?")
        try:
            async with unanswered, self.open_session(setup) as connection:
                connection.first_message = unanswered
                if connection.has_heard_server:
                    unanswered.reschedule(None)
                yield connection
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
        except _MuteError:
            error = mute
        except (WebSocketException, OSError, EOFError) as fault:
            if isinstance(fault, ConnectionClosed) and fault.rcvd and fault.rcvd.reason:
                error = classify(_closing_fault(fault.rcvd.code, fault.rcvd.reason), who, self.credentials)
            else:
                lost = f"The connection to {who} was lost: {self.credentials.scrub(str(fault))}."
                error = mute if unanswered.expired() else TransientError(lost)
        except MALFORMED as fault:
            cause = self.credentials.scrub(f"{type(fault).__name__}: {fault}")
            error = TransientError(f"{who} sent a message that cannot be read ({cause:.200}).")
        # Raised out here, it carries no earlier exception with the request's headers in it.
        raise error


def _closing_fault(code: int, reason: str) -> HttpError:
    """Turn a server's reason for closing a socket into the error that it would be over HTTP."""
    statuses = (status for pattern, status in _AS_HTTP if re.search(pattern, reason, re.IGNORECASE))
    return HttpError(next(statuses, 400 if code in (1007, 1008) else 503), reason)


def event_of(message: str | bytes) -> dict[str, Any]:
    event = json.loads(message)
    if not isinstance(event, dict):
        raise TypeError(f"{event!r} is no JSON object")
    return event


def text_of(value: object) -> str:
    if not isinstance(value, str):
        raise TypeError(f"{value!r} is no text")
    return value
