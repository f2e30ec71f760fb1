"""Draw one frame of a scene: the set, and the characters where the shot places them."""

from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from importlib.resources import files
from typing import Any, NamedTuple

import numpy as np
import yaml
from PIL import Image, ImageColor, ImageDraw, ImageFilter

Coordinates = tuple[float, float]
Box = tuple[float, float, float, float]

_FIGURE_BOX = (-120, -105, 120, 250)
_INK = "#2b2024"
WIDTH, HEIGHT = 640, 360
SHOTS = ("speaker", "wide", "reaction", "off_screen", "cut", "hidden", "foreground")
_SUPERSAMPLE = 3
"""Pillow does not smooth edges, so everything is drawn larger and then reduced."""

ART: dict[str, dict[Any, Any]] = yaml.safe_load((files(__package__) / "art.yaml").read_bytes())


class Canvas:
    """A clear sheet that shows the part of the plane inside `box`, at `scale` pixels a unit."""

    def __init__(self, box: Box, scale: float, palette: Mapping[str, str] | None = None) -> None:
        left, top, right, bottom = box
        size = (round((right - left) * scale) * _SUPERSAMPLE, round((bottom - top) * scale) * _SUPERSAMPLE)
        self._sheet = Image.new("RGBA", size)
        self._draw = ImageDraw.Draw(self._sheet)
        self._corner = np.array([left, top])
        self._scale = scale * _SUPERSAMPLE
        self._palette = palette or {}

    def polygon(self, colour: str, points: Sequence[Coordinates]) -> None:
        self._draw.polygon(self._pixels(points), self._palette.get(colour, colour))

    def blob(self, colour: str, points: Sequence[Coordinates]) -> None:
        """Draw a polygon with its corners rounded off. A point given twice stays sharp."""
        self.polygon(colour, _rounded(points, closed=True))

    def oval(self, colour: str, centre: Coordinates, radii: Coordinates) -> None:
        self.polygon(colour, _ellipse(centre, radii))

    def stroke(self, colour: str, points: Sequence[Coordinates], width: float) -> None:
        """Draw a smooth line with round ends."""
        pixels = self._pixels(_rounded(points, closed=False))
        self._draw.line(pixels, self._palette.get(colour, colour), round(width * self._scale), joint="curve")
        for end in (points[0], points[-1]):
            self.oval(colour, end, (width / 2, width / 2))

    def shapes(self, shapes: Iterable[str], shift: float = 0) -> None:
        """Draw shapes as `art.yaml` spells them, moved `shift` units to the right."""
        for shape in shapes:
            kind, colour, *pairs = shape.split()
            points = [(float(x), float(y)) for x, y in (pair.split(",") for pair in pairs)]
            moved = [(x + shift, y) for x, y in points]
            if kind == "oval":
                self.oval(colour, moved[0], points[1])
            elif kind == "box":
                (left, top), (right, bottom) = moved
                self.polygon(colour, [(left, top), (right, top), (right, bottom), (left, bottom)])
            elif kind.startswith("stroke"):
                self.stroke(colour, moved, float(kind.removeprefix("stroke")))
            else:
                {"blob": self.blob, "polygon": self.polygon}[kind](colour, moved)

    def image(self) -> Image.Image:
        return self._sheet.reduce(_SUPERSAMPLE)

    def _pixels(self, points: Sequence[Coordinates]) -> list[float]:
        return list(((np.array(points) - self._corner) * self._scale).ravel())


def _ellipse(centre: Coordinates, radii: Coordinates) -> list[Coordinates]:
    angles = np.linspace(0, 2 * np.pi, 49)
    return [(centre[0] + radii[0] * np.cos(angle), centre[1] + radii[1] * np.sin(angle)) for angle in angles]


def _rounded(points: Sequence[Coordinates], closed: bool) -> list[Coordinates]:
    """Smooth a path by Chaikin's corner cutting."""
    path = np.array(points, float)
    for _ in range(3):
        here, there = (path, np.roll(path, -1, axis=0)) if closed else (path[:-1], path[1:])
        cut = np.stack([0.75 * here + 0.25 * there, 0.25 * here + 0.75 * there], axis=1).reshape(-1, 2)
        path = cut if closed else np.vstack([path[:1], cut, path[-1:]])
    return [(x, y) for x, y in path]


class Appearance(NamedTuple):
    """A character's looks, which last through a scene. Each value is a name from `art.yaml`."""

    colour: str
    garment: str
    hair: str
    hair_colour: str
    skin: str
    glasses: bool = False


class Pose(NamedTuple):
    face: str = "neutral"
    gaze: int = 0
    """Where the character looks: -1 to the viewer's left, 1 to the right, 0 at the camera."""
    mouth: int = 0
    """How far the mouth is open, from 0 to 3."""
    blinking: bool = False


class Expression(NamedTuple):
    brow_inner: float
    brow_middle: float
    brow_outer: float
    eye_height: float
    smile: float
    mouth_width: float


FACES = {
    "neutral": Expression(-23, -25.5, -21, 9, 2, 12),
    "happy": Expression(-27, -30, -22, 9, 11, 20),
    "sad": Expression(-27, -19, -14, 7.5, -10, 15),
    "angry": Expression(-9, -17, -25, 7, -7, 16),
    "worried": Expression(-31, -24, -22, 11.5, -5, 11),
    "surprised": Expression(-33, -38, -29, 13, -1, 5),
}


@lru_cache(maxsize=256)
def draw_figure(look: Appearance, pose: Pose, scale: float) -> Image.Image:
    """Draw a character from the chest up. The origin is the centre of the head, which is 100 units wide."""
    canvas = Canvas(_FIGURE_BOX, scale, _palette(look))
    hair, body = ART["hair"][look.hair], ART["body"]
    # The features move further than the skull, which reads as a turn of the head.
    skull, features = 5 * pose.gaze, 17 * pose.gaze
    canvas.shapes(hair.get("behind", ()), -2 * pose.gaze)
    canvas.shapes(body["torso"])
    canvas.shapes(ART["garments"][look.garment])
    for side in {-1, 1} - {pose.gaze}:
        canvas.shapes(body["ear"], 49 * side + 7 * pose.gaze)
    canvas.shapes(body["head"], skull)
    canvas.shapes(hair.get("beard", ()), skull)
    canvas.shapes(ART["marks"].get(pose.face, ()), 11 * pose.gaze)
    canvas.shapes(hair["front"], skull)
    for side in (-1, 1):
        _draw_eye(canvas, features + (20 - 2 * abs(pose.gaze)) * side, side, pose, look.glasses)
    if look.glasses:
        canvas.stroke(_INK, [(features - 3, -4), (features + 3, -4)], 2)
    canvas.shapes(ART["noses"][pose.gaze], features)
    _draw_mouth(canvas, 15 * pose.gaze, pose)
    return canvas.image()


def _draw_eye(canvas: Canvas, x: float, side: int, pose: Pose, glasses: bool) -> None:
    face = FACES[pose.face]
    if pose.blinking:
        canvas.stroke(_INK, [(x - 9, -1), (x, 3), (x + 9, -1)], 2.4)
    else:
        pupil = x + 4.6 * pose.gaze
        canvas.oval(_INK, (x, -3), (11, face.eye_height + 0.6))
        canvas.oval("white", (x, -2), (10.4, face.eye_height))
        canvas.oval(_INK, (pupil, -2), (5.4, 6))
        canvas.oval("white", (pupil + 1.8, -4.4), (1.6, 1.6))
    if glasses:
        canvas.stroke(_INK, _ellipse((x, -2), (15.5, 14.5)), 2)
    brow = [(x - 11 * side, face.brow_inner), (x, face.brow_middle), (x + 11 * side, face.brow_outer)]
    canvas.stroke("brow", brow, 3.8)


def _draw_mouth(canvas: Canvas, x: float, pose: Pose) -> None:
    """Draw the mouth. It is open only while its owner speaks, whatever the face."""
    face = FACES[pose.face]
    half, corner = face.mouth_width, 35 - face.smile / 2
    left, right = (x - half, corner), (x + half, corner)
    if not pose.mouth:
        canvas.stroke("lips", [left, (x, corner + 1.5 * face.smile), right], 3.6)
        return
    top = 32 - pose.mouth + min(face.smile, 0) / 4
    bottom = 36 + 4.6 * pose.mouth + max(face.smile, 0) / 4
    inner = 0.7 * half
    upper, lower = [(x - inner, top), (x + inner, top)], [(x + inner, bottom), (x - inner, bottom)]
    canvas.blob("#4a1520", [left, left, *upper, right, right, *lower])
    canvas.stroke("white", [(x - inner * 0.7, top + 2.6), (x + inner * 0.7, top + 2.6)], 3)
    if pose.mouth > 1:
        canvas.oval("#e0707a", (x, bottom - 4), (inner * 0.65, 3.2))


def _palette(look: Appearance) -> dict[str, str]:
    skin, hair = ART["skins"][look.skin]["colour"], ART["hair_colours"][look.hair_colour]
    cloth = ART["colours"][look.colour]
    return {
        "skin": skin,
        "shade": _mix(skin, "#5a2a18", 0.3),
        "blush": _mix(skin, "#f0505a", 0.35),
        "lips": _mix(skin, "#4a1018", 0.85),
        "hair": hair,
        "stubble": _mix(skin, hair, 0.5),
        "brow": _mix(hair, _INK, 0.92),
        "cloth": cloth,
        "fold": _mix(cloth, "black", 0.22),
    }


def _mix(colour: str, other: str, share: float) -> str:
    pairs = zip(ImageColor.getrgb(colour), ImageColor.getrgb(other), strict=True)
    return "#" + "".join(f"{round(a + share * (b - a)):02x}" for a, b in pairs)


class Placement(NamedTuple):
    """Where the centre of a character's head is in the picture."""

    seat: int
    """The character's position in the cast, from the left."""
    x: float
    y: float
    scale: float
    behind_plant: bool = False


class Framing(NamedTuple):
    places: tuple[Placement, ...]
    """The characters in the picture, from back to front."""
    close_on: float | None = None
    """The part of the set behind a close-up, from 0 at the left to 1 at the right."""


def frame_shot(shot: str, speaker: int, listener: int, seats: int, past_middle: bool) -> Framing:
    if shot == "off_screen":
        return Framing(())
    if shot == "foreground":
        side = 1 if listener > speaker else -1
        far = Placement(speaker, 320 - 175 * side, 200, 0.66)
        near = Placement(listener, 320 + 110 * side, 135, 1.85)
        return Framing((far, near))
    if shot in ("wide", "hidden"):
        scale, y = {2: (1.15, 150), 3: (0.98, 165)}.get(seats, (0.8, 190))
        spacing = min(290, WIDTH / seats)
        left, covered = (WIDTH - spacing * (seats - 1)) / 2, speaker if shot == "hidden" else None
        places = (Placement(seat, left + spacing * seat, y, scale, seat == covered) for seat in range(seats))
        return Framing(tuple(places))
    shown = listener if shot == "reaction" or (shot == "cut" and past_middle) else speaker
    across = shown / (seats - 1)
    return Framing((Placement(shown, 270 + 100 * across, 150, 1.45),), across)


def draw_frame(
    set_name: str, framing: Framing, looks: Sequence[Appearance], poses: Sequence[Pose]
) -> Image.Image:
    frame = _backdrop(set_name, framing.close_on).copy()
    for place in framing.places:
        corner = (
            round(place.x + _FIGURE_BOX[0] * place.scale),
            round(place.y + _FIGURE_BOX[1] * place.scale),
        )
        pose = poses[place.seat]
        layers = [draw_figure(looks[place.seat], pose, place.scale)]
        if place.behind_plant:
            layers.append(_plant(place.scale, pose.gaze))
        for layer in layers:
            frame.paste(layer, corner, layer)
    return frame


@lru_cache(maxsize=16)
def _backdrop(set_name: str, close_on: float | None) -> Image.Image:
    zoom = 1 if close_on is None else 1.6
    left = (close_on or 0) * (WIDTH - WIDTH / zoom)
    canvas = Canvas((left, 0, left + WIDTH / zoom, HEIGHT / zoom), zoom)
    canvas.shapes(ART["sets"][set_name])
    backdrop = canvas.image().convert("RGB")
    return backdrop if close_on is None else backdrop.filter(ImageFilter.GaussianBlur(4))


@lru_cache(maxsize=4)
def _plant(scale: float, gaze: int) -> Image.Image:
    canvas = Canvas(_FIGURE_BOX, scale)
    canvas.shapes(ART["props"]["plant"], 15 * gaze)
    return canvas.image()
