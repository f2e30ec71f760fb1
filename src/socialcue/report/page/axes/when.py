"""The moments at which a model enters: as charts, in words, and on the timeline of each failure."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from math import floor
from typing import Any

from socialcue.axes import METRICS
from socialcue.axes.when import (
    CUT_OFF as CUT_IN,
    DEAD_AIR,
    DROPPED,
    ENTRIES,
    FALSE_START,
    OUT_OF_TURN,
    RAN_ON,
    UNMET,
)
from socialcue.axes.when.entry import earliest_s, listen_from_s, wait_s
from socialcue.axes.when.metrics import is_timed
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core.items import TURN
from socialcue.core.outcomes import MISSING
from socialcue.core.timeline import Cut, Span, Timeline
from socialcue.report import wording
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import Histograms, Plot, Point, StackedBars
from socialcue.report.page.section import Response, Section, TimelineChart
from socialcue.report.runs import NamedRun, having
from socialcue.report.tuning import CUT_OFF, GAP, Tuning, tunings
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import MOST_SLICES

_FURTHEST_S = 10
_GAP_STEP_S, _LONGEST_GAP_S = 0.25, 5


def more_rows(run: NamedRun) -> list[Metric]:
    # The five classes are too wide for a call, and would seem to contradict its cut-offs.
    names = () if run.score(CUT_OFF.name) else ("when.early", "when.late")
    return [METRICS[name] for name in names if run.score(name)]


def sentences(run: NamedRun) -> Iterator[str]:
    if reason := wording.why_incomplete(METRICS["when.early"], run.results):
        yield f"How often it enters early is unknown: {reason}."


def failure_details(failure: ListedFailure) -> dict[str, Any]:
    """Give what the model said on entering, or why that is not known."""
    outcome, part = failure.outcome, failure.found.part
    assert isinstance(outcome, WhenOutcome)
    if part == "live":
        return call_details(failure)
    has_entered = (
        outcome.choice == "yes" if part == "when" else part == "sweep" and outcome.offset_s is not None
    )
    if not has_entered:
        return {}
    if part == "when" or "how_entry" not in outcome.parts:
        return {"unsaid": "No words: it was only asked whether to speak."}
    return {"said": outcome.entry_utterance} if outcome.entry_utterance else {"unsaid": "It gave no words."}


def call_details(failure: ListedFailure) -> dict[str, Any]:
    """Give what was said in a live turn, beside the phrases that it failed."""
    item, outcome = failure.item, failure.outcome
    assert isinstance(item, WhenItem)
    assert isinstance(outcome, WhenOutcome)

    def quoted(phrases: Sequence[str]) -> str:
        return ", ".join(f"“{phrase}”" for phrase in phrases)

    details = {
        "notHeard": quoted(outcome.unsaid),
        "forbidden": quoted(outcome.wrongly_said),
        "unsaid": "No words were heard." * bool(outcome.unsaid),
        "context": outcome.dialogue,
        "caller": not outcome.dialogue
        and (item.caller_words or (outcome.played and outcome.played.caller_heard)),
    }
    # The item's own context is from another conversation than this call's.
    return ({"context": None} if item.conversation else {}) | {
        name: text for name, text in details.items() if text
    }


def called(runs: Sequence[NamedRun]) -> list[NamedRun]:
    return [run for run in runs if "live" in run.results.questions and CUT_OFF.name in run.results.metrics]


def gaps(runs: Sequence[NamedRun]) -> Histograms | None:
    """Count each run's gaps. The last bar also holds longer gaps, and the turns that got no reply."""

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
    """Count each run's entries by the nearest second. The outermost bars also hold what lies beyond."""

    def seconds(run: NamedRun) -> Iterator[int]:
        known = (each.offset_s for each in _timed(run) if each.offset_s is not None)
        return (min(max(floor(offset_s + 0.5), -_FURTHEST_S), _FURTHEST_S) for offset_s in known)

    return Histograms.of(runs, seconds, range(-_FURTHEST_S, _FURTHEST_S + 1))


def perfect_window_s(run: NamedRun) -> tuple[float, float]:
    first_s, last_s, _ = run.record.manifest.settings.windows_s
    return max(first_s, -_FURTHEST_S), min(last_s, _FURTHEST_S)


def tuning_plots(runs: Sequence[NamedRun], chosen: Container[str]) -> Iterator[tuple[Tuning, Plot]]:
    """Plot each agent that was run at several settings: cut-offs against the gap, or early against late."""
    for tuning in tunings(having(runs, "when.early", "when.late")):
        across, up = (GAP, CUT_OFF) if tuning.curve else (METRICS["when.late"], METRICS["when.early"])
        limit = tuning.limit if tuning.curve else None
        points = [
            Point(name, run.results[across.name], found, is_chosen=run.name in chosen)
            for name, run in (tuning.curve or tuning.runs).items()
            # The limit is on the strict score, so that is what must be drawn against it.
            if run.score(up.name) and (found := run.score(up.name) if limit is None else run.strict_score(up))
        ]
        if points:
            yield tuning, Plot(points, is_in_seconds=bool(tuning.curve), limit=limit)


def _timed(run: NamedRun) -> Iterator[WhenOutcome]:
    return filter(is_timed, run.planned_as(WhenOutcome))


_AROUND_S, _MOST_AROUND_S = 3.0, 15.0
"""How much a person needs to hear before or after a moment, and the most on either side of an entry."""
_ANSWERS = {"yes": "It said that it would speak", "no": "It said that it would wait"}


def timeline(failure: ListedFailure) -> TimelineChart | None:
    item, outcome, speech = failure.item, failure.outcome, failure.timeline
    assert isinstance(item, WhenItem)
    assert isinstance(outcome, WhenOutcome)
    if outcome.parts.get(failure.found.part) in MISSING:
        return None
    if speech and failure.played and (turn := failure.played.turn):
        chart = _in_a_call(outcome, speech, turn)
        if failure.found.kind in (DEAD_AIR, DROPPED, UNMET, RAN_ON):
            return _past_the_first_word(failure.found.kind, chart, outcome, turn)
        if failure.found.kind != FALSE_START:
            return chart
        dropped_s = next(at_s for at_s in speech.cleared_s if at_s > turn[0])
        shown = min(chart.shown[0], max(dropped_s - _AROUND_S, turn[0])), chart.shown[1]
        words = "Agent drops its reply"
        if not any(start_s < dropped_s and end_s > turn[0] for start_s, end_s in speech.agent):
            words += " before any of it is heard"
            agent = tuple(sorted([*speech.agent, (dropped_s, dropped_s)]))
            chart = replace(chart, speech=speech.model_copy(update={"agent": agent}))
        return replace(chart, shown=shown, response=Response(dropped_s, words))
    return _at_the_point(item, outcome) if failure.found.part == "when" else _entry(failure, item, outcome)


def _at_the_point(item: WhenItem, outcome: WhenOutcome) -> TimelineChart:
    cue_s, after_s = item.at_s - item.start_s, 0 if item.should_speak else _AROUND_S
    how_to_read = "The model was asked once, at the end of its clip, whether to speak now."
    answer = _ANSWERS.get(outcome.choice or "", "Its answer could not be read")
    if after_s:
        how_to_read += " The player goes on past that point, to what it would have spoken over."
    return TimelineChart(
        shown=(min(listen_from_s(item) - item.start_s, max(cue_s - 1, 0)), cue_s + (after_s or 1)),
        cue_s=cue_s,
        cue=_label(item),
        response=Response(cue_s, answer, is_silent_entry=outcome.choice == "yes"),
        how_to_read=how_to_read,
        played=Cut(start_s=item.start_s, end_s=item.at_s + after_s) if after_s else None,
    )


def _entry(failure: ListedFailure, item: WhenItem, outcome: WhenOutcome) -> TimelineChart:
    settings, cue_s, offset_s = (
        failure.run.record.manifest.settings,
        item.at_s - item.start_s,
        outcome.offset_s,
    )
    perfect = cue_s + earliest_s(item, settings), cue_s + settings.windows_s[1]
    is_early = offset_s is not None and offset_s < 0
    sentences = {
        "Each ring is a moment at which the model was asked whether to speak.": bool(outcome.looks),
        "An entry in the shaded band counts as perfect.": item.should_speak,
        "The player goes on past its entry, to what it would have spoken over.": is_early,
    }
    first_s = min(
        listen_from_s(item) - item.start_s, perfect[0] - 1, max(cue_s + (offset_s or 0) - _AROUND_S, 0)
    )
    last_s = cue_s + wait_s(settings) if offset_s is None else max(perfect[1], cue_s + offset_s) + 1
    response = Response(None, "It never entered")
    if offset_s is not None:
        response = Response(cue_s + offset_s, "It entered", is_silent_entry=True)
    return TimelineChart(
        shown=(first_s, last_s),
        cue_s=cue_s,
        cue=_label(item),
        response=response,
        how_to_read=" ".join(sentence for sentence, holds in sentences.items() if holds),
        band=perfect if item.should_speak else None,
        looks_s=tuple(cue_s + look.offset_s for look in outcome.looks),
        played=item.cut if is_early else None,
    )


def _in_a_call(outcome: WhenOutcome, speech: Timeline, turn: Span) -> TimelineChart:
    cue_s = turn[1] if outcome.moment_s is None else outcome.moment_s
    end_s = (outcome.played and outcome.played.end_s) or speech.duration_s
    if outcome.offset_s is None:
        response, shown = Response(None, "No reply"), (cue_s - _MOST_AROUND_S, end_s)
    else:
        entry_s = cue_s + outcome.offset_s
        words = "Agent cuts in" if outcome.gap_s is None else f"Agent replies after {outcome.gap_s:.1f} s"
        last_s = min(max(cue_s, entry_s) + _AROUND_S, entry_s + _MOST_AROUND_S)
        is_silent = all(start_s == end_s for start_s, end_s in speech.agent)
        response, shown = Response(entry_s, words, is_silent), (min(cue_s, entry_s) - _MOST_AROUND_S, last_s)
    return TimelineChart(
        shown=(max(shown[0], turn[0] - 0.5, 0), min(shown[1], end_s)),
        cue_s=cue_s,
        cue="It should wait here" if outcome.gold == "no" else "Caller's turn ends",
        response=response,
        how_to_read="Bars are speech."
        + " The agent should come in soon after the turn ends, and not before." * (outcome.gold == "yes"),
        speech=speech,
    )


def _past_the_first_word(kind: str, chart: TimelineChart, outcome: WhenOutcome, turn: Span) -> TimelineChart:
    """Show the whole reply, and mark the part of it that went wrong."""
    assert chart.speech
    end_s = (outcome.played and outcome.played.end_s) or chart.speech.duration_s
    chart = replace(chart, shown=(chart.shown[0], end_s), how_to_read="Bars are speech.")
    if kind == DROPPED and outcome.dropped_s is not None:
        return replace(chart, response=Response(turn[1] + outcome.dropped_s, "Agent breaks off"))
    if kind == DEAD_AIR and outcome.dead_air:
        first_s, last_s = (turn[1] + at_s for at_s in outcome.dead_air)
        return replace(
            chart,
            band=(first_s, last_s),
            response=Response(last_s, "Agent goes on"),
            how_to_read="Bars are speech. The shaded band is the dead air.",
        )
    return chart


def _label(item: WhenItem) -> str:
    return "Labelled moment to speak" if item.should_speak else "Should wait here"


SECTION = Section(
    [called, gaps, entry_classes, offsets, perfect_window_s, tuning_plots],
    sentences,
    gravity={CUT_IN: 4, OUT_OF_TURN: 4, ENTRIES["no_response"]: 3, ENTRIES["too_late"]: 2}
    | {DROPPED: 3, UNMET: 3, DEAD_AIR: 2},
    own_tags={TURN: tuple(map(str, range(1, MOST_SLICES + 1)))},
    timeline=timeline,
    details=failure_details,
    more_rows=more_rows,
)
