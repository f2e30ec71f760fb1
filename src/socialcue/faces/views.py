"""Find the stretches of a video in which the picture stays put, and the faces that stay in each."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from socialcue.core.timeline import Span
from socialcue.faces.places import meant_by, place_names
from socialcue.faces.watching import Watched
from socialcue.nets.faces import Square

Lips = Literal["moving", "resting", "unclear", "unseen"]
Sightings = NDArray[np.void]

_LEAST_PRESENCE = 0.3
"""A face stays if it is seen in one place for this share of a view."""
_NEAR, _REACH = 0.6, 1.5
"""A place is sought within the first of these, and a face can lean as far as the second, in its own sides."""
_MOST_TRIED = 200
_SEEN_SHARE, _FEWEST_FRAMES = 0.8, 4
_MOVING, _RESTING = 0.008, 0.004
"""The mean change of the lips' gap from frame to frame."""
_MOST_CHANGE = 0.03
"""A greater change counts as this much, so that one smile or gasp cannot pass for speech."""
_MOST_SPREAD_AT_REST = 0.04


@dataclass(frozen=True, eq=False)
class Face:
    """Someone who stays in one place throughout a view."""

    place: str
    usual: Square
    sightings: Sightings
    frames_s: NDArray[np.float64]
    """The times of all the frames that were looked at, whether or not they showed this face."""

    def during(self, span: Span) -> Sightings:
        return self.sightings[slice(*np.searchsorted(self.sightings["at_s"], span))]

    def presence(self, span: Span) -> float:
        """Return the share of a span's frames in which the face was seen."""
        first, last = np.searchsorted(self.frames_s, span)
        return len(self.during(span)) / max(int(last - first), 1)

    def lips(self, span: Span) -> Lips:
        gaps = self.during(span)["lip_gap"]
        if len(gaps) < _FEWEST_FRAMES or self.presence(span) < _SEEN_SHARE:
            return "unseen"
        change = np.minimum(abs(np.diff(gaps)), _MOST_CHANGE).mean()
        if change >= _MOVING:
            return "moving"
        return "resting" if change <= _RESTING and np.ptp(gaps) <= _MOST_SPREAD_AT_REST else "unclear"


@dataclass(frozen=True, eq=False)
class View:
    """A stretch of a video from one cut to the next."""

    span: Span
    size: tuple[int, int]
    """The width and height of the frames that were looked at."""
    faces: Sequence[Face]
    sightings: Sightings
    """Those of passers-by too."""

    def holds(self, span: Span) -> bool:
        return self.span[0] <= max(span[0], 0) and span[1] <= self.span[1]

    def face_at(self, place: str) -> Face | None:
        width, height = self.size
        name = meant_by(place, {f.place: (f.usual.x / width, f.usual.y / height) for f in self.faces})
        return next((face for face in self.faces if face.place == name), None)


def find_views(watched: Watched, size: tuple[int, int], duration_s: float, shortest_s: float) -> list[View]:
    """Return the views that last long enough and hold a face, in order."""
    views, times_s = [], watched.times_s
    for start_s, cut_s in pairwise([0.0, *watched.cuts_s.tolist(), np.inf]):
        frames_s = times_s[slice(*np.searchsorted(times_s, (start_s, cut_s)))]
        # A cut came at some time since the last frame that was looked at.
        end_s = duration_s if cut_s == np.inf or not len(frames_s) else float(frames_s[-1])
        if len(frames_s) and end_s - start_s >= shortest_s:
            seen = watched.sightings[slice(*np.searchsorted(watched.sightings["at_s"], (start_s, cut_s)))]
            if faces := _faces(seen, frames_s, size):
                views.append(View((start_s, end_s), size, faces, seen))
    return views


def _faces(seen: Sightings, frames_s: NDArray[np.float64], size: tuple[int, int]) -> list[Face]:
    if not (spots := list(_spots(seen, len(frames_s)))):
        return []
    distances = np.array([_distances(seen, spot) for spot in spots])
    row_gap = float(np.median([spot.side for spot in spots])) / size[1]
    names = place_names([(spot.x / size[0], spot.y / size[1]) for spot in spots], row_gap)
    faces = []
    for index, (name, spot) in enumerate(zip(names, spots, strict=True)):
        own = np.flatnonzero((distances.argmin(axis=0) == index) & (distances[index] <= _REACH))
        # Where a passer-by is within reach too, the nearer face is the one who stays.
        own = own[np.argsort(distances[index, own], kind="stable")]
        _, nearest = np.unique(seen["at_s"][own], return_index=True)
        faces.append(Face(name, spot, seen[own[nearest]], frames_s))
    return sorted(faces, key=lambda face: (round(face.usual.y / face.usual.side / _REACH), face.usual.x))


def _spots(seen: Sightings, frame_count: int) -> Iterator[Square]:
    """Yield where faces stay, the most visited first."""
    found: list[tuple[Square, NDArray[np.float64]]] = []
    while len(seen):
        tried = seen[np.linspace(0, len(seen) - 1, min(len(seen), _MOST_TRIED)).astype(int)]
        densest = max(map(_square, tried), key=lambda spot: (_distances(tried, spot) <= _NEAR).sum())
        is_near = _distances(seen, densest) <= _NEAR
        if is_near.sum() < _LEAST_PRESENCE * frame_count:
            return
        own, seen = seen[is_near], seen[~is_near]
        spot = Square(*(float(np.median(own[name])) for name in ("x", "y", "side")))
        # Two spots that are close, and never taken at once, are one person's two postures.
        if not any(
            np.median(_distances(own, other)) <= _REACH and np.isin(own["at_s"], taken_s).mean() < 0.5
            for other, taken_s in found
        ):
            found.append((spot, own["at_s"]))
            yield spot


def _square(sighting: np.void) -> Square:
    return Square(float(sighting["x"]), float(sighting["y"]), float(sighting["side"]))


def _distances(seen: Sightings, spot: Square) -> NDArray[np.float64]:
    distances: NDArray[np.float64] = np.hypot(seen["x"] - spot.x, seen["y"] - spot.y) / spot.side
    return distances
