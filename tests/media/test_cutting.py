import io
from fractions import Fraction

import av
import numpy as np
import pytest

from socialcue.core.errors import InputError
from socialcue.media import cutter
from socialcue.media.inspect import identify
from tests.support.clips import clip_of, cut_all, reference
from tests.support.recordings import (
    SHARED,
    decode_frames,
    decode_sound,
    frame_number,
    needs_shared,
    numbered_frame,
    strength,
    tones,
    write_recording,
)


def numbers(clip):
    return [frame_number(pixels) for _, pixels in decode_frames(clip.mp4())]


def packets(clip):
    with av.open(io.BytesIO(clip.mp4())) as container:
        return [(packet.stream.type, packet.pts, bytes(packet)) for packet in container.demux()]


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    samples = tones(8, [(1, 4, 440), (4, 8, 1500)])
    return write_recording(tmp_path_factory.mktemp("media") / "talk.mp4", 8, samples=samples, title="SECRET")


@pytest.fixture(scope="module")
def two_futures(tmp_path_factory):
    """Two lossless recordings that are the same up to 3.3 s, and differ in sound and picture from then on."""
    paths, rate = [], 44_100
    for future in (0, 1):
        samples = tones(7, [(0, 2.3, 300), (3.3, 7, 900 + 700 * future)], rate, noise=0.02)

        def draw(index, size, future=future):
            return numbered_frame(index + (2000 * future if index / 25 >= 3.3 else 0), size)

        path = tmp_path_factory.mktemp("future") / "a.mkv"
        paths.append(write_recording(path, 7, samples=samples, rate=rate, draw=draw))
    return paths


@pytest.mark.parametrize("quality", ["compact", "source"])
@pytest.mark.parametrize(("end_s", "floor_s"), [(3.3, None), (3.3, 3.3), (3.3, 5.3), (3.3, 5.37), (6.3, 3.3)])
def test_sources_that_differ_only_after_the_cut_give_identical_packets(two_futures, end_s, floor_s, quality):
    one, other = (clip_of(path, 0.5, end_s, floor_s, quality=quality) for path in two_futures)
    assert packets(one) == packets(other)


@pytest.mark.parametrize("floor_s", [None, 6.0, 6.13])
@pytest.mark.parametrize(("end_s", "last_frame"), [(4.0, 99), (4.01, 100), (3.87, 96), (1.05, 26)])
def test_a_clip_ends_on_the_last_frame_before_the_cut(talk, end_s, last_frame, floor_s):
    clip = clip_of(talk, 1.0, end_s, floor_s)
    assert (numbers(clip)[0], numbers(clip)[-1]) == (25, last_frame)
    with av.open(io.BytesIO(clip.mp4())) as container:
        assert container.duration / av.time_base == pytest.approx(end_s - 1, abs=0.002)


def test_a_prefix_keeps_its_sound_up_to_the_cut_without_a_seam(talk):
    samples = clip_of(talk, 0, 3.5, 6.0).samples()
    assert len(samples) == 3.5 * 16_000
    assert np.abs(samples - tones(3.5, [(1, 4, 440)]))[24_000:-200].max() < 0.05


def test_the_held_floor_is_the_last_frame_over_room_tone(talk):
    clip = clip_of(talk, 0, 7.0, 4.0)
    after = [frame_number(pixels) for time_s, pixels in decode_frames(clip.mp4()) if time_s > 4]
    assert after == [99] * 15
    tone = clip.samples()[int(4.1 * 16_000) :]
    assert 0.0003 < tone.std() < 0.003
    assert max(strength(tone, 440), strength(tone, 1500)) < 0.001


def test_sound_and_picture_do_not_drift_apart(tmp_path):
    def flash(index, size):
        return np.full((size[1], size[0], 3), 255 * (25 <= index / 30 < 26), np.uint8)

    samples = tones(30, [(25, 26, 1000)], 48_000)
    clip = clip_of(write_recording(tmp_path / "a.mp4", 30, samples=samples, rate=48_000, fps=30, draw=flash))
    frames = decode_frames(clip.mp4())
    index, flash_s = next((i, time_s) for i, (time_s, pixels) in enumerate(frames) if pixels.mean() > 127)
    assert np.argmax(np.abs(decode_sound(clip.mp4())) > 0.2) / 16_000 == pytest.approx(25, abs=0.005)
    assert 25 <= flash_s < 25.2
    assert index / clip.fps == pytest.approx(flash_s, abs=0.2)


@pytest.mark.parametrize("quality", ["compact", "source"])
@pytest.mark.parametrize(
    ("streams", "hears", "sees"),
    [("av", True, "picture"), ("audio", True, None), ("video", False, "picture"), ("masked", True, "black")],
)
def test_input_ablations_change_the_clip_itself(talk, streams, hears, sees, quality):
    clip = clip_of(talk, input=streams, quality=quality)
    frames = decode_frames(clip.mp4())
    assert (decode_sound(clip.mp4()) is not None) == clip.has_sound == hears
    assert (None if not frames else "picture" if frames[-1][1].max() > 30 else "black") == sees
    assert b"SECRET" not in clip.mp4()


@pytest.mark.parametrize(
    ("name", "subtitled"), [("a.mp4", False), ("a.mp4", True), ("a.mov", False), ("a.mkv", True)]
)
def test_a_whole_clip_loses_its_metadata_and_its_other_tracks(talk, tmp_path, name, subtitled):
    with av.open(str(talk)) as source, av.open(str(tmp_path / name), "w") as output:
        output.metadata.update(comment="SECRET", creation_time="2020-02-02T02:02:02Z")
        copies = [output.add_stream_from_template(stream) for stream in source.streams]
        copies[0].metadata.update(title="SECRET", handler_name="SECRET")
        words = output.add_mux_stream("mov_text" if name == "a.mp4" else "subrip") if subtitled else None
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = copies[packet.stream_index]
            output.mux(packet)
        if words is not None:
            line = av.Packet(b"\x00\x06SECRET")
            line.stream, line.time_base, line.pts, line.dts, line.duration = words, Fraction(1), 0, 0, 1
            output.mux(line)
    clip = clip_of(tmp_path / name, quality="source")
    with av.open(io.BytesIO(clip.mp4())) as sent:
        assert (len(sent.streams), "creation_time" in sent.metadata) == (2, False)
    assert (b"SECRET" in clip.mp4(), numbers(clip)) == (False, list(range(200)))


@pytest.mark.parametrize("is_open_ended", [False, True])
def test_a_file_is_copied_in_place_however_it_states_the_size_of_its_media(talk, tmp_path, is_open_ended):
    with (
        av.open(str(talk)) as source,
        av.open(tmp_path / "a.mp4", "w", options={"movflags": "faststart"}) as out,
    ):
        out.metadata.update(comment="SECRET")
        copies = [out.add_stream_from_template(stream) for stream in source.streams]
        for packet in (packet for packet in source.demux() if packet.size):
            packet.stream = copies[packet.stream_index]
            out.mux(packet)
    data = bytearray((tmp_path / "a.mp4").read_bytes())
    at = data.index(b"\0\0\0\x08free")  # FFmpeg keeps this room for a size of 64 bits.
    data[at : at + 16] = (
        b"\0\0\0\x08free\0\0\0\0mdat" if is_open_ended else b"\0\0\0\x01mdat" + (len(data) - at).to_bytes(8)
    )
    (tmp_path / "a.mp4").write_bytes(data)
    clip = clip_of(tmp_path / "a.mp4", quality="source")
    assert (len(clip.mp4()), b"SECRET" in clip.mp4(), numbers(clip)) == (len(data), False, list(range(200)))


def test_source_quality_copies_a_whole_clip_and_keeps_every_frame_of_a_cut(talk):
    whole = decode_frames(clip_of(talk, quality="source").mp4())
    assert all((a[1] == b[1]).all() for a, b in zip(whole, decode_frames(talk.read_bytes()), strict=True))
    assert numbers(clip_of(talk, 2, 3, quality="source")) == list(range(50, 75))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("a.mov", {}),
        ("a.mkv", {"codecs": ("libx264", "aac")}),
        ("a.webm", {"rate": 48_000}),
        ("a.m4a", {"rate": 44_100}),
        ("a.mp3", {"rate": 44_100}),
        ("phone.wav", {"rate": 8000}),
        ("surround.mp4", {"rate": 48_000, "layout": "5.1"}),
        ("odd.mp4", {"size": (191, 107)}),
        ("a.flv", {"rate": 44_100}),
        ("a.mpg", {"rate": 44_100, "codecs": ("mpeg2video", "mp2")}),
        ("late.mkv", {"offset_s": 40}),
        ("late.ts", {"offset_s": 10, "rate": 48_000}),
    ],
)
@pytest.mark.slow
def test_media_as_devices_save_it(tmp_path, name, options):
    samples = tones(8, [(5, 6, 800)], options.get("rate", 16_000))
    clip = clip_of(write_recording(tmp_path / name, 8, samples=samples, **options), 4.0, 7.02)
    sound = clip.samples()
    assert len(sound) == round(3.02 * 16_000)
    # A container's clock starts at the codec's priming, up to one frame before the first sample.
    assert np.argmax(np.abs(sound) > 0.1) / 16_000 == pytest.approx(1, abs=0.07)
    if clip.has_picture:
        assert numbers(clip)[-1] in (173, 174, 175)


def test_joined_files_play_through_their_seam(tmp_path):
    parts = [
        write_recording(
            tmp_path / f"{layout}.mp3", samples=tones(3, [(0, 3, hertz)], 44_100), rate=44_100, layout=layout
        )
        for layout, hertz in (("mono", 500), ("stereo", 900))
    ]
    (tmp_path / "joined.mp3").write_bytes(b"".join(part.read_bytes() for part in parts))
    sound = clip_of(tmp_path / "joined.mp3", 1, 5).samples()
    assert min(strength(sound[:8000], 500), strength(sound[-8000:], 900)) > 0.3


def test_frames_without_times_of_their_own_are_refused(tmp_path):
    with pytest.raises(InputError, match="Convert it to MP4"):
        identify(write_recording(tmp_path / "a.avi", 1, samples=None))


def test_a_still_stretch_of_variable_rate_video_keeps_the_frame_rate(tmp_path):
    clip = clip_of(write_recording(tmp_path / "a.mp4", 6, frame_times=[0, 0.1, 0.5, 4.5, 5.9]), 1, 5)
    assert numbers(clip) == [2] * 17 + [3] * 3


def test_a_rotated_video_is_sent_upright(tmp_path):
    def on_its_side(index, size):
        return np.rot90(numbered_frame(index, size[::-1]), -1).copy()

    path = write_recording(tmp_path / "a.mp4", 2, size=(108, 192), rotation=90, draw=on_its_side)
    for quality in ("compact", "source"):
        clip = clip_of(path, quality=quality)
        assert (clip.size, numbers(clip)[-1]) == ((192, 108), 49)


def test_cover_art_is_no_picture(tmp_path):
    with av.open(str(tmp_path / "a.mp3"), "w") as output:
        audio = output.add_stream("libmp3lame", 16_000, layout="mono")
        art = output.add_stream("png", width=64, height=64, pix_fmt="rgb24")
        art.disposition = av.stream.Disposition.attached_pic
        output.mux(art.encode(av.VideoFrame.from_ndarray(numbered_frame(5, (64, 64)))) + art.encode(None))
        frame = av.AudioFrame.from_ndarray(tones(2)[None], "fltp", "mono")
        frame.sample_rate = 16_000
        output.mux(audio.encode(frame) + audio.encode(None))
    clip = clip_of(tmp_path / "a.mp3")
    assert (clip.has_sound, clip.has_picture) == (True, False)


def test_a_video_without_sound_is_sent_as_pictures(tmp_path):
    clip = clip_of(write_recording(tmp_path / "a.mp4", 2, samples=None))
    assert (clip.has_sound, len(clip.samples()), numbers(clip)[-1]) == (False, 0, 49)


def test_thinned_frames_keep_their_times_and_the_last(talk):
    frames = clip_of(talk, 1, 4).frames(fps=1)
    assert [(time_s, frame_number(image)) for time_s, image in frames] == [
        (0, 25),
        (0.96, 49),
        (1.96, 74),
        (2.96, 99),
    ]


def test_a_broken_download_is_as_long_as_what_arrived(talk, tmp_path):
    data = clip_of(talk).mp4()
    (tmp_path / "half.mp4").write_bytes(data[: len(data) // 2])
    assert 2 < identify(tmp_path / "half.mp4").info.duration_s < 6


@pytest.mark.parametrize("content", [b"", b"<html>Not found</html>"])
def test_undecodable_media_is_named(tmp_path, content):
    (tmp_path / "call.mp4").write_bytes(content)
    with pytest.raises(InputError, match=r"call\.mp4 cannot be decoded"):
        identify(tmp_path / "call.mp4")


def test_a_file_whose_header_is_whole_and_whose_data_is_lost_is_undecodable(talk, tmp_path):
    data = clip_of(talk).mp4()
    header = data[: data.index(b"mdat") + 4]
    (tmp_path / "hollow.mp4").write_bytes(header.ljust(len(data), b"\0"))
    with pytest.raises(InputError, match="decoded"):
        identify(tmp_path / "hollow.mp4")


def test_a_sweep_is_encoded_once_and_a_second_model_not_at_all(talk, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path))
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "10")
    encoded = []
    encode = cutter.encode_master
    monkeypatch.setattr(cutter, "encode_master", lambda ref: encoded.append(ref) or encode(ref))
    refs = [reference(talk, 0, 4.3 + step, 4.3) for step in range(-3, 9)]
    first, second = cut_all(refs), cut_all(refs)
    assert len(encoded) == 1
    assert first == second


def test_a_damaged_cache_entry_is_made_again(talk, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path))
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "10")
    first = cut_all([reference(talk, 0, 3)])
    (entry,) = (tmp_path / "clips").iterdir()
    entry.write_bytes(entry.read_bytes()[:-100])
    assert cut_all([reference(talk, 0, 3)]) == first


def test_the_cache_stays_under_its_cap(talk, tmp_path, monkeypatch):
    monkeypatch.setenv("SOCIALCUE_CACHE", str(tmp_path))
    monkeypatch.setenv("SOCIALCUE_CLIP_CACHE_MB", "0.2")
    cut_all([reference(talk, 0, 6 + step / 10) for step in range(10)])
    assert 0 < sum(path.stat().st_size for path in (tmp_path / "clips").iterdir()) <= 200_000


@needs_shared("call", "video")
@pytest.mark.parametrize("name", ["call/bank-call.wav", "video/friday.mp4", "video/tears-of-steel.webm"])
def test_real_files_last_as_long_as_the_span_asked_for(name):
    clip = clip_of(SHARED / name, 1.0, 5.5)
    assert len(decode_sound(clip.wav())) == 4.5 * 16_000
    assert clip.samples().std() > 1e-4
    assert not clip.has_picture or len(decode_frames(clip.mp4())) in (23, 24)
