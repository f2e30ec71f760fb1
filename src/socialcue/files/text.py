"""Read users' files as text or JSON, whichever editor or system saved them."""

import json
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.limits import TEXT_FILE_BYTES

# Unicode and the Windows code pages. With cp1250 among them, two in five short Western files were misread.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1251", "cp1252", "cp1253", "cp1254", "cp1255", "cp1256"),
    *("cp874", "cp932", "cp949", "gb18030", "big5"),
)
_HEAD_BYTES = 64_000
_JSON_DEPTH = 64
"""No real file nests so deeply, and the code that uses the value would exhaust the stack only far deeper."""
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*["}]')
_FENCE_OR_COMMENT = re.compile(r"^[ \t]*(?:```|~~~|#|//).*", re.MULTILINE)


def read_text(path: Path) -> str:
    """Return a file's text, with no byte-order mark and with every line ending in a bare newline."""
    data = read_bytes(path)
    try:
        text, encoding = _text_and_encoding(data, "strict")
    except UnicodeError:
        raise InputError(f"{path} is not text in a known encoding. Save it as UTF-8 text.") from None
    if not text.isascii() and not encoding.lower().startswith("utf"):
        _warn_once_of_guess(path.absolute(), encoding)
    return text


def read_head(path: Path) -> str:
    """Return enough of a file's text to tell its format."""
    return _text_and_encoding(first_bytes(path, _HEAD_BYTES), "replace")[0]


def read_json(path: Path) -> Any:
    text = read_text(path)
    if not text.strip():
        raise InputError(f"{path} is empty. It should hold JSON.")
    return parse_json(text, path)


def json_in(text: str) -> str | None:
    """Blank a text's Markdown fences and comment lines. Return None unless that leaves JSON objects."""
    bare = _FENCE_OR_COMMENT.sub("", text)
    return bare if _JSON_START.match(bare) else None


def parse_json_lines(text: str, path: Path) -> Iterator[tuple[int, Any]]:
    """Yield the number and the value of each line that is not blank."""
    lines = enumerate(text.split("\n"), 1)
    return ((number, parse_json(line, path, number)) for number, line in lines if line.strip())


def parse_json(text: str, path: Path, first_line: int = 1) -> Any:
    """Parse text that starts at `first_line` of the file at `path`."""
    try:
        return loads(text)
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {first_line + error.lineno - 1}, column {error.colno}: not valid JSON "
            f"({error.msg.removesuffix(' at')}). Check the commas, quotes and brackets there."
        ) from None
    except (RecursionError, ValueError):
        raise InputError(f"{path}: the JSON nests too deeply, or a number in it is too long.") from None


def loads(text: str) -> Any:
    """Parse JSON, and raise RecursionError for any value that nests too deeply to be used."""
    value = json.loads(text)
    level: list[Any] = [[value]]
    for _ in range(_JSON_DEPTH + 1):
        members = (each for held in level for each in (held.values() if isinstance(held, dict) else held))
        if not (level := [each for each in members if isinstance(each, (list, dict))]):
            return value
    raise RecursionError


def check_size(path: Path, most_bytes: int) -> None:
    if path.is_file() and (size := path.stat().st_size) > most_bytes:
        raise InputError(
            f"{path} is too large: {size / 1e6:.3g} MB, and the limit is {most_bytes / 1e6:.3g} MB. "
            "Check that it is the right file, or split it."
        )


def read_bytes(path: Path) -> bytes:
    check_size(path, TEXT_FILE_BYTES)
    return first_bytes(path, TEXT_FILE_BYTES)


def first_bytes(path: Path, count: int) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(count)
    except FileNotFoundError:
        raise InputError(f"{path} does not exist. Check the path.") from None
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror}. Give a readable file.") from None


@cache
def _warn_once_of_guess(path: Path, encoding: str) -> None:
    """Warn that a code page was guessed. In a short file, the Latin pages are easily confused."""
    log.warning(
        "%s was read as %s, which is a guess. If letters come out wrong, save it as UTF-8.", path, encoding
    )


def _text_and_encoding(data: bytes, errors: str) -> tuple[str, str]:
    encoding = "utf-8" if data.isascii() and b"\0" not in data else _likely_encoding(data)
    return re.sub(r"\r\r?\n|\r", "\n", data.decode(encoding, errors).lstrip("\ufeff")), encoding


def _likely_encoding(data: bytes) -> str:
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, prefer_superset=True)
    # chardet names no encoding for text that starts as a binary format does, such as with "BM".
    return found["encoding"] or "utf-8"
