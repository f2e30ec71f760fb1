"""Answers that were produced elsewhere: the import table, or a result file of SocialOmni's authors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_args

from socialcue.core.calls import Reply
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.settings import AxisName
from socialcue.files.tables import Row, read_table
from socialcue.files.values import parse_number
from socialcue.suites.source import SuiteSource

_AXES: tuple[AxisName, ...] = get_args(AxisName)
_JUDGE = "judge:"
_ALIASES = {"item_id": "id", "video_id": "id"}
_AUTHORS_JUDGE = "authors"


@dataclass(frozen=True)
class Answers:
    """One item's replies. An axis or a judge that it does not name was never asked."""

    id: str
    replies: Mapping[AxisName, Reply]
    scores: Mapping[str, float] = field(default_factory=dict)
    """What each judge gave its how reply."""
    place: str = ""
    """Where it stands in its file, for messages."""


@dataclass(frozen=True)
class AnswerSet:
    source: str
    """Names the answers in messages."""
    axes: Sequence[AxisName]
    """The questions that are planned."""
    rows: Sequence[Answers]
    judges: Sequence[str] = ()
    rater: str | None = None
    """The person who gave them on the rating page."""
    ratings: Mapping[str, float] = field(default_factory=dict)
    """What that person gave each reply."""


def read_answers(path: Path) -> AnswerSet:
    data = SuiteSource(path).json
    if isinstance(data, dict) and isinstance(data.get("results"), list):
        return _read_results(path, data["results"])
    rows = read_table(path, ["id"], _ALIASES)
    if not rows:
        raise InputError(f"{path} has no rows. It needs one for each item.")
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    judges = [name.removeprefix(_JUDGE) for name in columns if name.startswith(_JUDGE)]
    axes = [axis for axis in _AXES if axis in columns or (axis == "how" and judges)]
    if not axes:
        raise InputError(
            f"{path} has no column of replies. Name one {', '.join(_AXES)} or judge:NAME. "
            f"It has: {', '.join(columns):.200}."
        )
    if unused := [name for name in columns if name not in ("id", *_AXES) and not name.startswith(_JUDGE)]:
        log.warning("These columns of %s are not imported: %s", path, ", ".join(unused))
    problems: list[str] = []
    answers = [_from_row(row, axes, judges, problems) for row in rows]
    return _checked(AnswerSet(str(path), axes, answers, judges), problems)


def _from_row(row: Row, axes: Sequence[AxisName], judges: Sequence[str], problems: list[str]) -> Answers:
    given = {judge: row.cells.get(_JUDGE + judge) for judge in judges}
    scores = _scores(given, row.place, problems)
    replies = {axis: Reply(text=row.cells.get(axis, "")) for axis in axes}
    if not row.cells.get("how"):
        replies["how"] = Reply(finish="withheld" if scores else "pending")
    return Answers(row.cells["id"], replies, scores, row.place)


def _scores(given: Mapping[str, object], place: str, problems: list[str]) -> dict[str, float]:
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
                f"{place}, {_JUDGE}{judge}: {cell!r:.40} is not a score. Give a number from 0 to 100."
            )
    return scores


def _read_results(path: Path, results: Sequence[Any]) -> AnswerSet:
    """A resumed run of the authors' repeats an id, and its last row stands."""
    latest = {}
    for number, row in enumerate(results, 1):
        if not isinstance(row, dict) or (name := row.get("video_id", row.get("id"))) is None:
            raise InputError(f'{path}, result {number} has no "id" or "video_id". Is it a result file?')
        latest[str(name)] = (row, f"result {number}")
    problems: list[str] = []
    rows = []
    for name, (row, place) in latest.items():
        replies = _level_2_replies(row) if "video_id" in row else _level_1_replies(row)
        # Their files give 0 for a reply that was never asked for.
        judged = {_AUTHORS_JUDGE: row.get("q2_score")} if replies.get("how", Reply()).text else {}
        rows.append(Answers(name, replies, _scores(judged, place, problems), place))
    if not rows:
        raise InputError(f'{path} has no rows in "results".')
    axes = [axis for axis in _AXES if any(axis in row.replies for row in rows)]
    judges = [_AUTHORS_JUDGE] if any(row.scores for row in rows) else []
    return _checked(AnswerSet(str(path), axes, rows, judges), problems)


def _level_1_replies(row: Mapping[str, Any]) -> dict[AxisName, Reply]:
    text = _raw(row, "raw_response", "prediction")
    if row.get("scored") is False or (row.get("skip_reason") and not text):
        return {"who": _failed(row.get("skip_reason") or "not scored")}
    return {"who": Reply(text=text)}


def _level_2_replies(row: Mapping[str, Any]) -> dict[AxisName, Reply]:
    decision, said, error = (
        _raw(row, "q1_response", "q1_prediction"),
        row.get("q2_response"),
        row.get("error"),
    )
    if error and not decision:
        return {"when": _failed(error)}
    if not said and (row.get("q1_prediction") != "A" or (said is None and not error)):
        return {"when": Reply(text=decision)}
    return {
        "when": Reply(text=decision),
        "how": _failed(error) if error and not said else Reply(text=str(said)),
    }


def _raw(row: Mapping[str, Any], raw_key: str, read_key: str) -> str:
    """Their own reading has errors, so it stands in only where the raw reply was not kept."""
    return str(row[raw_key] if row.get(raw_key) is not None else row.get(read_key) or "")


def _failed(error: object) -> Reply:
    return Reply(finish="failed", error=f"In the imported file: {error}")


def _checked(answers: AnswerSet, problems: Sequence[str]) -> AnswerSet:
    if problems:
        raise InputError(listing(f"{answers.source} cannot be imported:", problems))
    return answers
