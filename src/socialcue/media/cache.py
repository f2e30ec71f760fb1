"""Masters on disk, so that a second model starts at full speed. The least recently used go first."""

import os
import threading
from contextlib import suppress
from functools import cache

from pydantic import ConfigDict, TypeAdapter, ValidationError

from socialcue.core.errors import InputError
from socialcue.core.paths import cache_folder, replacing
from socialcue.media.master import Master

_DEFAULT_CAP_MB = 2000


class MasterCache:
    """A cache that cannot be read or written costs time, and never fails a run."""

    def __init__(self) -> None:
        self._folder = cache_folder("clips")
        self._cap_bytes = _cap_mb() * 1e6
        self._used_bytes: int | None = None
        self._lock = threading.Lock()

    def get(self, key: str) -> Master | None:
        path = self._folder / key
        try:
            os.utime(path)
            return _codec().validate_json(path.read_bytes())[0]
        except (OSError, ValidationError):
            return None

    def put(self, key: str, master: Master) -> None:
        if not self._cap_bytes:
            return
        with suppress(OSError):
            with replacing(self._folder / key) as scratch:
                written = scratch.write_bytes(_codec().dump_json((master,)))
            with self._lock:
                if self._used_bytes is None or self._used_bytes + written > self._cap_bytes:
                    self._used_bytes = self._evict()
                else:
                    self._used_bytes += written

    def _evict(self) -> int:
        """Leave some room below the cap, so that the folder is not listed again at the next clip."""
        files = sorted(
            ((path.stat(), path) for path in self._folder.glob("[!.]*")), key=lambda f: f[0].st_mtime_ns
        )
        used = sum(status.st_size for status, _ in files)
        goal = used if used <= self._cap_bytes else 0.9 * self._cap_bytes
        for status, path in files:
            if used > goal:
                path.unlink(missing_ok=True)
                used -= status.st_size
        return used


@cache
def _codec() -> TypeAdapter[tuple[Master]]:
    # The tuple is only a carrier for the setting, which pydantic will not attach to a bare dataclass.
    return TypeAdapter(tuple[Master], config=ConfigDict(ser_json_bytes="base64", val_json_bytes="base64"))


def _cap_mb() -> float:
    given = os.environ.get("SOCIALCUE_CLIP_CACHE_MB") or _DEFAULT_CAP_MB
    try:
        return max(float(given), 0)
    except ValueError:
        raise InputError(f"SOCIALCUE_CLIP_CACHE_MB must be a number of megabytes, not {given!r}.") from None
