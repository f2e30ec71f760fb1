"""Combine the transcript files that describe one recording."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from pathlib import Path

from socialcue.core.console import log
from socialcue.transcripts.speakers import is_unknown, respelt
from socialcue.transcripts.text import tokens
from socialcue.transcripts.turns import Turn, Word, in_order

_NEAR_S = 1.0

Files = Mapping[Path, Sequence[Turn]]


def combine(files: Files) -> list[Turn]:
    """Return one list of turns, in which each person has one name, and an unknown speaker has none."""
    return respelt(_combined({path: respelt(_without_unknown(turns)) for path, turns in files.items()}))


def _without_unknown(turns: Sequence[Turn]) -> list[Turn]:
    return [replace(turn, speaker=None) if is_unknown(turn.speaker or "") else turn for turn in turns]


def _combined(files: Files) -> list[Turn]:
    timed = {path: turns for path, turns in files.items() if not any(turn.text for turn in turns)}
    worded = _without_copies({path: turns for path, turns in files.items() if path not in timed})
    speaker_times = _merged(_without_copies(timed))
    if not worded:
        return speaker_times
    if not any(turn.speaker for turn in speaker_times):
        return _merged(worded)
    find_speaker = _speaker_finder(speaker_times)
    return [named for turns in worded.values() for turn in turns for named in _named(turn, find_speaker)]


def _merged(files: Files) -> list[Turn]:
    """Interleave the files. One person's file lends them its name, unless it alone gives them another."""
    if len(files) < 2:
        return in_order(turn for turns in files.values() for turn in turns)
    speakers = {path: {turn.speaker for turn in turns} - {None} or {None} for path, turns in files.items()}
    uses = Counter(speaker for names in speakers.values() for speaker in names)
    merged: list[Turn] = []
    for path, name in zip(files, distinct_names(list(files)), strict=True):
        speaker, *others = speakers[path]
        is_unnamed = not others and (speaker is None or uses[speaker] > 1)
        merged += (
            replace(t, speaker=name) if is_unnamed and t.speaker == speaker else t for t in files[path]
        )
    return in_order(merged)


def distinct_names(paths: Sequence[Path]) -> list[str]:
    """Return what is left of each path without the parts that all share: visit1_doctor.srt gives doctor."""
    stems = [path.stem for path in paths]
    if len(set(stems)) < len(stems):
        stems = [f"{path.parent.name}/{path.name}" for path in paths]
    parts = [re.split(r"(?<=[\s._/-])|(?=[\s._/-])", stem) for stem in stems]
    for edge in (0, -1):
        while all(len(part) > 1 and part[edge] == parts[0][edge] for part in parts):
            for part in parts:
                del part[edge]
    return ["".join(part) for part in parts]


def _without_copies(files: Files) -> Files:
    """Of files that hold the same speech, keep the one with most speakers, and then with word times."""

    def richness(path: Path) -> tuple[int, bool]:
        return len({turn.speaker for turn in files[path]} - {None}), any(turn.words for turn in files[path])

    if len(files) < 2:
        return files
    kept: dict[Path, set[tuple[object, ...]]] = {}
    for path in sorted(files, key=richness, reverse=True):
        said = phrases(files[path])
        if original := next((p for p in kept if 2 * len(said & kept[p]) > len(said)), None):
            log.info("%s repeats the speech of %s, and is passed over.", path.name, original.name)
        else:
            kept[path] = said
    return {path: files[path] for path in kept}


def phrases(turns: Sequence[Turn]) -> set[tuple[object, ...]]:
    """Return each run of three words with its minute. Two people share few of these, and two exports most."""
    words = [
        (turn.start_s // 60, word)
        for turn in in_order(turns)
        for word in tokens(turn.text) or [f"{turn.start_s:.1f}"]
    ]
    return set(zip(words, words[1:], words[2:], strict=False)) or {(round(turns[0].start_s), *words)}


def _speaker_finder(speaker_times: Sequence[Turn]) -> Callable[[Turn | Word], str | None]:
    """Return a function that finds who talks most during a span, or else who talks nearest to it."""
    starts = [turn.start_s for turn in speaker_times]
    latest_ends = list(accumulate((turn.end_s for turn in speaker_times), max))

    def find(span: Turn | Word) -> str | None:
        first = bisect_left(latest_ends, span.start_s - _NEAR_S)
        near = speaker_times[first : bisect_right(starts, span.end_s + _NEAR_S)]
        overlaps = [(min(t.end_s, span.end_s) - max(t.start_s, span.start_s), t) for t in near]
        shared_s: dict[str | None, float] = defaultdict(float)
        for overlap_s, turn in overlaps:
            shared_s[turn.speaker] += max(overlap_s, 0)

        def fit(pair: tuple[float, Turn]) -> tuple[float, float, float]:
            # A "mm-hmm" lies inside the other person's turn too: the tighter fit is its speaker's.
            overlap_s, turn = pair
            return round(shared_s[turn.speaker], 3), round(overlap_s, 3), turn.start_s - turn.end_s

        overlap_s, best = max(overlaps, key=fit, default=(0, None))
        return best.speaker if best and overlap_s >= -_NEAR_S else None

    return find


def _named(turn: Turn, find_speaker: Callable[[Turn | Word], str | None]) -> Iterator[Turn]:
    runs = [] if turn.speaker else [(name, list(words)) for name, words in groupby(turn.words, find_speaker)]
    if len(runs) > 1:
        yield from (Turn.of_words(name, words) for name, words in runs)
    else:
        yield replace(turn, speaker=turn.speaker or find_speaker(turn))
