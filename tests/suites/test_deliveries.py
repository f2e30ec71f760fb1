"""Suites of emotion items: from a corpus's files, from a team's sheet, and from CREMA-D's publishers."""

import hashlib
import shutil
from collections import Counter
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import numpy as np
import pytest

from socialcue import InputError, StoppedError, build, check, fetch, load_suite, save_suite
from socialcue.axes.emotion.twins import level_db
from socialcue.media.inspect import inspect
from socialcue.media.sound import to_pcm, wav_bytes
from socialcue.suites.deliveries import LEVEL_DB, crema_d
from socialcue.suites.deliveries.corpora import VOTES_FILE, listeners_note, read_votes
from tests.support.feelings import write_deliveries
from tests.support.recordings import SHARED, needs_shared, write_recording
from tests.support.runs import socialcue
from tests.support.speech import RATE, voice

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:{}\nsize 1\n"


def write(path, gain=0.5, seconds=0.5):
    (path := Path(path)).parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".wav":
        path.write_bytes(wav_bytes(to_pcm(gain * voice(seconds))[:, None], RATE))
    else:
        write_recording(path.with_suffix(".mp4"), seconds, samples=gain * voice(seconds))
        path.with_suffix(".mp4").rename(path)


def assert_matched(suite):
    assert [level_db(item) for item in suite.items] == pytest.approx([LEVEL_DB] * len(suite.items), abs=0.5)
    lengths_s = {(item.twin, round(inspect(Path(item.media)).duration_s, 2)) for item in suite.items}
    assert len(lengths_s) == len({item.twin for item in suite.items})


def test_ravdess_gives_each_feelings_strongest_take_on_video_where_a_twin_has_it():
    write("in/Actor_01/03-01-01-01-01-01-01.wav", 0.02)
    write("in/Actor_01/03-01-05-01-01-01-01.wav", 0.5, 0.4)
    write("in/Actor_01/03-01-05-02-01-01-01.wav", 0.9, 0.8)
    write("in/Actor_01/01-01-05-02-01-01-01.mp4")
    write("in/Actor_01/03-02-05-02-01-01-01.wav")
    write("in/Actor_01/03-01-04-02-02-01-01.wav")
    for name, gain, seconds in (("01-01-01-01-01-01-02", 0.05, 0.6), ("01-01-04-02-01-01-02", 0.9, 1)):
        write(f"in/Video/{name}.mp4", gain, seconds)
        write(f"in/Actor_02/03{name[2:]}.wav")
    built = build("in", "in/suite")
    assert [(item.id, Path(item.media).suffix) for item in built.suite.items] == [
        ("ravdess-01-01-angry", ".wav"),
        ("ravdess-01-01-neutral", ".wav"),
        ("ravdess-02-01-neutral", ".mp4"),
        ("ravdess-02-01-sad", ".mp4"),
    ]
    assert inspect(Path(built.suite.items[0].media)).duration_s == pytest.approx(0.8)
    assert built.skipped == {
        "songs": 1,
        "further takes or copies of a feeling": 4,
        "deliveries whose twin has only one feeling": 1,
    }
    assert_matched(built.suite)
    assert check("in/suite").findings == ()
    assert build("in", "in/suite").suite == load_suite("in/suite").replace(origin={})


def test_crema_ds_pointers_and_broken_files_are_named_and_one_speaker_is_warned_of():
    for feeling in ("ANG", "NEU"):
        write(f"in/AudioWAV/1001_DFA_{feeling}_XX.wav")
        Path(f"in/1001_DFA_{feeling}_XX.flv").write_text(POINTER)
    write("in/AudioWAV/1076_MTI_SAD_XX.wav")
    write("in/AudioWAV/1001_DFA_HAP_XX.wav", gain=0)
    Path("in/AudioWAV/1001_DFA_SAD_XX.wav").write_text("cut short")
    printed = socialcue("build", "in", "--out", "suite")
    assert printed.status == 3
    for part in ("2: Git LFS pointers", "lists as faulty", "HAP_XX.wav holds no sound", "SAD_XX.wav cannot"):
        assert part in printed.out
    assert "Add a second speaker's twin" in " ".join(printed.err.split())
    assert [item.options for item in load_suite("suite").items] == [("angry", "neutral")] * 2
    assert [each.kind for each in check("suite").findings] == ["one speaker"]


def test_files_of_one_feeling_make_no_suite():
    write("in/1001_DFA_ANG_XX.wav")
    with pytest.raises(InputError, match="at least two feelings"):
        build("in", "suite")
    with pytest.raises(InputError, match="no option but --out"):
        build("in", "suite", target="left")
    assert not Path("suite").exists()


def test_a_teams_sheet_is_warned_of_for_its_loudness_and_build_matches_it():
    write_deliveries(folder="own", gain_db=5)
    rows = [
        f"{who}{n},Emotion,{name.lower()}.wav,{name},It came.,{who}"
        for who in "ab"
        for n, name in enumerate(["Angry", "SAD"])
    ]
    Path("own/lines.csv").write_text("\n".join(["ID,Axis,File,Feeling,Words,Twin", *rows]))
    [found] = check("own/lines.csv").findings
    assert "sad deliveries are louder than angry ones in 2 of 2 twins" in found.message
    before = {path: path.read_bytes() for path in Path("own").glob("*.wav")}
    assert_matched(build("own/lines.csv", "matched").suite)
    assert check("matched").findings == ()
    assert before == {path: path.read_bytes() for path in before}
    assert load_suite(save_suite("matched", "again.xlsx")).items == load_suite("matched").items


@pytest.fixture
def publishers(monkeypatch):
    """CREMA-D's two hosts, as folders. Listeners misheard one clip of the fourth actor's."""
    rows = [
        '"","FileName","VoiceVote","VoiceLevel","FaceVote","FaceLevel","MultiModalVote","MultiModalLevel"'
    ]
    write("take.flv")
    for actor in range(1001, 1005):
        for feeling in ("ANG", "HAP", "NEU", "SAD", "FEA"):
            name, right = f"{actor}_DFA_{feeling}_XX", feeling[0]
            heard, seen = "N" if (actor, right) == (1004, "S") else right, "A:N" if right == "A" else right
            rows.append(f'"{len(rows)}","{name}","{heard}","50","{seen}","50","{right}","50"')
            for host in ("text", "media"):
                Path(host, "VideoFlash").mkdir(parents=True, exist_ok=True)
            copy = Path(shutil.copy("take.flv", f"media/VideoFlash/{name}.flv"))
            digest = hashlib.sha256(copy.read_bytes()).hexdigest()
            Path(f"text/VideoFlash/{name}.flv").write_text(POINTER.format(digest))
    Path("text", VOTES_FILE).parent.mkdir()
    Path("text", VOTES_FILE).write_text("\n".join(rows))
    handler = partial(SimpleHTTPRequestHandler, directory=Path.cwd())
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=(0.01,)).start()
        for name, host in (("TEXT_URL", "text"), ("MEDIA_URL", "media")):
            monkeypatch.setattr(crema_d, name, f"http://127.0.0.1:{server.server_port}/{host}")
        yield
        server.shutdown()


def test_fetch_checks_each_clip_resumes_and_gives_the_listeners_accuracy(publishers):
    spoilt = Path("media/VideoFlash/1003_DFA_SAD_XX.flv")
    spoilt.write_text("<html>")
    with pytest.raises(StoppedError, match=r"SAD_XX\.flv does not have the hash"):
        fetch("crema-d", "sample")
    with pytest.raises(InputError, match="unfinished"):
        load_suite("sample")
    shutil.copy("take.flv", spoilt)
    Path("media/VideoFlash/1001_DFA_ANG_XX.flv").unlink()
    assert fetch("crema-d", "sample", first=1).counts == {"emotion items": 4, "speakers": 1}
    assert fetch("crema-d", "sample").counts == {"emotion items": 12, "speakers": 3}
    note = load_suite("sample").notes["emotion.accuracy"]
    assert "12 clips: 100% by voice, 88% by face, 100% by both. On all 20: 95% by voice, 90% by face" in note


@needs_shared("emotion/crema-d")
def test_the_sample_of_the_real_votes_is_balanced():
    votes = read_votes(SHARED / "emotion/crema-d/summaryTable.csv")
    takes = [take for twin in crema_d.sample(votes) for take in twin]
    assert Counter(take.feeling for take in takes) == dict.fromkeys(["angry", "happy", "neutral", "sad"], 31)
    assert "On all 7,442" in listeners_note(votes, [take.path.stem for take in takes])


@pytest.mark.slow
@needs_shared("emotion/ravdess")
def test_real_takes_are_matched():
    suite = build(SHARED / "emotion/ravdess", "suite").suite
    assert (len(suite.items), len({item.unit for item in suite.items})) == (48, 6)
    assert_matched(suite)
    assert check("suite").findings == ()
    assert max(np.abs(np.fromfile(item.media, "<i2", offset=44)).max() for item in suite.items) < 32_000
