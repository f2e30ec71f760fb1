"""Write to the terminal. Progress and warnings go to stderr, so that stdout holds results only."""

import logging
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any, cast

from socialcue.core.errors import escaped

if TYPE_CHECKING:
    from rich.console import Console


def _escape(record: logging.LogRecord) -> bool:
    record.msg, record.args = escaped(record.getMessage()), ()
    return True


log = logging.getLogger("socialcue")
log.addFilter(_escape)


class _OnFirstUse:
    """Stands for one of rich's consoles, whose import would delay --help and a run's first request."""

    def __init__(self, name: str) -> None:
        self._name = name

    def __getattr__(self, attribute: str) -> Any:
        from socialcue.core import terminal

        return getattr(getattr(terminal, self._name), attribute)


stdout = cast("Console", _OnFirstUse("stdout"))
stderr = cast("Console", _OnFirstUse("stderr"))


def echo(text: str, end: str = "\n") -> None:
    """Print with no wrapping or style, as JSON needs."""
    print(escaped(text), end=end, flush=True)


def progress(description: str, total: float, done: int = 0) -> AbstractContextManager[Callable[..., None]]:
    """Show a bar with the time left, and yield a function that advances it, by 1 unless told otherwise."""
    from socialcue.core.terminal import progress_bar

    return progress_bar(description, total, done, log)
