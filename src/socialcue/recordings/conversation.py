"""One recording as a conversation: who holds the floor, who is heard alone, and how to name them."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import permutations
from math import ceil, floor
from pathlib import Path

from socialcue.core.calls import Channel
from socialcue.files.values import folded
from socialcue.recordings.channels import Channels, other_side
from socialcue.recordings.dyad import LAPSE_S, Dyad
from socialcue.recordings.lines import SpokenLine
from socialcue.recordings.spans import Span, Spans
from socialcue.recordings.words import ends_sentence, is_substantive

CLIP_S = 30.0
INTO_TURN_S = 1.0

_LEAD_IN_S = 1.5
"""A "well" or a "yes" opens a turn if the rest follows this soon."""
_SHORTEST_ANCHOR_S, _LONGEST_ANCHOR_S = 0.8, 3.0
_ANCHOR_GAP_S = 0.4
_PUNCTUATED_FROM = 0.2
"""The share of lines that end a sentence, from which a missing full stop means something."""


@dataclass(eq=False)
class Floor:
    """A whole turn: one person's lines, with nobody else in the pauses between them."""

    lines: list[SpokenLine]

    @property
    def speaker(self) -> str | None:
        return self.lines[0].speaker

    @property
    def start_s(self) -> float:
        return self.lines[0].start_s

    @property
    def under_way_s(self) -> float:
        """From here on, a listener has heard enough of the turn to be asked about it."""
        return self.lines[0].begun_s + INTO_TURN_S

    @cached_property
    def end_s(self) -> float:
        return max(line.end_s for line in self.lines)

    @cached_property
    def substantive(self) -> bool:
        return is_substantive(" ".join(line.text for line in self.lines))


@dataclass(eq=False)
class Conversation:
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
    """The transcript that was made for it, if one was."""
    is_model_labelled: bool = False

    def __post_init__(self) -> None:
        self.lines = lines = sorted(
            self.lines, key=lambda line: (line.start_s, line.end_s, line.speaker or "")
        )
        self.speakers = sorted({line.speaker for line in lines if line.speaker})
        texts = [line.text for line in lines if line.text]
        self.punctuated = sum(map(ends_sentence, texts)) >= _PUNCTUATED_FROM * (len(texts) or 1)
        self._longest_line_s = max((line.end_s - line.start_s for line in lines), default=0.0)
        self._dyads: dict[tuple[str | None, str], Dyad] = {}
        self._others: dict[str | None, Spans] = {}
        self._alone: dict[str, Spans] = {}

    def speaker_named(self, name: str, side: Channel | None) -> str | None:
        """Find a speaker by the transcript's name for them, or else by their channel."""
        named = (speaker for speaker in self.speakers if folded(speaker) == folded(name))
        return next(named, None) or next((who for who, own in self.sides.items() if own == side), None)

    @property
    def cast_advice(self) -> str:
        if self.cast:
            return " (the cast lacks them)"
        return f" (--cast can name them by {'their looks' if self.has_picture else 'voice or role'})"

    def others(self, speaker: str | None) -> Spans:
        """When anyone else speaks."""
        if speaker not in self._others:
            rest = (line for line in self.lines if line.speaker != speaker)
            self._others[speaker] = Spans((line.start_s, line.end_s) for line in rest)
        return self._others[speaker]

    def dyad(self, speaker: str | None, listener: str) -> Dyad:
        """From the sound where the two are on different channels, and otherwise from their lines."""
        if (speaker, listener) not in self._dyads:
            own, other = ([line for line in self.lines if line.speaker == who] for who in (speaker, listener))
            side = self.sides.get(speaker or "")
            if side and self.sides.get(listener) == other_side(side):
                speech: list[Spans] = [self.channels[side], self.channels[other_side(side)]]
            else:
                side = None
                speech = [Spans(run for line in lines for run in line.runs) for lines in (own, other)]
            said = tuple((*span, word.strip()) for line in own for word, span in line.placed_words)
            self._dyads[speaker, listener] = Dyad(listener, side, speech[0], speech[1], self.duration_s, said)
        return self._dyads[speaker, listener]

    def dyads(self, role: str | None) -> list[Dyad]:
        """One for each listener with a single other party: the other channel, or the only other speaker."""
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
        """Every turn in order of its start, acknowledgements included."""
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
        """Stretches of this time in which the speaker is heard alone, long enough to know the voice again."""
        if speaker not in self._alone:
            own = (run for line in self.lines if line.speaker == speaker and line.heard for run in line.runs)
            others = self.others(speaker)
            self._alone[speaker] = Spans(
                gap for run in Spans(own, _ANCHOR_GAP_S) for gap in others.gaps(*run)
            )
        found = []
        for first_s, last_s in self._alone[speaker].within(start_s, end_s):
            while last_s - first_s >= _SHORTEST_ANCHOR_S:
                found.append(Span(first_s, min(first_s + _LONGEST_ANCHOR_S, last_s)))
                first_s += _LONGEST_ANCHOR_S
        return found

    def _goes_on(self, floor: Floor, line: SpokenLine) -> bool:
        last, others = floor.lines[-1], self.others(line.speaker)
        if line.start_s - last.end_s > LAPSE_S or others.within(last.end_s, line.start_s):
            return False
        if any(earlier.substantive for earlier in floor.lines):
            return True
        # A "yeah" said over someone else is an acknowledgement, whatever follows it.
        return line.start_s - last.end_s <= _LEAD_IN_S and not others.within(last.start_s, last.end_s)


def anchor_names(*anchors: Span) -> list[str]:
    """Name people by when they speak, on the clip's clock. Equal lengths keep any from standing out."""
    tenths = [(ceil(round(a.start_s * 10, 3)), floor(round(a.end_s * 10, 3))) for a in anchors]
    length = min(last - first for first, last in tenths)
    return [f"the person who speaks from {n / 10:.1f} s to {(n + length) / 10:.1f} s" for n, _ in tenths]


def on_clip(span: Span, clip_start_s: float) -> Span:
    return Span(span.start_s - clip_start_s, span.end_s - clip_start_s)
