"""What a benchmark's download ends with."""

import shutil
from dataclasses import dataclass
from pathlib import Path

from socialcue.core.errors import InputError


@dataclass(frozen=True)
class Fetched:
    folder: Path
    counts: dict[str, int]
    """How many of each thing the folder now holds, such as "who items"."""
    unavailable: dict[str, str]
    """Why a clip cannot be had, by its id."""
    terms: str
    """Where the publishers state the terms of use."""


def require_space(folder: Path, needed_bytes: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed_bytes:
        raise InputError(
            f"The download needs {needed_bytes / 1e9:,.2f} GB, and the disk of {folder} has "
            f"{free / 1e9:,.2f} GB free. Free some space, give another --out, or take less with --first N."
        )
