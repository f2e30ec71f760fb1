"""The command line. It only parses and prints, and imports nothing heavy until a command runs."""

import logging
import sys
from typing import Annotated

import typer

from socialcue.cli import demo
from socialcue.cli.command import Command, Group
from socialcue.cli.deciding import GateCommand, compare, export, gate, rate, report
from socialcue.cli.evaluating import import_, observe, probe, run, score
from socialcue.cli.flags import Handler
from socialcue.cli.suites import build, check, fetch, stage
from socialcue.core.console import log, stderr

_COMMANDS: dict[str, tuple[Handler, ...]] = {
    "Evaluate": (demo.demo, run, observe, probe, score, import_),
    "Get a suite": (build, stage, fetch, check),
    "Decide": (report, compare, gate, rate, export),
}

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _panel, _commands in _COMMANDS.items():
    for _command in _commands:
        _class = GateCommand if _command is gate else Command
        app.command(_command.__name__.rstrip("_"), cls=_class, rich_help_panel=_panel)(_command)


class _PlainHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warns = record.levelno >= logging.WARNING
        stderr.print(("Warning: " if warns else "") + record.getMessage(), style="yellow" if warns else None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"socialcue {version('socialcue')}")
        raise typer.Exit


@app.callback()
def _socialcue(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Show the version.")
    ] = False,
) -> None:
    """Test whether an audio-visual model can take part in a conversation: who, when, how and why.

    Example: socialcue demo
    """
    log.handlers, log.propagate = [_PlainHandler()], False
    log.setLevel(logging.INFO)


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # A name that the terminal cannot show must not end a run.
    app(arguments, prog_name="socialcue")
