import asyncio
from math import sqrt
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given, settings, strategies as st

from socialcue.axes.why.alignment import align
from socialcue.axes.why.scores import quote_support, tag_scores, text_scores
from socialcue.axes.why.tagger import TAGS
from socialcue.core.items import Step
from socialcue.nets import embeddings


async def in_a_thread(name, inputs, work):
    return await asyncio.to_thread(work)


EXAM = SimpleNamespace(compute=in_a_thread)


def scores(steps, reference):
    alignment = asyncio.run(align(steps, reference, EXAM))
    return text_scores(steps, reference, alignment) | tag_scores(steps, reference)


def trace(*steps):
    return [Step(text=text, tags=tags) for text, *tags in steps]


REFERENCE = trace(("angry", "visual"), ("afraid", "vocal", "external"))
MODEL = trace(("furious", "visual"), ("glad", "visual"), ("plain", "verbal", "external"))
VECTORS = {"angry": (1, 0), "afraid": (0, 1), "furious": (0.8, 0.6), "glad": (0, 1), "plain": (0.6, -0.8)}


@pytest.fixture
def batches(monkeypatch):
    seen = []
    monkeypatch.setattr(
        embeddings, "embed", lambda texts: seen.append(texts) or np.array([VECTORS[t] for t in texts])
    )
    return seen


def test_every_metric_on_a_case_worked_by_hand(batches):
    assert scores(MODEL, REFERENCE) == pytest.approx(
        {
            # The sums are (1.4, 0.8) and (1, 1).
            "similarity_trace": 2.2 / sqrt(2.6 * 2),
            "similarity_step": (0.8 + 1 + 0.6) / 3,
            "similarity_num_steps": 2,  # 0.6 does not exceed 0.6
            # visual visual verbal external -> visual vocal external: one change and one deletion.
            "difference_sequence": 1 - 2 / 4,
            "emotion": 1,  # anger; joy and fear are not shared
            "all_modality_steps": 1,  # visual; external is no modality
            "visual_steps": 1,
            "verbal_steps": 0,
            "vocal_steps": 0,
            "external_steps": 1,
            "num_steps": 1,
        },
        abs=1e-6,
    )
    matches = asyncio.run(align(MODEL, REFERENCE, EXAM)).matches
    assert [(match.step, match.cosine) for match in matches] == [(0, 0.8), (1, 1), (0, 0.6)]


def test_an_empty_trace_scores_zero_on_all_but_the_step_count():
    found = scores([], REFERENCE)
    assert found.pop("num_steps") == 2
    assert (len(found), set(found.values())) == (10, {0})


def test_a_reference_without_tags_gives_no_score_that_needs_them():
    assert tag_scores(MODEL, trace(("angry",))) == {}


def test_items_that_wait_together_are_embedded_together(batches):
    async def soon(name, inputs, work):
        await asyncio.sleep(0)
        return work()

    async def both():
        exam = SimpleNamespace(compute=soon)
        return await asyncio.gather(align(MODEL[:1], REFERENCE, exam), align(MODEL[1:], REFERENCE, exam))

    together = asyncio.run(both())
    assert [sorted(batch) for batch in batches] == [sorted(VECTORS)]
    assert together == [asyncio.run(align(part, REFERENCE, EXAM)) for part in (MODEL[:1], MODEL[1:])]


SENTENCES = [
    "She smiles happily.",
    'He says "go away".',
    "His voice shakes with fear.",
    "A sigh means relief.",
]
STEPS = st.builds(
    Step, text=st.sampled_from(SENTENCES), tags=st.lists(st.sampled_from(TAGS), min_size=1, unique=True)
)
TRACES = st.lists(STEPS, min_size=1, max_size=5)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(TRACES)
def test_a_trace_against_itself_is_wholly_similar(steps):
    found = scores(steps, steps)
    assert found["similarity_trace"] == found["similarity_step"] == found["difference_sequence"] == 1
    assert (found["similarity_num_steps"], found["num_steps"]) == (len({step.text for step in steps}), 0)


@settings(max_examples=20, derandomize=True, deadline=None)
@given(TRACES, TRACES, st.data())
def test_reordering_changes_only_the_sequence(steps, reference, data):
    before, after = scores(steps, reference), scores(data.draw(st.permutations(steps)), reference)
    del before["difference_sequence"], after["difference_sequence"]
    assert after == pytest.approx(before, abs=2e-6)


@pytest.mark.parametrize(
    ("text", "support"),
    [
        ('She says "I don\'t want it" and "take it back".', 50),
        ("She says “i DON’T want it!”", 100),
        ("She says 'I don't want it' to the boys' mother.", 100),
        ('She says "Honestly ... want it".', 100),
        ('She says "want it ... honestly".', 0),
        ('She says "I do want it".', 0),
        ('She says "on".', 0),
        ("她说“不想要”。", 100),
        ("She's tense, and the boys' mother isn't.", None),
        ('"Upset" fits best.', None),
        ('She says "upset".', 0),
    ],
)
def test_quote_support(text, support):
    transcript = "Honestly,\nI don't want it. 我不想要这个"
    assert quote_support(trace((text,)), transcript, ["How is she?", "She is upset."]) == support


def test_a_quotation_is_unknown_without_a_transcript_and_invented_in_silence():
    steps = trace(('She says "hello there".',))
    assert (quote_support(steps, None, []), quote_support(steps, "", [])) == (None, 0)
