"""From the paths that a user gives to a suite on disk."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from socialcue.core.errors import InputError, listing, suggestion
from socialcue.files.values import folded
from socialcue.recordings.analysis import SAVED_FILES, NoConversationError, analyse, with_saved
from socialcue.recordings.files import find_recordings
from socialcue.recordings.joining import Align
from socialcue.recordings.recording import JOINED, Recording, open_recording
from socialcue.suites.building.collecting import ItemCollector, RecordingSummary
from socialcue.suites.building.overlaps import with_copied_openers
from socialcue.suites.building.people import read_cast, read_shots
from socialcue.suites.output import check_replaceable, write_sealed
from socialcue.suites.suite import Suite
from socialcue.transcripts import NoSpeechError

_OPENERS = "openers"
_NEEDED = "It takes a recording in which at least two people take turns, and its transcript."


@dataclass(frozen=True)
class Built:
    path: Path
    """The suite.json."""
    suite: Suite = field(repr=False)
    made: tuple[RecordingSummary, ...]
    skipped: Mapping[str, int]
    """How many replies and utterances made no item, by reason."""
    unused: tuple[str, ...]
    """The files of a folder that gave nothing to build from, each with the reason. They are no fault."""
    failed: tuple[str, ...]
    """The recordings of a folder that could not be read, each with the reason."""
    warnings: tuple[str, ...]


def build(
    source: str | Path,
    out: str | Path,
    *,
    transcripts: Iterable[str | Path] | str | Path = (),
    cast: str | Path | None = None,
    shots: str | Path | None = None,
    target: str | None = None,
    mistakes: bool = False,
    align: Align | None = None,
) -> Built:
    """Make `out/suite.json` from a recording, or from a folder of recordings with their transcripts.

    `cast` is a table of `speaker` and `description`; `shots` one of `start`, `end` and `speaker`.
    `target` is the speaker whose part the model would play, or their channel: `left` or `right`.
    `mistakes` keeps only the moments at which the target went wrong.
    `align` says whether files of each party that differ in length `start` or `end` together.
    """
    source, out = Path(source), Path(out)
    given = [Path(transcripts)] if isinstance(transcripts, str | Path) else list(map(Path, transcripts))
    if mistakes and not target:
        raise InputError("--mistakes needs --target: the agent's name in the transcripts, or left or right.")
    check_replaceable(out)
    collector = ItemCollector(
        read_cast(Path(cast)) if cast else [], read_shots(Path(shots)) if shots else [], target, mistakes
    )
    saved_in = out / "transcripts"
    # What an earlier build transcribed must not pass for the user's own, and lose its tag.
    ignored = {
        Path(path).resolve()
        for path in (
            cast,
            shots,
            *saved_in.rglob(SAVED_FILES),
            *(out / _OPENERS).glob("*"),
            *(out / JOINED).rglob("*"),
        )
        if path
    }
    found, unused = find_recordings(source, given, ignored, target, wants_picture=True)
    failed: list[str] = []
    opened = []
    each_file = partial(_noting_faults, unused, failed) if source.is_dir() else nullcontext
    for files in found:
        with each_file():
            opened.append(with_saved(open_recording(files, target, align, out), saved_in))
    _check_target(target, opened)
    for recording in opened:
        with each_file():
            collector.add(analyse(recording, target, mistakes), recording.files, recording.side)
    items, made = collector.finish()
    skipped = dict(sorted((+collector.skipped).items()))
    if not items:
        reasons = [*failed, *unused, *(f"skipped {reason} ({count})" for reason, count in skipped.items())]
        cause = (
            f"No mistake by {target} was found that can be played again." if mistakes and made else _NEEDED
        )
        raise InputError(listing(f"{source} gave no items, so no suite was written. {cause}", reasons))
    items = with_copied_openers(items, out / _OPENERS)
    suite = Suite(name=source.resolve().name if source.is_dir() else source.stem, items=tuple(items))
    path = write_sealed(suite, out)
    return Built(path, suite, tuple(made), skipped, tuple(unused), tuple(failed), tuple(collector.warnings))


@contextmanager
def _noting_faults(unused: list[str], failed: list[str]) -> Iterator[None]:
    """In a folder, one recording does not stop the rest."""
    try:
        yield
    except (NoConversationError, NoSpeechError) as reason:
        unused.append(str(reason))
    except InputError as error:
        failed.append(str(error))


def _check_target(target: str | None, recordings: Sequence[Recording]) -> None:
    known = {folded(name): name for recording in recordings for name in sorted(recording.targets)}
    is_speaker = any(folded(target or "") in map(folded, each.speakers) for each in recordings)
    if target and known and not is_speaker and not any(each.side for each in recordings):
        hint = suggestion(target, known.values())
        raise InputError(f"--target {target!r} is no speaker or channel of these recordings. {hint}")
