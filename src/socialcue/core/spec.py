"""The name of a model: ROUTE[:NAME][@URL]."""

import re
from dataclasses import dataclass
from typing import Self
from urllib.parse import urlsplit

from socialcue.core.errors import InputError

# A model's own name may hold colons, slashes and even an @, so a URL is known by its scheme.
_URL = re.compile(r"@(?=(?:https?|wss?)://)", re.IGNORECASE)
_BARE_HOST = re.compile(r"@(localhost|[\w.-]+:\d+)(/|$)")


@dataclass(frozen=True)
class Spec:
    route: str
    name: str = ""
    url: str | None = None

    @classmethod
    def parse(cls, text: str) -> Self:
        head, *urls = _URL.split(text.strip(), maxsplit=1)
        route, _, name = head.partition(":")
        if _BARE_HOST.search(head):
            raise InputError(f"The URL in {text!r} needs its scheme, as in @http://127.0.0.1:8000/v1.")
        return cls(route, name, _checked_url(urls[0], head) if urls else None)

    def __str__(self) -> str:
        return self.label + (f"@{self.url}" if self.url else "")

    @property
    def label(self) -> str:
        return f"{self.route}:{self.name}" if self.name else self.route


def _checked_url(url: str, model: str) -> str:
    try:
        parts = urlsplit(url)
        reachable = parts.hostname and parts.port != 0
    except ValueError:
        reachable = False
    if not reachable:
        raise InputError(f"The URL of {model} has no valid host and port.")
    if parts.username or parts.password or parts.query:
        # The URL is stored with the run, so it must not be able to hold a secret.
        raise InputError(
            f"The URL of {model} holds a login or a query. Pass credentials with --key-env or --header."
        )
    return url.rstrip("/")
