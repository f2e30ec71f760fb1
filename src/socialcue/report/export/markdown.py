"""The scores as Markdown: the overview, the verdict, every metric, each run's notes and the method."""

import re
from collections.abc import Iterator, Sequence

from socialcue.axes import METRICS
from socialcue.report import wording
from socialcue.report.export.citations import bibtex
from socialcue.report.export.method import method
from socialcue.report.export.overview import Cell, Overview, title
from socialcue.report.runs import NamedRun, unlike, warnings_of
from socialcue.report.standings import Standings
from socialcue.report.verdict import conclude
from socialcue.stats.metric import Metric

_INCOMPLETE = f"The run is incomplete. {wording.MISSING_CALLS}"


def markdown(overview: Overview) -> Iterator[str]:
    standings, runs = overview.standings, overview.standings.runs
    yield f"# Results on {_text(', '.join(dict.fromkeys(run.results.suite for run in runs)))}\n"
    yield from _overview(overview)
    yield from _verdict(standings)
    yield from (f"\n**Warning.** {_text(warning)}" for warning in warnings_of(runs))
    yield "\nIn full, each cell is the value, its 95% interval and n. Rates are in percent.\n"
    yield _row(["Metric", *(_text(title(run)) for run in runs), "Baseline"])
    yield _row([":--", *["--:"] * (len(runs) + 1)])
    shown = [each for each in METRICS.values() if any(wording.is_shown(each, run.results) for run in runs)]
    for metric in shown:
        baselines = standings.baselines(metric)
        baseline = ", ".join(
            f"{wording.number(each.value, metric)} ({_text(each.name)})" for each in baselines
        )
        yield _row([f"`{metric.name}`", *(_cell(run, metric) for run in runs), baseline])
    yield ""
    yield from (f"- `{metric.name}`: {metric.meaning}" for metric in shown if metric.meaning)
    yield from (f"\n{_text(sentence)}" for sentence in unlike(runs))
    for run in runs:
        results = run.results
        yield f"\n## {_text(run.name)}\n"
        lines = [wording.counted(results.counts) + ("" if results.complete else f". {_INCOMPLETE}")]
        reasons = ((name, wording.why_incomplete(metric, results)) for name, metric in METRICS.items())
        lines += [f"{name}: {reason}" for name, reason in reasons if reason]
        lines += [f"Sent: {sent}" for sent in results.sent]
        lines += [wording.note(subject, note) for subject, notes in results.notes.items() for note in notes]
        yield from (f"- {_text(line)}" for line in (*lines, f"Signature: {results.signature}"))
    yield f"\n## Method\n\n{method(standings, _text)}\n```bibtex\n{bibtex(runs)}```\n"


def _verdict(standings: Standings) -> Iterator[str]:
    conclusion = conclude(standings)
    if conclusion.choice:
        yield f"\n**{_text(conclusion.choice)}**"
    if columns := conclusion.columns:
        yield from ("", _row([*columns.values(), "Evidence"]), _row([":--"] * (len(columns) + 1)))
    for lead in conclusion.leads:
        yield _row([*(_text(lead.cells[place]) for place in columns), _text(lead.evidence or "")])
    yield from (f"\n{_text(note)}" for note in conclusion.notes)


def _overview(overview: Overview) -> Iterator[str]:
    yield _row(["Model", *(f"`{metric.name}`" for metric in overview.metrics)])
    yield _row([":--", *["--:"] * len(overview.metrics)])
    for heading, rows in overview.sections.items():
        if heading:
            yield _row([f"*{_text(heading)}*", *[""] * len(overview.metrics)])
        yield from (_row([_text(row.name), *map(_figure, row.cells)]) for row in rows)
    yield from (f"\n{_text(note)}" for note in (overview.legend, *overview.sources) if note)


def _figure(cell: Cell) -> str:
    value = f"**{cell.value}**" if cell.leads else cell.value
    return value + cell.mark + (f" ({cell.interval})" if cell.interval else "")


def _cell(run: NamedRun, metric: Metric) -> str:
    if not (found := run.score(metric.name)):
        return wording.UNKNOWN
    interval = wording.interval(found, metric)
    return f"{wording.number(found.value, metric)} ({f'{interval}; ' if interval else ''}{found.n})"


def _row(cells: Sequence[str]) -> str:
    return f"| {' | '.join(cells)} |"


def _text(text: str) -> str:
    """Escape a name or a note, so that it can neither break a table nor become markup."""
    escaped = re.sub(r"[\\`*\[\]|~$]|(?<!\w)_|_(?!\w)", r"\\\g<0>", " ".join(text.split()))
    return escaped.replace("&", "&amp;").replace("<", "&lt;")
