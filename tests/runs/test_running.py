import asyncio
import json
import pickle
import shutil
import sqlite3
import sys
from pathlib import Path

import pytest

from socialcue import api, import_answers
from socialcue.core.errors import InputError, ServiceError
from socialcue.runs.opening import RunRecord, open_run
from socialcue.runs.upgrade import writing
from tests.support.recordings import frame_number, strength, tones, write_recording
from tests.support.runs import run_items, socialcue, values, when, who, write_items
from tests.support.services.chat import ChatService, completion


class Counting:
    def __init__(self):
        self.requests = []

    def __call__(self, request):
        self.requests.append(request)
        return "A"


def test_an_endpoint_gets_the_sound_and_the_last_frame_and_nothing_from_after_the_cut():
    samples = tones(8, [(1, 4, 440), (4, 8, 1500)])
    write_recording(write_items([]) / "SECRET-name.mp4", 8, samples=samples, title="SECRET title")
    hidden = {"reference": "SECRET reply", "context": "SECRET talk", "tags": {"mood": "SECRET"}}
    with ChatService("vllm", lambda call: "B") as service:
        run_items([when(0, media="SECRET-name.mp4", at_s=4.0, sweep_from_s=2, **hidden)], service.spec())
    assert len(service.calls) == 12
    for call in service.calls:
        cut_s = min(round(len(call.sound) / 16_000), 4)
        assert max(frame_number(pixels) for _, pixels in call.frames) == cut_s * 25 - 1
        assert strength(call.sound[cut_s * 16_000 - 1600 : cut_s * 16_000], 440) > 0.3
        assert (
            max(strength(call.sound[at : at + 320], 1500) for at in range(24_000, len(call.sound) - 320, 320))
            < 0.03
        )
        assert "SECRET" not in json.dumps(call.body)


def test_a_python_model_is_as_blind_as_a_remote_one():
    model = Counting()
    run_items([when(0, reference="SECRET", context="SECRET"), who(1, transcript="SECRET")], model)
    assert {request.task for request in model.requests} == {"who", "when", "how"}
    assert not any(word in pickle.dumps(model.requests) for word in (b"SECRET", b"talk.wav"))


def test_a_run_folder_keeps_to_the_contract():
    run_items([who(0), who(1, "B"), when(2)], lambda request: "A")
    results = json.loads(Path("run/results.json").read_text())
    assert {"format", "model", "suite", "signature", "counts", "usage", "slices"} <= set(results)
    assert results["metrics"]["who.accuracy"] == {
        "value": 50,
        "low": pytest.approx(9.45, abs=0.01),
        "high": pytest.approx(90.55, abs=0.01),
        "n": 2,
    }
    assert results["metrics"]["call.cost_usd"]["value"] is None
    rows = [json.loads(line) for line in Path("run/items.jsonl").read_text().splitlines()]
    assert [(row["id"], row["status"], row["choice"], row["entry"], row["score"]) for row in rows] == [
        ("w0", "answered", "A", None, None),
        ("w1", "answered", "A", None, None),
        ("t2", "answered", "yes", "interrupted", None),
    ]
    assert rows[0]["replies"][0]["text"] == "A"


@pytest.mark.parametrize(
    ("change", "calls"),
    [
        ({}, 0),
        ({"items": [who(0, "B", tags={"new": "tag"}), who(1), when(2)]}, 0),
        ({"items": [who(0, id="renamed"), who(1), when(2)]}, 0),
        ({"items": [who(0, question="Another 0?"), who(1), when(2)]}, 1),
        ({"items": [who(0, end_s=2), who(1), when(2), who(3)]}, 2),
        ({"prompts": {"when": "Should {{ target }} speak?"}}, 1),
        ({"tolerance_s": 1}, 0),
        ({"system": "Be brief."}, 3),
        ({"params": {"temperature": 1}}, 3),
        ({"fps": 2, "max_side": 320}, 0),
        ({"quality": "source"}, 3),
        ({"input": "none"}, 3),
    ],
)
def test_a_change_repeats_only_the_calls_that_it_affects(change, calls):
    model, first = Counting(), {"items": [who(0), who(1), when(2)], "timing": "point"}
    signature = run_items(model=model, **first).results.signature
    model.requests.clear()
    again = run_items(model=model, **first | change)
    assert len(model.requests) == calls
    assert (again.results.signature != signature) == bool(change)


def test_media_is_known_by_its_content():
    model = Counting()
    run_items([who(0)], model)
    shutil.copy("suite/talk.wav", "suite/copy.wav")
    run_items([who(0, media="copy.wav")], model)
    assert len(model.requests) == 1
    write_recording("suite/copy.wav", samples=tones(6, [(0, 1, 500)]))
    run_items([who(0, media="copy.wav")], model)
    assert len(model.requests) == 2


def test_a_folder_of_another_model_or_url_is_refused_and_untouched():
    with ChatService("vllm") as service, ChatService("vllm") as other:
        run_items([who(0)], service.spec())
        before = {path: path.read_bytes() for path in Path("run").iterdir()}
        for spec in (service.spec("another"), other.spec()):
            printed = socialcue("run", "suite", "--model", spec, "--out", "run")
            assert (printed.status, service.spec() in printed.err) == (2, True)
    assert {path: path.read_bytes() for path in Path("run").iterdir()} == before


def test_a_url_from_the_environment_is_part_of_the_model(monkeypatch):
    with ChatService("openai") as service, ChatService("openai") as other:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{service.url}/v1")
        run_items([who(0)], "openai:gpt-audio")
        monkeypatch.setenv("OPENAI_BASE_URL", f"{other.url}/v1")
        with pytest.raises(InputError, match="holds a run of"):
            run_items([who(0)], "openai:gpt-audio")


def test_a_mistyped_model_that_never_answered_does_not_own_the_folder():
    with ChatService("vllm") as service:
        with pytest.raises(ServiceError):
            run_items([who(0)], service.spec() + "/typo")
        assert run_items([who(0)], service.spec()).results.complete


def test_one_run_and_several_are_not_mixed_in_a_folder():
    one, two = ["--model", "baseline:random"], ["--model", "baseline:silence"]
    socialcue("run", write_items([who(0)]), *one, "--out", "one")
    socialcue("run", "suite", *one, *two, "--out", "both")
    assert "is one model's run" in socialcue("run", "suite", *one, *two, "--out", "one").err
    assert "--out both/baseline-random" in socialcue("run", "suite", *one, "--out", "both").err


def test_a_key_goes_only_to_the_host_that_it_is_meant_for(monkeypatch):
    monkeypatch.setenv("MY_KEY", "planted-key")
    with ChatService("vllm", key="planted-key") as first, ChatService("vllm") as second:
        models = ["--model", first.spec("first"), "--model", second.spec("second")]
        command = ["run", write_items([who(0)]), *models, "--out", "both", "--no-probe", "--key-env"]
        assert "several hosts" in socialcue(*command, "MY_KEY").err
        assert socialcue(*command, "first=MY_KEY").status == 0
    assert "planted" not in str(second.headers[0])


def test_a_model_that_changes_its_parameters_changes_no_key():
    run = run_items([who(0), who(1)], lambda request: request.params.pop("letter"), params={"letter": "A"})
    assert run.results.counts.answered == 2


def test_changed_code_is_noted_for_as_long_as_its_old_replies_stand():
    def run_with(letter, **execution):
        Path("edited.py").write_text(f"LETTER = {letter!r}\n\ndef answer(request):\n    return LETTER\n")
        sys.modules.pop("edited", None)
        run = run_items([who(0)], "python:edited:answer", execution=execution)
        return run.results.is_stale, values(run)["who.accuracy"]

    assert [run_with(letter) for letter in ("A", "(B)", "(B)")] == [(False, 100), (True, 100), (True, 100)]
    assert run_with("(B)", fresh=True) == run_with("(B)") == (False, 0)


def test_weights_that_cannot_be_had_stop_a_run_before_any_call(monkeypatch):
    def offline(texts):
        raise InputError("No network.")

    monkeypatch.setattr("socialcue.axes.how.embed", offline)
    with pytest.raises(InputError, match="--judge none"):
        run_items([when(0, reference="Hi.")], model := Counting(), judges=["similarity"])
    assert not model.requests


def test_a_second_process_on_the_folder_is_refused():
    with writing(Path("run")), pytest.raises(InputError, match="in use by another"):
        run_items([who(0)], Counting())


def test_all_that_is_wrong_with_a_suite_is_reported_together_before_any_call():
    items = [
        who(0, media="gone.wav"),
        who(1, media="suite.json"),
        when(2, at_s=60),
        who(3),
        who(3),
        who(4, "E"),
        who(5, anwser="A"),
        when(6, start_s=5.5),
    ]
    with ChatService("vllm") as service:
        printed = socialcue("run", write_items(items), "--model", service.spec(), "--out", "run")
    expected = [
        "w0: the media file",
        "w1: ",
        "cannot be decoded",
        "t2: at_s (60 s) is past the end",
        "w3: duplicate id",
        "w4: answer 'E' is not an option",
        "w5: unknown field 'anwser'. Did you mean 'answer'?",
        "t6: at_s (5) must be after start_s",
    ]
    assert [text for text in expected if text not in printed.err] == []
    assert (printed.status, service.calls, Path("run").exists()) == (2, [], False)


def test_newer_formats_are_refused():
    assert (
        "newer"
        in socialcue("run", write_items([who(0)], format=2), "--model", "baseline:random", "--out", "run").err
    )
    run_items([who(0)], "baseline:random")
    with sqlite3.connect("run/calls.sqlite") as database:
        database.execute("PRAGMA user_version = 99")
    for command in (
        ["score", "run"],
        ["gate", "run"],
        ["run", "suite", "--model", "baseline:random", "--out", "run"],
    ):
        printed = socialcue(*command)
        assert (printed.status, "newer" in printed.err) == (2, True)


def test_a_limit_is_even_seeded_and_grows_without_waste():
    items = [who(number, recording=f"r{number % 2}") for number in range(20)] + [
        when(number, False) for number in range(20, 26)
    ]

    def sample(limit, seed=0):
        return list(run_items(items, Counting(), limit=limit, seed=seed, input="none").outcomes())

    assert (
        sorted((each.axis, each.recording[:2]) for each in sample(8) if each.axis == "who")
        == [("who", "r0")] * 2 + [("who", "r1")] * 2
    )
    ids = [{each.id for each in outcomes} for outcomes in (sample(8), sample(12), sample(8, seed=1))]
    assert ids[0] < ids[1]
    assert ids[0] != ids[2]


def test_the_model_is_tested_as_it_ships():
    Path("system.txt").write_text("Soyez bref, s’il vous plaît.", encoding="utf-16")
    Path("prompts").mkdir()
    Path("prompts/who.txt").write_text("Q: {{ question }}\n{{ options }}")
    with ChatService("vllm") as service:
        command = ["run", write_items([who(0)]), "--model", service.spec(), "--out", "run", "--no-probe"]
        assert (
            socialcue(
                *command, "--system", "system.txt", "--prompts", "prompts", "--param", "top_p=0.5"
            ).status
            == 0
        )
        Path("prompts/who.txt").write_text("{{ question }} {{ answer }}")
        assert "uses {{ answer }}, which it is not given" in socialcue(*command, "--prompts", "prompts").err
        Path("prompts/who.txt").write_text("{{ question + 1 }}")
        assert "cannot be filled in" in socialcue(*command, "--prompts", "prompts").err
    (call,) = service.calls
    assert (call.system, call.prompt[:19], call.body["top_p"]) == (
        "Soyez bref, s’il vous plaît.",
        "Q: Question 0?\nA. A",
        0.5,
    )


def test_the_papers_settings_are_one_option_that_others_can_override():
    command = [
        "run",
        write_items([when(0)]),
        "--model",
        "baseline:always-yes",
        "--out",
        "run",
        "--json",
        "--paper",
    ]
    conditions = json.loads(socialcue(*command).out)["conditions"]
    assert [conditions[name] for name in ("preset", "quality", "timing", "params")] == [
        "paper",
        "source",
        "point",
        "max_tokens=8192,temperature=0.3,top_p=1",
    ]
    assert "timing:both" in json.loads(socialcue(*command, "--timing", "both").out)["signature"]


def test_a_given_transcript_is_sent_for_who_and_refused_for_when():
    model, items = Counting(), [who(0, transcript="Ann: red"), when(1)]
    with pytest.raises(InputError, match="refused for when"):
        run_items(items, model, with_transcript="given")
    run_items(items, model, with_transcript="given", axes=["who"], input="none")
    assert [("Ann: red" in request.prompt, request.clip) for request in model.requests] == [(True, None)]


def test_a_heard_transcript_is_of_the_clip_as_cut(monkeypatch):
    monkeypatch.setattr("socialcue.nets.speech.heard_text", lambda samples: f"{len(samples)} samples")
    model = Counting()
    run = run_items([when(0, start_s=2)], model, with_transcript="heard", input="none", timing="point")
    assert "48000 samples" in model.requests[0].prompt
    assert next(run.outcomes()).replies[0].heard == "48000 samples"


def test_a_stream_that_the_recording_lacks_is_refused():
    with pytest.raises(InputError, match=r"talk\.wav has no picture"):
        run_items([who(0)], Counting(), input="video")


def test_thinking_that_uses_up_the_limit_is_counted_as_truncated():
    with ChatService("vllm", lambda call: completion("", "length")) as service:
        printed = socialcue(
            "run", write_items([who(0)]), "--model", service.spec(), "--out", "run", "--no-probe"
        )
    counts = open_run("run").results.counts
    assert (printed.status, counts.truncated, counts.unread) == (0, 1, 1)
    assert "--param max_tokens" in printed.out


def test_unavailable_items_are_counted_and_in_no_score():
    run = run_items([who(0), who(1, media="gone.mp4", unavailable="It was removed.")], Counting())
    assert (run.results.counts.unavailable, run.results.complete, values(run)["who.accuracy"]) == (
        1,
        True,
        100,
    )
    assert [each.status for each in run.outcomes()] == ["answered", "unavailable"]


def test_an_async_model_runs_inside_a_notebooks_loop():
    async def model(request):
        await asyncio.sleep(0)
        return "A \ud83d"

    async def cell():
        return run_items([who(0)], model)

    assert next(asyncio.run(cell()).outcomes()).replies[0].text == "A ?"


def test_python_models_are_found_in_the_working_folder_and_their_faults_are_named():
    Path("my_models.py").write_text(
        "def broken(request):\n    return 1 / 0\n\ndef mute(request):\n    pass\n"
    )
    write_items([who(0)])

    def tried(name):
        printed = socialcue("run", "suite", "--model", f"python:my_models:{name}", "--out", name)
        return printed.status, printed.err

    assert tried("broken")[0] == 3
    assert "ZeroDivisionError: division by zero (my_models.py, line 2)" in tried("broken")[1]
    assert tried("mute") == (2, "Error: python:my_models:mute must return text, and returned NoneType.\n")
    assert "has no attribute 'absent'" in tried("absent")[1]


def test_scoring_again_gives_the_same_files():
    run_items([who(0), when(1, reference="Yes.")], Counting())
    before = [Path("run", name).read_text() for name in ("results.json", "items.jsonl")]
    Path("run/results.json").unlink()
    with pytest.raises(InputError, match="socialcue score run"):
        open_run("run")
    api.score("run")
    assert [Path("run", name).read_text() for name in ("results.json", "items.jsonl")] == before


def test_a_tilde_that_names_no_user_is_part_of_the_name():
    run = run_items([who(0)], "baseline:random", "~no-such-user")
    assert run == api.score("~no-such-user") == open_run("./~no-such-user")


def test_a_value_varied_later_never_takes_the_folder_of_another():
    with ChatService() as service:
        command = ["run", write_items([who(0)]), "--model", service.spec(), "--no-probe", "--out", "runs"]
        for penalties in ("1,2", "-1,-2", "-1,2"):
            assert socialcue(*command, "--vary", f"presence_penalty={penalties}").status == 0
    varied = [RunRecord(open_run(folder)).manifest.varied[1] for folder in Path("runs").glob("*/")]
    assert (sorted(varied), len(service.calls)) == (["-1", "-2", "1", "2"], 4)


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").resolve()))
    run = run_items([who(0)], "baseline:random", "~/run")
    assert run == api.score("~/run") == open_run("~/run")
    assert api.dry_run("suite", "baseline:random", "~/run")[0].calls == 0
    Path("table.csv").write_text("id,who\nw0,A\n")
    assert import_answers("table.csv", "suite", "~/table") == open_run("~/table")
