"""The calls that a user names, each with its transcripts."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

from socialcue.core.console import log
from socialcue.core.errors import InputError, listing
from socialcue.media.inspect import MEDIA_SUFFIXES
from socialcue.recordings.files import beside, in_folder


@dataclass(frozen=True, slots=True)
class CallFiles:
    name: str
    """The recording's path within the folder of calls."""
    media: str
    """Absolute."""
    transcripts: tuple[Path, ...]
    tracks: tuple[str, ...] = ()
    """The caller's file and the agent's, where `media` is made by joining them."""


def find_calls(source: Path, transcripts: Sequence[Path], ignored: Collection[Path]) -> list[CallFiles]:
    if missing := next((path for path in (source, *transcripts) if not path.exists()), None):
        raise InputError(f"{missing} does not exist. Check the path.")
    source, transcripts = source.absolute(), [path.absolute() for path in transcripts]
    if not source.is_dir():
        return [CallFiles(source.name, str(source), tuple(transcripts) or beside(source, ignored))]
    found, strays = in_folder(source, transcripts, ignored)
    if not found:
        raise InputError(
            f"{source} holds no recording. Their names must end in {', '.join(sorted(MEDIA_SUFFIXES))}."
        )
    if strays:
        log.warning(listing("These transcripts have no recording of their name:", list(map(str, strays)), 5))
    return [
        CallFiles(each.recording.relative_to(source).as_posix(), str(each.recording), each.transcripts)
        for each in found
    ]
