"""`socialcue run`."""

import gc
import json
from itertools import zip_longest
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from socialcue.cli import options, values
from socialcue.cli.flags import GROUPS
from socialcue.core.console import echo

if TYPE_CHECKING:
    from socialcue.runs.planning.candidates import Candidate

_MAX_CUT_OFF = 15
"""As in the phone-agent profile."""


@options.takes(*GROUPS)
def run(
    suite: options.SuiteArgument,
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
    as_json: options.AsJson = False,
    **flags: Any,
) -> None:
    """Evaluate one model or several on a suite. The same command again resumes.

    Example: socialcue run suite --model local --out runs/local
    """
    # Imports make many objects and no garbage. Looking for some would add a third to their time.
    gc.disable()
    from socialcue import api
    from socialcue.cli import showing
    from socialcue.core.settings import Execution, Settings
    from socialcue.suites import read_suite

    gc.freeze()
    gc.enable()
    settings = options.fill(Settings, flags, preset="paper" if "paper" in flags else None)
    execution = options.fill(
        Execution, flags, probe="no_probe" not in flags, recordings="no_recordings" not in flags
    )
    candidates = _candidates(models, flags.get("names", []), flags.get("vary"), flags.get("max_cut_off"))
    parsed = read_suite(suite, **{name: flags[name] for name in GROUPS["Suite"] if name in flags})
    if "dry_run" in flags:
        destinations = api.dry_run_all(parsed, candidates, out, settings, execution)
        if as_json:
            echo(json.dumps({"destinations": [each.model_dump() for each in destinations]}, indent=2))
        else:
            showing.show_destinations(destinations)
        return
    with showing.resumable():
        runs = api.run_all(parsed, candidates, out, settings, execution)
    showing.show_runs(runs, out, as_json)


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
    settings = {text: values.params([f"{key}={text}"], "--vary")[key] for text in texts}
    return [each.at(key, text, value) for each in named for text, value in settings.items()]
