import shutil
from pathlib import Path

import pytest

from socialcue.media.inspect import inspect
from socialcue.media.sound import read_pcm, to_samples
from socialcue.report.rating import rate
from socialcue.report.rating.items import named_times
from socialcue.runs.importing import import_answers
from tests.support.calls import CALLER_HERTZ, RECORDED_AGENT_HERTZ, call, scripted, turn
from tests.support.overlaps import trials
from tests.support.rating import tasks_of
from tests.support.recordings import strength, write_recording
from tests.support.runs import number_of, run_items, socialcue, when, who, write_items

TURNS = [
    when(number, at_s=number, reference=f"Reference {number}.", context="Ann: hello", recording=f"r{number}")
    for number in (1, 2, 3)
]


def saying(words):
    return lambda request: words(number_of(request)) if request.task == "how" else "A"


def run_of(items, model, out="run", **settings):
    return run_items(items, model, out, timing="point", **settings)


def imported(name, items, **choices):
    Path("answers.csv").write_text("id,who\n" + "".join(f"{key},{cell}\n" for key, cell in choices.items()))
    return import_answers("answers.csv", write_items(items), name, name=name)


def duration_s(clip):
    return pytest.approx(inspect(Path("page", clip["src"])).duration_s, abs=0.07)


def test_replies_are_blind_shuffled_and_rated_once():
    def secret_model(request):
        return saying(lambda number: f"First {number}.")(request)

    runs = [
        run_of(TURNS, secret_model, "secret-folder"),
        run_of(TURNS, saying(lambda number: ["First  1.", "Second 2.", ""][number - 1]), "other"),
    ]
    orders = {
        tuple(task["said"] for task in tasks_of(rate(runs, "page", seed=seed)) if task["axis"] == "how")
        for seed in range(8)
    }
    assert {tuple(sorted(order)) for order in orders} == {("First 1.", "First 2.", "First 3.", "Second 2.")}
    assert {order.index("First 2.") < order.index("Second 2.") for order in orders} == {True, False}
    assert "secret" in runs[0].results.model
    for file in Path("page").rglob("*.*"):
        assert b"secret" not in file.read_bytes() + file.name.encode()
    forwards = rate(runs, "page").read_text()
    assert rate(runs[::-1], "page").read_text() == forwards


def test_questions_do_not_depend_on_their_labels():
    def questions(should_speak, answer):
        items = [
            when(1, should_speak, reference="Hm.", context="Ann: hi"),
            who(1, answer, tags={"a": answer}),
        ]
        tasks = tasks_of(rate(run_of(items, saying(str), answer), "page"))
        return [task for task in tasks if task["axis"] != "how"]

    assert questions(True, "A") == questions(False, "C")


def test_nothing_is_shown_before_the_question_that_it_would_give_away():
    moments = [when(3, at_s=3, reference="Hm."), when(1, at_s=1), when(2, at_s=2, start_s=1.5)]
    run = run_of([who(1, start_s=2.5, end_s=4), *moments], saying(str))
    for seed in range(3):
        order = [(task["id"], task.get("closed_by")) for task in tasks_of(rate(run, "page", seed=seed))]
        assert order == [("t1", 2), ("t2", 2), ("t3", 3), ("w1", 4), ("t3", None)]


def test_clips_are_cut_as_they_were_sent():
    write_recording(write_items([]) / "talk.mp4", 4)
    items = [when(1, at_s=2, media="talk.mp4"), who(1, media="talk.mp4", end_s=4, span_s=[0.5, 1.5])]
    moment, speaker = tasks_of(rate(run_of(items, saying(str), input="audio", who_clip="to-span"), "page"))
    assert (duration_s(moment["clip"]), duration_s(speaker["clip"])) == (2, 1.5)
    assert not inspect(Path("page", moment["clip"]["src"])).has_picture
    assert moment["sequel"] is None


def test_a_run_of_replies_alone_asks_no_question():
    tasks = tasks_of(rate(run_of(TURNS, saying(str), axes=["how"]), "page"))
    assert [task["axis"] for task in tasks] == ["how"] * 3


def test_hard_takes_what_most_models_failed():
    items = [who(number) for number in (1, 2, 3)]
    marks = {"a": "BBA", "b": "BAA", "c": "ABB", "d": "BAA"}
    runs = [imported(name, items, w1=row[0], w2=row[1], w3=row[2]) for name, row in marks.items()]
    (task,) = tasks_of(rate(runs, "page", hard=True))
    assert (task["id"], duration_s(task["clip"])) == ("w1", 1)
    assert len(tasks_of(rate(runs, "page", limit=2))) == 2


def test_a_suite_is_shown_with_its_labels_and_what_follows_each_cut():
    items = [who(1, "C"), when(1, False, at_s=4), when(2, at_s=6), who(2, axis="why", answer=None)]
    tasks = tasks_of(rate(write_items(items), "page"))
    assert [task["label"] for task in tasks] == [2, 1, 0, None]
    assert (duration_s(tasks[1]["clip"]), duration_s(tasks[1]["sequel"]), tasks[1]["cut_s"]) == (4, 5, 3)
    assert tasks[2]["sequel"] is None


def test_an_overlap_plays_its_opener_and_event_from_the_callers_channel_alone():
    items = [*trials("backchannel", "none"), when(1, live_only=True)]
    event, control, live = tasks_of(rate(write_items(items), "page"))
    assert (duration_s(event["clip"]), duration_s(event["sequel"])) == (0.5, 0.2)
    for clip in (event["clip"], event["sequel"]):
        samples = to_samples(read_pcm(Path("page", clip["src"]), 0, 0.2, 16_000)[:, 0])
        assert strength(samples, CALLER_HERTZ) > 20 * strength(samples, RECORDED_AGENT_HERTZ)
    assert event["options"][event["label"]].startswith("Backchannel")
    assert (control["correctable"]["values"], control["sequel"], live["id"]) == (["none"], None, "t1")


@pytest.mark.parametrize(
    ("text", "stretches"),
    [
        ("Who says what from 1.5 s to 3.7 s?", [(1.5, 3.7)]),
        ("What was said from 0:08 to 0:12 seconds, or at 0:01?", [(8, 12), (0, 3)]),
        ("Between 12 and 14,5 seconds, or 20-22s?", [(12, 14.5), (20, 22)]),
        ("Why do 2 sisters in their 80s meet at 10:30, or 0:75?", []),
        ("Who speaks from 30.0 s to 31.5 s?", []),
    ],
)
def test_the_times_that_a_question_names_are_found(text, stretches):
    assert [each[1:] for each in named_times([text], 60, played=(30.04, 31.46))] == stretches


def test_a_live_run_gives_its_turns_and_replies_and_says_what_it_leaves_out():
    items = [*trials("noise"), turn(1, reference="Yes."), turn(2, live_only=True)]

    async def agent(stream):
        async for said in scripted(stream):
            if len(said):
                yield "Hello."
            yield said

    call(items, agent, params={"clock": "simulated"}, judges=["similarity"])
    printed = socialcue("rate", "run", "--out", "page")
    assert "asked nothing about overlap items" in printed.err
    assert [(task["id"], task["axis"]) for task in tasks_of("page/index.html")] == [
        ("t1", "when"),
        ("t1", "how"),
    ]


def test_a_live_run_without_a_judge_says_why_it_has_no_replies():
    call([turn(1, reference="Yes."), turn(2, False)], scripted, params={"clock": "simulated"})
    printed = socialcue("rate", "run", "--out", "page")
    assert "has no replies to rate. With --judge none" in " ".join(printed.err.split())


def test_calls_that_leave_nothing_to_decide_say_what_to_do_instead():
    call([*trials("noise"), turn(1)], scripted, params={"clock": "simulated"})
    assert socialcue("observe", "suite/call.wav", "--target", "right", "--out", "observed").status == 0
    for run, remedy in (("run", "socialcue rate SUITE"), ("observed", "socialcue build")):
        printed = socialcue("rate", run, "--out", "page")
        assert (printed.status, Path("page").exists()) == (2, False)
        assert remedy in printed.err


def test_a_page_made_again_drops_its_old_clips_and_nothing_else():
    run = run_of(TURNS[:1], saying(str))
    rate("suite", "page")
    Path("page/rating-clips/mine.mp4").touch()
    kept = {Path(task["clip"]["src"]).name for task in tasks_of(rate(run, "page"))}
    assert {file.name for file in Path("page/rating-clips").iterdir()} == kept | {"mine.mp4"}


@pytest.mark.parametrize("source", ["run", "suite"])
def test_media_that_has_moved_leaves_a_note(source):
    run_of(TURNS[:1], saying(str))
    shutil.move("suite/talk.wav", "elsewhere.wav")
    printed = socialcue("rate", source, "--out", "page")
    assert printed.status == 0
    assert "in place of the clip for 1 of" in printed.err
    assert all("has moved" in task["clip"]["note"] for task in tasks_of("page/index.html"))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("suite --hard --out page", "needs runs"),
        ("right --hard --out page", "No item was failed"),
        ("right other --out page", "another suite"),
        ("right suite --out page", "not a run folder"),
        ("right --limit 0 --out page", "limit"),
        ("right --media suite --out page", "go with a suite"),
        ("nowhere --out page", "no suite at nowhere"),
        ("right --out answers.csv", "is a file"),
        ("right --out site", "not a rating page"),
    ],
)
def test_bad_input_gets_one_message_and_writes_nothing(arguments, message):
    imported("other", [who(1, question="Another?")], w1="A")
    imported("right", [who(1)], w1="A")
    Path("site").mkdir()
    Path("site/index.html").write_text("Mine")
    printed = socialcue("rate", *arguments.split())
    assert printed.status == 2
    assert message in printed.err
    assert not Path("page").exists()
    assert Path("site/index.html").read_text() == "Mine"
