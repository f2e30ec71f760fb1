"""Read the per-item files behind SocialOmni's leaderboard, as answers to import.

A model's raw replies are in candidates.json, and its judges' scores in results.json. Some results.json hold
both. Where no raw replies were published, input.json has the authors' reading of those on when.
"""

import re
from collections import defaultdict
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.files.text import read_head, read_json
from socialcue.suites.answers import AnswerSet, ItemAnswers, checked, read_scores
from socialcue.suites.socialomni import NAME as BENCHMARK
from socialcue.suites.socialomni.leaderboard import NAME
from socialcue.suites.socialomni.published import model_in
from socialcue.suites.socialomni.results import NO_REPLY
from socialcue.suites.suite import Suite, benchmark_folder

_FILES = ("candidates.json", "results.json", "input.json")
_TASKS = ("who", "when", "how")
_IS_THEIRS = re.compile(
    r'\s*\{.*?"(?:configuration|provenance|source_sha256|records)"\s*:\s*[\[{]', re.DOTALL
)
_MOST_OTHER_LABELS = 0.1
"""The share of labels that a revision of the benchmark may have corrected."""

_Key = tuple[str, str]
"""A task, and the id of an item."""


@dataclass
class _Records:
    """What one file, or several that were joined, hold of one model."""

    path: Path
    model: str
    is_raw: bool = False
    """Whether these are the model's replies as it gave them, and not only what the judging kept of them."""
    replies: dict[_Key, Reply] = field(default_factory=dict)
    labels: dict[_Key, str] = field(default_factory=dict)
    scores: dict[str, dict[str, Any]] = field(default_factory=dict)


def files_in(path: Path) -> list[Path]:
    """List the authors' files in a folder, or in the one that `fetch` made. A file stands for itself."""
    if str(path) == NAME and not path.exists() and not (path := benchmark_folder(NAME)).is_dir():
        raise InputError(f"{NAME} has not been downloaded. Run: socialcue fetch {NAME}")
    if not path.is_dir():
        return [path]
    if found := [each for each in sorted(path.rglob("*.json")) if each.name in _FILES and is_theirs(each)]:
        return found
    raise InputError(f"The folder {path} holds no candidates.json or results.json of SocialOmni's authors.")


def is_theirs(path: Path) -> bool:
    """Tell these files by their start, so that one that was cut short is still known."""
    head = read_head(path) if path.suffix.lower() == ".json" else ""
    return bool(_IS_THEIRS.match(head)) and not re.search(r'"results"\s*:\s*\[', head)


def read_records(paths: Sequence[Path], suite: Suite) -> list[AnswerSet]:
    """Join each model's files, and keep the answers to the items that the suite has."""
    files = [_read(path) for path in paths]
    joined = [each for held in files for each in held if each.is_raw]
    for held in files:
        for each in (each for each in held if not each.is_raw):
            # The files of one run can spell its model in two ways.
            beside = [other for other in joined if other.path.parent == each.path.parent and other.is_raw]
            named = [other for other in joined if other.model == each.model]
            if partners := named or (beside if len(beside) == len(held) == 1 else []):
                _join(partners[0], each)
            else:
                joined.append(each)
    if joined:
        _check_labels(joined, suite)
    known = {item.id for item in suite.items}
    return [answers for each in joined if (answers := _answers(each, known)).rows]


def _read(path: Path) -> list[_Records]:
    try:
        data = read_json(path)
    except InputError:
        raise InputError(
            f"{path} starts as a file of SocialOmni's authors, but is cut short or damaged. Download it "
            f"again, as socialcue fetch {NAME} does."
        ) from None
    try:
        records = data["records"]
        found = [_raw(path, data)] if any("task" in each for each in records) else list(_judged(path, data))
    except (KeyError, TypeError, AttributeError) as error:
        fault = f"it lacks {error}" if isinstance(error, KeyError) else "a field has the wrong type"
        raise InputError(f"{path} is not a results file of SocialOmni's leaderboard: {fault}.") from None
    if not any(each.replies for each in found):
        raise InputError(f'{path} has no replies in "records".')
    return found


def _raw(path: Path, data: dict[str, Any]) -> _Records:
    found = _Records(path, str(data.get("configuration", data)["model"]), is_raw=True)
    for number, record in enumerate(data["records"], 1):
        key = task, name = record["task"], str(record["sample_id"])
        if task not in _TASKS or key in found.replies:
            fault = f"repeats the {task} reply to {name}" if task in _TASKS else f"has the task {task!r}"
            raise InputError(f"{path}, record {number} {fault}.")
        is_cut = record.get("generation", record).get("finish_reason") == "length"
        if record.get("error") or record.get("request_success") is False:
            found.replies[key] = NO_REPLY
        else:
            found.replies[key] = Reply(
                text=str(record["text"] or ""), finish="truncated" if is_cut else "stop"
            )
        if task != "how":
            found.labels[key] = record["gold"].lower()
        elif "judge_scores" in record:
            found.scores[name] = dict(record["judge_scores"].items())
    return found


def _judged(path: Path, data: dict[str, Any]) -> Iterator[_Records]:
    found = {each["model"]: _Records(path, str(each["model"])) for each in data["models"]}
    for each in data["models"]:
        for decision in each.get("when", ()):
            key = "when", str(decision["item_id"])
            found[each["model"]].replies[key] = Reply(text=str(decision["prediction"] or ""))
            found[each["model"]].labels[key] = decision["gold"].lower()
    for record in data["records"]:
        own, name = found[record["model"]], str(record["item_id"])
        own.replies["how", name] = Reply(text=str(record["candidate"] or ""))
        if "scores" in record:
            own.scores[name] = {judge: vote["score"] for judge, vote in record["scores"].items()}
    yield from found.values()


def _join(into: _Records, other: _Records) -> None:
    """Add a file's scores, and any replies that only it has. Scores must be of these very replies."""
    for name in other.scores:
        given, judged = into.replies.get(("how", name)), other.replies["how", name]
        if given and given.text.strip() != judged.text.strip():
            raise InputError(
                f"{other.path} scores another reply to {name} than {into.path} holds, so the two are not of "
                "one run. Give the files of one model's folder."
            )
    into.replies, into.labels = other.replies | into.replies, other.labels | into.labels
    into.scores |= other.scores


def _check_labels(found: Sequence[_Records], suite: Suite) -> None:
    """Refuse a suite that these files do not answer. A part of the benchmark is taken as it is."""
    ours = {item.id: item.label for item in suite.items}
    theirs = {name for each in found for _, name in each.replies}
    source = found[0].path if len(found) == 1 else "The leaderboard"
    advice = f"Give --suite {BENCHMARK}, or --suite {NAME} if you have fetched that."
    lacking = sorted(theirs - ours.keys())
    if lacking and (suite.origin.get("benchmark") != BENCHMARK or len(lacking) == len(theirs)):
        raise InputError(
            f"{source} answers SocialOmni's items, and the suite {suite.name} lacks {len(lacking):,} of "
            f"those {len(theirs):,}, such as {lacking[0]!r}. {advice}"
        )
    labels = {name: label for each in found for (_, name), label in each.labels.items() if name in ours}
    other = [name for name, label in labels.items() if label != (ours[name] or "").lower()]
    differences = f"{len(other):,} of {len(labels):,} items, such as {next(iter(other), '')!r}"
    if len(other) > _MOST_OTHER_LABELS * len(labels):
        raise InputError(
            f"{source} is for another suite: its labels are not this one's on {differences}. "
            f"The authors' own labels come with: socialcue fetch {NAME}"
        )
    if other:
        log.warning(
            f"The authors' labels are not the suite's on {differences}. The suite's count, so the figures "
            "will differ a little from the published ones."
        )
    if lacking:
        log.info(f"The suite is a part of SocialOmni, so {len(lacking):,} answered items are left out.")


def _answers(found: _Records, known: Container[str]) -> AnswerSet:
    replies: dict[str, dict[str, Reply]] = defaultdict(dict)
    for (task, name), reply in found.replies.items():
        if name in known:
            replies[name][task] = reply
    problems: list[str] = []
    rows = [
        ItemAnswers(name, own, read_scores(found.scores.get(name, {}), name, problems, ""), f"item {name}")
        for name, own in replies.items()
    ]
    answers = AnswerSet(
        str(found.path),
        [task for task in _TASKS if any(task in own for own in replies.values())],
        rows,
        sorted({judge for row in rows for judge in row.scores}),
        model=found.model,
        shown_as=model_in(found.path.resolve().parent.name),
        is_from_leaderboard=True,
    )
    return checked(answers, problems)
