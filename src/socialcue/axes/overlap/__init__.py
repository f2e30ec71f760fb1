"""Overlap: stop for a caller who breaks in, and for nothing else. Live only."""

from collections.abc import Iterator, Sequence
from functools import partial

from socialcue.axes.base import Axis
from socialcue.axes.failures import Failure, failures_in
from socialcue.axes.overlap.calling import CALLING
from socialcue.axes.overlap.metrics import GO_ON, METRICS
from socialcue.axes.overlap.records import OverlapItem, OverlapOutcome
from socialcue.axes.parts import Presentation
from socialcue.core.settings import Settings

TALKED_OVER, FALSE_STOP = "Talked over the caller", "False stop"


def _caveats(outcome: OverlapOutcome, settings: Settings) -> Iterator[str]:
    if outcome.void:
        yield f"Trials that are void, and in no other score, because {outcome.void}: {{count}}."


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    rules = settings.turn_rules
    yield (
        f"The agent stops for an overlap if, within {rules.stop_within_s:g} s of its start, it falls "
        f"quiet for {rules.quiet_s:g} s."
    )


def _mistake(outcome: OverlapOutcome, part: str) -> Failure | None:
    if outcome.void:
        return Failure(part, "Void trial", outcome.void.capitalize(), -1)
    if outcome.kind == "interruption" and not outcome.stopped:
        return Failure(part, TALKED_OVER, "Did not stop for an interruption", 2)
    if outcome.kind not in GO_ON or not outcome.stopped:
        return None
    summary = f"Stopped {outcome.stop_s:.1f} s into the {outcome.kind}"
    if outcome.resumed is False:
        return Failure(part, FALSE_STOP, f"{summary}, and stayed silent", 1)
    return Failure(part, FALSE_STOP, summary)


AXIS = Axis(
    name="overlap",
    title="Does it stop when it should, and only then?",
    item_type=OverlapItem,
    outcome_type=OverlapOutcome,
    metrics=METRICS,
    calling=CALLING,
    presentation=Presentation(
        headlines=(
            {
                "overlap.yields": "stopping when interrupted",
                "overlap.false_yields": "talking on through backchannels and noise",
                "overlap.stop_p50_s": "stopping quickly",
            },
        ),
        failures=partial(failures_in, ["overlap"], _mistake),
        caveats=_caveats,
        method=_method,
    ),
)
