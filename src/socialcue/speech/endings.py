"""How a stretch of recorded speech ends: switched off in mid-word, or dying away as a sentence does."""

from typing import Literal

import numpy as np

from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.speech.frames import frame_count

Ending = Literal["broken off", "finished"]

DROPOUT_FRAMES = frame_count(0.24)
"""A shorter silence may be lost packets."""

_BEFORE_FRAMES, _AFTER_FRAMES = frame_count(0.2), frame_count(0.16)
_PITCH_MS, _FALL_MS = 10, 3
_MID_WORD_RANGE_DB, _SWITCHED_OFF_DB = 15.0, 40.0
"""Speech this near to the channel's voice, which falls so far at once, was switched off."""
_SOFT_RANGE_DB, _ABRUPT_DB = 20.0, 25.0
"""A smaller fall from a softer sound may have been a switch too."""
_CLEAN_DB = 45.0
"""A line must be this far below its voice for a switch to be told from an ending."""
_STEP_MS, _STEP_DB = 40, 1.0
"""A last word grows softer over three such steps. An agent that fades out to spare a click is quicker."""


def ending_at(frames: Samples, end: int, voice_db: float) -> Ending | None:
    """Tell how the speech that ends at this frame ends. None where the sound cannot tell."""
    if not _BEFORE_FRAMES <= end <= len(frames) - DROPOUT_FRAMES:
        return None
    edge = frames[end - _BEFORE_FRAMES : end + _AFTER_FRAMES]
    by_ms = ((edge - edge[-1].mean()).reshape(-1, SPEECH_RATE // 1000) ** 2).mean(axis=1)
    levels = 10 * np.log10(np.convolve(by_ms, np.full(_PITCH_MS, 1 / _PITCH_MS), "valid") + 1e-10) - voice_db
    loudest_from = np.maximum.accumulate(levels[::-1])[::-1]
    after = loudest_from[_PITCH_MS + _FALL_MS :]
    before = levels[: len(after)]
    falls_db = before - after
    if ((before > -_MID_WORD_RANGE_DB) & (falls_db > _SWITCHED_OFF_DB)).any():
        return "broken off"
    if loudest_from[-1] > -_CLEAN_DB or ((before > -_SOFT_RANGE_DB) & (falls_db > _ABRUPT_DB)).any():
        return None
    silent_from = int((loudest_from > -_CLEAN_DB).sum())
    last = levels[max(silent_from - 3 * _STEP_MS, 0) : silent_from]
    if len(last) < 3 * _STEP_MS:
        return None
    steps = np.median(last.reshape(3, _STEP_MS), axis=1)
    return "finished" if steps[-1] < -_MID_WORD_RANGE_DB and (np.diff(steps) < -_STEP_DB).all() else None
