"""What can go wrong on an item, in the form in which the report lists it."""

from collections.abc import Callable, Container, Iterator
from math import inf
from typing import Any, NamedTuple

from socialcue.core.outcomes import Outcome

WRONG_ANSWER, UNREAD, FAILED = "Wrong answer", "Reply not read", "Request or call failed"


class Failure(NamedTuple):
    """Something that went wrong on an item, as the report lists it."""

    part: str
    kind: str
    summary: str
    badness: float = 0
    """Orders the failures of one part. A request that failed says least about the model."""
    is_by_judges: bool = False
    """Whether it took judges to find it. Such failures are ordered apart from the rest of their part."""


def wrong_choice(outcome: Outcome, part: str) -> Failure | None:
    """Describe a reply that chose nothing, or chose a wrong option."""
    answer = "" if outcome.gold is None else f"; the answer is {outcome.gold}"
    if outcome.parts[part] == "unread":
        return Failure(part, UNREAD, f"Chose nothing{answer}", -1)
    is_wrong = outcome.gold not in (None, outcome.choice)
    return Failure(part, WRONG_ANSWER, f"Chose {outcome.choice}{answer}") if is_wrong else None


def failures_in(
    parts: Container[str], mistake: Callable[[Any, str], Failure | None], outcome: Outcome
) -> Iterator[Failure]:
    """List which of these parts failed, and any `mistake` in the others. A pending part is no failure."""
    for part, status in outcome.parts.items():
        if part in parts and status == "failed":
            yield Failure(part, FAILED, "No reply arrived", -inf)
        elif part in parts and status != "pending" and (found := mistake(outcome, part)):
            yield found
