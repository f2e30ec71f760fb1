import pickle

import numpy as np
import pytest

from socialcue.agents.playout import Playout
from socialcue.agents.wires import Audio
from socialcue.core.calls import CallRecord
from socialcue.core.spool import Spool
from socialcue.media.sound import to_pcm


def tone(rate):
    return 0.5 * np.sin(2 * np.pi * 440 * np.arange(2 * rate) / rate)


@pytest.mark.parametrize("rate", [8_000, 24_000, 44_100])
@pytest.mark.parametrize("messages", [1, 7, 100])
def test_sound_at_another_rate_plays_without_a_seam_however_it_is_sent(rate, messages):
    playout = Playout(16_000, lambda: 0.0)
    for part in np.array_split(to_pcm(tone(rate)), messages):
        playout.play(Audio(part.tobytes(), rate))
    assert playout.queued_s == pytest.approx(2, abs=0.005)
    assert playout.samples(0.01, 1.99) == pytest.approx(tone(16_000)[160:-160], abs=0.002)


def test_sound_that_has_left_memory_is_read_cut_and_sent_whole():
    data = np.random.default_rng(0).bytes(3_000_000)
    spool = Spool(data)
    assert spool.read(5, 9) == data[5:9]
    spool.truncate(2_000_000)
    spool.append(b"end")
    record = pickle.loads(pickle.dumps(CallRecord(wav=spool)))
    assert b"".join(record.wav.blocks()) == data[:2_000_000] + b"end"
