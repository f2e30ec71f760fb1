"""What the commands that make a run print when it ends."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

import typer
from rich.table import Column, Table

from socialcue.cli.command import RESUME
from socialcue.core.console import echo, log, stderr, stdout
from socialcue.core.errors import listing
from socialcue.core.settings import IMPORTED
from socialcue.report import tables
from socialcue.report.compare import comparison_of
from socialcue.report.output import write_result
from socialcue.report.runs import open_runs
from socialcue.report.standings import Standings
from socialcue.report.tables import profile
from socialcue.report.tuning import CUT_OFF, tunings
from socialcue.runs.dry_run import Destination
from socialcue.runs.opening import Run
from socialcue.runs.raters import is_person

_MOST_COMPARED = 12
"""More imported runs than this are a leaderboard, of whose pairs a user wants only a few."""


def show_runs(runs: Sequence[Run], out: Path, as_json: bool = False) -> None:
    """Print the runs' scores, and end the command with status 3 if one is incomplete."""
    if len(runs) > 1:
        _show_several(runs, out, as_json)
    elif as_json:
        echo(runs[0].results.model_dump_json(indent=2))
    else:
        _show_one(runs[0])
    exit_if_incomplete(runs)


def exit_if_incomplete(runs: Sequence[Run]) -> None:
    if unreadable := [message for run in runs for message in run.results.unreadable]:
        stderr.print(listing("These recordings could not be read:", unreadable), style="yellow")
        raise typer.Exit(3)
    incomplete = [run for run in runs if not run.results.complete]
    for run in incomplete:
        counts = run.results.counts
        stderr.print(
            f"{run.folder} is incomplete: {counts.failed} failed, {counts.pending} pending.", style="yellow"
        )
    if incomplete:
        is_imported = incomplete[0].results.model.startswith(IMPORTED)
        stderr.print("Add the missing rows or scores, and import again." if is_imported else RESUME)
        raise typer.Exit(3)


def _show_one(run: Run) -> None:
    stdout.print(profile(run.results))
    stdout.print(f"Signature: {run.results.signature}", style="dim", soft_wrap=True)
    hint = (
        "See it beside the models: socialcue report RUN..."
        if is_person(run)
        else "See the failures: socialcue report"
    )
    stdout.print(f"{hint} {shlex.quote(str(run.folder))} --out report.html", soft_wrap=True)


def _show_several(runs: Sequence[Run], out: Path, as_json: bool) -> None:
    from socialcue.report.page import CLIP_BUDGET_MB, render_page

    standings = Standings(open_runs(runs))
    if len(runs) > _MOST_COMPARED and not as_json and runs[0].results.model.startswith(IMPORTED):
        stdout.print(tables.scoreboard(standings))
        stdout.print(f"Each model has a run in {out}. Give any of them to compare or report.", soft_wrap=True)
        return
    comparison, page = comparison_of(standings), out / "report.html"
    write_result(page, render_page(standings, CLIP_BUDGET_MB))
    for warning in comparison.warnings:
        log.warning(warning)
    if as_json:
        results = [run.results.model_dump(mode="json") for run in runs]
        echo(json.dumps({"runs": results, **comparison.model_dump(), "report": str(page)}, indent=2))
        return
    curves = [
        tables.curve(each, comparison.conclusion) for each in tunings(standings.models) if each.has_choice
    ]
    if not curves or any(metric.axis != CUT_OFF.axis for metric in standings.headlines):
        stdout.print(tables.scoreboard(standings))
    stdout.print(*curves or [tables.differences(standings, comparison)])
    stdout.print(f"The failure map is in {page}\n", soft_wrap=True)
    stdout.print(*tables.verdict(comparison.conclusion, with_leads=not curves), sep="\n")


def show_destinations(destinations: Sequence[Destination]) -> None:
    stdout.print("Dry run: nothing was sent. These figures are the most to expect.")
    for each in destinations:
        probe = f", after {each.probe_calls} for the probe" if each.probe_calls else ""
        facts = Table.grid(Column(style="dim"), Column(overflow="fold"), padding=(0, 2))
        facts.add_row("  host", each.host or "none: it runs on this machine")
        facts.add_row("  receives", each.receives)
        facts.add_row("  requests or calls", f"{each.calls:,}{probe}")
        if each.host:
            facts.add_row("  data", f"about {each.megabytes:,.2f} MB")
        if each.host and each.input_tokens:
            tokens = f"{each.input_tokens:,} in and {each.output_tokens:,} out"
            price = None if each.cost_usd is None else f"about ${each.cost_usd:,.4f}"
            facts.add_row("  tokens", f"about {tokens}, thinking aside")
            facts.add_row("  price", price or "unknown; --price gives your own rates")
        stdout.print(f"\n{each.model} ({each.role})", style="bold", soft_wrap=True)
        stdout.print(facts)
