"""Whole conversations for the page: each as one timeline with its turns, and the scores turn by turn."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import inf
from typing import NamedTuple

from socialcue.axes import AXES, METRICS
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.core.items import TURN
from socialcue.core.results import Estimate
from socialcue.core.timeline import Span, Timeline
from socialcue.report import wording
from socialcue.report.runs import NamedRun, naturally
from socialcue.stats.metric import Metric

MOST_SHOWN = 50
"""Of each run's conversations, and of the rows of its table of turns."""
_MOST_NUMBERS, _MOST_NAMED = 20, 6
_UNKNOWN = {None: "No answer", "failed": "Call failed", "pending": "Pending", "unjudged": "No verdict"}
_BY_TURN = (
    "when.no_response",
    "when.cut_off",
    "when.false_start",
    "when.false_entry",
    "when.dropped",
    "when.ran_on",
    "when.unmet",
    "when.gap_p50_s",
    "when.dead_air_p90_s",
    "when.answer_p50_s",
    "how.q_entry",
)


class ShownTurn(NamedTuple):
    number: str
    item: WhenItem
    outcome: WhenOutcome
    faults: Sequence[str]

    @property
    def span(self) -> Span | None:
        """None if the call broke off before it."""
        return self.outcome.played.turn if self.outcome.played else None

    @property
    def caller_words(self) -> str:
        return self.item.caller_words or (self.outcome.played.caller_heard if self.outcome.played else "")

    @property
    def error(self) -> str | None:
        return next((reply.error for reply in self.outcome.replies if reply.finish == "failed"), None)

    @property
    def step(self) -> Span:
        """The turn, with the time for which the caller then listened."""
        assert self.outcome.played
        assert self.span
        return self.span[0], self.outcome.played.end_s or self.span[1]

    @property
    def remarks(self) -> Iterator[str]:
        """What was measured, each in a few words. A wait that only repeats the gap is left out."""
        outcome = self.outcome
        if not self.item.should_speak:
            yield "not for the agent" + (", which kept quiet" if outcome.false_entry is False else "")
        if outcome.gap_s is not None:
            yield f"gap {outcome.gap_s:.1f}\N{NO-BREAK SPACE}s"
        for name, wait_s in (("dead air", outcome.dead_air_s), ("answer after", outcome.answer_s)):
            if wait_s not in (None, outcome.gap_s):
                yield f"{name} {wait_s:.1f}\N{NO-BREAK SPACE}s"
        if (reply := outcome.judged_reply()) and reply.score is not None:
            yield f"judged {reply.score:.0f} of 100"


@dataclass(frozen=True, eq=False)
class Conversation:
    run: NamedRun
    holder: WhenOutcome
    """The outcome whose row has the call's timeline and recording."""
    timeline: Timeline
    turns: Sequence[ShownTurn]

    @property
    def faulty(self) -> list[str]:
        return [turn.number for turn in self.turns if turn.faults]

    @property
    def summary(self) -> str:
        if len(faulty := self.faulty) > _MOST_NAMED:
            return f"Faults on {len(faulty)} turns"
        return f"Faults on turn{'s' * (len(faulty) > 1)} {wording.listed(faulty)}"

    @property
    def numbered(self) -> list[ShownTurn]:
        """The turns whose numbers fit above the timeline."""
        played = [turn for turn in self.turns if turn.span]
        return played[:: len(played) // _MOST_NUMBERS + 1]

    @property
    def ticks_s(self) -> range:
        duration_s = self.timeline.duration_s
        step_s = next(
            (each for each in (5, 10, 30) if duration_s <= 7 * each), 60 * int(duration_s // 420 + 1)
        )
        return range(0, int(duration_s) + 1, step_s)

    def place(self, span: Span) -> str:
        """Return the style that puts a stretch of the call on its timeline."""
        start, end = (100 * min(at_s / self.timeline.duration_s, 1) for at_s in span)
        return f"--at: {start:.2f}%; width: {end - start:.2f}%"


class TurnTable(NamedTuple):
    metrics: Sequence[Metric]
    rows: dict[str, dict[str, Estimate]]
    unknown: dict[tuple[str, str], str]
    """Why a score may be missing, by its turn and its metric."""


def conversations_of(run: NamedRun) -> list[Conversation]:
    """List the conversations that a run played, those with the most faulty turns first."""
    calls: dict[str, dict[str, list[tuple[WhenItem, WhenOutcome]]]] = defaultdict(lambda: defaultdict(list))
    outcomes = {outcome.id: outcome for outcome in run.planned_as(WhenOutcome) if "live" in outcome.parts}
    for name, outcome in outcomes.items():
        if isinstance(item := run.items_by_id[name], WhenItem) and item.conversation:
            calls[outcome.call_of or name][item.tags[TURN]].append((item, outcome))
    found = [
        Conversation(
            run, holder, holder.timeline, [_turn(each, turns[each]) for each in sorted(turns, key=int)]
        )
        for name, turns in calls.items()
        if (holder := outcomes[name]).timeline
    ]
    return sorted(found, key=lambda each: -len(each.faulty))


def scores_by_turn(run: NamedRun) -> TurnTable | None:
    slices = run.results.slices.get(TURN, {}) if "live" in run.results.questions else {}
    rows = {turn: slices[turn] for turn in sorted(slices, key=naturally)[:MOST_SHOWN]}
    metrics = [METRICS[name] for name in _BY_TURN if any(name in scores for scores in rows.values())]
    unknown = {}
    for outcome in (each for each in run.planned if each.tags.get(TURN) in rows):
        for metric in metrics:
            tally, cause, _ = metric.contribution(outcome)
            if cause or inf in tally:
                unknown[outcome.tags[TURN], metric.name] = _UNKNOWN[cause]
    return TurnTable(metrics, rows, unknown) if metrics else None


def _turn(number: str, members: Sequence[tuple[WhenItem, WhenOutcome]]) -> ShownTurn:
    """Describe a turn by its own item, with the faults at any pauses in it too."""
    item, outcome = max(members, key=lambda member: member[0].should_speak)
    faults = (
        failure.kind
        for member, own in members
        for axis in AXES.values()
        if axis.applies(member)
        for failure in axis.presentation.failures(own)
    )
    return ShownTurn(number, item, outcome, list(dict.fromkeys(faults)))
