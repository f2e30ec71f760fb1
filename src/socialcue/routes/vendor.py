"""What every route to a service starts from: a name, an address and a key."""

import os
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
