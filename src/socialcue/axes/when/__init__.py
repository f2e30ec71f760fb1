"""When: take the turn when it is offered, and not before. Asked at a point, in a sweep, or live."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from math import inf

from socialcue.axes.base import Abilities, Axis, Failure, ItemContext, TrialPlan
from socialcue.axes.leaks import holds
from socialcue.axes.when import entry, entry_metrics, live, live_metrics, observed, outdated, point, turns
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core import limits
from socialcue.core.audit import Finding
from socialcue.core.calls import Question, Reply
from socialcue.core.errors import InputError
from socialcue.core.outcomes import Entry, status_of
from socialcue.core.results import Results
from socialcue.core.settings import Settings
from socialcue.core.timeline import Timeline, TurnRules
from socialcue.media.inspect import MediaInfo
from socialcue.speech.moments import Moments
from socialcue.speech.recorded import RecordedCall

OUT_OF_TURN, CUT_OFF, FALSE_START = "Spoke out of turn", "Cut the caller off", "False start"
ENTRIES: dict[Entry, str] = {
    "interrupted": "Interrupted",
    "perfect": "Perfect",
    "delayed": "Delayed",
    "too_late": "Too late",
    "no_response": "No response",
}
_PARTS = {"point": ("when",), "sweep": ("sweep",), "both": ("when", "sweep"), "live": ("live",)}


def _always(speaks: bool) -> Callable[[WhenOutcome], WhenOutcome]:
    def answer(outcome: WhenOutcome) -> WhenOutcome:
        if not speaks:
            return outcome.replace(choice="no", entry="no_response", hit=False)
        # A sweep that starts late has no look at which a yes would be early.
        offsets_s = [*(look.offset_s for look in outcome.looks), *outcome.missing_looks]
        is_safe = bool(offsets_s) and not outcome.early_looks
        hit = is_safe and offsets_s[0] == 0
        return outcome.replace(choice="yes", entry="perfect" if is_safe else "interrupted", hit=hit)

    return answer


class When(Axis[WhenItem, WhenOutcome]):
    name = "when"
    title = "When does it enter?"
    follows = "socialomni"
    item_type, outcome_type = WhenItem, WhenOutcome
    metrics = live_metrics.METRICS + point.METRICS + entry_metrics.METRICS
    headlines = (
        {
            "when.no_response": "answering every caller",
            "when.cut_off": "letting callers finish",
            "when.false_start": "holding its reply until they have finished",
            "when.false_entry": "keeping quiet where it should",
            "when.gap_p50_s": "answering quickly",
            "when.gap_p90_s": "avoiding long silences",
        },
        {"when.accuracy": "knowing whether to speak", "when.on_time": "entering on time"},
    )
    trivial = {"always yes": _always(True), "always no": _always(False)}
    takes_streams = takes_recorded_calls = True
    parts = ("when", "sweep", "live")
    person_hint = "Now is the very end of the clip. A nod or an “mm-hmm” is not a turn."
    person_remark = "What would you say in their place? (optional)"

    def headlines_for(self, results: Results) -> Iterable[str]:
        in_calls, when_asked = self.headlines
        return in_calls if "live" in results.questions else when_asked

    def audit(self, item: WhenItem) -> Iterator[Finding]:
        """The target is the only text of the item that a model is shown."""
        from socialcue.transcripts.text import tokens

        reference, shown = item.reference or "", [item.target]
        if len(tokens(reference)) < 2:
            shown = re.split(r"[\"“‘:]|\s'|\bsa(?:ys?|id)\b", item.target, maxsplit=1)[1:]
        if any(holds(text, reference, 1) for text in shown):
            message = (
                "the reference appears in the target, which the model is shown. Name the target by sight."
            )
            yield Finding.error("leaked reference", message, item.id)

    def is_asked(self, item: WhenItem, settings: Settings) -> bool:
        return self.is_live(settings) or not item.live_only

    def check(self, settings: Settings) -> None:
        refuse_given_transcript(settings)
        if self.is_live(settings) and not live.is_sound_without_text(settings):
            raise InputError(
                "A live agent listens to sound. Use --input av, audio or masked, and no transcript."
            )

    def problems(self, item: WhenItem, info: MediaInfo, settings: Settings) -> Iterator[str]:
        cuts = (item.at_s - entry.listen_from_s(item) + entry.wait_s(settings)) / settings.stride_s
        if item.should_speak and "sweep" in self.planned_parts(settings) and cuts > limits.SWEEP_CUTS:
            yield f"its sweep has {cuts:.0f} cuts; the limit is {limits.SWEEP_CUTS}. Raise --stride."
        if self.is_live(settings) and item.channel and info.channels == 1:
            yield f"its channel is {item.channel}, but its recording has only one. Leave channel out."

    def planned_parts(self, settings: Settings) -> tuple[str, ...]:
        return _PARTS[settings.timing]

    def is_live(self, settings: Settings) -> bool:
        return settings.timing == "live"

    def plan_trials(
        self, suite: Sequence[WhenItem], items: Sequence[WhenItem], settings: Settings, listener: Abilities
    ) -> Mapping[str, TrialPlan]:
        return turns.plan_trials(suite, items, settings, listener.takes_context)

    def longest_clip_s(self, item: WhenItem, info: MediaInfo, settings: Settings) -> float:
        if self.is_live(settings):
            cut = live.cut_of(item, settings)
            return (cut.end_s or item.at_s) - cut.start_s + live.no_response_s(item, settings)
        is_swept = item.should_speak and settings.timing != "point"
        return item.at_s - item.start_s + entry.wait_s(settings) * is_swept

    def slowest_reply(self, item: WhenItem, question: Question, settings: Settings) -> Reply | None:
        if question.task != "when" or not (question.cut and question.cut.end_s):
            return None
        is_last = question.cut.end_s - item.at_s > entry.sweep_offsets(item, settings)[-1] - 1e-4
        return Reply(text="A" if is_last else "B")

    async def evaluate(self, item: WhenItem, outcome: WhenOutcome, context: ItemContext) -> WhenOutcome:
        outcome = outcome.replace(gold=item.label)
        if context.plans("when"):
            reply, choice = await point.ask_at(item, item.at_s, context, "when")
            outcome = outcome.with_part("when", status_of(reply, choice is not None), choice=choice)
        if context.plans("sweep") and item.should_speak:
            outcome = await entry.sweep(item, outcome, context)
        if context.plans("live"):
            if (plan := context.trial_plan) is None:
                return await outdated.replay(item, outcome, context)
            outcome = await live.play(item, outcome, context, plan)
        return outcome

    def observed_items(self, call: RecordedCall, found: Moments, rules: TurnRules) -> Iterator[WhenItem]:
        return (observed.item_of(call, moment, rules) for moment in found.turns)

    def observed_outcome(
        self, item: WhenItem, outcome: WhenOutcome, timeline: Timeline, settings: Settings
    ) -> WhenOutcome:
        return observed.read(item, outcome, timeline, settings)

    def person_reply(self, item: WhenItem, choice: str, words: str) -> Reply:
        return Reply(text=choice, words=words.strip() or None)

    def caveats(self, outcome: WhenOutcome, settings: Settings) -> Iterator[str]:
        if live_metrics.is_unanswered(outcome):
            yield (
                "Turns that the agent never answered: {count}. They rank as the longest gaps, so a gap that "
                "falls on one is unknown."
            )

    def method(self, settings: Settings, parts: Sequence[str]) -> Iterator[str]:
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

    def failures(self, outcome: WhenOutcome) -> Iterator[Failure]:
        """What went wrong in a shared call is listed once, with the item that holds it."""
        if outcome.trial_of is None or (outcome.false_entry and not outcome.repeats_a_cut_off):
            yield from super().failures(outcome)

    def mistake(self, outcome: WhenOutcome, part: str) -> Failure | None:
        if part == "when":
            found = super().mistake(outcome, part)
            if found is None or outcome.choice is None:
                return found
            missed = outcome.gold == "yes"
            return found._replace(kind="Missed its turn" if missed else OUT_OF_TURN, badness=not missed)
        if outcome.offset_s is None:
            summary = "Never entered" if outcome.at_s is None else "Gave no reply, and the caller spoke again"
            summary = live.why_no_answer(outcome) or summary
            return Failure(part, ENTRIES["no_response"], summary, inf) if outcome.entry else None
        side = "before" if outcome.offset_s < 0 else "after"
        summary = f"Entered {abs(outcome.offset_s):.1f} s {side} the labelled moment"
        summary = live.entry_in_words(outcome) or summary
        if outcome.false_entry:
            return Failure(part, OUT_OF_TURN, summary, inf)
        if outcome.cut_off:
            return Failure(part, CUT_OFF, summary, abs(outcome.offset_s))
        if outcome.entry and outcome.entry != "perfect":
            return Failure(part, ENTRIES[outcome.entry], summary, abs(outcome.offset_s))
        if outcome.false_start:
            return Failure(part, FALSE_START, "Began a reply before the caller had finished, and dropped it")
        return None

    def answer(self, outcome: WhenOutcome) -> tuple[str, str | None] | None:
        if "live" not in outcome.parts:
            return super().answer(outcome)
        if outcome.cut_off or outcome.false_start:
            return "live", "too soon"
        return "live", "no" if outcome.offset_s is None or outcome.entry == "no_response" else "yes"

    def is_wrong(self, outcome: WhenOutcome) -> bool | None:
        """The entry decides only where the question at the point was not put."""
        has_entry = any(outcome.parts.get(part) in ("answered", "unread") for part in entry.ENTRY_PARTS)
        if "when" in outcome.parts or not has_entry:
            return super().is_wrong(outcome)
        if outcome.gold == "no":
            return outcome.false_entry
        return outcome.entry != "perfect" or bool(outcome.false_start)

    def export_cells(self, outcome: WhenOutcome) -> dict[str, object]:
        """A sweep has too many replies for one cell."""
        cells = {part: text for part, text in super().export_cells(outcome).items() if part != "sweep"}
        words = next((reply.words for reply in outcome.replies if reply.words), None)
        extras = {"words": words, "no_answer": live.why_no_answer(outcome)}
        return cells | {name: text for name, text in extras.items() if text}


def refuse_given_transcript(settings: Settings) -> None:
    if settings.with_transcript == "given":
        raise InputError(
            "--with-transcript given is refused for when and how: a transcript can hold the reply. "
            "Use --with-transcript heard, or --axes who,why."
        )
