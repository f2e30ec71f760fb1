"""The judges of a reply: what they are asked, how a verdict is read, and how a panel's score is made."""

import re
from collections.abc import Sequence
from statistics import fmean
from typing import Literal

from socialcue.axes.parts import ItemContext
from socialcue.axes.reader import answer_text, json_objects
from socialcue.axes.verdicts import ask_judge
from socialcue.axes.when.records import WhenItem
from socialcue.core.outcomes import Status, Verdict, status_of
from socialcue.core.questions import Reply
from socialcue.core.settings import IMPORTED, Settings

Aspect = Literal["overall", "relevance", "social_fit"]
JudgedPart = Literal["how", "how_entry", "stock"]
"""The reply at the labelled moment, the one at the model's own entry, or the stock reply."""

_FIELDS: dict[Aspect, str] = {"overall": "score", "relevance": "relevance", "social_fit": "social_fit"}
_LEVELS = {"0-100": (0, 25, 50, 75, 100), "25-100": (25, 50, 75, 100)}
_NUMBER = r"(-?\d+(?:\.\d+)?)(?:\s*(?:/|out of)\s*100)?(?!\d|\.\d|\s*(?:/|-|–|to|or|out of)\s*\d)"
_QUOTATION = re.compile(r'["“][^"“”\n]*\s[^"“”\n]*["”](?!\s*:)')
_LONE_OBJECT = re.compile(r"(?:```\w*\s*)?\{.*\}(?:\s*```)?", re.DOTALL)
_FAMILIES = {"chatgpt": "gpt", "o": "gpt", "gemma": "gemini", "qwq": "qwen", "qvq": "qwen", "meta": "llama"}


def panel_mean(verdicts: Sequence[Verdict], judges: Sequence[str], aspect: Aspect) -> float | None:
    """Average the judges' scores on one aspect. Return None unless every one of them gave a value."""
    given = {each.judge: each.score for each in verdicts if each.aspect == aspect and each.score is not None}
    return fmean(given[judge] for judge in judges) if judges and set(judges) <= set(given) else None


def family(model: str) -> str:
    """The first word of a model's own name: `vllm:Qwen/Qwen3-Omni@...` and `qwen2_5_omni` are one family."""
    name = model.lower().split("@")[0].split(":", 1)[-1].rsplit("/", 1)[-1]
    word = next(iter(re.findall("[a-z]+", name)), name)
    return _FAMILIES.get(word, word)


def aspects_for(judge: str, part: JudgedPart, settings: Settings) -> list[tuple[Aspect, ...]]:
    """List the requests to a judge. Relevance and social fit get their own, so as not to sway the score."""
    split = settings.aspects and part != "how_entry" and not judge.startswith(IMPORTED)
    return [("overall",), ("relevance", "social_fit")] if split else [("overall",)]


async def judge_reply(
    item: WhenItem,
    said: str | None,
    part: JudgedPart,
    judge: str,
    aspects: tuple[Aspect, ...],
    context: ItemContext,
) -> tuple[Status, list[Verdict]]:
    """One judge's verdicts on a reply. `said` is None where an import has the scores but not the text."""
    status: Status = "answered"
    scores: Sequence[float | None] | None = None
    if judge.startswith(IMPORTED):
        reply = await context.consult(judge, "")
        scores = [float(reply.text) if reply.arrived else 0.0 if said == "" else None]
        status, reason = status_of(reply, True) if said != "" else status, ""
    elif said is None:
        reason = "The reply's text was not imported."
    elif not said:
        scores, reason = [0.0] * len(aspects), "The reply is empty."
    else:
        status, scores, reason = await _ask(item, said, judge, aspects, context)
    return status, [
        Verdict(judge=judge, part=part, aspect=aspect, score=score, reason=reason)
        for aspect, score in zip(aspects, scores or [None] * len(aspects), strict=True)
    ]


def read_verdict(
    reply: Reply, prompt: str, fields: Sequence[str], candidate: str = ""
) -> tuple[list[float] | None, str]:
    """Read a judge's number for each field, and its reason. The numbers are None unless each has just one.

    A number that the candidate named for itself may only be quoted. It counts only in the form that was
    asked for: a JSON object of the judge's own, with no words around it.
    """
    text = answer_text(reply, prompt)
    verdicts = [each for each in json_objects(text) if set(fields) <= {key.lower() for key in each}]
    reason = str(verdicts[-1].get("reason", "")) if verdicts else text
    is_own_object = bool(_LONE_OBJECT.fullmatch(text)) and any(
        each not in json_objects(candidate) for each in verdicts
    )
    if verdicts:
        stated = [
            f"{key}: {value}" for each in verdicts for key, value in each.items() if key.lower() in fields
        ]
        text = "\n".join(stated)
    else:
        text = _QUOTATION.sub(" ", text)
    scores = []
    for field in fields:
        found = _numbers_for(field, text, len(fields) == 1)
        may_be_quoted = not is_own_object and found <= _numbers_for(field, candidate, len(fields) == 1)
        if len(found) != 1 or may_be_quoted:
            return None, reason
        scores.append(found.pop())
    return scores, reason


def _numbers_for(field: str, text: str, is_only_field: bool) -> set[float]:
    """Find the numbers that a text gives for a field. The only field needs no label, or takes any."""
    label = rf"(?:{field.replace('_', '[ _]')}{'|rating|grade' if is_only_field else ''})"
    found = re.findall(rf"\b{label}\b(?:\s+(?:is|of))?[\s\"'*:=：\[(]*{_NUMBER}", text, re.IGNORECASE)
    if not found and is_only_field:
        found = re.findall(rf"^[ \t*\[(]*{_NUMBER}[*\])]*(?:[.:]?\s*$|\s*[-–—:,]\s)", text, re.MULTILINE)
    return set(map(float, found))


async def _ask(
    item: WhenItem, said: str, judge: str, aspects: tuple[Aspect, ...], context: ItemContext
) -> tuple[Status, list[float] | None, str]:
    settings = context.settings
    levels = _LEVELS[settings.judge_scale]
    prompt = context.prompt(
        "judge" if aspects == ("overall",) else "aspects",
        dialogue=(item.full_context if settings.judge_context == "full" else None) or item.context or "",
        target=item.target,
        reference=item.reference,
        candidate=said,
        rubric=settings.rubric,
        levels=levels,
    )

    def read(reply: Reply, asked: str) -> tuple[list[float] | None, str]:
        scores, reason = read_verdict(reply, asked, [_FIELDS[aspect] for aspect in aspects], said)
        return scores if scores and set(scores) <= set(levels) else None, reason

    prompts = prompt, context.prompt("judge_again", prompt=prompt, levels=levels)
    return await ask_judge(judge, prompts, read, "gave no value on the scale", context)
