import json
from pathlib import Path

import pytest

from socialcue import api
from socialcue.core.errors import InputError
from socialcue.files.tables import write_table
from socialcue.runs.importing import import_answers
from socialcue.runs.opening import open_run
from tests.support.runs import run_items, socialcue, values, when, who
from tests.support.services.chat import ChatService
from tests.support.socialomni import level_1, level_2, write_benchmark

WHY = who(9, "B", id="y1", axis="why")
ITEMS = [who(1), who(2), when(1, reference="Yes."), when(2, reference="No."), when(3, False), WHY]


def imported(rows, file="table.csv", items=ITEMS):
    """The suite's media does not exist."""
    Path("suite.json").write_text(json.dumps({"items": items}))
    if file.endswith(".jsonl"):
        Path(file).write_text("\n".join(map(json.dumps, rows)))
    else:
        write_table(Path(file), rows)
    return import_answers(file, "suite.json", "run")


def statuses(run):
    return {outcome.id: outcome.status for outcome in run.outcomes()}


@pytest.mark.parametrize("file", ["table.csv", "table.xlsx", "table.jsonl"])
def test_each_format_gives_the_same_scores(file):
    rows = [
        {"id": "w1", "who": "The answer is **A**."},
        {"id": "w2", "who": ""},
        {"id": "t1", "when": "Yes", "how": "Sure.", "judge:one": 100, "judge:two": 50},
        {"id": "t2", "when": "A", "judge:one": 0, "judge:two": 0},
        {"id": "t3", "when": "B"},
        {
            "id": "y1",
            "why": json.dumps({"answer": "B", "steps": [{"text": "She sighs.", "tags": ["vocal"]}]}),
        },
    ]
    run = imported(rows, file)
    expected = {
        "who.accuracy": 50,
        "who.unread": 50,
        "when.accuracy": 100,
        "how.q_gold": 37.5,
        "why.accuracy": 100,
    }
    assert {name: values(run)[name] for name in expected} == expected
    assert (run.results.complete, run.results.name) == (True, "table")
    assert api.score(run).results == run.results


def test_only_the_tables_columns_are_planned_and_a_missing_row_is_pending(caplog):
    run = imported([{"id": "w1", "who": "A", "whn": "B"}])
    assert "not imported: whn" in caplog.text
    assert statuses(run) == {"w1": "answered", "w2": "pending"}
    assert not run.results.complete


def test_an_absent_reply_was_never_asked_and_an_absent_score_is_missing():
    rows = [{"id": "t1", "when": "A", "how": "Hi.", "judge:a": 75, "judge:b": 25}, {"id": "t3", "when": "B"}]
    run = imported([*rows, {"id": "t2", "when": "B"}])
    assert [values(run)[f"how.{name}"] for name in ("q_gold", "q_ens", "coverage")] == [None, 50, 50]
    assert run.results.complete
    run = imported([*rows, {"id": "t2", "when": "A", "how": "Hi.", "judge:a": 0}])
    assert (values(run)["how.q_ens"], statuses(run)["t2"]) == (None, "pending")


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([{"id": "w1", "who": "A"}, {"id": "w7", "who": "A"}], "row 3: the suite has no item 'w7'"),
        ([{"id": "w1", "who": "A"}, {"id": "w1", "who": "B"}], r"'w1' is repeated \(row 2, row 3\)"),
        ([{"id": "w1", "who": "A"}] * 2 + [{"id": "w7", "who": "B"}], r"(?s)'w1' is repeated.*'w7'"),
        ([{"id": "t1", "judge:a": 101}], "row 2, judge:a: '101' is not a score"),
        ([{"id": "t1", "judge:a": "good"}], "'good' is not a score"),
        ([{"id": "w1", "reply": "A"}], "no column of replies"),
    ],
)
def test_a_faulty_table_is_refused_and_nothing_is_written(rows, message):
    with pytest.raises(InputError, match=message):
        imported(rows)
    assert not Path("run").exists()


def test_a_second_import_replaces_the_first_and_keeps_paid_verdicts():
    rows = [{"id": "t1", "who": "", "how": "Hi."}, {"id": "w1", "who": "A"}, {"id": "w2", "who": "A"}]
    with ChatService("vllm", lambda call: '{"score": 75}') as judge:
        api.score(imported(rows), [judge.spec()])
        run = imported([rows[0], {"id": "w1", "who": "B"}])
        assert (values(run)["who.accuracy"], statuses(run)["w2"]) == (0, "pending")
        assert [each.score for each in api.score(run, [judge.spec()]).outcomes() if each.id == "t1"] == [75]
    assert len(judge.calls) == 2  # The reply and the stock reply, once each.
    with pytest.raises(InputError, match="holds a run of imported:"):
        imported(rows, "other.csv")


def test_a_real_models_run_is_never_replaced():
    run = run_items([who(1)], lambda request: "A")
    with pytest.raises(InputError, match="holds a run of"):
        imported([{"id": "w1", "who": "B"}])
    assert open_run("run").results == run.results


def test_the_authors_level_1_replies_are_read_again():
    results = [
        {"id": 1, "raw_response": "A man speaks, so B.", "prediction": "A", "scored": True},
        {"id": 2, "raw_response": "", "prediction": "", "scored": False, "skip_reason": "timeout"},
    ]
    Path("theirs.json").write_text(json.dumps({"results": results}, indent=2))
    suite = write_benchmark([level_1(1), level_1(2)])
    assert socialcue("import", "theirs.json", "--suite", suite, "--out", "run", "--name", "x").status == 3
    assert [(each.choice, each.status) for each in open_run("run").outcomes()] == [
        ("B", "answered"),
        (None, "failed"),
    ]


def test_the_authors_level_2_last_row_stands():
    def row(number, decision, said="", score=0, **fields):
        answers = {"q1_response": decision, "q1_prediction": decision, "q2_response": said, "q2_score": score}
        return {"video_id": f"video_{number:04}", **answers, **fields}

    results = [row(1, "", error="500"), row(1, "A", "Night.", 75), row(2, "A"), row(3, "A", error="500")]
    results += [row(4, "", error="500"), *(row(number, "B") for number in range(5, 202))]
    Path("theirs.json").write_text(json.dumps({"results": results}))
    run = import_answers("theirs.json", write_benchmark(when=[level_2(n) for n in range(1, 202)]), "run")
    assert [(each.status, each.score) for each in run.outcomes()][:5] == [
        ("answered", 75),
        ("unread", 0),
        ("failed", None),
        ("failed", None),
        ("answered", None),
    ]
    assert (run.results.counts.planned, values(run)["how.q_ens"]) == (200, 25)


def test_judges_that_never_vary_have_no_correlation():
    rows = [{"id": f"t{number}", "how": "Hi.", "judge:a": 0.1, "judge:b": 0.1} for number in range(3)]
    run = imported(rows, items=[when(number, reference="Yes.") for number in range(3)])
    assert [(pair.n, pair.pearson) for pair in run.results.panel.agreement] == [(3, None)]
