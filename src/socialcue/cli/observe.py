"""`socialcue observe`."""

from pathlib import Path
from typing import Annotated, Any

import typer

from socialcue.cli import options
from socialcue.cli.build import Align


@options.takes("turn_rules", "ray", "ray_workers")
def observe(
    calls: Annotated[
        Path, typer.Argument(metavar="RECORDING|FOLDER", help="A recorded call, or a folder of them.")
    ],
    target: Annotated[
        str,
        typer.Option(
            metavar="left|right|SPEAKER",
            help="The agent's channel, or several such as 2,3, or its name in transcripts or file names.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder.")],
    transcript: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A transcript. By default, the one of the same name."),
    ] = None,
    metadata: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with a column named file. Its other columns become tags."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="What to call the agent.", show_default="the run folder's name"),
    ] = None,
    align: Align = None,
    trust_target: Annotated[
        bool,
        typer.Option("--trust-target", help="Score the target even if the other side looks like the agent."),
    ] = False,
    concurrency: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most files to hear at once.", show_default="one a core, up to 8"),
    ] = None,
    as_json: options.AsJson = False,
    **flags: Any,
) -> None:
    """Score the agent in recorded calls: cut-offs, gaps and stops.

    A call with one party on each channel needs no transcript, no key and no download. The same command again
    hears only new and changed files.

    Example: socialcue observe calls --target right --out runs/this-week
    """
    from socialcue.cli.showing import show_runs
    from socialcue.core.settings import Execution, Settings
    from socialcue.runs.observing import observe as observe_calls

    execution = options.fill(Execution, flags, concurrency=concurrency)
    run = observe_calls(
        calls,
        out,
        target=target,
        transcripts=transcript or (),
        metadata=metadata,
        name=name,
        align=align,
        trust_target=trust_target,
        settings=options.fill(Settings, flags),
        execution=execution,
    )
    show_runs([run], out, as_json)
