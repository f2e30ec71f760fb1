"""Watch a recording's picture, and bind each speaker to the face whose lips move when they speak."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass, field
from math import ceil
from pathlib import Path
from zipfile import BadZipFile

import numpy as np

from socialcue.core.console import progress
from socialcue.core.errors import write_errors
from socialcue.core.paths import replacing
from socialcue.core.record import fingerprint
from socialcue.core.timeline import Span
from socialcue.faces.places import person_at
from socialcue.faces.views import Face, Lips, View, find_views
from socialcue.faces.watching import FPS, Watched, watch_between, watched_size
from socialcue.media.cutter import cores
from socialcue.media.inspect import MediaInfo, Source
from socialcue.nets.faces import NETWORKS, can_see, load_face_networks

_PART_S = 60
"""A video is watched and saved in parts of this length, so that a build which is stopped can go on."""
_LOWEST_FPS, _SMALLEST_SIDE = 5, 96
_SHORTEST_VIEW_S = 4.0

_LEAST_SEEN = 0.5
_LEAST_MOVING, _LEAST_CONTRAST, _MOST_RIVAL_CONTRAST = 0.7, 0.6, 0.3
"""A contrast is the share of a speaker's stretches in which a face moves, less its share of the others'."""
_ENOUGH_VOTES = 3


@dataclass(frozen=True)
class Seating:
    """Where the speakers of a recording are in its picture."""

    bound: Mapping[View, Mapping[str, Face]] = field(default_factory=dict)
    """For each view, the face of each speaker who surely has one."""

    def view_of(self, span: Span) -> View | None:
        return next((view for view in self.bound if view.holds(span)), None)

    def faces(self, span: Span) -> dict[str, Face]:
        """Return the face of each speaker who is in their place for most of a clip that has no cut."""
        view = self.view_of(span)
        faces = self.bound[view] if view else {}
        return {speaker: face for speaker, face in faces.items() if face.presence(span) >= _LEAST_SEEN}

    def descriptions(self, span: Span) -> dict[str, str]:
        return {speaker: person_at(face.place) for speaker, face in self.faces(span).items()}

    def face_name(self, speaker: str, span: Span) -> str | None:
        """Return a name that no other face of the recording has, if a clip shows the speaker."""
        view, face = self.view_of(span), self.faces(span).get(speaker)
        if not (view and face):
            return None
        return face.place if len(self.bound) == 1 else f"{face.place}, from {view.span[0]:.0f} s"


def why_unwatched(info: MediaInfo) -> str | None:
    """Say why the faces of a recording with a picture cannot be watched, if they cannot."""
    if min(info.size or (0,)) < _SMALLEST_SIDE or (info.fps or 0) < _LOWEST_FPS:
        return "its picture is too small or too slow to show lips"
    if not can_see():
        return (
            "the extra video is not installed. With it, people are named by their place, and get camera "
            "twins: run pip install '.[video]' in socialcue's folder"
        )
    return None


def watch_recording(source: Source, kept_in: Path) -> list[View]:
    """Return the views that show at least two people. What is seen is saved, and never watched twice."""
    media, info = Path(source.path), source.info
    assert info.size
    size = watched_size(info.size)
    made_from = fingerprint([source.digest, NETWORKS.sha256, size, FPS, _PART_S])[:12]

    def part(number: int) -> Watched:
        path = kept_in / f"{made_from}-{number}.npz"
        start_s, end_s = number * _PART_S, min((number + 1) * _PART_S, info.duration_s)
        with suppress(OSError, ValueError, EOFError, BadZipFile), np.load(path) as saved:
            advance(end_s - start_s)
            return Watched(**saved)
        watched = watch_between(media, size, start_s, end_s)
        with write_errors(path), replacing(path) as scratch:
            np.savez(scratch, **vars(watched))
        advance(end_s - start_s)
        return watched

    load_face_networks()
    with progress(f"Watching {media.name}", info.duration_s) as advance, ThreadPoolExecutor(cores()) as pool:
        watched = Watched.of_parts(list(pool.map(part, range(ceil(info.duration_s / _PART_S)))))
    # A face alone has no place to be named by, and may belong to an edited film or to a slide.
    return [view for view in find_views(watched, size, info.duration_s, _SHORTEST_VIEW_S) if view.faces[1:]]


def seat(
    views: Sequence[View],
    heard_alone: Callable[[str, float, float], Sequence[Span]],
    speakers: Sequence[str],
    pins: Mapping[str, str],
) -> tuple[Seating, list[str]]:
    """Bind speakers to faces in each view, and warn of pins that the lips belie. `pins` are known places."""
    bound, warnings = {}, []
    for view in views:
        voted = _voted(view, {speaker: heard_alone(speaker, *view.span) for speaker in speakers})
        pinned = {speaker: face for speaker, place in pins.items() if (face := view.face_at(place))}
        for speaker, place in pins.items():
            if speaker in voted and voted[speaker] is not pinned.get(speaker):
                warnings.append(
                    f"the cast puts {speaker} at the {place}, but the lips at the {voted[speaker].place} "
                    "move when they speak. The cast is followed, so check it."
                )
        free = {
            speaker: f for speaker, f in voted.items() if speaker not in pins and f not in pinned.values()
        }
        if faces := _unshared(free | pinned):
            bound[view] = faces
    return Seating(bound), list(dict.fromkeys(warnings))


def _voted(view: View, stretches: Mapping[str, Sequence[Span]]) -> dict[str, Face]:
    votes = {
        speaker: {face: Counter(map(face.lips, spans)) for face in view.faces}
        for speaker, spans in stretches.items()
        if spans
    }
    faces = _unshared({speaker: face for speaker in votes for face in _winner(speaker, votes)})
    # One or two stretches can meet a laugh by chance, so they count only if another voice is bound too.
    return {s: face for s, face in faces.items() if len(faces) > 1 or len(stretches[s]) >= _ENOUGH_VOTES}


def _winner(speaker: str, votes: Mapping[str, Mapping[Face, Counter[Lips]]]) -> Iterator[Face]:
    """Yield the face that moves in a speaker's stretches and rests in the others', if just one does."""
    own = votes[speaker]
    others = {face: sum((votes[s][face] for s in votes if s != speaker), Counter[Lips]()) for face in own}
    contrasts = {face: _moving(own[face]) - _moving(others[face]) for face in own}
    face, *rivals = sorted(own, key=lambda face: -contrasts[face])
    is_seen = all(
        seen.total() - seen["unseen"] >= max(_LEAST_SEEN * seen.total(), 1)
        for seen in (own[face], others[face])
    )
    is_clear = _moving(own[face]) >= _LEAST_MOVING and contrasts[face] >= _LEAST_CONTRAST
    is_alone = all(contrasts[rival] <= _MOST_RIVAL_CONTRAST for rival in rivals)
    if own[face].total() < _ENOUGH_VOTES:
        is_alone &= not others[face]["moving"] and not any(own[rival]["unseen"] for rival in rivals)
    if is_seen and is_clear and is_alone:
        yield face


def _moving(votes: Counter[Lips]) -> float:
    return votes["moving"] / max(votes.total() - votes["unseen"], 1)


def _unshared(faces: Mapping[str, Face]) -> dict[str, Face]:
    """Leave out the speakers who have the same face, since at most one of them can be right."""
    claims = Counter(faces.values())
    return {speaker: face for speaker, face in faces.items() if claims[face] == 1}
