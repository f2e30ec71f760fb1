"""People as a source of answers: the file that the rating page saves, and the ratings kept with a run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Annotated, Literal

from pydantic import Field, ValidationError

from socialcue.axes import AXES, axes_for
from socialcue.core.console import log
from socialcue.core.errors import InputError, check_format, listing
from socialcue.core.items import Item, Text
from socialcue.core.questions import Reply
from socialcue.core.record import Record, explain, fingerprint
from socialcue.core.settings import IMPORTED
from socialcue.files.text import read_json, read_text
from socialcue.runs.opening import Run
from socialcue.runs.upgrade import reading
from socialcue.store.folder import ITEMS_FILE
from socialcue.store.manifest import Manifest
from socialcue.suites.answers import AnswerSet, ItemAnswers
from socialcue.suites.suite import Suite, SuiteSource

FORMAT_FIELD, FORMAT = "socialcue_ratings", 1
"""The field by which the saved file is known, and its version."""
RATINGS_FACT = "ratings"

_PERSON = f"{IMPORTED}person:"


class _Entry(Record):
    id: Text
    item: str
    """The item's `question_key`."""


class _Answer(_Entry):
    choice: Literal["A", "B", "C", "D", "E", "F", "G", "H"]
    """Where the question is one of yes or no, A is yes."""
    words: str = ""
    """What the person would have said."""


class _Rating(_Entry):
    reply: str
    """Its `reply_key`."""
    score: Annotated[float, Field(ge=0, le=100)]


class _Saved(Record):
    socialcue_ratings: int
    rater: Text
    suite: str
    answers: tuple[_Answer, ...] = ()
    ratings: tuple[_Rating, ...] = ()


def question_key(item: Item) -> str:
    """Hash what an item asks. No label is in the hash, so labels can still be corrected."""
    asked = item.model_dump(mode="json", include={"axis", "question", "options", "at_s", "target"})
    return fingerprint(asked)[:8]


def reply_key(item: Item, said: str) -> str:
    """Hash a reply to an item, alike for every model that gave it."""
    reference = getattr(item, "reference", None)
    return fingerprint([item.id, question_key(item), reference, said.split()])[:16]


def is_person(run: Run) -> bool:
    return run.results.model.startswith(_PERSON)


def ratings_of(run: Run) -> dict[str, float]:
    """Give the score that this run's person gave each reply, by `reply_key`."""
    with reading(run.folder) as store:
        return store.fact(RATINGS_FACT) or {}


def as_person(manifest: Manifest, answers: AnswerSet) -> Manifest:
    notes = [f"A person's run, of the items that they answered. Replies rated: {len(answers.ratings):,}."]
    if typed := sum(any(reply.words for reply in row.replies.values()) for row in answers.rows):
        notes.append(
            f"Replies typed: {typed:,}. All are in {ITEMS_FILE}, and those with a reference can be judged."
        )
    notes += filter(None, (AXES[name].rating.caveat for name in manifest.axes))
    return manifest.replace(
        model=_PERSON + manifest.name,
        name=f"{manifest.name} (person)",
        suite_origin={},  # A sample of a benchmark must not stand beside its published results.
        sent=("the clips of the rating page",),
        notes=tuple(notes),
    )


def read_saved(path: Path, suite: Suite) -> AnswerSet | None:
    """Read a file that the rating page saved. Any other kind of file gives None."""
    data = SuiteSource(path).json
    if data is None and path.suffix == ".json" and FORMAT_FIELD in read_text(path):
        read_json(path)  # Its error says where the file is broken.
    if isinstance(data, dict) and {"format", "items"} <= set(data):
        raise InputError(f"{path} is a suite, and needs no import. Give it to: socialcue run {path}")
    if not isinstance(data, dict) or FORMAT_FIELD not in data:
        return None
    check_format(data[FORMAT_FIELD], FORMAT, path)
    try:
        saved = _Saved.model_validate(data)
    except ValidationError as error:
        heading = f"{path} is not as the rating page saved it. Save it again, or mend this:"
        raise InputError(listing(heading, explain(error, _Saved))) from None
    if not (saved.answers or saved.ratings):
        raise InputError(f"{path} holds no answer and no rating. Give some on the page, and save it again.")
    items = {item.id: item for item in suite.items}
    if problems := list(dict.fromkeys(_misfits(saved, items))):
        heading = f"{path} does not fit --suite. Give the suite that its page was made from ({saved.suite}):"
        raise InputError(listing(heading, problems))
    rows = [
        ItemAnswers(answer.id, _replies(answer, items[answer.id]), place=f"answer {number}")
        for number, answer in enumerate(saved.answers, 1)
    ]
    ratings = {rating.reply: rating.score for rating in saved.ratings}
    axes = [axis for axis in AXES if any(axis in row.replies for row in rows)]
    return AnswerSet(str(path), axes, rows, rater=saved.rater, ratings=ratings)


def imported_before(folder: Path, person: str, suite: Suite) -> list[AnswerSet]:
    """Read this person's work from a run folder, so that a further file adds to it."""
    replies: dict[str, dict[str, Reply]] = defaultdict(dict)
    with reading(folder) as store:
        if (manifest := store.manifest()) is None or manifest.model != _PERSON + person:
            return []
        for name, task, reply in store.answers():
            replies[name][task] = reply
        asked = {(item.id, question_key(item)) for item in store.items()}
        ratings = store.fact(RATINGS_FACT) or {}
    if gone := sorted(name for name, _ in asked - {(item.id, question_key(item)) for item in suite.items}):
        heading = f"{folder} holds answers to items that this suite does not ask. Give another --out:"
        raise InputError(listing(heading, gone))
    rows = [ItemAnswers(name, given) for name, given in replies.items()]
    return [AnswerSet(str(folder), (), rows, rater=person, ratings=ratings)]


def merged(sets: Sequence[AnswerSet]) -> AnswerSet:
    """Join one person's files. Where two differ, the later one counts, and a warning names the item."""
    rows: dict[str, ItemAnswers] = {}
    ratings: dict[str, float] = {}
    for each in sets:
        changes = [row.id for row in each.rows if _said(rows.get(row.id, row)) != _said(row)]
        if rerated := sum(ratings.get(reply, score) != score for reply, score in each.ratings.items()):
            changes.append(f"ratings of replies: {rerated}")
        if changes:
            log.warning(
                listing(f"{each.source} comes later, so it counts where the answers differ:", changes)
            )
        rows |= {row.id: row for row in each.rows}
        ratings |= each.ratings
    axes = [axis for axis in AXES if any(axis in row.replies for row in rows.values())]
    return AnswerSet(sets[-1].source, axes, list(rows.values()), rater=sets[-1].rater, ratings=ratings)


def _said(row: ItemAnswers) -> dict[str, tuple[str, str | None]]:
    return {task: (reply.text, reply.words) for task, reply in row.replies.items()}


def _misfits(saved: _Saved, items: dict[str, Item]) -> Iterator[str]:
    for entry in (*saved.answers, *saved.ratings):
        if entry.id not in items:
            yield f"the suite has no item {entry.id!r}."
        elif entry.item != question_key(items[entry.id]):
            yield f"the suite's item {entry.id!r} asks something else."


def _replies(answer: _Answer, item: Item) -> dict[str, Reply]:
    """Turn an answer into replies. Any yes may have words, since the page hides which have a reference."""
    words, replies = answer.words.strip(), {}
    for axis in axes_for(item):
        if not (axis.asking and axis.asking.is_free_text):
            replies[axis.name] = Reply(text=answer.choice, words=(axis.rating.remark and words) or None)
        elif words:
            replies[axis.name] = Reply(text=answer.words)
    return replies
