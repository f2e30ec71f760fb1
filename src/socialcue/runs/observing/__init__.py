"""Score the agent in calls that were recorded elsewhere. No model is asked."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from socialcue.axes import AXES
from socialcue.calls.moments import moments
from socialcue.core.blocking import run_blocking
from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.core.items import Item
from socialcue.core.paths import typed_path
from socialcue.core.record import fingerprint
from socialcue.core.settings import Execution, Settings
from socialcue.core.timeline import TurnRules
from socialcue.recordings.files import RecordingFiles, find_recordings
from socialcue.recordings.joining import Align
from socialcue.recordings.recording import JOINED
from socialcue.runs.evaluating import RunContext
from socialcue.runs.observing.survey import Options, Survey, hear_all
from socialcue.runs.observing.tags import tags_of
from socialcue.runs.opening import Run
from socialcue.runs.scoring import remove_scores, write_scores
from socialcue.runs.selection import parts_of
from socialcue.runs.upgrade import reading, writing
from socialcue.store.folder import check_owner
from socialcue.store.manifest import Manifest
from socialcue.store.sqlite import Store

_MODEL = "recorded calls"


def observe(
    calls: str | Path,
    out: str | Path,
    *,
    target: str,
    transcripts: Sequence[str | Path] | str | Path = (),
    metadata: str | Path | None = None,
    name: str | None = None,
    align: Align | None = None,
    trust_target: bool = False,
    settings: Settings | None = None,
    execution: Execution | None = None,
) -> Run:
    """Score the agent in a recording, or in a folder of them. A second run hears only what changed.

    `target` is the agent's channel (`left`, `right`, or several, as in `2,3`), or its name in the transcripts
    or file names. `trust_target` scores it even if the other side looks like the agent. `align` says whether
    files of each party that differ in length `start` or `end` together. `metadata` is a table with a row for
    each file, whose other columns become tags. Files that cannot be read are listed in `results.unreadable`.
    """
    source, folder = typed_path(calls).absolute(), typed_path(out)
    table = typed_path(metadata) if metadata else None
    named = [transcripts] if isinstance(transcripts, str | Path) else transcripts
    given = [typed_path(path).absolute() for path in named]
    ignored = {path.resolve() for path in (table, *(folder / JOINED).rglob("*")) if path}
    files, unused = find_recordings(source, given, ignored, target, wants_picture=False)
    if unused:
        log.warning(listing("These files are not used:", unused, 5))
    tags = tags_of([each.file_name for each in files], table)
    manifest = _manifest(source, folder, settings or Settings()).named(name)
    with reading(folder) as store:
        check_owner(store, folder, _MODEL)
    with writing(folder) as store:
        heard = hear_all(files, Options(target, align, folder), store, execution or Execution(), trust_target)
        _warn_of_dropped(files, store, folder)
        remove_scores(folder)
        store.set_contents(manifest, _items(heard.calls, tags, store, manifest.settings.turn_rules), {})
        manifest = _described(manifest, heard, store.item_count())
        store.set_manifest(manifest)
        results, _ = run_blocking(write_scores(store.items(), RunContext(manifest, store, {}), folder))
    return Run(folder, results)


def _manifest(source: Path, out: Path, given: Settings) -> Manifest:
    used = {"turn_rules", "windows_s", "tolerance_s"}
    if unused := sorted(given.model_fields_set - used):
        raise InputError(f"{unused[0]} has no bearing on recorded calls. Set only {', '.join(sorted(used))}.")
    settings = given.replace(timing="live", input="audio", judges=())
    axes = [axis for axis in AXES.values() if axis.calling and axis.calling.observing]
    return Manifest(
        model=_MODEL,
        name=out.resolve().name,
        observed=True,
        suite=source.resolve().name if source.is_dir() else source.stem,
        suite_digest="",
        suite_size=0,
        item_count=0,
        settings=settings,
        axes=tuple(axis.name for axis in axes),
        parts=tuple(part for axis in axes for part in parts_of(axis, settings, can_answer=False)),
        templates={},
    )


def _warn_of_dropped(calls: Sequence[RecordingFiles], store: Store, out: Path) -> None:
    scored = {item.recording for item in store.items() if item.recording}
    if dropped := sorted(scored - {files.file_name for files in calls}):
        log.warning(
            listing(f"{out} no longer scores these calls, which were not found this time:", dropped, 5)
        )


def _items(
    calls: Mapping[str, str], tags: Mapping[str, Mapping[str, str]], store: Store, rules: TurnRules
) -> Iterator[Item]:
    observing = [each for axis in AXES.values() if axis.calling and (each := axis.calling.observing)]
    for name, media in sorted(calls.items()):
        call = store.recorded_call(media).replace(name=name)
        found = moments(call.timeline, rules, call.words)
        for each in observing:
            for item in each.items(call, found, rules):
                yield item.replace(tags={**item.tags, **tags[name]})


def _described(manifest: Manifest, heard: Survey, item_count: int) -> Manifest:
    return manifest.replace(
        suite_digest=fingerprint(sorted(heard.digests))[:8],
        suite_size=item_count,
        item_count=item_count,
        notes=tuple(heard.notes()),
        warnings=tuple(heard.warnings()),
        unreadable=tuple(sorted(heard.unreadable)),
    )
