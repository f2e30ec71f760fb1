"""`socialcue fetch`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from socialcue.core.console import log, stdout
from socialcue.core.errors import listing


def fetch(
    benchmark: Annotated[str, typer.Argument(metavar="BENCHMARK", help="socialomni or social-genome.")],
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help="Where to put it.", show_default="the cache, found by its name"),
    ] = None,
    level: Annotated[
        int | None, typer.Option(metavar="1|2", help="Only SocialOmni's who items (1), or when and how (2).")
    ] = None,
    first: Annotated[
        int | None, typer.Option(metavar="N", help="Only the first N clips, of each level.")
    ] = None,
) -> None:
    """Download a benchmark from its publishers. The same command again resumes.

    Example: socialcue fetch socialomni --level 2 --first 20
    """
    from socialcue.suites import fetch as download

    fetched = download(benchmark, out, level=level, first=first)
    if lost := [f"{name}: {reason}" for name, reason in fetched.unavailable.items()]:
        log.warning(listing(f"Clips that cannot be had, and will be in no score: {len(lost)}", lost, most=10))
    facts = {
        "Holds": ", ".join(f"{count:,} {name}" for name, count in fetched.counts.items()),
        "Folder": fetched.folder,
        "Terms": fetched.terms,
        "Next": f"socialcue run {quote(str(out or benchmark))} --model local --out runs/local",
    }
    for name, value in facts.items():
        stdout.print(f"{name:<7}{value}", soft_wrap=True)
