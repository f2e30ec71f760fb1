"""The recording of each live call, as a file in the run folder."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from socialcue.core.errors import write_errors
from socialcue.core.paths import replacing
from socialcue.core.record import fingerprint
from socialcue.core.spool import Spool

_FOLDER = "recordings"
_NAME = re.compile(rf"{_FOLDER}(-\d+)?/[\w-]+\.wav")


@contextmanager
def keeping(run: Path, item: str, key: str, generation: int, wav: Spool) -> Iterator[str]:
    """Write a recording, and yield its path inside the run. It appears once the block stores its reply."""
    folder = f"{_FOLDER}-{generation + 1}" if generation else _FOLDER
    plain = re.sub(r"\W+", "-", item, flags=re.ASCII)[:60].strip("-")
    name = f"{folder}/{plain or 'call'}-{fingerprint([item, key])[:8]}.wav"
    with write_errors(run / name), replacing(run / name) as scratch:
        with scratch.open("wb") as file:
            file.writelines(wav.blocks())
        yield name


def find(run: Path, name: str | None) -> Path | None:
    """Find one of the run's own recordings and no other file, since a run folder can come from anyone."""
    return run / name if name and _NAME.fullmatch(name) and (run / name).is_file() else None
