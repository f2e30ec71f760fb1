"""The timeline of a turn: asked about at one point, swept, or played in a call."""

from dataclasses import replace

from socialcue.axes.when import FALSE_START
from socialcue.axes.when.entry import earliest_s, listen_from_s, wait_s
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core.outcomes import MISSING
from socialcue.core.timeline import Cut, Span, Timeline
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.timelines import Response, TimelineChart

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
        if failure.found.kind != FALSE_START:
            return chart
        dropped_s = next(at_s for at_s in speech.cleared_s if at_s > turn[0])
        shown = min(chart.shown[0], max(dropped_s - _AROUND_S, turn[0])), chart.shown[1]
        return replace(chart, shown=shown, response=Response(dropped_s, "Agent drops its reply"))
    return _at_the_point(item, outcome) if failure.found.part == "when" else _entry(failure, item, outcome)


def _at_the_point(item: WhenItem, outcome: WhenOutcome) -> TimelineChart:
    cue_s, after_s = item.at_s - item.start_s, 0 if item.should_speak else _AROUND_S
    how_to_read = "The model was asked once, at the end of its clip, whether to speak now."
    if after_s:
        how_to_read += " The player goes on past that point, to what it would have spoken over."
    return TimelineChart(
        shown=(min(listen_from_s(item) - item.start_s, max(cue_s - 1, 0)), cue_s + (after_s or 1)),
        cue_s=cue_s,
        cue=_label(item),
        response=Response(cue_s, _ANSWERS.get(outcome.choice or "", "Its answer could not be read")),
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
        response = Response(cue_s + offset_s, "It entered")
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
    if outcome.offset_s is None:
        response, shown = Response(None, "No reply"), (cue_s - _MOST_AROUND_S, speech.duration_s)
    else:
        entry_s = cue_s + outcome.offset_s
        words = "Agent cuts in" if outcome.gap_s is None else f"Agent replies after {outcome.gap_s:.1f} s"
        last_s = min(max(cue_s, entry_s) + _AROUND_S, entry_s + _MOST_AROUND_S)
        response, shown = Response(entry_s, words), (min(cue_s, entry_s) - _MOST_AROUND_S, last_s)
    return TimelineChart(
        shown=(max(shown[0], turn[0] - 0.5, 0), min(shown[1], speech.duration_s)),
        cue_s=cue_s,
        cue="It should wait here" if outcome.gold == "no" else "Caller's turn ends",
        response=response,
        how_to_read="Bars are speech. The agent should come in soon after the turn ends, and not before.",
        speech=speech,
    )


def _label(item: WhenItem) -> str:
    return "Labelled moment to speak" if item.should_speak else "Should wait here"
