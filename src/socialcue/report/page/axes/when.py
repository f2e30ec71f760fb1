"""The moments at which a model enters: as charts, and in words."""

from collections.abc import Iterator, Sequence
from math import floor
from typing import Any

from socialcue.axes import METRICS
from socialcue.axes.when import CUT_OFF as CUT_IN, ENTRIES, OUT_OF_TURN
from socialcue.axes.when.metrics import is_timed
from socialcue.axes.when.records import WhenOutcome
from socialcue.report import wording
from socialcue.report.page.axes.when_timelines import timeline
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import Histograms, StackedBars
from socialcue.report.page.geometry import Plot, Point
from socialcue.report.page.in_words import bracketed, weakest_slice
from socialcue.report.page.section import Section
from socialcue.report.runs import NamedRun, having
from socialcue.report.tuning import CUT_OFF, GAP, Tuning, tunings

_FURTHEST_S = 10
_GAP_STEP_S, _LONGEST_GAP_S = 0.25, 5


def sentences(run: NamedRun) -> Iterator[str]:
    early, late = run.score("when.early"), run.score("when.late")
    # The five classes are too wide for a call, and would seem to contradict its cut-offs.
    if early and late and not run.score(CUT_OFF.name):
        yield (
            f"Enters early on {early.value:.1f}% of turns{bracketed(early)}, "
            f"and late or never on {late.value:.1f}%{bracketed(late)}."
            f"{weakest_slice(run, 'when.early', 'Early most often')}"
            f"{weakest_slice(run, 'when.late', 'Late most often')}"
        )
    elif reason := wording.why_incomplete(METRICS["when.early"], run.results):
        yield f"How often it enters early is unknown: {reason}."


def failure_details(failure: ListedFailure) -> dict[str, Any]:
    """What the model said on entering, or why that is not known."""
    outcome, part = failure.outcome, failure.found.part
    assert isinstance(outcome, WhenOutcome)
    has_entered = (
        outcome.choice == "yes" if part == "when" else part == "sweep" and outcome.offset_s is not None
    )
    if not has_entered:
        return {}
    if part == "when" or "how_entry" not in outcome.parts:
        return {"unsaid": "No words: it was only asked whether to speak."}
    return {"said": outcome.entry_utterance} if outcome.entry_utterance else {"unsaid": "It gave no words."}


def called(runs: Sequence[NamedRun]) -> list[NamedRun]:
    return [run for run in runs if "live" in run.results.questions and CUT_OFF.name in run.results.metrics]


def gaps(runs: Sequence[NamedRun]) -> Histograms | None:
    """The last bar also holds longer gaps, and the turns that got no reply."""

    def steps(run: NamedRun) -> Iterator[float]:
        for outcome in run.planned_as(WhenOutcome):
            if outcome.cut_off is False:
                gap_s = _LONGEST_GAP_S if outcome.gap_s is None else min(outcome.gap_s, _LONGEST_GAP_S)
                yield _GAP_STEP_S * floor(gap_s / _GAP_STEP_S + 0.5)

    return Histograms.of(
        runs, steps, (_GAP_STEP_S * step for step in range(int(_LONGEST_GAP_S / _GAP_STEP_S) + 1))
    )


def entry_classes(runs: Sequence[NamedRun]) -> StackedBars | None:
    def kinds(run: NamedRun) -> Iterator[str]:
        return (ENTRIES[each.entry] if each.entry else "Not measured" for each in _timed(run))

    names = (*ENTRIES.values(), "Not measured")
    tones = dict(zip(names, ("warm", "good", "sand", "plum", "grey", "empty"), strict=True))
    return StackedBars.of(tones, ((run.name, kinds(run)) for run in runs))


def offsets(runs: Sequence[NamedRun]) -> Histograms | None:
    """To the nearest second. The outermost bars also hold what lies beyond them."""

    def seconds(run: NamedRun) -> Iterator[int]:
        known = (each.offset_s for each in _timed(run) if each.offset_s is not None)
        return (min(max(floor(offset_s + 0.5), -_FURTHEST_S), _FURTHEST_S) for offset_s in known)

    return Histograms.of(runs, seconds, range(-_FURTHEST_S, _FURTHEST_S + 1))


def perfect_window_s(run: NamedRun) -> tuple[float, float]:
    first_s, last_s, _ = run.record.manifest.settings.windows_s
    return max(first_s, -_FURTHEST_S), min(last_s, _FURTHEST_S)


def tuning_plots(runs: Sequence[NamedRun]) -> Iterator[tuple[Tuning, Plot]]:
    """For each agent run at several settings: cut-offs against the gap, or else early against late."""
    for tuning in tunings(having(runs, "when.early", "when.late")):
        across, up = (GAP.name, CUT_OFF.name) if tuning.curve else ("when.late", "when.early")
        scored = ((name, run) for name, run in (tuning.curve or tuning.runs).items() if run.score(up))
        if points := [Point(name, run.results[across], run.results[up]) for name, run in scored]:
            yield tuning, Plot(points, is_in_seconds=bool(tuning.curve))


def _timed(run: NamedRun) -> Iterator[WhenOutcome]:
    return filter(is_timed, run.planned_as(WhenOutcome))


SECTION = Section(
    [called, gaps, entry_classes, offsets, perfect_window_s, tuning_plots],
    sentences,
    gravity={CUT_IN: 4, OUT_OF_TURN: 4, ENTRIES["no_response"]: 3, ENTRIES["too_late"]: 2},
    timeline=timeline,
    details=failure_details,
)
