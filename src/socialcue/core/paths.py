"""Read a typed path, find the user's cache, and write files so that no reader sees half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from platformdirs import user_cache_path


def typed_path(text: str | Path) -> Path:
    """Expand a leading tilde as a shell does, which leaves one that names no user, as in `~$items.xlsx`."""
    return Path(os.path.expanduser(text))  # noqa: PTH111, as Path's own method raises there


def cache_folder(name: str) -> Path:
    """Return a folder of the user's cache, and make it if need be. SOCIALCUE_CACHE moves them all."""
    folder = Path(os.environ.get("SOCIALCUE_CACHE") or user_cache_path("socialcue")) / name
    folder.mkdir(parents=True, exist_ok=True)
    return folder


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path that takes the place of `path` on success, so no reader sees half a file."""
    path.parent.mkdir(parents=True, exist_ok=True)
    scratch = path.with_name(f".{uuid.uuid4().hex[:8]}.{path.name}")
    try:
        yield scratch
        scratch.replace(path)
    except OSError as error:
        if error.errno and error.filename in (None, str(scratch)):
            with suppress(AttributeError):  # PyAV's errors keep their own.
                error.filename = str(path)
        raise
    finally:
        scratch.unlink(missing_ok=True)


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
