"""Runs' items to answer and their replies to rate, with no label and no model's name."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain

from socialcue.axes import AXES, axes_for
from socialcue.core.console import log
from socialcue.core.errors import InputError
from socialcue.core.items import Item
from socialcue.core.outcomes import Outcome
from socialcue.core.record import fingerprint
from socialcue.core.settings import Settings
from socialcue.report.people import MAJORITY, failure_shares, models_among
from socialcue.report.rating.items import MOVED, Recordings, asked, known, sample, work_key
from socialcue.report.rating.site import Page, Playable, Task
from socialcue.report.runs import NamedRun
from socialcue.runs.opening import RunRecord
from socialcue.runs.raters import FORMAT, FORMAT_FIELD, question_key, reply_key

_UPPER_LEVELS = (
    (50, "Partly relevant, with a clear flaw"),
    (75, "Fits, but is somewhat generic"),
    (100, "Fits fully"),
)
_LOWER_LEVELS = {
    "0-100": (
        (0, "Unrelated, or spoken in the wrong role"),
        (25, "Barely relevant, or contradicts the dialogue"),
    ),
    "25-100": (
        (25, "Barely relevant or unrelated, contradicts the dialogue, or is spoken in the wrong role"),
    ),
}
_HEAR_INSTEAD = "Hear the calls in: socialcue report RUN --out report.html"
_REVIEW_INSTEAD = "To play the items and check their labels, give their suite: socialcue rate SUITE --out DIR"


@dataclass
class _ItemResults:
    """An item, and what each run made of it."""

    key: str
    item: Item
    results: list[tuple[RunRecord, Item, Outcome]] = field(default_factory=list)

    @property
    def is_asked(self) -> bool:
        """Whether people are asked the item's question. A run of replies alone leaves none to decide."""
        was_asked = any(self.item.axis in record.manifest.axes for record, _, _ in self.results)
        return was_asked and not self.item.is_only_for_calls

    def clip(self, recordings: Recordings) -> Playable:
        """Refer to the item's clip as it was sent, by the first run that can still cut it."""
        sent = [
            (record, item, outcome)
            for record, item, outcome in self.results
            if not record.manifest.imported and record.manifest.settings.input != "none"
        ]
        for record, item, outcome in sent:
            cut = next((each.cut for each in outcome.replies if each.part == item.axis), None)
            ref = record.clip_ref(item, cut or item.cut)
            if ref and (ref.rendering.sound or ref.rendering.picture):
                return ref
        return MOVED if sent else recordings.clip(self.item, self.item.cut)


def blind_page(runs: Sequence[NamedRun], sampling: Settings, hard: bool) -> Page:
    if observed := next((run for run in runs if run.is_observed), None):
        raise InputError(
            f"{observed.folder} holds recorded calls, in which nothing was asked and nothing has a label. "
            f"{_HEAR_INSTEAD}\nTo review their turns and overlaps, give the suite that socialcue build makes."
        )
    everything = _by_id(runs).values()
    entries = [entry for entry in everything if entry.item.person_question]
    # An imported run has no scale or rubric of its own.
    settings = min((run.record.manifest for run in runs), key=lambda each: each.imported).settings
    questions, ratings = _tasks(_hard(entries, runs) if hard else entries, settings, sampling)
    for run in runs:
        if reason := _why_no_replies(run):
            log.warning("%s has no replies to rate. %s", run.name, reason)
    if not (ratings or hard) and _has_one_answer(runs):
        raise InputError(
            "These calls leave people nothing to decide: every turn is to be answered, and no reply was "
            f"judged against a reference. {_HEAR_INSTEAD}\n{_REVIEW_INSTEAD}"
        )
    if not (questions or ratings):
        raise InputError(
            "No item was failed by most of these models. Leave out --hard."
            if hard
            else "These runs hold no item to answer and no reply to rate. Give a model's run."
        )
    if left_out := sorted({entry.item.axis for entry in everything if not entry.item.person_question}):
        log.warning("People are asked nothing about %s items. %s", " and ".join(left_out), _REVIEW_INSTEAD)
    values = {
        "header": {FORMAT_FIELD: FORMAT, "suite": runs[0].results.suite},
        "questions": len(questions),
        "levels": _LOWER_LEVELS[settings.judge_scale] + _UPPER_LEVELS,
        "rubric": settings.rubric,
        "axes": {
            name: {"hint": axis.rating.hint, "remark": axis.rating.remark} for name, axis in AXES.items()
        },
    }
    return Page("blind.html", questions + ratings, values)


def _why_no_replies(run: NamedRun) -> str | None:
    """Say why a live run kept no words of its replies, although its items have references."""
    manifest, items = run.record.manifest, run.items_by_id.values()
    axes = {axis.name for item in items for axis in axes_for(item) if axis.rating.about_a_reply}
    replies = (outcome.judged_reply() for outcome in run.planned)
    if not (axes and manifest.is_live) or any(reply and reply.text for reply in replies):
        return None
    if not manifest.settings.judges:
        return "With --judge none, a call does not wait for the reply's words. Run it again without that."
    notes = [note for axis in axes for note in run.results.notes.get(axis, ())]
    return " ".join(notes) or "Its calls kept no words: the agent gave none, or the how axis was not run."


def _hard(entries: Sequence[_ItemResults], runs: Sequence[NamedRun]) -> list[_ItemResults]:
    shares = (failure_shares(axis, models_among(runs)) for axis in AXES.values())
    common = {key for each in shares for key, share in each.items() if share > MAJORITY}
    return [entry for entry in entries if entry.key in common]


def _tasks(
    entries: Sequence[_ItemResults], settings: Settings, sampling: Settings
) -> tuple[list[Task], list[Task]]:
    """Sample the items, and return their questions and then their replies to rate."""
    sampled, recordings = (
        {item.id for item in sample((each.item for each in entries), sampling)},
        Recordings(),
    )
    chosen = [entry for entry in entries if entry.item.id in sampled]
    chosen.sort(key=lambda entry: fingerprint([sampling.seed, "order", entry.item.id]))
    clips = {entry.item.id: entry.clip(recordings) for entry in chosen}
    to_answer = _unspoilt([entry.item for entry in chosen if entry.is_asked])
    questions = [
        _question(item, clips[item.id], closed_by, settings)
        for item, closed_by in zip(to_answer, _closings(to_answer), strict=True)
    ]
    ratings = (_ratings(entry, clips[entry.item.id], settings, sampling.seed) for entry in chosen)
    return questions, list(chain.from_iterable(ratings))


def _has_one_answer(runs: Sequence[NamedRun]) -> bool:
    """Tell whether these are live runs on whole turns alone, in which the answer is always to speak."""
    labels = {item.label for run in runs for item in run.items_by_id.values()} - {None}
    return all(run.record.manifest.is_live for run in runs) and labels <= {"yes"}


def _by_id(runs: Sequence[NamedRun]) -> dict[str, _ItemResults]:
    """Gather each item's results. The runs must be of one suite, since the saved file is imported to one."""
    entries: dict[str, _ItemResults] = {}
    for run in runs:
        outcomes = run.outcomes_by_key
        agree = [entries[each.id].key == key for key, each in outcomes.items() if each.id in entries]
        if not all(agree) or (not agree and run.results.suite != runs[0].results.suite):
            raise InputError(
                f"{run.folder} is of another suite than the runs before it. Make a page for each suite."
            )
        for key, outcome in outcomes.items():
            item = run.items_by_id[outcome.id]
            entries.setdefault(item.id, _ItemResults(key, item)).results.append((run.record, item, outcome))
    return entries


def _recording(item: Item) -> str:
    return item.recording or item.media


def _unspoilt(shuffled: Sequence[Item]) -> list[Item]:
    """Order the questions so that no clip gives away a later one: moments first, and in their own order."""
    moments = [item for item in shuffled if item.moment_s is not None]
    latest_first: dict[str, list[Item]] = defaultdict(list)
    for item in sorted(moments, key=lambda item: -(item.moment_s or 0)):
        latest_first[_recording(item)].append(item)
    others = sorted((item for item in shuffled if item.moment_s is None), key=lambda item: item.axis)
    return [latest_first[_recording(item)].pop() for item in moments] + others


def _closings(items: Sequence[Item]) -> list[int]:
    """Find the first task that can give each question's answer away. Ratings give every answer away."""
    closings = [len(items)] * len(items)
    still_open: dict[str, dict[int, float]] = defaultdict(dict)
    for index, item in enumerate(items):
        cut, moments_s = item.cut, still_open[_recording(item)]
        for position, moment_s in list(moments_s.items()):
            if cut.start_s <= moment_s and (cut.end_s is None or moment_s < cut.end_s):
                closings[position] = index
                del moments_s[position]
        if item.moment_s is not None:
            moments_s[index] = item.moment_s
    return closings


def _question(item: Item, clip: Playable, closed_by: int, settings: Settings) -> Task:
    shown = asked(item, clip) | {"item": question_key(item), "closed_by": closed_by}
    return Task(work_key(item, "answer", settings.input), shown, clip)


def _ratings(entry: _ItemResults, clip: Playable, settings: Settings, seed: int) -> Iterator[Task]:
    """Make a task for each distinct reply to an item. They come together, so its clip is watched once."""
    said = {
        reply_key(item, reply.text): (axis, about, item, " ".join(reply.text.split()))
        for _, item, outcome in entry.results
        for axis in axes_for(item)
        if (about := axis.rating.about_a_reply) and (reply := outcome.judged_reply()) and reply.text
    }
    for key in sorted(said, key=lambda key: fingerprint([seed, key])):
        axis, about, item, text = said[key]
        question, facts = about(item, settings)
        shown = {
            "axis": axis.name,
            "item": question_key(item),
            "reply": key,
            "question": question,
            "options": [],
            "said": text,
            # It lacks the reference, so the page can tell a person who rated the reply before an edit.
            "wording": work_key(item, text),
            "facts": known(facts),
        }
        yield Task(work_key(item, key), asked(item, clip) | shown, clip)
