"""Find faces and their lips, with MediaPipe's face detector and face mesh. They need the extra `video`."""

import threading
from importlib.util import find_spec
from math import atan2, cos, sin
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from socialcue.nets.weights import Wheel, loading, wheel_weights

if TYPE_CHECKING:
    from PIL.Image import Image

_DETECTOR, _MESH = "face_detection_full_range_sparse.tflite", "face_landmark.tflite"
NETWORKS = Wheel(
    "mediapipe",
    "0.10.21",
    "05dc4a9e593655a79558d05d6227d31018c2537a4bd3362b51e230cf22aecfe3",
    (f"mediapipe/modules/face_detection/{_DETECTOR}", f"mediapipe/modules/face_landmark/{_MESH}"),
)

_SIDE = 192
"""Both networks take a square of this many pixels."""
_CELL = 4
"""The detector makes one guess for each cell of this many pixels."""
_TILE_SHARE, _TILE_STEP = 0.4, 0.75
"""Small faces are sought in overlapping tiles, whose side is this share of the picture's longer one."""
_AROUND = 1.5
"""The mesh wants a square this many times as large as the face."""
_EYE_CORNERS, _INNER_LIPS = (33, 263), ((13, 14), (82, 87), (312, 317))

_loaded = threading.local()


class Square(NamedTuple):
    """A part of a picture, in pixels: its centre, its side, and its tilt in radians."""

    x: float
    y: float
    side: float
    tilt: float = 0.0


class Mesh(NamedTuple):
    face: Square
    """The face, from the forehead to the chin."""
    lip_gap: float
    """How far the lips are apart, as a share of the distance between the eyes' outer corners."""


def can_see() -> bool:
    """Tell whether the extra `video` is installed."""
    return find_spec("ai_edge_litert") is not None


def load_face_networks() -> dict[str, Any]:
    """Return this thread's own copies of the networks, since one cannot serve two threads."""
    if not vars(_loaded):
        from ai_edge_litert.interpreter import Interpreter

        folder = wheel_weights(NETWORKS)
        with loading(folder, "the face networks"):
            networks = {name: Interpreter(str(folder / name), num_threads=1) for name in (_DETECTOR, _MESH)}
            for network in networks.values():
                network.allocate_tensors()
        vars(_loaded).update(networks)
    return vars(_loaded)


def detect_faces(image: "Image") -> list[Square]:
    """Return a square around each thing that looks like a face, the likeliest first."""
    width, height = image.size
    side = _TILE_SHARE * max(width, height)
    xs, ys = (
        np.linspace(
            side / 2, length - side / 2, 1 + max(int(np.ceil((length - side) / side / _TILE_STEP)), 0)
        )
        for length in (width, height)
    )
    tiles = [Square(width / 2, height / 2, max(width, height)), *(Square(x, y, side) for x in xs for y in ys)]
    found: list[Square] = []
    for _, face in sorted((guess for tile in tiles for guess in _guesses(image, tile)), reverse=True):
        if not any(is_same_face(face, other) for other in found):
            found.append(face)
    return found


def is_same_face(one: Square, other: Square) -> bool:
    return max(abs(one.x - other.x), abs(one.y - other.y)) < max(one.side, other.side) / 2


def fit_mesh(image: "Image", near: Square) -> Mesh | None:
    """Fit the mesh to the face that is about here. Return None if there is none."""
    from PIL.Image import Resampling, Transform

    scale = _AROUND * near.side / _SIDE
    turn = scale * np.array([[cos(near.tilt), -sin(near.tilt)], [sin(near.tilt), cos(near.tilt)]])
    corner = np.array(near[:2]) - turn @ (_SIDE / 2, _SIDE / 2)
    to_picture = np.column_stack([turn, corner]).ravel().tolist()
    crop = image.transform((_SIDE, _SIDE), Transform.AFFINE, to_picture, Resampling.BILINEAR)
    points, is_face = _run(_MESH, np.asarray(crop, np.float32) / 255)
    if is_face.item() < 0:
        return None
    points = points.reshape(-1, 3)
    low, high = points[:, :2].min(axis=0), points[:, :2].max(axis=0)
    eyes = points[_EYE_CORNERS[1]] - points[_EYE_CORNERS[0]]
    gap = np.mean([np.linalg.norm(points[upper] - points[lower]) for upper, lower in _INNER_LIPS])
    x, y = (turn @ (low + high) / 2 + corner).tolist()
    face = Square(x, y, float(scale * max(high - low)), near.tilt + atan2(eyes[1], eyes[0]))
    return Mesh(face, float(gap / np.linalg.norm(eyes)))


def _guesses(image: "Image", tile: Square) -> list[tuple[float, Square]]:
    from PIL.Image import Resampling

    left, top, side = round(tile.x - tile.side / 2), round(tile.y - tile.side / 2), round(tile.side)
    crop = image.crop((left, top, left + side, top + side))
    crop = crop.resize((_SIDE, _SIDE), Resampling.BILINEAR, reducing_gap=1.0)
    boxes, scores = _run(_DETECTOR, np.asarray(crop, np.float32) / 127.5 - 1)
    guesses, scale = [], side / _SIDE
    for cell in np.flatnonzero(scores > 0).tolist():
        row, column = divmod(cell, _SIDE // _CELL)
        x, y, width, height, *eyes = boxes[cell, :8].tolist()
        centre = left + (x + (column + 0.5) * _CELL) * scale, top + (y + (row + 0.5) * _CELL) * scale
        tilt = atan2(eyes[3] - eyes[1], eyes[2] - eyes[0])
        guesses.append((scores[cell].item(), Square(*centre, max(width, height) * scale, tilt)))
    return guesses


def _run(name: str, pixels: NDArray[np.floating]) -> list[NDArray[np.float32]]:
    network = load_face_networks()[name]
    network.set_tensor(network.get_input_details()[0]["index"], pixels[None])
    network.invoke()
    return [network.get_tensor(output["index"])[0] for output in network.get_output_details()]
