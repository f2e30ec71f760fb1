"""How: say something that fits, as judged against what the person really said."""

from collections.abc import Iterator, Sequence
from math import nan

from socialcue.axes.base import Axis
from socialcue.axes.failures import Failure, failures_in
from socialcue.axes.how import asking
from socialcue.axes.how.asking import STOCK_REPLY
from socialcue.axes.how.metrics import METRICS, mean_of_judge
from socialcue.axes.how.records import HowOutcome
from socialcue.axes.leaks import holds
from socialcue.axes.parts import Asking, Judging, Presentation, Rating
from socialcue.axes.verdicts import on_unread_verdicts
from socialcue.axes.when.records import WhenItem
from socialcue.core.audit import Finding
from socialcue.core.errors import InputError
from socialcue.core.outcomes import JUDGES, STOCK
from socialcue.core.settings import IMPORTED, SIMILARITY, Settings, spelt_out
from socialcue.core.spec import Spec
from socialcue.nets.embeddings import embed

_POOR_SCORE = 50
"""On the judges' scale, a reply with a clear flaw."""
_PARTS = ("how", "how_entry")
_SCORES = ("score", "score_no_family", "entry_score", "relevance", "social_fit")
_ADD_A_JUDGE = "socialcue score RUN --judge MODEL"
_UNJUDGED = {
    "later_turn": "This agent cannot be given the dialogue before a turn, so only its reply to the "
    "first turn of each recording is judged. Left out: {count}.",
    "cut_short": "Replies that were not heard out, since the run had no judge then: {count}. "
    "--fresh calls again.",
}


def _with_stock_scores(outcome: HowOutcome) -> HowOutcome:
    """Put the stock reply's scores in place of the model's. One that no judge gave makes the mean unknown."""
    due = (name for name in _SCORES if getattr(outcome, name) is not None or name in outcome.missing_scores)
    return outcome.replace(replied=True, **{name: outcome.stock_scores.get(name, nan) for name in due})


def _always_the_stock_reply(outcome: HowOutcome) -> HowOutcome:
    return _with_stock_scores(outcome).replace(choice="yes", strict_choice="yes")


def _stock_reply_on_its_turns(outcome: HowOutcome) -> HowOutcome:
    """Give `q_ens` a baseline on the model's own turns. `joint` gets none here, as it gains by taking all."""
    return _with_stock_scores(outcome).replace(no_judge=True)


def _audit(item: WhenItem) -> Iterator[Finding]:
    if holds(item.context or "", item.reference or ""):
        message = "the reference appears in the context, so the clip may hold it too. Check at_s."
        yield Finding.warning("reference said before", message, item.id)


def _load(items: Sequence[WhenItem], settings: Settings) -> None:
    if SIMILARITY in settings.judges:
        try:
            embed([""])
        except InputError as error:
            raise InputError(f"{error} --judge none does without it.") from None


def _caveats(outcome: HowOutcome, settings: Settings) -> Iterator[str]:
    if outcome.no_judge:
        yield f"No judge has read the replies, so they have no score. To add one: {_ADD_A_JUDGE}"
    elif outcome.parts.get(JUDGES) == "answered" and not outcome.stock_scores:
        is_imported = any(judge.startswith(IMPORTED) for judge in settings.panel)
        yield "The baseline is unknown, since the judges have not scored a stock reply. " + (
            "Imported scores hold none." if is_imported else f"Name each again: {_ADD_A_JUDGE}"
        )
    if outcome.unjudged:
        yield _UNJUDGED[outcome.unjudged]
    yield from on_unread_verdicts(outcome)


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    panel = settings.panel
    given = [name.removeprefix(IMPORTED) for name in panel if name.startswith(IMPORTED)]
    called = [Spec.parse(name).label for name in panel if not name.startswith(IMPORTED)]
    if given:
        yield f"Replies came with scores from {', '.join(given)}."
    if called:
        levels = "five levels from 0" if settings.judge_scale == "0-100" else "four levels from 25"
        seen = "dialogue before the turn" if settings.judge_context == "before" else "whole dialogue"
        rubric = ", under a rubric of our own" if settings.rubric else ""
        yield (
            f"Replies were judged as text by {', '.join(called)} "
            f"({spelt_out({'temperature': 0, **settings.judge_params})}) on {levels} to 100, "
            f"given the reference and the {seen}{rubric}."
        )
    if called and not given and STOCK in parts:
        yield f'The baseline is the same judging of the reply "{STOCK_REPLY}" on the same items.'
    if len(panel) != 1:
        yield "A reply's score is the mean over the judges." if panel else "Replies were not judged."


def _failures(outcome: HowOutcome) -> Iterator[Failure]:
    yield from failures_in(_PARTS, _said_nothing, outcome)
    reply = outcome.judged_reply()
    score = None if outcome.parts.get(JUDGES) == "pending" else reply.score
    # A reply to half a turn is poor because of the cut-off, which is already listed.
    is_listed = outcome.parts.get("how") == "unread" or (outcome.cut_off and "how" not in outcome.parts)
    if score is not None and score <= _POOR_SCORE and not is_listed:
        part = next((part for part in _PARTS if part in outcome.parts), "live")
        yield Failure(part, "Poor reply", f"Scored {score:.0f} of 100", -score, is_by_judges=True)


def _said_nothing(outcome: HowOutcome, part: str) -> Failure | None:
    is_empty = part == "how" and outcome.parts[part] == "unread"
    return Failure(part, "Said nothing", "The reply was empty") if is_empty else None


def _rating_question(item: WhenItem, settings: Settings) -> tuple[str, dict[str, str | None]]:
    if settings.judge_context == "full" and item.full_context:
        item = item.replace(context=item.full_context)
    return f"How well would this serve as the next turn of {item.target}?", item.facts


AXIS = Axis(
    name="how",
    title="How does it reply?",
    item_type=WhenItem,
    outcome_type=HowOutcome,
    takes=lambda item: item.has_reply,
    metrics=METRICS,
    trivial={
        f'always "{STOCK_REPLY}"': _always_the_stock_reply,
        f'"{STOCK_REPLY}" on the same turns': _stock_reply_on_its_turns,
    },
    audit=_audit,
    asking=Asking(asking.ask, right_reply=lambda item: item.reference, reply_tokens=40, is_free_text=True),
    judging=Judging(asking.judge, load=_load, mean_of_judge=mean_of_judge),
    rating=Rating(
        hint="A different reply that fits the moment earns as much as a paraphrase of what was really said.",
        caveat="A reply of their own was optional, so coverage counts only those that they typed.",
        about_a_reply=_rating_question,
    ),
    presentation=Presentation(
        headlines=(
            {"how.q_gold": "replying well"},
            {"how.joint": "taking turns with good replies"},
            {"how.q_entry": "replying well when it enters"},
        ),
        failures=_failures,
        caveats=_caveats,
        method=_method,
        follows="socialomni",
        panel_metrics=("how.q_gold_no_family", "how.q_ens_no_family"),
        failure_note=f"A reply is listed as poor at a score of {_POOR_SCORE} or less.",
    ),
)
