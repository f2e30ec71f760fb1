"""Write the requests of a run as a folder of clips and prompts, in the layout of a Hugging Face data set."""

import asyncio
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from socialcue.axes import AXES
from socialcue.core.blocking import run_blocking
from socialcue.core.console import log, progress
from socialcue.core.errors import InputError, write_errors
from socialcue.core.items import Item
from socialcue.core.record import fingerprint
from socialcue.core.settings import Execution, Settings
from socialcue.media.clip import ClipRef
from socialcue.media.cutter import Cutter, cores
from socialcue.runs.evaluating import RunContext
from socialcue.runs.jobs import Job, RequestJob
from socialcue.runs.planning.candidates import Candidate, plan_runs
from socialcue.runs.planning.plan import Plan
from socialcue.store.sqlite import Store
from socialcue.suites.suite import ParsedSuite

METADATA_FILE = "metadata.jsonl"
_COLUMNS = ("file_name", "id", "axis", "prompt", "answer", "recording")
_RESERVED = {*_COLUMNS, *AXES, "reply", "model", "video", "audio"}
"""`import` and Hugging Face's loaders give these columns a meaning, so no tag may take their names."""


def write_clips(parsed: ParsedSuite, out: Path, settings: Settings) -> Path:
    """Write a row for each question at an item's labelled moment, with the clip that a model would get."""
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise InputError(
            f"{out} is not an empty folder, and is left as it is. Choose another --out, or delete it."
        )
    if settings.input == "none" or settings.with_transcript == "heard":
        raise InputError("A folder of clips needs sound or picture, and holds no recognised transcript.")
    if played := [name for name in settings.axes or () if name in AXES and not AXES[name].asking]:
        raise InputError(
            f"The {played[0]} items are played in a call, so no clip and prompt can stand for one."
        )
    # A sweep's questions depend on the replies, so only a run can put them.
    axes = settings.axes or tuple(name for name, axis in AXES.items() if axis.asking)
    settings = settings.replace(axes=axes, timing="point", judges=())
    [plan] = plan_runs(parsed, [Candidate("baseline:random")], out, settings, Execution())
    for note in plan.manifest.notes:
        log.warning(note)

    clips: dict[str, tuple[str, ClipRef]] = {}
    items, rows = {item.id: item for item in plan.items}, []
    shared = os.path.commonpath([Path(item.media).parent for item in plan.items])
    tags = list(dict.fromkeys(tag for item in plan.items for tag in item.tags))
    for job in _requests(plan):
        assert job.clip
        # A number names the file, since an item's id or its recording's name can give the answer away.
        name = f"clips/{len(clips) + 1:05}.{'mp4' if job.clip.rendering.picture else 'wav'}"
        name, _ = clips.setdefault(fingerprint(job.clip.identity()), (name, job.clip))
        rows.append(_row(name, job, items[job.item], shared, tags))
    if (exported := len({row["id"] for row in rows})) < len(parsed.suite.items):
        log.info(f"The folder holds {exported:,} of the suite's {len(parsed.suite.items):,} items.")

    with write_errors(out):
        out.absolute().parent.mkdir(parents=True, exist_ok=True)
        # Nothing reaches the folder until every clip is cut, so an export that stops can be run again.
        with TemporaryDirectory(prefix=".clips-", dir=out.absolute().parent) as scratch:
            folder = Path(scratch)
            (folder / "clips").mkdir()
            run_blocking(_cut_into(folder, dict(clips.values())))
            lines = (json.dumps(row) + "\n" for row in rows)
            (folder / METADATA_FILE).write_text("".join(lines), encoding="utf-8")
            out.mkdir(exist_ok=True)
            for name in ("clips", METADATA_FILE):
                (folder / name).rename(out / name)
    return out / METADATA_FILE


def _requests(plan: Plan) -> list[RequestJob]:
    """Take the items through their axes with no reply, and collect what each would have asked."""
    jobs: list[RequestJob] = []

    async def collect(job: Job) -> None:
        if isinstance(job, RequestJob) and job.clip:
            jobs.append(job)

    with Store.scratch() as store:
        RunContext(plan.manifest, store, plan.sources, collect, is_dry=True).outcomes(plan.items)
    return jobs


def _row(file_name: str, job: RequestJob, item: Item, shared: str, tags: Sequence[str]) -> dict[str, str]:
    """Give every row the same columns, all of them text, as a loader that infers their types needs."""
    # An axis can borrow another's task, and then no one reply is the right one.
    axis = AXES[job.task]
    answer = axis.asking.right_reply(item) if axis.asking and axis.applies(item) else None
    recording = item.unit.removeprefix(shared + os.sep)
    cells = (file_name, item.id, job.task, job.prompt, answer or "", recording)
    is_taken = {tag: tag in _RESERVED or tag.endswith(("file_name", "file_names")) for tag in tags}
    return dict(zip(_COLUMNS, cells, strict=True)) | {
        f"{tag}_tag" if is_taken[tag] else tag: item.tags.get(tag, "") for tag in tags
    }


async def _cut_into(folder: Path, clips: Mapping[str, ClipRef]) -> None:
    cutter, waiting = Cutter(cores()), iter(clips.items())

    async def cut_the_rest() -> None:
        for name, ref in waiting:
            clip = await cutter.cut(ref)
            (folder / name).write_bytes(clip.mp4() if clip.has_picture else clip.wav())
            advance()

    try:
        with progress("Cutting", len(clips)) as advance:
            await asyncio.gather(*(cut_the_rest() for _ in range(cores())))
    finally:
        cutter.close()
