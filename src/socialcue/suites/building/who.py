"""Who items: two speakers crossed with two utterances, so that only listening tells the four apart."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from itertools import product
from math import ceil, floor, log
from random import Random

from rapidfuzz.fuzz import partial_ratio

from socialcue.axes.who.records import WhoItem
from socialcue.core.items import LETTERS
from socialcue.recordings.conversation import CLIP_S, Conversation, anchor_names, on_clip
from socialcue.recordings.spans import Span
from socialcue.recordings.words import plain
from socialcue.suites.building.people import Screen
from socialcue.suites.building.quotes import Quote, quotes

_SHORTEST_S = 1.0
_TENTH_S = 0.1
"""Times are given to this, so a clip's edge can move by as much."""
_MOST_OVERLAP = 0.2
_SHORTEST_ANCHOR_S = 1.6
"""The answer rests on knowing a voice from it. With its times rounded, it still lasts 1.5 s."""
_ANCHOR_APART_S = 1.0
"""An anchor that ran into the span would name the speaker without any need to know a voice."""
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
    """Yield a draft for each utterance that can be asked about, and count the others by reason."""
    said = (quote for line in conversation.lines if line.speaker and line.heard for quote in quotes(line))
    pool = []
    for quote in sorted(said, key=lambda quote: (quote.span.start_s, -quote.span.end_s)):
        if (
            conversation.others(quote.line.speaker).covered_s(*quote.span)
            > _MOST_OVERLAP * quote.span.length_s
        ):
            skipped["utterances buried in overlap"] += 1
        elif quote.span.end_s <= conversation.duration_s + _TENTH_S:
            pool.append(quote)
    asked = Span(0, 0)
    for quote in pool:
        span = quote.span
        if span.length_s < _SHORTEST_S or span.shared_s(asked) > min(span.length_s, asked.length_s) / 2:
            continue
        first, last = (
            bisect_left(pool, span.start_s + reach_s, key=lambda other: other.span.start_s)
            for reach_s in (-CLIP_S, CLIP_S)
        )
        distractors = _distractors(conversation, quote, pool[first:last])
        if not distractors:
            skipped["utterances with none of a like length near them"] += 1
            continue
        present = [line.speaker for line in conversation.lines_between(span.end_s - CLIP_S, span.end_s)]
        tags = screen.tags(str(quote.line.speaker), span)
        drafts = (
            _draft(conversation, quote, rival, distractor, tags)
            for distractor in distractors
            # The one who really said the wrong utterance makes the best wrong speaker.
            for rival in dict.fromkeys([distractor.line.speaker, *present])
            if rival and rival != quote.line.speaker
        )
        if draft := next(filter(None, drafts), None):
            asked = span
            yield draft
        else:
            # With sound alone, a cast loses about as many items as it gains: see `_distractors`.
            helps = conversation.has_picture and distractors[0].line.speaker != quote.line.speaker
            skipped[
                f"utterances before two people are heard alone for 1.5 s{conversation.cast_advice * helps}"
            ] += 1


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
    """List the wrong utterances that fit one clip with this one. The best is another's, and as long."""
    start_s, end_s = quote.span
    said = plain(conversation.text_between(start_s - _ANCHOR_APART_S, end_s + _ANCHOR_APART_S))
    ranked = []
    for distractor in nearby:
        own = distractor.line.speaker == quote.line.speaker
        # Two things that only an agent would say give the agent away, where an option calls them that.
        if distractor.span.shared_s(quote.span) or (own and conversation.cast):
            continue
        if max(end_s, distractor.span.end_s) - min(start_s, distractor.span.start_s) > CLIP_S - _TENTH_S:
            continue
        unequal = abs(log(distractor.letters / quote.letters))
        if unequal <= _MOST_UNEQUAL and partial_ratio(distractor.plain, said) < _TOO_ALIKE:
            ranked.append(((own, unequal), distractor))
    return [distractor for _, distractor in sorted(ranked, key=lambda entry: entry[0])]


def _draft(
    conversation: Conversation, quote: Quote, rival: str, distractor: Quote, tags: dict[str, str]
) -> WhoDraft | None:
    last_s = floor(conversation.duration_s * 10) / 10
    span = Span(*(min(round(edge_s, 1), last_s) for edge_s in quote.span))
    end_s = max(span.end_s, min(ceil(round(distractor.span.end_s * 10, 3)) / 10, last_s))
    start_s = round(max(end_s - CLIP_S, 0), 1)
    speakers = str(quote.line.speaker), rival
    described = [conversation.cast.get(speaker) for speaker in speakers]
    # Anchors precede the span, so that they are heard even in a clip that stops with it.
    choices = [
        [
            on_clip(anchor, start_s)
            for anchor in conversation.anchors(speaker, start_s, span.start_s - _ANCHOR_APART_S)
            if anchor.length_s >= _SHORTEST_ANCHOR_S
        ]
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
            parts = list(product(names, (quote.text, distractor.text)))
            forms[side] = _item(conversation, Span(start_s, end_s), span, parts).replace(tags=tags)
    return WhoDraft(frozenset(labels), forms) if forms else None


def _item(conversation: Conversation, clip: Span, span: Span, parts: list[tuple[str, str]]) -> WhoItem:
    asked = on_clip(span, clip.start_s)
    return WhoItem(
        id=f"{conversation.name}-who-{span.start_s:.1f}",
        axis="who",
        media=str(conversation.media),
        recording=conversation.name,
        start_s=clip.start_s,
        end_s=clip.end_s,
        span_s=span,
        question=f"Who says what from {asked.start_s:.1f} s to {asked.end_s:.1f} s?",
        options=tuple(f'{speaker} says "{utterance}"' for speaker, utterance in parts),
        option_parts=tuple(parts),
        answer=LETTERS[0],
        transcript=conversation.text_between(*clip),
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
