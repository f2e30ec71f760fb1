"""A connection over a WebSocket, whatever its messages are."""

import asyncio
from abc import abstractmethod
from collections.abc import Awaitable, Mapping
from urllib.parse import urlsplit

from websockets.asyncio.client import ClientConnection, connect
from websockets.exceptions import ConnectionClosed, ConnectionClosedOK
from websockets.protocol import State

from socialcue.agents.base import Connection
from socialcue.agents.playout import Playout
from socialcue.agents.stream import Chunk
from socialcue.agents.wires import Message
from socialcue.core.errors import SocialcueError, TransientError, described
from socialcue.routes.vendor import tls

LARGEST_MESSAGE_BYTES = 8_000_000
_CLOSING_S = 1.0
"""A server that has stopped reading would otherwise hold each call for 10 s past its time."""
_PONG_S = 5.0


class _WithoutRedirects(connect):
    """A redirect would take the headers elsewhere."""

    def process_redirect(self, exc: Exception) -> Exception:
        return exc


def open_socket(url: str, headers: Mapping[str, str]) -> connect:
    """Open a WebSocket, through the environment's proxy if it names one. An http(s) URL stands for ws(s)."""
    parts = urlsplit(url)
    is_secure = parts.scheme in ("https", "wss")
    return _WithoutRedirects(
        parts._replace(scheme="wss" if is_secure else "ws").geturl(),
        additional_headers=headers,
        compression=None,
        max_size=LARGEST_MESSAGE_BYTES,
        max_queue=4,
        close_timeout=_CLOSING_S,
        ssl=tls(url) if is_secure else None,
    )


class SocketConnection(Connection):
    def __init__(self, socket: ClientConnection) -> None:
        self.socket = socket

    @abstractmethod
    async def transmit(self, chunk: Chunk) -> None: ...

    @abstractmethod
    async def take(self, message: Message, playout: Playout) -> None: ...

    @abstractmethod
    def describe_hang_up(self, closed: ConnectionClosedOK) -> str:
        """Say in a sentence how the agent hung up, or raise if that is a fault."""

    async def listen(self, playout: Playout) -> None:
        try:
            while True:
                await self.take(await self.socket.recv(), playout)
                await asyncio.sleep(0)  # Messages that are already here would keep every clock waiting.
        except ConnectionClosedOK as closed:
            self.hang_up = self.describe_hang_up(closed)

    async def send(self, chunk: Chunk) -> None:
        await self.sending(self.transmit(chunk))

    async def write(self, message: Message) -> None:
        """Send a message. While nothing is waiting to go, that needs none of the socket's own bookkeeping."""
        protocol, transport = self.socket.protocol, self.socket.transport
        if protocol.state is not State.OPEN or transport.is_closing() or transport.get_write_buffer_size():
            await self.socket.send(message)
            return
        if isinstance(message, str):
            protocol.send_text(message.encode())
        else:
            protocol.send_binary(message)
        transport.write(b"".join(protocol.data_to_send()))

    async def sending(self, work: Awaitable[None]) -> None:
        """Carry out a send. A closed socket is ignored here, since `listen` reports it."""
        try:
            await work
        except ConnectionClosed:
            pass
        except SocialcueError:
            raise
        except Exception as error:
            raise TransientError(f"Sending the caller's sound failed with {described(error)}.") from None

    async def finish(self, was_answered: bool) -> None:
        """Check with a ping that an unanswered turn reached the agent. The pong follows all that was sent."""
        if was_answered:
            return
        try:
            async with asyncio.timeout(_PONG_S):
                await (await self.socket.ping())
        except TimeoutError:
            self.socket.transport.abort()
            raise ConnectionError("the server stopped answering") from None
