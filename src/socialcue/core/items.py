"""What every axis's items share. Every time is in seconds on the media file's own clock."""

import json
from collections.abc import Callable, Mapping
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from socialcue.core.record import Record
from socialcue.core.timeline import Cut

LETTERS = "ABCDEFGH"
TURN = "turn"
"""The tag that numbers the turns of a conversation."""

StepTag = Literal["visual", "verbal", "vocal", "external"]
Seconds = Annotated[float, Field(ge=0)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Letter = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]
Options = Annotated[tuple[Text, ...], Field(min_length=2, max_length=len(LETTERS))]
TagValue = Annotated[str, BeforeValidator(lambda tag: json.dumps(tag) if isinstance(tag, bool) else tag)]


def check_order(start_s: float, end_s: float | None) -> None:
    """Refuse a stretch of a recording that does not end after it starts."""
    if end_s is not None and end_s <= start_s:
        raise ValueError(f"end_s ({end_s:g}) must be after start_s ({start_s:g}).")


class Step(Record):
    """One piece of evidence in a reasoning trace."""

    text: Text
    tags: tuple[StepTag, ...] = ()


class Correctable(NamedTuple):
    """A field that the person who reviews an item can set."""

    field: str
    question: str
    meanings: Mapping[str, str]
    """What each of its values means."""
    derived_tags: tuple[str, ...] = ()
    """The tags that follow from its value, and that a correction therefore removes."""


class Item(Record):
    """One test, about a stretch of a recording."""

    model_config = ConfigDict(coerce_numbers_to_str=True)

    identity_fields: ClassVar[tuple[str, ...]] = ()
    """With the id, the media and `start_s`, they tell whether two runs were asked the same thing."""

    id: Text
    axis: str
    media: Text
    """A recording: absolute, or relative to the suite file."""
    start_s: Seconds = 0.0
    """Where the clip starts. Times inside question text count from here."""
    end_s: Seconds | None = None
    """Where the clip ends; by default, where the file does."""
    recording: str | None = None
    """Groups items for statistics; by default, the media file."""
    tags: dict[str, TagValue] = Field(default_factory=dict)
    """Free labels. Results are sliced by each."""
    twin: str | None = None
    """A name shared by items that differ in one factor only."""
    unavailable: str | None = None
    """Why the media cannot be had. Such an item is counted, and never asked."""

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        check_order(self.start_s, self.end_s)
        return self

    @property
    def cut(self) -> Cut:
        """The clip that its question is about."""
        return Cut(start_s=self.start_s, end_s=self.end_s)

    def clip_s(self, duration_s: float) -> float:
        """The length of that clip, in a recording of this length."""
        return (self.cut.end_s or duration_s) - self.start_s

    @property
    def times_s(self) -> dict[str, float | None]:
        """The times that must lie inside the recording, by field."""
        return {"end_s": self.end_s}

    @property
    def sounds(self) -> dict[str, tuple[str, Cut]]:
        """What it plays besides its clip, by field: a recording, and the stretch of it."""
        return {}

    @property
    def paths(self) -> tuple[str, ...]:
        """Every recording that it needs."""
        return (self.media, *(media for media, _ in self.sounds.values()))

    def with_paths(self, change: Callable[[str], str]) -> Self:
        return self.replace(media=change(self.media))

    @property
    def label(self) -> str | None:
        """The right answer, if it has one."""
        return None

    @property
    def labels(self) -> tuple[str, ...]:
        """The answers on offer."""
        return ()

    @property
    def moment_s(self) -> float | None:
        """The time after which the recording gives the answer away, if it does."""
        return None

    @property
    def person_question(self) -> tuple[str, tuple[str, ...]] | None:
        """What the rating page asks, with an option for each of `labels`. None if people are not asked."""
        return None

    @property
    def focus_s(self) -> tuple[float, float | None] | None:
        """The stretch worth playing again, on the clip's clock."""
        return None

    @property
    def facts(self) -> dict[str, str | None]:
        """What bears out its label, by title, for the person who reviews it."""
        return {}

    @property
    def correctable(self) -> Correctable | None:
        """A label that no other field depends on. Without one, a review only keeps or rejects the item."""
        return None

    @property
    def is_only_for_calls(self) -> bool:
        """Whether a run that only asks questions leaves it out, though its axis can be asked."""
        return False

    @property
    def unit(self) -> str:
        """The group that it counts in for statistics, whose items are not independent."""
        return self.recording or self.media

    @property
    def goes_with(self) -> str | None:
        """Names the items that a run takes whole or not at all, if it is one of such."""
        return None

    @property
    def stratum(self) -> int:
        """Its group in a sample, which takes items from each group in turn, the lowest first."""
        return 0

    def for_people(self) -> Self:
        """Return the item without what the rating page does not ask for."""
        return self


class ChoiceItem(Item):
    identity_fields = ("question", "options", "answer")

    question: Text
    options: Options
    """Without their letters."""
    answer: Letter | None = None
    transcript: str | None = None
    """The clip's own words. A model sees them only with `--with-transcript given`."""

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        if self.answer not in (None, *self.labels):
            raise ValueError(
                f"answer {self.answer!r} is not an option. Give a letter: {', '.join(self.labels)}."
            )
        return self

    @property
    def label(self) -> str | None:
        return self.answer

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(LETTERS[: len(self.options)])

    @property
    def person_question(self) -> tuple[str, tuple[str, ...]]:
        return self.question, self.options

    @property
    def facts(self) -> dict[str, str | None]:
        return {"Transcript": self.transcript}
