import json

import pytest

from socialcue import api
from socialcue.core.errors import InputError
from socialcue.nets import embeddings, speech
from tests.support.runs import number_of, run_items, socialcue, values, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response
from tests.support.traces import TRACE, why


def replying(*replies):
    return lambda request: replies[number_of(request)]


def run_why(items, *replies, **settings):
    return run_items(items, replying(*replies), **{"input": "none"} | settings)


def test_a_users_own_trace_gets_every_metric_and_a_replay_embeds_nothing(monkeypatch):
    item = why(0, trace=TRACE, transcript="Leave me alone, please.")
    run = run_why([item], json.dumps({"answer": "B", "steps": TRACE[::-1]}))
    found = values(run)
    assert [name for name in run.results.unknown if name.startswith("why.")] == ["why.contradiction"]
    assert (found["why.accuracy"], found["why.quote_support"], found["why.similarity_step"]) == (100, 100, 1)
    assert found["why.difference_sequence"] == pytest.approx(1 / 3)
    assert [match.step for match in next(run.outcomes()).alignment] == [2, 1, 0]
    assert list(run.results.baselines) == ["why.accuracy"]
    monkeypatch.setattr(embeddings, "embed", None)
    assert values(api.score(run)) == found


def test_the_model_is_told_nothing_of_the_trace_or_the_transcript():
    prompts = []
    run_items(
        [why(0, trace=TRACE, transcript="Secret words.")],
        lambda request: prompts.append(request.prompt) or "B",
    )
    assert "B. She is upset." in prompts[0]
    assert not any(text in prompts[0] for text in ("Secret", *(step["text"] for step in TRACE)))


def test_without_a_reference_the_counts_remain_and_the_rest_say_why():
    run = run_why(
        [why(0), why(1, answer=None)], "1. She frowns.\n2. She nods.\n3. She sighs.\nAnswer: B", "A"
    )
    found = values(run)
    assert (found["why.accuracy"], run.results["why.accuracy"].n) == (100, 1)
    assert [found[f"why.given_{kind}steps"] for kind in ("", "visual_", "vocal_", "verbal_")] == [
        1.5,
        1,
        0.5,
        0,
    ]
    assert found["why.similarity_trace"] is found["why.visual_steps"] is found["why.quote_support"] is None
    assert "reference trace" in run.results.unknown["why.num_steps"]
    assert "the key-free tagger (1)" in run.results.notes["why"][0]


def test_an_answer_without_steps_and_steps_without_an_answer():
    run = run_why([why(0, trace=TRACE), why(1, trace=TRACE)], "B", json.dumps({"steps": TRACE}))
    bare, undecided = run.outcomes()
    assert (bare.status, bare.steps, bare.trace_scores["similarity_trace"]) == ("answered", (), 0)
    assert (undecided.status, undecided.trace_scores["similarity_trace"]) == ("unread", 1)
    assert [values(run)[f"why.{name}"] for name in ("accuracy", "unread", "num_steps")] == [50, 50, 1.5]


def test_a_failed_call_is_a_wrong_answer_and_no_trace():
    with ChatService(
        "vllm", lambda call: "B" if "Question 0" in call.prompt else Response(400, "No.")
    ) as model:
        run = run_items([why(0, trace=TRACE), why(1, trace=TRACE)], model.spec(), input="none")
    assert (values(run)["why.accuracy"], values(run)["why.num_steps"]) == (50, None)
    assert (run.results["why.similarity_trace"].n, run.results["why.quote_support"].n) == (2, 0)


def test_quotations_are_checked_against_what_was_heard(monkeypatch):
    monkeypatch.setattr(speech, "heard_text", lambda *_: "Leave me alone.")
    run = run_why([why(0)], 'She says "leave me alone". He says "never".', with_transcript="heard")
    assert values(run)["why.quote_support"] == 50


MIXED = json.dumps({"answer": "B", "steps": [{"text": "She nods.", "tags": []}, {"text": "She frowns."}]})


def test_a_model_tagger_gets_only_the_untagged_steps_and_only_once():
    with ChatService("vllm", lambda call: '{"tags": [["external knowledge"]]}') as tagger:
        run = api.score(run_why([why(0)], MIXED, tagger=tagger.spec()))
    (outcome,), (call,) = run.outcomes(), tagger.calls
    assert '["She frowns."]' in call.prompt
    assert [step.tags for step in outcome.steps] == [(), ("external",)]
    assert outcome.tagged_by == f"the model itself and {tagger.spec()}"


@pytest.mark.parametrize("verdict", ["Visual.", '{"tags": [["smell"]]}', '{"tags": [[], []]}'])
def test_the_key_free_tagger_stands_in_for_an_unreadable_one_and_says_so(verdict):
    with ChatService("vllm", lambda call: verdict) as tagger:
        (outcome,) = run_why([why(0)], MIXED, tagger=tagger.spec()).outcomes()
    assert outcome.steps[1].tags == ("visual",)
    assert "could not be read" in outcome.tagged_by


def test_a_failed_tagger_leaves_the_tags_unknown():
    with ChatService("vllm", lambda call: Response(400, "No thanks.")) as tagger:
        run = run_why([why(0, trace=TRACE)], MIXED, tagger=tagger.spec())
    found = values(run)
    assert (run.results.complete, found["why.accuracy"], found["why.num_steps"]) == (False, 100, 1)
    assert found["why.visual_steps"] is found["why.given_visual_steps"] is None
    assert any("No thanks" in note for note in run.results.notes["all"])


def test_an_unknown_tag_in_a_suite_names_the_item():
    with pytest.raises(InputError, match=r"item y0: .*'smell'"):
        run_why([why(0, trace=[{"text": "Smoke.", "tags": ["smell"]}])], "B")


def test_the_import_tables_json(tmp_path):
    row = {"id": "y0", "why": {"answer": "B", "steps": TRACE}}
    (tmp_path / "answers.jsonl").write_text(json.dumps(row))
    printed = socialcue(
        "import", "answers.jsonl", "--suite", write_items([why(0, trace=TRACE)]), "--out", "run"
    )
    assert printed.status == 0
    assert json.loads((tmp_path / "run" / "items.jsonl").read_text())["steps"] == TRACE
