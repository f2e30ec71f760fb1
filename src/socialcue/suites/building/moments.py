"""The moments at which a when item could be cut: changes of turn, and places where a speaker goes on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from socialcue.core.timeline import Span
from socialcue.recordings.conversation import CLIP_S, EDGE_S, INTO_TURN_S, LAPSE_S, Conversation, Floor
from socialcue.recordings.lines import SpokenLine, runs_of
from socialcue.recordings.words import breaks_off, ends_sentence, is_question, sentences
from socialcue.speech.spans import joined, meeting, within

Kind = Literal["pause_in_sentence", "pause_after_sentence", "pause", "mid_sentence"]
"""Where in a turn a speaker goes on. Without punctuation, the two kinds of pause are just `pause`."""

PROMPT_S = 0.3
"""The most silence before a cut, so that a slow person does not make a prompt model look early."""

_SHORTEST_PAUSE_S = 0.35
_CLEAR_S = 0.5
"""Nobody else speaks this near a moment at which the answer is no."""
_STILL_TO_SAY_S = 0.5
_INSIDE_S = 0.15
_MID_SENTENCE_STRIDE_S = 2.0


@dataclass(frozen=True, eq=False)
class Moment:
    """A place in a turn at which the target could be asked whether to speak."""

    floor: Floor
    """The turn that the target is listening to."""
    target: str
    stop_s: float
    """Where the speech stops."""


@dataclass(frozen=True, eq=False)
class Change(Moment):
    """A moment at which the target really replied."""

    reply: Floor

    @property
    def silence_s(self) -> float:
        return min(self.reply.start_s - self.stop_s, PROMPT_S)


@dataclass(frozen=True, eq=False)
class Hold(Moment):
    """A moment at which the speaker went on, and the target rightly stayed silent."""

    kind: Kind
    pause_s: float
    turn_end_s: float


def changes(conversation: Conversation, role: str | None, skipped: Counter[str]) -> Iterator[Change]:
    """Yield each clean change of turn to a substantive reply. The rest are counted, by reason."""
    before: Floor | None = None
    for floor in conversation.floors:
        substantive = floor.substantive
        if before and floor.speaker not in (before.speaker, None) and role in (None, floor.speaker):
            change = Change(before, str(floor.speaker), before.end_s, floor)
            if fault := _fault(conversation, change) if substantive else "that only acknowledge":
                skipped[f"replies {fault}"] += 1
            else:
                yield change
        if substantive and (before is None or floor.end_s > before.end_s):
            before = floor


def holds(conversation: Conversation, role: str | None) -> list[Hold]:
    """Return each place inside a turn at which the one who speaks next rightly stays silent, in order."""
    floors = [floor for floor in conversation.floors if floor.substantive]
    found = []
    for index, floor in enumerate(floors):
        ahead = (floors[n] for n in range(index + 1, len(floors)))
        behind = (floors[n] for n in range(index - 1, -1, -1))
        after = next((other for other in ahead if other.speaker != floor.speaker), None)
        listener = after or next((other for other in behind if other.speaker != floor.speaker), None)
        target = role or (listener and listener.speaker)
        if not target or floor.speaker in (target, None):
            continue
        turn_end_s = min(floor.end_s, after.start_s if after else floor.end_s, conversation.duration_s)
        others = conversation.others(floor.speaker)
        for (stop_s, resume_s), kind in _places(floor, conversation.punctuated):
            inside = floor.under_way_s <= stop_s and resume_s + _STILL_TO_SAY_S <= turn_end_s
            if inside and not within(others, stop_s - _CLEAR_S, resume_s + _CLEAR_S):
                found.append(Hold(floor, target, stop_s, kind, resume_s - stop_s, turn_end_s))
    return sorted(found, key=lambda hold: hold.stop_s)


def is_broken_into(conversation: Conversation, text: str, gap_s: float | None) -> bool:
    """Tell whether a reply came at once, after words that do not finish a sentence."""
    is_unfinished = breaks_off(text) or (conversation.punctuated and bool(text) and not ends_sentence(text))
    return is_unfinished and gap_s is not None and gap_s < PROMPT_S


def _fault(conversation: Conversation, change: Change) -> str | None:
    """Say why a change of turn makes no item, if it makes none."""
    before, reply = change.floor, change.reply
    at_s = change.stop_s + change.silence_s
    between = conversation.lines_between(change.stop_s, reply.start_s)
    if before.speaker is None or any(line.speaker is None for line in between):
        return "that follow an unknown speaker"
    if not (before.lines[-1].heard and reply.lines[0].heard):
        return "where the recording is silent"
    if change.silence_s < 0:
        return "that overlap the previous speaker"
    if change.silence_s == 0:
        return "that no silence divides from the previous speaker"
    if _cuts_off(conversation, change):
        return "that cut the previous speaker off"
    if reply.start_s - change.stop_s > LAPSE_S:
        return f"that come after more than {LAPSE_S:g} s"
    if any(line.start_s < at_s or line.speaker == reply.speaker for line in between):
        return "with other speech just before them"
    if at_s < before.under_way_s:
        return f"to a turn of under {INTO_TURN_S:g} s"
    target = change.target
    is_described = target in conversation.descriptions_at(at_s)
    if not is_described and not conversation.anchors(target, at_s - CLIP_S, before.start_s):
        return f"by someone not heard alone earlier in the clip{conversation.cast_advice}"
    return None


def _cuts_off(conversation: Conversation, change: Change) -> bool:
    """Tell whether the speaker had not finished, by their words or by their sound."""
    if is_broken_into(conversation, change.floor.lines[-1].text, change.silence_s):
        return True
    dyad = conversation.dyad(change.floor.speaker, change.target)
    if dyad.channel and (turn := dyad.turn_at(change.stop_s)):
        # A live call plays this side's whole turn, so a cut-off anywhere in it counts.
        sounds_on = change.silence_s < turn.caller_turn[1] - change.stop_s <= EDGE_S
        if turn.turn.cut_off or sounds_on:
            return True
    return dyad.cuts_off(change.reply.start_s)


def _places(floor: Floor, punctuated: bool) -> Iterator[tuple[Span, Kind]]:
    """Yield the pauses of a turn, and points of no length in the middle of its sentences."""
    lines = [line for line in floor.lines if line.heard]
    sentence_ends = joined(span for line in lines for span in _sentence_ends(line))
    asked_s = {line.end_s for line in lines if is_question(line.text)}
    for (_, stop_s), (resume_s, _) in pairwise(joined(runs_of(floor.lines))):
        # After a question, a listener who speaks is not wrong, though the asker went on.
        if _SHORTEST_PAUSE_S <= resume_s - stop_s <= LAPSE_S and stop_s not in asked_s:
            finished = meeting(sentence_ends, stop_s - 0.01, resume_s)
            kind: Kind = "pause_after_sentence" if finished else "pause_in_sentence"
            yield (stop_s, resume_s), kind if punctuated else "pause"
    for start_s, end_s in runs_of(lines):
        # Counted from the end, since the clips of yes items hold whole turns.
        at_s = min(end_s - _INSIDE_S, floor.end_s - _STILL_TO_SAY_S - 0.01)
        while at_s > start_s + _INSIDE_S:
            if not meeting(sentence_ends, at_s, at_s + 0.01):
                yield (at_s, at_s), "mid_sentence"
            at_s -= _MID_SENTENCE_STRIDE_S


def _sentence_ends(line: SpokenLine) -> Iterator[Span]:
    """Yield where each sentence of a line may end, as far as its times tell."""
    for _, at_s in line.locate(list(sentences(line.text)))[:-1]:
        yield at_s - line.doubt_s(at_s), at_s + line.doubt_s(at_s)
    if ends_sentence(line.text):
        yield line.end_s, line.end_s
