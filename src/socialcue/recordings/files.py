"""Find recordings, and the transcripts that go with each, by their names."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from socialcue.files.values import folded
from socialcue.media.inspect import MEDIA_SUFFIXES
from socialcue.transcripts import is_transcript

_VIDEO = (".mp4", ".mov", ".mkv", ".webm", ".m4v", ".avi", ".wmv", ".mpg", ".ogv", ".ts")
_VARIANT = re.compile(r"(_\d{3,4}x\d{3,4}|[._ -]transcript)$")
"""What meeting tools add to the name of one of a meeting's files."""
_SEPARATOR = re.compile(r"[._ -]")


@dataclass(frozen=True)
class RecordingFiles:
    name: str
    """The recording's path within the folder, without its suffix."""
    recording: Path
    transcripts: tuple[Path, ...]


def beside(recording: Path, ignored: Collection[Path]) -> tuple[Path, ...]:
    """The transcripts of one recording, among the files in its own folder."""
    files = [path for path in sorted(recording.parent.iterdir()) if _is_wanted(path, ignored)]
    key = _key(recording)
    others = (path for path in files if _is_media(path) and _key(path) != key)
    related = (path for path in files if _key(path).startswith(key) and _is_transcript(path))
    return _match([recording, *others], related)[0].get(recording, ())


def in_folder(
    folder: Path, given: Sequence[Path], ignored: Collection[Path]
) -> tuple[list[RecordingFiles], list[Path]]:
    """The recordings in a folder and below it, and the transcripts that are left without one."""
    visible = (path for path in folder.rglob("*") if not re.search(r"(^|/)\.", _relative(path, folder)))
    files = [path for path in sorted(visible) if _is_wanted(path, ignored)]
    copies = defaultdict(list)
    for path in filter(_is_media, files):
        copies[path.parent, _key(path)].append(path)
    # Of a meeting saved as both, take the video.
    recordings = [min(same, key=lambda path: path.suffix.lower() not in _VIDEO) for same in copies.values()]
    named, corpus = _match(recordings, given)
    taken = {path.resolve() for path in given}
    found, strays = _match(recordings, (p for p in files if p.resolve() not in taken and _is_transcript(p)))
    matched = [
        RecordingFiles(
            _relative(path.with_suffix(""), folder), path, named.get(path) or found.get(path) or tuple(corpus)
        )
        for path in recordings
    ]
    used = {path for each in matched for path in each.transcripts}
    return matched, [path for path in (*corpus, *strays) if path not in used]


def _match(
    recordings: Sequence[Path], transcripts: Iterable[Path]
) -> tuple[dict[Path, tuple[Path, ...]], list[Path]]:
    by_key = defaultdict(list)
    for recording in recordings:
        by_key[_key(recording)].append(recording)
    matched, strays = defaultdict(list), []
    for transcript in transcripts:
        # call.agent.vtt belongs to call.agent.wav if there is one, and else to call.wav.
        key = _key(transcript)
        shorter = (key[: separator.start()] for separator in reversed(list(_SEPARATOR.finditer(key))))
        namesakes = next((by_key[name] for name in (key, *shorter) if name in by_key), [])
        owners = [path for path in namesakes if path.parent == transcript.parent] or namesakes
        if len(owners) == 1:
            matched[owners[0]].append(transcript)
        else:
            strays.append(transcript)
    return {recording: _closest(recording, paths) for recording, paths in matched.items()}, strays


def _closest(recording: Path, transcripts: list[Path]) -> tuple[Path, ...]:
    """Files beside the recording win over those elsewhere, and its very name over a longer one."""
    near = [path for path in transcripts if path.parent == recording.parent] or transcripts
    return tuple([path for path in near if _key(path) == _key(recording)] or near)


def _key(path: Path) -> str:
    return _VARIANT.sub("", folded(path.stem))


def _relative(path: Path, folder: Path) -> str:
    return path.relative_to(folder).as_posix()


def _is_wanted(path: Path, ignored: Collection[Path]) -> bool:
    return not path.is_dir() and path.resolve() not in ignored


def _is_media(path: Path) -> bool:
    return path.suffix.lower() in MEDIA_SUFFIXES


def _is_transcript(path: Path) -> bool:
    return not _is_media(path) and is_transcript(path)
