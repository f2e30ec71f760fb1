"""The command line. It only parses and prints, and imports nothing heavy until a command runs."""

import logging
import sys
from importlib import import_module
from typing import Annotated

import typer

from socialcue.cli.command import Command, Group
from socialcue.cli.gate import GateCommand
from socialcue.core.console import log, stderr

# Each is a module of this package, with a function of the same name.
_COMMANDS = {
    "Evaluate": ("demo", "run", "observe", "probe", "score", "import_"),
    "Get a suite": ("build", "stage", "fetch", "check"),
    "Decide": ("report", "compare", "gate", "rate", "export"),
}

app = typer.Typer(
    cls=Group,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for _panel, _names in _COMMANDS.items():
    for _name in _names:
        _command = getattr(import_module(f"{__name__}.{_name}"), _name)
        _class = GateCommand if _name == "gate" else Command
        app.command(_name.rstrip("_"), cls=_class, rich_help_panel=_panel)(_command)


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
