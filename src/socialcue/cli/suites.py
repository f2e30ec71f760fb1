"""The commands that make or check a suite: build, stage, fetch and check."""

import shlex
from collections import Counter, defaultdict
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

import typer

from socialcue.cli.flags import Align, AsJson, SuiteArgument, takes
from socialcue.core.console import echo, log, stdout
from socialcue.core.errors import listing

if TYPE_CHECKING:
    from socialcue.suites.building import Built

_MOST_ROWS, _FEW_ITEMS = 40, 10
_COUNTS = {
    "who": "Who",
    "twins": "Twin pairs",
    "yes": "When: yes",
    "no": "When: no",
    "live": "Live only",
    "overlap": "Overlaps",
}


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
        typer.Option(metavar="FILE", help="A table of speaker, and description or place, to name people by."),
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
    conversations: Annotated[
        bool,
        typer.Option("--conversations", help="Keep each call's turns together, to be played in one call."),
    ] = False,
    mistakes: Annotated[
        bool,
        typer.Option(
            "--mistakes",
            help="Keep only the moments at which the target went wrong: cut-offs, no response, "
            "waits of over 2 s, dead air, and stopping or not stopping at the wrong time.",
        ),
    ] = False,
    align: Align = None,
    twins: Annotated[
        int, typer.Option(metavar="N", min=0, help="The most pairs of camera twins to render of each video.")
    ] = 30,
) -> None:
    """Make a suite from your own recordings.

    A recording needs no transcript: its voices are told apart and transcribed on this machine.
    With the extra video, people in a steady picture are named by their place, and get camera twins.
    A folder of RAVDESS or CREMA-D files, or a sheet of deliveries, gives emotion items at one level.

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
        conversations=conversations,
        mistakes=mistakes,
        align=align,
        twins=twins,
    )
    if built.made:
        _print_made(built)
        _print_rest(built)
    else:
        _print_deliveries(built)
    if built.failed:
        raise typer.Exit(3)


def _print_deliveries(built: "Built") -> None:
    items = built.suite.items
    lines = [f"Skipped {count:,}: {reason}." for reason, count in built.skipped.items()]
    for heading, entries in (("Not used:", built.unused), ("Could not be read:", built.failed)):
        lines += [listing(heading, entries)] if entries else []
    lines += [
        f"Wrote {built.path}: emotion items {len(items):,}, twins {len({item.twin for item in items}):,}, "
        f"speakers {len({item.unit for item in items}):,}. Their levels are matched.",
        f"Next: socialcue run {quote(str(built.path.parent))} --model MODEL --judge MODEL --out runs/emotion",
    ]
    stdout.print("\n".join(lines), soft_wrap=True)


def _print_made(built: "Built") -> None:
    from rich.table import Column, Table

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
        "Voices and faces": [f"{made.recording}: {note}" for made in built.made for note in made.notes],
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
    who, twins, yes, no, live, overlap = (sum(getattr(made, name) for made in built.made) for name in _COUNTS)
    who += 2 * twins
    if who or yes or no:
        lines += [
            "",
            f"Wrote {built.path}: {who} who, {yes + no} when ({yes} yes, {no} no) and {yes} how items.",
        ]
    else:
        lines += ["", f"Wrote {built.path}, which is for live agents only."]
    if twins:
        lines.append(f"Of the who items, {2 * twins} are camera twins, whose clips are beside it in twins/.")
    if live or overlap:
        lines.append(f"Turns for a live agent: {yes + live}. Overlaps, each with a control: {overlap}.")
    if mistakes["dead_air"]:
        lines.append(
            "A call hears dead air only if its item has reply_has. Add that in a sheet of the suite."
        )
    if len(built.suite.items) < _FEW_ITEMS and not mistakes:
        lines.append("So few items give wide intervals. Add recordings, or give a transcript or a cast.")
    if built.failed:
        lines.append(f"It is incomplete: {len(built.failed)} of the recordings could not be read.")
    is_asked = (who or yes or no) and not any(item.goes_with for item in built.suite.items)
    model = "local --out runs/local" if is_asked else "twilio:bot@ws://HOST/PATH --out runs/bot"
    lines.append(f"Next: socialcue run {shlex.quote(str(built.path.parent))} --model {model}")
    stdout.print("\n".join(lines), soft_wrap=True)


def stage(
    source: Annotated[
        Path, typer.Argument(metavar="SCRIPT|FOLDER", help="A YAML script, a folder of scenes, or meeting.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for suite.json and the clips.")],
    seed: Annotated[int, typer.Option(help="Sets the order of options, and looks left open.")] = 0,
    name: Annotated[
        str | None,
        typer.Option("--name", metavar="NAME", help="Your assistant's name, in place of the script's own."),
    ] = None,
) -> None:
    """Render scripted scenes or conversations into a suite with exact labels.

    Drawn characters speak a scene's lines. Its twins differ in one factor, such as the shot or a face,
    and so show what makes a model fail. Conversations are sound alone. Needs the stage extra.

    Example: socialcue stage meeting --name Jarvis --out meetings
    """
    from socialcue.axes import axes_for
    from socialcue.suites.stage import stage as render

    items = render(source, out, seed=seed, name=name).items
    if conversations := {item.goes_with for item in items} - {None}:
        stdout.print(
            f"Wrote {out / 'suite.json'}. Conversations: {len(conversations)}. Turns: {len(items)}.\n"
            f"Next: socialcue run {quote(str(out))} --model twilio:bot@ws://HOST/PATH --out runs/bot",
            soft_wrap=True,
        )
        return
    axes = Counter(axis.name for item in items for axis in axes_for(item))
    stdout.print(
        f"Wrote {out / 'suite.json'}: {axes['who']} who, {axes['when']} when, {axes['how']} how, "
        f"{axes['why']} why and {axes['emotion']} emotion items. Their clips are in {out / 'clips'}.\n"
        f"Next: socialcue run {quote(str(out))} --model local --out runs/local",
        soft_wrap=True,
    )


def fetch(
    benchmark: Annotated[
        str,
        typer.Argument(metavar="BENCHMARK", help="socialomni, socialomni-results, social-genome or crema-d."),
    ],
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
        "Next": f"socialcue {fetched.next_command.format(quote(str(out or benchmark)))}",
    }
    for name, value in facts.items():
        stdout.print(f"{name:<7}{value}", soft_wrap=True)


_SHOWN_OF_A_KIND = 8


@takes("Suite")
def check(suite: SuiteArgument, as_json: AsJson = False, **of_suite: Any) -> None:
    """Validate a suite, and audit it for what would flatter a model.

    Invalid items, unusable media and a leaked reference are errors, and exit with 1. Duplicate options,
    uneven labels and shortcuts to the label are warnings.

    Example: socialcue check suite
    """
    from socialcue.suites.check import check as audited

    audit = audited(suite, **of_suite)
    if as_json:
        echo(audit.model_dump_json(indent=2))
        raise typer.Exit(0 if audit.passed else 1)
    axes = "".join(f", {axis} {count:,}" for axis, count in audit.axes.items())
    stdout.print(f"{audit.suite}: items {audit.items:,}, labelled {audit.labelled:,}{axes}", soft_wrap=True)
    for note in audit.notes:
        stdout.print(note, style="dim", soft_wrap=True)
    kinds = defaultdict(list)
    for finding in audit.findings:
        place = "" if finding.item is None else f"item {finding.item}: "
        kinds[finding.level, finding.kind].append(place + finding.message)
    for (level, kind), lines in kinds.items():
        stdout.print(f"\n{level}: {kind} ({len(lines):,})", style="red" if level == "error" else "yellow")
        for line in lines[:_SHOWN_OF_A_KIND]:
            stdout.print(f"  {line}", soft_wrap=True)
        if len(lines) > _SHOWN_OF_A_KIND:
            stdout.print(f"  ... and {len(lines) - _SHOWN_OF_A_KIND:,} more, which --json lists")
    errors = sum(finding.level == "error" for finding in audit.findings)
    stdout.print(f"\nErrors: {errors:,}. Warnings: {len(audit.findings) - errors:,}.", style="bold")
    raise typer.Exit(0 if audit.passed else 1)
