from collections import Counter
from pathlib import Path
from typing import Annotated

import typer


def stage(
    source: Annotated[
        Path, typer.Argument(metavar="SCRIPT|FOLDER", help="A YAML script, or a folder of them.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="The folder for suite.json and the clips.")],
    seed: Annotated[int, typer.Option(help="Sets the order of options, and looks left open.")] = 0,
) -> None:
    """Render scripted scenes into a suite with exact labels.

    Drawn characters speak a script's lines. Its twins differ in one factor, such as the shot or a face,
    and so show what makes a model fail. Needs the stage extra.

    Example: socialcue stage scenes --out staged
    """
    from shlex import quote

    from socialcue.core.console import stdout
    from socialcue.suites.stage import stage as render

    items = render(source, out, seed=seed).items
    axes: Counter[str] = Counter(item.axis for item in items)
    axes["how"] = sum(item.axis == "when" and item.has_reply for item in items)
    facts = {
        "Scenes": len({item.recording for item in items}),
        "Clips": len({item.media for item in items}),
        "Items": f"{len(items)} ({', '.join(f'{axis} {axes[axis]}' for axis in ('who', 'when', 'how', 'why'))})",
        "Suite": out / "suite.json",
        "Next": f"socialcue run {quote(str(out))} --model local --out runs/local",
    }
    for name, value in facts.items():
        stdout.print(f"{name:<7}{value}", soft_wrap=True)
