"""MARK stands in everything that a user writes. The ordinary report shows it, so each test can fail."""

import csv
import json
import re
from pathlib import Path

import pytest

from socialcue import api, import_answers
from socialcue.axes.when.records import WhenItem
from socialcue.axes.who.records import WhoItem
from socialcue.axes.why.records import WhyItem
from socialcue.core.outcomes import Exchange, Verdict
from socialcue.core.settings import Execution, Settings
from socialcue.core.timeline import Cut
from socialcue.report.page.privacy import plain_name
from socialcue.runs.raters import FORMAT_FIELD, question_key, reply_key
from tests.support.called import live_run, observed_run
from tests.support.pages import Page
from tests.support.recordings import write_recording
from tests.support.runs import run_items, socialcue, when, who, write_items
from tests.support.simulated import made_up_items, made_up_run, outcome_of, write_run

MARK = "zq7"
URL = f"http://{MARK}.example/{MARK}?{MARK}={MARK}"


def private_page(runs):
    assert MARK in re.sub(r"base64,[^\"]+", "", Page(runs).source)
    page = Page(runs, private=True)
    assert not re.findall(f".{{0,60}}{MARK}.{{0,60}}", page.source, re.IGNORECASE)
    assert "base64" not in page.source
    return page


def test_a_suite_its_files_and_a_runs_settings():
    write_recording(write_items([], MARK) / f"{MARK}.wav", 6)
    tags = [
        dict.fromkeys((MARK, "factor", "variant", "consistency", "kind"), f"{MARK}{n % 2}") for n in range(12)
    ]
    shared = {
        "media": f"{MARK}.wav",
        "recording": MARK,
        "question": MARK,
        "options": [f"{MARK} a", f"{MARK} b"],
    }
    items = [
        who(n, "AB"[n % 2], id=f"{MARK}{n}", tags=tags[n], twin=f"{MARK}-{n // 2}", **shared)
        for n in range(12)
    ]
    items += [when(1, media=f"{MARK}.wav", **dict.fromkeys(("id", "target", "context", "reference"), MARK))]
    items += [who(13, **shared, unavailable=MARK)]
    notes = {"all": MARK, "who": MARK, f"who.{MARK}": MARK}
    suite = write_items(items, MARK, name=MARK, notes=notes, origin={MARK: MARK})

    def model(request):
        return MARK if request.task == "how" else f"A. {MARK}"

    def run(out, **params):
        settings = Settings(
            judges=(), system=MARK, rubric=MARK, params={MARK: MARK, "from": 15550123} | params
        )
        return api.run(suite, model, out, settings, Execution(probe=False))

    page = private_page([run(f"{MARK}-a", wait=0.3), run(f"{MARK}-b", wait=0.3), run(f"{MARK}-c", wait=0.9)])
    assert "15550123" not in page.source
    assert "=0.9" in page.text("when")
    assert len({row["model"] for row in page.failures}) == 3
    assert "tag A: value B" in page.text("weak_spots")
    assert all(re.fullmatch(r"item \d+", row["id"]) for row in page.failures)


def test_what_models_services_and_judges_said_and_where_they_are():
    choices = {"question": MARK, "options": [f"{MARK} a", f"{MARK} b"]}
    steps, judges = [{"text": MARK, "tags": ["vocal"]}], [f"openai:judge-a@{URL}", f"hf:/{MARK}/judge-b"]
    items = [
        WhoItem(**who(1, **choices)),
        WhyItem(**who(2, axis="why", trace=steps, **choices)),
        WhenItem(**when(3, context=MARK, reference=MARK)),
    ]
    verdicts = [Verdict(judge=judge, score=25, reason=MARK) for judge in judges]
    fields = [
        ({"who": "failed"}, {"status": "failed", "gold": "A"}),
        (
            {"why": "answered"},
            {"gold": "A", "choice": "B", "steps": steps, "alignment": [{"step": 0, "cosine": 1}]},
        ),
        ({"how": "answered", "judges": "answered"}, {"score": 25, "verdicts": verdicts, "utterance": MARK}),
    ]
    said = dict.fromkeys(("text", "thinking", "heard", "error", "served_by"), MARK)
    outcomes = [
        outcome_of(
            item,
            parts=parts,
            prompts=dict.fromkeys(parts, MARK),
            replies=[Exchange(part=part, cut=Cut(), finish="failed", **said) for part in parts],
            **more,
        )
        for item, (parts, more) in zip(items, fields, strict=True)
    ]
    settings = {"judges": judges, "tagger": judges[0], "judge_params": {MARK: MARK}}
    page = private_page([write_run("run", items, outcomes, f"vllm:/{MARK}/omni@{URL}", **settings)])
    assert "omni is incomplete" in page.text("summary")
    assert "in place of the model asked for" in page.text("summary")
    assert page.failures[1]["verdicts"] == (("openai:judge-a: 25", ""), ("hf:judge-b: 25", ""))


def test_a_varied_setting_and_a_live_calls_recording():
    live_run(out=MARK)
    model = "baseline:never-stops"
    assert (
        socialcue("run", "suite", "--model", model, "--vary", f"{MARK}={MARK}1,{MARK}2", "--out", "v").status
        == 0
    )
    page = private_page([MARK, "v"])
    assert "(setting A=value B)" in page.text("summary")
    assert "kind: interruption" in {tag for row in page.failures for tag in row["tags"]}
    assert all(row["timeline"] for row in page.failures)


def test_recorded_calls_their_folders_and_their_table():
    Path("table.csv").write_text(f"file,{MARK}\n{MARK}rude.wav,{MARK}\n")
    Path(MARK).mkdir()
    Path(MARK, f"{MARK}.wav").write_text("not sound")
    runs = [observed_run(MARK, f"{MARK}-{week}", MARK, metadata="table.csv") for week in "ab"]
    page = private_page(runs)
    assert (page.failures[0]["model"], page.failures[0]["id"]) == ("run A", "call B at 1:06")


def test_the_key_beside_the_report_names_what_each_alias_stands_for():
    Path("table.csv").write_text("file,version,arm\nslow.wav,2,B\nrude.wav,1,A\n")
    page = Page([observed_run(metadata="table.csv")], private=True)
    with Path("report.key.csv").open(encoding="utf-8-sig") as file:
        key = {row["alias"]: row["original"] for row in csv.DictReader(file)}
    worst = page.failures[0]
    assert key[worst["call"]] == "rude.wav"
    assert {key[tag.partition(":")[0]]: key[tag] for tag in worst["tags"]} == {"version": "1", "arm": "A"}
    assert not re.search(r"value [AB\d]", " ".join(worst["tags"]))
    assert not re.search(r"\b(listen|play)\b", " ".join(map(page.text, page.sections)), re.IGNORECASE)
    Page(["observed"], private=True)
    Path("report.key.csv").write_text("my,own\n1,2\n")
    assert socialcue("report", "observed", "--private").status == 2


@pytest.mark.parametrize(
    ("name", "shown"),
    [
        ("Omni w/o audio", "Omni w/o audio"),
        ("A/B test, w/ prompt", "A/B test, w/ prompt"),
        (f"tuned /home/Ann {MARK}/omni", "tuned omni"),
        (rf"from C:\{MARK}\omni", "from omni"),
        (f"at {MARK}/models/omni", "at omni"),
    ],
)
@pytest.mark.parametrize("is_imported", [False, True])
def test_a_name_that_the_user_gave_loses_only_a_real_path(name, shown, is_imported):
    run_items([who(1)], lambda request: "B", input="none")
    if is_imported:
        Path("answers.csv").write_text("id,who\nw1,B\n")
        run = import_answers("answers.csv", "suite", "imported", name=name)
    else:
        run = api.score("run", name=name)
    page = Page([run], private=True)
    assert (page.failures[0]["model"], MARK in page.source) == (shown, False)


def test_people_who_rated():
    run = run_items([who(1), when(2, reference="Hello.")], lambda request: "B", timing="point")
    first, turn = run.items()
    Path("answers.csv").write_text(f"id,how,judge:a@{URL}\nt2,B,25\n")
    judged = import_answers("answers.csv", "suite", "judged")
    answers = [{"id": "w1", "item": question_key(first), "choice": "C"}]
    ratings = [{"id": "t2", "item": question_key(turn), "reply": reply_key(turn, "B"), "score": 100}]
    saved = {FORMAT_FIELD: 1, "rater": MARK, "suite": "suite", "answers": answers, "ratings": ratings}
    Path("saved.json").write_text(json.dumps(saved))
    page = private_page([run, judged, import_answers("saved.json", "suite", "person")])
    assert "by person A" in page.text("people")
    assert "75.0" in page.text("people")


def test_the_figures_and_the_verdict_are_those_of_the_ordinary_report():
    items = made_up_items(who=24, when=12, why=0)
    runs = [made_up_run(name, items, f"vllm:{name}") for name in "ab"]
    shown, private = Page(runs), Page(runs, private=True)
    for section in ("scores", "who", "when", "how"):
        assert private.text(section) == shown.text(section)


@pytest.mark.parametrize(
    ("name", "plain"),
    [
        ("twilio:bot@wss://acme.example/stream?x=1", "twilio:bot"),
        ("vllm:Qwen/Qwen3-Omni@HTTP://10.0.0.1:8000/v1", "vllm:Qwen3-Omni"),
        (r"hf:C:\Users\ann\tuned", "hf:tuned"),
        ("hf:/home/ann/tuned/", "hf:tuned/"),
        ("python:../acme/agent.py:agent", "python:agent.py:agent"),
        ("baseline:silence", "baseline:silence"),
    ],
)
def test_a_name_loses_its_url_and_folders(name, plain):
    assert plain_name(name) == plain
