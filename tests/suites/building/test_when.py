import re
from collections import Counter

import pytest
from sklearn.metrics import roc_auc_score

from socialcue.suites.building.moments import changes, holds
from socialcue.suites.building.when import when_items
from tests.support.dialogues import CALL, CAST, chatter, conversation

OPENING = [("ben", 0, 3, "I have a question for you."), ("ana", 4, 8, "Is it about the delivery?")]


def items_of(rows, cast=None, role=None):
    paired, spare = when_items(conversation(rows, cast), role, Counter())
    return sorted(paired + spare, key=lambda item: item.at_s)


def anchor(item):
    first, last = map(
        float, re.fullmatch(r"the person who speaks from (\S+) s to (\S+) s", item.target).groups()
    )
    return first, last


def test_a_yes_item_is_cut_at_the_reply_or_just_after_the_turn():
    yes = [item for item in items_of(CALL, CAST) if item.should_speak]
    assert [(item.at_s, item.target, item.tags["follows"]) for item in yes] == [
        (4.3, "the customer", "statement"),
        (10.3, "the shop assistant", "statement"),
        (17.7, "the customer", "question"),
        (23.8, "the shop assistant", "statement"),
    ]
    assert yes[1].reference == "Let me look that order up. Which name was it placed under?"
    assert yes[1].context.splitlines()[-1] == "the customer: about three weeks ago."
    assert "look that order up" in yes[1].full_context
    assert yes[1].sweep_from_s == 5.6


@pytest.mark.parametrize(
    ("rows", "reason"),
    [
        ([("ben", 8.4, 9, "Mm-hmm, yeah.")], "only acknowledge"),
        ([("ben", 7.5, 11, "It is about the invoice.")], "overlap"),
        ([("ben", 8, 11, "It is about the invoice.")], "no silence divides"),
        ([("ana", 8.2, 9, "Or is it the"), ("ben", 9.1, 11, "It is about the invoice.")], "cut the previous"),
        ([("ben", 15, 18, "It is about the invoice.")], "more than 5 s"),
        ([("cy", 8.4, 11, "It is about the invoice.")], "--cast"),
        ([("cy", 8.1, 8.5, "Hm."), ("ben", 8.6, 11, "It is about the invoice.")], "other speech"),
    ],
)
def test_an_entry_that_is_no_clean_change_of_turn_is_skipped_with_its_reason(rows, reason):
    skipped = Counter()
    assert not list(changes(conversation([*OPENING, *rows]), None, skipped))
    assert any(reason in given for given in skipped)


def test_an_opening_word_is_part_of_the_reply_but_an_earlier_acknowledgement_is_not():
    rows = [
        *OPENING,
        ("ben", 7.3, 7.9, "Yeah."),
        ("ben", 8.2, 8.4, "Well,"),
        ("ben", 9, 11, "the invoice, really."),
    ]
    (yes,) = (item for item in items_of(rows) if item.should_speak)
    assert (yes.at_s, yes.reference) == (8.2, "Well, the invoice, really.")


def test_what_the_listener_said_during_the_turn_is_no_cut_off_and_is_not_swept():
    rows = [OPENING[0], ("ana", 4, 12, OPENING[1][3]), ("ben", 6, 7.5, "The big delivery, yes.")]
    (yes,) = (i for i in items_of([*rows, ("ben", 12.5, 15, "It is about the invoice.")]) if i.should_speak)
    assert (yes.tags, yes.sweep_from_s, yes.speech_end_s) == ({"follows": "question"}, 7.5, 12)


def test_a_reference_stops_where_the_words_are_lost():
    def references(*texts):
        reply = [("ben", 8.5 + 2 * n, 10.5 + 2 * n, text) for n, text in enumerate(texts)]
        return [item.reference for item in items_of([*OPENING, *reply]) if item.should_speak]

    assert references("It is about the", "", "from last week.") == ["It is about the"]
    assert references("Well,", "", "the invoice from last week.") == [None]


def test_the_context_never_holds_the_reference_even_when_it_was_said_before():
    (yes,) = (i for i in items_of([*OPENING, ("ben", 8.5, 10, "I have a question")]) if i.should_speak)
    assert yes.context == "ana: Is it about the delivery?"


def test_pauses_are_told_apart_by_what_comes_before_them():
    def pauses(rows):
        return [(hold.stop_s, hold.kind) for hold in holds(conversation(rows), None) if hold.pause_s]

    assert pauses(CALL) == [
        (7, "pause_in_sentence"),
        (14, "pause_after_sentence"),
        (20.5, "pause_in_sentence"),
    ]
    bare = [(*row[:3], re.sub(r"[.,?]", "", row[3])) for row in CALL]
    assert pauses(bare) == [(7, "pause"), (14, "pause"), (20.5, "pause")]


def test_a_pause_after_a_question_is_no_item():
    def pauses(text):
        rows = [OPENING[0], ("ana", 4, 8, text), ("ana", 10, 12, "Or about the invoice.")]
        return [hold.stop_s for hold in holds(conversation(rows), None) if hold.pause_s]

    assert (pauses("It is about the delivery."), pauses("Is it about the delivery?")) == ([8], [])


def test_a_pause_in_which_someone_else_speaks_is_no_item():
    found = holds(conversation([*CALL, ("agent", 7.2, 7.6, "Okay.")]), None)
    assert not [hold for hold in found if 6.5 < hold.stop_s < 8.1]


def test_the_middle_of_a_sentence_is_used_only_where_pauses_run_short():
    no = [item for item in items_of(CALL, CAST) if not item.should_speak]
    assert Counter(item.tags["kind"] == "mid_sentence" for item in no) == {False: 3, True: 1}
    assert all(item.sweep_from_s <= item.at_s < item.turn_end_s for item in no)


def test_a_role_limits_both_labels_to_that_speaker():
    items = items_of(CALL, CAST, role="agent")
    assert {item.target for item in items} == {"the shop assistant"}
    assert [(item.at_s, item.should_speak) for item in items] == [
        (7.3, False),
        (10.3, True),
        (20.8, False),
        (23.8, True),
    ]


def test_a_pause_without_a_partner_is_left_unpaired():
    paired, (spare,) = when_items(conversation(CALL[:3]), None, Counter())
    assert (paired, spare.at_s, spare.should_speak) == ([], 7.3, False)


def test_a_script_without_spaces_gives_items():
    rows = [
        ("王", 0, 3, "你好，这里是花园中心。"),
        ("李", 3.5, 6, "我三个星期前"),
        ("李", 7, 9, "订了一棵梨树。"),
        ("王", 9.5, 12, "我帮您查一下订单。"),
    ]
    assert [item.tags for item in items_of(rows)] == [{"kind": "pause_in_sentence"}, {"follows": "statement"}]


@pytest.mark.parametrize("speakers", [("ana", "ben"), ("ana", "ben", "cy")])
def test_anchors_are_one_listener_heard_alone_before_the_first_cut(speakers):
    rows = chatter(60, speakers)
    for item in items_of(rows):
        first_s, last_s = (item.start_s + at_s for at_s in anchor(item))
        (heard,) = {who for who, a, b, _ in rows if a < last_s and b > first_s}
        talking = [who for who, a, _, _ in rows if a < item.at_s][-1]
        following = next(who for who, a, _, _ in rows if a >= item.at_s - 1e-6 or a == rows[-1][1])
        assert heard != talking
        assert (heard == following) >= item.should_speak
        assert item.start_s <= first_s < last_s <= item.sweep_from_s
        assert item.at_s - item.start_s <= 30.001


def test_nothing_in_the_form_of_an_item_predicts_its_label():
    features, labels = [], []
    for seed in range(30):
        for item in when_items(conversation(chatter(10, seed=seed)), None, Counter())[0]:
            first_s, last_s = anchor(item)
            clip_s = item.at_s - item.start_s
            features.append((clip_s, first_s, last_s - first_s, clip_s - last_s))
            labels.append(item.should_speak)
    assert sum(labels) == len(labels) / 2 > 150
    for column in zip(*features, strict=True):
        assert roc_auc_score(labels, column) == pytest.approx(0.5, abs=0.05)
