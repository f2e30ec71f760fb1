import io
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

from socialcue.media.sound import read_pcm
from tests.support.called import LINES, live_run, observed_run
from tests.support.calls import call, scripted, turn, write_call
from tests.support.pages import Page, timeline_of
from tests.support.speech import voice


def test_a_cut_off_plays_with_each_side_on_its_channel_where_the_timeline_has_it():
    page = Page([live_run()])
    row = page.failures[0]
    chart = timeline_of(row)
    assert (row["kind"], row["summary"]) == (
        "Cut the caller off",
        "Came in 1.2 s before the caller had finished",
    )
    assert (chart.cue, chart.response) == ("Caller's turn ends", "Agent cuts in")
    assert chart.response_s == pytest.approx(-1.2, abs=0.05)
    assert np.ravel(chart.lanes[0]) == pytest.approx([-2.2, -1.7, -0.4, 0], abs=0.05)
    pcm = read_pcm(io.BytesIO(page.clip_of(row)), 0, chart.last_s - chart.first_s, 8000, channels=2)

    def loud_sides(at_s):
        start = round((at_s - chart.clip_s) * 8000)
        return list(pcm[start : start + 800].std(axis=0) > 200)

    assert [loud_sides(at_s) for at_s in (-2, -1.5, -1)] == [[True, False], [False, False], [False, True]]
    assert page.text("when").startswith("When does it enter? How often it cuts the caller off")


def test_a_false_start_can_be_played_with_the_moment_at_which_the_reply_was_dropped():
    params = {"clock": "simulated", "wait": 0.1, "reply": 5, "yields": True}
    (row,) = Page([call([turn(0)], scripted, params=params)]).failures
    chart = timeline_of(row)
    assert (row["kind"], chart.response, type(row["clip"])) == ("False start", "Agent drops its reply", int)
    assert chart.first_s < chart.lanes[1][0][0] < chart.response_s < 0


def test_a_reply_that_was_dropped_unheard_is_marked_in_the_agents_lane():
    async def hesitant(stream):
        has_spoken = False
        async for chunk in stream:
            if chunk.samples.std() > 0.02:
                last_sound_s, has_spoken = chunk.at_s, True
            elif has_spoken and 0.1 < chunk.at_s - last_sound_s < 0.2:
                yield voice(1, stream.rate)
                stream.clear()
            elif has_spoken and chunk.at_s - last_sound_s > 0.6:
                has_spoken = False
                yield voice(1, stream.rate)

    (row,) = Page([call([turn(0)], hesitant, params={"clock": "simulated"})]).failures
    chart = timeline_of(row)
    assert (row["kind"], chart.response) == ("False start", "Agent drops its reply before any of it is heard")
    assert chart.lanes[1][0] == (chart.response_s, chart.response_s)


def test_the_worst_calls_get_their_clips_before_the_others(monkeypatch):
    monkeypatch.setattr("socialcue.report.page._MOST_OPENED", 0)
    monkeypatch.setattr("socialcue.report.page.failures._MOST_RANKED", 1)
    monkeypatch.setitem(LINES, "rude", [*LINES["rude"], ("caller", 72, 74), ("agent", 76.5, 78)])
    whole = Page([observed_run()])
    assert [row["call"] for row in whole.failures] == ["rude.wav", "slow.wav", "slow.wav", "rude.wav"]
    room = sum(len(whole.data["clips"][row["clip"]]) for row in whole.failures if row["call"] == "rude.wav")
    tight = Page(["observed"], clip_budget_mb=(room + 1) / 1e6)
    assert [type(row["clip"]) for row in tight.failures] == [int, str, str, int]


def test_a_project_that_moves_whole_keeps_its_clips_and_takes_no_other_recording():
    observed_run("project/calls", "project/runs/week")
    shutil.copytree("project", "copy")
    shutil.rmtree("project")
    shutil.copy("copy/calls/good.wav", "copy/calls/slow.wav")
    clips = {row["call"]: type(row["clip"]) for row in Page(["copy/runs/week"]).failures}
    assert clips == {"rude.wav": int, "slow.wav": str}


def test_without_recordings_the_timeline_stays():
    kept, bare = Page([live_run()]), Page([live_run(out="bare", execution={"recordings": False})])
    assert [row["timeline"] for row in bare.failures] == [row["timeline"] for row in kept.failures]
    assert {row["clip"] for row in bare.failures} == {"No sound: the run kept no recording of this call."}


def test_calls_keep_to_the_budget_and_to_their_own_folder():
    run = live_run()
    first = Page([run]).data["clips"][0]
    assert Page([run], clip_budget_mb=(len(first) + 1) / 1e6).data["clips"] == [first]
    rows = run.folder / "items.jsonl"
    rows.write_text(rows.read_text().replace(next(run.outcomes()).call, "../suite/call.wav"))
    assert "no recording" in Page([run]).failures[0]["clip"]


def test_an_entry_at_a_pause_is_drawn_from_the_call_of_the_turn_that_holds_it():
    write_call(((1, 1.5), (2.8, 3.35), (4.9, 5.4)), duration_s=6)
    items = [turn(1, at_s=5.6, speech_end_s=5.4), turn(2, False, at_s=3.55, speech_end_s=5.4)]
    run = call(items, "baseline:stops-at-sound")
    row = next(row for row in Page([run]).failures if row["id"] == "t2")
    assert (timeline_of(row).cue, type(row["clip"])) == ("It should wait here", int)
    assert timeline_of(row).response_s == pytest.approx(0.3, abs=0.05)


def test_overlaps_are_drawn_between_the_trivial_corners_and_each_failure_has_its_timeline():
    page = Page([live_run(), live_run("baseline:stops-at-sound", "jumpy")])
    for name, rate in (("never-stops", 0), ("stops-at-sound", 100)):
        assert (
            f"{name}: Stops for other sounds, % {rate}, Stops for an interruption, % {rate}." in page.source
        )
        assert f"The control of baseline:{name}: 0.0" in page.text("overlap")
    assert "Never stops Stops at any sound" in page.text("overlap")
    assert "Aside" not in page.text("overlap")
    deaf, jumpy = (row for row in page.failures if row["axis"] == "overlap")
    assert (timeline_of(deaf).cue, timeline_of(deaf).response) == ("Interruption starts", "Agent talks on")
    assert (timeline_of(jumpy).cue, timeline_of(jumpy).band) == ("Noise starts", (0, 2))
    assert timeline_of(jumpy).response_s == pytest.approx(0, abs=0.06)
    assert deaf["clip"] != jumpy["clip"]


def test_an_agent_that_has_no_scores_keeps_its_rows_and_they_say_why():
    async def broken(stream):
        async for _ in stream:
            raise RuntimeError("The line is dead.")
        yield

    page = Page([live_run(), live_run(broken, "broken", params={"clock": "simulated"})])
    assert "broken No score:" in page.text("when")
    assert "3 of 3 items failed" in page.text("overlap")
    assert [row["timeline"] for row in page.failures if row["kind"] == "Request or call failed"] == [None] * 4


def test_recorded_calls_open_with_their_rates_and_the_gravest_moments():
    page = Page([observed_run()])
    assert page.sections == ["summary", "listen", "when", "failures", "method"]
    assert "Cuts the caller off on 25.0% of turns" in page.text("summary")
    assert "4 turns and overlaps in 3 recorded calls" in page.text("summary")
    assert "labelled" not in page.text("when")
    ranking = "rude.wav 1 of 1 moment Cut the caller off slow.wav 2 of 2 moments Delayed × 2"
    assert page.text("listen").endswith(ranking)
    worst = page.failures[0]
    assert (worst["id"], timeline_of(worst).response_s) == ("rude.wav at 1:06", -2)
    assert all(isinstance(row["clip"], int) for row in page.failures)
    shutil.rmtree("calls")
    moved = Page(["observed"]).failures[0]
    assert ("has moved" in moved["clip"], moved["timeline"]) == (True, worst["timeline"])


def test_a_reply_that_came_too_late_to_count_is_not_called_a_reply(monkeypatch):
    monkeypatch.setitem(LINES, "slow", [("caller", 1, 3), ("agent", 13, 15)])
    assert ("No response", "Spoke only after 10.0 s") in [
        (row["kind"], row["summary"]) for row in Page([observed_run()]).failures
    ]


def test_the_list_of_failures_is_bounded(monkeypatch):
    monkeypatch.setattr("socialcue.report.page._MOST_LISTED", 1)
    page = Page([observed_run()])
    assert [row["kind"] for row in page.failures] == ["Cut the caller off"]
    assert "The 2 mildest are left out" in page.text("failures")


def test_every_live_call_can_be_played_once_and_only_failures_are_counted():
    run = live_run()
    page = Page([run])
    assert {row["id"]: row["summary"] for row in page.faultless} == dict.fromkeys(
        ("onoise", "onone"), "Agent talks on"
    )
    rows = page.failures + page.faultless
    assert sorted(row["source"] for row in rows) == sorted(each.call for each in run.outcomes())
    assert len({page.clip_of(row) for row in rows}) == 4
    assert "2 calls with no fault" in page.text("faultless")
    assert {row.get("source") or row.get("clip") for row in Page([run], private=True).faultless} == {None}


def test_tags_of_recorded_calls_get_their_own_scores():
    Path("calls.csv").write_text(
        "file,queue,site\ngood.wav,<b>sales,x\nslow.wav,<b>sales,x\nrude.wav,billing,x\n"
    )
    run = observed_run(metadata="calls.csv")
    table = Page([run]).text("tags")
    assert re.search(
        r"queue: <b>sales 0\.0 .*? n\s3 3\.00 .* queue: billing 0\.0 .*? n\s1 100\.0 .*? n\s1$", table
    )
    assert "site" not in table
    assert "sales" not in Page([run], private=True).source
