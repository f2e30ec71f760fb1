"""Set each reply beside the others: other speakers' for a change, and its own twin's for the judges.

A triple with a reply that failed or is pending is lost. A delivery that got no reply shows no change either
way, so it is in no triple, and counts against the run only in a gate.
"""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from socialcue.axes.emotion.records import EmotionItem, EmotionOutcome, Rival
from socialcue.axes.emotion.twins import by_twin, grouped
from socialcue.core.record import fingerprint
from socialcue.files.values import bare_words

_TIED_MEANINGS = 1e-3
_TIED_VOICES = 0.5
"""In audible steps. One recording, heard over a line twice, differs from itself by less."""

Point = Sequence[float] | NDArray[np.float64]


def compare(items: Sequence[EmotionItem], outcomes: Sequence[EmotionOutcome]) -> list[EmotionOutcome]:
    replies = {outcome.id: outcome for outcome in outcomes if outcome.reply_part}
    items = [item for item in items if item.id in replies]
    meanings = {name: each.meaning for name, each in replies.items() if each.meaning}
    voices = {name: each.voice.position for name, each in replies.items() if each.voice and each.utterance}
    answered = [item for item in items if replies[item.id].utterance != ""]
    of_words = abx(answered, meanings, _TIED_MEANINGS)
    of_voice = abx(answered, voices, _TIED_VOICES) if voices else {}
    rivals = {
        item.id: tuple(Rival(replies[each.id].utterance, replies[each.id].voice) for each in others)
        for twin in by_twin(items).values()
        for item, others in _neighbours(twin)
    }
    return [
        each.replace(
            words_change=of_words.get(each.id),
            voice_change=of_voice.get(each.id),
            rivals=rivals.get(each.id, ()),
        )
        for each in outcomes
    ]


def abx(items: Sequence[EmotionItem], points: Mapping[str, Point], tied_within: float) -> dict[str, float]:
    """Give each reply the percent of its triples in which X lay nearer to A than to B, with a tie as a half.

    X and A answer two speakers who say the same words with one feeling, and B answers A's speaker with
    another. A triple counts for both X and A, so a speaker's mean holds all that rests on that speaker.
    """
    from scipy.spatial.distance import cdist

    scores: dict[str, float] = {}
    width = len(next(iter(points.values()), [0]))
    for line in grouped(items, lambda item: bare_words(item.words)).values():
        places = np.array([points.get(item.id, [np.nan] * width) for item in line])
        distances = cdist(places, places)
        speakers, feelings = np.array([(item.unit, item.feeling) for item in line]).T
        wins, counts = np.zeros((2, len(line)))
        for a in range(len(line)):
            xs = np.flatnonzero((speakers != speakers[a]) & (feelings == feelings[a]))
            bs = np.flatnonzero((speakers == speakers[a]) & (feelings != feelings[a]))
            margins = distances[np.ix_(xs, bs)] - distances[xs, a, None]
            won = (margins > tied_within) + (np.abs(margins) <= tied_within) / 2
            wins[xs] += won.sum(axis=1)
            counts[xs] += len(bs)
            wins[a] += won.sum()
            counts[a] += won.size
        scores |= {
            item.id: float(100 * won / count)
            for item, won, count in zip(line, wins, counts, strict=True)
            if count
        }
    return scores


def _neighbours(twin: Sequence[EmotionItem]) -> Iterator[tuple[EmotionItem, list[EmotionItem]]]:
    """Pair each delivery with those of two other feelings, its neighbours in a ring that each twin shuffles.

    Each pair is judged from both sides, so a reply that is merely better wins once and loses once.
    """
    takes = grouped(twin, lambda item: item.feeling)
    ring = sorted(takes, key=lambda feeling: fingerprint([twin[0].twin, feeling]))
    for place, feeling in enumerate(ring):
        others = dict.fromkeys(ring[(place + step) % len(ring)] for step in (-1, 1))
        for number, item in enumerate(takes[feeling]):
            yield item, [takes[other][number % len(takes[other])] for other in others if other != feeling]
