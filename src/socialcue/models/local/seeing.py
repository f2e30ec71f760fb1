"""Judge by the picture which of the people who are named by place speaks in a stretch of a clip."""

import io
from collections.abc import Iterable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from socialcue.core.console import log
from socialcue.core.timeline import Span
from socialcue.faces.places import place_in
from socialcue.faces.views import Face, View, find_views
from socialcue.faces.watching import watch_between, watched_size
from socialcue.media import picture
from socialcue.media.clip import Clip
from socialcue.nets.faces import can_see, is_same_face

_OPENING_S = 1.5
_FIT_OF_LIPS = {"moving": 1.0, "resting": -1.0, "unclear": 0.0, "unseen": 0.0}
_PORTRAIT_SIDE, _AROUND = 16, 1.2


def sight_fits(clip: Clip | None, span_s: Span | None, speakers: Iterable[str]) -> dict[str, float]:
    """Score each speaker whose place is in the opening shot: 1 if their lips move, and -1 if they rest.

    In a later shot of one face, that face is taken for the one in the opening shot that looks most like it.
    """
    places = {speaker: place for speaker in speakers if (place := place_in(speaker))}
    if not (places and span_s and clip and clip.size and _can_see_or_warn()):
        return {}
    media, size = io.BytesIO(clip.mp4()), watched_size(clip.size)
    spans = (0.0, min(_OPENING_S, clip.duration_s)), span_s
    before, during = (find_views(watch_between(media, size, *span), size, span[1], 0) for span in spans)
    if not (before and during):
        return {}
    opening, asked = before[0], max(during, key=lambda view: len(view.sightings))
    if asked.faces[1:] or not opening.faces[1:]:
        shown = {
            one: now for one in opening.faces for now in asked.faces if is_same_face(one.usual, now.usual)
        }
    else:
        close = _portrait(media, asked, asked.faces[0])
        likest = min(opening.faces, key=lambda face: abs(_portrait(media, opening, face) - close).mean())
        shown = {likest: asked.faces[0]}
    faces = {speaker: opening.face_at(place) for speaker, place in places.items()}
    return {
        speaker: _FIT_OF_LIPS[shown[face].lips(span_s)] for speaker, face in faces.items() if face in shown
    }


def _portrait(media: io.BytesIO, view: View, face: Face) -> NDArray[np.float32]:
    """Return a tiny picture of a face, which is much the same in a wide shot and a close one."""
    from PIL.Image import Resampling

    at_s, x, y, side, _ = face.sightings[len(face.sightings) // 2].tolist()
    (image,) = picture.images(media, [at_s], view.size)
    half = _AROUND * side / 2
    crop = image.crop((round(x - half), round(y - half), round(x + half), round(y + half)))
    return np.asarray(crop.resize((_PORTRAIT_SIDE, _PORTRAIT_SIDE), Resampling.BOX), np.float32)


@cache
def _can_see_or_warn() -> bool:
    if not can_see():
        log.warning(
            "These items name people by their place, and local cannot see without the extra video, so it "
            "guesses. Run pip install '.[video]' in socialcue's folder, and then this run with --fresh."
        )
    return can_see()
