"""Write a suite or its sheet without losing a person's work, and merge reviews into a suite."""

import hashlib
from contextlib import suppress
from pathlib import Path, PurePath

from socialcue.core.console import log
from socialcue.core.errors import InputError, listing, would_overwrite, write_errors
from socialcue.core.items import Item
from socialcue.core.paths import cache_folder
from socialcue.core.record import fingerprint
from socialcue.files.text import read_json
from socialcue.suites.sheet import write_sheet
from socialcue.suites.suite import SUITE_FILE, Suite, validate, write_suite

_CHECKSUM_KEY = "built"


def check_replaceable(out: Path) -> None:
    """Refuse a folder whose suite.json is anything but what `build` or `stage` wrote."""
    path = out / SUITE_FILE
    if file := next((folder for folder in (out, *out.parents) if folder.is_file()), None):
        raise InputError(f"{file} is a file. Give a folder with --out.")
    if path.exists() and not _is_sealed(_as_written(path)):
        raise would_overwrite(path, "was edited, or was not made by this command")


def write_sealed(suite: Suite, out: Path) -> Path:
    """Write a suite with a checksum, by which a later command can tell that nobody has edited it."""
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
    if earlier and is_review_of(suite, earlier):
        # A review holds all of the very build that it was made from. A later build may hold corrections.
        holds_all = _is_sealed(earlier) and suite.origin.get(_CHECKSUM_KEY) == _checksum(earlier)
        suite = suite if holds_all else with_review(earlier, suite)
        log.info("The review leaves %d of the suite's %d items.", len(suite.items), len(earlier.items))
        if not holds_all:
            # A merge leaves no receipt, since the file then holds work that its source does not.
            return write_suite(suite, path.parent)
    elif _is_sealed(earlier) and _review_notes(suite):
        raise InputError(
            f"This is a review of another suite than {path}. Give the folder that was reviewed, or a new one."
        )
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
    """Read a suite.json without the turn times that loading adds. Return None if it is not a suite."""
    with suppress(InputError):
        if path.is_file() and isinstance(data := read_json(path), dict):
            return validate(data, path).checked()
    return None


def _is_sealed(suite: Suite | None) -> bool:
    return suite is not None and suite.origin.get(_CHECKSUM_KEY) == _checksum(suite)


def _checksum(suite: Suite) -> str:
    origin = {key: value for key, value in suite.origin.items() if key != _CHECKSUM_KEY}
    return fingerprint([suite.name, suite.notes, origin, suite.digest()])[:16]


# The keys that the review page adds to a suite's origin.
_REVIEWER, _REJECTED, _CORRECTED = "reviewed by ", "rejected ", "corrected "
_CONFLICT = "conflict "
_UNCHECKED, _CHECKED = "model-labelled", "reviewed"


def is_review_of(review: Suite, suite: Suite) -> bool:
    """Tell whether `review` holds verdicts on this suite, and is not just an edited copy of it."""
    is_of_suite = review.name == suite.name and not _reviewed_ids(review).isdisjoint(_reviewed_ids(suite))
    is_edited_copy = _review_notes(review) == _review_notes(suite) and review.digest() != suite.digest()
    return is_of_suite and bool(_review_notes(review)) and not is_edited_copy


def with_review(suite: Suite, review: Suite) -> Suite:
    """Apply a review's verdicts. A rejection always stands, and so does an earlier correction or edit."""
    theirs = {item.id: item for item in review.items}
    conflicts, items = {}, []
    for item in suite.items:
        if _REJECTED + item.id not in review.origin:
            merged, conflict = _reviewed_item(item, theirs.get(item.id, item), suite, review)
            items.append(merged)
        else:
            conflict = "kept before, and now rejected. It is left out" if _was_kept(item, suite) else None
        if conflict:
            conflicts[item.id] = conflict
    for item in review.items:
        if _REJECTED + item.id in suite.origin and _was_kept(item, review):
            conflicts[item.id] = "rejected before, and now kept. It stays out"
    for name in sorted(theirs.keys() - _reviewed_ids(suite)):
        conflicts[name] = "only the review has it. It stays out"
    if not items:
        raise InputError("Together, the reviews reject every item, so the suite is left as it is.")
    if conflicts:
        named = [f"{name}: {conflict}." for name, conflict in conflicts.items()]
        log.warning(listing("The review conflicts with the suite, whose origin now lists these:", named))
    origin = suite.origin | {_CONFLICT + name: conflict for name, conflict in conflicts.items()}
    for key, value in _review_notes(review).items():
        notes = [*origin.get(key, "").split("; "), *value.split("; ")]
        origin[key] = "; ".join(filter(None, dict.fromkeys(notes)))
    return suite.replace(items=tuple(items), origin=origin)


def _reviewed_item(item: Item, theirs: Item, suite: Suite, review: Suite) -> tuple[Item, str | None]:
    """Return the item with the review's correction and marks applied, and any conflict in words."""
    offer = item.correctable
    if offer and item.axis == theirs.axis:
        was, now = getattr(item, offer.field), getattr(theirs, offer.field)
        if review.origin.get(_CORRECTED + item.id, "").endswith(f"from {was} to {now}"):
            tags = {tag: value for tag, value in item.tags.items() if tag not in offer.derived_tags}
            item = item.replace(**{offer.field: now}, tags=tags)
            if _CORRECTED + item.id not in suite.origin and _was_kept(item, suite):
                return item, f"kept as {was} before, and now corrected. It becomes {now}"
        elif was != now and _CORRECTED + item.id in suite.origin and not _was_kept(theirs, review):
            return item, None  # Skipped by this reviewer, after another had corrected it.
    ours, given = (
        each.with_paths(lambda path: PurePath(path).name).replace(tags={}).to_data()
        for each in (item, theirs)
    )
    if fields := sorted(field for field in ours | given if ours.get(field) != given.get(field)):
        differences = ", ".join(f"{field} {given.get(field)!r}" for field in fields)
        return item, f"the review has {differences}. It stays as it was"
    checked = {
        tag for tag, value in item.tags.items() if (value, theirs.tags.get(tag)) == (_UNCHECKED, _CHECKED)
    }
    return item.replace(tags=item.tags | dict.fromkeys(checked, _CHECKED)), None


def _was_kept(item: Item, suite: Suite) -> bool:
    """Tell whether a reviewer is known to have passed an item, and not only to have skipped it."""
    counts = (value.split() for key, value in suite.origin.items() if key.startswith(_REVIEWER))
    saw_all = any(count[:1] == count[2:3] for count in counts)  # As in "3 of 3 items".
    return saw_all or _CHECKED in item.tags.values() or _CORRECTED + item.id in suite.origin


def _review_notes(suite: Suite) -> dict[str, str]:
    kinds = (_REVIEWER, _REJECTED, _CORRECTED)
    return {key: value for key, value in suite.origin.items() if key.startswith(kinds)}


def _reviewed_ids(suite: Suite) -> set[str]:
    rejected = {key.removeprefix(_REJECTED) for key in suite.origin if key.startswith(_REJECTED)}
    return rejected | {item.id for item in suite.items}
