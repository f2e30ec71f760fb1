"""How close a reply is to what was really said. It needs no key, and is a diagnostic that ranks nobody."""

import re

import numpy as np

from socialcue.axes.rules import rule_version
from socialcue.nets.embeddings import embed

RULE_VERSION = rule_version(__file__)

_COSINES, _SCORES = (0.05, 0.6, 1.0), (0.0, 90.0, 100.0)
"""Unrelated sentences lie near the first cosine. From the second on they are paraphrases, which people
rate almost as highly as the very words."""
_COPYING_DISCOUNT = 0.5
"""A reply that only repeats the conversation is on its topic, but is no answer."""


def similarity_score(candidate: str, reference: str, context: str | None) -> float:
    """From 0 for an unrelated or empty reply to 100 for the reference itself."""
    if not re.search(r"\w", candidate) and candidate != reference:
        return 0.0
    reply, real = embed([candidate, reference])
    phrases = _phrases(candidate)
    copied = (phrases & _phrases(context or "")) - _phrases(reference)
    discount = _COPYING_DISCOUNT * len(copied) / max(len(phrases), 1)
    return round(float(np.interp(reply @ real, _COSINES, _SCORES)) * (1 - discount), 2)


def _phrases(text: str) -> set[tuple[str, ...]]:
    """Every run of three words."""
    words = re.findall(r"\w+", re.sub("['’]", "", text.casefold()))
    return set(zip(words, words[1:], words[2:], strict=False))
