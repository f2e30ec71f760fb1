"""`socialcue import`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from socialcue.cli import options


@options.takes("Suite")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="CSV, Excel or JSON Lines tables, or files that SocialOmni's authors released.",
        ),
    ],
    suite: Annotated[str, typer.Option("--suite", metavar="SUITE", help="The suite that was answered.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="RUN",
            help="The run folder, or one for several. A model's import is replaced, and a person's added to.",
        ),
    ],
    name: Annotated[
        str | None,
        typer.Option(
            help="What to call the model. Of several, the one to take.", show_default="the file's name"
        ),
    ] = None,
    as_json: options.AsJson = False,
    **of_suite: Any,
) -> None:
    """Make a run from answers produced elsewhere. Needs no media, and calls nothing.

    The table has a row for each item: its id, the raw reply under who, when, how or why, and any scores
    already given under judge:NAME. With a column for the model, it can hold several.

    Example: socialcue import answers.csv --suite suite --out runs/theirs
    """
    from socialcue.cli.showing import show_runs
    from socialcue.runs.importing import import_models
    from socialcue.suites import load_suite

    loaded = load_suite(suite, **of_suite)
    show_runs(import_models(files, loaded, out, name=name), out, as_json)
