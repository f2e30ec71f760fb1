"""Telling voices apart: the rules on made-up voice prints, and the networks on synthetic speech."""

import numpy as np

from socialcue.media.sound import SPEECH_RATE, to_pcm, wav_bytes
from socialcue.recordings.stretches import Stretch, find_stretches
from socialcue.recordings.voices import voice_turns, with_voices
from socialcue.transcripts import Turn
from tests.support.galleries import drawn
from tests.support.sightings import LEFT, RIGHT, views


def stretches(people, alike=0.5, length_s=2.0):
    """One stretch every 3 s for each letter. One person's prints have a cosine of 0.85, and two's `alike`."""
    found = []
    for number, person in enumerate(people):
        voice = np.zeros(64, np.float32)
        voice[[0, 1 + "abc".index(person), 10 + number]] = np.sqrt([alike, 0.85 - alike, 0.15])
        found.append(Stretch((3.0 * number, 3.0 * number + length_s), voice))
    return found


def named(found, seen=()):
    return "".join(turn.speaker[-1] if turn.speaker else "?" for turn in voice_turns(found, seen))


def test_voices_are_numbered_as_they_come():
    assert named(stretches("babcac")) == "121323"


def test_a_voice_that_may_be_another_gets_no_name():
    assert named(stretches("ababa", alike=0.71)) == "1?1?1"


def test_one_odd_stretch_founds_no_voice_and_unclear_speech_has_none():
    assert named([*stretches("aaba"), Stretch((12, 14))]) == "11?1?"
    assert named(stretches("abab", length_s=0.6)) == "????"
    assert named([]) == ""


def test_lips_part_two_voices_that_sound_the_same():
    found = stretches("ababab", alike=0.83)
    seen = views(18, {LEFT: [s.span for s in found[::2]], RIGHT: [s.span for s in found[1::2]]})
    assert (named(found), named(found, seen)) == ("111111", "121212")


def test_a_stretch_in_which_the_lips_change_over_has_no_speaker():
    found = stretches("aaa", length_s=3.0)
    assert named(found, views(9, {LEFT: [(0, 4.5), (6, 9)], RIGHT: [(4.5, 6)]})) == "1?1"


def test_a_cue_gets_a_voice_only_if_no_other_is_in_it():
    voices = [Turn("voice 1", 0, 3, ""), Turn("voice 2", 3, 6, ""), Turn(None, 6, 9, "")]
    cues = [Turn(None, *span, "Words.") for span in ((0, 3.2), (1, 4), (3, 6), (5, 9), (20, 21))]
    assert [cue.speaker for cue in with_voices(cues, voices)] == ["voice 1", None, "voice 2", None, None]


def test_the_networks_tell_two_synthetic_voices_apart(tmp_path):
    john, kristin = drawn("john").takes, drawn("kristin").takes
    takes = [john[1], kristin[1], john[2], kristin[2]]
    path, samples = tmp_path / "mix.wav", np.concatenate([take.samples for take in takes])
    path.write_bytes(wav_bytes(to_pcm(samples)[:, None], SPEECH_RATE))
    turns = voice_turns(find_stretches(path, len(samples) / SPEECH_RATE))
    assert [turn.speaker for turn in turns] == ["voice 1", "voice 2", "voice 1", "voice 2"]
    starts_s = np.cumsum([0, *(len(take.samples) / SPEECH_RATE for take in takes)])
    for turn, take, at_s in zip(turns, takes, starts_s, strict=False):
        assert np.allclose(turn.span, np.add(take.span, at_s), atol=0.15)
