"""What every route to a service has: an address, a key, and a model's name to check its replies against."""

import os
import re
from dataclasses import replace
from functools import cache
from ssl import PROTOCOL_TLS_CLIENT, SSLContext
from urllib.parse import urlsplit

import httpx2

from socialcue.core.errors import InputError
from socialcue.core.spec import Spec
from socialcue.routes.base import Access, Route
from socialcue.routes.keys import Credentials, Vendor


class VendorRoute(Route):
    """A route to a named model at a service, which may need a key."""

    def __init__(self, spec: Spec, access: Access, vendor: Vendor) -> None:
        if not spec.name:
            raise InputError(f"{spec.route} needs the model's name, as in {spec.route}:NAME.")
        self.vendor, self.url = vendor, vendor.address(spec)
        # A URL from the environment becomes part of the name, or a resumed run would not notice another.
        super().__init__(spec if self.url == vendor.url else replace(spec, url=self.url), access)
        self.host = urlsplit(self.url).netloc
        self.credentials = Credentials()

    def check_access(self) -> None:
        self.vendor.credentials(self.spec, self.access)

    async def start(self) -> None:
        self.credentials = self.vendor.credentials(self.spec, self.access)


def tls(url: str) -> SSLContext:
    """Give the certificates to trust at a URL. They take 60 ms to load, so a plain one gets none."""
    if urlsplit(url).scheme in ("http", "ws"):
        return SSLContext(PROTOCOL_TLS_CLIENT)
    return _certificates(os.environ.get("SSL_CERT_FILE"), os.environ.get("SSL_CERT_DIR"))


@cache
def _certificates(*_named_by_the_environment: str | None) -> SSLContext:
    return httpx2.create_ssl_context()


_PACKAGING = re.compile(
    r"(?:[-.]gguf|-\d{5}-of-\d{5}|:(?:latest|free|nitro|floor|online|exacto))(?=$|[-.:])", re.IGNORECASE
)
_EDITION = re.compile(r"(?:[-@](?:\d{4}-\d\d-\d\d|\d{8}|\d{4}|\d\d-\d\d|0\d\d)|[-.:](?:i?q\d\w*|b?f16|f32))$")
"""A snapshot's date or number, or a file's quantisation."""


def other_model(asked: str, reported: object) -> str | None:
    """Give the reported name, unless it is only another spelling or an edition of the one asked for."""
    if not isinstance(reported, str) or not reported.strip():
        return None
    (maker, name), (served_maker, served) = _parts(asked), _parts(reported)
    is_same = name in (served, _EDITION.sub("", served)) or served == _EDITION.sub("", name)
    if is_same and (maker == served_maker or not maker or not served_maker):
        return None
    return reported.strip().removeprefix("models/")[:200]


def _parts(model: str) -> tuple[str, str]:
    """Split MAKER/NAME into its two parts. A path has no maker."""
    *folders, name = re.split(r"[/\\]", model.strip().lower().rstrip("/").removeprefix("models/"))
    maker = folders[0] if len(folders) == 1 and not name.endswith(".gguf") else ""
    return maker, _PACKAGING.sub("", name)
