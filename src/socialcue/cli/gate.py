"""`socialcue gate`."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from socialcue.cli import options
from socialcue.cli.command import Command
from socialcue.core.console import echo, log, stdout


class GateCommand(Command):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        # A mistyped option stops the real parser before it gives up the name of the JUnit file.
        lenient = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
        lenient.add_argument("--junit", type=Path, nargs="?")
        with _failing_in(lenient.parse_known_args(args)[0].junit):
            return super().parse_args(ctx, args)


@contextmanager
def _failing_in(junit: Path | None) -> Iterator[None]:
    """Put any error or interruption into the JUnit file as a failed test."""
    try:
        yield
    except BaseException as error:
        if junit and not isinstance(error, typer.Exit):
            from socialcue.report.junit import write_no_verdict

            write_no_verdict(str(error) or type(error).__name__, junit)
        raise


def _print_profile(name: str | None) -> None:
    if name:
        from socialcue.files.text import read_text
        from socialcue.report.gate import profile_path

        echo(read_text(profile_path(name)), end="")
        raise typer.Exit


def gate(
    run: options.RunArgument,
    require: Annotated[
        list[str] | None,
        typer.Option(metavar="RULE", help="Such as 'when.early<=10' or 'who.accuracy.low>=70'."),
    ] = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="phone-agent, voice-agent, meeting-copilot, tutor, customer-support, or a file of rules.",
        ),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(metavar="RUN", help="Fail on a significant regression from this run.")
    ] = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Also write JUnit XML.")] = None,
    show_profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            callback=_print_profile,
            is_eager=True,
            help="Print a profile, to edit as your own.",
        ),
    ] = None,
    as_json: options.AsJson = False,
) -> None:
    """Pass or fail a run, for CI. An incomplete run or an unknown score never passes.

    Example: socialcue gate runs/a --require 'when.early<=10' --against runs/b
    """
    from socialcue.report import tables
    from socialcue.report.gate import gate as check_run
    from socialcue.report.junit import write_junit

    with _failing_in(junit):
        result = check_run(run, require or (), profile=profile, against=against)
    for warning in result.warnings:
        log.warning(warning)
    if junit:
        write_junit(result.model, result.conditions, junit)
    if as_json:
        echo(json.dumps({"passed": result.passed, **result.model_dump()}, indent=2))
    else:
        stdout.print(tables.conditions(result))
        stdout.print(f"{result.model} {'passes' if result.passed else 'fails'} the gate.", style="bold")
    if not result.passed:
        raise typer.Exit(1)
