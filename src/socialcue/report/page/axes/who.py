"""The kinds of wrong answer about who spoke, as a chart and in words, and a pair of camera twins to play."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from socialcue.axes import METRICS
from socialcue.axes.failures import WRONG_ANSWER
from socialcue.axes.who import BOTH_WRONG, WRONG_SPEAKER, WRONG_WORDS, wrong_kind
from socialcue.axes.who.records import WhoItem, WhoOutcome
from socialcue.core.items import LETTERS
from socialcue.media.cutter import Cutter
from socialcue.report.page.clips import EmbeddedClips
from socialcue.report.page.figures import StackedBars
from socialcue.report.page.in_words import bracketed
from socialcue.report.page.section import Section
from socialcue.report.runs import NamedRun
from socialcue.stats.metric import Metric, rate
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
    if gap and (gap.low or 0) > 0 and not more_rows(run):
        yield f"It loses {gap.value:.1f} points{bracketed(gap)} when the speaker is off screen."


def more_rows(run: NamedRun) -> list[Metric]:
    has_twins = run.score("who.follows_camera") and run.score("who.consistency_gap")
    return [METRICS["who.consistency_gap"]] if has_twins else []


class TwinPair(NamedTuple):
    """Two camera twins as a model was sent them. The first shows the speaker, and the second a listener."""

    item: WhoItem
    urls: Sequence[str]
    answers: Sequence[Sequence[tuple[str, str, bool]]]
    """For each twin: each model's name, the option that it chose, and whether that is right."""


async def _twin_pair(runs: Sequence[NamedRun], clips: EmbeddedClips) -> TwinPair | None:
    """Choose the pair on which the most models followed the camera, if its clips can be embedded."""
    pairs: dict[str, dict[str, list[tuple[NamedRun, WhoOutcome]]]] = defaultdict(lambda: defaultdict(list))
    for run in (
        run for run in runs if not run.is_baseline and run.record.manifest.settings.input in ("av", "video")
    ):
        for outcome in run.planned_as(WhoOutcome):
            if (twin := run.items_by_id[outcome.id].twin) and outcome.tags.get("factor") == "camera":
                pairs[twin][outcome.tags.get("consistency", "")].append((run, outcome))
    whole = ((pair["consistent"], pair["inconsistent"]) for pair in pairs.values())
    sides = max(
        filter(all, whole),
        key=lambda sides: sum(each.choice in (each.listener_shown or ()) for _, each in sides[1]),
        default=(),
    )
    asked = [(run, run.items_by_id[outcome.id]) for (run, outcome), *_ in sides]
    with closing(Cutter(items_at_once=1)) as cutter:
        placed = [await clips.of_item(run, item, item.cut, cutter) for run, item in asked]
    if len(urls := [clips.urls[index] for index in placed if isinstance(index, int)]) < 2:
        return None
    item = asked[0][1]
    assert isinstance(item, WhoItem)
    return TwinPair(item, urls, [[_answer(*each) for each in side] for side in sides])


def _answer(run: NamedRun, outcome: WhoOutcome) -> tuple[str, str, bool]:
    _, options = run.items_by_id[outcome.id].person_question or ("", ())
    chosen = options[LETTERS.index(outcome.choice)] if outcome.choice else "no answer"
    return run.name, chosen, outcome.choice == outcome.gold


SECTION = Section(
    [errors],
    sentences,
    more_rows=more_rows,
    exhibits=_twin_pair,
    explained_tags=("consistency",),
    own_tags={
        "consistency": ("consistent", "inconsistent"),
        "factor": ("camera",),
        "variant": ("speaker", "listener"),
    },
)
