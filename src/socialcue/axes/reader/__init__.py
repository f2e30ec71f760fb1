"""Read a model's reply, or find that it chose nothing. A reply is never guessed at.

`cleaning` finds the answer's text, `wording` marks the letters in it, `claims` finds what is said of
them, and `weighing` settles on one or on none.
"""

from collections.abc import Sequence
from typing import Literal

from socialcue.axes.reader.cleaning import answer_text, json_objects, unquoted
from socialcue.axes.reader.option_text import contradicts, option_named
from socialcue.core.calls import Reply
from socialcue.core.items import LETTERS

__all__ = ["DECLINED", "answer_text", "json_objects", "read_choice", "read_utterance", "read_yes_no"]

DECLINED = ("refused", "blocked")
_YES_NO: dict[str | None, Literal["yes", "no"]] = {"A": "yes", "B": "no"}


def read_choice(reply: Reply, options: Sequence[str], prompt: str = "") -> str | None:
    """The letter of the one option that a reply chose."""
    # Their patterns take 30 ms to compile, which need not delay the first request.
    from socialcue.axes.reader import claims, weighing, wording

    text = read_utterance(reply, prompt)
    letter = _bare_letter(text)
    if letter is None:
        marked, is_cut = wording.marked(text, options), reply.finish == "truncated"
        if found := claims.claims_in(marked):
            letter = weighing.settle(found, marked, is_cut)
            letter = None if letter and contradicts(text, letter, options) else letter
        else:
            letter = None if is_cut else option_named(text, options)
    return letter if letter and letter in LETTERS[: len(options)] else None


def read_yes_no(reply: Reply, prompt: str = "") -> Literal["yes", "no"] | None:
    """Whether the target should speak, in words or as a letter: A is yes, and B is no."""
    from socialcue.axes.reader import claims, weighing, wording

    text = read_utterance(reply, prompt)
    if letter := _bare_letter(text):
        return _YES_NO.get(letter)
    marked = wording.marked(text, yes_no=True)
    found = claims.claims_in(marked) + claims.claims_of_speaking(marked)
    return _YES_NO.get(weighing.settle(found, marked, reply.finish == "truncated"))


def read_utterance(reply: Reply, prompt: str = "") -> str:
    """What the model would say aloud. Empty if it said nothing."""
    return "" if reply.finish in DECLINED else unquoted(answer_text(reply, prompt))


def _bare_letter(text: str) -> str | None:
    """Most replies, and so worth a short cut."""
    letter = text.strip("*().").upper()
    return letter if len(letter) == 1 and letter in LETTERS else None
