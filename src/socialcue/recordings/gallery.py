"""Recognise a meeting that was recorded as a video for each person, and open it as one gallery."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations
from math import inf
from pathlib import Path, PurePosixPath
from statistics import median

from socialcue.core.console import log, progress
from socialcue.core.errors import InputError
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Span
from socialcue.faces.places import place_names
from socialcue.faces.watching import watch_between, watched_size
from socialcue.media.damage import check_whole
from socialcue.media.editing import gallery_grid, write_gallery
from socialcue.media.inspect import MediaInfo, digest_of, identify, inspect
from socialcue.media.sound import stream_together
from socialcue.recordings.files import RecordingFiles
from socialcue.recordings.joining import Align, delays_of
from socialcue.recordings.recording import JOINED, Recording
from socialcue.recordings.seating import why_unwatched
from socialcue.speech.activity import speech_by_channel
from socialcue.speech.spans import covered_s, joined
from socialcue.transcripts import Turn, read_transcript
from socialcue.transcripts.combining import distinct_names
from socialcue.transcripts.turns import in_order

_MOST_PEOPLE = 9
_LEAST_TALK = 0.25
"""The share of a meeting in which somebody speaks."""
_MOST_OVERLAP = 0.4
"""People who take turns overlap at most this share of what unrelated recordings would."""
_LOOKS, _LOOK_S = 3, 0.3


@dataclass(frozen=True)
class Gallery:
    name: str
    members: Mapping[str, RecordingFiles]
    """Each person's video, by the part of its name that the others lack."""
    delays_s: Mapping[Path, float]
    speech: Sequence[Sequence[Span]]
    """When each person speaks, on the gallery's clock."""


def find_galleries(
    found: Sequence[RecordingFiles], align: Align | None
) -> tuple[list[Gallery], list[RecordingFiles]]:
    """Return the galleries among the recordings of a folder, and the recordings that are in none.

    A folder's videos are one meeting if they span the same time, show one face each, and take turns to speak.
    """
    folders: dict[Path, dict[Path, tuple[RecordingFiles, MediaInfo]]] = defaultdict(dict)
    for files in found if found[1:] else ():
        with suppress(InputError):
            if files.is_video and (info := inspect(files.recording)).has_sound and not why_unwatched(info):
                folders[files.recording.parent][files.recording] = files, info
    galleries: list[Gallery] = []
    for videos in folders.values():
        # A file that cannot be read reports its own fault later.
        with suppress(InputError):
            galleries += _gallery(videos, align) if 1 < len(videos) <= _MOST_PEOPLE else []
    taken = {files.name for gallery in galleries for files in gallery.members.values()}
    rest = [files for files in found if files.name not in taken]
    # A meeting tool may leave the mixed sound beside the videos, under the folder's own name.
    names = {files.name for files in rest}
    return [replace(each, name=each.name + "-gallery" * (each.name in names)) for each in galleries], rest


def open_gallery(gallery: Gallery, out: Path) -> Recording:
    """Compose the gallery in `out`, unless an earlier build did. Each person's place and speech are known."""
    made_from = fingerprint([(digest_of(path), delay_s) for path, delay_s in gallery.delays_s.items()])
    path = out.absolute() / JOINED / f"{gallery.name}.{made_from[:8]}.mp4"
    log.info(
        "Taking the videos of %s for one meeting, with a video for each person", ", ".join(gallery.members)
    )
    if not path.exists():
        for video in gallery.delays_s:
            check_whole(video)
        duration_s = max(inspect(video).duration_s + delay_s for video, delay_s in gallery.delays_s.items())
        with progress(f"Composing {gallery.name}", duration_s) as advance:
            write_gallery(gallery.delays_s, path, advance)
    columns, rows = gallery_grid(len(gallery.members))
    centres = [
        ((n % columns + 0.5) / columns, (n // columns + 0.5) / rows) for n in range(len(gallery.members))
    ]
    places = dict(zip(gallery.members, place_names(centres, 0.5 / rows), strict=True))
    transcripts, turns = _turns(gallery)
    return Recording(RecordingFiles(gallery.name, path, transcripts), identify(path), turns, places=places)


def _gallery(
    videos: Mapping[Path, tuple[RecordingFiles, MediaInfo]], align: Align | None
) -> Iterator[Gallery]:
    delays_s = delays_of(list(videos), align)
    if not all(_face_count(path, info) <= 1 for path, (_, info) in videos.items()):
        return
    speech = [side.spans for side in speech_by_channel(stream_together(delays_s), len(videos))]
    if _take_turns(speech, max(delays_s[path] + info.duration_s for path, (_, info) in videos.items())):
        members = [files for files, _ in videos.values()]
        folder = PurePosixPath(members[0].name).parent
        name = folder.as_posix() if folder.name else members[0].recording.parent.resolve().name
        yield Gallery(name, dict(zip(distinct_names(list(videos)), members, strict=True)), delays_s, speech)


def _face_count(path: Path, info: MediaInfo) -> float:
    """Count the faces that a video usually shows."""
    assert info.size
    starts_s = (info.duration_s * look / _LOOKS for look in range(_LOOKS))
    looks = (watch_between(path, watched_size(info.size), at_s, at_s + _LOOK_S) for at_s in starts_s)
    return median(round(len(seen.sightings) / max(len(seen.times_s), 1)) for seen in looks)


def _take_turns(speech: Sequence[Sequence[Span]], duration_s: float) -> bool:
    talk_s = [covered_s(spans, 0, inf) for spans in speech]
    by_chance_s = sum(one * other for one, other in combinations(talk_s, 2)) / duration_s
    overlap_s = sum(covered_s(other, *span) for one, other in combinations(speech, 2) for span in one)
    is_busy = (
        covered_s(joined(span for spans in speech for span in spans), 0, inf) >= _LEAST_TALK * duration_s
    )
    return is_busy and overlap_s < _MOST_OVERLAP * by_chance_s


def _turns(gallery: Gallery) -> tuple[tuple[Path, ...], list[Turn]]:
    """Return the transcripts that serve the gallery, and its turns. Without any, the turns have no words."""
    given = [files.transcripts for files in gallery.members.values()]
    if given[0] and len({*given}) == 1:
        return given[0], read_transcript(given[0])
    is_transcribed = all(own or not spans for own, spans in zip(given, gallery.speech, strict=True))
    turns: list[Turn] = []
    for (person, files), spans in zip(gallery.members.items(), gallery.speech, strict=True):
        if is_transcribed and spans:
            delays_s = dict.fromkeys(files.transcripts, gallery.delays_s[files.recording])
            turns += (
                replace(turn, speaker=person) for turn in read_transcript(files.transcripts, None, delays_s)
            )
        else:
            turns += (Turn(person, *span, "") for span in spans)
    return tuple(path for own in given for path in own), in_order(turns)
