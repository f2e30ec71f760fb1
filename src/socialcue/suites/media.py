"""Check items against their recordings: that each opens, and holds the times that its items name."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from socialcue.core import limits
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.items import Item
from socialcue.core.timeline import Cut
from socialcue.media.cutter import cores
from socialcue.media.inspect import Source, identify, stamp_of
from socialcue.suites.suite import Problem, Suite

_SLACK_S = 0.1
"""Tools disagree on a file's length by up to a frame of sound."""
_SPREAD_FILES = 16
"""So many files of a sample are spread evenly over the run."""


def survey(
    suite: Suite, items: Sequence[Item], known: Mapping[str, Source] | None = None, hashes: bool = True
) -> tuple[dict[str, Source], list[Problem], list[Problem]]:
    """Return the items' recordings by path, the problems that stop a run, and those that only warn."""
    available = [item for item in items if item.unavailable is None]
    paths = list(dict.fromkeys(path for item in available for path in item.paths))
    with ThreadPoolExecutor(cores()) as pool:
        opened = pool.map(lambda path: source_or_fault(path, (known or {}).get(path), hashes), paths)
        found = dict(zip(paths, opened, strict=True))
    errors: list[Problem] = []
    warnings: list[Problem] = []
    for item in available:
        own_errors, own_warnings = problems_of(suite, item, found)
        errors += own_errors
        warnings += own_warnings
    return {path: source for path, source in found.items() if isinstance(source, Source)}, errors, warnings


def likeliest_to_fail(items: Sequence[Item]) -> list[Item]:
    """Pick the items to check before a run's first request, without opening any file.

    They are the items of every file that is missing or empty, and of a sample of the others.
    """
    available = [item for item in items if item.unavailable is None]
    sizes = {path: _size(path) for path in dict.fromkeys(path for item in available for path in item.paths)}
    if len(sizes) <= _SPREAD_FILES:
        return available
    paths, by_size = list(sizes), sorted(sizes, key=sizes.__getitem__)
    picked = {
        *(path for path in paths if not sizes[path]),
        *(paths[step * len(paths) // _SPREAD_FILES] for step in range(_SPREAD_FILES)),
        # The smallest is the likeliest to be a broken download, and the longest to be too much for a route.
        by_size[0],
        *{Path(path).suffix.lower(): path for path in by_size}.values(),
        max(available, key=lambda item: item.clip_s(0)).media,
    }
    return [item for item in available if picked.intersection(item.paths)]


def source_or_fault(path: str, known: Source | None, hashes: bool = True) -> Source | str:
    """Open a recording, or say why it cannot be used."""
    try:
        return identify(Path(path), known, hashes)
    except InputError as error:
        return str(error)
    except OSError as error:
        return f"the media file {path} cannot be read ({error.strerror})."


def problems_of(
    suite: Suite, item: Item, found: Mapping[str, Source | str]
) -> tuple[list[Problem], list[Problem]]:
    """Hold an item against its recordings. Return the problems that rule it out, and those that only warn."""
    errors = [
        Problem(item.id, f"{field}: {fault}")
        for field, (path, cut) in item.sounds.items()
        if (fault := _why_unplayable(found[path], cut))
    ]
    source = found[item.media]
    if isinstance(source, str):
        return [*errors, Problem(item.id, source)], []
    warnings: list[Problem] = []
    # A benchmark's rounded times are not the user's to mend. Silence and the last frame fill the gap.
    overruns = (Problem(item.id, fault) for fault in _past_the_end(item.start_s, item.times_s, source))
    (warnings if "benchmark" in suite.origin else errors).extend(overruns)
    if (length_s := item.clip_s(source.info.duration_s)) > limits.CLIP_S:
        message = (
            f"its clip lasts {length_s:.0f} s; the limit is {limits.CLIP_S:.0f} s. Set start_s and end_s."
        )
        errors.append(Problem(item.id, message))
    return errors, warnings


def warn_of_overruns(overruns: Sequence[Problem]) -> None:
    if overruns:
        log.warning(listing("Some times lie past the end of their file:", list(map(str, overruns)), most=3))


def _size(path: str) -> int:
    """Give a file's size, or 0 if there is no such file."""
    try:
        return stamp_of(Path(path))[0]
    except (InputError, OSError):
        return 0


def _why_unplayable(source: Source | str, cut: Cut) -> str | None:
    if isinstance(source, str):
        return source
    if not source.info.has_sound:
        return f"{Path(source.path).name} has no sound track. Give a recording that has."
    if overrun := next(_past_the_end(cut.start_s, {"end_s": cut.end_s}, source), None):
        return overrun
    if (length_s := (cut.end_s or source.info.duration_s) - cut.start_s) > limits.SOUND_S:
        return f"it lasts {length_s:.0f} s; the limit is {limits.SOUND_S:.0f} s. Set its start_s and end_s."
    return None


def _past_the_end(start_s: float, times_s: Mapping[str, float | None], source: Source) -> Iterator[str]:
    duration_s = source.info.duration_s
    past = {name: time_s for name, time_s in times_s.items() if (time_s or 0) > duration_s + _SLACK_S}
    for name, time_s in ({"start_s": start_s} if start_s >= duration_s else past).items():
        yield f"{name} ({time_s:g} s) is past the end of {Path(source.path).name} ({duration_s:.2f} s)."
