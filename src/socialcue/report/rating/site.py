"""The folder that is handed to people: one page, and the clips that it plays."""

import asyncio
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from socialcue.core.blocking import run_blocking
from socialcue.core.console import log, progress
from socialcue.core.errors import InputError
from socialcue.core.paths import replacing, write_text
from socialcue.core.record import fingerprint
from socialcue.media.clip import ClipRef
from socialcue.media.cutter import Cutter, cores
from socialcue.report.page import environment
from socialcue.report.rating.outdated import earlier_page

_PAGE_FILE, _CLIPS_FOLDER = "index.html", "rating-clips"
_SIGNATURE = '<meta name="generator" content="socialcue rate">'
_CLIP_NAME = re.compile(r"[0-9a-f]{16}\.(mp4|m4a)")
_UNREADABLE = "No clip: the recording could not be cut."

Playable = ClipRef | str
"""A clip, or a note that says why there is none."""


@dataclass(frozen=True)
class Task:
    """One screen of a rating page."""

    key: str
    """The browser keeps a person's work under it, so the work outlives the page."""
    shown: Mapping[str, Any]
    """What the script gets. All of it can be read in the page's source."""
    clip: Playable
    sequel: Playable | None = None
    """What follows the cut, or the sound that the item plays after its clip."""


@dataclass(frozen=True)
class Page:
    template: str
    tasks: Sequence[Task]
    values: Mapping[str, Any] = field(default_factory=dict)
    """For the template."""


def write_site(page: Page, folder: Path) -> Path:
    path = folder / _PAGE_FILE
    replaced = _replaced_page(path)
    refs = (clip for task in page.tasks for clip in (task.clip, task.sequel) if isinstance(clip, ClipRef))
    written = run_blocking(_write_clips({_name(ref): ref for ref in refs}, folder / _CLIPS_FOLDER))

    def placed(clip: Playable) -> dict[str, Any]:
        if isinstance(clip, ClipRef) and _name(clip) in written:
            return {"src": f"{_CLIPS_FOLDER}/{_name(clip)}", "picture": clip.rendering.picture}
        return {"note": clip if isinstance(clip, str) else _UNREADABLE}

    tasks = [
        {
            **task.shown,
            "key": task.key,
            "clip": placed(task.clip),
            "sequel": task.sequel and placed(task.sequel),
        }
        for task in page.tasks
    ]
    if silent := list(dict.fromkeys(task["id"] for task in tasks if "note" in task["clip"])):
        log.warning("The page has a note in place of the clip for %d of its items.", len(silent))
    data = {
        "key": fingerprint([task.key for task in page.tasks])[:16],
        "tasks": tasks,
        "earlier": earlier_page(page.template, tasks, page.values.get("levels", ()), replaced),
    }
    template = environment("rating", "page").get_template(page.template)
    write_text(path, template.render(tasks=tasks, data=data, signature=_SIGNATURE, **page.values))
    _remove_stale((folder / _CLIPS_FOLDER).glob("*"), written)
    return path


def _replaced_page(path: Path) -> str:
    """Read the rating page that is about to be replaced, if there is one. Refuse any other file."""
    if blocker := next((folder for folder in path.parents if folder.is_file()), None):
        raise InputError(f"{blocker} is a file. Give a folder with --out.")
    text = path.read_text("utf-8", "replace") if path.exists() else ""
    if path.exists() and _SIGNATURE not in text:
        raise InputError(f"{path} is not a rating page, so it is left as it is. Choose another --out.")
    return text


def _name(ref: ClipRef) -> str:
    """Name a clip's file by a hash, since a recording's own name may hold a label."""
    return f"{fingerprint(ref.identity())[:16]}.{'mp4' if ref.rendering.picture else 'm4a'}"


async def _write_clips(refs: Mapping[str, ClipRef], folder: Path) -> set[str]:
    """Cut the clips into a folder, and return the names of those that could be cut."""
    cutter, room = Cutter(items_at_once=cores()), asyncio.Semaphore(cores())

    async def write(name: str) -> None:
        async with room:
            try:
                clip = await cutter.cut(refs[name])
            except InputError as error:
                log.warning("%s", error)
            else:
                with replacing(folder / name) as scratch:
                    scratch.write_bytes(clip.mp4())
            advance()

    # An earlier release may have cut those that are there. The cutter's own cache knows which it can reuse.
    with closing(cutter), progress("Cutting clips", len(refs)) as advance:
        await asyncio.gather(*map(write, refs))
    return {name for name in refs if (folder / name).is_file()}


def _remove_stale(files: Iterable[Path], kept: set[str]) -> None:
    """Delete an earlier page's clips, which may show what follows a cut or what is no longer shared."""
    for file in files:
        if _CLIP_NAME.fullmatch(file.name) and file.name not in kept:
            file.unlink()
