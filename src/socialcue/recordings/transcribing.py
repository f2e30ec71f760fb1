"""Recognise the words of turns whose times and speakers are known."""

from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import chain
from pathlib import Path

from socialcue.core.calls import Channel
from socialcue.core.console import progress
from socialcue.media.cutter import cores
from socialcue.media.sound import read_samples
from socialcue.nets.speech import heard_texts
from socialcue.recordings.spans import Span, Spans
from socialcue.transcripts.text import CROSSTALK
from socialcue.transcripts.turns import Turn

_SAME_TURN_S = 1.5
_LONGEST_S = 25.0
_MARGIN_S = 0.15
_SHORTEST_PART_S = 0.6
"""Whisper makes up words for a shorter scrap of a turn."""
_AT_ONCE = 8


def with_words(turns: Sequence[Turn], recording: Path, sides: Mapping[str, Channel]) -> list[Turn]:
    """Recognise each turn on its own, so that no word can stray into another person's turn.

    Where two people are heard at once, nothing tells whose words are whose, so both get `CROSSTALK`.
    """
    speakers = dict.fromkeys(turn.speaker for turn in turns)
    others = {speaker: _heard_with(speaker, turns, sides) for speaker in speakers}

    def recognised(batch: Sequence[Turn]) -> list[Turn]:
        side = sides.get(batch[0].speaker or "")
        spans = (_with_margins(turn, others[turn.speaker]) for turn in batch)
        texts = heard_texts([read_samples(recording, *span, side=side) for span in spans])
        advance(len(batch))
        return [replace(turn, text=text) for turn, text in zip(batch, texts, strict=True) if text]

    parts = list(_joined([part for turn in turns for part in _divided(turn, others[turn.speaker])]))
    by_speaker = (
        [part for part in parts if part.speaker == speaker and not part.text] for speaker in speakers
    )
    batches = [own[n : n + _AT_ONCE] for own in by_speaker for n in range(0, len(own), _AT_ONCE)]
    with (
        progress(f"Transcribing {recording.name}", sum(map(len, batches))) as advance,
        ThreadPoolExecutor(cores()) as pool,
    ):
        found = chain(*pool.map(recognised, batches), (part for part in parts if part.text))
        return sorted(found, key=lambda turn: turn.start_s)


def _heard_with(speaker: str | None, turns: Sequence[Turn], sides: Mapping[str, Channel]) -> Spans:
    """Return when anyone else speaks in the sound from which this speaker's words are taken."""
    side = sides.get(speaker or "")
    return Spans(
        (turn.start_s, turn.end_s)
        for turn in turns
        if turn.speaker != speaker and (side is None or sides.get(turn.speaker or "", side) == side)
    )


def _divided(turn: Turn, others: Spans) -> list[Turn]:
    """Divide a turn into the parts that are heard alone, which have no text yet, and crosstalk."""
    if not others.within(turn.start_s, turn.end_s):
        return [turn]
    alone = Spans(gap for gap in others.gaps(turn.start_s, turn.end_s) if gap.length_s >= _SHORTEST_PART_S)
    parts = [
        *((span, "") for span in alone),
        *((span, CROSSTALK) for span in alone.gaps(turn.start_s, turn.end_s)),
    ]
    return [Turn(turn.speaker, *span, text) for span, text in parts]


def _with_margins(turn: Turn, others: Spans) -> Span:
    """Widen a turn to catch its soft edges, but not into anyone else's speech."""
    own = Span(turn.start_s, turn.end_s)
    return max(
        others.gaps(max(own.start_s - _MARGIN_S, 0), own.end_s + _MARGIN_S), key=own.shared_s, default=own
    )


def _joined(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Join a speaker's parts that follow each other. Whole sentences are recognised better, and sooner."""
    last, *rest = sorted(turns, key=lambda turn: turn.start_s)
    for turn in rest:
        near = turn.start_s - last.end_s <= _SAME_TURN_S and turn.end_s - last.start_s <= _LONGEST_S
        if near and turn.speaker == last.speaker and not (turn.text or last.text):
            last = replace(last, end_s=max(last.end_s, turn.end_s))
        else:
            yield last
            last = turn
    yield last
