"""The command line. It only parses and prints, and imports nothing heavy until a command runs."""

import logging
import sys
from collections.abc import Container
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


class _PlainHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        warns = record.levelno >= logging.WARNING
        stderr.print(("Warning: " if warns else "") + record.getMessage(), style="yellow" if warns else None)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        typer.echo(f"socialcue {version('socialcue')}")
        raise typer.Exit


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


def _app(only: Container[str] | None = None) -> typer.Typer:
    """Make the program with these commands, or with all of them."""
    made = typer.Typer(
        cls=Group,
        callback=_socialcue,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for panel, commands in _COMMANDS.items():
        for command in commands:
            name, kind = command.__name__.rstrip("_"), GateCommand if command is gate else Command
            if only is None or name in only:
                made.command(name, cls=kind, rich_help_panel=panel)(command)
    return made


app = _app()


def main(arguments: list[str] | None = None) -> None:
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")  # A name that the terminal cannot show must not end a run.
    # typer reads the options of every command that it has, so it is given only the one that is named.
    named = _app((sys.argv[1:] if arguments is None else arguments)[:1])
    (named if named.registered_commands else app)(arguments, prog_name="socialcue")
