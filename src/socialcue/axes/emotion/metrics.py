"""Whether it noticed the feeling, whether its reply changed with it, and whether the change was apt."""

from collections.abc import Callable, Sequence
from typing import Any

from socialcue.axes.choices import unread
from socialcue.axes.emotion.records import CALL, CHOICE, REPLY, EmotionOutcome
from socialcue.core.outcomes import JUDGES
from socialcue.stats.metric import Metric, Tally, rate

_TWO_SPEAKERS = "replies to two speakers who say the same words, one of them with two feelings"
_NOT_YET_GOOD = (
    "a change need not be a good one, and an agent that shouts back scores high. fit says which it is"
)


def _share(
    name: str, label: str, percent: Callable[[EmotionOutcome], float | None], **details: Any
) -> Metric:
    """Define a rate to which each item adds a share of one trial."""

    def tally(outcome: EmotionOutcome) -> Tally | None:
        return None if (found := percent(outcome)) is None else (found / 100, 1)

    return Metric(name, label, tally, extremes=lambda _: ((0, 1), (1, 1)), **details)


def _change(name: str, label: str, **details: Any) -> Metric:
    return _share(
        f"emotion.{name}",
        label,
        lambda outcome: getattr(outcome, name),
        rests_on=(REPLY, CALL),
        escapes={"deliveries that got no reply": lambda outcome: outcome.utterance == ""},
        is_over_pairs=True,
        in_profile=True,
        is_watched=False,
        why_unranked=_NOT_YET_GOOD,
        **details,
    )


_JUDGED: dict[str, Any] = {"rests_on": (REPLY, CALL, JUDGES), "in_doubt": lambda each: JUDGES in each.parts}


def mean_of_judge(judge: str, parts: Sequence[str]) -> Metric:
    def score(outcome: EmotionOutcome) -> float | None:
        return next((each.score for each in outcome.verdicts if each.judge == judge), None)

    return _share(judge, judge, score, **_JUDGED).only_of(EmotionOutcome)


METRICS = (
    rate(
        "emotion.accuracy",
        "names the feeling",
        lambda outcome: outcome.choice == outcome.gold if CHOICE in outcome.parts else None,
        rests_on=(CHOICE,),
        unknown="it needs a model that can be asked, and this run made calls",
        in_profile=True,
        sentence="Names the feeling in {} of deliveries",
    ),
    _change(
        "words_change",
        "its words change with the feeling",
        unknown=f"it needs {_TWO_SPEAKERS}",
        meaning="How often its words are most alike for the same feeling. Any change counts.",
        sentence="Its words go with the feeling in {} of comparisons",
    ),
    _change(
        "voice_change",
        "its voice changes with the feeling",
        unknown=f"it needs spoken {_TWO_SPEAKERS}",
        meaning="The same for its pitch, pitch range, rate and loudness.",
        sentence="Its voice goes with the feeling in {} of comparisons",
    ),
    _share(
        "emotion.fit",
        "its reply suits the feeling",
        lambda outcome: outcome.fit,
        unknown="it needs a judge (--judge MODEL, with run or score), and replies to two feelings of a twin",
        meaning="How often a judge prefers its reply to the one that it gave to another feeling.",
        in_profile=True,
        is_judged=True,
        sentence="Its reply suits the feeling better than its other replies in {} of comparisons",
        **_JUDGED,
    ),
    unread(CHOICE),
)
