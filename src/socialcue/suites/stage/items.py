"""Make a scene's items from its timeline, tag the twins among them, and shuffle their options."""

from collections import Counter
from collections.abc import Iterator
from itertools import pairwise, product
from random import Random
from typing import Any, NamedTuple

from socialcue.axes.emotion.records import EmotionItem
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.axes.why.records import WhyItem
from socialcue.core.items import LETTERS, ChoiceItem, Item
from socialcue.suites.stage.script import EVERYONE, Scene, WhenQuestion
from socialcue.suites.stage.timeline import TimedLine, TimedScene
from socialcue.suites.stage.voice import TONES

_SILENCE_BEFORE_QUESTION_S = 0.3
_SWEEP_MARGIN_S = 1.0


def items_of(timeline: TimedScene, **common: Any) -> Iterator[tuple[TimedLine, Item]]:
    """Yield each item with the line that it is about. `common` holds the fields that all items share."""
    for timed in timeline.lines:
        if timed.line.who:
            yield timed, _who_item(timeline, timed, common)
        if timed.line.when:
            yield timed, _when_item(timeline, timed, timed.line.when, common)
        if why := timed.line.why:
            fields = why.model_dump() | {"answer": LETTERS[why.options.index(why.answer)]}
            yield timed, WhyItem(axis="why", transcript=timeline.scene.transcript(), **fields, **common)
        if timed.line.feeling:
            yield timed, _emotion_item(timeline, timed, timed.line.feeling, common)


def _emotion_item(
    timeline: TimedScene, timed: TimedLine, feeling: str, common: dict[str, Any]
) -> EmotionItem:
    said = [other for other in _turn_around(timeline, timed) if other.number <= timed.number]
    return EmotionItem(
        axis="emotion",
        start_s=said[0].start_s,
        end_s=round(timed.end_s + min(_SILENCE_BEFORE_QUESTION_S, timed.line.silence_after_s), 2),
        feeling=feeling,
        words=" ".join(other.line.say for other in said),
        twin=f"{common['id']}, line {timed.number + 1}",
        speaker=timeline.scene.cast[timed.line.speaker].voice,
        **common | {"tags": common["tags"] | {"delivery": "synthetic"}},
    )


def _who_item(timeline: TimedScene, timed: TimedLine, common: dict[str, Any]) -> WhoItem:
    # The wrong words are said in the clip too. If they are also asked about, each is right once.
    others = (other for other in timeline.lines if other.line.say != timed.line.say)
    distractor = min(others, key=lambda other: (not other.line.who, abs(other.number - timed.number)))
    speakers = (timeline.scene.cast[name].description for name in (timed.line.speaker, timed.listener))
    parts = tuple(product(speakers, (timed.line.say, distractor.line.say)))
    return WhoItem(
        axis="who",
        question=f"Who says what from {timed.start_s:.1f} s to {timed.end_s:.1f} s?",
        options=tuple(f'{speaker.capitalize()} says "{words}"' for speaker, words in parts),
        answer="A",
        option_parts=parts,
        span_s=(timed.start_s, timed.end_s),
        transcript=timeline.scene.transcript(),
        **common,
    )


def _when_item(
    timeline: TimedScene, timed: TimedLine, question: WhenQuestion, common: dict[str, Any]
) -> WhenItem:
    at_s = round(timed.end_s + _SILENCE_BEFORE_QUESTION_S, 2)
    so_far = [other for other in timeline.lines if other.number <= timed.number]
    start_s, last = _turn_around(timeline, timed)[0].start_s, timed
    if question.should_speak:
        times = {"sweep_from_s": min(round(start_s + _SWEEP_MARGIN_S, 2), at_s)}
    elif (following := next(iter(timeline.lines[len(so_far) :]), None)) is None:
        times = {"turn_end_s": timeline.duration_s}
    elif following.line.speaker == question.target:
        times = {"turn_end_s": following.start_s}
    else:
        # The floor stays taken, so a live call plays on until whoever has it has finished.
        last = _turn_around(timeline, following)[-1]
        times = {"turn_end_s": last.end_s}
    return WhenItem(
        axis="when",
        at_s=at_s,
        target=timeline.scene.cast[question.target].description,
        should_speak=question.should_speak,
        turn_start_s=start_s,
        speech_end_s=last.end_s,
        reference=question.reply,
        context="\n".join(_for_judges(timeline.scene, other) for other in so_far),
        **times,
        **common,
    )


def _turn_around(timeline: TimedScene, timed: TimedLine) -> list[TimedLine]:
    """Return the lines of this line's turn. A turn ends where the speaker changes, or a reply is due."""
    turns = [timeline.lines[:1]]
    for before, line in pairwise(timeline.lines):
        is_reply_due = before.line.when and before.line.when.should_speak
        if is_reply_due or line.line.speaker != before.line.speaker:
            turns.append([])
        turns[-1].append(line)
    return next(turn for turn in turns if timed in turn)


def _for_judges(scene: Scene, timed: TimedLine) -> str:
    """Write a line with what a viewer sees and hears during it, since judges read only text."""
    line, listener = timed.line, scene.cast[timed.listener].description
    face, listener_face = timed.faces[line.speaker], timed.faces[timed.listener]
    directions = (
        f"to {listener}" if len(scene.cast) > 2 and line.to != EVERYONE else "",
        f"looking {face}" if face != "neutral" else "",
        TONES[line.tone].description,
        f"while {listener} looks {listener_face}" if listener_face != "neutral" else "",
    )
    aside = f" ({', '.join(filter(None, directions))})" if any(directions) else ""
    text = f"{scene.cast[line.speaker].description}{aside}: {line.say}"
    if line.over:
        text += f"\n{scene.cast[line.over.speaker].description} (at the same time): {line.over.say}"
    return text


class VariantItem(NamedTuple):
    """One variant's item, in a group that asks the same of each variant."""

    variant: str | None
    scene: Scene
    timed: TimedLine
    item: Item


def as_twins(name: str, group: list[VariantItem]) -> list[Item]:
    """Give ids and tags to the items that ask one question of each variant. A lone item is no twin."""
    if len(group) == 1:
        return [group[0].item.replace(id=name)]
    on_screen = [
        all(timed.line.speaker in half for half in scene.shown(timed.number)) for _, scene, timed, _ in group
    ]
    # Only where each item has its opposite does the gap compare like with like.
    paired = isinstance(group[0].item, WhoItem) and 2 * sum(on_screen) == len(group)
    items = []
    for number, (member, shown) in enumerate(zip(group, on_screen, strict=True), 1):
        tags = member.item.tags | {"factor": member.scene.factor, "variant": member.variant}
        if paired:
            tags["consistency"] = "consistent" if shown else "inconsistent"
        items.append(member.item.replace(id=f"{name}-{number}", twin=name, tags=tags))
    return items


class OptionShuffler:
    """A shuffler that puts right answers on the least used letters, in the same order for twins."""

    def __init__(self, seed: int) -> None:
        self._random = Random(seed)
        self._used: Counter[tuple[str | int | None, ...]] = Counter()

    def shuffled(self, group: list[Item]) -> list[Item]:
        choices = [item for item in group if isinstance(item, ChoiceItem)]
        orders = {
            options: self._order([item for item in choices if frozenset(item.options) == options])
            for options in dict.fromkeys(frozenset(item.options) for item in choices)
        }
        return [_reordered(item, orders[frozenset(item.options)]) for item in choices] or group

    def _order(self, items: list[ChoiceItem]) -> list[str]:
        options, axis, domain = items[0].options, items[0].axis, items[0].tags.get("domain")
        golds = Counter(map(_right_option, items))
        slots = self._random.sample(range(len(options)), len(options))
        slots.sort(key=lambda slot: (self._used[axis, slot], self._used[axis, slot, domain]))
        rest = [option for option in options if option not in golds]
        placed = dict(zip(slots, [*golds, *self._random.sample(rest, len(rest))], strict=True))
        for slot, option in placed.items():
            self._used[axis, slot] += golds[option]
            self._used[axis, slot, domain] += golds[option]
        return [placed[slot] for slot in sorted(placed)]


def _right_option(item: ChoiceItem) -> str:
    return item.options[LETTERS.index(str(item.answer))]


def _reordered(item: ChoiceItem, order: list[str]) -> Item:
    changes: dict[str, object] = {
        "options": tuple(order),
        "answer": LETTERS[order.index(_right_option(item))],
    }
    if isinstance(item, WhoItem) and item.option_parts:
        changes["option_parts"] = tuple(item.option_parts[item.options.index(option)] for option in order)
    return item.replace(**changes)
