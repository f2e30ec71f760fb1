"""A recording that has lost sound is named, and one that only looks odd is not."""

from pathlib import Path

import av
import numpy as np
import pytest

import socialcue
from socialcue.core.errors import InputError
from socialcue.media.damage import check_whole
from socialcue.media.sound import read_samples, to_pcm
from tests.support.observed import sides_of_call
from tests.support.recordings import write_tracks

RATE = 16_000
NOISE = np.random.default_rng(0).uniform(-0.3, 0.3, 8 * RATE)
FRAGMENTS = {"movflags": "empty_moov", "frag_duration": "1000000"}
FORMS = {
    "a.wav": ("pcm_s16le", {}),
    "a.flac": ("flac", {}),
    "a.mp3": ("libmp3lame", {}),
    "bare.mp3": ("libmp3lame", {"write_xing": "0"}),
    "a.aac": ("aac", {}),
    "a.opus": ("libopus", {}),
    "a.webm": ("libopus", {}),
    "live.webm": ("libopus", {"live": "1"}),
    "a.m4a": ("aac", {"movflags": "faststart"}),
    "live.m4a": ("aac", FRAGMENTS),
}


def write(name, unsent=(0, 0)):
    codec, options = FORMS[name]
    with av.open(name, "w", container_options=options) as file:
        stream = file.add_stream(codec, RATE, layout="mono")
        frame = av.AudioFrame.from_ndarray(to_pcm(NOISE)[None], "s16", "mono")
        frame.sample_rate, frame.pts = RATE, 0
        packets = [*stream.encode(frame), *stream.encode(None)]
        file.mux([p for p in packets if not unsent[0] <= (p.pts or 0) * p.time_base < unsent[1]])
    check_whole(Path(name))
    return Path(name)


@pytest.mark.parametrize("name", ["a.wav", "a.flac", "a.mp3", "a.opus", "a.webm", "a.m4a", "live.m4a"])
def test_a_file_that_was_cut_short_is_damaged(name):
    data = write(name).read_bytes()
    Path(name).write_bytes(data[: len(data) * 7 // 10])
    with pytest.raises(InputError, match=f"{name} is damaged"):
        check_whole(Path(name))


@pytest.mark.parametrize("name", [name for name in FORMS if name != "a.wav"])
def test_a_file_whose_middle_was_never_written_is_damaged(name):
    data = bytearray(write(name).read_bytes())
    third = len(data) // 3
    data[third : 2 * third] = bytes(third)
    Path(name).write_bytes(data)
    with pytest.raises(InputError, match="is damaged"):
        check_whole(Path(name))


@pytest.mark.parametrize("name", ["a.opus", "a.webm", "live.webm", "a.m4a"])
def test_a_gap_in_the_time_stamps_is_silence_and_moves_nothing(name):
    levels = read_samples(write(name, unsent=(2, 5)), 0, 8).reshape(16, -1).std(axis=1)
    assert levels[[1, 2, 11, 14]].min() > 0.05 > 10 * levels[5:9].max()


def with_size(size, tail=b""):
    data = bytearray(write("a.wav").read_bytes())
    at = data.index(b"data") + 4
    data[at : at + 4] = size.to_bytes(4, "little")
    Path("a.wav").write_bytes(data + tail)
    return Path("a.wav")


@pytest.mark.parametrize("size", [0, 0x7FFFF000, 0xFFFFFFFF])
def test_a_wav_file_from_a_live_writer_is_whole(size):
    check_whole(with_size(size))
    assert read_samples(Path("a.wav"), 7, 8).std() > 0.1


def test_sound_after_the_stated_end_is_damage_but_a_large_tag_is_not():
    check_whole(with_size(2 * len(NOISE), b"LIST" + (99_000).to_bytes(4, "little") + bytes(99_000)))
    with pytest.raises(InputError, match=r"says 1\.0 s, and it holds 8\.0 s"):
        check_whole(with_size(2 * RATE))


def test_both_commands_name_a_damaged_call():
    data = write_tracks(Path("a.flac"), [("stereo", np.stack(sides_of_call()))], "flac").read_bytes()
    Path("a.flac").write_bytes(data[: len(data) * 3 // 4])
    for command in (socialcue.observe, socialcue.build):
        with pytest.raises(socialcue.InputError, match=r"a\.flac is damaged: its header says 14\.0 s"):
            command("a.flac", "out", target="right")
