"""Frame a close shot of one face within a wide one."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from socialcue.core.timeline import Span
from socialcue.faces.views import Face, Sightings, View
from socialcue.media.editing import Crop
from socialcue.nets.faces import Square

if TYPE_CHECKING:
    from PIL.Image import Image

Box = tuple[float, float, float, float]
"""The left, top, right and bottom of a part of a picture, in pixels."""

_SMALLEST_FACE = 48
"""In pixels. A close shot of a smaller face is a blur."""
_FRAMINGS = (2.4, 2.2, 2.0, 1.8, 1.6, 1.4)
"""The shorter side of a close shot, in faces. The loosest that shows nobody else is taken."""
_LEAST_ZOOM = 1.15
_INSIDE, _OUTSIDE = -0.4, 0.5
"""How far beyond the frame a face's centre lies, in its own sides, if all or none of it is shown."""
_STEP, _STRAIGHT = 6, 0.85
"""A tile's edge changes some colour by this much, along this share of its length."""
_SEAM = 3


def tile_of(image: "Image", face: Square) -> Box:
    """Return the face's own tile of a gallery, or the whole picture where no straight edges part it."""
    pixels = np.asarray(image, np.int16)
    left, right = _between_edges(pixels, face.x, face.y, face.side)
    top, bottom = _between_edges(pixels.transpose(1, 0, 2), face.y, face.x, face.side)
    return left, top, right, bottom


def close_shot(view: View, face: Face, span: Span, tile: Box) -> Crop | None:
    """Frame a face in the picture's own shape, so that it stays inside and no other face enters.

    The shot keeps to the face's tile if it can, since a strip of the next one would tell its place.
    """
    (width, height), own = view.size, face.during(span)
    x, y, side = (float(np.median(own[name])) for name in ("x", "y", "side"))
    everyone = view.sightings[slice(*np.searchsorted(view.sightings["at_s"], span))]
    others = everyone[~np.isin(everyone, own)]
    zooms = [min(width, height) / (framing * side) for framing in _FRAMINGS if side >= _SMALLEST_FACE]
    for bounds in (tile, (0, 0, width, height)):
        for across, down in ((width / zoom, height / zoom) for zoom in zooms if zoom >= _LEAST_ZOOM):
            left = min(max(x - across / 2, bounds[0]), bounds[2] - across)
            top = min(max(y - down / 2, bounds[1]), bounds[3] - down)
            box = left, top, left + across, top + down
            fits = left >= bounds[0] and top >= bounds[1]
            if fits and (_beyond(own, box) <= _INSIDE).all() and (_beyond(others, box) >= _OUTSIDE).all():
                return left / width, top / height, min(box[2] / width, 1), min(box[3] / height, 1)
    return None


def _between_edges(pixels: NDArray[np.int16], x: float, y: float, side: float) -> tuple[float, float]:
    """Return the nearest upright edge on each side of a face, or else the picture's own."""
    band = pixels[max(round(y - side / 2), 0) : round(y + side / 2)]
    is_edge = (abs(band[:, 2:] - band[:, :-2]).max(axis=2) >= _STEP).mean(axis=0) >= _STRAIGHT
    edges = np.flatnonzero(is_edge) + 1
    before, after = edges[edges < x - 0.7 * side] + _SEAM, edges[edges > x + 0.7 * side] - _SEAM
    return float(max(before, default=0)), float(min(after, default=pixels.shape[1]))


def _beyond(seen: Sightings, box: Box) -> NDArray[np.float64]:
    outside = box[0] - seen["x"], box[1] - seen["y"], seen["x"] - box[2], seen["y"] - box[3]
    beyond: NDArray[np.float64] = np.max(outside, axis=0) / seen["side"]
    return beyond
