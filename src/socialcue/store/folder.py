"""A run folder: what it holds, whose it is, and who may write to it."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from socialcue.core.errors import InputError, check_format
from socialcue.core.masking import masked
from socialcue.core.record import fingerprint
from socialcue.core.results import RUN_FORMAT
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import STORE_FILE, Store

RESULTS_FILE = "results.json"
ITEMS_FILE = "items.jsonl"
_LOCK_FILE = ".lock"


def folders_inside(out: Path, runs: Sequence[tuple[str, object]]) -> list[Path]:
    """Name a folder for each run. A hash of a run's identity tells apart those that share a name."""
    names = [re.sub(r"[^\w.]+", "-", name.lower()).strip("-.")[:100] for name, _ in runs]
    return [
        out / (name if name and names.count(name) == 1 else told_apart(name, identity))
        for name, (_, identity) in zip(names, runs, strict=True)
    ]


def told_apart(name: str, identity: object) -> str:
    """Add a hash of a run's identity to the name of its folder."""
    return f"{name}-{fingerprint(identity)[:6]}".lstrip("-")


def is_run(folder: Path) -> bool:
    return (folder / STORE_FILE).is_file()


def holds_runs(path: Path) -> bool:
    """Tell whether a path is a run or a folder of runs, for commands that also take a suite."""
    has_runs_inside = not (path / "suite.json").is_file() and any(path.glob(f"*/{STORE_FILE}"))
    return is_run(path) or path.name == RESULTS_FILE or has_runs_inside


def required_manifest(store: Store, folder: Path) -> Manifest:
    if (manifest := store.manifest()) is None:
        raise not_a_run(folder)
    return manifest


def check_owner(store: Store, folder: Path, model: str) -> Manifest | None:
    """Give the manifest that a folder holds, and refuse a folder that holds anything but this model's run."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    manifest = store.manifest()
    # A mistyped model never answered, and must not keep the right one out.
    owner, model = manifest and masked(manifest.model), masked(model)
    if (
        manifest is not None
        and owner != model
        and (manifest.imported or manifest.observed or store.has_replies())
    ):
        raise InputError(f"{folder} holds a run of {owner}, not of {model}. Give another --out.")
    for name in (RESULTS_FILE, ITEMS_FILE):
        if manifest is None and (folder / name).is_file():
            raise InputError(f"{folder} holds a {name} that is not this run's. Give another --out.")
    if (folder / RESULTS_FILE).is_file():
        _check_results_format(folder / RESULTS_FILE)
    return manifest


@contextmanager
def locked(folder: Path) -> Iterator[None]:
    """Hold a folder's lock. The system releases it when its process ends, however that ends."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        held = FileLock(folder / _LOCK_FILE, timeout=0, thread_local=False).acquire()
    except Timeout:
        raise InputError(
            f"{folder} is in use by another socialcue process. Wait for it, or give another --out."
        ) from None
    with held:
        yield


def _check_results_format(path: Path) -> None:
    """Refuse results from a newer release. A damaged file passes, since it is about to be written again."""
    try:
        found = json.loads(path.read_bytes())["format"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return
    check_format(found, RUN_FORMAT, path)


def not_a_run(folder: Path) -> InputError:
    inside = sorted(str(path.parent) for path in folder.glob(f"*/{STORE_FILE}"))
    hint = f"Name the runs inside it: {' '.join(inside)}" if inside else "Make one with: socialcue run"
    return InputError(f"{folder} {'is not a run folder' if folder.exists() else 'does not exist'}. {hint}")
