"""A why item, and what came of it."""

from typing import Literal, NamedTuple, Self

from pydantic import Field

from socialcue.core.items import ChoiceItem, Step, StepTag
from socialcue.core.outcomes import JUDGES, Outcome


class WhyItem(ChoiceItem):
    """What can be inferred, and from which evidence?"""

    axis: Literal["why"]
    trace: tuple[Step, ...] | None = None
    """The reference steps of evidence, in order."""

    @property
    def facts(self) -> dict[str, str | None]:
        steps = (
            f"{each.text} ({', '.join(each.tags)})" if each.tags else each.text for each in self.trace or ()
        )
        return {"Evidence": "\n".join(steps)} | super().facts

    def for_people(self) -> Self:
        """People are not asked for evidence, so they must not score 0 against a reference trace."""
        return self.replace(trace=None)


class GivenStep(NamedTuple):
    """A step of evidence as the model wrote it."""

    text: str
    tags: tuple[StepTag, ...] | None = None
    """The tags that the model wrote. None leaves the step to the tagger."""


class WhyOutcome(Outcome):
    given_steps: tuple[GivenStep, ...] = Field((), exclude=True)
    trace_scores: dict[str, float] = Field(default_factory=dict)

    @property
    def is_tagged(self) -> bool:
        """False while the reply, or a model tagger's verdict on it, is missing."""
        return self.steps is not None and self.parts.get(JUDGES, "answered") == "answered"

    def cells(self) -> dict[str, object]:
        return super().cells() | self.trace_scores
