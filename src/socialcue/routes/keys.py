"""Find a route's address and its key, and keep that key out of all that comes back."""

import io
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from fnmatch import fnmatch
from pathlib import Path
from urllib.parse import urlsplit

from socialcue.core.errors import InputError, ServiceError
from socialcue.core.masking import scrubbed, secrets_in
from socialcue.core.spec import Spec
from socialcue.files.text import read_text
from socialcue.routes.base import Access

_PLACEHOLDER = "no-key"
"""Some servers insist on a key, although they take any."""
_OPENAI_ACCOUNT = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}


@dataclass(frozen=True)
class Credentials:
    key: str = field(default=_PLACEHOLDER, repr=False)
    variable: str | None = None
    """Where the key was found. None while `key` is a placeholder."""
    headers: Mapping[str, str] = field(default_factory=dict, repr=False)
    others: frozenset[str] = field(default=frozenset(), repr=False)
    """The keys in the URL and in parameters."""

    def scrub(self, text: str) -> str:
        """Hide every key and header value in a text, since servers echo them in errors."""
        return scrubbed(text, [*self.headers.values(), self.key if self.variable else "", *self.others])

    def over(self, usual: Mapping[str, str]) -> dict[str, str]:
        """Lay the user's headers over a route's usual ones."""
        return {name.lower(): value for name, value in (*usual.items(), *self.headers.items())}

    def with_others(self, secrets: frozenset[str]) -> "Credentials":
        return replace(self, others=self.others | secrets)

    @property
    def remedy(self) -> str:
        """What to do when the service turns these down."""
        if self.variable:
            return f"Check the key in {self.variable}, and that it is meant for this host and model."
        return (
            "No key was sent, because this is not a vendor's own URL. Name the variable that holds the "
            "key with --key-env NAME, or with --judge-key-env NAME for a judge."
        )


@dataclass(frozen=True)
class Vendor:
    url: str | None = None
    """The address of a model that is named without one."""
    key_variables: tuple[str, ...] = ()
    hosts: tuple[str, ...] = ()
    """Patterns of the hosts that get the key without being asked."""
    url_variable: str | None = None

    def address(self, spec: Spec) -> str:
        given = os.environ.get(self.url_variable or "", "").strip()
        # Parsing holds the variable's URL to the same rules as one that is typed.
        url = spec.url or (Spec.parse(f"{spec.label}@{given}").url if given else self.url)
        if not url:
            source = f" It is read from {self.url_variable}." if given else ""
            raise InputError(f"{spec.label} needs a URL, as in {spec.label}@http://127.0.0.1:8000.{source}")
        return url

    def owns(self, url: str) -> bool:
        parts = urlsplit(url)
        encrypted = parts.scheme in ("https", "wss")
        return encrypted and any(fnmatch(parts.hostname or "", pattern) for pattern in self.hosts)

    def credentials(self, spec: Spec, access: Access) -> Credentials:
        """Find the key and the headers. It reads the environment and `.env`, so call it from `start`."""
        headers = {name.strip(): value.strip() for name, value in access.headers.items()}
        for name, value in headers.items():
            if not re.fullmatch(r"[\w!#$%&'*+.^`|~-]+", name, re.ASCII) or not _fits_a_header(value):
                raise InputError("A header has a character that HTTP cannot carry. Write it as NAME: VALUE.")
        if access.key_env and not re.fullmatch(r"[A-Za-z_]\w*", access.key_env):
            raise InputError("--key-env takes the name of a variable, such as MY_KEY, not the key itself.")
        usual = self.key_variables if self.owns(self.address(spec)) else ()
        variables = (access.key_env,) if access.key_env else usual
        in_url = secrets_in(self.address(spec))
        if not variables:
            return Credentials(headers=headers, others=in_url)
        if found := _first(variables, os.environ) or _first(variables, _dotenv()):
            return Credentials(found[1], found[0], headers, in_url)
        # A key that was typed in place of its variable can look like a name, so it is not repeated.
        wanted = variables[0] if variables[0].isupper() else "the variable that --key-env names"
        raise ServiceError(
            f"{spec.label} needs a key. Set {wanted} in the environment, or in a .env file in this folder."
        )


OPENAI = Vendor(
    "https://api.openai.com/v1",
    ("OPENAI_API_KEY",),
    ("api.openai.com", "*.api.openai.com"),
    "OPENAI_BASE_URL",
)
GEMINI = Vendor(
    "https://generativelanguage.googleapis.com",
    ("GEMINI_API_KEY", "GOOGLE_API_KEY"),
    ("generativelanguage.googleapis.com",),
    "GOOGLE_GEMINI_BASE_URL",
)
DASHSCOPE = Vendor(
    "https://dashscope-intl.aliyuncs.com/compatible-mode/v1",
    ("DASHSCOPE_API_KEY",),
    (
        "dashscope.aliyuncs.com",
        "dashscope-intl.aliyuncs.com",
        "dashscope-us.aliyuncs.com",
        "*.maas.aliyuncs.com",
    ),
)
OPENROUTER = Vendor("https://openrouter.ai/api/v1", ("OPENROUTER_API_KEY",), ("openrouter.ai",))


def openai_headers(url: str, credentials: Credentials) -> dict[str, str]:
    """Give the headers for a server that speaks OpenAI's API. Only OpenAI gets those of the environment."""
    usual = {}
    if OPENAI.owns(url):
        lines = (line.partition(":") for line in os.environ.get("OPENAI_CUSTOM_HEADERS", "").splitlines())
        usual = {name: os.environ.get(variable, "") for name, variable in _OPENAI_ACCOUNT.items()}
        usual |= {name.strip().lower(): value for name, _, value in lines}
    usual = {name: value.strip() for name, value in usual.items() if value.strip()}
    if not all(map(_fits_a_header, [*usual, *usual.values()])):
        raise InputError("An OPENAI_ variable has a character that HTTP cannot carry. Paste it again.")
    return credentials.over(usual | {"authorization": f"Bearer {credentials.key}"})


def optional_key(variable: str) -> str | None:
    found = _first((variable,), os.environ) or _first((variable,), _dotenv())
    return found[1] if found else None


def _dotenv() -> Mapping[str, str | None]:
    path = Path(".env")
    if not path.is_file():
        return {}
    from dotenv import dotenv_values

    return dotenv_values(stream=io.StringIO(read_text(path)))


def _first(variables: tuple[str, ...], values: Mapping[str, str | None]) -> tuple[str, str] | None:
    for variable in variables:
        if key := (values.get(variable) or "").strip():
            if not _fits_a_header(key):
                raise InputError(
                    f"The key in {variable} has a character that no key has, such as a curly quote or a "
                    "line break. Paste it again."
                )
            return variable, key
    return None


def _fits_a_header(value: str) -> bool:
    return value.isascii() and value.isprintable()
