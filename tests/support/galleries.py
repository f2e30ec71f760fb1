"""Gallery videos with exact labels, composed of drawn people with synthetic voices or of GRID's real ones."""

import json
from functools import cache
from importlib.resources import files
from itertools import cycle, islice
from math import sin
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from socialcue.faces.places import place_names
from socialcue.media import picture
from socialcue.media.editing import gallery_grid
from socialcue.media.sound import SPEECH_RATE, read_samples
from socialcue.nets.voice_activity import speech_spans
from socialcue.suites.stage.animation import write_clip
from socialcue.suites.stage.drawing import Appearance, Pose, draw_figure
from socialcue.transcripts import Turn

_DEMO = Path(str(files("socialcue") / "bundled" / "demo"))
_DRAWN = {
    "john": (
        Appearance("red", "shirt", "short", "black", "light"),
        (
            "daily-dinner-who2",
            "entertainment-review-who3",
            "narrative-letter-who4",
            "professional-launch-who3",
        ),
    ),
    "kristin": (
        Appearance("green", "jacket", "long", "auburn", "fair"),
        ("daily-lost-keys-who3", "narrative-trail-who4", "professional-budget-who3"),
    ),
    "cori": (
        Appearance("yellow", "sweater", "long", "black", "tan"),
        ("entertainment-band-who4", "narrative-trail-who3", "professional-budget-who4"),
    ),
}
"""Each voice's looks, and the demo's items whose spans it speaks."""
_GRID_WORDS = {
    "bbaf2n": "Bin blue at F two now.",
    "brbk7n": "Bin red by K seven now.",
    "lbax4n": "Lay blue at X four now.",
    "lbbc2a": "Lay blue by C two again.",
    "lrwp9a": "Lay red with P nine again.",
    "lwbsza": "Lay white by S zero again.",
}


class Take(NamedTuple):
    """One utterance, with some stillness around it."""

    frames: list
    samples: np.ndarray
    span: tuple
    text: str


class Person(NamedTuple):
    name: str
    takes: list
    idle: list
    """Frames with a closed mouth, which loop."""
    fps: int


@cache
def drawn(name):
    look, twins = _DRAWN[name]
    mouths = []
    for opening in range(4):
        tile, figure = Image.new("RGB", (240, 200), "#cfd8dc"), draw_figure(look, Pose(mouth=opening), 0.8)
        tile.paste(figure, (24, 6), figure)
        mouths.append(tile)
    items = {item.get("twin"): item for item in json.loads((_DEMO / "suite.json").read_bytes())["items"]}
    takes = []
    for item in map(items.get, twins):
        speech = read_samples(_DEMO / item["media"], *item["span_s"])
        samples = np.pad(speech, (4800, 4800 + -len(speech) % 1600))
        levels = np.digitize(samples.reshape(-1, 1600).std(axis=1) / speech.std(), (0.12, 0.7, 1.25))
        text = item["option_parts"]["ABCD".index(item["answer"])][1]
        takes.append(Take([mouths[n] for n in levels], samples, (0.3, 0.3 + len(speech) / SPEECH_RATE), text))
    return Person(name, takes, mouths[:1], 10)


@cache
def filmed(path):
    """One of GRID's people, who has one sentence to say."""
    frames = list(picture.images(path, picture.frame_times(path, 0, 3), (360, 288)))
    samples = read_samples(path, 0, len(frames) / 25)
    spans = speech_spans(samples)
    take = Take(frames, samples, (spans[0][0], spans[-1][1]), _GRID_WORDS[path.stem])
    return Person(path.stem, [take], frames[-9:] + frames[-2:-9:-1], 25)


def grid_people(data):
    return [filmed(data / "video" / "grid" / f"{name}.mpg") for name in _GRID_WORDS]


def places(people):
    """The place of each person in a gallery of these people."""
    columns, rows = gallery_grid(len(people))
    centres = [((n % columns + 0.5) / columns, (n // columns + 0.5) / rows) for n in range(len(people))]
    return dict(zip((person.name for person in people), place_names(centres, 0.5 / rows), strict=True))


def write_gallery(path, seats, speakers, *, size=None, sway=0, mouthing=(), heard=None):
    """Write a gallery in which `speakers` talk one after another, and return its turns.

    `seats` are the people who are shown, or a function from the number of a turn to them. Those in `mouthing`
    move their lips all the time, tiles `sway` by some pixels, and only the people in `heard` sound.
    """
    seated = seats if callable(seats) else lambda _: seats
    upcoming = {person.name: cycle(person.takes) for person in speakers}
    takes = [next(upcoming[person.name]) for person in speakers]
    fps, (columns, rows) = speakers[0].fps, gallery_grid(len(seated(0)))
    width, height = seated(0)[0].idle[0].size

    def frames():
        shown = 0
        for number, (speaker, take) in enumerate(zip(speakers, takes, strict=True)):
            for frame in take.frames:
                canvas, shown = Image.new("RGB", (columns * width, rows * height)), shown + 1
                for seat, person in enumerate(seated(number)):
                    own = person.takes[0]
                    talk = own.frames[round(own.span[0] * fps) : round(own.span[1] * fps)]
                    loop = talk if person.name in mouthing else person.idle
                    tile = frame if person is speaker else loop[shown % len(loop)]
                    if sway:
                        x, y = (sway * (1 + sin(shown / fps * rate + seat)) for rate in (1.3, 2.1))
                        tile = tile.resize(tile.size, box=(x, y, width - 2 * sway + x, height - 2 * sway + y))
                    canvas.paste(tile, (seat % columns * width, seat // columns * height))
                yield _letterboxed(canvas, size) if size else canvas

    starts_s = np.cumsum([0, *(len(take.frames) / fps for take in takes)]).tolist()
    sound = [t.samples * (heard is None or s.name in heard) for s, t in zip(speakers, takes, strict=True)]
    write_clip(Path(path), frames(), fps, np.concatenate(sound))
    return [
        Turn(speaker.name, round(at_s + take.span[0], 2), round(at_s + take.span[1], 2), take.text)
        for speaker, take, at_s in zip(speakers, takes, starts_s, strict=False)
    ]


def in_turn(people, count):
    return list(islice(cycle(people), count))


def _letterboxed(image, size):
    from PIL.ImageOps import pad

    return pad(image, size, Image.Resampling.BILINEAR)
