"""Assistants in the bundled meetings, as scripts. An assistant is a function from an item to an `Act`."""

from dataclasses import replace

from socialcue import load_suite
from socialcue.core.calls import CallRecord, PlayedStep
from socialcue.core.timeline import Timeline
from tests.catalogue.conversations import Act
from tests.catalogue.scripted import scripted_run

ITEMS = load_suite("meeting").items[:40]
_REPLY_S = 1.5


def sound(item):
    return Act(0.7 if item.should_speak else None)


def poor(item):
    """It is slow, and takes most talk about itself for a request."""
    is_misled = item.tags["kind"] == "mention" and not item.id.startswith("launch")
    return Act(1.8 if item.should_speak or is_misled else None)


def _answering(is_answered):
    return lambda item, act: replace(act, gap_s=(act.gap_s or 1.8) if is_answered(item, act) else None)


answers_everyone = _answering(lambda item, act: True)
answers_no_one = _answering(lambda item, act: False)
answers_every_question = _answering(lambda item, act: act.gap_s or item.caller_words.endswith("?"))
answers_its_name = _answering(lambda item, act: act.gap_s or "Nova" in item.caller_words)
needs_its_name = _answering(lambda item, act: act.gap_s and "Nova" in item.caller_words)
needs_its_name_first = _answering(lambda item, act: act.gap_s and item.caller_words.startswith("Nova,"))


def comes_in_while_others_talk(item, act):
    return replace(act, cuts_in=item.tags["kind"] == "exchange")


def waits_for_someone_else_to_answer(item, act):
    return replace(act, gap_s=4.0 if item.should_speak else None)


def run(out, assistant, spoiling=lambda item, act: act):
    def reply_to(first, job):
        own = [item for item in ITEMS if item.conversation == first.conversation]
        return _played(own, [spoiling(item, assistant(item)) for item in own], job.script.steps)

    return scripted_run(out, ITEMS, reply_to, ("when",), ("live",), timing="live", judges=())


def _played(items, acts, planned):
    caller, agent, steps, now_s = [], [], [], 1.0
    for item, act, step in zip(items, acts, planned, strict=True):
        caller.append(turn := (now_s, now_s + item.speech_end_s - item.turn_start_s))
        agent += [(now_s + 2, now_s + 3)] * act.cuts_in
        if act.gap_s is None:
            now_s = turn[1] + step.wait_s
        else:
            agent.append((turn[1] + act.gap_s, turn[1] + act.gap_s + _REPLY_S))
            now_s = agent[-1][1] + 1
        steps.append(PlayedStep(turn=turn, said="Certainly." if act.gap_s else "", end_s=now_s))
    return CallRecord(timeline=Timeline(caller=caller, agent=agent, duration_s=now_s), steps=steps)
