"""Write a suite or its sheet, and never over one that holds a person's work."""

import hashlib
from contextlib import suppress
from pathlib import Path

from socialcue.core.errors import InputError, would_overwrite, write_errors
from socialcue.core.paths import cache_folder
from socialcue.core.record import fingerprint
from socialcue.files.text import read_json
from socialcue.suites.native import SUITE_FILE, validate, write_suite
from socialcue.suites.reviews import is_review_of, with_review
from socialcue.suites.sheet import write_sheet
from socialcue.suites.suite import Suite

_CHECKSUM_KEY = "built"


def check_replaceable(out: Path) -> None:
    """Refuse a folder whose suite.json is anything but what `build` or `stage` wrote."""
    path = out / SUITE_FILE
    if file := next((folder for folder in (out, *out.parents) if folder.is_file()), None):
        raise InputError(f"{file} is a file. Give a folder with --out.")
    if path.exists() and not _is_sealed(_as_written(path)):
        raise would_overwrite(path, "was edited, or was not made by this command")


def write_sealed(suite: Suite, out: Path) -> Path:
    # A long build leaves time for an edit.
    check_replaceable(out)
    with write_errors(out):
        return write_suite(suite.replace(origin={_CHECKSUM_KEY: _checksum(suite)}), out)


def write_exported(suite: Suite, source: Path | None, out: Path) -> Path:
    """Write a suite that was read from `source`. It replaces its own earlier export, if that is unedited."""
    is_sheet = out.suffix.lower() in (".csv", ".xlsx")
    if not is_sheet and out.suffix and out.name != SUITE_FILE and not out.is_dir():
        raise InputError(f"A suite is written as .csv, as .xlsx or into a folder, not as {out.name}.")
    path = out if is_sheet or out.name == SUITE_FILE else out / SUITE_FILE
    earlier = None if is_sheet else _as_written(path)
    if earlier and not _is_sealed(earlier) and is_review_of(suite, earlier):
        # A merge leaves no receipt, since the file then holds work that its source does not.
        return write_suite(with_review(earlier, suite), path.parent)
    is_own = False
    with suppress(OSError):
        is_own = _receipt(path, source).exists()
    if is_sheet:
        if path.is_file() and not is_own:
            raise would_overwrite(path, "was edited, or was not made by this command")
        write_sheet(suite, path)
    else:
        if not is_own:
            check_replaceable(path.parent)
        write_suite(suite, path.parent)
    with suppress(OSError):
        _receipt(path, source).touch()
    return path


def _receipt(path: Path, source: Path | None) -> Path:
    """Name the empty file in the cache that says that these very bytes were exported from this source.

    A checksum of the items would miss a comment or a second worksheet. A lost receipt only costs a refusal.
    """
    return cache_folder("exports") / fingerprint([hashlib.sha256(path.read_bytes()).hexdigest(), str(source)])


def _as_written(path: Path) -> Suite | None:
    """Read a suite.json as it stands, before `load_suite` completes an old one. None if it is no suite."""
    with suppress(InputError):
        if path.is_file() and isinstance(data := read_json(path), dict):
            return validate(data, path).checked()
    return None


def _is_sealed(suite: Suite | None) -> bool:
    return suite is not None and suite.origin.get(_CHECKSUM_KEY) == _checksum(suite)


def _checksum(suite: Suite) -> str:
    origin = {key: value for key, value in suite.origin.items() if key != _CHECKSUM_KEY}
    return fingerprint([suite.name, suite.notes, origin, suite.digest()])[:16]
