"""What the routes over HTTP share: a client, a body of JSON and media, and one attempt at a request."""

import asyncio
import json
import uuid
from abc import abstractmethod
from collections.abc import AsyncIterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, Generic, TypeVar
from urllib.parse import urlsplit

import httpx2
from pybase64 import b64encode

from socialcue.core.console import log
from socialcue.core.errors import InputError, TransientError
from socialcue.core.masking import secrets_in
from socialcue.core.questions import Reply
from socialcue.core.spec import Spec
from socialcue.models.base import Model, Request
from socialcue.routes.base import Access
from socialcue.routes.faults import MALFORMED, BlockedError, ErrorRule, HttpError, ParameterError, classify
from socialcue.routes.keys import Vendor
from socialcue.routes.vendor import VendorRoute, other_model, tls

_BLOCK_BYTES = 1 << 21


@dataclass(frozen=True)
class Base64:
    """Media in a request's body, which `JsonBody` writes as a string."""

    prefix: str
    data: bytes


@dataclass(frozen=True)
class JsonBody:
    pieces: list[bytes] = field(repr=False)

    @classmethod
    def of(cls, body: dict[str, Any]) -> "JsonBody":
        """Encode a body and splice its media in, since scanning megabytes for escapes would be slow."""
        mark, media = uuid.uuid4().hex, []

        def set_aside(part: Base64) -> str:
            media.append(b64encode(part.data))
            return part.prefix + mark

        texts = json.dumps(body, default=set_aside).encode().split(mark.encode())
        pieces = list(chain.from_iterable(zip(texts, [*media, b""], strict=True)))
        # Each piece costs a write, and joining them a copy.
        is_one_large = len(media) == 1 and len(media[0]) > _BLOCK_BYTES // 2
        return cls(pieces[:-1] if is_one_large else [b"".join(pieces)])

    @property
    def headers(self) -> dict[str, str]:
        """Give the body's type and length. Without a length it goes in chunks, which some servers refuse."""
        return {"content-type": "application/json", "content-length": str(sum(map(len, self.pieces)))}

    async def blocks(self) -> AsyncIterator[bytes]:
        """Yield the body in blocks, since asyncio copies whatever a socket does not take at once."""
        for piece in self.pieces:
            for at in range(0, len(piece), _BLOCK_BYTES):
                yield piece[at : at + _BLOCK_BYTES]


Body = TypeVar("Body")


@dataclass(frozen=True)
class EncodedRequest(Generic[Body]):
    body: Body
    sent: str | None = None
    """How the clip was made smaller, if it was."""
    without_temperature: Body | None = None
    """A judge's request again, for a model that takes no temperature."""
    secrets: frozenset[str] = field(default=frozenset(), repr=False)
    """The keys among its parameters."""


class RemoteModel(VendorRoute, Model[EncodedRequest[Body]]):
    """A model that is asked over HTTP."""

    probed = True
    rules: tuple[ErrorRule, ...] = ()
    """The errors that mean something else on this route."""

    def __init__(self, spec: Spec, access: Access, vendor: Vendor) -> None:
        super().__init__(spec, access, vendor)
        if urlsplit(self.url).scheme not in ("http", "https"):
            raise InputError(f"The URL of {spec.label} must start with http:// or https://.")
        self._http: httpx2.AsyncClient | None = None
        self._takes_temperature = True
        self._warned: set[str] = set()

    async def start(self) -> None:
        await super().start()
        # The scheduler limits requests, and `send` their time. A redirect would take the headers elsewhere.
        unlimited = httpx2.Limits(max_connections=None, max_keepalive_connections=None)
        self._http = httpx2.AsyncClient(
            limits=unlimited, timeout=None, follow_redirects=False, verify=tls(self.url)
        )
        self.connect(self._http)

    async def close(self) -> None:
        if self._http:
            await self._http.aclose()

    @abstractmethod
    def connect(self, http: httpx2.AsyncClient) -> None:
        """Settle the address and the headers."""

    @abstractmethod
    def encode(self, request: Request) -> EncodedRequest[Body]: ...

    @abstractmethod
    async def exchange(self, body: Body) -> Reply:
        """Send a request and read its reply. Raise `HttpError`, or let the transport's own errors rise.

        The reply's `served_by` is whatever the service reported. `send` keeps it only for another model.
        """

    def pack(self, request: Request) -> EncodedRequest[Body]:
        packed = replace(self.encode(request), secrets=secrets_in(request.params))
        if request.task != "judge" or request.params.get("temperature") != 0:
            return packed
        plain = self.encode(replace(request, params={**request.params, "temperature": None}))
        return replace(packed, without_temperature=plain.body)

    async def send(self, payload: EncodedRequest[Body]) -> Reply:
        self.credentials = self.credentials.with_others(payload.secrets)
        plain = payload.without_temperature
        try:
            reply = await self._attempt(payload.body if plain is None or self._takes_temperature else plain)
        except ParameterError as error:
            if plain is None or "temperature" not in str(error).lower():
                raise
            self._takes_temperature = False
            self.warn_once(f"{self.spec.label} takes no temperature, so it judges at its own default.")
            reply = await self._attempt(plain)
        served_by = other_model(self.spec.name, reply.served_by)
        texts = {"text": reply.text, "thinking": reply.thinking, "error": reply.error, "served_by": served_by}
        scrubbed = {name: text and self.credentials.scrub(text) for name, text in texts.items()}
        return reply.replace(sent=payload.sent, **scrubbed)

    async def post(self, url: str, body: JsonBody, headers: Mapping[str, str]) -> httpx2.Response:
        """Post a body that was encoded ahead, so that its megabytes do not hold up the event loop."""
        assert self._http
        return await self._http.post(url, content=body.blocks(), headers={**body.headers, **headers})

    def warn_once(self, message: str) -> None:
        if message not in self._warned:
            self._warned.add(message)
            log.warning("%s", message)

    async def _attempt(self, body: Body) -> Reply:
        who = f"{self.spec.label} at {self.host}"
        try:
            async with asyncio.timeout(self.access.timeout_s):
                return await self.exchange(body)
        except HttpError as fault:
            error = classify(fault, who, self.credentials, self.rules)
        except TimeoutError:
            error = TransientError(f"{who} gave no reply within {self.access.timeout_s:g} s.")
        except (httpx2.HTTPError, OSError) as fault:
            reason = self.credentials.scrub(str(fault)).rstrip(".") or type(fault).__name__
            error = TransientError(f"The connection to {who} failed: {reason}. Is the server running there?")
        except MALFORMED as fault:
            error = TransientError(f"{who} sent a reply that cannot be read ({type(fault).__name__}).")
        if isinstance(error, BlockedError):
            return Reply(finish="blocked", error=str(error))
        # Raised out here, it carries no earlier exception with the request's headers in it.
        raise error


def parsed(text: str, status: int = 200, headers: Any = None) -> dict[str, Any]:
    """Read a response's JSON object. Raises `HttpError` for an error, whatever status it came with."""
    try:
        data = json.loads(text)
    except ValueError:
        data = text
    if status != 200 or not isinstance(data, dict) or data.get("error"):
        raise HttpError(status, data, headers)
    return data
