import json
from pathlib import Path

import pytest

from socialcue.core.errors import InputError
from socialcue.core.settings import SIMILARITY
from socialcue.report.page import write_report
from socialcue.runs.opening import open_run
from socialcue.runs.raters import FORMAT_FIELD, question_key, reply_key
from tests.support.broken_replies import TURNS, insults, run_replies
from tests.support.pages import Page
from tests.support.runs import run_items, socialcue, when, who, write_items
from tests.support.simulated import made_up_items, made_up_run


def test_every_section_is_there_when_its_data_is(six_models):
    page = Page(six_models)
    expected = ["summary", "scores", "who", "when", "how", "why", "speed", "weak_spots", "tags"]
    assert page.sections == [*expected, "failures", "method"]
    assert "tone of voice is not scored" in page.text("how")
    assert "judge-b and openai:judge-a" in page.text("how")
    assert "Reference steps" in page.text("why")
    assert "Who and when" in page.text("scores")
    assert page.source.count('class="radar"') == 6
    assert all(run.results.signature in page.text("method") for run in six_models)


def test_sections_without_data_are_left_out_and_each_null_says_why():
    page = Page([run_items([who(1), who(2)], lambda request: "A")])
    assert page.sections == ["summary", "scores", "who", "speed", "method"]
    assert 'class="radar"' not in page.source
    assert "rank models alike" not in page.text("scores")
    assert "No score: it needs items with the tag consistency" in page.text("method")


def test_unlike_runs_are_named_at_the_top():
    items = made_up_items(who=4, when=0, why=0)
    runs = [made_up_run(streams, items, input=streams) for streams in ("av", "video")]
    summary = Page(runs).text("summary")
    assert "differ in input: av for model (input av); video for model (input video)" in summary
    assert "not alike" not in Page([runs[0], made_up_run("other", items, "vllm:other")]).text("summary")


def test_similarity_is_only_among_the_figures_of_the_method():
    page = Page([run_replies(insults, TURNS, judges=[SIMILARITY])])
    assert "how.similarity" in page.text("method")
    assert "how." not in page.text("scores")
    assert "failures" not in page.sections


def test_one_agent_at_several_settings_is_drawn_early_against_late():
    items = made_up_items(who=0, when=9, why=0)
    runs = [made_up_run(str(wait), items, params={"silence_s": wait, "voice": "ash"}) for wait in (0.3, 0.9)]
    chart = Page([*runs, made_up_run("rival", items, "vllm:rival")]).text("when").partition("Tuning model")[2]
    assert "silence_s=0.3" in chart
    assert "silence_s=0.9" in chart
    assert "voice" not in chart
    assert "rival" not in chart
    assert "Tuning" not in Page(runs[:1]).text("when")


def test_published_models_stand_beside_a_whole_benchmark_only():
    items = made_up_items(who=0, when=200, why=0)
    whole = made_up_run("whole", items, origin={"benchmark": "socialomni", "whole": "2"})
    scores = Page([whole]).text("scores")
    assert "published models, v3" in scores
    assert "GPT-4o (v3) Sent: a cascade in place of the sound itself 50.5 49.8 30.5" in scores
    assert "published reply scores are left out" in scores
    assert "how.joint_strict" not in scores
    assert "a published model was sent the clip with its sound" in scores
    assert "published" not in Page([made_up_run("own", items[:9])]).text("scores")


def test_a_person_stands_beside_an_imported_run_and_is_no_rival():
    suite = write_items([who(1), who(2), who(3), when(4, reference="Hello.")])
    Path("answers.csv").write_text("id,who,how,judge:a\nw1,B,,\nw2,B,,\nw3,A,,\nt4,,Hi there.,25\n")
    assert socialcue("import", "answers.csv", "--suite", suite, "--out", "model").status == 0
    first, second, _, turn = open_run("model").items()
    answers = [
        {"id": item.id, "item": question_key(item), "choice": choice}
        for item, choice in ((first, "A"), (second, "C"))
    ]
    ratings = [{"id": "t4", "item": question_key(turn), "reply": reply_key(turn, "Hi there."), "score": 100}]
    for name, given in (("Ann", answers), ("Bo", [])):
        saved = {FORMAT_FIELD: 1, "rater": name, "suite": "suite", "answers": given, "ratings": ratings}
        Path("saved.json").write_text(json.dumps(saved))
        assert socialcue("import", "saved.json", "--suite", suite, "--out", name).status == 0
    page = Page(["Ann", "Bo", "model"])
    assert "a – – 75.0 1" in page.text("people")
    assert "Who 1 1 0 0" in page.text("people")
    assert "Ann (person) 50.0" in page.text("scores")
    assert "Bo" not in page.text("scores")
    assert "Leader" not in page.text("scores")
    assert "not alike" not in page.text("summary")
    assert "imported" in page.failures[0]["clip"]


def test_a_run_with_unlabelled_questions_has_a_page():
    item = who(1, axis="why")
    del item["answer"]
    page = Page([run_items([item], lambda request: "I cannot say.")])
    assert "No score: no item that was asked has a label" in page.text("summary")
    assert [row["summary"] for row in page.failures] == ["Chose nothing"]


def test_the_command_writes_the_file_and_takes_a_run_once():
    run_items([when(1)], lambda request: "No", timing="point")
    printed = socialcue("report", "run", "./run/", "--private", "--out", "new/map.html")
    assert (printed.status, printed.out.split()[:2]) == (0, ["Wrote", "new/map.html"])
    assert "One run on" in " ".join(Path("new/map.html").read_text().split())


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nowhere"], "nowhere does not exist"),
        (["run", "--out", "run"], "run is not an HTML file's name"),
        (["run", "--out", "run/results.json"], "is not an HTML file's name"),
        (["run", "--clip-budget", "-1"], "must be 0 MB or more"),
    ],
)
def test_a_mistake_gets_one_message_and_harms_nothing(arguments, message):
    made_up_run("run", made_up_items(who=2, when=0, why=0))
    printed = socialcue("report", *arguments)
    assert printed.status == 2
    assert message in printed.err
    assert json.loads(Path("run/results.json").read_text())["name"] == "model"


def test_no_runs_are_refused():
    with pytest.raises(InputError, match="at least one run"):
        write_report([], "report.html")
