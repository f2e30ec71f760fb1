"""Find, read, save and download suites, whatever their format."""

from collections.abc import Iterable
from dataclasses import replace
from importlib import import_module
from itertools import chain
from pathlib import Path
from types import ModuleType

from socialcue.core.errors import InputError, suggestion
from socialcue.core.paths import typed_path
from socialcue.files.text import read_json
from socialcue.suites.suite import (
    SUITE_FILE,
    Fetched,
    ParsedSuite,
    Suite,
    SuiteSource,
    benchmark_folder,
    validate,
    with_staged_turns,
)

BUNDLED = Path(__file__).parents[1] / "bundled"
_BUNDLED_SUITES = ("demo", "phone", "meeting")

BENCHMARKS = {
    "socialomni": "socialomni",
    "socialomni-results": "socialomni.leaderboard",
    "social-genome": "social_genome",
    "crema-d": "deliveries.crema_d",
}
"""Each benchmark's module, which has the functions `read` and `fetch`. It is imported when it is needed."""


def read_suite(
    suite: str | Path | Suite,
    *,
    answers: str | Path | Iterable[str | Path] = (),
    media: str | Path | None = None,
    all_items: bool = False,
) -> ParsedSuite:
    """Read a suite of any format, and return its valid items with the problems of the others."""
    if isinstance(suite, Suite):
        return validate(suite.model_dump(mode="json"), Path(suite.name), Path(media or "."))
    if media is not None and not Path(media).is_dir():
        raise InputError(f"The media folder {media} does not exist.")
    labels = [answers] if isinstance(answers, str | Path) else answers
    source = SuiteSource(_locate(suite), tuple(map(Path, labels)), Path(media) if media else None, all_items)
    # Each reader returns None for a format that is not its own.
    of_benchmarks = (_benchmark(name).read for name in BENCHMARKS)
    for read in chain([_read_script, _read_native], of_benchmarks, [_read_sheet]):
        if parsed := read(source):
            return parsed
    if source.path.is_dir():
        raise InputError(
            f"The folder {source.path} holds no {SUITE_FILE} and no benchmark's files. "
            f"To make a suite from recordings, run: socialcue build {source.path} --out suite"
        )
    from socialcue.files.grids import is_workbook
    from socialcue.files.tables import read_table

    if source.path.suffix.lower() == ".json":
        read_json(source.path)  # Its error, if there is one, says where the file is broken.
    elif is_workbook(source.path):
        read_table(source.path, ("id", "axis", "media"))
    raise InputError(
        f'{source.path} is not a suite. Give a JSON file with "items", a sheet with the columns id, axis '
        "and media, a .yaml script of conversations, or a benchmark's own file."
    )


def load_suite(
    suite: str | Path,
    *,
    answers: str | Path | Iterable[str | Path] = (),
    media: str | Path | None = None,
    all_items: bool = False,
) -> Suite:
    """Read a suite.json or its folder, a sheet, a YAML script, a benchmark or a bundled suite."""
    return read_suite(suite, answers=answers, media=media, all_items=all_items).checked()


def save_suite(suite: str | Path | Suite, out: str | Path) -> Path:
    """Write a suite as a .csv or .xlsx sheet, or else as a folder with a suite.json.

    A file that a person has edited is refused. A review is merged into the suite that was reviewed.
    """
    from socialcue.suites.output import write_exported

    if isinstance(suite, Suite):
        return write_exported(suite, None, typed_path(out))
    parsed = read_suite(suite)
    return write_exported(parsed.checked(), parsed.path.resolve(), typed_path(out))


def fetch(
    benchmark: str, out: str | Path | None = None, *, level: int | None = None, first: int | None = None
) -> Fetched:
    """Download a benchmark from its publishers. Running it again resumes the download.

    Without `out`, the benchmark goes to the user's cache, where its name alone finds it. `level` picks one
    of SocialOmni's two levels, and `first` takes only that many clips.
    """
    if benchmark not in BENCHMARKS:
        raise InputError(f"There is no benchmark {benchmark!r}. {suggestion(benchmark, BENCHMARKS)}")
    if level is not None and benchmark != "socialomni":
        raise InputError(f"{benchmark} has no levels. Leave out --level.")
    if first is not None and first < 1:
        raise InputError(f"--first must be at least 1, not {first}.")
    folder = benchmark_folder(benchmark) if out is None else typed_path(out)
    if folder.is_file():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    options = {} if level is None else {"level": level}
    fetched: Fetched = _benchmark(benchmark).fetch(folder, first=first, **options)
    return fetched


def _benchmark(name: str) -> ModuleType:
    return import_module(f"{__name__}.{BENCHMARKS[name]}")


def _locate(suite: str | Path) -> Path:
    path, name = typed_path(suite), str(suite)
    if (path / SUITE_FILE).is_file():
        return path / SUITE_FILE
    if name in _BUNDLED_SUITES:
        return BUNDLED / name / SUITE_FILE
    if path.exists():
        return path
    if name not in BENCHMARKS:
        names = ", ".join([*_BUNDLED_SUITES, *BENCHMARKS])
        raise InputError(f"There is no suite at {suite}. Give a file, a folder, {names}.")
    if not benchmark_folder(name).is_dir():
        raise InputError(f"{name} has not been downloaded. Run: socialcue fetch {name}")
    return _locate(benchmark_folder(name))


def _read_script(source: SuiteSource) -> ParsedSuite | None:
    if not (source.path.is_file() and source.path.suffix.lower() in (".yaml", ".yml")):
        return None
    from socialcue.suites.stage.conversations import read_conversations
    from socialcue.suites.stage.document import YamlDocument
    from socialcue.suites.stage.speaking import spoken_suite

    source.refuse_answers()
    script = read_conversations(YamlDocument(source.path), media=source.media)
    return ParsedSuite(source.path, spoken_suite(script))


def _read_native(source: SuiteSource) -> ParsedSuite | None:
    if not isinstance(source.json, dict) or not {"items", "format"} & set(source.json):
        return None
    source.refuse_answers()
    parsed = validate(source.json, source.path, source.media)
    return replace(parsed, suite=with_staged_turns(parsed.suite))


def _read_sheet(source: SuiteSource) -> ParsedSuite | None:
    from socialcue.suites.sheet import is_sheet, read_sheet

    if not (source.path.is_file() and is_sheet(source.path)):
        return None
    source.refuse_answers()
    data, places = read_sheet(source.path)
    return validate(data, source.path, source.media, places)
