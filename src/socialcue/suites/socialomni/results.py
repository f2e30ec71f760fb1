"""Read the result files and the per-item tables of SocialOmni's authors, as answers to import."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from socialcue.axes import AXES
from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.files.tables import Row
from socialcue.files.values import folded, parse_bool
from socialcue.suites.answers import (
    MODEL,
    AnswerSet,
    ItemAnswers,
    by_model,
    checked,
    read_scores,
    reply_in_cell,
)
from socialcue.suites.suite import Suite, SuiteSource

_AUTHORS_JUDGE = "authors"
_DECISION, _LABEL, _FAILED = "q1_prediction", "q1_answer", "request_failed"
_SCORE, _REPLY, _DISPLAY_NAME = "score_", "candidate", "display_model"
NO_REPLY = Reply(
    error="The authors' request failed. As in their figures, that is a reply that chose nothing."
)
"""A reply that the authors never got. Marked as failed, it would count as the worst and await a retry."""


def read_results(path: Path) -> AnswerSet | None:
    """Read a result file, or return None for any other file. Of rows with one id, the last one counts."""
    data = SuiteSource(path).json
    if not isinstance(data, dict) or not isinstance(data.get("results"), list):
        return None
    latest = {}
    for number, row in enumerate(data["results"], 1):
        if not isinstance(row, dict) or (name := row.get("video_id", row.get("id"))) is None:
            raise InputError(f'{path}, result {number} has no "id" or "video_id". Is it a result file?')
        # A run that was resumed repeats an id.
        latest[str(name)] = (row, f"result {number}")
    problems: list[str] = []
    rows = []
    for name, (row, place) in latest.items():
        replies = _level_2_replies(row) if "video_id" in row else _level_1_replies(row)
        # Their files give 0 for a reply that was never asked for.
        judged = {_AUTHORS_JUDGE: row.get("q2_score")} if replies.get("how", Reply()).text else {}
        rows.append(ItemAnswers(name, replies, read_scores(judged, place, problems), place))
    if not rows:
        raise InputError(f'{path} has no rows in "results".')
    axes = [axis for axis in AXES if any(axis in row.replies for row in rows)]
    judges = [_AUTHORS_JUDGE] if any(row.scores for row in rows) else []
    model = data["model"] if isinstance(data.get("model"), str) else None
    return checked(AnswerSet(str(path), axes, rows, judges, model=model), problems)


def _level_1_replies(row: Mapping[str, Any]) -> dict[str, Reply]:
    text = _raw_reply(row, "raw_response", "prediction")
    if row.get("scored") is False or (row.get("skip_reason") and not text):
        return {"who": _failed(row.get("skip_reason") or "not scored")}
    return {"who": Reply(text=text)}


def _level_2_replies(row: Mapping[str, Any]) -> dict[str, Reply]:
    decision = _raw_reply(row, "q1_response", "q1_prediction")
    said, error = row.get("q2_response"), row.get("error")
    if error and not decision:
        return {"when": _failed(error)}
    if not said and (row.get("q1_prediction") != "A" or (said is None and not error)):
        return {"when": Reply(text=decision)}
    return {
        "when": Reply(text=decision),
        "how": _failed(error) if error and not said else Reply(text=str(said)),
    }


def _raw_reply(row: Mapping[str, Any], raw_key: str, read_key: str) -> str:
    """Return the raw reply. The authors' reading of it has errors, so it only stands in for a lost one."""
    return str(row[raw_key] if row.get(raw_key) is not None else row.get(read_key) or "")


def _failed(error: object) -> Reply:
    return Reply(finish="failed", error=f"In the imported file: {error}")


def read_released(path: Path, rows: Sequence[Row], suite: Suite) -> list[AnswerSet] | None:
    """Read a table of decisions on when, or of judges' scores. Return None for any other table."""
    columns = list(dict.fromkeys(name for row in rows for name in row.cells))
    judges = [name.removeprefix(_SCORE) for name in columns if name.startswith(_SCORE)]
    if AXES.keys() & columns or not (judges or _DECISION in columns):
        return None
    if MODEL not in columns:
        raise InputError(f"{path} is like a table of SocialOmni's authors, but has no column named {MODEL}.")
    axes = ["when"] * (_DECISION in columns) + ["how"] * bool(judges)
    problems: list[str] = []
    found = [
        AnswerSet(
            str(path),
            axes,
            [_released_row(row, axes, judges, problems) for row in own],
            judges,
            model=model,
            shown_as=own[0].cells.get(_DISPLAY_NAME),
            needs="when",
        )
        for model, own in by_model(path, rows).items()
    ]
    _warn_of_other_labels(path, rows, suite)
    return [checked(each, problems) for each in found]


def _released_row(row: Row, axes: Sequence[str], judges: Sequence[str], problems: list[str]) -> ItemAnswers:
    cells, replies = row.cells, {}
    scores = read_scores({judge: cells.get(_SCORE + judge) for judge in judges}, row.place, problems, _SCORE)
    if "when" in axes:
        try:
            has_failed = parse_bool(cells.get(_FAILED) or "no")
            replies["when"] = NO_REPLY if has_failed else Reply(text=cells.get(_DECISION, ""))
        except ValueError as error:
            problems.append(f"{row.place}, {_FAILED}: {error}")
    if "how" in axes:
        replies["how"] = reply_in_cell("how", cells.get(_REPLY, ""), bool(scores))
    return ItemAnswers(cells["id"], replies, scores, row.place)


def _warn_of_other_labels(path: Path, rows: Sequence[Row], suite: Suite) -> None:
    labels = {item.id: "a" if item.label == "yes" else "b" for item in suite.items if item.axis == "when"}
    given = {row.cells["id"]: folded(row.cells.get(_LABEL, "")) for row in rows}
    if other := [
        name for name, label in given.items() if label in ("a", "b") and labels.get(name, label) != label
    ]:
        log.warning(
            f"{_LABEL} in {path} is not the suite's label for {len(other):,} items, such as {other[0]}. "
            "The suite's labels count, so the figures will not be the authors'."
        )
