"""Read a model's reply, or find that it chose nothing. A reply is never guessed at.

This module finds the text of the answer. `wording` marks the options that the text mentions, and `claims`
weighs what is said of them, which it recognises by the patterns in `phrases`.
"""

import json
import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from socialcue.core.items import LETTERS
from socialcue.core.questions import Reply
from socialcue.core.thinking import MARK, is_just_an_answer, split_thinking

DECLINED = ("refused", "blocked")
_YES_NO: dict[str | None, Literal["yes", "no"]] = {"A": "yes", "B": "no"}


def read_choice(reply: Reply, options: Sequence[str], prompt: str = "") -> str | None:
    """Return the letter of the one option that a reply chose, or None."""
    # These modules' patterns take 30 ms to compile, which need not delay the first request.
    from socialcue.axes.reader import claims, wording

    text = read_utterance(reply, prompt)
    letter = _bare_letter(text)
    if letter is None:
        marked, is_cut = wording.marked(text, options), reply.finish == "truncated"
        if found := claims.claims_in(marked):
            letter = claims.settle(found, marked, is_cut)
            letter = None if letter and _has_another_options_words(text, letter, options) else letter
        else:
            letter = None if is_cut else _option_in_words(text, options)
    return letter if letter and letter in LETTERS[: len(options)] else None


def read_yes_no(reply: Reply, prompt: str = "") -> Literal["yes", "no"] | None:
    """Read whether a reply says that the target should speak, in words or as a letter: A is yes, B is no."""
    from socialcue.axes.reader import claims, wording

    text = read_utterance(reply, prompt)
    if letter := _bare_letter(text):
        return _YES_NO.get(letter)
    marked = wording.marked(text, yes_no=True)
    found = claims.claims_in(marked) + claims.claims_of_speaking(marked)
    return _YES_NO.get(claims.settle(found, marked, reply.finish == "truncated"))


def read_strictly(reply: Reply, labels: Mapping[str, str]) -> str | None:
    """Read a reply as SocialOmni's authors do: all of it, trimmed and in capitals, must be a label."""
    return labels.get(reply.text.strip().upper())


def read_utterance(reply: Reply, prompt: str = "") -> str:
    """Return what the model would say aloud, which is empty if it said nothing."""
    return "" if reply.finish in DECLINED else _unquoted(answer_text(reply, prompt))


def _bare_letter(text: str) -> str | None:
    """Return the letter that is the whole reply, if one is. Most replies are, so the short cut pays."""
    letter = text.strip("*().").upper()
    return letter if len(letter) == 1 and letter in LETTERS else None


_SAME_WORD = {"said": "says", "asked": "asks", "mentioned": "mentions", "a": "", "an": "", "the": ""}
_LABEL = re.compile(r"^\W{0,4}[A-H][.):]\s?")
_LEAD_IN = re.compile(
    r"\b(?:answer|option|choice)(?: is|\W?:)|^(?:based on|according to|in|from|between|at) [^,\n]{1,60},",
    re.I,
)
_DOUBT = re.compile(
    r"\b(?:not|no|never|none|neither|cannot|unable|incorrect|wrong|false|or|if|whether|but|however|options)\b|n['’]t"
)


def _option_in_words(text: str, options: Sequence[str]) -> str | None:
    """Find the option whose words are the whole reply, or a sentence of one that casts no doubt on it."""
    if whole := _options_equal_to(text, options):
        return whole[0] if len(whole) == 1 else None
    named, others = set(), []
    for line in _LEAD_IN.sub("\n", text).splitlines():
        pieces = [line] if _options_equal_to(line, options) else re.split(r"[.!?][\"”*]{0,3}\s", line)
        for piece in pieces:
            letters = _options_equal_to(piece, options)
            named.update(letters)
            others += [] if letters else [piece.lower()]
    return named.pop() if len(named) == 1 and not _DOUBT.search(" ".join(others)) else None


def _has_another_options_words(text: str, letter: str, options: Sequence[str]) -> bool:
    letters = _options_equal_to(_LABEL.sub("", text), options) if _LABEL.match(text) else []
    return bool(letters) and letter not in letters


def _options_equal_to(text: str, options: Sequence[str]) -> list[str]:
    words = _comparable(text)
    return [
        letter
        for letter, option in zip(LETTERS, options, strict=False)
        if words and words == _comparable(option)
    ]


def _comparable(text: str) -> str:
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", text).casefold())
    return "".join(_SAME_WORD.get(word, word) for word in words)


_DELIBERATION = re.compile(
    r"\W{0,4}(?:thought\n|(?:here's a )?thinking process\b"
    r"|[^.\n]{0,60}\bthe user (?:is|wants|asks|has|needs)\b)",
    re.IGNORECASE,
)
"""The openings that show a reply to be thinking, since no model would say them to anyone."""
_TURN_TOKEN = r"(?:<\|im_start\|>|<start_of_turn>|<\|start_header_id\|>)"
_USER_TURN = re.compile(
    rf"^(?:system|user|human)(?::|$)|{_TURN_TOKEN}(?:system|user)|<\|(?:system|user)\|>|\[INST\]",
    re.IGNORECASE | re.MULTILINE,
)
_OWN_TURN = re.compile(
    rf"^(?i:assistant)(?::|$)|\bASSISTANT:|{_TURN_TOKEN}(?:assistant|model)|<\|assistant\|>|\[/INST\]",
    re.MULTILINE,
)
_END_TOKEN = re.compile(
    r"<[|｜](?:endoftext|im_end|eot_id|end|return|end.of.(?:text|sentence))[|｜]>|</s>|<eos>|<end_of_turn>"
    r"|<turn\|>"
)
_OTHER_TOKEN = re.compile(r"<[|｜][\w▁]{1,40}[|｜]>|<(?:s|bos|pad)>|[\u200b\ufeff]")
_STATE_SYMBOL = re.compile(r"\A(?:[☜☞☟]|<[123]>)+")
_QUOTES = {'"': '"', "'": "'", "“": "”", "‘": "’", "«": "»", "„": "“", "「": "」", "『": "』"}
_OBJECT_START = re.compile(r'\{\s*"')
_MOST_BROKEN_OBJECTS = 50
"""The search for JSON stops after so many broken objects, since each costs a pass over the text."""


def answer_text(reply: Reply, prompt: str = "") -> str:
    """Return a reply's text without its thinking, an echo of the prompt, or a server's tokens."""
    text = reply.text.strip()
    if text.isalnum():
        return text
    text, thinking = split_thinking(_after_echo(text.replace("\r\n", "\n"), prompt.strip()))
    if reply.finish == "truncated" and _DELIBERATION.match(text):
        return ""
    # A server's reasoning parser files the whole reply as thinking when the model closes no block.
    if (
        not text
        and reply.finish == "stop"
        and is_just_an_answer(thinking := thinking or reply.thinking or "")
    ):
        text = thinking
    text = _own_turn(text.removeprefix("<s>").removeprefix("<bos>").lstrip())
    return _STATE_SYMBOL.sub("", _OTHER_TOKEN.sub("", text).strip()).strip()


def _unquoted(text: str) -> str:
    """Remove the quotation marks that wrap a text. Two quotations, one at each end, keep theirs."""
    if len(text) < 2 or _QUOTES.get(text[0]) != text[-1]:
        return text
    inner = text[1:-1]
    without_apostrophes = re.sub(r"(?<=\w)['’](?=\w)", "", inner)
    return text if text[-1] in without_apostrophes else inner.strip()


def json_objects(text: str) -> list[dict[str, Any]]:
    """Return the outermost JSON objects in a text, whatever prose or code fences stand around them."""
    decoder, found, position, broken = json.JSONDecoder(strict=False), [], 0, 0
    while broken < _MOST_BROKEN_OBJECTS and (opening := _OBJECT_START.search(text, position)):
        try:
            value, position = decoder.raw_decode(text, opening.start())
            found.append(value)
        except (ValueError, RecursionError):
            position, broken = opening.end(), broken + 1
    return found


def _after_echo(text: str, prompt: str) -> str:
    """Drop an echo of the prompt. Its first and last lines identify it, since servers change the spacing."""
    first, last = prompt.partition("\n")[0].strip(), prompt.rpartition("\n")[2].strip()
    start = text.find(first) if prompt else -1
    if start < 0 or MARK.search(text, 0, start):
        return text
    end = text.find(last, start + max(0, int(0.8 * len(prompt)) - len(last)))
    return text if end < 0 else text[end + len(last) :]


def _own_turn(text: str) -> str:
    """Keep only the model's own turn. Some servers return the whole chat, and some models write on."""
    user, own = _USER_TURN.search(text), _OWN_TURN.search(text)
    if own and (not user or user.start() == 0 or user.start() > own.start()):
        text = text[own.end() :]
    elif user and user.start() == 0 and not user[0].endswith(":"):
        return ""
    ends = (found.start() for found in (_END_TOKEN.search(text), _USER_TURN.search(text, 1)) if found)
    return text[: min(ends, default=len(text))]
