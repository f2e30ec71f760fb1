"""One recording as a conversation: who holds the floor, who answers whom, and who is heard alone."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import permutations
from math import ceil, floor
from pathlib import Path
from typing import Any

from socialcue.calls.measures import is_dead_air
from socialcue.calls.moments import Moments, OverlapMoment, Said, TurnMoment, moments
from socialcue.core.timeline import Channel, Span, TurnRules
from socialcue.recordings.channels import Channels, other_side
from socialcue.recordings.lines import SpokenLine, runs_of
from socialcue.recordings.seating import Seating
from socialcue.recordings.words import ends_sentence, is_substantive
from socialcue.speech.activity import SideSpeech, call_timeline
from socialcue.speech.spans import TOUCHING_S, gaps, joined, length_s, within
from socialcue.transcripts.speakers import speaker_named

RULES = TurnRules()
LAPSE_S = 5.0
"""After a longer silence, what comes is neither a reply nor the same turn."""
SLOW_S = 2.0
"""A reply that comes after a longer gap is slow."""
EDGE_S = 0.5
"""How far a transcript and the sound may differ on where a turn starts or ends."""

CLIP_S = 30.0
"""The longest that a clip reaches back from its cut."""
INTO_TURN_S = 1.0
"""A listener must have heard this much of a turn to be asked about it."""

_LEAD_IN_S = 1.5
"""A "well" or a "yes" opens a turn if the rest follows this soon."""
_SHORTEST_ANCHOR_S, _LONGEST_ANCHOR_S = 0.8, 3.0
_ANCHOR_GAP_S = 0.4
_PUNCTUATED_FROM = 0.2
"""The share of lines that end a sentence, from which a missing full stop means something."""


@dataclass(frozen=True)
class Dyad:
    """One speaker's turns, and what one listener did with each, by the analysis that scores calls."""

    listener: str
    channel: Channel | None
    """The speaker's side, if the listener is on the other."""
    speaker_speech: SideSpeech
    listener_speech: SideSpeech
    duration_s: float
    said: tuple[Said, ...] = ()
    """The speaker's words, where they are known."""

    @cached_property
    def moments(self) -> Moments:
        """Find the turns and overlaps. A turn that ends the call is among them, since it can be played."""
        timeline = call_timeline(self.speaker_speech, self.listener_speech, self.duration_s)
        found = moments(timeline, RULES, self.said)
        return replace(found, turns=(*found.turns, found.closing)) if found.closing else found

    def turn_at(self, at_s: float) -> TurnMoment | None:
        """Return the speaker's turn that holds this time, or has only just ended."""
        turns = self.moments.turns
        index = bisect_right(turns, at_s, key=lambda turn: turn.caller_turn[0]) - 1
        return turns[index] if index >= 0 and at_s <= turns[index].caller_turn[1] + EDGE_S else None

    def cuts_off(self, reply_s: float) -> bool:
        """Tell whether the speaker had not finished when the listener began this reply."""
        turn = self.turn_at(reply_s)
        return bool(turn and turn.turn.cut_off and reply_s < max(turn.caller_turn[1], turn.at_s + EDGE_S))

    def played(self, turn: Span) -> Span:
        """Return the turn since its last lapse, at which a listener would have been right to speak."""
        return max(joined(within(self.speaker_speech.spans, *turn), LAPSE_S + TOUCHING_S), default=turn)

    def ends_call(self, turn: TurnMoment) -> bool:
        return turn.reply is None and not within(self.speaker_speech.spans, turn.at_s, self.duration_s)

    def mistake(self, turn: TurnMoment) -> str | None:
        """Name what the listener did wrong with a turn, as a tag says it, if anything."""
        if turn.turn.cut_off:
            return "cut_off"
        if turn.no_response:
            return "no_response"
        if (turn.turn.gap_s or 0) > SLOW_S:
            return "slow"
        silence = turn.dead_air
        return "dead_air" if silence and is_dead_air(length_s(silence), silence[0] > turn.at_s) else None


def overlap_mistake(moment: OverlapMoment) -> str | None:
    if moment.overlap.void or moment.overlap.stopped == (moment.kind == "interruption"):
        return None
    return "false_stop" if moment.overlap.stopped else "talked_over"


@dataclass(eq=False)
class Floor:
    """One holding of the floor: one person's lines, with nobody else in the pauses between them."""

    lines: list[SpokenLine]

    @property
    def speaker(self) -> str | None:
        return self.lines[0].speaker

    @property
    def start_s(self) -> float:
        return self.lines[0].start_s

    @property
    def under_way_s(self) -> float:
        """Return the time from which a listener has heard enough of the turn to be asked about it."""
        return self.lines[0].begun_s + INTO_TURN_S

    @cached_property
    def end_s(self) -> float:
        return max(line.end_s for line in self.lines)

    @cached_property
    def substantive(self) -> bool:
        return is_substantive(" ".join(line.text for line in self.lines))


@dataclass(eq=False)
class Conversation:
    """The lines of one recording, with what is known of its speakers and channels."""

    name: str
    media: Path
    duration_s: float
    lines: Sequence[SpokenLine]
    cast: Mapping[str, str] = field(default_factory=dict)
    """How to describe each speaker, where the user says."""
    channels: Channels = field(default_factory=dict)
    sides: Mapping[str, Channel] = field(default_factory=dict)
    """The channel of each speaker who is clearly on one."""
    has_picture: bool = False
    warnings: Sequence[str] = ()
    saved: Path | None = None
    """The transcript that was made for the recording, if one was."""
    is_model_labelled: bool = False
    seating: Seating = field(default_factory=Seating)

    def __post_init__(self) -> None:
        self.lines = lines = sorted(
            self.lines, key=lambda line: (line.start_s, line.end_s, line.speaker or "")
        )
        self.speakers = sorted({line.speaker for line in lines if line.speaker})
        texts = [line.text for line in lines if line.text]
        self.punctuated = sum(map(ends_sentence, texts)) >= _PUNCTUATED_FROM * (len(texts) or 1)
        self._longest_line_s = max((length_s(line.span) for line in lines), default=0.0)
        self._dyads: dict[tuple[str | None, str], Dyad] = {}
        self._others: dict[str | None, list[Span]] = {}
        self._alone: dict[str, list[Span]] = {}

    def speaker_named(self, name: str, side: Channel | None) -> str | None:
        """Find a speaker by the transcript's name for them, or else by their channel."""
        on_side = (speaker for speaker, own in self.sides.items() if own == side)
        return speaker_named(name, self.speakers) or next(on_side, None)

    def item_fields(self, axis: str, label: str) -> dict[str, Any]:
        """Return the fields that every item made from this conversation has. `label` ends its id."""
        return {"id": f"{self.name}-{label}", "axis": axis, "media": str(self.media), "recording": self.name}

    def descriptions(self, clip: Span) -> Mapping[str, str]:
        """Describe those who need no anchor in a clip: by the cast, or else by their place in the picture."""
        return {**self.seating.descriptions(clip), **self.cast}

    def descriptions_at(self, at_s: float) -> Mapping[str, str]:
        """Describe those who need no anchor in any clip that is cut at this time."""
        return self.descriptions((at_s - CLIP_S, at_s))

    @property
    def cast_advice(self) -> str:
        if self.cast:
            return " (the cast lacks them)"
        return f" (--cast can name them by {'their looks' if self.has_picture else 'voice or role'})"

    def others(self, speaker: str | None) -> list[Span]:
        """Return the spans in which anyone but this speaker speaks."""
        if speaker not in self._others:
            self._others[speaker] = joined(line.span for line in self.lines if line.speaker != speaker)
        return self._others[speaker]

    def dyad(self, speaker: str | None, listener: str) -> Dyad:
        """Pair two people's speech: from the sound if each has a channel, and otherwise from their lines."""
        if (speaker, listener) not in self._dyads:
            own, other = ([line for line in self.lines if line.speaker == who] for who in (speaker, listener))
            side = self.sides.get(speaker or "")
            if side and self.sides.get(listener) == other_side(side):
                speech = [self.channels[side], self.channels[other_side(side)]]
            else:
                side = None
                speech = [SideSpeech(tuple(joined(runs_of(lines)))) for lines in (own, other)]
            said = tuple((*span, word.strip()) for line in own for word, span in line.placed_words)
            self._dyads[speaker, listener] = Dyad(listener, side, speech[0], speech[1], self.duration_s, said)
        return self._dyads[speaker, listener]

    def dyads(self, role: str | None) -> list[Dyad]:
        """Return a dyad for each listener with one other party: the other channel, or the other speaker."""
        by_side = {side: speaker for speaker, side in reversed(list(self.sides.items()))}
        if role and role in self.sides:
            by_side[self.sides[role]] = role
        speakers = sorted(by_side.values() or self.speakers)
        if len(speakers) != 2:
            return []
        return [self.dyad(*two) for two in permutations(speakers) if role in (None, two[1])]

    def lines_between(self, start_s: float, end_s: float) -> list[SpokenLine]:
        first, last = (
            bisect_left(self.lines, at_s, key=lambda line: line.start_s)
            for at_s in (start_s - self._longest_line_s, end_s)
        )
        return [line for line in self.lines[first:last] if line.end_s > start_s]

    def text_between(self, start_s: float, end_s: float) -> str:
        said = (line.text_between(start_s, end_s) for line in self.lines_between(start_s, end_s))
        return " ".join(filter(None, said))

    @cached_property
    def floors(self) -> list[Floor]:
        """Return every turn in order of its start, acknowledgements included."""
        floors: list[Floor] = []
        latest: dict[str | None, Floor] = {}
        for line in self.lines:
            if line.speaker in latest and self._goes_on(latest[line.speaker], line):
                latest[line.speaker].lines.append(line)
            else:
                latest[line.speaker] = Floor([line])
                floors.append(latest[line.speaker])
        return floors

    def anchors(self, speaker: str, start_s: float, end_s: float) -> list[Span]:
        """Find stretches between two times in which the speaker is heard alone, long enough to be known."""
        if speaker not in self._alone:
            own = runs_of(line for line in self.lines if line.speaker == speaker and line.heard)
            phrases = joined(own, _ANCHOR_GAP_S + TOUCHING_S)
            self._alone[speaker] = joined(gap for run in phrases for gap in gaps(self.others(speaker), *run))
        found = []
        for first_s, last_s in within(self._alone[speaker], start_s, end_s):
            while last_s - first_s >= _SHORTEST_ANCHOR_S:
                found.append((first_s, min(first_s + _LONGEST_ANCHOR_S, last_s)))
                first_s += _LONGEST_ANCHOR_S
        return found

    def _goes_on(self, floor: Floor, line: SpokenLine) -> bool:
        last, others = floor.lines[-1], self.others(line.speaker)
        if line.start_s - last.end_s > LAPSE_S or within(others, last.end_s, line.start_s):
            return False
        if any(earlier.substantive for earlier in floor.lines):
            return True
        # A "yeah" said over someone else is an acknowledgement, whatever follows it.
        return line.start_s - last.end_s <= _LEAD_IN_S and not within(others, *last.span)


def anchor_names(*anchors: Span) -> list[str]:
    """Name people by when they speak, on the clip's clock. Equal lengths keep any from standing out."""
    tenths = [(ceil(round(start_s * 10, 3)), floor(round(end_s * 10, 3))) for start_s, end_s in anchors]
    length = min(last - first for first, last in tenths)
    return [f"the person who speaks from {n / 10:.1f} s to {(n + length) / 10:.1f} s" for n, _ in tenths]


def on_clip(span: Span, clip_start_s: float) -> Span:
    return span[0] - clip_start_s, span[1] - clip_start_s
