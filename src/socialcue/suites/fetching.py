"""Download a benchmark by its name."""

from pathlib import Path
from pkgutil import resolve_name

from socialcue.core.errors import InputError, suggestion
from socialcue.suites import BENCHMARKS
from socialcue.suites.fetched import Fetched


def fetch(
    benchmark: str, out: str | Path | None = None, *, level: int | None = None, first: int | None = None
) -> Fetched:
    """Download a benchmark from its publishers. The same call again resumes.

    Without `out` it goes to the user's cache, where its name alone finds it. `level` takes one of
    SocialOmni's two, and `first` only that many clips.
    """
    if benchmark not in BENCHMARKS:
        raise InputError(f"There is no benchmark {benchmark!r}. {suggestion(benchmark, BENCHMARKS)}")
    if level is not None and benchmark != "socialomni":
        raise InputError(f"{benchmark} has no levels. Leave out --level.")
    if first is not None and first < 1:
        raise InputError(f"--first must be at least 1, not {first}.")
    folder = None if out is None else Path(out).expanduser()
    if folder is not None and folder.is_file():
        raise InputError(f"{folder} is a file. --out takes a folder.")
    download = resolve_name(f"socialcue.suites.{BENCHMARKS[benchmark]}:fetch")
    fetched: Fetched = download(folder, first=first, **({} if level is None else {"level": level}))
    return fetched
