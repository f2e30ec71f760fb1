"""Have the judges pick between a reply and its twin's, given the feeling that the first one answered."""

import asyncio
import json
from statistics import fmean

from socialcue.axes.emotion.records import EmotionItem, EmotionOutcome, Rival
from socialcue.axes.parts import ItemContext
from socialcue.axes.reader import answer_text, json_objects, read_choice
from socialcue.core.outcomes import JUDGES, Status, Verdict, status_of, worst
from socialcue.core.questions import Reply
from socialcue.core.settings import IMPORTED
from socialcue.files.values import bare_words

UNREADABLE = "Asked twice, it picked neither reply and gave no tie"
_FIRST_REPLYS_SHARE = {"a": 100.0, "b": 0.0, "tie": 50.0}

Shown = dict[str, str]
Pick = tuple[Status, float | None, str]
"""How a request ended, the share that it gave to a reply, and the reason."""


async def judge(item: EmotionItem, outcome: EmotionOutcome, context: ItemContext) -> EmotionOutcome:
    panel = [name for name in context.settings.panel if not name.startswith(IMPORTED)]
    if not (panel and outcome.rivals):
        return outcome.replace(no_judge=not panel and outcome.reply_part is not None)
    judged = await asyncio.gather(*(_verdict(item, outcome, name, context) for name in panel))
    scores = [verdict.score for _, verdict in judged if verdict.score is not None]
    return outcome.with_part(
        JUDGES,
        worst(*(status for status, _ in judged)),
        verdicts=tuple(verdict for _, verdict in judged),
        fit=fmean(scores) if len(scores) == len(panel) else None,
    )


async def _verdict(
    item: EmotionItem, outcome: EmotionOutcome, name: str, context: ItemContext
) -> tuple[Status, Verdict]:
    """Average one judge's picks over the rivals and both orders. The reason is that of the lowest."""
    own = Rival(outcome.utterance, outcome.voice)
    picks = await asyncio.gather(
        *(
            _pick(item, own, rival, first, name, context)
            for rival in outcome.rivals
            for first in (True, False)
        )
    )
    shares = [share for _, share, _ in picks if share is not None]
    reason = min(picks, key=lambda pick: -1 if pick[1] is None else pick[1])[2]
    score = fmean(shares) if len(shares) == len(picks) else None
    verdict = Verdict(judge=name, part=str(outcome.reply_part), score=score, reason=reason)
    return worst(*(status for status, _, _ in picks)), verdict


async def _pick(
    item: EmotionItem, own: Rival, rival: Rival, is_first: bool, name: str, context: ItemContext
) -> Pick:
    if not (own.utterance and rival.utterance):
        return "answered", 0.0, f"{'The other' if own.utterance else 'This'} reply is missing or empty."
    ours, theirs = _shown(own, rival), _shown(rival, own)
    if bare_words(own.utterance) == bare_words(rival.utterance) and "voice" not in ours:
        return "answered", 50.0, "The two replies are the same."
    first, second = (ours, theirs) if is_first else (theirs, ours)
    facts = {"words": item.words, "feeling": item.feeling, "first": first, "second": second}
    # At temperature 0 the same prompt would only earn the same reply.
    for again in (False, True):
        prompt = context.prompt("emotion_judge", **facts, rubric=context.settings.rubric, again=again)
        reply = await context.consult(name, prompt)
        if not reply.arrived:
            return status_of(reply), None, reply.error or "Not asked yet."
        share, reason = read_pick(reply, prompt, [own.utterance, rival.utterance])
        if share is not None:
            return "answered", share if is_first else 100 - share, reason
    return (
        "failed",
        None,
        f"{UNREADABLE} ({reply.finish}): {json.dumps(reply.text[:200], ensure_ascii=False)}",
    )


def _shown(reply: Rival, other: Rival) -> Shown:
    voice = reply.voice.beside(other.voice) if reply.voice and other.voice else ""
    return {"text": reply.utterance or ""} | ({"voice": voice} if voice else {})


def _objects(text: str) -> list[dict[str, object]]:
    return [{key.lower(): value for key, value in each.items()} for each in json_objects(text)]


def read_pick(reply: Reply, prompt: str, candidates: list[str]) -> tuple[float | None, str]:
    """Read the share that a judge gave the first reply, and its reason. A quoted verdict is not its own."""
    text = answer_text(reply, prompt)
    objects, quoted = _objects(text), [each for candidate in candidates for each in _objects(candidate)]
    is_alone = len(objects) == 1 and text.strip("`").removeprefix("json").strip().startswith("{")
    if own := [each for each in objects if "answer" in each and (each not in quoted or is_alone)]:
        answers = {bare_words(str(each["answer"])).removeprefix("reply ") for each in own}
        share = _FIRST_REPLYS_SHARE.get(answers.pop()) if len(answers) == 1 else None
        return share, str(own[-1].get("reason", ""))
    letter = None if objects else read_choice(reply, ("Reply A", "Reply B"), prompt)
    return _FIRST_REPLYS_SHARE.get(bare_words(letter or text)), text
