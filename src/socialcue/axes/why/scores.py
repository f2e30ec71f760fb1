"""One trace's scores. The names are Social Genome's, and the formulas are our reading of them."""

import re
from collections import Counter
from collections.abc import Sequence

from socialcue.axes.why.alignment import Alignment
from socialcue.axes.why.lexicon import kinds_in
from socialcue.axes.why.quotations import plain_words, quotations, without_quoted_words
from socialcue.axes.why.steps import TAGS
from socialcue.core.items import Step

MATCHING_COSINE = 0.6

_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")


def text_scores(steps: Sequence[Step], reference: Sequence[Step], alignment: Alignment) -> dict[str, float]:
    cosines = [match.cosine for match in alignment.matches]
    # A step that is repeated counts once.
    matching = {
        plain_words(step.text)
        for step, cosine in zip(steps, cosines, strict=True)
        if cosine > MATCHING_COSINE
    }
    return {
        "similarity_trace": alignment.trace_cosine,
        "similarity_step": sum(cosines) / max(len(cosines), 1),
        "similarity_num_steps": len(matching),
        "emotion": len(_emotions(steps) & _emotions(reference)),
        "num_steps": abs(len(steps) - len(reference)),
    }


def tag_scores(steps: Sequence[Step], reference: Sequence[Step]) -> dict[str, float]:
    """None of them can be known where the reference has no tags."""
    from rapidfuzz.distance import Levenshtein

    given, wanted = (
        [tag for step in trace for tag in dict.fromkeys(step.tags)] for trace in (steps, reference)
    )
    if not wanted:
        return {}
    shared = Counter(given) & Counter(wanted)
    return {
        "difference_sequence": Levenshtein.normalized_similarity(given, wanted),
        "all_modality_steps": len(shared.keys() - {"external"}),
        **{f"{tag}_steps": shared[tag] for tag in TAGS},
    }


def quote_support(steps: Sequence[Step], transcript: str | None, asked: Sequence[str]) -> float | None:
    """The percentage of the quotations that the transcript holds. `asked` is the question and its options."""
    if transcript is None:
        return None
    spoken, written = f" {plain_words(transcript)} ", f" {plain_words(' '.join(asked))} "
    found = []
    for step in steps:
        for quotation in quotations(step.text):
            is_spoken = _holds(spoken, quotation)
            # A step that quotes an option, and reports no speech, makes no claim about what was said.
            if is_spoken or not _holds(written, quotation) or _reports_speech(step):
                found.append(is_spoken)
    return 100 * sum(found) / len(found) if found else None


def _reports_speech(step: Step) -> bool:
    return bool(kinds_in(without_quoted_words(step.text), "cues") & {"verbal", "saying"})


def _holds(words: str, quotation: str) -> bool:
    """Whole words, in order. Dots or square brackets in the quotation stand for any words."""
    position = 0
    for part in filter(None, map(plain_words, _OMISSION.split(quotation))):
        position = words.find(f" {part} ", position)
        if position < 0:
            return False
        position += len(part) + 1
    return True


def _emotions(trace: Sequence[Step]) -> set[str]:
    return {family for step in trace for family in kinds_in(step.text, "emotions")}
