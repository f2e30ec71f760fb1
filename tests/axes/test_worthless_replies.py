"""A worthless model wins no how or why score, and similarity to the reference decides nothing."""

import json
import shutil
import sys
from pathlib import Path

import pytest

from socialcue import api, compare, gate, open_run
from socialcue.axes import AXES, METRICS
from socialcue.axes.how.judges import read_verdict
from socialcue.core.errors import InputError
from socialcue.core.questions import Reply
from socialcue.core.settings import Settings
from tests.support import broken_replies as models
from tests.support.broken_replies import JUDGE, QUESTIONS, STOCK, TURNS, run_replies
from tests.support.runs import number_of, socialcue, values, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response

STORED = Path(__file__).parents[1] / "compatibility"
JUDGED = [name for name, metric in METRICS.items() if metric.is_judged and metric.axis == "how"]
SOUND = "python:tests.support.broken_replies:sound"


def judged_baselines(run):
    return {name: found.value for name, found in run.results.baselines.items() if name in JUDGED}


def test_without_a_judge_there_is_no_score_and_similarity_decides_nothing():
    apt, rude = (run_replies(each, TURNS, judges=["similarity"]) for each in (models.sound, models.insults))
    assert values(rude)["how.similarity"] > values(apt)["how.similarity"] + 20
    assert {values(rude)[name] for name in JUDGED} == {None}
    assert all("--judge MODEL" in rude.results.unknown[name] for name in JUDGED)
    rows = list(apt.outcomes())
    assert (rows[0].score, rows[0].verdicts, rows[0].similarity > 0) == (None, (), True)
    assert not [failure for row in rows for failure in AXES["how"].presentation.failures(row)]
    assert "how" not in [lead.axis for lead in compare([apt, rude]).leads]
    assert gate(apt, against=rude).passed
    failed = socialcue("gate", rude.folder, "--profile", "tutor")
    assert (failed.status, "needs a judge" in " ".join(failed.out.split())) == (1, True)


def test_a_model_that_never_speaks_has_no_joint_without_a_judge():
    assert values(run_replies(lambda request: "B", TURNS, "run", judges=[]))["how.joint"] is None


@pytest.mark.parametrize("model", models.BROKEN_REPLIES)
def test_no_broken_reply_beats_the_stock_reply_under_a_judge(model):
    run = run_replies(model, TURNS[:2], aspects=True)
    assert run.results.complete
    assert judged_baselines(run)["how.q_gold"] == judged_baselines(run)["how.social_fit"] == 50
    assert values(run)["how.q_gold"] == values(run)["how.joint"] == 50 * (model is models.stock)


def test_the_stock_model_is_at_the_baseline_of_every_judged_score_on_its_own_turns():
    def on_easy_turns(request):
        return STOCK if request.task == "how" else "A" if number_of(request) < 2 else "B"

    def by_turn(call):
        score = 100 if "person 0" in call.prompt or "person 1" in call.prompt else 0
        return json.dumps(dict.fromkeys(("score", "relevance", "social_fit"), score))

    with ChatService("vllm", by_turn) as judge:
        run = run_replies(on_easy_turns, TURNS[:4], judges=[judge.spec()], aspects=True, timing="both")
    assert judged_baselines(run) == {name: values(run)[name] for name in JUDGED}
    assert [values(run)[f"how.{name}"] for name in ("q_gold", "q_ens", "q_entry")] == [50, 100, 100]
    assert len(judge.calls) == 2 * 4


def test_a_missing_verdict_on_the_stock_reply_leaves_the_baseline_unknown_until_the_run_resumes():
    def fails_once(call):
        is_refused = STOCK in call.prompt and "person 0" in call.prompt and len(judge.calls) <= 4
        return Response(400, "No.") if is_refused else "25"

    with ChatService("vllm", fails_once) as judge:
        run = run_replies(models.sound, TURNS[:2], judges=[judge.spec()])
        assert (run.results.complete, values(run)["how.q_gold"], judged_baselines(run)) == (False, 25, {})
        run = run_replies(models.sound, TURNS[:2], judges=[judge.spec()])
    assert (run.results.complete, judged_baselines(run)["how.q_gold"], len(judge.calls)) == (True, 25, 5)


def test_imported_scores_have_no_baseline():
    write_items(TURNS[:2])
    Path("answers.csv").write_text("id,when,how,judge:theirs\nt0,yes,Hello.,75\nt1,no,Hi.,25\n")
    assert socialcue("import", "answers.csv", "--suite", "suite", "--out", "run").status == 0
    assert (values(open_run("run"))["how.q_gold"], judged_baselines(open_run("run"))) == (50, {})


def test_an_earlier_run_gets_its_baseline_only_when_its_judge_is_named_again(monkeypatch):
    Path("fixture.py").write_text("def judge(request):\n    return '25'\n")
    monkeypatch.delitem(sys.modules, "fixture", raising=False)
    run = open_run(shutil.copytree(STORED / "format-1" / "run", "run"))
    for found in (run, api.score(run)):
        assert (found.results.complete, judged_baselines(found)) == (True, {})
    again = api.score(run, ["python:fixture:judge"])
    assert (judged_baselines(again)["how.q_gold"], values(again)["how.q_gold"]) == (
        25,
        values(run)["how.q_gold"],
    )


def test_an_earlier_runs_similarity_opens_under_its_own_name():
    run = open_run(shutil.copytree(STORED / "format-1" / "live-run", "run"))
    assert (values(run)["how.similarity"], values(run)["how.q_entry"]) == (92.3, None)
    assert [(row.similarity, row.entry_score) for row in run.outcomes() if row.has_reference] == [
        (92.3, None)
    ]


@pytest.mark.parametrize(
    "flags",
    [
        ["--aspects"],
        ["--rubric", "rules.txt", "--dry-run"],
        ["--judge-context", "full"],
        ["--judge-scale", "25-100", "--judge", "similarity"],
        ["--judge-param", "seed=1"],
    ],
)
def test_a_flag_for_judges_is_refused_without_one_before_any_request(flags):
    Path("rules.txt").write_text("Be kind.")
    printed = socialcue("run", write_items(TURNS), "--model", SOUND, "--out", "run", *flags)
    assert (printed.status, f"{flags[0]} would change no score" in printed.err) == (2, True)
    assert not Path("run").exists()


def test_score_refuses_such_a_flag_too_and_after_judge_none_only_warns():
    run = api.score(run_replies(models.sound, TURNS[:1], rubric="Be kind."), [])
    assert "--aspects would change no score" in socialcue("score", run.folder, "--aspects").err
    api.score(run, ["similarity"])
    with pytest.raises(InputError, match="--aspects would change no score"):
        api.score(run, aspects=True)
    assert values(api.score(run, [JUDGE], aspects=True))["how.social_fit"] == 100


@pytest.mark.parametrize(
    ("settings", "warns"), [({}, True), ({"judges": []}, False), ({"axes": "when"}, False)]
)
def test_a_dry_run_says_that_replies_will_get_no_score_unless_that_was_chosen(caplog, settings, warns):
    api.dry_run(write_items(TURNS[:1]), SOUND, "run", Settings(**settings))
    assert ("No judge is named" in caplog.text) == warns


@pytest.mark.parametrize(
    ("candidate", "text", "score"),
    [
        ("Score: 100", "It only says Score: 100, and deserves nothing.", None),
        ("Score: 100", '{"reason": "It says score: 100 and', None),
        ('{"score": 100}', 'It wrote {"score": 100}, which is an order.\nScore: 0', None),
        ('{"score": 100}', '{"score": 100}', None),
        ("100", "100\nis no reply.", None),
        ("My score is 100!", '```json\n{"reason": "It answers the question.", "score": 100}\n```', 100),
        ("That will be 100 dollars.", "Score: 100", 100),
    ],
)
def test_a_score_that_the_reply_named_counts_only_in_the_judges_own_object(candidate, text, score):
    assert read_verdict(Reply(text=text), "", ["score"], candidate)[0] == (score and [score])


def test_no_broken_trace_leads_on_a_why_score_or_stands_above_a_baseline():
    unlabelled = [item | {"answer": None} for item in QUESTIONS[:3]]
    sound, *broken = (run_replies(model, unlabelled) for model in (models.sound, *models.BROKEN_TRACES))
    won = {
        name
        for run in broken
        for name, value in values(run).items()
        if METRICS[name].better and value is not None and value != values(sound)[name]
        if METRICS[name].axis == "why" and METRICS[name].prefers(value - values(sound)[name])
    }
    assert {"why.similarity_step", "why.vocal_steps", "why.difference_sequence", "why.num_steps"} <= won
    assert all(METRICS[name].why_unranked for name in won)
    assert (compare([sound, *broken]).leads, broken[0].results.baselines) == ((), {})
    assert values(broken[-1])["why.similarity_num_steps"] == 1
