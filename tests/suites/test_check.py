import json
import random

import pytest

from socialcue.suites.check import check
from tests.support.runs import OPTIONS, socialcue, when, who, write_items


def found(items):
    return [(each.item, each.level, each.kind) for each in check(write_items(items)).findings]


def shortcuts(items):
    return [each.message for each in check(write_items(items)).findings if each.kind == "shortcut"]


def test_a_sound_suite_passes():
    unlabelled = who(2, None, axis="why")
    printed = socialcue("check", write_items([who(1), when(1, reference="Hi."), unlabelled]), "--json")
    audit = json.loads(printed.out)
    assert (printed.status, audit["items"], audit["labelled"], audit["findings"]) == (0, 3, 2, [])


def test_every_problem_is_a_finding_and_json_is_still_printed():
    items = [who(1, "E"), who(2, media="gone.mp4"), who(3), who(3), when(4, at_s=60), "text"]
    printed = socialcue("check", write_items(items), "--json")
    audit = json.loads(printed.out)
    assert (printed.status, audit["items"]) == (1, 6)
    assert {each["item"] for each in audit["findings"]} == {"w1", "w2", "w3", "t4", "number 6"}


def test_findings_of_one_kind_are_summed_up():
    items = [who(number, "ABCD"[number % 4], media="gone.mp4") for number in range(400)]
    printed = socialcue("check", write_items(items))
    assert "error: media (400)" in printed.out
    assert len(printed.out.splitlines()) < 20


def test_an_unavailable_item_is_not_missing_its_media():
    assert found([who(1, media="gone.mp4", unavailable="It was taken down.")]) == [
        ("w1", "warning", "unavailable")
    ]


def test_duplicate_options_differ_in_nothing_but_case_and_punctuation():
    assert found([who(1, options=[*OPTIONS[:3], "ann says, “Red.”"])]) == [
        ("w1", "warning", "duplicate options")
    ]
    assert found([who(1, options=["लड़का", "लड़की"])]) == []


def test_a_reference_that_the_model_is_shown_is_an_error():
    step = {"text": "Her voice drops at the end."}
    items = [
        when(1, target="the agent, who says I am SO sorry", reference="I am so sorry."),
        when(2, target='the agent ("Thanks")', reference="Thanks."),
        when(3, target="the doctor", reference="Doctor?"),
        who(4, axis="why", question="Her voice drops at the end. Why?", trace=[step]),
    ]
    assert found(items) == [(name, "error", "leaked reference") for name in ("t1", "t2", "w4")]


def test_words_that_give_an_answer_away_are_warnings():
    said = when(1, reference="I will be there.", context="Ann: I will be there. Bo: Good.")
    options = ["Ann says the train left", "Bo says the train left"]
    assert [
        kind for *_, kind in found([said, who(2, options=options, question="Ann says the train left?")])
    ] == [
        "reference said before",
        "answer in the question",
    ]


@pytest.mark.parametrize(
    ("answers", "warns"), [("A" * 14 + "BCD" * 2, True), ("AAAB", False), ("ABC" * 20, True)]
)
def test_gold_letters_are_uneven_only_beyond_chance(answers, warns):
    items = [who(number, answer) for number, answer in enumerate(answers)]
    assert found(items) == [(None, "warning", "uneven labels")] * warns


def test_a_tag_that_predicts_the_label_is_found_where_it_is():
    people = [(2, True)] * 120 + [(2, False)] * 5 + [(3, True)] * 8 + [(3, False)] * 50 + [(4, False)] * 17
    items = [when(n, yes, tags={"num_people": count, "side": n % 2}) for n, (count, yes) in enumerate(people)]
    (message,) = shortcuts(items)
    assert "num_people alone predicts 187 of 200" in message
    assert "yes where it is 2; no where it is 3, 4" in message


def test_a_length_that_predicts_the_label_is_found():
    (message,) = shortcuts([when(n, n >= 10, at_s=1 + n / 10) for n in range(20)])
    assert "no up to 1.9 s, and yes beyond" in message
    options = [[f"option {n}" + "!" * (n == gold) for n in range(4)] for gold in range(4)]
    (message,) = shortcuts([who(n, "ABCD"[n % 4], options=options[n % 4]) for n in range(20)])
    assert message.startswith("The longest option alone predicts 20 of 20")


@pytest.mark.parametrize("size", [6, 20, 200])
def test_chance_and_many_values_raise_no_alarm(size):
    draw = random.Random(size)
    tags = [{f"of_{count}": draw.randrange(count) for count in (2, 3, 10, 100, 10**6)} for _ in range(size)]
    assert (
        shortcuts([when(n, draw.random() < 0.5, at_s=draw.uniform(1, 5), tags=tags[n]) for n in range(size)])
        == []
    )


def test_tags_that_follow_from_the_label_by_design_are_no_shortcut():
    tags = [{"variant": "trails off", "kind": "pause"}, {"variant": "ends", "follows": "question"}]
    assert shortcuts([when(n, n % 2 == 1, tags=tags[n % 2], twin=f"pair {n // 2}") for n in range(40)]) == []
    assert len(shortcuts([when(n, n % 2 == 1, tags=tags[n % 2]) for n in range(40)])) == 1
