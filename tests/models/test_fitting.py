from dataclasses import replace

import numpy as np
import pytest

from socialcue.core.errors import CallError
from tests.support.recordings import strength, tones, write_recording
from tests.support.services.asking import ask, clip_of, model_of
from tests.support.services.chat import ChatService


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    """Noise, which compresses badly, and which turns bright for the last frame only. A tone ends it."""
    random = np.random.default_rng(0)

    def draw(index, size):
        return random.integers(0, 100, (size[1], size[0], 3), np.uint8) + np.uint8(150 * (index == 29))

    path = tmp_path_factory.mktemp("fitting") / "busy.mp4"
    return write_recording(path, 3, samples=tones(3, [(2.5, 3, 440)]), fps=10, size=(384, 216), draw=draw)


def ask_within(most_bytes, route, clip):
    with ChatService(route) as service:
        model = model_of(service.spec())
        model.dialect = replace(model.dialect, most_bytes=most_bytes)
        return ask(model, clip), service.calls[0]


def test_a_video_over_the_limit_gets_coarser_and_keeps_its_end(recording):
    reply, call = ask_within(60_000, "dashscope", clip_of(recording, quality="source"))
    height, width, _ = call.frames[-1][1].shape
    assert f"encoded again at {width}x{height}" in reply.sent
    assert (call.frames[-1][0], call.frames[-1][1].mean() > 150) == (pytest.approx(2.9), True)
    assert strength(call.sound[40_000:48_000], 440) > 0.3


def test_a_sound_over_the_limit_is_compressed_whole(recording):
    reply, call = ask_within(20_000, "dashscope", clip_of(recording, input="audio"))
    assert "MP3" in reply.sent
    assert strength(call.sound[40_000:48_000], 440) > 0.3


def test_frames_over_the_limit_are_thinned_and_keep_the_last(recording):
    reply, call = ask_within(100_000, "openai", clip_of(recording, input="video"))
    assert reply.sent == f"thinned to {len(call.frames)} frames over the whole clip"
    assert (call.frames[0][0], call.frames[-1][0]) == (0, 2.9)


@pytest.mark.parametrize("streams", ["av", "audio"])
def test_what_cannot_fit_is_not_sent(streams, recording):
    with pytest.raises(CallError, match="cannot be made to fit"):
        ask_within(1000, "dashscope", clip_of(recording, input=streams))
