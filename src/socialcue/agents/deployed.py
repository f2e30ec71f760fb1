"""`twilio:`, `pipecat:` and `pcm:`: a voice agent as it is deployed, called over its own socket.

Errors name a host at most, since a path, a query, a parameter or a header can hold a secret.
"""

import time
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import asynccontextmanager
from ssl import SSLError
from typing import Any
from urllib.parse import urlsplit

import httpx2
from websockets.asyncio.client import ClientConnection
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK, InvalidStatus, WebSocketException

from socialcue.agents.base import Abilities, Agent, Connection
from socialcue.agents.playout import Playout
from socialcue.agents.sockets import LARGEST_MESSAGE_BYTES, SocketConnection, open_socket
from socialcue.agents.stream import Chunk, Setup
from socialcue.agents.wires import Audio, Clear, Mark, Message, Wire, Words
from socialcue.agents.wires.pcm import PcmWire
from socialcue.agents.wires.pipecat import PipecatWire
from socialcue.agents.wires.twilio import TwilioWire
from socialcue.agents.wires.twilio_webhook import TOKEN_VARIABLE, Upgrade, set_up_call
from socialcue.core.console import log
from socialcue.core.errors import (
    CallError,
    InputError,
    OneAtOnceError,
    ServiceError,
    SocialcueError,
    ThrottledError,
    TransientError,
)
from socialcue.core.masking import secrets_in
from socialcue.core.responses import Usage
from socialcue.core.spec import WHICH_ROUTE, Spec
from socialcue.routes.base import Access, Needs
from socialcue.routes.keys import Credentials, Vendor, optional_key
from socialcue.routes.vendor import tls

_WIRES: dict[str, type[Wire]] = {"twilio": TwilioWire, "pipecat": PipecatWire, "pcm": PcmWire}
_TOO_BIG, _TRY_AGAIN_LATER = 1009, 1013
_REJECTED = (1003, 1007, 1008)
_CHECK = f"Its own log may have the cause. {WHICH_ROUTE}"
_LEAD_IN_S = 1.0
_SETTLING_S = 2.0
"""An agent that holds two calls for this long has more than one line."""


class DeployedAgent(Agent):
    usual_at_once = 4

    def __init__(self, spec: Spec, access: Access) -> None:
        super().__init__(spec, access)
        schemes = ("ws", "wss", "http", "https") if spec.route == "twilio" else ("ws", "wss")
        parts = urlsplit(spec.url or "")
        if not spec.name or parts.scheme not in schemes or parts.fragment:
            raise InputError(
                f"{spec.route} needs a name of your choice and the agent's {' or '.join(schemes)} URL, "
                f"with no #, as in {spec.route}:bot@ws://127.0.0.1:8765/stream."
            )
        self._url, self.host = spec.url or "", parts.netloc
        self._who = f"{spec.label} at {self.host}"
        self._opened_s: dict[Wire, float] = {}
        """When each call in progress began to connect."""
        self._has_several_lines = self._has_connected = False

    def check(self, needs: Needs) -> None:
        for caveat in self.caveats(needs):
            log.warning(caveat)

    def caveats(self, needs: Needs) -> Iterator[str]:
        known = _WIRES[self.spec.route].known_params
        for name in () if known is None else sorted(needs.params.keys() - known):
            yield (
                f"{self.spec.route}: carries no parameters, so the agent never gets {name}. "
                f"Put it in the URL's query; for --vary, as ?{name}={{{name}}}."
            )

    def check_access(self) -> None:
        Vendor().credentials(self.spec, self.access)

    def abilities(self, params: Mapping[str, Any]) -> Abilities:
        rate = _WIRES[self.spec.route](params).rate
        return Abilities(
            rate, takes_context=False, needs_transcribing=True, may_greet=True, lead_in_s=_LEAD_IN_S
        )

    def estimate(self, needs: Needs) -> Usage:
        """Estimate nothing, since a phone line has no tokens."""
        return Usage()

    async def start(self) -> None:
        self._credentials = given = Vendor().credentials(self.spec, self.access)
        self._key = given.key if given.variable else None
        if self.spec.route == "twilio":
            self._key = self._key or optional_key(TOKEN_VARIABLE)
        self._http = httpx2.AsyncClient(
            limits=httpx2.Limits(max_connections=None), timeout=None, verify=tls(self._url)
        )

    async def close(self) -> None:
        if hasattr(self, "_http"):
            await self._http.aclose()

    @asynccontextmanager
    async def connect(self, setup: Setup) -> AsyncIterator[Connection]:
        wire = _WIRES[self.spec.route](setup.params)
        upgrade = await self._upgrade(wire)
        secrets = secrets_in([upgrade.url, setup.params]) | {self._key or "", *upgrade.headers.values()}
        secrets |= set(wire.parameters.values() if isinstance(wire, TwilioWire) else ())
        credentials = self._credentials.with_others(secrets)
        connection: _WireConnection | None = None
        error: SocialcueError | None = None
        self._opened_s[wire] = time.monotonic()
        try:
            async with open_socket(upgrade.url, upgrade.headers) as socket:
                self._has_connected = True
                connection = _WireConnection(socket, wire, credentials)
                for message in wire.opening():
                    await connection.sending(socket.send(message))
                yield connection
        except CallError as fault:
            error = fault
        except InvalidStatus as refusal:
            error = self._refusal(refusal.response.status_code)
        except ConnectionClosed as closed:
            error = self._closing_fault(closed, credentials)
        except (WebSocketException, OSError, EOFError) as fault:
            error = self._connection_fault(fault, upgrade, credentials)
        finally:
            had_a_rival = self._end_call(wire)
        if had_a_rival and connection and connection.was_closed and not isinstance(error, ThrottledError):
            error = OneAtOnceError(f"{self._who} hung up as soon as it had two calls.")
        # Raised out here, it carries no earlier exception with the request's headers in it.
        if error:
            raise error

    def _end_call(self, wire: Wire) -> bool:
        """Note that a call is over. Return whether it may have lost the agent's only line to another."""
        opened_s = self._opened_s.pop(wire)
        if not self._opened_s:
            return False
        shared_s = time.monotonic() - max(opened_s, min(self._opened_s.values()))
        self._has_several_lines |= shared_s > _SETTLING_S
        return not self._has_several_lines

    async def _upgrade(self, wire: Wire) -> Upgrade:
        headers = self._credentials.headers
        if isinstance(wire, TwilioWire):
            return await set_up_call(self._url, wire, self._http, self._key, headers)
        return Upgrade(
            self._url, {"Authorization": f"Bearer {self._key}", **headers} if self._key else headers
        )

    def _refusal(self, status: int) -> SocialcueError:
        answered = f"{self._who} answered HTTP {status} in place of opening a WebSocket."
        if status in (429, 503):
            return ThrottledError(answered)
        if status == 408 or status >= 500:
            return TransientError(answered)
        key = TOKEN_VARIABLE if self.spec.route == "twilio" else "--key-env"
        if status not in (401, 403):
            return ServiceError(f"{answered} Check the URL's path.")
        spent = (
            "Its token may be spent: those of Pipecat's runner work once, and a run makes many calls. "
            "Test with a lasting key, or with no --ws-auth."
        )
        if self._has_connected:
            return ServiceError(f"{answered} It took an earlier call. {spent}")
        return ServiceError(
            f"{answered} Check the URL's path, and what it wants in --header or {key}. {spent}"
        )

    def _connection_fault(
        self, fault: Exception, upgrade: Upgrade, credentials: Credentials
    ) -> TransientError:
        # The library's own messages can quote the URL.
        cause = credentials.scrub(str(fault)).rstrip(".") if isinstance(fault, OSError) else ""
        remedy = "Is the agent running there?"
        if upgrade.url != self._url:
            remedy = (
                f"Its webhook names a stream at {httpx2.URL(upgrade.url).netloc.decode()}. If that cannot be "
                f"reached from here, give the stream's own URL, as in {self.spec.label}@ws://{self.host}/PATH."
            )
        elif self._url.startswith("wss") and isinstance(fault, SSLError | ConnectionResetError):
            remedy = "If it serves no TLS, use ws:// in place of wss://."
        return TransientError(
            f"The connection to {self._who} failed: {cause or type(fault).__name__}. {remedy}"
        )

    def _closing_fault(self, closed: ConnectionClosed, credentials: Credentials) -> SocialcueError:
        if _is_too_big(closed):
            megabytes = LARGEST_MESSAGE_BYTES // 1_000_000
            return CallError(f"The agent flooded the call: it sent a message of over {megabytes} MB.")
        code = closed.rcvd.code if closed.rcvd else None
        if code == _TRY_AGAIN_LATER:
            kind = OneAtOnceError if self.spec.route == "pipecat" else ThrottledError
            return kind(f"{self._who} has no room for another call (close code {code}).")
        ended = f"{self._who} broke the call off. {_how_closed(closed, credentials)}"
        return CallError(ended) if code in _REJECTED else TransientError(ended)


class _WireConnection(SocketConnection):
    may_write = False
    was_closed = False
    """Whether the agent ended the call, in any way."""

    def __init__(self, socket: ClientConnection, wire: Wire, credentials: Credentials) -> None:
        super().__init__(socket)
        self._wire, self._credentials = wire, credentials

    async def listen(self, playout: Playout) -> None:
        try:
            await super().listen(playout)
            self.was_closed = True
        except ConnectionClosed as closed:
            self.was_closed = not _is_too_big(closed)
            raise

    async def transmit(self, chunk: Chunk) -> None:
        await self.write(self._wire.encode(chunk.pcm))

    async def take(self, message: Message, playout: Playout) -> None:
        for event in self._wire.decode(message):
            match event:
                case Audio():
                    playout.play(event)
                case Mark():
                    playout.mark(event)
                case Clear():
                    playout.clear()
                case Words(text):
                    playout.write(f"{self._credentials.scrub(text)} ")

    async def echo(self, mark: Mark) -> None:
        await self.sending(self.socket.send(self._wire.reached(mark)))

    async def finish(self, was_answered: bool) -> None:
        await super().finish(was_answered)
        for message in self._wire.closing():
            await self.sending(self.socket.send(message))

    def describe_hang_up(self, closed: ConnectionClosedOK) -> str:
        return _how_closed(closed, self._credentials)


def _is_too_big(closed: ConnectionClosed) -> bool:
    """Whether we closed the socket ourselves, because a message was too large."""
    return bool(closed.sent and closed.sent.code == _TOO_BIG and not closed.rcvd_then_sent)


def _how_closed(closed: ConnectionClosed, credentials: Credentials) -> str:
    if closed.rcvd is None:
        return f"The connection was lost. {_CHECK}"
    reason = credentials.scrub(closed.rcvd.reason).rstrip(".")
    return f"It closed with code {closed.rcvd.code}{f': {reason}.' if reason else f'. {_CHECK}'}"
