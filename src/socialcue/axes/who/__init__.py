"""Who: hear the words, and bind them to the right person."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from socialcue.axes.base import Axis
from socialcue.axes.choices import always, lettered, on_wordy_choices
from socialcue.axes.failures import WRONG_ANSWER, Failure, failures_in, wrong_choice
from socialcue.axes.leaks import audit_options
from socialcue.axes.parts import Asking, ItemContext, Presentation, Rating
from socialcue.axes.reader import read_choice, read_strictly
from socialcue.axes.who.metrics import METRICS
from socialcue.axes.who.records import WhoItem, WhoOutcome
from socialcue.core.items import LETTERS
from socialcue.core.outcomes import status_of
from socialcue.core.questions import Question
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut

WRONG_SPEAKER, WRONG_WORDS, BOTH_WRONG = "Wrong speaker", "Wrong words", "Wrong speaker and words"
_REPORTED_SPEECH = re.compile(
    r"(?P<speaker>[^\"“”]+?)\s+(?:says|said|asks|asked|replies|replied|mentions|mentioned|states|stated)\b"
    r"(?P<words>.+)",
    re.DOTALL,
)
_Parts = dict[str, list[str]]
"""The speaker and the words of each option, by its letter."""


async def _ask(item: WhoItem, outcome: WhoOutcome, context: ItemContext) -> WhoOutcome:
    end_s, span_s = item.end_s, item.focus_s
    if item.span_s and context.settings.who_clip == "to-span" and span_s and span_s[1] > 0:
        end_s = item.span_s[1]
    question = Question(
        task="who",
        prompt=context.prompt("who", question=item.question, options=lettered(item.options)),
        cut=Cut(start_s=item.start_s, end_s=end_s),
        question=item.question,
        options=item.options,
        span_s=span_s,
    )
    reply = await context.ask("who", question)
    choice = read_choice(reply, item.options, question.prompt)
    parts = _plain_parts(item)
    right_speaker, right_words = _partly_right(item, parts)
    return outcome.with_part(
        "who",
        status_of(reply, choice is not None),
        gold=item.answer,
        choice=choice,
        strict_choice=read_strictly(reply, {letter: letter for letter in item.labels}),
        option_count=len(item.options),
        right_speaker=right_speaker,
        right_words=right_words,
        listener_shown=_listener_shown(item, parts),
    )


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    yield "For who, a model chose among options that say who said what."
    if settings.who_clip == "to-span":
        yield "Its clip stops where the span in question does."


def _mistake(outcome: WhoOutcome, part: str) -> Failure | None:
    found = wrong_choice(outcome, part)
    if found and (kind := wrong_kind(outcome)):
        return found._replace(kind=kind, badness=kind == BOTH_WRONG)
    return found


def wrong_kind(outcome: WhoOutcome) -> str | None:
    """Say which half of the chosen option is wrong. Return None unless a wrong option was chosen."""
    if outcome.choice in (None, outcome.gold):
        return None
    has_speaker = outcome.choice in (outcome.right_speaker or ())
    has_words = outcome.choice in (outcome.right_words or ())
    if outcome.right_speaker is None or (has_speaker and has_words):
        return WRONG_ANSWER
    return WRONG_WORDS if has_speaker else WRONG_SPEAKER if has_words else BOTH_WRONG


def _listener_shown(item: WhoItem, parts: _Parts) -> tuple[str, ...] | None:
    """List the letters that name the listener on screen in a camera twin, whose options name two people."""
    shows_listener = (item.tags.get("factor"), item.tags.get("consistency")) == ("camera", "inconsistent")
    if not shows_listener or len({speaker for speaker, _ in parts.values()}) != 2:
        return None
    return tuple(letter for letter, (speaker, _) in parts.items() if speaker != parts[item.answer][0])


def _plain_parts(item: WhoItem) -> _Parts:
    """Split every option, or return nothing unless all can be split."""
    matches = (_REPORTED_SPEECH.fullmatch(option) for option in item.options)
    parts = item.option_parts or [(found["speaker"], found["words"]) for found in matches if found]
    if len(parts) < len(item.options):
        return {}
    return {
        letter: [re.sub(r"\W+", "", text.casefold()) for text in part]
        for letter, part in zip(LETTERS, parts, strict=False)
    }


def _partly_right(item: WhoItem, parts: _Parts) -> tuple[tuple[str, ...] | None, tuple[str, ...] | None]:
    """List the letters that share the answer's speaker, and those that share its words."""
    speaker, words = (
        tuple(letter for letter, part in parts.items() if part[side] == parts[item.answer][side])
        for side in (0, 1)
    )
    crossed = len(speaker) < len(parts) and len(words) < len(parts)
    return (speaker, words) if crossed or item.option_parts else (None, None)


AXIS = Axis(
    name="who",
    title="Who is speaking?",
    item_type=WhoItem,
    outcome_type=WhoOutcome,
    metrics=METRICS,
    trivial={f"always {letter}": always(letter) for letter in LETTERS},
    audit=audit_options,
    asking=Asking(_ask),
    rating=Rating(hint="Times count from the start of the clip."),
    presentation=Presentation(
        headlines=(
            {
                "who.accuracy": "telling who said what",
                "who.follows_camera": "following the voice and not the camera",
            },
        ),
        leads=("who.follows_camera", "who.consistency_gap"),
        failures=partial(failures_in, ["who"], _mistake),
        caveats=lambda outcome, settings: on_wordy_choices(outcome),
        method=_method,
        follows="socialomni",
    ),
)
