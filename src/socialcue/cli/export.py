"""`socialcue export`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from socialcue.cli import options
from socialcue.core.console import echo


def export(
    sources: options.RunsOrSuite,
    out: Annotated[
        Path, typer.Option(metavar="FILE", help="The file to write. .xlsx makes a table an Excel file.")
    ],
    format: Annotated[
        Literal["csv", "scores", "markdown", "latex", "method", "bibtex", "evalai"] | None,
        typer.Option(
            help="csv: a row for each item. scores: a row for each metric and slice. "
            "markdown, latex: a table for a paper. method: a paragraph that it can quote. "
            "bibtex: what it should cite. evalai: a Social Genome submission.",
            show_default="by the name of --out",
        ),
    ] = None,
    intervals: Annotated[bool, typer.Option("--intervals", help="Put 95% intervals in the table.")] = False,
    published: Annotated[bool, typer.Option("--published", help="Add SocialOmni's published rows.")] = False,
    standalone: Annotated[
        bool, typer.Option("--standalone", help="Make the LaTeX a whole document.")
    ] = False,
) -> None:
    """Write results for other tools, or a suite as a sheet.

    A suite goes to a .csv or .xlsx sheet for corrections. Run the sheet, or export it to a folder.

    Example: socialcue export runs/a runs/b --format latex --intervals --out table.tex
    """
    from socialcue.report.export import export as export_runs
    from socialcue.store.folder import holds_runs
    from socialcue.suites import save_suite

    additions = {"intervals": intervals, "published": published, "standalone": standalone}
    if (
        any(additions.values())
        or len(sources) > 1
        or holds_runs(Path(sources[0]))
        or format not in (None, "csv")
    ):
        written = export_runs(sources, out, format, **additions)
    else:
        written = save_suite(sources[0], out)
    echo(f"Wrote {written}")
