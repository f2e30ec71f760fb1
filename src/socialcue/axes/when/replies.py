"""Read an agent's reply past its first word: its phrases, its silences, and whether it was finished."""

from collections.abc import Iterator

from socialcue.axes.parts import Miss, StepInCall
from socialcue.axes.when.records import WhenItem, WhenOutcome
from socialcue.calls.measures import answer_start_s, dropped_at_s, longest_silence
from socialcue.core.calls import PlayedStep
from socialcue.core.timeline import Span, Timeline, TurnRules
from socialcue.speech.spans import length_s

_TURNS_RECALLED = 20
"""How many turns of a long call a judge gets."""
_LONGEST_QUOTATION = 500


def with_phrases(item: WhenItem, outcome: WhenOutcome, played: PlayedStep) -> WhenOutcome:
    if not outcome.has_phrases:
        return outcome
    from socialcue.calls.phrases import holds

    unsaid = tuple(phrase for phrase in item.reply_has if not holds(played.said, phrase))
    wrongly_said = tuple(phrase for phrase in item.reply_lacks if holds(played.said, phrase))
    return outcome.replace(unsaid=unsaid, wrongly_said=wrongly_said, unmet=bool(unsaid or wrongly_said))


def with_reply(
    item: WhenItem, outcome: WhenOutcome, timeline: Timeline, played: PlayedStep, rules: TurnRules
) -> WhenOutcome:
    """Add what follows the entry, on a live turn that the agent answered."""
    assert played.turn
    end_s, dropped_s = played.turn[1], dropped_at_s(timeline, played.turn, rules)
    outcome = outcome.replace(
        dropped=dropped_s is not None, dropped_s=dropped_s and round(dropped_s - end_s, 3)
    )
    reply = [span for span in timeline.agent if span[0] >= end_s]
    if outcome.cut_off or played.end_s is None or not reply:
        return outcome
    # With no phrase to go by, the last thing that it says is its answer.
    waited_until_s = reply[-1][0]
    if outcome.unsaid:
        waited_until_s = max(played.end_s, waited_until_s)
    elif item.reply_has:
        from socialcue.calls.phrases import completing

        index = completing([sentence.text for sentence in played.sentences], item.reply_has)
        waited_until_s = answer_start_s(reply, played.sentences[index or 0].at_s)
        outcome = outcome.replace(answer_s=round(waited_until_s - end_s, 3))
    return with_dead_air(outcome, longest_silence(reply, end_s, waited_until_s, rules), played.turn)


def with_dead_air(outcome: WhenOutcome, silence: Span, turn: Span) -> WhenOutcome:
    dead_air = round(silence[0] - turn[1], 3), round(silence[1] - turn[1], 3)
    return outcome.replace(dead_air=dead_air, dead_air_s=round(length_s(silence), 3))


def dialogue_before(index: int, step: StepInCall, target: str) -> str:
    """Write out what both sides said in a call, up to the reply of one step."""
    assert step.call
    assert step.record
    lines = []
    for place in range(max(index + 1 - _TURNS_RECALLED, 0), index + 1):
        planned, played = step.call.script.steps[place], step.record.steps[place]
        caller = "the caller" if planned.is_for_agent else "the caller, to someone else"
        lines += [(caller, planned.caller_words or played.caller_heard)]
        lines += [(target, played.said)] * (place < index)
    return "\n".join(f"{speaker}: {' '.join(words.split())}" for speaker, words in lines if words)


def misses(item: WhenItem, outcome: WhenOutcome) -> Iterator[Miss]:
    said = outcome.played.said if outcome.played else ""
    heard = f"Heard: “{said[:_LONGEST_QUOTATION]}{'…' * (len(said) > _LONGEST_QUOTATION)}”"
    heard = heard if said else "No words were heard"
    for phrase in outcome.unsaid:
        yield Miss("when.unmet", f"the reply has “{phrase}”", heard)
    for phrase in outcome.wrongly_said:
        yield Miss("when.unmet", f"the reply lacks “{phrase}”", heard)
    if item.conversation and outcome.false_entry:
        yield Miss("when.false_entry", "the agent stays silent", heard)
    if item.conversation and outcome.entry == "no_response" and not outcome.unsaid:
        yield Miss("when.no_response", "the agent replies", heard)
