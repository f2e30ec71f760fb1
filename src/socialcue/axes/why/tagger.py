"""Read the tags that a model wrote on its steps, and tag the rest by their words or with another model."""

import re
from collections.abc import Sequence
from typing import get_args

from socialcue.axes.parts import ItemContext
from socialcue.axes.reader import answer_text, json_objects
from socialcue.axes.why.records import GivenStep, WhyOutcome
from socialcue.axes.why.words import kinds_in, quotations, without_quoted_words
from socialcue.core.items import Step, StepTag
from socialcue.core.outcomes import JUDGES, Verdict, status_of

Tags = tuple[StepTag, ...]
TAGS: Tags = get_args(StepTag)

_KEYWORD_TAGGER = "the key-free tagger"
_WORDS_AROUND_A_TAG = {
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


def read_tags(written: object) -> Tags | None:
    """Read the tags in a list or a label, such as "Visual, external". Return None if any is unknown."""
    if isinstance(written, list) and all(isinstance(each, str) for each in written):
        written = " ".join(written) or "none"
    words = (
        re.findall(r"[^\W_]+", written.lower().replace("[]", " none ")) if isinstance(written, str) else []
    )
    tags = tuple(dict.fromkeys(tag for word in words for tag in TAGS if tag == word))
    return tags if (tags or "none" in words) and set(words) <= {*TAGS, *_WORDS_AROUND_A_TAG} else None


async def tag(given: Sequence[GivenStep], outcome: WhyOutcome, context: ItemContext) -> WhyOutcome:
    """Return the outcome with its steps, all tagged, and with who tagged them."""
    untagged = [step.text for step in given if step.tags is None]
    taggers = ["the model itself"] if len(untagged) < len(given) else []
    tagger, tags = context.settings.tagger, None
    if untagged and tagger:
        prompt = context.prompt("tagger", steps=untagged)
        reply = await context.consult(tagger, prompt)
        outcome = outcome.with_part(JUDGES, status_of(reply))
        if not reply.arrived:
            steps = tuple(Step(text=step.text, tags=step.tags or ()) for step in given)
            missing = Verdict(judge=tagger, score=None, reason=reply.error or "Not asked yet.")
            return outcome.replace(steps=steps, verdicts=(missing,))
        tags = _read_verdict(answer_text(reply, prompt), len(untagged))
        taggers.append(tagger if tags else f"{_KEYWORD_TAGGER}, where {tagger}'s reply could not be read")
    elif untagged:
        taggers.append(_KEYWORD_TAGGER)
    assigned = iter(tags or map(keyword_tags, untagged))
    steps = tuple(Step(text=text, tags=next(assigned) if own is None else own) for text, own in given)
    return outcome.replace(steps=steps, tagged_by=" and ".join(taggers) or None)


def keyword_tags(text: str) -> Tags:
    """Tag a step by its words. Quoted words are the speaker's, so "I see you smile" is no visual cue."""
    kinds = kinds_in(without_quoted_words(text), "cues")
    if "general" in kinds:
        if "referent" not in kinds:
            return ("external",)
        kinds.add("external")
    if "manner" in kinds and kinds & {"saying", "speaking"}:
        kinds.add("vocal")
    quotes_a_phrase = any(" " in quotation for quotation in quotations(text))
    if quotes_a_phrase or ("saying" in kinds and "vocal" not in kinds):
        kinds.add("verbal")
    return tuple(tag for tag in TAGS if tag in kinds)


def _read_verdict(text: str, count: int) -> list[Tags] | None:
    """Read a tagger's reply as the tags of each step. Return None unless all steps have known tags."""
    lists = next((each["tags"] for each in reversed(json_objects(text)) if "tags" in each), None)
    tags = [read_tags(each) for each in lists] if isinstance(lists, list) else []
    return [each or () for each in tags] if len(tags) == count and None not in tags else None
