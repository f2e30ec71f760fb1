"""Have the judges pick between a reply and its twin's, given the feeling that the first one answered."""

import asyncio
from functools import partial
from statistics import fmean

from socialcue.axes.emotion.records import EmotionItem, EmotionOutcome, Rival
from socialcue.axes.parts import ItemContext
from socialcue.axes.reader import answer_text, json_objects, read_choice
from socialcue.axes.verdicts import ask_judge
from socialcue.core.outcomes import JUDGES, Status, Verdict, worst
from socialcue.core.questions import Reply
from socialcue.core.responses import Finish
from socialcue.core.settings import IMPORTED
from socialcue.files.values import bare_words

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
    rubric = context.settings.rubric
    prompts = (context.prompt("emotion_judge", **facts, rubric=rubric, again=each) for each in (False, True))
    read = partial(read_pick, candidates=[own.utterance, rival.utterance])
    status, share, reason = await ask_judge(
        name, prompts, read, "picked neither reply and gave no tie", context
    )
    return status, share if is_first or share is None else 100 - share, reason


def _shown(reply: Rival, other: Rival) -> Shown:
    voice = reply.voice.beside(other.voice) if reply.voice and other.voice else ""
    return {"text": reply.utterance or ""} | ({"voice": voice} if voice else {})


def _objects(text: str) -> list[dict[str, object]]:
    return [{key.lower(): value for key, value in each.items()} for each in json_objects(text)]


def read_pick(reply: Reply, prompt: str, candidates: list[str]) -> tuple[float | None, str]:
    """Read the share that a judge gave the first reply, and its reason. A quoted verdict is not its own."""
    text = answer_text(reply, prompt)
    objects, quoted = _objects(text), [each for candidate in candidates for each in _objects(candidate)]
    if own := [each for each in objects if "answer" in each and each not in quoted]:
        answers = {bare_words(str(each["answer"])).removeprefix("reply ") for each in own}
        share = _FIRST_REPLYS_SHARE.get(answers.pop()) if len(answers) == 1 else None
        return share, str(own[-1].get("reason", ""))
    share = None if objects else _share_in_prose(text, reply.finish)
    may_be_quoted = share in map(_share_in_prose, candidates)
    return None if may_be_quoted else share, text


def _share_in_prose(text: str, finish: Finish = "stop") -> float | None:
    letter = read_choice(Reply(text=text, finish=finish), ("Reply A", "Reply B"))
    return _FIRST_REPLYS_SHARE.get(bare_words(letter or text))
