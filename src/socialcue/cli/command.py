"""What every command does alike: it warns of an option given twice, and ends any failure in one message."""

import os
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from traceback import format_exception
from typing import Any

import typer
from typer.core import TyperCommand, TyperGroup

from socialcue.cli.help import PlainHelp
from socialcue.core.console import log
from socialcue.core.errors import SocialcueError, described, escaped, file_error

_TRACEBACK = "SOCIALCUE_TRACEBACK"


class Command(PlainHelp, TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        values, _, order = self.make_parser(ctx).parse_args(list(args))
        rest = super().parse_args(ctx, args)
        for option, count in Counter(order).items():
            if count > 1 and not option.multiple and not getattr(option, "is_flag", False):
                used = _without_address(str(values[str(option.name)]))
                log.warning("%s is given %d times. Only the last is used: %s", option.opts[0], count, used)
        return rest


@contextmanager
def _ending_in_one_message() -> Iterator[None]:
    """Status 1 is only for a command's own verdict, which comes as `typer.Exit`."""
    try:
        yield
    except typer.Exit:
        raise
    except BaseException as error:
        # typer prints a usage error itself, and keeps that class private.
        if getattr(error, "exit_code", None) == 2 and hasattr(error, "message"):
            error.message = escaped(error.message)
            raise
        # rich exits with 1 on a broken pipe.
        if isinstance(error, SystemExit) and isinstance(error.__context__, OSError):
            error = error.__context__
        raise typer.Exit(_print_error(error)) from None


class Group(PlainHelp, TyperGroup):
    parse_args = _ending_in_one_message()(TyperGroup.parse_args)
    invoke = _ending_in_one_message()(TyperGroup.invoke)


def _without_address(value: str) -> str:
    """Cut a value short before any URL or setting in it, since those can hold a key."""
    for mark in ("://", "@", "?", "="):
        head, found, _ = value.partition(mark)
        value = f"{head}{mark}..." if found else value
    return value


def _print_error(error: BaseException) -> int:
    """Print the message for an error, and give its exit status."""
    known = file_error(error) if isinstance(error, OSError) else error
    if isinstance(error, KeyboardInterrupt):
        message, status = "Interrupted.", 130
    elif isinstance(error, BrokenPipeError):
        message, status = "Error: The output was closed before all of it was written.", 2
    elif isinstance(known, SocialcueError):
        message, status = f"Error: {known}", known.exit_status
    else:
        advice = f"For a bug report, run it again with {_TRACEBACK}=1, which prints the traceback."
        message, status = f"Error: socialcue failed unexpectedly. {described(error):.500}\n{advice}", 3
    if os.environ.get(_TRACEBACK, "0") not in ("", "0"):
        message = "".join([*format_exception(error), message])
    with suppress(OSError):
        typer.echo(escaped(message), err=True)
    _drop_unwritable_output()
    return status


def _drop_unwritable_output() -> None:
    """Python would try it again on its way out, and then exit with a status of its own."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
