"""Lay a scene's speech out in time. The picture and the labels are both read from the result."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from socialcue.core.errors import InputError
from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.suites.stage.script import Scene, ScriptLine
from socialcue.suites.stage.voice import TONES, speak

_LEAD_IN_S = 0.3
_INTERJECTION_GAIN = 0.6


@dataclass(frozen=True)
class Utterance:
    speaker: str
    start_s: float
    samples: Samples

    @property
    def end_s(self) -> float:
        return round(self.start_s + len(self.samples) / SPEECH_RATE, 2)


@dataclass(frozen=True)
class TimedLine:
    """A line, with when it is spoken and how everyone looks meanwhile."""

    number: int
    line: ScriptLine
    listener: str
    start_s: float
    end_s: float
    faces: dict[str, str]


@dataclass(frozen=True)
class TimedScene:
    scene: Scene
    lines: list[TimedLine]
    utterances: list[Utterance]
    duration_s: float

    def sound(self) -> Samples:
        mix = np.zeros(round(self.duration_s * SPEECH_RATE), np.float32)
        for utterance in self.utterances:
            mix[round(utterance.start_s * SPEECH_RATE) :][: len(utterance.samples)] += utterance.samples
        return np.clip(mix, -1, 1)


def lay_out(scene: Scene, path: Path) -> TimedScene:
    lines, utterances = [], []
    now_s, faces = _LEAD_IN_S, dict.fromkeys(scene.cast, "neutral")
    is_level = any(line.feeling for line in scene.lines.values())  # Or loudness would give a feeling away.
    for number, line in scene.lines.items():
        tone = TONES[line.tone]._replace(loudness=1) if is_level else line.tone
        listener = scene.listener(number)
        changes = {line.speaker: line.face, listener: line.listener_face}
        faces = {name: changes.get(name) or face for name, face in faces.items()}
        main = Utterance(line.speaker, now_s, speak(scene.cast[line.speaker].voice, line.say, tone))
        lines.append(TimedLine(number, line, listener, now_s, main.end_s, faces))
        utterances.append(main)
        if line.over:
            samples = speak(scene.cast[line.over.speaker].voice, line.over.say) * _INTERJECTION_GAIN
            spare_s = (len(main.samples) - len(samples)) / SPEECH_RATE
            if spare_s <= 0:
                raise InputError(f"{path}: {line.over.say!r} outlasts the line it is said over. Shorten it.")
            utterances.append(Utterance(line.over.speaker, round(now_s + spare_s / 2, 2), samples))
        now_s = round(main.end_s + line.silence_after_s, 2)
    return TimedScene(scene, lines, utterances, now_s)
