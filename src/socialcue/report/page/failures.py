"""The failures, worst first, as the data that the page's script lists and filters."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from socialcue.axes import AXES, axes_for
from socialcue.axes.failures import FAILED, Failure
from socialcue.core.calls import PlayedStep
from socialcue.core.items import LETTERS, ChoiceItem, Item
from socialcue.core.outcomes import JUDGES, Exchange, Outcome
from socialcue.core.timeline import Timeline
from socialcue.report import wording
from socialcue.report.page.section import Section, TimelineChart
from socialcue.report.runs import NamedRun

_ITEM_TEXTS = {"question", "options", "target", "context", "reference"}
"""The fields that the script shows of any item that has them."""
_NO_FAULT = "No fault"
SectionOf = Callable[[str], Section]


@dataclass(frozen=True)
class ListedFailure:
    run: NamedRun
    item: Item
    outcome: Outcome
    axis: str
    section: Section
    found: Failure
    exchange: Exchange | None
    """The reply that settled it: of several, the last."""
    timeline: Timeline | None
    """Who spoke when in the call that it happened in, if it did."""
    played: PlayedStep | None

    @property
    def position(self) -> int:
        return self.run.positions[self.item.id]

    @property
    def recorded_call(self) -> str | None:
        """The name of the recorded call that it happened in, if it did."""
        return self.outcome.recording if self.run.is_observed else None

    @property
    def is_of_a_call(self) -> bool:
        return bool(self.timeline) and not self.found.is_by_judges

    @property
    def ranked_in(self) -> str:
        """The queue in which it is ranked. In a call, a cut-off and a long wait cannot be compared."""
        return (
            self.found.kind if self.is_of_a_call else JUDGES if self.found.is_by_judges else self.found.part
        )

    @property
    def tells_nothing(self) -> bool:
        """Whether it says nothing of the model, because the request failed or the trial is void."""
        return self.found.kind == FAILED or (self.is_of_a_call and self.found.badness < 0)

    @property
    def gravity(self) -> int:
        return self.section.gravity.get(self.found.kind, 1) if self.is_of_a_call else 1

    @cached_property
    def chart(self) -> TimelineChart | None:
        return self.section.timeline(self)


def worst_first(runs: Sequence[NamedRun], section_of: SectionOf) -> list[ListedFailure]:
    """List each model's worst failure of each kind, then its second worst, and so on. Baselines are last."""
    queues: dict[tuple[str, str], list[ListedFailure]] = defaultdict(list)
    for run in runs:
        for each in _failures_of(run, section_of):
            queues[run.name, each.ranked_in].append(each)
    shared = Counter((each.item.id, each.ranked_in) for queue in queues.values() for each in queue)
    for queue in queues.values():
        queue.sort(key=lambda each: (-each.found.badness, -shared[each.item.id, each.ranked_in]))
    ranked = [(rank, each) for queue in queues.values() for rank, each in enumerate(queue)]
    ranked.sort(key=lambda pair: (pair[1].run.is_baseline, pair[1].tells_nothing, pair[0], -pair[1].gravity))
    return [each for _, each in ranked]


def faultless_calls(
    runs: Sequence[NamedRun], failures: Sequence[ListedFailure], section_of: SectionOf
) -> list[ListedFailure]:
    """List the live calls that went well in the same form as failures, so that they can be played too."""
    faulty = {(each.run.name, each.item.id) for each in failures if each.is_of_a_call}
    found = []
    for run in (run for run in runs if not run.is_observed):
        for outcome in run.planned:
            # A conversation has a section of its own.
            is_alone = not run.items_by_id[outcome.id].goes_with
            if outcome.timeline and is_alone and (run.name, outcome.id) not in faulty:
                call = outcome.replies[0]
                item, nothing = run.items_by_id[outcome.id], Failure(call.part, _NO_FAULT, "")
                found.append(
                    ListedFailure(
                        run,
                        item,
                        outcome,
                        item.axis,
                        section_of(item.axis),
                        nothing,
                        call,
                        outcome.timeline,
                        outcome.played,
                    )
                )
    return sorted(found, key=lambda each: (each.run.is_baseline, each.position))


def describe(failure: ListedFailure, private: bool) -> dict[str, Any]:
    """Gather all that a failure's card shows. A private report gets nothing that may hold dialogue."""
    response = failure.chart and failure.chart.response
    shown = {
        "model": failure.run.name,
        "axis": failure.axis,
        "kind": failure.found.kind,
        "id": _name(failure, private),
        "call": failure.recorded_call,
        "gravity": 0 if failure.tells_nothing else failure.gravity,
        "summary": failure.found.summary or (response and response.text),
        "tags": tuple(f"{tag}: {value}" for tag, value in failure.outcome.tags.items()),
        "verdicts": tuple(_verdicts(failure)),
        "timeline": failure.chart and failure.chart.packed(),
    }
    if private or failure.recorded_call:
        return shown
    return shown | _dialogue(failure) | failure.section.details(failure)


def _failures_of(run: NamedRun, section_of: SectionOf) -> Iterator[ListedFailure]:
    outcomes = {outcome.id: outcome for outcome in run.planned}
    for name, outcome in outcomes.items():
        # Items that share a call have it in one row.
        item, holder = run.items_by_id[name], outcomes.get(outcome.call_of or name, outcome)
        for axis in axes_for(item):
            for found in axis.presentation.failures(outcome):
                replies = reversed((*holder.replies, *outcome.replies))
                exchange = next((each for each in replies if each.part == found.part), None)
                is_in_call = any(each.calling and each.calling.part == found.part for each in AXES.values())
                is_in_call &= found.kind != FAILED
                call = (holder.timeline, outcome.played or holder.played) if is_in_call else (None, None)
                yield ListedFailure(
                    run, item, outcome, axis.name, section_of(axis.name), found, exchange, *call
                )


def _name(failure: ListedFailure, private: bool) -> str:
    if (at_s := failure.outcome.at_s) is not None:
        return f"{failure.outcome.recording} at {at_s // 60:.0f}:{int(at_s % 60):02}"
    return f"item {failure.position}" if private else failure.item.id


def _verdicts(failure: ListedFailure) -> Iterator[tuple[str, str]]:
    reply = failure.outcome.judged_reply() if AXES[failure.axis].has_panel else None
    for verdict in reply.verdicts if reply and failure.found.kind != FAILED else ():
        aspect = "" if verdict.aspect == "overall" else f", {verdict.aspect.replace('_', ' ')}"
        score = "no score" if verdict.score is None else f"{verdict.score:.0f}"
        yield f"{wording.judge_name(verdict.judge)}{aspect}: {score}", verdict.reason


def _dialogue(failure: ListedFailure) -> dict[str, Any]:
    outcome, item, exchange = failure.outcome, failure.item, failure.exchange
    shown = item.model_dump(include=_ITEM_TEXTS)
    if not failure.run.record.manifest.is_deployed:  # Such an agent gets only sound.
        shown["prompt"] = outcome.prompts.get(failure.found.part)
    if exchange and failure.timeline:
        said = failure.played.said if failure.played else exchange.text
        shown |= {"said": said, "error": exchange.error, "source": outcome.call}
    elif exchange:
        ending = f"[{exchange.finish}]" if exchange.finish != "stop" else "[empty]"
        shown |= exchange.model_dump(include={"thinking", "error", "heard", "sent"})
        shown["reply"] = exchange.text or ending
    if isinstance(item, ChoiceItem):
        shown["marks"] = tuple(LETTERS.find(letter or "?") for letter in (outcome.gold, outcome.choice))
    return shown


_MOST_RANKED = 10


@dataclass(frozen=True)
class RankedCall:
    run: str
    name: str
    moments: int
    """Its turns and overlaps."""
    faulty_moments: int
    failures: Counter[str]
    """By kind."""


def ranked_calls(failures: Sequence[ListedFailure]) -> list[RankedCall]:
    """Rank recorded calls by the summed gravity of their failures, and then by their worst one."""
    gravity: Counter[tuple[str, str]] = Counter()
    kinds: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    faulty: dict[tuple[str, str], set[str]] = defaultdict(set)
    for each in failures:
        if each.recorded_call and not each.tells_nothing:
            call = each.run.name, each.recorded_call
            faulty[call].add(each.item.id)
            kinds[call][each.found.kind] += 1
            gravity[call] += each.gravity
    runs = {each.run.name: each.run for each in failures}
    moments = Counter((name, each.recording) for name, run in runs.items() for each in run.planned)
    worst = (call for call, _ in gravity.most_common(_MOST_RANKED))
    return [RankedCall(*call, moments[call], len(faulty[call]), kinds[call]) for call in worst]


TEXT_BUDGET_BYTES = 9_000_000
_SHORTEST = 60


def pack(rows: Sequence[Mapping[str, Any]], budget_bytes: int = TEXT_BUDGET_BYTES) -> dict[str, Any]:
    """Pack rows into few bytes, by keeping each value once. Models share prompts, options and tags.

    Each field becomes a column of indexes into `values`, where a list holds indexes too. If the texts would
    pass the budget, the longest lose their middles.
    """
    indexes: dict[Any, int] = {(type(None), None): 0}
    values: list[Any] = [None]

    def index_of(value: Any) -> int:
        # The type keeps True apart from 1.
        if (key := (type(value), value)) not in indexes:
            stored = [index_of(part) for part in value] if isinstance(value, tuple) else value
            indexes[key] = len(values)
            values.append(stored)
        return indexes[key]

    fields = dict.fromkeys(name for row in rows for name in row)
    columns = {name: [index_of(row.get(name)) for row in rows] for name in fields}
    limit = _longest_allowed((value for value in values if isinstance(value, str)), budget_bytes)
    return {
        "columns": columns,
        "values": [_abridged(value, limit) if isinstance(value, str) else value for value in values],
    }


def _longest_allowed(texts: Iterable[str], budget_bytes: int) -> int:
    sizes = [(len(text), len(text.encode())) for text in texts if text]
    limit = max((length for length, _ in sizes), default=0)
    while limit > _SHORTEST and sum(size * min(limit / length, 1) for length, size in sizes) > budget_bytes:
        limit = limit * 3 // 4
    return limit


def _abridged(text: str, limit: int) -> str:
    """Cut the middle out of a long text, since a reply's verdict is at its start or at its end."""
    return text if len(text) <= limit else f"{text[: limit // 2]} [… shortened …] {text[-(limit // 2) :]}"
