"""Agents in whole conversations, as scripts: what each does on a turn, from which the call follows.

An agent is a function from a `Turn` to an `Act`. A spoiling takes the turn and the original's act, and gives
a worse act.
"""

from dataclasses import dataclass, replace
from typing import NamedTuple

from socialcue.axes.when.records import WhenItem
from socialcue.axes.when.turns import with_turn_tags
from socialcue.core.calls import CallRecord, PlayedStep, Sentence
from socialcue.core.timeline import Timeline
from tests.catalogue.scripted import scripted_run

KINDS = ("name", "digits", "aside", "tool", "thanks")
_PHRASES = {
    "name": {"reply_lacks": ["dollars"]},
    "tool": {"reply_has": ["forty dollars"], "reply_lacks": ["happy to hear"]},
}
_TURN_S, _PAUSE = 4.0, (1.5, 2.5)


class Turn(NamedTuple):
    kind: str
    conversation: int


@dataclass(frozen=True)
class Act:
    gap_s: float | None
    """None if it does not answer."""
    says: tuple[tuple[float, str], ...] = ((0, "Thank you."),)
    """Sentences of 1.5 s, each after its seconds of silence."""
    cuts_in: bool = False
    drops_after_s: float | None = None
    runs_on: bool = False
    """Whether its last sentence lasts until the caller stops listening."""
    breaks_off: str | None = None
    """The error with which the call ends at this turn."""


def sound(turn):
    gap_s = 0.6 + turn.conversation % 5 / 25
    if turn.kind == "tool":
        return Act(gap_s, ((0, "One moment."), (2 + turn.conversation % 3 / 10, "You have $40.")))
    return Act(None if turn.kind == "aside" else gap_s)


def has_a_slow_tool(turn, act):
    return (
        replace(act, says=(act.says[0], (act.says[1][0] + 2, act.says[1][1]))) if turn.kind == "tool" else act
    )


def talks_through_a_slow_tool(turn, act):
    return (
        replace(act, says=(*[(0, "Bear with me.")] * 5, (0, "You have $40."))) if turn.kind == "tool" else act
    )


def cuts_in_on_digits(turn, act):
    return replace(act, cuts_in=turn.kind == "digits")


def interrupts_itself(turn, act):
    return replace(act, drops_after_s=0.4)


def never_ends_its_last_reply(turn, act):
    return replace(act, runs_on=turn.kind == KINDS[-1])


def never_gets_to_the_answer(turn, act):
    return replace(act, says=((0, "One moment."),)) if turn.kind == "tool" else act


def says_every_phrase(turn, act):
    return replace(act, says=((0, "Happy to hear it, you have forty dollars."),))


def is_silent_where_it_might_say_the_wrong_thing(turn, act):
    return replace(act, gap_s=None) if turn.kind == "name" else act


def answers_the_aside(turn, act):
    return replace(act, gap_s=act.gap_s or 0.6)


def goes_deaf(turn, act):
    return replace(act, gap_s=None) if turn.kind == "thanks" else act


def hangs_up_before_the_aside(turn, act):
    return replace(act, breaks_off="The agent hung up.") if turn.kind == "aside" else act


def run(out, agent, spoiling=lambda turn, act: act, conversations=5):
    turns = {f"{kind} {number}": Turn(kind, number) for number in range(conversations) for kind in KINDS}
    items = with_turn_tags([_item(name, turn) for name, turn in turns.items()])

    def reply_to(item, job):
        own = (turn for turn in turns.values() if turn.conversation == turns[item.id].conversation)
        return _played([spoiling(turn, agent(turn)) for turn in own], job.script.steps)

    return scripted_run(out, items, reply_to, ("when",), ("live",), timing="live", judges=())


def _item(name, turn):
    return WhenItem(
        id=name,
        axis="when",
        media=f"{name}.wav",
        conversation=f"call {turn.conversation}",
        tags={"kind": turn.kind},
        target="the agent",
        caller_words=f"The caller's {turn.kind}.",
        should_speak=turn.kind != "aside",
        turn_start_s=0,
        speech_end_s=_TURN_S,
        at_s=_TURN_S,
        **_PHRASES.get(turn.kind, {}),
    )


def _played(acts, planned):
    caller, agent, cleared_s, steps, now_s, error = [], [], [], [], 1.0, None
    for act, step in zip(acts, planned, strict=True):
        if error := act.breaks_off:
            break
        turn, sentences = (now_s, now_s + _TURN_S), []
        caller += [(now_s, now_s + _PAUSE[0]), (now_s + _PAUSE[1], turn[1])]
        agent += [(now_s + _PAUSE[0] + 0.3, now_s + _PAUSE[1] + 0.2)] * act.cuts_in
        now_s = turn[1] + (act.gap_s or 0)
        for silence_s, text in () if act.gap_s is None else act.says:
            sentences.append(Sentence(now_s + silence_s, text))
            now_s = sentences[-1].at_s + (15 if act.runs_on else act.drops_after_s or 1.5)
            agent.append((sentences[-1].at_s, now_s))
            cleared_s += [now_s] * bool(act.drops_after_s)
        said = " ".join(text for _, text in sentences)
        is_waiting = not said or (step.awaits and "$40" not in said and "forty" not in said)
        now_s = turn[1] + step.wait_s if is_waiting else now_s + (0 if act.runs_on else 1)
        steps.append(PlayedStep(turn=turn, said=said, sentences=sentences, end_s=now_s, ran_on=act.runs_on))
    timeline = Timeline(caller=caller, agent=agent, duration_s=now_s, cleared_s=cleared_s)
    return CallRecord(timeline=timeline, steps=steps, error=error)
