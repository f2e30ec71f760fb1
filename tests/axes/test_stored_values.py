"""Values that are computed once and stored follow their rule. Paid replies stay."""

import json
import runpy
from pathlib import Path

import pytest

from socialcue import api
from socialcue.axes import why as why_axis
from socialcue.axes.how import similarity
from socialcue.axes.why import alignment
from socialcue.nets import embeddings, weights
from tests.support.runs import run_items, values, when
from tests.support.traces import TRACE, why


def edited(module, old="", new=""):
    source = Path(module.__file__).read_text(encoding="utf-8")
    assert old in source
    copy = Path(f"{module.__name__}.py")
    copy.write_text(source.replace(old, new), encoding="utf-8")
    return str(copy)


def scored_again(item, reply, change):
    calls = []

    def model(request):
        calls.append(request)
        return reply

    run = run_items([item], model, judges=["similarity"], timing="point", input="none")
    calls.clear()
    change()
    again = api.score(run)
    assert (calls, again.results.complete) == ([], True)
    return values(run), values(again)


def test_a_changed_similarity_rule_is_computed_again_with_no_call(monkeypatch):
    def change():
        for name, value in runpy.run_path(edited(similarity, "(0.0, 90.0, 100.0)", "(0, 9, 10)")).items():
            if not name.startswith("__"):
                monkeypatch.setattr(similarity, name, value)

    before, after = scored_again(when(0, reference="Of course."), "Of course.", change)
    assert (before["how.similarity"], after["how.similarity"]) == (100, 10)


def test_a_changed_alignment_rule_is_computed_again_with_no_call(monkeypatch):
    def change():
        changed = runpy.run_path(edited(alignment, "_DECIMALS = 6", "_DECIMALS = 1"))
        monkeypatch.setattr(why_axis, "align", changed["align"])

    reply = json.dumps({"answer": "B", "steps": ["She looks cross."]})
    before, after = scored_again(why(0, trace=TRACE), reply, change)
    assert (
        before["why.similarity_trace"]
        != after["why.similarity_trace"]
        == round(before["why.similarity_trace"], 1)
    )


@pytest.mark.parametrize(("module", "old"), [(embeddings, "_MOST_TOKENS = "), (weights, '-L6-v2": "')])
def test_a_rules_version_follows_the_network(monkeypatch, module, old):
    monkeypatch.setattr(module, "__file__", edited(module, old, f"{old}1"))
    assert runpy.run_path(similarity.__file__)["RULE_VERSION"] != similarity.RULE_VERSION
