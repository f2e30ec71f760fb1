import io
import json
import shutil
from pathlib import Path

import av
import pytest

from socialcue.axes import AXES, OUTCOME_TYPES
from socialcue.axes.when.records import WhenItem
from socialcue.media.inspect import inspect
from socialcue.report.page.failures import pack
from tests.support.pages import Page, timeline_of, unpack
from tests.support.recordings import write_recording
from tests.support.runs import number_of, run_items, when, who, write_items
from tests.support.simulated import outcome_of, write_run

SPLIT = {"right_speaker": ("A", "B"), "right_words": ("A", "C")}


@pytest.mark.parametrize(
    ("parts", "fields", "kinds"),
    [
        ({"who": "answered"}, {"gold": "A", "choice": "A", **SPLIT}, []),
        ({"who": "answered"}, {"gold": "A", "choice": "B", **SPLIT}, ["Wrong words"]),
        ({"who": "answered"}, {"gold": "A", "choice": "C", **SPLIT}, ["Wrong speaker"]),
        ({"who": "answered"}, {"gold": "A", "choice": "D", **SPLIT}, ["Wrong speaker and words"]),
        ({"who": "answered"}, {"gold": "A", "choice": "D"}, ["Wrong answer"]),
        ({"who": "unread"}, {"gold": "A"}, ["Reply not read"]),
        ({"who": "failed"}, {"gold": "A"}, ["Request or call failed"]),
        ({"who": "pending"}, {"gold": "A"}, []),
        ({"why": "answered"}, {"choice": "A"}, []),
        ({"when": "answered"}, {"gold": "no", "choice": "yes"}, ["Spoke out of turn"]),
        ({"live": "answered"}, {"gold": "no", "false_entry": True, "offset_s": -1}, ["Spoke out of turn"]),
        ({"live": "answered"}, {"gold": "no", "false_entry": False}, []),
        (
            {"sweep": "unread", "when": "answered"},
            {"gold": "yes", "choice": "no", "entry": "delayed", "offset_s": 3},
            ["Delayed", "Missed its turn"],
        ),
        ({"how": "answered", "judges": "answered"}, {"score": 50}, ["Poor reply"]),
        ({"how": "answered", "judges": "answered"}, {"score": 75, "entry_score": 0}, []),
        ({"how": "unread", "judges": "answered"}, {"score": 0}, ["Said nothing"]),
        ({"how": "answered", "judges": "failed"}, {}, []),
        (
            {"live": "answered", "judges": "answered"},
            {"entry": "perfect", "offset_s": 0, "entry_score": 0},
            ["Poor reply"],
        ),
    ],
)
def test_what_counts_as_a_failure(parts, fields, kinds):
    axis = next((name for name in ("who", "why") if name in parts), "when")
    outcome = OUTCOME_TYPES[axis](id="1", axis=axis, recording="1", parts=parts, **fields)
    axes = [each for each in AXES.values() if isinstance(outcome, each.outcome_type)]
    assert [failure.kind for each in axes for failure in each.presentation.failures(outcome)] == kinds


def test_an_interruption_has_the_dialogue_its_words_and_a_clip_that_goes_on_to_the_labelled_moment():
    sent = {}

    def eager(request):
        sent[number_of(request), request.clip.duration_s] = request.clip.mp4()
        if request.task == "how":
            return "Wait, I know!"
        return "Yes" if request.clip.duration_s >= number_of(request) else "No"

    spoken = {"context": "Ann: So I went", "reference": "And then?"}
    page = Page([run_items([when(3), when(2, **spoken), when(5), when(8)], eager, timing="sweep")])
    worst, late, wordless = page.failures
    assert (worst["id"], worst["summary"]) == ("t2", "Entered 3.0 s before the labelled moment")
    assert (worst["context"], worst["said"], worst["reply"]) == ("Ann: So I went", "Wait, I know!", "Yes")
    assert (timeline_of(worst).response_s, timeline_of(worst).clip_s) == (-3, -5)
    assert [page.clip_of(worst), page.clip_of(late)] == [sent[5, 5], sent[8, 8]]
    assert "only asked whether to speak" in wordless["unsaid"]
    assert timeline_of(worst).has_cue


def test_a_long_lead_in_that_is_not_played_is_not_embedded():
    write_recording(write_items([]) / "long.wav", 42)
    item = when(1, media="long.wav", at_s=40, sweep_from_s=35)
    page = Page([run_items([item], lambda request: "No", timing="point")])
    (row,) = page.failures
    Path("clip.mp4").write_bytes(page.clip_of(row))
    chart = timeline_of(row)
    assert -10 < chart.clip_s == chart.first_s
    assert (inspect(Path("clip.mp4")).duration_s, chart.has_cue) == (
        pytest.approx(-chart.clip_s, abs=0.1),
        False,
    )


@pytest.mark.parametrize(
    ("should_speak", "reply", "told", "last_s"),
    [
        (True, "No", "It said that it would wait", 5),
        (True, "Hm?", "Its answer could not be read", 5),
        (False, "Yes", "It said that it would speak", 6),
    ],
)
def test_a_point_question_claims_only_the_answer(should_speak, reply, told, last_s):
    page = Page([run_items([when(1, should_speak)], lambda request: reply, timing="point")])
    [row] = page.failures
    chart = timeline_of(row)
    assert (chart.response, chart.response_s, chart.band) == (told, 0, None)
    assert "silent" not in str(row)
    with av.open(io.BytesIO(page.clip_of(row))) as clip:
        assert clip.duration / 1e6 == pytest.approx(last_s, abs=0.1)


def test_a_sweep_whose_call_failed_claims_nothing():
    item = WhenItem(**when(1))
    run = write_run("run", [item], [outcome_of(item, parts={"sweep": "failed"}, status="failed", gold="yes")])
    assert [row["timeline"] for row in Page([run]).failures] == [None]


def test_models_share_a_clip_and_the_budget_holds():
    items = [who(number, end_s=number) for number in range(1, 6)]
    runs = [run_items(items, lambda request: "B", out, seed=seed) for seed, out in enumerate("ab")]
    every = Page(runs)
    assert (len(every.failures), len(every.data["clips"])) == (10, 5)
    budget = sum(map(len, every.data["clips"][:2])) + 1
    few = Page(runs, clip_budget_mb=budget / 1e6)
    assert [row["clip"] for row in few.failures[:4]] == [0, 0, 1, 1]
    assert all("budget" in row["clip"] for row in few.failures[4:])
    assert Page(runs, clip_budget_mb=0).data["clips"] == []


def test_media_that_has_moved_or_was_never_sent_leaves_a_note():
    blind = run_items([who(1)], lambda request: "B", "blind", input="none")
    run = run_items([who(1)], lambda request: "B")
    shutil.move("suite", "elsewhere")
    assert "has moved" in Page([run]).failures[0]["clip"]
    assert "none was sent" in Page([blind]).failures[0]["clip"]


def test_packing_keeps_each_value_once_and_changes_none():
    rows = [{"a": "same", "b": (1, ("same", None))}, {"a": "same", "b": (True, 0, False, "")}]
    packed = pack(rows)
    assert json.dumps(unpack(packed)) == json.dumps(rows)
    assert packed["values"].count("same") == 1


def test_over_the_budget_only_the_longest_texts_lose_their_middles():
    rows = [{"reply": f"start {number} {'é' * 5000} end"} for number in range(10)] + [{"reply": "B" * 200}]
    *long, short = (row["reply"] for row in unpack(pack(rows, budget_bytes=10_000)))
    assert short == "B" * 200
    assert all(text.startswith("start") and "shortened" in text and text.endswith("end") for text in long)
    assert 5_000 < sum(len(text.encode()) for text in long) < 10_300
