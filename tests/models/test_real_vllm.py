"""The vllm route against vLLM itself, which is asked what it derived from each request."""

import json

import pytest

from tests.support.probed import perceiving
from tests.support.recordings import SHARED, needs_shared, write_recording
from tests.support.runs import run_items, socialcue, when, who, write_items
from tests.support.services.vllm import Rendering, needs_vllm, vllm_server

pytestmark = [pytest.mark.slow, needs_vllm]

CONTEXT = 32_768
PADDING_S = 0.07
"""The server hears the padding of the last AAC packet too."""


@pytest.fixture(scope="module", params=["Qwen2_5Omni", "Qwen3OmniMoe"])
def server(request, tmp_path_factory):
    with vllm_server(tmp_path_factory.mktemp("vllm"), request.param) as url:
        yield url


@pytest.fixture
def vllm(server):
    with Rendering(server) as rendering:
        yield rendering
    assert rendering.rejected == []


@pytest.fixture(scope="module")
def recordings(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recordings")
    write_recording(folder / "short.mp4", 6)
    write_recording(folder / "long.mp4", 200, fps=5, size=(640, 480))
    write_recording(folder / "large.mp4", 15, fps=2, size=(3840, 2160))
    return folder


def assert_lasts(found, duration_s, picture=True, sound=True):
    assert found.picture_s == pytest.approx(duration_s * picture, abs=found.pair_s / 2)
    assert found.sound_s == pytest.approx(duration_s * sound, abs=PADDING_S)
    assert found.tokens < CONTEXT - 1000


@pytest.mark.parametrize("quality", ["compact", "source"])
@pytest.mark.parametrize("streams", ["av", "audio", "video", "masked", "none"])
def test_each_stream_lasts_as_long_as_the_clip(vllm, recordings, streams, quality):
    item = who(0, media=str(recordings / "short.mp4"), end_s=None)
    assert run_items([item], vllm.spec(), input=streams, quality=quality).results.complete
    [found] = vllm.derived
    has_picture = streams in ("av", "video", "masked")
    assert_lasts(found, 6, has_picture, streams in ("av", "audio", "masked"))
    assert found.frames == pytest.approx({"compact": 31, "source": 150}[quality] * has_picture, abs=1)


def test_so_does_every_prefix_of_a_sweep(vllm, recordings):
    vllm.answer = lambda call: "B"
    run_items([when(0, media=str(recordings / "short.mp4"))], vllm.spec(), timing="sweep")
    assert len(vllm.derived) == 13
    for duration_s, found in enumerate(vllm.derived, 1):
        assert_lasts(found, duration_s)


@pytest.mark.parametrize(
    ("media", "duration_s", "settings", "frames"),
    [
        ("short.mp4", 0.03, {}, 2),
        ("short.mp4", 0.1, {"quality": "source"}, 4),
        ("short.mp4", 6, {"preset": "paper"}, 14),
        ("short.mp4", 6, {"params": {"max_frames": 7}}, 8),
        ("short.mp4", 6, {"params": {"sound_apart": True}}, 32),
        ("long.mp4", 200, {}, 160),
        ("long.mp4", 150, {"preset": "paper"}, 302),
        ("large.mp4", 15, {"quality": "source"}, 30),
    ],
)
def test_clips_from_one_frame_to_minutes_fit_and_line_up(
    vllm, recordings, media, duration_s, settings, frames
):
    item = who(0, media=str(recordings / media), end_s=duration_s)
    assert run_items([item], vllm.spec(), **settings).results.complete
    [found] = vllm.derived
    assert found.frames == frames
    assert_lasts(found, duration_s)


def test_a_rate_that_parts_picture_from_sound_is_found_before_any_item(vllm, recordings):
    suite = write_items([who(0, media=str(recordings / "short.mp4"))])
    rate = 'mm_processor_kwargs={"fps": 12}'
    printed = socialcue("run", suite, "--model", vllm.spec(), "--out", "run", "--no-probe", "--param", rate)
    assert (printed.status, "from its sound" in printed.err, vllm.derived) == (1, True, [])


def test_so_is_a_context_shorter_than_we_were_told(vllm, recordings):
    suite = write_items([who(0, media=str(recordings / "long.mp4"), end_s=100)])
    options = ["--out", "run", "--no-probe", "--paper", "--param", "context_tokens=65536"]
    printed = socialcue("run", suite, "--model", vllm.spec(), *options)
    assert (printed.status, f"context_tokens={CONTEXT}" in printed.err, vllm.derived) == (2, True, [])


@pytest.mark.parametrize("footage", ["staged", pytest.param("real", marks=needs_shared("video"))])
def test_a_whole_run_with_its_probe_is_accepted(vllm, recordings, footage):
    """Some of the probe's clips share a sound and differ in their picture, which trips the server's cache."""
    vllm.answer = perceiving()
    files = sorted((SHARED / "video").glob("*.*")) if footage == "real" else [recordings / "short.mp4"]
    items = [who(number, media=str(file), end_s=6) for number, file in enumerate(files)]
    suite = write_items([*items, when(9, media=str(files[0]), reference="Hello.")])
    printed = socialcue("run", suite, "--model", vllm.spec(), "--out", "run", "--judge", "none", "--json")
    assert (printed.status, printed.err) == (0, "")
    assert len(vllm.derived) == 12 + json.loads(printed.out)["usage"]["calls"]
    for found in vllm.derived:
        assert found.picture_s == pytest.approx(found.sound_s, abs=found.pair_s)
