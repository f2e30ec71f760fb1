"""Tell a recording that has lost some of its sound from one that is whole. FFmpeg reads both without a word.

A gap in the time stamps is no damage: WebM, Ogg and MP4 store a suppressed silence or a lost packet so.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from struct import unpack_from
from typing import BinaryIO

import av
from av.container import InputContainer

from socialcue.core.errors import InputError
from socialcue.media.container import format_of, opened, sound_streams

_MOST_LOST_S = 0.25
_MOST_SHORT_S = 0.5
"""A header's length may count an encoder's delay and padding."""
_STATE_THEIR_LENGTH = ("aiff", "au", "flac", "matroska", "wv")
_MP3_LENGTH_TAG = re.compile(rb"Xing|Info|VBRI")
_UNKNOWN_SIZE = 0x7FFF0000
"""A program that writes a WAV file as it records gives its size as zero, or as this or more."""
_MOST_SKIPPED_BYTES = 2000
"""A container's own data between two packets is far less."""
_COPY_AGAIN = "Copy it again, or leave it out."


def check_whole(path: Path) -> None:
    """Raise if the file's header, time stamps and sound disagree, since its turns would be mistimed."""
    with opened(path) as container, path.open("rb") as file:
        kind, size = format_of(container), path.stat().st_size
        if kind == "wav":
            faults = _wav_faults(file, size)
        elif kind == "ogg":
            faults = _ogg_faults(file, size)
        else:
            faults = _packet_faults(container, kind, file, size)
        if fault := next(faults, None):
            raise InputError(f"{path} is damaged: {fault}")


def _wrong_length(stated_s: float, found_s: float) -> str:
    remedy = (
        "Copy it again, or convert it to a new file to use what is left."
        if found_s < stated_s
        else "Mend it with: ffmpeg -ignore_length 1 -i FILE NEW.wav"
    )
    return f"its header says {stated_s:.1f} s, and it holds {found_s:.1f} s. {remedy}"


def _wav_faults(file: BinaryIO, size: int) -> Iterator[str]:
    """Yield a WAV file's faults. FFmpeg hides a length that is too long, and stops at one too short."""
    if file.read(12)[:4] != b"RIFF":
        return
    bytes_per_s = 0
    while len(header := file.read(8)) == 8:
        name, length = unpack_from("<4sI", header)
        start = file.tell()
        if name == b"fmt ":
            bytes_per_s = int.from_bytes(file.read(12)[8:], "little")
        file.seek(start + length + length % 2)
        if name == b"data" and bytes_per_s and 0 < length < _UNKNOWN_SIZE:
            stated_s, found_s = length / bytes_per_s, (size - start) / bytes_per_s
            after = file.read(8)
            has_tags = after.startswith(b"ID3") or (
                re.match(rb"(?!RIFF)[\w ]{4}", after) and int.from_bytes(after[4:], "little") < size
            )
            if abs(found_s - stated_s) > _MOST_SHORT_S and not has_tags:
                yield _wrong_length(stated_s, found_s)
        if name == b"data":
            return


def _ogg_faults(file: BinaryIO, size: int) -> Iterator[str]:
    """Yield an Ogg file's faults. It states no length, but its pages have numbers and sizes."""
    numbers: dict[int, int] = {}
    while (header := file.read(27)).startswith(b"OggS") and len(header) == 27:
        stream, number, segments = unpack_from("<II4xB", header, 14)
        if number > numbers.get(stream, number) + 1:
            yield f"some of its pages are missing. {_COPY_AGAIN}"
        numbers[stream] = number
        start = file.tell()
        file.seek(start + segments + sum(file.read(segments)))
    if file.tell() > size:
        yield f"it ends in the middle of a page. {_COPY_AGAIN}"
    if header and not header.startswith((b"TAG", b"ID3", b"APETAG")):
        yield f"it cannot be read from byte {file.tell() - len(header):,} on. {_COPY_AGAIN}"


def _id3_bytes(file: BinaryIO) -> int:
    """Return the size of the tag that opens an MP3 or AAC file, and move past it."""
    header = file.read(10)
    size = 10 + sum(byte << 7 * place for place, byte in enumerate(reversed(header[6:])))
    return file.seek(size if header.startswith(b"ID3") else 0)


def _mp4_faults(container: InputContainer, size: int, read_to: int) -> Iterator[str]:
    """Yield an MP4 file's faults, by its index. One in fragments is read only up to the first bad one."""
    indexes = [stream.index_entries for stream in container.streams if len(stream.index_entries)]
    if any(index[-1].pos + index[-1].size > size for index in indexes):
        yield f"it ends before its last packet. {_COPY_AGAIN}"
    is_fragmented = not any(stream.frames for stream in container.streams)
    if is_fragmented and size - read_to > _MOST_SKIPPED_BYTES + size / 10:
        yield f"it cannot be read from byte {read_to:,} on. {_COPY_AGAIN}"


def _packet_faults(container: InputContainer, kind: str, file: BinaryIO, size: int) -> Iterator[str]:
    tag_bytes = _id3_bytes(file)
    # Unless its first frame states it, an MP3 file's length is only a guess from its size.
    states_length = kind in _STATE_THEIR_LENGTH or (kind == "mp3" and _MP3_LENGTH_TAG.search(file.read(48)))
    sounds = {stream.index for stream in sound_streams(container)}
    end_s = skipped_s = 0.0
    good_bytes = bad_bytes = failing_bytes = 0
    read_to = None
    for packet in container.demux():
        if not packet.size:
            continue
        if packet.pts is not None:
            at_s = float(packet.pts * packet.time_base)
            has_skipped = read_to and (packet.pos or 0) - read_to > _MOST_SKIPPED_BYTES
            if kind == "flac" or (kind == "matroska" and has_skipped):
                skipped_s += max(at_s - end_s, 0) if end_s else 0
            end_s = max(end_s, at_s + float((packet.duration or 0) * packet.time_base))
        read_to = (packet.pos or 0) + packet.size
        if packet.stream_index in sounds:
            try:
                packet.decode()
            except av.FFmpegError:
                failing_bytes += packet.size
            else:
                # What fails before the first sound or after the last may be a tag.
                bad_bytes += failing_bytes if good_bytes else 0
                good_bytes, failing_bytes = good_bytes + packet.size, 0
    stated_s = (container.duration or 0) / av.time_base
    if kind == "aac":
        bad_bytes = size - good_bytes - tag_bytes  # FFmpeg passes over what is no frame.
    if kind == "mov":
        yield from _mp4_faults(container, size, read_to or 0)
    if states_length and end_s < stated_s - _MOST_SHORT_S:
        yield _wrong_length(stated_s, end_s)
    if (lost_s := skipped_s + end_s * bad_bytes / (good_bytes or 1)) > _MOST_LOST_S:
        yield f"about {lost_s:.1f} s of its sound cannot be decoded. {_COPY_AGAIN}"
