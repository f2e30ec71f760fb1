"""Read and blank the boxes of a plain MP4 file, which is many times quicker than copying its packets."""

import io
import mmap
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from struct import pack
from typing import NamedTuple

from socialcue.core.errors import InputError
from socialcue.media.container import opened

_NEEDED = {
    b"": (b"ftyp", b"moov", b"mdat"),
    b"moov": (b"mvhd", b"trak"),
    b"trak": (b"tkhd", b"edts", b"mdia"),
    b"mdia": (b"mdhd", b"hdlr", b"minf"),
}
"""These are the boxes that a player needs, listed by the box that holds them."""
_DATED = (b"mvhd", b"tkhd", b"mdhd")
_TRACK_NAME_AT = 32
_TO_THE_END, _IN_64_BITS = 0, 1
"""An encoder that cannot know how large the media will be gives their box one of these as its size."""
_UNTURNED = pack(">9i", 1 << 16, 0, 0, 0, 1 << 16, 0, 0, 0, 1 << 30)


class _Box(NamedTuple):
    kind: bytes
    at: int
    end: int
    is_needed: bool


def is_upright_mp4(path: Path) -> bool:
    """Return whether this is a plain MP4 file, none of whose tracks is shown rotated."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        boxes = _boxes(data)
        return bool(boxes) and all(
            data[box.end - 44 : box.end - 8] == _UNTURNED for box in boxes if box.kind == b"tkhd"
        )


def without_metadata(path: Path) -> bytes | None:
    """Return a plain MP4 file with its titles, dates and unneeded boxes blanked, or None for any other."""
    # Not mapped: a mapped file that is shortened meanwhile kills the process. This buffer makes no copy.
    file = io.BytesIO(path.read_bytes())
    with file.getbuffer() as data:
        boxes = _boxes(data)
        for kind, at, end, is_needed in boxes:
            if not is_needed:
                data[at + 4 : end] = b"free".ljust(end - at - 4, b"\0")
            elif kind == b"hdlr":
                data[at + _TRACK_NAME_AT : end] = bytes(end - at - _TRACK_NAME_AT)
            elif kind in _DATED:
                dates = 16 if data[at + 8] else 8  # When it was made and changed, in either version.
                data[at + 12 : at + 12 + dates] = bytes(dates)
    return file.getvalue() if boxes else None


def steady_frames(mp4: bytes) -> tuple[int, float] | None:
    """Return a picture's frames and seconds from the file's index, or None unless its rate is constant."""
    with suppress(InputError, IndexError), opened(io.BytesIO(mp4), is_plain_mp4=True) as container:
        stream = container.streams.video[0]
        steps = {later.timestamp - entry.timestamp for entry, later in pairwise(stream.index_entries)}
        if len(steps) == 1 and stream.frames == len(stream.index_entries):
            return stream.frames, float(stream.frames * steps.pop() * (stream.time_base or 0))
    return None


def _boxes(data: mmap.mmap | memoryview) -> list[_Box]:
    """List the boxes of a plain MP4 file. Any other file has none."""
    try:
        is_mp4 = data[4:8] == b"ftyp" and data[8:12] != b"qt  "
        return list(_walk(data, 0, len(data), b"")) if is_mp4 else []
    except ValueError:
        return []


def _walk(data: mmap.mmap | memoryview, at: int, end: int, parent: bytes) -> Iterator[_Box]:
    while at < end:
        size, kind = int.from_bytes(data[at : at + 4]), bytes(data[at + 4 : at + 8])
        shortest = _TRACK_NAME_AT if kind in (b"hdlr", *_DATED) else 8
        if kind == b"mdat" and not parent and size in (_TO_THE_END, _IN_64_BITS):
            size = int.from_bytes(data[at + 8 : at + 16]) if size == _IN_64_BITS else end - at
        if not shortest <= size <= end - at or kind == b"mvex":
            raise ValueError("The file is broken, or in fragments.")
        is_needed = kind in _NEEDED.get(parent, ())
        yield _Box(kind, at, at + size, is_needed)
        if is_needed and kind in _NEEDED:
            yield from _walk(data, at + 8, at + size, kind)
        at += size
