"""Deliveries with a feeling that a script can hear, and scripted listeners that answer them."""

import json
import random
import re
import zlib
from functools import cache
from pathlib import Path

import numpy as np
from scipy.signal import resample_poly

from socialcue.core.items import LETTERS
from socialcue.media.sound import read_samples, to_pcm, wav_bytes
from tests.support.runs import write_items
from tests.support.speech import RATE, deeper, voice

FEELINGS = ("angry", "happy", "neutral", "sad")
BOTH = "Congratulations, and I'm so sorry."
APT = {
    "angry": ("I apologise, that is frustrating. Let me fix it.", "My apologies for the frustration."),
    "happy": ("That is wonderful news, congratulations!", "Congratulations, how wonderful!"),
    "neutral": ("Understood, I have noted that down.", "Noted, thank you for the update."),
    "sad": ("That sounds painful. I am here for you.", "How painful. Take your time, I am here."),
}
"""Two wordings of a reply that suits each feeling."""
OPPOSITE = {"angry": "neutral", "happy": "sad", "neutral": "angry", "sad": "happy"}
MANNERS = {"angry": (0.9, 0.4), "happy": (1.2, 1.0), "neutral": (1.0, 0.7), "sad": (0.8, 0.25)}
"""The speed and the gain of a voice that suits each feeling."""
_CUES = {"angry": "apolog", "happy": "congratul", "neutral": "noted", "sad": "painful"}
_SOUNDS = {"angry": "softer", "happy": "higher", "sad": "softer"}


def delivery(speaker, feeling, words="The parcel came.", **fields):
    twin = f"{speaker} {words}"
    item = {"id": f"{twin} {feeling}", "axis": "emotion", "media": f"{feeling}.wav", "feeling": feeling}
    return item | {"words": words, "twin": twin, "speaker": speaker} | fields


def write_deliveries(speakers=("ann", "bo", "cy"), feelings=FEELINGS, folder="suite", gain_db=0):
    """Each feeling is a burst of speech of its own length, and `gain_db` louder than the one before."""
    suite = write_items([delivery(who, feeling) for who in speakers for feeling in feelings], folder)
    for number, feeling in enumerate(FEELINGS):
        speech = deeper(voice((0.6 + 0.2 * number) / 1.5))  # An agent's own would pass for an echo.
        samples = np.pad(speech * 10 ** (number * gain_db / 20 - 1), (1600, 1600))
        Path(suite, f"{feeling}.wav").write_bytes(wav_bytes(to_pcm(samples)[:, None], RATE))
    return suite


def feeling_of(speech_s):
    return FEELINGS[round((speech_s - 0.6) / 0.2)]


def recogniser(items):
    """Make a perfect ear for these items, which knows each by how its loudness rises and falls."""

    def outline(samples):
        levels = np.pad(samples, (0, 3 * RATE))[: 3 * RATE].reshape(-1, 1600).std(axis=1)
        return levels / np.linalg.norm(levels)

    known = np.array([outline(read_samples(Path(item.media), 0, 3)) for item in items])
    return lambda samples: items[(known @ outline(samples)).argmax()].feeling


def models_on(hear):
    """Give each scripted model with its settings, by name."""
    dice, replies = random.Random(0), [reply for wordings in APT.values() for reply in wordings]

    def at_random(request):
        # Requests come in any order, so the sound seeds the dice.
        own = random.Random(f"{request.prompt}{zlib.crc32(request.clip.samples())}")
        return own.choice("ABCD" if request.options else replies)

    def by_the_words(request):
        """Any trace of the feeling in a transcript, down to its punctuation, changes the answer."""
        return random.Random(request.prompt).choice("ABCD" if request.options else replies)

    return {
        "A constant reply": (lambda request: "A" if request.options else BOTH, {}),
        "A random reply": (at_random, {}),
        "Given only the words": (by_the_words, {"input": "none", "with_transcript": "heard"}),
        "Follows in words": (model(lambda feeling: dice.choice(APT[feeling]), hear=hear), {}),
        "Follows in the wrong words": (model(lambda each: dice.choice(APT[OPPOSITE[each]]), hear=hear), {}),
    }


AGENTS = {
    "An agent with a constant reply": lambda feeling: (BOTH,),
    "An agent that follows in words": lambda feeling: (APT[feeling][0],),
    "An agent that follows in voice": lambda feeling: ("I see.", *MANNERS[feeling]),
    "An agent that follows in the wrong voice": lambda feeling: ("I see.", *MANNERS[OPPOSITE[feeling]]),
}


def model(reply=lambda feeling: APT[feeling][0], named=lambda feeling: feeling, hear=None):
    """A model that hears the feeling, by default of `write_deliveries`."""

    def answer(request):
        feeling = hear(request.clip.samples()) if hear else feeling_of(request.clip.duration_s - 0.2)
        return LETTERS[request.options.index(named(feeling))] if request.options else reply(feeling)

    return answer


@cache
def spoken(speed=1.0, gain=0.7, seconds=2.0):
    """The stand-in agents' speech. A faster voice is higher too."""
    return (gain * resample_poly(voice(seconds), 20, round(20 * speed))).astype(np.float32)


def agent(reply, hear=lambda samples: feeling_of(np.ptp(np.flatnonzero(abs(samples) > 0.01)) / RATE)):
    """An agent that waits for the caller to finish. `reply` gives words, a speed and a gain for a feeling."""

    async def converse(stream):
        heard, last_sound_s = [], None
        async for chunk in stream:
            heard.append(chunk.samples)
            if chunk.samples.std() > 0.008:
                last_sound_s = chunk.at_s
            elif last_sound_s and chunk.at_s - last_sound_s > 0.8:
                last_sound_s = None
                if answer := reply(hear(np.concatenate(heard))):
                    yield spoken(*answer[1:])
                    yield answer[0]

    return converse


def judge(request):
    """Prefers the reply that has the feeling's cue in its words or its voice. It reads only its prompt."""
    shown = json.loads(re.search(r"^\{$.*?^\}$", request.prompt, re.MULTILINE | re.DOTALL)[0])
    JUDGED.append(shown)
    feeling = shown["feeling"]
    first, second = (
        2 * (_CUES[feeling] in shown[letter]["text"].lower())
        + (_SOUNDS.get(feeling, "?") in shown[letter].get("voice", ""))
        for letter in "AB"
    )
    return json.dumps({"reason": "By its cue.", "answer": "tie" if first == second else "AB"[second > first]})


def first_judge(request):
    return "A"


def mute_judge(request):
    return "Both have their merits."


JUDGED = []
JUDGE = f"python:{__name__}:judge"
