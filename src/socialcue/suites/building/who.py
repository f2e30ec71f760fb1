"""Make who items: two speakers crossed with two utterances, so that only listening tells the four apart."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from math import ceil, floor, log
from random import Random

from rapidfuzz.fuzz import partial_ratio

from socialcue.axes.who.records import WhoItem
from socialcue.core.items import LETTERS
from socialcue.core.timeline import Span
from socialcue.recordings.conversation import CLIP_S, Conversation, anchor_names, on_clip
from socialcue.recordings.lines import SpokenLine
from socialcue.recordings.words import (
    is_substantive,
    letter_count,
    phrases,
    plain,
    sentences,
    word_count,
)
from socialcue.speech.spans import covered_s, length_s, shared_s
from socialcue.suites.building.people import Screen

_FEWEST_WORDS, _MOST_WORDS = 3, 16
_LONGEST_S = 12.0

_SHORTEST_S = 1.0
_TENTH_S = 0.1
"""An item's times are rounded to this, so a clip's edge can move by as much."""
_MOST_OVERLAP = 0.2
_SHORTEST_ANCHOR_S = 1.6
"""The answer rests on knowing a voice from its anchor, which must last 1.5 s after rounding."""
_ANCHOR_APART_S = 1.0
"""An anchor that ran into the span would name the speaker without any need to know a voice."""
_MOST_UNEQUAL = log(1.5)
"""The length of the span tells about how much was said, so the two utterances must be about as long."""
_TOO_ALIKE = 75
_MOST_LEAN = 0.6


@dataclass(frozen=True)
class Quote:
    """A short utterance that a who item can quote, with a span that surely holds it."""

    line: SpokenLine
    text: str
    span: Span

    @cached_property
    def plain(self) -> str:
        return plain(self.text)

    @cached_property
    def letters(self) -> int:
        return letter_count(self.text)


def quotes(line: SpokenLine) -> Iterator[Quote]:
    """Yield a short line whole, then each of its sentences, with room for the doubt in their times."""
    pieces = [piece for sentence in sentences(line.text) for piece in phrases(sentence, _MOST_WORDS)]
    found = {line.text: line.span}
    for piece, (start_s, end_s) in zip(pieces, line.locate(pieces), strict=True):
        first_s, last_s = start_s - line.doubt_s(start_s), end_s + line.doubt_s(end_s)
        found.setdefault(piece.strip(), (max(first_s, line.start_s), min(last_s, line.end_s)))
    for text, span in found.items():
        is_quotable = _FEWEST_WORDS <= word_count(text) <= _MOST_WORDS and length_s(span) <= _LONGEST_S
        if is_quotable and is_substantive(text):
            yield Quote(line, text, span)


@dataclass(frozen=True)
class WhoDraft:
    """An item with its right option first, in each of the forms that it can take."""

    contrast: Hashable
    """What sets the two speakers apart on paper: which anchor is nearer, or their descriptions."""
    forms: dict[bool, WhoItem]
    """The item for each side of the contrast on which the right speaker can stand."""


def quotes_to_ask(conversation: Conversation, skipped: Counter[str]) -> Iterator[tuple[Quote, list[Quote]]]:
    """Yield each utterance that is clear and long enough to ask about, with the wrong ones that fit it."""
    said = (quote for line in conversation.lines if line.speaker and line.heard for quote in quotes(line))
    pool = []
    for quote in sorted(said, key=lambda quote: (quote.span[0], -quote.span[1])):
        overlapped_s = covered_s(conversation.others(quote.line.speaker), *quote.span)
        if overlapped_s > _MOST_OVERLAP * length_s(quote.span):
            skipped["utterances buried in overlap"] += 1
        elif quote.span[1] <= conversation.duration_s + _TENTH_S:
            pool.append(quote)
    for quote in (quote for quote in pool if length_s(quote.span) >= _SHORTEST_S):
        first, last = (
            bisect_left(pool, quote.span[0] + reach_s, key=lambda other: other.span[0])
            for reach_s in (-CLIP_S, CLIP_S)
        )
        yield quote, _distractors(conversation, quote, pool[first:last])


def who_drafts(conversation: Conversation, screen: Screen, skipped: Counter[str]) -> Iterator[WhoDraft]:
    """Yield a draft for each utterance that can be asked about, and count the others by reason."""
    asked: Span = 0, 0
    for quote, distractors in quotes_to_ask(conversation, skipped):
        _, end_s = span = quote.span
        if shared_s(span, asked) > min(length_s(span), length_s(asked)) / 2:
            continue
        if not distractors:
            skipped["utterances with none of a like length near them"] += 1
            continue
        present = [line.speaker for line in conversation.lines_between(end_s - CLIP_S, end_s)]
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
    """Return how many of one kind can stand beside `count` of the other before guessing that kind pays."""
    return max(floor(round(count * _MOST_LEAN / (1 - _MOST_LEAN), 3)), count + 1)


def _distractors(conversation: Conversation, quote: Quote, nearby: Sequence[Quote]) -> list[Quote]:
    """List the wrong utterances that fit one clip with this one. The best is another's, and as long."""
    start_s, end_s = quote.span
    said = plain(conversation.text_between(start_s - _ANCHOR_APART_S, end_s + _ANCHOR_APART_S))
    ranked = []
    for distractor in nearby:
        own = distractor.line.speaker == quote.line.speaker
        # Two things that only an agent would say give the agent away, where an option calls them that.
        if shared_s(distractor.span, quote.span) or (own and conversation.cast):
            continue
        if max(end_s, distractor.span[1]) - min(start_s, distractor.span[0]) > CLIP_S - _TENTH_S:
            continue
        unequal = abs(log(distractor.letters / quote.letters))
        if unequal <= _MOST_UNEQUAL and partial_ratio(distractor.plain, said) < _TOO_ALIKE:
            ranked.append(((own, unequal), distractor))
    return [distractor for _, distractor in sorted(ranked, key=lambda entry: entry[0])]


def _draft(
    conversation: Conversation, quote: Quote, rival: str, distractor: Quote, tags: dict[str, str]
) -> WhoDraft | None:
    last_s = floor(conversation.duration_s * 10) / 10
    from_s, to_s = (min(round(edge_s, 1), last_s) for edge_s in quote.span)
    end_s = max(to_s, min(ceil(round(distractor.span[1] * 10, 3)) / 10, last_s))
    start_s = round(max(end_s - CLIP_S, 0), 1)
    speakers = str(quote.line.speaker), rival
    described = list(map(conversation.descriptions((start_s, end_s)).get, speakers))
    if speakers[0] not in conversation.cast:
        tags = tags | face_tag(conversation, speakers[0], (start_s, end_s))
    # Anchors precede the span, so that they are heard even in a clip that stops with it.
    choices = [
        [
            on_clip(anchor, start_s)
            for anchor in conversation.anchors(speaker, start_s, from_s - _ANCHOR_APART_S)
            if length_s(anchor) >= _SHORTEST_ANCHOR_S
        ]
        for speaker, description in zip(speakers, described, strict=True)
        if description is None
    ]
    candidates = list(product(*choices))
    # Another seed would change the items that the same recording gives.
    Random(f"{conversation.name} Span(start_s={from_s}, end_s={to_s})").shuffle(candidates)
    # Longer anchors first, by half seconds, and by chance among those alike.
    candidates.sort(key=lambda anchors: -round(2 * min(map(length_s, anchors), default=0)))
    labels = [description or "" for description in described]
    forms = {}
    for anchors in candidates:
        side = anchors[0] > anchors[1] if len(anchors) == len(speakers) else labels[0] > labels[1]
        if side not in forms:
            by_anchor = iter(anchor_names(*anchors) if anchors else ())
            names = [description or next(by_anchor) for description in described]
            parts = list(product(names, (quote.text, distractor.text)))
            forms[side] = who_item(conversation, (start_s, end_s), (from_s, to_s), parts).replace(tags=tags)
    return WhoDraft(frozenset(labels), forms) if forms else None


def face_tag(conversation: Conversation, speaker: str, clip: Span) -> dict[str, str]:
    """Tag an item with the face to which its answer is bound, so that a review can confirm its items."""
    name = conversation.seating.face_name(speaker, clip)
    return {"face": name} if name else {}


def who_item(conversation: Conversation, clip: Span, span: Span, parts: list[tuple[str, str]]) -> WhoItem:
    """Make the item that offers these speakers and utterances, of which the first is right."""
    from_s, to_s = on_clip(span, clip[0])
    return WhoItem(
        **conversation.item_fields("who", f"who-{span[0]:.1f}"),
        start_s=clip[0],
        end_s=clip[1],
        span_s=span,
        question=f"Who says what from {from_s:.1f} s to {to_s:.1f} s?",
        options=tuple(f'{speaker} says "{utterance}"' for speaker, utterance in parts),
        option_parts=tuple(parts),
        answer=LETTERS[0],
        transcript=conversation.text_between(*clip),
    )


def _lettered(item: WhoItem, index: int) -> WhoItem:
    """Order the options. Four items rotate one order, so each letter is right, or half right, as often."""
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
