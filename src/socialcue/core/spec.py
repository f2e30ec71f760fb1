"""The name of a model: ROUTE[:NAME][@URL]."""

import re
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from socialcue.core.errors import InputError
from socialcue.core.masking import holds_mask, masked

# A model's own name may hold colons, slashes and even an @, so a URL is known by its scheme.
_URL = re.compile(r"@(?=(?:https?|wss?)://)", re.IGNORECASE)
_BARE_HOST = re.compile(r"@(localhost|[\w.-]+:\d+)(/|$)")
_BROKEN_URL = re.compile(
    r"@(?:\w+:?//|\w+:/|//|\[|[^@]*@|localhost\b|[\w.-]+:\d+\?|(?:\d+\.){3}\d+|[\w.-]+\.[a-z]{2,}[/?#])"
    r"|@[\w-]+/.+/v\d$|\b(?:https?|wss?):/|[\w.-]+:\d{2,5}/|^[\w.-]+\.[a-z]{2,}/",
    re.IGNORECASE,
)
"""What would otherwise be taken for part of the name, and stored with any key in it."""
_NAMED_BY_A_PATH = ("python", "hf")
DEPLOYED_ROUTES = ("twilio", "pipecat", "pcm")
"""Their URL is called exactly as it is given, query and all."""
WHICH_ROUTE = (
    "Check that the route is the wire that it speaks: twilio: for a Media Stream, pipecat: for Pipecat's "
    "frames, or pcm: for raw sound. Pipecat's runner takes twilio: at /ws, and pipecat: at /ws-client."
)


@dataclass(frozen=True)
class Spec:
    route: str
    name: str = ""
    url: str | None = field(default=None, repr=False)

    @classmethod
    def parse(cls, text: str) -> Self:
        head, *urls = _URL.split(text.strip(), maxsplit=1)
        route, _, name = head.partition(":")
        may_be_url = not urls and route not in _NAMED_BY_A_PATH
        if found := (may_be_url and _BROKEN_URL.search(head)) or _BARE_HOST.search(head):
            # The URL is not repeated, since it may hold a key.
            if found.start() == 0:
                raise InputError(
                    f"A URL needs a route, a name, an @ and its scheme, as in {_example(route)}."
                )
            raise InputError(
                f"The URL after {head[: found.start()]!r} needs an @ and its scheme, as in {_example(route)}."
            )
        if holds_mask(urls):
            raise InputError(f"The URL of {head} has a mask in place of its key. Give it in full.")
        return cls(route, name, _checked_url(urls[0], head) if urls else None)

    def __str__(self) -> str:
        """The name that is stored and shown."""
        return f"{self.label}@{masked(self.url)}" if self.url else self.label

    @property
    def unmasked(self) -> str:
        return self.label + (f"@{self.url}" if self.url else "")

    @property
    def label(self) -> str:
        return f"{self.route}:{self.name}" if self.name else self.route


def _example(route: str) -> str:
    if route in (*DEPLOYED_ROUTES, "ws", "wss"):
        return f"{route if route in DEPLOYED_ROUTES else 'twilio'}:bot@ws://127.0.0.1:8765/stream"
    return "vllm:NAME@http://127.0.0.1:8000/v1"


def _checked_url(url: str, model: str) -> str:
    try:
        parts = urlsplit(url)
        reachable = parts.hostname and parts.port != 0
    except ValueError:
        reachable = False
    if not reachable:
        raise InputError(f"The URL of {model} has no valid host and port.")
    is_exact = model.partition(":")[0] in DEPLOYED_ROUTES
    if parts.username or parts.password or (parts.query and not is_exact):
        # The routes add their own path to the URL, and send credentials in headers.
        held = "a login" if is_exact else "a login or a query"
        raise InputError(f"The URL of {model} holds {held}. Pass credentials with --key-env or --header.")
    return url if is_exact else url.rstrip("/")
