"""Emotion: notice how a person sounds, and let the reply follow."""

from collections.abc import Callable, Iterator, Sequence

from socialcue.axes.base import Axis
from socialcue.axes.emotion import comparing, judging, twins
from socialcue.axes.emotion.metrics import METRICS, mean_of_judge
from socialcue.axes.emotion.records import CALL, CHOICE, REPLY, EmotionItem, EmotionOutcome
from socialcue.axes.emotion.replies import ASKING, CALLING
from socialcue.axes.failures import Failure, failures_in, wrong_choice
from socialcue.axes.parts import Comparing, Judging, Presentation, Rating
from socialcue.axes.verdicts import on_unread_verdicts
from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.core.settings import Settings
from socialcue.nets.embeddings import embed

CHANCE = 50.0
_OF_REPLIES = ("words_change", "voice_change", "fit")


def _with_a_constant_reply(outcome: EmotionOutcome) -> EmotionOutcome:
    """Every comparison between equal replies is a tie."""
    ties = {name: CHANCE for name in _OF_REPLIES if getattr(outcome, name) is not None}
    return outcome.replace(choice=None, **ties)


def _always(letter: str) -> Callable[[EmotionOutcome], EmotionOutcome]:
    return lambda outcome: outcome.replace(choice=letter, **dict.fromkeys(_OF_REPLIES))


def _load(items: Sequence[EmotionItem], settings: Settings) -> None:
    try:
        embed([""])
    except InputError as error:
        raise InputError(f"{error} Only the emotion axis needs it, and --axes can leave that out.") from None


def _failures(outcome: EmotionOutcome) -> Iterator[Failure]:
    yield from failures_in((CHOICE, REPLY, CALL), _mistake, outcome)
    if outcome.utterance and outcome.fit is not None and outcome.fit < CHANCE:
        summary = f"Won {outcome.fit:.0f}% of its pairings with the replies to other feelings"
        yield Failure(str(outcome.reply_part), "Unsuited reply", summary, -outcome.fit, is_by_judges=True)


def _mistake(outcome: EmotionOutcome, part: str) -> Failure | None:
    if part == CHOICE:
        return wrong_choice(outcome, part)
    if outcome.parts[part] != "unread":
        return None
    return Failure(part, "Said nothing", (outcome.played and outcome.played.no_answer) or "Gave no reply")


def _caveats(outcome: EmotionOutcome, settings: Settings) -> Iterator[str]:
    if outcome.no_judge:
        yield "A change need not be a good one, and no judge has said: socialcue score RUN --judge MODEL"
    if outcome.utterance and outcome.words_change is None:
        yield "Deliveries in neither change, since no other speaker has their words and feeling: {count}."
    if outcome.utterance == "":
        yield "Deliveries that got no reply: {count}. They lower fit, and are in neither change."
    yield from on_unread_verdicts(outcome)


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    yield "For emotion, speakers said the same words with several feelings, and each delivery got a reply."
    if CHOICE in parts:
        yield "Apart from that, a model chose among those feelings."
    voices = ", and on their pitch, pitch range, rate and loudness" * (CALL in parts)
    yield f"Change is an ABX score across speakers on the replies' embeddings{voices}."
    if settings.panel:
        yield (
            "For fit, a judge was told the words and the feeling, and picked in both orders between the "
            "reply and that to another of the speaker's feelings."
        )


AXIS = Axis(
    name="emotion",
    title="Does its reply follow how a person sounds?",
    item_type=EmotionItem,
    outcome_type=EmotionOutcome,
    metrics=METRICS,
    trivial={f"always {letter}": _always(letter) for letter in LETTERS}
    | {"a constant reply": _with_a_constant_reply},
    asking=ASKING,
    calling=CALLING,
    comparing=Comparing(comparing.compare, twins.link, twins.audit),
    judging=Judging(judging.judge, load=_load, mean_of_judge=mean_of_judge),
    rating=Rating(hint="Go by the voice and the face. The words are the same for every feeling."),
    presentation=Presentation(
        headlines=(
            {
                "emotion.accuracy": "naming a feeling",
                "emotion.words_change": "changing its words with a feeling",
                "emotion.voice_change": "changing its voice with a feeling",
                "emotion.fit": "suiting its reply to a feeling",
            },
        ),
        failures=_failures,
        caveats=_caveats,
        method=_method,
        failure_note="A reply is listed as unsuited if the judges preferred the replies to other feelings.",
    ),
)
