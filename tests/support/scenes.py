"""Scene scripts for tests, and a stand-in for Piper that hums for a quarter of a second a word."""

import textwrap
from pathlib import Path

from tests.support.recordings import tones

CAST = """\
cast:
  ana: {voice: kristin, wears: green jacket}
  ben: {voice: john, wears: red shirt}
"""
HERTZ = {"kristin": 440, "john": 220, "cori": 660, "ljspeech": 550, "norman": 330}


def write_script(lines, head=CAST, name="scene.yaml"):
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"{head}lines:\n{textwrap.indent(textwrap.dedent(lines).strip(), '  ')}\n")
    return path


def hum(voice, text, tone="neutral"):
    duration_s = 0.25 * len(text.split())
    return tones(duration_s, [(0, duration_s, HERTZ[voice])], noise=0)
