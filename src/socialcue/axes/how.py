"""How: say something that fits, as judged against what the person really said."""

import asyncio
from collections.abc import Callable
from typing import Any

import numpy as np

from socialcue.axes import judges
from socialcue.axes.base import Axis, Exam
from socialcue.axes.judges import JudgedPart
from socialcue.axes.reader import read_utterance
from socialcue.axes.when.point import cut_at
from socialcue.core.calls import Question, Reply
from socialcue.core.items import WhenItem
from socialcue.core.outcomes import Outcome, status_of, worst
from socialcue.core.settings import SIMILARITY
from socialcue.stats.metric import Metric, Numbers, divide, mean, rate, ratio

STOCK_PHRASE = "Okay, I see."
"""The trivial baseline of the key-free judge, which gives something for almost any words."""


async def evaluate(item: WhenItem, outcome: Outcome, exam: Exam) -> Outcome:
    outcome = outcome.replace(has_reference=True, gold="yes")
    to_judge: dict[JudgedPart, str | None] = {}
    if exam.plans("how"):
        reply, said = await _ask_at(item, 0, exam, "how")
        if reply.finish != "unasked":
            replied = reply.finish == "withheld" or bool(said)
            outcome = outcome.with_part("how", status_of(reply, replied), utterance=said, replied=replied)
        if reply.arrived:
            to_judge["how"] = said
    if "sweep" in outcome.parts and outcome.offset_s is not None:
        reply, said = await _ask_at(item, outcome.offset_s, exam, "how_entry")
        outcome = outcome.with_part("how_entry", status_of(reply, bool(said)), entry_utterance=said)
    if outcome.entry_utterance is not None:
        to_judge["how_entry"] = outcome.entry_utterance
    return await _judged(item, outcome, to_judge, exam) if to_judge and exam.settings.judges else outcome


async def _ask_at(item: WhenItem, offset_s: float, exam: Exam, part: JudgedPart) -> tuple[Reply, str | None]:
    prompt = exam.prompt("how", target=item.target)
    question = Question(task="how", prompt=prompt, cut=cut_at(item, item.at_s + offset_s), target=item.target)
    reply = await exam.ask(part, question)
    return reply, read_utterance(reply, prompt) if reply.arrived and reply.finish != "withheld" else None


async def _judged(
    item: WhenItem, outcome: Outcome, said: dict[JudgedPart, str | None], exam: Exam
) -> Outcome:
    settings = exam.settings
    rulings = await asyncio.gather(
        *(
            judges.judge_reply(item, text, part, judge, aspects, exam)
            for part, text in said.items()
            for judge in settings.judges
            for aspects in judges.aspects_for(judge, part, settings)
        )
    )
    verdicts = tuple(verdict for _, given in rulings for verdict in given)
    at_point, at_entry = ([each for each in verdicts if each.part == part] for part in ("how", "how_entry"))
    panel = judges.panel_of(settings)
    is_proxy = panel == [SIMILARITY]
    outsiders = [judge for judge in panel if judges.family(judge) != judges.family(exam.model_name)]
    return outcome.with_part(
        "judges",
        worst(*(status for status, _ in rulings)),
        verdicts=verdicts,
        score=judges.panel_mean(at_point, panel),
        score_no_family=None if is_proxy else judges.panel_mean(at_point, outsiders),
        entry_score=judges.panel_mean(at_entry, panel),
        relevance=judges.panel_mean(at_point, _asked_aspects(panel, exam), "relevance"),
        social_fit=judges.panel_mean(at_point, _asked_aspects(panel, exam), "social_fit"),
        stock_score=await judges.similarity(item, STOCK_PHRASE, exam) if is_proxy else None,
    )


def _asked_aspects(panel: list[str], exam: Exam) -> list[str]:
    return [judge for judge in panel if len(judges.aspects_for(judge, "how", exam.settings)) > 1]


def _covered(outcome: Outcome) -> bool | None:
    """Whether the model both chose to speak and had something to say."""
    if not (outcome.has_reference and "when" in outcome.parts):
        return None
    return outcome.choice == "yes" and outcome.replied


def _over_gold(score: Callable[[Outcome], float | None]) -> Callable[[Outcome], tuple[float, ...] | None]:
    def tally(outcome: Outcome) -> tuple[float, ...] | None:
        if outcome.has_reference and outcome.parts.get("how", "pending") == "pending":
            return (0, 0, 1)
        return None if (given := score(outcome)) is None else (given, 1, 0)

    return tally


def _unless_unasked(totals: Numbers) -> Numbers:
    return np.where(totals[..., 2] > 0, np.nan, ratio(totals))


def _joint_tally(outcome: Outcome) -> tuple[float, ...] | None:
    if (covered := _covered(outcome)) is None:
        return None
    scored = covered and outcome.score is not None
    return ((outcome.score or 0) * scored, scored, covered, 1)


def _joint(totals: Numbers) -> Numbers:
    return np.where(totals[..., 2] > 0, ratio(totals) * divide(totals[..., 2], totals[..., 3]), 0.0)


def _always_the_stock_phrase(outcome: Outcome) -> Outcome:
    score = outcome.stock_score
    changes: dict[str, Any] = dict.fromkeys(("score_no_family", "relevance", "social_fit"))
    return outcome.replace(choice="yes", replied=True, score=score, entry_score=score, **changes)


def _saying_nothing(outcome: Outcome) -> Outcome:
    scores = ("score", "score_no_family", "entry_score", "relevance", "social_fit")
    return outcome.replace(replied=False, **dict.fromkeys(scores, 0.0 if outcome.has_reference else None))


_NO_POINT = "it needs the when axis at a point"
_NO_ASPECTS = "it needs --aspects, and a language model as judge"
_NO_FAMILY = "it needs verdicts of a language model outside the model's family"

AXIS = Axis(
    name="how",
    item_axis="when",
    only=lambda item: item.has_reply,
    evaluate=evaluate,
    headlines=("how.q_gold", "how.q_ens", "how.q_entry"),
    trivial={"saying nothing": _saying_nothing, f'always "{STOCK_PHRASE}"': _always_the_stock_phrase},
    metrics=(
        Metric(
            "how.q_gold",
            "reply score, every turn",
            _over_gold(lambda outcome: outcome.score),
            _unless_unasked,
            kind="mean",
            unknown="some turns were never asked for a reply, or none was judged",
            in_profile=True,
        ),
        mean(
            "how.q_ens",
            "reply score, turns it took",
            lambda outcome: outcome.score if _covered(outcome) else None,
            unknown="no turn that the model took at the point was judged",
            in_profile=True,
        ),
        mean(
            "how.q_entry",
            "reply score at its own entry",
            lambda outcome: outcome.entry_score,
            unknown="no reply at an entry, in a sweep or live, was judged",
            in_profile=True,
        ),
        rate("how.coverage", "turns taken with a reply", _covered, unknown=_NO_POINT, in_profile=True),
        Metric(
            "how.joint",
            "score times coverage",
            _joint_tally,
            _joint,
            kind="mean",
            unknown=f"{_NO_POINT}, and a judge",
            in_profile=True,
        ),
        mean(
            "how.relevance",
            "on topic",
            lambda outcome: outcome.relevance,
            unknown=_NO_ASPECTS,
            in_profile=True,
        ),
        mean(
            "how.social_fit",
            "socially fitting",
            lambda outcome: outcome.social_fit,
            unknown=_NO_ASPECTS,
            in_profile=True,
        ),
        Metric(
            "how.q_gold_no_family",
            "q_gold without its own family's judges",
            _over_gold(lambda outcome: outcome.score_no_family),
            _unless_unasked,
            kind="mean",
            unknown=f"{_NO_FAMILY}, on every turn",
        ),
        mean(
            "how.q_ens_no_family",
            "q_ens without its own family's judges",
            lambda outcome: outcome.score_no_family if _covered(outcome) else None,
            unknown=_NO_FAMILY,
        ),
    ),
)
