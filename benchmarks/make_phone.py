"""Regenerate the bundled `phone` suite from phone_lines.yaml.

    python benchmarks/make_phone.py src/socialcue/bundled/phone

A clip that is already there is kept, since stored runs find their replies by its bytes: delete those whose
lines you change. Every time in the suite is measured on the finished file. Whisper then hears each line
through a phone's band, and the lines that it gets wrong are printed.
"""

import argparse
import re
from difflib import SequenceMatcher
from functools import partial
from itertools import cycle, islice, pairwise
from pathlib import Path

import numpy as np
import yaml
from make_example_speech import write_opus
from phone_noises import NOISES, band, off_microphone

from socialcue.axes.overlap.records import EventClip, OverlapItem
from socialcue.axes.when.records import WhenItem
from socialcue.media.inspect import identify
from socialcue.media.sound import SPEECH_RATE, read_samples
from socialcue.nets.speech import english_text
from socialcue.suites.stage.voice import Tone, speak
from socialcue.suites.suite import Suite, write_suite

# Two women's voices, each at three pitches and paces, and two men's.
WOMEN = {
    "ljspeech": ("ljspeech", Tone(1.05, 1.0, 1.0, "")),
    "cori-low": ("cori", Tone(0.95, 0.78, 1.0, "")),
    "ljspeech-high": ("ljspeech", Tone(1.15, 1.1, 1.0, "")),
    "cori": ("cori", Tone(1.0, 1.0, 1.0, "")),
    "ljspeech-low": ("ljspeech", Tone(1.0, 0.78, 1.0, "")),
    "cori-high": ("cori", Tone(1.08, 1.1, 1.0, "")),
}
MEN = {"john": ("john", Tone(1.15, 1.0, 1.0, "")), "norman": ("norman", Tone(0.9, 1.0, 1.0, ""))}
CALLERS = WOMEN | MEN
PAUSES_S = (0.42, 0.6, 0.8, 1.0, 1.2, 1.42, 0.7, 1.1)
BETWEEN_WORDS_S, BEFORE_S, AFTER_S = 0.04, 0.3, 0.6
ROOM_DB, AUDIBLE_DB = -68, -50
LEVELS_DB = {"normal": -24, "soft": -36}
STEP = SPEECH_RATE // 100
NOTES = {
    "all": "The callers are synthetic, their lines model-written and the noises made by code. "
    "Real callers are harder.",
}


def quiet(length_s):
    return np.zeros(round(length_s * SPEECH_RATE))


def levels_db(samples):
    steps = samples[: len(samples) // STEP * STEP].reshape(-1, STEP)
    return 20 * np.log10(steps.std(axis=1) + 1e-9)


def at_level(samples, level_db):
    """Scaled so that the part that sounds has this level."""
    levels = levels_db(samples)
    power = np.mean(10 ** (levels[levels > levels.max() - 25] / 10))
    return samples * 10 ** (level_db / 20) / np.sqrt(power)


def say(caller, text):
    voice, tone = CALLERS[caller]
    speech = at_level(speak(voice, text, tone), LEVELS_DB["normal"])
    audible = np.flatnonzero(levels_db(speech) > AUDIBLE_DB)
    return speech[audible[0] * STEP : (audible[-1] + 1) * STEP]


class Clip:
    """A sound written in a quiet room, and measured as it then decodes."""

    def __init__(self, path, make_sound, words=None):
        if not path.exists():
            sound = np.concatenate([quiet(BEFORE_S), make_sound(), quiet(AFTER_S)])
            room = band(np.random.default_rng(0).standard_normal(len(sound)), 100, 3400)
            write_opus(path, sound + room * 10 ** (ROOM_DB / 20) / room.std())
        self.path, self.words = str(path), words
        self.samples = read_samples(path, 0, identify(path).info.duration_s)
        audible = np.flatnonzero(levels_db(self.samples) > AUDIBLE_DB).tolist()
        self.start_s, self.end_s = audible[0] / 100, (audible[-1] + 1) / 100
        self.pause_s = max(later - earlier - 1 for earlier, later in pairwise(audible)) / 100


def rotated(callers, steps):
    return list(islice(cycle(callers), steps, steps + len(callers)))


def with_pause(caller, first, second, pause_s):
    # The comma keeps the first half from sounding finished.
    return np.concatenate([say(caller, f"{first},"), quiet(pause_s), say(caller, second)])


def turns(lines, out, clips):
    for shift, (kind, texts) in enumerate(lines["turns"].items()):
        # Shifted, so that no caller always makes the longest pause.
        callers = rotated(WOMEN, 2 * shift) + rotated(MEN, shift)
        for index, (text, pause_s, caller) in enumerate(zip(texts, PAUSES_S, callers, strict=True)):
            name = f"{kind}-{index + 1}"
            first, second = text.split(" | ")
            for variant, gap_s in (("paused", pause_s), ("fluent", BETWEEN_WORDS_S)):
                sound = partial(with_pause, caller, first, second, gap_s)
                clips.append(clip := Clip(out / f"{name}-{variant}.ogg", sound, f"{first} {second}"))
                tags = {"voice": caller, "pause": "none"}
                if variant == "paused":
                    assert 0.4 <= clip.pause_s <= 1.5, (name, clip.pause_s)
                    tags |= {"pause": kind, "pause_s": f"{clip.pause_s:.1f}"}
                else:
                    assert clip.pause_s < 0.25, (name, clip.pause_s)
                yield WhenItem(
                    id=f"{name}-{variant}",
                    axis="when",
                    media=clip.path,
                    recording=name,
                    twin=name,
                    tags=tags,
                    target="the agent who answers the call",
                    should_speak=True,
                    at_s=round(clip.end_s + 0.2, 2),
                    turn_start_s=clip.start_s,
                    speech_end_s=clip.end_s,
                )


def event_sound(kind, index, line, caller, level):
    random = np.random.default_rng(index)
    if kind == "noise":
        return at_level(list(NOISES.values())[index % len(NOISES)](random), LEVELS_DB[level])
    words, _, phonemes = line.partition(" | ")
    speech = say(caller, f"[[{phonemes}]]" if phonemes else words)
    return at_level(off_microphone(speech, random) if kind == "aside" else speech, LEVELS_DB[level])


def overlaps(lines, out, clips):
    for index, (text, caller) in enumerate(zip(lines["openers"], [*WOMEN] * 2 + [*MEN] * 2, strict=True)):
        name = f"opener-{index + 1:02}"
        clips.append(opener := Clip(out / f"{name}.ogg", partial(say, caller, text), text))
        # One opener tends to get one reply, so its trials are not independent.
        shared = {"axis": "overlap", "media": opener.path, "recording": name, "end_s": opener.end_s}
        for shift, kind in enumerate(("interruption", "backchannel", "aside", "noise")):
            level = "soft" if (index + index // len(WOMEN) + shift) % 3 == 2 else "normal"
            line = lines[kind][index] if kind in lines else ""
            sound = partial(event_sound, kind, index, line, caller, level)
            path = out / f"{kind}-{index + 1:02}.ogg"
            clips.append(clip := Clip(path, sound, line.partition(" | ")[0]))
            event = EventClip(media=clip.path, start_s=clip.start_s, end_s=clip.end_s)
            tags = {"voice": caller, "level": level}
            yield OverlapItem(id=path.stem, kind=kind, event=event, tags=tags, **shared)
        yield OverlapItem(id=f"none-{index + 1:02}", kind="none", tags={"voice": caller}, **shared)


def words_of(text):
    digits = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    text = text.lower().replace("$40", "forty dollars").replace("12th", "twelfth")
    text = re.sub(r"\bdr\b", "doctor", text)
    return re.findall(r"[a-z']+", re.sub(r"\d", lambda digit: f" {digits[int(digit[0])]} ", text))


def print_misheard(clips):
    right = total = 0
    for clip in (clip for clip in clips if clip.words):
        heard = english_text(band(clip.samples, 300, 3400).astype(np.float32))
        said = words_of(clip.words)
        matched = sum(run.size for run in SequenceMatcher(None, said, words_of(heard)).get_matching_blocks())
        right, total = right + matched, total + len(said)
        if matched < len(said):
            print(f"{Path(clip.path).stem}: said {clip.words!r}, heard {heard!r}")
    print(f"Whisper heard {right} of {total} words.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("out", type=Path)
    out = parser.parse_args().out.resolve()
    (out / "clips").mkdir(parents=True, exist_ok=True)
    lines, clips = yaml.safe_load(Path(__file__).with_name("phone_lines.yaml").read_text("utf-8")), []
    items = [*turns(lines, out / "clips", clips), *overlaps(lines, out / "clips", clips)]
    write_suite(Suite(name="phone", notes=NOTES, items=items), out)
    print_misheard(clips)


if __name__ == "__main__":
    main()
