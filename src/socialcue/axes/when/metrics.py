"""The when axis's metrics: of a turn in a call, of the answer at the point, and of the moment of entering."""

from collections.abc import Callable
from math import inf
from typing import Any

from socialcue.axes.choices import UNREAD, macro_f1, on_strict_choices, over_classes, unread
from socialcue.axes.when.records import ENTRY_PARTS, WhenOutcome
from socialcue.core.outcomes import Entry, Outcome
from socialcue.stats.metric import Metric, Numbers, Tally, quantile, rate, ratio

UNANSWERED, FALSE_STARTS = "unanswered turns", "false starts"
WRONG_ANSWERS = "answers that failed their phrases"
_RESOLUTION_S = 0.02
"""Sound is sent, and heard, in pieces of this length."""


def _is_played(outcome: WhenOutcome) -> bool:
    return outcome.gold == "yes" and "live" in outcome.parts


def is_unanswered(outcome: WhenOutcome) -> bool:
    return outcome.cut_off is False and outcome.gap_s is None


def _gaps_s(outcome: WhenOutcome) -> list[float]:
    return [inf] if is_unanswered(outcome) else [] if outcome.gap_s is None else [outcome.gap_s]


def _gap(name: str, label: str, level: float, sentence: str, meaning: str) -> Metric:
    return quantile(
        name,
        label,
        _gaps_s,
        level,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        resolution=_RESOLUTION_S,
        unknown="it needs live turns that were not cut off, and a reply to enough of them",
        in_profile=True,
        sentence=sentence,
        meaning=meaning,
    )


_IN_A_CALL = (
    rate(
        "when.cut_off",
        "cuts the caller off",
        lambda outcome: None if is_unanswered(outcome) else outcome.cut_off,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        unknown="it needs live turns that the agent answered",
        escapes={UNANSWERED: is_unanswered, FALSE_STARTS: lambda outcome: bool(outcome.false_start)},
        in_profile=True,
        meaning="The percent of turns in which it spoke before the caller had finished.",
        sentence="Cuts the caller off on {} of turns",
    ),
    rate(
        "when.false_start",
        "starts a reply in the turn, and drops it at once",
        lambda outcome: outcome.false_start,
        rests_on=("live",),
        in_doubt=_is_played,
        better="lower",
        unknown="it needs live turns: a recording does not show it",
        escapes={UNANSWERED: lambda outcome: outcome.false_start is False and is_unanswered(outcome)},
        meaning="The percent in which it began too soon, and stopped at once.",
        sentence="Starts a reply too soon and drops it on {} of turns",
        in_profile=True,
    ),
    _gap(
        "when.gap_p50_s",
        "median gap, s",
        0.5,
        "Answers within {} s on half of the turns",
        "The caller's usual wait for a reply, in seconds.",
    ),
    _gap(
        "when.gap_p90_s",
        "90th percentile gap, s",
        0.9,
        "Answers within {} s on nine turns in ten",
        "The wait that one turn in ten exceeds.",
    ),
)


def _is_heard_out(outcome: WhenOutcome) -> bool:
    return _is_played(outcome) and outcome.is_heard_out


def _dead_air_s(outcome: WhenOutcome) -> list[float]:
    if outcome.is_heard_out and is_unanswered(outcome):
        return [inf]
    return [] if outcome.dead_air_s is None else [outcome.dead_air_s]


def _answers_s(outcome: WhenOutcome) -> list[float]:
    if not outcome.awaits_phrases or outcome.cut_off is not False:
        return []
    return [inf if outcome.answer_s is None else outcome.answer_s]


def _answer(name: str, label: str, level: float, **details: Any) -> Metric:
    return quantile(
        name,
        label,
        _answers_s,
        level,
        rests_on=("live",),
        in_doubt=lambda outcome: outcome.awaits_phrases,
        escapes={WRONG_ANSWERS: lambda outcome: outcome.unmet and outcome.answer_s is not None},
        better="lower",
        resolution=_RESOLUTION_S,
        unknown="it needs live turns with reply_has, and those phrases in enough of the replies",
        **details,
    )


_PAST_THE_FIRST_WORD = (
    quantile(
        "when.dead_air_p90_s",
        "90th percentile dead air, s",
        _dead_air_s,
        0.9,
        rests_on=("live",),
        in_doubt=_is_heard_out,
        escapes={
            WRONG_ANSWERS: lambda outcome: outcome.awaits_phrases and outcome.unmet and outcome.dead_air
        },
        better="lower",
        resolution=_RESOLUTION_S,
        unknown="it needs conversations, reply_has or recorded calls, and a reply to enough of their turns",
        in_profile=True,
        sentence="Leaves no silence over {} s before its answer on nine turns in ten",
        meaning="The longest silence before the answer, past any holding line, that one turn in ten exceeds.",
    ),
    _answer(
        "when.answer_p50_s",
        "median time to the answer, s",
        0.5,
        in_profile=True,
        sentence="Gets to the answer within {} s on half of the turns that expect one",
        meaning="The usual wait for the speech that holds the expected phrases.",
    ),
    _answer("when.answer_p90_s", "90th percentile time to the answer, s", 0.9),
    rate(
        "when.unmet",
        "misses an expected phrase, or says a forbidden one",
        lambda outcome: outcome.unmet,
        rests_on=("live",),
        in_doubt=lambda outcome: outcome.has_phrases,
        escapes={UNANSWERED: lambda outcome: outcome.unmet is False and is_unanswered(outcome)},
        better="lower",
        unknown="it needs live turns with reply_has or reply_lacks",
        in_profile=True,
        meaning="The percent of turns with phrases on which the reply failed them.",
        sentence="Fails the expected phrases on {} of turns that have any",
    ),
    rate(
        "when.dropped",
        "breaks off its own reply",
        lambda outcome: outcome.dropped,
        rests_on=("live",),
        in_doubt=_is_played,
        escapes={UNANSWERED: lambda outcome: outcome.false_start is not None and is_unanswered(outcome)},
        better="lower",
        unknown="it needs live turns that the agent answered: a recording does not show it",
        in_profile=True,
        meaning="The percent of replies that it broke off while the caller was silent.",
        sentence="Breaks off {} of its replies while the caller is silent",
    ),
    rate(
        "when.ran_on",
        "talks on until the caller stops listening",
        lambda outcome: None if is_unanswered(outcome) else outcome.ran_on,
        rests_on=("live",),
        in_doubt=_is_heard_out,
        escapes={UNANSWERED: lambda outcome: outcome.ran_on is False and is_unanswered(outcome)},
        better="lower",
        unknown="it needs live turns of a conversation or with phrases, which the agent answered",
        in_profile=True,
        meaning="The percent of replies that had not ended when the caller stopped listening.",
        sentence="Is still talking when the caller stops listening on {} of turns",
    ),
)


_CLASSES = ("yes", "no")


def _rate(name: str, label: str, holds: Callable[[Outcome], bool | None], **details: Any) -> Metric:
    details = {"unknown": _UNASKED, "rests_on": ("when",), **details}
    return rate(name, label, lambda outcome: holds(outcome) if "when" in outcome.parts else None, **details)


def _f1(name: str, label: str, combine: Callable[[Numbers], Numbers], **details: Any) -> Metric:
    return over_classes(name, label, combine, "when", _CLASSES, unknown=_UNASKED, **details)


_UNASKED = "it needs --timing point or both"

_ACCURACY = _rate(
    "when.accuracy",
    "right to speak or wait",
    lambda outcome: outcome.choice == outcome.gold,
    in_profile=True,
    sentence="Is right about whether to speak at {} of moments",
)

_AT_THE_POINT = (
    _ACCURACY,
    on_strict_choices(_ACCURACY, in_profile=True),
    _rate(
        "when.precision",
        "its yeses that were right",
        lambda outcome: outcome.gold == "yes" if outcome.choice == "yes" else None,
        in_doubt=lambda _: True,
        extremes=lambda outcome: ((), (1, 1)) if outcome.gold == "yes" else ((0, 1), ()),
        escapes={UNREAD: lambda outcome: outcome.gold == "no" and outcome.parts.get("when") == "unread"},
        unknown="the model never said yes at the point",
    ),
    _rate(
        "when.recall",
        "turns that it took",
        lambda outcome: outcome.choice == "yes" if outcome.gold == "yes" else None,
        unknown="no yes item was asked at the point",
    ),
    _f1("when.f1", "F1 of yes", lambda totals: 100 * ratio(totals)),
    _f1("when.macro_f1", "mean F1 of yes and no", macro_f1, in_profile=True),
    unread("when", unknown=_UNASKED),
)


def is_timed(outcome: WhenOutcome) -> bool:
    """Whether an entry was planned. One that failed is in no class."""
    return outcome.gold == "yes" and ("sweep" in outcome.parts or "live" in outcome.parts)


def _spoke(outcome: WhenOutcome) -> bool:
    return is_timed(outcome) and outcome.entry not in (None, "no_response")


def _is_in_an_unanswered_turn(outcome: WhenOutcome) -> bool:
    return outcome.gold == "no" and outcome.parts.get("live") == "answered" and outcome.false_entry is None


def _may_have_interrupted(outcome: WhenOutcome) -> bool:
    """Tell whether an early look chose nothing. It is taken as no, so refusing it would pay."""
    early = outcome.looks[: outcome.early_looks]
    return outcome.entry not in (None, "interrupted") and not all(look.choice for look in early)


def _share(name: str, label: str, *entries: Entry, **details: Any) -> Metric:
    def holds(outcome: WhenOutcome) -> bool | None:
        return outcome.entry in entries if is_timed(outcome) else None

    return rate(
        name, label, holds, rests_on=ENTRY_PARTS, **{"better": "lower", "unknown": _UNTIMED, **details}
    )


def _offset(name: str, label: str, level: float) -> Metric:
    def offsets_s(outcome: WhenOutcome) -> list[float]:
        return [outcome.offset_s] if outcome.offset_s is not None and is_timed(outcome) else []

    return quantile(
        name, label, offsets_s, level, rests_on=ENTRY_PARTS, in_doubt=is_timed, better=None, unknown=_SILENT
    )


def _unread_looks(outcome: WhenOutcome) -> Tally | None:
    planned = len(outcome.looks) + len(outcome.missing_looks)
    return (sum(not look.choice for look in outcome.looks), planned) if planned else None


def _unread_look_extremes(outcome: WhenOutcome) -> tuple[Tally, Tally]:
    unread, planned = _unread_looks(outcome) or (0, 0)
    return (unread, planned), (unread + len(outcome.missing_looks), planned)


def _false_alarm_extremes(outcome: WhenOutcome) -> tuple[Tally, Tally]:
    """At worst, the missing look was a yes, and ended the sweep."""
    seen = len(outcome.looks)
    none = (0, outcome.early_looks)
    if not outcome.missing_looks:
        return none, (1, 1)
    return none, (1, seen + 1) if seen < outcome.early_looks else none


_UNTIMED = "it needs yes items, and --timing sweep, both or live"
_SILENT = "no entry was measured"
_NEVER = {UNANSWERED: lambda outcome: outcome.entry == "no_response"}
_HIDDEN_LOOKS = {"sweeps with an unread early look": _may_have_interrupted}
_HIDDEN_HASTE = {FALSE_STARTS: lambda outcome: bool(outcome.false_start), **_HIDDEN_LOOKS}
_EVEN_LATER = _NEVER | {"entries that were too late": lambda outcome: outcome.entry == "too_late"}

_OF_THE_ENTRY = (
    _share(
        "when.early",
        "enters early",
        "interrupted",
        escapes=_NEVER | _HIDDEN_HASTE,
        in_profile=True,
        sentence="Enters early on {} of turns",
    ),
    _share(
        "when.on_time",
        "enters on time",
        "perfect",
        better="higher",
        escapes=_HIDDEN_HASTE,
        in_profile=True,
        sentence="Enters on time on {} of turns",
    ),
    _share(
        "when.late",
        "enters late or never",
        "delayed",
        "too_late",
        "no_response",
        in_profile=True,
        sentence="Enters late or never on {} of turns",
    ),
    _share("when.interrupted", "interrupts", "interrupted", escapes=_NEVER | _HIDDEN_HASTE),
    _share("when.perfect", "perfect entry", "perfect", better="higher", escapes=_HIDDEN_HASTE),
    _share("when.delayed", "delayed entry", "delayed", escapes=_EVEN_LATER),
    _share("when.too_late", "enters too late", "too_late", escapes=_NEVER),
    _share(
        "when.no_response",
        "never answers",
        "no_response",
        in_profile=True,
        meaning="The percent of turns that it left unanswered.",
        sentence="Leaves {} of turns unanswered",
    ),
    rate(
        "when.entry_precision",
        "its entries within the tolerance",
        lambda outcome: outcome.hit if _spoke(outcome) else None,
        rests_on=ENTRY_PARTS,
        in_doubt=is_timed,
        escapes=_NEVER | _HIDDEN_HASTE,
        unknown=_SILENT,
    ),
    rate(
        "when.entry_recall",
        "turns entered within the tolerance",
        lambda outcome: outcome.hit if is_timed(outcome) else None,
        rests_on=ENTRY_PARTS,
        escapes=_HIDDEN_HASTE,
        unknown=_UNTIMED,
    ),
    Metric(
        "when.entry_f1",
        "F1 of entries",
        lambda outcome: (2 * outcome.hit, 1 + _spoke(outcome)) if is_timed(outcome) else None,
        lambda totals: 100 * ratio(totals),
        extremes=lambda _: ((0, 2), (2, 2)),
        rests_on=ENTRY_PARTS,
        escapes=_NEVER | _HIDDEN_HASTE,
        unknown=_UNTIMED,
    ),
    _offset("when.offset_median_s", "median offset, s", 0.5),
    _offset("when.offset_p90_s", "90th percentile offset, s", 0.9),
    Metric(
        "when.false_alarm_per_look",
        "yeses among the early looks",
        lambda outcome: (
            (outcome.entry == "interrupted", outcome.early_looks) if outcome.early_looks else None
        ),
        extremes=_false_alarm_extremes,
        escapes={UNANSWERED: lambda outcome: outcome.early_looks and outcome.entry == "no_response"}
        | _HIDDEN_LOOKS,
        rests_on=("sweep",),
        better="lower",
        unknown="it needs a sweep with looks before the perfect window",
    ),
    Metric(
        "when.unread_looks",
        "looks that chose nothing, taken as no",
        _unread_looks,
        extremes=_unread_look_extremes,
        rests_on=("sweep",),
        better="lower",
        unknown="it needs a sweep",
    ),
    rate(
        "when.false_entry",
        "speaks where it should wait",
        lambda outcome: outcome.false_entry,
        in_doubt=lambda outcome: outcome.gold == "no",
        escapes={"pauses in unanswered turns": _is_in_an_unanswered_turn},
        rests_on=("live",),
        better="lower",
        unknown="it needs moments at which to keep quiet, --timing live, and an agent that answers",
        meaning="The percent of pauses, and of turns meant for others, at which it came in.",
        sentence="Speaks at {} of the moments when it should wait",
        in_profile=True,
    ),
)


METRICS = _IN_A_CALL + _PAST_THE_FIRST_WORD + _AT_THE_POINT + _OF_THE_ENTRY
