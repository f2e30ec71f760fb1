"""Set a call up as Twilio does: post to the voice webhook, read its TwiML, and sign both requests.

Errors name a host at most. A path, a query, a parameter or a response can hold a secret.
"""

import asyncio
import base64
import hmac
import ipaddress
from collections.abc import Mapping
from dataclasses import dataclass, field
from xml.etree import ElementTree

import httpx2

from socialcue.agents.wires.twilio import TwilioWire
from socialcue.core.errors import ServiceError, SocialcueError, ThrottledError, TransientError

TOKEN_VARIABLE = "TWILIO_AUTH_TOKEN"
_TIMEOUT_S = 15.0
"""As long as Twilio waits."""
_MOST_BYTES = 64 * 1024
_MOST_REDIRECTS = 3
_NUMBERS = {"From": "+12025550100", "To": "+12025550199"}
"""From the range that is kept for fiction. A `--param` of the same name replaces one."""


@dataclass(frozen=True)
class Upgrade:
    """Where to open the call's WebSocket, and with which headers."""

    url: str = field(repr=False)
    headers: Mapping[str, str] = field(repr=False)


async def set_up_call(
    url: str, wire: TwilioWire, http: httpx2.AsyncClient, token: str | None, headers: Mapping[str, str]
) -> Upgrade:
    """Find the stream behind a stream's or a webhook's URL, and add the TwiML's parameters to `wire`."""
    given = httpx2.URL(url)
    if given.scheme in ("ws", "wss"):
        return Upgrade(url, {**headers, **signature_header(token, url, {})})
    who = f"The webhook at {given.netloc.decode()}"
    try:
        async with asyncio.timeout(_TIMEOUT_S):
            twiml = await _post(http, given, _call_form(wire), token, headers, who)
    except TimeoutError:
        raise TransientError(f"{who} did not answer within {_TIMEOUT_S:g} s, as Twilio requires.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise TransientError(f"{who} could not be reached ({type(error).__name__}). Is it running?") from None
    stream_url, parameters = _read_twiml(twiml, who)
    stream = _stream_address(stream_url, given, who)
    wire.parameters = parameters | wire.parameters
    # The user's headers are meant for the host that the user named.
    own = headers if stream.host == given.host else {}
    address = str(stream.copy_with(scheme="ws", port=given.port)) if _is_itself(stream, given) else stream_url
    return Upgrade(address, {**own, **signature_header(token, stream_url, {})})


def _is_itself(stream: httpx2.URL, webhook: httpx2.URL) -> bool:
    """Whether a plain webhook names itself by wss://, as it must for Twilio, which calls it through a tunnel.

    Such an agent takes its address from the request's Host header, with or without the port.
    """
    if (webhook.scheme, stream.scheme, stream.host) != ("http", "wss", webhook.host):
        return False
    if stream.port:
        return stream.port == webhook.port
    try:
        return ipaddress.ip_address(webhook.host).is_private
    except ValueError:
        return "." not in webhook.host or webhook.host.endswith((".localhost", ".local", ".internal"))


def signature_header(token: str | None, url: str, form: Mapping[str, str]) -> dict[str, str]:
    if not token:
        return {}
    # As the server sees it: escaped, with a path, and with no password or fragment.
    parts = httpx2.URL(url)
    signed = f"{parts.scheme}://{parts.netloc.decode()}{parts.raw_path.decode()}"
    signed += "".join(name + value for name, value in sorted(form.items()))
    digest = hmac.digest(token.encode(), signed.encode(), "sha1")
    return {"X-Twilio-Signature": base64.b64encode(digest).decode()}


def _call_form(wire: TwilioWire) -> dict[str, str]:
    numbers = {name: wire.parameters.get(name, usual) for name, usual in _NUMBERS.items()}
    return {
        "AccountSid": wire.account_sid,
        "ApiVersion": "2010-04-01",
        "CallSid": wire.call_sid,
        "CallStatus": "ringing",
        "Direction": "inbound",
        "Caller": numbers["From"],
        "Called": numbers["To"],
        **numbers,
    }


async def _post(
    http: httpx2.AsyncClient,
    url: httpx2.URL,
    form: Mapping[str, str],
    token: str | None,
    headers: Mapping[str, str],
    who: str,
) -> bytes:
    for _ in range(_MOST_REDIRECTS + 1):
        signed = {**headers, **signature_header(token, str(url), form)}
        async with http.stream("POST", url, data=form, headers=signed, follow_redirects=False) as response:
            if response.is_success:
                return await _bounded_body(response, who)
        # Only these two keep the post. Frameworks send them for a missing or an extra slash.
        if response.status_code not in (307, 308) or not response.next_request:
            raise _refusal(response.status_code, token, who)
        moved = response.next_request.url
        if (moved.scheme, moved.netloc) != (url.scheme, url.netloc):
            raise ServiceError(f"{who} redirects to another address. Give the webhook's final URL.")
        url = moved
    raise ServiceError(f"{who} keeps redirecting. Give the webhook's final URL.")


async def _bounded_body(response: httpx2.Response, who: str) -> bytes:
    body = b""
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > _MOST_BYTES:
            raise ServiceError(
                f"{who} sent over {_MOST_BYTES // 1024} KB, too much for TwiML. Check the URL."
            )
    return body


def _refusal(status: int, token: str | None, who: str) -> SocialcueError:
    answered = f"{who} answered HTTP {status}."
    if status == 429:
        return ThrottledError(answered)
    if status == 408 or status >= 500:
        return TransientError(f"{answered} Its own log has the cause.")
    if status in (401, 403) and token:
        return ServiceError(
            f"{answered} Check {TOKEN_VARIABLE}, and that it validates against this very URL."
        )
    if status in (401, 403):
        return ServiceError(f"{answered} If it checks Twilio's signature, set {TOKEN_VARIABLE}.")
    return ServiceError(f"{answered} Give the final URL to which Twilio posts when a call comes in.")


class _WithoutDoctype(ElementTree.TreeBuilder):
    """Refuses a doctype. TwiML has none, and entities can be declared nowhere else."""

    def doctype(self, *_: object) -> None:
        raise ElementTree.ParseError


def _read_twiml(twiml: bytes, who: str) -> tuple[str, dict[str, str]]:
    """Read the stream's URL and parameters. Verbs before it, such as <Say>, are not played."""
    try:
        root = ElementTree.fromstring(twiml.strip(), ElementTree.XMLParser(target=_WithoutDoctype()))
    except (ElementTree.ParseError, ValueError, LookupError):
        root = None
    if root is None or root.tag != "Response":
        raise ServiceError(
            f"{who} did not answer with TwiML: well-formed XML in a <Response>. Check the URL."
        )
    stream = root.find("Connect/Stream")
    if stream is None:
        raise _without_stream(root, who)
    parameters = {p.attrib["name"]: p.get("value", "") for p in stream.findall("Parameter[@name]")}
    return stream.get("url", "").strip(), parameters


def _without_stream(root: ElementTree.Element, who: str) -> SocialcueError:
    if root.find("Reject[@reason='busy']") is not None:
        return ThrottledError(f"{who} is busy.")
    causes = {
        "Start/Stream": "<Start><Stream> only listens, so the agent cannot speak on it.",
        "Connect/ConversationRelay": "ConversationRelay carries text, and leaves the turns to Twilio.",
        "Redirect": "Give the URL that its <Redirect> names.",
        "Reject": "It rejects the call. If it goes by the numbers, give --param From= and --param To=.",
    }
    cause = next((cause for path, cause in causes.items() if root.find(path) is not None), "")
    return ServiceError(f"{who} answered with no <Connect><Stream>. {cause}".strip())


def _stream_address(url: str, webhook: httpx2.URL, who: str) -> httpx2.URL:
    schemes = ("wss",) if webhook.scheme == "https" else ("wss", "ws")
    try:
        stream = httpx2.URL(url)
    except httpx2.InvalidURL:
        stream = httpx2.URL()
    if stream.scheme not in schemes or not stream.host:
        raise ServiceError(f"{who} names a <Stream> whose url is not a {' or '.join(schemes)} address.")
    if stream.query:
        raise ServiceError(
            f"{who} names a <Stream> whose url has a query, which Twilio does not pass on (its error 31920). "
            "Put those values in <Parameter> elements, or in the path."
        )
    return stream
