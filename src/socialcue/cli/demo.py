"""`socialcue demo`."""

from pathlib import Path
from shlex import quote
from typing import Annotated

import typer

from socialcue.cli.command import resumable
from socialcue.core.console import stdout

_AGENTS = ("demo:answers-everyone", "demo:by-name")
_MODEL, _AXES = "local", ("who", "when", "how", "why")
_PROFILE = "meeting-assistant"
_SHOWN = ("when.false_entry", "when.no_response", "when.cut_off", "when.gap_p50_s")

_MEETING = (
    "Three people meet, and half of their turns are for an assistant called Nova. "
    "One agent answers everyone, and the other listens for its name. A false entry "
    "answers a turn that was for someone else. Rates are in %, and lower is better."
)
_NEXT = """\
How it replies gets a score only from a language model, named with --judge.

Next, see where local fails, or test your own agent or model:
  socialcue report {local} --out local.html
  socialcue run phone --model twilio:bot@ws://127.0.0.1:8765/stream --out bot
  socialcue run demo --model gemini:NAME --out gemini"""


def demo(
    out: Annotated[
        Path, typer.Option(metavar="DIR", help="Gets report.html, and the runs in meeting and local.")
    ] = Path("socialcue-demo"),
) -> None:
    """Choose between two bundled agents in a meeting, and then test the local model. Needs no key or GPU.

    Example: socialcue demo
    """
    from socialcue import api
    from socialcue.axes import METRICS
    from socialcue.cli.showing import exit_if_incomplete
    from socialcue.core.settings import SIMILARITY, Execution, Settings
    from socialcue.report import tables
    from socialcue.report.gate import gate
    from socialcue.report.page import write_report
    from socialcue.report.runs import open_runs
    from socialcue.report.standings import Standings
    from socialcue.report.verdict import conclude
    from socialcue.report.wording import listed
    from socialcue.runs.planning.candidates import Candidate
    from socialcue.suites import BUNDLED, read_suite

    def standings_on(suite: str, names: tuple[str, ...], folder: Path, settings: Settings) -> Standings:
        with resumable():
            runs = api.run_all(
                read_suite(BUNDLED / suite), [*map(Candidate, names)], folder, settings, Execution()
            )
        exit_if_incomplete(runs)
        return Standings(open_runs(runs))

    stdout.print("Which agent should sit in a meeting?", style="bold")
    stdout.print(_MEETING)
    agents = standings_on("meeting", _AGENTS, out / "meeting", Settings(axes=("when",)))
    conclusion = conclude(agents)
    stdout.print(tables.scoreboard(agents, [METRICS[name] for name in _SHOWN]))
    stdout.print(*tables.verdict(conclusion, with_leads=False))
    for run in (each for each in agents.models if each.name in conclusion.chosen):
        if broken := [each.name for each in gate(run.folder, profile=_PROFILE).conditions if not each.passed]:
            stdout.print(
                f"{run.name} is not ready, though. The profile {_PROFILE} asks for {listed(broken)}."
            )
    page = write_report([run.folder for run in agents.runs], out / "report.html")
    stdout.print(f"Hear where each one fails in {page}", soft_wrap=True)

    stdout.print(f"\nHow does a small model, {_MODEL}, do at {listed(_AXES)}?", style="bold")
    model = standings_on("demo", (_MODEL,), out / _MODEL, Settings(axes=_AXES, judges=SIMILARITY))
    stdout.print(*tables.verdict(conclude(model)))
    stdout.print(_NEXT.format(local=quote(str(out / _MODEL))), soft_wrap=True)
