"""A suite, where one can come from, and the validation that every format of suite goes through."""

import json
import operator
import os
import shutil
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce
from pathlib import Path, PurePath
from typing import Annotated, Any, NamedTuple

from pydantic import BeforeValidator, Field, SerializeAsAny, ValidationError

from socialcue.axes import AXES, ITEM_TYPES, item_from
from socialcue.axes.when.records import WhenItem
from socialcue.axes.when.turns import with_turn_tags
from socialcue.core import limits
from socialcue.core.errors import InputError, check_format, listing, suggestion
from socialcue.core.items import Item, Text
from socialcue.core.paths import cache_folder, write_text
from socialcue.core.record import Record, explain, fingerprint
from socialcue.files.grids import is_workbook
from socialcue.files.text import read_json

SUITE_FORMAT = 1


def _as_its_axis_type(item: Any) -> Any:
    if isinstance(item, dict) and item.get("axis") not in ITEM_TYPES:
        raise ValueError(f"an item's axis is one of: {', '.join(ITEM_TYPES)}.")
    return item_from(item) if isinstance(item, dict) else item


_ITEM_SCHEMA: Any = Annotated[reduce(operator.or_, ITEM_TYPES.values()), Field(discriminator="axis")]
_AnyItem = Annotated[SerializeAsAny[Item], BeforeValidator(_as_its_axis_type, _ITEM_SCHEMA)]


class Suite(Record):
    """A set of items. Once loaded, every `media` is an absolute path."""

    format: int = SUITE_FORMAT
    name: Text = "suite"
    notes: dict[str, str] = Field(default_factory=dict)
    """Caveats to show beside scores, by metric name ("why.accuracy"), by axis ("when") or for "all"."""
    origin: dict[str, str] = Field(default_factory=dict)
    """What made the suite, such as a benchmark's name and revision."""
    items: tuple[_AnyItem, ...]

    def digest(self) -> str:
        """Return a hash of the items that does not change when the suite moves."""
        portable = (item.with_paths(lambda media: PurePath(media).name) for item in self.items)
        return fingerprint([fingerprint(item.to_data()) for item in portable])[:8]


SUITE_FILE = "suite.json"


class Problem(NamedTuple):
    item: str | None
    """The item's id, or its place in the file if it has no id. None marks a problem of the whole suite."""
    message: str

    def __str__(self) -> str:
        return self.message if self.item is None else f"item {self.item}: {self.message}"


@dataclass(frozen=True)
class ParsedSuite:
    """The valid items of a suite, and what is wrong with the rest, so that all can be reported together."""

    path: Path
    suite: Suite
    problems: Sequence[Problem] = ()

    def checked(self, more: Sequence[Problem] = ()) -> Suite:
        """Return the suite, or raise one error that lists its problems and those in `more`."""
        if problems := [str(problem) for problem in (*self.problems, *more)]:
            count = "1 problem" if len(problems) == 1 else f"{len(problems)} problems"
            remedy = "\nIf the recordings have moved, give their new folder with --media."
            has_lost_media = any("does not exist" in problem for problem in problems)
            raise InputError(listing(f"{self.path} has {count}:", problems) + remedy * has_lost_media)
        return self.suite


def validate(
    data: dict[str, Any], path: Path, media: Path | None = None, places: Sequence[str] = ()
) -> ParsedSuite:
    """Turn the raw data of a suite, read from `path`, into records whose media paths are absolute."""
    check_format(data.get("format", SUITE_FORMAT), SUITE_FORMAT, path)
    raw_items = data.get("items")
    if not isinstance(raw_items, list) or not raw_items:
        raise InputError(f'{path} has no items. "items" must be a list with at least one.')
    if len(raw_items) > limits.SUITE_ITEMS:
        raise InputError(
            f"{path} has {len(raw_items):,} items; the limit is {limits.SUITE_ITEMS:,}. Split it."
        )

    folder = (media or path.parent).resolve()

    @cache
    def locate(name: str) -> str:
        if media is not None and Path(name).is_absolute() and not Path(name).exists():
            name = Path(name).name
        return os.path.normpath(folder / name)

    items, problems = [], list[Problem]()
    ids = Counter(str(raw["id"]).strip() for raw in raw_items if isinstance(raw, dict) and "id" in raw)
    for index, raw in enumerate(raw_items):
        item, faults = _validated_item(raw)
        if item is not None:
            items.append(item.with_paths(locate))
        elif isinstance(raw, dict) and raw.get("id") not in (None, ""):
            place = f"{places[index]}: " if places else ""
            problems += (Problem(str(raw["id"]), place + fault) for fault in faults)
        else:
            place = places[index] if places else f"number {index + 1}"
            problems += (Problem(place, fault) for fault in faults)
        raw_items[index] = None  # A large suite is never held twice.
    problems += [
        Problem(name, f"duplicate id: {count} items have it.") for name, count in ids.items() if count > 1
    ]
    name = path.resolve().parent.name if path.name == SUITE_FILE else path.stem
    header = {"name": name or "suite", **{key: value for key, value in data.items() if key != "$schema"}}
    try:
        suite = Suite.model_validate(header | {"items": ()})
    except ValidationError as error:
        suite = Suite(items=())
        problems[:0] = [Problem(None, fault) for fault in explain(error, Suite)]
    together, errors = linked(with_turn_tags(items))
    return ParsedSuite(path, suite.replace(items=together), [*problems, *errors])


def linked(items: Sequence[Item]) -> tuple[tuple[Item, ...], list[Problem]]:
    """Fill in what items take from the others of their axis, and list what is wrong between them."""
    filled, problems = list(items), []
    for axis in AXES.values():
        if axis.comparing:
            own, errors = axis.comparing.link(list(filter(axis.applies, filled)))
            in_turn = iter(own)
            filled = [next(in_turn) if axis.applies(item) else item for item in filled]
            problems += [Problem(each.item, each.message) for each in errors]
    return tuple(filled), problems


def write_suite(suite: Suite, folder: Path) -> Path:
    """Write `folder/suite.json`, with media paths relative to it so that the two can move together."""

    def relative(media: str) -> str:
        return Path(os.path.relpath(Path(media).resolve(), folder.resolve())).as_posix()

    data = {"format": SUITE_FORMAT, "name": suite.name} | suite.replace(items=()).to_data()
    data["items"] = [
        {"id": item.id, "axis": item.axis} | item.with_paths(relative).to_data() for item in suite.items
    ]
    write_text(folder / SUITE_FILE, json.dumps(data, indent=2, ensure_ascii=False) + "\n")
    return folder / SUITE_FILE


def _validated_item(raw: object) -> tuple[Item | None, list[str]]:
    if not isinstance(raw, dict):
        return None, ["an item must be a JSON object."]
    axis = raw.get("axis")
    if axis == "how":
        return None, ["a how item is a when item with should_speak and a reference: set axis to 'when'."]
    if not isinstance(axis, str) or axis not in ITEM_TYPES:
        found = "'axis' is missing." if axis is None else f"unknown axis {axis!r}."
        return None, [f"{found} {suggestion(str(axis), ITEM_TYPES)}"]
    try:
        return ITEM_TYPES[axis].model_validate(raw), []
    except ValidationError as error:
        return None, explain(error, ITEM_TYPES[axis])


# What `stage` wrote before its items had turn times. These stay fixed, whatever `stage` does today.
_STAGED_NOTE = "Drawn scenes with synthetic speech"
_SWEPT_FROM_S, _ASKED_AFTER_S = 1.0, 0.3


def with_staged_turns(suite: Suite) -> Suite:
    """Add the turn times that an early staged suite lacks, or a call would start a second into each turn."""
    if not suite.notes.get("all", "").startswith(_STAGED_NOTE):
        return suite
    return suite.replace(items=tuple(map(_with_turn, suite.items)))


def _with_turn(item: Item) -> Item:
    if not (isinstance(item, WhenItem) and item.should_speak and item.sweep_from_s):
        return item
    start_s, end_s = max(item.sweep_from_s - _SWEPT_FROM_S, item.start_s), item.at_s - _ASKED_AFTER_S
    if item.turn_start_s is not None or item.speech_end_s is not None or end_s <= start_s:
        return item
    return item.replace(turn_start_s=round(start_s, 2), speech_end_s=round(end_s, 2))


@dataclass
class SuiteSource:
    """A file or a folder that may hold a suite, with the user's options for reading it."""

    path: Path
    answers: tuple[Path, ...] = ()
    """Files of labels, for a benchmark that ships without them."""
    media: Path | None = None
    """The folder of the recordings, if they are not where the suite says."""
    all_items: bool = False
    """Whether to include the items that a benchmark's paper leaves out."""

    def refuse_answers(self) -> None:
        if self.answers:
            raise InputError(
                f"--answers labels Social Genome's questions. {self.path} holds its own answers."
            )

    @cached_property
    def json(self) -> Any:
        """Parse the file once for all readers. Return None if it is not JSON."""
        try:
            return read_json(self.path) if self.path.is_file() and not is_workbook(self.path) else None
        except InputError:
            return None


@dataclass(frozen=True)
class Fetched:
    """What a benchmark's folder holds after a download."""

    folder: Path
    counts: dict[str, int]
    """How many of each thing the folder now holds, such as "who items"."""
    unavailable: dict[str, str]
    """Why a clip cannot be had, by its id."""
    terms: str
    """Where the publishers state the terms of use."""
    next_command: str = "run {0} --model local --out runs/local"
    """What to do with it, where `{0}` stands for its name or its folder."""


def require_space(folder: Path, needed_bytes: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    if (free := shutil.disk_usage(folder).free) < needed_bytes:
        raise InputError(
            f"The download needs {needed_bytes / 1e9:,.2f} GB, and the disk of {folder} has "
            f"{free / 1e9:,.2f} GB free. Free some space, give another --out, or take less with --first N."
        )


def benchmark_folder(name: str) -> Path:
    """Return the folder into which `fetch` puts a benchmark, where its name alone finds it."""
    return cache_folder("benchmarks") / name
