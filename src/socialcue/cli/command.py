"""What every command does alike: its --help, a warning of an option given twice, and its last message."""

import os
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from traceback import format_exception
from typing import Any, Literal, get_args, get_origin, get_type_hints

import typer
from typer.core import TyperCommand, TyperGroup

from socialcue.core.console import log, stderr
from socialcue.core.errors import ServiceError, SocialcueError, StoppedError, described, escaped, file_error

_WIDEST_TERM = 22
RESUME = "Every reply that arrived is stored. Run the same command again to resume, without any --fresh."


class PlainHelp:
    """The page of --help. typer's own shows Python's types, and takes square brackets for markup."""

    def collect_usage_pieces(self: Any, ctx: Any) -> list[str]:
        required = [_term(parameter, self) for parameter in self.params if parameter.required]
        return [*(required if ctx.parent else ["COMMAND"]), "[OPTIONS]"]

    def format_help(self: Any, ctx: Any, page: Any) -> None:
        sections = defaultdict(list)
        for parameter in self.get_params(ctx):
            heading = parameter.rich_help_panel or f"{parameter.param_type_name.title()}s"
            sections[heading].append((_term(parameter, self), _description(parameter)))
        for name, command in getattr(self, "commands", {}).items():
            sections[command.rich_help_panel].append((name, command.help.partition("\n")[0]))
        self.format_usage(ctx, page)
        page.write_paragraph()
        # This mark keeps an example on one line, so that it can be copied.
        page.write_text(self.help.replace("Example:", "\b\nExample:"))
        for heading, rows in sections.items():
            with page.section(heading):
                page.write_dl(rows, col_max=_WIDEST_TERM)


def _term(parameter: Any, command: Any) -> str:
    if parameter.param_type_name == "argument" or parameter.is_flag:
        return str(parameter.metavar or parameter.opts[0])
    hint = get_type_hints(command.callback)[parameter.name]
    choices = (get_args(each) for each in (hint, *get_args(hint)) if get_origin(each) is Literal)
    return f"{parameter.opts[0]} {parameter.metavar or '|'.join(next(choices, [parameter.name.upper()]))}"


def _description(parameter: Any) -> str:
    default = parameter.show_default if isinstance(parameter.show_default, str) else parameter.default
    repeats = " Repeatable." if parameter.multiple and "repeat" not in parameter.help.lower() else ""
    has_default = default is not None and default is not False
    return f"{parameter.help}{repeats}" + (f" Default: {default}." if has_default else "")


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
    """Turn any error into one message and an exit status. Status 1 is kept for a command's own verdict."""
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


@contextmanager
def resumable() -> Iterator[None]:
    """Tell the user how to go on, if the run inside the block is interrupted or stopped."""
    try:
        yield
    except KeyboardInterrupt:
        stderr.print(f"Interrupted. {RESUME}")
        raise typer.Exit(130) from None
    except ServiceError as error:
        raise ServiceError(f"{error}\nAny reply that arrived is stored. Mend that, and run again.") from None
    except StoppedError as error:
        advice = "Every reply that was stored is kept." if "same command" in str(error) else RESUME
        raise StoppedError(f"{error}\n{advice}") from None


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
