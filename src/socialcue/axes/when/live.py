"""A turn played to an agent in a live call, and what its timeline says of each item in that turn."""

from math import inf

from socialcue.axes.base import ItemContext, TrialPlan
from socialcue.axes.reader import read_utterance
from socialcue.axes.when.entry import entered, wait_s
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.axes.when.turns import turn_of
from socialcue.core.calls import Cut, Question, Trial
from socialcue.core.outcomes import status_of
from socialcue.core.settings import Settings
from socialcue.core.timeline import Span, Timeline, TurnRules
from socialcue.speech.measures import measure_turn
from socialcue.speech.spans import joined

_SHORTEST_PAUSE_S = 0.2
_REACTION_S = 0.5
"""An agent that decides to speak in a pause can be heard only this long after the caller has gone on."""


def is_sound_without_text(settings: Settings) -> bool:
    """What a live call can carry."""
    return not settings.with_transcript and settings.input not in ("video", "none")


def cut_of(item: WhenItem, settings: Settings) -> Cut:
    start_s, end_s = turn_of(item, settings)
    return Cut(start_s=min(item.start_s, start_s), end_s=round(end_s, 6), channel=item.channel)


def no_response_s(item: WhenItem, settings: Settings) -> float:
    """How long the caller waits after the turn. Wider classes lengthen it, as they do a sweep."""
    if not item.should_speak and (item.speech_end_s or 0) > item.at_s + _SHORTEST_PAUSE_S:
        return 0  # The moment is a pause, and nothing after the turn bears on it.
    return settings.turn_rules.no_response_s + wait_s(settings) - wait_s(Settings())


async def play(item: WhenItem, outcome: WhenOutcome, context: ItemContext, plan: TrialPlan) -> WhenOutcome:
    settings, rules = context.settings, context.settings.turn_rules
    player = WhenItem.model_validate(plan.player) if plan.player else item
    is_wanted = context.judges_replies and player.has_reply
    question = _question(player, context, hears_reply=is_wanted and plan.is_judged)
    reply = await context.ask("live", question)
    outcome = outcome.with_part("live", status_of(reply, True), lagged=reply.lagged, trial_of=plan.owner)
    if reply.timeline is None or reply.turn is None:
        return outcome
    timeline, span = reply.timeline, reply.turn
    moment_s = span[0] + item.at_s - turn_of(player, settings)[0]
    turn = measure_turn(timeline, span, rules)
    if not item.should_speak:
        entry_s = _entry_at(moment_s, timeline, span, rules, may_end_the_turn=not player.should_speak)
        is_mute = turn.entry_s is None and entry_s is None and player.should_speak
        is_owners = plan.owner is not None and plan.owner == player.id and player.should_speak
        return outcome.replace(
            call=reply.call,
            moment_s=round(moment_s, 3),
            false_entry=None if is_mute else entry_s is not None,
            offset_s=None if entry_s is None else round(entry_s - moment_s, 3),
            repeats_a_cut_off=is_owners and entry_s is not None and entry_s == turn.entry_s,
        )
    offset_s = None if turn.entry_s is None else round(turn.entry_s - span[1], 3)
    has_dropped_speech = any(span[0] < at_s < span[1] for at_s in timeline.cleared_s)
    outcome = outcome.replace(
        call=reply.call,
        moment_s=span[1],
        cut_off=turn.cut_off,
        false_start=has_dropped_speech and not turn.cut_off,
        gap_s=None if turn.gap_s is None else round(turn.gap_s, 3),
        **entered(offset_s, settings),
    )
    if offset_s is None:
        return outcome
    if plan.is_judged and not reply.is_cut_short:
        return outcome.replace(entry_utterance=read_utterance(reply))
    return outcome.replace(unjudged=("cut_short" if plan.is_judged else "later_turn") if is_wanted else None)


def entry_in_words(outcome: WhenOutcome) -> str | None:
    """A caller knows of no labelled moment, only of the end of their own speech."""
    if outcome.gap_s is not None and outcome.entry == "no_response":
        return f"Spoke only after {outcome.gap_s:.1f} s"
    if outcome.gap_s is not None:
        return f"Replied after {outcome.gap_s:.1f} s"
    if outcome.cut_off and outcome.offset_s is not None:
        return f"Came in {-outcome.offset_s:.1f} s before the caller had finished"
    return None


def why_no_answer(outcome: WhenOutcome) -> str | None:
    """Say why the sound that the agent made in this item's call was no answer, if it made any."""
    return next((reply.no_answer for reply in outcome.replies if reply.no_answer), None)


def _question(item: WhenItem, context: ItemContext, hears_reply: bool) -> Question:
    settings = context.settings
    cut = cut_of(item, settings)
    trial = Trial.under(
        settings.turn_rules,
        start_s=round(turn_of(item, settings)[0] - cut.start_s, 6),
        speech_end_s=item.speech_end_s and round(item.speech_end_s - cut.start_s, 6),
        no_response_s=no_response_s(item, settings),
        hears_reply=hears_reply,
    )
    prompt = context.prompt("live", target=item.target)
    return Question(task="live", prompt=prompt, cut=cut, target=item.target, trial=trial)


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
    """The time in which an entry answers this moment. A label can lie just before its pause."""
    under_way = next((span for span in speech if span[0] <= moment_s < span[1] - _SHORTEST_PAUSE_S), None)
    if under_way:
        return max(moment_s - _REACTION_S, under_way[0]), min(moment_s + _REACTION_S, under_way[1])
    start_s = max((last_s for first_s, last_s in speech if first_s <= moment_s), default=-inf)
    resumed = next((span for span in speech if span[0] > moment_s), (inf, inf))
    return min(start_s, moment_s), min(resumed[0] + _REACTION_S, resumed[1])
