"""The who axis's metrics."""

from socialcue.axes.choices import UNREAD, macro_f1, on_strict_choices, over_classes, unread
from socialcue.core.items import LETTERS
from socialcue.core.outcomes import Outcome
from socialcue.stats.metric import Metric, Tally, percent, rate


def _correct(outcome: Outcome) -> bool | None:
    return outcome.choice == outcome.gold if "who" in outcome.parts else None


def _accuracy_where(consistency: str, label: str) -> Metric:
    def correct(outcome: Outcome) -> bool | None:
        return _correct(outcome) if outcome.tags.get("consistency") == consistency else None

    return rate(f"who.accuracy_{consistency}", label, correct, unknown=_UNTAGGED)


def _by_consistency(outcome: Outcome) -> tuple[float, ...] | None:
    correct, consistency = _correct(outcome), outcome.tags.get("consistency")
    if correct is None or consistency not in ("consistent", "inconsistent"):
        return None
    return (correct, 1, 0, 0) if consistency == "consistent" else (0, 0, correct, 1)


def _gap_extremes(outcome: Outcome) -> tuple[Tally, Tally]:
    if outcome.tags["consistency"] == "consistent":
        return (0, 1, 0, 0), (1, 1, 0, 0)
    return (0, 0, 1, 1), (0, 0, 0, 1)


_UNTAGGED = "it needs items with the tag consistency, both consistent and inconsistent"
_UNSPLIT = "no item's options split into a speaker and an utterance"

_ACCURACY = rate(
    "who.accuracy",
    "right speaker and words",
    _correct,
    in_profile=True,
    sentence="Knows who said what on {} of questions",
)

METRICS = (
    _ACCURACY,
    on_strict_choices(_ACCURACY, in_profile=True),
    over_classes("who.macro_f1", "mean F1 over the letters", macro_f1, "who", LETTERS),
    _accuracy_where("consistent", "right, speaker on screen"),
    _accuracy_where("inconsistent", "right, speaker off screen"),
    Metric(
        "who.consistency_gap",
        "on screen minus off screen",
        _by_consistency,
        lambda totals: percent(totals[..., :2]) - percent(totals[..., 2:]),
        extremes=_gap_extremes,
        kind="mean",
        bounds=(-100, 100),
        better=None,
        unknown=_UNTAGGED,
        in_profile=True,
        sentence="Loses {} points when the speaker is off screen",
    ),
    rate(
        "who.follows_camera",
        "named the listener on screen",
        lambda outcome: outcome.choice in outcome.listener_shown if outcome.listener_shown else None,
        better="lower",
        escapes={UNREAD: lambda outcome: bool(outcome.listener_shown) and outcome.choice is None},
        unknown="it needs camera twins, which build makes of a video",
        meaning="How often it credits a silent listener in close-up. A guess between the two gives 50.",
        in_profile=True,
        sentence="Credits the silent face on screen in {} of the shots of a listener",
    ),
    rate(
        "who.speaker_accuracy",
        "right speaker",
        lambda outcome: outcome.choice in outcome.right_speaker if outcome.right_speaker else None,
        unknown=_UNSPLIT,
        in_profile=True,
    ),
    rate(
        "who.content_accuracy",
        "right words",
        lambda outcome: outcome.choice in outcome.right_words if outcome.right_words else None,
        unknown=_UNSPLIT,
        in_profile=True,
    ),
    unread("who"),
)
