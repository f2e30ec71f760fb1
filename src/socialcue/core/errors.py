"""Errors that a user can act on. The command line prints them as they are, with no traceback."""

import errno
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from pathlib import Path
from traceback import extract_tb

from socialcue.core import limits

# Control codes but the tab and the newline, and the marks that reorder text or break its line.
_UNPRINTABLE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")


def escaped(text: str) -> str:
    """Text that a terminal shows and does not obey. The escapes are JSON's, so JSON keeps its meaning."""
    return _UNPRINTABLE.sub(lambda code: f"\\u{ord(code[0]):04x}", text)


class SocialcueError(Exception):
    """The base of every error that socialcue raises on purpose."""

    exit_status = 2

    def __str__(self) -> str:
        return escaped(super().__str__())


class InputError(SocialcueError):
    """A file, an option or the installation is wrong. The message names the place and the remedy."""


class ProbeError(SocialcueError):
    """The route did not show that it hears or sees what the run would send."""

    exit_status = 1


class CallError(SocialcueError):
    """One request or call failed, and sending it again would not help."""


class TransientError(CallError):
    """One request or call failed, and may succeed when it is sent again."""

    def __init__(self, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.retry_after_s = retry_after_s


class ThrottledError(TransientError):
    """The service asked for fewer requests or calls."""


class OneAtOnceError(ThrottledError):
    """The service takes a single request or call at a time."""


class LagError(ThrottledError):
    """Our own sending fell behind real time, so the live call's times cannot be trusted."""

    def __init__(self) -> None:
        super().__init__(
            f"Our own sending lagged by over {limits.LAG_S * 1000:.0f} ms at every try, so the call is in no "
            "score. Run the same command again when this machine is less busy. "
            "A Python agent causes this too, if it blocks the event loop."
        )


class ServiceError(SocialcueError):
    """Nothing can succeed until the user acts: a bad key, an unknown model, exhausted funds."""


class StoppedError(SocialcueError):
    """A run could not go on. What it had stored is kept, and the same command resumes it."""

    exit_status = 3


def missing_extra(feature: str, extra: str) -> InputError:
    return InputError(
        f"{feature} needs an extra. In socialcue's source folder, run: pip install '.[{extra}]'"
    )


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def file_error(error: OSError, place: object = None) -> SocialcueError:
    """The system's error with its file, or else with `place`, and with the remedy for a full disk."""
    place = error.filename or place
    if is_disk_full(error):
        return StoppedError(
            f"{place or 'The output'} cannot be written: {error.strerror}. What was saved before is kept. "
            "Free some space on that disk, and run the same command again."
        )
    return InputError(f"{f'{place}: ' if place else ''}{error.strerror or error}.")


@contextmanager
def write_errors(path: Path, remedy: str = "Choose another --out.") -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise file_error(error, path) from None
        raise InputError(f"{error.filename or path} cannot be written: {error.strerror}. {remedy}") from None


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence to append to an error about an unknown name: the nearest name, or else all of them."""
    names = list(known)
    by_lower = {name.lower(): name for name in names}
    if close := get_close_matches(word.lower(), by_lower, n=1):
        return f"Did you mean {by_lower[close[0]]!r}?"
    return f"Choose from: {', '.join(names)}."


def listing(heading: str, problems: Sequence[str], most: int = 30) -> str:
    """Many problems as one message, so that they can all be mended in one go."""
    lines = [heading, *(f"  - {problem}" for problem in problems[:most])]
    if len(problems) > most:
        lines.append(f"  ... and {len(problems) - most} more")
    return "\n".join(lines)


def described(error: BaseException) -> str:
    """An error in a user's code, with the line that raised it."""
    frames = extract_tb(error.__traceback__)
    is_own = frames and not any(name in frames[-1].filename for name in ("importlib", "pkgutil"))
    place = f" ({Path(frames[-1].filename).name}, line {frames[-1].lineno})" if is_own else ""
    return f"{type(error).__name__}: {error}{place}"


def check_format(found: object, newest: int, where: object) -> None:
    """Refuse a stored format that this release cannot read."""
    if not isinstance(found, int) or isinstance(found, bool) or found < 1:
        raise InputError(f'{where}: "format" must be a version number, such as {newest}, not {found!r}.')
    if found > newest:
        raise InputError(
            f"{where} has format {found}, which is newer than this socialcue reads ({newest}). "
            "Upgrade socialcue."
        )


def would_overwrite(path: Path, reason: str) -> InputError:
    return InputError(
        f"{path} {reason}, and would be overwritten. It is left as it is. Choose another name, or delete it."
    )
