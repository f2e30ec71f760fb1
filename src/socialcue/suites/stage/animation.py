"""Animate a timeline into an MP4 clip: the shot, and each character's mouth, gaze, face and blinks."""

import math
from bisect import bisect
from collections.abc import Iterable, Iterator
from fractions import Fraction
from itertools import chain
from pathlib import Path
from random import Random

import numpy as np
from av.audio.frame import AudioFrame
from av.container import OutputContainer
from av.video.frame import VideoFrame
from PIL import Image

from socialcue.core.errors import write_errors
from socialcue.core.paths import replacing
from socialcue.media.encode import write_mp4
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.suites.stage.drawing import ART, Appearance, Pose, draw_frame
from socialcue.suites.stage.script import EVERYONE, Scene
from socialcue.suites.stage.timeline import TimedLine, TimedScene
from socialcue.suites.stage.voice import VOICES

FPS = 12
_MOUTH_LEVELS = (0.12, 0.7, 1.25)
"""The loudness, as a multiple of the utterance's own, at which a mouth opens one step further."""
_BLINK_EVERY_S = (4, 7)


def frames(timeline: TimedScene, seed: str) -> Iterator[Image.Image]:
    """Draw each frame of a scene. Twins share a seed, and so their looks and their blinks."""
    scene, random = timeline.scene, Random(seed)
    looks = _looks(scene, random)
    periods = {name: random.randint(*(FPS * seconds for seconds in _BLINK_EVERY_S)) for name in scene.cast}
    for index in range(math.ceil(round(timeline.duration_s * FPS, 3))):
        now_s = index / FPS
        timed = timeline.lines[max(bisect(timeline.lines, now_s, key=lambda line: line.start_s) - 1, 0)]
        poses = []
        for name, period in periods.items():
            gaze, mouth = _gaze(scene, timed, name), _mouth_opening(timeline, name, now_s)
            poses.append(Pose(timed.faces[name], gaze, mouth, blinking=index % period == period // 2))
        past_middle = now_s >= (timed.start_s + timed.end_s) / 2
        yield draw_frame(scene.set, scene.framing(timed.number, past_middle), looks, poses)


def _looks(scene: Scene, random: Random) -> list[Appearance]:
    """Choose each character's looks. What a script leaves open is drawn by lot from what nobody else has."""
    taken = {
        trait for member in scene.cast.values() for trait in (member.hair, member.hair_colour, member.skin)
    }

    def draw(choices: list[str]) -> str:
        choice = random.choice([choice for choice in choices if choice not in taken] or choices)
        taken.add(choice)
        return choice

    looks = []
    for member in scene.cast.values():
        colour, garment = member.wears.split()
        styles = [name for name, style in ART["hair"].items() if style["for"] == VOICES[member.voice].noun]
        hair = member.hair or draw(styles)
        skin = member.skin or draw(list(ART["skins"]))
        hair_colour = member.hair_colour or draw(ART["skins"][skin]["hair"])
        looks.append(Appearance(colour, garment, hair, hair_colour, skin, member.glasses))
    return looks


def _gaze(scene: Scene, timed: TimedLine, name: str) -> int:
    """Return where a character looks: the speaker at the listener, and all others at the speaker."""
    speaking = name == timed.line.speaker
    if speaking and timed.line.to == EVERYONE:
        return 0
    return 1 if scene.seat(timed.listener if speaking else timed.line.speaker) > scene.seat(name) else -1


def _mouth_opening(timeline: TimedScene, name: str, now_s: float) -> int:
    for utterance in timeline.utterances:
        if utterance.speaker == name and utterance.start_s <= now_s < utterance.end_s - 0.01:
            first = round((now_s - utterance.start_s) * SPEECH_RATE)
            heard = utterance.samples[first : first + SPEECH_RATE // FPS]
            return int(np.digitize(heard.std() / utterance.samples.std(), _MOUTH_LEVELS))
    return 0


def write_clip(path: Path, images: Iterable[Image.Image], fps: int, samples: Samples) -> None:
    """Write a small MP4. Unlike a cut that is sent to a model, it may use look-ahead to save bytes."""

    def fill(output: OutputContainer) -> None:
        rest = iter(images)
        first = next(rest)
        options = {"preset": "faster", "tune": "animation", "crf": "24", "threads": "1", "g": "600"}
        video = output.add_stream("libx264", fps, options, width=first.width, height=first.height)
        audio = output.add_stream("aac", SPEECH_RATE, {"aac_pns": "0"}, layout="mono", bit_rate=32_000)
        sound = AudioFrame.from_ndarray(samples[None], "fltp", "mono")
        sound.sample_rate, sound.pts, sound.time_base = SPEECH_RATE, 0, Fraction(1, SPEECH_RATE)
        for index, image in enumerate(chain([first], rest)):
            frame = VideoFrame.from_ndarray(np.asarray(image))
            frame.pts, frame.time_base = index, Fraction(1, fps)
            output.mux(video.encode(frame))
        output.mux([*video.encode(None), *audio.encode(sound), *audio.encode(None)])

    data = write_mp4(fill)
    with write_errors(path), replacing(path) as scratch:
        scratch.write_bytes(data)
