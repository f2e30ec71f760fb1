"""What people's runs add: a check on the judges, and on whether the models' failures are hard for anyone."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from statistics import correlation, fmean

from socialcue.axes import AXES
from socialcue.axes.base import Axis
from socialcue.core.outcomes import JudgedReply, Outcome
from socialcue.core.results import Estimate
from socialcue.report import wording
from socialcue.report.runs import NamedRun
from socialcue.runs.raters import is_person, ratings_of, reply_key
from socialcue.stats.metric import mean
from socialcue.stats.tallies import measure

MAJORITY = 0.5
"""Most runs failed an item if a greater share than this did."""
_FEWEST_TO_CORRELATE = 3

RatedReplies = Mapping[str, tuple[Outcome, JudgedReply]]
"""By `reply_key`."""


@dataclass(frozen=True)
class JudgeAgreement:
    """A judge or a panel against people's mean rating. A reply counts once, however many models gave it."""

    judge: str
    pearson: float | None
    spearman: float | None
    mean_absolute_difference: float
    n: int


@dataclass(frozen=True)
class RatedRun:
    run: NamedRun
    people: Estimate
    panel: Estimate | None
    """Over the same replies. None unless all of them were judged."""


@dataclass(frozen=True)
class SharedFailures:
    """Items of one axis, counted by whether most people and most models failed them."""

    axis: str
    both: int
    people_only: int
    models_only: int
    neither: int
    correlation: float | None
    """Pearson's, between the share of people and the share of models that failed each item."""


@dataclass(frozen=True)
class People:
    raters: Sequence[str]
    judges: Sequence[JudgeAgreement]
    rated: Sequence[RatedRun]
    shared_failures: Sequence[SharedFailures]
    unmatched: int
    """How many rated replies none of the runs has, as after an edit to their reference."""


def people(runs: Sequence[NamedRun]) -> People | None:
    """Set people's answers and ratings beside the models' and the judges', if any run is a person's."""
    persons = [run for run in runs if is_person(run)]
    if not persons:
        return None
    ratings = _mean_ratings(persons)
    rated = [(run, found) for run in runs if (found := _rated_replies(run, ratings))]
    shared = (_shared_failures(axis, persons, models_among(runs)) for axis in AXES.values())
    return People(
        raters=list(dict.fromkeys(run.results.name for run in persons)),
        judges=_agreements(rated, ratings),
        rated=[_rated_run(run, replies, ratings) for run, replies in rated],
        shared_failures=[each for each in shared if each],
        unmatched=len(ratings.keys() - {key for _, replies in rated for key in replies}),
    )


def models_among(runs: Sequence[NamedRun]) -> list[NamedRun]:
    """Keep the runs of models. A baseline's failures say nothing of an item, so it counts only alone."""
    return [run for run in runs if not (run.is_baseline or is_person(run))]


def failure_shares(axis: Axis, runs: Sequence[NamedRun]) -> dict[str, float]:
    """Give the share of runs that failed each item of an axis, of those that answered it, by its key."""
    marks: dict[str, list[bool]] = defaultdict(list)
    for run in runs:
        for key, outcome in run.outcomes_by_key.items():
            if outcome.axis == axis.name and (is_wrong := outcome.is_wrong()) is not None:
                marks[key].append(is_wrong)
    return {key: fmean(wrong) for key, wrong in marks.items()}


def _mean_ratings(persons: Sequence[NamedRun]) -> dict[str, float]:
    """Average people's ratings of each reply. A person whose file was imported twice still has one say."""
    given: dict[str, dict[str, float]] = defaultdict(dict)
    for run in persons:
        for reply, score in ratings_of(run).items():
            given[reply][run.results.name] = score
    return {reply: fmean(scores.values()) for reply, scores in given.items()}


def _rated_replies(run: NamedRun, ratings: Mapping[str, float]) -> RatedReplies:
    found = {}
    for outcome in run.planned:
        item, reply = run.items_by_id[outcome.id], outcome.judged_reply()
        if reply and reply.text and (key := reply_key(item, reply.text)) in ratings:
            found[key] = outcome, reply
    return found


def _rated_run(run: NamedRun, replies: RatedReplies, ratings: Mapping[str, float]) -> RatedRun:
    scale = mean("score", "score", lambda outcome: outcome.score, rests_on=())
    by_people = measure(scale, [outcome.replace(score=ratings[key]) for key, (outcome, _) in replies.items()])
    by_panel = measure(scale, [outcome.replace(score=reply.score) for outcome, reply in replies.values()])
    return RatedRun(run, by_people, by_panel if by_panel.n == by_people.n else None)


def _scores(reply: JudgedReply) -> Iterator[tuple[str, float | None]]:
    """Give each judge's score of a reply under the name to show, after the panel's if there are several."""
    verdicts = [each for each in reply.verdicts if each.aspect == "overall"]
    panel = sorted(wording.judge_name(each.judge) for each in verdicts)
    if len(panel) > 1:
        yield f"panel of {', '.join(panel)}", reply.score
    yield from ((wording.judge_name(each.judge), each.score) for each in verdicts)


def _agreements(
    rated: Sequence[tuple[NamedRun, RatedReplies]], ratings: Mapping[str, float]
) -> list[JudgeAgreement]:
    given: dict[str, dict[str, list[float]]] = defaultdict(lambda: defaultdict(list))
    for _, replies in rated:
        for key, (_, reply) in replies.items():
            for judge, score in _scores(reply):
                if score is not None:
                    given[judge][key].append(score)
    return [
        _agreement(judge, [fmean(each) for each in scores.values()], [ratings[reply] for reply in scores])
        for judge, scores in given.items()
    ]


def _agreement(judge: str, judged: Sequence[float], rated: Sequence[float]) -> JudgeAgreement:
    from scipy.stats import rankdata

    return JudgeAgreement(
        judge,
        pearson=_pearson(judged, rated),
        spearman=_pearson(rankdata(judged).tolist(), rankdata(rated).tolist()),
        mean_absolute_difference=fmean(abs(one - other) for one, other in zip(judged, rated, strict=True)),
        n=len(rated),
    )


def _shared_failures(
    axis: Axis, persons: Sequence[NamedRun], models: Sequence[NamedRun]
) -> SharedFailures | None:
    of_people, of_models = failure_shares(axis, persons), failure_shares(axis, models)
    if not (keys := [key for key in of_people if key in of_models]):
        return None
    cells = Counter((of_people[key] > MAJORITY, of_models[key] > MAJORITY) for key in keys)
    return SharedFailures(
        axis.name,
        both=cells[True, True],
        people_only=cells[True, False],
        models_only=cells[False, True],
        neither=cells[False, False],
        correlation=_pearson([of_people[key] for key in keys], [of_models[key] for key in keys]),
    )


def _pearson(first: Sequence[float], second: Sequence[float]) -> float | None:
    """Give Pearson's correlation, or None if a side never varies or there are under three points."""
    varies = len(set(first)) > 1 and len(set(second)) > 1
    return correlation(first, second) if varies and len(first) >= _FEWEST_TO_CORRELATE else None
