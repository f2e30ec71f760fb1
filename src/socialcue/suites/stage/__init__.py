"""Render scripts into clips, and into items whose labels are read off the rendered timeline."""

import shutil
from collections import defaultdict
from pathlib import Path

from socialcue.core.console import progress
from socialcue.core.errors import InputError, listing, write_errors
from socialcue.core.items import Item
from socialcue.core.paths import replacing, typed_path
from socialcue.suites.output import check_replaceable, write_sealed
from socialcue.suites.stage.animation import FPS, frames, write_clip
from socialcue.suites.stage.conversations import ConversationScript, has_conversations, read_conversations
from socialcue.suites.stage.document import YamlDocument
from socialcue.suites.stage.items import OptionShuffler, VariantItem, as_twins, items_of
from socialcue.suites.stage.script import Scenes, read_scripts
from socialcue.suites.stage.speaking import spoken_suite
from socialcue.suites.stage.timeline import TimedScene, lay_out
from socialcue.suites.suite import Suite, linked

MEETING_SCRIPT = Path(__file__).parents[2] / "bundled" / "meeting.yaml"

Variants = dict[str | None, TimedScene]

_DRAWN = "Drawn scenes with synthetic speech diagnose a cause. They do not replace real footage."
_SYNTHETIC = (
    "These deliveries are synthetic: a drawn face, or a voice at another pitch and pace, at one level. "
    "They carry feeling poorly. For actors, run: socialcue fetch crema-d"
)
_MODEL_WRITTEN = "The scripts, replies and traces are model-written."


def stage(source: str | Path, out: str | Path, *, seed: int = 0, name: str | None = None) -> Suite:
    """Render a YAML script, a folder of scenes or "meeting" into `out/suite.json` and `out/clips/`.

    The seed sets the order of options, and the looks that a script leaves open. `name` takes the place of
    the assistant's name, in a script of conversations.
    """
    source = MEETING_SCRIPT if str(source) == "meeting" else Path(source)
    folder = typed_path(out).resolve()
    if source.is_file() and has_conversations(document := YamlDocument(source)):
        return _stage_conversations(read_conversations(document, name), folder)
    scripts = read_scripts(source)
    if name is not None:
        raise InputError(f"--name renames the assistant of a script of conversations, and {source} has none.")
    return _stage_scenes(scripts, source, folder, seed)


def _stage_conversations(script: ConversationScript, out: Path) -> Suite:
    check_replaceable(out)
    # The sound is made in the cache, so a mistake leaves `out` as it was.
    spoken = spoken_suite(script)
    copies = {item.media: str(out / "clips" / Path(item.media).name) for item in spoken.items}
    with write_errors(out):
        for cached, copy in copies.items():
            with replacing(Path(copy)) as scratch:
                shutil.copyfile(cached, scratch)
    suite = spoken.replace(items=tuple(item.with_paths(copies.__getitem__) for item in spoken.items))
    write_sealed(suite, out)
    return suite


def _stage_scenes(scripts: dict[Path, Scenes], source: Path, out: Path, seed: int) -> Suite:
    scenes = [scene for variants in scripts.values() for scene in variants.values()]
    if not any(
        line.who or line.when or line.why or line.feeling for scene in scenes for line in scene.lines.values()
    ):
        raise InputError(f"{source} asks nothing. Add 'who: yes', 'when', 'why' or 'feeling' to a line.")
    check_replaceable(out)
    # All that can still go wrong with a script does so here, before anything in `out` is touched.
    timelines: dict[str, Variants] = {}
    with progress("Speaking", len(scripts)) as advance:
        for path, variants in scripts.items():
            timelines[path.stem] = {variant: lay_out(scene, path) for variant, scene in variants.items()}
            advance()
    drafts = [
        item
        for name, timed in timelines.items()
        for timeline in timed.values()
        for _, item in items_of(timeline, id=name, media=name, tags={})
    ]
    if problems := linked(drafts)[1]:
        raise InputError(listing("Nothing was staged:", [each.message for each in problems]))
    shuffler, items = OptionShuffler(seed), []
    with progress("Drawing", len(timelines)) as advance:
        for name, timed in timelines.items():
            for group in _render(name, timed, out / "clips", seed):
                items += shuffler.shuffled(group)
            advance()
    note = f"{_DRAWN} {_MODEL_WRITTEN}" if any(scene.model_written for scene in scenes) else _DRAWN
    notes = {"all": note} | ({"emotion": _SYNTHETIC} if any(item.axis == "emotion" for item in items) else {})
    suite = Suite(name=out.name or "staged", notes=notes, items=linked(items)[0])
    write_sealed(suite, out)
    return suite


def _render(name: str, variants: Variants, folder: Path, seed: int) -> list[list[Item]]:
    """Write a clip for each variant, and return the items in groups of twins."""
    groups: dict[str, list[VariantItem]] = defaultdict(list)
    for number, (variant, timeline) in enumerate(variants.items(), 1):
        scene, clip = timeline.scene, folder / f"{name}-{number}.mp4"
        write_clip(clip, frames(timeline, f"{seed} {name}"), FPS, timeline.sound())
        tags = {"domain": scene.domain} if scene.domain else {}
        for timed, item in items_of(timeline, id=name, media=str(clip), recording=name, tags=tags):
            groups[f"{name}-{item.axis}{timed.number + 1}"].append(VariantItem(variant, scene, timed, item))
    return [as_twins(twin, group) for twin, group in groups.items()]
