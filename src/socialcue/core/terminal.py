"""What rich draws for `console.py`: text with its control characters escaped, and a progress bar."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from logging import Logger
from typing import Any

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.segment import Segment
from rich.text import Text

from socialcue.core.errors import escaped


class _EscapingConsole(Console):
    def render_str(self, text: str, **options: Any) -> Text:
        """Escape control characters before the text is measured, so that a table's columns stay in line."""
        return super().render_str(escaped(text), **options)

    def render(self, *arguments: Any, **options: Any) -> Iterable[Segment]:
        for segment in super().render(*arguments, **options):
            yield segment if segment.control else segment._replace(text=escaped(segment.text))


# Markup is off because names and replies are users' text.
stdout = _EscapingConsole(markup=False, emoji=False, highlight=False)
stderr = _EscapingConsole(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_bar(description: str, total: float, done: int, log: Logger) -> Iterator[Callable[..., None]]:
    """Draw a bar on a terminal, or else log a line now and then. Yield the function that advances it."""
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

        def advance(amount: float = 1, failed: int = 0) -> None:
            nonlocal logged_at_s
            bar.advance(task, amount)
            if failed:
                bar.update(task, description=f"{description} ({failed} failed)")
            if not drawn and bar.get_time() - logged_at_s > 30:
                logged_at_s = bar.get_time()
                left = f", about {shown.time_remaining / 60:.1f} min left" if shown.time_remaining else ""
                log.info("%s: %d of %d%s", shown.description, shown.completed, total, left)

        yield advance
