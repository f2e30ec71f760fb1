"""`socialcue report`."""

from pathlib import Path
from typing import Annotated

import typer

from socialcue.cli import options


def report(
    runs: Annotated[
        list[Path],
        typer.Argument(metavar="RUN...", help="Run folders, or a folder of them.", show_default=False),
    ],
    out: Annotated[Path, typer.Option(metavar="FILE", help="The HTML file to write.")] = Path("report.html"),
    private: Annotated[
        bool, typer.Option("--private", help="Leave out all media and dialogue, for confidential recordings.")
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

    from socialcue.core.console import stdout
    from socialcue.report import page

    path = page.write_report(runs, out, private=private, **options.given(clip_budget_mb=clip_budget))
    stdout.print(f"Wrote {path} ({decimal(path.stat().st_size)}).", soft_wrap=True)
