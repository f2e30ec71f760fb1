"""Read answers that were produced elsewhere from a table, with a row for each item or question."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing, suggestion
from socialcue.core.questions import Reply
from socialcue.files.tables import Row, read_table
from socialcue.files.values import folded, parse_number

MODEL = "model"

_JUDGE = "judge:"
_AXIS, _REPLY = "axis", "reply"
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
    if {_AXIS, _REPLY} <= {*columns} and AXES.keys().isdisjoint(columns):
        groups = by_model(path, rows).items() if MODEL in columns else [(None, rows)]
        return [_by_question(path, own, judges, model) for model, own in groups]
    axes = [axis for axis in AXES if axis in columns or (_is_free_text(axis) and judges)]
    if not axes:
        raise InputError(
            f"{path} has no column of replies. Name one {', '.join(AXES)} or judge:NAME, or have "
            f"{_AXIS} and {_REPLY}. It has: {', '.join(columns):.200}."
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


def _by_question(path: Path, rows: Sequence[Row], judges: Sequence[str], model: str | None) -> AnswerSet:
    """Read a row for each question, as a folder of clips has. An empty reply is one that said nothing."""
    problems: list[str] = []
    found: dict[str, ItemAnswers] = {}
    for row in rows:
        name, axis = row.cells["id"], folded(row.cells.get(_AXIS, ""))
        known = found.get(name, ItemAnswers(name, {}, place=row.place))
        if axis not in AXES:
            problems.append(f"{row.place}: there is no axis {axis!r:.40}. {suggestion(axis, AXES)}")
        elif axis in known.replies:
            problems.append(f"{row.place} repeats the {axis} reply to {name!r}. Keep one row for it.")
        elif _REPLY in row.cells:
            scores = read_scores(
                {judge: row.cells.get(_JUDGE + judge) for judge in judges}, row.place, problems
            )
            replies = {**known.replies, axis: Reply(text=row.cells[_REPLY])}
            found[name] = replace(known, replies=replies, scores={**known.scores, **scores})
    asked = {folded(row.cells.get(_AXIS, "")) for row in rows}
    axes = [axis for axis in AXES if axis in asked]
    return checked(AnswerSet(str(path), axes, list(found.values()), judges, model=model), problems)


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
