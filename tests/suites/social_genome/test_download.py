import json
from pathlib import Path

import pytest

from socialcue.core.errors import InputError, StoppedError, TransientError
from socialcue.media.inspect import inspect
from socialcue.suites import load_suite, youtube
from socialcue.suites.social_genome import fetch
from socialcue.transcripts import read_transcript
from tests.support.recordings import (
    decode_frames,
    decode_sound,
    frame_number,
    strength,
    tones,
    write_recording,
)
from tests.support.runs import socialcue
from tests.support.services.youtube import Site
from tests.support.traces import question

CAPTIONS = b"""WEBVTT

00:00:01.000 --> 00:00:03.000
Too early.

00:00:06.000 --> 00:00:08.000
Leave me alone.

00:01:06.000 --> 00:01:08.000
Too late.
"""


@pytest.fixture(scope="module")
def streams(tmp_path_factory):
    folder = tmp_path_factory.mktemp("streams")
    picture = write_recording(folder / "picture.mp4", 70, samples=None, fps=2, size=(96, 54))
    sound = write_recording(folder / "sound.m4a", 70, samples=tones(70, [(10, 11, 440)], noise=0))
    return picture.read_bytes(), sound.read_bytes()


@pytest.fixture
def site(monkeypatch):
    with Site() as site:
        monkeypatch.setenv("SOCIALCUE_GITHUB_URL", site.url)
        monkeypatch.setenv("SOCIALCUE_YOUTUBE_URL", site.url)
        yield site


def offer(site, offsets):
    """The question files, for videos with these offsets."""
    files = {"qa_test.json": [question(video) for video in offsets]}
    files["trims.json"] = {video: offset for video, offset in offsets.items() if offset is not None}
    site.files |= {f"7646cde/{name}": json.dumps(data).encode() for name, data in files.items()}
    labelled = json.dumps(question(next(iter(offsets)), answer_idx=1)).encode()
    site.files |= {"qa_train.json": labelled, "qa_val.json": labelled}


def test_a_clip_is_cut_to_its_minute_without_an_ffmpeg_program(site, streams, monkeypatch):
    monkeypatch.setenv("PATH", "")
    offer(site, {"-a_q1": 5.0, "gone": 0, "untrimmed": None})
    site.publish("-a_q1", *streams, CAPTIONS)
    printed = socialcue("fetch", "social-genome", "--out", "genome")
    assert printed.status == 0
    assert "gone: its video has gone" in printed.err
    assert "untrimmed: the benchmark does not say" in printed.err

    clip = Path("genome/video/-a_q1.mp4")
    frames = decode_frames(clip.read_bytes())
    assert [frame_number(frames[end][1]) for end in (0, -1)] == [10, 129]
    assert inspect(clip).duration_s == pytest.approx(60, abs=0.05)
    sound = decode_sound(clip.read_bytes()).ravel()
    assert strength(sound[80_000:96_000], 440) > 20 * strength(sound[64_000:79_000], 440)
    assert [(turn.start_s, turn.text) for turn in read_transcript([Path("genome/transcript/-a_q1.vtt")])] == [
        (1, "Leave me alone.")
    ]
    assert [file.name for file in clip.parent.iterdir()] == [clip.name]

    held, gone, untrimmed = load_suite("genome", answers=["genome/social-iq/qa_train.json"]).items
    assert (held.unavailable, held.transcript, held.answer) == (None, "Leave me alone.", "B")
    assert "404" in gone.unavailable
    assert untrimmed.unavailable


def test_a_passing_fault_is_not_recorded_and_the_next_fetch_resumes(site, streams):
    offer(site, {"first": 68.0, "second": 68.0, "third": 68.0})
    for video in ("first", "second", "third"):
        site.publish(video, *streams)
    working = dict(site.files)
    site.files |= {"watch?v=second": (429,), "third/sound.m4a": (404,)}
    with pytest.raises(StoppedError, match=r"(?s)second: .*429.*third: .*404"):
        fetch(Path("genome"))
    assert [item.unavailable for item in load_suite("genome").items] == [
        None,
        *["its video has not been fetched"] * 2,
    ]
    site.files, site.requests = working, []
    fetched = fetch(Path("genome"))
    assert (fetched.counts["clips"], fetched.unavailable) == (3, {})
    assert not [path for path in site.requests if "first" in path or "json" in path]
    assert inspect(Path("genome/video/third.mp4")).duration_s == pytest.approx(2, abs=0.05)


def test_refused_captions_do_not_cost_the_clip(site, streams):
    offer(site, {"video": 68.0})
    site.publish("video", *streams, (429,))
    with pytest.raises(StoppedError, match="subtitles"):
        fetch(Path("genome"))
    site.publish("video", (500,), (500,), CAPTIONS.replace(b"01:08", b"01:12"))
    fetch(Path("genome"))
    assert load_suite("genome").items[0].transcript == "Too late."


def test_a_video_that_comes_back_is_taken_and_first_limits_the_clips(site, streams):
    offer(site, {"back": 68.0, "shortened": 90.0, "later": 0})
    site.publish("shortened", *streams)
    assert list(fetch(Path("genome"), first=2).unavailable) == ["back", "shortened"]
    site.publish("back", *streams, b"WEBVTT\n\n00:01.000 --> 00:03.000\n[Music]\n")
    assert list(fetch(Path("genome"), first=1).unavailable) == ["shortened"]
    assert not [path for path in site.requests if "later" in path]


def test_it_stops_when_every_video_is_refused(site):
    offer(site, {f"video{number}": 0 for number in range(9)})
    site.files |= {f"v=video{number}": (403, "Sign in to confirm you're not a bot") for number in range(9)}
    printed = socialcue("fetch", "social-genome", "--out", "genome")
    assert (printed.status, sum("watch" in path for path in site.requests)) == (3, 5)
    assert "SOCIALCUE_YOUTUBE_COOKIES" in printed.err


@pytest.mark.parametrize(
    ("message", "verdict"),
    [
        ("Video unavailable. This video has been removed by the uploader", "has gone"),
        ("Private video. Sign in if you've been granted access to this video. Use --cookies", "has gone"),
        ("This video is not available", "has gone"),
        ("Sign in to confirm your age. This video may be inappropriate for some users.", "needs a login"),
        ("Video unavailable. The uploader has not made this video available in your country", "barred"),
        ("Sign in to confirm you’re not a bot. Use --cookies-from-browser", None),
        ("Video unavailable. This content isn't available, try again later.", None),
        ("Unable to download webpage: HTTP Error 503: Service Unavailable", None),
        ("Requested format is not available", None),
    ],
)
def test_youtubes_own_messages(message, verdict):
    error = youtube._classified(f"ERROR: [youtube] abc: {message}", has_page=False)
    assert isinstance(error, TransientError) if verdict is None else verdict in str(error)


@pytest.mark.parametrize("answer", [(500,), b"<html>Log in</html>"])
def test_a_question_file_that_does_not_arrive_is_not_kept(site, answer):
    site.files["qa_test.json"] = answer
    with pytest.raises(StoppedError, match=r"qa_test\.json"):
        fetch(Path("genome"))
    assert not Path("genome/qa_test.json").exists()


def test_an_id_cannot_name_a_file_elsewhere(site):
    offer(site, {"../out": 0})
    with pytest.raises(InputError, match="not a video's id"):
        fetch(Path("genome"))
