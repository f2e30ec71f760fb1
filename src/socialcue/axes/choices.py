"""What the multiple-choice axes share: how options are shown, and how classes are scored."""

from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import replace
from typing import Any

from socialcue.core.items import LETTERS
from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, Numbers, Tally, divide, rate

UNREAD = "unread replies"


def lettered(options: Sequence[str]) -> str:
    return "\n".join(f"{letter}. {option}" for letter, option in zip(LETTERS, options, strict=False))


def always(choice: str) -> Callable[[Any], Any]:
    return lambda outcome: outcome.replace(choice=choice, strict_choice=choice)


def on_strict_choices(metric: Metric, **details: Any) -> Metric:
    """Make a metric's twin, named with `_strict`, for which a reply that is no bare label chose nothing."""

    def reread(read: Callable[[Any], Any]) -> Callable[[Outcome], Any]:
        return lambda outcome: read(_as_read_strictly(outcome))

    return replace(
        metric,
        name=f"{metric.name}_strict",
        label=f"{metric.label}, by a bare label",
        tally=reread(metric.tally),
        in_doubt=metric.in_doubt and reread(metric.in_doubt),
        escapes={name: reread(holds) for name, holds in metric.escapes.items()},
        **{"in_profile": False, "in_overview": False, "is_watched": False, "sentence": None, **details},
    )


def _as_read_strictly(outcome: Outcome) -> Outcome:
    choice = outcome.strict_choice
    return outcome if choice == outcome.choice else outcome.replace(choice=choice)


def on_wordy_choices(outcome: Outcome) -> Iterator[str]:
    """Give the note that explains a gap between `accuracy` and `accuracy_strict`."""
    if outcome.choice != outcome.strict_choice:
        yield (
            "Replies that chose in more than a bare label: {count}. accuracy reads them, and accuracy_strict "
            "counts them as wrong, as SocialOmni's leaderboard does."
        )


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
