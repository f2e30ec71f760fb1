"""socialcue build"""

import shlex
from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.table import Column, Table

from socialcue.core.console import stdout

if TYPE_CHECKING:
    from socialcue.suites.building import Built

Align = Annotated[
    Literal["start", "end"] | None,
    typer.Option(help="Which ends agree, where a call has a file for each party and their lengths differ."),
]

_MOST_ROWS = 40
_COUNTS = {"who": "Who", "yes": "When: yes", "no": "When: no", "live": "Live only", "overlap": "Overlaps"}


def build(
    source: Annotated[
        Path,
        typer.Argument(
            metavar="RECORDING|FOLDER", help="A recording, or a folder of recordings and their transcripts."
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder that gets suite.json.")],
    transcript: Annotated[
        list[Path] | None,
        typer.Option(
            metavar="FILE",
            help="A transcript; repeat it for a file per speaker. By default, the one of the same name.",
        ),
    ] = None,
    cast: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of speaker and description, to name people by."),
    ] = None,
    shots: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table of start, end and speaker: who is on screen."),
    ] = None,
    target: Annotated[
        str | None,
        typer.Option(
            metavar="SPEAKER",
            help="The role that the model would play: a name, left, right, or channels such as 2,3.",
        ),
    ] = None,
    mistakes: Annotated[
        bool,
        typer.Option(
            "--mistakes",
            help="Keep only the moments at which the target went wrong: cut-offs, no response, "
            "waits of over 2 s, and stopping or not stopping at the wrong time.",
        ),
    ] = False,
    align: Align = None,
) -> None:
    """Make a suite from your own recordings.

    A call with one speaker on each channel needs no transcript: it is transcribed on this machine.

    Example: socialcue build calls --target agent --out suite
    """
    from socialcue.suites.building import build as build_suite

    built = build_suite(
        source,
        out,
        transcripts=transcript or (),
        cast=cast,
        shots=shots,
        target=target,
        mistakes=mistakes,
        align=align,
    )
    _print_made(built)
    _print_rest(built)
    if built.failed:
        raise typer.Exit(3)


def _print_made(built: "Built") -> None:
    shown = [name for name in _COUNTS if any(getattr(made, name) for made in built.made)]
    counts = (Column(_COUNTS[name], justify="right") for name in shown)
    names = [Column(heading, overflow="fold") for heading in ("Recording", "Transcript")]
    table = Table(names[0], *counts, names[1], box=None, pad_edge=False)
    rows = built.made
    if len(rows) > _MOST_ROWS:
        rows = tuple(made for made in rows if any(getattr(made, name) for name in shown))[:_MOST_ROWS]
    for made in rows:
        stem = Path(made.recording).name
        given = ", ".join(path.suffix if path.stem == stem else path.name for path in made.transcripts)
        files = "made here" if made.transcribed else given
        table.add_row(made.recording, *(str(getattr(made, name)) for name in shown), files or "none")
    if others := len(built.made) - len(rows):
        table.add_row(f"and {others} more" + ", with no item" * (len(rows) < _MOST_ROWS))
    stdout.print(table)


def _print_rest(built: "Built") -> None:
    mistakes = Counter(item.tags["mistake"] for item in built.suite.items if "mistake" in item.tags)
    sections = {
        "Mistakes in the recordings, by the tag `mistake`": [
            f"{count:>4}  {name}" for name, count in mistakes.most_common()
        ],
        "Skipped (the turn before a skipped reply can still be played live)": [
            f"{count:>4}  {reason}" for reason, count in built.skipped.items()
        ],
        "Not used": built.unused,
        "Model-labelled transcripts (correct them, then build again)": [
            str(made.transcripts[0]) for made in built.made if made.transcribed
        ],
        "Could not be read": built.failed,
    }
    lines = []
    for heading, entries in sections.items():
        if entries:
            lines += ["", f"{heading}:", *(f"  {entry}" for entry in entries)]
    who, yes, no, live, overlap = (sum(getattr(made, name) for made in built.made) for name in _COUNTS)
    if who or yes or no:
        lines += [
            "",
            f"Wrote {built.path}: {who} who, {yes + no} when ({yes} yes, {no} no) and {yes} how items.",
        ]
    else:
        lines += ["", f"Wrote {built.path}, which is for live agents only."]
    if live or overlap:
        lines.append(f"Turns for a live agent: {yes + live}. Overlaps, each with a control: {overlap}.")
    if built.failed:
        lines.append(f"It is incomplete: {len(built.failed)} of the recordings could not be read.")
    model = "local --out runs/local" if who or yes or no else "twilio:bot@ws://HOST/PATH --out runs/bot"
    lines.append(f"Next: socialcue run {shlex.quote(str(built.path.parent))} --model {model}")
    stdout.print("\n".join(lines), soft_wrap=True)
