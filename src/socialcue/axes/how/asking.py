"""Ask for a reply, at the labelled moment and at the model's own entry, and have it judged."""

import asyncio
from collections.abc import Sequence

from socialcue.axes.how import judges
from socialcue.axes.how.judges import Aspect, JudgedPart
from socialcue.axes.how.records import HowOutcome
from socialcue.axes.parts import ItemContext
from socialcue.axes.reader import read_utterance
from socialcue.axes.when.records import ENTRY_PARTS, WhenItem
from socialcue.core.outcomes import JUDGES, MISSING, STOCK, lacks, status_of, worst
from socialcue.core.questions import Question, Reply
from socialcue.core.settings import IMPORTED, SIMILARITY

STOCK_REPLY = "Okay, I see."
"""A reply that needs no listening. What the judges give it is the baseline of their scores."""


async def ask(item: WhenItem, outcome: HowOutcome, context: ItemContext) -> HowOutcome:
    """Ask for the target's next words at the labelled moment, and at the entry that a sweep found."""
    if context.plans("how"):
        reply, said = await _ask_at(item, 0, context, "how")
        if reply.finish != "unasked":
            replied = reply.finish == "withheld" or bool(said)
            outcome = outcome.with_part("how", status_of(reply, replied), utterance=said, replied=replied)
    if "sweep" in outcome.parts and outcome.offset_s is not None:
        reply, said = await _ask_at(item, outcome.offset_s, context, "how_entry")
        outcome = outcome.with_part("how_entry", status_of(reply, bool(said)), entry_utterance=said)
    return outcome


async def judge(item: WhenItem, outcome: HowOutcome, context: ItemContext) -> HowOutcome:
    """Have the judges score what was said, whether it was asked for or heard in a call."""
    settings = context.settings
    if outcome.dialogue is not None:
        item = item.replace(context=outcome.dialogue, full_context=None)
    outcome = outcome.replace(has_reference=True, gold="yes", no_judge=not settings.panel)
    to_judge: dict[JudgedPart, str | None] = {}
    if outcome.parts.get("how") in ("answered", "unread"):
        to_judge["how"] = outcome.utterance
    if outcome.entry_utterance is not None:
        to_judge["how_entry"] = outcome.entry_utterance
    said = to_judge.get("how" if context.plans("how") else "how_entry")
    if SIMILARITY in settings.judges and said is not None:
        outcome = outcome.replace(similarity=await _similarity(item, said, context))
    # A reply that failed counts as 0, so the baseline needs that item too.
    if (to_judge or lacks(outcome, "how")) and _judges_stock_reply(context):
        to_judge["stock"] = STOCK_REPLY
    if to_judge and settings.panel:
        outcome = await _judged(item, outcome, to_judge, context)
    if outcome.status in MISSING:
        outcome = outcome.replace(missing_scores=_missing_scores(outcome, context))
    return outcome


async def _ask_at(
    item: WhenItem, offset_s: float, context: ItemContext, part: JudgedPart
) -> tuple[Reply, str | None]:
    prompt = context.prompt("how", target=item.target)
    question = Question(task="how", prompt=prompt, cut=item.cut_at(item.at_s + offset_s), target=item.target)
    reply = await context.ask(part, question, is_optional=part == "how")
    return reply, read_utterance(reply, prompt) if reply.arrived and reply.finish != "withheld" else None


async def _similarity(item: WhenItem, said: str, context: ItemContext) -> float | None:
    from socialcue.axes.how.similarity import RULE_VERSION, similarity_score

    texts = said, item.reference or "", item.context
    return await context.compute(SIMILARITY, [RULE_VERSION, *texts], lambda: similarity_score(*texts))


def _judges_stock_reply(context: ItemContext) -> bool:
    """Tell whether the whole panel can be asked. A judge whose scores were imported cannot."""
    return context.plans(STOCK) and not any(judge.startswith(IMPORTED) for judge in context.settings.panel)


async def _judged(
    item: WhenItem, outcome: HowOutcome, said: dict[JudgedPart, str | None], context: ItemContext
) -> HowOutcome:
    settings = context.settings
    judged = await asyncio.gather(
        *(
            judges.judge_reply(item, text, part, judge, aspects, context)
            for part, text in said.items()
            for judge in settings.panel
            for aspects in judges.aspects_for(judge, part if context.plans("how") else "how_entry", settings)
        )
    )
    verdicts = tuple(verdict for _, given in judged for verdict in given)

    def mean(part: str, panel: Sequence[str], aspect: Aspect) -> float | None:
        return judges.panel_mean([each for each in verdicts if each.part == part], panel, aspect)

    wanted = _scores(context)
    stock = {name: mean(STOCK, panel, aspect) for name, (_, panel, aspect) in wanted.items()}
    return outcome.with_part(
        JUDGES,
        worst(*(status for status, _ in judged)),
        verdicts=verdicts,
        stock_scores={name: score for name, score in stock.items() if score is not None},
        **{name: mean(*how_given) for name, how_given in wanted.items()},
    )


def _missing_scores(outcome: HowOutcome, context: ItemContext) -> tuple[str, ...]:
    may_have_entered = outcome.entry_utterance is not None or lacks(outcome, *ENTRY_PARTS, "how_entry")
    is_due = {"how": context.plans("how"), "how_entry": may_have_entered}
    due = [name for name, (part, panel, _) in _scores(context).items() if panel and is_due[part]]
    due += ["similarity"] * (SIMILARITY in context.settings.judges and any(is_due.values()))
    return tuple(name for name in due if getattr(outcome, name) is None)


def _scores(context: ItemContext) -> dict[str, tuple[JudgedPart, Sequence[str], Aspect]]:
    """For each score of an outcome, give the reply that it is of, the judges that give it, and its aspect."""
    panel, family = context.settings.panel, judges.family(context.model_name)
    of_other_families = [judge for judge in panel if judges.family(judge) != family]
    of_aspects = [judge for judge in panel if len(judges.aspects_for(judge, "how", context.settings)) > 1]
    return {
        "score": ("how", panel, "overall"),
        "score_no_family": ("how", of_other_families, "overall"),
        "entry_score": ("how_entry", panel, "overall"),
        "relevance": ("how", of_aspects, "relevance"),
        "social_fit": ("how", of_aspects, "social_fit"),
    }
