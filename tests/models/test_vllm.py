"""What the vllm route sends. test_real_vllm.py shows what the server makes of it."""

import json

import numpy as np
import pytest

from socialcue.routes.base import Needs
from tests.support.recordings import tones, write_recording
from tests.support.runs import run_items, socialcue, who, write_items
from tests.support.services.asking import ask, clip_of, model_of
from tests.support.services.chat import ChatService
from tests.support.services.gemini import GeminiService

EVEN = np.arange(300) / 10
DENSE_THEN_SPARSE = np.concatenate([np.arange(250) / 25, np.arange(10, 30, 0.5)])


@pytest.mark.parametrize(
    ("times", "quality", "params"),
    [
        (EVEN, "compact", {}),
        (EVEN, "compact", {"max_frames": 31}),
        (EVEN, "source", {}),
        (DENSE_THEN_SPARSE, "compact", {}),
        (DENSE_THEN_SPARSE, "source", {}),
    ],
)
@pytest.mark.slow
def test_the_rate_that_is_named_puts_a_flash_at_its_beep(times, quality, params, tmp_path):
    def draw(index, size):
        return np.full((size[1], size[0], 3), 255 * (20 <= times[index] < 22), np.uint8)

    sound = tones(30, [(20, 22, 880)])
    path = write_recording(
        tmp_path / "flash.mp4", 30, samples=sound, frame_times=times.tolist(), size=(32, 32), draw=draw
    )
    with ChatService("vllm") as service:
        ask(service.spec(), clip_of(path, 29, quality=quality), params=params)
    [call] = service.calls
    fps = call.body["mm_processor_kwargs"]["fps"]
    flash = next(index for index, (_, pixels) in enumerate(call.frames) if pixels.mean() > 128)
    assert np.argmax(abs(call.sound) > 0.2) / 16_000 == pytest.approx(20, abs=0.05)
    assert flash / fps == pytest.approx(20, abs=2 / fps)
    assert call.body["media_io_kwargs"]["video"]["video_backend"] == "opencv"


def test_a_video_has_an_id_that_changes_with_the_clip_and_with_its_settings(tmp_path):
    path = write_recording(tmp_path / "call.mp4", 2)
    with ChatService("vllm") as service:
        for end_s, params in ((1, {}), (1, {}), (2, {}), (1, {"mm_processor_kwargs": {"max_pixels": 9}})):
            ask(service.spec(), clip_of(path, end_s), params=params)
    first, again, *others = (call.body["messages"][0]["content"][0]["uuid"] for call in service.calls)
    assert first == again
    assert len({first, *others}) == 3


@pytest.mark.parametrize("size", [(320, 180), (640, 480), (1920, 1080)])
@pytest.mark.parametrize("duration_s", [1, 30, 100, 590])
def test_no_clip_is_planned_past_the_context(size, duration_s):
    needs = Needs(True, True, duration_s, 30, size=size)
    assert model_of("vllm:omni").estimate(needs).input_tokens < 32_768 - 2000


@pytest.mark.parametrize(
    ("route", "fps"), [("vllm", 2), ("llamacpp", 2), ("openai", 1), ("sglang", None), ("gemini", None)]
)
def test_paper_sends_the_authors_frame_rate_or_all_frames_at_the_sources_size(route, fps):
    write_recording(write_items([]) / "talk.mp4", 4, size=(704, 96))
    with GeminiService() if route == "gemini" else ChatService(route) as service:
        run = run_items([who(0, media="talk.mp4", end_s=None)], service.spec(), preset="paper", input="video")
    [call] = service.calls
    assert (len(call.frames), call.frames[0][1].shape[1]) == (4 * fps + 1 if fps else 100, 704)
    assert run.results.conditions["fps"] == str(fps or "-")


@pytest.mark.parametrize(("context_tokens", "limit"), [(32_768, 8192), (8192, None)])
def test_a_token_limit_that_the_context_has_no_room_for_is_left_to_the_server(context_tokens, limit):
    with ChatService("vllm") as service:
        run_items([who(0)], service.spec(), preset="paper", params={"context_tokens": context_tokens})
    assert service.calls[0].body.get("max_tokens") == limit


@pytest.mark.parametrize(
    ("route", "duration_s", "status", "said"),
    [
        ("vllm", 30, 0, ""),
        ("vllm", 90, 0, "smaller picture"),
        ("vllm", 240, 2, "does not fit the 32,768 tokens"),
        ("ollama", 30, 2, "max_frames=62"),
    ],
)
def test_a_dry_run_finds_the_clip_that_cannot_keep_the_papers_rate(route, duration_s, status, said):
    write_recording(
        write_items([]) / "talk.mp4", duration_s, samples=None, frame_times=[0, duration_s], size=(1280, 720)
    )
    suite = write_items([who(0, media="talk.mp4", end_s=None)])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("socialcue.runs.dry_run._bytes_per_s", lambda *_: _nothing())
        printed = socialcue("run", suite, "--model", f"{route}:omni", "--paper", "--dry-run", "--out", "run")
    assert (printed.status, said in printed.err, bool(printed.err)) == (status, True, bool(said))


async def _nothing():
    return 0


def test_a_rate_or_size_that_source_quality_ignores_is_named():
    options = ["--quality", "source", "--fps", "2", "--max-side", "320", "--out", "run", "--json"]
    printed = socialcue("run", write_items([who(0)]), "--model", "baseline:random", *options)
    assert json.loads(printed.out)["complete"]
    assert ("--fps does nothing" in printed.err, "--max-side does nothing" in printed.err) == (True, True)


def test_a_run_that_cannot_name_the_rate_says_so_beside_its_scores():
    write_recording(write_items([]) / "talk.mp4", 1)
    with ChatService("vllm", trusts_mm_kwargs=False) as service:
        params = {"mm_processor_kwargs": None, "sound_apart": True}
        run = run_items([who(0, media="talk.mp4")], service.spec(), params=params)
    assert "do not line up" in run.results.notes["warning"][0]
