"""Who items: two speakers crossed with two utterances, so that only listening tells the four apart."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import floor, log
from random import Random

from rapidfuzz.fuzz import partial_ratio

from socialcue.axes.who.records import WhoItem
from socialcue.core.items import LETTERS
from socialcue.recordings.conversation import CLIP_S, Conversation, anchor_names, on_clip
from socialcue.recordings.spans import Span
from socialcue.recordings.words import plain
from socialcue.suites.building.people import Screen
from socialcue.suites.building.quotes import Quote, quotes

_SHORTEST_S = 0.7
_MOST_OVERLAP = 0.2
_ANCHOR_APART_S = 1.0
"""An anchor that ran into the span would name the speaker without any need to know a voice."""
_NEARBY_S = 120.0
_MOST_UNEQUAL = log(1.5)
"""The length of the span tells about how much was said, so the two utterances must be about as long."""
_TOO_ALIKE = 75
_MOST_LEAN = 0.6


@dataclass(frozen=True)
class WhoDraft:
    """An item with its right option first, in each of the forms that it can take."""

    contrast: Hashable
    """What sets its two speakers apart on paper: which anchor is nearer, or their descriptions."""
    forms: dict[bool, WhoItem]
    """By the side of that contrast on which the right speaker stands."""


def who_drafts(conversation: Conversation, screen: Screen, skipped: Counter[str]) -> Iterator[WhoDraft]:
    pool = [quote for line in conversation.lines if line.speaker and line.heard for quote in quotes(line)]
    pool.sort(key=lambda quote: (quote.span.start_s, -quote.span.end_s))
    asked = Span(0, 0)
    for quote in pool:
        span = Span(quote.span.start_s, min(quote.span.end_s, conversation.duration_s))
        if span.length_s < _SHORTEST_S or span.shared_s(asked) > min(span.length_s, asked.length_s) / 2:
            continue
        if conversation.others(quote.line.speaker).covered_s(*span) > _MOST_OVERLAP * span.length_s:
            skipped["utterances buried in overlap"] += 1
            continue
        first, last = (
            bisect_left(pool, span.start_s + reach_s, key=lambda other: other.span.start_s)
            for reach_s in (-_NEARBY_S, _NEARBY_S)
        )
        distractors = _distractors(conversation, quote, pool[first:last])
        if not distractors:
            skipped["utterances with none of a like length near them"] += 1
            continue
        # The one who really said the wrong utterance makes the best wrong speaker.
        present = (line.speaker for line in conversation.lines_between(span.end_s - CLIP_S, span.end_s))
        rivals = dict.fromkeys([distractors[0].line.speaker, *present])
        tags = screen.tags(str(quote.line.speaker), span)
        drafts = (
            _draft(conversation, quote, rival, distractors[0].text, tags)
            for rival in rivals
            if rival and rival != quote.line.speaker
        )
        if draft := next(filter(None, drafts), None):
            asked = span
            yield draft
        else:
            # With sound alone, a cast loses about as many items as it gains: see `_distractors`.
            helps = conversation.has_picture and distractors[0].line.speaker != quote.line.speaker
            skipped[f"utterances before two people are heard alone{conversation.cast_advice * helps}"] += 1


def balanced(drafts: Sequence[WhoDraft], skipped: Counter[str]) -> list[WhoItem]:
    """Settle each draft so that no contrast leans to one side, and spread the gold letters evenly."""
    groups = defaultdict(list)
    for draft in drafts:
        groups[draft.contrast].append(draft)
    items = []
    for group in groups.values():
        sides: dict[bool, list[WhoItem]] = {False: [], True: []}
        # Shuffled, so that the side does not follow the place in a recording.
        Random(0).shuffle(group)
        for draft in sorted(group, key=lambda draft: len(draft.forms)):
            side = min(draft.forms, key=lambda side: len(sides[side]))
            sides[side].append(draft.forms[side])
        fewer, more = sorted(sides.values(), key=len)
        kept = more[: most_beside(len(fewer))]
        skipped["utterances that would make one speaker the likelier answer"] += len(more) - len(kept)
        items += fewer + kept
    items.sort(key=lambda item: Random(item.id).random())
    return [_lettered(item, index) for index, item in enumerate(items)]


def most_beside(count: int) -> int:
    """How many of one kind can stand beside `count` of the other before guessing that kind pays."""
    return max(floor(round(count * _MOST_LEAN / (1 - _MOST_LEAN), 3)), count + 1)


def _distractors(conversation: Conversation, quote: Quote, nearby: Sequence[Quote]) -> list[Quote]:
    """What could be the wrong utterance, best first: by someone else, in the clip, and of the same length."""
    start_s, end_s = quote.span
    said = plain(conversation.text_between(start_s - _ANCHOR_APART_S, end_s + _ANCHOR_APART_S))
    ranked = []
    for distractor in nearby:
        own = distractor.line.speaker == quote.line.speaker
        # Two things that only an agent would say give the agent away, where an option calls them that.
        if distractor.span.shared_s(quote.span) or (own and conversation.cast):
            continue
        unequal = abs(log(distractor.letters / quote.letters))
        if unequal <= _MOST_UNEQUAL and partial_ratio(distractor.plain, said) < _TOO_ALIKE:
            in_clip = end_s - CLIP_S <= distractor.span.start_s < start_s
            ranked.append(((own, unequal + (0 if in_clip else _MOST_UNEQUAL / 2)), distractor))
    return [distractor for _, distractor in sorted(ranked, key=lambda entry: entry[0])]


def _draft(
    conversation: Conversation, quote: Quote, rival: str, distractor: str, tags: dict[str, str]
) -> WhoDraft | None:
    end_s = min(round(quote.span.end_s, 1), floor(conversation.duration_s * 10) / 10)
    span = Span(min(round(quote.span.start_s, 1), end_s), end_s)
    start_s = round(max(end_s - CLIP_S, 0), 1)
    speakers = str(quote.line.speaker), rival
    described = [conversation.cast.get(speaker) for speaker in speakers]
    # Anchors precede the span, so that they are heard even in a clip that stops with it.
    choices = [
        [on_clip(a, start_s) for a in conversation.anchors(speaker, start_s, span.start_s - _ANCHOR_APART_S)]
        for speaker, description in zip(speakers, described, strict=True)
        if description is None
    ]
    candidates = list(product(*choices))
    Random(f"{conversation.name} {span}").shuffle(candidates)
    # Longer anchors first, by half seconds, and by chance among those alike.
    candidates.sort(key=lambda anchors: -round(2 * min((anchor.length_s for anchor in anchors), default=0)))
    labels = [description or "" for description in described]
    forms = {}
    for anchors in candidates:
        side = anchors[0] > anchors[1] if len(anchors) == len(speakers) else labels[0] > labels[1]
        if side not in forms:
            by_anchor = iter(anchor_names(*anchors) if anchors else ())
            names = [description or next(by_anchor) for description in described]
            parts = list(product(names, (quote.text, distractor)))
            forms[side] = _item(conversation, start_s, span, parts).replace(tags=tags)
    return WhoDraft(frozenset(labels), forms) if forms else None


def _item(conversation: Conversation, start_s: float, span: Span, parts: list[tuple[str, str]]) -> WhoItem:
    asked = on_clip(span, start_s)
    return WhoItem(
        id=f"{conversation.name}-who-{span.start_s:.1f}",
        axis="who",
        media=str(conversation.media),
        recording=conversation.name,
        start_s=start_s,
        end_s=span.end_s,
        span_s=span,
        question=f"Who says what from {asked.start_s:.1f} s to {asked.end_s:.1f} s?",
        options=tuple(f'{speaker} says "{utterance}"' for speaker, utterance in parts),
        option_parts=tuple(parts),
        answer=LETTERS[0],
        transcript=conversation.text_between(start_s, span.end_s),
    )


def _lettered(item: WhoItem, index: int) -> WhoItem:
    """Four items share one order, turned, so each letter has the right speaker or words as often."""
    group, place = divmod(index, len(item.options))
    right, *wrong = range(len(item.options))
    Random(group).shuffle(wrong)
    order = deque([right, *wrong])
    order.rotate(place)
    return item.replace(
        answer=LETTERS[place],
        options=tuple(item.options[n] for n in order),
        option_parts=item.option_parts and tuple(item.option_parts[n] for n in order),
    )
