"""SocialOmni's published results, and which of them a run may stand beside."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from socialcue.core.results import Counts, Results
from socialcue.suites.socialomni import LEVELS, NAME
from socialcue.suites.socialomni.files import GITHUB, bundled_rows
from socialcue.suites.socialomni.protocol import JUDGES

Version = Literal["leaderboard", "v3", "v1"]

SOURCES: dict[Version, str] = {
    "leaderboard": f"SocialOmni's leaderboard of September 2026, from {GITHUB} on GitHub",
    "v3": "SocialOmni, arXiv 2603.16859v3, from its authors' released results",
    "v1": "SocialOmni, arXiv 2603.16859v1, through secondary accounts",
}
_V3_JUDGES = ("gpt-4o", "gemini-2.5-pro", "qwen3-omni")
_AT_ENTRY = ("when.early", "when.late", "how.q_entry")
_CHANCE = {"who.accuracy": 25, "when.accuracy": 50}
CAUSES = {
    "†": "Below chance for its format: most replies were more than a bare label, which counts as wrong.",
    "‡": "Below chance because the model let most of its turns pass.",
    "§": "Below chance, for a cause that was not published.",
}
"""Why a published score can lie below chance, by the mark that it gets."""


@dataclass(frozen=True)
class Published:
    version: Version
    model: str
    sent: str
    """What the model was given."""
    figures: dict[str, float]
    """The published figures by metric name. A figure that we do not have is absent."""
    marks: dict[str, str]
    """For each figure below chance, the mark of its cause."""
    judges: tuple[str, ...]
    """Those that scored its replies, if we know them."""
    folder: str = ""
    """Where the authors keep its replies. A row without one was not run under the leaderboard's protocol."""


@cache
def published() -> tuple[Published, ...]:
    return tuple(map(_published, (*bundled_rows("leaderboard.csv"), *bundled_rows("published.csv"))))


def _published(row: Mapping[str, str]) -> Published:
    [version] = (each for each in SOURCES if each == row.get("version", "leaderboard"))
    figures = {name: float(cell) for name, cell in row.items() if "." in name and cell}
    is_reticent = figures.get("how.coverage_strict", figures.get("how.coverage", 100)) < 50
    marks = {}
    for name, figure in figures.items():
        if figure < _CHANCE.get(name.removesuffix("_strict"), 0):
            axis = name.partition(".")[0]
            is_wordy = axis in row.get("wordy", "").split()
            marks[name] = "†" if is_wordy else "‡" if axis == "when" and is_reticent else "§"
    judges = tuple(JUDGES) if row.get("folder") else () if version == "v1" else _V3_JUDGES
    return Published(version, row["model"], row["sent"], figures, marks, judges, row.get("folder", ""))


def model_in(folder: str) -> str | None:
    """Give the leaderboard's name for the model whose files the authors keep in a folder of this name."""
    return next((row.model for row in published() if row.folder and row.folder == folder), None)


def beside(origin: Mapping[str, str], results: Results) -> list[Published]:
    """Return the published rows, with only the figures that this run also measured on a whole level."""
    if origin.get("benchmark") != NAME or results.conditions.get("limit", "-") != "-":
        return []
    whole = origin.get("whole", "").split(",")
    has_both_readings = any(name.endswith("_strict") for name in results.metrics)

    def is_comparable(metric: str, version: Version) -> bool:
        level = LEVELS[1 if metric.startswith("who.") else 2]
        part: str = "who" if level.number == 1 else "sweep" if metric in _AT_ENTRY else "when"
        if str(level.number) not in whole or metric not in results.metrics or part not in results.questions:
            return False
        # Since v3, the core items are scored and no others. A copy that was trimmed by hand keeps its origin.
        planned = results.questions[part].planned
        if part == "sweep":
            return results.counts.planned - results.questions.get("who", Counts()).planned >= level.core_size
        return planned == level.core_size or (version == "v1" and planned > level.core_size)

    rows = []
    for row in published():
        figures = {name: value for name, value in row.figures.items() if is_comparable(name, row.version)}
        if figures and (has_both_readings or row.version != "leaderboard"):
            rows.append(replace(row, figures=figures))
    return rows
