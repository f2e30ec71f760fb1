"""A suite as a folder of clips for another harness, and that harness's replies as a run."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from socialcue import InputError, Settings, export_clips, import_answers, open_run
from tests.support.feelings import write_deliveries
from tests.support.manual import ROOT, marked
from tests.support.recordings import write_recording
from tests.support.runs import overlap, run_items, socialcue, values, when, who, write_items
from tests.support.services.gemini import GeminiService

PAGE = "docs/reference/formats.md"
ITEMS = [
    who(0, "C", media="talk.mp4", tags={"light": "dark", "answer": "hard"}),
    when(1, media="talk.mp4", at_s=2, reference="Good night, Zoë."),
    when(2, False, at_s=3),
    who(3, unavailable="It was taken down."),
    overlap(4, "none"),
]


@pytest.fixture
def suite():
    write_recording(write_items([]) / "talk.mp4", 4, fps=10, size=(64, 48))
    return write_items(ITEMS)


def rows_of(folder):
    return list(map(json.loads, Path(folder, "metadata.jsonl").read_text().splitlines()))


def write_rows(rows):
    Path("replies.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return "replies.jsonl"


def test_each_row_is_the_prompt_and_the_very_clip_that_a_run_sends(suite):
    assert socialcue("export", suite, "--format", "clips", "--out", "cuts").status == 0
    rows, sent = rows_of("cuts"), []

    def model(request):
        clip = request.clip
        sent.append((request.task, request.prompt, clip.mp4() if clip.has_picture else clip.wav()))
        return "A"

    run_items(ITEMS, model, timing="point")
    exported = [(row["axis"], row["prompt"], Path("cuts", row["file_name"]).read_bytes()) for row in rows]
    assert sorted(exported) == sorted(sent)
    assert [[cell for name, cell in row.items() if name != "prompt"] for row in rows] == [
        ["clips/00001.mp4", "w0", "who", "C", "talk.mp4", "dark", "hard"],
        ["clips/00002.mp4", "t1", "when", "A", "talk.mp4", "", ""],
        ["clips/00002.mp4", "t1", "how", "Good night, Zoë.", "talk.mp4", "", ""],
        ["clips/00003.wav", "t2", "when", "B", "talk.wav", "", ""],
    ]
    assert list(rows[0]) == [
        "file_name",
        "id",
        "axis",
        "prompt",
        "answer",
        "recording",
        "light",
        "answer_tag",
    ]


def test_the_rows_come_back_as_a_run_and_a_lost_or_empty_reply_gains_nothing(suite):
    rows = [row | {"reply": row["answer"]} for row in rows_of(export_clips(suite, "cuts").parent)]
    rows[2]["judge:j"] = 75
    found = values(import_answers(write_rows(rows), suite, "run"))
    assert [found[name] for name in ("who.accuracy", "when.accuracy_strict", "how.q_gold")] == [100, 100, 75]

    rows[2] |= {"reply": None, "judge:j": None}
    del rows[0]["reply"]
    run = import_answers(write_rows(rows[:3]), suite, "run")
    assert (run.results.counts.pending, values(run)["how.q_gold"], values(run)["who.accuracy"]) == (2, 0, 0)


@pytest.mark.parametrize(
    ("axes", "message"),
    [(["when", "When"], "line 2 repeats the when reply"), (["whn"], "Did you mean 'when'")],
)
def test_a_repeated_or_unknown_question_is_named(axes, message):
    replies = write_rows({"id": "t0", "axis": axis, "reply": "A"} for axis in axes)
    with pytest.raises(InputError, match=message):
        import_answers(replies, write_items([when(0)]), "run")


def test_emotion_items_go_out_and_come_back_with_both_of_their_questions():
    write_deliveries(speakers=["ann"])
    rows = rows_of(export_clips("suite", "cuts").parent)
    assert {(row["axis"], bool(row["answer"])) for row in rows} == {("emotion", True), ("how", False)}
    run = import_answers(
        write_rows(row | {"reply": row["answer"] or "I see."} for row in rows), "suite", "run"
    )
    assert (values(run)["emotion.accuracy"], {each.utterance for each in run.outcomes()}) == (100, {"I see."})


def test_settings_shape_the_clips(suite):
    rows = rows_of(export_clips(suite, "cuts", Settings(axes=["who"], input="audio")).parent)
    assert [row["file_name"] for row in rows] == ["clips/00001.wav"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--format clips --out suite", "not an empty folder"),
        ("--format clips --out cuts --axes overlap", "played in a call"),
        ("--format clips --out cuts --input none", "needs sound or picture"),
        ("--format clips --out cuts --intervals", "of one suite"),
        ("--out cuts.csv --paper", "need clips"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_nothing_is_written(options, message):
    printed = socialcue("export", write_items([who(0), overlap(1, "none")]), *options.split())
    assert (printed.status, message in " ".join(printed.err.split())) == (2, True)
    assert sorted(map(str, Path().rglob("*"))) == ["suite", "suite/suite.json", "suite/talk.wav"]


def in_the_harness(*arguments, **variables):
    if not (environment := os.environ.get("SOCIALCUE_TEST_INSPECT")):
        pytest.skip(
            "SOCIALCUE_TEST_INSPECT must name an environment with inspect-ai, datasets and google-genai."
        )
    own = {"HOME": str(Path.cwd()), "HF_HUB_OFFLINE": "1", "INSPECT_DISPLAY": "none", **variables}
    done = subprocess.run(
        [Path(environment, "bin/python"), *arguments], env=own, capture_output=True, text=True, timeout=240
    )
    assert done.returncode == 0, done.stderr[-3000:]
    return done.stdout


@pytest.mark.slow
def test_the_manual_takes_a_suite_through_inspect_ai_and_back(suite):
    """The model answers by what it sees and hears, so the clips must arrive for the scores to be right."""

    def answer(call):
        if "say next" in call.prompt:
            return "Sleep tight."
        return {(1, True): "It is C.", (2, True): "A", (3, False): "B"}[
            round(len(call.sound) / 16_000), bool(call.frames)
        ]

    Path("harness.py").write_text(
        re.search(r"harness.py -->\n```python\n(.*?)```", (ROOT / PAGE).read_text(), re.S)[1]
    )
    exporting, asking, importing = (shlex.split(line)[1:] for line in marked(PAGE, "inspect"))
    assert socialcue(*exporting).status == 0
    with GeminiService(answer) as service:
        in_the_harness(*asking, GOOGLE_BASE_URL=service.url, GOOGLE_API_KEY="unused")
    assert socialcue(*importing).status == 0
    run = open_run("runs/inspect")
    scores = {"who.accuracy": 100, "who.accuracy_strict": 0, "when.accuracy": 100, "how.coverage": 100}
    assert {name: values(run)[name] for name in scores} == scores


@pytest.mark.slow
def test_hugging_faces_loader_reads_the_folder(suite):
    export_clips(write_items(ITEMS[:2]), "cuts")
    script = (
        "import datasets, json; data = datasets.load_dataset('videofolder', data_dir='cuts', split='train'); "
        "print(json.dumps(data.cast_column('video', datasets.Video(decode=False)).to_list()))"
    )
    loaded, rows = json.loads(in_the_harness("-c", script)), rows_of("cuts")
    assert [each.pop("video")["path"] for each in loaded] == [
        str(Path("cuts", row.pop("file_name")).resolve()) for row in rows
    ]
    assert loaded == rows
