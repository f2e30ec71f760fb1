"""Join a suite's deliveries into twins, and find what would spoil a comparison between them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import permutations
from pathlib import Path
from statistics import fmean

from socialcue.axes.emotion.records import EmotionItem
from socialcue.axes.emotion.voice import speech_level_db
from socialcue.core.audit import Finding
from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.files.values import bare_words
from socialcue.media.inspect import inspect
from socialcue.media.sound import read_samples

ONE_SPEAKER = (
    "No two speakers say the same words with the same two feelings, so words_change and voice_change will "
    "be unknown. Add a second speaker's twin of the same words. An interval needs three speakers."
)
_TELLING_DB, _TELLING_SHARE = 3.0, 0.8
"""Loudness gives a feeling away if it is this much louder than another, and in this share of the twins."""


def grouped(items: Iterable[EmotionItem], key: Callable[[EmotionItem], str]) -> dict[str, list[EmotionItem]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def by_twin(items: Iterable[EmotionItem]) -> dict[str, list[EmotionItem]]:
    return grouped(items, lambda item: item.twin)


def link(items: Sequence[EmotionItem]) -> tuple[list[EmotionItem], list[Finding]]:
    """Offer each item its twin's feelings. They are sorted, so that their order says nothing."""
    twins = by_twin(items)
    options = {name: tuple(sorted({each.feeling for each in twin})) for name, twin in twins.items()}
    errors = [
        Finding.error("invalid", f"the twin {name!r} {fault}", twin[0].id)
        for name, twin in twins.items()
        for fault in _faults(twin, options[name])
    ]
    return [item.replace(options=options[item.twin]) for item in items], errors


def _faults(twin: Sequence[EmotionItem], feelings: Sequence[str]) -> Iterator[str]:
    if len(feelings) == 1:
        yield (
            f"has only one feeling, {feelings[0]}, so there is nothing to tell it from. Add the same "
            "speaker's delivery of the same words with another feeling, under the same twin."
        )
    if len(feelings) > len(LETTERS):
        yield f"has {len(feelings)} feelings; the limit is {len(LETTERS)}. Split it."
    if len(words := list({bare_words(each.words): each.words for each in twin}.values())) > 1:
        yield f"has different words, {words[0]!r} and {words[1]!r}, which would give the feeling away."
    if len(speakers := sorted({each.unit for each in twin})) > 1:
        yield (
            f"has several speakers, {speakers[0]!r} and {speakers[1]!r}. Give each a twin of their own, or "
            "name the same speaker on all its items."
        )


def have_shared_words(items: Iterable[EmotionItem]) -> bool:
    """Tell whether the deliveries make any triple: one speaker's feeling, and two of another's."""
    lines = grouped(items, lambda item: bare_words(item.words)).values()
    return any(
        one.unit != other.unit and one.feeling in other.options and len(other.options) > 1
        for line in lines
        for one, other in permutations(line, 2)
    )


def audit(items: Sequence[EmotionItem]) -> Iterator[Finding]:
    if items and not have_shared_words(items):
        yield Finding.warning("one speaker", ONE_SPEAKER)
    levels_db: dict[str, float] = {}
    for item in items:
        try:
            if (found := level_db(item)) is not None:
                levels_db[item.id] = found
            elif inspect(Path(item.media)).has_sound:
                yield Finding.warning("silent", "its delivery is silent, so no call can hear it.", item.id)
        except InputError as error:
            yield Finding.error("media", str(error), item.id)
    yield from _loudness(items, levels_db)


def level_db(item: EmotionItem) -> float | None:
    """Measure the level of a delivery's speech. Return None if it has no sound."""
    info = inspect(path := Path(item.media))
    end_s = min(item.end_s or info.duration_s, info.duration_s)
    if not info.has_sound or end_s <= item.start_s:
        return None
    return speech_level_db(read_samples(path, item.start_s, end_s, side=item.channel))


def _loudness(items: Sequence[EmotionItem], levels_db: dict[str, float]) -> Iterator[Finding]:
    gaps_db: dict[tuple[str, str], list[float]] = defaultdict(list)
    for twin in by_twin(item for item in items if item.id in levels_db).values():
        takes = grouped(twin, lambda item: item.feeling)
        means_db = {feeling: fmean(levels_db[each.id] for each in own) for feeling, own in takes.items()}
        for one, other in permutations(means_db, 2):
            gaps_db[one, other].append(means_db[one] - means_db[other])
    telling = [
        (fmean(gaps), louder, len(gaps), pair)
        for pair, gaps in gaps_db.items()
        if (louder := sum(gap > 0 for gap in gaps)) >= _TELLING_SHARE * len(gaps)
    ]
    if telling and max(telling)[0] >= _TELLING_DB:
        gap_db, louder, count, (loud, soft) = max(telling)
        yield Finding.warning(
            "shortcut",
            f"Loudness alone predicts the feeling: {loud} deliveries are louder than {soft} ones in "
            f"{louder:,} of {count:,} twins, by {gap_db:.0f} dB on average. To match their levels, run: "
            "socialcue build SHEET|suite.json --out DIR",
        )
