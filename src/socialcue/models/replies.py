"""Make a reply from what a service sent, with its thinking kept apart."""

from socialcue.core.questions import Reply
from socialcue.core.responses import Finish, Usage
from socialcue.core.thinking import is_just_an_answer, split_thinking

_ONLY_THINKING = (
    "The whole reply came as thinking. Check that the server's reasoning parser suits the model, "
    "or turn thinking off."
)


def reply_of(
    text: str,
    finish: Finish,
    usage: Usage,
    thinking: str = "",
    reason: str | None = None,
    tool_arguments: str = "",
) -> Reply:
    text, marked = split_thinking(text)
    thinking = f"{thinking}\n{marked}".strip()
    if not text and is_just_an_answer(tool_arguments):
        text = tool_arguments
    if finish == "truncated":
        reason = "The reply reached its token limit. Raise it with --param max_tokens=N."
    elif finish == "stop" and not text:
        if tool_arguments:
            reason = f"The model called a tool in place of replying: {tool_arguments:.200}"
        elif thinking and not is_just_an_answer(thinking):
            reason = _ONLY_THINKING
    return Reply(text=text, finish=finish, thinking=thinking or None, error=reason, usage=usage)
