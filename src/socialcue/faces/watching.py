"""Follow the faces of a video from frame to frame, and notice where the picture cuts."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from math import inf
from typing import TYPE_CHECKING, Self

import numpy as np
from numpy.typing import NDArray

from socialcue.media import picture
from socialcue.media.container import Media
from socialcue.nets.faces import Mesh, Square, detect_faces, fit_mesh, is_same_face

if TYPE_CHECKING:
    from PIL.Image import Image

SIGHTING = np.dtype([("at_s", "f8"), *((name, "f4") for name in ("x", "y", "side", "lip_gap"))])
"""One face in one frame: its centre and side in pixels, and how far its lips are apart."""

FPS, _LONGEST_SIDE = 10, 1280
_SEARCH_EVERY_S = 2.0
_SEARCH_SOON_S = 0.4
"""After a cut or the loss of a face, the next search comes this soon after the last."""
_DRIFT = 0.06
"""So as not to jitter, the mesh looks at one spot until a face has moved by this share of its side."""
_THUMBNAIL_SIDE = 48
_CHANGED = 24
"""A cell of the thumbnail has changed if a colour differs by this much, of 255."""
_CUT_SHARE, _FACE_CUT_SHARE = 0.35, 0.4
"""A cut changes this share of all the cells, or of those around one face, from one frame to the next."""


@dataclass(frozen=True)
class Watched:
    """What was seen in the frames of a video."""

    times_s: NDArray[np.float64]
    cuts_s: NDArray[np.float64]
    """The times of the frames that follow a cut."""
    sightings: NDArray[np.void]
    """In order of time."""

    @classmethod
    def of_parts(cls, parts: Sequence[Self]) -> Self:
        return cls(
            *(np.concatenate(arrays) for arrays in zip(*(vars(p).values() for p in parts), strict=True))
        )


def watched_size(size: tuple[int, int]) -> tuple[int, int]:
    return picture.fitted(size, _LONGEST_SIDE)


def watch_between(media: Media, size: tuple[int, int], start_s: float, end_s: float) -> Watched:
    """Watch a stretch of a video at this size, and at up to `FPS` frames a second."""
    from_s = max(start_s - 2 / FPS, 0)
    showings = picture.schedule(picture.frame_times(media, from_s, end_s), from_s, end_s, FPS)
    times_s = sorted({showing.frame_s for showing in showings})
    return _watch(zip(times_s, picture.images(media, times_s, size), strict=True), start_s)


def _watch(frames: Iterable[tuple[float, "Image"]], from_s: float) -> Watched:
    """Look at each frame with its time. Those before `from_s` serve only to notice a cut after them."""
    times_s, cuts_s, sightings = [], [], []
    followed: list[Square] = []
    before, searched_s, search_s = None, -inf, -inf
    for at_s, image in frames:
        cell = max(max(image.size) // _THUMBNAIL_SIDE, 1)
        thumbnail = np.asarray(image.reduce(cell), np.int16)
        changed = abs(thumbnail - (thumbnail if before is None else before)).max(axis=2) > _CHANGED
        is_cut = changed.mean() > _CUT_SHARE or any(_is_replaced(face, changed, cell) for face in followed)
        meshes = {} if is_cut else _fitted(image, followed)
        if is_cut or len(meshes) < len(followed):
            search_s = min(search_s, searched_s + _SEARCH_SOON_S)
        if at_s >= search_s:
            # A detector's box is only roughly the mesh's, so each new face is fitted twice.
            new = (face for face in detect_faces(image) if not any(is_same_face(face, f) for f in meshes))
            meshes = _fitted(image, [mesh.face for mesh in _fitted(image, new).values()], meshes)
            searched_s, search_s = at_s, at_s + _SEARCH_EVERY_S
        followed = [mesh.face if _has_drifted(mesh.face, near) else near for near, mesh in meshes.items()]
        before = thumbnail
        if at_s >= from_s:
            times_s.append(at_s)
            cuts_s += [at_s] * bool(is_cut)
            sightings += [(at_s, *mesh.face[:3], mesh.lip_gap) for mesh in meshes.values()]
    return Watched(np.array(times_s), np.array(cuts_s), np.array(sightings, SIGHTING))


def _fitted(
    image: "Image", spots: Iterable[Square], known: dict[Square, Mesh] | None = None
) -> dict[Square, Mesh]:
    """Add the mesh of each spot that holds a further face."""
    meshes = dict(known or {})
    for near in spots:
        mesh = fit_mesh(image, near)
        if mesh and not any(is_same_face(mesh.face, other.face) for other in meshes.values()):
            meshes[near] = mesh
    return meshes


def _has_drifted(face: Square, near: Square) -> bool:
    moves = face.x - near.x, face.y - near.y, face.side - near.side, (face.tilt - near.tilt) * near.side / 2
    return max(map(abs, moves)) > _DRIFT * near.side


def _is_replaced(face: Square, changed: NDArray[np.bool], cell: int) -> bool:
    """Tell whether the picture around a face has jumped, as when a gallery gives a tile to someone else."""
    rows, columns = (
        slice(max(int((centre - 0.75 * face.side) / cell), 0), int((centre + 0.75 * face.side) / cell) + 1)
        for centre in (face.y, face.x)
    )
    around = changed[rows, columns]
    return bool(around.sum() > _FACE_CUT_SHARE * around.size)
