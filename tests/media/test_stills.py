"""Frames and sound that are made once for a span must be those of each clip's own file."""

import os

import pytest

from socialcue.media import boxes, stills
from socialcue.media.cache import DERIVED, ClipCache
from socialcue.models import fitting
from socialcue.models.base import Request
from tests.support.clips import cut_all, reference
from tests.support.recordings import decode_frames, decode_sound, tones, write_recording
from tests.support.services.asking import model_of


@pytest.fixture(scope="module")
def recording(tmp_path_factory):
    path = tmp_path_factory.mktemp("stills") / "a.mp4"
    return write_recording(
        path, 3, samples=tones(3, [(0.5, 2.5, 440)], 44_100, 0.05), rate=44_100, size=(64, 36)
    )


@pytest.fixture
def _cache(tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path))
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "1")


def sent(clip, most):
    return model_of("llamacpp:omni").pack(Request("when", "?", clip, params={"max_frames": most}))


@pytest.mark.parametrize("settings", [{}, {"input": "video"}, {"input": "audio"}, {"quality": "source"}])
def test_a_request_is_the_same_byte_for_byte(recording, settings):
    ends_s = (0.05, 0.3, 1.1, 1.37, 2.1, 3.1, 10.1)
    refs = [reference(recording, 0, end_s, 2.1, **settings) for end_s in ends_s]
    refs += [reference(recording, **settings), reference(recording, 0.4, 2, **settings)]
    for shared, plain in zip(cut_all(refs, 8), cut_all(refs), strict=True):
        assert isinstance(shared, stills.ClipWithStills) == plain.has_picture
        assert sent(shared, 8) == sent(plain, 8)
        assert sent(shared, 5) == sent(plain, 5)


@pytest.mark.usefixtures("_cache")
def test_frames_are_made_once_for_a_sweep_and_kept_for_the_next_model(recording, monkeypatch):
    made, jpeg = [], stills.as_jpeg
    monkeypatch.setattr(stills, "as_jpeg", lambda image: made.append(1) or jpeg(image))
    refs = [reference(recording, 0, end_s, 2) for end_s in (1, 2, 9, 10)]
    first, second = ([sent(clip, 32) for clip in cut_all(refs, 32)] for _ in range(2))
    assert first == second
    assert len(made) == len(cut_all(refs[-1:])[0].frames())


def test_a_span_too_large_to_hold_as_frames_is_cut_as_usual(recording, monkeypatch):
    monkeypatch.setattr(stills, "_MOST_SHARED_PIXELS", 1000)
    ref = reference(recording, 0, 1, 2)
    assert cut_all([ref], 8) == cut_all([ref])


@pytest.mark.usefixtures("_cache")
def test_frames_never_push_an_encoded_span_out_of_the_cache(tmp_path):
    cache, data = ClipCache(), bytes(400_000)
    cache.put("old", data)
    os.utime(tmp_path / "clips" / "old", (1, 1))
    cache.put(f"old{DERIVED}", data)
    cache.put("new", data)
    assert {path.name for path in (tmp_path / "clips").iterdir()} == {"old", "new"}


def test_a_header_tells_a_constant_rate_and_no_other(recording, tmp_path):
    assert boxes.steady_frames(recording.read_bytes()) == (75, pytest.approx(3))
    uneven = write_recording(tmp_path / "a.mp4", 2, frame_times=[0, 0.1, 0.2, 1, 1.5, 1.9], size=(64, 36))
    for data in (uneven.read_bytes(), recording.read_bytes().replace(b"stts", b"free"), b""):
        assert boxes.steady_frames(data) is None


def test_a_blank_clip_of_repeated_packets_decodes_whole():
    mp4 = fitting.blank(4, 25).mp4()
    frames, samples = decode_frames(mp4), decode_sound(mp4)
    assert [at_s for at_s, _ in frames] == pytest.approx([step / 25 for step in range(100)], abs=1e-3)
    assert len(samples) / 16_000 == pytest.approx(4, abs=0.07)
    assert not samples.any()
    assert not any(pixels.any() for _, pixels in frames)
