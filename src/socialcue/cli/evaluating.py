"""The commands that evaluate a model or an agent: run, observe, probe, score and import."""

import gc
import json
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from socialcue.cli.command import resumable
from socialcue.cli.flags import (
    GROUPS,
    Align,
    AsJson,
    RunArgument,
    SuiteArgument,
    fill,
    read_params,
    takes,
)
from socialcue.core.console import echo, stdout

if TYPE_CHECKING:
    from socialcue.runs.planning.candidates import Candidate

_MAX_CUT_OFF = 15
"""As in the phone-agent profile."""


@takes(*GROUPS)
def run(
    suite: SuiteArgument,
    models: Annotated[
        list[str],
        typer.Option(
            "--model",
            metavar="SPEC",
            help="local, baseline:NAME, demo:NAME, python:MODULE:OBJECT or ROUTE:NAME[@URL]. Routes: "
            "openai, gemini, dashscope, openrouter, vllm, sglang, llamacpp, ollama, analyze, hf, "
            "openai-realtime, gemini-live, twilio, pipecat, pcm.",
        ),
    ],
    out: Annotated[
        Path,
        typer.Option(metavar="RUN", help="The run folder. With several models, it gets a folder for each."),
    ],
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Evaluate one model or several on a suite. The same command again resumes.

    Example: socialcue run suite --model local --out runs/local
    """
    # Imports make many objects and no garbage. Looking for some would add a third to their time.
    gc.disable()
    from socialcue import api
    from socialcue.core.settings import Execution, Settings
    from socialcue.suites import read_suite

    gc.freeze()
    gc.enable()
    settings = fill(Settings, flags, preset="paper" if "paper" in flags else None)
    execution = fill(Execution, flags, probe="no_probe" not in flags, recordings="no_recordings" not in flags)
    candidates = _candidates(models, flags.get("names", []), flags.get("vary"), flags.get("max_cut_off"))
    parsed = read_suite(suite, **{name: flags[name] for name in GROUPS["Suite"] if name in flags})
    if "dry_run" in flags:
        from socialcue.cli.showing import show_destinations

        destinations = api.dry_run_all(parsed, candidates, out, settings, execution)
        if as_json:
            echo(json.dumps({"destinations": [each.model_dump() for each in destinations]}, indent=2))
        else:
            show_destinations(destinations)
        return
    with resumable():
        runs = api.run_all(parsed, candidates, out, settings, execution)
    from socialcue.cli.showing import show_runs  # Only now, so that it does not delay the first request.

    show_runs(runs, out, as_json)


def _candidates(
    models: list[str], names: list[str], vary: str | None, max_cut_off: float | None
) -> "list[Candidate]":
    from socialcue.runs.planning.candidates import Candidate

    if names and len(names) != len(models):
        raise typer.BadParameter("give one for each --model, in the same order.", param_hint="--name")
    if max_cut_off is not None and not (vary and 0 <= max_cut_off <= 100):
        raise typer.BadParameter("it is a percentage, and goes with --vary.", param_hint="--max-cut-off")
    limits = {"when.cut_off": _MAX_CUT_OFF if max_cut_off is None else max_cut_off} if vary else {}
    named = [Candidate(model, name, limits=limits) for model, name in zip_longest(models, names)]
    if vary is None:
        return named
    key, _, listed = (part.strip() for part in vary.partition("="))
    texts = [text.strip() for text in listed.split(",") if text.strip()]
    if not key or not texts:
        raise typer.BadParameter("it must be KEY=A,B,C, as in wait=0.3,0.6,1.2.", param_hint="--vary")
    settings = {text: read_params([f"{key}={text}"], "--vary")[key] for text in texts}
    return [each.at(key, text, value) for each in named for text, value in settings.items()]


@takes("turn_rules", "ray", "ray_workers")
def observe(
    calls: Annotated[
        Path, typer.Argument(metavar="RECORDING|FOLDER", help="A recorded call, or a folder of them.")
    ],
    target: Annotated[
        str,
        typer.Option(
            metavar="left|right|SPEAKER",
            help="The agent's channel, or several such as 2,3, or its name in transcripts or file names.",
        ),
    ],
    out: Annotated[Path, typer.Option(metavar="RUN", help="The run folder.")],
    transcript: Annotated[
        list[Path] | None,
        typer.Option(metavar="FILE", help="A transcript. By default, the one of the same name."),
    ] = None,
    metadata: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="A table with a column named file. Its other columns become tags."),
    ] = None,
    name: Annotated[
        str | None,
        typer.Option(metavar="TEXT", help="What to call the agent.", show_default="the run folder's name"),
    ] = None,
    align: Align = None,
    trust_target: Annotated[
        bool,
        typer.Option("--trust-target", help="Score the target even if the other side looks like the agent."),
    ] = False,
    concurrency: Annotated[
        int | None,
        typer.Option(metavar="N", help="The most files to hear at once.", show_default="one a core, up to 8"),
    ] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Score the agent in recorded calls: cut-offs, gaps and stops.

    A call with one party on each channel needs no transcript, no key and no download. The same command again
    hears only new and changed files.

    Example: socialcue observe calls --target right --out runs/this-week
    """
    from socialcue.cli.showing import show_runs
    from socialcue.core.settings import Execution, Settings
    from socialcue.runs.observing import observe as observe_calls

    execution = fill(Execution, flags, concurrency=concurrency)
    run = observe_calls(
        calls,
        out,
        target=target,
        transcripts=transcript or (),
        metadata=metadata,
        name=name,
        align=align,
        trust_target=trust_target,
        settings=fill(Settings, flags),
        execution=execution,
    )
    show_runs([run], out, as_json)


@takes("input", "params", "key_env", "headers", "timeout_s")
def probe(
    model: Annotated[str, typer.Option(metavar="SPEC", help="The route to test, as in run.")],
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Show whether a route hears, sees and lines the two up, in at most 16 requests.

    Example: socialcue probe --model local --input audio
    """
    from socialcue import api
    from socialcue.core.settings import Execution, Settings

    found = api.probe(model, fill(Settings, flags), fill(Execution, flags))
    if as_json:
        checks = {
            check.name: {"passed": check.passed, "right": check.right, "asked": check.asked}
            for check in found.checks
        }
        typer.echo(json.dumps({"model": found.model, "passed": found.passed, "checks": checks}, indent=2))
    else:
        for check in found.checks:
            missed = ("FAIL", "bold red") if check.is_required else ("warn", "yellow")
            mark, style = ("pass", "green") if check.passed else missed
            stdout.print(f"{mark}  {found.model} {check.finding}", style=style, soft_wrap=True)
        if not found.passed and found.usual_fix:
            stdout.print(found.usual_fix, soft_wrap=True)
    if not found.passed:
        raise typer.Exit(1)


_SETTINGS = ("rubric", "aspects", "tagger", "contradiction")


@takes(*_SETTINGS, "Requests to the judges", "timeout_s", "budget_usd", "prices")
def score(
    run: RunArgument,
    judges: Annotated[
        list[str] | None,
        typer.Option("--judge", metavar="SPEC", help="Add a judge, and ask only it. none removes them all."),
    ] = None,
    name: Annotated[str | None, typer.Option(help="Show the model under this name from now on.")] = None,
    as_json: AsJson = False,
    **flags: Any,
) -> None:
    """Score a run again from its store. Only judges are asked.

    Example: socialcue score runs/local --judge openai:NAME
    """
    from socialcue import api
    from socialcue.cli import showing
    from socialcue.core.settings import Execution

    changes = {field: flags.get(field) for field in (*_SETTINGS, "judge_params")}
    with resumable():
        scored = api.score(run, judges, execution=fill(Execution, flags), name=name, **changes)
    showing.show_runs([scored], run, as_json)


@takes("Suite")
def import_(
    files: Annotated[
        list[Path],
        typer.Argument(
            metavar="FILE...",
            help="CSV, Excel or JSON Lines tables; SocialOmni's result files, or a folder of them.",
        ),
    ],
    suite: Annotated[str, typer.Option("--suite", metavar="SUITE", help="The suite that was answered.")],
    out: Annotated[
        Path,
        typer.Option(
            metavar="RUN",
            help="The run folder, or one for several. A model's import is replaced, and a person's added to.",
        ),
    ],
    name: Annotated[
        str | None,
        typer.Option(
            help="What to call the model. Of several, the one to take.", show_default="the file's name"
        ),
    ] = None,
    as_json: AsJson = False,
    **of_suite: Any,
) -> None:
    """Make a run from answers produced elsewhere. Needs no media, and sends nothing.

    The table has a row for each item: its id, the raw reply under the name of its axis, and any scores
    already given under judge:NAME. With a column for the model, it can hold several. Or it has a row for
    each question, with id, axis and reply.

    Example: socialcue import answers.csv --suite suite --out runs/theirs
    """
    from socialcue.cli.showing import show_runs
    from socialcue.runs.importing import import_models
    from socialcue.suites import load_suite

    loaded = load_suite(suite, **of_suite)
    show_runs(import_models(files, loaded, out, name=name), out, as_json)
