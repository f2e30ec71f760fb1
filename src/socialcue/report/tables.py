"""Several runs in the terminal: their scores, their differences, and a verdict for each axis."""

from collections.abc import Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from socialcue.axes import AXES, METRICS
from socialcue.report import wording
from socialcue.report.compare import Comparison, Difference, headline
from socialcue.report.runs import display_names
from socialcue.runs.folder import Run


def scoreboard(runs: Sequence[Run]) -> RenderableType:
    """Each axis's headline score, with its interval beneath."""
    metrics = [metric for axis in AXES.values() if (metric := headline(axis.headlines, runs))]
    table = _table()
    for metric in metrics:
        proxy = " (proxy)" if any(wording.is_proxy(metric, run.results) for run in runs) else ""
        table.add_column(metric.name.replace(".", "\n") + proxy, justify="right")
    table.add_column("unread\nfailed", justify="right")
    for name, run in zip(display_names(runs), runs, strict=True):
        found = [run.results.metrics.get(metric.name) for metric in metrics]
        cells = (
            Text.assemble(
                (wording.number(each.value, metric), "bold"), (f"\n{wording.interval(each, metric)}", "dim")
            )
            if each
            else wording.UNKNOWN
            for metric, each in zip(metrics, found, strict=True)
        )
        table.add_row(name, *cells, f"{run.results.counts.unread}\n{run.results.counts.failed}")
    trivial = (runs[0].results.baselines.get(metric.name) for metric in metrics)
    values = (
        wording.number(each.value if each else None, metric)
        for metric, each in zip(metrics, trivial, strict=True)
    )
    table.add_row("best trivial answer", *values, style="dim")
    return table


def differences(comparison: Comparison, headlines_only: bool = False) -> RenderableType:
    headlines = {lead.metric for lead in comparison.leads}
    table = _table()
    for title in ("difference", "95% interval", "p"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("")
    for name in dict.fromkeys(each.name for each in comparison.differences):
        table.add_row(name, style="bold")
        for each in comparison.differences:
            metric = METRICS[each.metric]
            is_shown = each.metric in headlines or (metric.in_profile and not headlines_only)
            if each.name == name and is_shown:
                span = (wording.number(bound, metric, signed=True) for bound in (each.low, each.high))
                table.add_row(
                    f"  {each.metric}{' (proxy)' if each.is_proxy else ''}",
                    wording.number(each.value, metric, signed=True),
                    " to ".join(span) if each.low is not None else "",
                    wording.p_value(each.p),
                    _reading(each),
                )
    return Group(Text.assemble("Paired differences from ", (comparison.first, "bold"), ":"), table)


def verdicts(comparison: Comparison) -> Iterator[Text]:
    return (Text.assemble((f"{lead.axis:<5}", "bold"), lead.verdict) for lead in comparison.leads)


def _reading(difference: Difference) -> Text:
    better = METRICS[difference.metric].better
    if not difference.distinguishable:
        more = f" (needs about {difference.items_needed:,} items)" if difference.items_needed else ""
        return Text(f"not distinguishable{more}", "dim")
    if better is None:
        return Text("higher" if difference.value > 0 else "lower", "bold")
    return Text("better" if (difference.value > 0) == (better == "higher") else "worse", "bold")


def _table() -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", overflow="fold")
    return table
