import numpy as np
import pytest

from socialcue.agents.playout import Playout
from socialcue.agents.wires import Audio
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
