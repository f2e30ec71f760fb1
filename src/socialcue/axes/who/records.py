"""A who item, and what came of it."""

from typing import Literal, Self

from pydantic import model_validator

from socialcue.core.items import ChoiceItem, Letter, Seconds, Text
from socialcue.core.outcomes import Outcome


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

    @property
    def times_s(self) -> dict[str, float | None]:
        return super().times_s | {"span_s": self.span_s[1] if self.span_s else None}

    @property
    def focus_s(self) -> tuple[float, float] | None:
        span_s = self.span_s
        return span_s and (round(span_s[0] - self.start_s, 3), round(span_s[1] - self.start_s, 3))


class WhoOutcome(Outcome):
    right_speaker: tuple[str, ...] | None = None
    """The letters of the options that name the right speaker. None where options cannot be split."""
    right_words: tuple[str, ...] | None = None
    listener_shown: tuple[str, ...] | None = None
    """In a camera twin that shows a listener, the letters of the options that name that listener."""
