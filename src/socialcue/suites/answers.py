"""Read answers that were produced elsewhere from a table, which has a column for each axis."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.questions import Reply
from socialcue.files.tables import Row, read_table
from socialcue.files.values import parse_number

MODEL = "model"

_JUDGE = "judge:"
_ALIASES = {"item_id": "id", "video_id": "id"}


@dataclass(frozen=True)
class ItemAnswers:
    """One item's replies. An axis or a judge that it does not name was never asked."""

    id: str
    replies: Mapping[str, Reply]
    scores: Mapping[str, float] = field(default_factory=dict)
    """The score that each judge gave the item's reply."""
    place: str = ""
    """Where the item stands in its file, for messages."""


@dataclass(frozen=True)
class AnswerSet:
    """The answers of one model or person, from one file."""

    source: str
    """The file's name, for messages."""
    axes: Sequence[str]
    """The axes that were asked."""
    rows: Sequence[ItemAnswers]
    judges: Sequence[str] = ()
    rater: str | None = None
    """The person who gave the answers on the rating page."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    """The score that the rater gave each reply."""
    model: str | None = None
    """The model that answered, if the file says. One model's answers in several files are joined."""
    shown_as: str | None = None
    needs: str | None = None
    """An axis whose replies must be imported too, from this file or another, to score these answers."""
    is_from_leaderboard: bool = False
    """Whether SocialOmni's authors got and judged them, under their leaderboard's protocol."""


def read_rows(path: Path) -> list[Row]:
    if rows := read_table(path, ["id"], _ALIASES):
        return rows
    raise InputError(f"{path} has no rows. It needs one for each item.")


def read_answers(path: Path, rows: Sequence[Row]) -> list[AnswerSet]:
    """Read each model's answers. A table holds several if it has a model column and repeats an item."""
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    judges = [name.removeprefix(_JUDGE) for name in columns if name.startswith(_JUDGE)]
    axes = [axis for axis in AXES if axis in columns or (_is_free_text(axis) and judges)]
    if not axes:
        raise InputError(
            f"{path} has no column of replies. Name one {', '.join(AXES)} or judge:NAME. "
            f"It has: {', '.join(columns):.200}."
        )
    has_models = MODEL in columns and len({row.cells["id"] for row in rows}) < len(rows)
    used = {"id", *AXES, *([MODEL] if has_models else [])}
    if unused := [name for name in columns if name not in used and not name.startswith(_JUDGE)]:
        log.warning("These columns of %s are not imported: %s", path, ", ".join(unused))
    problems: list[str] = []
    found = [
        AnswerSet(
            str(path), axes, [_from_row(row, axes, judges, problems) for row in own], judges, model=model
        )
        for model, own in (by_model(path, rows).items() if has_models else [(None, rows)])
    ]
    return [checked(each, problems) for each in found]


def by_model(path: Path, rows: Sequence[Row]) -> dict[str, list[Row]]:
    found: dict[str, list[Row]] = {}
    for row in rows:
        if not row.cells.get(MODEL):
            raise InputError(f"{path}, {row.place}: the {MODEL} is empty. Name it in every row.")
        found.setdefault(row.cells[MODEL], []).append(row)
    return found


def _from_row(row: Row, axes: Sequence[str], judges: Sequence[str], problems: list[str]) -> ItemAnswers:
    given = {judge: row.cells.get(_JUDGE + judge) for judge in judges}
    scores = read_scores(given, row.place, problems)
    replies = {axis: reply_in_cell(axis, row.cells.get(axis, ""), bool(scores)) for axis in axes}
    return ItemAnswers(row.cells["id"], replies, scores, row.place)


def _is_free_text(axis: str) -> bool:
    return bool((asking := AXES[axis].asking) and asking.is_free_text)


def reply_in_cell(axis: str, cell: str, has_scores: bool) -> Reply:
    """Read a cell. An empty choice is unread, but missing words were either withheld or never asked for."""
    if cell or not _is_free_text(axis):
        return Reply(text=cell)
    return Reply(finish="withheld" if has_scores else "pending")


def read_scores(
    given: Mapping[str, object], place: str, problems: list[str], prefix: str = _JUDGE
) -> dict[str, float]:
    """Parse each judge's cell as a score from 0 to 100, and add what is wrong to `problems`."""
    scores = {}
    for judge, cell in given.items():
        if cell is None or cell == "":
            continue
        try:
            scores[judge] = parse_number(str(cell))
        except ValueError:
            scores[judge] = -1
        if not 0 <= scores[judge] <= 100:
            problems.append(
                f"{place}, {prefix}{judge}: {cell!r:.40} is not a score. Give a number from 0 to 100."
            )
    return scores


def checked(answers: AnswerSet, problems: Sequence[str]) -> AnswerSet:
    if problems:
        raise InputError(listing(f"{answers.source} cannot be imported:", problems))
    return answers
