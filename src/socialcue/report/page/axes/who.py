"""The kinds of wrong answer about who spoke, as a chart and in words."""

from collections.abc import Iterator, Sequence

from socialcue.axes.failures import WRONG_ANSWER
from socialcue.axes.who import BOTH_WRONG, WRONG_SPEAKER, WRONG_WORDS, wrong_kind
from socialcue.axes.who.records import WhoOutcome
from socialcue.report.page.figures import StackedBars
from socialcue.report.page.in_words import bracketed
from socialcue.report.page.section import Section
from socialcue.report.runs import NamedRun
from socialcue.stats.metric import rate
from socialcue.stats.tallies import measure

_ERRORS = {
    WRONG_SPEAKER: "have the right words but the wrong speaker",
    WRONG_WORDS: "have the right speaker but the wrong words",
    BOTH_WRONG: "get both the speaker and the words wrong",
}


def errors(runs: Sequence[NamedRun]) -> StackedBars | None:
    def kind(outcome: WhoOutcome) -> str:
        return "No answer" if outcome.choice is None else wrong_kind(outcome) or "Right"

    kinds = ("Right", *_ERRORS, WRONG_ANSWER, "No answer")
    tones = dict(zip(kinds, ("good", "warm", "sand", "plum", "grey", "empty"), strict=True))
    return StackedBars.of(tones, ((run.name, map(kind, run.planned_as(WhoOutcome))) for run in runs))


def sentences(run: NamedRun) -> Iterator[str]:
    wrong = [outcome for outcome in run.planned_as(WhoOutcome) if wrong_kind(outcome)]
    commonest = max(_ERRORS, key=[*map(wrong_kind, wrong)].count)
    share = rate("share", "share", lambda outcome: wrong_kind(outcome) == commonest, rests_on=())
    if (measure(share, wrong).low or 0) > 50:
        yield f"Most of its wrong answers {_ERRORS[commonest]}."
    gap = run.score("who.consistency_gap")
    # An interval of no width comes from a handful of items that all agree, and supports nothing.
    if gap and (gap.low or 0) > 0 and gap.low != gap.high:
        yield f"It loses {gap.value:.1f} points{bracketed(gap)} when the speaker is off screen."


SECTION = Section(
    [errors],
    sentences,
    explained_tags=("consistency",),
    own_tags={"consistency": ("consistent", "inconsistent")},
)
