"""Find the keys in parameters and URLs, and put masks in their place in files and messages.

A mask holds a hash, so two keys stay apart. Masking twice changes nothing, so a stored name or parameter
finds the same replies as the one that was typed.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, TypeVar
from urllib.parse import quote, unquote

from pydantic.alias_generators import to_snake

Value = TypeVar("Value")
Hide = Callable[[str], str]

_MASK = re.compile(r"\[hidden-[0-9a-f]{8}\]")
_SHORTEST_SECRET = 6
"""A shorter value, such as a header's "json", would be struck out of answers too."""
_SHORT_CODE = re.compile(r"(?=.*\d)\w{4,5}")
_SHORTEST_SECRET_NUMBER = 3
"""A number of fewer digits under a secret's name, as in auth=0, is a switch."""
_SECRET_NAME = re.compile(
    # Whole words, or the ends of longer ones, at the end of a name. A number or "value" may follow them.
    r"(?:(?<![a-z])(?:(?:api|app|access|auth|secret|private|license|session)?keys?|auth|pwd?|pass|sig|tok|tkn"
    r"|pins?|otp|totp|jwt|psk|hmac|sas|creds?|ticket|cvv|cvc|ssn)"
    r"|(?:access|auth|pass|pin|secret|security|invite|verification|otp|entry|unlock)[_.-]?code|^code"
    r"|token|authorization|bearer|cookies?|signature|headers)(?:[_.-]?(?:\d+|value|str|string|number|hash))?$"
    # Words that name a secret wherever they stand.
    r"|secret(?!ar)|passw(?:or)?d|passphrase|passkey|credential|api[_.-]?key"
)
_HARMLESS_NAME = re.compile(
    r"(?<![a-z])(?:(?:bos|eos|pad|unk|stop|start|end|max)_token|cache_key|(?:low|high|band|two|first)_pass)$"
)
_KEY = re.compile(
    r"(?:(?:sk|xai|nvapi)-|(?:sk|gsk|hf|ghp)_|AIza|eyJ|Bearer )[\w.+/=-]{8,}"
    r"|[\w-]*?(?=[A-Za-z]*\d)(?=\d*[A-Za-z])[A-Za-z\d]{24}[\w=-]*",
    re.ASCII,
)
_LONGEST_KEY = 4096
_URL = re.compile(
    r"(?P<scheme>(?:https?|wss?)://)(?:(?P<login>[^/?#\s]*)@)?(?P<host>[^/?#\s]*)(?P<rest>\S*)", re.IGNORECASE
)
_URL_PIECE = re.compile(r"(?:(?<=[?&#])(?P<name>[\w.-]+)=)?(?P<value>(?(name)[^&#]+|[^/?&#]+))")
_PLAIN_PIECE = re.compile(r".{1,7}|[a-z]{1,12}|v\d[a-z]+\d?|compatible-mode")
"""A key can look like anything, so all of a URL is masked but what is too short or too plain to be one."""
_PLAIN_SETTING = re.compile(r"voice|model|lang|locale|provider|version|wait|^(?:stt|tts|llm|vad|mode)$|_m?s$")


@cache
def mask(secret: str) -> str:
    # A slow hash, since a password could be guessed from a quick one.
    digest = hashlib.scrypt(secret.encode(errors="replace"), salt=b"socialcue", n=2**14, r=8, p=1, dklen=4)
    return f"[hidden-{digest.hex()}]"


def masked(value: Value, hide: Hide = mask) -> Value:
    """Put a mask in place of each key in a model's name, or in JSON data such as parameters."""
    hidden: Value = _masked(value, lambda text: text if _MASK.fullmatch(text) else hide(text), False)
    return hidden


def masked_setting(key: str, text: str, model: str) -> str:
    """Mask a value that is to fill `{key}` in a model's URL, if the URL would not show it either."""
    url = _URL.search(model)
    for piece in _URL_PIECE.finditer(url["rest"] if url else ""):
        if f"{{{key}}}" in piece["value"]:
            filled = piece["value"].replace(f"{{{key}}}", quote(text, safe=""))
            is_plain = _PLAIN_PIECE.fullmatch(filled) or _PLAIN_SETTING.search(to_snake(key))
            if not is_plain or _names_a_secret(piece["name"] or ""):
                return mask(text)
    return masked({key: text})[key]


def secrets_in(value: object) -> frozenset[str]:
    """Return the keys that `masked` would hide in this value."""
    found: set[str] = set()

    def note(secret: str) -> str:
        found.add(secret)
        return secret

    masked(value, note)
    return frozenset(found)


def holds_mask(value: object) -> bool:
    return bool(_MASK.search(str(value)))


def scrubbed(text: str, secrets: Iterable[str]) -> str:
    """Strike these secrets out of a text, since servers echo them in their errors."""
    # The token of "Bearer TOKEN" can be echoed alone.
    values = [part for secret in secrets for part in (secret, secret.partition(" ")[2])]
    forms = {form for value in values for form in (value, quote(value, safe=""), unquote(value))}
    for form in sorted(forms, key=len, reverse=True):
        if len(form) >= _SHORTEST_SECRET:
            text = text.replace(form, "[hidden]")
        elif _SHORT_CODE.fullmatch(form):
            text = re.sub(rf"\b{form}\b", "[hidden]", text)
    return text


def _masked(value: Any, hide: Hide, is_secret: bool) -> Any:
    if isinstance(value, dict):
        return {key: _masked(each, hide, is_secret or _names_a_secret(key)) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(_masked(each, hide, is_secret) for each in value)
    if is_secret and type(value) is int and len(str(value)) >= _SHORTEST_SECRET_NUMBER:
        return hide(str(value))
    if not isinstance(value, str) or not value:
        return value
    if is_secret or (len(value) <= _LONGEST_KEY and _KEY.fullmatch(value)):
        return hide(value)
    return _URL.sub(lambda url: _masked_url(url, hide), value)


def _masked_url(url: re.Match[str], hide: Hide) -> str:
    def masked_piece(piece: re.Match[str]) -> str:
        name, value = piece["name"], piece["value"]
        if _PLAIN_PIECE.fullmatch(value) and not (name and _names_a_secret(name)):
            return piece[0]
        return piece[0].removesuffix(value) + hide(value)

    login = f"{hide(url['login'])}@" if url["login"] else ""
    return url["scheme"] + login + url["host"] + _URL_PIECE.sub(masked_piece, url["rest"])


@cache
def _names_a_secret(name: str) -> bool:
    words = to_snake(name)
    return bool(_SECRET_NAME.search(words)) and not _HARMLESS_NAME.search(words)
