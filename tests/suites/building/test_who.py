import re
from collections import Counter
from itertools import product

import pytest

from socialcue.core.items import LETTERS
from socialcue.suites.building.people import Screen
from socialcue.suites.building.who import balanced, who_drafts
from tests.support.dialogues import CALL, CAST, chatter, conversation


def items_of(rows, cast=None, skipped=None):
    skipped = Counter() if skipped is None else skipped
    screen = Screen((), {row[0] for row in rows})
    return balanced(list(who_drafts(conversation(rows, cast), screen, skipped)), skipped)


def right_and_wrong(item):
    """The right option, and the one that shares nothing with it."""
    right = item.option_parts[LETTERS.index(item.answer)]
    (wrong,) = (part for part in item.option_parts if not set(part) & set(right))
    return right, wrong


def times(text):
    return [float(number) for number in re.findall(r"([\d.]+) s\b", text)]


ROWS = chatter(150, ("ana", "ben", "cy"))


@pytest.fixture(scope="module")
def items():
    return items_of(ROWS)


def test_the_right_option_is_what_the_anchored_person_says_in_the_span(items):
    def heard(item, text):
        first_s, last_s = (item.start_s + at_s for at_s in times(text))
        return [(who, said) for who, a, b, said in ROWS if min(b, last_s) - max(a, first_s) > 0.06]

    assert len(items) > 200
    for item in items:
        right, wrong = right_and_wrong(item)
        ((speaker, said),) = heard(item, item.question)
        assert sorted(item.option_parts) == sorted(product(*zip(right, wrong, strict=True)))
        assert right[1] == said != wrong[1]
        assert {who for who, _ in heard(item, right[0])} == {speaker}
        assert speaker not in {who for who, _ in heard(item, wrong[0])}
        assert times(item.question) == pytest.approx([at_s - item.start_s for at_s in item.span_s])
        assert max(times(right[0]) + times(wrong[0])) <= times(item.question)[0] - 0.99
        assert item.end_s - item.start_s <= 30.001


def test_a_person_is_named_by_enough_of_their_voice(items):
    samples = [times(speaker) for item in items for speaker, _ in item.option_parts]
    assert min(round(last_s - first_s, 1) for first_s, last_s in samples) >= 1.5


@pytest.mark.parametrize("turn_count", [6, 60])
def test_both_utterances_are_in_the_clip_and_either_can_be_its_last(turn_count):
    rows = chatter(turn_count, seed=1)
    ends_with_the_answer = []
    for item in items_of(rows):
        heard = [said for _, a, b, said in rows if item.start_s <= a + 0.05 and b - 0.05 <= item.end_s]
        assert {words for _, words in item.option_parts} <= set(heard)
        ends_with_the_answer.append(heard[-1] == right_and_wrong(item)[0][1])
    assert set(ends_with_the_answer) == {True, False}


def test_gold_letters_are_even(items):
    counts = Counter(item.answer for item in items)
    assert sorted(counts) == list("ABCD")
    assert max(counts.values()) - min(counts.values()) <= 1


@pytest.mark.parametrize("side", [0, 1], ids=["speaker", "words"])
def test_no_letter_is_partly_right_more_often(items, side):
    counts = Counter(
        place
        for item in items
        for place, part in enumerate(item.option_parts)
        if part[side] == item.option_parts["ABCD".index(item.answer)][side]
    )
    assert max(counts.values()) - min(counts.values()) <= 2


@pytest.mark.parametrize(
    "measure",
    [
        pytest.param(lambda part: times(part[0])[0], id="nearer anchor"),
        pytest.param(lambda part: round(times(part[0])[1] - times(part[0])[0], 1), id="longer anchor"),
        pytest.param(lambda part: len(part[1]), id="longer utterance"),
    ],
)
def test_the_options_alone_do_not_give_the_answer(items, measure):
    pairs = [tuple(map(measure, right_and_wrong(item))) for item in items]
    wins = sum((right > wrong) + (right == wrong) / 2 for right, wrong in pairs)
    assert wins / len(pairs) == pytest.approx(0.5, abs=0.07)


def test_a_speaker_who_does_most_of_the_talking_is_not_the_likelier_answer():
    rows = [("ben" if n % 6 == 5 else "ana", *row[1:]) for n, row in enumerate(chatter(60))]
    gold = Counter(right_and_wrong(item)[0][0] for item in items_of(rows, {"ana": "host", "ben": "guest"}))
    assert 10 < gold["guest"] <= gold["host"] <= 0.6 * gold.total()


def test_speech_buried_in_overlap_is_skipped():
    skipped = Counter()
    asked = {item.span_s for item in items_of([*CALL, ("caller", 25, 27, "Oh good.")], CAST, skipped)}
    assert (24.2, 28.0) in {item.span_s for item in items_of(CALL, CAST)} - asked
    assert skipped["utterances buried in overlap"] == 1


def test_a_long_cue_is_asked_about_a_sentence_at_a_time():
    sentences = [row[3].rstrip(".,?") + "." for row in chatter(6)]
    rows = [
        ("ben", 0, 3, "Tell me everything about it."),
        ("ana", 4, 4 + 3 * len(sentences), " ".join(sentences)),
    ]
    drafts = list(who_drafts(conversation(rows), Screen((), ("ana", "ben")), Counter()))
    assert len(drafts) >= 2
    for item in (item for draft in drafts for item in draft.forms.values()):
        assert right_and_wrong(item)[0][1] in sentences
        assert item.span_s[1] - item.span_s[0] <= 12.1
