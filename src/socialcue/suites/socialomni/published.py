"""The paper's published results, and which of them a run may stand beside."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache
from importlib import resources

from socialcue.core.results import Counts, Results
from socialcue.suites.socialomni import LEVELS, NAME

CAVEAT = (
    "Published figures come from the authors' prompts, reply reader and judges, so they are comparable "
    "with a run, not identical. A model that heard no sound is no measure of one that does."
)
_SOURCES = {
    "v1": "SocialOmni, arXiv 2603.16859v1, through secondary accounts",
    "v3": "SocialOmni, arXiv 2603.16859v3, from its authors' released results",
}
_AT_ENTRY = ("when.early", "when.late", "how.q_entry")


@dataclass(frozen=True)
class Published:
    version: str
    model: str
    sent: str
    """What the model was given."""
    figures: dict[str, float]
    """The published figures by metric name. A figure that we do not have is absent."""
    source: str


@cache
def published() -> tuple[Published, ...]:
    table = (resources.files(__package__) / "published.csv").read_text(encoding="utf-8")
    return tuple(
        Published(
            version=row["version"],
            model=row["model"],
            sent=row["sent"],
            figures={name: float(cell) for name, cell in row.items() if "." in name and cell},
            source=_SOURCES[row["version"]],
        )
        for row in csv.DictReader(table.splitlines())
    )


def beside(origin: Mapping[str, str], results: Results) -> list[Published]:
    """Return the published rows, with only the figures that this run also measured on a whole level."""
    if origin.get("benchmark") != NAME or results.conditions.get("limit", "-") != "-":
        return []
    whole = origin.get("whole", "").split(",")

    def is_comparable(metric: str, version: str) -> bool:
        level = LEVELS[1 if metric.startswith("who.") else 2]
        part: str = "who" if level.number == 1 else "sweep" if metric in _AT_ENTRY else "when"
        if str(level.number) not in whole or metric not in results.metrics or part not in results.questions:
            return False
        # v3 scores the core items and no others. A copy that was trimmed by hand keeps its origin.
        planned = results.questions[part].planned
        if part == "sweep":
            return results.counts.planned - results.questions.get("who", Counts()).planned >= level.core_size
        return planned == level.core_size or (version == "v1" and planned > level.core_size)

    rows = []
    for row in published():
        figures = {name: value for name, value in row.figures.items() if is_comparable(name, row.version)}
        if figures:
            rows.append(replace(row, figures=figures))
    return rows
