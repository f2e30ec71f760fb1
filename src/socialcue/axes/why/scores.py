"""Score one trace. The scores' names are Social Genome's, and the formulas are our reading of them."""

import re
from collections import Counter
from collections.abc import Sequence

from socialcue.axes.parts import ItemContext
from socialcue.axes.rules import rule_version
from socialcue.axes.why.alignment import Alignment
from socialcue.axes.why.tagger import TAGS
from socialcue.axes.why.words import kinds_in, plain_words, quotations, without_quoted_words
from socialcue.core.items import Step
from socialcue.core.outcomes import Match
from socialcue.nets import entailment

MATCHING_COSINE = 0.6

_OMISSION = re.compile(r"\.\.\.|…|\[[^\]]*\]")
_RULE_VERSION = rule_version(entailment.__file__)
_SAME_SUBJECT_COSINE = 0.5
"""Below this cosine, the entailment model often takes steps about different people for a contradiction."""


def text_scores(steps: Sequence[Step], reference: Sequence[Step], alignment: Alignment) -> dict[str, float]:
    """Score how like the reference's a trace's words and length are."""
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
    """Score how like the reference's a trace's tags are. A reference without tags gives no scores."""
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
    """Return the percent of quotations that the transcript holds. `asked` is the question and options."""
    if transcript is None:
        return None
    spoken, written = f" {plain_words(transcript)} ", f" {plain_words(' '.join(asked))} "
    found = []
    for step in steps:
        for quotation in quotations(step.text):
            is_spoken = _holds_quotation(spoken, quotation)
            # A step that quotes an option, and reports no speech, makes no claim about what was said.
            if is_spoken or not _holds_quotation(written, quotation) or _reports_speech(step):
                found.append(is_spoken)
    return 100 * sum(found) / len(found) if found else None


def _reports_speech(step: Step) -> bool:
    return bool(kinds_in(without_quoted_words(step.text), "cues") & {"verbal", "saying"})


def _holds_quotation(words: str, quotation: str) -> bool:
    """Tell whether the quoted words occur whole and in order. Dots or square brackets match any words."""
    position = 0
    for part in filter(None, map(plain_words, _OMISSION.split(quotation))):
        position = words.find(f" {part} ", position)
        if position < 0:
            return False
        position += len(part) + 1
    return True


def _emotions(trace: Sequence[Step]) -> set[str]:
    return {family for step in trace for family in kinds_in(step.text, "emotions")}


async def with_contradictions(
    steps: Sequence[Step], reference: Sequence[Step], matches: Sequence[Match], context: ItemContext
) -> tuple[Match, ...]:
    """Mark the steps that contradict their nearest reference step, which a cosine does not notice."""
    checked = [index for index, match in enumerate(matches) if match.cosine > _SAME_SUBJECT_COSINE]
    if not (checked and context.settings.contradiction):
        return tuple(matches)
    pairs = [(reference[matches[index].step].text, steps[index].text) for index in checked]
    found = await context.compute(
        "contradiction", [_RULE_VERSION, pairs], lambda: entailment.contradiction(pairs)
    )
    verdicts = {index: probability > 0.5 for index, probability in zip(checked, found or (), strict=False)}
    return tuple(match.replace(contradicts=verdicts.get(index)) for index, match in enumerate(matches))


def contradiction_score(matches: Sequence[Match]) -> dict[str, float]:
    """Score the checked steps. A trace with none gets no score, so that saying nothing is not the best."""
    verdicts = [match.contradicts for match in matches if match.contradicts is not None]
    return {"contradiction": 100 * sum(verdicts) / len(verdicts)} if verdicts else {}
