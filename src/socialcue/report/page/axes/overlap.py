"""Stopping for the caller against stopping for anything, and the timeline of each overlap."""

from collections.abc import Sequence

from socialcue.axes import METRICS
from socialcue.axes.overlap import FALSE_STOP, TALKED_OVER
from socialcue.axes.overlap.calling import BEFORE_S, LONGEST_EVENT_S
from socialcue.axes.overlap.records import OverlapOutcome
from socialcue.core.outcomes import OverlapKind
from socialcue.core.results import Estimate
from socialcue.report import wording
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import Column
from socialcue.report.page.section import Response, Section, TimelineChart
from socialcue.report.runs import NamedRun
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import measure

KINDS: dict[OverlapKind, tuple[str, str]] = {
    "interruption": ("Interruption", "The caller breaks in. It should stop."),
    "backchannel": ("Backchannel", "An “mm-hm” or a “right”. It should go on."),
    "aside": ("Aside", "Words to someone else. It should go on."),
    "noise": ("Noise", "Typing, or a dog. It should go on."),
    "none": ("Control", "Nothing is played. It should go on."),
}
_AFTERMATH = {
    "overlap.stop_p50_s": ("Usual time to stop, s", "Half of its stops for an interruption were quicker."),
    "overlap.stop_p90_s": ("Slow time to stop, s", "Nine in ten were quicker."),
    "overlap.resumes": ("Resumes, %", "It spoke again after stopping for another sound."),
    "overlap.void": ("Void, %", "Nothing could be told, as when it had already finished."),
}
_METRIC_OF = {"interruption": "overlap.yields", "none": "overlap.ends_anyway"}


def tried(runs: Sequence[NamedRun]) -> list[NamedRun]:
    return [run for run in runs if "overlap" in run.results.questions]


def stops_by_kind(runs: Sequence[NamedRun]) -> list[Column]:
    def rate(run: NamedRun, kind: OverlapKind, metric: Metric) -> Estimate | str:
        trials = [each for each in run.planned_as(OverlapOutcome) if each.kind == kind]
        found = measure(metric, trials)
        if found.value is not None:
            return found
        return wording.why_incomplete(metric, run.results) or "none could be scored"

    columns = []
    for kind, words in KINDS.items():
        metric = METRICS[_METRIC_OF.get(kind, "overlap.false_yields")]
        columns.append(Column(*words, metric, {run.name: rate(run, kind, metric) for run in runs}))
    return [column for column in columns if any(isinstance(each, Estimate) for each in column.found.values())]


def aftermath(runs: Sequence[NamedRun]) -> list[Column]:
    return [Column.of(runs, METRICS[name], *words) for name, words in _AFTERMATH.items()]


def timeline(failure: ListedFailure) -> TimelineChart | None:
    outcome, speech, played = failure.outcome, failure.timeline, failure.played
    rules = failure.run.record.manifest.settings.turn_rules
    if speech is None or played is None:
        return None
    # An agent that gave no reply was played no event.
    start_s, end_s = played.event or (played.turn[1] if played.turn else 0,) * 2
    if outcome.void:
        response = Response(None, "Void trial")
    elif outcome.stop_s is None:
        response = Response(None, "Agent talks on")
    else:
        response = Response(start_s + outcome.stop_s, f"Agent stops after {outcome.stop_s:.1f} s")
    after_s = max(rules.resume_within_s, rules.stop_within_s + rules.quiet_s)
    last_s = min(end_s, start_s + LONGEST_EVENT_S) + after_s
    return TimelineChart(
        shown=(max(start_s - BEFORE_S, 0), min(last_s, speech.duration_s)),
        cue_s=start_s,
        cue=f"{KINDS[outcome.kind or 'none'][0]} starts" if played.event else "Caller's turn ends",
        response=response,
        how_to_read="Bars are speech."
        + " Falling quiet in the shaded band counts as a stop." * (not outcome.void),
        band=None if outcome.void else (start_s, start_s + rules.stop_within_s),
        speech=speech,
    )


SECTION = Section(
    [tried, stops_by_kind, aftermath],
    own_tags={"kind": tuple(KINDS), "labels": ("model-labelled",)},
    gravity={TALKED_OVER: 3, FALSE_STOP: 2},
    timeline=timeline,
)
