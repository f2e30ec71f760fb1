"""What came of a when item's reply."""

from pydantic import Field

from socialcue.axes.when.records import WhenOutcome
from socialcue.core.outcomes import lacks


class HowOutcome(WhenOutcome):
    has_reference: bool = False
    """Whether the how axis applies."""
    utterance: str | None = None
    """What the model said as the target. None if it was not asked, or its text was not published."""
    replied: bool = False
    score_no_family: float | None = None
    """`score` without the judges of the model's own family."""
    entry_score: float | None = None
    relevance: float | None = None
    social_fit: float | None = None
    no_judge: bool = False
    """Whether the run has no judge, which leaves every judged score unknown."""
    stock_scores: dict[str, float] = Field(default_factory=dict)
    """What the same judges gave the stock reply on this item, by the name of the score."""
    similarity: float | None = None
    """How close the reply's meaning is to the reference's, from 0 to 100. It is in no score."""

    def count_missing_calls(self) -> int:
        return super().count_missing_calls() + (self.has_reference and lacks(self, "sweep"))
