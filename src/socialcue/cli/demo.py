"""`socialcue demo`."""

from pathlib import Path
from typing import Annotated

import typer

from socialcue.cli.command import resumable
from socialcue.core.console import stdout

_MODELS = ("local", "baseline:silence", "baseline:always-yes", "baseline:always-no", "baseline:random")
_AGENTS = ("demo:hasty", "demo:patient")
_AGENTS_FOLDER = "agents"
_AGENTS_TITLE = "Two voice agents on the phone: which to ship?"

_NEXT = """
Next, your own voice agent or model:
  socialcue run phone --model twilio:bot@ws://127.0.0.1:8765/stream --out runs/bot
  socialcue run demo --model gemini:NAME --out runs/gemini
  socialcue run demo --model vllm:NAME@http://127.0.0.1:8000/v1 --out runs/mine
Replies get a score only from a language model as judge:
  socialcue score {out}/local --judge openai:NAME
Then your own recordings, with their transcripts beside them:
  socialcue build FOLDER --out suite
  socialcue run suite --model local --out runs/local"""


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets a run folder for each model, and report.html.")
    ] = Path("socialcue-demo"),
) -> None:
    """Test the local model on the bundled scenes, and call two bundled voice agents. Needs no key or GPU.

    Example: socialcue demo
    """
    from socialcue import api
    from socialcue.cli import showing
    from socialcue.core.settings import SIMILARITY, Execution, Settings
    from socialcue.report import wording
    from socialcue.report.compare import compare
    from socialcue.report.page import LinkedReport
    from socialcue.runs.planning.candidates import Candidate
    from socialcue.suites import BUNDLED, read_suite

    settings = Settings(judges=SIMILARITY)
    # The two suites share no item, so each has a comparison and a page of its own.
    with resumable():
        models, agents = (
            api.run_all(
                read_suite(BUNDLED / suite), list(map(Candidate, names)), folder, settings, Execution()
            )
            for suite, names, folder in (("demo", _MODELS, out), ("phone", _AGENTS, out / _AGENTS_FOLDER))
        )
    linked = LinkedReport(_AGENTS_TITLE, compare(agents).conclusion.choice, f"{_AGENTS_FOLDER}/report.html")
    stdout.print("The local model on the bundled scenes", style="bold")
    showing.show_runs(models, out, linked=linked)
    stdout.print(wording.LOCAL)
    stdout.print(f"\n{_AGENTS_TITLE}", style="bold")
    showing.show_runs(agents, out / _AGENTS_FOLDER)
    stdout.print(_NEXT.format(out=out), soft_wrap=True)
