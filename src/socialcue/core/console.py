"""The terminal. Progress and warnings go to stderr, so that stdout holds results only."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

log = logging.getLogger("socialcue")

# Markup is off because names and replies are users' text.
stdout = Console(markup=False, emoji=False, highlight=False)
stderr = Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress(description: str, total: float, done: int = 0) -> Iterator[Callable[..., None]]:
    """Show a bar with the time left. Yields a function that advances it, by 1 unless told otherwise."""
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        TextColumn("left"),
    )
    drawn = stderr.is_terminal or stderr.is_jupyter
    with Progress(*columns, console=stderr, transient=True, disable=not drawn) as bar:
        task = bar.add_task(description, total=total, completed=done)
        shown = bar.tasks[0]
        logged_at_s = bar.get_time()

        def advance(amount: float = 1) -> None:
            nonlocal logged_at_s
            bar.advance(task, amount)
            # A log file gets a plain line now and then, in place of the bar.
            if not drawn and bar.get_time() - logged_at_s > 30:
                logged_at_s = bar.get_time()
                left = f", about {shown.time_remaining / 60:.1f} min left" if shown.time_remaining else ""
                log.info("%s: %d of %d%s", description, shown.completed, total, left)

        yield advance
