"""How the voice moved with each feeling, and each twin's deliveries beside their replies."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from socialcue.axes import METRICS
from socialcue.axes.emotion import CHANCE
from socialcue.axes.emotion.records import CALL, FEELING, NEUTRAL, EmotionItem, EmotionOutcome
from socialcue.core.results import Estimate
from socialcue.media.cutter import Cutter
from socialcue.report.page.clips import EmbeddedClips
from socialcue.report.page.failures import ListedFailure
from socialcue.report.page.figures import Column
from socialcue.report.page.section import Section, TimelineChart
from socialcue.report.runs import NamedRun
from socialcue.stats.intervals import FEWEST_RECORDINGS, estimate
from socialcue.stats.metric import Metric, mean

_SCORES: dict[str, tuple[str, str, float | None]] = {
    "emotion.accuracy": ("Noticed, %", "It named the feeling, of those in the twin.", None),
    "emotion.words_change": ("Words follow it, %", "In any way. Words that never change score 50.", CHANCE),
    "emotion.voice_change": (
        "Voice follows it, %",
        "In any way. A voice that never changes scores 50.",
        CHANCE,
    ),
    "emotion.fit": ("Suited, %", "A judge preferred it to its reply to another feeling.", CHANCE),
}
_MOVES = ("Pitch, semitones", "Pitch range, semitones", "Rate, %", "Loudness, dB")
_MOVE = mean("move", "a change in the voice", lambda _: None, bounds=(-np.inf, np.inf))
_RATE = 2
_COMMON_FEELINGS = (NEUTRAL, "calm", "happy", "sad", "angry", "fearful", "disgusted", "surprised")
_MOST_TWINS = 6
_MARGIN_S = 0.3


class Moves(NamedTuple):
    """How one run's voice differed from its reply to the same twin's usual delivery."""

    run: NamedRun
    against: str
    titles: Sequence[str]
    metric: Metric
    by_feeling: dict[str, list[Estimate]]


class Player(NamedTuple):
    url: str | None
    note: str | None = None
    """Why there is nothing to play."""


class Answer(NamedTuple):
    outcome: EmotionOutcome
    named: str | None
    sound: Player | None


class ShownTwin(NamedTuple):
    items: list[EmotionItem]
    deliveries: list[Player]
    answers: dict[str, list[Answer | None]]
    """By run, one for each item."""


def tried(runs: Sequence[NamedRun]) -> list[NamedRun]:
    return [run for run in runs if "emotion.fit" in run.results.metrics]


def scores(runs: Sequence[NamedRun]) -> list[Column]:
    return [Column.of(runs, METRICS[name], *words) for name, words in _SCORES.items()]


def listeners(runs: Sequence[NamedRun]) -> list[str]:
    """Give what the suites say of people's own accuracy."""
    return list(dict.fromkeys(note for run in runs for note in run.results.notes.get("emotion.accuracy", ())))


def voice_moves(run: NamedRun) -> Moves | None:
    """Set each reply's voice against neutral's in its twin or, without a neutral, against the twin's mean."""
    twins: dict[str | None, list[tuple[EmotionOutcome, Any]]] = defaultdict(list)
    for outcome in run.planned_as(EmotionOutcome):
        if outcome.voice:
            twins[outcome.twin].append((outcome, outcome.voice.features))
    has_neutral = any(each.tags[FEELING] == NEUTRAL for twin in twins.values() for each, _ in twin)
    moves: dict[str, list[tuple[str, Any]]] = defaultdict(list)
    for twin in (twin for twin in twins.values() if len(twin) > 1):
        usual = [features for each, features in twin if each.tags[FEELING] == NEUTRAL or not has_neutral]
        for each, features in twin if usual else ():
            move = features - np.mean(usual, axis=0)
            move[_RATE] = 100 * np.expm1(move[_RATE])
            moves[each.tags[FEELING]].append((each.recording, move))
    moves.pop(NEUTRAL, None)
    by_feeling = {feeling: _means(found) for feeling, found in sorted(moves.items())}
    against = "its reply to the neutral delivery" if has_neutral else "the mean of its replies"
    return Moves(run, against, _MOVES, _MOVE, by_feeling) if by_feeling else None


def _means(moves: Sequence[tuple[str, Any]]) -> list[Estimate]:
    names, speakers = np.unique([speaker for speaker, _ in moves], return_inverse=True)
    columns = np.array([move for _, move in moves]).T
    found = [estimate(_MOVE, np.column_stack([each, np.ones(len(each))]), speakers) for each in columns]
    return found if len(names) >= FEWEST_RECORDINGS else [each.replace(low=None, high=None) for each in found]


async def _twins(runs: Sequence[NamedRun], clips: EmbeddedClips) -> list[ShownTwin]:
    """Show the twins on which the first run's replies suited least, with every model's replies."""
    runs = [run for run in tried(runs) if not run.is_baseline]
    twins: dict[str | None, dict[str, EmotionOutcome]] = defaultdict(dict)
    for key, outcome in runs[0].outcomes_by_key.items() if runs else ():
        if isinstance(outcome, EmotionOutcome):
            twins[outcome.twin][key] = outcome
    worst = sorted(twins.values(), key=lambda twin: np.mean([each.fit or 0 for each in twin.values()]))
    shown = []
    with closing(Cutter(items_at_once=1)) as cutter:
        for twin in islice(worst, _MOST_TWINS):
            items: list[Any] = [runs[0].items_by_id[each.id] for each in twin.values()]
            deliveries = [
                _player(clips, await clips.of_item(runs[0], item, item.cut, cutter)) for item in items
            ]
            answers = {run.name: [await _answer(run, key, clips) for key in twin] for run in runs}
            shown.append(ShownTwin(items, deliveries, answers))
    return shown


async def _answer(run: NamedRun, key: str, clips: EmbeddedClips) -> Answer | None:
    if not isinstance(outcome := run.outcomes_by_key.get(key), EmotionOutcome):
        return None
    item: Any = run.items_by_id[outcome.id]
    named, sound = dict(zip(item.labels, item.options, strict=True)).get(outcome.choice), None
    if outcome.voice and outcome.timeline and outcome.played and (turn := outcome.played.turn):
        spans = [span for span in outcome.timeline.agent if span[1] > turn[1]]
        span = max(spans[0][0] - _MARGIN_S, 0), spans[-1][1] + _MARGIN_S
        sound = _player(clips, await clips.of_call(run, item, outcome, span))
    return Answer(outcome, named, sound)


def _player(clips: EmbeddedClips, placed: int | str) -> Player:
    return Player(None, placed) if isinstance(placed, str) else Player(clips.urls[placed])


def timeline(failure: ListedFailure) -> TimelineChart | None:
    speech, turn = failure.timeline, failure.played.turn if failure.played else None
    if failure.found.part != CALL or speech is None or turn is None:
        return None
    end_s = max([turn[1] + 2, *(last_s + _MARGIN_S for _, last_s in speech.agent)])
    return TimelineChart(
        shown=(turn[0], min(end_s, speech.duration_s)),
        cue_s=turn[1],
        cue="Caller's turn ends",
        response=None,
        how_to_read="Bars are speech.",
        speech=speech,
    )


def _details(failure: ListedFailure) -> dict[str, Any]:
    item, outcome = failure.item, failure.outcome
    assert isinstance(item, EmotionItem)
    if failure.found.part != item.axis:
        return {"question": f"“{item.words}”, said by someone who feels {item.feeling}", "options": ()}
    marks = tuple(item.labels.index(each) if each else -1 for each in (outcome.gold, outcome.choice))
    return {"question": item.person_question[0], "marks": marks}


SECTION = Section(
    [tried, scores, listeners, voice_moves],
    exhibits=_twins,
    own_tags={FEELING: _COMMON_FEELINGS, "delivery": ("acted", "synthetic")},
    timeline=timeline,
    details=_details,
)
