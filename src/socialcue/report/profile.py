"""One run's short profile, for the terminal."""

from collections.abc import Iterator

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from socialcue.axes import AXES, METRICS
from socialcue.core.results import WARNING, Results
from socialcue.report import wording


def profile(results: Results) -> RenderableType:
    title = Text.assemble((results.name, "bold"), " on ", (results.suite, "bold"))
    if results.sent:
        title.append(f"\nSent: {'; '.join(results.sent)}", "dim")
    lines = [wording.counted(results.counts) + ".", *_on_missing_calls(results)]
    lines += [*_on_the_calls(results), *_on_the_judges(results)]
    notes = [
        Text(wording.note(subject, note), "yellow" if subject == WARNING else "dim")
        for subject, found in results.notes.items()
        for note in found
    ]
    scores: list[RenderableType] = [_scores(results), *_meanings(results), *map(Text, lines)]
    # Someone who only rated replies has answered no item.
    return Group(title, *(scores if results.counts.planned else ()), *notes)


def _scores(results: Results) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", style="bold", no_wrap=True)
    table.add_column("")
    table.add_column("score", justify="right", style="bold", no_wrap=True)
    table.add_column("95% interval", justify="right", no_wrap=True)
    table.add_column("n", justify="right", no_wrap=True)
    table.add_column("trivial baseline", style="dim")
    for axis in AXES.values():
        planned = [metric for metric in axis.metrics if metric.name in results.metrics]
        shown = [metric for metric in planned if metric.in_profile and wording.is_shown(metric, results)]
        for index, metric in enumerate(shown):
            found, baseline = results[metric.name], results.baselines.get(metric.name)
            table.add_row(
                "" if index else axis.name,
                metric.short_name,
                wording.number(found.value, metric),
                wording.interval(found, metric),
                f"{found.n:,}",
                f"{wording.number(baseline.value, metric):>5} {baseline.name}" if baseline else "",
                end_section=metric is shown[-1],
            )
        if planned and not shown:
            table.add_row(axis.name, f"no score: {wording.why_unscored(axis, results)}", end_section=True)
    return table


def _meanings(results: Results) -> Iterator[RenderableType]:
    grid = Table.grid(padding=(0, 1))
    for metric in METRICS.values():
        if metric.meaning and metric.in_profile and wording.is_shown(metric, results):
            grid.add_row(metric.short_name, metric.meaning, style="dim")
    yield from (grid, "") if grid.rows else ()


def _on_missing_calls(results: Results) -> Iterator[str]:
    if not results.complete:
        yield wording.MISSING_CALLS
    for metric in METRICS.values():
        if metric.in_profile and (reason := wording.why_incomplete(metric, results)):
            yield f"  {metric.name}: {reason}."


def _on_the_calls(results: Results) -> Iterator[str]:
    usage, latency = results.usage, results["call.latency_p50_s"].value
    if latency is not None:
        cost = "" if usage.cost_usd is None else f", costing ${usage.cost_usd:,.4f}"
        yield f"{usage.calls:,} calls, with a median latency of {latency:.2f} s{cost}."


def _on_the_judges(results: Results) -> Iterator[str]:
    panel, scale = results.panel, wording.JUDGE_SCALE
    if len(panel.means) < 2:
        return
    for judge, found in panel.means.items():
        mean = "no mean" if found.value is None else f"mean {wording.number(found.value, scale)} on {found.n}"
        yield f"Judge {wording.judge_name(judge)}: {mean}."
    for pair in panel.agreement:
        pearson = wording.UNKNOWN if pair.pearson is None else f"{pair.pearson:.2f}"
        names = " and ".join(map(wording.judge_name, pair.judges))
        yield f"{names}: Pearson {pearson}, {pair.mean_absolute_difference:.1f} points apart on {pair.n}."
    for name in (name for axis in AXES.values() for name in axis.presentation.panel_metrics):
        if (score := results.metrics.get(name)) and score.value is not None:
            yield f"{METRICS[name].label}: {wording.number(score.value, scale)}."
