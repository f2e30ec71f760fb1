"""Render scripted scenes into clips, and into items whose labels are read off the rendered timeline."""

from collections import defaultdict
from pathlib import Path

from socialcue.core.console import progress
from socialcue.core.errors import InputError
from socialcue.core.items import Item, Suite
from socialcue.suites.native import write_suite
from socialcue.suites.stage.film import write_film
from socialcue.suites.stage.questions import ask
from socialcue.suites.stage.reading import Script, read_scripts
from socialcue.suites.stage.timeline import lay_out
from socialcue.suites.stage.twins import Dealer, Member, tagged

__all__ = ["stage"]

_DRAWN = "Drawn scenes with synthetic speech diagnose a cause. They do not replace real footage."
_MODEL_WRITTEN = "The scripts, replies and traces are model-written."


def stage(source: str | Path, out: str | Path, *, seed: int = 0) -> Suite:
    """Render a YAML script, or a folder of them, into `out/suite.json` and `out/clips/`.

    The seed sets the order of options, and the looks that a script leaves open.
    """
    scripts, out = read_scripts(Path(source)), Path(out).resolve()
    scenes = [scene for script in scripts for scene in script.scenes.values()]
    if not any(line.who or line.when or line.why for scene in scenes for line in scene.lines.values()):
        raise InputError(f"{source} asks nothing. Add 'who: yes', 'when' or 'why' to a line.")
    dealer, items = Dealer(seed), []
    with progress("Staging", len(scripts)) as advance:
        for script in scripts:
            for group in _render(script, out / "clips", seed):
                items += dealer.shuffled(group)
            advance()
    note = f"{_DRAWN} {_MODEL_WRITTEN}" if any(scene.model_written for scene in scenes) else _DRAWN
    origin = {"made_by": "stage", "seed": str(seed)}
    suite = Suite(name=out.name or "staged", notes={"all": note}, origin=origin, items=tuple(items))
    write_suite(suite, out)
    return suite


def _render(script: Script, folder: Path, seed: int) -> list[list[Item]]:
    """Write a clip for each variant, and return the items in groups of twins."""
    name = script.path.stem
    groups: dict[str, list[Member]] = defaultdict(list)
    for number, (variant, scene) in enumerate(script.scenes.items(), 1):
        timeline, clip = lay_out(scene, script.path), folder / f"{name}-{number}.mp4"
        write_film(timeline, clip, f"{seed} {name}")
        tags = {"domain": scene.domain} if scene.domain else {}
        for cue, item in ask(timeline, id=name, media=str(clip), recording=name, tags=tags):
            groups[f"{name}-{item.axis}{cue.number + 1}"].append(Member(variant, scene, cue, item))
    return [tagged(twin, group) for twin, group in groups.items()]
