"""Check items against their recordings, before any request or call is made."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from socialcue.core import limits
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.timeline import Cut
from socialcue.media.cutter import cores
from socialcue.media.inspect import Source, identify
from socialcue.suites.suite import Problem, Suite

_SLACK_S = 0.1
"""Tools disagree on a file's length by up to a frame of sound."""


def survey(
    suite: Suite, items: Sequence[Item], known: Mapping[str, Source] | None = None, hashes: bool = True
) -> tuple[dict[str, Source], list[Problem], list[Problem]]:
    """Return the items' recordings by path, the problems that stop a run, and those that only warn."""
    available = [item for item in items if item.unavailable is None]

    def source_or_fault(path: str) -> Source | str:
        try:
            return identify(Path(path), (known or {}).get(path), hashes)
        except InputError as error:
            return str(error)
        except OSError as error:
            return f"the media file {path} cannot be read ({error.strerror})."

    paths = list(dict.fromkeys(path for item in available for path in item.paths))
    with ThreadPoolExecutor(cores()) as pool:
        found = dict(zip(paths, pool.map(source_or_fault, paths), strict=True))
    errors: list[Problem] = []
    warnings: list[Problem] = []
    for item in available:
        for field, (path, cut) in item.sounds.items():
            if fault := _why_unplayable(found[path], cut):
                errors.append(Problem(item.id, f"{field}: {fault}"))
        source = found[item.media]
        if isinstance(source, str):
            errors.append(Problem(item.id, source))
            continue
        # A benchmark's rounded times are not the user's to mend. Silence and the last frame fill the gap.
        overruns = (Problem(item.id, fault) for fault in _past_the_end(item.start_s, item.times_s, source))
        (warnings if "benchmark" in suite.origin else errors).extend(overruns)
        length_s = item.clip_s(source.info.duration_s)
        if length_s > limits.CLIP_S:
            message = (
                f"its clip lasts {length_s:.0f} s; the limit is {limits.CLIP_S:.0f} s. Set start_s and end_s."
            )
            errors.append(Problem(item.id, message))
    return {path: source for path, source in found.items() if isinstance(source, Source)}, errors, warnings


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
