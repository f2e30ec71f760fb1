"""What came of a when item's reply."""

from socialcue.axes.when.records import WhenOutcome
from socialcue.core.outcomes import JudgedReply, Verdict, lacks
from socialcue.core.settings import IMPORTED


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

    def count_missing_responses(self) -> int:
        return super().count_missing_responses() + (self.has_reference and lacks(self, "sweep"))

    def judged_reply(self) -> JudgedReply:
        """A call asks for no reply at the labelled moment, so the one at the agent's entry stands in."""
        if "how" in self.parts:
            return JudgedReply(self.utterance, self.score, self._verdicts_on("how"))
        return JudgedReply(self.entry_utterance, self.entry_score, self._verdicts_on("how_entry"))

    def cells(self) -> dict[str, object]:
        overall = (each for each in self._verdicts_on("how") if each.aspect == "overall")
        return super().cells() | {
            f"judge:{each.judge.removeprefix(IMPORTED)}": each.score for each in overall
        }

    def _verdicts_on(self, part: str) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.part == part]
