"""Whether a transcript fits its recording, and so whether the sound can be used to tighten it."""

from collections.abc import Sequence

import numpy as np

from socialcue.nets.voice_activity import FRAME_S
from socialcue.recordings.lines import SpokenLine, as_written, tightened
from socialcue.recordings.spans import Span
from socialcue.recordings.voice import Mask, VoiceFrames, frames_of, spans_of
from socialcue.transcripts.turns import Turn

_PAST_END_S = 1.0
_MOST_SILENT_TURNS = 0.3
_MOST_UNWRITTEN = 0.3
"""The share of the detected speech that may lie outside every cue."""
_LEAST_SPEECH_S = 2.0
_LEAST_SHIFT_S, _MOST_SHIFT_S = 1.0, 120.0
_CLEARLY_BETTER = 0.15
"""The gain in correlation from which a shift is no accident."""


def fitted(
    turns: Sequence[Turn], frames: VoiceFrames, duration_s: float
) -> tuple[list[SpokenLine], list[str]]:
    """The lines that lie within the recording, and a warning for each way in which they do not fit it."""
    inside = [turn for turn in turns if turn.start_s < duration_s and turn.end_s <= duration_s + _PAST_END_S]
    misfits = []
    if len(inside) < len(turns):
        last_s = max(turn.end_s for turn in turns)
        misfits.append(f"it runs to {last_s:.0f} s, and the recording ends at {duration_s:.0f} s")
    audible = frames.audible()
    lines = tightened(inside, spans_of(audible))
    silent = sum(not line.heard for line in lines)
    warnings = []
    if frames.speech.sum() * FRAME_S < min(_LEAST_SPEECH_S, sum(t.end_s - t.start_s for t in inside) / 10):
        usable = silent <= _MOST_SILENT_TURNS * len(lines)
        basis = "its loudness alone places the turns" if usable else "the transcript's times stand unchecked"
        warnings.append(f"no speech was detected in the recording, so {basis}.")
        lines = lines if usable else list(map(as_written, inside))
    elif inside:
        if silent > _MOST_SILENT_TURNS * len(lines):
            misfits.append(f"{silent} of its {len(lines)} turns fall in silence")
        misfits += _disagreements(inside, frames.speech)
    if misfits:
        warnings.append(
            f"the transcript does not fit the recording: {'; '.join(misfits)}. "
            "Check that they belong together, and that neither was trimmed."
        )
    return lines, warnings


def _disagreements(turns: Sequence[Turn], speech: Mask) -> list[str]:
    written = np.zeros_like(speech)
    for turn in turns:
        written[frames_of(Span(turn.start_s, turn.end_s))] = True
    if shift_s := _shift_s(written, speech):
        return [f"its times seem {abs(shift_s):.1f} s too {'late' if shift_s > 0 else 'early'}"]
    unwritten = (speech & ~written).sum()
    if unwritten > max(_MOST_UNWRITTEN * speech.sum(), _LEAST_SPEECH_S / FRAME_S):
        return [f"{unwritten / speech.sum():.0%} of the speech lies outside its cues"]
    return []


def _shift_s(written: Mask, speech: Mask) -> float | None:
    """How much later the transcript's pattern of talk and silence comes than the recording's."""
    if not written.std() or not speech.std():
        return None
    size = 1 << (2 * len(speech)).bit_length()
    first, second = (np.fft.rfft((mask - mask.mean()) / mask.std(), size) for mask in (written, speech))
    correlation = np.fft.irfft(first * second.conj(), size) / len(speech)
    reach = min(round(_MOST_SHIFT_S / FRAME_S), len(speech) // 2)
    lag = int(correlation[np.arange(-reach, reach + 1)].argmax()) - reach
    convincing = correlation[lag] >= max(0.5, correlation[0] + _CLEARLY_BETTER)
    return lag * FRAME_S if convincing and abs(lag) * FRAME_S >= _LEAST_SHIFT_S else None
