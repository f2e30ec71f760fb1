"""Find when each channel of a recording speaks, and which speaker is on which."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from math import inf

import numpy as np

from socialcue.core.timeline import Channel, Span
from socialcue.media.sound import SIDES, SPEECH_RATE, Pcm
from socialcue.speech.activity import SideSpeech, speech_by_channel
from socialcue.speech.spans import covered_s, joined, length_s, meeting
from socialcue.transcripts.turns import Turn

Channels = Mapping[Channel, SideSpeech]
"""The speech on each side."""

_MOST_SHARED = 0.8
"""Where this much of each side's speech is the other's too, the channels may hold one mix."""
_TOGETHER_S = 0.2
_SAME_SOUND = 0.1
"""Two channels hold one sound where their difference is under this share of it."""
_OWN_SIDE = 2.0
"""A channel is a speaker's own if it is active for this many times as long as the other while they speak."""


def channel_speech(blocks: Iterable[Pcm], advance: Callable[[float], object] = float) -> Channels:
    """Find the speech on each of two channels. Return none if both hold the same voices.

    What both hold alike, such as an announcement, is neither side's. `advance` is told the seconds heard.
    """
    alike: list[Span] = []

    def compared() -> Iterator[Pcm]:
        at_s = 0.0
        for block in blocks:
            block_s, (left, right) = len(block) / SPEECH_RATE, block.T.astype(np.float32)
            if np.std(left - right) < _SAME_SOUND * left.std():
                alike.append((at_s, at_s + block_s))
            at_s += block_s
            advance(block_s)
            yield block

    heard = speech_by_channel(compared(), channels=2)
    shared = joined(alike)
    own = [tuple(s for s in side.spans if 2 * covered_s(shared, *s) < length_s(s)) for side in heard]
    if 10 * sum(map(len, own)) < sum(len(side.spans) for side in heard):
        return {}
    # A side with nothing else is the one who says it: some systems put one party alone beside the mix.
    left, right = (h._replace(spans=kept or h.spans) for h, kept in zip(heard, own, strict=True))
    return {} if are_one_mix(left.spans, right.spans) else {"left": left, "right": right}


def speech_by_leg(blocks: Iterable[Pcm], count: int) -> dict[int, Sequence[Span]]:
    """Find the speech on each channel, counted from 1. Leave out silent ones, copies and mixes."""
    legs: dict[int, Sequence[Span]] = {}
    for number, side in enumerate(speech_by_channel(blocks, count), 1):
        if side.spans and not any(are_one_mix(side.spans, leg) for leg in legs.values()):
            legs[number] = side.spans
    for number, speech in list(legs.items()):
        if are_one_mix(speech, joined(span for n, leg in legs.items() if n != number for span in leg)):
            del legs[number]
    return legs


def legs_of_speaker(speaker: str, turns: Sequence[Turn], legs: Mapping[int, Sequence[Span]]) -> set[int]:
    """Return the channels that carry a speaker. Return none if any carries others as well."""
    found = set()
    for number, speech in legs.items():
        own_s, others_s = (
            sum(covered_s(speech, *t.span) for t in turns if (t.speaker == speaker) == is_own)
            for is_own in (True, False)
        )
        if own_s > _OWN_SIDE * others_s:
            found.add(number)
        elif others_s <= _OWN_SIDE * own_s:
            return set()
    return found


def are_one_mix(left: Sequence[Span], right: Sequence[Span]) -> bool:
    """Tell whether two channels hold the same speech, and start it together, as no two parties would."""
    most_s = max(covered_s(side, 0, inf) for side in (left, right))
    if not most_s or sum(covered_s(right, *span) for span in left) < _MOST_SHARED * most_s:
        return False
    onsets = joined((start_s - _TOGETHER_S, start_s + _TOGETHER_S) for start_s, _ in right)
    together = sum(bool(meeting(onsets, start_s, start_s)) for start_s, _ in left)
    return together >= min(len(left), len(right)) / 2


def other_side(side: Channel) -> Channel:
    return "right" if side == "left" else "left"


def channel_turns(channels: Channels) -> list[Turn]:
    """Make a turn without words of each span, named after its side."""
    turns = (Turn(side, *span, "") for side, speech in channels.items() for span in speech.spans)
    return sorted(turns, key=lambda turn: turn.start_s)


def with_speakers(turns: Sequence[Turn], channels: Channels) -> list[Turn]:
    """Give each turn to the channel that sounds for longest during it."""
    return [
        replace(turn, speaker=max(SIDES, key=lambda side: covered_s(channels[side].spans, *turn.span)))
        for turn in turns
    ]


def speaker_sides(turns: Sequence[Turn], channels: Channels) -> dict[str, Channel]:
    """Find the side of each speaker who is clearly on one, most talkative first, unless all share one."""
    found = []
    speakers = {turn.speaker for turn in turns if turn.speaker and channels}
    for speaker in speakers:
        own = joined(turn.span for turn in turns if turn.speaker == speaker)
        active_s = {side: sum(covered_s(channels[side].spans, *span) for span in own) for side in SIDES}
        # Someone who only ever speaks over another is on the side whose speech is most like theirs.
        either_s = {side: covered_s(joined([*own, *channels[side].spans]), 0, inf) for side in SIDES}
        side = max(SIDES, key=lambda side: active_s[side] / (either_s[side] or 1))
        if active_s[side] > _OWN_SIDE * active_s[other_side(side)] * (len(speakers) > len(SIDES)):
            found.append((-active_s[side], speaker, side))
    sides = {speaker: side for _, speaker, side in sorted(found)}
    if len(speakers) == len(sides) == 1:
        wordless = other_side(*sides.values())
        sides[wordless] = wordless
    return sides if len(set(sides.values())) == len(SIDES) else {}


def without_noises(channels: Channels, turns: Sequence[Turn], sides: Mapping[str, Channel]) -> Channels:
    """Drop the spans that the user's transcript leaves out, such as a cough or a baby."""
    kept = {}
    for side in set(sides.values()):
        said = joined(turn.span for turn in turns if sides.get(turn.speaker or "", side) == side)
        spans = (span for span in channels[side].spans if not said or meeting(said, *span))
        kept[side] = channels[side]._replace(spans=tuple(spans))
    return kept
