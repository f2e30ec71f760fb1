"""Where a suite comes from: a path that may hold one, or a benchmark's download."""

import shutil
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from socialcue.core.errors import InputError
from socialcue.core.paths import cache_folder
from socialcue.files.grids import is_workbook
from socialcue.files.text import read_json


@dataclass
class SuiteSource:
    """A file or a folder that may hold a suite, with the user's options for reading it."""

    path: Path
    answers: tuple[Path, ...] = ()
    """Files of labels, for a benchmark that ships without them."""
    media: Path | None = None
    """The folder of the recordings, if they are not where the suite says."""
    all_items: bool = False
    """Whether to include the items that a benchmark's paper leaves out."""

    def refuse_answers(self) -> None:
        if self.answers:
            raise InputError(
                f"--answers labels Social Genome's questions. {self.path} holds its own answers."
            )

    @cached_property
    def json(self) -> Any:
        """Parse the file once for all readers. Return None if it is not JSON."""
        try:
            return read_json(self.path) if self.path.is_file() and not is_workbook(self.path) else None
        except InputError:
            return None


@dataclass(frozen=True)
class Fetched:
    """What a benchmark's folder holds after a download."""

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


def benchmark_folder(name: str) -> Path:
    """Return the folder into which `fetch` puts a benchmark, where its name alone finds it."""
    return cache_folder("benchmarks") / name
