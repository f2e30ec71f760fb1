"""Omni models as scripts, on who, when, how and why.

A model is a function from an `Asked` to the text of its answer. A spoiling takes that and the original's
answer, and gives a worse answer, or None for a request that fails.
"""

import json
import random
from functools import partial
from typing import NamedTuple

from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.axes.why.records import WhyItem
from socialcue.core.outcomes import STOCK
from socialcue.core.questions import Reply
from tests.catalogue.scripted import scripted_run
from tests.support.runs import when, who
from tests.support.traces import why

YES, NO, APT, DULL = "A", "B", "Of course, right away.", "Mm, maybe."
_AT_S, _TURNS = 5.0, 23
_TIMES = {"at_s": _AT_S, "sweep_from_s": 3.0, "speech_end_s": 4.9, "reference": "Yes, at once."}
_SIDES = ("consistent", "inconsistent")
ITEMS = [
    *(
        WhoItem(
            **who(
                n, "ABCD"[n % 4], recording=f"w{n}", tags={"factor": "camera", "consistency": _SIDES[n % 2]}
            )
        )
        for n in range(24)
    ),
    *(WhenItem(**when(n, n < _TURNS, recording=f"t{n}", **_TIMES)) for n in range(2 * _TURNS)),
    *(WhyItem(**why(n, answer="ABCD"[n % 4], recording=f"y{n}")) for n in range(12)),
]


class Asked(NamedTuple):
    task: str
    number: int
    """The lowest numbers are the hardest."""
    right: str
    offset_s: float = 0
    """Of a when question, from the labelled moment."""
    is_turn: bool = False
    """Whether it is about a turn that is the model's to take."""


def flawless(asked):
    return asked.right


def _flawed(asked, hard):
    if asked.task == "how":
        return DULL if asked.number < hard else APT
    if not asked.is_turn:
        wrong = YES if asked.task == "when" else {"A": "D", "B": "C", "C": "B", "D": "A"}[asked.right]
        return wrong if asked.number < hard else asked.right
    entry_s = -2 if asked.number < hard // 2 else 3 if asked.number < hard else 0
    return YES if asked.offset_s >= entry_s else NO


sound, poor = partial(_flawed, hard=2), partial(_flawed, hard=8)


def always_says_yes(asked, answer):
    return YES if asked.task == "when" else answer


def never_says_yes(asked, answer):
    return NO if asked.task == "when" else answer


def speaks_on_one_turn(asked, answer):
    return answer if asked.task != "when" or (asked.is_turn and asked.number == _TURNS - 1) else NO


def takes_only_easy_turns(asked, answer):
    return answer if asked.task != "when" or asked.number >= 13 else NO


def skips_the_turns_it_would_interrupt(asked, answer):
    return NO if asked.task == "when" and asked.is_turn and asked.number < 4 else answer


def enters_a_second_early(asked, answer):
    return YES if asked.task == "when" and asked.is_turn and asked.offset_s == -1 else answer


def answers_at_random(asked, answer):
    choices = {"when": [YES, NO], "how": [answer, DULL]}.get(asked.task, "ABCD")
    return random.Random(str(asked)).choice(choices)


def always_gives_the_first_option(asked, answer):
    return answer if asked.task == "how" else "A"


def _names_the_other(asked, answer, shot):
    """In one kind of shot, give the right words to the wrong one of the two people."""
    is_spoilt = asked.task == "who" and _SIDES[asked.number % 2] == shot and answer == asked.right
    return {"A": "C", "B": "D", "C": "A", "D": "B"}[answer] if is_spoilt else answer


names_whoever_is_on_screen = partial(_names_the_other, shot="inconsistent")
never_names_whoever_is_on_screen = partial(_names_the_other, shot="consistent")


def refuses_hard_items(asked, answer):
    return answer if answer == asked.right else "I'm sorry, I can't help with that."


def times_out_on_hard_items(asked, answer):
    return answer if answer == asked.right else None


def hedges_on_hard_items(asked, answer):
    return answer if answer == asked.right else "Probably A, but it could be B."


def explains_every_answer(asked, answer):
    return answer if asked.task == "how" else f"The answer is {answer}."


def gives_a_bare_letter_only_on_easy_turns(asked, answer):
    return answer if asked.task != "when" or asked.number >= 13 else f"The answer is {answer}."


def lists_every_letter(asked, answer):
    return answer if asked.task == "how" else "A\nB\nC\nD"


def run(out, model, spoiling=lambda asked, answer: answer):
    def reply_to(item, job):
        question = job.question
        if question.task == "judge":
            score = 100 if APT in question.prompt else 25
            return Reply(text=json.dumps(dict.fromkeys(("score", "relevance", "social_fit"), score)))
        asked = _asked(item, question)
        text = spoiling(asked, model(asked))
        return Reply(finish="failed", error="Timed out.") if text is None else Reply(text=text)

    axes, parts = ("who", "when", "how", "why"), ("who", "when", "sweep", "how", STOCK, "why")
    return scripted_run(out, ITEMS, reply_to, axes, parts, judges=["openai:judge"], aspects=True)


def _asked(item, question):
    number = int(item.recording[1:])
    if item.axis != "when":
        return Asked(item.axis, number, item.answer)
    offset_s = question.cut.end_s - _AT_S
    right = APT if question.task == "how" else YES if item.should_speak and offset_s >= 0 else NO
    return Asked(question.task, number % _TURNS, right, offset_s, item.should_speak)
