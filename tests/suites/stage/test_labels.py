import sys
from pathlib import Path

import pytest

from socialcue.axes.when.turns import turn_of
from socialcue.cli.suites import stage as stage_command
from socialcue.core.errors import InputError
from socialcue.core.items import LETTERS
from socialcue.core.settings import Settings
from socialcue.suites import load_suite
from socialcue.suites.output import write_sealed
from socialcue.suites.stage import stage
from tests.support.scenes import CAST, write_script

TWINS = f"factor: shot\ndomain: daily life\n{CAST}"
WHO = """
    - {speaker: ana, say: one two}
    - {speaker: ben, say: three four}
    - {speaker: ana, say: five six seven eight, who: yes, twins: {near: {shot: speaker}, away: {shot: SHOT}}}
"""


def staged(lines, head=CAST, seed=0):
    return stage(write_script(lines, head), "out", seed=seed).items


def test_who_twins_share_their_question_and_answer(unfilmed):
    near, away = staged(WHO.replace("SHOT", "reaction"), TWINS)
    assert near.span_s == (2.1, 3.1)
    assert near.question == "Who says what from 2.1 s to 3.1 s?"
    gold = LETTERS.index(near.answer)
    assert near.option_parts[gold] == ("the woman in the green jacket", "five six seven eight")
    assert near.options[gold] == 'The woman in the green jacket says "five six seven eight"'
    assert {words for _, words in near.option_parts} == {"five six seven eight", "three four"}
    assert near.replace(id=away.id, media=away.media, tags=away.tags) == away
    assert near.twin
    assert away.tags == {
        "domain": "daily life",
        "factor": "shot",
        "variant": "away",
        "consistency": "inconsistent",
    }


@pytest.mark.parametrize(
    ("shot", "tags"), [("cut", ["consistent", "inconsistent"]), ("hidden", [None, None])]
)
def test_consistency_is_tagged_only_in_opposite_pairs(unfilmed, shot, tags):
    assert [item.tags.get("consistency") for item in staged(WHO.replace("SHOT", shot), TWINS)] == tags


def test_when_is_asked_after_the_same_silence_on_yes_and_no(unfilmed):
    no, yes = staged("""
        - {speaker: ben, say: one two}
        - {speaker: ana, say: a b c d, face: sad, when: {target: ben, should_speak: no}}
        - {speaker: ana, say: e f, tone: glum, when: {target: ben, should_speak: yes, reply: Sorry.}}
        - {speaker: ben, say: later words}
    """)
    assert (no.at_s, no.turn_end_s, no.reference) == (2.5, 3.7, None)
    assert (yes.at_s, yes.sweep_from_s, yes.reference) == (4.0, 2.2, "Sorry.")
    assert yes.target == "the man in the red shirt"
    assert yes.context.endswith(
        "the woman in the green jacket (looking sad, in a slow, low, glum voice): e f"
    )
    assert (yes.twin, yes.tags) == (None, {})


MEETING = """
    - {speaker: ben, say: one two}
    - {speaker: ana, say: a b c d, when: {target: ben, should_speak: no}}
    - {speaker: ana, say: e f}
    - {speaker: ana, say: g h, when: {target: ben, should_speak: yes}}
    - {speaker: ana, say: i j k l, when: {target: ben, should_speak: yes}}
    - {speaker: ben, say: m n, when: {target: ana, should_speak: no}}
"""


def played(items):
    return [turn_of(item, Settings()) for item in items]


def test_a_live_call_plays_the_whole_turn_and_no_earlier_one(unfilmed):
    items = staged(MEETING)
    assert played(items) == [(1.2, 4.6), (1.2, 4.6), (5.6, 6.6), (7.6, 8.1)]
    assert [item.speech_end_s for item in items] == [4.6, 4.6, 6.6, 8.1]
    assert items[2].sweep_from_s == 6.6


def test_a_live_call_plays_on_where_a_third_person_takes_the_floor(unfilmed):
    lines = """
        - {speaker: ana, say: a b, when: {target: ben, should_speak: no}}
        - {speaker: cal, say: c d}
        - {speaker: cal, say: e f}
        - {speaker: ana, say: g h}
    """
    assert played(staged(lines, CAST + "  cal: {voice: cori, wears: blue shirt}\n")) == [(0.3, 3.2)]


def test_a_suite_staged_without_its_turns_gets_them_and_can_be_staged_again(unfilmed):
    suite = stage(write_script(MEETING), "out")
    old = suite.replace(items=tuple(i.replace(turn_start_s=None, speech_end_s=None) for i in suite.items))
    write_sealed(old, Path("out"))
    assert played(load_suite("out").items)[1:3] == [(1.2, 4.6), (5.6, 6.6)]
    assert stage(write_script(MEETING), "out") == suite
    write_sealed(old.replace(notes={}), Path("out"))
    assert load_suite("out").items == old.items


def test_right_answers_are_spread_evenly_and_follow_the_seed(unfilmed):
    why = "why: {question: Why, options: [w, x, y, z], answer: x}"
    lines = "\n".join(f"- {{speaker: ana, say: line {number}, {why}}}" for number in range(8))
    items = staged(lines)
    assert sorted(item.answer for item in items) == list("AABBCCDD")
    assert {item.options[LETTERS.index(item.answer)] for item in items} == {"x"}
    assert staged(lines) == items
    assert staged(lines, seed=1) != items


def test_why_twins_keep_one_order_of_options(unfilmed):
    lines = """
        - speaker: ana
          say: We are moving.
          why: {question: How is she, options: [glad, sad, cross]}
          twins: {a: {why: {answer: glad}}, b: {why: {answer: sad}}}
    """
    first, second = staged(lines, TWINS)
    assert first.options == second.options
    assert [item.options[LETTERS.index(item.answer)] for item in (first, second)] == ["glad", "sad"]


def test_the_command_writes_a_suite_that_credits_no_model(unfilmed, capsys):
    stage_command(write_script(WHO.replace("SHOT", "cut"), TWINS), Path("my suite"))
    assert "2 who, 0 when, 0 how, 0 why and 0 emotion items" in (printed := capsys.readouterr().out)
    assert "socialcue run 'my suite'" in printed
    assert "model-written" not in load_suite(Path("my suite/suite.json")).notes["all"]


def test_an_edited_suite_is_not_overwritten(unfilmed):
    staged(WHO.replace("SHOT", "cut"), TWINS)
    path = Path("out/suite.json")
    path.write_text(edited := path.read_text().replace("Who says", "Who shouts"))
    with pytest.raises(InputError, match="edited"):
        staged(WHO.replace("SHOT", "cut"), TWINS)
    assert path.read_text() == edited


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("- {speaker: ana, say: Hello}", "asks nothing"),
        ("- {speaker: ana, say: Hello, feeling: sad}", "has only one feeling"),
        (WHO.replace("shot: SHOT", "over: {speaker: ben, say: a b c d e}"), "outlasts"),
    ],
)
def test_a_scene_that_cannot_give_items_is_refused(unfilmed, lines, message):
    with pytest.raises(InputError, match=message):
        staged(lines, TWINS)


def test_without_piper_the_install_command_is_given(monkeypatch):
    monkeypatch.setitem(sys.modules, "piper", None)
    with pytest.raises(InputError, match=r"pip install '\.\[stage\]'"):
        staged(WHO.replace("SHOT", "cut"), TWINS)
    assert not Path("out").exists()
