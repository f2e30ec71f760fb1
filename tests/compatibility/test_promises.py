"""What releases have promised. The files beside this one may grow, and what is in them never changes."""

import inspect
import json
import re
import shutil
import subprocess
import sys
from collections import defaultdict
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
import typer

import socialcue
from socialcue.cli import app
from socialcue.runs.subjects import ROUTES
from tests.support.runs import who, write_items

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("format-*"))
SCHEMA = HERE.parents[1] / "docs" / "suite.schema.json"
PROMISED = set((HERE / "surface.txt").read_text().splitlines())
OPTION = re.compile(r"(Settings|Execution)\((\w+)\)")


def declared():
    """A line for all that is public by being there: names, arguments, options, commands, flags and routes."""
    for name in socialcue.__all__:
        public = getattr(socialcue, name)
        yield name
        if inspect.isfunction(public):
            yield from parameters(name, public)
        elif public is not socialcue.SocialcueError and issubclass(public, socialcue.SocialcueError):
            yield f"{name} is a SocialcueError"
    for options in (socialcue.Settings, socialcue.Execution):
        yield from (f"{options.__name__}({field}) by name, optional" for field in options.model_fields)
    yield from (f"route {route}" for route in ROUTES)
    for name, command in typer.main.get_command(app).commands.items():
        yield f"socialcue {name}"
        hints = get_type_hints(command.callback)
        for option in command.params:
            literal = next(
                (hint for hint in get_args(hints.get(option.name)) if get_origin(hint) is Literal), None
            )
            choices = [f" {choice}" for choice in get_args(literal)]
            flags = (flag for flag in option.opts if flag.startswith("--"))
            yield from (f"socialcue {name} {flag}{choice}" for flag in flags for choice in choices or [""])


def parameters(name, function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values()):
        position = "by name" if parameter.kind is parameter.KEYWORD_ONLY else f"at {place}"
        default = "required" if parameter.default is parameter.empty else "optional"
        if isinstance(parameter.default, int | float | str):
            default = f"default {parameter.default!r}"
        yield f"{name}({parameter.name}) {position}, {default}"


def is_member(line):
    return re.match(r"\w+\.", line)


def real_objects():
    """What a user's program is handed, by the name of its class, or of the field that lists it."""
    found = defaultdict(list)

    def answer(request):
        found["Request"].append(request)
        found["Clip"].append(request.clip)
        return {"when": "Yes", "how": "Red, then."}.get(request.task, "A")

    async def agent(stream):
        found["Stream"].append(stream)
        async for chunk in stream:
            found["Chunk"].append(chunk)
            yield "Red, then."

    suite = socialcue.load_suite(RELEASES[0] / "suite")
    asked = socialcue.Settings(judges=[])
    live = socialcue.Settings(judges=[], timing="live", axes=["when"], params={"clock": "simulated"})
    runs = [socialcue.run(suite, answer, "asked", asked), socialcue.run(suite, agent, "live", live)]
    comparison = socialcue.compare([runs[0], shutil.copytree("asked", "again")])
    audit = socialcue.check(write_items([who(0, answer="H")]))
    return found | {
        "Audit": [audit],
        "Audit.findings[]": audit.findings,
        "Comparison": [comparison],
        "Comparison.differences[]": comparison.differences,
        "Estimate": [estimate for run in runs for estimate in run.results.metrics.values()],
        "Execution": [socialcue.Execution()],
        "Gate": [socialcue.gate(runs[0], "when.unread<=0")],
        "Outcome": [outcome for run in runs for outcome in run.outcomes()],
        "Results": [run.results for run in runs],
        "Run": runs,
        "Settings": [asked],
        "Suite": [suite],
    }


def readable(objects, owner, member):
    """The lines that a member keeps, if every one of its owner's objects has it."""
    if objects[owner] and all(hasattr(each, member) for each in objects[owner]):
        yield f"{owner}.{member}"
        if inspect.ismethod(method := getattr(objects[owner][0], member)):
            yield from parameters(f"{owner}.{member}", method)


def schema():
    """Reading the fields' docstrings would slow every command, so it is done only here, in a new process."""
    script = (
        "import json, socialcue.core.record as records\n"
        "records.Record.model_config['use_attribute_docstrings'] = True\n"
        "from socialcue import Suite\n"
        "print(json.dumps(Suite.model_json_schema()))"
    )
    found = json.loads(subprocess.check_output([sys.executable, "-c", script]))
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | found


def test_the_names_arguments_flags_and_routes_are_the_promised_ones():
    """A line that is missing breaks a promise. A new line is a new promise: add it to the file."""
    promised, present = {line for line in PROMISED if not is_member(line)}, set(declared())
    assert sorted(promised - present) == []
    assert sorted(present - promised) == []


def test_every_documented_field_and_method_is_on_the_real_objects():
    """The file lists those that the manual names. A class's other members are free to change."""
    promised, objects = set(filter(is_member, PROMISED)), real_objects()
    members = {line.partition("(")[0] for line in promised}
    members |= {f"{found[1]}.{found[2]}" for line in PROMISED if (found := OPTION.match(line))}
    present = {line for member in members for line in readable(objects, *member.rsplit(".", 1))}
    assert sorted((promised | members) - present) == []


def test_the_published_schema_is_the_suites():
    assert json.loads(SCHEMA.read_text()) == schema()


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_suite_opens_whole(release):
    stored = json.loads((release / "suite" / "suite.json").read_text())["items"]
    for written, item in zip(stored, socialcue.load_suite(release / "suite").items, strict=True):
        assert written | {"media": item.media} == item.model_dump(mode="json", include=set(written))


@pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)
def test_a_stored_run_opens_and_scores_the_same_with_no_call(release):
    shutil.copytree(release / "run", "run")
    stored = socialcue.open_run("run")
    outcomes = list(stored.outcomes())
    scored = socialcue.score("run")
    assert scored.results.complete
    assert [each.replies for each in scored.outcomes()] == [each.replies for each in outcomes]
    for name, found in stored.results.metrics.items():
        assert scored.results[name].model_dump() == pytest.approx(found.model_dump())
    assert socialcue.write_report([scored], "report.html").stat().st_size
