"""A step as a model gave it, and the ways in which models write tags."""

import re
from typing import NamedTuple, get_args

from socialcue.core.items import StepTag

Tags = tuple[StepTag, ...]
TAGS: Tags = get_args(StepTag)

_AROUND_A_TAG = {
    "and",
    "knowledge",
    "evidence",
    "cue",
    "cues",
    "tag",
    "tags",
    "modality",
    "modalities",
    "none",
}


class GivenStep(NamedTuple):
    text: str
    tags: Tags | None = None
    """None leaves the step to the tagger."""


def read_tags(written: object) -> Tags | None:
    """The tags in a list or a label, as in "Visual, external knowledge". None if any is unknown."""
    if isinstance(written, list) and all(isinstance(each, str) for each in written):
        written = " ".join(written) or "none"
    words = (
        re.findall(r"[^\W_]+", written.lower().replace("[]", " none ")) if isinstance(written, str) else []
    )
    tags = tuple(dict.fromkeys(tag for word in words for tag in TAGS if tag == word))
    return tags if (tags or "none" in words) and set(words) <= {*TAGS, *_AROUND_A_TAG} else None
