"""Tell a model's thinking from its answer, in the marks of each family of models."""

import re

_TAG = r"(?:\w{1,12}[:_])?(?:think|thinking|thought)"
_CHANNEL = r"(?:<\|end\|>)?(?:<\|start\|>assistant)?<\|channel\|>(?:{})(?:<\|message\|>)?"
# The last pair is the harmony format from a server that drops special tokens.
_PAIRS = (
    (f"<{_TAG}>", f"</{_TAG}>"),
    (r"<\|channel>(?:thought)?", r"<channel\|>"),
    ("◁think▷", "◁/think▷"),
    (r"\[THINK\]", r"\[/THINK\]"),
    (r"<\|begin_of_thought\|>", r"<\|end_of_thought\|>"),
    (r"<\|START_THINKING\|>", r"<\|END_THINKING\|>"),
    (r"<\|inner_prefix\|>", r"<\|inner_suffix\|>"),
    (_CHANNEL.format("analysis|commentary"), _CHANNEL.format("final")),
    (r"(?-i:\Aanalysis(?=[A-Z]))", "assistantfinal"),
)
MARK = re.compile(
    f"(?P<opens>{'|'.join(pair[0] for pair in _PAIRS)})|{'|'.join(pair[1] for pair in _PAIRS)}", re.IGNORECASE
)
_JUST_AN_ANSWER = re.compile(
    r"\W{0,4}(?i:(?:the )?(?:final |correct )?(?:answer|option|score)(?: is)?\W{1,6})?"
    r"(?:(?i:[A-H]|yes|no|\d{1,3})[^\w?]{0,4}|[A-H][.)] [^.?\n]{1,200}[^\w?]{0,3})"
    r'|(?:```\w*\s*)?\{(?=.*"(?:answer|choice|score|relevance|tags)"\s*:).*\}\s*(?:```)?',
    re.DOTALL,
)


def split_thinking(text: str) -> tuple[str, str]:
    """Split a reply into its answer and its thinking.

    A block that never closes was cut off. One that never opens was opened by the chat template.
    """
    said: list[str] = []
    thoughts: list[str] = []
    position, is_thinking = 0, False
    for mark in MARK.finditer(text):
        (thoughts if is_thinking else said).append(text[position : mark.start()])
        if not is_thinking and not mark["opens"]:
            thoughts.append("".join(said))
            said.clear()
        position, is_thinking = mark.end(), bool(mark["opens"])
    (thoughts if is_thinking else said).append(text[position:])
    return "".join(said).strip(), "\n".join(thoughts).strip()


def is_just_an_answer(text: str) -> bool:
    """Return whether a text is a bare answer, and so can stand for a missing reply with no guessing."""
    return bool(_JUST_AN_ANSWER.fullmatch(text.strip()))
