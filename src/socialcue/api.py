"""The functions that carry out runs. Each blocks, and works inside a notebook's event loop too."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from socialcue.core.blocking import run_blocking
from socialcue.core.console import stdout
from socialcue.core.paths import typed_path
from socialcue.core.settings import Execution, Settings
from socialcue.runs.clips import write_clips
from socialcue.runs.dry_run import Destination, destinations
from socialcue.runs.opening import Run, open_run
from socialcue.runs.planning.candidates import Candidate, ModelLike, opened, plan_runs
from socialcue.runs.probe import Probe, probe_model
from socialcue.runs.rescoring import rescore
from socialcue.runs.running import run_plans
from socialcue.suites import read_suite
from socialcue.suites.suite import ParsedSuite, Suite


def run(
    suite: str | Path | Suite,
    model: ModelLike,
    out: str | Path,
    settings: Settings | None = None,
    execution: Execution | None = None,
    *,
    name: str | None = None,
) -> Run:
    """Evaluate a model, storing each reply in `out` as it returns. Running it again resumes."""
    parsed, folder = read_suite(suite), typed_path(out)
    [finished] = run_all(
        parsed, [Candidate(model, name)], folder, settings or Settings(), execution or Execution()
    )
    return finished


def dry_run(
    suite: str | Path | Suite,
    model: ModelLike,
    out: str | Path,
    settings: Settings | None = None,
    execution: Execution | None = None,
) -> list[Destination]:
    """What `run` would still send, to whom and at what price. Nothing is sent or written."""
    parsed, folder = read_suite(suite), typed_path(out)
    return dry_run_all(parsed, [Candidate(model)], folder, settings or Settings(), execution or Execution())


def export_clips(suite: str | Path | Suite, out: str | Path, settings: Settings | None = None) -> Path:
    """Write a suite's exact cuts, with their prompts and answers, as a Hugging Face data set's folder."""
    return write_clips(read_suite(suite), typed_path(out), settings or Settings())


def score(
    run: str | Path | Run,
    judges: Sequence[str] | None = None,
    *,
    rubric: str | None = None,
    aspects: bool | None = None,
    tagger: str | None = None,
    contradiction: bool | None = None,
    judge_params: Mapping[str, Any] | None = None,
    execution: Execution | None = None,
    name: str | None = None,
) -> Run:
    """Score a run again from its store. `judges` are added to its own; the model is never asked."""
    given = {
        "rubric": rubric,
        "aspects": aspects,
        "tagger": tagger,
        "contradiction": contradiction,
        "judge_params": judge_params,
    }
    changes: dict[str, object] = {field: value for field, value in given.items() if value is not None}
    folder = run.folder if isinstance(run, Run) else typed_path(run)
    named = None if judges is None else Settings(judges=judges).judges
    return run_blocking(rescore(folder, named, changes, execution or Execution(), name))


def probe(model: ModelLike, settings: Settings | None = None, execution: Execution | None = None) -> Probe:
    """Test whether a route really hears and sees the streams that `settings.input` sends."""
    execution = execution or Execution()
    return run_blocking(probe_model(opened([model], execution)[0], settings or Settings(), execution))


def show(*runs: str | Path | Run) -> None:
    """Print each run's profile, as the command line does."""
    from socialcue.report.tables import profile

    for each in runs:
        stdout.print(profile(open_run(each).results))


def run_all(
    parsed: ParsedSuite, candidates: Sequence[Candidate], out: Path, settings: Settings, execution: Execution
) -> list[Run]:
    plans = plan_runs(parsed, candidates, out, settings, execution, can_check_later=True)
    return run_blocking(run_plans(plans, execution))


def dry_run_all(
    parsed: ParsedSuite, candidates: Sequence[Candidate], out: Path, settings: Settings, execution: Execution
) -> list[Destination]:
    execution = execution.replace(budget_usd=None)
    plans = plan_runs(parsed, candidates, out, settings, execution)
    return [each for plan in plans for each in destinations(plan, execution)]
