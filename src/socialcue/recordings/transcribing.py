"""Recognise the words of turns whose times and speakers are known."""

from collections import defaultdict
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
from socialcue.transcripts.turns import Turn

_SAME_TURN_S = 1.5
_LONGEST_S = 25.0
_MARGIN_S = 0.15
_AT_ONCE = 8


def with_words(turns: Sequence[Turn], recording: Path, sides: Mapping[str, Channel]) -> list[Turn]:
    """Recognise each turn on its own, so that no word can stray into another person's turn."""

    def recognised(batch: Sequence[Turn]) -> list[Turn]:
        side = sides.get(batch[0].speaker or "")
        spans = ((max(turn.start_s - _MARGIN_S, 0), turn.end_s + _MARGIN_S) for turn in batch)
        texts = heard_texts([read_samples(recording, *span, side=side) for span in spans])
        advance(len(batch))
        return [replace(turn, text=text) for turn, text in zip(batch, texts, strict=True) if text]

    joined = list(_joined(turns))
    by_speaker = defaultdict(list)
    for turn in joined:
        by_speaker[turn.speaker].append(turn)
    batches = [own[n : n + _AT_ONCE] for own in by_speaker.values() for n in range(0, len(own), _AT_ONCE)]
    with (
        progress(f"Transcribing {recording.name}", len(joined)) as advance,
        ThreadPoolExecutor(cores()) as pool,
    ):
        return sorted(chain.from_iterable(pool.map(recognised, batches)), key=lambda turn: turn.start_s)


def _joined(turns: Sequence[Turn]) -> Iterator[Turn]:
    """Whole sentences are recognised better than their parts, and in fewer calls."""
    last, *rest = sorted(turns, key=lambda turn: turn.start_s)
    for turn in rest:
        near = turn.start_s - last.end_s <= _SAME_TURN_S and turn.end_s - last.start_s <= _LONGEST_S
        if near and turn.speaker == last.speaker:
            last = replace(last, end_s=max(last.end_s, turn.end_s))
        else:
            yield last
            last = turn
    yield last
