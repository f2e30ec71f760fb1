"""Short turns, and runs of them side by side, since live calls take real time."""

import wave
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from socialcue import api
from socialcue.core.settings import Execution, Settings
from tests.support.recordings import tones, write_recording
from tests.support.runs import when, write_items
from tests.support.services.voice_agent import Script
from tests.support.speech import voice

CALLER_HERTZ, RECORDED_AGENT_HERTZ = 220, 900
QUICK = {
    "greeting_wait_s": 0.6,
    "after_greeting_s": 0.3,
    "no_response_s": 2.5,
    "reply_quiet_s": 0.3,
}
"""Rules that keep a call to a few seconds."""


def turn(number, should_speak=True, **fields):
    """In call.wav, the caller speaks from 1.0 s to 2.2 s, with a pause from 1.3 s to 1.7 s."""
    played = {"media": "call.wav", "channel": "left", "turn_start_s": 1.0, "speech_end_s": 2.2}
    return when(number, should_speak, **played | {"at_s": 2.3 if should_speak else 1.5} | fields)


def write_call(caller=((1.0, 1.3), (1.7, 2.2)), duration_s=3, recorded_agent=((0, 99),)):
    """The recorded agent, on the right, by default never stops."""
    left = tones(duration_s, [(*span, CALLER_HERTZ) for span in caller])
    right = tones(duration_s, [(*span, RECORDED_AGENT_HERTZ) for span in recorded_agent])
    write_recording(
        write_items([]) / "call.wav", duration_s, samples=np.stack([left, right]), layout="stereo"
    )


async def scripted(stream):
    """The loopback agent's script, as a Python agent that takes it from its parameters."""
    script, last_sound_s = Script(**stream.params), None
    yield voice(script.greeting, stream.rate)
    async for chunk in stream:
        if chunk.samples.std() > 0.02:
            if script.yields and last_sound_s is None:
                stream.clear()
            last_sound_s = chunk.at_s
        elif last_sound_s and chunk.at_s - last_sound_s >= script.wait - 1e-6:
            last_sound_s = None
            yield voice(script.reply, stream.rate, script.padding, script.hiss)


def call(items, model, out="run", execution=None, rules=None, **settings):
    """`items` are written to the suite, unless they are None."""
    if items is not None:
        if not Path("suite/call.wav").exists():
            write_call()
        write_items(items)
    settings = Settings(**{"judges": (), "turn_rules": QUICK | (rules or {})} | settings)
    return api.run("suite", model, out, settings, Execution(**execution or {}))


def call_each(items, models, **options):
    """A run for each of the models, by name, all at once."""
    if not Path("suite/call.wav").exists():
        write_call()
    write_items(items)
    with ThreadPoolExecutor(len(models)) as pool:
        runs = {name: pool.submit(call, None, model, name, **options) for name, model in models.items()}
    return {name: run.result() for name, run in runs.items()}


def recording(run, outcome):
    """The caller's samples, the agent's, and their rate."""
    with wave.open(str(run.folder / outcome.call)) as file:
        assert (file.getnchannels(), file.getsampwidth()) == (2, 2)
        pcm = np.frombuffer(file.readframes(file.getnframes()), "<i2").reshape(-1, 2)
        return *(pcm.T / 32768), file.getframerate()
