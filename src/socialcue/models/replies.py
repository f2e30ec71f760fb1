"""Make a reply from a model's raw text, with its thinking kept apart."""

import re

from socialcue.core.calls import Finish, Reply, Usage

_BLOCK = re.compile(r"<(think|thinking|thought)>(.*?)(?:</\1>|\Z)", re.DOTALL)


def reply_of(text: str, finish: Finish, usage: Usage, thinking: str = "", reason: str | None = None) -> Reply:
    if "</think>" in text.partition("<think>")[0]:
        # Some chat templates put the opening tag into the prompt.
        text = f"<think>{text}"
    thoughts = [thinking, *(block[2] for block in _BLOCK.finditer(text))]
    if finish == "truncated":
        reason = "The reply reached its token limit. Raise it with --param max_tokens=N."
    return Reply(
        text=_BLOCK.sub("", text).strip(),
        finish=finish,
        thinking="\n".join(thoughts).strip() or None,
        error=reason,
        usage=usage,
    )
