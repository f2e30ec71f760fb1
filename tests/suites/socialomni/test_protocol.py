"""What `--paper` sends, with the authors' texts and without them."""

import json
import shutil
from pathlib import Path

import pytest

from socialcue import compare, export, open_run
from tests.support.leaderboard import RUBRIC, SAID
from tests.support.recordings import write_recording
from tests.support.runs import socialcue, values
from tests.support.services.chat import ChatService
from tests.support.services.gemini import GeminiService
from tests.support.services.server import Response
from tests.support.socialomni import level_1, level_2, official_files

STORED = Path(__file__).parents[2] / "compatibility" / "format-2"
OPTIONS = "A. Ann says hello.\nB. Bo says hello.\nC. Ann says bye.\nD. Bo says bye."


@pytest.fixture
def clips(hub, github):
    clip = write_recording("clip.mp4", 2, fps=10, size=(64, 48)).read_bytes()
    hub.files = official_files([level_1(4)], [level_2(1)], clip)
    github.publish([level_1(4)], [level_2(1)])


def answer(call):
    return SAID if "line" in call.prompt or "say next" in call.prompt else "A"


@pytest.fixture
def model():
    with ChatService("dashscope", answer) as service:
        yield service


@pytest.fixture
def judge():
    with ChatService("vllm", lambda call: "75") as service:
        yield service


def run(model, *options, out="run"):
    printed = socialcue(
        "run", "socialomni", "--paper", "--no-probe", "--model", model.spec(), "--out", out, *options
    )
    assert printed.status == 0, printed.err
    return " ".join(printed.err.split())


def method():
    return export("run", "method.txt", "method").read_text()


def test_the_authors_texts_cut_media_and_sampling_reach_the_model_and_the_judge(clips, model, judge):
    socialcue("fetch", "socialomni")
    assert run(model, "--judge", judge.spec()) == ""
    assert sorted(call.prompt for call in model.calls) == [
        "Give a line.\nSpeaker: guest 1",
        "Is guest 1 due? A or B.",
        f'Pick {{{{ one }}}} "letter".\nWhat happened in clip 4 from 0:00 to 0:01?\n{OPTIONS}',
    ]
    for call in model.calls:
        assert [call.body[name] for name in ("temperature", "top_p", "max_tokens")] == [0.3, 1, 8192]
        assert (len(call.frames) in (10, 11), len(call.sound) / 16_000) == (True, pytest.approx(1, abs=0.1))
    assert (
        f"{RUBRIC}\n\n[Before]\nAs the authors cut it.\n\n[Task]\nWhat should guest 1 say?"
        f"\n\n[Real]\nTheir reference.\n\n[Given]\n{SAID}"
    ) in [call.prompt for call in judge.calls]
    assert values(open_run("run"))["how.q_gold"] == 75
    assert "protocol:socialomni-2026-09|texts:authors@3bf96b8" in open_run("run").results.signature
    assert "of SocialOmni's leaderboard, at commit 3bf96b8. So was the judges' rubric." in method()

    shutil.rmtree("cache/benchmarks/socialomni/protocol")
    run(model, "--judge", judge.spec())
    assert (len(model.calls), len(judge.calls)) == (3, 2)


def test_without_the_texts_a_run_uses_ours_says_so_and_keeps_them(clips, github, model):
    github.served["gemini25pro/results.json"] = Response(503)
    fetched = socialcue("fetch", "socialomni")
    assert (fetched.status, "--paper uses socialcue's" in " ".join(fetched.err.split())) == (0, True)
    assert "uses socialcue's prompts" in run(model, "--judge", "none")
    assert "texts:socialcue" in open_run("run").results.signature
    assert "of socialcue, not of SocialOmni's authors" in method()

    github.served.clear()
    socialcue("fetch", "socialomni")
    assert ("and then add --fresh" in run(model, "--judge", "none"), len(model.calls)) == (True, 3)
    run(model, "--judge", "none", "--fresh")
    assert "texts:authors" in open_run("run").results.signature


def test_an_edited_text_does_not_pass_for_the_authors(clips):
    socialcue("fetch", "socialomni")
    path = Path("cache/benchmarks/socialomni/protocol/prompts.json")
    path.write_text(path.read_text().replace("Give a line", "Be apt"))
    printed = socialcue("run", "socialomni", "--paper", "--model", "baseline:random", "--out", "run")
    assert (printed.status, "cut short, or was edited" in " ".join(printed.err.split())) == (2, True)


def test_a_users_own_prompt_rubric_and_options_still_apply(clips, model, judge):
    socialcue("fetch", "socialomni")
    Path("mine").mkdir()
    Path("mine/when.txt").write_text("Now, {{ target }}?")
    options = ("--prompts", "mine", "--who-clip", "whole", "--param", "top_p=0.5", "--judge", judge.spec())
    run(model, *options)
    by_opening = {call.prompt[:4]: call for call in model.calls}
    assert (sorted(by_opening), len(by_opening["Pick"].frames)) == (["Give", "Now,", "Pick"], 20)
    assert {call.body["top_p"] for call in model.calls} == {0.5}

    shutil.copytree("run", "theirs")
    Path("rules.txt").write_text("Never wish good night.")
    judge.calls.clear()
    assert socialcue("score", "run", "--rubric", "rules.txt").status == 0
    assert ["Never wish" in call.prompt for call in judge.calls] == [True, True]
    assert "The judges' rubric was not." in method()
    assert "different judges" in compare(["run", "theirs"]).conclusion.choice


def test_each_of_the_leaderboards_judges_is_called_as_the_authors_called_it(clips, model):
    socialcue("fetch", "socialomni")
    with ChatService("openai", lambda call: "75") as gpt, ChatService("dashscope", lambda call: "50") as qwen:
        run(model, "--judge", gpt.spec("gpt-5.6-sol"), "--judge", qwen.spec("qwen3.8-omni-flash"))
    assert [gpt.calls[0].body[name] for name in ("temperature", "top_p", "reasoning_effort")] == [
        0,
        1,
        "none",
    ]
    assert (qwen.calls[0].body["enable_thinking"], "reasoning_effort" in qwen.calls[0].body) == (False, False)


def test_gemini_gets_every_frame_and_samples_one_a_second(clips):
    socialcue("fetch", "socialomni")
    with GeminiService() as gemini:
        run(gemini, "--axes", "who")
    [part, _] = gemini.calls[0].body["contents"][0]["parts"]
    assert (part["videoMetadata"], len(gemini.calls[0].frames) >= 10) == ({"fps": 1}, True)
    assert not any("smaller" in note for note in open_run("run").results.notes["all"])


def test_a_paper_run_of_the_last_release_keeps_its_protocol_and_resumes_with_no_request(hub):
    """Its model and its judge are gone, so any request would fail the run."""
    socialcue("fetch", "socialomni")
    shutil.copytree(STORED / "paper-run", "run")
    before = json.loads(Path("run/results.json").read_text())
    conditions = before["conditions"]
    command = ["run", STORED / "socialomni", "--paper", "--model", before["model"], "--out", "run"]
    command += ["--judge", conditions["judges"]]
    planned = json.loads(socialcue(*command, "--dry-run", "--json").out)["destinations"]
    assert [each["calls"] for each in planned] == [0, 0]
    printed = socialcue(*command)
    assert (printed.status, "keeps the --paper of an earlier" in printed.err) == (0, True)
    after = open_run("run")
    kept = ("preset", "params", "who_clip", "fps", "quality")
    assert [after.results.conditions[name] for name in kept] == [conditions[name] for name in kept]
    assert "protocol" not in after.results.conditions
    assert values(after)["how.q_gold"] == before["metrics"]["how.q_gold"]["value"] == 75

    planned = json.loads(socialcue(*command, "--fresh", "--dry-run", "--json").out)["destinations"]
    assert (planned[0]["calls"], "1 fps" in planned[0]["receives"]) == (3, False)
