"""Make one file of two channels from a call that has a file for each party, or a channel for each leg.

The agent is on the right. Whatever hears, cuts or plays the call afterwards needs to know of no other layout.
"""

import wave
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path, PurePosixPath
from typing import Any, Literal

import numpy as np
from pydantic.alias_generators import to_snake

from socialcue.core.errors import InputError
from socialcue.core.paths import replacing
from socialcue.files.text import read_head, read_json
from socialcue.media.container import opened, origin_s, sound_streams
from socialcue.media.damage import check_whole
from socialcue.media.downmix import Block
from socialcue.media.inspect import inspect
from socialcue.media.sound import SPEECH_RATE, pcm_bytes, stream_pcm, stream_together, to_samples

Align = Literal["start", "end"]
"""Which ends of a call's files are the same moment."""

_SAME_S = 0.1
"""Codecs pad a file by about this much."""


def join_files(delays_s: Mapping[Path, float], right: Collection[Path], into: Path) -> None:
    """Mix the files into two channels, each after its delay. Those in `right` go on the right."""
    for path in delays_s:
        check_whole(path)
    on_right = [path in right for path in delays_s]
    _write(stream_together(delays_s), [not each for each in on_right], on_right, into)


def join_channels(media: Path, count: int, left: Collection[int], right: Collection[int], into: Path) -> None:
    """Mix a file's channels, which are counted from 1, into a left and a right one."""
    on_left, on_right = ([number in side for number in range(1, count + 1)] for side in (left, right))
    _write(map(to_samples, stream_pcm(media, channels=count)), on_left, on_right, into)


def _write(blocks: Iterable[Block], on_left: Sequence[bool], on_right: Sequence[bool], into: Path) -> None:
    with replacing(into) as scratch, wave.open(str(scratch), "wb") as file:
        file.setparams((2, 2, SPEECH_RATE, 0, "NONE", ""))
        for block in blocks:
            file.writeframes(pcm_bytes(block @ np.array([on_left, on_right], np.float32).T))


def delays_of(paths: Sequence[Path], align: Align | None) -> dict[Path, float]:
    """Find how long after the first of a call's files each one starts.

    What the files state comes first, then `align`. Files of one length are taken to start together.
    """
    lengths_s = np.array([inspect(path).duration_s for path in paths])
    starts_s = next(_stated_starts_s(paths, lengths_s), None)
    if starts_s is None:
        if not align and np.ptp(lengths_s) > _SAME_S:
            each = " and ".join(f"{path} lasts {s:.2f} s" for path, s in zip(paths, lengths_s, strict=True))
            raise InputError(
                f"{each}, and they do not say when each began, so every gap could be off by the difference. "
                "Give --align start if they began together, or --align end if they ended together."
            )
        starts_s = -lengths_s * (align == "end")
    return dict(zip(paths, (starts_s - min(starts_s)).round(3).tolist(), strict=True))


def _stated_starts_s(paths: Sequence[Path], lengths_s: Any) -> Iterator[Any]:
    """Yield the files' starts by each clock that they all share, and that can be believed."""
    clocks = list(map(_clocks_s, paths))
    for name in (name for name in clocks[0] if all(name in each for each in clocks)):
        starts_s = np.array([each[name] for each in clocks])
        ends_s = starts_s + lengths_s
        # A job starts a while before its file, and a file can be made long after its sound.
        is_confirmed = name not in ("job", "created") or np.ptp(ends_s) <= _SAME_S
        # Most files stamp their first sound as 0, or nearly, whenever it was recorded.
        is_set = np.ptp(starts_s) > _SAME_S if name == "stamp" else starts_s.any()
        if is_confirmed and is_set and max(starts_s) < min(ends_s):
            yield starts_s


def _clocks_s(path: Path) -> dict[str, float]:
    """Read a file's start on each clock that gives it, the most exact first."""
    egress = _egress_clocks_s(path.parent, path.parent.stat().st_mtime_ns).get(path.name, {})
    with opened(path) as container:
        if not (sounds := sound_streams(container)):
            raise InputError(f"{path} holds no sound. Take it out of the folder.")
        tags = {key.lower(): value for key, value in (sounds[0].metadata | container.metadata).items()}
        readers: dict[str, Callable[[], float]] = {
            "broadcast wave": lambda: int(tags["time_reference"]) / sounds[0].rate,
            "egress": lambda: egress["file"],
            "stamp": lambda: origin_s(container),
            "job": lambda: egress["job"],
            "created": lambda: datetime.fromisoformat(tags["creation_time"]).timestamp(),
        }
        clocks = {}
        for name, read in readers.items():
            with suppress(KeyError, ValueError):
                clocks[name] = read()
    return clocks


@lru_cache(16)
def _egress_clocks_s(folder: Path, _changed_ns: int) -> dict[str, dict[str, float]]:
    """Read LiveKit's JSON in a folder. A manifest has the job's start, and an EgressInfo the file's too."""
    clocks: dict[str, dict[str, float]] = {}
    for path in folder.glob("*.json"):
        with suppress(InputError, OSError, AttributeError, KeyError, TypeError, ValueError):
            if "egress" not in read_head(path):
                continue
            document = _snake(read_json(path))
            job = _snake(document.get("egress_info", document))
            # An early manifest is named after its file, and lists none.
            for file in map(_snake, job.get("file_results") or job.get("files") or [{"filename": path.stem}]):
                starts = {"job": job.get("started_at"), "file": file.get("started_at")}
                own = clocks.setdefault(PurePosixPath(file["filename"]).name, {})
                own |= {name: int(start_ns) / 1e9 for name, start_ns in starts.items() if start_ns}
    return clocks


def _snake(entry: Any) -> dict[str, Any]:
    """Respell the keys of LiveKit's webhooks, which write startedAt for started_at."""
    return {to_snake(key): value for key, value in entry.items()}
