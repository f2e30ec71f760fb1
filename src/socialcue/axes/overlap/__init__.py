"""Overlap: stop for a caller who breaks in, and for nothing else. Live only."""

from collections.abc import Iterator, Sequence
from typing import get_args

from socialcue.axes.base import Axis, Correctable, Failure, ItemContext
from socialcue.axes.overlap import metrics, observed
from socialcue.axes.overlap.records import Kind, OverlapItem, OverlapOutcome
from socialcue.axes.overlap.stopping import measured
from socialcue.axes.when.live import is_sound_without_text
from socialcue.core.calls import Event, Question, Trial
from socialcue.core.errors import InputError
from socialcue.core.outcomes import status_of
from socialcue.core.results import Condition, Results
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.speech.measures import NEVER_SPOKE
from socialcue.speech.moments import Moments
from socialcue.speech.recorded import RecordedCall

TALKED_OVER, FALSE_STOP = "Talked over the caller", "Stopped for nothing"
_KINDS = {
    "interruption": "the caller breaks in, and wants the agent to stop",
    "backchannel": "a listener's “mm-hm” or “okay”, which asks for nothing",
    "aside": "words to someone else",
    "noise": "a sound that is no speech",
}
_MOST_VOID = 50
_REMEDY = "Use openers that get longer replies."


class Overlap(Axis[OverlapItem, OverlapOutcome]):
    name = "overlap"
    title = "Does it stop when it should, and only then?"
    item_type, outcome_type = OverlapItem, OverlapOutcome
    metrics = metrics.METRICS
    headlines = (
        {
            "overlap.yields": "stopping when interrupted",
            "overlap.false_yields": "talking on through backchannels and noise",
            "overlap.stop_p50_s": "stopping quickly",
        },
    )
    controls = dict.fromkeys(("overlap.yields", "overlap.false_yields"), "overlap.ends_anyway")
    takes_streams = takes_recorded_calls = needs_sound_out = True

    def is_live(self, settings: Settings) -> bool:
        return True

    def stratum(self, item: OverlapItem) -> int:
        """Each score rests on its own kinds, so a small sample needs them all."""
        return get_args(Kind).index(item.kind)

    def check(self, settings: Settings) -> None:
        if not is_sound_without_text(settings):
            raise InputError(
                "An overlap is a live call, in which the agent listens to sound. "
                "Use --input av, audio or masked, and no transcript."
            )

    async def evaluate(
        self, item: OverlapItem, outcome: OverlapOutcome, context: ItemContext
    ) -> OverlapOutcome:
        rules = context.settings.turn_rules
        media, cut = item.sounds.get("event", (None, None))
        trial = Trial.under(rules, start_s=0, event=Event.under(rules, cut, media))
        question = Question(task="live", prompt=context.prompt("overlap"), cut=item.cut, trial=trial)
        reply = await context.ask(self.name, question)
        outcome = outcome.replace(kind=item.kind, tags={"kind": item.kind} | item.tags)
        outcome = outcome.with_part(self.name, status_of(reply, True), call=reply.call, lagged=reply.lagged)
        if reply.timeline is None:
            return outcome
        if reply.event is None:
            return outcome.replace(void=_why_unplayed(reply.timeline))
        return measured(outcome, reply.timeline, reply.event, rules)

    def observed_items(self, call: RecordedCall, found: Moments, rules: TurnRules) -> Iterator[OverlapItem]:
        return observed.items_of(call, found, rules)

    def observed_outcome(
        self, item: OverlapItem, outcome: OverlapOutcome, timeline: Timeline, settings: Settings
    ) -> OverlapOutcome:
        return observed.read(item, outcome, timeline, settings.turn_rules)

    def caveats(self, outcome: OverlapOutcome, settings: Settings) -> Iterator[str]:
        if outcome.void:
            yield f"Trials that are void, and in no other score, because {outcome.void}: {{count}}."

    def method(self, settings: Settings, parts: Sequence[str]) -> Iterator[str]:
        rules = settings.turn_rules
        yield (
            f"The agent stops for an overlap if, within {rules.stop_within_s:g} s of its start, it falls "
            f"quiet for {rules.quiet_s:g} s."
        )

    def conditions(self, results: Results) -> Iterator[Condition]:
        """An agent that never speaks never stops by mistake, and must not pass."""
        void = results["overlap.void"]
        if results.observed:
            return  # Nobody chose these overlaps, and there may be none.
        if void.value is None:
            is_sound, found = False, f"unknown: {results.unknown['overlap.void']}"
        else:
            is_sound = void.value <= _MOST_VOID
            found = f"{round(void.value * void.n / 100):,} of {void.n:,} trials"
            found += "" if is_sound else f". {_REMEDY}"
        yield Condition(name="at most half of the overlaps are void", passed=is_sound, found=found)

    def correctable(self, item: OverlapItem) -> Correctable:
        if item.event is None:
            control = {"none": "the control, in which nothing is played over the agent"}
            return Correctable("kind", "Would this opener get an agent talking?", control)
        return Correctable(
            "kind", "The event is played while the agent answers the opener. What is it?", _KINDS
        )

    def mistake(self, outcome: OverlapOutcome, part: str) -> Failure | None:
        if outcome.void:
            return Failure(part, "Void trial", outcome.void.capitalize(), -1)
        if outcome.kind == "interruption" and not outcome.stopped:
            return Failure(part, TALKED_OVER, "Did not stop for an interruption", 2)
        if outcome.kind not in metrics.GO_ON or not outcome.stopped:
            return None
        summary = f"Stopped {outcome.stop_s:.1f} s into the {outcome.kind}"
        if outcome.resumed is False:
            return Failure(part, FALSE_STOP, f"{summary}, and stayed silent", 1)
        return Failure(part, FALSE_STOP, summary)


def _why_unplayed(timeline: Timeline) -> str:
    if any(start_s == end_s for start_s, end_s in timeline.agent):
        return "the agent only wrote, and gave no sound"
    return "the agent gave no reply to the opener" if timeline.agent else NEVER_SPOKE
