"""Regenerate the clips with which `socialcue probe` tells whether a route hears and sees.

    python benchmarks/make_probe.py src/socialcue/bundled/probe

The four clips of a group differ in one thing, and share their question and options. A model that
misses that thing gives all four the same answer, and so gets exactly one right.
"""

import argparse
from pathlib import Path

import numpy as np

from socialcue.axes.who.records import WhoItem
from socialcue.core.items import LETTERS
from socialcue.media.sound import SPEECH_RATE
from socialcue.suites.stage.animation import write_clip
from socialcue.suites.stage.drawing import Appearance, Framing, Placement, Pose, draw_frame
from socialcue.suites.stage.voice import speak
from socialcue.suites.suite import Suite, write_suite

FPS = 2
SIZE = (384, 216)
QUESTIONS = {
    "hears": ("Which word does the speaker name?", ("window", "garden", "coffee", "music")),
    "sees": ("What colour is the woman's jacket?", ("red", "green", "blue", "yellow")),
    "hears_end": (
        "Which word is named at the very end of the clip?",
        ("river", "table", "morning", "doctor"),
    ),
    "syncs": (
        'What colour is the woman\'s jacket at the moment when she says "look"?',
        ("red", "green", "blue", "yellow"),
    ),
}
# The option that each clip of a group holds: in no order, so that a clip's number says nothing.
ORDERS = {"hears": (2, 0, 3, 1), "sees": (1, 3, 0, 2), "hears_end": (3, 2, 1, 0), "syncs": (0, 3, 2, 1)}
# The sync clips share one picture and one word. Only the word's time tells them apart.
SYNC_COLOURS, SYNC_COLOUR_S = ("blue", "yellow", "red", "green"), 3


def contents(probe, option):
    """The jacket's colours in turn, the duration, and what is said from which second."""
    if probe == "sees":
        return [option], 2, {0.3: "Hello there."}
    if probe == "hears":
        return ["purple"], 2.5, {0.3: f"The word is {option}."}
    if probe == "syncs":
        return SYNC_COLOURS, 4 * SYNC_COLOUR_S, {SYNC_COLOURS.index(option) * SYNC_COLOUR_S + 1.2: "Look!"}
    return (
        ["purple"],
        45,
        {0.5: "Please listen to the end.", 21: "Keep listening.", 42.6: f"The word is {option}."},
    )


def write_probe_clip(path, colours, duration_s, speech):
    samples = np.zeros(round(duration_s * SPEECH_RATE), np.float32)
    for start_s, text in speech.items():
        spoken = speak("ljspeech", text)
        samples[round(start_s * SPEECH_RATE) :][: len(spoken)] = spoken
    frames, framing = [], Framing((Placement(0, 320, 105, 1.25),), 0.5)
    for colour in colours:
        still = draw_frame(
            "office", framing, [Appearance(colour, "jacket", "bob", "brown", "light")], [Pose()]
        )
        frames += [still.resize(SIZE)] * round(duration_s * FPS / len(colours))
    write_clip(path, frames, FPS, samples)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out.resolve()
    items = []
    for probe, (question, options) in QUESTIONS.items():
        for index in ORDERS[probe]:
            path = out / f"clip-{len(items) + 1:02}.mp4"
            write_probe_clip(path, *contents(probe, options[index]))
            choice = {"question": question, "options": options, "answer": LETTERS[index]}
            items.append(WhoItem(id=path.stem, axis="who", media=str(path), tags={"probe": probe}, **choice))
    write_suite(Suite(name="probe", items=items), out)


if __name__ == "__main__":
    main()
