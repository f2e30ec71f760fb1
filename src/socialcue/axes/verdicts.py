"""Ask a judge for its verdict, and once more if its reply cannot be read."""

import json
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from socialcue.axes.parts import ItemContext
from socialcue.core.outcomes import Outcome, Status, status_of
from socialcue.core.questions import Reply

Value = TypeVar("Value")

_ASKED_TWICE = "Asked twice, it"


async def ask_judge(
    judge: str,
    prompts: Iterable[str],
    read: Callable[[Reply, str], tuple[Value | None, str]],
    complaint: str,
    context: ItemContext,
) -> tuple[Status, Value | None, str]:
    """Return how the request ended, what `read` found in the reply to a prompt, and the reason.

    There are two prompts, since at temperature 0 the same one would only earn the same reply.
    """
    for prompt in prompts:
        reply = await context.consult(judge, prompt)
        if not reply.arrived:
            return status_of(reply), None, reply.error or "Not asked yet."
        value, reason = read(reply, prompt)
        if value is not None:
            return "answered", value, reason
    said = json.dumps(reply.text[:200], ensure_ascii=False)
    return "failed", None, f"{_ASKED_TWICE} {complaint} ({reply.finish}): {said}"


def on_unread_verdicts(outcome: Outcome) -> Iterator[str]:
    """Give the note that explains why resuming a run does not fill in a verdict."""
    if any(verdict.reason.startswith(_ASKED_TWICE) for verdict in outcome.verdicts):
        yield (
            "A verdict that twice could not be read is not asked for again until the judge or a "
            "--judge-param changes. To drop a judge, score with --judge none, then add the others back."
        )
