"""What releases have promised. The files beside this one may grow, and what is in them never changes."""

import inspect
import json
import shutil
from pathlib import Path
from typing import Literal, get_args, get_origin, get_type_hints

import pytest
import typer

import socialcue
from socialcue.cli import app

HERE = Path(__file__).parent
RELEASES = sorted(HERE.glob("format-*"))
SCHEMA = HERE.parents[1] / "docs" / "suite.schema.json"


def surface():
    """A line for each public name, parameter, field, method and flag."""
    for name in socialcue.__all__:
        public = getattr(socialcue, name)
        yield name
        if inspect.isfunction(public):
            yield from parameters(name, public)
            continue
        fields = [*getattr(public, "model_fields", ()), *getattr(public, "__dataclass_fields__", ())]
        for member in dict.fromkeys([*fields, *vars(public)]):
            if not member.startswith(("_", "model_")):
                yield f"{name}.{member}"
                method = vars(public).get(member)
                yield from parameters(f"{name}.{member}", method) if inspect.isfunction(method) else ()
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
        default = "required" if parameter.default is parameter.empty else f"default {parameter.default!r}"
        yield f"{name}({parameter.name}) {position}, {default}"


def schema():
    return {"$schema": "https://json-schema.org/draft/2020-12/schema"} | socialcue.Suite.model_json_schema()


def test_the_public_surface_is_the_promised_one():
    """A line that is missing breaks a promise. A new line is a new promise: add it to the file."""
    promised, present = set((HERE / "surface.txt").read_text().splitlines()), set(surface())
    assert sorted(promised - present) == []
    assert sorted(present - promised) == []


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
