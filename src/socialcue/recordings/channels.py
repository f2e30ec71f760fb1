"""A call with one party on each channel: when each side speaks, and which speaker is on which."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from math import inf

from socialcue.core.calls import Channel
from socialcue.core.timeline import Timeline
from socialcue.media.sound import SIDES, Pcm
from socialcue.recordings.spans import Spans
from socialcue.speech.activity import SideSpeech, call_timeline, speech_by_channel
from socialcue.transcripts.turns import Turn


class ChannelSpeech(Spans):
    def __init__(self, heard: SideSpeech) -> None:
        super().__init__(heard.spans)
        self.heard = heard


Channels = Mapping[Channel, ChannelSpeech]
"""The speech on each side."""

_MOST_SHARED = 0.8
"""Where this much of each side's speech is the other's too, the channels may hold one mix."""
_TOGETHER_S = 0.2
_OWN_SIDE = 2.0
"""How much more of a speaker's time their own channel is active, when the two differ."""


def channel_speech(blocks: Iterable[Pcm]) -> Channels:
    """Empty where the two channels hold the same voices."""
    left, right = (ChannelSpeech(side) for side in speech_by_channel(blocks, channels=2))
    return {} if are_one_mix(left, right) else {"left": left, "right": right}


def timeline_of(caller: Spans, agent: Spans, duration_s: float) -> Timeline:
    """The timeline of a call, with all that was heard of each side that has a channel."""
    one, other = (
        side.heard if isinstance(side, ChannelSpeech) else SideSpeech(tuple(side)) for side in (caller, agent)
    )
    return call_timeline(one, other, duration_s)


def are_one_mix(left: Spans, right: Spans) -> bool:
    """A side that talks over the other shares most of its speech too, but does not start with it."""
    most_s = max(side.covered_s(0, inf) for side in (left, right))
    if not most_s or sum(right.covered_s(*span) for span in left) < _MOST_SHARED * most_s:
        return False
    onsets = Spans((start_s - _TOGETHER_S, start_s + _TOGETHER_S) for start_s, _ in right)
    return (
        sum(bool(onsets.meeting(start_s, start_s)) for start_s, _ in left) >= min(len(left), len(right)) / 2
    )


def other_side(side: Channel) -> Channel:
    return "right" if side == "left" else "left"


def channel_turns(channels: Channels) -> list[Turn]:
    """Who speaks when, without words."""
    turns = (Turn(side, *span, "") for side, speech in channels.items() for span in speech)
    return sorted(turns, key=lambda turn: turn.start_s)


def with_speakers(turns: Sequence[Turn], channels: Channels) -> list[Turn]:
    """Give each turn to the channel that sounds for longest during it."""
    return [
        replace(turn, speaker=max(SIDES, key=lambda side: channels[side].covered_s(turn.start_s, turn.end_s)))
        for turn in turns
    ]


def speaker_sides(turns: Sequence[Turn], channels: Channels) -> dict[str, Channel]:
    """The side of each speaker who is clearly on one, the most talkative first. Empty if all share a side."""
    found = []
    speakers = {turn.speaker for turn in turns if turn.speaker and channels}
    for speaker in speakers:
        own = Spans((turn.start_s, turn.end_s) for turn in turns if turn.speaker == speaker)
        active_s = {side: sum(channels[side].covered_s(*span) for span in own) for side in SIDES}
        # Someone who only ever speaks over another is on the side whose speech is most like theirs.
        likeness = {
            side: active_s[side] / (Spans([*own, *channels[side]]).covered_s(0, inf) or 1) for side in SIDES
        }
        side = max(SIDES, key=likeness.__getitem__)
        if active_s[side] > _OWN_SIDE * active_s[other_side(side)] * (len(speakers) > len(SIDES)):
            found.append((-active_s[side], speaker, side))
    sides = {speaker: side for _, speaker, side in sorted(found)}
    if len(speakers) == len(sides) == 1:
        wordless = other_side(*sides.values())
        sides[wordless] = wordless
    return sides if len(set(sides.values())) == len(SIDES) else {}


def without_noises(channels: Channels, turns: Sequence[Turn], sides: Mapping[str, Channel]) -> Channels:
    """A user's transcript tells a cough or a baby from speech better than the sound does."""
    kept = {}
    for side in set(sides.values()):
        said = Spans(
            (turn.start_s, turn.end_s) for turn in turns if sides.get(turn.speaker or "", side) == side
        )
        spans = (span for span in channels[side] if not said or said.meeting(*span))
        kept[side] = ChannelSpeech(channels[side].heard._replace(spans=tuple(spans)))
    return kept
