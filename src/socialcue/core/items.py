"""What a suite holds. Every time is in seconds on the media file's own clock."""

import json
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, ConfigDict, Field, StringConstraints, model_validator

from socialcue.core.record import Record, fingerprint

SUITE_FORMAT = 1
LETTERS = "ABCDEFGH"

StepTag = Literal["visual", "verbal", "vocal", "external"]
Seconds = Annotated[float, Field(ge=0)]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]
Letter = Annotated[str, StringConstraints(strip_whitespace=True, to_upper=True)]
Options = Annotated[tuple[Text, ...], Field(min_length=2, max_length=len(LETTERS))]
TagValue = Annotated[str, BeforeValidator(lambda tag: json.dumps(tag) if isinstance(tag, bool) else tag)]


class Step(Record):
    """One piece of evidence in a reasoning trace."""

    text: Text
    tags: tuple[StepTag, ...] = ()


class BaseItem(Record):
    model_config = ConfigDict(coerce_numbers_to_str=True)

    id: Text
    media: Text
    """A recording: absolute, or relative to the suite file."""
    start_s: Seconds = 0.0
    """Where the clip starts. Times inside question text count from here."""
    end_s: Seconds | None = None
    """Where the clip of a who or why item ends; by default, where the file does."""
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
        if self.end_s is not None and self.end_s <= self.start_s:
            raise ValueError(f"end_s ({self.end_s:g}) must be after start_s ({self.start_s:g}).")
        return self


class ChoiceItem(BaseItem):
    question: Text
    options: Options
    """Without their letters."""
    transcript: str | None = None
    """The clip's own words. A model sees them only with `--with-transcript given`."""

    @model_validator(mode="after")
    def _answer_is_an_option(self) -> Self:
        letters = list(LETTERS[: len(self.options)])
        answer = getattr(self, "answer", None)
        if answer is not None and answer not in letters:
            raise ValueError(f"answer {answer!r} is not an option. Give a letter: {', '.join(letters)}.")
        return self


class WhoItem(ChoiceItem):
    """Who says what?"""

    axis: Literal["who"]
    answer: Letter
    span_s: tuple[Seconds, Seconds] | None = None
    """The stretch that the question asks about."""
    option_parts: tuple[tuple[Text, Text], ...] | None = None
    """The speaker and the utterance of each option."""

    @model_validator(mode="after")
    def _parts_and_span_fit(self) -> Self:
        if self.option_parts is not None and len(self.option_parts) != len(self.options):
            raise ValueError("option_parts needs one [speaker, utterance] pair for each option.")
        if self.span_s is not None:
            first, last = self.span_s
            if not self.start_s <= first <= last <= (last if self.end_s is None else self.end_s):
                raise ValueError(f"span_s [{first:g}, {last:g}] must run forward, from start_s to end_s.")
        return self


class WhenItem(BaseItem):
    """Should the target begin a substantive turn now? With a reference, also: what should they say?"""

    axis: Literal["when"]
    at_s: Seconds
    target: Text
    """The person whose part the model plays, named by what the clip shows."""
    should_speak: bool
    sweep_from_s: Seconds | None = None
    """Where a sweep or a live stream starts to count; by default, 10 s before `at_s`."""
    turn_end_s: Seconds | None = None
    """On a no item, where the speaker's turn ends. Live timing streams up to here."""
    reference: str | None = None
    """What the target really said. Only judges see it."""
    context: str | None = None
    """The dialogue before the turn. Only judges see it."""
    full_context: str | None = None
    """The dialogue before and after the turn. Only judges see it, with `--judge-context full`."""

    @model_validator(mode="after")
    def _times_are_in_order(self) -> Self:
        if self.at_s <= self.start_s:
            raise ValueError(f"at_s ({self.at_s:g}) must be after start_s ({self.start_s:g}).")
        if self.sweep_from_s is not None and not self.start_s <= self.sweep_from_s <= self.at_s:
            raise ValueError(f"sweep_from_s ({self.sweep_from_s:g}) must lie between start_s and at_s.")
        if self.turn_end_s is not None and self.turn_end_s < self.at_s:
            raise ValueError(f"turn_end_s ({self.turn_end_s:g}) must not be before at_s ({self.at_s:g}).")
        return self

    @property
    def has_reply(self) -> bool:
        """Whether this is a how item too."""
        return self.should_speak and bool(self.reference and self.reference.strip())


class WhyItem(ChoiceItem):
    """What can be inferred, and from which evidence?"""

    axis: Literal["why"]
    answer: Letter | None = None
    trace: tuple[Step, ...] | None = None
    """The reference steps of evidence, in order."""


Item = Annotated[WhoItem | WhenItem | WhyItem, Field(discriminator="axis")]
ITEM_TYPES: dict[str, type[WhoItem | WhenItem | WhyItem]] = {
    "who": WhoItem,
    "when": WhenItem,
    "why": WhyItem,
}


class Suite(Record):
    """A set of items. Once loaded, every `media` is an absolute path."""

    format: int = SUITE_FORMAT
    name: Text = "suite"
    notes: dict[str, str] = Field(default_factory=dict)
    """Caveats to show beside scores, by metric name ("why.accuracy"), by axis ("when") or for "all"."""
    origin: dict[str, str] = Field(default_factory=dict)
    """What made the suite, such as a benchmark's name and revision."""
    items: tuple[Item, ...]

    def digest(self) -> str:
        """A hash of the items that does not change when the suite moves."""

        def portable(item: BaseItem) -> dict[str, Any]:
            return item.to_data() | {"media": PurePath(item.media).name}

        return fingerprint([fingerprint(portable(item)) for item in self.items])[:8]
