import json

import pytest
from hypothesis import given, settings, strategies as st

from socialcue.axes.why.reading import read_trace
from socialcue.core.items import Step
from socialcue.core.questions import Reply
from socialcue.core.responses import Usage
from socialcue.models.base import reply_of
from tests.support.recordings import SHARED, needs_shared

OPTIONS = ["She is glad.", "She is upset.", "She is bored.", "She is lost."]
TEXTS = ["She frowns.", "Her voice drops."]
TAGGED = [("She frowns.", ("visual",)), ("Her voice drops.", ("vocal", "external"))]


def read(text, **fields):
    return read_trace(Reply(text=text, **fields), OPTIONS)


@pytest.mark.parametrize(
    "reply",
    [
        '{"answer": "B", "steps": [{"text": "She frowns.", "tags": ["visual"]}, '
        '{"text": "Her voice drops.", "tags": ["vocal", "external"]}]}',
        'Here it is:\n```json\n{"Steps": [{"step": 1, "evidence": "She frowns.", "modality": "Visual"}, '
        '{"step": "Her voice drops.", "tags": "vocal, external knowledge"}], "final_answer": "B"}\n```',
        '{"steps": ["She frowns.", "Her voice drops."], "answer": "B. She is upset.", '
        '"modalities": [["visual"], ["vocal", "external knowledge"]]}',
        "{'answer': 'B', 'steps': [['She frowns.', ['visual']], "
        "['Her voice drops.', ['vocal', 'external']],]}",
        '[{"text": "She frowns.", "tags": ["visual"]}, '
        '{"text": "Her voice drops.", "tags": ["vocal", "external"]}]\nAnswer: B',
        '{"out": {"answer": "B", "steps": ["[visual] She frowns.", "[vocal][external] Her voice drops."]}}',
        '{"answer": "B", "steps": [{"text": "She frowns.", "tags": ["visual"]}, '
        '{"text": "Her voice drops.", "tags": ["vocal", "external"]}, {"text": "And th',
        "1. [visual] She frowns.\n2. [vocal, external] Her voice drops.\nAnswer: B",
        "**Answer: B**\n\n1. **Visual:** She frowns.\n2. **Vocal / external knowledge**: Her voice drops.",
        "Step 1 (visual): She frowns.\nStep 2 (vocal, external): Her voice drops.\nThe answer is B.",
        "- She frowns. (visual)\n- Her voice drops. [vocal, external_knowledge]\n\nFinal answer: (B)",
        "1. She frowns.\n   Tags: visual\n2. Her voice drops.\n   - Tags: [vocal, external]\nAnswer: B",
        "### Visual cues\n- She frowns.\n\nVocal and external evidence:\n- Her voice drops.\n\nAnswer: B",
        "[visual] She frowns. [vocal, external] Her voice drops. The answer is B.",
        "She frowns. [visual] Her voice drops. [vocal, external]\nAnswer: B",
        "She frowns (visual). Her voice drops (vocal, external). The answer is B.",
        "Visual: She frowns.\nVocal, external: Her voice drops.\nAnswer: B",
        '<think>Maybe A? She nods.</think>{"answer": "B", "steps": ["She frowns. (visual)", '
        '"Her voice drops. - vocal, external"]}',
    ],
)
def test_a_tagged_trace_in_any_form(reply):
    assert read(reply) == ("B", TAGGED)


@pytest.mark.parametrize(
    "reply",
    [
        "She frowns. Her voice drops. So the answer is B.",
        "B. She is upset.\nShe frowns. Her voice drops.",
        "Answer: B\nReasoning: She frowns. Her voice drops.",
        "Let me think step by step.\n\n1) She frowns.\n2) Her voice drops.\n\nIt all fits. Answer: B",
        "Answer: B. Steps: 1. She frowns. 2. Her voice drops.",
        "**Step 1:**\nShe frowns.\n\n**Step 2:**\nHer voice drops.\n\n**Answer:**\nB",
        "1. She frowns.\n2. Her voice drops.\n3. Therefore, the answer is B.",
        "<context>She frowns.</context><think>Let me listen. Her voice drops.</think><answer>B</answer>",
        "<think>She may be bored.</think>\n1. She frowns.\n2. Her voice drops.\nAnswer: B",
        "<steps><step>She frowns.</step><step>Her voice drops.</step></steps><answer>B</answer>",
        '{"answer": "B", "reasoning": "She frowns. Her voice drops."}',
        'She frowns. Her voice drops.\n{"answer": "B"}',
        '{"answer": "B", "steps": [{"text": "She frowns."}, {"text": "Her voice drops.", "tag": "smell"}]}',
        "1. [gesture] She frowns.\n2. [vocal, mood] Her voice drops.\nAnswer: B",
    ],
)
def test_steps_without_known_tags_are_left_to_the_tagger(reply):
    assert read(reply) == ("B", [(text, None) for text in TEXTS])


@pytest.mark.parametrize(
    "reply",
    [
        *("I think it's B.", "The answer to the question is B."),
        *("B", "(B)", "b", "**B**", "B. She is upset.", "B) She is upset", "The answer is B.", "Option B"),
        *("The correct answer is: B. She is upset.", "Answer: She is upset.", "<answer>B</answer>"),
        *(
            "I would choose B.",
            "B is correct.",
            r"\boxed{B}",
            '{"answer": "B"}',
            '{"answer": "B", "steps": []}',
        ),
        *('{"answer": "B", "steps": null}', '{"answer": "B", "steps": [{"text": " "}, 3]}'),
    ],
)
def test_an_answer_alone_has_an_empty_trace(reply):
    assert read(reply) == ("B", [])


@pytest.mark.parametrize(
    "reply",
    [
        "1. A woman frowns.\n2. Her voice drops.",
        "A woman frowns. Her voice drops.",
        '{"steps": ["A woman frowns.", "She is upset."]}',
        '{"answer": "E", "steps": ["A woman frowns.", "Option B is close."]}',
    ],
)
def test_steps_without_an_answer_are_still_a_trace(reply):
    choice, steps = read(reply)
    assert (choice, len(steps), steps[0].text) == (None, 2, "A woman frowns.")


def test_json_with_bare_quotation_marks():
    reply = '{"steps": [{"text": "She says "no", then \\"go\\".", "tags": ["verbal"]}], "answer": "B"}'
    assert read(reply) == ("B", [('She says "no", then "go".', ("verbal",))])


def test_a_line_with_an_unknown_label_is_kept_among_tagged_ones():
    steps = read("Visual: She frowns.\nVocal: She sighs.\nPosture: She slumps.")[1]
    assert steps[2] == ("Posture: She slumps.", None)


def test_a_step_with_a_title_keeps_its_body():
    steps = read("Step 1: Her face\nShe frowns.\nStep 2: Her voice drops\nB")[1]
    assert [step.text for step in steps] == ["Her face She frowns.", "Her voice drops"]


def test_an_empty_list_of_tags_is_kept():
    assert read("1. She frowns. Tags: []")[1] == [("She frowns.", ())]
    assert read('{"answer": "B", "steps": [{"text": "She frowns.", "tags": []}]}')[1] == [("She frowns.", ())]


def test_the_reason_beside_an_answer_is_a_step():
    assert read("The answer is B because her voice drops.") == ("B", [("her voice drops.", None)])


def test_sentences_are_not_split_inside_quotations_titles_or_numbers():
    wanted = [
        'Mr. Li says, "No. Not now. Go away!"',
        "At 2.5 s he waits... and then leaves (e.g. to hide. Or to cry).",
        "She says 'I can't. Really.' and sits.",
        "Is she glad? No, she frowns.",
    ]
    assert [step.text for step in read(" ".join(wanted))[1]] == wanted


def test_a_list_item_is_one_step_however_many_sentences_it_has():
    steps = read("1. She frowns. She looks\n   away.\n2. Her voice drops.")[1]
    assert [step.text for step in steps] == ["She frowns. She looks away.", "Her voice drops."]


def test_thinking_that_a_route_set_apart_gives_the_same_trace():
    text = "<context>She frowns.</context><think>Her voice drops.</think><answer>B</answer>"
    assert read_trace(reply_of(text, "stop", Usage()), OPTIONS) == read(text)


def test_an_echo_of_the_prompt_is_no_evidence():
    prompt = 'Why? Reply as {"steps": [{"text": "Some words", "tags": []}], "answer": "A"}'
    assert read_trace(Reply(text=f"{prompt}\nB"), OPTIONS, prompt) == ("B", [])


def test_a_refusal_has_no_trace():
    assert read("I cannot describe people.", finish="refused") == (None, [])


PIECES = [*'{}[]":,\n ', '"steps"', '"text"', '"answer"', '"tags"', "1. ", "- ", "[visual]", "<think>", "B"]
PIECES += ['"\\ud83d"', "null", "She frowns.", "Answer:", "#", "'", "&a", "*a", "?"]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=20).map("".join))
def test_any_reply_gives_steps_that_can_be_stored(reply):
    assert all(Step(text=step.text).model_dump_json() for step in read(reply)[1])


@needs_shared("social-genome/model_traces.jsonl")
def test_real_traces_split_into_whole_sentences():
    rows = map(json.loads, (SHARED / "social-genome" / "model_traces.jsonl").read_bytes().splitlines())
    for row in rows:
        options = [option[3:] for option in row["options"]]
        choice, steps = read_trace(Reply(text=row["solution"]), options)
        assert choice == row["answer"]
        assert 10 <= len(steps) <= 40
        assert sum(len(step.text) for step in steps) > 0.8 * len(row["solution"])
        for text, _ in steps:
            assert 2 <= len(text.split()) <= 80
            assert not set("<>*\n") & set(text)
            assert text.count('"') % 2 == 0
            assert text.count("(") == text.count(")")
