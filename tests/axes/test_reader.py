import json
import re
from itertools import product

import pytest
from hypothesis import given, settings, strategies as st

from socialcue.axes.reader import answer_text, json_objects, read_choice, read_utterance, read_yes_no
from socialcue.core.questions import Reply
from tests.support.recordings import SHARED, needs_shared
from tests.support.replies import CHOSEN, NEITHER, NO, PROMPT, UNREAD, YES

OPTIONS = (
    'The man says, "We need a plan B."',
    'The woman says, "We need a plan B."',
    "The man said he was wrong about the train.",
    "The woman said she was wrong about the train.",
)
UNKNOWN = ("?",) * 4


def misread(forms, options, chooses):
    """Each form is tried with every letter in each part."""
    found = {}
    for form, letters in product(forms, ("ABC", "BAD", "CDA", "DCB")):
        text = form
        for mark, letter in zip("XYW", letters, strict=True):
            text = re.sub(rf"(?<![A-Z]){mark}(?![A-Za-z])", letter, text)
        if (read := read_choice(Reply(text=text), options, PROMPT)) != (letters[0] if chooses else None):
            found[text] = read
    return found


@pytest.mark.parametrize("options", [OPTIONS, UNKNOWN])
def test_a_choice_is_read_in_any_form(options):
    assert misread(CHOSEN, options, chooses=True) == {}


def test_a_reply_that_chose_nothing_is_unread():
    assert misread(UNREAD, OPTIONS, chooses=False) == {}


def test_an_answer_followed_by_its_reasons():
    assert (
        read_choice(Reply(text="The answer is **B**. Option A fails because he is silent."), OPTIONS) == "B"
    )


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("b", "B"),
        ("(c)", "C"),
        ("a) the one in red", "A"),
        ("the answer is a.", "A"),
        ("Ｂ．", "B"),
        (OPTIONS[0], "A"),
        ("the woman said: “we need a plan B”", "B"),
        (f"The answer is: {OPTIONS[2]}", "C"),
        (f"**{OPTIONS[3]}** She looks sorry.", "D"),
        (f"In the video, {OPTIONS[3].lower()}", "D"),
        (f"From 0:02 to 0:05, {OPTIONS[3].lower()}", "D"),
        (f"C. {OPTIONS[2]}", "C"),
        (f"A. {OPTIONS[2]}", None),
        (f"{OPTIONS[2]} {OPTIONS[3]}", None),
        (f"{OPTIONS[2]} That is not what happens.", None),
        ("The woman next to the man said he was wrong about the train.", None),
        ("The man speaks.", None),
        ("We need a plan B.", None),
    ],
)
def test_small_letters_and_an_options_own_words(text, letter):
    assert read_choice(Reply(text=text), OPTIONS) == letter


def test_the_words_of_a_repeated_option_choose_neither():
    options = ("He waves at her.", "She leaves.", "He waves at her.")
    assert read_choice(Reply(text="He waves at her."), options) is None
    assert read_choice(Reply(text="C. He waves at her."), options) == "C"


def test_how_a_reply_ended_counts():
    assert read_choice(Reply(text="The answer is B. She", finish="truncated"), OPTIONS) == "B"
    assert read_choice(Reply(text="The first line matches B, and", finish="truncated"), OPTIONS) is None
    assert read_choice(Reply(text="A", finish="refused"), OPTIONS) is None


@pytest.mark.parametrize(
    ("opening", "closing"),
    [
        ("<|channel>thought\n", "<channel|>"),
        (
            "<|start|>assistant<|channel|>analysis<|message|>",
            "<|end|><|start|>assistant<|channel|>final<|message|>",
        ),
        ("analysis", "assistantfinal"),
        ("[THINK]", "[/THINK]"),
        ("◁think▷", "◁/think▷"),
        ("<seed:think>", "</seed:think>"),
        ("<|START_THINKING|>", "<|END_THINKING|>"),
    ],
)
def test_no_familys_thinking_is_read_as_its_answer(opening, closing):
    texts = (
        f"{opening}The answer is A.{closing}B",
        f"The answer is A.{closing}B",
        f"{opening}So the answer is A.",
    )
    assert [read_choice(Reply(text=text), OPTIONS) for text in texts] == ["B", "B", None]


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("Okay, I must decide. The line goes quiet, so the answer could be yes. Then again, the", None),
        ("Hmm, so the answer is no. Let me check the", None),
        ("Let me weigh each.\nYes: she has paused, and", None),
        ("Yes. She has paused, and", "yes"),
        ("**Answer:** no, because she", "no"),
        ("She has paused.\nFinal answer: yes\nThe reason is", "yes"),
    ],
)
def test_a_reply_that_was_cut_off_counts_only_if_it_answered_outright(text, choice):
    assert read_yes_no(Reply(text=text, finish="truncated")) == choice


def test_untagged_thinking_that_was_cut_off_is_no_utterance():
    texts = ("Okay, the user wants a reply as the waiter. I could", "Okay, let me check that for")
    assert [read_utterance(Reply(text=text, finish="truncated")) for text in texts] == ["", texts[1]]


@pytest.mark.parametrize(
    ("thinking", "letter"),
    [
        ("B", "B"),
        ("The answer is **B**.", "B"),
        (f"C. {OPTIONS[2]}", "C"),
        ('{"answer": "B"}', "B"),
        ("B?", None),
        ("The man speaks first. The answer is B.", None),
    ],
)
def test_a_reply_that_came_only_as_thinking_is_read_if_it_is_just_an_answer(thinking, letter):
    assert read_choice(Reply(thinking=thinking), OPTIONS) == letter
    assert read_choice(Reply(thinking=thinking, finish="truncated"), OPTIONS) is None


@pytest.mark.parametrize(("texts", "choice"), [(YES, "yes"), (NO, "no"), (NEITHER, None)])
def test_yes_and_no(texts, choice):
    assert {text: read_yes_no(Reply(text=text)) for text in texts} == dict.fromkeys(texts, choice)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('"I\'m sorry."', "I'm sorry."),
        ("'It's fine.'", "It's fine."),
        ("☞“Thanks.”<|im_end|>", "Thanks."),
        ("<think>Be kind.</think>\n\nThat's okay.", "That's okay."),
        ("<think>Be kind", ""),
        (f"user\n{PROMPT}\nassistant\nGo on.", "Go on."),
        ('"Fine" is not "good"', '"Fine" is not "good"'),
        ("Mia: **No**, 2 < 3 (really).\nOK?", "Mia: **No**, 2 < 3 (really).\nOK?"),
        ("Ask my assistant: she knows.", "Ask my assistant: she knows."),
    ],
)
def test_an_utterance_loses_only_its_wrapping(text, said):
    assert read_utterance(Reply(text=text), PROMPT) == said


def test_json_is_found_among_prose_and_broken_objects():
    assert json_objects('So {"a": ```json\n{"b": {"c": 1}}\n``` and {"d": 2}') == [{"b": {"c": 1}}, {"d": 2}]


_PIECES = [
    *'AB.\n "(*?:,#~',
    "answer is ",
    "<think>",
    "</think>",
    "assistant\n",
    " or ",
    "not ",
    "\\boxed{",
    "yes",
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(_PIECES) | st.text(max_size=3), max_size=20).map("".join))
def test_any_text_gives_an_offered_letter_or_none(text):
    reply = Reply(text=text)
    assert read_choice(reply, OPTIONS[:2]) in ("A", "B", None)
    assert read_yes_no(reply) in ("yes", "no", None)
    assert len(answer_text(reply)) <= len(text)


@needs_shared("socialomni/raw_replies.jsonl")
def test_real_replies_are_read_as_intended():
    for line in (SHARED / "socialomni" / "raw_replies.jsonl").read_text(encoding="utf-8").splitlines():
        row = json.loads(line)
        reply = Reply(text=row["text"])
        if row["task"] == "when":
            assert read_yes_no(reply) == {"A": "yes", "B": "no", None: None}[row["intended"]], row["form"]
        else:
            options = [option[3:] for option in row["options"]] if row["options"] else UNKNOWN
            assert read_choice(reply, options) == row["intended"], row["form"]
