"""The why axis's metrics."""

from dataclasses import replace
from math import inf
from typing import Any

from socialcue.axes.choices import unread
from socialcue.axes.why.records import WhyOutcome
from socialcue.axes.why.tagger import TAGS
from socialcue.core.items import StepTag
from socialcue.stats.metric import Metric, mean, rate

_NO_TRACE = "it needs a reference trace, and no answered item has one (Social Genome's are private)"
_NO_TAGS = "it needs a reference trace with tags, and no answered item has one (Social Genome's are private)"
_EASILY_WON = "a stock, padded or very short trace can score well on it"
_NO_REPLY = "no reply has arrived"

_EVIDENCE = {
    "visual": "what is seen",
    "verbal": "what is said",
    "vocal": "how it is said",
    "external": "knowledge from outside the clip",
}
_MEANINGS = {
    "similarity_trace": "Whether its whole trace is on the reference's subject, true or not. 1 is best.",
    "similarity_step": "How close each of its steps is to a reference step, true or not. 1 is best.",
    "similarity_num_steps": "How many distinct steps are close to a reference step, true or not.",
    "contradiction": "Of its steps on the subject of a reference step, the percent that say the opposite.",
    "difference_sequence": "Whether it takes the kinds of evidence in the reference's order. 1 is the same.",
    "emotion": "How many emotions both name, even if one of them denies it.",
    "all_modality_steps": "How many of sight, words and voice both draw on.",
    **{
        f"{kind}_steps": f"How many steps both have about {what}, alike or not."
        for kind, what in _EVIDENCE.items()
    },
    "num_steps": "How many steps longer or shorter it is than the reference. 0 is best.",
    "quote_support": "The percent of its quotations that were really said in the clip.",
}


def _score(name: str, label: str, unknown: str, **details: Any) -> Metric:
    return mean(
        f"why.{name}",
        label,
        lambda outcome: outcome.trace_scores.get(name),
        rests_on=("why", "judges"),
        in_doubt=lambda outcome: name in outcome.missing_scores,
        meaning=_MEANINGS[name],
        unknown=unknown,
        why_unranked=_EASILY_WON,
        **{"bounds": (0, inf), "decimals": 2, **details},
    )


def _steps_given(kind: StepTag | None) -> Metric:
    def count(outcome: WhyOutcome) -> int | None:
        if outcome.steps is None or (kind and not outcome.is_tagged):
            return None
        return sum(kind is None or kind in step.tags for step in outcome.steps)

    name = f"{kind} steps" if kind else "steps"
    return mean(
        f"why.given_{name.replace(' ', '_')}",
        f"{name} that the model gives",
        count,
        rests_on=("why", "judges") if kind else ("why",),
        in_doubt=lambda outcome: "why" in outcome.parts,
        bounds=(0, inf),
        better=None,
        decimals=2,
        meaning=f"How many of its steps are about {_EVIDENCE[kind]}." if kind else "How many steps it gives.",
        unknown=_NO_REPLY,
        in_profile=True,
    )


METRICS = (
    rate(
        "why.accuracy",
        "right inference",
        lambda outcome: outcome.choice == outcome.gold if "why" in outcome.parts and outcome.gold else None,
        rests_on=("why",),
        meaning="The percent of questions on which it chose the right option.",
        unknown="no item that was asked has a label; for Social Genome, give Social-IQ's with --answers",
        in_profile=True,
        sentence="Infers correctly on {} of questions",
    ),
    _score(
        "similarity_trace",
        "cosine to the reference trace",
        _NO_TRACE,
        bounds=(-1, 1),
        in_profile=True,
        in_overview=True,
    ),
    _score("similarity_step", "cosine to the nearest reference step", _NO_TRACE, bounds=(-1, 1)),
    _score("similarity_num_steps", "steps that match a reference step", _NO_TRACE),
    _score(
        "contradiction",
        "steps that contradict the reference",
        "it needs --contradiction, and a step on the subject of a step of the item's reference trace",
        bounds=(0, 100),
        better="lower",
        decimals=1,
        in_profile=True,
        in_overview=True,
    ),
    _score("difference_sequence", "likeness in order of evidence", _NO_TAGS, bounds=(0, 1), in_profile=True),
    _score("emotion", "emotions shared with the reference", _NO_TRACE),
    _score("all_modality_steps", "modalities shared with the reference", _NO_TAGS, bounds=(0, 3)),
    *(_score(f"{kind}_steps", f"{kind} steps shared with the reference", _NO_TAGS) for kind in TAGS),
    _score("num_steps", "gap to the reference's step count", _NO_TRACE, better="lower"),
    _score(
        "quote_support",
        "quotations found in the transcript",
        "it needs a trace that quotes, and the item's transcript or --with-transcript heard",
        bounds=(0, 100),
        decimals=1,
        in_profile=True,
    ),
    replace(unread("why"), meaning="The percent of replies that chose no option."),
    *map(_steps_given, (None, *TAGS)),
)
