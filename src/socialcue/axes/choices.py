"""What the multiple-choice axes share: how options are shown, and how classes are scored."""

from collections.abc import Callable, Container, Sequence
from typing import Any

from socialcue.core.items import LETTERS
from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, Numbers, Tally, divide, rate

UNREAD = "unread replies"


def lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))


def always(choice: str) -> Callable[[Any], Any]:
    return lambda outcome: outcome.replace(choice=choice)


def unread(part: str, **details: Any) -> Metric:
    def holds(outcome: Outcome) -> bool | None:
        return outcome.parts[part] == "unread" if part in outcome.parts else None

    return rate(
        f"{part}.unread", "replies that chose nothing", holds, better="lower", rests_on=(part,), **details
    )


def over_classes(
    name: str,
    label: str,
    combine: Callable[[Numbers], Numbers],
    part: str,
    classes: Sequence[str],
    **details: Any,
) -> Metric:
    """Make an F1 metric, in which an unread reply is a miss for its gold class and no false alarm.

    A missing reply is a false alarm for every other class on offer, since any of them might be the worst.
    """

    def counts(outcome: Outcome, chosen: Container[str | None]) -> Tally:
        """Count for each class: twice the hit, the times it was gold or chosen, and its being on offer."""
        tally = [0.0] * (3 * len(classes))
        for place, each in enumerate(classes[: outcome.option_count]):
            is_gold, is_chosen = each == outcome.gold, each in chosen
            tally[3 * place : 3 * place + 3] = 2 * (is_gold and is_chosen), is_gold + is_chosen, 1
        return tally

    def tally(outcome: Outcome) -> Tally | None:
        return counts(outcome, [outcome.choice]) if part in outcome.parts else None

    def extremes(outcome: Outcome) -> tuple[Tally, Tally]:
        return counts(outcome, set(classes) - {outcome.gold}), counts(outcome, [outcome.gold])

    escapes = {UNREAD: lambda outcome: outcome.parts.get(part) == "unread"}
    return Metric(
        name, label, tally, combine, extremes=extremes, rests_on=(part,), escapes=escapes, **details
    )


def macro_f1(totals: Numbers) -> Numbers:
    f1 = divide(totals[..., 0::3], totals[..., 1::3], empty=0)
    return 100 * divide(f1.sum(axis=-1), (totals[..., 2::3] > 0).sum(axis=-1))
