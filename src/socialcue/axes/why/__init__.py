"""Why: infer something about a social scene, and give the evidence as an ordered trace."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from socialcue.axes.base import Axis
from socialcue.axes.choices import lettered
from socialcue.axes.failures import failures_in, wrong_choice
from socialcue.axes.leaks import audit_options, holds
from socialcue.axes.parts import Asking, ItemContext, Judging, Presentation, Rating
from socialcue.axes.why.alignment import Alignment, align
from socialcue.axes.why.metrics import METRICS
from socialcue.axes.why.records import WhyItem, WhyOutcome
from socialcue.axes.why.scores import (
    contradiction_score,
    quote_support,
    tag_scores,
    text_scores,
    with_contradictions,
)
from socialcue.axes.why.tagger import tag
from socialcue.core.audit import Finding
from socialcue.core.items import LETTERS
from socialcue.core.outcomes import lacks, status_of
from socialcue.core.questions import Question
from socialcue.core.settings import Settings
from socialcue.core.spec import Spec
from socialcue.nets import entailment
from socialcue.nets.embeddings import embed

_BLIND = (
    "Scores of likeness to the reference are nearly blind to negation: a trace that says the opposite scores "
    "almost as well."
)


def _due_scores(item: WhyItem, context: ItemContext) -> tuple[str, ...]:
    """The scores that a trace on this item can get."""
    due = [*text_scores((), item.trace, Alignment(0, ())), *tag_scores((), item.trace)] if item.trace else []
    due += ["contradiction"] if item.trace and context.settings.contradiction else []
    has_words = item.transcript or context.settings.with_transcript == "heard"
    return (*due, "quote_support") if has_words else tuple(due)


def _always(letter: str) -> Callable[[WhyOutcome], WhyOutcome]:
    """Answer with one letter. A trace's scores get no baseline, since stock steps earn far more than none."""
    return lambda outcome: outcome.replace(choice=letter, trace_scores={})


def _audit(item: WhyItem) -> Iterator[Finding]:
    yield from audit_options(item)
    if any(holds(item.question, step.text) for step in item.trace or ()):
        message = "a step of the reference trace appears in the question, which the model is shown."
        yield Finding.error("leaked reference", message, item.id)


def _load(items: Sequence[WhyItem], settings: Settings) -> None:
    if any(item.trace for item in items):
        embed([""])
        if settings.contradiction:
            entailment.contradiction([])


async def _ask(item: WhyItem, outcome: WhyOutcome, context: ItemContext) -> WhyOutcome:
    from socialcue.axes.why.reading import read_trace  # Its patterns are slow to compile.

    question = Question(
        task="why",
        prompt=context.prompt("why", question=item.question, options=lettered(item.options)),
        cut=item.cut,
        question=item.question,
        options=item.options,
    )
    reply = await context.ask("why", question)
    choice, given = read_trace(reply, item.options, question.prompt)
    return outcome.with_part(
        "why",
        status_of(reply, choice is not None),
        gold=item.answer,
        choice=choice,
        option_count=len(item.options),
        given_steps=tuple(given),
    )


async def _score_trace(item: WhyItem, outcome: WhyOutcome, context: ItemContext) -> WhyOutcome:
    if lacks(outcome, "why"):
        return outcome.replace(missing_scores=_due_scores(item, context))
    outcome = await tag(outcome.given_steps, outcome, context)
    steps, scores = outcome.steps or (), dict[str, float]()
    if item.trace and (alignment := await align(steps, item.trace, context)):
        matches = await with_contradictions(steps, item.trace, alignment.matches, context)
        outcome = outcome.replace(alignment=matches)
        scores |= text_scores(steps, item.trace, alignment) | contradiction_score(matches)
    if item.trace and outcome.is_tagged:
        scores |= tag_scores(steps, item.trace)
    elif item.trace:
        outcome = outcome.replace(missing_scores=tuple(tag_scores((), item.trace)))
    support = quote_support(
        steps, item.transcript or outcome.replies[0].heard, (item.question, *item.options)
    )
    return outcome.replace(trace_scores=scores if support is None else scores | {"quote_support": support})


def _caveats(outcome: WhyOutcome, settings: Settings) -> Iterator[str]:
    if outcome.tagged_by:
        yield f"Traces were tagged by: {outcome.tagged_by} ({{count}})."
    if outcome.alignment:
        yield _BLIND + ("" if settings.contradiction else " --contradiction checks for that.")


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    yield (
        "For why, a model chose an inference and gave steps of evidence. Any scores of the steps are "
        "socialcue's reading of Social Genome's metrics, with all-MiniLM-L6-v2, not its server's."
    )
    tagger = Spec.parse(settings.tagger).label if settings.tagger else "word lists"
    yield f"Any steps that the model left untagged were tagged by {tagger}."
    if settings.contradiction:
        yield f"Contradictions of the reference were found by {entailment.MODEL}."


AXIS = Axis(
    name="why",
    title="Why does it infer what it does?",
    item_type=WhyItem,
    outcome_type=WhyOutcome,
    metrics=METRICS,
    trivial={f"always {letter}": _always(letter) for letter in LETTERS},
    audit=_audit,
    asking=Asking(_ask, reply_tokens=300, lists_left_out=True),
    judging=Judging(_score_trace, lambda settings: [settings.tagger] if settings.tagger else [], _load),
    rating=Rating(
        hint="Choose the one option that fits best.",
        caveat="They were asked for the answer to a why question, and not for steps of evidence.",
    ),
    presentation=Presentation(
        headlines=({"why.accuracy": "drawing the right inference"},),
        failures=partial(failures_in, ["why"], wrong_choice),
        caveats=_caveats,
        method=_method,
        follows="social-genome",
    ),
)
