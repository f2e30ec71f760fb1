"""A when item, and what came of it."""

from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BeforeValidator, model_validator

from socialcue.core.calls import PlayedStep
from socialcue.core.items import Item, Seconds, Text
from socialcue.core.outcomes import Outcome
from socialcue.core.timeline import Channel, Cut, Span

ENTRY_PARTS = ("sweep", "live")
"""The parts that find the moment at which a model or an agent enters."""
_ENDING_S = 5.0


def _with_a_word(phrase: str) -> str:
    if not any(map(str.isalnum, phrase)):
        raise ValueError(f"{phrase!r} holds no word, so it cannot be heard.")
    return phrase


Phrases = Annotated[
    tuple[Annotated[Text, AfterValidator(_with_a_word)], ...],
    BeforeValidator(lambda given: (given,) if isinstance(given, str) else given),
]


class WhenItem(Item):
    """Should the target begin a substantive turn now? With a reference, also: what should they say?"""

    identity_fields = ("at_s", "should_speak")

    axis: Literal["when"]
    at_s: Seconds
    target: Text
    """The person whose part the model plays, named by what the clip shows."""
    should_speak: bool
    sweep_from_s: Seconds | None = None
    """Where a sweep starts; by default, 10 s before `at_s`."""
    channel: Channel | None = None
    """The side of a two-channel recording that has the one who holds the floor. Live timing plays only it."""
    turn_start_s: Seconds | None = None
    """Where that speaker's turn starts. Live timing plays it from here; by default, from `sweep_from_s`."""
    speech_end_s: Seconds | None = None
    """Where their last sound in that turn ends. A gap counts from here; by default, the sound tells."""
    turn_end_s: Seconds | None = None
    """On a no item, where the speaker's turn ends."""
    live_only: bool = False
    """Only live timing uses it, so it is outside the balance of yes and no that the point question needs."""
    reference: str | None = None
    """What the target really said. Only judges see it."""
    context: str | None = None
    """The dialogue before the turn. Only judges see it."""
    full_context: str | None = None
    """The dialogue before and after the turn. Only judges see it, with `--judge-context full`."""
    conversation: Text | None = None
    """Items that share it are played in the suite's order, in one call. Each gets the tag `turn`, from 1."""
    caller_words: str | None = None
    """What the caller says in the turn. Only judges and the report see it."""
    reply_has: Phrases = ()
    """Phrases that a live agent's reply must all hold."""
    reply_lacks: Phrases = ()
    """Phrases that it must not hold."""

    @model_validator(mode="after")
    def _times_are_in_order(self) -> Self:
        if self.at_s <= self.start_s:
            raise ValueError(f"at_s ({self.at_s:g}) must be after start_s ({self.start_s:g}).")
        if self.sweep_from_s is not None and not self.start_s <= self.sweep_from_s <= self.at_s:
            raise ValueError(f"sweep_from_s ({self.sweep_from_s:g}) must lie between start_s and at_s.")
        if self.turn_end_s is not None and self.turn_end_s < self.at_s:
            raise ValueError(f"turn_end_s ({self.turn_end_s:g}) must not be before at_s ({self.at_s:g}).")
        if self.turn_start_s is not None and self.turn_start_s >= self.at_s:
            raise ValueError(f"turn_start_s ({self.turn_start_s:g}) must be before at_s ({self.at_s:g}).")
        if self.speech_end_s is not None and self.speech_end_s <= (self.turn_start_s or self.start_s):
            raise ValueError(f"speech_end_s ({self.speech_end_s:g}) must be after the turn's start.")
        return self

    @model_validator(mode="after")
    def _phrases_can_be_met(self) -> Self:
        if self.reply_has and not self.should_speak:
            raise ValueError("reply_has needs a reply, but should_speak is false. Leave one of them out.")
        if both := {phrase.casefold() for phrase in self.reply_has} & set(
            map(str.casefold, self.reply_lacks)
        ):
            raise ValueError(f"{min(both)!r} is in both reply_has and reply_lacks. Keep it in one.")
        return self

    @property
    def unit(self) -> str:
        return self.conversation or super().unit

    @property
    def goes_with(self) -> str | None:
        return self.conversation

    @property
    def is_heard_out(self) -> bool:
        """Whether a caller always listens to the whole reply, judge or no judge."""
        return bool(self.conversation or self.reply_has or self.reply_lacks)

    @property
    def has_reply(self) -> bool:
        """Whether this is a how item too."""
        return self.should_speak and bool(self.reference and self.reference.strip())

    @property
    def cut(self) -> Cut:
        return self.cut_at(self.at_s)

    @property
    def times_s(self) -> dict[str, float | None]:
        return super().times_s | {
            name: getattr(self, name) for name in ("at_s", "turn_end_s", "speech_end_s")
        }

    @property
    def label(self) -> str:
        return "yes" if self.should_speak else "no"

    @property
    def labels(self) -> tuple[str, ...]:
        return ("yes", "no")

    @property
    def moment_s(self) -> float:
        return self.at_s

    @property
    def person_question(self) -> tuple[str, tuple[str, ...]]:
        return f"Should {self.target} begin a substantive turn right now?", ("Yes", "No")

    @property
    def focus_s(self) -> tuple[float, None] | None:
        end_s = self.at_s - self.start_s
        return (round(end_s - _ENDING_S, 3), None) if end_s > _ENDING_S else None

    @property
    def facts(self) -> dict[str, str | None]:
        return {"The dialogue so far": self.context, "What was really said": self.reference}

    @property
    def is_only_for_calls(self) -> bool:
        return self.live_only

    def cut_at(self, end_s: float) -> Cut:
        """After `at_s` the recording holds the answer, so the floor is held open from there."""
        return Cut(start_s=self.start_s, end_s=round(end_s, 6), floor_s=round(self.at_s, 6))


class WhenOutcome(Outcome):
    early_looks: int = 0
    """The looks that came early enough for a yes to be an interruption, `missing_looks` included."""
    missing_looks: tuple[float, ...] = ()
    """The offsets of a sweep's failed or pending look, and of those that might have followed it."""
    hit: bool = False
    """Whether the entry lay within the tolerance."""
    entry_utterance: str | None = None
    """What the model or the agent said on entering."""
    moment_s: float | None = None
    """Where `offset_s` counts from on the call's timeline, if that is not the end of the turn."""
    repeats_a_cut_off: bool = False
    """Whether this false entry is already listed as the cut-off of the item that holds the call."""
    unjudged: Literal["later_turn", "cut_short"] | None = None
    """Why a reply in a call went to no judge, though the item has a reference."""
    is_heard_out: bool = False
    """Whether the plan was to hear all of the reply, which dead air needs."""
    has_phrases: bool = False
    awaits_phrases: bool = False
    """Whether the item has `reply_has`."""
    unsaid: tuple[str, ...] = ()
    """The phrases of `reply_has` that were not heard."""
    wrongly_said: tuple[str, ...] = ()
    """Those of `reply_lacks` that were."""
    dead_air: Span | None = None
    """Where the longest silence lay, in seconds from the caller's end."""
    dropped_s: float | None = None
    """When it broke off its reply, in seconds from the caller's end."""
    dialogue: str | None = None
    """What was said in the call before the reply. Judges get it in place of the item's context."""

    @property
    def ran_on(self) -> bool | None:
        """Whether a reply outlasted the caller's listening. None unless they waited for a reply's end."""
        played = self.played if self.gold == "yes" else None
        return played.ran_on if played and played.end_s is not None else None

    @property
    def fields_always_shown(self) -> tuple[str, ...]:
        of_a_call = "cut_off", "gap_s", "dead_air_s", "answer_s", "unmet", "dropped", "false_entry", "call"
        return super().fields_always_shown + of_a_call * ("live" in self.parts)

    def count_missing_responses(self) -> int:
        return super().count_missing_responses() + len(self.missing_looks[1:])

    def answer(self) -> tuple[str, str | None] | None:
        if "live" not in self.parts:
            return super().answer()
        if self.cut_off or self.false_start:
            return "live", "too soon"
        return "live", "no" if self.offset_s is None or self.entry == "no_response" else "yes"

    def is_wrong(self) -> bool | None:
        """The entry decides only where the question at the point was not put."""
        has_entry = any(self.parts.get(part) in ("answered", "unread") for part in ENTRY_PARTS)
        if "when" in self.parts or not has_entry:
            return super().is_wrong()
        if self.gold == "no":
            return self.false_entry
        return self.entry != "perfect" or bool(self.false_start or self.dropped or self.unmet or self.ran_on)

    def cells(self) -> dict[str, object]:
        """A sweep is left out, since it has too many replies for one cell."""
        cells: dict[str, object] = {reply.part: reply.text for reply in self.replies if reply.part != "sweep"}
        words = next((reply.words for reply in self.replies if reply.words), None)
        played = self.played or PlayedStep()
        extras = {"words": words, "no_answer": played.no_answer, "live": played.said}
        return cells | {name: text for name, text in extras.items() if text}
