"""The failure map: one HTML file that opens offline and can be mailed."""

from pathlib import Path

from socialcue.core.errors import InputError
from socialcue.report.output import write_result
from socialcue.report.page.rendering import render_page
from socialcue.report.runs import Runs, open_runs
from socialcue.report.standings import Standings

CLIP_BUDGET_MB = 10.0


def write_report(
    runs: Runs,
    out: str | Path,
    *,
    private: bool = False,
    clip_budget_mb: float = CLIP_BUDGET_MB,
) -> Path:
    """Write the failure map of some runs, and return its path.

    Clips of the worst failures add at most `clip_budget_mb` to the file. `private` leaves out all media
    and dialogue.
    """
    opened = list({run.folder.resolve(): run for run in open_runs(runs)}.values())
    path = Path(out).expanduser()
    if path.is_dir() or path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{path} is not an HTML file's name. Give one such as: --out report.html")
    if not clip_budget_mb >= 0:
        raise InputError(f"The clip budget must be 0 MB or more, not {clip_budget_mb:g}.")
    write_result(path, render_page(Standings(opened), private, clip_budget_mb))
    return path
