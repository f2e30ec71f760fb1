"""Tell who speaks in one mixed track. Speech is given to a voice only where that is sure.

Every two voices that get a name are surely different people. All other speech has an unknown speaker.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from socialcue.core.timeline import Span
from socialcue.faces.views import Face, View
from socialcue.recordings.stretches import Stretch
from socialcue.speech.spans import covered_s, joined, length_s
from socialcue.transcripts import Turn

Likeness = NDArray[np.float32]
"""For each two stretches, the cosine of their voice prints, corrected by what else is known of them."""

_TELLING_S = 1.0
"""A shorter stretch can join a voice, but cannot found one unless its lips were seen."""
_LEAST_VOICE_S = 2.5
_SAME, _DIFFERENT = 0.76, 0.66
_USUAL_S, _PER_SECOND = 2.0, 0.025
"""One person's prints are more alike by this much for each second that a stretch lasts, from 1 s to 3 s."""
_JOINS, _MARGIN = 0.66, 0.08
"""A stretch joins the voice that it is this like, if it is less like every other by the margin."""
_HEARD_APART, _HEARD_TOGETHER = -0.15, 0.04
"""The segmentation often takes two people for one, and seldom one for two."""
_SEEN_APART, _OFTEN_SEEN_APART, _SEEN_TOGETHER = -0.15, -0.35, 0.08
_OFTEN = 3
_LIPS_PIECE_S, _SHORTEST_LIPS_S = 1.5, 0.8

_MOST_OF_CUE, _MOST_STRAY_S = 0.7, 0.3


def voice_turns(stretches: Sequence[Stretch], views: Sequence[View] = ()) -> list[Turn]:
    """Return a turn without words for each stretch. Voices are numbered in the order in which they come."""
    talkers = {stretch: _talkers(stretch.span, views) for stretch in stretches if stretch.voice is not None}
    # Where one face stops and another starts, the segmentation has missed a change of speaker.
    clear = [stretch for stretch, faces in talkers.items() if len(faces) <= 1]
    groups = _grouped(clear, [next(iter(talkers[stretch]), None) for stretch in clear], views)
    numbers = {group: number for number, group in enumerate(dict.fromkeys(groups.values()), 1)}
    names = {stretch: f"voice {numbers[group]}" for stretch, group in groups.items()}
    return [Turn(names.get(stretch), *stretch.span, "") for stretch in stretches]


def with_voices(cues: Sequence[Turn], voices: Sequence[Turn]) -> list[Turn]:
    """Give each cue of a transcript to the voice that fills it, if one does and no other is in it."""
    speech = joined(turn.span for turn in voices)
    names = dict.fromkeys(turn.speaker for turn in voices if turn.speaker)
    spans = {name: joined(turn.span for turn in voices if turn.speaker == name) for name in names}

    def speaker_of(cue: Turn) -> str | None:
        heard = Counter({name: covered_s(own, *cue.span) for name, own in spans.items()})
        (name, own_s), *others = heard.most_common()
        is_sure = own_s > _MOST_OF_CUE * covered_s(speech, *cue.span)
        return name if is_sure and sum(other_s for _, other_s in others) <= _MOST_STRAY_S else None

    return [replace(cue, speaker=speaker_of(cue)) for cue in cues]


def _talkers(span: Span, views: Sequence[View]) -> set[Face]:
    """Return each face that is the only one to move in some part of a stretch."""
    view = next((view for view in views if view.holds(span)), None)
    if not view or length_s(span) < _SHORTEST_LIPS_S:
        return set()
    edges = np.linspace(*span, max(round(length_s(span) / _LIPS_PIECE_S), 1) + 1).tolist()
    moving = ([face for face in view.faces if face.lips(piece) == "moving"] for piece in pairwise(edges))
    return {faces[0] for faces in moving if len(faces) == 1}


def _grouped(
    stretches: Sequence[Stretch], faces: Sequence[Face | None], views: Sequence[View]
) -> dict[Stretch, int]:
    """Return the number of a group for each stretch whose speaker is sure, in order."""
    from scipy.cluster.hierarchy import fcluster, linkage
    from scipy.spatial.distance import squareform

    lengths_s = np.array([length_s(stretch.span) for stretch in stretches])
    is_seen = np.array([face is not None for face in faces], bool)
    founders = np.flatnonzero((lengths_s >= _TELLING_S) | is_seen)
    if len(founders) < 2:
        return {}
    likeness = _likeness(stretches, faces, views)
    by_length = _PER_SECOND * (lengths_s[founders].clip(1, 3) - _USUAL_S)
    distances = 1 - likeness[np.ix_(founders, founders)] + np.add.outer(by_length, by_length)
    labels = fcluster(linkage(squareform(distances.clip(0), checks=False), "average"), 1 - _SAME, "distance")
    groups = sorted((founders[labels == label] for label in {*labels}), key=lambda own: -lengths_s[own].sum())
    people: list[int] = []
    for number, own in enumerate(groups):
        # A stretch on its own may be anyone who shouts or laughs.
        is_known = (len(own) > 1 and lengths_s[own].sum() >= _LEAST_VOICE_S) or is_seen[own].any()
        if is_known and all(likeness[np.ix_(own, groups[other])].mean() <= _DIFFERENT for other in people):
            people.append(number)
    fits = np.column_stack([likeness[:, own] @ lengths_s[own] / lengths_s[own].sum() for own in groups])
    # Zeros stand in for a rival where there is none.
    best, ordered = fits.argmax(axis=1), np.sort(np.pad(fits[:, people], ((0, 0), (2, 0))), axis=1)
    is_sure = np.isin(best, people) & (ordered[:, -1] >= np.maximum(_JOINS, ordered[:, -2] + _MARGIN))
    return {stretches[index]: int(best[index]) for index in np.flatnonzero(is_sure).tolist()}


def _likeness(stretches: Sequence[Stretch], faces: Sequence[Face | None], views: Sequence[View]) -> Likeness:
    prints = np.stack([stretch.voice for stretch in stretches if stretch.voice is not None])
    likeness: Likeness = prints @ prints.T
    for row, stretch in enumerate(stretches):
        for column in range(row + 1, len(stretches)):
            if (same := stretch.shares_voice(stretches[column])) is None:
                break
            likeness[[row, column], [column, row]] += _HEARD_TOGETHER if same >= 0.5 else _HEARD_APART
    for view in views:
        seen = {face: [row for row, own in enumerate(faces) if own is face] for face in view.faces}
        for one, rows in seen.items():
            for other, columns in seen.items():
                apart = _OFTEN_SEEN_APART if min(len(rows), len(columns)) >= _OFTEN else _SEEN_APART
                likeness[np.ix_(rows, columns)] += _SEEN_TOGETHER if one is other else apart
    return likeness
