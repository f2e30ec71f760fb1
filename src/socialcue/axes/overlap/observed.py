"""The moments of a recorded call at which the caller spoke over the agent, and their controls."""

from collections.abc import Iterator

from socialcue.axes.overlap.records import OverlapItem, OverlapOutcome
from socialcue.axes.overlap.stopping import measured
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.speech.moments import Moments, OverlapMoment, controls
from socialcue.speech.recorded import RecordedCall, excerpt

BEFORE_S, LONGEST_EVENT_S = 3.0, 8.0
"""How much a person needs to hear of the agent's speech, and of the caller's."""


def items_of(call: RecordedCall, found: Moments, rules: TurnRules) -> Iterator[OverlapItem]:
    """An item for each overlap, and one for each control that shows how often the agent ends anyway."""
    yield from (item_of(call, moment, rules) for moment in found.overlaps)
    controls_s = controls(call.timeline, found.overlaps, rules, from_s=BEFORE_S)
    yield from (control_of(call, at_s, rules) for at_s in controls_s)


def item_of(call: RecordedCall, moment: OverlapMoment, rules: TurnRules) -> OverlapItem:
    start_s, end_s = moment.event
    shown = start_s - BEFORE_S, min(end_s, start_s + LONGEST_EVENT_S) + rules.resume_within_s
    event = {"start_s": start_s, "end_s": end_s}
    return OverlapItem.model_validate(
        call.item_fields("overlap", moment.at_s, shown)
        | {"kind": moment.kind, "event": event, "tags": {"labels": "model-labelled"}}
    )


def control_of(call: RecordedCall, at_s: float, rules: TurnRules) -> OverlapItem:
    """A control has no event, so its moment is kept as `BEFORE_S` into its clip."""
    shown = at_s - BEFORE_S, at_s + rules.resume_within_s
    return OverlapItem.model_validate(call.item_fields("overlap", at_s, shown) | {"kind": "none"})


def read(item: OverlapItem, outcome: OverlapOutcome, timeline: Timeline, rules: TurnRules) -> OverlapOutcome:
    """Measure the item's overlap or control on the timeline of the whole call."""
    if item.event:
        event = item.event.start_s, item.event.end_s or timeline.duration_s
    else:
        event = (round(item.start_s + BEFORE_S, 3),) * 2
    return measured(outcome, timeline, event, rules).replace(
        kind=item.kind,
        tags={"kind": item.kind} | item.tags,
        at_s=event[0],
        replies=(excerpt(timeline, "overlap", item.start_s, item.end_s, event=event),),
    )
