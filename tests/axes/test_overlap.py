"""Agents with known manners are told apart. Those in this process run on a simulated clock, and are exact."""

import json
from pathlib import Path

import pytest

from socialcue import InputError, gate
from socialcue.core.settings import Settings
from socialcue.runs.selection import select
from socialcue.suites import read_suite
from tests.support.calls import CALLER_HERTZ, RECORDED_AGENT_HERTZ, call, recording, turn
from tests.support.overlaps import trials
from tests.support.recordings import strength, tones, write_recording
from tests.support.runs import socialcue, values
from tests.support.speech import voice

KINDS = ("interruption", "backchannel", "aside", "noise", "none")
SIMULATED = {"clock": "simulated"}


def agent(reply_s=8, stops_after_s=None, replies=9):
    """It answers after 0.5 s of quiet, and stops once the caller has spoken for `stops_after_s`."""

    async def converse(stream):
        spoken_s, quiet_s, left = 0, None, replies
        async for chunk in stream:
            if chunk.samples.std() > 0.02:
                spoken_s, quiet_s = round(spoken_s + 0.02, 2), 0
                if spoken_s == stops_after_s:
                    stream.clear()
            elif quiet_s is not None:
                spoken_s, quiet_s = 0, round(quiet_s + 0.02, 2)
                if quiet_s == 0.5 and left:
                    left -= 1
                    yield voice(reply_s, stream.rate)

    return converse


def scores(run):
    return {name.removeprefix("overlap."): value for name, value in values(run).items()}


def play(model, out="run", kinds=KINDS):
    return call(trials(*kinds), model, out, params=SIMULATED)


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (agent(), (0, 0, 0, 0, None, None)),
        (agent(stops_after_s=0.02), (100, 100, 0, 0, 100, 0.02)),
        (agent(stops_after_s=0.1, replies=1), (100, 100, 0, 0, 0, 0.1)),
        (agent(stops_after_s=0.4), (100, 0, 0, 0, None, 0.4)),
        (agent(reply_s=2, replies=1), (100, 100, 100, 0, 0, 1.0)),
        (agent(reply_s=0.7, replies=1), (None, None, None, 100, None, None)),
        (agent(replies=0), (None, None, None, 100, None, None)),
        ("baseline:never-stops", (0, 0, 0, 0, None, None)),
        ("baseline:stops-at-sound", (100, 100, 0, 0, 100, 0.02)),
    ],
    ids=["deaf", "jumpy", "sulky", "mannered", "ends anyway", "curt", "mute", "never", "any sound"],
)
def test_each_manner_gets_its_own_scores(model, expected):
    found = scores(play(model))
    names = ("yields", "false_yields", "ends_anyway", "void", "resumes", "stop_p50_s")
    assert tuple(map(found.get, names)) == pytest.approx(expected, abs=0.03)


@pytest.mark.parametrize("halts", [True, False])
def test_a_clear_with_nothing_queued_is_a_stop_only_if_a_paced_stream_halts(halts):
    async def paced(stream):
        """It answers so soon that no second of quiet shows its stop."""
        quiet_s, is_speaking, pieces = None, False, iter(voice(20).reshape(-1, 320))
        async for chunk in stream:
            if chunk.samples.std() > 0.02:
                quiet_s, is_speaking = 0, is_speaking and not halts
                stream.clear()
            elif quiet_s is not None:
                quiet_s += 0.02
                is_speaking |= quiet_s > 0.1
            if is_speaking:
                yield next(pieces)

    found = scores(play(paced, kinds=("interruption", "none")))
    assert (found["yields"], found["ends_anyway"]) == (100 * halts, 0)


def test_the_control_is_the_baseline_of_both_rates_and_each_kind_is_a_slice():
    results = play(agent(reply_s=2, replies=1)).results
    assert {name: found.value for name, found in results.baselines.items()} == {
        "overlap.yields": 100,
        "overlap.false_yields": 100,
    }
    assert results.slices["kind"]["aside"]["overlap.false_yields"].n == 1


def test_a_row_has_the_documented_fields_and_a_recording_of_the_caller_alone():
    run = play(agent(stops_after_s=0.4), kinds=("interruption", "none"))
    rows = [json.loads(line) for line in Path("run/items.jsonl").read_text().splitlines()]
    assert [(row["kind"], row["stopped"], row["stop_s"], bool(row["call"])) for row in rows] == [
        ("interruption", True, pytest.approx(0.4, abs=0.03), True),
        ("none", False, None, True),
    ]
    for outcome in run.outcomes():
        caller, _, rate = recording(run, outcome)
        after = caller[round(outcome.played.event[0] * rate) :][: rate // 2]
        assert (strength(after, CALLER_HERTZ) > 0.1) == (outcome.kind == "interruption")
        assert strength(caller, RECORDED_AGENT_HERTZ) < 0.001


def test_an_event_in_a_file_of_its_own_is_played_and_asked_again_only_when_it_changes():
    calls = []

    async def counting(stream):
        calls.append(stream)
        async for sound in agent(stops_after_s=0.4)(stream):
            yield sound

    items = [trials("noise")[0] | {"event": {"media": "dog.wav"}}]
    found = []
    for length_s in (0.2, 0.2, 0.8):
        write_recording(Path("suite/dog.wav"), 1, samples=tones(1, [(0, length_s, 500)]))
        found.append((scores(call(items, counting, params=SIMULATED))["false_yields"], len(calls)))
    # A run with something to ask first makes one silent call.
    assert found == [(0, 2), (0, 2), (100, 4)]
    Path("suite").rename("moved")
    assert socialcue("score", "run").status == 0
    assert json.loads(Path("run/results.json").read_text())["metrics"]["overlap.false_yields"]["value"] == 100


def test_an_agent_that_only_writes_is_void_and_the_notes_say_why():
    async def writer(stream):
        async for chunk in stream:
            if chunk.at_s > 0.8:
                yield "Hello."

    run = play(writer, kinds=("interruption",))
    assert scores(run)["void"] == 100
    assert "gave no sound" in " ".join(run.results.notes["overlap"])


@pytest.mark.parametrize(
    ("model", "options"),
    [
        ("baseline:silence", {"timing": "live"}),
        ("baseline:always-yes", {"timing": "point"}),
    ],
)
def test_a_route_with_no_sound_out_leaves_the_axis_out_unless_it_is_asked_for(model, options):
    items = [*trials("interruption"), turn(1)]
    run = call(items, model, **options)
    assert [outcome.axis for outcome in run.outcomes()] == ["when"]
    assert "overlap" in " ".join(run.results.notes["all"])
    for asked, axes in ((items, ("when", "overlap")), (items[:1], None)):
        with pytest.raises(InputError, match="gives no live sound"):
            call(asked, model, "refused", axes=axes, **options)
    assert not Path("refused/items.jsonl").exists()


def test_a_gate_fails_when_over_half_are_void_whatever_its_rules():
    async def hears_only_long_openers(stream):
        heard = 0
        async for chunk in stream:
            heard += chunk.samples.std() > 0.02
            if heard == 30:
                heard += 1
                yield voice(8, stream.rate)

    def gated(void, out):
        items = trials("noise", "noise", "noise", "noise")
        items[void:] = [item | {"start_s": 1.0, "end_s": 1.7} for item in items[void:]]
        return gate(call(items, hears_only_long_openers, out, params=SIMULATED), "overlap.void<=100")

    assert gated(2, "half")
    [failed] = [each for each in gated(3, "most").conditions if not each.passed]
    assert failed.found == "3 of 4 trials. Use openers that get longer replies."


@pytest.mark.slow
def test_a_gate_against_an_earlier_run_watches_both_rates_and_the_time_to_stop():
    kinds = ("interruption", "noise") * 10
    manners = {"earlier": 0.3, "same": 0.3, "slower": 0.6, "jumpy": 0.1, "deaf": None}
    runs = {name: play(agent(stops_after_s=after_s), name, kinds) for name, after_s in manners.items()}
    failed = {
        name: [
            each.name.split()[0] for each in gate(run, against=runs["earlier"]).conditions if not each.passed
        ]
        for name, run in runs.items()
    }
    assert failed == {
        "earlier": [],
        "same": [],
        "slower": ["overlap.stop_p50_s"],
        "jumpy": ["overlap.false_yields"],
        "deaf": ["overlap.yields", "overlap.stop_p50_s"],
    }


@pytest.mark.slow
def test_the_bundled_suite_gives_all_four_answers_with_no_download(monkeypatch):
    monkeypatch.setattr("huggingface_hub.snapshot_download", None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", None)
    monkeypatch.setenv("SOCIALCUE_CACHE", "empty")
    printed = socialcue("run", "phone", "--model", "baseline:stops-at-sound", "--limit", 24, "--out", "run")
    metrics = json.loads(Path("run/results.json").read_text())["metrics"]
    assert printed.status == 0
    assert 0 < metrics["when.cut_off"]["value"] < 100
    assert metrics["when.gap_p50_s"]["value"] == pytest.approx(0.5, abs=0.1)
    assert (metrics["overlap.yields"]["value"], metrics["overlap.false_yields"]["value"]) == (100, 100)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_sample_has_an_interruption_first_and_then_every_kind(seed):
    suite = read_suite("phone").suite

    def kinds(limit):
        return sorted(item.kind for item in select(suite, ["overlap"], Settings(limit=limit, seed=seed)))

    assert kinds(1) == ["interruption"]
    assert kinds(5) == ["aside", "backchannel", "interruption", "noise", "none"]
