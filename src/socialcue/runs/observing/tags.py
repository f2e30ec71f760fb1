"""Tag each recorded call by the subfolders that it is in, and by its row in a table."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.files.tables import Row, read_table
from socialcue.files.values import folded
from socialcue.media.inspect import MEDIA_SUFFIXES

_FILE = "file"
_ALIASES = dict.fromkeys(
    ("filename", "file_name", "recording", "path", "media", "audio", "call", "call_id", "id", "name"), _FILE
)


def tags_of(names: Sequence[str], table: Path | None) -> dict[str, dict[str, str]]:
    """Give each call's tags, by its path within the folder. The table wins over a subfolder."""
    tags = {name: _from_folders(name) for name in names}
    for name, row in _rows_by_call(names, table).items() if table else ():
        tags[name] |= _cells(row)
    return tags


def _from_folders(name: str) -> dict[str, str]:
    """Read tags from a path. A folder named version=2 gives that tag, and the first plain one `folder`."""
    parts = [part.partition("=") for part in PurePosixPath(name).parts[:-1]]
    plain = ["".join(part) for part in parts if not all(part)]
    tags = {"folder": "/".join(plain[:1]), "subfolder": "/".join(plain[1:])}
    return {tag: value for tag, value in tags.items() if value} | {p[0]: p[2] for p in parts if all(p)}


def _cells(row: Row) -> dict[str, str]:
    return {tag: " ".join(cell.split()) for tag, cell in row.cells.items() if cell and tag != _FILE}


def _rows_by_call(names: Sequence[str], table: Path) -> dict[str, Row]:
    """Match rows to calls. A row can give a file's name, its path in the folder, or a longer path."""
    by_stem = defaultdict(list)
    for name in names:
        by_stem[_parts(name)[-1]].append(name)
    found: dict[str, Row] = {}
    for row in read_table(table, (_FILE,), _ALIASES):
        given = _parts(row.cells[_FILE])
        meant = [name for name in by_stem.get(given[-1], ()) if _end_alike(_parts(name), given)]
        # Of a.wav and monday/a.wav, "a.wav" means the first, and "/calls/monday/a.wav" the second.
        whole = [name for name in meant if len(_parts(name)) <= len(given)]
        meant = [max(whole, key=lambda name: len(_parts(name)))] if whole else meant
        if len(meant) > 1:
            raise InputError(
                f"{table}, {row.place}: {row.cells[_FILE]!r} could be {meant[0]} or {meant[1]}. "
                "Give its path within the folder of calls."
            )
        if meant and _cells(first := found.setdefault(meant[0], row)) != _cells(row):
            raise InputError(
                f"{table}: {first.place} and {row.place} differ on {meant[0]}. Keep one of them."
            )
    if not found:
        raise InputError(
            f"{table} names none of the recordings. Its column {_FILE!r} must hold names such as {names[0]}."
        )
    if lacking := [name for name in names if name not in found]:
        log.warning(listing(f"{table} has no row for these calls, so they lack its tags:", lacking, 5))
    return found


def _parts(path: str) -> list[str]:
    file = PurePosixPath(folded(path).replace("\\", "/"))
    return [*file.parent.parts, file.stem if file.suffix in MEDIA_SUFFIXES else file.name]


def _end_alike(one: Sequence[str], other: Sequence[str]) -> bool:
    return all(first == second for first, second in zip(reversed(one), reversed(other), strict=False))
