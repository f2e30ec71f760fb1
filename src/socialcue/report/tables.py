"""What the terminal shows: one run's profile, several runs' scores and verdict, and a gate's conditions."""

import textwrap
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from socialcue.axes import AXES, METRICS
from socialcue.core.results import WARNING, Estimate, Results
from socialcue.report import wording
from socialcue.report.compare import Comparison, Difference
from socialcue.report.gate import Gate
from socialcue.report.runs import NamedRun, are_paired
from socialcue.report.standings import Standings
from socialcue.report.tuning import CUT_OFF, FALSE_START, GAP, LONG_GAP, Tuning
from socialcue.report.verdict import Conclusion
from socialcue.stats.metric import Metric

_MOST_MISSES = 10


def profile(results: Results) -> RenderableType:
    title = Text.assemble((results.name, "bold"), " on ", (results.suite, "bold"))
    if results.sent:
        title.append(f"\nSent: {'; '.join(results.sent)}", "dim")
    lines = [wording.counted(results.counts) + ".", *_on_missing_replies(results)]
    lines += [*_on_the_requests(results), *_on_the_judges(results)]
    notes = [
        Text(wording.note(subject, note), "yellow" if subject == WARNING else "dim")
        for subject, found in results.notes.items()
        for note in found
    ]
    scores: list[RenderableType] = [_own_scores(results), *_meanings(results), *map(Text, lines)]
    # Someone who only rated replies has answered no item.
    return Group(title, *(scores if results.counts.planned else ()), *notes)


def _own_scores(results: Results) -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True)
    table.add_column("", style="bold", no_wrap=True)
    table.add_column("")
    table.add_column("score", justify="right", style="bold", no_wrap=True)
    table.add_column("95% interval", justify="right", no_wrap=True)
    table.add_column("n", justify="right", no_wrap=True)
    table.add_column("baseline", style="dim")
    for axis in AXES.values():
        planned = [metric for metric in axis.metrics if metric.name in results.metrics]
        shown = [metric for metric in planned if metric.in_profile and wording.is_shown(metric, results)]
        shown = wording.leads_first(axis, shown)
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


def _on_missing_replies(results: Results) -> Iterator[str]:
    if not results.complete:
        yield wording.MISSING_CALLS
    for metric in METRICS.values():
        if metric.in_profile and (reason := wording.why_incomplete(metric, results)):
            yield f"  {metric.name}: {reason}."


def _on_the_requests(results: Results) -> Iterator[str]:
    usage, latency = results.usage, results["call.latency_p50_s"].value
    if latency is not None:
        cost = "" if usage.cost_usd is None else f", costing ${usage.cost_usd:,.4f}"
        requests = f"{usage.calls:,} request{'s' * (usage.calls != 1)}"
        yield f"{requests}, with a median latency of {latency:.2f} s{cost}."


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


_BAR_WIDTH, _NAME_WIDTH = 5, 22
_MOST_COLUMNS = 4
"""Of scores, in 80 characters."""


def scoreboard(standings: Standings, metrics: Sequence[Metric] = ()) -> RenderableType:
    """Tabulate these scores, or else the headline ones, with their intervals beneath, over the baseline."""
    metrics = metrics or standings.headlines
    by_axis = [list(own) for _, own in groupby(metrics, lambda metric: metric.axis)]
    groups = [own[at : at + _MOST_COLUMNS] for own in by_axis for at in range(0, len(own), _MOST_COLUMNS)]
    notes = [
        f"{run.name}: {wording.counted(counts)}."
        for run in standings.runs
        if (counts := run.results.counts).answered < counts.planned
    ]
    return Group(
        *(_scores(standings, each) for each in (groups if len(metrics) > _MOST_COLUMNS else [metrics])),
        *(Text(note, "dim") for note in notes + [wording.BASELINE] * standings.has_baseline),
    )


def _scores(standings: Standings, metrics: Sequence[Metric]) -> Table:
    table = _table()
    for metric in metrics:
        table.add_column(metric.name.replace(".", "\n"), justify="right", no_wrap=True)
    # A live baseline wins one score by losing another, so it needs a whole row.
    extremes = [run for run in standings.scored if run.is_baseline and "live" in run.results.questions]
    for run in (*standings.models, *extremes):
        scores = (_score(run.score(metric.name), metric) for metric in metrics)
        table.add_row(run.name, *scores, style="dim" if run.is_baseline else None)
    if any(map(standings.baselines, metrics)):
        baselines = map(standings.highest_baseline, metrics)
        table.add_row("the baseline", *map(wording.number, baselines, metrics), style="dim")
    return table


def differences(standings: Standings, comparison: Comparison, shows_all: bool = False) -> RenderableType:
    table, runs = _table(), {run.name: run for run in standings.runs}
    for title in ("change", "95% interval", "p"):
        table.add_column(title, justify="right", no_wrap=True)
    table.add_column("", overflow="fold")
    table.columns[0].no_wrap = True
    for name, run in runs.items():
        own = [each for each in comparison.differences if each.name == name]
        own = own if shows_all else _in_short(standings, run, own)
        if own:
            table.add_row(textwrap.fill(name, _NAME_WIDTH), style="bold")
        for each in own:
            metric = METRICS[each.metric]
            table.add_row(
                f"  {each.metric}",
                wording.number(each.value, metric, signed=True),
                wording.difference_interval(each.low, each.high, metric),
                wording.p_value(each.p),
                _reading(each, shows_all),
            )
    kind = "Paired" if are_paired(*standings.runs) else "Unpaired"
    notes = (
        Text(f"{metric.short_name} ranks no model: {metric.why_unranked}.\n", "dim")
        for metric in METRICS.values()
        if shows_all
        and metric.why_unranked
        and any(each.metric == metric.name for each in comparison.differences)
    )
    return Group(Text.assemble(f"{kind} differences from ", (comparison.first, "bold"), ":"), table, *notes)


def curve(tuning: Tuning, conclusion: Conclusion) -> RenderableType:
    """Tabulate cut-offs against the gap, from the quickest setting to the slowest."""
    table, runs = _table(), tuning.curve | tuning.runs
    longest_s = max(run.results[GAP.name].value or 0 for run in runs.values()) or 1
    for title in ("cut off, %", "", "median\ngap, s", "", "p90\ngap, s", "false\nstart, %", "no\nreply, %"):
        table.add_column(title, justify="right" if title else "left", no_wrap=True)
    for setting, run in runs.items():
        cut_off, gap, long_gap = (run.results[metric.name] for metric in (CUT_OFF, GAP, LONG_GAP))
        table.add_row(
            Text(setting, "bold" if run.name in conclusion.chosen else ""),
            _score(cut_off, CUT_OFF),
            _bar((cut_off.value or 0) / 100),
            _score(gap, GAP),
            _bar((gap.value or 0) / longest_s),
            _score(long_gap, LONG_GAP),
            *(_score(run.score(each.name), each) for each in (FALSE_START, METRICS["when.no_response"])),
        )
    return Group(Text.assemble("Cut-offs against the gap, for ", (tuning.agent, "bold"), ":"), table)


def verdict(conclusion: Conclusion, with_leads: bool = True) -> Iterator[RenderableType]:
    if conclusion.leads and with_leads:
        table = _table()
        for title in list(conclusion.columns.values())[1:]:
            table.add_column(title.lower(), overflow="fold", justify="right" if title == "Score" else "left")
        for lead in conclusion.leads:
            cells = [Text(cell) for cell in lead.cells]
            cells[3].append(f"\n{lead.evidence}" if lead.tied and lead.evidence else "", "dim")
            cells[1].stylize("dim" if lead.tied else "bold")
            table.add_row(*(cells[place] for place in conclusion.columns))
        yield table
        yield from (Text(note, "dim") for note in conclusion.notes)
    if conclusion.choice:
        yield Text(conclusion.choice, "bold")


def conditions(result: Gate) -> RenderableType:
    table = Table.grid(padding=(0, 2))
    table.add_column(no_wrap=True)
    table.add_column(overflow="fold")
    table.add_column(overflow="fold")
    for each in result.conditions:
        mark, style = ("pass", None) if each.passed else ("FAIL", "bold red")
        table.add_row(mark, each.name, each.found, style=style)
    for each in result.missed[:_MOST_MISSES]:
        table.add_row("miss", each.name, each.found, style="dim" if each.passed else "yellow")
    if more := len(result.missed[_MOST_MISSES:]):
        table.add_row("miss", f"and {more:,} more", "--json and --junit list them all", style="dim")
    return table


def _in_short(standings: Standings, run: NamedRun, own: Sequence[Difference]) -> list[Difference]:
    """Keep a run's headline differences. Only the best of several baselines shows, beside a lone model."""
    metrics = standings.headlines
    if run.is_baseline and len(standings.runs) > 2:
        is_alone = len(standings.models) == 1
        metrics = [metric for metric in metrics if is_alone and standings.best_baseline_run(metric) is run]
    return [each for metric in metrics for each in own if each.metric == metric.name]


def _score(found: Estimate | None, metric: Metric) -> Text:
    cell = Text.assemble((wording.number(found.value if found else None, metric), "bold"))
    if found and found.low is not None:
        cell.append(f"\n{wording.interval(found, metric, '–')}", "dim")
    return cell


def _bar(share: float) -> str:
    return "█" * round(share * _BAR_WIDTH)


def _reading(difference: Difference, with_items_needed: bool) -> Text:
    metric, needed = METRICS[difference.metric], difference.items_needed
    if not difference.distinguishable:
        more = f"\nneeds ~{needed:,} items" if needed and with_items_needed else ""
        return Text("no test" if difference.p is None else f"not distinguishable{more}", "dim")
    if metric.better is None or metric.why_unranked:
        return Text("higher" if difference.value > 0 else "lower", "bold")
    is_better = metric.prefers(difference.value)
    reading = Text.assemble(("better" if is_better else "worse", "bold"))
    if missing := difference.missing[0 if is_better else 1]:
        reading.append(f", counting\n{missing:,} missing as wrong")
    if left_out := difference.left_out[1 if is_better else 0]:
        reading.append(f", leaving out\n{left_out:,} other faults")
    return reading


def _table() -> Table:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, collapse_padding=True, caption_justify="left")
    table.add_column("", overflow="fold")
    return table
