"""The benchmark from end to end, and its published table."""

import csv
import json
from pathlib import Path

import pytest

from socialcue.files.tables import write_table
from socialcue.runs.importing import import_answers, import_models
from socialcue.runs.opening import open_run
from socialcue.suites import load_suite
from socialcue.suites.socialomni.published import beside, published
from tests.support.recordings import SHARED, needs_shared, write_recording
from tests.support.runs import socialcue, values
from tests.support.services.chat import ChatService
from tests.support.services.server import Response
from tests.support.socialomni import level_1, level_2, write_benchmark

PUBLISHED_AS = {
    "when.accuracy": "when_accuracy",
    "when.precision": "when_precision_yes",
    "when.recall": "when_recall_yes",
    "when.f1": "when_f1_yes",
    "when.macro_f1": "when_macro_f1",
    "how.q_ens": "q_ensemble",
    "how.q_ens_no_family": "q_no_family",
    "how.coverage": "coverage_plus",
    "how.joint": "q_joint_ensemble",
}


def test_a_judge_that_fails_halfway_loses_nothing():
    clip = write_recording("clip.mp4", 1.5, fps=10, size=(64, 48)).read_bytes()
    when = [level_2(number, "B" if number == 5 else "A") for number in range(1, 6)]
    folder = write_benchmark([level_1(4), level_1(5)], when, clip)

    def verdict(score):
        return lambda call: json.dumps({"reason": "It fits.", "score": score})

    def failing(call):
        return verdict(50)(call) if len(third.calls) <= 4 else Response(500)

    with (
        ChatService("vllm", lambda call: "Sleep tight." if "say next" in call.prompt else "A") as model,
        ChatService("vllm", verdict(100)) as first,
        ChatService("openai", verdict(75)) as second,
        ChatService("vllm", failing) as third,
    ):
        judges = [
            f"--judge={service.spec(name)}" for service, name in ((first, "a"), (second, "b"), (third, "c"))
        ]
        command = ("run", folder, "--model", model.spec(), *judges, "--paper", "--no-probe", "--out", "run")
        command += ("--judge-concurrency", 1)
        assert socialcue(*command).status == 3
        half = open_run("run")
        assert sorted((each.score for each in half.outcomes() if each.gold == "yes"), key=str) == [
            75,
            75,
            None,
            None,
        ]
        assert (half.results["how.q_ens"].value, half.results["how.q_ens"].n) == (None, 4)

        third.answer, third.calls = verdict(50), []
        assert socialcue(*command).status == 0
    assert [len(service.calls) for service in (model, first, second, third)] == [11, 8, 8, 4]
    run = open_run("run")
    expected = {
        "who.accuracy": 50,
        "when.accuracy": 80,
        "how.q_ens": 75,
        "how.coverage": 100,
        "how.joint": 75,
    }
    assert {name: values(run)[name] for name in expected} == expected
    assert "preset:paper" in run.results.signature
    assert {call.body["temperature"] for call in model.calls} == {0.3}
    assert not any(words in call.prompt for call in model.calls for words in ("Good night", "recogniser"))
    assert all("off to bed" in call.prompt and "Sleep well" not in call.prompt for call in first.calls)


@pytest.mark.parametrize(
    ("size", "all_items", "versions"),
    [(209, False, {"leaderboard", "v1", "v3"}), (209, True, {"v1"}), (199, False, set())],
)
def test_only_a_whole_level_stands_beside_published_figures(size, all_items, versions):
    suite = load_suite(write_benchmark(when=[level_2(n) for n in range(size)]), all_items=all_items)
    write_table(Path("table.csv"), [{"id": item.id, "when": "A"} for item in suite.items])
    results = import_answers("table.csv", suite, "run").results
    rows = beside(suite.origin, results)
    assert {row.version for row in rows} == versions
    assert all(name.startswith("when.") and name != "when.late" for row in rows for name in row.figures)
    assert beside({}, results) == []


def real_rows(name):
    with (SHARED / "socialomni" / name).open(encoding="utf-8") as file:
        return list(csv.DictReader(file))


@needs_shared("socialomni/when_predictions.csv")
def test_the_authors_tables_give_their_published_figures():
    labels = real_rows("level2_core_labels.csv")
    when = [level_2(0, row["correct_answer"], row["timestamp"], video_id=row["video_id"]) for row in labels]
    tables = [SHARED / "socialomni" / name for name in ("when_predictions.csv", "judge_scores.csv")]
    runs = import_models(tables, write_benchmark(when=when), "runs")
    summaries = {row["model"]: row for row in real_rows("published_summary.csv")}
    assert len(runs) == 4
    for run in runs:
        expected = {name: float(summaries[run.results.name][column]) for name, column in PUBLISHED_AS.items()}
        assert {name: values(run)[name] for name in expected} == pytest.approx(expected, abs=1e-6)
        assert run.results.complete
        assert values(run)["how.q_gold"] is None


@needs_shared("socialomni/published_summary.csv")
def test_the_bundled_v3_table_is_the_authors():
    ours = {row.model: row.figures for row in published() if row.version == "v3"}
    columns = PUBLISHED_AS | {"who.accuracy": "who_accuracy", "who.macro_f1": "who_macro_f1"}
    assert ours == {
        row["display_model"]: pytest.approx(
            {name: float(row[each]) for name, each in columns.items()}, abs=0.0051
        )
        for row in real_rows("published_summary.csv")
    }
