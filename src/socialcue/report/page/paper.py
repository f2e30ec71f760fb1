"""Runs on the whole SocialOmni benchmark, set beside the figures of its paper."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from socialcue.axes import METRICS
from socialcue.report.page.entrants import Entrant
from socialcue.stats.metric import Metric
from socialcue.suites.socialomni.published import CAVEAT, beside

_SHOWN = (
    *("who.accuracy", "when.accuracy", "when.macro_f1", "when.early", "when.late"),
    *("how.q_ens", "how.coverage", "how.q_entry"),
)


@dataclass(frozen=True)
class Row:
    name: str
    sent: str
    figures: Mapping[str, float | None]
    entrant: Entrant | None = None
    """None for a published model."""


@dataclass(frozen=True)
class PaperTable:
    version: str
    caption: str
    metrics: list[Metric]
    rows: list[Row]


def paper_tables(entrants: Sequence[Entrant]) -> Iterator[PaperTable]:
    """One for each version of the paper, the newest first. A run shows only what it measured as they did."""
    found = {each: beside(each.record.manifest.suite_origin, each.results) for each in entrants}
    sources = {row.version: row.source for rows in found.values() for row in rows}
    for version in sorted(sources, reverse=True):
        ours, theirs = [], dict[str, Row]()
        for entrant, every in found.items():
            rows = [row for row in every if row.version == version]
            figures = {name: entrant.results[name].value for row in rows for name in row.figures}
            if figures:
                ours.append(Row(entrant.name, "; ".join(entrant.results.sent), figures, entrant))
            for row in rows:
                known = theirs[row.model].figures if row.model in theirs else {}
                theirs[row.model] = Row(row.model, row.sent, {**known, **row.figures})
        metrics = [METRICS[name] for name in _SHOWN if any(name in row.figures for row in ours)]
        yield PaperTable(version, f"{sources[version]}. {CAVEAT}", metrics, [*ours, *theirs.values()])
