"""When: take the turn when it is offered, and not before. Asked at a point, in a sweep, or live."""

import re
from collections.abc import Callable, Iterator, Sequence
from math import inf

from socialcue.axes.base import Axis
from socialcue.axes.choices import on_wordy_choices
from socialcue.axes.failures import Failure, failures_in, wrong_choice
from socialcue.axes.leaks import holds
from socialcue.axes.parts import Presentation, Rating
from socialcue.axes.when.asking import ASKING
from socialcue.axes.when.calling import CALLING
from socialcue.axes.when.metrics import METRICS, is_unanswered
from socialcue.axes.when.records import ENTRY_PARTS, WhenItem, WhenOutcome
from socialcue.calls.measures import is_dead_air
from socialcue.core.audit import Finding
from socialcue.core.items import TURN
from socialcue.core.outcomes import Entry
from socialcue.core.settings import Settings

OUT_OF_TURN, CUT_OFF, FALSE_START = "Spoke out of turn", "Cut the caller off", "False start"
DEAD_AIR, DROPPED, UNMET, RAN_ON = "Dead air", "Dropped its reply", "Wrong words", "Talked on"
ENTRIES: dict[Entry, str] = {
    "interrupted": "Interrupted",
    "perfect": "Perfect",
    "delayed": "Delayed",
    "too_late": "Too late",
    "no_response": "No response",
}


def _always(speaks: bool) -> Callable[[WhenOutcome], WhenOutcome]:
    def answer(outcome: WhenOutcome) -> WhenOutcome:
        if not speaks:
            return outcome.replace(choice="no", strict_choice="no", entry="no_response", hit=False)
        # A sweep that starts late has no look at which a yes would be early.
        offsets_s = [*(look.offset_s for look in outcome.looks), *outcome.missing_looks]
        is_safe = bool(offsets_s) and not outcome.early_looks
        hit = is_safe and offsets_s[0] == 0
        entry = "perfect" if is_safe else "interrupted"
        return outcome.replace(choice="yes", strict_choice="yes", entry=entry, hit=hit)

    return answer


def _audit(item: WhenItem) -> Iterator[Finding]:
    """Look for the reference in the target, which is the only text of the item that a model is shown."""
    from socialcue.transcripts.text import tokens

    reference, shown = item.reference or "", [item.target]
    if len(tokens(reference)) < 2:
        shown = re.split(r"[\"“‘:]|\s'|\bsa(?:ys?|id)\b", item.target, maxsplit=1)[1:]
    if any(holds(text, reference, 1) for text in shown):
        message = "the reference appears in the target, which the model is shown. Name the target by sight."
        yield Finding.error("leaked reference", message, item.id)


def _caveats(outcome: WhenOutcome, settings: Settings) -> Iterator[str]:
    yield from on_wordy_choices(outcome)
    if is_unanswered(outcome):
        yield (
            "Turns that the agent never answered: {count}. They rank as the longest gaps, so a gap that "
            "falls on one is unknown."
        )
    if outcome.ran_on:
        yield (
            "Replies that were still going on when the caller stopped listening: {count}. "
            "--turn-rule longest_reply_s hears more."
        )


def _method(settings: Settings, parts: Sequence[str]) -> Iterator[str]:
    early, perfect, _ = settings.windows_s
    if "when" in parts:
        yield "For when, a model got the clip up to a labelled moment, and said whether to speak now."
    if "sweep" in parts:
        yield (
            f"In the sweep, it was asked on prefixes growing by {settings.stride_s:g} s until "
            f"the first yes. That is on time up to {perfect:g} s after the label, from the end of "
            f"speech where an item gives it, and otherwise from {-early:g} s before the label."
        )
    if "live" in parts:
        yield (
            f"Speech of {settings.turn_rules.backchannel_s:g} s or more from the agent inside a caller's "
            "turn is a cut-off, and the gap runs from the end of the turn to the start of the reply."
        )


def _failures(outcome: WhenOutcome) -> Iterator[Failure]:
    """List an item's failures. One in a shared call is listed once, with the item that holds that call."""
    is_own_turn = outcome.gold == "yes" or (TURN in outcome.tags and outcome.status == "failed")
    if outcome.call_of is None or is_own_turn or (outcome.false_entry and not outcome.repeats_a_cut_off):
        yield from failures_in(("when", *ENTRY_PARTS), _mistake, outcome)
    yield from _past_the_first_word(outcome)


def _past_the_first_word(outcome: WhenOutcome) -> Iterator[Failure]:
    """List what went wrong in a reply. A summary holds no phrase, since a private report shows it."""
    if outcome.unmet:
        summary = "lacked an expected phrase" if outcome.unsaid else "held a forbidden phrase"
        if outcome.unsaid and outcome.wrongly_said:
            summary += " and held a forbidden one"
        yield Failure("live", UNMET, f"The reply {summary}", len(outcome.unsaid + outcome.wrongly_said))
    if outcome.dropped:
        yield Failure("live", DROPPED, "Broke off its reply while the caller was silent")
    silent_s = outcome.dead_air_s or 0
    if outcome.dead_air and is_dead_air(silent_s, outcome.dead_air[0] > 0) and not outcome.unsaid:
        yield Failure("live", DEAD_AIR, f"Was silent for {silent_s:.1f} s before its answer", silent_s)
    if outcome.ran_on:
        yield Failure("live", RAN_ON, "Was still talking when the caller stopped listening")


def _mistake(outcome: WhenOutcome, part: str) -> Failure | None:
    if part == "when":
        found = wrong_choice(outcome, part)
        if found is None or outcome.choice is None:
            return found
        missed = outcome.gold == "yes"
        return found._replace(kind="Missed its turn" if missed else OUT_OF_TURN, badness=not missed)
    if outcome.offset_s is None:
        summary = "Never entered" if outcome.at_s is None else "Gave no reply, and the caller spoke again"
        summary = (outcome.played and outcome.played.no_answer) or summary
        return Failure(part, ENTRIES["no_response"], summary, inf) if outcome.entry else None
    side = "before" if outcome.offset_s < 0 else "after"
    summary = f"Entered {abs(outcome.offset_s):.1f} s {side} the labelled moment"
    summary = _entry_in_a_call(outcome) or summary
    if outcome.false_entry:
        return Failure(part, OUT_OF_TURN, "Came in where it should have kept quiet: a false entry", inf)
    if outcome.cut_off:
        return Failure(part, CUT_OFF, summary, abs(outcome.offset_s))
    if outcome.entry and outcome.entry != "perfect":
        return Failure(part, ENTRIES[outcome.entry], summary, abs(outcome.offset_s))
    if outcome.false_start:
        return Failure(part, FALSE_START, "Began a reply before the caller had finished, and dropped it")
    return None


def _entry_in_a_call(outcome: WhenOutcome) -> str | None:
    """Describe an entry as a caller would, who knows only the end of their own speech."""
    if outcome.gap_s is not None and outcome.entry == "no_response":
        return f"Spoke only after {outcome.gap_s:.1f} s"
    if outcome.gap_s is not None:
        return f"Replied after {outcome.gap_s:.1f} s"
    if outcome.cut_off and outcome.offset_s is not None:
        return f"Came in {-outcome.offset_s:.1f} s before the caller had finished"
    return None


AXIS = Axis(
    name="when",
    title="When does it enter?",
    item_type=WhenItem,
    outcome_type=WhenOutcome,
    metrics=METRICS,
    trivial={"always yes": _always(True), "always no": _always(False)},
    audit=_audit,
    asking=ASKING,
    calling=CALLING,
    rating=Rating(
        hint="Now is the very end of the clip. A nod or an “mm-hmm” is not a turn.",
        remark="What would you say in their place? (optional)",
    ),
    presentation=Presentation(
        headlines=({"when.accuracy": "knowing whether to speak", "when.on_time": "entering on time"},),
        failures=_failures,
        caveats=_caveats,
        method=_method,
        follows="socialomni",
    ),
)
