"""What the multiple-choice axes share: how options are shown, and how classes are scored."""

from collections.abc import Callable, Sequence
from typing import Any

from socialcue.core.items import LETTERS
from socialcue.core.outcomes import Outcome, Part
from socialcue.stats.metric import Metric, Numbers, divide, rate


def lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))


def always(choice: str) -> Callable[[Outcome], Outcome]:
    return lambda outcome: outcome.replace(choice=choice)


def unread(part: Part, **details: Any) -> Metric:
    def holds(outcome: Outcome) -> bool | None:
        return outcome.parts[part] == "unread" if part in outcome.parts else None

    return rate(f"{part}.unread", "replies that chose nothing", holds, better="lower", **details)


def class_tally(outcome: Outcome, classes: Sequence[str], offered: int) -> list[float]:
    """For each class: twice the hit, the times it was gold or chosen, and whether it was on offer.

    An unread reply is so a miss for its gold class, and a false alarm for none.
    """
    tally = [0.0] * (3 * len(classes))
    tally[2 : 3 * offered : 3] = [1.0] * offered
    for named in (outcome.gold, outcome.choice):
        if named is not None:
            tally[3 * classes.index(named)] += outcome.gold == outcome.choice
            tally[3 * classes.index(named) + 1] += 1
    return tally


def macro_f1(totals: Numbers) -> Numbers:
    f1 = divide(totals[..., 0::3], totals[..., 1::3], empty=0)
    return 100 * divide(f1.sum(axis=-1), (totals[..., 2::3] > 0).sum(axis=-1))
