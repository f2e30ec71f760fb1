import json
from pathlib import Path

import pytest

from socialcue import Execution, InputError, Settings, StoppedError, dry_run
from socialcue.runs.opening import open_run
from tests.support.probed import perceiving
from tests.support.recordings import write_recording
from tests.support.runs import run_items, socialcue, values, when, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response


@pytest.mark.parametrize(
    ("senses", "failed"),
    [
        ({}, []),
        ({"hears_s": 0}, ["hears", "syncs", "hears_end"]),
        ({"hears_s": 30}, ["hears_end"]),
        ({"sees": False}, ["sees", "syncs"]),
        ({"picture_speed": 2.5}, ["syncs"]),
    ],
)
@pytest.mark.slow
def test_the_probe_names_what_a_route_misses(senses, failed):
    with ChatService("vllm", perceiving(**senses)) as service:
        printed = socialcue("probe", "--model", service.spec(), "--json")
    assert [
        name for name, check in json.loads(printed.out)["checks"].items() if not check["passed"]
    ] == failed
    assert (printed.status, len(service.calls)) == (failed not in ([], ["syncs"]), 16)


def test_a_run_stops_before_any_item_on_a_deaf_route_and_probes_a_sound_one_once():
    with ChatService("vllm", perceiving(hears_s=0)) as service:
        command = ["--model", service.spec(), "--out", "run"]
        printed = socialcue("run", write_items([who(0)]), *command)
        assert (printed.status, "does not hear" in printed.err) == (1, True)
        assert not any("Question 0" in call.prompt or call.frames for call in service.calls)
        service.answer, service.calls = perceiving(), []
        assert (socialcue("run", "suite", *command).status, len(service.calls)) == (0, 4 + 1)
        assert (socialcue("run", write_items([who(0), who(1)]), *command).status, len(service.calls)) == (
            0,
            4 + 2,
        )


def test_each_stream_is_probed_on_a_clip_that_has_it():
    write_recording(write_items([]) / "mute.mp4", 2, samples=None)
    with ChatService("vllm", perceiving()) as service:
        assert run_items(
            [who(0), who(1, media="mute.mp4")], service.spec(), execution={"probe": True}
        ).results.complete
    assert len(service.calls) == 8 + 2


@pytest.mark.slow
def test_a_miss_in_sync_stops_nothing_and_stays_beside_the_scores():
    write_recording(write_items([]) / "talk.mp4", 2)
    with ChatService("vllm", perceiving(picture_speed=2.5)) as service:
        for count in (1, 2):
            items = [who(number, media="talk.mp4") for number in range(count)]
            results = run_items(items, service.spec(), execution={"probe": True}).results
            assert (results.complete, len(service.calls)) == (True, 12 + count)
            assert "did not line sound and picture up" in results.notes["warning"][0]
        service.answer = perceiving()
        assert "warning" not in run_items(items, service.spec(), "sound", {"probe": True}).results.notes


@pytest.mark.slow
def test_a_probe_that_gets_no_reply_blames_no_sense():
    with ChatService("vllm", lambda call: Response(503, "loading")) as service:
        printed = socialcue("probe", "--model", service.spec(), "--input", "audio")
    assert (printed.status, "could not be completed" in printed.err) == (3, True)


def test_a_dry_run_counts_what_the_run_then_sends_and_makes_no_call():
    write_recording(write_items([]) / "talk.mp4")
    write_items(
        [
            who(0, media="talk.mp4"),
            when(1, media="talk.mp4", reference="Hi."),
            when(2, False, media="talk.mp4"),
        ]
    )

    def latest(call):
        return (
            f"Said at {len(call.sound)}"
            if "say next" in call.prompt
            else "AB"[len(call.sound) < 12.9 * 16_000]
        )

    with ChatService("vllm", latest) as service, ChatService("vllm", lambda call: "50") as judge:
        command = [
            "run",
            "suite",
            "--model",
            service.spec(),
            "--judge",
            judge.spec("j"),
            "--out",
            "run",
            "--no-probe",
            "--price",
            "2,10",
        ]
        model, judging = json.loads(socialcue(*command, "--dry-run", "--json").out)["destinations"]
        assert "unknown" in socialcue(*command, "--dry-run").out
        assert (service.headers, judge.headers, Path("run").exists()) == ([], [], False)
        assert socialcue(*command).status == 0
        left = json.loads(socialcue(*command, "--dry-run", "--json").out)["destinations"]
    assert (model["calls"], judging["calls"]) == (len(service.calls), len(judge.calls)) == (17, 3)
    assert model["host"] in service.url
    assert model["megabytes"] == pytest.approx(
        sum(int(sent["content-length"]) for sent in service.headers) / 1e6, rel=0.4
    )
    assert (model["cost_usd"], judging["cost_usd"]) == (
        pytest.approx((2 * model["input_tokens"] + 10 * model["output_tokens"]) / 1e6),
        None,
    )
    assert [each["calls"] for each in left] == [0, 0]


def test_a_budget_is_never_passed_and_a_higher_one_resumes():
    items, each_usd = [who(number) for number in range(30)], (1000 * 10 + 20 * 50) / 1e6
    with ChatService("vllm") as service:
        for _ in range(2):
            with pytest.raises(StoppedError, match="higher --budget"):
                run_items(items, service.spec(), execution={"budget_usd": 0.1, "prices": {"": (10, 50)}})
            assert 0.07 < len(service.calls) * each_usd <= 0.1
        assert open_run("run").results.counts.pending == 30 - len(service.calls)
        run = run_items(items, service.spec(), execution={"budget_usd": 1, "prices": {"": (10, 50)}})
    assert (len(service.calls), run.results.usage.input_tokens) == (30, 30_000)
    assert values(run)["call.cost_usd"] == pytest.approx(30 * each_usd)


def test_an_unknown_price_is_unknown_and_cannot_be_budgeted():
    with ChatService("vllm") as service:
        assert values(run_items([who(0)], service.spec()))["call.cost_usd"] is None
        printed = socialcue("run", "suite", "--model", service.spec(), "--out", "run", "--budget", "1")
        priced = run_items([who(0)], service.spec(), execution={"prices": {"omni": (1, 50)}})
    assert (values(priced)["call.cost_usd"], len(service.calls)) == (pytest.approx(0.002), 1)
    assert (printed.status, "--price" in printed.err) == (2, True)


def test_a_negative_price_is_refused():
    with pytest.raises(InputError, match="prices"):
        Execution(prices={"": (-1, 2)})


def test_a_dry_run_passes_over_a_judge_that_is_never_asked():
    suite, settings = write_items([when(0, reference="Hi.")]), Settings(axes="how", judges="imported:a")
    assert [each.role for each in dry_run(suite, lambda request: "Hello.", "run", settings)] == ["model"]
