"""Keep encoded media on disk, so that a second model starts at full speed."""

import os
import threading
from contextlib import suppress

import xxhash

from socialcue.core.errors import InputError
from socialcue.core.paths import cache_folder, replacing

DERIVED = ".stills"
"""An entry whose key ends so is quickly made again from another, and is evicted before all others."""

_DEFAULT_CAP_MB = 2000
_CHECKSUM_BYTES = 8


class ClipCache:
    """A folder of entries under a size cap. If it cannot be read or written, a run is only slower."""

    def __init__(self) -> None:
        self._cap_bytes = _cap_mb() * 1e6
        self._used_bytes: int | None = None
        self._lock = threading.Lock()

    def get(self, key: str) -> bytes | None:
        try:
            path = cache_folder("clips") / key
            os.utime(path)
            with path.open("rb", buffering=0) as file:
                checksum, data = file.read(_CHECKSUM_BYTES), file.read()
        except OSError:
            return None
        # A power cut can leave a file short, and half a clip must never reach a model.
        return data if checksum == xxhash.xxh3_64_digest(data) else None

    def put(self, key: str, data: bytes) -> None:
        if not self._cap_bytes:
            return
        with suppress(OSError):
            with replacing(cache_folder("clips") / key) as scratch:
                written = scratch.write_bytes(xxhash.xxh3_64_digest(data) + data)
            with self._lock:
                if self._used_bytes is None or self._used_bytes + written > self._cap_bytes:
                    self._used_bytes = self._evict()
                else:
                    self._used_bytes += written

    def _evict(self) -> int:
        """Delete the least recently used entries, and return the bytes that remain.

        It leaves some room below the cap, so that the folder is not listed again at the next clip.
        """
        listed = ((path.stat(), path) for path in cache_folder("clips").glob("[!.]*"))
        files = sorted(listed, key=lambda file: (file[1].suffix != DERIVED, file[0].st_mtime_ns))
        used = sum(status.st_size for status, _ in files)
        goal = used if used <= self._cap_bytes else 0.9 * self._cap_bytes
        for status, path in files:
            if used > goal:
                path.unlink(missing_ok=True)
                used -= status.st_size
        return used


def _cap_mb() -> float:
    given = os.environ.get("SOCIALCUE_CLIP_CACHE_MB") or _DEFAULT_CAP_MB
    try:
        return max(float(given), 0)
    except ValueError:
        raise InputError(f"SOCIALCUE_CLIP_CACHE_MB must be a number of megabytes, not {given!r}.") from None
