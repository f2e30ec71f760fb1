"""Whether the model that a service says replied is the one that was asked for."""

import re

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
