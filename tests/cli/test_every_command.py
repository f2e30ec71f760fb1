import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import typer

from socialcue import InputError, load_suite, show
from socialcue.cli import app
from socialcue.core.console import log
from tests.support.runs import run_items, socialcue, who, write_items
from tests.support.services.chat import ChatService
from tests.support.services.server import Response

RUN = ["run", "suite", "--model", "baseline:random", "--out", "run"]
CONTROLS = "\x1b[2J\x9b\x07\u202e\u2066"


def is_plain(text):
    return not re.search("[\x1b\x9b\x07\u202e\u2066]", text)


def test_an_option_given_twice_is_named_with_the_value_that_is_used():
    write_items([who(0)])
    printed = socialcue(*RUN, "--input", "audio", "--input=none", "--json", "--json", "--param", "a=1")
    assert re.findall("Warning: .*", printed.err) == [
        "Warning: --input is given 2 times. Only the last is used: none"
    ]
    assert "input:none" in printed.out


def test_every_command_that_writes_warns_of_a_second_out():
    for name, command in typer.main.get_command(app).commands.items():
        if name != "demo" and any("--out" in option.opts for option in command.params):
            required = {option.opts[0] for option in command.params if option.required} - {"--out"}
            others = [f"{flag}=nothing" for flag in required if flag.startswith("--")]
            printed = socialcue(name, "nothing", *others, "--out", "a", "--out", "b")
            assert "--out is given 2 times. Only the last is used: b" in printed.err


@pytest.mark.parametrize(
    ("flag", "first", "last"),
    [
        ("--tagger", "local", "vllm:x@http://127.0.0.1:9/planted/v1"),
        ("--param", "api_key=planted", "api_key=planted-too"),
        ("--header", "X-Key: planted", "x-key: planted-too"),
        ("--key-env", "planted", "planted-too"),
    ],
)
def test_that_warning_shows_no_secret(flag, first, last):
    printed = socialcue(*RUN, flag, first, flag, last)
    assert (f"Warning: {flag}" in printed.err, "planted" in printed.err) == (True, False)


def test_control_codes_in_names_tags_and_notes_never_reach_the_terminal():
    items = [who(0, id=f"w{CONTROLS}", tags={CONTROLS: CONTROLS}), who(1)]
    write_items(items, name=f"s{CONTROLS}", notes={"all": f"note{CONTROLS}"})
    Path("answers.csv").write_text(f"id,who,x{CONTROLS}\nw1,A,\n", encoding="utf-8")
    commands = [
        RUN,
        [*RUN, "--json"],
        ["import", "answers.csv", "--suite", "suite", "--out", "theirs", "--name", f"m{CONTROLS}"],
        ["check", "suite"],
        ["check", "suite", "--json"],
        ["compare", "run", "theirs"],
        ["gate", "theirs"],
        ["export", "run", "--out", f"{CONTROLS}.csv"],
        ["check", CONTROLS],
        ["check", f"--{CONTROLS}"],
        ["check", "suite", CONTROLS],
        [CONTROLS],
    ]
    printed = [socialcue(*command) for command in commands]
    assert [is_plain(each.out + each.err) for each in printed] == [True] * len(commands)
    assert r"note\u001b[2J\u009b" in printed[0].out
    assert json.loads(printed[4].out)["suite"] == f"s{CONTROLS}"


def test_nor_do_those_of_a_service():
    with ChatService("vllm", lambda call: Response(400, {"error": {"message": f"no{CONTROLS}"}})) as service:
        printed = socialcue("run", write_items([who(0)]), "--model", service.spec(), "--out", "run")
    assert (is_plain(printed.err), r"no\u001b" in printed.err) == (True, True)


def test_nor_from_python(caplog, capsys):
    log.warning("About %s", CONTROLS)
    with pytest.raises(InputError) as raised:
        load_suite(CONTROLS)
    run = run_items([who(0)], "baseline:random")
    show(type(run)(run.folder, run.results.replace(name=CONTROLS, model=CONTROLS)))
    for text in (caplog.text, str(raised.value), capsys.readouterr().out):
        assert (is_plain(text), r"\u001b" in text) == (True, True)


@pytest.mark.parametrize(
    ("error", "status"),
    [
        (KeyError("x"), 3),
        (EOFError(), 3),
        (typer.Abort(), 3),
        (SystemExit(1), 3),
        (SystemExit(0), 3),
        (KeyboardInterrupt(), 130),
    ],
)
def test_nothing_unforeseen_passes_for_a_verdict(monkeypatch, error, status):
    def crash(*_, **__):
        raise error

    monkeypatch.setattr("socialcue.report.gate.gate", crash)
    printed = socialcue("gate", "run")
    assert (printed.status, "Traceback" in printed.err) == (status, False)
    assert ("SOCIALCUE_TRACEBACK=1" if status == 3 else "Interrupted") in printed.err
    monkeypatch.setenv("SOCIALCUE_TRACEBACK", "1")
    assert "in crash" in socialcue("gate", "run").err


@pytest.mark.parametrize("arguments", [["--help"], ["gate", "--show-profile", "tutor"]])
@pytest.mark.slow
def test_a_closed_pipe_is_no_failed_gate(arguments):
    reading, writing = os.pipe()
    os.close(reading)
    command = [sys.executable, "-m", "socialcue", *arguments]
    ended = subprocess.run(command, stdout=writing, stderr=subprocess.PIPE, text=True)
    os.close(writing)
    assert (ended.returncode, len(ended.stderr.splitlines())) == (2, 1)


@pytest.mark.parametrize("depth", [300, 980, 100_000])
def test_values_nested_very_deep_are_refused_briefly(depth):
    deep = "[" * depth + "]" * depth
    write_items([who(0)])
    Path("deep.json").write_text(json.dumps({"items": [who(0, tags="DEEP")]}).replace('"DEEP"', deep))
    Path("deep.jsonl").write_text(f'{{"id": "w0", "who": {deep}}}\n')
    Path("deep.csv").write_text(f"id,axis,media,options\nw0,who,talk.wav,{deep}\n")
    Path("deep.yaml").write_text(f"lines: {deep}\n")
    for arguments in (
        [*RUN, "--param", f"a={deep}"],
        ["run", "deep.json", *RUN[2:]],
        ["run", "deep.csv", *RUN[2:]],
        ["import", "deep.jsonl", "--suite", "suite", "--out", "run"],
        ["build", "suite/talk.wav", "--transcript", "deep.jsonl", "--out", "built"],
        ["stage", "deep.yaml", "--out", "staged"],
    ):
        printed = socialcue(*arguments)
        assert (printed.status, len(printed.err) < 1500) == (2, True), arguments[:2]
