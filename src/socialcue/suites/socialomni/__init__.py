"""Read the SocialOmni benchmark's files as a suite, and download them from the Hugging Face hub."""

import re
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import Field, ValidationError

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, StoppedError
from socialcue.core.paths import write_text
from socialcue.core.protocol import PaperProtocol
from socialcue.core.record import Record
from socialcue.files.text import read_head, read_json
from socialcue.files.values import folded, parse_seconds
from socialcue.suites.github import RESUMES, cause_of
from socialcue.suites.socialomni.protocol import WITHOUT_TEXTS, fetch_texts, read_protocol
from socialcue.suites.suite import (
    Fetched,
    ParsedSuite,
    Suite,
    SuiteSource,
    benchmark_folder,
    require_space,
    validate,
)

NAME = "socialomni"
_STATE_FILE = "fetched.json"
_COARSE = "SocialOmni's times are whole seconds, so a sweep on it is coarse."
_LETTER = re.compile(r"^\s*\(?[A-H]\s?[.．。:：)）、]\s*")
_TARGETS = (
    re.compile(r"what (?:\w+ould|will|does|did|might|can) (.+?) (?:say|reply|answer|respond|ask)\b", re.I),
    re.compile(r"(?:should|will|does|did) (.+?) (?:speak|talk|say|start|begin|reply|respond)\b", re.I),
)
_TIME = r"(?<![\w:.])(\d{1,3}(?: ?: ?\d\d?){0,2}(?:\.\d+)?)(?:st|nd|rd|th)?(?![\d:])"
_UNIT = r"(?:[ -]?(?:seconds?|secs?|s)\b)"
_SPAN = re.compile(
    rf"(?P<before>seconds? )?{_TIME}(?P<between>{_UNIT})?"
    rf"(?: ?(?:to|and|until|till|through|[-–—~]) ?(?:the )?(?:second )?{_TIME})?(?P<after>{_UNIT})?"
)
REPOSITORY = "alexisty/SocialOmni"
REVISION = "3b76009b45090eaa54007454c93a831f3cc8e1e6"

_TERMS = f"See the data set's card: https://huggingface.co/datasets/{REPOSITORY}"
_PARALLEL_FILES = 8


@dataclass(frozen=True)
class Level:
    """One of the benchmark's two parts, with the names of its file and of its records' keys."""

    number: int
    axis: str
    file: str
    id_key: str
    clip_key: str
    label_key: str
    """A record that has this key and `clip_key` belongs to this level."""
    core_size: int
    """How many items, counted from the first, the paper's v3 scores."""

    @property
    def folder(self) -> str:
        return f"data/level_{self.number}"


LEVELS = {
    1: Level(1, "who", "dataset.json", "id", "video_path", "correct_answer", 2000),
    2: Level(2, "when", "annotations.json", "video_id", "video_file", "question_1", 200),
}


def _level_and_records(data: Any) -> tuple[Level, list[Any]] | None:
    """Return the level that some JSON belongs to, with its records, or None if it is not SocialOmni's."""
    records = data.get("data") if isinstance(data, dict) else data
    if not isinstance(records, list):
        return None
    for record in records:
        for level in LEVELS.values():
            if isinstance(record, dict) and level.clip_key in record and level.label_key in record:
                return level, records
    return None


class DownloadState(Record):
    """What `fetch` has finished downloading into a folder."""

    revision: str
    counts: dict[int, int] = Field(default_factory=dict)
    """How many records of each level, counted from the first, have their clips."""
    unavailable: dict[str, str] = Field(default_factory=dict)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / _STATE_FILE
        try:
            return cls.model_validate(read_json(path)) if path.is_file() else None
        except ValidationError:
            raise InputError(f"{path} is damaged. Delete it, and run: socialcue fetch {NAME}") from None

    def write(self, folder: Path) -> None:
        write_text(folder / _STATE_FILE, self.model_dump_json(indent=2) + "\n")


class _File(NamedTuple):
    path: Path
    level: Level
    records: list[Any]


def read(source: SuiteSource) -> ParsedSuite | None:
    """Read the items that were fetched into a folder, or all those of a level's file, with clips or not."""
    own = _level_and_records(source.json)
    files = [_File(source.path, *own)] if own else _level_files(source.path)
    if not files:
        return None
    source.refuse_answers()
    state = DownloadState.read(files[0].path.resolve().parent.parent.parent)
    fetched = state.counts if state and not own else None
    if fetched is not None and not any(file.level.number in fetched for file in files):
        raise InputError(f"The download into {source.path} is unfinished. Run socialcue fetch {NAME} again.")

    items, whole, left_out, parts = [], [], [], []
    for file in files:
        level, records = file.level, file.records
        if level.number == 2 and not source.all_items:
            records, extra = records[: level.core_size], records[level.core_size :]
            left_out = [str(record.get(level.id_key)) for record in extra if isinstance(record, dict)]
        if fetched is not None:
            records = records[: fetched.get(level.number, 0)]
        if len(records) >= level.core_size:
            whole.append(str(level.number))
        elif records:
            parts.append(f"{len(records):,} of its {level.core_size:,} {level.axis} items")
        items += [_raw_item(record, file, source.media, state) for record in records]

    origin = {"benchmark": NAME, "revision": state.revision if state else "unknown"}
    origin |= {"whole": ",".join(whole), "left_out": ",".join(left_out)}
    notes = {"when": _COARSE}
    if parts:
        notes["all"] = f"This is only part of SocialOmni: {' and '.join(parts)}."
    return validate({"name": NAME, "origin": origin, "notes": notes, "items": items}, source.path)


def _level_files(folder: Path) -> list[_File]:
    """Find the file of each level, in the official layout or in any part of it."""
    files = []
    for level in LEVELS.values():
        places = [folder / level.folder, folder / Path(level.folder).name, folder]
        paths = [path for place in places for path in sorted(place.glob("[!.]*.json")) if path.is_file()]
        found = [
            _File(path, *held)
            for path in paths
            if f'"{level.clip_key}"' in read_head(path)
            and (held := _level_and_records(read_json(path)))
            and held[0] is level
        ]
        found = [file for file in found if file.path.name == level.file] or found
        if len(found) > 1:
            names = " and ".join(str(file.path) for file in found)
            raise InputError(f"{names} each hold SocialOmni's level {level.number}. Name one of them.")
        files += found
    return files


def _raw_item(record: Any, file: _File, media: Path | None, state: DownloadState | None) -> Any:
    """Turn a record into an item's data. What the record lacks is left for validation to report."""
    if not isinstance(record, dict):
        return record
    level = file.level
    name, clip = record.get(level.id_key), record.get(level.clip_key)
    item = {
        "id": name,
        "axis": level.axis,
        "media": _find_clip(clip, file, media) if clip and isinstance(clip, str) else clip,
        "unavailable": state.unavailable.get(str(name)) if state and not media else None,
        **(_who_fields if level.number == 1 else _when_fields)(record),
    }
    return {field: value for field, value in item.items() if value is not None}


def _find_clip(clip: str, file: _File, media: Path | None) -> str:
    """Return a clip's path. `media` is the folder of clips, or any above it in the official layout."""
    official = Path(file.level.folder, "videos").parts
    if media:
        folders = [media.joinpath(*official[start:]) for start in range(len(official), -1, -1)]
    else:
        folders = [file.path.parent / "videos", file.path.parent]
    paths = [folder.absolute() / clip for folder in folders]
    return str(next((path for path in paths if path.exists()), paths[0]))


def _who_fields(record: dict[str, Any]) -> dict[str, Any]:
    options, answer = record.get("options"), record.get("correct_answer")
    if isinstance(options, list):
        options = [_LETTER.sub("", option) if isinstance(option, str) else option for option in options]
    return {
        "question": record.get("question"),
        "options": options,
        "answer": answer.strip(" .") if isinstance(answer, str) else answer,
        "span_s": span_of(_text(record, "question")),
        "transcript": _text(record, "asr_content") or None,
        "tags": _tags(record),
    }


def _when_fields(record: dict[str, Any]) -> dict[str, Any]:
    when, how = _part(record, "question_1"), _part(record, "question_2")
    reference, dialogue = _text(how, "answer"), _text(record, "full_asr")
    named = (
        pattern.search(_text(part, "question")) for pattern, part in zip(_TARGETS, (how, when), strict=True)
    )
    letter = _text(when, "correct_answer").strip(".").upper()
    answer = (_text(when, f"option_{letter}") or letter).lower()
    at_s = when.get("timestamp")
    with suppress(ValueError):
        at_s = seconds_of(at_s)
    return {
        "at_s": at_s,
        "target": next((found[1] for found in named if found), None),
        "should_speak": {"a": "yes", "b": "no"}.get(answer, answer or None),
        "reference": reference or None,
        "context": _dialogue_before(reference, dialogue),
        "full_context": dialogue or None,
        "tags": _tags(record),
    }


def _dialogue_before(reference: str, dialogue: str) -> str | None:
    """Return what precedes the last occurrence of the reference, whatever its case and spacing."""
    kept = [(at, small) for at, char in enumerate(dialogue) if not char.isspace() for small in char.lower()]
    wanted = "".join(char.lower() for char in reference if not char.isspace())
    found = "".join(small for _, small in kept).rfind(wanted)
    return dialogue[: kept[found][0]].strip() if wanted and found > 0 else None


def _tags(record: dict[str, Any]) -> dict[str, Any]:
    return {
        name: value.strip() if isinstance(value, str) else value
        for name, value in _part(record, "metadata").items()
        if isinstance(value, str | int | float) and value != ""
    }


def _part(record: dict[str, Any], key: str) -> dict[str, Any]:
    return part if isinstance(part := record.get(key), dict) else {}


def _text(record: dict[str, Any], key: str) -> str:
    return text.strip() if isinstance(text := record.get(key), str) else ""


def seconds_of(stamp: object) -> float:
    """Parse a time as the benchmark spells it. A third field counts hundredths: 00:17:50 is 17.5 s."""
    text = folded(str(stamp)).replace(" ", "")
    if clock := re.fullmatch(r"(\d+:\d+):(\d\d?)", text):
        return round(parse_seconds(clock[1]) + int(clock[2]) / 100, 2)
    return parse_seconds(text)


def span_of(question: str) -> tuple[float, float] | None:
    """Return the span of time that a question asks about. A single moment is a span of no length."""
    times: list[float] = []
    for found in _SPAN.finditer(folded(question)):
        # A number with no clock and no unit counts something else, such as people.
        if ":" in found[0] or any(found.groupdict().values()):
            try:
                times += [seconds_of(stamp) for stamp in found.group(2, 4) if stamp]
            except ValueError:
                return None
    return (times[0], times[-1]) if times and times == sorted(times) else None


def fetch(folder: Path, *, level: int | None = None, first: int | None = None) -> Fetched:
    """Download what the folder still lacks. A file that is complete is never downloaded again."""
    from huggingface_hub import RepoFile, list_repo_tree

    if level is not None and level not in LEVELS:
        raise InputError(f"SocialOmni has no level {level}. Give 1 for who, or 2 for when and how.")
    levels = [LEVELS[level]] if level else list(LEVELS.values())
    state = DownloadState.read(folder) or DownloadState(revision=REVISION)
    with _hub_errors():
        tree = list_repo_tree(REPOSITORY, repo_type="dataset", revision=REVISION, recursive=True)
        sizes = {entry.path: entry.size for entry in tree if isinstance(entry, RepoFile)}
        # From here on, a folder whose download was cut short cannot pass for a suite.
        state.write(folder)
        clips = {each.number: _clip_files(each, folder)[:first] for each in levels}
        wanted = {name: file for listed in clips.values() for name, file in listed}
        _download_all({file: sizes[file] for file in wanted.values() if file in sizes}, folder)
    counts = {number: max(len(listed), state.counts.get(number, 0)) for number, listed in clips.items()}
    absent = {name: f"the data set has no {file}" for name, file in wanted.items() if file not in sizes}
    state = state.replace(counts=state.counts | counts, unavailable=state.unavailable | absent)
    state.write(folder)
    try:
        fetch_texts(folder)
    except StoppedError as error:
        # They come from another site, and the benchmark can be run without them.
        log.warning(f"Without the authors' prompts and rubric, --paper uses socialcue's. {error}")
    held = {f"{LEVELS[number].axis} items": count for number, count in sorted(state.counts.items())}
    return Fetched(folder, held, state.unavailable, _TERMS)


def fetch_labels(folder: Path) -> None:
    """Download each level's file, and none of its clips."""
    with _hub_errors():
        for level in LEVELS.values():
            _clip_files(level, folder)


def paper_protocol(suite: Suite) -> PaperProtocol:
    """Return the protocol for a suite, with the authors' texts if it is SocialOmni and they were fetched."""
    if suite.origin.get("benchmark") != NAME:
        return WITHOUT_TEXTS
    above_the_clips = Path(suite.items[0].media).parents[3:4]
    return read_protocol([*above_the_clips, benchmark_folder(NAME)])


def _clip_files(level: Level, folder: Path) -> list[tuple[str, str]]:
    """Return the id of each record of a level, with its clip's path in the data set."""
    # The hub's client would replace a file whose labels someone has corrected.
    if not (path := folder / level.folder / level.file).is_file():
        _download(f"{level.folder}/{level.file}", folder)
    if (held := _level_and_records(read_json(path))) is None:
        raise InputError(f"{path} is not SocialOmni's level {level.number}. Delete it, and fetch again.")
    return [
        (str(record[level.id_key]), f"{level.folder}/videos/{record[level.clip_key]}") for record in held[1]
    ]


def _download_all(sizes: Mapping[str, int], folder: Path) -> None:
    held = {file: (folder / file).stat().st_size for file in sizes if (folder / file).is_file()}
    lacking = {file: size for file, size in sizes.items() if held.get(file) != size}
    if not lacking:
        return
    needed = sum(lacking.values())
    require_space(folder, needed)
    log.info("Clips to download into %s: %d (%.1f MB). %s", folder, len(lacking), needed / 1e6, _TERMS)
    with ThreadPoolExecutor(_PARALLEL_FILES) as pool, progress("Downloading (MB)", needed / 1e6) as advance:
        # On an error or an interruption, `map` cancels the downloads that have not begun.
        for path in pool.map(lambda file: _download(file, folder, again=True), lacking):
            advance(path.stat().st_size / 1e6)


def _download(file: str, folder: Path, again: bool = False) -> Path:
    from huggingface_hub import hf_hub_download

    hf_hub_download(
        REPOSITORY, file, repo_type="dataset", revision=REVISION, local_dir=folder, force_download=again
    )
    return folder / file


@contextmanager
def _hub_errors() -> Iterator[None]:
    """Turn the hub's errors into ours, and hide its progress bars, of which there would be 2,000."""
    from httpx2 import HTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            yield
    except (OSError, ValueError, HTTPError) as error:
        raise StoppedError(
            f"The download of {REPOSITORY} stopped: {cause_of(error)}\n"
            f"Check the connection, and set HF_TOKEN if the hub asks for a login. {RESUMES}"
        ) from None
