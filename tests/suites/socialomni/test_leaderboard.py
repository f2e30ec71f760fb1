"""The leaderboard's files as runs, and its rows beside a user's."""

import csv
import json
import re
import shlex
from pathlib import Path

import pytest

from socialcue import compare, export, import_answers, import_models, load_suite, open_run, write_report
from socialcue.files.tables import write_table
from socialcue.suites.socialomni.files import bundled_rows
from socialcue.suites.socialomni.published import published
from tests.support import leaderboard
from tests.support.leaderboard import SAID, hosted, judged, write
from tests.support.manual import marked
from tests.support.recordings import SHARED, needs_shared, write_recording
from tests.support.runs import socialcue, values, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response
from tests.support.socialomni import level_1, level_2, official_files, write_benchmark
from tests.support.tex import compiled

REAL = SHARED / "socialomni" / "leaderboard"
WHO, WHEN = [level_1(n) for n in (1, 2, 3)], [level_2(n) for n in (1, 2)]
LEVEL_2 = [level_2(n, "AB"[n % 4 == 0]) for n in range(200)]
IMPORT = ("import", "socialomni-results", "--suite", "socialomni-results", "--out", "runs")


def said(printed):
    return " ".join(printed.err.split())


def test_every_shape_becomes_a_run_with_the_judges_scores_and_no_video_is_fetched(hub, github):
    assert "not been downloaded" in socialcue(*IMPORT).err
    fetched = socialcue("fetch", "socialomni-results")
    assert (fetched.status, " ".join(IMPORT[:4]) in fetched.out, "4 models" in fetched.out) == (0, True, True)
    assert not any("videos" in name for name in hub.downloads)
    assert socialcue(*IMPORT).status == 0
    runs = {run.results.name: values(run) for run in map(open_run, Path("runs").glob("*/"))}
    names = ("when.accuracy", "when.accuracy_strict", "how.q_gold", "how.joint", "how.joint_strict")
    assert {name: [found[each] for each in names] for name, found in runs.items()} == {
        "Gemini 2.5 Pro": [100, 50, 75, 75, 37.5],
        **{name: [100, 100, 75, 75, 75] for name in ("Qwen3-Omni", "Ming-Omni 2.0", "MiniCPM-o 4.5")},
    }
    assert [runs["Gemini 2.5 Pro"][f"who.accuracy{each}"] for each in ("", "_strict")] == [
        100,
        pytest.approx(100 / 3),
    ]
    assert "who.accuracy" not in runs["MiniCPM-o 4.5"]
    assert "Gemini 2.5 Pro" in Path("runs/report.html").read_text()

    github.downloads.clear()
    Path("cache/benchmarks/socialomni-results/qwen3_omni/results.json").write_text("{")
    assert (socialcue("fetch", "socialomni-results").status, github.downloads) == (
        0,
        ["qwen3_omni/results.json"],
    )


@pytest.mark.parametrize(
    ("spoilt", "message"),
    [
        (lambda whole: Response(body=whole, cut_off=True), "cannot be downloaded"),
        (lambda whole: Response(body=whole[:-9]), "cut short or has changed"),
        (lambda whole: Response(body=whole.replace(b"Sleep", b"Sheep")), "cut short or has changed"),
    ],
)
def test_a_download_that_is_not_the_published_file_is_named_and_not_saved(hub, github, spoilt, message):
    name = "qwen3_omni/candidates.json"
    github.served[name] = spoilt(github.files[name])
    printed = socialcue("fetch", "socialomni-results", "--out", "theirs")
    assert (printed.status, message in said(printed), printed.err.count(name)) == (3, True, 1)
    assert sorted(path.parent.name for path in Path("theirs").rglob("*.json")) == ["gemini25pro"] * 2


def cut_short():
    path = write("candidates.json", hosted("m", WHO, WHEN))
    path.write_text(path.read_text()[:-200])
    return [path]


def with_records(change):
    data = hosted("m", WHO, WHEN)
    return [write("candidates.json", data | {"records": change(data["records"])})]


def of_two_runs():
    other = json.loads(json.dumps(judged("m", WHEN)).replace(SAID, "Bye."))
    return [*with_records(list), write("results.json", other)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (cut_short, "is cut short or damaged"),
        (of_two_runs, "are not of one run"),
        (lambda: with_records(lambda records: records * 2), "record 8 repeats the who reply to 1"),
        (lambda: with_records(lambda records: []), "is not a results file"),
        (lambda: with_records(lambda records: [{"task": "who"}]), "it lacks 'sample_id'"),
        (
            lambda: with_records(lambda records: [each | {"gold": "A"} for each in records]),
            "for another suite",
        ),
        (
            lambda: [write("candidates.json", hosted("m", [level_1(9)], []))],
            "lacks 1 of those 1, such as '9'",
        ),
        (lambda: [write("empty/notes.json", {}).parent], "holds no candidates.json"),
    ],
)
def test_a_file_that_cannot_be_imported_gets_one_message(files, message):
    printed = socialcue("import", *files(), "--suite", write_benchmark(WHO, WHEN), "--out", "run")
    assert (printed.status, message in said(printed), Path("run").exists()) == (2, True, False), printed.err
    assert len(printed.err.strip().splitlines()) == 1


def test_a_suite_of_ones_own_is_refused_and_a_part_of_the_benchmark_is_not():
    [path] = with_records(list)
    printed = socialcue("import", path, "--suite", write_items([who(0, id="1")]), "--out", "run")
    assert (printed.status, "lacks 4 of those 5" in said(printed)) == (2, True)
    assert import_answers(path, write_benchmark(WHO[:2]), "run").results["who.accuracy"].n == 2


def test_a_failed_request_or_an_empty_reply_counts_as_it_does_for_the_authors():
    def spoilt(records):
        records[0] |= {"text": None, "request_success": False}
        records[-1] |= {"text": ""}
        return records

    results = judged("spelt otherwise", WHEN)
    results["records"][-1] |= {"candidate": "", "scores": {}}
    run = import_answers(
        [*with_records(spoilt), write("results.json", results)], write_benchmark(WHO, WHEN), "run"
    )
    assert run.results.complete
    assert [
        values(run)[name] for name in ("who.accuracy_strict", "how.q_gold", "how.coverage_strict")
    ] == pytest.approx([200 / 3, 37.5, 50])


def table_of(*runs):
    return export(runs, "table.md", published=True).read_text().partition("In full")[0]


def test_a_row_stands_beside_a_published_one_only_under_its_reading_and_its_judges():
    suite = load_suite(write_benchmark(when=LEVEL_2))
    files = [
        write("a/candidates.json", hosted("a", [], LEVEL_2)),
        write("a/results.json", judged("a", LEVEL_2)),
    ]
    same = import_answers(files, suite, "same")
    table = table_of(same)
    assert table.split("\n")[2].count("_strict`") == 4
    assert "| Gemini 2.5 Pro | – | 78.0 | 80.4 | 82.3 | 82.0 | 67.5 |" in table
    assert "| GPT-4o | 50.5 | – | – | – | – | – |" in table
    assert ("| Baichuan-Omni-1.5 | – | 16.0† |" in table, "† Below chance for its format" in table) == (
        True,
        True,
    )
    assert ("| MiniCPM-o 4.5 | – | 38.0‡ |" in table, "‡ Below chance because" in table) == (True, True)
    assert not re.search("left out|Not known to", table)

    # The same judges' names say nothing of the rubric that they were given.
    scores = {f"judge:{judge}": 100 for judge in leaderboard.SCORES}
    write_table(
        Path("mine.csv"), [{"id": item.id, "when": "A", "how": "Hi.", **scores} for item in suite.items]
    )
    other = import_answers("mine.csv", suite, "other")
    for table in (table_of(other), table_of(same, other)):
        assert "| Gemini 2.5 Pro | – | 78.0 | – | – | 82.0 | – |" in table
        assert ("left out, since mine had other judges" in table, "and sampling: mine." in table) == (
            True,
            True,
        )
    assert "16.0†" in write_report(other, "report.html").read_text()


def test_an_imported_model_takes_the_place_of_its_published_row():
    wordy = hosted("baichuan", [], LEVEL_2)
    wordy["records"] = [each | {"text": each["text"] + "."} for each in wordy["records"]]
    run = import_answers(
        write("baichuan_omni_1_5/candidates.json", wordy), write_benchmark(when=LEVEL_2), "run"
    )
    assert re.findall(r"\| Baichuan-Omni-1.5 \| ([\d.–]+) \| (\S+) ", table_of(run)) == [("100.0", "0.0†")]


def test_a_whole_leaderboard_is_listed_and_not_compared_pair_by_pair():
    for number in range(13):
        write(f"theirs/{number}/candidates.json", hosted(f"model-{number}", WHO[:1], []))
    printed = socialcue("import", "theirs", "--suite", write_benchmark(WHO[:1]), "--out", "runs")
    assert (printed.status, printed.out.count("model-"), "differences" in printed.out) == (0, 13, False)


def test_every_leaderboard_row_has_its_files_and_every_score_below_chance_on_who_its_cause():
    rows = [row for row in published() if row.version == "leaderboard"]
    folders = [row["path"].split("/")[1] for row in bundled_rows("files.csv")]
    assert (len(rows), list(dict.fromkeys(folders))) == (23, [row.folder for row in rows if row.folder])
    assert [row.marks["who.accuracy_strict"] for row in rows if "who.accuracy_strict" in row.marks] == [
        "†"
    ] * 8


@needs_shared("socialomni/leaderboard/leaderboard.csv")
def test_the_bundled_leaderboard_is_the_authors():
    columns = {"who": "who.accuracy", "when": "when.accuracy", "qgold": "how.q_gold", "qens": "how.q_ens"}
    columns |= {"cov_plus": "how.coverage", "qens_joint": "how.joint"}
    ours = {
        row.model: {name.removesuffix("_strict"): figure for name, figure in row.figures.items()}
        for row in published()
        if row.version == "leaderboard"
    }
    assert ours == {
        row["model"].partition(" (")[0]: {name: float(row[column]) for column, name in columns.items()}
        for row in csv.DictReader((REAL / "leaderboard.csv").read_text().splitlines())
    }


@needs_shared("socialomni/leaderboard/gemini25pro/results.json")
def test_a_real_folder_gives_the_authors_predictions_and_scores():
    records = json.loads((REAL / "gemini25pro/candidates.json").read_text())["records"]
    asked = [each for each in records if each["task"] != "how"]
    suite = write_benchmark(
        [
            level_1(int(each["sample_id"]), correct_answer=each["gold"])
            for each in asked
            if each["task"] == "who"
        ],
        [
            level_2(int(each["sample_id"][-4:]), "AB"[each["gold"] == "NO"])
            for each in asked
            if each["task"] == "when"
        ],
    )
    [run] = import_models(REAL / "gemini25pro", suite, "run")
    outcomes = {each.id: each for each in run.outcomes()}
    assert (run.results.name, run.results.complete) == ("Gemini 2.5 Pro", True)
    for each in asked:
        assert (outcomes[each["sample_id"]].strict_choice or "").upper() == (each["prediction"] or "")
    assert values(run)["who.accuracy"] == pytest.approx(100 * 10 / 12)
    for each in json.loads((REAL / "gemini25pro/results.json").read_text())["records"][:5]:
        assert outcomes[each["item_id"]].score == pytest.approx(
            sum(v["score"] for v in each["scores"].values()) / 3
        )


@pytest.mark.slow
def test_the_manual_goes_from_fetch_to_a_compiled_table(hub, github):
    clip = write_recording("clip.mp4", 1.5, fps=4, size=(64, 48)).read_bytes()
    hub.files = official_files([level_1(1)], LEVEL_2, clip)
    github.publish([level_1(1)], LEVEL_2)
    commands = marked("README.md", "paper") + marked("docs/benchmark.md", "paper")
    with (
        ChatService("vllm", lambda call: SAID if "line" in call.prompt else "A") as model,
        ChatService("vllm", lambda call: "50") as judges,
    ):
        for command in "\n".join(commands).replace("\\\n", "").splitlines():
            if command.startswith("pdflatex"):
                text = compiled(command.removeprefix("pdflatex "))
                continue
            command = re.sub(r"--model vllm:\S+", f"--model {model.spec()} --no-probe", command)
            command = re.sub(r"--judge \w+:(\S+)", lambda found: f"--judge {judges.spec(found[1])}", command)
            printed = socialcue(*shlex.split(command)[1:])
            assert printed.status == 0, printed.err
    assert re.search(r"My model +0\.0 +75\.0 +75\.0 +50\.0 +50\.0 +100\.0 +50\.0", text)
    assert re.search(r"Gemini 2.5 Pro +– +– +78\.0 +80\.4 +82\.3 +82\.0 +67\.5", text)
    assert "at commit 3bf96b8. So was the judges' rubric" in Path("method.txt").read_text()
    found = compare(["runs/omni/mine", "runs/leaderboard/gemini-2.5-pro"])
    [on_replies] = (each for each in found.differences if each.metric == "how.q_gold")
    assert (on_replies.value, on_replies.n) == (25, 150)
    assert not any("judges" in each for each in (*found.warnings, found.conclusion.choice))
