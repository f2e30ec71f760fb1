"""Agents behind a URL on loopback. A script answers in place of the wire, so that no call takes real time.

An agent is its gap in seconds. A spoiling takes that, and gives the reply of each run that is made.
"""

from pathlib import Path
from unittest.mock import AsyncMock, patch

from socialcue.core.timeline import Timeline
from socialcue.runs.scheduler.client import Client
from tests.support.calls import call, turn
from tests.support.records import record
from tests.support.services.voice_agent import VoiceAgent

sound, poor = 0.8, 1.8


def _reply(gap_s, lag_s=0):
    timeline = Timeline(caller=((1, 2),), agent=((2 + gap_s, 6),), duration_s=7)
    return record(timeline, (1, 2), lag_s=lag_s)


def lags(gap_s):
    """Our own sending is late, which makes the agent seem quick."""
    return [_reply(0.1, lag_s=gap_s)]


def has_changed(gap_s):
    """The same command was run yesterday, when the agent was quick."""
    return [_reply(0.1), _reply(2 * gap_s)]


def run(out, gap_s, spoiling=lambda gap_s: [_reply(gap_s)]):
    items = [turn(number, turn_start_s=1 - number / 10) for number in range(6)]
    with VoiceAgent() as server:
        for reply in spoiling(gap_s):
            with patch.object(Client, "_send", AsyncMock(return_value=reply)):
                made = call(items, server.spec("pcm"), Path(out), execution={"probe": False})
    return made
