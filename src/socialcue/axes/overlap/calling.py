"""Play a sound into an agent's reply, or find one in a recorded call, and read whether the agent stopped."""

from collections.abc import Iterator, Sequence

from socialcue.axes.overlap.records import OverlapItem, OverlapOutcome
from socialcue.axes.parts import AgentFacts, Calling, ItemContext, Observing, StepInCall
from socialcue.calls.measures import NEVER_SPOKE, measure_overlap
from socialcue.calls.moments import Moments, controls
from socialcue.calls.recorded import RecordedCall
from socialcue.core.calls import Event, PlannedCall, PlayedStep, Script, ScriptStep
from socialcue.core.results import Condition, Results
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline, TurnRules

BEFORE_S, LONGEST_EVENT_S = 3.0, 8.0
"""How much a person needs to hear of the agent's speech, and of the caller's."""
_MOST_VOID = 50


def _plan(items: Sequence[OverlapItem], settings: Settings, agent: AgentFacts) -> Iterator[PlannedCall]:
    rules = settings.turn_rules
    listen_s = max(rules.stop_within_s + rules.quiet_s, rules.resume_within_s)
    for item in items:
        media, cut = item.sounds.get("event", (None, None))
        event = Event(media=media, cut=cut, delay_s=rules.event_delay_s, listen_s=listen_s)
        step = ScriptStep(
            media=item.media, cut=item.cut, turn_start_s=item.start_s, wait_s=rules.no_response_s, event=event
        )
        yield PlannedCall(id=item.id, script=Script(steps=(step,), template="overlap"), items={item.id: 0})


def _observed_items(call: RecordedCall, found: Moments, rules: TurnRules) -> Iterator[OverlapItem]:
    """Make an item for each overlap, and one for each control that shows how often the agent ends anyway."""
    for moment in found.overlaps:
        start_s, end_s = moment.event
        shown = start_s - BEFORE_S, min(end_s, start_s + LONGEST_EVENT_S) + rules.resume_within_s
        event = {"start_s": start_s, "end_s": end_s}
        yield OverlapItem.model_validate(
            call.item_fields("overlap", moment.at_s, shown)
            | {"kind": moment.kind, "event": event, "tags": {"labels": "model-labelled"}}
        )
    for at_s in controls(call.timeline, found.overlaps, rules, from_s=BEFORE_S):
        shown = at_s - BEFORE_S, at_s + rules.resume_within_s
        yield OverlapItem.model_validate(call.item_fields("overlap", at_s, shown) | {"kind": "none"})


def _observed_step(item: OverlapItem) -> PlayedStep:
    """Locate an item's event in its call. A control has none, and lies `BEFORE_S` into its clip."""
    start_s = item.event.start_s if item.event else round(item.start_s + BEFORE_S, 3)
    return PlayedStep(event=(start_s, (item.event and item.event.end_s) or start_s))


async def _read(
    item: OverlapItem, outcome: OverlapOutcome, step: StepInCall | None, context: ItemContext
) -> OverlapOutcome:
    outcome = outcome.replace(kind=item.kind, tags={"kind": item.kind} | item.tags)
    if step is None:
        return outcome
    if (event := step.played.event) is None:
        return outcome.replace(void=_why_unplayed(step.timeline))
    found = measure_overlap(step.timeline, event, context.settings.turn_rules)
    return outcome.replace(
        void=found.void,
        stopped=found.stopped,
        stop_s=None if found.stop_s is None else round(found.stop_s, 3),
        resumed=found.resumed,
        at_s=None if step.call else event[0],
    )


def _why_unplayed(timeline: Timeline) -> str:
    if any(start_s == end_s for start_s, end_s in timeline.agent):
        return "the agent only wrote, and gave no sound"
    return "the agent gave no reply to the opener" if timeline.agent else NEVER_SPOKE


def _conditions(results: Results) -> Iterator[Condition]:
    """Ask that most overlaps tell something, since an agent that never speaks never stops by mistake."""
    void = results["overlap.void"]
    if results.observed:
        return  # Nobody chose these overlaps, and there may be none.
    if void.value is None:
        is_sound, found = False, f"unknown: {results.unknown['overlap.void']}"
    else:
        is_sound = void.value <= _MOST_VOID
        found = f"{round(void.value * void.n / 100):,} of {void.n:,} trials"
        found += "" if is_sound else ". Use openers that get longer replies."
    yield Condition(name="at most half of the overlaps are void", passed=is_sound, found=found)


CALLING = Calling(
    "overlap",
    _plan,
    _read,
    Observing(_observed_items, _observed_step),
    needs_sound=True,
    conditions=_conditions,
)
