"""Merge the file that a review page saved into its suite, beside other people's reviews and edits."""

from pathlib import PurePath

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.items import Item
from socialcue.suites.suite import Suite

# The keys that the page adds to a suite's origin.
_REVIEWER, _REJECTED, _CORRECTED = "reviewed by ", "rejected ", "corrected "
_CONFLICT = "conflict "
_UNCHECKED, _CHECKED = "model-labelled", "reviewed"


def is_review_of(review: Suite, suite: Suite) -> bool:
    """Tell whether `review` holds verdicts on this suite, and is not just an edited copy of it."""
    is_of_suite = review.name == suite.name and not _reviewed_ids(review).isdisjoint(_reviewed_ids(suite))
    is_edited_copy = _records(review) == _records(suite) and review.digest() != suite.digest()
    return is_of_suite and bool(_records(review)) and not is_edited_copy


def with_review(suite: Suite, review: Suite) -> Suite:
    """Apply a review's verdicts. A rejection always stands, and so does an earlier correction or edit."""
    theirs = {item.id: item for item in review.items}
    conflicts, items = {}, []
    for item in suite.items:
        if _REJECTED + item.id not in review.origin:
            merged, conflict = _merged(item, theirs.get(item.id, item), suite, review)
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
    for key, value in _records(review).items():
        notes = [*origin.get(key, "").split("; "), *value.split("; ")]
        origin[key] = "; ".join(filter(None, dict.fromkeys(notes)))
    return suite.replace(items=tuple(items), origin=origin)


def _merged(item: Item, theirs: Item, suite: Suite, review: Suite) -> tuple[Item, str | None]:
    """Give the item with the review's correction and its mark as reviewed, or else unchanged, with why."""
    offer = AXES[item.axis].correctable(item)
    if offer and item.axis == theirs.axis:
        was, now = getattr(item, offer.field), getattr(theirs, offer.field)
        if review.origin.get(_CORRECTED + item.id, "").endswith(f"from {was} to {now}"):
            if _CORRECTED + item.id not in suite.origin and _was_kept(item, suite):
                conflict = f"kept as {was} before, and now corrected. It becomes {now}"
                return item.replace(**{offer.field: now}), conflict
            item = item.replace(**{offer.field: now})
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


def _records(suite: Suite) -> dict[str, str]:
    kinds = (_REVIEWER, _REJECTED, _CORRECTED)
    return {key: value for key, value in suite.origin.items() if key.startswith(kinds)}


def _reviewed_ids(suite: Suite) -> set[str]:
    rejected = {key.removeprefix(_REJECTED) for key in suite.origin if key.startswith(_REJECTED)}
    return rejected | {item.id for item in suite.items}
