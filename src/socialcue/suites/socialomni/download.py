"""Download the benchmark from the Hugging Face hub."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, StoppedError
from socialcue.files.text import read_json
from socialcue.suites.fetching import Fetched, require_space
from socialcue.suites.socialomni.layout import LEVELS, DownloadState, Level, records_of

REPOSITORY = "alexisty/SocialOmni"
REVISION = "3b76009b45090eaa54007454c93a831f3cc8e1e6"

_TERMS = f"See the data set's card: https://huggingface.co/datasets/{REPOSITORY}"
_PARALLEL_FILES = 8


def fetch(folder: Path, *, level: int | None = None, first: int | None = None) -> Fetched:
    """Adds to what the folder holds: a file that is complete is never downloaded again."""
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
        clips = {each.number: _clips(each, folder)[:first] for each in levels}
        wanted = {name: file for listed in clips.values() for name, file in listed}
        _download_all({file: sizes[file] for file in wanted.values() if file in sizes}, folder)
    counts = {number: max(len(listed), state.counts.get(number, 0)) for number, listed in clips.items()}
    absent = {name: f"the data set has no {file}" for name, file in wanted.items() if file not in sizes}
    state = state.replace(counts=state.counts | counts, unavailable=state.unavailable | absent)
    state.write(folder)
    held = {f"{LEVELS[number].axis} items": count for number, count in sorted(state.counts.items())}
    return Fetched(folder, held, state.unavailable, _TERMS)


def _clips(level: Level, folder: Path) -> list[tuple[str, str]]:
    """Each record's id, with its clip's path in the data set."""
    # The hub's client would replace a file whose labels someone has corrected.
    if not (path := folder / level.folder / level.file).is_file():
        _download(f"{level.folder}/{level.file}", folder)
    if (held := records_of(read_json(path))) is None:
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
    """Also hides the hub's own bars, one for each of 2,000 files."""
    from httpx2 import HTTPError
    from huggingface_hub.utils.tqdm import disable_progress_bars

    try:
        with disable_progress_bars():
            yield
    except (OSError, ValueError, HTTPError) as error:
        cause = str(error).strip().partition("\n")[0] or type(error).__name__
        raise StoppedError(
            f"The download of {REPOSITORY} stopped: {cause}\nCheck the connection, and set HF_TOKEN if the "
            "hub asks for a login. Complete files are kept, and the same command resumes."
        ) from None
