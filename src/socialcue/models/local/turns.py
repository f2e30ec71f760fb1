"""Whether the speaker has finished, from the silence and from the last words."""

import re

from socialcue.media.sound import SPEECH_RATE, Samples
from socialcue.models.local.params import LocalParams
from socialcue.nets.speech import english_text, stretch
from socialcue.nets.voice_activity import speech_spans

_BREATH_S = 0.1
"""After less silence than this someone is still speaking, and Whisper is not troubled."""
_LAST_WORDS_S = 4.5
_TAIL_S, _GRID_S = 6, 4
"""Only the clip's tail is searched for speech. It starts on a grid, so that longer cuts find the same."""
_DANGLING = re.compile(
    r"\b(a|an|the|my|your|our|their|its|and|but|or|because|if|although|unless|whether|than|of|to|for|with|from"
    r"|into|at|as|i|we|they|he|she|i'm|i'll|i've|it's|that's|there's|we're|you're|they're|very|just|gonna"
    r"|u+[hm]+|erm?|i mean|you know)\W*$",
    re.IGNORECASE,
)
"""Words that promise more. Whisper puts a full stop after them all the same."""


def turn_is_over(samples: Samples, params: LocalParams) -> bool:
    """A finished sentence ends a turn after a breath; anything else only after `silence_s`."""
    spans = _latest_speech(samples)
    if not spans:
        return False
    silence_s = len(samples) / SPEECH_RATE - spans[-1][1]
    if silence_s >= params.silence_s:
        return True
    return silence_s >= _BREATH_S and sounds_finished(_last_words(samples, spans, params))


def sounds_finished(text: str) -> bool:
    text = text.strip().rstrip("\"”'")
    if text.endswith(("?", "!")):
        return True
    return text.endswith(".") and not text.endswith("..") and not _DANGLING.search(text)


def last_words(samples: Samples, params: LocalParams) -> str:
    """What was said in the last few seconds of speech."""
    spans = _latest_speech(samples)
    return _last_words(samples, spans, params) if spans else ""


def _latest_speech(samples: Samples) -> list[tuple[float, float]]:
    from_s = max(len(samples) // SPEECH_RATE - _TAIL_S, 0) // _GRID_S * _GRID_S
    spans = speech_spans(samples[from_s * SPEECH_RATE :])
    if from_s and not spans:
        return speech_spans(samples)
    return [(from_s + start_s, from_s + end_s) for start_s, end_s in spans]


def _last_words(samples: Samples, spans: list[tuple[float, float]], params: LocalParams) -> str:
    end_s = spans[-1][1]
    earliest_s = end_s - _LAST_WORDS_S
    start_s = next(max(first_s, earliest_s) for first_s, last_s in spans if last_s > earliest_s)
    return english_text(stretch(samples, start_s - _BREATH_S, end_s + _BREATH_S), params.turn_whisper)
