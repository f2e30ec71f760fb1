"""The commands that work from finished runs: report, compare, gate, rate and export."""

import argparse
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from socialcue.cli.command import Command
from socialcue.cli.flags import (
    GROUPS,
    AsJson,
    RunArgument,
    RunsOrSuite,
    fill,
    takes,
)
from socialcue.core.console import echo, log, stdout

_OF_CLIPS = ("axes", "limit", "seed", "paper", "input", "quality", "fps", "max_side", "who_clip", "prompts")


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Run folders, or a folder of them."),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
    private: Annotated[
        bool, typer.Option("--private", help="Leave out media, dialogue, tags, URLs and the names of files.")
    ] = False,
    clip_budget: Annotated[
        float | None,
        typer.Option(metavar="MB", help="How much the clips may add to the file.", show_default="10"),
    ] = None,
) -> None:
    """Write the failure map: one HTML file that opens offline.

    Example: socialcue report runs/a runs/b --out report.html
    """
    from rich.filesize import decimal

    from socialcue.report import page

    budget = {} if clip_budget is None else {"clip_budget_mb": clip_budget}
    path = page.write_report(runs, out, private=private, **budget)
    stdout.print(f"Wrote {path} ({decimal(path.stat().st_size)}).", soft_wrap=True)
    if private:
        stdout.print(
            f"The key to its aliases is in {page.key_path(path)}. Do not share that.", soft_wrap=True
        )


def compare(
    runs: Annotated[
        list[Path],
        typer.Argument(
            metavar="RUN RUN...", help="Run folders, or a folder of them. Each is set against the first."
        ),
    ],
    shows_all: Annotated[bool, typer.Option("--all", help="Show every metric and every baseline.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say whether the differences between runs are real, and which model to choose.

    Example: socialcue compare runs/a runs/b
    """
    from socialcue.report import tables
    from socialcue.report.compare import comparison_of
    from socialcue.report.runs import open_runs
    from socialcue.report.standings import Standings

    standings = Standings(open_runs(runs))
    comparison = comparison_of(standings)
    for warning in comparison.warnings:
        log.warning(warning)
    if as_json:
        echo(comparison.model_dump_json(indent=2))
    else:
        stdout.print(
            tables.differences(standings, comparison, shows_all),
            *tables.verdict(comparison.conclusion),
            sep="\n",
        )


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
    run: RunArgument,
    require: Annotated[
        list[str] | None,
        typer.Option(
            metavar="RULE",
            help="Such as 'when.early<=10', 'who.accuracy.low>=70' or 'when.cut_off[turn=2]<=5'.",
        ),
    ] = None,
    profile: Annotated[
        str | None,
        typer.Option(
            metavar="NAME|FILE",
            help="phone-agent, meeting-assistant, voice-agent, meeting-copilot, tutor, customer-support, "
            "or a file of rules.",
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
    as_json: AsJson = False,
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
        write_junit(result.model, result.conditions, junit, result.missed)
    if as_json:
        echo(json.dumps({"passed": result.passed, **result.model_dump()}, indent=2))
    else:
        stdout.print(tables.conditions(result))
        stdout.print(f"{result.model} {'passes' if result.passed else 'fails'} the gate.", style="bold")
    if not result.passed:
        raise typer.Exit(1)


@takes("Suite")
def rate(
    sources: RunsOrSuite,
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for the page and its clips.")],
    hard: Annotated[bool, typer.Option("--hard", help="Only the items that most models failed.")] = False,
    limit: Annotated[
        int | None, typer.Option(metavar="N", help="Only a sample of N items, even over axes and recordings.")
    ] = None,
    seed: Annotated[int, typer.Option(help="Sets the sample and the order.")] = 0,
    **of_suite: Any,
) -> None:
    """Make a page on which people answer items and rate replies, or review a suite's labels.

    From runs, people work blind to the model, and save a file for socialcue import. From a suite, they keep
    or reject each item, or correct an overlap's kind, and save the reviewed suite.

    Example: socialcue rate runs/a runs/b --limit 50 --out rating
    """
    from socialcue.report.rating import rate as write_page
    from socialcue.store.folder import holds_runs
    from socialcue.suites import load_suite

    if len(sources) == 1 and not holds_runs(Path(sources[0])):
        suite = load_suite(sources[0], **of_suite)
        page = write_page(suite, out, hard=hard, limit=limit, seed=seed)
        then = "Open it in a browser. The file that it saves is the suite as you reviewed it."
    elif of_suite:
        raise typer.BadParameter("--answers, --media and --all-items go with a suite, not with runs.")
    else:
        page = write_page(sources, out, hard=hard, limit=limit, seed=seed)
        then = (
            "Give each person the whole folder. For each file that they save, run:\n"
            "  socialcue import FILE --suite SUITE --out runs/NAME"
        )
    echo(f"Wrote {page}\n{then}")


@takes("Suite", *_OF_CLIPS)
def export(
    sources: RunsOrSuite,
    out: Annotated[
        Path,
        typer.Option(
            metavar="FILE", help="The file to write, or a folder for clips. .xlsx makes an Excel file."
        ),
    ],
    format: Annotated[
        Literal["csv", "scores", "markdown", "latex", "method", "bibtex", "evalai", "clips"] | None,
        typer.Option(
            help="csv: a row for each item. scores: a row for each metric and slice. "
            "markdown, latex: a table for a paper. method: a paragraph that it can quote. "
            "bibtex: what it should cite. evalai: a Social Genome submission. "
            "clips: a suite's cuts, prompts and answers, as the options below shape them.",
            show_default="by the name of --out",
        ),
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Put 95% intervals in the table.")] = False,
    published: Annotated[bool, typer.Option("--published", help="Add SocialOmni's leaderboard.")] = False,
    published_in: Annotated[
        Literal["v3", "v1"] | None, typer.Option(help="Add the rows of that version of its paper instead.")
    ] = None,
    standalone: Annotated[
        bool, typer.Option("--standalone", help="Make the LaTeX a whole document.")
    ] = False,
    **flags: Any,
) -> None:
    """Write results for other tools, or a suite as a sheet or as clips.

    A suite goes to a .csv or .xlsx sheet for corrections. Run the sheet, or export it to a folder.

    Example: socialcue export runs/a runs/b --format latex --intervals --out table.tex
    """
    from socialcue.report.export import export as export_runs
    from socialcue.store.folder import holds_runs
    from socialcue.suites import save_suite

    additions: dict[str, Any] = {
        "intervals": intervals,
        "published": published_in or published,
        "standalone": standalone,
    }
    is_of_runs = any(additions.values()) or len(sources) > 1 or holds_runs(Path(sources[0]))
    if format == "clips":
        if is_of_runs:
            raise typer.BadParameter(
                "clips are of one suite, with no option of a table.", param_hint="--format"
            )
        written = _export_clips(sources[0], out, flags)
    elif flags:
        raise typer.BadParameter("the options that shape a suite's clips need clips.", param_hint="--format")
    elif is_of_runs or format not in (None, "csv"):
        written = export_runs(sources, out, format, **additions)
    else:
        written = save_suite(sources[0], out)
    echo(f"Wrote {written}")


def _export_clips(suite: str, out: Path, flags: dict[str, Any]) -> Path:
    from socialcue.api import export_clips
    from socialcue.core.settings import Settings
    from socialcue.suites import load_suite

    loaded = load_suite(suite, **{name: flags[name] for name in GROUPS["Suite"] if name in flags})
    return export_clips(loaded, out, fill(Settings, flags, preset="paper" if "paper" in flags else None))
