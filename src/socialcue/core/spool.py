"""Bytes that grow with the length of a call, and so must not all stay in memory."""

import threading
from collections.abc import Iterator
from tempfile import SpooledTemporaryFile

_IN_MEMORY_BYTES = 1 << 20


class Spool:
    """Bytes that are added at the end and read anywhere. Beyond a megabyte, they move to a temporary file.

    >>> spool = Spool(b"hello")
    >>> spool.truncate(2)
    >>> spool.append(b"y")
    >>> spool.read(1, 5)
    b'ey'
    """

    def __init__(self, data: bytes = b"") -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY_BYTES)  # noqa: SIM115
        self._lock, self._size = threading.Lock(), 0
        self._position = 0
        """The file's own, which is kept here since a needless seek costs more than a small write."""
        self.append(data)

    def __len__(self) -> int:
        return self._size

    def __del__(self) -> None:
        self._file.close()

    def __reduce__(self) -> tuple[type["Spool"], tuple[bytes]]:
        return Spool, (self.read(0, self._size),)

    def append(self, data: bytes) -> None:
        with self._lock:
            if self._position != self._size:
                self._file.seek(self._size)
            self._position = self._size = self._size + self._file.write(data)

    def truncate(self, size: int) -> None:
        self._size = min(size, self._size)

    def read(self, first: int, last: int) -> bytes:
        """Return the bytes from `first` up to `last`, or as many of them as there are."""
        with self._lock:
            self._file.seek(first)
            data = self._file.read(max(min(last, self._size) - first, 0))
            self._position = first + len(data)
        return data

    def blocks(self) -> Iterator[bytes]:
        return (self.read(first, first + _IN_MEMORY_BYTES) for first in range(0, len(self), _IN_MEMORY_BYTES))
