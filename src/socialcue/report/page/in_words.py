"""A few plain sentences about a model. Each comparison in them is one that the intervals support."""

from collections.abc import Container
from math import inf

from socialcue.axes import AXES, METRICS
from socialcue.core.results import Estimate
from socialcue.report import wording
from socialcue.report.page.section import Section
from socialcue.report.page.weak_spots import weak_slices
from socialcue.report.runs import NamedRun, having
from socialcue.report.standings import Standings
from socialcue.stats.metric import Metric
from socialcue.stats.tallies import count_in_doubt

_SIDES = {"better": "clearly above", None: "not distinguishable from", "worse": "clearly below"}


def axis_in_words(standings: Standings, run: NamedRun, axis: str, section: Section) -> list[tuple[str, str]]:
    """Put a run's results on an axis into sentences, each as a bold opening and the rest."""
    if not (headlines := run.headlines(axis)):
        return [("No score", f": {wording.why_unscored(AXES[axis], run.results)}.")]
    others = list(section.sentences(run))
    if missing := count_in_doubt(headlines[0], run.planned):
        total = run.results[headlines[0].name].n
        others.insert(0, f"Failed or pending requests or calls count against it on {missing:,} of {total:,}.")
    if (unread := run.score(f"{axis}.unread")) and (unread.value or 0) >= 5:
        others.append(f"{unread.value:.1f}% of its replies chose nothing, and count as wrong.")
    return [*(_headline(standings, run, metric, section) for metric in headlines), ("", " ".join(others))]


def trails_the_timer(standings: Standings) -> bool:
    """Tell whether `local` is among these runs, and enters on time no more often than a plain timer."""
    scored = having(standings.runs, "when.on_time")
    on_time = {run.results.model: run.results["when.on_time"].value or 0 for run in scored}
    return on_time.get("local", inf) <= on_time.get("baseline:silence", -inf)


def weakest_slice(run: NamedRun, metric: str, lead: str, skipped_tags: Container[str] = ()) -> str:
    """Name the tag on which a run is clearly weakest, in a sentence that is empty if there is none."""
    for weak in weak_slices(run, METRICS[metric]):
        if weak.is_clear and weak.tag not in skipped_tags:
            return f" {lead} where {weak.tag} is “{weak.value}”: {figure(weak.found, weak.metric)}."
    return ""


def figure(found: Estimate, metric: Metric) -> str:
    if found.value is None:
        return "no answer"
    return wording.number(found.value, metric) + "%" * (metric.kind == "rate")


def bracketed(found: Estimate, metric: Metric = wording.JUDGE_SCALE) -> str:
    return "" if found.low is None else f" ({wording.interval(found, metric)})"


def _headline(standings: Standings, run: NamedRun, metric: Metric, section: Section) -> tuple[str, str]:
    found, baseline = run.results[metric.name], standings.baseline_to_beat(metric, run)
    opening = metric.sentence or f"{metric.label[:1].upper()}{metric.label[1:]}: {{}}"
    rest = bracketed(found, metric)
    if baseline and not run.is_baseline:
        side = _SIDES[standings.side_of_baseline(metric, run)]
        rest += f", {side} the baseline of {wording.number(baseline.value, metric)}"
        # A baseline that was run has an interval of its own, which the words allow for.
        if (best := standings.best_baseline_run(metric)) and best.name == baseline.name:
            rest += bracketed(best.results[metric.name], metric)
    weakest = weakest_slice(run, metric.name, "Worst", section.explained_tags)
    return opening.format(figure(found, metric)), f"{rest}.{weakest}"
