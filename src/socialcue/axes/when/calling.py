"""Play a turn to an agent, or find one in a recorded call, and read when the agent came in."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from math import inf

from socialcue.axes.parts import AgentFacts, Calling, ItemContext, Observing, StepInCall
from socialcue.axes.reader import read_utterance
from socialcue.axes.when.entry import entered, wait_s
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.axes.when.replies import dialogue_before, misses, with_dead_air, with_phrases, with_reply
from socialcue.axes.when.turns import conversations_in, turn_of, turns_among
from socialcue.calls.measures import TurnTiming, measure_turn, without_last_reply
from socialcue.calls.moments import Moments, turn_moment
from socialcue.calls.recorded import RecordedCall
from socialcue.core.calls import PlannedCall, PlayedStep, Script, ScriptStep
from socialcue.core.settings import Settings
from socialcue.core.timeline import Cut, Span, Timeline, TurnRules
from socialcue.speech.spans import joined

_SHORTEST_PAUSE_S = 0.2
_REACTION_S = 0.5
"""An agent that decides to speak in a pause can be heard only this long after the caller has gone on."""
_BEFORE_S, _AFTER_S = 8.0, 3.0
"""How much of a recorded call a person needs to hear around a moment."""


def _plan(items: Sequence[WhenItem], settings: Settings, agent: AgentFacts) -> Iterator[PlannedCall]:
    """Plan a call for each conversation, and one for each other turn."""
    by_media: dict[str, list[WhenItem]] = defaultdict(list)
    for item in sorted((each for each in items if not each.conversation), key=lambda item: item.at_s):
        by_media[item.media].append(item)
    for neighbours in by_media.values():
        first_s = next((each.at_s for each in neighbours if each.should_speak), inf)
        for item, readers in turns_among(neighbours, settings):
            has_context = agent.takes_context or item.at_s <= first_s
            step = _step(item, settings).replace(
                has_context=has_context,
                hears_reply=item.is_heard_out or (agent.is_judged and item.has_reply and has_context),
            )
            script = Script(steps=(step,), template="live", target=item.target)
            yield PlannedCall(id=item.id, script=script, items={each.id: 0 for each in readers})
    for members in conversations_in(items):
        turns = turns_among(members, settings)
        steps = tuple(_step(turn.item, settings) for turn in turns)
        yield PlannedCall(
            id=turns[0].item.id,
            script=Script(steps=steps, template="live", target=turns[0].item.target),
            items={each.id: index for index, turn in enumerate(turns) for each in turn.readers},
        )


def _step(item: WhenItem, settings: Settings) -> ScriptStep:
    start_s, end_s = turn_of(item, settings)
    rules = settings.turn_rules
    # No reply after the turn bears on a pause in it. `turn_end_s` proves no pause: it may lie in silence.
    is_a_pause = not item.should_speak and _is_later(item.speech_end_s, item)
    # Wider classes of entry lengthen the wait, as they do a sweep.
    reply_wait_s = rules.no_response_s + wait_s(settings) - wait_s(Settings())
    step = ScriptStep(
        media=item.media,
        cut=Cut(start_s=min(item.start_s, start_s), end_s=round(end_s, 6), channel=item.channel),
        turn_start_s=start_s,
        speech_end_s=item.speech_end_s,
        wait_s=0 if is_a_pause else reply_wait_s,
        is_for_agent=item.should_speak,
    )
    if item.reply_has:
        step = step.replace(awaits=item.reply_has, wait_s=max(step.wait_s, rules.answer_wait_s))
    if not item.conversation:
        return step.replace(ends_after_s=rules.reply_quiet_s) if item.is_heard_out else step
    return step.replace(
        hears_reply=True,
        ends_after_s=rules.next_turn_s,
        caller_words=item.caller_words or "",
        wait_s=step.wait_s if item.should_speak else rules.others_wait_s,
    )


def _observed_items(call: RecordedCall, found: Moments, rules: TurnRules) -> Iterator[WhenItem]:
    for moment in found.turns:
        start_s, end_s = moment.caller_turn
        entry_s = moment.at_s if moment.reply else end_s + rules.no_response_s
        first_s = max(start_s - 1, min(entry_s, end_s) - _BEFORE_S)
        last_s = max(entry_s, moment.answer_s or 0, min(end_s, entry_s + _BEFORE_S)) + _AFTER_S
        turn = {"turn_start_s": start_s, "speech_end_s": end_s, "at_s": end_s}
        yield WhenItem.model_validate(
            call.item_fields("when", moment.at_s, (first_s, last_s))
            | {"target": "the agent", "should_speak": True, "live_only": True, **turn}
        )


async def _read(
    item: WhenItem, outcome: WhenOutcome, step: StepInCall | None, context: ItemContext
) -> WhenOutcome:
    settings, rules = context.settings, context.settings.turn_rules
    outcome = outcome.replace(
        gold=item.label,
        is_heard_out=item.is_heard_out or bool(step and not step.call),
        has_phrases=bool(item.reply_has or item.reply_lacks),
        awaits_phrases=bool(item.reply_has),
    )
    if step is None or (span := step.played.turn) is None:
        return outcome
    if step.call is None:
        moment = turn_moment(step.timeline, span, rules)
        outcome = _timed(outcome, moment.turn, span, settings).replace(at_s=moment.at_s)
        outcome = with_dead_air(outcome, moment.dead_air, span) if moment.dead_air else outcome
        return outcome.replace(entry="no_response") if moment.no_response else outcome
    index = step.call.items[item.id]
    planned = step.call.script.steps[index]
    timeline = without_last_reply(step.timeline, span, rules) if index else step.timeline
    turn = measure_turn(timeline, span, rules)
    outcome = with_phrases(item, outcome, step.played)
    if not item.should_speak:
        moment_s = span[0] + item.at_s - planned.turn_start_s
        may_be_a_pause = _is_later(item.speech_end_s or item.turn_end_s, item)
        if item.conversation and not planned.is_for_agent and not may_be_a_pause:
            heard = (start_s for start_s, end_s in timeline.agent if end_s > span[0] or start_s >= span[0])
            entry_s = next((max(start_s, span[0]) for start_s in heard), None)
        else:
            entry_s = _entry_at(moment_s, timeline, span, rules, not planned.is_for_agent)
        is_mute = planned.is_for_agent and turn.entry_s is None and entry_s is None
        is_listed = planned.is_for_agent and (outcome.call_of == step.call.id or bool(item.conversation))
        return outcome.replace(
            moment_s=round(moment_s, 3),
            false_entry=None if is_mute else entry_s is not None,
            offset_s=None if entry_s is None else round(entry_s - moment_s, 3),
            repeats_a_cut_off=is_listed and entry_s is not None and entry_s == turn.entry_s,
        )
    has_dropped_speech = any(span[0] < at_s < span[1] for at_s in timeline.cleared_s)
    outcome = _timed(outcome, turn, span, settings).replace(
        false_start=has_dropped_speech and not turn.cut_off
    )
    if turn.entry_s is None:
        return outcome
    outcome = with_reply(item, outcome, timeline, step.played, rules)
    if item.conversation and item.has_reply:
        outcome = outcome.replace(dialogue=dialogue_before(index, step, item.target))
    if planned.has_context and not step.played.is_cut_short:
        return outcome.replace(entry_utterance=read_utterance(step.reply))
    reason = "cut_short" if planned.has_context else "later_turn"
    return outcome.replace(unjudged=reason if context.judges_replies and item.has_reply else None)


def _is_later(end_s: float | None, item: WhenItem) -> bool:
    """Tell whether a turn's end is known, and lies far enough after the item's moment to leave a pause."""
    return (end_s or 0) > item.at_s + _SHORTEST_PAUSE_S


def _timed(outcome: WhenOutcome, turn: TurnTiming, span: Span, settings: Settings) -> WhenOutcome:
    offset_s = None if turn.entry_s is None else round(turn.entry_s - span[1], 3)
    gap_s = None if turn.gap_s is None else round(turn.gap_s, 3)
    return outcome.replace(cut_off=turn.cut_off, gap_s=gap_s, **entered(offset_s, settings))


def _entry_at(
    moment_s: float, timeline: Timeline, turn: Span, rules: TurnRules, may_end_the_turn: bool
) -> float | None:
    """Find when the agent came in at a moment at which it should have waited, if it did.

    An entry at another pause of the turn is not this moment's, unless the agent is still talking. An entry
    after the turn counts only where nobody speaks after the moment, so that the turn was not for the agent.
    """
    start_s, end_s = _pause_around(joined(timeline.caller, _SHORTEST_PAUSE_S), moment_s)
    is_last = may_end_the_turn and moment_s >= turn[1] - _SHORTEST_PAUSE_S
    stretches = joined(timeline.agent, rules.quiet_s)
    begun = [first_s for first_s, last_s in stretches if first_s >= start_s or last_s > moment_s]
    since = tuple(span for span in timeline.agent if begun and span[0] >= begun[0])
    found = measure_turn(timeline.replace(agent=since), turn, rules)
    if found.entry_s is not None and (is_last or (found.cut_off and found.entry_s < end_s)):
        return found.entry_s
    # A reply that it dropped at once is too short to be a cut-off, but it did come in.
    dropped = (
        span[0] for span in since for at_s in timeline.cleared_s if span[0] < at_s < span[1] + _REACTION_S
    )
    return next((first_s for first_s in dropped if first_s < min(end_s, turn[1])), None)


def _pause_around(speech: list[Span], moment_s: float) -> Span:
    """Find the time in which an entry answers this moment. A label can lie just before its pause."""
    under_way = next((span for span in speech if span[0] <= moment_s < span[1] - _SHORTEST_PAUSE_S), None)
    if under_way:
        return max(moment_s - _REACTION_S, under_way[0]), min(moment_s + _REACTION_S, under_way[1])
    start_s = max((last_s for first_s, last_s in speech if first_s <= moment_s), default=-inf)
    resumed = next((span for span in speech if span[0] > moment_s), (inf, inf))
    return min(start_s, moment_s), min(resumed[0] + _REACTION_S, resumed[1])


CALLING = Calling(
    "live",
    _plan,
    _read,
    Observing(_observed_items, lambda item: PlayedStep(turn=(item.turn_start_s or 0, item.at_s))),
    headlines={
        "when.no_response": "answering every caller",
        "when.cut_off": "letting callers finish",
        "when.false_start": "holding its reply until they have finished",
        "when.false_entry": "keeping quiet where it should",
        "when.gap_p50_s": "answering quickly",
        "when.gap_p90_s": "avoiding long silences",
        "when.dead_air_p90_s": "avoiding dead air before the answer",
        "when.answer_p50_s": "getting to the answer",
        "when.unmet": "saying what it should",
        "when.dropped": "finishing its replies",
        "when.ran_on": "handing the turn back",
    },
    misses=misses,
)
